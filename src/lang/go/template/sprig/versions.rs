//! Sprig's functions for semantic versions.

use crate::lang::go::semver::Constraint;
use crate::lang::go::template::error::fail;
use crate::lang::go::template::function::Parameter::Text;
use crate::lang::go::template::function::{Function, fixed};
use crate::lang::go::template::limits::STEP_COST;
use crate::lang::go::template::object::Object;
use crate::lang::go::template::object::version::{Semver, parse_version};

pub const FUNCTIONS: &[Function] = &[
    fixed("semver", &[Text], |a| Ok(Object::Version(Semver::parse(a.text(0))?).into())),
    fixed("semverCompare", &[Text, Text], |a| {
        a.meter.spend(a.text(0).len() * STEP_COST)?;
        match Constraint::parse(a.text(0)) {
            Some(constraint) => Ok(constraint.matches(&parse_version(a.text(1))?).into()),
            None => fail(format!("{:?} is not a range of versions", a.text(0))),
        }
    }),
];
