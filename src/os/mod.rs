//! Processes, limits and files. All of it works on any POSIX system; `platform` adds speed-ups.

mod clock;
mod command;
pub mod control;
mod coprocess;
mod daemon;
pub mod files;
mod fork_server;
mod fork_server_pool;
mod pipes;
pub mod platform;
mod port;
#[allow(dead_code, reason = "shared with the runtime, which uses the rest")]
pub mod protocol;
pub mod reaper;
mod supervisor;
mod usage;

pub use clock::Minute;
pub use command::{CommandSpec, End, Finished, Limits, is_kill};
pub use coprocess::{Coprocess, Received};
pub use daemon::Daemon;
pub use fork_server_pool::ForkServerPool;
pub use port::{LOOPBACK, Port};
pub use supervisor::Supervisor;

/// Many faults crash, and none of them should leave a core file. Children inherit the limit.
pub fn forbid_core_dumps() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    let mut limit = getrlimit(Resource::Core);
    limit.current = Some(0);
    let _ = setrlimit(Resource::Core, limit);
}
