//! The two ways of making one fault active.

mod marked;
mod rewrite;
mod split;
mod switch;

pub use rewrite::{Copies, Rewrite};
pub use split::Split;
pub use switch::Switch;

use super::trial::{Revealing, Trial};
use crate::domain::error::Result;
use crate::domain::test_set::TestSet;
use crate::plan::Candidate;

/// Finds those of some tests that reveal the active fault.
pub type Search<'a> = &'a dyn Fn(Trial, &[usize]) -> Result<Revealing>;

pub trait Engine: Sync {
    /// Makes the fault active for the trial's worker, and has `search` try those of `tests` that
    /// might reveal it.
    fn with_fault(
        &self,
        trial: Trial,
        fault: &Candidate,
        tests: &[usize],
        search: Search,
    ) -> Result<Tried>;
}

pub enum Tried {
    /// With the entries of the functions that may have run meanwhile.
    Switched(Revealing, TestSet),
    Rebuilt(Revealing),
    /// With the compiler's message.
    DoesNotBuild(String),
    /// This engine cannot judge the fault, so the other must.
    Declined,
}

/// The second engine judges at once what the first declines.
pub struct Either<'a>(pub [&'a dyn Engine; 2]);

impl Engine for Either<'_> {
    fn with_fault(
        &self,
        trial: Trial,
        fault: &Candidate,
        tests: &[usize],
        search: Search,
    ) -> Result<Tried> {
        match self.0[0].with_fault(trial, fault, tests, search)? {
            Tried::Declined => self.0[1].with_fault(trial, fault, tests, search),
            tried => Ok(tried),
        }
    }
}
