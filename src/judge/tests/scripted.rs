//! A language and a runner that start no process: each test does what a closure says.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use tempfile::TempDir;

use crate::domain::context::Cancellation;
use crate::domain::edit::Edit;
use crate::domain::error::Result;
use crate::domain::event::{Event, Events};
use crate::domain::fault::{Change, Fault};
use crate::domain::parallel::lock;
use crate::domain::verdict::{Engine, Outcome};
use crate::judge::*;
use crate::os::Supervisor;
use crate::plan::{Candidate, RunTime};
use crate::store::Store;

/// Fault `n` turns line `n` of this one-file subject into its faulty form.
const FILE: &str = "subject.rs";
const LINE: &str = "let a = 0;\n";
const FAULTY_LINE: &str = "let a = 1;";
const FIRST_CONTROL: u32 = 1000;
/// The time of one step.
const STEP: Duration = Duration::from_nanos(100);

/// What one run of a test is given.
#[derive(Clone, Copy)]
pub struct Situation {
    pub test: usize,
    /// How often this test has been run before.
    pub earlier_runs: usize,
    pub fault: Option<usize>,
    /// An unedited copy of a function is switched on.
    pub is_control: bool,
    pub is_instrumented: bool,
    /// Another test was running at the same time.
    pub has_company: bool,
    pub limits: TestLimits,
    pub conditions: Conditions,
}

pub struct Script {
    pub faults: usize,
    /// So many of them are wanted; the others take the places of those that do not build.
    pub drawn: usize,
    pub tests: usize,
    /// So many of the last tests belong to a deferred runner.
    pub deferred: usize,
    pub sharing: Sharing,
    pub engine: Engine,
    pub first_kill: bool,
    /// With more than one, each test lasts a moment, so that tests do meet.
    pub workers: usize,
    pub audit: bool,
    /// Whether a test runs a fault's site.
    pub reaches: fn(usize, usize) -> bool,
    pub can_instrument: bool,
    pub unswitchable: Vec<usize>,
    pub unchanged: Vec<usize>,
    pub unbuildable: Vec<usize>,
    pub passes_together: bool,
    pub is_disk_full: bool,
    /// The run is cancelled when this fault is first tried.
    pub cancels_at: Option<usize>,
    /// What a test would do if no limit stopped it.
    pub behaviour: fn(Situation) -> Observation,
}

impl Default for Script {
    fn default() -> Script {
        Script {
            faults: 1,
            drawn: usize::MAX,
            tests: 1,
            deferred: 0,
            sharing: Sharing::Nothing,
            engine: Engine::Switch,
            first_kill: false,
            workers: 1,
            audit: false,
            reaches: |_, _| true,
            can_instrument: true,
            unswitchable: Vec::new(),
            unchanged: Vec::new(),
            unbuildable: Vec::new(),
            passes_together: false,
            is_disk_full: false,
            cancels_at: None,
            behaviour: |_| fails_if(false),
        }
    }
}

pub fn fails_if(fails: bool) -> Observation {
    Observation::new(if fails {
        Ending::Failed
    } else {
        Ending::Normal
    })
}

pub fn prints(output: impl ToString) -> Observation {
    Observation {
        output: output.to_string().into_bytes(),
        ..fails_if(false)
    }
}

/// Passes after so many steps, each of which takes its time.
pub fn takes_steps(steps: u32) -> Observation {
    let mut seen = fails_if(false);
    (seen.trace.steps, seen.time) = (steps.into(), STEP * steps);
    seen
}

#[derive(Default)]
pub struct Log {
    running: usize,
    pub runs: Vec<Situation>,
    /// The faults that were active in each build of a copy.
    pub builds: Vec<Vec<usize>>,
    pub instrumented_builds: usize,
    /// For each time that the deferred tests were found, whether the build was instrumented.
    pub deferred_found: Vec<bool>,
    pub notices: Vec<String>,
    /// For each fault, its status, how it was revealed, and by which tests.
    pub verdicts: Vec<String>,
    pub set_aside: Vec<String>,
    /// The causes of the differences that an audit found.
    pub differences: Vec<String>,
}

impl Log {
    /// The tests that were run with this fault active, in order.
    pub fn tests_with(&self, fault: usize) -> Vec<usize> {
        let runs = self.runs.iter().filter(|run| run.fault == Some(fault));
        runs.map(|run| run.test).collect()
    }

    /// How often the test was run with nothing switched on, after any fault was.
    pub fn rechecks(&self, test: usize) -> usize {
        let later = self.runs.iter().skip_while(|run| run.fault.is_none());
        later
            .filter(|run| run.test == test && run.conditions.is_original)
            .count()
    }
}

impl Script {
    #[track_caller]
    pub fn run(&self) -> Log {
        self.try_run().unwrap()
    }

    pub fn try_run(&self) -> Result<Log> {
        self.run_in(&TempDir::new().unwrap())
    }

    /// A second run in the same folder resumes the first.
    pub fn run_in(&self, folder: &TempDir) -> Result<Log> {
        let (log, supervisor) = (
            Mutex::<Log>::default(),
            Supervisor::new(&Cancellation::default()),
        );
        let on_event = |event| {
            if let Event::Notice(text) = event {
                lock(&log).notices.push(text);
            }
        };
        let mut workers = Worker::create_all(self.workers, folder.path(), &supervisor)?;
        workers[0].least_free_bytes = if self.is_disk_full { u64::MAX } else { 0 };
        let mut language = Box::new(Scripted::new(self, &log));
        let pool = Pool::discover(language.runners()??, &workers, Events(&on_event))?;
        let mut original = Original::new(language, pool)?;
        let store = Store::open(&folder.path().join("out"))?;
        let (journal, cache) = (store.journal(&"0".repeat(32))?, Cache::default());
        original.resume(&journal.set_aside())?;
        let candidates = Vec::from_iter((0..self.faults).map(candidate));
        let options = Options {
            engine: self.engine,
            first_kill: self.first_kill,
            with_coverage: false,
            is_marked: false,
            groups: &[],
        };
        let mut judge = Judge::new(&mut original, &journal, &cache, options);
        let wanted = judge.judge_all(|unbuildable| {
            let drawn = self.drawn.saturating_add(unbuildable.len());
            candidates.iter().take(drawn).collect()
        })?;
        let audit = judge.audit(&wanted, if self.audit { usize::MAX } else { 0 }, 1)?;
        drop(judge);
        let outcomes = candidates
            .iter()
            .filter_map(|own| journal.outcome(&own.fault.id));
        let set_aside = original.baseline.set_aside.iter();
        Ok(Log {
            verdicts: outcomes.map(describe).collect(),
            set_aside: set_aside
                .map(|aside| format!("{}: {}", aside.test, aside.reason))
                .collect(),
            differences: audit.differences.into_iter().map(|own| own.cause).collect(),
            ..std::mem::take(&mut *lock(&log))
        })
    }
}

fn describe(outcome: Outcome) -> String {
    let Outcome::Judged(verdict) = outcome else {
        return "does not build".into();
    };
    let mut words = vec![verdict.status.to_string()];
    words.extend(verdict.how.iter().map(ToString::to_string));
    words.extend(verdict.revealing.iter().map(|test| format!("t{test}")));
    words.extend(verdict.rebuilt.then(|| "rebuilt".into()));
    words.join(" ")
}

fn candidate(number: usize) -> Candidate {
    let start = number * LINE.len();
    let change = Change {
        file: FILE.into(),
        line: number + 1,
        column: 1,
        original: LINE.trim_end().into(),
        edit: Edit::new(start..start + FAULTY_LINE.len(), FAULTY_LINE),
    };
    Candidate {
        fault: Fault {
            id: number.to_string(),
            class: None,
            changes: vec![change],
        },
        run_time: Some(RunTime {
            body: (0, number),
            key: 0,
            moves_lines: false,
        }),
    }
}

/// One build of the scripted subject.
#[derive(Clone, Copy)]
struct Build<'s> {
    script: &'s Script,
    log: &'s Mutex<Log>,
    built_in: Option<usize>,
    is_instrumented: bool,
}

struct Scripted<'s> {
    build: Build<'s>,
    text: Mutex<String>,
}

impl<'s> Scripted<'s> {
    fn new(script: &'s Script, log: &'s Mutex<Log>) -> Scripted<'s> {
        Scripted {
            build: Build {
                script,
                log,
                built_in: None,
                is_instrumented: false,
            },
            text: Mutex::new(LINE.repeat(script.faults)),
        }
    }
}

impl<'s> Language<'s> for Scripted<'s> {
    fn root(&self) -> PathBuf {
        PathBuf::new()
    }

    fn read(&self, _: &str) -> Result<String> {
        Ok(LINE.repeat(self.build.script.faults))
    }

    fn write(&self, _: &str, text: &str) -> Result<()> {
        *lock(&self.text) = text.to_owned();
        Ok(())
    }

    fn build(&mut self) -> Result<Attempt<()>> {
        let text = lock(&self.text).clone();
        let lines = text.lines().enumerate();
        let active = Vec::from_iter(
            lines
                .filter(|(_, line)| line.starts_with(FAULTY_LINE))
                .map(|(fault, _)| fault),
        );
        self.build.built_in = active.first().copied();
        let builds = !active
            .iter()
            .any(|fault| self.build.script.unbuildable.contains(fault));
        lock(self.build.log).builds.push(active);
        Ok(if builds {
            Ok(())
        } else {
            Err(DoesNotBuild("refused".into()))
        })
    }

    fn runners(&mut self) -> Result<Attempt<Runners<'s>>> {
        let kinds = [false]
            .into_iter()
            .chain((self.build.script.deferred > 0).then_some(true));
        let runner = |is_deferred| {
            Box::new(ScriptedRunner {
                build: self.build,
                is_deferred,
            }) as _
        };
        Ok(Ok(kinds.map(runner).collect()))
    }

    fn copy(&self, _: &str) -> Result<Box<dyn Language<'s> + 's>> {
        Ok(Box::new(Scripted::new(self.build.script, self.build.log)))
    }

    fn build_key(&self) -> BuildKey {
        unreachable!("the judge makes no keys")
    }

    fn markers(&self, _: Events) -> Result<Vec<Fault>> {
        unreachable!("the judge makes no plans")
    }

    fn unchanged(&self, _: &[&Candidate]) -> Result<HashSet<String>> {
        Ok(self
            .build
            .script
            .unchanged
            .iter()
            .map(usize::to_string)
            .collect())
    }

    fn can_instrument(&self) -> bool {
        self.build.script.can_instrument
    }

    fn instrument(&mut self, request: &Instrumentation) -> Result<Attempt<Schemata>> {
        lock(self.build.log).instrumented_builds += 1;
        let script = self.build.script;
        self.build.is_instrumented = true;
        let slot = |number: usize| Slot {
            fault: number as u32 + 1,
            control: Some(FIRST_CONTROL + number as u32),
        };
        let switched = (0..script.faults).filter(|number| {
            request.switched.contains(&*number.to_string()) && !script.unswitchable.contains(number)
        });
        Ok(Ok(Schemata {
            slots: switched
                .map(|number| (number.to_string(), slot(number)))
                .collect(),
            regions: (0..script.faults)
                .map(|number| (number.to_string(), number))
                .collect(),
            affected: (0..script.faults)
                .map(|number| (number.to_string(), number))
                .collect(),
            region_count: script.faults,
            ..Schemata::default()
        }))
    }

    fn restore(&mut self) -> Result<()> {
        self.build.is_instrumented = false;
        Ok(())
    }
}

struct ScriptedRunner<'s> {
    build: Build<'s>,
    is_deferred: bool,
}

impl ScriptedRunner<'_> {
    fn numbers(&self) -> std::ops::Range<usize> {
        let Script {
            tests, deferred, ..
        } = *self.build.script;
        if self.is_deferred {
            tests - deferred..tests
        } else {
            0..tests - deferred
        }
    }

    fn observe(&self, worker: &Worker, task: &Task, conditions: Conditions) -> Result<Observation> {
        let Build {
            script,
            log,
            built_in,
            is_instrumented,
        } = self.build;
        let (test, limits, slot) = (
            self.numbers().start + task.position,
            task.limits,
            conditions.slot,
        );
        let is_control = slot >= FIRST_CONTROL;
        let fault = built_in.or((slot as usize).checked_sub(1).filter(|_| !is_control));
        if fault.is_some() && fault == script.cancels_at {
            worker.supervisor.cancellation.cancel();
        }
        worker.supervisor.cancellation.check()?;
        lock(log).running += 1;
        if script.workers > 1 {
            std::thread::sleep(Duration::from_millis(2));
        }
        let has_company = lock(log).running > 1;
        lock(log).running -= 1;
        let earlier_runs = lock(log).runs.iter().filter(|run| run.test == test).count();
        let situation = Situation {
            test,
            earlier_runs,
            fault,
            is_control,
            is_instrumented,
            has_company,
            limits,
            conditions,
        };
        lock(log).runs.push(situation);
        let mut seen = (script.behaviour)(situation);
        seen.trace.regions =
            Vec::from_iter((0..conditions.regions).filter(|&site| (script.reaches)(test, site)));
        if seen.trace.is_endless {
            seen.ending = Ending::Endless;
        } else if is_instrumented && seen.trace.steps > limits.steps {
            seen.ending = Ending::Overran;
        } else if seen.time > limits.time {
            seen.ending = Ending::Hung;
        } else if seen.memory > limits.memory {
            seen.ending = Ending::OutOfMemory;
        }
        Ok(seen)
    }
}

impl Runner for ScriptedRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            sharing: self.build.script.sharing,
            is_deferred: self.is_deferred,
            isolates_cheaply: false,
        }
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        if self.is_deferred {
            lock(self.build.log)
                .deferred_found
                .push(self.build.is_instrumented);
        }
        let is_row = matches!(
            self.build.script.sharing,
            Sharing::Process | Sharing::Server { .. }
        );
        let test = |frame| TestCase {
            name: format!("t{frame}"),
            unit: "unit".into(),
            row: is_row.then_some(Row { unit: 0, frame }),
        };
        Ok(self.numbers().map(test).collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        tasks
            .iter()
            .map(|task| self.observe(worker, task, conditions))
            .collect()
    }

    fn passes_together(&self, _: &Worker, _: Task, _: &[Task]) -> Result<bool> {
        Ok(self.build.script.passes_together)
    }
}
