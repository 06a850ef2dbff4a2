//! Speed-ups for Linux: pidfd, a process's own list of its children, and inotify.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use procfs::process::Process;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::portable::Portable;
use super::{FileWatch, Platform, Sample};

pub struct Linux;

impl Platform for Linux {
    fn exit_signal(&self, child: Pid) -> io::Result<OwnedFd> {
        pidfd_open(child, PidfdFlags::empty()).or_else(|_| Portable.exit_signal(child))
    }

    /// Follows each thread's list of children, which is quicker than reading every process.
    fn sample(&self, leader: Pid) -> Sample {
        static LISTS_CHILDREN: LazyLock<bool> = LazyLock::new(|| {
            let own = Process::myself().and_then(|own| own.task_main_thread());
            own.is_ok_and(|thread| thread.children().is_ok())
        });
        if !*LISTS_CHILDREN {
            return Portable.sample(leader);
        }
        let mut sample = Sample {
            is_runnable: Some(false),
            ..Sample::default()
        };
        let mut due = vec![leader.as_raw_nonzero().get()];
        while let Some(process) = due.pop() {
            // It may exit at any point.
            let _ = add_process(process, &mut sample, &mut due);
        }
        sample
    }

    fn watch_files(&self) -> Option<Box<dyn FileWatch>> {
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
        Some(Box::new(Inotify(queue)))
    }

    fn has_runtime_speed_ups(&self) -> bool {
        true
    }
}

fn add_process(id: i32, sample: &mut Sample, children: &mut Vec<i32>) -> procfs::ProcResult<()> {
    let process = Process::new(id)?;
    let stat = process.stat()?;
    let ticks = stat.utime + stat.stime + (stat.cutime + stat.cstime) as u64;
    sample.cpu += Duration::from_secs(ticks) / procfs::ticks_per_second() as u32;
    sample.resident_bytes += stat.rss * procfs::page_size();
    for thread in process.tasks()?.flatten() {
        if thread
            .stat()
            .is_ok_and(|stat| matches!(stat.state, 'R' | 'D'))
        {
            sample.is_runnable = Some(true);
        }
        let own = thread.children().unwrap_or_default();
        children.extend(own.into_iter().map(|child| child as i32));
    }
    Ok(())
}

struct Inotify(OwnedFd);

impl FileWatch for Inotify {
    fn add(&self, path: &Path) -> bool {
        let changes = WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::DELETE_SELF
            | WatchFlags::MOVE
            | WatchFlags::MOVE_SELF;
        inotify::add_watch(&self.0, path, changes).is_ok()
    }

    fn has_changes(&self) -> bool {
        rustix::io::ioctl_fionread(&self.0) != Ok(0)
    }

    fn reset(&self) {
        while rustix::io::read(&self.0, &mut [0; 1 << 14]).is_ok() {}
    }
}
