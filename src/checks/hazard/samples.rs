//! Objects that are valid by the schema, and vary in just the fields that a policy reads.

use std::ops::Range;

use super::literals::literals;
use super::shape::Shape;
use crate::base::value::{Value, value};
use crate::kubernetes::admission::Policy;
use crate::kubernetes::policy::ExpressionId;
use crate::kubernetes::schema::Type;
use crate::lang::cel::{FieldUse, Program, Segment};

const WORD: &str = "example";
const MOST_LITERALS: usize = 8;
const MOST_FIELDS: usize = 48;

/// Fields of `metadata` that a client cannot choose.
const SERVER_METADATA: [&str; 8] = [
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
];

/// A field that one of a policy's expressions selects.
pub struct FieldRead {
    pub expression_id: ExpressionId,
    pub field: FieldUse,
}

impl FieldRead {
    /// Whether the path starts with these keys.
    pub fn is_below(&self, keys: &[&str]) -> bool {
        let path = &self.field.path;
        path.len() >= keys.len()
            && keys.iter().zip(path).all(|(key, segment)| matches!(segment, Segment::Key(name) if name == key))
    }
}

pub fn reads(policy: &Policy) -> Vec<FieldRead> {
    let compiled = &policy.compiled;
    let of_program = |(expression_id, program): (ExpressionId, &Program)| {
        program.references(&compiled.variables).fields.into_iter().map(move |field| FieldRead { expression_id, field })
    };
    compiled.programs().flat_map(of_program).collect()
}

struct Field<'a> {
    path: &'a [Segment],
    in_condition: bool,
    is_optional: bool,
    /// The values to try, starting with the one most likely to change the verdict.
    values: Vec<Value>,
    /// Whether the first value is a literal that follows the field in its expression.
    is_guided: bool,
}

pub struct Samples<'a> {
    pub shape: Shape<'a>,
    fields: Vec<Field<'a>>,
    /// The objects to vary: a minimal one, one with every field that the policy reads, and one in which those fields
    /// have the values that they are compared with.
    pub bases: Vec<Value>,
}

impl<'a> Samples<'a> {
    /// `head` is an object with its `apiVersion`, `kind` and `metadata`.
    pub fn new(head: Value, shape: Shape<'a>, policy: &Policy, reads: &'a [FieldRead]) -> Self {
        let all_literals: Vec<_> = (policy
            .compiled
            .programs()
            .filter(|(expression_id, _)| !matches!(expression_id, ExpressionId::Message(_))))
        .flat_map(|(expression_id, program)| {
            literals(program.source()).into_iter().map(move |(span, literal)| (expression_id, span, literal))
        })
        .collect();
        let mut fields: Vec<Field> = Vec::new();
        for read in reads.iter().filter(|read| !matches!(read.expression_id, ExpressionId::Message(_))) {
            let path = read.field.path.as_slice();
            let is_fixed = SERVER_METADATA.iter().any(|key| read.is_below(&["metadata", key]))
                || read.is_below(&["kind"])
                || read.is_below(&["apiVersion"]);
            if is_fixed || fields.len() == MOST_FIELDS || fields.iter().any(|field| field.path == path) {
                continue;
            }
            let Some((leaf, is_optional)) = shape.descend(path) else { continue };
            let follows = |(expression_id, span, _): &&(ExpressionId, Range<usize>, Value)| {
                *expression_id == read.expression_id && span.start >= read.field.span.end
            };
            let (after, others): (Vec<_>, Vec<_>) = all_literals.iter().partition(follows);
            let nearest: Vec<&Value> =
                after.iter().chain(&others).map(|(_, _, literal)| literal).take(MOST_LITERALS).collect();
            let in_condition = matches!(read.expression_id, ExpressionId::Condition(_));
            let is_guided = !after.is_empty() || leaf.kind() == Type::Boolean;
            fields.push(Field { path, in_condition, is_optional, values: values(leaf, &nearest), is_guided });
        }

        let mut minimal = head;
        ensure_path(&mut minimal, shape, &[Segment::Key("spec".into())], None);
        let mut full = minimal.clone();
        fields.iter().for_each(|field| ensure_path(&mut full, shape, field.path, None));
        let mut guided = full.clone();
        for field in fields.iter().filter(|field| field.is_guided && !is_label_of(&minimal, field.path)) {
            // Do not overwrite a list or map that contains another field that the policy reads.
            if fields.iter().all(|other| other.path == field.path || !other.path.starts_with(field.path)) {
                ensure_path(&mut guided, shape, field.path, field.values.first());
            }
        }
        let mut bases = vec![minimal, full, guided];
        bases.dedup();
        Self { shape, fields, bases }
    }

    /// `base` without each of its optional fields in turn.
    pub fn reduced<'s>(&'s self, base: &'s Value) -> impl Iterator<Item = Value> + 's {
        self.fields.iter().filter(|field| field.is_optional).filter_map(|field| without(base, field.path))
    }

    /// `base` with one field changed or removed, among those that the conditions read or among all.
    pub fn varied<'s>(&'s self, base: &'s Value, only_conditions: bool) -> impl Iterator<Item = Value> + 's {
        self.fields.iter().filter(move |field| field.in_condition || !only_conditions).flat_map(move |field| {
            let set = move |leaf| {
                let mut sample = base.clone();
                ensure_path(&mut sample, self.shape, field.path, Some(leaf));
                sample
            };
            field.values.iter().map(set).chain(field.is_optional.then(|| without(base, field.path)).flatten())
        })
    }
}

/// Whether the path is a label that the object needs in order to match an `objectSelector`.
fn is_label_of(object: &Value, path: &[Segment]) -> bool {
    matches!(path, [_, Segment::Key(map), Segment::Key(label)] if map == "labels" && object["metadata"]["labels"].get(label).is_some())
}

fn values(shape: Shape, literals: &[&Value]) -> Vec<Value> {
    let texts = literals.iter().filter(|literal| literal.as_str().is_some()).map(|literal| (*literal).clone());
    match shape.kind() {
        Type::Boolean => vec![true.into(), false.into()],
        Type::Integer | Type::Number => {
            let near = literals
                .iter()
                .filter_map(|literal| literal.as_i64())
                .flat_map(|number| [number, number.saturating_add(1)]);
            near.chain([-1, 1_000_000]).map(Value::Int).collect()
        }
        Type::String | Type::IntOrString | Type::Any => texts.chain(["x".repeat(200).into(), "".into()]).collect(),
        Type::Array if shape.element().is_some_and(|item| item.kind() == Type::String) => {
            texts.map(|text| vec![text].into()).collect()
        }
        Type::Object if shape.element().is_some_and(|item| item.kind() == Type::String) => {
            let labelled: Value = texts.map(|key| (key.text().to_owned(), Value::from(WORD))).collect();
            Some(labelled).filter(|map| !map.is_empty()).into_iter().collect()
        }
        Type::Array | Type::Object => Vec::new(),
    }
}

/// A minimal valid value, except that a list gets one item.
fn example(shape: Shape) -> Value {
    match shape.kind() {
        Type::Boolean => false.into(),
        Type::Integer | Type::Number => 1.into(),
        Type::String | Type::IntOrString | Type::Any => WORD.into(),
        Type::Array => shape.element().map(example).into_iter().collect(),
        Type::Object => {
            let required = shape.field_names().filter(|key| shape.requires(key));
            required.filter_map(|key| Some((key, example(shape.field(key)?)))).collect()
        }
    }
}

/// Makes `path` exist below `value`, and sets its end to `leaf` if that is given.
fn ensure_path(value: &mut Value, shape: Shape, path: &[Segment], leaf: Option<&Value>) {
    if value.is_null() {
        *value = example(shape);
    }
    let Some((segment, rest)) = path.split_first() else {
        *value = leaf.unwrap_or(value).clone();
        return;
    };
    if shape.kind() == Type::Any && value.as_str().is_some() {
        *value = if *segment == Segment::Any { value!([null]) } else { Value::empty_map() };
    }
    let (child, key) = match segment {
        Segment::Key(key) => (shape.field(key), key.clone()),
        Segment::Any => (shape.element(), WORD.into()),
    };
    let slot = match value {
        Value::List(_) => value.items_mut().first_mut(),
        _ => value.map_mut().map(|map| map.entry(key).or_default()),
    };
    if let Some((slot, child)) = slot.zip(child) {
        ensure_path(slot, child, rest, leaf);
    }
}

/// A copy of `value` without the field at `path`. `None` if the field is already absent.
fn without(value: &Value, path: &[Segment]) -> Option<Value> {
    let (segment, rest) = path.split_first()?;
    let mut value = value.clone();
    let slot = match segment {
        Segment::Key(key) if rest.is_empty() => return value.remove(&[key]).map(|_| value),
        Segment::Key(key) => value.get_mut(&[key])?,
        Segment::Any if value.as_list().is_some() => value.items_mut().first_mut()?,
        Segment::Any => value.get_mut(&[WORD])?,
    };
    *slot = without(slot, rest)?;
    Some(value)
}
