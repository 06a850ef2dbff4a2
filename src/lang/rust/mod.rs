//! Rust, as cargo builds it.

pub mod benchmarks;
pub mod calls;
pub mod compiler;
pub mod constants;
pub mod dependency_cache;
pub mod doctests;
pub mod draft;
pub mod export;
pub mod libtest;
pub mod marked;
pub mod neighbours;
pub mod probe;
pub mod project;
pub mod skips;
pub mod sources;
pub mod switch;
pub mod tools;
pub mod weave;
