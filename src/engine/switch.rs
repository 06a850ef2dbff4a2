//! The compile-once engine: builds the subject with all faults in it, each off until its slot
//! is switched on. What cannot be built in is left for the rewrite engine, never dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::instrument::{BodyPlan, Generated, Treatment, instrument};
use super::runtime::Control;
use crate::error::{At, Result};
use crate::fault::{self, Edit};
use crate::operators::survey::ItemKind;
use crate::plan::{Candidate, Sources};
use crate::subject::bench::{Bench, Built};
use crate::subject::compiler::CompileError;
use crate::subject::tools;
use crate::wire;

/// After this many builds, an error in one copy costs its whole body its copies.
const PATIENT_ROUNDS: usize = 4;

/// A source file and one of its bodies or regions.
type Key = (usize, usize);

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub fault: u32,
    /// An unedited copy, placed as the fault's is.
    pub control: u32,
}

/// An instrumented build.
#[derive(Default)]
pub struct Switchboard {
    slots: HashMap<String, Slot>,
    regions: HashMap<Key, usize>,
    pub region_count: usize,
    pub has_removed_const: bool,
}

impl Switchboard {
    /// None where reach cannot be known.
    pub fn region(&self, candidate: &Candidate) -> Option<usize> {
        let (source, run_time) = candidate.run_time?;
        self.regions.get(&(source, run_time.region)).copied()
    }

    pub fn slot(&self, candidate: &Candidate) -> Option<Slot> {
        self.region(candidate)
            .and(self.slots.get(&candidate.fault.id).copied())
    }
}

pub struct Request<'a> {
    pub sources: &'a Sources,
    pub runtime: &'a Path,
    /// Reach is recorded for these faults' sites.
    pub faults: &'a [&'a Candidate],
    pub with_copies: bool,
    /// A `const fn` cannot call the runtime; one that the compiler never evaluates can do
    /// without its `const`.
    pub may_remove_const: bool,
}

/// What failed builds have taught.
#[derive(Default)]
struct Lessons {
    treatments: HashMap<Key, Treatment>,
    without_copy: HashSet<String>,
    must_stay_const: Vec<String>,
    all_stay_const: bool,
}

struct WrittenFile<'a> {
    generated: Generated,
    /// By position, as the owners in `generated` have them.
    bodies: std::rc::Rc<Vec<(Key, Treatment, Vec<&'a str>)>>,
}

/// Fails with the compiler's message if nothing that it can undo is to blame.
pub fn build(
    bench: &mut Bench,
    request: &Request,
) -> Result<std::result::Result<(Switchboard, Built), String>> {
    let at_build_time = Control::create(bench.folder.join("control"))?;
    bench.env = vec![
        (tools::RUNTIME, request.runtime.to_owned()),
        (wire::CONTROL_VARIABLE, at_build_time.path.clone()),
    ];
    // Regions keep their numbers from round to round, since not every crate is built again.
    let wanted: BTreeSet<Key> = request
        .faults
        .iter()
        .filter_map(|c| c.run_time)
        .map(|(source, at)| (source, at.region))
        .collect();
    let numbers: HashMap<Key, usize> = wanted.into_iter().zip(0..).collect();
    at_build_time.arm(0, u64::MAX, numbers.len())?;
    let mut lessons = Lessons {
        all_stay_const: !request.may_remove_const,
        ..Lessons::default()
    };
    let mut round = 0;
    loop {
        let (mut board, files) = write_sources(bench, request, &numbers, &lessons)?;
        round += 1;
        match bench.build()? {
            Ok(built) => {
                // Code that a build script or macro runs must have its fault in while that runs.
                let run_by_build: HashSet<usize> =
                    at_build_time.trace()?.regions.into_iter().collect();
                board
                    .regions
                    .retain(|_, number| !run_by_build.contains(number));
                return Ok(Ok((board, built)));
            }
            Err(broken)
                if !lessons.learn(&broken.errors, &files, board.has_removed_const, round) =>
            {
                return Ok(Err(bench.in_users_paths(&broken.message)));
            }
            Err(_) => {}
        }
    }
}

fn write_sources<'a>(
    bench: &Bench,
    request: &Request<'a>,
    numbers: &HashMap<Key, usize>,
    lessons: &Lessons,
) -> Result<(Switchboard, HashMap<PathBuf, WrittenFile<'a>>)> {
    let sources = &request.sources.files;
    let evaluated = request
        .sources
        .evaluated_functions(&lessons.must_stay_const);
    let const_keyword = |source: usize, item: usize| {
        let item = &sources[source].survey.items[item];
        let ItemKind::ConstFunction { keyword } = &item.kind else {
            return None;
        };
        Some((
            keyword.clone(),
            lessons.all_stay_const || evaluated.contains(sources[source].name_of(item)),
        ))
    };
    let mut board = Switchboard {
        region_count: numbers.len(),
        ..Switchboard::default()
    };
    let mut by_body = BTreeMap::<Key, Vec<&Candidate>>::new();
    for &candidate in request.faults {
        let Some((source, run_time)) = candidate.run_time else {
            continue;
        };
        let keyword = const_keyword(source, sources[source].survey.bodies[run_time.body].item);
        if keyword.as_ref().is_none_or(|(_, stays)| !stays) {
            board.has_removed_const |= keyword.is_some();
            by_body
                .entry((source, run_time.body))
                .or_default()
                .push(candidate);
        }
    }
    let (mut files, mut next_slot) = (HashMap::new(), 1);
    for (number, source) in sources.iter().enumerate() {
        let path = bench.subject.file_in(&bench.tree, &source.file);
        let (mut plans, mut bodies) = (Vec::new(), Vec::new());
        for (&key, candidates) in by_body.range((number, 0)..(number + 1, 0)) {
            let body = &source.survey.bodies[key.1];
            let first_choice = if body.closure_returns.is_some() {
                Treatment::Closures
            } else {
                Treatment::Arms
            };
            let treatment = lessons
                .treatments
                .get(&key)
                .copied()
                .unwrap_or(first_choice);
            let has_copy = |c: &&Candidate| {
                request.with_copies
                    && treatment <= Treatment::Arms
                    && !lessons.without_copy.contains(&c.fault.id)
            };
            let copied: Vec<&Candidate> = candidates.iter().copied().filter(has_copy).collect();
            let regions: BTreeSet<usize> = candidates
                .iter()
                .filter_map(|c| Some(c.run_time?.1.region))
                .collect();
            if treatment != Treatment::Untouched {
                board.regions.extend(
                    regions
                        .iter()
                        .map(|&region| ((number, region), numbers[&(number, region)])),
                );
            }
            let control = next_slot;
            next_slot += 1 + copied.len() as u32;
            board.slots.extend(
                copied
                    .iter()
                    .zip(control + 1..)
                    .map(|(c, fault)| (c.fault.id.clone(), Slot { fault, control })),
            );
            bodies.push((
                key,
                treatment,
                copied.iter().map(|c| c.fault.id.as_str()).collect(),
            ));
            plans.push(BodyPlan {
                body,
                treatment,
                control,
                edits: copied.iter().map(|c| &c.fault.place().edit).collect(),
                regions: regions
                    .iter()
                    .map(|&at| (numbers[&(number, at)], &source.survey.regions[at]))
                    .collect(),
                // Beside the source, so that `include_str!` in a copy finds the same files.
                copies_file: path
                    .with_file_name(format!(".seed-copies-{number}-{}", key.1))
                    .display()
                    .to_string(),
            });
        }
        // Callers of a function that is no longer `const` cannot stay so either.
        let removable =
            (0..source.survey.items.len()).filter_map(|item| const_keyword(number, item));
        let removable = removable.filter(|(_, stays)| board.has_removed_const && !stays);
        let blanks: Vec<Edit> = removable
            .map(|(keyword, _)| Edit::new(keyword, "     "))
            .collect();
        let (main, included) = instrument(&fault::edited(&source.text, &blanks), &plans);
        let bodies = std::rc::Rc::new(bodies);
        for (path, generated) in included
            .into_iter()
            .map(|(path, copies)| (PathBuf::from(path), copies))
            .chain([(path, main)])
        {
            if fs::read(&path).ok().as_deref() != Some(generated.text.as_bytes()) {
                fs::write(&path, &generated.text).at(&path)?;
            }
            files.insert(
                path.canonicalize().at(&path)?,
                WrittenFile {
                    generated,
                    bodies: bodies.clone(),
                },
            );
        }
    }
    Ok((board, files))
}

impl Lessons {
    /// Says whether there is anything new to try.
    fn learn(
        &mut self,
        errors: &[CompileError],
        files: &HashMap<PathBuf, WrittenFile>,
        has_removed_const: bool,
        round: usize,
    ) -> bool {
        let (mut failed_bodies, mut failed_copies) = (HashMap::new(), Vec::new());
        let known_const = self.must_stay_const.len();
        for error in errors {
            if let Some(name) = uncallable_function(error).filter(|_| has_removed_const) {
                if !self.must_stay_const.contains(&name) {
                    self.must_stay_const.push(name);
                }
                continue;
            }
            let owner = error.places.iter().find_map(|(path, offset)| {
                let file = files.get(&path.canonicalize().ok()?)?;
                let owner = file.generated.owner_at(*offset)?;
                Some((&file.bodies[owner.body], owner.edit))
            });
            match owner {
                Some(((key, _, ids), Some(edit))) if round <= PATIENT_ROUNDS => {
                    failed_copies.push((*key, ids[edit]))
                }
                Some(((key, treatment, ids), _)) => {
                    drop(failed_bodies.insert(*key, (*treatment, ids.is_empty())))
                }
                None => {}
            }
        }
        // Where the control fails too, the placement is to blame rather than the fault.
        failed_copies.retain(|(body, _)| !failed_bodies.contains_key(body));
        let has_learnt = self.must_stay_const.len() > known_const
            || !failed_bodies.is_empty()
            || !failed_copies.is_empty();
        self.without_copy
            .extend(failed_copies.into_iter().map(|(_, id)| id.to_owned()));
        self.treatments
            .extend(failed_bodies.into_iter().map(|(key, failed)| match failed {
                (Treatment::Closures, false) => (key, Treatment::Arms),
                (Treatment::Arms, false) => (key, Treatment::ReachOnly),
                _ => (key, Treatment::Untouched),
            }));
        self.all_stay_const |= !has_learnt;
        has_learnt || has_removed_const
    }
}

/// The name in "cannot call non-const function `a::name::<T>` in constants".
fn uncallable_function(error: &CompileError) -> Option<String> {
    static LAST_NAME: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"(\w+)(::<[^`:]*>)?` in ").expect("a valid pattern")
    });
    let found = LAST_NAME
        .captures(&error.message)
        .filter(|_| error.code.as_deref() == Some("E0015"))?;
    Some(found[1].to_owned())
}
