//! The compile-once engine: builds the subject with all faults in it, each off until its slot
//! is switched on. What cannot be built in is left for the rewrite engine, never dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::instrument::{BodyPlan, Treatment, instrument};
use super::lessons::{Key, Lessons, WrittenFile};
use super::runtime::Control;
use crate::error::{At, Result};
use crate::fault::{self, Edit};
use crate::operators::survey::ItemKind;
use crate::plan::{Candidate, Sources};
use crate::subject::bench::{Bench, Built};
use crate::subject::tools;
use crate::wire;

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
    let mut lessons = Lessons::default();
    lessons.all_stay_const = !request.may_remove_const;

    loop {
        let (mut board, files) = write_sources(bench, request, &numbers, &lessons)?;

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
            Err(broken) if !lessons.learn(&broken.errors, &files, board.has_removed_const) => {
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
        let (mut plans, mut placements) = (Vec::new(), Vec::new());
        for (&key, candidates) in by_body.range((number, 0)..(number + 1, 0)) {
            let body = &source.survey.bodies[key.1];
            let placed = lessons.place(
                key,
                body,
                if request.with_copies { candidates } else { &[] },
            );
            let (treatment, copied) = (placed.treatment, &placed.copied);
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
                    .map(|((c, _), fault)| (c.fault.id.clone(), Slot { fault, control })),
            );
            plans.push(BodyPlan {
                body,
                treatment,
                control,
                edits: copied
                    .iter()
                    .map(|(c, guard)| (&c.fault.place().edit, *guard))
                    .collect(),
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
            placements.push(placed);
        }
        // Callers of a function that is no longer `const` cannot stay so either.
        let removable =
            (0..source.survey.items.len()).filter_map(|item| const_keyword(number, item));
        let removable = removable.filter(|(_, stays)| board.has_removed_const && !stays);
        let blanks: Vec<Edit> = removable
            .map(|(keyword, _)| Edit::new(keyword, "     "))
            .collect();
        let (main, included) = instrument(&fault::edited(&source.text, &blanks), &plans);
        let placements = Rc::new(placements);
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
                    placements: placements.clone(),
                },
            );
        }
    }
    Ok((board, files))
}
