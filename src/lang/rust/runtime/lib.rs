//! The crate that `seed` compiles with the subject's own toolchain and links into it as `__seed`.
//!
//! It is a crate of its own so that subjects with `no_std`, `forbid(unsafe_code)` or an old
//! edition can call it. It has no dependencies.

#![allow(
    dead_code,
    reason = "`wire` is shared with `seed`, which uses its other half"
)]

#[cfg(target_arch = "x86_64")]
mod cycle;
#[cfg(not(switch_only))]
pub mod driver;
#[cfg(target_env = "gnu")]
mod fork_server;
#[cfg(not(switch_only))]
mod reports;
mod switch;
mod system;
#[cfg(not(switch_only))]
pub mod values;
mod wire;

pub use switch::{Once, branch, enter, hit, pick, slot, step};
