//! The vocabulary that every other module shares.

pub mod action;
pub mod context;
pub mod coverage;
pub mod edit;
pub mod error;
pub mod event;
pub mod fault;
pub mod file_name;
pub mod json;
pub mod key;
pub mod line_diff;
pub mod parallel;
pub mod share;
pub mod template;
pub mod test_set;
pub mod text;
pub mod unseeded;
pub mod verdict;
pub mod viability;
