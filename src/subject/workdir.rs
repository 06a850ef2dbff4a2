//! A working copy of the subject, in which it is built and tested.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use walkdir::WalkDir;

use super::isolation::Isolation;
use super::snapshot::{BuildOutput, Snapshot};
use super::{Subject, Tree};
use crate::domain::error::{COPY_ADVICE, Cause, Error, ErrorKind, Result};
use crate::os::{CommandSpec, End, Finished, Limits, files};

/// A build may take this many times as long as the first, plus a floor. Only a fault that makes the
/// compiler loop should come near that.
const BUILD_FACTOR: u32 = 20;
const BUILD_FLOOR: Duration = Duration::from_secs(60);

const LEAST_ROOM: u64 = 1 << 20;

/// Its clones are the same copy.
#[derive(Clone)]
pub struct Workdir<'s> {
    pub subject: &'s Subject,
    /// For files that are no part of the copy.
    pub folder: PathBuf,
    pub tree: Tree,
    pub isolation: Arc<Isolation>,
    pub build_limits: Limits,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{name} does not build, even with no fault seeded. Fix this first:\n\n{message}\n\n{COPY_ADVICE}"
)]
struct OriginalDoesNotBuild {
    name: String,
    message: String,
}

impl Cause for OriginalDoesNotBuild {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{}: a build was killed, twice. If the machine is short of memory, lower --jobs; then run the same command to go on from here", program.display())]
struct BuildKilled {
    program: PathBuf,
}

impl Cause for BuildKilled {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

impl<'s> Workdir<'s> {
    /// Stands for the compiler's message.
    pub const BUILD_TIMED_OUT: &'static str = "the build did not finish in time";

    /// `build_output` goes by the user's path.
    pub fn create(
        subject: &'s Subject,
        name: &str,
        build_output: Option<BuildOutput>,
    ) -> Result<Workdir<'s>> {
        let folder = subject.scratch.folder(name)?;
        let tree = subject.copy_to(folder.join("tree"))?;
        let snapshot = Snapshot::new(
            tree.clone(),
            subject.pristine.clone(),
            Tree {
                top: folder.join("spares"),
            },
            build_output.map(|own| BuildOutput {
                folder: tree.path_of(&own.folder),
                ..own
            }),
            subject.supervisor().platform,
        );
        Ok(Workdir {
            subject,
            folder,
            tree,
            isolation: Arc::new(Isolation::new(snapshot)),
            build_limits: Limits::NONE,
        })
    }

    /// The subject's folder in this copy.
    pub fn root(&self) -> PathBuf {
        self.tree.path_of(&self.subject.root)
    }

    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        self.subject.write(&self.tree, file, text)
    }

    /// An empty folder of this name.
    pub fn fresh_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        files::recreate_folder(&folder).map(|()| folder)
    }

    pub fn run(&self, spec: &CommandSpec, limits: Limits) -> Result<Finished> {
        self.subject.supervisor().run(spec, limits)
    }

    /// Limits later builds, given the time that the first took.
    pub fn limit_builds(&mut self, first: Duration) {
        self.build_limits = build_limits(first);
    }

    /// Runs a step of a build. `blames_source` says that its failure points at a place in the source.
    /// Any other failure may be the machine's, which says nothing about a fault: the step is tried once
    /// more, and it is an error if it was killed or the disk is short of room.
    pub fn run_build(
        &self,
        spec: &CommandSpec,
        blames_source: impl Fn(&Finished) -> bool,
    ) -> Result<Finished> {
        let is_settled = |finished: &Finished| {
            finished.succeeded() || finished.end == End::OutOfTime || blames_source(finished)
        };
        let first = self.run(spec, self.build_limits)?;
        if is_settled(&first) {
            return Ok(first);
        }
        files::remove(&self.killed_file());
        let again = self.run(spec, self.build_limits)?;
        if !is_settled(&again) {
            self.require_room()?;
            if again.was_killed() || self.killed_file().exists() {
                return Err(BuildKilled {
                    program: spec.program.clone().into(),
                }
                .into());
            }
        }
        Ok(again)
    }

    /// A wrapper around a compiler creates this file to say that the compiler was killed.
    pub fn killed_file(&self) -> PathBuf {
        self.folder.join("killed")
    }

    /// Fails unless the disk has room to write the copy's largest file again. A tool that ran out of
    /// room may have removed what it had written.
    pub fn require_room(&self) -> Result<()> {
        let files = WalkDir::new(&self.tree.top).into_iter().flatten();
        let largest = files
            .filter_map(|file| Some(file.metadata().ok()?.len()))
            .max();
        files::require_room(&self.folder, largest.unwrap_or(0).max(LEAST_ROOM))
    }

    /// The error for a failed build with no fault in it.
    pub fn original_does_not_build(&self, message: String) -> Error {
        let name = self.subject.name.clone();
        OriginalDoesNotBuild { name, message }.into()
    }

    /// Rewrites paths in this copy to the ones that the user knows.
    pub fn in_users_paths(&self, text: &str) -> String {
        text.replace(&*self.tree.top.to_string_lossy(), "")
    }
}

fn build_limits(first: Duration) -> Limits {
    Limits::of_time(BUILD_FLOOR + first * BUILD_FACTOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_may_take_a_minute_and_twenty_times_the_first() {
        assert_eq!(
            build_limits(Duration::from_secs(3)).time,
            Duration::from_secs(120)
        );
    }
}
