//! What the API server checks in a role or binding when it saves one.
//!
//! Unknown fields, wrong types and `metadata` are left to the schema check.

use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::kubernetes::problem::Problem;
use crate::kubernetes::validation::validate_rbac;
use crate::model::Object;

pub fn validate(object: &Object) -> Vec<Finding> {
    let finding =
        |problem: Problem| object.finding(&rules::rbac::INVALID, problem.path, problem.message).help(problem.help);
    validate_rbac(object.value()).into_iter().map(finding).collect()
}
