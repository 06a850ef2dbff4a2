//! What the judge needs from anything that runs tests.

use std::time::Duration;

use super::observation::Observation;
use super::worker::Worker;
use crate::domain::error::Result;
use crate::domain::event::Events;

/// The most standard output that a test may print.
pub const OUTPUT_CAP: usize = 16 << 20;

/// Runs one kind of test on one build of the subject. Each build has runners of its own, which can
/// run the tests that those of the first build found.
pub trait Runner: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    /// Finds its tests. This is asked only of a build in which no fault is active.
    fn tests(&self, worker: &Worker, events: Events) -> Result<Vec<TestCase>>;

    /// Called before each `run`, with the number of tests that `tests` found. Work that is done here
    /// is not timed.
    fn prepare(&self, _tests: usize) -> Result<()> {
        Ok(())
    }

    /// One observation for each task, in order. It may stop early, after at least one, and is then
    /// given the rest again, unless a server did not start. With [`Sharing::Nothing`] there is one task.
    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>>;

    /// Whether the test passes when it is run with the others of its unit, as its framework would.
    /// `all` has every test of this runner that is in the pool.
    fn passes_together(&self, _worker: &Worker, _task: Task, _all: &[Task]) -> Result<bool> {
        Ok(false)
    }
}

pub type Runners<'s> = Vec<Box<dyn Runner + 's>>;

#[derive(Clone, Copy)]
pub struct Capabilities {
    pub sharing: Sharing,
    /// Its tests take a compilation of their own with every build, so they are found and run as late
    /// as possible. Such runners come last.
    pub is_deferred: bool,
    /// One of its tests is soon run by itself, so more of those that reveal a fault are.
    pub isolates_cheaply: bool,
}

/// What the tests of one runner have in common.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Each is a process of its own.
    Nothing,
    /// They are calls, made one after another in one process unless [`Conditions::isolated`].
    Process,
    /// They are a framework's tests, run one after another in one process unless
    /// [`Conditions::isolated`]. The runner itself stops at a failure if [`Conditions::may_stop`].
    Session,
    /// They are requests to a server. If it `is_kept`, it answers one test after another unless
    /// [`Conditions::restarts`].
    Server { is_kept: bool },
    /// One command runs all of them.
    Command,
}

impl From<Sharing> for Capabilities {
    fn from(sharing: Sharing) -> Capabilities {
        Capabilities {
            sharing,
            is_deferred: false,
            isolates_cheaply: false,
        }
    }
}

#[derive(Clone)]
pub struct TestCase {
    pub name: String,
    pub unit: String,
    /// None for one of the subject's own tests, which passes or fails.
    pub row: Option<Row>,
}

impl TestCase {
    /// A row of the same unit that is in no model. `values` has a zero between each two.
    pub fn with_values(&self, values: String) -> TestCase {
        TestCase {
            name: values,
            unit: self.unit.clone(),
            row: self.row.map(|row| Row {
                frame: Row::MADE_UP,
                ..row
            }),
        }
    }
}

/// The positions of a unit in `seed.toml`, and of one of its frames.
#[derive(Clone, Copy)]
pub struct Row {
    pub unit: usize,
    pub frame: usize,
}

impl Row {
    /// The frame of a row whose values are in its name.
    pub const MADE_UP: usize = usize::MAX;
}

/// One test to run.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub test: &'a TestCase,
    /// Among those that its runner found.
    pub position: usize,
    /// All of those, whether or not they are run now.
    pub found: &'a [TestCase],
    pub limits: TestLimits,
}

#[derive(Clone, Copy, Debug)]
pub struct TestLimits {
    pub time: Duration,
    pub memory: u64,
    /// Calls and turns of loops, which instrumented code counts.
    pub steps: u64,
    /// How long a server takes on the original to start and answer its first test.
    pub start: Duration,
}

impl TestLimits {
    pub const ON_THE_ORIGINAL: TestLimits = TestLimits {
        time: Duration::from_secs(600),
        memory: u64::MAX,
        steps: u64::MAX,
        start: Duration::ZERO,
    };
}

/// What holds for every test of one pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// The fault to switch on; 0 for none.
    pub slot: u32,
    /// How many regions to record reach for.
    pub regions: usize,
    /// Each call gets a process of its own.
    pub isolated: bool,
    /// Each web test gets a server of its own.
    pub restarts: bool,
    /// No other worker runs the same test meanwhile.
    pub alone: bool,
    /// The caller will probably stop before the last test.
    pub may_stop: bool,
    /// No fault is active, so a server that does not start is an error and not a detection.
    pub is_original: bool,
    pub purpose: Purpose,
    /// If programs may be forked rather than loaded: the generation of the working copy's files.
    pub forks: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Verdict,
    /// Logs are read too, and the user's masks are left off.
    Errors,
    /// Each test's lcov file is read.
    Lcov,
    /// Nothing that is seen counts until it is seen again, so calls need not be kept apart.
    Search,
}
