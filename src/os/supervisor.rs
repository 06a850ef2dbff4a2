//! Starts a job's child processes: each in a process group of its own, under limits, and gone when
//! the job is.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Instant;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::command::{CommandSpec, End, Finished, Limits};
use super::pipes::Pipes;
use super::platform::{self, Platform};
use super::protocol::CONTROL_VARIABLE;
use super::usage::Usage;
use crate::domain::context::Cancellation;
use crate::domain::error::{self, At, Cause, ErrorKind, Result};

#[derive(Clone)]
pub struct Supervisor {
    pub cancellation: Cancellation,
    pub platform: &'static dyn Platform,
    /// Added to the environment of every child.
    env: Vec<(String, PathBuf)>,
    /// Holds a link from each test's process group to its control file.
    groups: Option<PathBuf>,
}

/// The leader of a process group. Dropping it ends the whole group.
pub(super) struct Child {
    handle: duct::Handle,
    pub leader: Pid,
    link: Option<PathBuf>,
    has_ended: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {}", program.display(), cannot_start(source))]
struct CannotStart {
    program: PathBuf,
    source: io::Error,
}

impl Cause for CannotStart {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

fn cannot_start(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such program; is it installed and on the PATH?".to_owned(),
        io::ErrorKind::PermissionDenied => format!(
            "{error}. Make it executable (`chmod +x`); if it is in scratch space, set TMPDIR to a folder that is not mounted `noexec`"
        ),
        _ => format!("{error}{}", error::advice(error)),
    }
}

impl Supervisor {
    pub fn new(cancellation: &Cancellation) -> Supervisor {
        Supervisor {
            cancellation: cancellation.clone(),
            platform: platform::chosen(),
            env: Vec::new(),
            groups: None,
        }
    }

    /// Its children keep their temporary files in `scratch`, since one that is killed does not tidy
    /// up; and they carry the variable `tag`, by which the reaper finds them.
    pub fn in_scratch(self, scratch: &Path, tag: &str) -> Result<Supervisor> {
        let [temporary, groups] = ["tmp", "groups"].map(|name| scratch.join(name));
        for folder in [&temporary, &groups] {
            fs::create_dir_all(folder).at(folder)?;
        }
        Ok(Supervisor {
            env: vec![("TMPDIR".into(), temporary), (tag.into(), "1".into())],
            groups: Some(groups),
            ..self
        })
    }

    /// Where instrumented code looks for its control file if its environment has been cleared.
    pub fn groups(&self) -> Option<&Path> {
        self.groups.as_deref()
    }

    pub fn run(&self, spec: &CommandSpec, limits: Limits) -> Result<Finished> {
        let (pipes, ends) = Pipes::new().at(&spec.program)?;
        self.supervise(spec, &pipes, ends, limits)
    }

    /// Sends both output streams to a new file, to which others may append meanwhile.
    pub fn run_logged(&self, spec: &CommandSpec, log: &Path, limits: Limits) -> Result<Finished> {
        let (pipes, _) = Pipes::new().at(&spec.program)?;
        self.supervise(spec, &pipes, new_log(log)?, limits)
    }

    fn supervise(
        &self,
        spec: &CommandSpec,
        pipes: &Pipes,
        ends: [OwnedFd; 2],
        limits: Limits,
    ) -> Result<Finished> {
        let started = Instant::now();
        let child = self.spawn(spec, None, ends)?;
        let watched = self.platform.exit_signal(child.leader).and_then(|exit| {
            let usage = Usage::new(self.platform, child.leader, started);
            pipes.watch(exit.as_fd(), usage, limits, &self.cancellation)
        });
        let status = child.end();
        // What a child did while it was being interrupted says nothing about the subject.
        self.cancellation.check()?;
        let (status, watched) = (status.at(&spec.program)?, watched.at(&spec.program)?);
        let end = watched.limit_passed.unwrap_or(End::Exited(status));
        Ok(watched.finished(end))
    }

    pub(super) fn spawn(
        &self,
        spec: &CommandSpec,
        stdin: Option<OwnedFd>,
        [stdout, stderr]: [OwnedFd; 2],
    ) -> Result<Child> {
        self.cancellation.check()?;
        let (dir, common, own) = (spec.dir.clone(), self.env.clone(), spec.env.clone());
        let command = duct::cmd(spec.located(), &spec.args);
        let command = stdin
            .map_or_else(|| command.stdin_null(), |stdin| command.stdin_file(stdin))
            .stdout_file(stdout)
            .stderr_file(stderr)
            .unchecked()
            .before_spawn(move |command| {
                command.current_dir(&dir).process_group(0);
                // `make` takes this on trust, and ours may be the user's own folder.
                command.env("PWD", std::path::absolute(&dir)?);
                command.envs(common.clone()).envs(own.clone());
                // A backtrace costs a thousand times as much as the panic that asks for it.
                command.env_remove("RUST_BACKTRACE");
                Ok(())
            });
        let control = spec.env.iter().rfind(|(name, _)| name == CONTROL_VARIABLE);
        let linked = self.groups().zip(control.map(|(_, file)| file));
        // The runtime locks the folder before it looks, so it cannot miss a link that is on its way.
        let lock = linked.and_then(|(groups, _)| File::open(groups).ok());
        lock.iter().for_each(|lock| _ = lock.lock_shared());
        let handle = command.start().map_err(|source| CannotStart {
            program: spec.program.clone().into(),
            source,
        })?;
        let number = handle.pids()[0];
        let mut child = Child {
            handle,
            leader: Pid::from_raw(number as i32).expect("a child's id is positive"),
            link: None,
            has_ended: false,
        };
        if let Some((groups, control)) = linked {
            let link = child.link.insert(groups.join(number.to_string()));
            symlink(control, &link).at(link)?;
        }
        // A child that another thread is starting may share the open folder, so closing is not enough.
        lock.iter().for_each(|lock| _ = lock.unlock());
        Ok(child)
    }
}

/// Both output streams of a child, open to append to a new file.
pub(super) fn new_log(log: &Path) -> Result<[OwnedFd; 2]> {
    File::create(log).at(log)?;
    let open = || File::options().append(true).open(log).at(log);
    Ok([open()?.into(), open()?.into()])
}

impl Child {
    /// It is not reaped, so that the group's number stays ours.
    pub fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(self.leader), options), Ok(None))
    }

    pub fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.leader, signal);
    }

    /// The leader must not have been reaped, or the group's number could be another's by now.
    fn kill(&mut self) -> io::Result<ExitStatus> {
        self.signal(Signal::KILL);
        self.link.iter().for_each(|link| _ = fs::remove_file(link));
        self.has_ended = true;
        Ok(self.handle.wait()?.status)
    }

    fn end(mut self) -> io::Result<ExitStatus> {
        self.kill()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.has_ended {
            let _ = self.kill();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The script's result on each platform.
    fn shell(script: &str, limits: Limits) -> impl Iterator<Item = Finished> {
        let spec = CommandSpec::new("sh", "/").args(["-c", script]);
        platform::ALL.iter().map(move |&platform| {
            let supervisor = Supervisor {
                platform,
                ..Supervisor::new(&Cancellation::default())
            };
            supervisor.run(&spec, limits).unwrap()
        })
    }

    #[test]
    fn output_and_status_are_collected() {
        for finished in shell("echo out; echo err >&2; exit 3", Limits::NONE) {
            assert_eq!(
                (finished.stdout_text(), finished.stderr_text()),
                ("out\n".into(), "err".into())
            );
            assert_eq!(finished.code(), Some(3));
        }
    }

    #[test]
    fn a_child_is_told_its_own_folder() {
        let spec = CommandSpec::new("printenv", "/").args(["PWD"]);
        let finished = Supervisor::new(&Cancellation::default()).run(&spec, Limits::NONE);
        assert_eq!(finished.unwrap().stdout_text(), "/\n");
    }

    #[test]
    fn spinning_sleeping_and_flooding_all_run_out_of_time() {
        let limits = Limits {
            output: 10,
            ..Limits::of_time(Duration::from_millis(50))
        };
        for script in ["while :; do :; done", "sleep 600; :", "yes"] {
            for finished in shell(script, limits) {
                assert_eq!(finished.end, End::OutOfTime, "{script}");
                assert!(finished.stdout.len() <= 10);
            }
        }
    }

    #[test]
    fn a_grandchild_that_hoards_memory_is_stopped() {
        let limits = Limits {
            memory: 50 << 20,
            ..Limits::NONE
        };
        for finished in shell("head -c 2000000000 /dev/zero | tail; :", limits) {
            assert_eq!(finished.end, End::OutOfMemory);
        }
    }

    #[test]
    fn what_a_child_leaves_behind_is_killed() {
        for finished in shell("sleep 600 & echo $!", Limits::NONE) {
            let command_line = format!("/proc/{}/cmdline", finished.stdout_text().trim());
            let is_gone = || fs::read(&command_line).unwrap_or_default().is_empty();
            let mut patience = (0..1000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
            assert!(patience.any(|_| is_gone()));
        }
    }

    #[test]
    fn a_program_that_cannot_be_started_is_named_with_a_remedy() {
        let supervisor = Supervisor::new(&Cancellation::default());
        for (program, remedy) in [("no-such-tool", "on the PATH"), ("/etc/passwd", "chmod +x")] {
            let spec = CommandSpec::new(program, "/");
            let error = supervisor.run(&spec, Limits::NONE).unwrap_err();
            let text = error.to_string();
            assert!(text.starts_with(program) && text.contains(remedy), "{text}");
            assert_eq!(error.kind(), ErrorKind::Machine);
        }
    }
}
