//! The vocabulary that every other module shares.

pub mod coverage;
pub mod error;
pub mod event;
pub mod fault;
pub mod key;
pub mod parallel;
pub mod template;
pub mod test_set;
pub mod text;
