//! The two ways of making one fault active.

pub mod marked;
pub mod rewrite;
