//! What a user can ask for, each as a function that reads as its steps.

pub mod choice;
pub mod lab;
pub mod record;
pub mod run;
pub mod shard_result;
pub mod study;
