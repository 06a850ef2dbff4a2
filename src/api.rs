//! The library's public items. Each is a promise, so there are few: a job takes the flags of the
//! command, which are a promise already.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::analysis::{self, Analysis, OutputClasses};
use crate::domain::context::{Cancellation, Context};
use crate::domain::error::{Cause, Error};
use crate::domain::event::{Event, Events};
use crate::domain::parallel;
use crate::domain::verdict::Status;
use crate::{cli, jobs, store};

/// Runs jobs, one after another or from several threads at once.
///
/// A job needs helper processes, such as one that tidies up if your program is killed. They are
/// either your own program or the `seed` command.
#[derive(Clone, Debug)]
pub struct Seed {
    executable: PathBuf,
}

/// What `seed --app APP --out OUT` does: seeds faults, runs the tests, and writes the results.
pub struct Job<'a> {
    words: Vec<OsString>,
    on_event: Box<dyn Fn(Event) + Send + Sync + 'a>,
    cancellation: Cancellation,
}

/// A finished run.
pub struct Run {
    stored: store::Run,
    analysis: Analysis,
}

/// A row of `faults.csv`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// The same for the same fault in every run.
    pub id: String,
    /// The number of its class; None for a marker of unknown class.
    pub class: Option<u8>,
    /// Relative to the subject's folder.
    pub file: String,
    /// From 1; 0 if it is not known.
    pub line: usize,
    /// The code that the fault replaces.
    pub original: String,
    /// The code that it puts there.
    pub replacement: String,
    /// Whether any test reveals it.
    pub status: Status,
}

/// A row of `suites.csv`: one way of choosing tests, and the faults that it finds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suite {
    /// Such as `pairwise` or `ou-all`.
    pub name: String,
    /// The tests that were chosen, as positions in [`Run::tests`]. A suite of `--compare` may have
    /// others too, from outside the pool.
    pub tests: Vec<usize>,
    /// How many faults its tests reveal.
    pub found: usize,
    /// The mean of that over equally valid choices.
    pub expected: f64,
    /// How many faults every valid choice reveals, where that can be known.
    pub consistent: Option<usize>,
    /// How many faults as many random tests are expected to reveal.
    pub random: f64,
}

#[derive(Debug, thiserror::Error)]
enum JobError {
    #[error("{0}")]
    BadFlags(clap::Error),
    #[error(
        "--json, --verbose, --baseline, --fail-under and --annotations are about what the command prints; read the run instead"
    )]
    FlagForTheCommand,
}

impl Cause for JobError {}

impl Seed {
    /// Makes your own program the helper. Call this first in `main`: in a helper process it does the
    /// helper's work and exits. Where `main` is not yours, as in a test, use [`Seed::with_command`].
    pub fn init() -> Seed {
        if let Some(code) = cli::as_helper(&Vec::from_iter(std::env::args_os())) {
            std::process::exit(code.into());
        }
        Seed::with_command(std::env::current_exe().unwrap_or_default())
    }

    /// Makes the `seed` command at this path the helper. It must be of the same version as this library.
    pub fn with_command(path: impl AsRef<Path>) -> Seed {
        Seed {
            executable: std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into()),
        }
    }

    /// Returns when the job is done, has failed, or has been cancelled. It prints nothing.
    pub fn run(&self, job: Job) -> Result<Run, Error> {
        let flags = cli::arguments::Job::parse(job.words).map_err(JobError::BadFlags)?;
        if flags.printing.json
            || flags.printing.verbose
            || flags.fail_under.is_some()
            || flags.baseline.is_some()
            || flags.annotations.is_some()
        {
            return Err(JobError::FlagForTheCommand.into());
        }
        let context = Context {
            executable: self.executable.clone(),
            cancellation: job.cancellation,
        };
        let (settings, events) = (flags.settings()?, Events(&job.on_event));
        let done = parallel::with_large_stack(|| {
            jobs::run::run(&settings, flags.out.as_deref(), &context, events)
        })?;
        Ok(Run {
            stored: done.run,
            analysis: done.analysis,
        })
    }
}

impl<'a> Job<'a> {
    /// `app` is a built-in subject's name or a folder. The same `out` resumes an unfinished job.
    pub fn new(app: impl AsRef<Path>, out: impl AsRef<Path>) -> Job<'a> {
        let flag = |name: &str, value: &Path| [name.as_ref(), value.as_os_str()].join("=".as_ref());
        Job {
            words: vec![flag("--app", app.as_ref()), flag("--out", out.as_ref())],
            on_event: Box::new(|_| {}),
            cancellation: Cancellation::default(),
        }
    }

    /// Adds flags of `seed --help`, each word apart: `["--count", "50", "--first-kill"]`.
    pub fn args(mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Job<'a> {
        self.words.extend(words.into_iter().map(Into::into));
        self
    }

    /// Calls `listener` with each event, from whichever of the job's threads has it.
    pub fn on_event(mut self, listener: impl Fn(Event) + Send + Sync + 'a) -> Job<'a> {
        self.on_event = Box::new(listener);
        self
    }

    /// A handle by which this job can be stopped.
    pub fn cancellation(&self) -> Cancellation {
        self.cancellation.clone()
    }
}

impl Run {
    /// Reads the run in a folder that a job, the command or a study wrote. No test is run.
    pub fn load(out: impl AsRef<Path>) -> Result<Run, Error> {
        let stored = store::load(out.as_ref())?;
        Ok(Run {
            analysis: analysis::compare_suites(&stored, &OutputClasses::of(&stored.pool)),
            stored,
        })
    }

    /// The name of every test.
    pub fn tests(&self) -> Vec<&str> {
        self.stored
            .pool
            .tests
            .iter()
            .map(|test| &*test.name)
            .collect()
    }

    /// Every seeded fault.
    pub fn faults(&self) -> Vec<Fault> {
        let row = |store::Judged { fault, verdict }: &store::Judged| Fault {
            id: fault.id.clone(),
            class: fault.class.map(|class| class.number()),
            file: fault.place().file.clone(),
            line: fault.place().line,
            original: fault.place().original.clone(),
            replacement: fault.place().edit.replacement.clone(),
            status: verdict.status,
        };
        self.stored.faults.iter().map(row).collect()
    }

    /// `matrix[test][fault]` says whether that test reveals that fault, by their positions in
    /// [`Run::tests`] and [`Run::faults`]. None after `--first-kill`, which fills in no matrix.
    pub fn matrix(&self) -> Option<Vec<Vec<bool>>> {
        let columns = self.stored.matrix();
        let row = |test| {
            columns
                .iter()
                .map(|revealing| revealing.contains(test))
                .collect()
        };
        (!self.stored.first_kill).then(|| (0..self.stored.pool.tests.len()).map(row).collect())
    }

    /// Every suite that applies to the subject; none after `--first-kill`.
    pub fn suites(&self) -> Vec<Suite> {
        let row = |suite: &analysis::Suite| Suite {
            name: suite.suite.clone(),
            tests: suite.chosen.iter().map(|&test| test as usize).collect(),
            found: suite.found,
            expected: suite.expected,
            consistent: suite.consistent,
            random: suite.random,
        };
        self.analysis.suites.iter().map(row).collect()
    }
}
