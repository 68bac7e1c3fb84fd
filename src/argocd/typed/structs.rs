//! Argo CD's Go structs, read from the generated table.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;

pub type Fields = IndexMap<&'static str, Field, foldhash::fast::RandomState>;

pub struct Field {
    pub go_type: GoType,
    pub written: Written,
}

/// When Go's JSON encoder writes a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Always,
    /// `omitempty`, which has no effect on a struct.
    UnlessEmpty,
    /// `omitzero`, which also leaves out an empty struct.
    UnlessZero,
}

pub enum GoType {
    /// JSON that is kept as it is, such as `valuesObject`.
    Any,
    String,
    Bool,
    Int,
    IntOrString,
    Pointer(Box<GoType>),
    List(Box<GoType>),
    Map(Box<GoType>),
    Struct(&'static str),
}

pub fn fields_of(name: &str) -> &'static Fields {
    static STRUCTS: LazyLock<HashMap<&str, Fields, foldhash::fast::RandomState>> = LazyLock::new(|| {
        let lines = include_str!("../../../schemas/argocd/types.txt").lines().filter(|line| !line.starts_with('#'));
        let structs = lines.filter_map(|line| line.split_once(' '));
        structs.map(|(name, cells)| (name, cells.split(' ').filter_map(parse_field).collect())).collect()
    });
    STRUCTS.get(name).expect("a test follows every reference, and callers name structs with literals")
}

fn parse_field(cell: &'static str) -> Option<(&'static str, Field)> {
    let (name, rest) = cell.split_once(':')?;
    let (go_type, written) = match rest.split_once(';') {
        Some((go_type, "always")) => (go_type, Written::Always),
        Some((go_type, _)) => (go_type, Written::UnlessZero),
        None => (rest, Written::UnlessEmpty),
    };
    Some((name, Field { go_type: parse_type(go_type), written }))
}

fn parse_type(text: &'static str) -> GoType {
    match text {
        _ if text.starts_with('*') => GoType::Pointer(parse_type(&text[1..]).into()),
        _ if text.starts_with("[]") => GoType::List(parse_type(&text[2..]).into()),
        _ if text.starts_with("{}") => GoType::Map(parse_type(&text[2..]).into()),
        "any" => GoType::Any,
        "string" => GoType::String,
        "bool" => GoType::Bool,
        "int" => GoType::Int,
        "intOrString" => GoType::IntOrString,
        _ => GoType::Struct(text),
    }
}
