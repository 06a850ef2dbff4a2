//! The compile-once engine: builds the subject with all faults in it, each off until its slot
//! is switched on. What cannot be built in is left for the rewrite engine, never dropped.

mod fallbacks;
mod instrument;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use fallbacks::{Fallbacks, Key, WrittenFile};
use instrument::{BodyPlan, Treatment, instrument};
use itertools::Itertools;

use super::cargo::{Built, Cargo};
use super::catalogue::Located;
use super::sources::Sources;
use super::{doctests, tools};
use crate::domain::edit::{Edit, edited};
use crate::domain::error::{At, Result};
use crate::judge::{Attempt, DoesNotBuild, Schemata, Slot};
use crate::operators::survey::{ItemKind, RunTime};
use crate::os::control::{self, Control};
use crate::os::protocol;
use crate::subject::Workdir;

/// Starts the names of the files that hold faulty copies.
pub const COPIES_PREFIX: &str = ".seed-copies-";

/// The numbers that one attempt at an instrumented build gives out.
#[derive(Default)]
struct Numbering {
    slots: HashMap<String, Slot>,
    regions: HashMap<Key, usize>,
    statements: Vec<usize>,
    branches: Vec<usize>,
    region_count: usize,
    has_removed_const: bool,
    /// The items that record their being entered, numbered through all files.
    watched: HashSet<usize>,
}

impl Numbering {
    fn into_schemata(self, request: &Request) -> Schemata {
        let numbers = |region: fn(RunTime) -> usize| {
            let number = |own: &Located| {
                let (source, at) = own.run_time?;
                let number = self.regions.get(&(source, region(at)))?;
                Some((own.fault.id.clone(), *number))
            };
            request.faults.iter().filter_map(number).collect()
        };
        let functions = request.sources.files.iter().flat_map(|source| {
            let items = source
                .survey
                .items
                .iter()
                .positions(|item| item.private_code.is_some());
            items.map(|item| source.first_item + item)
        });
        Schemata {
            regions: numbers(|at| at.region),
            affected: numbers(|at| at.affected),
            unwatched: functions
                .filter(|item| !self.watched.contains(item))
                .map(control::entry)
                .collect(),
            slots: self.slots,
            statements: self.statements,
            branches: self.branches,
            region_count: self.region_count,
            took_risks: self.has_removed_const,
            may_run_elsewhere: false,
            reads_source: None,
            may_remember: false,
            keeps_calls_apart: false,
        }
    }
}

pub struct Request<'a> {
    pub sources: &'a Sources,
    pub runtime: &'a Path,
    /// Test executables that need no new build.
    pub idle: &'a [PathBuf],
    /// Reach is recorded for these faults' sites.
    pub faults: &'a [Located<'a>],
    /// The ids of those that get a copy.
    pub copied: &'a HashSet<&'a str>,
    /// Every function whose body no other code depends on records its being entered.
    pub with_entries: bool,
    /// Every statement and branch gets a probe.
    pub with_coverage: bool,
    /// A `const fn` cannot call the runtime; one that the compiler never evaluates can do
    /// without its `const`.
    pub may_remove_const: bool,
}

impl Request<'_> {
    /// Most of a proc macro is run by the build, and by no test in particular.
    fn covers(&self, source: usize) -> bool {
        self.with_coverage && !self.sources.is_in_proc_macro(source)
    }
}

/// Builds again and again, each time without what the compiler refused. Fails with its message if
/// nothing that can be left out is to blame.
pub fn build(cargo: &mut Cargo, request: &Request) -> Result<Attempt<(Schemata, Built)>> {
    let at_build_time = Control::create(cargo.workdir.folder.join("control"))?;
    cargo.env = vec![
        (tools::RUNTIME, request.runtime.to_owned()),
        (
            tools::IDLE,
            std::env::join_paths(request.idle)
                .unwrap_or_default()
                .into(),
        ),
        (protocol::CONTROL_VARIABLE, at_build_time.path.clone()),
    ];
    // Regions keep their numbers from round to round, since not every crate is built again.
    let probes = Probes::of(&cargo.workdir, request);
    at_build_time.arm(0, u64::MAX, probes.count, 0)?;
    let mut fallbacks = Fallbacks::default();
    fallbacks.all_stay_const = !request.may_remove_const;
    if !cargo.project.options.no_doctests {
        fallbacks.must_stay_const = request.sources.called_by_documented_constants();
    }
    loop {
        let (mut numbering, files) = write_sources(&cargo.workdir, request, &probes, &fallbacks)?;
        match cargo.build()? {
            Ok(built) => {
                let mut places = request.faults.iter().filter_map(|own| own.run_time);
                if places.any(|(source, _)| request.sources.is_in_proc_macro(source)) {
                    doctests::report(cargo)?;
                }
                // A fault in code that a build script or macro runs must be rebuilt, to be there when that runs.
                let run_by_build: HashSet<usize> =
                    at_build_time.trace()?.regions.into_iter().collect();
                numbering
                    .regions
                    .retain(|_, number| !run_by_build.contains(number));
                return Ok(Ok((numbering.into_schemata(request), built)));
            }
            Err(broken)
                if !fallbacks.learn(&broken.errors, &files, numbering.has_removed_const) =>
            {
                return Ok(Err(DoesNotBuild(broken.message)));
            }
            Err(_) => {}
        }
    }
}

/// For each body, the regions and branches whose reach is recorded, each with its number.
#[derive(Default)]
struct Probes {
    regions: BTreeMap<Key, BTreeMap<usize, usize>>,
    branches: BTreeMap<Key, BTreeMap<usize, usize>>,
    count: usize,
}

impl Probes {
    fn of(workdir: &Workdir, request: &Request) -> Probes {
        let mut probes = Probes::default();
        let mut add = |is_branch: bool, body: Key, at: usize| {
            let numbers = if is_branch {
                &mut probes.branches
            } else {
                &mut probes.regions
            };
            numbers
                .entry(body)
                .or_default()
                .entry(at)
                .or_insert_with(|| {
                    probes.count += 1;
                    probes.count - 1
                });
        };
        // Coverage comes first, so that its numbers do not depend on the faults.
        for (number, source) in request.sources.files.iter().enumerate() {
            if request.covers(number) && workdir.subject.config.admits(&source.file) {
                let statements = source
                    .survey
                    .regions
                    .iter()
                    .enumerate()
                    .filter(|(_, region)| region.is_counted);
                statements.for_each(|(at, region)| add(false, (number, region.body), at));
                source
                    .survey
                    .branches
                    .iter()
                    .enumerate()
                    .for_each(|(at, branch)| add(true, (number, branch.body), at));
            }
        }
        for (source, at) in request
            .faults
            .iter()
            .filter_map(|candidate| candidate.run_time)
        {
            add(false, (source, at.body), at.region);
            add(false, (source, at.body), at.affected);
        }
        probes
    }
}

fn write_sources<'a>(
    workdir: &Workdir,
    request: &Request<'a>,
    probes: &Probes,
    fallbacks: &Fallbacks,
) -> Result<(Numbering, HashMap<PathBuf, WrittenFile<'a>>)> {
    let sources = &request.sources.files;
    let evaluated = request
        .sources
        .evaluated_functions(&fallbacks.must_stay_const);
    let const_keyword = |source: usize, item: usize| {
        let item = &sources[source].survey.items[item];
        let ItemKind::ConstFunction { keyword } = &item.kind else {
            return None;
        };
        Some((
            keyword.clone(),
            fallbacks.all_stay_const || evaluated.contains(sources[source].name_of(item)),
        ))
    };
    let mut numbering = Numbering {
        region_count: probes.count,
        ..Numbering::default()
    };
    let mut by_body = BTreeMap::<Key, Vec<&Located>>::new();
    for &(source, body) in probes.regions.keys().chain(probes.branches.keys()) {
        let keyword = const_keyword(source, sources[source].survey.bodies[body].item);
        if keyword.as_ref().is_none_or(|(_, stays)| !stays) {
            numbering.has_removed_const |= keyword.is_some();
            by_body.insert((source, body), Vec::new());
        }
    }
    for (number, source) in sources.iter().enumerate().filter(|_| request.with_entries) {
        let bodies = source.survey.bodies.iter();
        let private = bodies.positions(|body| {
            workdir.subject.config.admits(&source.file)
                && source.survey.items[body.item].private_code.is_some()
        });
        by_body.extend(private.map(|body| ((number, body), Vec::new())));
    }
    let is_copied = |candidate: &&Located| request.copied.contains(&*candidate.fault.id);
    for candidate in request.faults.iter().filter(is_copied) {
        let body = candidate.run_time.map(|(source, at)| (source, at.body));
        body.and_then(|body| by_body.get_mut(&body))
            .into_iter()
            .for_each(|faults| faults.push(candidate));
    }
    let (mut files, mut next_slot) = (HashMap::new(), 1);
    for (number, source) in sources.iter().enumerate() {
        let path = workdir.subject.file_in(&workdir.tree, &source.file);
        let (mut plans, mut placements) = (Vec::new(), Vec::new());
        for (&key, candidates) in by_body.range((number, 0)..(number + 1, 0)) {
            let body = &source.survey.bodies[key.1];
            let placed = fallbacks.place(key, body, candidates);
            let (treatment, copied) = (placed.treatment, &placed.copied);
            let [regions, branches] = [&probes.regions, &probes.branches]
                .map(|numbers| numbers.get(&key).into_iter().flatten());
            if treatment != Treatment::Untouched {
                numbering.watched.insert(source.first_item + body.item);
                numbering
                    .regions
                    .extend(regions.clone().map(|(&at, &probe)| ((number, at), probe)));
                let statements = regions.clone().filter(|(at, _)| {
                    request.covers(number) && source.survey.regions[**at].is_counted
                });
                numbering
                    .statements
                    .extend(statements.map(|(_, probe)| probe));
                numbering
                    .branches
                    .extend(branches.clone().map(|(_, probe)| probe));
            }
            let control = next_slot;
            next_slot += 1 + copied.len() as u32;
            numbering
                .slots
                .extend(copied.iter().zip(control + 1..).map(|((c, _), fault)| {
                    (
                        c.fault.id.clone(),
                        Slot {
                            fault,
                            control: Some(control),
                        },
                    )
                }));
            plans.push(BodyPlan {
                body,
                treatment,
                entry: control::entry(source.first_item + body.item),
                control,
                edits: copied
                    .iter()
                    .map(|(c, guard)| (&c.fault.place().edit, *guard))
                    .collect(),
                regions: regions
                    .map(|(&at, &probe)| (probe, &source.survey.regions[at]))
                    .collect(),
                branches: branches
                    .map(|(&at, &probe)| (probe, &source.survey.branches[at]))
                    .collect(),
                // Beside the source, so that `include_str!` in a copy finds the same files.
                copies_file: path
                    .with_file_name(format!("{COPIES_PREFIX}{number}-{}", key.1))
                    .display()
                    .to_string(),
            });
            placements.push(placed);
        }
        // Callers of a function that is no longer `const` cannot stay so either.
        let removable =
            (0..source.survey.items.len()).filter_map(|item| const_keyword(number, item));
        let removable = removable.filter(|(_, stays)| numbering.has_removed_const && !stays);
        let blanks: Vec<Edit> = removable
            .map(|(keyword, _)| Edit::new(keyword, "     "))
            .collect();
        let (main, included) = instrument(
            &edited(&source.text, &blanks),
            &source.survey.clauses,
            &plans,
        );
        let placements = Rc::new(placements);
        for (path, generated) in included
            .into_iter()
            .map(|(path, copies)| (PathBuf::from(path), copies))
            .chain([(path, main)])
        {
            // Only a build that runs a proc macro again shows what it reaches.
            if (request.sources.is_in_proc_macro(number) && !plans.is_empty())
                || fs::read(&path).ok().as_deref() != Some(generated.text.as_bytes())
            {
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
    Ok((numbering, files))
}
