//! What to leave out of an instrumented build that failed. For each error the least is given up that
//! will cure it: a shared guard, then one fault's copy, then all copies of a body, then its probes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::instrument::{Generated, Treatment};
use crate::lang::rust::catalogue::Located;
use crate::lang::rust::compiler::CompileError;
use crate::operators::survey::{Body, Guard};

/// After this many builds, an error in one copy counts against its whole body.
const ROUNDS_OF_SINGLE_FAULTS: usize = 4;

/// A source file and one of its bodies or regions.
pub type Key = (usize, usize);

/// How one body was written.
pub struct Placement<'a> {
    pub key: Key,
    pub treatment: Treatment,
    pub copied: Vec<(&'a Located<'a>, Guard)>,
}

pub struct WrittenFile<'a> {
    pub generated: Generated,
    /// The owners in `generated` are positions in this list.
    pub placements: Rc<Vec<Placement<'a>>>,
}

#[derive(Default)]
pub struct Fallbacks {
    rounds: usize,
    treatments: HashMap<Key, Treatment>,
    unguarded_bodies: HashSet<Key>,
    unguarded_places: HashSet<(Key, std::ops::Range<usize>)>,
    without_copy: HashSet<String>,
    pub must_stay_const: Vec<String>,
    pub all_stay_const: bool,
}

impl Fallbacks {
    pub fn place<'a>(&self, key: Key, body: &Body, faults: &[&'a Located<'a>]) -> Placement<'a> {
        let first_choice = if body.closure_returns.is_some() {
            Treatment::Closures
        } else {
            Treatment::Arms
        };
        let treatment = self.treatments.get(&key).copied().unwrap_or(first_choice);
        let guard = |candidate: &Located| {
            let place = (key, candidate.fault.place().edit.range.clone());
            let has_failed =
                self.unguarded_bodies.contains(&key) || self.unguarded_places.contains(&place);
            candidate
                .run_time
                .filter(|_| !has_failed)
                .map_or(Guard::Inexact, |(_, at)| at.guard)
        };
        let copied = faults
            .iter()
            .filter(|c| c.run_time.is_none_or(|(_, at)| at.guard != Guard::Never))
            .filter(|c| treatment <= Treatment::Arms && !self.without_copy.contains(&c.fault.id));
        Placement {
            key,
            treatment,
            copied: copied
                .map(|&candidate| (candidate, guard(candidate)))
                .collect(),
        }
    }

    /// Takes in the errors of a build, and says whether there is anything new to try.
    pub fn learn(
        &mut self,
        errors: &[CompileError],
        files: &HashMap<PathBuf, WrittenFile>,
        has_removed_const: bool,
    ) -> bool {
        self.rounds += 1;
        let (mut failed_bodies, mut failed_faults) = (HashMap::new(), Vec::new());
        let mut has_learnt = false;
        for error in errors {
            if let Some(name) = uncallable_function(error).filter(|_| has_removed_const) {
                if !self.must_stay_const.contains(&name) {
                    self.must_stay_const.push(name);
                    has_learnt = true;
                }
                continue;
            }
            let owner = error.places.iter().find_map(|(path, offset)| {
                let file = files.get(&path.canonicalize().ok()?)?;
                let owner = file.generated.owner_at(*offset)?;
                Some((&file.placements[owner.body], owner.edit))
            });
            has_learnt |= owner.is_some();
            match owner {
                Some((placed, Some(edit))) if self.rounds <= ROUNDS_OF_SINGLE_FAULTS => {
                    failed_faults.push((placed.key, placed.copied[edit]))
                }
                Some((placed, _)) => failed_bodies.extend([(placed.key, placed)]),
                None => {}
            }
        }
        // Where the control fails too, the placement is to blame rather than the fault.
        for (key, (candidate, guard)) in failed_faults
            .into_iter()
            .filter(|(key, _)| !failed_bodies.contains_key(key))
        {
            match guard {
                Guard::Inexact => self.without_copy.insert(candidate.fault.id.clone()),
                _ => self
                    .unguarded_places
                    .insert((key, candidate.fault.place().edit.range.clone())),
            };
        }
        failed_bodies
            .into_values()
            .for_each(|placed| self.step_down(placed));
        self.all_stay_const |= !has_learnt;
        has_learnt || has_removed_const
    }

    fn step_down(&mut self, failed: &Placement) {
        if failed
            .copied
            .iter()
            .any(|(_, guard)| *guard != Guard::Inexact)
        {
            self.unguarded_bodies.insert(failed.key);
            return;
        }
        let next = match failed.treatment {
            _ if failed.copied.is_empty() => Treatment::Untouched,
            Treatment::Closures => Treatment::Arms,
            _ => Treatment::ReachOnly,
        };
        self.treatments.insert(failed.key, next);
    }
}

/// The name in "cannot call non-const function `a::name::<T>` in constants".
fn uncallable_function(error: &CompileError) -> Option<String> {
    static LAST_NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\w+)(::<[^`:]*>)?` in ").expect("a valid pattern"));
    let found = LAST_NAME
        .captures(&error.message)
        .filter(|_| error.code.as_deref() == Some("E0015"))?;
    Some(found[1].to_owned())
}
