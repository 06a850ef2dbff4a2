//! Builds the subject with its faults in it, each off until its slot is switched on. What cannot be built
//! in is left for the rewrite engine.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::build::Build;
use super::checker;
use super::clauses::{Kind, Probe};
use super::program::{File, Program};
use super::weave::{Copies, Weaver};
use crate::domain::edit::Edit;
use crate::domain::error::{At, Result};
use crate::domain::text::Lines;
use crate::judge::{Attempt, DoesNotBuild, Instrumentation, Schemata, Slot};
use crate::os::control::Control;
use crate::os::{CommandSpec, Limits, protocol};

/// What cannot be done to the clauses of one file.
#[derive(Default)]
pub struct Fallbacks {
    /// Those that can take no probe.
    pub refused: HashSet<usize>,
    /// Those that can have no copy, as one with a label cannot.
    pub unique: HashSet<usize>,
}

impl Fallbacks {
    /// The clause in a copy of which this edit can be switched on.
    pub fn clause_for(&self, file: &File, edit: &Edit) -> Option<usize> {
        file.clauses.around(&edit.range).find(|at| {
            file.clauses.all[*at].is_copyable
                && !self.refused.contains(at)
                && !self.unique.contains(at)
        })
    }

    /// For an error on each of these lines, gives up the clauses there or, if that has been done, those
    /// of the function, or else of the file. Says whether there is anything new to try.
    pub fn learn(&mut self, file: &File, text: &str, errors: &[usize]) -> bool {
        let (lines, all) = (Lines::new(text), &file.clauses.all);
        let numbers =
            |at: usize| lines.number(all[at].range.start)..=lines.number(all[at].range.end);
        let open = Vec::from_iter((0..all.len()).filter(|at| !self.refused.contains(at)));
        for line in errors {
            let body =
                (0..all.len()).find(|&at| all[at].kind == Kind::Body && numbers(at).contains(line));
            let scopes: [&dyn Fn(usize) -> bool; 3] = [
                &|at| Some(at) != body && numbers(at).contains(line),
                &|at| body.is_some_and(|body| numbers(body).contains(numbers(at).start())),
                &|_| true,
            ];
            let mut blamed = scopes
                .iter()
                .map(|holds| Vec::from_iter(open.iter().filter(|&&at| holds(at))));
            self.refused
                .extend(blamed.find(|own| !own.is_empty()).into_iter().flatten());
        }
        self.refused.len() + open.len() > all.len()
    }
}

/// `fallbacks` has those of each file.
pub fn build(
    build: &mut Build,
    program: &Program,
    fallbacks: &mut [Fallbacks],
    request: &Instrumentation,
) -> Result<Attempt<Schemata>> {
    let runtime = match runtime(build, program)? {
        Ok(folder) => folder,
        Err(message) => return Ok(Err(message)),
    };
    let at_build_time = Control::create(build.workdir.folder.join("control"))?;
    build.env = vec![
        ("SEED_RUNTIME", runtime),
        (protocol::CONTROL_VARIABLE, at_build_time.path.clone()),
    ];
    let regions = program
        .files
        .iter()
        .map(|own| own.clauses.regions.len())
        .sum();
    at_build_time.arm(0, u64::MAX, regions, 0)?;
    loop {
        let mut schemata = Schemata {
            region_count: regions,
            // If no test reaches anything, they use some other build.
            may_run_elsewhere: true,
            ..Schemata::default()
        };
        let mut written = BTreeSet::new();
        for (file, source) in program.sources.files.iter().enumerate() {
            let text = woven(program, file, &fallbacks[file], request, &mut schemata);
            let (text, path) = (
                text.as_ref().unwrap_or(&source.text),
                build.workdir.root().join(&source.file),
            );
            // Only code that is built again shows whether the build runs it.
            if *text != source.text || fs::read(&path).at(&path)? != text.as_bytes() {
                build.workdir.write(&source.file, text)?;
                written.insert(source.file.clone());
            }
        }
        let Err(DoesNotBuild(message)) = build.again(&program.affected_by(&written))? else {
            build.env.truncate(1);
            // A fault in code that the build runs must be rebuilt, to be there when that runs.
            let run_by_build = HashSet::<usize>::from_iter(at_build_time.trace()?.regions);
            schemata
                .regions
                .retain(|_, own| !run_by_build.contains(own));
            schemata
                .affected
                .retain(|_, own| !run_by_build.contains(own));
            return Ok(Ok(schemata));
        };
        let (errors, mut has_learnt) = (checker::complaints(&message), false);
        for (file, source) in program.sources.files.iter().enumerate() {
            let name = Path::new(&source.file).file_name();
            let own = errors
                .iter()
                .filter(|own| own.is_error && Path::new(&own.file).file_name() == name);
            let lines = Vec::from_iter(own.map(|own| own.line));
            has_learnt |= fallbacks[file].learn(&program.files[file], &source.as_read, &lines);
        }
        if !has_learnt {
            return Ok(Err(DoesNotBuild(message)));
        }
    }
}

/// The file's text, if it needs another. Its slots and regions are added to `schemata`.
fn woven(
    program: &Program,
    number: usize,
    fallbacks: &Fallbacks,
    request: &Instrumentation,
    schemata: &mut Schemata,
) -> Option<String> {
    let (source, file) = (&program.sources.files[number], &program.files[number]);
    let (clauses, refused) = (&file.clauses, &fallbacks.refused);
    let faults = request
        .faults
        .iter()
        .filter(|own| own.run_time.is_some_and(|at| at.body.0 == number));
    let faults = Vec::from_iter(faults.map(|own| (&own.fault.id, &own.fault.place().edit)));
    if clauses.all.len() == refused.len() || (faults.is_empty() && !request.with_coverage) {
        return None;
    }
    for &(id, edit) in &faults {
        let around = clauses.around(&edit.range).find(|at| !refused.contains(at));
        let holding = around
            .into_iter()
            .flat_map(|at| clauses.all[at].regions.clone())
            .filter(|&at| {
                let own = &clauses.regions[at].range;
                own.start <= edit.range.start && edit.range.end <= own.end
            });
        let holding = Vec::from_iter(holding.sorted_by_key(|&at| clauses.regions[at].range.len()));
        let affected = holding
            .iter()
            .find(|&&at| !matches!(clauses.regions[at].probe, Probe::Arm { .. }));
        let numbered = |at: &usize| (id.clone(), file.first_region + at);
        schemata.regions.extend(holding.first().map(numbered));
        schemata.affected.extend(affected.map(numbered));
    }
    let switched = faults
        .iter()
        .filter(|(id, _)| request.switched.contains(id.as_str()));
    let placed =
        switched.filter_map(|&(id, edit)| Some((fallbacks.clause_for(file, edit)?, id, edit)));
    let mut copies = Copies::new();
    for (clause, id, edit) in placed.sorted_by_key(|own| own.0) {
        let fault = schemata.slots.len() as u32 + 1;
        schemata.slots.insert(
            id.clone(),
            Slot {
                fault,
                control: None,
            },
        );
        copies.entry(clause).or_default().push((fault, Some(edit)));
    }
    let probed = clauses
        .all
        .iter()
        .enumerate()
        .filter(|(at, _)| request.with_coverage && !refused.contains(at));
    for at in probed.flat_map(|(_, clause)| clause.regions.clone()) {
        match clauses.regions[at].probe {
            Probe::Entry { is_statement: true } => schemata.statements.push(file.first_region + at),
            Probe::Branch | Probe::Arm { .. } => schemata.branches.push(file.first_region + at),
            _ => {}
        }
    }
    Some(
        Weaver {
            file,
            text: &source.as_read,
            refused,
            asks: false,
        }
        .woven(&copies),
    )
}

/// Compiles the runtime with the subject's own compiler, and returns the folder of the library.
fn runtime(build: &Build, program: &Program) -> Result<Attempt<PathBuf>> {
    let (subject, like) = (build.workdir.subject, &program.compilations[0]);
    let (folder, supervisor) = (subject.scratch.folder("runtime")?, subject.supervisor());
    for (name, text) in [
        ("seed.c", include_str!("runtime/seed.c")),
        ("seed.h", include_str!("runtime/seed.h")),
    ] {
        fs::write(folder.join(name), text).at(&folder)?;
    }
    let groups = supervisor.groups().unwrap_or(&folder).to_string_lossy();
    let forks = protocol::FORK_SERVER_VARIABLE.to_string_lossy();
    let forks = supervisor
        .platform
        .has_runtime_speed_ups()
        .then_some(("FORK_SERVER_VARIABLE", &*forks));
    let texts = [
        ("GROUPS", &*groups),
        ("CONTROL_VARIABLE", protocol::CONTROL_VARIABLE),
    ];
    let quoted = |(name, text)| format!("-D{name}={}", serde_json::Value::from(text));
    let numbers = [
        ("SLOT", protocol::SLOT),
        ("BUDGET", protocol::BUDGET),
        ("STEPS", protocol::STEPS),
        ("PATH", protocol::PATH),
        ("CONTROL_WORDS", protocol::CONTROL_WORDS),
        ("ENTRIES", protocol::ENTRIES),
        ("REQUEST_BYTES", protocol::REQUEST_BYTES),
    ];
    let compile = CommandSpec::new(&like.compiler, &folder)
        .args(like.flags.iter().filter(|flag| flag.starts_with("-m")))
        .args([
            "-std=gnu11",
            "-O2",
            "-fPIC",
            "-fvisibility=hidden",
            "-c",
            "seed.c",
        ])
        .args(texts.into_iter().chain(forks).map(quoted))
        .args(numbers.map(|(name, value)| format!("-D{name}={value}")));
    let archive = CommandSpec::new("ar", &folder).args(["rcs", "libseed_runtime.a", "seed.o"]);
    for step in [compile, archive] {
        let finished = supervisor.run(&step, Limits::NONE)?;
        if !finished.succeeded() {
            return Ok(Err(DoesNotBuild(finished.stderr_text())));
        }
    }
    Ok(Ok(folder))
}
