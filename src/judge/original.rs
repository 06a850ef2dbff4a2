//! Everything that is set up once for a run: the first workdir, its pool, and the workers' workers.

use std::path::PathBuf;
use std::time::Duration;

use super::engine::rewrite::Rebuilder;
use super::incremental::Cache;
use super::pool::Harness;
use super::search::Group;
use super::worker::Worker;
use crate::domain::error::{Error, Result};
use crate::domain::event::Events;
use crate::lang::rust::calls::Linker;
use crate::lang::rust::dependency_cache::DependencyCache;
use crate::lang::rust::sources::Sources;
use crate::lang::rust::{benchmarks, libtest};
use crate::os::control;
use crate::subject::Subject;
use crate::subject::workdir::{Built, Workdir};

pub struct Rig<'s> {
    pub workdir: Workdir<'s>,
    pub harness: Harness<'s>,
    /// Test executables in which the pool has no test.
    pub idle: Vec<PathBuf>,
    pub workers: Vec<Worker>,
    pub rebuilders: Vec<Rebuilder<'s>>,
    pub tools: Tools,
    /// The faults are the subject's own markers.
    pub is_marked: bool,
    /// If there are any, a fault is tried only until each group that it counts for has revealed it.
    pub groups: Vec<Group>,
    pub carryover: Cache,
    pub events: Events<'s>,
}

/// What every workdir of a run shares.
pub struct Tools {
    pub sources: Sources,
    /// Empty where the subject cannot be instrumented.
    pub runtime: PathBuf,
}

impl Tools {
    pub fn linker(&self) -> Linker<'_> {
        Linker {
            compilations: &self.sources.compilations,
            runtime: &self.runtime,
        }
    }
}

/// Builds the unseeded subject.
pub fn first_build<'s>(subject: &'s Subject, events: Events) -> Result<(Workdir<'s>, Built)> {
    events.stage(format!("building {}", subject.name), None);
    let mut workdir = Workdir::create(subject, "bench")?;
    let left_out = benchmarks::leave_out(&workdir)?;
    let mut cache = DependencyCache::of(&workdir, &left_out);
    let built = match cache.as_ref().and_then(|cache| cache.build(&workdir)) {
        Some(built) => built,
        None if left_out.is_empty() => workdir.build_unseeded()?,
        None => workdir.build()?.or_else(|_| {
            cache = None;
            benchmarks::put_back(&workdir).and_then(|()| workdir.build_unseeded())
        })?,
    };
    cache.and_then(|cache| cache.keep(&workdir, &built));
    // Only a fault that makes the compiler loop should ever come near this.
    workdir.time_limit = Duration::from_secs(60) + built.time * 20;
    Ok((workdir, built))
}

impl<'s> Rig<'s> {
    pub fn new(
        workdir: Workdir<'s>,
        built: &Built,
        sources: Sources,
        jobs: usize,
        events: Events<'s>,
    ) -> Result<Rig<'s>> {
        let subject = workdir.subject;
        if !subject.project.is_cargo()
            && subject.config.units.is_empty()
            && subject.config.test.is_none()
        {
            return Err(Error::Input(
                "seed.toml gives no tests; add a `test` command, or a `[[unit]]` with a `command`"
                    .into(),
            ));
        }
        events.stage("finding the tests", None);
        // What a test command builds and starts is out of our sight.
        let like = sources
            .compilations
            .first()
            .filter(|_| subject.config.test.is_none());
        let runtime = like
            .map(|like| control::build(subject, like))
            .transpose()?
            .unwrap_or_default();
        let tools = Tools { runtime, sources };
        let workers: Vec<Worker> = (0..jobs)
            .map(|number| Worker::create(subject, number, jobs))
            .collect::<Result<_>>()?;
        let harness = Harness::discover(&workdir, built, tools.linker(), &workers[0])?;
        Ok(Rig {
            idle: libtest::idle_executables(built, &harness),
            harness,
            workers,
            rebuilders: Vec::new(),
            workdir,
            tools,
            is_marked: false,
            groups: Vec::new(),
            carryover: Cache::default(),
            events,
        })
    }

    pub fn can_instrument(&self) -> bool {
        !self.tools.runtime.as_os_str().is_empty()
    }

    /// Takes the instrumentation out of the workdir.
    pub fn restore(&mut self) -> Result<()> {
        for source in &self.tools.sources.files {
            self.workdir.write(&source.file, &source.text)?;
        }
        self.workdir.env.clear();
        let built = self.workdir.build_unseeded()?;
        self.harness
            .relink(&self.workdir, &built, self.tools.linker())?
            .map_err(Error::Input)?;
        self.harness.recompile_doctests(&self.workdir)
    }
}
