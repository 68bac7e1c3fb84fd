//! The macros that walk a list or map. The server expands a macro to a loop of calls. The comment at each charge names
//! the part of that expansion which has the cost.

use super::order::MapOrder;
use super::{Evaluator, Local, prevailing_fault, truth, unless_final};
use crate::lang::cel::dict::{Dict, Entries};
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::library::list_extensions::{comparing_all, panic_on, sort_pairs};
use crate::lang::cel::library::{cost, no_overload_for};
use crate::lang::cel::node::Loop;
use crate::lang::cel::show::go_text;
use crate::lang::cel::syntax::tree::LoopKind;
use crate::lang::cel::val::{List, Val};

/// What a macro walks.
pub(super) enum Range<'a> {
    List(List<'a>),
    /// The indexes give the order of the entries. They are empty for the stored order.
    Map(Dict<'a>, Vec<usize>),
}

impl<'a> Range<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::List(list) => list.len(),
            Self::Map(map, _) => map.len(),
        }
    }

    fn is_shuffled(&self) -> bool {
        matches!(self, Self::Map(..)) && self.len() > 1
    }

    /// The index and item, or the key and value.
    fn entry(&self, index: usize) -> Option<(Val<'a>, Val<'a>)> {
        match self {
            Self::List(list) => list.get(index).map(|item| (Val::Int(index as i64), item)),
            Self::Map(map, order) => map.entry(order.get(index).copied().unwrap_or(index)),
        }
    }
}

/// The accumulator of `exists_one`, and of the macros that build a list or a map.
#[derive(Default)]
struct Gathered<'a> {
    count: usize,
    items: Vec<Val<'a>>,
    entries: Entries<'a>,
    fault: Option<Fault>,
}

/// The fault of a macro whose range or keys have failed.
fn unsortable(each: &Loop, fault: Fault) -> Fault {
    panic_on(Err(&fault)).filter(|_| each.kind == LoopKind::SortBy { is_priced: true }).unwrap_or(fault)
}

impl<'a> Evaluator<'a> {
    pub(super) fn range(&mut self, each: &'a Loop) -> Result<Range<'a>, Fault> {
        match self.eval(&each.range)? {
            Val::List(list) => Ok(Range::List(list)),
            Val::Map(map) => {
                self.widest_map = self.widest_map.max(map.len());
                self.order.of(&map, &self.work).map(|order| Range::Map(map, order))
            }
            other if each.variables.len() == 2 => {
                Err(format!("unsupported comprehension range type: {}", other.go_type()).into())
            }
            other => Err(format!("got '{}', expected iterable type", other.go_type()).into()),
        }
    }

    /// Binds the macro's variables to one entry.
    pub(super) fn bind(&mut self, each: &Loop, range: &Range<'a>, index: usize) {
        let (key, value) = range.entry(index).unwrap_or((Val::Null, Val::Null));
        let (is_pair, is_map) = (each.variables.len() == 2, matches!(range, Range::Map(..)));
        if is_pair || is_map {
            self.locals.push(Local { value: Ok(key), deferred_cost: 0 });
        }
        if is_pair || !is_map {
            self.locals.push(Local { value: value.unless_unconvertible(), deferred_cost: 0 });
        }
    }

    fn with_entry<T>(&mut self, each: &Loop, range: &Range<'a>, index: usize, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        self.bind(each, range, index);
        let result = step(self);
        self.locals.truncate(outer);
        result
    }

    pub(super) fn comprehension(&mut self, each: &'a Loop) -> Evaluated<'a> {
        let range = self.range(each).map_err(|fault| unsortable(each, fault))?;
        match each.kind {
            // The result.
            LoopKind::All | LoopKind::Exists => self.priced(1, |this| this.quantify(each, &range)),
            // `result == 1`.
            LoopKind::ExistsOne => self.priced(2, |this| this.gather(each, &range)),
            LoopKind::SortBy { is_priced } => self.sort_by(each, &range, is_priced),
            _ => self.priced(1, |this| this.gather(each, &range)),
        }
    }

    fn sort_by(&mut self, each: &'a Loop, range: &Range<'a>, is_priced: bool) -> Evaluated<'a> {
        /// Up to this length Go sorts by insertion, which keeps the order of items with equal keys.
        const LONGEST_STABLE: usize = 12;
        // The list, once as the receiver and once as the range of its keys, and the keys.
        let keys = self.priced(3, |this| this.gather(each, range)).map_err(|fault| unsortable(each, fault))?;
        let (Range::List(list), Val::List(keys)) = (range, keys) else {
            return Err("no such overload: @sortByAssociatedKeys".into());
        };
        self.charge(if is_priced { comparing_all(&keys) } else { 1 })?;
        let mut pairs: Vec<_> = keys.iter().zip(list.iter()).collect();
        let is_stable = pairs.len() <= LONGEST_STABLE;
        if !is_stable && matches!(self.order, MapOrder::Reversed) {
            pairs.reverse();
        }
        self.frame.met_order |= sort_pairs(&mut pairs, &self.work)? && !is_stable;
        Ok(pairs.into_iter().map(|(_, item)| item).collect::<Vec<_>>().into())
    }

    fn quantify(&mut self, each: &'a Loop, range: &Range<'a>) -> Evaluated<'a> {
        let decisive = each.kind == LoopKind::Exists;
        // `@not_strictly_false(result)`, with a `!` for `exists`.
        let test = 2 + u64::from(decisive);
        let mut pending: Option<Fault> = None;
        for index in 0..range.len() {
            // And the `result` of `result && body`.
            self.charge(test + 1)?;
            match truth(self.with_entry(each, range, index, |this| this.eval(&each.body))) {
                Ok(flag) if flag == decisive => {
                    self.charge(if index + 1 < range.len() { test } else { 0 })?;
                    return Ok(Val::Bool(decisive));
                }
                Ok(_) => {}
                Err(fault) if fault.is_final() => return Err(fault),
                Err(fault) => {
                    self.frame.met_order |= pending.is_some() && range.is_shuffled();
                    pending = Some(prevailing_fault(pending, fault.at(&each.body.span)));
                }
            }
        }
        pending.map_or(Ok(Val::Bool(!decisive)), Err)
    }

    fn gather(&mut self, each: &'a Loop, range: &Range<'a>) -> Evaluated<'a> {
        let mut gathered = Gathered::default();
        for index in 0..range.len() {
            // A filter that is constant and false costs nothing.
            self.work.allocate_items(1)?;
            self.with_entry(each, range, index, |this| this.gather_one(each, &mut gathered))?;
        }
        self.frame.met_order |= range.is_shuffled() && (gathered.items.len() > 1 || gathered.fault.is_some());
        match (gathered.fault, each.kind) {
            (Some(fault), _) => Err(fault),
            (_, LoopKind::ExistsOne) => Ok(Val::Bool(gathered.count == 1)),
            (_, LoopKind::List | LoopKind::SortBy { .. }) => Ok(gathered.items.into()),
            _ => Ok(gathered.entries.into()),
        }
    }

    /// `filter ? <add to the result> : result`. A failing filter replaces an earlier error; a failing body doesn't.
    fn gather_one(&mut self, each: &'a Loop, gathered: &mut Gathered<'a>) -> Result<(), Fault> {
        let filter = if each.kind == LoopKind::ExistsOne { Some(&each.body) } else { each.filter.as_ref() };
        if let Some(filter) = filter {
            match truth(unless_final(self.eval(filter))?) {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(_) if matches!(gathered.fault, Some(Fault::Unknown(_))) => return Ok(()),
                Err(fault) => {
                    gathered.fault = Some(fault.at(&filter.span));
                    return Ok(());
                }
            }
        }
        match self.add(each, gathered) {
            Err(fault) if fault.is_final() => return Err(fault),
            Err(fault) => drop(gathered.fault.get_or_insert(fault)),
            Ok(()) => {}
        }
        Ok(())
    }

    fn add(&mut self, each: &'a Loop, gathered: &mut Gathered<'a>) -> Result<(), Fault> {
        let body = |this: &mut Self| this.eval(&each.body);
        // The result so far.
        self.charge(1)?;
        match each.kind {
            LoopKind::ExistsOne => {
                gathered.count += 1;
                self.charge(1)
            }
            // `+ [body]`.
            LoopKind::List | LoopKind::SortBy { .. } => {
                let list = if each.body.constant().is_some() { 0 } else { cost::NEW_LIST };
                gathered.items.push(self.priced(list + 1, body)?);
                Ok(())
            }
            LoopKind::Values if matches!(gathered.fault, Some(Fault::Error(_))) => Ok(()),
            // The key, and the insertion.
            LoopKind::Values => {
                let key = self.locals.iter().nth_back(1).map_or(Ok(Val::Null), |key| key.value.clone())?;
                let value = self.priced(2, body)?;
                self.insert(&mut gathered.entries, key, value)
            }
            _ => match self.priced(1, body)? {
                _ if gathered.fault.is_some() => Ok(()),
                Val::Map(map) => {
                    let inserted =
                        map.iter().try_for_each(|(key, value)| self.insert(&mut gathered.entries, key, value));
                    self.frame.met_order |= inserted.is_err() && map.len() > 1;
                    inserted
                }
                other => Err(no_overload_for("cel.@mapInsert", &[Entries::default().into(), other])),
            },
        }
    }

    fn insert(&self, entries: &mut Entries<'a>, key: Val<'a>, value: Val<'a>) -> Result<(), Fault> {
        self.work.allocate_items(4 + key.byte_length() / 64)?;
        if entries.find(&key)?.is_some() {
            return Err(format!("insert failed: key {} already exists", go_text(&key)).into());
        }
        entries.insert(key, value)
    }
}
