//! What works on any POSIX system.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use itertools::Itertools;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{FileWatch, Platform, Sample};

pub struct Portable;

impl Platform for Portable {
    fn exit_signal(&self, child: Pid) -> io::Result<OwnedFd> {
        let (signal, held) = io::pipe()?;
        std::thread::Builder::new().spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = retry_on_intr(|| waitid(WaitId::Pid(child), options));
            drop(held);
        })?;
        Ok(signal.into())
    }

    /// The time of descendants that have exited is not seen.
    fn sample(&self, leader: Pid) -> Sample {
        let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory();
        let Some(system) = all_processes(wanted.with_tasks()) else {
            return Sample::default();
        };
        // Where threads are listed at all, they are listed as children of their process.
        let all = system.processes().values();
        let children = all.into_group_map_by(|process| process.parent());
        let leader = sysinfo::Pid::from_u32(leader.as_raw_nonzero().get() as u32);
        let mut due: Vec<&Process> = Vec::from_iter(system.process(leader));
        let (mut sample, mut is_runnable) = (Sample::default(), false);
        while let Some(process) = due.pop() {
            due.extend(children.get(&Some(process.pid())).into_iter().flatten());
            is_runnable |= matches!(
                process.status(),
                ProcessStatus::Run | ProcessStatus::UninterruptibleDiskSleep
            );
            if process.thread_kind().is_none() {
                sample.cpu += Duration::from_millis(process.accumulated_cpu_time());
                sample.resident_bytes += process.memory();
            }
        }
        // On macOS a process that sleeps may be reported as running.
        sample.is_runnable = Some(is_runnable).filter(|_| !cfg!(target_os = "macos"));
        sample
    }

    fn watch_files(&self) -> Option<Box<dyn FileWatch>> {
        None
    }

    fn has_runtime_speed_ups(&self) -> bool {
        false
    }
}

/// None on a system whose processes cannot be listed.
fn all_processes(wanted: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    Some(system)
}

/// The processes that have this `NAME=value` in their environment.
pub fn processes_with(variable: &str) -> Vec<Pid> {
    let system = all_processes(
        ProcessRefreshKind::nothing()
            .without_tasks()
            .with_environ(UpdateKind::Always),
    );
    let all = system.iter().flat_map(|system| system.processes().values());
    all.filter(|process| process.environ().iter().any(|own| own == variable))
        .filter_map(|process| Pid::from_raw(process.pid().as_u32() as i32))
        .collect()
}
