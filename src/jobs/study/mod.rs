//! Runs a study: its shards, here or on Slurm, and their merge.

pub mod merge;
pub mod shards;
pub mod slurm;
