//! Decides which tests reveal each fault.

pub mod audit;
pub mod baseline;
pub mod engine;
pub mod grading;
pub mod incremental;
pub mod observation;
pub mod original;
pub mod outputs;
pub mod pool;
pub mod quarantine;
pub mod reach;
pub mod real_errors;
pub mod rounds;
pub mod search;
pub mod trial;
pub mod worker;
