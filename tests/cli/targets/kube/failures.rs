//! Applies and lists through a proxy that fails.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::support::*;

const APPLY: &str = "apply --prune all";

/// Sets the cluster up for a change with every sort of write: a create, an update, a takeover and a prune.
fn prepare(cluster: &Cluster, proxy: &Proxy) -> Vec<Value> {
    proxy.reset();
    cluster.api.clear();
    cluster.on("apply", &[app("edited"), app("pruned")]).exits(0);
    cluster.api.create_as("kubectl-create", "applications", &app("taken").self_healing());
    proxy.reset();
    cluster.guarded("true", &[project("p"), app("edited").self_healing(), app("taken")])
}

/// The state after a clean run, and how many writes that takes.
fn clean_run(cluster: &Cluster, proxy: &Proxy) -> (Vec<Value>, usize) {
    cluster.on(APPLY, &prepare(cluster, proxy)).exits(0);
    (cluster.api.contents(), proxy.writes().len())
}

/// Checks that a rerun does exactly what the run did not report as done.
#[track_caller]
fn rerun(cluster: &Cluster, proxy: &Proxy, run: &Run, clean: &[Value]) {
    proxy.reset();
    let outcomes = run.list("changes").into_iter().map(|change| change["outcome"] == "done");
    let left: Vec<String> =
        run.changes().into_iter().zip(outcomes).filter(|(_, done)| !done).map(|(it, _)| it).collect();
    assert_eq!(cluster.run(&format!("{APPLY} -f in.json -o json")).exits(0).changes(), left);
    assert_eq!(cluster.api.contents(), clean);
}

#[test]
#[ignore = "needs a cluster"]
fn a_failure_reports_what_was_done_and_a_rerun_converges() {
    let (cluster, proxy) = Cluster::behind_proxy();
    let (clean, writes) = clean_run(&cluster, &proxy);
    assert_eq!(writes, 7);
    for n in 1..=writes {
        let files = prepare(&cluster, &proxy);
        proxy.at(n, Request::is_write, || Fault::Refuse(500, "etcd is full".into()));
        let run = cluster.on(APPLY, &files).exits(2).says("etcd is full");
        rerun(&cluster, &proxy, &run, &clean);
    }
}

#[test]
#[ignore = "needs a cluster"]
fn a_write_whose_answer_is_lost_is_found_to_have_landed() {
    let (cluster, proxy) = Cluster::behind_proxy();
    let (clean, _) = clean_run(&cluster, &proxy);
    let files = prepare(&cluster, &proxy);
    let mut seen = std::collections::HashSet::new();
    proxy.hook(
        move |request| {
            if request.is_write() && seen.insert(request.path.clone()) { Fault::LoseAnswer } else { Fault::None }
        },
    );
    let run = cluster.on(APPLY, &files).exits(0);
    rerun(&cluster, &proxy, &run, &clean);
}

#[test]
#[ignore = "needs a cluster"]
fn a_write_is_unknown_if_the_connection_stays_cut() {
    let (cluster, proxy) = Cluster::behind_proxy();
    let mut is_cut = false;
    proxy.hook(move |request| {
        is_cut |= request.is_write();
        if is_cut { Fault::LoseAnswer } else { Fault::None }
    });
    let files = [project("p"), app("a")];
    assert_eq!(cluster.on("apply", &files).exits(2).outcomes(), ["unknown", "not-tried"]);
    proxy.reset();
    assert_eq!(cluster.converge("", &files).changes(), ["create Application a"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_busy_server_gets_the_time_that_it_asks_for() {
    let (cluster, proxy) = Cluster::behind_proxy();
    let mut first_seen = std::collections::HashMap::new();
    proxy.hook(move |request| match first_seen.get(&request.path).map(Instant::elapsed) {
        Some(waited) if waited < Duration::from_secs(1) => Fault::Refuse(400, "too early".into()),
        None if request.path.contains("/applications") => {
            first_seen.insert(request.path.clone(), Instant::now());
            Fault::Refuse(429, "too many requests".into())
        }
        _ => Fault::None,
    });
    cluster.on("apply", &[app("a")]).exits(0);
    assert_eq!(proxy.writes(), ["PATCH applications/a"; 2]);
    assert_eq!(cluster.api.names("applications"), ["a"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_list_is_paged_and_is_whole_or_an_error() {
    let (cluster, proxy) = Cluster::behind_proxy();
    for n in 0..501 {
        cluster.api.create("appprojects", &project(&format!("p{n}")));
    }
    let is_second_page: fn(&Request) -> bool = |request| request.path.contains("continue=");
    let expired = || Fault::Refuse(410, "the provided continue parameter is too old".into());
    proxy.at(1, is_second_page, expired);
    assert_eq!(cluster.run("export -o json").exits(0).list("items").len(), 501);
    assert_eq!(proxy.requests().iter().filter(|request| request.lists("appprojects")).count(), 4);
    for fault in [expired as fn() -> Fault, || Fault::CutAnswer] {
        proxy.hook(move |request| if is_second_page(request) { fault() } else { Fault::None });
        assert_eq!(cluster.run("export").exits(2).says("cannot read the appprojects").stdout, "");
    }
}

#[test]
#[ignore = "needs a cluster"]
fn ctrl_c_lets_the_write_under_way_report_back() {
    let (cluster, proxy) = Cluster::behind_proxy();
    let (clean, _) = clean_run(&cluster, &proxy);
    cluster.sandbox.write_json("in.json", &prepare(&cluster, &proxy));
    let ((reached, has_reached), (resume, may_resume)) = (mpsc::channel(), mpsc::channel());
    proxy.at(1, Request::is_write, move || {
        reached.send(()).unwrap();
        may_resume.recv().unwrap()
    });
    let mut command = cluster.sandbox.command(&cluster.line(&format!("{APPLY} -f in.json -o json")));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    has_reached.recv_timeout(Duration::from_secs(120)).unwrap();
    Run::of(cluster.sandbox.program("sh").args(["-c", &format!("kill -INT {}", child.id())])).exits(0);
    resume.send(Fault::None).unwrap();
    let run = Run::from(child.wait_with_output().unwrap()).exits(2).says("interrupted");
    assert_eq!(run.list("changes").last().unwrap()["outcome"], "not-tried");
    rerun(&cluster, &proxy, &run, &clean);
}
