//! What the judge and the planner need from a language.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;

use super::runner::Runners;
use crate::domain::edit::{Edit, edited};
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::key::Encoded;
use crate::domain::test_set::TestSet;
use crate::domain::viability::Fits;
use crate::plan::{Candidate, Catalogue, Filter};
use crate::store::Metrics;

/// One working copy of a subject, as its language builds it.
///
/// The methods without a default are enough to judge markers with the rewrite engine. The others
/// generate faults, and make the switch engine possible.
pub trait Language<'s>: Send + Sync {
    /// The subject's folder in this copy.
    fn root(&self) -> PathBuf;

    /// The original text of one of the subject's files.
    fn read(&self, file: &str) -> Result<String>;

    fn write(&self, file: &str, text: &str) -> Result<()>;

    /// Builds the files as they are now.
    fn build(&mut self) -> Result<Attempt<()>>;

    /// As [`Language::build`], when the files have just this fault in them.
    fn build_with(&mut self, _fault: &Fault) -> Result<Attempt<()>> {
        self.build()
    }

    /// Why the fault does not build after all, if the deferred tests that were run on it have shown that.
    fn late_failure(&self, _fault: &Fault) -> Option<DoesNotBuild> {
        None
    }

    /// The runners of the last build. Fails softly if a unit's `call` does not compile against it.
    fn runners(&mut self) -> Result<Attempt<Runners<'s>>>;

    /// Another working copy of the original, which is quick to build again and again.
    fn copy(&self, name: &str) -> Result<Box<dyn Language<'s> + 's>>;

    /// How many builds make such a copy worth its first, which may cost far more than the others.
    fn builds_worth_a_copy(&self) -> usize {
        1
    }

    /// What a verdict depends on besides the subject's files.
    fn build_key(&self) -> BuildKey;

    /// Fails if the build shows that the subject can have no faults at all.
    fn check_seedable(&self) -> Result<()> {
        Ok(())
    }

    /// The faults that the subject's sources mark.
    fn markers(&self, events: Events) -> Result<Vec<Fault>>;

    /// The catalogue of those `markers` that the filter admits or, if there are none, of the faults
    /// that the operators generate.
    fn faults(
        &mut self,
        markers: Vec<Fault>,
        planning: Planning,
        _fits: &mut Fits,
    ) -> Result<Catalogue> {
        let chosen = markers
            .into_iter()
            .filter(|marker| planning.filter.admits_marker(marker, |_| Vec::new()));
        Ok(Catalogue::of_markers(chosen.map(Candidate::from)))
    }

    /// The catalogue of faults that are known to build.
    fn known_faults(&mut self, faults: &[Fault]) -> Catalogue {
        Catalogue::of_markers(faults.iter().cloned().map(Candidate::from))
    }

    /// The ids of those that would not build, as far as can be told without building them.
    fn unbuildable(&self, _faults: &[&Candidate], _planning: Planning) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The ids of those with which a constant has no value, each with the cause. They must be found
    /// before a build, which might never end.
    fn unevaluable(
        &self,
        _faults: &[&Candidate],
        _jobs: usize,
    ) -> Result<Vec<(String, DoesNotBuild)>> {
        Ok(Vec::new())
    }

    /// The ids of those that provably leave the program as it is.
    fn unchanged(&self, _faults: &[&Candidate]) -> Result<HashSet<String>> {
        Ok(HashSet::new())
    }

    /// The ids of those that no test could reveal. Each has one change. Nothing is run after this.
    fn equivalent(&mut self, _faults: &[&Fault], events: Events) -> Result<HashSet<String>> {
        events.notice("--prove proves nothing here: it needs C, or a Rust, Python or Java project with no `build` command");
        Ok(HashSet::new())
    }

    /// Whether one call may leave something behind for the next.
    fn keeps_state(&self) -> bool {
        false
    }

    fn can_instrument(&self) -> bool {
        false
    }

    /// Writes the faults and probes into this copy, and builds it.
    fn instrument(&mut self, _request: &Instrumentation) -> Result<Attempt<Schemata>> {
        Ok(Err(DoesNotBuild(
            "this language cannot be instrumented".into(),
        )))
    }

    /// Takes any instrumentation out again, and builds the original.
    fn restore(&mut self) -> Result<()> {
        Ok(())
    }

    /// None if no verdict can safely be carried over an edit.
    fn outline(&self) -> Option<Outline> {
        None
    }

    /// The name of the executable that `{bin}` stands for, if one was built.
    fn built_binary(&self) -> Option<String> {
        None
    }

    /// The lines that must open a file in which the units' calls are made, if any must.
    fn imports(&self) -> String {
        String::new()
    }

    fn metrics(&self) -> Option<Metrics> {
        None
    }
}

/// A build's own result, inside the `Result` that says whether the build could be tried at all.
pub type Attempt<T> = std::result::Result<T, DoesNotBuild>;

/// The compiler's message, with the user's paths.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DoesNotBuild(pub String);

impl Cause for DoesNotBuild {}

#[derive(Clone, Copy)]
pub struct Planning<'a> {
    pub filter: &'a Filter,
    pub jobs: usize,
    pub events: Events<'a>,
}

/// Part of the keys of stored verdicts.
pub struct BuildKey {
    pub options: Encoded,
    /// Those variables of the environment that change a build.
    pub variables: Encoded,
    /// The file that pins the versions of dependencies.
    pub lock_file: Option<Vec<u8>>,
    /// How the build tool's own configuration has tests built and started; empty in the usual case.
    pub launch: Vec<OsString>,
    /// The executables that tests are, or start.
    pub programs: Vec<PathBuf>,
}

pub struct Instrumentation<'a> {
    /// Reach is recorded for these faults' sites.
    pub faults: &'a [&'a Candidate],
    /// The ids of those that are to be built in, each behind a switch.
    pub switched: HashSet<&'a str>,
    /// Every function records its being entered.
    pub with_entries: bool,
    /// Every statement and branch gets a probe.
    pub with_coverage: bool,
    /// An earlier build with [`Schemata::took_risks`] changed what the subject does.
    pub is_cautious: bool,
}

/// An instrumented build: a program with many faults in it, each off until its slot is chosen.
#[derive(Default)]
pub struct Schemata {
    /// By the id of each fault that can be switched on.
    pub slots: HashMap<String, Slot>,
    /// By the id of each fault whose reach is recorded: the region of code that holds its site.
    pub regions: HashMap<String, usize>,
    /// Likewise, the region without which the fault can have no effect. It may be wider than its site's,
    /// as for a fault that changes an inferred type.
    pub affected: HashMap<String, usize>,
    /// The regions that count for coverage.
    pub statements: Vec<usize>,
    pub branches: Vec<usize>,
    pub region_count: usize,
    /// The region that a test marks if it reads a source file, in which it would see no fault.
    pub reads_source: Option<usize>,
    /// Its code speaks of keeping results, so one test may well use what another has computed.
    pub may_remember: bool,
    /// Its runner sees for itself whether a call has left something behind.
    pub keeps_calls_apart: bool,
    /// The entries of the functions that cannot record their being entered.
    pub unwatched: TestSet,
    /// It reaches more faults by a change that a cautious build would not make.
    pub took_risks: bool,
    /// Its tests are started by a program of the user's, which may take them out of the switch's reach.
    pub may_run_elsewhere: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub fault: u32,
    /// The slot of an unedited copy of the fault's function, placed as the faulty copy is. None
    /// where the faulty function takes the original's very place.
    pub control: Option<u32>,
}

/// The subject's sources, split into the insides of functions and all the rest.
pub struct Outline {
    /// A hash of each function, by its number.
    pub functions: Vec<u64>,
    pub skeletons: HashMap<PathBuf, Skeleton>,
}

pub struct Skeleton {
    pub text: String,
    /// They take out the insides of the file's functions.
    pub gaps: Vec<Edit>,
}

impl Skeleton {
    pub fn hash(&self) -> blake3::Hash {
        blake3::hash(edited(&self.text, &self.gaps).as_bytes())
    }
}
