//! Recorded expressions, cut up and put together at random. Whatever comes out must compile or be refused cleanly.
//!
//! `ARGOPLAN_FUZZ_SEED` and `ARGOPLAN_FUZZ_ROUNDS` make for a longer run.

use fastrand::Rng;
use regex::Regex;

use super::*;

const ODD_PIECES: &str = r#"( ) [ ] { } ? : , . .? ' " ''' r' b' \ ` - ! // in null é 😀 0 -1 1e308 0u 9223372036854775807
    -9223372036854775808 '' '%' '\x00' '日本' [] {} variables variables.a variables.b authorizer params optional.none()"#;
/// `$` stands for an expression.
const FRAMES: [&str; 12] = [
    "dyn($)",
    "[$, $]",
    "{$: $}",
    "$ ? $ : $",
    "($) == ($)",
    "dyn($) + dyn($)",
    "dyn($)[dyn($)]",
    "[$].map(x, $)",
    "dyn($).all(k, v, $)",
    "optional.of($).optMap(x, $)",
    "'%s'.format([dyn($)])",
    "[$].transformMapEntry(i, x, {x: $})",
];

struct Mutator {
    rng: Rng,
    /// The recorded expressions, as tokens.
    seeds: Vec<Vec<String>>,
    overloads: Vec<&'static library::Overload>,
}

impl Mutator {
    fn new(seed: u64) -> Self {
        let token = Regex::new(r#"[br]?'[^']*'|"[^"]*"|\d+\.\d\w*|\w+|[=!<>]=|&&|\|\||\S"#).unwrap();
        let tokens = |text: &str| token.find_iter(text).map(|found| found.as_str().to_owned()).collect::<Vec<_>>();
        let cases = ["cel.jsonl", "cel-corners.jsonl"].into_iter().flat_map(cases);
        // Those that run into the cost limit would take most of the time.
        let quick = cases.filter(|case| !case["message"].text().contains("cost"));
        let seeds = quick.map(|case| tokens(case["expression"].text())).filter(|seed| (1..80).contains(&seed.len()));
        let overloads =
            library::all(NEWEST.dialect()).filter(|overload| overload.name.starts_with(char::is_alphabetic)).collect();
        Self { rng: Rng::with_seed(seed), seeds: seeds.collect(), overloads }
    }

    fn seed(&mut self) -> Vec<String> {
        self.rng.choice(&self.seeds).unwrap().clone()
    }

    fn odd_piece(&mut self) -> String {
        self.rng.choice(ODD_PIECES.split_whitespace().collect::<Vec<_>>()).unwrap().into()
    }

    fn expression(&mut self, depth: usize) -> String {
        match self.rng.usize(..if depth == 0 { 3 } else { 6 }) {
            0..3 => self.mutant(),
            3 => self.call(depth),
            _ => {
                let parts: Vec<&str> = self.rng.choice(FRAMES).unwrap().split('$').collect();
                parts[1..].iter().fold(parts[0].into(), |text, part| text + &self.expression(depth - 1) + part)
            }
        }
    }

    fn call(&mut self, depth: usize) -> String {
        let overload = *self.rng.choice(&self.overloads).unwrap();
        let mut args: Vec<String> =
            overload.parameters.iter().map(|_| format!("dyn({})", self.expression(depth - 1))).collect();
        let receiver = if overload.is_method { args.remove(0) + "." } else { String::new() };
        format!("{receiver}{}({})", overload.name, args.join(", "))
    }

    fn mutant(&mut self) -> String {
        let mut tokens = self.seed();
        let at = self.rng.usize(..tokens.len());
        let span = at..self.rng.usize(at..=tokens.len().min(at + 6));
        match self.rng.usize(..8) {
            0 => drop(tokens.drain(span)),
            1 => drop(tokens.splice(at..at, vec![tokens[span].join(" "); self.rng.usize(1..20)])),
            2 => tokens[at] = self.odd_piece(),
            3 => drop(tokens.splice(span, self.seed())),
            // Damage inside a string reaches the parsers of patterns, URLs, quantities and the rest.
            4..7 => tokens.iter_mut().filter(|token| token.starts_with('\'')).for_each(|token| self.damage(token)),
            // Without its comparison, it gives a value of some other type.
            _ => tokens.truncate(tokens.iter().position(|token| token == "==").unwrap_or(tokens.len())),
        }
        tokens.join(" ")
    }

    fn damage(&mut self, literal: &mut String) {
        const PIECES: [&str; 16] =
            ["é", "😀", "%", "0", "99999999999999999999", "-", ".", ":", "/", "[", "(", "{9}", r"\\", "e", "T", "+"];
        let at = literal.floor_char_boundary(self.rng.usize(1..literal.len().max(2)));
        let end = literal.floor_char_boundary((at + self.rng.usize(..2)).min(literal.len() - 1)).max(at);
        literal.replace_range(at..end, self.rng.choice(PIECES).unwrap());
    }
}

/// Uses every entry point, and gives whether the text compiled.
fn exercise(text: &str, variables: &[Variable], request: &RecordedRequest) -> bool {
    let assert_within = |span: &Span| assert!(text.get(span.clone()).is_some(), "{span:?} is no part of the text");
    let environment = Environment { params: true, variables: Some(variables), wanted: ResultType::Any, ..NEWEST };
    let program = match compile(text, &environment) {
        Ok(program) => program,
        Err(error) => {
            assert!(!error.problems.is_empty());
            error.problems.iter().for_each(|problem| assert_within(&problem.span));
            return false;
        }
    };
    program.references(variables).fields.iter().for_each(|field| assert_within(&field.span));
    let [first, second] = [(); 2].map(|()| request.evaluator(variables).evaluate(&program));
    assert_eq!(format!("{first:?}"), format!("{second:?}"));
    if let EvalResult::Error(RuntimeError { span, variable: None, .. }) = &first.outcome {
        assert_within(span);
    }
    let explanations = request.evaluator(variables).explain(&program);
    assert!(!explanations.is_empty());
    explanations.iter().filter(|part| part.variable.is_none()).for_each(|part| assert_within(&part.span));
    true
}

#[test]
fn no_mutant_panics_or_points_outside_its_text() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (rounds, mut mutator) = (setting("ARGOPLAN_FUZZ_ROUNDS", 2000), Mutator::new(setting("ARGOPLAN_FUZZ_SEED", 1)));
    let compiled = on_large_stack(|| {
        let (request, variables) =
            (RecordedRequest::recorded(), variables(&[("a", "object.spec"), ("b", "variables.a.x")]));
        let compiles = |text: &String| {
            let run = std::panic::AssertUnwindSafe(|| exercise(text, &variables, &request));
            std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("on the expression {text:?}"))
        };
        (0..rounds).map(|_| mutator.expression(2)).filter(compiles).count() as u64
    });
    println!("{compiled} of {rounds} mutants compiled");
    assert!(compiled > rounds / 10, "too few mutants reach the evaluator");
}
