//! `seed` plants faults in a program and measures which way of choosing tests finds the most of
//! them for the fewest tests.
//!
//! The product is the `seed` command; see the README. This library is only its body.

#![deny(unsafe_code)]

mod analysis;
mod cli;
mod domain;
mod jobs;
mod judge;
mod lang;
mod markers;
#[path = "../operators/mod.rs"]
mod operators;
mod os;
mod plan;
mod report;
mod runners;
mod store;
mod subject;
mod suites;

pub use cli::main;
