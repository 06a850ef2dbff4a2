//! Fault markers: comments that say what a line would be with a fault in it.

mod lexer;
mod read;
mod write;

pub use read::faults;
pub use write::mark;

use std::collections::BTreeMap;

/// The text of source files, by name.
pub type Texts = BTreeMap<String, String>;

#[cfg(test)]
mod tests;
