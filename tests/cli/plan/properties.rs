//! Seeded properties of the plan, over generated instances.

use fastrand::Rng;

use crate::support::*;

const WORDS: [&str; 12] =
    ["", "on", "null", "0644", "1e3", "a: b", "two\nlines\n", " lead", "#", "é😀", "<<", "2026-01-01"];

fn word(rng: &mut Rng) -> Value {
    WORDS[rng.usize(..WORDS.len())].into()
}

fn free_form(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i32(..).into(),
        3 => (f64::from(rng.i16(..)) / 8.0).into(),
        4 => word(rng),
        5 => (0..rng.u8(..3)).map(|_| free_form(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..3)).map(|_| (word(rng).as_str().unwrap().to_owned(), free_form(rng, depth - 1))).collect(),
    }
}

fn generated(rng: &mut Rng) -> Vec<Value> {
    let mut objects = Vec::new();
    for name in ["aaa", "bbb", "ccc", "ddd"] {
        let optional = [
            ("spec source helm valuesObject", json!({"x": free_form(rng, 3)})),
            ("spec source targetRevision", word(rng)),
            ("spec syncPolicy automated", json!({"prune": rng.bool()})),
            ("spec syncPolicy syncOptions", json!([])),
            ("metadata annotations note", word(rng)),
        ];
        let application =
            optional.into_iter().filter(|_| rng.bool()).fold(app(name), |app, (path, value)| app.with(path, value));
        let units = [
            vec![application],
            vec![project(name).with("spec description", word(rng))],
            vec![cluster(name).with("spec data redisTunneling", rng.bool())],
            vec![repository_secret(name, word(rng).as_str().unwrap())],
            vec![policy(name), binding(&format!("{name}-{}", rng.u8(..2)), name)],
        ];
        objects.extend(units.into_iter().filter(|_| rng.bool()).flatten());
    }
    objects.push(argocd_cm(json!({format!("key{}", rng.u8(..3)): word(rng)})));
    objects
}

#[test]
fn a_second_plan_is_empty_and_so_is_that_of_an_export() {
    for seed in 0..25 {
        let rng = &mut Rng::with_seed(seed);
        let sandbox = holding(&generated(rng));
        let prune = if rng.bool() { "--prune all" } else { "" };
        sandbox.write_json("in.json", &generated(rng)).run(&format!("apply -f in.json {prune}")).exits(0);
        sandbox.run(&format!("diff -f in.json {prune}")).exits(0);
        sandbox.run_with_stdin("diff -f - --prune all", &sandbox.run("export").stdout).exits(0);
    }
}

#[test]
fn neither_input_order_nor_the_number_of_cores_matters() {
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let base = generated(rng);
        let mut input = generated(rng);
        input.extend((0..100).map(|index| app(&format!("filler-{index}"))));
        let outputs = ["1", "7"].map(|threads| {
            rng.shuffle(&mut input);
            let sandbox = Sandbox::new().env("RAYON_NUM_THREADS", threads);
            sandbox.write_json("base.json", &base);
            for (index, object) in input.iter().enumerate() {
                sandbox.write_json(&format!("in/{index}.json"), std::slice::from_ref(object));
            }
            let run = sandbox.run("diff -f in --against base.json --prune all").exits(1);
            // Findings name the files, which differ.
            let is_diff = |line: &&str| line.starts_with(['=', '+', '-', '@', '#']) && !line.starts_with("--> ");
            run.stdout.lines().filter(is_diff).collect::<Vec<_>>().join("\n")
        });
        assert_eq!(outputs[0], outputs[1], "seed {seed}");
    }
}
