//! Compiles faults into variants of their files. A class loader takes one variant in place of the original.
//!
//! The faults in bodies share a variant, each behind a switch. Any other has a variant to itself, and
//! one in a constant also has new classes for every file that uses it.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;

use itertools::Itertools;

use super::build::Build;
use super::compiler::{Diagnostic, message};
use super::constants::Mentions;
use crate::domain::edit::Edit;
use crate::domain::error::Result;
use crate::plan::Candidate;

/// A variant is loaded for each of its faults, and a method may not pass 64 KB of bytecode.
const MOST_FAULTS: usize = 100;
const MOST_COPIED_BYTES: usize = 80_000;

#[derive(Default)]
pub struct Variants {
    /// By the id of each fault that has been tried. None for a marker that only rewriting can judge.
    pub by_fault: HashMap<String, Option<std::result::Result<Variant, String>>>,
    mentions: Option<Mentions>,
    /// Of folders and slots, neither of which is used twice.
    last_number: u32,
}

#[derive(Clone)]
pub struct Variant {
    pub slot: u32,
    /// Folders of classes, each with the position of the set of sources that they replace.
    pub overlay: Vec<(usize, PathBuf)>,
}

#[derive(Clone, Copy)]
struct Due<'a> {
    candidate: &'a Candidate,
    slot: u32,
}

/// The faults for one variant.
enum Group<'a> {
    Switched(Vec<Due<'a>>),
    Alone(Due<'a>),
}

impl<'a> Due<'a> {
    fn edit(&self) -> &'a Edit {
        &self.candidate.fault.place().edit
    }
}

/// Whether it acts only where its site runs, while a marker may also change what a name means.
pub fn is_proposed(build: &Build, file: usize, candidate: &Candidate) -> bool {
    candidate.fault.class.is_some()
        || build
            .sources
            .is_proposed(file, &candidate.fault.place().edit)
}

impl Variants {
    /// If the edit is in a constant: every file that must be compiled again, with its set and its classes.
    pub fn users(
        &mut self,
        build: &Build,
        file: usize,
        edit: &Edit,
    ) -> Option<Vec<(usize, PathBuf, Vec<String>)>> {
        let own = &build.files[file];
        let constant = own
            .structure
            .constants
            .iter()
            .position(|own| own.value.contains(&edit.range.start))?;
        let mentions = self
            .mentions
            .get_or_insert_with(|| Mentions::of(&build.modules));
        let first = mentions
            .files
            .iter()
            .position(|other| other.path == own.path)?;
        let users = mentions
            .users(first, constant)
            .into_iter()
            .map(|at| &mentions.files[at]);
        Some(Vec::from_iter(users.map(|user| {
            (
                user.set,
                user.path.clone(),
                user.structure().qualified_classes(),
            )
        })))
    }

    /// Compiles those that have not been tried, and are in files that take probes.
    pub fn add(
        &mut self,
        build: &Build,
        faults: &[&Candidate],
        takes_probes: &[bool],
    ) -> Result<()> {
        let mut queues = BTreeMap::<usize, VecDeque<Group>>::new();
        let mut copies = BTreeMap::<usize, Vec<(Due, usize)>>::new();
        for &candidate in faults
            .iter()
            .sorted_by_key(|own| own.fault.place().edit.range.start)
        {
            let Some(file) = candidate
                .run_time
                .map(|at| at.body.0)
                .filter(|&file| takes_probes[file])
            else {
                continue;
            };
            if self.by_fault.contains_key(&candidate.fault.id) {
                continue;
            }
            self.by_fault.insert(candidate.fault.id.clone(), None);
            let (due, structure) = (
                Due {
                    candidate,
                    slot: self.next_number(),
                },
                &build.files[file].structure,
            );
            match structure
                .body_around(&due.edit().range)
                .map(|at| &structure.bodies[at])
            {
                Some(body) if !body.is_unique && !due.edit().replacement.contains("\"\"\"") => {
                    copies
                        .entry(file)
                        .or_default()
                        .push((due, body.inside.len()));
                }
                None if !is_proposed(build, file, candidate) => {}
                _ => match self
                    .users(build, file, due.edit())
                    .filter(|users| users.len() > 1)
                {
                    Some(users) => self.add_constant(build, file, due, &users)?,
                    None => queues.entry(file).or_default().push_back(Group::Alone(due)),
                },
            }
        }
        for (file, copies) in copies {
            let (mut count, mut bytes, mut number) = (0, 0, 0);
            let groups = copies.into_iter().chunk_by(|(_, size)| {
                (count, bytes) = (count + 1, bytes + size);
                if count > MOST_FAULTS || bytes > MOST_COPIED_BYTES {
                    (count, bytes, number) = (1, *size, number + 1);
                }
                number
            });
            let groups = groups
                .into_iter()
                .map(|(_, own)| Group::Switched(own.map(|(due, _)| due).collect()));
            queues.entry(file).or_default().extend(groups);
        }
        self.compile_all(build, queues)
    }

    /// Each round compiles one variant of every file.
    fn compile_all(
        &mut self,
        build: &Build,
        mut queues: BTreeMap<usize, VecDeque<Group>>,
    ) -> Result<()> {
        loop {
            let round = queues
                .iter_mut()
                .filter_map(|(&file, queue)| Some((file, queue.pop_front()?)));
            let round = round.into_group_map_by(|(file, _)| build.files[*file].set);
            if round.is_empty() {
                return Ok(());
            }
            for (set, groups) in round {
                let (mut jobs, mut places) = (Vec::new(), Vec::new());
                for (file, group) in &groups {
                    let (text, copies) = match group {
                        Group::Alone(due) => {
                            (build.weaver(*file).counted(Some(due.edit())), Vec::new())
                        }
                        Group::Switched(all) => build.weaver(*file).switched(&Vec::from_iter(
                            all.iter().map(|due| (due.slot, due.edit())),
                        )),
                    };
                    jobs.push(build.job(*file, &text, self.next_folder(build))?);
                    places.push(copies);
                }
                let errors = build.compile_each(&build.settings(set), &jobs)?;
                for ((file, group), (_, folder), errors, places) in
                    itertools::izip!(groups, jobs, errors, places)
                {
                    match group {
                        Group::Alone(due) => {
                            self.settle(build, file, due, &errors, vec![(set, folder)])
                        }
                        Group::Switched(all) if errors.is_empty() => {
                            for due in all {
                                self.settle(build, file, due, &[], vec![(set, folder.clone())]);
                            }
                        }
                        Group::Switched(all) => {
                            let is_blamed = |at: usize| {
                                errors
                                    .iter()
                                    .any(|error| places[at].contains(&error.offset))
                            };
                            queues
                                .entry(file)
                                .or_default()
                                .extend(split(all, is_blamed));
                        }
                    }
                }
            }
        }
    }

    fn add_constant(
        &mut self,
        build: &Build,
        file: usize,
        due: Due,
        users: &[(usize, PathBuf, Vec<String>)],
    ) -> Result<()> {
        let mut overlay = Vec::<(usize, PathBuf)>::new();
        for own in users.chunk_by(|a, b| a.0 == b.0) {
            let (set, folder) = (own[0].0, self.next_folder(build));
            let job = |(_, path, _): &(_, PathBuf, _)| match build
                .files
                .iter()
                .position(|own| own.path == *path)
            {
                Some(user) => build.job(
                    user,
                    &build
                        .weaver(user)
                        .counted(Some(due.edit()).filter(|_| user == file)),
                    folder.clone(),
                ),
                None => Ok((path.clone(), folder.clone())),
            };
            let jobs: Vec<_> = own.iter().map(job).try_collect()?;
            let mut settings = build.settings(set);
            settings
                .path
                .splice(0..0, overlay.iter().map(|(_, earlier)| earlier.clone()));
            let errors = build.compiler.compile(&settings, &jobs)?;
            if !errors.is_empty() {
                let said = message(&errors, |job| {
                    build.workdir.in_users_paths(&own[job].1.to_string_lossy())
                });
                self.by_fault
                    .insert(due.candidate.fault.id.clone(), Some(Err(said)));
                return Ok(());
            }
            overlay.push((set, folder));
        }
        self.settle(build, file, due, &[], overlay);
        Ok(())
    }

    fn settle(
        &mut self,
        build: &Build,
        file: usize,
        due: Due,
        errors: &[Diagnostic],
        overlay: Vec<(usize, PathBuf)>,
    ) {
        let fault = &due.candidate.fault;
        let result = if errors.is_empty() {
            Some(Ok(Variant {
                slot: due.slot,
                overlay,
            }))
        } else {
            // A marker may have cut through a probe.
            is_proposed(build, file, due.candidate)
                .then(|| Err(message(errors, |_| fault.place().file.clone())))
        };
        self.by_fault.insert(fault.id.clone(), result);
    }

    fn next_number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    fn next_folder(&mut self, build: &Build) -> PathBuf {
        build
            .workdir
            .folder
            .join("variants")
            .join(self.next_number().to_string())
    }
}

/// Smaller groups for faults that do not compile together. An error in a copy may still be another's doing.
fn split(all: Vec<Due>, is_blamed: impl Fn(usize) -> bool) -> Vec<Group> {
    let is_alone = |at: usize| all.len() == 1 || is_blamed(at);
    let (alone, mut rest): (Vec<_>, Vec<_>) = all.iter().enumerate().partition_map(|(at, due)| {
        if is_alone(at) {
            itertools::Either::Left(Group::Alone(*due))
        } else {
            itertools::Either::Right(*due)
        }
    });
    let half = rest.split_off(if alone.is_empty() { rest.len() / 2 } else { 0 });
    let shared = [rest, half].into_iter().filter(|own| !own.is_empty());
    shared.map(Group::Switched).chain(alone).collect()
}
