//! Fault markers: comments that say what a line would be with a fault in it.

pub mod lexer;
mod near_miss;
mod php;
mod read;
mod write;

use std::collections::BTreeMap;

pub use lexer::{has_only_line_comments, knows_language};
pub use near_miss::near_misses;
pub use read::{faults, read_marked, removals};
pub use write::{mark, unmarked};

/// The text of source files, by name.
pub type Texts = BTreeMap<String, String>;

#[cfg(test)]
mod tests;
