//! The list generator.

use super::{Generators, ParameterSets, are_maps, parameters_of};
use crate::argocd::appset::Problem;
use crate::base::value::{FieldPath, Value};
use crate::lang::go::template::GoValue;
use crate::lang::yaml;

impl Generators<'_> {
    pub(super) fn list(&self, generator: &Value, field: &FieldPath) -> ParameterSets {
        let elements = generator["elements"].items().iter().enumerate();
        let mut sets: Vec<GoValue> = elements
            .map(|(index, element)| self.element(element, &field.key("elements").index(index)))
            .collect::<ParameterSets>()?;
        let text = generator["elementsYaml"].text();
        if !text.is_empty() {
            let is_list = |list: &Value| list.is_null() || list.as_list().is_some_and(are_maps);
            let parsed = yaml::parse_first(text)
                .and_then(|list| is_list(&list).then_some(list).ok_or("not a list of maps".into()));
            let help = "`elementsYaml` must render to a YAML or JSON list of maps";
            let list = parsed.map_err(|error| {
                Problem::invalid(&field.key("elementsYaml"), format!("elementsYaml: {error}"), help)
            })?;
            sets.extend(list.items().iter().map(parameters_of));
        }
        Ok(sets)
    }

    fn element(&self, element: &Value, field: &FieldPath) -> Result<GoValue, Problem> {
        if element.as_map().is_none() {
            return Err(Problem::invalid(field, "a list element is not a map", "write `- KEY: VALUE`"));
        }
        if self.renderer.is_go() {
            return Ok(parameters_of(element));
        }
        let text = |name: String, value: &Value, field: FieldPath| match value.as_str() {
            Some(text) => Ok((name, GoValue::from(text))),
            None => {
                let message = format!(
                    "`{name}` is of type {}, but without `goTemplate` a list element can have only strings",
                    value.type_name()
                );
                Err(Problem::invalid(&field, message, "quote it, or set `goTemplate: true`"))
            }
        };
        if element.get("values").is_some_and(|values| values.as_map().is_none()) {
            let help = "rename the key, or make it a map";
            return Err(Problem::invalid(&field.key("values"), "`values` is not a map", help));
        }
        let plain = element.entries().filter(|(key, _)| *key != "values");
        let plain = plain.map(|(key, value)| text(key.to_string(), value, field.key(key)));
        let values = element["values"].entries();
        let values = values.map(|(key, value)| text(format!("values.{key}"), value, field.key("values").key(key)));
        plain.chain(values).collect::<Result<Vec<_>, _>>().map(GoValue::map)
    }
}
