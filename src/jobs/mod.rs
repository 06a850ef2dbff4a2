//! What a user can ask for, each as a function that reads as its steps.

pub mod accept;
pub mod analyze;
mod app;
mod choice;
mod compare;
pub mod export;
mod given;
mod grading;
pub mod init;
mod keys;
pub mod lab;
pub mod list;
pub mod markers;
mod patches;
mod provenance;
mod record;
pub mod reported;
pub mod run;
mod settings;
mod shard_result;
pub mod shards;
pub mod study;
pub mod suggest;
mod test_code;
mod triage;
mod unparsed;
mod upgrade;
mod variables;

pub use choice::{Choice, Origin};
pub use given::{Given, NamedSuite};
pub use settings::Settings;
