//! The instrumented build: classes with probes in place of the originals, and each fault's slot and regions.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;

use super::build::Build;
use super::compiler::message;
use super::modules::Modules;
use super::structure::Kind;
use super::variants::{Variants, is_proposed};
use crate::domain::error::Result;
use crate::domain::fault::Class;
use crate::judge::{DoesNotBuild, Instrumentation, Schemata, Slot};
use crate::os::control;
use crate::plan::Candidate;

#[derive(Default)]
pub struct Instrumenter {
    /// For each source, once that is known.
    takes_probes: Vec<bool>,
    variants: Variants,
}

/// What a runner needs of an instrumented build.
#[derive(Default)]
pub struct Switches {
    /// By slot: see [`super::variants::Variant`].
    pub overlays: HashMap<u32, Vec<(usize, PathBuf)>>,
    /// Code outside any statement has no probe. It counts as reached when one of these classes is loaded.
    pub regions_of_class: HashMap<String, Vec<usize>>,
}

fn traced_folder(build: &Build, file: usize) -> PathBuf {
    build.workdir.folder.join("traced").join(file.to_string())
}

impl Instrumenter {
    /// A file may not take them if a method is near the limit of its size, or its syntax is too new.
    fn compile_probes(&mut self, build: &Build) -> Result<()> {
        if self.takes_probes.len() == build.files.len() {
            return Ok(());
        }
        let mut takes_probes = vec![true; build.files.len()];
        for (set, files) in (0..build.files.len()).into_group_map_by(|&file| build.files[file].set)
        {
            let job = |&file: &usize| {
                build.job(
                    file,
                    &build.weaver(file).traced(build.files[file].first_region),
                    traced_folder(build, file),
                )
            };
            let errors = build.compile_each(
                &build.settings(set),
                &files.iter().map(job).collect::<Result<Vec<_>>>()?,
            )?;
            let failed = Vec::from_iter(
                errors
                    .iter()
                    .positions(|own| !own.is_empty())
                    .map(|at| files[at]),
            );
            failed.iter().for_each(|&file| takes_probes[file] = false);
            let plain = Vec::from_iter(
                failed
                    .iter()
                    .map(|&file| (build.files[file].path.clone(), PathBuf::new())),
            );
            let errors = build.compiler.check(&build.settings(set), &plain)?;
            if !errors.is_empty() {
                let said = message(&errors, |job| build.sources.files[failed[job]].file.clone());
                return Err(build.workdir.original_does_not_build(format!(
                    "{said}\n\nIts own build takes this, but plain javac does not. Leave the file out of `sources` in seed.toml."
                )));
            }
        }
        self.takes_probes = takes_probes;
        Ok(())
    }

    /// The names of the sources that take no probes.
    pub fn unprobed<'b>(&mut self, build: &'b Build) -> Result<Vec<&'b str>> {
        self.compile_probes(build)?;
        let files = self.takes_probes.iter().positions(|takes| !takes);
        Ok(files.map(|file| &*build.sources.files[file].file).collect())
    }

    /// Compiles the faults, and returns those that javac refuses.
    pub fn refused(
        &mut self,
        build: &Build,
        faults: &[&Candidate],
    ) -> Result<Vec<(String, DoesNotBuild)>> {
        self.compile_probes(build)?;
        self.variants.add(build, faults, &self.takes_probes)?;
        let refusal = |candidate: &&Candidate| {
            let said = self
                .variants
                .by_fault
                .get(&candidate.fault.id)?
                .clone()?
                .err()?;
            Some((candidate.fault.id.clone(), DoesNotBuild(said)))
        };
        Ok(faults.iter().filter_map(refusal).collect())
    }

    /// Puts the classes with probes into the working copy of these modules.
    pub fn install(&mut self, build: &Build, modules: &Modules) -> Result<()> {
        self.compile_probes(build)?;
        for (number, file) in build.files.iter().enumerate() {
            let folder = traced_folder(build, number);
            if self.takes_probes[number] && folder.is_dir() {
                (build.workdir.subject).copy_folder(
                    &folder,
                    &modules.sets[file.set].output,
                    &|_| false,
                )?;
            }
        }
        Ok(())
    }

    pub fn schemata(
        &mut self,
        build: &Build,
        request: &Instrumentation,
    ) -> Result<(Schemata, Switches)> {
        let mut switched = request.faults.to_vec();
        switched.retain(|own| request.switched.contains(own.fault.id.as_str()));
        self.variants.add(build, &switched, &self.takes_probes)?;
        let (mut schemata, mut switches) = (
            self.of_probes(build, request.with_coverage),
            Switches::default(),
        );
        let mut class_regions = HashMap::<Vec<String>, usize>::new();
        for candidate in request.faults {
            let (id, edit) = (&candidate.fault.id, &candidate.fault.place().edit);
            let Some(number) = candidate
                .run_time
                .map(|at| at.body.0)
                .filter(|&file| self.takes_probes[file])
            else {
                continue;
            };
            let (file, is_proposed) = (&build.files[number], is_proposed(build, number, candidate));
            let around = |range| {
                file.structure
                    .region_around(&range)
                    .map(|own| file.first_region + own)
            };
            // A body runs whenever its first statement does.
            let start = edit.range.start..edit.range.start;
            let range = if candidate.fault.class == Some(Class::BODY) {
                &start
            } else {
                &edit.range
            };
            // An arm of `?:` that is not taken still has a say in the type of the other.
            let clause = file
                .structure
                .clause_around(range)
                .map_or(range, |at| &file.structure.clauses[at].range);
            let (site, affected) = if is_proposed {
                let affected = around(clause.clone()).unwrap_or_else(|| {
                    let classes = match self.variants.users(build, number, edit) {
                        Some(users) => users
                            .into_iter()
                            .flat_map(|(_, _, classes)| classes)
                            .collect(),
                        None => file.structure.qualified_classes(),
                    };
                    let next = schemata.region_count + class_regions.len();
                    *class_regions.entry(classes).or_insert(next)
                });
                (around(range.clone()).or(Some(affected)), Some(affected))
            } else {
                let first = file.structure.first_region_of_body(&edit.range);
                (around(start), first.map(|own| file.first_region + own))
            };
            schemata
                .regions
                .extend(site.map(|region| (id.clone(), region)));
            schemata
                .affected
                .extend(affected.map(|region| (id.clone(), region)));
            if let Some(Some(Ok(variant))) = self
                .variants
                .by_fault
                .get(id)
                .filter(|_| request.switched.contains(id.as_str()))
            {
                schemata.slots.insert(
                    id.clone(),
                    Slot {
                        fault: variant.slot,
                        control: None,
                    },
                );
                switches
                    .overlays
                    .insert(variant.slot, variant.overlay.clone());
            }
        }
        schemata.region_count += class_regions.len();
        for (classes, region) in class_regions {
            for class in classes {
                switches
                    .regions_of_class
                    .entry(class)
                    .or_default()
                    .push(region);
            }
        }
        Ok((schemata, switches))
    }

    fn of_probes(&self, build: &Build, with_coverage: bool) -> Schemata {
        let probed = || {
            build
                .files
                .iter()
                .zip(&self.takes_probes)
                .filter(|(_, takes)| **takes)
                .map(|(file, _)| file)
        };
        let of_kind = |kind| {
            let regions =
                probed().flat_map(|file| file.structure.regions.iter().zip(file.first_region..));
            Vec::from_iter(
                regions
                    .filter(|(own, _)| with_coverage && own.kind == kind)
                    .map(|(_, number)| number),
            )
        };
        let sources = itertools::izip!(&build.sources.files, &build.files, &self.takes_probes);
        let functions = sources.flat_map(|(source, file, takes)| {
            source
                .functions()
                .map(move |own| (own.body.end - 1, file, takes))
        });
        let unwatched = functions.positions(|(end, file, takes)| {
            !takes || file.structure.body_around(&(end..end)).is_none()
        });
        Schemata {
            statements: of_kind(Kind::Statement),
            branches: of_kind(Kind::Branch),
            // One more, since none would mean that nothing is traced.
            region_count: build.region_count() + 1,
            // A static initialiser runs for whichever test comes first.
            may_remember: true,
            keeps_calls_apart: true,
            unwatched: unwatched.map(control::entry).collect(),
            ..Schemata::default()
        }
    }
}
