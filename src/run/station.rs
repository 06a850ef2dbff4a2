//! A worker's private files, and the limits under which it runs a test.

use std::path::PathBuf;
use std::time::Duration;

use super::observation::{Ending, Observation};
use crate::engine::runtime::Control;
use crate::error::Result;
use crate::process::{Finished, Launch, Limits};
use crate::subject::Subject;
use crate::wire;

/// The most standard output that a command may print.
pub const OUTPUT_CAP: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub time: Duration,
    pub memory: u64,
    pub steps: u64,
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
