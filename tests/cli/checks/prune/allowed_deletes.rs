//! `--allow RULE:NAME` and `--max-deletes`.

use crate::support::*;

fn set_of(stages: &[&str]) -> Value {
    app_set("shop").with("spec generators", json!([list_generator("env", stages)])).with("spec syncPolicy", json!({}))
}

fn change(base: &[Value], input: &[Value]) -> impl Fn(&str) -> Run + use<> {
    let sandbox = given(input);
    sandbox.write_json("base.json", base);
    move |flags| sandbox.json(&format!("diff -f in.json --against base.json --prune all {flags}"))
}

#[test]
fn consent_covers_the_named_object_and_no_other() {
    let diff = change(&[app("a").cascading(), app("ab").cascading(), app("web")], &[app("web")]);
    for name in ["a", "argocd/a", "Application/a", "application/argocd/a"] {
        let findings = diff(&format!("--allow prune/cascade:{name}")).exits(2).findings("prune/cascade");
        let severities: Vec<_> = findings.iter().map(|it| [&it["object"]["name"], &it["severity"]]).collect();
        assert_eq!(severities, [["ab", "error"], ["a", "note"]]);
    }
    diff("--allow prune/cascade:a,prune/cascade:ab --deny prune/cascade").exits(1);
    for wrong in ["prune/excluded:a", "prune/cascade:other/a", "prune/cascade:AppProject/a"] {
        assert_eq!(diff(&format!("--allow {wrong}")).rules("error").len(), 2);
    }
    diff("--allow prune/cascade:app/a").says("names no object");
    diff("--allow prune/cascade:").exits(2).says("was a variable empty?");
    diff("--allow yaml/syntax:a").exits(2).says("cannot be allowed");
    diff("--deny prune/cascade:a").exits(2).says("only `--allow`");
}

#[test]
fn a_name_that_fits_two_objects_allows_neither() {
    let diff = change(&[app("shop").cascading(), set_of(&["prod"]), app("web")], &[app("web")]);
    assert_eq!(diff("--allow prune/cascade:shop").says("name one as KIND/NAMESPACE/NAME").rules("error").len(), 2);
    diff("--allow prune/cascade:Application/shop,prune/cascade:ApplicationSet/shop").exits(1);
}

#[test]
fn applications_that_a_set_drops_are_allowed_one_by_one_or_by_the_set() {
    let diff = change(&[set_of(&["dev", "test", "prod"])], &[set_of(&["prod"])]);
    diff("--allow prune/cascade:shop-dev").exits(2);
    diff("--allow prune/cascade:shop-dev --allow prune/cascade:shop-test").exits(1);
    diff("--allow prune/cascade:shop").exits(1);
}

#[test]
fn max_deletes_counts_children_and_generated_applications() {
    let child = |child: Value, parent: &str| child.tracked_by(parent, "x");
    let tree =
        |root: Value| vec![root, child(app("a").cascading(), "root"), child(app("b"), "a"), child(set_of(&["x"]), "a")];
    for (base, input, deletes) in [
        (vec![app("a"), app("b")], vec![], 2),
        (vec![set_of(&["dev", "prod"])], vec![], 3),
        (vec![set_of(&["dev", "test", "prod"])], vec![set_of(&["prod"])], 2),
        (tree(app("root").cascading()), vec![], 5),
        (tree(app("root")), vec![], 1),
    ] {
        let diff = change(&[base, vec![app("web")]].concat(), &[input, vec![app("web")]].concat());
        assert!(
            diff(&format!("--allow prune/cascade --max-deletes {deletes}"))
                .exits(1)
                .findings("prune/too-many")
                .is_empty()
        );
        let run = diff(&format!("--allow prune/cascade --max-deletes {}", deletes - 1)).exits(2);
        assert_eq!(run.says(&format!("\"{deletes} object")).rules("error"), ["prune/too-many"]);
    }
}

#[test]
fn max_deletes_stops_an_apply_and_says_what_it_cannot_count() {
    let sandbox = holding(&[app("a"), app("b"), app("web")]);
    sandbox.write_json("in.json", &[app("web")]).run("apply -f in.json --prune apps --max-deletes 1").exits(2);
    assert_eq!(stored(&sandbox).len(), 3);

    let previews =
        app_set("previews").with("spec generators", json!([{"pullRequest": {"github": {"owner": "a", "repo": "b"}}}]));
    let run = change(&[previews, app("web")], &[app("web")])("--max-deletes 5").exits(1).says("cannot be counted");
    assert_eq!(run.rules("warning"), ["prune/too-many", "render/unseen"]);
}
