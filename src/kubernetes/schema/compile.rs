//! Compiles JSON Schema, or a CRD's OpenAPI, into a [`Schema`].

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use anyhow::bail;
use indexmap::IndexMap;

use super::bounds::Bounds;
use super::built_in;
use super::node::{Junctors, Merging, Schema, Type};
use super::rule::Rule;
use crate::base::value::{Str, Value, value};

static METADATA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let reference = value!({"$ref": "#/$defs/metadata"});
    Compiler::for_file("common.json").compile(&reference).expect("a test compiles every built-in schema")
});

impl Schema {
    /// Compiles the `openAPIV3Schema` of a CRD's version.
    pub fn of_crd(source: &Value) -> anyhow::Result<Self> {
        let mut schema = Self::of_openapi(source)?;
        schema.make_resource()?;
        Ok(schema)
    }

    /// The server decodes `metadata`, `apiVersion` and `kind` itself. Of the metadata, a CRD can restrict the names.
    fn make_resource(&mut self) -> anyhow::Result<()> {
        let mut metadata = METADATA.clone();
        for (name, declared) in self.fields.get("metadata").into_iter().flat_map(|declared| &declared.fields) {
            if matches!(name.as_str(), "name" | "generateName") {
                let metadata = Arc::make_mut(&mut metadata);
                metadata.has_rules |= declared.has_rules;
                metadata.fields.insert(name.clone(), declared.clone());
            }
        }
        self.fields.insert("metadata".into(), metadata);
        let text = Compiler::default().compile(&value!({"type": "string"}))?;
        for field in ["apiVersion", "kind"] {
            self.fields.entry(field.into()).or_insert_with(|| text.clone());
        }
        self.is_resource = true;
        Ok(())
    }

    /// The items of a list that keeps unknown fields keep theirs too.
    fn keep_unknown_fields(&mut self) {
        self.is_free_form = true;
        self.items.iter_mut().for_each(|items| Arc::make_mut(items).keep_unknown_fields());
    }
}

#[derive(Default)]
pub struct Compiler {
    /// The built-in file being compiled, or `None` for a CRD.
    file: Option<&'static str>,
    definitions: HashMap<(&'static str, Str), Arc<Schema>>,
}

impl Compiler {
    pub fn for_file(name: &'static str) -> Self {
        Self { file: Some(name), definitions: HashMap::new() }
    }

    pub fn compile(&mut self, source: &Value) -> anyhow::Result<Arc<Schema>> {
        if let Some(reference) = source["$ref"].as_str() {
            return self.follow(reference);
        }
        let value_type = value_type(source)?;
        let mut fields = IndexMap::default();
        for (name, field) in source["properties"].entries() {
            fields.insert(name.clone(), self.compile(field)?);
        }
        let additional = &source["additionalProperties"];
        let items = self.compile_if_set(&source["items"])?;
        let values = match additional {
            // In a CRD this keeps the keys, but the server prunes any field below them.
            Value::Bool(true) if self.file.is_none() => Some(self.compile(&value!({"nullable": true}))?),
            _ => self.compile_if_set(additional)?,
        };
        let rules: Vec<Rule> =
            source["x-kubernetes-validations"].items().iter().map(|rule| Rule::new(rule, source)).collect();
        let default_of = |(name, field): (&Str, &Arc<Schema>)| Some((name.clone(), field.default.clone()?));
        let mut schema = Schema {
            value_type,
            has_rules: !rules.is_empty() || fields.values().chain(&items).chain(&values).any(|child| child.has_rules),
            rules,
            defaults: fields.iter().filter_map(default_of).collect(),
            fields,
            required: source["required"].strings().map(Str::from).collect(),
            items,
            values,
            // JSON Schema is open unless it says otherwise, and a CRD is closed.
            is_free_form: self.file.is_some() && matches!(value_type, Type::Any | Type::Object) && additional.is_null(),
            choices: source["enum"].clone(),
            merging: Merging::of(source, value_type),
            is_nullable: source["nullable"].as_bool() == Some(true),
            default: source.get("default").filter(|default| !default.is_null()).cloned(),
            bounds: Bounds::of(source),
            junctors: self.junctors(source)?,
            is_resource: false,
        };
        if source["x-kubernetes-preserve-unknown-fields"].as_bool() == Some(true) {
            schema.keep_unknown_fields();
        }
        if source["x-kubernetes-embedded-resource"].as_bool() == Some(true) {
            schema.make_resource()?;
        }
        Ok(Arc::new(schema))
    }

    fn compile_if_set(&mut self, source: &Value) -> anyhow::Result<Option<Arc<Schema>>> {
        source.as_map().map(|_| self.compile(source)).transpose()
    }

    fn junctors(&mut self, source: &Value) -> anyhow::Result<Option<Box<Junctors>>> {
        if ["allOf", "anyOf", "oneOf", "not"].iter().all(|keyword| source[*keyword].is_null()) {
            return Ok(None);
        }
        let not = self.compile_if_set(&source["not"])?;
        let mut branches = |keyword: &str| -> anyhow::Result<Vec<Arc<Schema>>> {
            source[keyword].items().iter().map(|branch| self.compile(branch)).collect()
        };
        Ok(Some(Box::new(Junctors {
            all_of: branches("allOf")?,
            any_of: branches("anyOf")?,
            one_of: branches("oneOf")?,
            not,
        })))
    }

    fn follow(&mut self, reference: &str) -> anyhow::Result<Arc<Schema>> {
        let (Some(current), Some((name, pointer))) = (self.file, reference.split_once('#')) else {
            bail!("Kubernetes allows no `$ref` in a CRD");
        };
        let (file, source) = built_in::definition(if name.is_empty() { current } else { name }, pointer)?;
        if let Some(known) = self.definitions.get(&(file, pointer.into())) {
            return Ok(known.clone());
        }
        self.file = Some(file);
        let schema = self.compile(source)?;
        self.file = Some(current);
        self.definitions.insert((file, pointer.into()), schema.clone());
        Ok(schema)
    }
}

fn value_type(source: &Value) -> anyhow::Result<Type> {
    if source["x-kubernetes-int-or-string"].as_bool() == Some(true)
        || source["type"].strings().eq(["integer", "string"])
    {
        return Ok(Type::IntOrString);
    }
    let name = source["type"].text();
    let types = [Type::Any, Type::Object, Type::Array, Type::String, Type::Integer, Type::Number, Type::Boolean];
    types.into_iter().find(|known| known.name() == name).ok_or_else(|| anyhow::anyhow!("`{name}` is not a type"))
}
