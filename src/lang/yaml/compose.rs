//! Builds a tree from parser events, and handles anchors, merge keys, duplicate keys and limits.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexMap;

use super::Problem;
use super::event::{Event, Events, Style, Token};
use super::json::JsonEvents;
use super::scalar::{Scalar, standard_name};
use super::split::{Chunk, Format, MAX_DOCUMENTS};
use super::syntax::{YamlEvents, tag_before_comma};
use crate::base::rules;
use crate::base::rules::Rule;
use crate::base::value::{Str, Value};

/// Far above any real manifest, and low enough for every recursive walk and for serde_json.
pub const MAX_DEPTH: usize = 120;

/// Aliases may add a hundred times a document's size, within these bounds.
const ALIAS_BYTES: Range<usize> = 256 << 10..32 << 20;

/// Keys and values in one document, enough for a `List` of 100,000 Applications.
const MAX_NODES: usize = 16_000_000;

const MAX_PROBLEMS: usize = 50_000;

/// Each `Repair` needs another parse of the document. At most this many bytes are parsed again, in up to 128 repairs.
const REPAIR_BUDGET: usize = 32 << 20;

pub type Entries<T> = IndexMap<Str, T, foldhash::fast::RandomState>;

/// What a document is composed into: bare data, or data with its positions.
pub trait Tree: Clone {
    fn scalar(value: Value, style: Style, span: Range<usize>) -> Self;
    fn list(items: Vec<Self>, span: Range<usize>) -> Self;
    fn map(entries: Entries<Self>, span: Range<usize>) -> Self;
    /// The same node, written as an alias at `span`.
    fn aliased(&self, span: Range<usize>) -> Self;
    /// The same node, as the value of the key at `span`.
    fn keyed(self, span: Range<usize>) -> Self;
    fn as_entries(&self) -> Option<&Entries<Self>>;
    fn as_items(&self) -> Option<&[Self]>;
}

impl Tree for Value {
    fn scalar(value: Value, _: Style, _: Range<usize>) -> Self {
        value
    }

    fn list(items: Vec<Self>, _: Range<usize>) -> Self {
        items.into()
    }

    fn map(entries: Entries<Self>, _: Range<usize>) -> Self {
        entries.into()
    }

    fn aliased(&self, _: Range<usize>) -> Self {
        self.clone()
    }

    fn keyed(self, _: Range<usize>) -> Self {
        self
    }

    fn as_entries(&self) -> Option<&Entries<Self>> {
        self.as_map()
    }

    fn as_items(&self) -> Option<&[Self]> {
        self.as_list()
    }
}

/// The document's tree, unless its syntax is broken, and all its problems.
pub fn compose<T: Tree>(file: &str, chunk: &Chunk) -> (Option<T>, Vec<Problem>) {
    let refuse = |span, message, help| (None, vec![Problem::new(&rules::yaml::SYNTAX, span, message, help)]);
    match chunk.format {
        Format::Yaml => compose_yaml(&file[chunk.range.clone()], chunk.range.start),
        Format::Json => Composer::run(&mut JsonEvents::new(file, &chunk.range), chunk.range.len()),
        Format::BrokenJson(offset) => refuse(
            offset..offset,
            "invalid JSON",
            "check the commas, quotes and brackets; after two JSON documents, the rest of a file must be JSON too",
        ),
        Format::TooMany => {
            let message = format!("the file has more than {MAX_DOCUMENTS} documents");
            (None, vec![Problem::new(&rules::yaml::LIMIT, 0..0, message, "split the file")])
        }
        Format::BrokenSeparator => refuse(
            chunk.range.start..chunk.range.start + "---".len(),
            "only a comment may follow `---` on the same line",
            "write exactly `---` between documents, and indent text that starts with dashes",
        ),
    }
}

fn compose_yaml<T: Tree>(text: &str, base: usize) -> (Option<T>, Vec<Problem>) {
    if let Some(problem) = tag_before_comma(text, base) {
        return (None, vec![problem]);
    }
    let mut repaired = Cow::Borrowed(text);
    let mut spent = 0;
    loop {
        let mut events = YamlEvents::new(text, &repaired, base);
        let (tree, mut problems) = Composer::run(&mut events, text.len());
        if tree.is_some() {
            problems.extend(events.leftover());
        }
        spent += text.len().max(REPAIR_BUDGET / 128);
        match events.repair {
            Some(repair) if spent < REPAIR_BUDGET => repaired.to_mut().replace_range(repair.range, &repair.text),
            _ => return (tree, problems),
        }
    }
}

/// The size of a node with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    nodes: usize,
    bytes: usize,
}

struct Anchor<T> {
    tree: T,
    /// The anchored scalar, for an alias that is used as a key.
    scalar: Option<Scalar>,
    weight: Weight,
    height: usize,
}

struct Composer<'a, T, E> {
    events: &'a mut E,
    problems: Vec<Problem>,
    /// `None` while the anchored node is still open.
    anchors: HashMap<String, Option<Anchor<T>>>,
    total: Weight,
    aliased: Weight,
    alias_allowance: usize,
    /// The deepest level reached inside the innermost open node.
    deepest: usize,
    /// Where the last node ended.
    end: usize,
}

impl<'a, T: Tree, E: Events> Composer<'a, T, E> {
    fn run(events: &'a mut E, size: usize) -> (Option<T>, Vec<Problem>) {
        let mut composer = Self {
            events,
            problems: Vec::new(),
            anchors: HashMap::new(),
            total: Weight::default(),
            aliased: Weight::default(),
            alias_allowance: size.saturating_mul(100).clamp(ALIAS_BYTES.start, ALIAS_BYTES.end),
            deepest: 0,
            end: 0,
        };
        match composer.events.next().and_then(|event| composer.node(event, 0)) {
            Ok(tree) => (Some(tree), composer.problems),
            Err(problem) => (None, vec![problem]),
        }
    }

    fn report(&mut self, rule: &'static Rule, span: &Range<usize>, message: impl Into<String>, help: &'static str) {
        self.problems.push(Problem::new(rule, span.clone(), message, help));
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<T, Problem> {
        let (before, outer_deepest) = (self.total, std::mem::take(&mut self.deepest));
        self.reach(depth, &event.span)?;
        self.total.nodes += 1;
        self.end = event.span.end;
        self.check_tag(&event);
        let tree = match &event.token {
            Token::Scalar(text, style) => {
                let scalar = self.scalar(text, *style, &event);
                T::scalar(self.value(scalar, text, &event), *style, event.span.clone())
            }
            Token::Alias(name) => self.alias(name, &event.span, depth)?.tree.aliased(event.span.clone()),
            Token::ListStart | Token::MapStart | Token::End => {
                if let Some(name) = &event.anchor {
                    self.anchors.insert(name.clone(), None);
                }
                let is_list = matches!(event.token, Token::ListStart);
                let tree =
                    if is_list { self.list(event.span.start, depth)? } else { self.map(event.span.start, depth)? };
                // A nested node may have defined the same anchor again. That later definition wins.
                if let Some(open @ None) = event.anchor.as_ref().and_then(|name| self.anchors.get_mut(name)) {
                    let weight =
                        Weight { nodes: self.total.nodes - before.nodes, bytes: self.total.bytes - before.bytes };
                    *open = Some(Anchor { tree: tree.clone(), scalar: None, weight, height: self.deepest - depth });
                }
                tree
            }
        };
        self.deepest = self.deepest.max(outer_deepest);
        Ok(tree)
    }

    fn reach(&mut self, depth: usize, span: &Range<usize>) -> Result<(), Problem> {
        self.deepest = self.deepest.max(depth);
        let (message, help) = if depth > MAX_DEPTH {
            (format!("the document is nested more than {MAX_DEPTH} levels deep"), "flatten the document")
        } else if self.total.nodes > MAX_NODES {
            (format!("the document has more than {MAX_NODES} keys and values"), "split the document")
        } else if let Some(first) = self.problems.first().filter(|_| self.problems.len() > MAX_PROBLEMS) {
            let message = format!("the document has more than {MAX_PROBLEMS} problems; the first: {}", first.message);
            return Err(Problem::new(&rules::yaml::LIMIT, first.span.clone(), message, first.help));
        } else {
            return Ok(());
        };
        Err(Problem::new(&rules::yaml::LIMIT, span.clone(), message, help))
    }

    fn check_tag(&mut self, event: &Event) {
        let Some(tag) = event.tag.as_deref() else { return };
        let is_standard = standard_name(tag).is_some_and(|name| {
            "str int float bool null binary timestamp merge map seq set omap pairs"
                .split(' ')
                .any(|known| known == name)
        });
        match &event.token {
            _ if is_standard => {}
            Token::Scalar(text, Style::Plain) if text.is_empty() => self.report(
                &rules::yaml::TAG_AS_VALUE,
                &event.span,
                "the value {} starts with `!`, so it is read as a tag on an empty string",
                "put the value in quotes",
            ),
            _ => self.report(
                &rules::yaml::IGNORED_TAG,
                &event.span,
                "kubectl ignores this YAML tag, and reads only the value after it",
                "remove the tag, or put the whole value in quotes if the `!` is part of it",
            ),
        }
    }

    fn scalar(&mut self, text: &Str, style: Style, event: &Event) -> Scalar {
        self.total.bytes += text.len();
        let scalar = Scalar::resolve(text, style, event.tag.as_deref()).unwrap_or_else(|| {
            self.report(
                &rules::yaml::VALUE,
                &event.span,
                "the value does not have the type that its tag names",
                "correct or remove the tag",
            );
            Scalar::Text(text.clone())
        });
        if let Some(name) = &event.anchor {
            let tree = T::scalar(scalar.clone().into_value().unwrap_or_default(), style, event.span.clone());
            let weight = Weight { nodes: 1, bytes: text.len() };
            self.anchors.insert(name.clone(), Some(Anchor { tree, scalar: Some(scalar.clone()), weight, height: 0 }));
        }
        scalar
    }

    fn value(&mut self, scalar: Scalar, text: &str, event: &Event) -> Value {
        if event.tag.is_none() && scalar.distorts(text) {
            let message = "the value {} is read as a number, which changes its digits";
            self.report(
                &rules::yaml::CHANGED_NUMBER,
                &event.span,
                message,
                "put it in quotes if it is a version or an id",
            );
        }
        if event.tag.as_deref().and_then(standard_name) == Some("binary")
            && matches!(&scalar, Scalar::Text(text) if text.contains(char::REPLACEMENT_CHARACTER))
        {
            let message = "the binary value is not text, so some of its bytes are read as U+FFFD";
            self.report(&rules::yaml::ENCODING, &event.span, message, "remove the tag to keep the value in base64");
        }
        scalar.into_value().unwrap_or_else(|| {
            self.report(&rules::yaml::VALUE, &event.span, "JSON cannot represent the number {}", "put it in quotes");
            Value::Null
        })
    }

    fn alias(&mut self, name: &str, span: &Range<usize>, depth: usize) -> Result<&Anchor<T>, Problem> {
        let refuse = |rule, message, help| Problem::new(rule, span.clone(), message, help);
        let unknown = || {
            let help = "define the anchor earlier in the same document, or put a value that starts with `*` in quotes";
            refuse(&rules::yaml::SYNTAX, "the alias {} has no matching anchor", help)
        };
        let &Anchor { weight, height, .. } = self.anchors.get(name).ok_or_else(unknown)?.as_ref().ok_or_else(|| {
            refuse(
                &rules::yaml::SYNTAX,
                "the alias {} is inside the value that it refers to",
                "remove the alias: JSON cannot represent a cycle",
            )
        })?;
        self.reach(depth + height, span)?;
        for sum in [&mut self.total, &mut self.aliased] {
            sum.nodes += weight.nodes;
            sum.bytes += weight.bytes;
        }
        if self.aliases_are_excessive() {
            return Err(refuse(
                &rules::yaml::LIMIT,
                "the document is too large once its aliases are expanded",
                "use fewer aliases, or smaller anchored values",
            ));
        }
        self.anchors.get(name).and_then(Option::as_ref).ok_or_else(unknown)
    }

    /// Checks kubectl's limit on the share of nodes that come from aliases, and argoplan's limit on their bytes.
    fn aliases_are_excessive(&self) -> bool {
        let (total, aliased) = (self.total.nodes as f64, self.aliased.nodes as f64);
        let share = 0.99 - 0.89 * ((total - 400_000.0) / 3_600_000.0).clamp(0.0, 1.0);
        (total > 1000.0 && aliased > share * total) || self.aliased.bytes > self.alias_allowance
    }

    /// The next event of a collection, or `None` at its end.
    fn member(&mut self) -> Result<Option<Event>, Problem> {
        let event = self.events.next()?;
        if !matches!(event.token, Token::End) {
            return Ok(Some(event));
        }
        if !event.span.is_empty() {
            self.end = event.span.end;
        }
        Ok(None)
    }

    fn list(&mut self, start: usize, depth: usize) -> Result<T, Problem> {
        let mut items = Vec::new();
        while let Some(event) = self.member()? {
            items.push(self.node(event, depth + 1)?);
        }
        Ok(T::list(items, start..self.end))
    }

    fn map(&mut self, start: usize, depth: usize) -> Result<T, Problem> {
        let mut entries = Entries::<T>::default();
        // Overriding a key that came from `<<` is not a duplicate.
        let mut inherited = HashSet::new();
        let mut lacks_separator = false;
        while let Some(event) = self.member()? {
            let span = event.span.clone();
            if is_merge_key(&event) {
                self.merge(&mut entries, &mut inherited, &span, depth)?;
                continue;
            }
            let key = self.key(event, depth + 1)?;
            let event = self.events.next()?;
            let value = self.node(event, depth + 1)?.keyed(span.clone());
            let Some(key) = key else { continue };
            if entries.insert(key.clone(), value).is_none() || inherited.remove(&key) || lacks_separator {
                continue;
            }
            lacks_separator = depth == 0 && matches!(key.as_str(), "apiVersion" | "kind");
            if lacks_separator {
                let message = "the key {} appears twice: without `---`, this manifest overwrites the one above";
                self.report(
                    &rules::yaml::MISSING_SEPARATOR,
                    &span,
                    message,
                    "put a line with `---` between the manifests",
                );
            } else {
                let message = "the key {} appears twice; only the last value is used";
                self.report(&rules::yaml::DUPLICATE_KEY, &span, message, "remove one of the two");
            }
        }
        entries.shrink_to_fit();
        Ok(T::map(entries, start..self.end))
    }

    fn key(&mut self, event: Event, depth: usize) -> Result<Option<Str>, Problem> {
        let span = event.span.clone();
        let scalar = match &event.token {
            Token::Scalar(text, style) => {
                self.total.nodes += 1;
                self.check_tag(&event);
                Some(self.scalar(text, *style, &event))
            }
            Token::Alias(name) => self.alias(name, &span, depth)?.scalar.clone(),
            _ => {
                self.node(event, depth)?;
                let help = "YAML reads an unquoted `{{...}}` that way; put a value that starts with `{{` in quotes";
                self.report(&rules::yaml::VALUE, &(span.start..self.end), "a map or a list cannot be a key", help);
                return Ok(None);
            }
        };
        let is_text = matches!(scalar, Some(Scalar::Text(_)));
        let key = scalar.and_then(Scalar::into_key);
        match (&key, &event.token) {
            (None, _) => {
                self.report(&rules::yaml::VALUE, &span, "JSON cannot represent the key {}", "put it in quotes")
            }
            (Some(key), Token::Scalar(text, _)) if !is_text && key != text => {
                self.report(
                    &rules::yaml::CHANGED_KEY,
                    &span,
                    format!("the key {{}} is read as `{key}`"),
                    "put it in quotes",
                );
            }
            _ => {}
        }
        Ok(key)
    }

    /// Unlike in the YAML standard, `<<` overrides the keys written before it.
    fn merge(
        &mut self,
        entries: &mut Entries<T>,
        inherited: &mut HashSet<Str>,
        span: &Range<usize>,
        depth: usize,
    ) -> Result<(), Problem> {
        let event = self.events.next()?;
        let is_list = matches!(event.token, Token::ListStart);
        let value = self.node(event, depth + 1)?;
        let parents = value.as_items().filter(|_| is_list).unwrap_or(std::slice::from_ref(&value));
        let Some(parents) = parents.iter().map(T::as_entries).collect::<Option<Vec<_>>>() else {
            self.report(
                &rules::yaml::VALUE,
                span,
                "`<<` takes a map or a list of maps",
                "refer to a map, as in `<<: *defaults`",
            );
            return Ok(());
        };
        if parents.iter().flat_map(|parent| parent.keys()).any(|key| entries.contains_key(key)) {
            let help = "move `<<` above the other keys; merge several maps with `<<: [*a, *b]`";
            self.report(&rules::yaml::MERGE_OVERRIDES, span, "this `<<` overrides keys that are set above it", help);
        }
        for (key, value) in parents.into_iter().rev().flatten() {
            entries.insert(key.clone(), value.clone());
            inherited.insert(key.clone());
        }
        Ok(())
    }
}

fn is_merge_key(event: &Event) -> bool {
    match (&event.token, event.tag.as_deref()) {
        (Token::Scalar(text, _), _) if text != "<<" => false,
        (Token::Scalar(_, style), None) => *style == Style::Plain,
        (Token::Scalar(..), Some(tag)) => tag == "!" || standard_name(tag) == Some("merge"),
        _ => false,
    }
}
