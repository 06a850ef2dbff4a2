//! Builds one working copy, with the project's own build tool.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use regex::bytes::Regex;

use super::compiler::{self, Compilation, StandIns};
use super::files::{self, CMAKE_LISTS};
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::parallel;
use crate::judge::{Attempt, DoesNotBuild};
use crate::os::{CommandSpec, End, Finished};
use crate::subject::{Subject, Workdir};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// Where CMake builds, unless a `build` command says otherwise.
const CMAKE_FOLDER: &str = "build";

pub struct Build<'s> {
    pub workdir: Workdir<'s>,
    pub stand_ins: Arc<StandIns>,
    /// What the compiler's stand-in is told, besides to ignore warnings.
    pub env: Vec<(&'static str, PathBuf)>,
    /// The first build has shown its calls of the compiler, so a later one can be held to them.
    pub shows_calls: bool,
}

#[derive(Debug, thiserror::Error)]
enum BuildError {
    #[error(
        "{name} has no {CMAKE_LISTS} or Makefile, so seed.toml must say how it is built, as in `build = [\"cc\", \"-o\", \"app\", \"main.c\"]`"
    )]
    NoCommand { name: String },
    #[error(
        "the build did not compile {} again after it had changed, so a fault in it would go unseen. Have `build` in seed.toml rebuild what is out of date", file.display()
    )]
    Stale { file: PathBuf },
}

impl Cause for BuildError {
    fn kind(&self) -> ErrorKind {
        match self {
            BuildError::NoCommand { .. } => ErrorKind::Input,
            BuildError::Stale { .. } => ErrorKind::Subject,
        }
    }
}

impl<'s> Build<'s> {
    /// Makes a working copy, and builds the original in it. Also returns how each file was compiled.
    pub fn first(
        subject: &'s Subject,
        name: &str,
        stand_ins: Arc<StandIns>,
    ) -> Result<(Build<'s>, Vec<Compilation>)> {
        let mut build = Build {
            workdir: Workdir::create(subject, name, None)?,
            stand_ins,
            env: Vec::new(),
            shows_calls: false,
        };
        // The user's own objects may have been copied too.
        files::sources(&build.workdir.root()).try_for_each(|own| touch(&own))?;
        let (mut time, records) = (Duration::ZERO, build.workdir.fresh_folder("calls")?);
        for command in build.commands(true)? {
            let command = command.env("SEED_RECORDS", &records);
            let failed = |DoesNotBuild(message)| build.workdir.original_does_not_build(message);
            time += build.run(&command)?.map_err(failed)?;
        }
        build.workdir.limit_builds(time);
        let mut compilations = compiler::recorded(&records, &build.workdir.tree)?;
        build.shows_calls = !compilations.is_empty();
        if !build.shows_calls {
            compilations = compiler::listed(&build.workdir)?;
        }
        Ok((build, compilations))
    }

    /// Builds again, so that these sources are compiled. They go by the user's paths.
    pub fn again(&self, sources: &BTreeSet<&Path>) -> Result<Attempt<()>> {
        let (tree, mut missed) = (&self.workdir.tree, None);
        // Some versions of `make` tell times apart only by whole seconds.
        for wait in [0, 1100] {
            std::thread::sleep(Duration::from_millis(wait));
            (sources.iter()).try_for_each(|own| touch(&tree.path_of(own)))?;
            let records = self.workdir.fresh_folder("calls")?;
            for mut command in self.commands(false)? {
                command.env.extend(self.with_faults());
                if let Err(message) = self.run(&command.env("SEED_RECORDS", &records))? {
                    return Ok(Err(message));
                }
            }
            let compiled = compiler::recorded(&records, tree)?;
            let compiled = BTreeSet::from_iter(compiled.iter().map(|own| &*own.source));
            missed = sources.difference(&compiled).next().map(PathBuf::from);
            if missed.is_none() || !self.shows_calls {
                return Ok(Ok(()));
            }
        }
        let file = missed.unwrap_or_default();
        Err(BuildError::Stale { file }.into())
    }

    /// What a compiler needs that a build or a test starts. A fault may well cause a warning, which
    /// `-Werror` would make an error.
    pub fn with_faults(&self) -> Vec<(OsString, OsString)> {
        let own = self
            .env
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        let mut env = self.stand_ins.environment();
        env.extend(own.chain([("SEED_QUIET".into(), "1".into())]));
        env
    }

    fn commands(&self, is_first: bool) -> Result<Vec<CommandSpec>> {
        let (subject, root) = (self.workdir.subject, self.workdir.root());
        let command = |words: &[&str]| CommandSpec {
            env: self.stand_ins.environment(),
            ..CommandSpec::new(self.stand_ins.instead_of(words[0].as_ref()), &root)
                .args(&words[1..])
        };
        if let Some(words) = &subject.config.build {
            Ok(vec![command(&Vec::from_iter(
                words.iter().map(String::as_str),
            ))])
        } else if root.join(CMAKE_LISTS).is_file() {
            let jobs = parallel::processors().to_string();
            let configure = is_first.then(|| command(&["cmake", "-S", ".", "-B", CMAKE_FOLDER]));
            let build = command(&["cmake", "--build", CMAKE_FOLDER, "--parallel", &jobs]);
            Ok(configure.into_iter().chain([build]).collect())
        } else if MAKEFILES.iter().any(|name| root.join(name).is_file()) {
            Ok(vec![command(&["make"])])
        } else {
            let name = subject.name.clone();
            Err(BuildError::NoCommand { name }.into())
        }
    }

    /// Returns the time that it took.
    fn run(&self, command: &CommandSpec) -> Result<Attempt<Duration>> {
        static BLAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r":\d+:\d+: error: |undefined (reference|symbol)").expect("a valid pattern")
        });
        let blames_source =
            |own: &Finished| BLAME.is_match(&own.stderr) || BLAME.is_match(&own.stdout);
        let finished = self
            .workdir
            .run_build(&command.clone().env("LC_MESSAGES", "C"), blames_source)?;
        let message = match finished.end {
            _ if finished.succeeded() => return Ok(Ok(finished.time)),
            End::OutOfTime => Workdir::BUILD_TIMED_OUT.to_owned(),
            _ if BLAME.is_match(&finished.stderr) => finished.stderr_text(),
            _ => finished.stdout_text() + &finished.stderr_text(),
        };
        Ok(Err(DoesNotBuild(self.workdir.in_users_paths(&message))))
    }
}

/// The clock is finer than the file system's own stamps, so the file is then newer than any that is built.
fn touch(path: &Path) -> Result<()> {
    let file = File::open(path).at(path)?;
    file.set_modified(SystemTime::now()).at(path)
}
