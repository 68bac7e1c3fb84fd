//! Turns the `cel` crate's tree into an [`Expr`], giving each node its whole span.

use ::cel::common::ast::{self, EntryExpr, IdedExpr, LiteralValue, SourceInfo};

use super::tokens::Tokens;
use super::tree::{Call, Expr, Field, Item, Kind, Mode, Select};
use super::{MAX_DEPTH, TOO_CHAINED, TOO_NESTED, macros};
use crate::lang::cel::Span;
use crate::lang::cel::dialect::Dialect;
use crate::lang::cel::problems::Problems;
use crate::lang::cel::val::Val;

/// The entries of a map literal, or the fields of a message.
type Keyed<K> = Vec<(K, Item)>;

/// Fails with the server's words if the expression nests too deeply.
pub fn lower(
    parsed: IdedExpr,
    positions: &SourceInfo,
    tokens: &Tokens,
    dialect: Dialect,
    problems: &mut Problems,
) -> Result<Expr, &'static str> {
    let (expr, depth) = Lowering { positions, tokens, dialect, problems }.operand(parsed, 0);
    match depth {
        _ if depth.rules.iter().any(|depth| *depth >= MAX_DEPTH) => Err(TOO_NESTED),
        _ if depth.operators > MAX_DEPTH => Err(TOO_CHAINED),
        _ => Ok(expr),
    }
}

/// The nesting depths that the server limits.
#[derive(Clone, Copy, Default)]
struct Depth {
    /// How deeply the server's parser recurses into the grammar rules for an expression, a comparison and a sum.
    rules: [usize; 3],
    operators: usize,
}

impl Depth {
    /// Accounts for a child that is nested `rules` levels deeper.
    fn include(&mut self, child: Self, rules: [usize; 3]) {
        self.rules = [0, 1, 2].map(|rule| self.rules[rule].max(child.rules[rule] + rules[rule]));
        self.operators = self.operators.max(child.operators);
    }
}

const LEVEL: [usize; 3] = [0, 0, 0];
const BRACKETED: [usize; 3] = [1, 1, 1];

struct Lowering<'a> {
    positions: &'a SourceInfo,
    tokens: &'a Tokens<'a>,
    dialect: Dialect,
    problems: &'a mut Problems,
}

impl Lowering<'_> {
    fn token(&self, id: u64) -> Span {
        self.positions.offset_for(id).map_or(0..0, |(first, last)| first as usize..last as usize + 1)
    }

    /// Lowers an operand. The parentheses around it add to its depth, except `borrowed` pairs that belong to a call.
    fn operand(&mut self, parsed: IdedExpr, borrowed: usize) -> (Expr, Depth) {
        let mut depth = Depth::default();
        let expr = self.expr(parsed, &mut depth);
        let pairs = self.tokens.enclosed(&expr.span).1.saturating_sub(borrowed);
        (expr, Depth { rules: depth.rules.map(|height| height + pairs), ..depth })
    }

    fn child(&mut self, parsed: IdedExpr, depth: &mut Depth, rules: [usize; 3]) -> Expr {
        let (expr, inner) = self.operand(parsed, 0);
        depth.include(inner, rules);
        expr
    }

    fn item(&mut self, parsed: IdedExpr, optional: bool, depth: &mut Depth) -> Item {
        Item { value: self.child(parsed, depth, BRACKETED), optional }
    }

    fn outer(&self, expr: &Expr) -> Span {
        self.tokens.enclosed(&expr.span).0
    }

    fn expr(&mut self, parsed: IdedExpr, depth: &mut Depth) -> Expr {
        let token = self.token(parsed.id);
        let at = token.start;
        let bracketed = at..self.tokens.closed(at);
        let (kind, span) = match parsed.expr {
            ast::Expr::Literal(literal) => return self.literal(literal, token),
            ast::Expr::Ident(name) => (Kind::Name(name.into()), token),
            ast::Expr::Select(select) => return self.select(*select.operand, &select.field, Mode::Plain, at, depth),
            ast::Expr::Call(call) if call.func_name.contains(|char: char| !is_in_name(char)) => {
                return self.operator(call, token, depth);
            }
            ast::Expr::Call(call) => return self.call(call, at, depth),
            ast::Expr::List(list) => {
                let optional = |index| list.optional_indices.binary_search(&index).is_ok();
                let items = list.elements.into_iter().enumerate();
                (Kind::List(items.map(|(index, item)| self.item(item, optional(index), depth)).collect()), bracketed)
            }
            ast::Expr::Map(map) => (Kind::Map(self.entries(map.entries, depth).0), bracketed),
            ast::Expr::Struct(message) => {
                let fields = self.entries(message.entries, depth).1;
                let start = at.saturating_sub(message.type_name.len());
                (Kind::Message(message.type_name.into(), fields), start..bracketed.end)
            }
            ast::Expr::Comprehension(_) | ast::Expr::Unspecified => (Kind::Invalid, token),
        };
        Expr { kind, at, span, ..Expr::default() }
    }

    fn literal(&self, literal: LiteralValue, mut span: Span) -> Expr {
        let value = match literal {
            LiteralValue::Null => Val::Null,
            LiteralValue::Boolean(flag) => Val::Bool(flag.into()),
            LiteralValue::Int(number) => Val::Int(number.into()),
            LiteralValue::UInt(number) => Val::Uint(number.into()),
            LiteralValue::Double(number) => Val::Double(number.into()),
            LiteralValue::String(text) => text.inner().to_owned().into(),
            LiteralValue::Bytes(bytes) => Val::Bytes(bytes.inner().into()),
        };
        if matches!(value, Val::Int(..0)) || matches!(value, Val::Double(number) if number.is_sign_negative()) {
            span.start = self.tokens.near(span.start, -1).start;
        }
        Expr { kind: Kind::Literal(value), at: span.start, span, ..Expr::default() }
    }

    /// The entries of a map, or those of a message.
    fn entries(&mut self, parsed: Vec<ast::IdedEntryExpr>, depth: &mut Depth) -> (Keyed<Expr>, Keyed<Field>) {
        let (mut entries, mut fields) = (Vec::new(), Vec::new());
        for entry in parsed {
            match entry.expr {
                EntryExpr::MapEntry(entry) => {
                    let key = self.child(entry.key, depth, BRACKETED);
                    entries.push((key, self.item(entry.value, entry.optional, depth)));
                }
                EntryExpr::StructField(field) => {
                    let name = Field { name: field.field.into(), span: self.token(entry.id) };
                    fields.push((name, self.item(field.value, field.optional, depth)));
                }
            }
        }
        (entries, fields)
    }

    fn select(&mut self, operand: IdedExpr, name: &str, mode: Mode, at: usize, depth: &mut Depth) -> Expr {
        let operand = self.child(operand, depth, LEVEL);
        depth.operators += 1;
        let field = Field { name: name.into(), span: self.tokens.near(at, if mode == Mode::Plain { 1 } else { 2 }) };
        let span = self.outer(&operand).start..field.span.end;
        Expr { kind: Kind::Select(Box::new(Select { operand, field, mode })), at, span, ..Expr::default() }
    }

    fn operator(&mut self, call: ast::CallExpr, token: Span, depth: &mut Depth) -> Expr {
        let (name, at) = (call.func_name.as_str(), token.start);
        let mut parsed = call.args;
        if name == "_?._"
            && let (Some(ast::Expr::Literal(LiteralValue::String(field))), Some(operand)) =
                (parsed.pop().map(|field| field.expr), parsed.pop())
        {
            return self.select(operand, field.inner(), Mode::Optional, at, depth);
        }
        let (last_rules, counts) = match name {
            "_&&_" | "_||_" | "!_" | "-_" => (LEVEL, false),
            "_[_]" | "_[?_]" => (BRACKETED, true),
            "_?_:_" => ([1, 0, 0], true),
            "_+_" | "_-_" | "_*_" | "_/_" | "_%_" => ([0, 0, 1], true),
            _ => ([0, 1, 0], true),
        };
        let count = parsed.len();
        let rules = |index: usize| if index + 1 == count { last_rules } else { LEVEL };
        let args: Vec<Expr> =
            parsed.into_iter().enumerate().map(|(index, arg)| self.child(arg, depth, rules(index))).collect();
        depth.operators += usize::from(counts);
        let start = args.first().map_or(at, |first| self.outer(first).start.min(at));
        let end = match args.last() {
            Some(last) if last_rules != BRACKETED => self.outer(last).end,
            _ => self.tokens.closed(at),
        };
        let call =
            Call { function: Field { name: name.into(), span: token }, is_method: false, args, overloads: Vec::new() };
        Expr { kind: Kind::Call(call), at, span: start..end, ..Expr::default() }
    }

    fn call(&mut self, call: ast::CallExpr, at: usize, depth: &mut Depth) -> Expr {
        let function = Field { name: call.func_name.into(), span: self.tokens.near(at, -1) };
        let is_method = call.target.is_some();
        let mut args: Vec<Expr> = call.target.into_iter().map(|target| self.child(*target, depth, LEVEL)).collect();
        let start = args.first().map_or(function.span.start, |target| self.outer(target).start);
        let borrowed = usize::from(call.args.len() == 1);
        for arg in call.args {
            let (arg, inner) = self.operand(arg, borrowed);
            depth.include(inner, BRACKETED);
            args.push(arg);
        }
        depth.operators += usize::from(is_method);
        let kind =
            macros::expand(Call { function, is_method, args, overloads: Vec::new() }, self.dialect, self.problems);
        Expr { kind, at, span: start..self.tokens.closed(at), ..Expr::default() }
    }
}

fn is_in_name(char: char) -> bool {
    char.is_ascii_alphanumeric() || char == '_' || char == '.'
}
