//! Switches a fault on. PHP compiles a file whenever it loads it, so each worker has a working copy
//! of its own, in which the one file is edited. Autoloaders and `__FILE__` then work as they always do.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::copy::WorkingCopy;
use super::weave::weave;
use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Change;
use crate::domain::parallel::lock;
use crate::judge::{
    Capabilities, Conditions, Observation, Runner, Runners, Slot, Task, TestCase, Worker,
};

pub struct Switch<'s> {
    original: WorkingCopy<'s>,
    /// That of slot 1 first.
    faults: Mutex<Vec<Change>>,
    /// By the number of each worker that is not using its own just now.
    idle: Mutex<HashMap<usize, Seeded<'s>>>,
}

struct Seeded<'s> {
    copy: WorkingCopy<'s>,
    slot: u32,
    runners: Runners<'s>,
}

/// Runs tests in the first working copy unless a fault is on.
struct Switched<'s> {
    unseeded: Box<dyn Runner + 's>,
    position: usize,
    switch: Arc<Switch<'s>>,
}

impl<'s> Switch<'s> {
    pub fn new(original: WorkingCopy<'s>) -> Switch<'s> {
        Switch {
            original,
            faults: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    /// None if PHP refuses the fault.
    pub fn add(&self, change: &Change) -> Result<Option<Slot>> {
        let (copy, text) = (&self.original, self.text_with(change)?);
        let checked = copy.interpreter.check(&copy.workdir, &change.file, &text)?;
        Ok(checked.is_ok().then(|| {
            let mut faults = lock(&self.faults);
            faults.push(change.clone());
            Slot {
                fault: faults.len() as u32,
                control: None,
            }
        }))
    }

    /// Its probes record no reach, but count steps, which stops a runaway sooner than the clock.
    fn text_with(&self, change: &Change) -> Result<String> {
        let text = self.original.workdir.subject.read(&change.file)?;
        let runtime = &self.original.launch.runtime;
        Ok(weave(&edited(&text, [&change.edit]), 0, runtime).text)
    }

    pub fn around(self: &Arc<Self>, runners: Runners<'s>) -> Runners<'s> {
        let switched = |(position, unseeded)| -> Box<dyn Runner + 's> {
            Box::new(Switched {
                unseeded,
                position,
                switch: self.clone(),
            })
        };
        runners.into_iter().enumerate().map(switched).collect()
    }

    /// The worker's copy, with just this fault in it.
    fn take(&self, worker: &Worker, slot: u32) -> Result<Seeded<'s>> {
        let change = |slot: u32| lock(&self.faults)[slot as usize - 1].clone();
        let idle = lock(&self.idle).remove(&worker.number);
        let copy = match idle {
            Some(seeded) if seeded.slot == slot => return Ok(seeded),
            Some(Seeded { copy, slot, .. }) => {
                let file = change(slot).file;
                (copy.workdir).write(&file, &copy.workdir.subject.read(&file)?)?;
                copy
            }
            None => self.original.another(&format!("switch{}", worker.number))?,
        };
        let change = change(slot);
        (copy.workdir).write(&change.file, &self.text_with(&change)?)?;
        Ok(Seeded {
            runners: copy.runners()?,
            copy,
            slot,
        })
    }
}

impl Runner for Switched<'_> {
    fn capabilities(&self) -> Capabilities {
        self.unseeded.capabilities()
    }

    fn tests(&self, worker: &Worker, events: Events) -> Result<Vec<TestCase>> {
        self.unseeded.tests(worker, events)
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        if conditions.slot == 0 {
            return self.unseeded.run(worker, tasks, conditions);
        }
        let seeded = self.switch.take(worker, conditions.slot)?;
        let observations = seeded.runners[self.position].run(worker, tasks, conditions);
        lock(&self.switch.idle).insert(worker.number, seeded);
        observations
    }

    fn passes_together(&self, worker: &Worker, task: Task, all: &[Task]) -> Result<bool> {
        self.unseeded.passes_together(worker, task, all)
    }
}
