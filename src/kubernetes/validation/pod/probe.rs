//! Probes and lifecycle hooks.

use crate::kubernetes::validation::field::Field;
use crate::lang::names::Syntax;

pub fn probes_and_hooks(container: &Field, spec: &Field) {
    for key in ["livenessProbe", "readinessProbe", "startupProbe"] {
        container.when(key, |field| probe(field, key == "readinessProbe"));
    }
    container.when("lifecycle", |lifecycle| {
        for key in ["postStart", "preStop"] {
            lifecycle.when(key, |field| hook(field, spec));
        }
    });
}

fn probe(probe: &Field, is_readiness: bool) {
    handler(probe, "grpc");
    probe.when("grpc", |call| call.get("port").port());
    probe.not_negative(&["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"]);
    let (successes, grace) = (probe.get("successThreshold"), probe.get("terminationGracePeriodSeconds"));
    if is_readiness {
        successes.at_least(0);
        grace.forbid("on a readiness probe");
    } else {
        if !matches!(successes.number(), 0 | 1) {
            successes.refuse_value("but only a readiness probe can have a value other than 1", "remove the field");
        }
        grace.at_least(1);
    }
}

fn hook(hook: &Field, spec: &Field) {
    handler(hook, "sleep");
    hook.when("sleep", |sleep| {
        let (seconds, grace) = (sleep.get("seconds"), spec.get("terminationGracePeriodSeconds"));
        seconds.at_least(if sleep.since(33) { 0 } else { 1 });
        if grace.is_set() && seconds.number() > grace.number() {
            let complaint = format_args!("which is longer than the Pod's grace period of {} seconds", grace.number());
            seconds.refuse_value(complaint, "sleep less, or raise `terminationGracePeriodSeconds`");
        }
    });
}

/// `own_action` is the one that probes and hooks do not share.
fn handler(handler: &Field, own_action: &str) {
    handler.exactly_one(&["exec", "httpGet", "tcpSocket", own_action]);
    handler.when("exec", |exec| exec.require_all(&["command"]));
    handler.when("tcpSocket", |socket| socket.get("port").port());
    handler.when("httpGet", |request| {
        request.get("port").port();
        request.get("scheme").one_of(&["HTTP", "HTTPS"]);
        request.each("httpHeaders", |header| {
            // The name is not quoted, as a whole header with its credential can end up there.
            let name = header.get("name");
            name.refuse_if(!Syntax::Header.accepts(name.text()), "is not a header's name", Syntax::Header.advice());
        });
    });
}
