//! How faults are to be judged.

use super::search::Group;
use crate::domain::verdict;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub engine: verdict::Engine,
    /// Stop at each fault's first revealing test.
    pub first_kill: bool,
    pub with_coverage: bool,
    /// The faults are the subject's own markers.
    pub is_marked: bool,
    /// If there are any, a fault is tried only until each group that it counts for has revealed it.
    pub groups: &'a [Group],
}
