//! The few things that a system may do faster in a way of its own.
//!
//! [`portable`] works on any POSIX system. Every method of `linux` falls back on it where the system
//! refuses a call, as a container or a cluster may.

#[cfg(target_os = "linux")]
mod linux;
mod portable;

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

pub(super) use portable::processes_with;
use rustix::process::Pid;

/// Set to anything but `0`, this turns every speed-up off.
const PORTABLE_VARIABLE: &str = "SEED_PORTABLE";

/// The fastest first.
pub const ALL: &[&dyn Platform] = &[
    #[cfg(target_os = "linux")]
    &linux::Linux,
    &portable::Portable,
];

pub fn chosen() -> &'static dyn Platform {
    match std::env::var_os(PORTABLE_VARIABLE) {
        Some(value) if !value.is_empty() && value != "0" => &portable::Portable,
        _ => ALL[0],
    }
}

pub trait Platform: Sync {
    /// Becomes readable when the child exits. The child is not reaped.
    fn exit_signal(&self, child: Pid) -> io::Result<OwnedFd>;

    /// Of a process and its descendants.
    fn sample(&self, leader: Pid) -> Sample;

    /// None if changes can be found only by looking at every file.
    fn watch_files(&self) -> Option<Box<dyn FileWatch>>;

    /// Whether instrumented code may act as a fork server, and try to prove a loop endless.
    fn has_runtime_speed_ups(&self) -> bool;
}

/// What some processes have used so far, and what they are doing now.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub cpu: Duration,
    pub resident_bytes: u64,
    /// Whether any of them is running or queueing for a processor; None if the system does not say.
    pub is_runnable: Option<bool>,
}

pub trait FileWatch: Send + Sync {
    /// Watches a file, or a folder and its entries. Says whether that was allowed.
    fn add(&self, path: &Path) -> bool;

    /// Whether anything watched may have changed since the last [`FileWatch::reset`].
    fn has_changes(&self) -> bool;

    fn reset(&self);
}
