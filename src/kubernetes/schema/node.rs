//! A schema, compiled from JSON Schema or from a CRD's OpenAPI.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use anyhow::bail;
use indexmap::IndexMap;
use regex::Regex;

use super::built_in;
use crate::base::value::{Str, Value, value};
use crate::lang::go::regexp::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Any,
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
    IntOrString,
}

#[derive(Clone, Debug)]
pub struct Schema {
    value_type: Type,
    fields: IndexMap<Str, Arc<Schema>, foldhash::fast::RandomState>,
    required: Vec<Str>,
    items: Option<Arc<Schema>>,
    values: Option<Arc<Schema>>,
    is_free_form: bool,
    choices: Value,
    merging: Merging,
    pub(super) is_nullable: bool,
    pub(super) default: Option<Value>,
    /// The fields that have a default, each with its value.
    pub(super) defaults: Vec<(Str, Value)>,
    pub(super) bounds: Option<Box<Bounds>>,
}

/// How an apply merges a list or a map.
#[derive(Clone, Debug, Default)]
pub struct Merging {
    /// Whether the value is replaced as a whole.
    pub is_atomic: bool,
    /// The fields that identify a list's items. A list that has none and is not atomic is a set.
    pub keys: Vec<Str>,
    /// Whether a client-side apply clears the fields that the manifest lacks, in the map or in each item of the list.
    pub retains_keys: bool,
}

impl Merging {
    fn of(source: &Value, value_type: Type) -> Self {
        Self {
            is_atomic: match value_type {
                Type::Array => !matches!(source["x-kubernetes-list-type"].text(), "map" | "set"),
                _ => source["x-kubernetes-map-type"].text() == "atomic",
            },
            keys: source["x-kubernetes-list-map-keys"].strings().map(Str::from).collect(),
            retains_keys: source["x-kubernetes-patch-strategy"].text().contains("retainKeys"),
        }
    }
}

/// What a value must satisfy besides its type.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub format: Str,
    pub pattern: Str,
    regex: OnceLock<Option<Regex>>,
    /// The limits on a string's length, a list's length, or a number.
    pub least: Option<i64>,
    pub most: Option<i64>,
}

impl Type {
    /// As OpenAPI and the API server write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "",
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::IntOrString => "integer,string",
        }
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Any,
            Value::Bool(_) => Self::Boolean,
            Value::Int(_) => Self::Integer,
            Value::Float(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::List(_) => Self::Array,
            Value::Map(_) => Self::Object,
        }
    }

    pub fn admits(self, value: &Value) -> bool {
        const EXACT_FLOATS: f64 = (1_u64 << 53) as f64;
        match (self, value) {
            (Self::Any, _) | (Self::Number | Self::IntOrString, Value::Int(_)) => true,
            (Self::IntOrString, Value::String(_)) => true,
            (Self::Integer | Self::IntOrString, Value::Float(number)) => {
                number.fract() == 0.0 && number.abs() < EXACT_FLOATS
            }
            _ => self == Self::of(value),
        }
    }
}

impl Schema {
    pub(super) fn of_crd(source: &Value) -> anyhow::Result<Self> {
        let mut schema = Self::of_openapi(source)?;
        // The server decodes `metadata`, `apiVersion` and `kind` itself, whatever the CRD says.
        let mut compiler = Compiler::for_file("common.json");
        schema.fields.insert("metadata".into(), compiler.compile(&value!({"$ref": "#/$defs/metadata"}))?);
        for field in ["apiVersion", "kind"] {
            schema.fields.insert(field.into(), compiler.compile(&value!({"type": "string"}))?);
        }
        Ok(schema)
    }

    /// Compiles OpenAPI in the form that a CRD has it, without `$ref`.
    pub fn of_openapi(source: &Value) -> anyhow::Result<Self> {
        Compiler { file: None, definitions: HashMap::new() }.compile(source).map(Arc::unwrap_or_clone)
    }

    /// The schema that allows everything.
    pub fn any() -> &'static Self {
        static ANY: OnceLock<Schema> = OnceLock::new();
        let source = || value!({"x-kubernetes-preserve-unknown-fields": true});
        ANY.get_or_init(|| Self::of_openapi(&source()).expect("the source has no type and no reference"))
    }

    pub fn merging(&self) -> &Merging {
        &self.merging
    }

    pub fn value_type(&self) -> Type {
        self.value_type
    }

    pub fn field(&self, name: &str) -> Option<&Schema> {
        self.fields.get(name).map(Arc::as_ref)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Schema)> + Clone {
        self.fields.iter().map(|(name, schema)| (name.as_str(), schema.as_ref()))
    }

    pub fn required(&self) -> &[Str] {
        &self.required
    }

    /// The schema of a list's items.
    pub fn items(&self) -> Option<&Schema> {
        self.items.as_deref()
    }

    /// The schema of the values of a map whose keys are the user's, such as `labels`.
    pub fn values(&self) -> Option<&Schema> {
        self.values.as_deref()
    }

    /// The schema of the value under `key` in a map.
    pub fn child(&self, key: &str) -> Option<&Schema> {
        self.field(key).or(self.values())
    }

    /// Whether any nested field is allowed, as in `valuesObject`.
    pub fn is_free_form(&self) -> bool {
        self.is_free_form
    }

    /// The only values allowed, if there is such a list.
    pub fn choices(&self) -> &[Value] {
        self.choices.items()
    }
}

impl Bounds {
    fn of(source: &Value) -> Option<Box<Self>> {
        let limit = |keywords: [&str; 3]| keywords.iter().find_map(|keyword| source[*keyword].as_i64());
        let bounds = Self {
            format: source["format"].text().into(),
            pattern: source["pattern"].text().into(),
            regex: OnceLock::new(),
            least: limit(["minLength", "minItems", "minimum"]),
            most: limit(["maxLength", "maxItems", "maximum"]),
        };
        let is_set = !bounds.format.is_empty() || !bounds.pattern.is_empty() || bounds.least.or(bounds.most).is_some();
        is_set.then(|| Box::new(bounds))
    }

    /// The API server reads `pattern` with Go's `regexp`. A pattern that does not compile is not checked.
    pub fn fits_pattern(&self, text: &str) -> bool {
        self.pattern.is_empty()
            || self
                .regex
                .get_or_init(|| Pattern::parse(&self.pattern).ok()?.regex().cloned())
                .as_ref()
                .is_none_or(|regex| regex.is_match(text))
    }
}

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
        let mut compile_if_set = |part: &Value| part.as_map().map(|_| self.compile(part)).transpose();
        let (items, values) = (compile_if_set(&source["items"])?, compile_if_set(additional)?);
        // JSON Schema is open unless it says otherwise, and a CRD is closed.
        let is_free_form = match self.file {
            Some(_) => matches!(value_type, Type::Any | Type::Object) && additional.is_null(),
            None => [&source["x-kubernetes-preserve-unknown-fields"], additional].contains(&&Value::Bool(true)),
        };
        let default_of = |(name, field): (&Str, &Arc<Schema>)| Some((name.clone(), field.default.clone()?));
        Ok(Arc::new(Schema {
            value_type,
            defaults: fields.iter().filter_map(default_of).collect(),
            fields,
            required: source["required"].strings().map(Str::from).collect(),
            items,
            values,
            is_free_form,
            choices: source["enum"].clone(),
            merging: Merging::of(source, value_type),
            is_nullable: source["nullable"].as_bool() == Some(true),
            default: source.get("default").cloned(),
            bounds: Bounds::of(source),
        }))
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
