//! All that the user can choose about the main job.

use std::time::Duration;

use super::choice::Choice;
use super::given::Given;
use crate::domain::share::Count;
use crate::domain::verdict::Engine;
use crate::plan::{Shard, SiteSample};
use crate::store::Accepted;

#[derive(Clone)]
pub struct Settings {
    pub choice: Choice,
    /// The faults that any of these seeds draws are judged. The first is the choice's.
    pub seeds: Vec<u64>,
    pub shard: Shard,
    pub engine: Engine,
    pub first_kill: bool,
    pub with_coverage: bool,
    /// How many of the switch engine's verdicts to check by rewriting.
    pub audit: Option<usize>,
    /// Whether to prove undetected faults equivalent; if so, how many detected ones check the prover.
    pub prove: Option<usize>,
    /// How long the whole job may take.
    pub time: Option<Duration>,
    pub accepted: Option<Accepted>,
    /// The least score that passes, which a shard hands on to the merge.
    pub fail_under: Option<f64>,
    pub given: Given,
}

/// Asking the compiler about this many sites, for each second of each worker, takes a small part of a run's time.
const SITES_PER_SECOND: f64 = 2.0;
const FEWEST_SITES: usize = 2_000;

impl Settings {
    /// For a run that samples all the faults there are, within a time.
    pub(super) fn site_sample(&self) -> Option<SiteSample> {
        let Choice {
            count,
            named,
            jobs,
            seed,
            ..
        } = &self.choice;
        let time = self
            .time
            .filter(|_| *count == Count::All && named.is_empty())?;
        Some(SiteSample {
            most: FEWEST_SITES.max((time.as_secs_f64() * SITES_PER_SECOND) as usize * jobs),
            seed: *seed,
        })
    }
}

impl From<Choice> for Settings {
    /// For the whole matrix of one seed, without coverage.
    fn from(choice: Choice) -> Settings {
        Settings {
            seeds: vec![choice.seed],
            shard: Shard::WHOLE,
            engine: Engine::Switch,
            first_kill: false,
            with_coverage: false,
            audit: None,
            prove: None,
            time: None,
            accepted: None,
            fail_under: None,
            given: Given::default(),
            choice,
        }
    }
}
