//! Looks for programs that tell faults from the original. Each round runs new programs on the original,
//! keeps those that reach new code, and tries each fault on those that reach it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::calls::{Calls, Tried};
use super::generator::Generator;
use super::library::Seen;
use super::literals::Literals;
use super::program::Program;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::key::short_hash;
use crate::domain::parallel::{self, lock};
use crate::judge::Worker;

/// The number of programs in a round follows their speed, so that the original takes about this long.
const ROUND: Duration = Duration::from_millis(250);
const PROGRAMS: std::ops::RangeInclusive<usize> = 8..=8000;
/// The faults get this many times the original's share of a round.
const SHARE_OF_FAULTS: u32 = 2;
const PARENTS_OF_A_FAULT: usize = 24;
/// A fault may hang many programs, each for its whole limit, so few are tried at first.
const FIRST_BATCH: usize = 24;

/// An undetected fault that can be switched on.
pub struct Target {
    pub slot: u32,
    /// The region that holds its site.
    pub region: usize,
    /// Those of its function.
    pub literals: Literals,
    /// Those that call a function with the name of its own.
    pub operations: Vec<usize>,
    /// The program that reveals it, once one is found.
    pub found: Option<Arc<Tried>>,
    pub is_reached: bool,
}

#[derive(Default)]
struct Progress {
    /// Some programs that reach it, and those that it has yet to be tried on.
    parents: Vec<Arc<Tried>>,
    due: Vec<Arc<Tried>>,
    spent: Duration,
    has_run: bool,
}

struct Search<'a, 'g> {
    generator: &'a mut Generator<'g>,
    targets: &'a mut [Target],
    progress: Vec<Progress>,
    /// For each region, the smallest program that reaches it.
    smallest: Vec<Option<Arc<Tried>>>,
    corpus: Vec<Arc<Tried>>,
    /// Of the programs that have been run, and of each operation with a way in which it has ended.
    texts: HashSet<u64>,
    endings: HashSet<(usize, std::mem::Discriminant<Seen>)>,
}

/// Starts from the `first` programs. Returns how many were run in all.
pub fn search(
    calls: &Calls,
    generator: &mut Generator,
    mut first: Vec<Program>,
    targets: &mut [Target],
    time: Duration,
    events: Events,
) -> Result<usize> {
    let (started, mut size, mut shown) = (Instant::now(), 64, 0);
    events.stage("searching for tests", Some(time.as_secs() as usize));
    first.shuffle(&mut generator.rng);
    let mut search = Search {
        progress: targets.iter().map(|_| Progress::default()).collect(),
        smallest: vec![None; calls.region_count],
        corpus: Vec::new(),
        texts: HashSet::new(),
        endings: HashSet::new(),
        generator,
        targets,
    };
    while started.elapsed() < time && !search.open().is_empty() {
        let given = first.split_off(first.len().saturating_sub(size / 2));
        let (mut programs, round) = (search.programs(calls, given, size), Instant::now());
        if programs.is_empty() && search.progress.iter().all(|own| own.due.is_empty()) {
            break;
        }
        for tried in calls.all_on_the_original(&mut programs)? {
            match tried {
                Ok(tried) => search.note(tried, size / 2),
                Err(runaway) => search.generator.note_runaway(&runaway),
            }
        }
        let took = round.elapsed();
        size = if took < ROUND { size * 2 } else { size * 3 / 4 }
            .clamp(*PROGRAMS.start(), *PROGRAMS.end());
        let end = Instant::now() + SHARE_OF_FAULTS * took.max(ROUND);
        search.try_faults(calls, end.min(started + time))?;
        let seconds = started.elapsed().min(time).as_secs() as usize;
        events.advance(seconds - std::mem::replace(&mut shown, seconds));
    }
    Ok(search.texts.len())
}

impl Search<'_, '_> {
    fn open(&self) -> Vec<usize> {
        self.targets
            .iter()
            .positions(|own| own.found.is_none())
            .collect()
    }

    /// The `given` ones, and others up to `size`. None has been run before.
    fn programs(&mut self, calls: &Calls, given: Vec<Program>, size: usize) -> Vec<Program> {
        let (open, mut given, mut programs) = (self.open(), given.into_iter(), Vec::new());
        for _ in 0..4 * size {
            let new = given.next().or_else(|| self.made_up(&open));
            let is_new = |own: &Program| {
                !self.generator.may_run_away(own)
                    && self.texts.insert(short_hash(format!(
                        "{}{}",
                        calls.unit_of(own),
                        calls.text_of(own)
                    )))
            };
            programs.extend(new.filter(is_new));
            if programs.len() == size {
                break;
            }
        }
        programs
    }

    /// Aims at one of the open faults.
    fn made_up(&mut self, open: &[usize]) -> Option<Program> {
        let generator = &mut *self.generator;
        let at = *open.choose(&mut generator.rng)?;
        let (target, parents) = (&self.targets[at], &self.progress[at].parents);
        let parent = match generator.rng.random_range(0..10) {
            0 => None,
            1..4 => self.corpus.choose(&mut generator.rng),
            _ if !parents.is_empty() => parents.choose(&mut generator.rng),
            // Regions are numbered in the order of the text, so these come close to the site.
            _ => {
                let near = target
                    .region
                    .saturating_add_signed(generator.rng.random_range(-12..=4i8).into());
                self.smallest.get(near).and_then(Option::as_ref)
            }
        };
        let operation = target
            .operations
            .choose(&mut generator.rng)
            .filter(|_| generator.rng.random_bool(0.7));
        match (parent, operation) {
            (Some(parent), _) => {
                generator.variation(&parent.program, &target.operations, &target.literals)
            }
            (None, Some(&operation)) => generator.call_of(operation, &target.literals),
            (None, None) => generator.any_call(&target.literals),
        }
    }

    /// `most_due` bounds what waits for one fault.
    fn note(&mut self, mut tried: Tried, most_due: usize) {
        let regions = std::mem::take(&mut tried.observation.trace.regions);
        let (size, tried) = (tried.program.size(), Arc::new(tried));
        let mut is_new = false;
        for (step, seen) in tried.program.steps.iter().zip(&tried.seen) {
            is_new |= self
                .endings
                .insert((step.operation, std::mem::discriminant(seen)));
        }
        for &region in &regions {
            let known = &mut self.smallest[region];
            is_new |= known.is_none();
            if known
                .as_ref()
                .is_none_or(|known| size < known.program.size())
            {
                *known = Some(tried.clone());
            }
        }
        if is_new {
            self.generator.learn(&tried.program);
            self.corpus.push(tried.clone());
        }
        let (regions, rng) = (
            HashSet::<usize>::from_iter(regions),
            &mut self.generator.rng,
        );
        for (target, progress) in self
            .targets
            .iter_mut()
            .zip(&mut self.progress)
            .filter(|own| own.0.found.is_none())
        {
            let reaches = regions.contains(&target.region);
            target.is_reached |= reaches;
            // What is computed once and kept seems to be reached by the first program only.
            let may_depend = target.is_reached && (is_new || progress.due.len() < most_due / 16);
            if (reaches && progress.due.len() < most_due) || may_depend {
                progress.due.push(tried.clone());
            }
            if reaches && progress.parents.len() < PARENTS_OF_A_FAULT {
                progress.parents.push(tried.clone());
            } else if reaches && (is_new || rng.random_bool(0.05)) {
                // Of two, the larger gives way, or programs would only ever grow.
                let pair = [0; 2].map(|_| rng.random_range(0..PARENTS_OF_A_FAULT));
                let at = pair
                    .into_iter()
                    .max_by_key(|&at| progress.parents[at].program.size());
                progress.parents[at.unwrap_or(0)] = tried.clone();
            }
        }
    }

    /// Those that have had the least time go first.
    fn try_faults(&mut self, calls: &Calls, end: Instant) -> Result<()> {
        let due = self
            .progress
            .iter_mut()
            .zip(&mut *self.targets)
            .filter(|own| !own.0.due.is_empty());
        let due = Vec::from_iter(due.sorted_by_key(|own| own.0.spent).map(Mutex::new));
        let attempt = |worker: &Worker, own: &Mutex<(&mut Progress, &mut Target)>| {
            let ((progress, target), started) = (&mut *lock(own), Instant::now());
            while Instant::now() < end && !progress.due.is_empty() {
                let most = if std::mem::replace(&mut progress.has_run, true) {
                    usize::MAX
                } else {
                    FIRST_BATCH
                };
                let mut batch = progress
                    .due
                    .split_off(progress.due.len().saturating_sub(most));
                batch.sort_by_key(|own| calls.unit_of(&own.program));
                target.found = revealing(calls, worker, &batch, target.slot)?;
                progress.due.retain(|_| target.found.is_none());
            }
            progress.spent += started.elapsed();
            Ok(())
        };
        parallel::map(calls.workers, &due, attempt).map(drop)
    }
}

/// The smallest of these that reveals a fault, and does so again when it is run by itself.
fn revealing(
    calls: &Calls,
    worker: &Worker,
    batch: &[Arc<Tried>],
    slot: u32,
) -> Result<Option<Arc<Tried>>> {
    let faulty = calls.with_fault(
        worker,
        &Vec::from_iter(batch.iter().map(|own| &own.program)),
        slot,
    )?;
    let differing = batch
        .iter()
        .zip(faulty)
        .filter_map(|(tried, faulty)| Some((tried, tried.differs_from(&faulty)?)));
    // A test that expects a value says more than one that expects a failure.
    let key = |(tried, at): &(&Arc<Tried>, usize)| {
        (
            matches!(tried.seen[*at], Seen::Raised(_)),
            tried.program.up_to(*at).size(),
        )
    };
    for (tried, at) in differing.sorted_by_cached_key(key).take(2) {
        let again = calls
            .on_the_original(worker, &[tried.program.up_to(at)], false)?
            .pop();
        if let Some(Ok(again)) = again
            && again.seen == tried.seen[..=at]
            && again
                .differs_from(&calls.with_fault(worker, &[&again.program], slot)?[0])
                .is_some()
        {
            return Ok(Some(Arc::new(again)));
        }
    }
    Ok(None)
}
