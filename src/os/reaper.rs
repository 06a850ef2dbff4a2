//! A second process that outlives a job by a moment, to end the job's children and remove its
//! scratch folder even after SIGKILL.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Signal, getpgid, kill_process, kill_process_group};

use super::{files, platform};
use crate::domain::error::{At, Result};

/// The name under which `seed` acts as the reaper.
pub const NAME: &str = "seed-reaper";

/// Dropping it has the same effect as being killed.
pub struct Reaper(Child);

impl Reaper {
    /// It will end every process that has the variable `tag` in its environment.
    pub fn start(executable: &Path, tag: &str, scratch: &Path) -> Result<Reaper> {
        let mut command = Command::new(executable);
        command.arg0(NAME).arg(tag).arg(scratch).process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.spawn().map(Reaper).at(executable)
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        let _ = self.0.wait();
    }
}

/// The reaper's `main`. It acts once its standard input is closed.
pub fn serve(tag: &str, scratch: &Path) -> io::Result<()> {
    // A scheduler or CI runner may signal every process of a job, this one too.
    let _ = ctrlc::set_handler(|| {});
    io::copy(&mut io::stdin(), &mut io::sink())?;
    for _ in 0..100 {
        // A process between fork and exec shows no tag yet, so look again while files remain.
        if !kill_tagged(tag) && files::remove(scratch) && !kill_tagged(tag) {
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Says whether there were any.
fn kill_tagged(tag: &str) -> bool {
    let tagged = platform::processes_with(&format!("{tag}=1"));
    for &pid in &tagged {
        // Its group holds those of its children that cleared their environment.
        if getpgid(Some(pid)) == Ok(pid) {
            let _ = kill_process_group(pid, Signal::KILL);
        }
        let _ = kill_process(pid, Signal::KILL);
    }
    !tagged.is_empty()
}
