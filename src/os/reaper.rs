//! A second process that outlives `seed` by a moment, to end its children and remove its
//! scratch folder even after SIGKILL.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use rustix::process::{Pid, Signal, getpgid, kill_process, kill_process_group};

use crate::domain::error::{At, Result};
use crate::domain::parallel::lock;

/// The name under which `seed` acts as the reaper.
pub const NAME: &str = "seed-reaper";

/// A variable that every descendant of this run has in its environment.
pub fn tag() -> &'static str {
    static TAG: LazyLock<String> = LazyLock::new(|| {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        format!("SEED_RUN_{}_{}", std::process::id(), now.as_nanos())
    });
    &TAG
}

/// Every child's `TMPDIR`, inside the scratch folder: a compiler that is killed does not tidy up.
static TEMPORARY: Mutex<Option<PathBuf>> = Mutex::new(None);

pub fn temporary() -> Option<PathBuf> {
    lock(&TEMPORARY).clone()
}

/// It ends every child of this process, so there is one at a time.
pub struct Reaper(Child);

impl Reaper {
    pub fn start(scratch: &Path) -> Result<Reaper> {
        let own = std::env::current_exe().at(NAME)?;
        let mut command = Command::new(&own);
        command.arg0(NAME).arg(tag()).arg(scratch).process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let reaper = Reaper(command.spawn().at(&own)?);
        let temporary = scratch.join("tmp");
        fs::create_dir_all(&temporary).at(&temporary)?;
        *lock(&TEMPORARY) = Some(temporary);
        Ok(reaper)
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        // Waiting closes its input, as our death would.
        let _ = self.0.wait();
        *lock(&TEMPORARY) = None;
    }
}

/// The reaper's whole life.
pub fn serve(tag: &str, scratch: &Path) -> io::Result<()> {
    // A scheduler or CI runner may signal every process of a job, this one too.
    super::catch_interrupts();
    io::copy(&mut io::stdin(), &mut io::sink())?;
    for _ in 0..100 {
        // A process between fork and exec shows no tag yet, so look again while files remain.
        if !kill_tagged(tag)? && remove(scratch) && !kill_tagged(tag)? {
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Removes a folder, even one in which a test has left read-only folders.
pub fn remove(folder: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    if fs::remove_dir_all(folder).is_err() {
        for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
            if entry.file_type().is_dir() {
                let _ = fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o700));
            }
        }
        let _ = fs::remove_dir_all(folder);
    }
    !folder.exists()
}

/// Says whether there were any.
fn kill_tagged(tag: &str) -> io::Result<bool> {
    let entry = format!("{tag}=1");
    let mut found = false;
    for process in fs::read_dir("/proc")?.flatten() {
        let number = process
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok());
        let Some(pid) = number.and_then(Pid::from_raw) else {
            continue;
        };
        let environment = fs::read(process.path().join("environ")).unwrap_or_default();
        if environment
            .split(|&byte| byte == 0)
            .any(|e| e == entry.as_bytes())
        {
            found = true;
            // Its group holds those of its children that cleared their environment.
            if getpgid(Some(pid)) == Ok(pid) {
                let _ = kill_process_group(pid, Signal::KILL);
            }
            let _ = kill_process(pid, Signal::KILL);
        }
    }
    Ok(found)
}
