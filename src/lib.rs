//! `seed` plants faults in a program and measures which way of choosing tests finds the most of
//! them for the fewest tests.
//!
//! The product is the `seed` command; see the README. This library is only its body.

#![forbid(unsafe_code)]

mod analysis;
mod cli;
mod covering;
mod draft;
mod engine;
mod error;
mod event;
mod export;
mod fault;
mod import;
mod key;
mod lab;
mod markers;
mod model;
#[path = "../operators/mod.rs"]
mod operators;
mod plan;
mod process;
mod report;
mod run;
mod stats;
mod store;
mod study;
mod subject;
mod text;
mod uniqueness;
#[allow(
    dead_code,
    reason = "shared with the runtime, which uses its other half"
)]
#[path = "runtime/wire.rs"]
mod wire;
mod workers;

pub use cli::main;
