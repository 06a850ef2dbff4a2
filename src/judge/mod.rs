//! Decides which tests reveal each fault. It knows no language and starts no process: it works
//! through a [`Language`], the [`Runner`]s of its tests, and an `Engine` that makes one fault active.

mod audit;
mod baseline;
mod clock;
mod cost;
mod engine;
mod flaky_output;
mod incremental;
mod language;
mod observation;
mod options;
mod original;
mod pool;
mod quarantine;
mod reach;
pub mod real_errors;
mod round;
mod rounds;
mod runner;
pub mod screening;
mod search;
#[cfg(test)]
mod tests;
mod trial;
mod turns;
mod worker;

pub use incremental::Cache;
pub use language::{
    Attempt, BuildKey, DoesNotBuild, Instrumentation, Language, Outline, Planning, Schemata,
    Skeleton, Slot,
};
pub use observation::{Ending, Observation};
pub use options::Options;
pub use original::Original;
pub use pool::{Authors, Pool};
pub use rounds::Judge;
pub use runner::{
    Capabilities, Conditions, OUTPUT_CAP, Purpose, Row, Runner, Runners, Sharing, Task, TestCase,
    TestLimits,
};
pub use search::Group;
pub use worker::Worker;
