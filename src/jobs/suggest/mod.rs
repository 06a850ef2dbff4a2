//! `seed suggest`: tests that reveal a run's undetected faults, or rows with new classes of output.

mod check;
mod functions;
mod instrumented;
mod units;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;

use super::app::App;
use super::provenance::Provenance;
use super::reported::write_files;
use crate::domain::context::Context;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::{self, Fault};
use crate::domain::verdict::Status;
use crate::store::{self, Oracle, Run, Store};
use crate::suites::covering::listing::Scope;

/// Opens each file of tests, so that it can be told from one that the user wrote.
const SIGNATURE: &str = "written by `seed ";

pub struct Request {
    pub run: PathBuf,
    /// As they were typed; none for all that are undetected.
    pub faults: Vec<String>,
    pub goal: Goal,
    pub app: Option<String>,
    /// The functions and units that may be called whatever they touch.
    pub allowed: Option<Regex>,
    pub time: Duration,
    pub out: Option<PathBuf>,
    pub seed: Option<u64>,
    pub jobs: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Faults,
    /// This many rows, chosen for their outputs unless they are to be random.
    Rows {
        count: usize,
        is_random: bool,
    },
}

#[derive(Default)]
pub struct Suggested {
    /// Empty if nothing was found.
    pub text: String,
    /// How many tests or rows it has, and how many inputs were tried.
    pub count: usize,
    pub tried: usize,
    /// By the id of each fault that a test reveals, the name of that test.
    pub revealed: BTreeMap<String, String>,
    /// How many faults were wanted, and how many more are proved equivalent.
    pub wanted: usize,
    pub equivalent: usize,
    /// Why the others have none, each with how many faults it holds for.
    pub left: Vec<(usize, &'static str)>,
    /// What the user is to do with the file.
    pub advice: String,
}

#[derive(Debug, thiserror::Error)]
enum SuggestError {
    #[error("{} has no seeded faults and no subject to call", .0.display())]
    Imported(PathBuf),
    #[error("{0}; the ids are in faults.csv")]
    UnknownFault(String),
    #[error("fault {0} is detected already")]
    Detected(String),
    #[error(
        "{file} in {app} is not as it was in the run. Run seed again, or name the subject's folder with --app"
    )]
    Changed { file: String, app: String },
    #[error("--out {} exists, and may hold tests or rows that are in use; choose another name", .0.display())]
    WouldOverwrite(PathBuf),
    #[error("--for: {} ran the project's own tests, which have no rows. Draft a model with `seed init`, and run seed again", .0.display())]
    NoUnits(PathBuf),
    #[error("--for looks at no fault, so leave out `{0}`")]
    FaultsGiven(String),
}

impl Cause for SuggestError {}

/// A run, with the means to open its subject.
struct Job<'a> {
    request: &'a Request,
    run: &'a Run,
    provenance: Provenance,
    context: &'a Context,
    events: Events<'a>,
}

pub fn suggest(request: &Request, context: &Context, events: Events) -> Result<Suggested> {
    let mut run = store::load(&request.run)?;
    if run.oracle == Oracle::Imported {
        return Err(SuggestError::Imported(request.run.clone()).into());
    }
    let store = Store::open(&request.run)?;
    let provenance = Provenance::of(&store, &run.subject, request.app.as_deref())?;
    let job = Job {
        request,
        run: &run,
        provenance,
        context,
        events,
    };
    if let Some(out) = request.out.as_ref().filter(|out| !job.may_replace(out)) {
        return Err(SuggestError::WouldOverwrite(out.clone()).into());
    }
    if let Goal::Rows { count, is_random } = request.goal {
        return match request.faults.first() {
            Some(typed) => Err(SuggestError::FaultsGiven(typed.clone()).into()),
            None if run.pool.units.is_empty() => {
                Err(SuggestError::NoUnits(request.run.clone()).into())
            }
            None => units::rows(&job, count, is_random),
        };
    }
    let (equivalent, faults): (Vec<_>, Vec<_>) = job
        .faults()?
        .into_iter()
        .partition(|own| run.triage_of(own).is_equivalent);
    let suggested = match (faults.is_empty(), run.pool.units.is_empty()) {
        (true, _) => Suggested::default(),
        (false, true) => functions::tests(&job, &faults)?,
        (false, false) => units::tests(&job, &faults)?,
    };
    let suggested = Suggested {
        wanted: faults.len(),
        equivalent: equivalent.len(),
        ..suggested
    };
    for id in Vec::from_iter(faults.into_iter().map(|own| own.id.clone())) {
        run.triage.entry(id.clone()).or_default().test = suggested.revealed.get(&id).cloned();
    }
    store.update(&run)?;
    write_files(&store, run).map(|_| suggested)
}

impl<'a> Job<'a> {
    fn seed(&self) -> u64 {
        self.request.seed.unwrap_or(self.run.seed)
    }

    fn is_allowed(&self, name: &str) -> bool {
        self.request
            .allowed
            .as_ref()
            .is_some_and(|names| names.is_match(name))
    }

    fn faults(&self) -> Result<Vec<&'a Fault>> {
        let (run, all) = (
            self.run,
            Vec::from_iter(self.run.faults.iter().map(|own| &own.fault)),
        );
        let is_undetected = |&at: &usize| run.faults[at].verdict.status != Status::Detected;
        let mut chosen = Vec::from_iter(
            (0..all.len()).filter(|at| self.request.faults.is_empty() && is_undetected(at)),
        );
        for typed in &self.request.faults {
            let at = fault::find(typed, &all).map_err(SuggestError::UnknownFault)?;
            if !is_undetected(&at) {
                return Err(SuggestError::Detected(all[at].id.clone()).into());
            } else if !chosen.contains(&at) {
                chosen.push(at);
            }
        }
        Ok(chosen.into_iter().map(|at| all[at]).collect())
    }

    /// A file may be replaced if it is empty, or holds suggestions that the run did not use.
    fn may_replace(&self, out: &Path) -> bool {
        let text = String::from_utf8_lossy(&std::fs::read(out).unwrap_or_default()).to_lowercase();
        let stem = out.file_stem().unwrap_or_default().to_string_lossy();
        let is_used = self
            .run
            .pool
            .tests
            .iter()
            .any(|test| test.unit.contains(&*stem));
        (text.trim().is_empty() && !out.is_dir())
            || (text
                .lines()
                .take(3)
                .any(|line| line.contains(SIGNATURE) && line.contains("suggest"))
                && !is_used)
    }

    /// Fails unless the files that have faults are as they were.
    fn open(&self, options: &crate::lang::Options) -> Result<App> {
        let scope = Scope {
            strength: self.run.strength,
            seed: self.run.seed,
        };
        let app = App::open(&self.provenance.app, options, Some(scope), self.context)?;
        let is_changed = |(file, text): &(&String, &String)| {
            !app.subject.read(file).is_ok_and(|now| now == **text)
        };
        match self.run.sources.iter().find(is_changed) {
            Some((file, _)) => Err(SuggestError::Changed {
                file: file.clone(),
                app: self.provenance.app.clone(),
            }
            .into()),
            None => Ok(app),
        }
    }
}
