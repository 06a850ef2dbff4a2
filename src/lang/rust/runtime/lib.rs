//! The crate that `seed` compiles with the subject's own toolchain and links into it as `__seed`.
//!
//! It is a crate of its own so that subjects with `no_std`, `forbid(unsafe_code)` or an old
//! edition can call it. It has no dependencies. `--cfg portable` leaves out its speed-ups for Linux,
//! and `--cfg switch_only` leaves out the driver of `call` units.

#![allow(
    dead_code,
    reason = "`protocol` and `wire` are shared with `seed`, which uses the rest"
)]

#[cfg(all(target_os = "linux", target_arch = "x86_64", not(portable)))]
mod cycle;
#[cfg(not(switch_only))]
pub mod driver;
#[cfg(all(target_os = "linux", target_env = "gnu", not(portable)))]
mod fork_server;
#[cfg(not(switch_only))]
pub mod programs;
#[path = "../../../os/protocol.rs"]
mod protocol;
#[cfg(not(switch_only))]
mod reports;
mod switch;
mod system;
#[cfg(not(switch_only))]
pub mod values;
#[cfg(not(switch_only))]
mod watchdog;
#[cfg(not(switch_only))]
mod wire;

pub use switch::{Once, branch, enter, hit, pick, slot, step};
