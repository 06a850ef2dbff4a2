//! The driver's reports on their way to their file. They gather in memory that the child shares
//! with its parent, since a write for each would cost as much as a quick call, and the child may
//! be killed at any time.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::system;

const BUFFER_BYTES: usize = 1 << 16;

pub struct Reports {
    file: File,
    progress: &'static Progress,
    /// What has been reported and not written. The parent touches it only when there is no child.
    buffer: &'static mut [u8; BUFFER_BYTES],
}

struct Progress {
    row: AtomicUsize,
    reported: AtomicUsize,
    written: AtomicUsize,
}

impl Reports {
    pub fn new(file: File) -> io::Result<Reports> {
        // SAFETY: both are valid when zeroed, and are never unmapped.
        let (progress, buffer) = unsafe { (&*shared()?, &mut *shared()?) };
        Ok(Reports {
            file,
            progress,
            buffer,
        })
    }

    /// The row that is being run.
    pub fn row(&self) -> usize {
        self.progress.row.load(Acquire)
    }

    pub fn set_row(&self, row: usize) {
        self.progress.row.store(row, Release);
    }

    pub fn add(&mut self, report: &[u8]) -> io::Result<()> {
        let start = self.progress.reported.load(Acquire);
        let end = start + report.len();
        if self.waiting() + report.len() > BUFFER_BYTES {
            self.flush()?;
        }
        let waiting = self.waiting();
        match self.buffer.get_mut(waiting..waiting + report.len()) {
            Some(room) => room.copy_from_slice(report),
            None => {
                self.file.write_all_at(report, start as u64)?;
                self.progress.written.store(end, Release);
            }
        }
        self.progress.reported.store(end, Release);
        Ok(())
    }

    /// Also cuts off any report that a killed child had begun to write.
    pub fn flush(&mut self) -> io::Result<()> {
        let (end, waiting) = (self.progress.reported.load(Acquire), self.waiting());
        self.file
            .write_all_at(&self.buffer[..waiting], (end - waiting) as u64)?;
        self.progress.written.store(end, Release);
        self.file.set_len(end as u64)
    }

    fn waiting(&self) -> usize {
        let Progress {
            reported, written, ..
        } = self.progress;
        reported.load(Acquire).saturating_sub(written.load(Acquire))
    }
}

fn shared<T>() -> io::Result<*mut T> {
    let (access, flags) = (
        system::PROT_READ_WRITE,
        system::MAP_SHARED | system::MAP_ANONYMOUS,
    );
    // SAFETY: a new mapping takes the place of nothing.
    match unsafe { system::mmap(std::ptr::null_mut(), size_of::<T>(), access, flags, -1, 0) } {
        failed if failed as isize == -1 => Err(io::Error::last_os_error()),
        mapped => Ok(mapped.cast()),
    }
}
