//! The languages that `seed` can seed, a folder each.

pub mod rust;
