//! What Akuity refuses in the settings of an instance.

use super::Review;
use crate::diagnostic::Finding;

pub fn of_change(_review: &Review) -> Vec<Finding> {
    Vec::new()
}
