//! Type inference, with the server's rules for which type is assignable to which.

use std::sync::Arc;

use crate::lang::cel::types::Type;

/// Types can double in size with each macro of a chain. An expression at the size limit needs under a million steps.
const MAX_STEPS: usize = 4_000_000;

#[derive(Default)]
pub struct Inference {
    /// The type that each type variable is bound to.
    bindings: Vec<Option<Type>>,
    /// Earlier bindings, to go back to when an overload doesn't fit.
    undo: Vec<(usize, Option<Type>)>,
    steps: usize,
}

impl Inference {
    /// Makes `count` type variables and gives the first one's number.
    pub fn variables(&mut self, count: usize) -> usize {
        self.bindings.resize(self.bindings.len() + count, None);
        self.bindings.len() - count
    }

    pub fn variable(&mut self) -> Type {
        Type::Variable(self.variables(1))
    }

    /// Whether the limit on steps is exceeded. From then on, all results are arbitrary.
    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    fn step(&mut self) -> bool {
        self.steps += 1;
        !self.is_exhausted()
    }

    /// Whether the types of every pair unify. The new bindings of type variables are kept only if they all do.
    pub fn unify_all<'t>(&mut self, pairs: impl IntoIterator<Item = (&'t Type, Type)>) -> bool {
        self.undo.clear();
        let fits = pairs.into_iter().all(|(left, right)| self.assignable(left, &right));
        while let Some((variable, earlier)) = self.undo.pop().filter(|_| !fits) {
            self.bindings[variable] = earlier;
        }
        fits
    }

    pub fn unify(&mut self, left: &Type, right: &Type) -> bool {
        self.unify_all([(left, right.clone())])
    }

    fn assignable(&mut self, left: &Type, right: &Type) -> bool {
        if !self.step() {
            return true;
        }
        if let Type::Variable(variable) = right {
            let was_bound = self.bindings[*variable].is_some();
            let fits = self.bind(*variable, left);
            if fits || was_bound {
                return fits;
            }
        }
        match (left, right) {
            (Type::Variable(variable), _) => self.bind(*variable, right),
            (Type::Dyn | Type::Error, _) | (_, Type::Dyn | Type::Error) | (Type::Of(_), Type::Of(_)) => true,
            (Type::Null, other) | (other, Type::Null) => {
                matches!(other, Type::Null | Type::Opaque(_) | Type::Object(_) | Type::Record(_) | Type::Optional(_))
            }
            (_, Type::Variable(_)) => false,
            _ => {
                left.name() == right.name()
                    && left.parameters().zip(right.parameters()).all(|(left, right)| self.assignable(left, right))
            }
        }
    }

    fn bind(&mut self, variable: usize, to: &Type) -> bool {
        let new = match self.bindings[variable].clone() {
            _ if matches!(to, Type::Variable(other) if *other == variable) => return true,
            Some(bound) if self.assignable(to, &bound) => self.more_general(to, &bound),
            Some(_) => return false,
            None => to.clone(),
        };
        if self.occurs(variable, &new) {
            return self.bindings[variable].is_some();
        }
        self.undo.push((variable, self.bindings[variable].replace(new)));
        true
    }

    fn occurs(&mut self, variable: usize, within: &Type) -> bool {
        match within {
            _ if !self.step() => true,
            Type::Variable(other) if *other == variable => true,
            Type::Variable(other) => self.bindings[*other].clone().is_some_and(|bound| self.occurs(variable, &bound)),
            _ => within.parameters().any(|parameter| self.occurs(variable, parameter)),
        }
    }

    pub fn more_general(&mut self, left: &Type, right: &Type) -> Type {
        if self.covers(left, right) { left.clone() } else { right.clone() }
    }

    fn covers(&mut self, left: &Type, right: &Type) -> bool {
        match (left, right) {
            _ if !self.step() => true,
            (Type::Dyn | Type::Variable(_), _) | (Type::Of(_), Type::Of(_)) => true,
            _ => {
                left.name() == right.name()
                    && left.parameters().zip(right.parameters()).all(|(left, right)| self.covers(left, right))
            }
        }
    }

    /// The type with its bound type variables substituted.
    pub fn resolve(&mut self, type_: &Type) -> Type {
        self.substitute(type_, false)
    }

    /// As [`Self::resolve`], but unbound type variables become `dyn`.
    pub fn finish(&mut self, type_: &Type) -> Type {
        self.substitute(type_, true)
    }

    fn substitute(&mut self, type_: &Type, finish: bool) -> Type {
        if !self.step() {
            return Type::Dyn;
        }
        let mut inner = |type_: &Type| Arc::new(self.substitute(type_, finish));
        match type_ {
            Type::List(item) => Type::List(inner(item)),
            Type::Map(key, value) => Type::Map(inner(key), inner(value)),
            Type::Optional(content) => Type::Optional(inner(content)),
            Type::Of(content) => Type::Of(inner(content)),
            Type::Variable(variable) => match self.bindings[*variable].clone() {
                Some(bound) => self.substitute(&bound, finish),
                None if finish => Type::Dyn,
                None => type_.clone(),
            },
            _ => type_.clone(),
        }
    }
}
