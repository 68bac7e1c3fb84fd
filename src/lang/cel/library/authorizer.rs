//! The `authorizer` library. Only a cluster can answer it, so every call has an unknown argument and needs no body.

use super::{Args, Overload, built_in, cost, method};
use crate::lang::cel::types::Shape;
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::val::Val;

pub const AUTHORIZER: Shape = Object("kubernetes.authorization.Authorizer");
pub const RESOURCE_CHECK: Shape = Object("kubernetes.authorization.ResourceCheck");
const PATH_CHECK: Shape = Object("kubernetes.authorization.PathCheck");
const GROUP_CHECK: Shape = Object("kubernetes.authorization.GroupCheck");
const DECISION: Shape = Object("kubernetes.authorization.Decision");

pub const OVERLOADS: &[Overload] = &[
    method("path", &[AUTHORIZER, STRING], PATH_CHECK, built_in),
    method("group", &[AUTHORIZER, STRING], GROUP_CHECK, built_in),
    method("serviceAccount", &[AUTHORIZER, STRING, STRING], AUTHORIZER, built_in),
    method("resource", &[GROUP_CHECK, STRING], RESOURCE_CHECK, built_in),
    method("subresource", &[RESOURCE_CHECK, STRING], RESOURCE_CHECK, built_in),
    method("namespace", &[RESOURCE_CHECK, STRING], RESOURCE_CHECK, built_in),
    method("name", &[RESOURCE_CHECK, STRING], RESOURCE_CHECK, built_in),
    method("check", &[PATH_CHECK, STRING], DECISION, built_in).always_costs(check),
    method("check", &[RESOURCE_CHECK, STRING], DECISION, built_in).always_costs(check),
    method("allowed", &[DECISION], BOOL, built_in),
    method("reason", &[DECISION], STRING, built_in),
    method("errored", &[DECISION], BOOL, built_in),
    method("error", &[DECISION], STRING, built_in),
];

pub const SELECTORS: &[Overload] = &[
    method("fieldSelector", &[RESOURCE_CHECK, STRING], RESOURCE_CHECK, built_in).always_costs(selector),
    method("labelSelector", &[RESOURCE_CHECK, STRING], RESOURCE_CHECK, built_in).always_costs(selector),
];

fn check(_: &Args, _: Option<&Val>) -> u64 {
    350_000
}

fn selector(args: &Args, _: Option<&Val>) -> u64 {
    let length = cost::size(args.get(1));
    cost::NEW_LIST + cost::reading(length) + length.div_ceil(2) * (cost::NEW_LIST + cost::NEW_MESSAGE)
}
