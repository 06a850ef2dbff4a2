//! All that the user can choose about the main job.

use std::time::Duration;

use super::choice::Choice;
use crate::domain::verdict::Engine;
use crate::plan::Shard;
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
            choice,
        }
    }
}
