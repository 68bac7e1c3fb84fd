//! Checks a macro as the calls that the server expands it to, since its errors name those.

use super::{Checker, ErrorPosition};
use crate::lang::cel::library::list_extensions::SORT_BY_KEYS;
use crate::lang::cel::syntax::tree::{Loop, LoopKind};
use crate::lang::cel::types::Type;

impl Checker<'_> {
    pub(super) fn comprehension(&mut self, each: &mut Loop, place: ErrorPosition) -> Type {
        if each.kind.is_over_optional() {
            return self.optional_map(each, place);
        }
        let range = self.check(&mut each.range);
        let gathered = match each.kind {
            LoopKind::ExistsOne => Type::INT,
            LoopKind::List | LoopKind::SortBy { .. } => Type::list(self.inference.variable()),
            LoopKind::Values | LoopKind::Entries => Type::map(self.inference.variable(), self.inference.variable()),
            _ => Type::BOOL,
        };
        let [first, second] = self.variable_types(&range, each);
        let outer = self.locals.len();
        self.locals.extend(each.variables.iter().cloned().zip([first.clone(), second]));
        let filter = each.filter.as_mut().map(|filter| self.check(filter));
        let body = self.check(&mut each.body);
        self.locals.truncate(outer);

        let accumulator = || gathered.clone();
        let (filter, mut step) = match each.kind {
            LoopKind::ExistsOne => (Some(body), self.apply("_+_", &[Type::INT, Type::INT], place)),
            LoopKind::List | LoopKind::SortBy { .. } => {
                (filter, self.apply("_+_", &[accumulator(), Type::list(body)], place))
            }
            LoopKind::Values => (filter, self.apply("cel.@mapInsert", &[accumulator(), first, body], place)),
            LoopKind::Entries => (filter, self.apply("cel.@mapInsert", &[accumulator(), body], place)),
            _ => {
                self.expect_bool(&each.body);
                return Type::BOOL;
            }
        };
        if let Some(filter) = filter {
            step = self.apply("_?_:_", &[filter, step, accumulator()], place);
        }
        self.inference.unify(&gathered, &step);
        match each.kind {
            LoopKind::ExistsOne => self.apply("_==_", &[Type::INT, Type::INT], place),
            LoopKind::SortBy { .. } => {
                let (lists, mut fitting) = ([range, self.inference.resolve(&gathered)], Vec::new());
                let sorted = self.resolve(SORT_BY_KEYS, true, &lists, place, &mut fitting);
                each.kind = LoopKind::SortBy { is_priced: fitting.len() == 1 };
                sorted
            }
            _ => self.inference.resolve(&gathered),
        }
    }

    fn apply(&mut self, name: &str, types: &[Type], place: ErrorPosition) -> Type {
        self.resolve(name, matches!(name, "hasValue" | "value"), types, place, &mut Vec::new())
    }

    fn variable_types(&mut self, range: &Type, each: &Loop) -> [Type; 2] {
        match self.inference.resolve(range) {
            Type::List(item) if each.variables.len() == 2 => [Type::INT, (*item).clone()],
            Type::List(item) => [(*item).clone(), Type::Dyn],
            Type::Map(key, value) => [(*key).clone(), (*value).clone()],
            open @ (Type::Dyn | Type::Error | Type::Variable(_)) => {
                self.inference.unify(&Type::Dyn, &open);
                [Type::Dyn, Type::Dyn]
            }
            other => {
                let rule = "cannot be range of a comprehension (must be list, map, or dynamic)";
                let message = format!("expression of type '{}' {rule}", other.short());
                let help = matches!(other, Type::Optional(_)).then(|| "add `.orValue([])`".into());
                self.problems.advise(each.range.at, &each.range.span, message, || help);
                [Type::Error, Type::Error]
            }
        }
    }

    /// `a.hasValue() ? optional.of(<body, with a.value()>) : optional.none()`.
    fn optional_map(&mut self, each: &mut Loop, place: ErrorPosition) -> Type {
        let earlier = self.problems.count();
        let target = [self.check(&mut each.range)];
        self.problems.repeat_since(earlier);
        let condition = self.apply("hasValue", &target, place);
        let empty_range = self.inference.variable();
        self.inference.unify(&Type::Dyn, &empty_range);
        let content = self.apply("value", &target, place);
        let outer = self.locals.len();
        self.locals.extend(each.variables.iter().cloned().zip([content]));
        let body = self.check(&mut each.body);
        self.locals.truncate(outer);
        let mut present = self.inference.resolve(&body);
        if each.kind == LoopKind::OptMap {
            present = self.apply("optional.of", &[present], place);
        }
        let absent = self.apply("optional.none", &[], place);
        self.apply("_?_:_", &[condition, present, absent], place)
    }
}
