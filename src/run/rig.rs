//! Everything that is set up once for a run: the first bench, its pool, and the workers' stations.

use std::path::PathBuf;
use std::time::Duration;

use super::calls::Linker;
use super::harness::Harness;
use super::station::Station;
use crate::engine::runtime;
use crate::error::Result;
use crate::event::Events;
use crate::plan::Sources;
use crate::subject::Subject;
use crate::subject::bench::{Bench, Built};

pub struct Rig<'s> {
    pub bench: Bench<'s>,
    pub harness: Harness<'s>,
    pub stations: Vec<Station>,
    pub tools: Tools,
    pub events: Events<'s>,
}

/// What every bench of a run shares.
pub struct Tools {
    pub sources: Sources,
    pub runtime: PathBuf,
}

impl Tools {
    pub fn linker(&self) -> Linker<'_> {
        Linker {
            like: &self.sources.compilations[0],
            runtime: &self.runtime,
        }
    }
}

/// Builds the unseeded subject.
pub fn first_build<'s>(subject: &'s Subject, events: Events) -> Result<(Bench<'s>, Built)> {
    events.stage(format!("building {}", subject.name), None);
    let mut bench = Bench::create(subject, "bench")?;
    let built = bench.build_unseeded()?;
    // Only a fault that makes the compiler loop should ever come near this.
    bench.time_limit = Duration::from_secs(60) + built.time * 20;
    Ok((bench, built))
}

impl<'s> Rig<'s> {
    pub fn new(
        bench: Bench<'s>,
        built: &Built,
        sources: Sources,
        jobs: usize,
        events: Events<'s>,
    ) -> Result<Rig<'s>> {
        events.stage("finding the tests", None);
        let tools = Tools {
            runtime: runtime::build(bench.subject, &sources.compilations[0])?,
            sources,
        };
        Ok(Rig {
            harness: Harness::discover(&bench, built, tools.linker())?,
            stations: (0..jobs)
                .map(|number| Station::create(bench.subject, number))
                .collect::<Result<_>>()?,
            bench,
            tools,
            events,
        })
    }
}
