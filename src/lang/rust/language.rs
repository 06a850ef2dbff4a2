//! A cargo project as the judge sees it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use cargo_metadata::TargetKind;

use super::cargo::{Built, Cargo};
use super::catalogue::{self, Locations};
use super::dependency_cache::DependencyCache;
use super::doctests::{self, DoctestRunner};
use super::libtest::{self, LibtestRunner, OwnTest};
use super::probe::Prober;
use super::project::CargoProject;
use super::sources::Sources;
use super::{
    benchmarks, calls, constants, evaluation, marked, options, outline, proc_macros, proofs,
    runtime_build, switch,
};
use crate::domain::error::{At, Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::parallel::lock;
use crate::domain::template::Piece;
use crate::domain::viability::Fits;
use crate::judge::{
    Attempt, BuildKey, DoesNotBuild, Ending, Instrumentation, Language, Outline, Planning, Runner,
    Runners, Schemata,
};
use crate::os::{CommandSpec, Limits};
use crate::plan::{Candidate, Catalogue};
use crate::runners::{self, Build};
use crate::store::Metrics;
use crate::subject::{Subject, Workdir};

pub struct Rust<'s> {
    cargo: Cargo<'s>,
    built: Built,
    sources: Arc<Sources>,
    locations: Locations,
    /// The runtime library, which is built when tests are first wanted.
    runtime: Option<PathBuf>,
    /// This copy's unit and integration tests, once they have been found.
    own_tests: Option<Arc<[OwnTest]>>,
    /// Test executables that hold none of those.
    idle: Vec<PathBuf>,
    /// For builds with a fault in a proc macro, once this copy has had one.
    macro_limits: Option<Limits>,
    /// How the tests end that such a fault has kept from being built.
    unbuilt: Option<Ending>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "no fault can be seeded in {name}: its tests are built with no library or binary of the chosen packages"
)]
struct NothingCompiled {
    name: String,
}

impl Cause for NothingCompiled {}

impl<'s> Rust<'s> {
    pub fn load(
        project: &'s CargoProject,
        subject: &'s Subject,
        events: Events,
    ) -> Result<Rust<'s>> {
        events.stage(format!("building {}", subject.name), None);
        let mut cargo = Cargo::create(project, subject, "original")?;
        let built = first_build(&cargo)?;
        cargo.workdir.limit_builds(built.time);
        let sources = Arc::new(Sources::discover(&cargo, events)?);
        Ok(Rust::new(cargo, built, sources, None))
    }

    fn new(
        cargo: Cargo<'s>,
        built: Built,
        sources: Arc<Sources>,
        runtime: Option<PathBuf>,
    ) -> Rust<'s> {
        Rust {
            cargo,
            built,
            sources,
            locations: Locations::default(),
            runtime,
            own_tests: None,
            idle: Vec::new(),
            macro_limits: None,
            unbuilt: None,
        }
    }

    fn subject(&self) -> &'s Subject {
        self.cargo.workdir.subject
    }

    fn executables(&self) -> impl Iterator<Item = PathBuf> {
        let artifacts = self.built.artifacts.iter();
        artifacts.filter_map(|artifact| Some(artifact.executable.clone()?.into()))
    }

    fn own_tests(&mut self) -> Result<Arc<[OwnTest]>> {
        Ok(match &self.own_tests {
            Some(tests) => tests.clone(),
            None => {
                let tests = libtest::discover(&self.cargo, &self.built)?;
                self.idle = libtest::idle_executables(&self.built, &tests);
                self.own_tests.insert(tests.into()).clone()
            }
        })
    }

    fn own_runners(&mut self) -> Result<Runners<'s>> {
        let tests = self.own_tests()?;
        let runners: Runners = vec![
            Box::new(LibtestRunner {
                tests: tests.clone(),
                env: self.cargo.env_of_tests(),
            }),
            Box::new(DoctestRunner::new(&self.cargo)),
        ];
        Ok(match self.unbuilt {
            Some(ending) => proc_macros::without_unbuilt(runners, &tests, &self.built, ending),
            None => runners,
        })
    }

    /// A faulty macro may leave no tests to list, so this copy is first built without the fault.
    fn macro_limits(&mut self, fault: &Fault) -> Result<Limits> {
        if let Some(limits) = self.macro_limits {
            return Ok(limits);
        }
        let mut faulty = Vec::new();
        for file in fault.files() {
            let path = self.subject().file_in(&self.cargo.workdir.tree, file);
            faulty.push((file, std::fs::read_to_string(&path).at(path)?));
            self.write(file, &self.read(file)?)?;
        }
        let limits;
        (self.built, limits) = proc_macros::build_original(&self.cargo)?;
        let config = &self.subject().config;
        if config.units.is_empty() && config.test.is_none() {
            self.own_tests()?;
        }
        (faulty.iter()).try_for_each(|(file, text)| self.write(file, text))?;
        Ok(*self.macro_limits.insert(limits))
    }
}

/// Builds the original, with cached dependencies and without those of benchmarks if that works.
fn first_build(cargo: &Cargo) -> Result<Built> {
    let left_out = benchmarks::leave_out(cargo)?;
    let mut cache = DependencyCache::of(cargo, &left_out);
    let built = match cache.as_ref().and_then(|cache| cache.build(cargo)) {
        Some(built) => built,
        None if left_out.is_empty() => cargo.build_original()?,
        None => cargo.build()?.or_else(|_| {
            cache = None;
            benchmarks::put_back(cargo).and_then(|()| cargo.build_original())
        })?,
    };
    cache.and_then(|cache| cache.keep(cargo, &built));
    Ok(built)
}

impl<'s> Build<'s> for Rust<'s> {
    fn workdir(&self) -> &Workdir<'s> {
        &self.cargo.workdir
    }

    fn command(&self, words: &[String]) -> CommandSpec {
        self.cargo.users_command(words)
    }

    /// The one that `cargo run` would start.
    fn binary(&self) -> std::result::Result<String, &'static str> {
        let chosen = self.cargo.project.default_run();
        let binaries = self.built.artifacts.iter().filter(|artifact| {
            artifact.target.kind.contains(&TargetKind::Bin)
                && chosen.is_none_or(|name| artifact.target.name == name)
        });
        match Vec::from_iter(binaries.filter_map(|artifact| artifact.executable.as_ref()))[..] {
            [path] => Ok(path.to_string()),
            [] => Err("has none"),
            _ => Err(
                "has several; set `default-run` in Cargo.toml, or name one by its path under `target`",
            ),
        }
    }

    fn launcher(&self) -> Vec<OsString> {
        self.cargo.runner()
    }

    fn call_runner(&self, unit: usize, call: &[Piece]) -> Result<Attempt<Box<dyn Runner + 's>>> {
        let (Some(library), Some(runtime)) = (self.sources.compilations.first(), &self.runtime)
        else {
            return Err(NothingCompiled {
                name: self.subject().name.clone(),
            }
            .into());
        };
        let linked = calls::link(&self.cargo, &self.built, library, runtime, unit, call)?;
        Ok(linked.map(|runner| Box::new(runner) as _))
    }
}

impl<'s> Language<'s> for Rust<'s> {
    fn root(&self) -> PathBuf {
        self.cargo.workdir.root()
    }

    fn read(&self, file: &str) -> Result<String> {
        self.subject().read(file)
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        self.cargo.workdir.write(file, text)
    }

    fn build(&mut self) -> Result<Attempt<()>> {
        let built = self
            .cargo
            .build()?
            .map_err(|broken| DoesNotBuild(broken.message));
        Ok(built.map(|built| self.built = built))
    }

    fn build_with(&mut self, fault: &Fault) -> Result<Attempt<()>> {
        (self.cargo.macro_limits, self.unbuilt) = (None, None);
        lock(&self.cargo.doctest_report).clear();
        let sources = self.sources.clone();
        let source = sources.position(&fault.place().file);
        let Some(source) = source.filter(|&at| sources.is_in_proc_macro(at)) else {
            return self.build();
        };
        self.cargo.macro_limits = Some(self.macro_limits(fault)?);
        let name = &sources.compilations[sources.files[source].compilation].crate_name;
        let built = proc_macros::build(&self.cargo, name)?;
        Ok(built.map(|built| (self.built, self.unbuilt) = built))
    }

    /// A doctest that expands a faulty `macro_rules!` may be the only code that shows it not to compile.
    fn late_failure(&self, fault: &Fault) -> Option<DoesNotBuild> {
        let (place, report) = (fault.place(), lock(&self.cargo.doctest_report));
        let source = self.sources.position(&place.file)?;
        let survey = &self.sources.files[source].survey;
        if self.sources.is_in_proc_macro(source) || !survey.is_in_definition(place.edit.range.start)
        {
            return None;
        }
        Some(DoesNotBuild(doctests::first_uncompiled(&report)?.into()))
    }

    fn runners(&mut self) -> Result<Attempt<Runners<'s>>> {
        // Only the original's runners come before any copy is made.
        if self.runtime.is_none() && self.can_instrument() && !self.cargo.is_incremental {
            self.runtime = runtime_build::build(
                self.cargo.project,
                self.subject(),
                &self.sources.compilations[0],
            )?;
        }
        let runners = match runners::configured(self)? {
            Ok(none) if none.is_empty() => self.own_runners()?,
            Ok(runners) => runners,
            Err(message) => return Ok(Err(message)),
        };
        self.cargo
            .workdir
            .isolation
            .take_snapshot(self.executables())?;
        Ok(Ok(runners::in_workdir(
            runners,
            self,
            self.cargo.is_instrumented(),
        )))
    }

    fn copy(&self, name: &str) -> Result<Box<dyn Language<'s> + 's>> {
        let cargo = self.cargo.for_rebuilds(name)?;
        Ok(Box::new(Rust::new(
            cargo,
            Built::default(),
            self.sources.clone(),
            self.runtime.clone(),
        )))
    }

    /// A build with nothing to start from costs as much as two or three after it, and uses several cores.
    fn builds_worth_a_copy(&self) -> usize {
        3
    }

    fn build_key(&self) -> BuildKey {
        let project = self.cargo.project;
        let target = project
            .is_cross_built()
            .then(|| project.config.target.clone().into());
        BuildKey {
            launch: target
                .into_iter()
                .chain(project.config.runner.clone())
                .collect(),
            programs: self.executables().collect(),
            ..options::build_key(&project.options, &self.cargo.workspace())
        }
    }

    fn check_seedable(&self) -> Result<()> {
        if self.sources.compilations.is_empty() {
            return Err(NothingCompiled {
                name: self.subject().name.clone(),
            }
            .into());
        }
        Ok(())
    }

    fn markers(&self, events: Events) -> Result<Vec<Fault>> {
        marked::markers_of(self.subject(), &self.sources, events)
    }

    fn faults(
        &mut self,
        markers: Vec<Fault>,
        planning: Planning,
        fits: &mut Fits,
    ) -> Result<Catalogue> {
        let Rust {
            cargo,
            sources,
            locations,
            ..
        } = self;
        if markers.is_empty() {
            catalogue::generate(cargo, sources, planning, fits, locations)
        } else {
            marked::catalogue(markers, cargo, sources, planning, locations)
        }
    }

    fn known_faults(&mut self, faults: &[Fault]) -> Catalogue {
        Catalogue::of_markers(
            faults
                .iter()
                .map(|fault| self.locations.add_known(fault, &self.sources)),
        )
    }

    fn unbuildable(&self, faults: &[&Candidate], planning: Planning) -> Result<Vec<String>> {
        let located = self.locations.of(faults);
        let proposals = Vec::from_iter(located.iter().filter_map(|own| own.proposal));
        if proposals.is_empty() {
            return Ok(Vec::new());
        }
        let compiling = Prober::new(&self.cargo, &self.sources, planning)?.confirm(proposals)?;
        let failed = located
            .iter()
            .filter(|own| own.proposal.is_some_and(|own| !compiling.contains(&own)));
        Ok(failed.map(|own| own.fault.id.clone()).collect())
    }

    fn unevaluable(
        &self,
        faults: &[&Candidate],
        jobs: usize,
    ) -> Result<Vec<(String, DoesNotBuild)>> {
        let due = Vec::from_iter(self.locations.of(faults).into_iter().filter_map(|own| {
            let at = own.proposal?;
            (self.sources.may_loop(at.source, at.site)).then_some((at.source, own.fault))
        }));
        evaluation::failing(&self.cargo.workdir, &self.sources, &due, jobs)
    }

    fn unchanged(&self, faults: &[&Candidate]) -> Result<HashSet<String>> {
        if !self.can_instrument() {
            return Ok(HashSet::new());
        }
        constants::unchanged(
            &self.cargo.workdir,
            &self.sources,
            &self.locations.of(faults),
        )
    }

    fn equivalent(&mut self, faults: &[&Fault], events: Events) -> Result<HashSet<String>> {
        // One crate may use another, which must then be without the runtime.
        if self.sources.compilations.len() > 1 && self.cargo.is_instrumented() {
            self.restore()?;
        }
        proofs::equivalent(&self.cargo, &self.sources, faults, events)
    }

    fn keeps_state(&self) -> bool {
        self.sources.declare_state()
    }

    /// What a `test` command builds and starts is out of our sight.
    fn can_instrument(&self) -> bool {
        !self.sources.compilations.is_empty() && self.subject().config.test.is_none()
    }

    fn instrument(&mut self, wanted: &Instrumentation) -> Result<Attempt<Schemata>> {
        let Some(runtime) = &self.runtime else {
            let target = &self.cargo.project.config.target;
            return Ok(Err(DoesNotBuild(format!(
                "seed's runtime does not compile for {target}, which is cargo's `build.target`"
            ))));
        };
        let request = switch::Request {
            sources: &self.sources,
            runtime,
            idle: &self.idle,
            faults: &self.locations.of(wanted.faults),
            copied: &wanted.switched,
            // A call in every function would undo much of what an optimiser does.
            with_entries: wanted.with_entries && !self.sources.compilations[0].is_optimised(),
            with_coverage: wanted.with_coverage,
            may_remove_const: !wanted.is_cautious,
        };
        Ok(
            switch::build(&mut self.cargo, &request)?.map(|(schemata, built)| {
                self.built = built;
                Schemata {
                    may_run_elsewhere: !self.cargo.runner().is_empty(),
                    ..schemata
                }
            }),
        )
    }

    fn restore(&mut self) -> Result<()> {
        for source in &self.sources.files {
            self.write(&source.file, &source.text)?;
        }
        self.cargo.env.clear();
        self.built = self.cargo.build_original()?;
        Ok(())
    }

    fn outline(&self) -> Option<Outline> {
        (self.can_instrument()).then(|| outline::outline(&self.sources))
    }

    fn built_binary(&self) -> Option<String> {
        let has_units = !self.subject().config.units.is_empty();
        let path = self.binary().ok().filter(|_| has_units)?;
        path.rsplit('/').next().map(str::to_owned)
    }

    fn metrics(&self) -> Option<Metrics> {
        outline::metrics(&self.sources, &self.subject().config)
    }
}
