//! The type checker. It reports the same errors as the server's, in the same order and with the same text.

mod advice;
mod constants;
pub mod declarations;
mod inference;
mod loops;

use self::inference::Inference;
use super::dialect::{Dialect, Since};
use super::library::{self, Overload};
use super::problems::Problems;
use super::syntax::tree::{Call, Expr, Field, Item, Kind, Mode, Select};
use super::types::{Fields, Record, Type, names};
use super::val::Val;
use super::{CompileError, Environment, Span, rule};
use crate::base::value::Str;

/// Gives every node its type, and every call its overloads.
pub fn check(expr: &mut Expr, source: &str, environment: &Environment) -> Result<(), CompileError> {
    let (inference, problems) = Default::default();
    let mut checker =
        Checker { environment, dialect: environment.dialect(), inference, problems, locals: Vec::new(), upgrade: None };
    checker.check(expr);
    checker.finish(expr);
    if checker.inference.is_exhausted() {
        return Err(CompileError::limit("the types in this expression are too large to check", source));
    }
    checker.problems.into_result(source)?;
    let mut problems = Problems::default();
    constants::check(expr, false, environment.dialect(), &mut problems);
    problems.into_result(source)
}

struct Checker<'a> {
    environment: &'a Environment<'a>,
    dialect: Dialect,
    inference: Inference,
    problems: Problems,
    /// The variables of the enclosing macros, innermost last.
    locals: Vec<(Str, Type)>,
    /// Set inside a call that only a later version has, where a macro's variables or a library's name are undeclared.
    upgrade: Option<String>,
}

/// Where a problem is: the server's offset, and the text to mark.
type ErrorPosition<'a> = (usize, &'a Span);

fn mismatch(expected: &Type, found: &Type) -> String {
    format!("expected type '{}' but found '{}'", expected.short(), found.short())
}

fn undeclared(name: &str) -> String {
    format!("undeclared reference to '{name}' (in container '')")
}

/// A leading dot names the outermost scope, which is the only one.
fn bare(name: &str) -> &str {
    name.strip_prefix('.').unwrap_or(name)
}

impl Checker<'_> {
    fn finish(&mut self, expr: &mut Expr) {
        expr.type_ = self.inference.finish(&expr.type_);
        expr.children().into_iter().for_each(|child| self.finish(child));
    }

    fn check(&mut self, expr: &mut Expr) -> Type {
        if let Some((name, type_)) =
            expr.qualified_name().and_then(|name| self.lookup(&name).map(|type_| (name, type_)))
        {
            (expr.kind, expr.type_) = (Kind::Name(bare(&name).into()), type_.clone());
            return type_;
        }
        let place = (expr.at, &expr.span);
        expr.type_ = match &mut expr.kind {
            Kind::Invalid => Type::Error,
            Kind::Literal(Val::Null) => Type::Null,
            Kind::Literal(value) => Type::Primitive(value.type_name()),
            Kind::Name(name) => {
                let locals = self.locals.iter().map(|(name, _)| name.as_str());
                let help = || self.upgrade.clone().or_else(|| advice::for_name(name, locals, self.environment));
                self.problems.advise(expr.at, &expr.span, undeclared(name), help);
                Type::Error
            }
            Kind::Select(select) => self.select(select, expr.at),
            Kind::Call(call) => self.call(call, place),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Message(name, fields) => self.message(name, fields, place),
            Kind::Loop(each) => self.comprehension(each, place),
        };
        expr.type_.clone()
    }

    fn lookup(&self, name: &str) -> Option<Type> {
        let local = self.locals.iter().rfind(|(known, _)| known == bare(name)).map(|(_, type_)| type_.clone());
        local.or_else(|| declarations::global(bare(name), self.environment))
    }

    fn select(&mut self, select: &mut Select, at: usize) -> Type {
        let operand = self.check(&mut select.operand);
        let (target, is_optional) = match self.inference.resolve(&operand) {
            Type::Optional(content) => ((*content).clone(), true),
            other => (other, select.mode == Mode::Optional),
        };
        let result = match &target {
            Type::Map(_, value) => (**value).clone(),
            Type::Object(object) => self.field(object, &select.field, at),
            Type::Record(record) => self.record_field(record, &select.field, at),
            Type::Dyn | Type::Error | Type::Variable(_) => {
                self.inference.unify(&Type::Dyn, &target);
                Type::Dyn
            }
            _ => {
                let message = format!("type '{}' does not support field selection", target.short());
                self.problems.add(at, &select.field.span, message);
                Type::Dyn
            }
        };
        match select.mode {
            Mode::Test => Type::BOOL,
            _ if is_optional => Type::optional(result),
            _ => result,
        }
    }

    fn field(&mut self, object: &str, field: &Field, at: usize) -> Type {
        let variables = self.environment.variables.filter(|_| object == names::VARIABLES);
        let fields = declarations::fields(object);
        if let Some(variable) = variables.and_then(|all| all.iter().rfind(|variable| variable.name == field.name)) {
            return variable.program.as_ref().map_or(Type::Dyn, |program| program.0.type_.clone());
        } else if let Some((_, shape)) = fields.and_then(|all| all.iter().find(|(name, _)| *name == field.name)) {
            return shape.instance(0);
        } else if variables.is_none() && fields.is_none() {
            self.problems.add(at, &field.span, format!("unexpected failed resolution of '{object}'"));
            return Type::Error;
        }
        let known = variables.into_iter().flatten().map(|variable| variable.name.as_str());
        let known = known.chain(fields.into_iter().flatten().map(|(name, _)| *name));
        let order = variables.map(|_| "define the variable first: each sees only those before it".into());
        let help = || advice::suggestion(&field.name, known).or(order);
        self.problems.advise(at, &field.span, format!("undefined field '{}'", field.name), help);
        Type::Error
    }

    fn record_field(&mut self, record: &Record, field: &Field, at: usize) -> Type {
        let needs_escape = matches!(record.fields, Fields::Schema(_))
            && rule::is_keyword(&field.name)
            && !self.dialect.has(Since::KEYWORD_FIELDS);
        record.field(&field.name).filter(|_| !needs_escape).unwrap_or_else(|| {
            let help = || advice::suggestion(&field.name, record.field_names().iter().map(String::as_str));
            self.problems.advise(at, &field.span, format!("undefined field '{}'", field.name), help);
            Type::Error
        })
    }

    /// `upgrade` is the help for each name that is undeclared in them.
    fn check_all(&mut self, operands: &mut [Expr], upgrade: &Option<String>) {
        let inner = upgrade.clone().or_else(|| self.upgrade.clone());
        let outer = std::mem::replace(&mut self.upgrade, inner);
        operands.iter_mut().for_each(|operand| drop(self.check(operand)));
        self.upgrade = outer;
    }

    fn call(&mut self, call: &mut Call, (at, span): ErrorPosition) -> Type {
        let (receiver, arguments) = call.args.split_at_mut(usize::from(call.is_method));
        let dialect = self.dialect;
        let mut upgrade =
            advice::for_later_macro(&call.function.name, arguments.len(), dialect).filter(|_| call.is_method);
        self.check_all(arguments, &upgrade);
        if call.is_method {
            let prefix = receiver.first().and_then(Expr::qualified_name);
            match prefix.map(|prefix| format!("{}.{}", bare(&prefix), call.function.name)) {
                Some(name) if library::overloads(&name, dialect).next().is_some() => {
                    (call.function.name, call.is_method) = (name.into(), false);
                    call.args.remove(0);
                }
                name => {
                    let of_library = name.and_then(|name| advice::for_later_function(&name, dialect));
                    self.check_all(receiver, &of_library);
                    upgrade = upgrade.or(of_library);
                }
            }
        }
        let name = Str::from(bare(&call.function.name));
        if library::overloads(&name, dialect).next().is_none() {
            let help = || {
                upgrade
                    .or_else(|| advice::for_later_function(&name, dialect))
                    .or_else(|| advice::for_function(&name, dialect))
            };
            self.problems.advise(at, &call.function.span, undeclared(&call.function.name), help);
            return Type::Error;
        }
        let result = if name == "_&&_" || name == "_||_" {
            let all_fit = call.args.iter().filter(|operand| !self.expect_bool(operand)).count() == 0;
            if all_fit { Type::BOOL } else { Type::Error }
        } else {
            let types: Vec<Type> = call.args.iter().map(|argument| argument.type_.clone()).collect();
            self.resolve(&name, call.is_method, &types, (at, span), &mut call.overloads)
        };
        call.function.name = name;
        result
    }

    fn expect_bool(&mut self, operand: &Expr) -> bool {
        let fits = self.inference.unify(&operand.type_, &Type::BOOL);
        if !fits {
            self.problems.add(operand.at, &operand.span, mismatch(&Type::BOOL, &operand.type_));
        }
        fits
    }

    /// The result type of a call. The bindings that one overload infers also apply to the overloads after it.
    fn resolve(
        &mut self,
        name: &str,
        is_method: bool,
        types: &[Type],
        place: ErrorPosition,
        fitting: &mut Vec<&'static Overload>,
    ) -> Type {
        let mut result = None;
        for overload in library::overloads(name, self.dialect).filter(|overload| overload.is_method == is_method) {
            let shapes = overload.parameters.iter().chain([&overload.result]);
            let first = self.inference.variables(shapes.map(|shape| shape.parameter_count()).max().unwrap_or(0));
            let parameters = overload.parameters.iter().map(|shape| shape.instance(first));
            if types.len() == parameters.len() && self.inference.unify_all(types.iter().zip(parameters)) {
                fitting.push(overload);
                let this = self.inference.resolve(&overload.result.instance(first));
                result = Some(if result.is_some_and(|earlier| earlier != this) { Type::Dyn } else { this });
            }
        }
        result.unwrap_or_else(|| {
            let types: Vec<Type> = types.iter().map(|type_| self.inference.finish(type_)).collect();
            let applied = advice::applied(&types, is_method);
            let message = format!("found no matching overload for '{name}' applied to '{applied}'");
            self.problems.advise(place.0, place.1, message, || advice::for_arguments(name, &types, self.dialect));
            Type::Error
        })
    }

    /// The type of what the item adds to its literal.
    fn item(&mut self, item: &mut Item) -> Type {
        match self.check(&mut item.value) {
            Type::Optional(content) if item.optional => (*content).clone(),
            other => {
                if item.optional && other != Type::Dyn {
                    self.problems.add(
                        item.value.at,
                        &item.value.span,
                        mismatch(&Type::optional(other.clone()), &other),
                    );
                }
                other
            }
        }
    }

    fn join(&mut self, joined: &mut Option<Type>, next: Type) {
        *joined = Some(match joined.take() {
            None => next,
            Some(earlier) if self.inference.unify(&earlier, &next) => self.inference.more_general(&earlier, &next),
            Some(_) => Type::Dyn,
        });
    }

    fn list(&mut self, items: &mut [Item]) -> Type {
        let mut joined = None;
        for item in items {
            let next = self.item(item);
            self.join(&mut joined, next);
        }
        Type::list(joined.unwrap_or_else(|| self.inference.variable()))
    }

    fn map(&mut self, entries: &mut [(Expr, Item)]) -> Type {
        let (mut keys, mut values) = (None, None);
        for (key, item) in entries {
            let next = self.check(key);
            self.join(&mut keys, next);
            let next = self.item(item);
            self.join(&mut values, next);
        }
        let [keys, values] = [keys, values].map(|joined| joined.unwrap_or_else(|| self.inference.variable()));
        Type::map(keys, values)
    }

    fn message(&mut self, name: &str, fields: &mut [(Field, Item)], (at, span): ErrorPosition) -> Type {
        let found = self.lookup(name);
        let result = match &found {
            Some(Type::Of(made)) if declarations::fields(bare(name)).is_some() => Ok((**made).clone()),
            Some(Type::Of(made)) if matches!(**made, Type::Record(_)) => Ok((**made).clone()),
            Some(Type::Of(other)) => Err(format!("'{}' is not a message type", other.name())),
            Some(other) => Err(format!("'{}' is not a type", other.name())),
            None => Err(undeclared(name)),
        };
        for (field, item) in fields.iter_mut().filter(|_| found.is_some()) {
            let given = self.item(item);
            let wanted = match &result {
                Ok(Type::Record(record)) => self.record_field(record, field, field.span.start),
                _ => self.field(bare(name), field, field.span.start),
            };
            if !self.inference.unify(&wanted, &given) {
                let (name, wanted, given) = (&field.name, wanted.short(), given.short());
                let message = format!("expected type of field '{name}' is '{wanted}' but provided type is '{given}'");
                self.problems.add(field.span.start, &item.value.span, message);
            }
        }
        result.map_err(|message| self.problems.add(at, span, message)).unwrap_or(Type::Error)
    }
}
