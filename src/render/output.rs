//! Reads a tool's output as the repo server does.

use crate::lang::yaml;
use crate::model::{InstanceScope, Object};
use crate::repos::Obstacle;

/// `name` stands for the output in findings, as in `<helm charts/web>`.
pub fn objects(name: &str, output: Vec<u8>) -> Result<Vec<Object>, Obstacle> {
    let scope = InstanceScope::kube("");
    let object = |document: yaml::Document| {
        let value = document.value.ok_or_else(|| Obstacle::failed("the output is not valid YAML"))?;
        Ok(Object::new(value, &scope, Some(document.origin)))
    };
    yaml::read(name, None, output).into_iter().map(object).collect()
}
