//! A worker's private files, and the limits under which it runs a test.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use super::observation::{Ending, Observation};
use crate::domain::error::{At, Result};
use crate::domain::parallel::lock;
use crate::os::control::Control;
use crate::os::fork_server_pool::ForkServerPool;
use crate::os::{CommandSpec, Finished, Limits, reaper};
use crate::runners::http::Port;
use crate::subject::Subject;
use crate::wire;

/// The most standard output that a command may print.
pub const OUTPUT_CAP: usize = 16 << 20;
const LCOV_VARIABLE: &str = "SEED_LCOV";
const LEAST_FREE_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug)]
pub struct TestLimits {
    pub time: Duration,
    pub memory: u64,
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
    /// The copy to switch on; 0 for none.
    pub slot: u32,
    /// How many regions to record reach for.
    pub regions: usize,
    /// Each call gets a process of its own.
    pub isolated: bool,
    /// The caller will probably stop before the last test.
    pub may_stop: bool,
    /// Each web test gets a server of its own.
    pub restarts: bool,
    /// No fault is on, so a server that does not start is the user's to mend.
    pub is_original: bool,
    pub purpose: Purpose,
    /// Programs may be forked rather than loaded, for as long as the workdir is of this edition.
    pub forks: Option<u64>,
    /// The program's main thread only waits for the test's, however long that takes.
    pub main_thread_waits: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Verdict,
    /// Logs are read too, and the user's masks are left off.
    Errors,
    /// Each test's lcov file is read.
    Lcov,
}

pub struct Worker {
    pub folder: PathBuf,
    pub control: Control,
    temporary: PathBuf,
    port: Mutex<Option<Port>>,
    fork_servers: Mutex<ForkServerPool>,
    /// Where the next test is to write its coverage, if it is to.
    pub lcov: Mutex<Option<PathBuf>>,
}

impl Worker {
    pub fn create(subject: &Subject, number: usize, workers: usize) -> Result<Worker> {
        let folder = subject.scratch.folder(&format!("worker{number}"))?;
        Ok(Worker {
            temporary: subject.scratch.folder(&format!("worker{number}/tmp"))?,
            control: Control::create(folder.join("control"))?,
            port: Mutex::default(),
            fork_servers: Mutex::new(ForkServerPool::new(workers)),
            lcov: Mutex::default(),
            folder,
        })
    }

    /// Tests that run side by side must not meet in one temporary folder.
    pub fn prepare(&self, launch: CommandSpec) -> CommandSpec {
        let launch = launch
            .env(wire::CONTROL_VARIABLE, &self.control.path)
            .env("TMPDIR", &self.temporary);
        lock(&self.lcov)
            .iter()
            .fold(launch, |launch, file| launch.env(LCOV_VARIABLE, file))
    }

    /// For this worker's servers.
    pub fn port(&self) -> Result<u16> {
        match &mut *lock(&self.port) {
            Some(port) => Ok(port.number),
            none => Ok(none.insert(Port::claim().at("a loopback port")?).number),
        }
    }

    pub fn give_up_port(&self) {
        *lock(&self.port) = None;
    }

    pub fn without_port(&self, page: Vec<u8>) -> Vec<u8> {
        match &*lock(&self.port) {
            Some(port) => port.blanked(page),
            None => page,
        }
    }

    /// No test may find what the last one left in its temporary folder.
    pub fn tidy(&self) -> Result<()> {
        if !fs::read_dir(&self.temporary).is_ok_and(|mut left| left.next().is_none()) {
            reaper::remove(&self.temporary);
            fs::create_dir_all(&self.temporary).at(&self.temporary)?;
        }
        Ok(())
    }

    /// A test that fails on a full disk has revealed nothing.
    pub fn refuse_if_full(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.folder).at(&self.folder)?;
        if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES {
            Err(rustix::io::Errno::NOSPC).at(&self.folder)
        } else {
            Ok(())
        }
    }

    /// Runs a test that is a process; `read` makes the observation.
    pub fn run(
        &self,
        launch: CommandSpec,
        allowance: TestLimits,
        conditions: Conditions,
        read: impl FnOnce(Finished) -> Observation,
    ) -> Result<Observation> {
        let Conditions { slot, regions, .. } = conditions;
        let threads = 1 + u64::from(conditions.main_thread_waits);
        let arm = || self.control.arm(slot, allowance.steps, regions, threads);
        arm()?;
        let limits = Limits {
            time: allowance.time,
            memory: allowance.memory,
            output: OUTPUT_CAP,
        };
        let launch = self.prepare(launch);
        if let Some(edition) = conditions.forks {
            let forked = lock(&self.fork_servers).run(edition, &launch, limits);
            if let Some(finished) = forked {
                return self.traced(read(finished), allowance);
            }
            // The failed attempt may have left a trace.
            arm()?;
        }
        self.traced(read(launch.run(limits)?), allowance)
    }

    /// For a test that is no process of its own.
    pub fn arm(&self, allowance: TestLimits, conditions: Conditions) -> Result<()> {
        self.control
            .arm(conditions.slot, allowance.steps, conditions.regions, 0)
    }

    /// Adds what instrumented code has recorded since the worker was armed.
    pub fn traced(
        &self,
        mut observation: Observation,
        allowance: TestLimits,
    ) -> Result<Observation> {
        observation.trace = self.control.trace()?;
        if observation.trace.is_endless {
            observation.ending = Ending::Hung;
        } else if observation.trace.steps > allowance.steps {
            observation.ending = Ending::Overran;
        }
        Ok(observation)
    }
}
