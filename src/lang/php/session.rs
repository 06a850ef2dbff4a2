//! One start of PHPUnit, which loads the tests and then forks to run some. `runtime/Session.php` is
//! the other side.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use crate::domain::error::Result;
use crate::judge::{Conditions, Ending, TestLimits, Worker};
use crate::os::control::Trace;
use crate::os::{CommandSpec, Coprocess, End, Limits, Received};
use crate::runners::process;

/// Under a fault, loading may take this many times as long as at first, plus a floor.
const LOAD_FACTOR: u32 = 10;
const LOAD_FLOOR: Duration = Duration::from_secs(2);
/// Keeps our socket from tests that read their input, and says how PHP ended.
const SHELL: &str = r#""$@" 3<&0 </dev/null; echo "{\"gone\": $?}" >&0"#;
const PRINTED_KEPT: usize = 4 << 10;

/// What all sessions share.
pub struct Launch {
    /// The folder of the runtime's files.
    pub runtime: PathBuf,
    /// A session serves only once: PHP cannot fork, or a fork that ends takes away what later ones
    /// need, such as a connection that the bootstrap has opened.
    pub restarts: AtomicBool,
    load_time: OnceLock<Duration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Loaded {
        tests: Vec<String>,
        forks: bool,
    },
    Started(String),
    Failed(String, String),
    /// It was skipped, risky or warned of, and PHPUnit's settings say whether that is a failure.
    Doubtful(String),
    Ended(String),
    /// The last test, and what follows it, has run.
    Done,
    Exited(i32),
    Gone(i32),
}

pub struct Session<'a> {
    process: Coprocess,
    launch: &'a Launch,
    worker: &'a Worker,
    conditions: Conditions,
    /// Of its tests, in order.
    pub names: Vec<String>,
    pub is_used: bool,
    pub is_spent: bool,
    /// What was reached while the tests were loaded, which counts for each.
    reached: Vec<usize>,
}

/// What one process made of some tests.
pub struct Report {
    pub times: HashMap<String, Duration>,
    /// With PHPUnit's message. The name may be that of no test.
    pub failures: HashMap<String, String>,
    pub doubtful: HashSet<String>,
    /// The test in which the process ended.
    pub last: Option<String>,
    /// `Failed` if PHPUnit itself says so.
    pub ending: Ending,
    pub memory: u64,
    pub trace: Trace,
}

impl Launch {
    pub fn new(runtime: PathBuf) -> Launch {
        Launch {
            runtime,
            restarts: AtomicBool::new(false),
            load_time: OnceLock::new(),
        }
    }

    fn time_to_load(&self, conditions: Conditions) -> Duration {
        let first = self.load_time.get().filter(|_| !conditions.is_original);
        first.map_or(TestLimits::ON_THE_ORIGINAL.time, |&first| {
            LOAD_FLOOR + first * LOAD_FACTOR
        })
    }
}

/// The end of what the worker's last session has printed.
pub fn printed(worker: &Worker) -> String {
    let log = fs::read(log(worker)).unwrap_or_default();
    String::from_utf8_lossy(&log[log.len().saturating_sub(PRINTED_KEPT)..]).into_owned()
}

fn log(worker: &Worker) -> PathBuf {
    worker.folder.join("phpunit.log")
}

impl<'a> Session<'a> {
    /// Fails with how PHPUnit ended before it had loaded a test.
    pub fn start(
        spec: &CommandSpec,
        launch: &'a Launch,
        worker: &'a Worker,
        conditions: Conditions,
        memory: u64,
    ) -> Result<std::result::Result<Session<'a>, Ending>> {
        let shell = ["sh", "-c", SHELL, "sh"].map(Into::into);
        let spec = process::for_worker(spec.clone().started_by(&shell), worker);
        worker.control.arm(0, u64::MAX, conditions.regions, 0)?;
        let started = Instant::now();
        let mut session = Session {
            process: Coprocess::start(&worker.supervisor, &spec, &log(worker))?,
            launch,
            worker,
            conditions,
            names: Vec::new(),
            is_used: false,
            is_spent: false,
            reached: Vec::new(),
        };
        Ok(
            match session.receive(launch.time_to_load(conditions), memory)? {
                Ok(Message::Loaded { tests, forks }) => {
                    launch.load_time.get_or_init(|| started.elapsed());
                    launch.restarts.fetch_or(!forks, Relaxed);
                    (session.names, session.reached) = (tests, worker.control.trace()?.regions);
                    Ok(session)
                }
                Ok(_) => Err(Ending::Crashed),
                Err(ending) => Err(ending),
            },
        )
    }

    fn receive(
        &mut self,
        time: Duration,
        memory: u64,
    ) -> Result<std::result::Result<Message, Ending>> {
        let limits = Limits {
            memory,
            ..Limits::of_time(time)
        };
        let message = match self.process.receive(limits)? {
            Received::Line(line) => serde_json::from_slice(&line).or(Err(Ending::Crashed)),
            Received::Passed(End::OutOfTime) => Err(Ending::Hung),
            Received::Passed(_) => Err(Ending::OutOfMemory),
            Received::Exited => Err(Ending::Crashed),
        };
        self.is_spent |= matches!(message, Err(_) | Ok(Message::Gone(_)));
        Ok(message)
    }

    /// Runs the tests in one process, each after those that it depends on. There must be one.
    pub fn run(&mut self, tests: &[(&str, TestLimits)]) -> Result<Report> {
        let Session {
            worker, conditions, ..
        } = *self;
        worker.control.arm(0, u64::MAX, conditions.regions, 0)?;
        let budget = |limits: TestLimits| limits.steps.min(i64::MAX as u64);
        let budgets = Vec::from_iter(tests.iter().map(|&(name, own)| (name, budget(own))));
        self.process.send(&json!(budgets).to_string());
        self.is_used = true;
        self.is_spent |= self.launch.restarts.load(Relaxed);

        let limits = HashMap::<_, _>::from_iter(tests.iter().copied());
        let longest = tests.iter().map(|(_, own)| own.time).max();
        let between_tests = longest.unwrap_or_default() + self.launch.time_to_load(conditions);
        let (mut since, mut is_done) = (Instant::now(), false);
        let mut report = Report {
            times: HashMap::new(),
            failures: HashMap::new(),
            doubtful: HashSet::new(),
            last: None,
            ending: Ending::Normal,
            memory: 0,
            trace: Trace::default(),
        };
        report.ending = loop {
            let own = report.last.as_deref().and_then(|name| limits.get(name));
            let time = own.map_or(between_tests, |own| own.time);
            let message = self.receive(time, own.unwrap_or(&tests[0].1).memory)?;
            report.memory = report.memory.max(self.process.peak_memory);
            match message {
                Ok(Message::Started(name)) => report.last = Some(name),
                Ok(Message::Failed(name, said)) => drop(report.failures.insert(name, said)),
                Ok(Message::Doubtful(name)) => drop(report.doubtful.insert(name)),
                Ok(Message::Ended(name)) => {
                    let is_enough = conditions.may_stop && report.failures.contains_key(&name);
                    report.times.insert(name, since.elapsed());
                    (report.last, since) = (None, Instant::now());
                    if is_enough {
                        self.is_spent = true;
                        break Ending::Failed;
                    }
                }
                Ok(Message::Done) => is_done = true,
                Ok(Message::Exited(0) | Message::Gone(0)) if is_done => break Ending::Normal,
                Ok(Message::Exited(1 | 2) | Message::Gone(1 | 2)) if is_done => {
                    break Ending::Failed;
                }
                Ok(_) => break Ending::Crashed,
                Err(ending) => break ending,
            }
        };
        report.trace = worker.control.trace()?;
        report.trace.regions.extend(&self.reached);
        // Where no reach is recorded, steps are written only by a test that has passed its budget.
        if conditions.regions == 0 && report.trace.steps > 0 {
            report.ending = Ending::Overran;
        }
        Ok(report)
    }
}
