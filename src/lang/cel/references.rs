//! What an expression reads, found without running it.

use super::node::{Loop, Node, Op, Path, Root, Step};
use super::syntax::tree::{LoopKind, Mode};
use super::val::Val;
use super::{Access, FieldUse, Program, References, Segment, Variable};

/// Longer paths, and more paths for one value, are not followed.
const LONGEST_PATH: usize = 32;
const MAX_ORIGINS: usize = 8;

pub fn of(program: &Program, variables: &[Variable]) -> References {
    // Each variable sees those before it, so one pass in order is enough.
    let mut known: Vec<Summary> = Vec::new();
    if program.source().contains("variables") {
        for variable in variables {
            let summary = variable.program.as_ref().map(|program| summarise(program, variables, &known));
            known.push(summary.unwrap_or_default());
        }
    }
    let mut references = summarise(program, variables, &known).references;
    references.fields.sort_by_key(|field| field.span.start);
    references
}

#[derive(Default)]
struct Summary {
    references: References,
    origins: Origins,
}

fn summarise(program: &Program, variables: &[Variable], known: &[Summary]) -> Summary {
    let mut walker = Walker { variables, known, locals: Vec::new(), found: References::default() };
    let origins = walker.walk(&program.0.root);
    Summary { references: walker.found, origins }
}

/// The places in the request that a value may come from.
type Origins = Vec<Origin>;

#[derive(Clone, Default)]
struct Origin {
    source: Source,
    path: Vec<Segment>,
    /// The value is inside this many lists that the expression has made.
    wrapped: usize,
    optional: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    Object,
    OldObject,
    Request,
}

impl Origin {
    fn then(mut self, segment: Segment) -> Option<Self> {
        match (self.wrapped, &segment) {
            (0, _) => self.path.push(segment),
            (_, Segment::Any) => self.wrapped -= 1,
            _ => return None,
        }
        (self.path.len() <= LONGEST_PATH).then_some(self)
    }
}

fn items(origins: Origins) -> Origins {
    origins.into_iter().filter_map(|origin| origin.then(Segment::Any)).collect()
}

fn in_list(origins: Origins) -> Origins {
    origins.into_iter().map(|origin| Origin { wrapped: origin.wrapped + 1, ..origin }).collect()
}

fn with_optional(origins: Origins, optional: bool) -> Origins {
    origins.into_iter().map(|origin| Origin { optional, ..origin }).collect()
}

struct Walker<'a> {
    variables: &'a [Variable],
    known: &'a [Summary],
    locals: Vec<Origins>,
    found: References,
}

impl Walker<'_> {
    fn walk(&mut self, node: &Node) -> Origins {
        let mut origins = match &node.op {
            Op::Path(path) => self.path(path),
            Op::Loop(each) => self.comprehension(each),
            op => {
                let parts: Vec<Origins> = node.children().into_iter().map(|child| self.walk(child)).collect();
                self.combine(op, parts)
            }
        };
        origins.truncate(MAX_ORIGINS);
        origins
    }

    /// The origins of a node's result, from the origins of its operands.
    fn combine(&mut self, op: &Op, mut parts: Vec<Origins>) -> Origins {
        match op {
            Op::Fallback { unwraps, .. } => with_optional(parts.concat(), !unwraps),
            Op::List(_) => in_list(with_optional(parts.concat(), false)),
            Op::Call(call) => match call.overload.name {
                "_+_" | "dyn" | "slice" | "reverse" | "distinct" | "sort" => parts.concat(),
                "value" => with_optional(parts.concat(), false),
                "optional.of" | "optional.ofNonZeroValue" => with_optional(parts.concat(), true),
                "first" | "last" => with_optional(items(parts.concat()), true),
                "@in" => {
                    if let Some(key) = call.args.first() {
                        self.select(parts.pop().unwrap_or_default(), key, Access::Presence);
                    }
                    Vec::new()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    fn comprehension(&mut self, each: &Loop) -> Origins {
        let range = with_optional(self.walk(&each.range), false);
        let outer = self.locals.len();
        if each.variables.len() == 2 {
            self.locals.push(Vec::new());
        }
        self.locals.push(if each.kind.is_over_optional() { range.clone() } else { items(range.clone()) });
        each.filter.iter().for_each(|filter| drop(self.walk(filter)));
        let body = self.walk(&each.body);
        self.locals.truncate(outer);
        match each.kind {
            LoopKind::List => in_list(body),
            LoopKind::SortBy { .. } => range,
            LoopKind::OptMap | LoopKind::OptFlatMap => with_optional(body, true),
            _ => Vec::new(),
        }
    }

    fn path(&mut self, path: &Path) -> Origins {
        let from = |source| vec![Origin { source, ..Origin::default() }];
        let mut steps = path.steps.iter();
        let found = &mut self.found;
        found.object |= matches!(path.root, Root::Object);
        found.old_object |= matches!(path.root, Root::OldObject | Root::Rule { is_old: true, .. });
        found.params |= matches!(path.root, Root::Params);
        found.authorizer |= matches!(path.root, Root::Authorizer);
        let mut origins = match &path.root {
            Root::Object => from(Source::Object),
            Root::OldObject => from(Source::OldObject),
            Root::Request => from(Source::Request),
            Root::Namespace | Root::Params | Root::Authorizer | Root::Rule { .. } => Vec::new(),
            Root::Variables => steps.next().map(|step| self.variable(step)).unwrap_or_default(),
            Root::Local(slot) => self.locals.get(*slot).cloned().unwrap_or_default(),
            Root::Value(node) => self.walk(node),
            Root::Choice(parts) => parts.each_ref().map(|part| self.walk(part))[1..].concat(),
            Root::OptionalMap(each) => self.comprehension(each),
        };
        for step in steps {
            self.walk(&step.key);
            let access = match step.mode {
                Mode::Plain => Access::Required,
                Mode::Optional => Access::Optional,
                Mode::Test => Access::Presence,
            };
            origins = self.select(origins, &step.key, access);
        }
        origins
    }

    fn select(&mut self, origins: Origins, key: &Node, access: Access) -> Origins {
        let segment = key.constant().and_then(Val::as_str).map_or(Segment::Any, |name| Segment::Key(name.into()));
        let mut selected = Vec::new();
        for origin in origins {
            let is_field = origin.wrapped == 0 && (access != Access::Presence || segment != Segment::Any);
            let Some(mut origin) = origin.then(segment.clone()) else { continue };
            origin.optional |= access == Access::Optional;
            if origin.source == Source::Request {
                self.found.user_info |= origin.path == [Segment::Key("userInfo".into())];
                self.found.operation |= origin.path == [Segment::Key("operation".into())];
            } else if is_field {
                let access = if access == Access::Required && origin.optional { Access::Optional } else { access };
                let old = origin.source == Source::OldObject;
                self.found.fields.push(FieldUse { old, path: origin.path.clone(), span: key.span.clone(), access });
            }
            selected.extend((access != Access::Presence).then_some(origin));
        }
        selected
    }

    fn variable(&mut self, step: &Step) -> Origins {
        let name = step.key.constant().and_then(Val::as_str);
        let seen = self.variables.iter().zip(self.known);
        let Some((variable, summary)) = seen.rev().find(|(variable, _)| Some(&*variable.name) == name) else {
            return Vec::new();
        };
        let (found, inner) = (&mut self.found, &summary.references);
        if !found.variables.contains(&variable.name) {
            found.variables.extend(inner.variables.iter().chain([&variable.name]).cloned());
            found.variables.sort_unstable();
            found.variables.dedup();
        }
        found.object |= inner.object;
        found.old_object |= inner.old_object;
        found.authorizer |= inner.authorizer;
        found.params |= inner.params;
        found.user_info |= inner.user_info;
        found.operation |= inner.operation;
        summary.origins.clone()
    }
}
