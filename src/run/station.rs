//! A worker's private files, and the limits under which it runs a test.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::observation::{Ending, Observation};
use crate::engine::runtime::Control;
use crate::error::{At, Result};
use crate::process::{Finished, Launch, Limits, warden};
use crate::subject::Subject;
use crate::wire;

/// The most standard output that a command may print.
pub const OUTPUT_CAP: usize = 16 << 20;
const LEAST_FREE_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub time: Duration,
    pub memory: u64,
    pub steps: u64,
}

impl Allowance {
    pub const ON_THE_ORIGINAL: Allowance = Allowance {
        time: Duration::from_secs(600),
        memory: u64::MAX,
        steps: u64::MAX,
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
}

pub struct Station {
    pub folder: PathBuf,
    pub control: Control,
    temporary: PathBuf,
}

impl Station {
    pub fn create(subject: &Subject, number: usize) -> Result<Station> {
        let folder = subject.scratch.folder(&format!("station{number}"))?;
        Ok(Station {
            temporary: subject.scratch.folder(&format!("station{number}/tmp"))?,
            control: Control::create(folder.join("control"))?,
            folder,
        })
    }

    /// Tests that run side by side must not meet in one temporary folder.
    pub fn prepare(&self, launch: Launch) -> Launch {
        launch
            .env(wire::CONTROL_VARIABLE, &self.control.path)
            .env("TMPDIR", &self.temporary)
    }

    /// No test may find what the last one left in its temporary folder.
    pub fn tidy(&self) -> Result<()> {
        if !fs::read_dir(&self.temporary).is_ok_and(|mut left| left.next().is_none()) {
            warden::remove(&self.temporary);
            fs::create_dir_all(&self.temporary).at(&self.temporary)?;
        }
        Ok(())
    }

    /// A test that fails on a full disk has revealed nothing.
    pub fn refuse_if_full(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.folder).at(&self.folder)?;
        match disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES {
            true => Err(rustix::io::Errno::NOSPC).at(&self.folder),
            false => Ok(()),
        }
    }

    /// Runs a test that is a process; `read` makes the observation.
    pub fn run(
        &self,
        launch: Launch,
        allowance: Allowance,
        conditions: Conditions,
        read: impl FnOnce(Finished) -> Observation,
    ) -> Result<Observation> {
        self.control
            .arm(conditions.slot, allowance.steps, conditions.regions)?;
        let limits = Limits {
            time: allowance.time,
            memory: allowance.memory,
            output: OUTPUT_CAP,
        };
        let mut observation = read(self.prepare(launch).run(limits)?);
        observation.trace = self.control.trace()?;
        if observation.trace.steps > allowance.steps {
            observation.ending = Ending::Overran;
        }
        Ok(observation)
    }
}
