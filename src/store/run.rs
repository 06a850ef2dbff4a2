//! A finished run, from which every table is computed. This is a stored format: add fields with
//! defaults, and change none.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Compared, Pool, PoolUnit, Test, Web};
use crate::domain::fault::Fault;
use crate::domain::key::TOOL_VERSION;
use crate::domain::share::{Count, Share};
use crate::domain::test_set::TestSet;
use crate::domain::unseeded::Unseeded;
use crate::domain::verdict::{Engine, SetAside, Status, Verdict};
use crate::suites::covering::listing::Scope;
use crate::suites::model::limits::MAX_STRENGTH;
use crate::suites::uniqueness::Subtypes;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    /// The version of `seed`.
    pub tool: String,
    pub subject: String,
    /// The packages of the subject that were chosen by name, if any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<String>,
    /// A hash of all the subject's files.
    pub digest: String,
    pub toolchain: String,
    pub seed: u64,
    pub count: Count,
    pub engine: Engine,
    /// Testing of each fault stopped at its first revealing test, so there is no matrix.
    pub first_kill: bool,
    /// The highest t for which a t-way suite is compared.
    #[serde(default = "pairwise")]
    pub strength: usize,
    /// Each class's opportunities, and how many faults it was due.
    pub shares: Vec<Share>,
    pub pool: Arc<Pool>,
    pub set_aside: Vec<SetAside>,
    pub faults: Vec<Judged>,
    pub unbuilt: Vec<Unbuilt>,
    /// How many faults there were to draw from.
    pub population: usize,
    /// The faults are the subject's own markers.
    pub is_marked: bool,
    #[serde(default)]
    pub oracle: Oracle,
    pub audit: Option<Audit>,
    /// The original text of each file that has a fault.
    pub sources: BTreeMap<String, String>,
    #[serde(default)]
    pub metrics: Option<Metrics>,
    /// None unless the faults were generated, by a version that counted it.
    #[serde(default)]
    pub unseeded: Option<Unseeded>,
    /// By the id of each undetected fault. Runs of the first release have none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub triage: BTreeMap<String, Triage>,
    /// None unless `--prove` was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proofs: Option<Proofs>,
    /// None unless `--baseline` was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Accepted>,
    /// None if every fault of the plan was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The subject's folder within its git repository.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// In a study, what each seed drew; `faults` is then the union of those draws.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub draws: Vec<Draw>,
    /// The text of each file that describes the run, such as `seed.toml` and the models, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Compared::is_empty")]
    pub compared: Arc<Compared>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unapplied: Vec<Unapplied>,
    /// The source files that are in no test's lcov file, and so in no total of coverage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unloaded: Vec<String>,
    /// What a reader of an imported report's figures should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// None unless the tests send requests. Runs of the first release have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub web: Option<Web>,
}

/// A file of `--patches` that could not be made a fault, and so is not scored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unapplied {
    pub id: String,
    pub cause: String,
}

/// The reason, which may be empty, by the id of each fault that is known to go undetected.
pub type Accepted = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Part {
    /// The number of faults in the whole plan.
    pub planned: usize,
    /// If the plan is itself a sample, about how many faults there are in all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimated: Option<usize>,
    pub kind: PartKind,
    /// How many more faults belong to a sample, but were not judged in time.
    #[serde(default)]
    pub gaps: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PartKind {
    /// A random sample of the plan, as large as there was time for.
    Sample,
    Interrupted,
    Shard,
}

/// What helps a reader to decide whether an undetected fault deserves a test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Triage {
    /// Empty if it is in none.
    pub function: String,
    /// The kind of code that it is in, if that rarely deserves a test.
    pub label: Option<String>,
    pub is_equivalent: bool,
    /// The name of the test that `seed suggest` last wrote for it.
    pub test: Option<String>,
}

/// The check of the prover on detected faults, none of which can be equivalent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proofs {
    pub audited: usize,
    /// The ids of those that it called equivalent all the same.
    pub wrong: Vec<String>,
}

/// The faults that one seed drew, as positions in the run's `faults`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draw {
    pub seed: u64,
    pub faults: Vec<usize>,
    pub shares: Vec<Share>,
}

/// The size of the code that faults can be seeded in.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Metrics {
    pub files: usize,
    /// Lines that are neither blank nor only a comment.
    pub lines: usize,
    pub functions: usize,
}

/// How the faults became known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Oracle {
    #[default]
    Seeded,
    /// They are real errors, which the subject's output reported.
    Errors,
    /// Another tool made the matrix.
    Imported,
}

fn pairwise() -> usize {
    2
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judged {
    pub fault: Fault,
    pub verdict: Verdict,
}

/// The result of judging some of the switch engine's faults again with the rewrite engine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audit {
    pub checked: usize,
    pub differences: Vec<Difference>,
}

/// A fault on which the two engines disagree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub fault: String,
    /// The tests that disagree are flaky: they give both answers under the rewrite engine alone.
    pub is_explained: bool,
    pub cause: String,
}

/// A fault that was drawn but does not build, and so is not scored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unbuilt {
    pub fault: Fault,
    pub message: String,
}

impl Run {
    /// A run whose faults were not seeded here: real errors, or an imported matrix.
    pub fn unseeded(
        subject: String,
        oracle: Oracle,
        pool: Arc<Pool>,
        faults: Vec<Judged>,
        scope: Scope,
    ) -> Run {
        Run {
            format: super::FORMAT,
            tool: TOOL_VERSION.to_owned(),
            subject,
            packages: Vec::new(),
            digest: String::new(),
            toolchain: String::new(),
            seed: scope.seed,
            count: Count::All,
            engine: Engine::Rewrite,
            first_kill: false,
            strength: scope.strength,
            shares: Vec::new(),
            pool,
            set_aside: Vec::new(),
            population: faults.len(),
            faults,
            unbuilt: Vec::new(),
            is_marked: false,
            oracle,
            audit: None,
            sources: BTreeMap::new(),
            metrics: None,
            unseeded: None,
            triage: BTreeMap::new(),
            proofs: None,
            accepted: None,
            part: None,
            folder: String::new(),
            draws: Vec::new(),
            inputs: BTreeMap::new(),
            compared: Arc::default(),
            unapplied: Vec::new(),
            unloaded: Vec::new(),
            caveats: Vec::new(),
            web: None,
        }
    }

    /// The run that one of a study's seeds would have made alone, with only what the analysis of
    /// suites needs.
    pub fn of_draw(&self, draw: &Draw) -> Run {
        Run {
            seed: draw.seed,
            faults: draw
                .faults
                .iter()
                .map(|&at| self.faults[at].clone())
                .collect(),
            shares: draw.shares.clone(),
            first_kill: self.first_kill,
            population: self.population,
            is_marked: self.is_marked,
            compared: self.compared.clone(),
            ..Run::unseeded(
                self.subject.clone(),
                self.oracle,
                self.pool.clone(),
                Vec::new(),
                Scope {
                    strength: self.strength,
                    seed: draw.seed,
                },
            )
        }
    }

    /// Makes this a run of just the faults that it has. Its shares must be those of the whole plan.
    pub fn cut_to_part(&mut self, part: Part) {
        let share = self.faults.len() as f64 / part.planned.max(1) as f64;
        self.shares.iter_mut().for_each(|own| own.due *= share);
        (self.faults).sort_by(|a, b| a.fault.order().cmp(&b.fault.order()));
        self.part = Some(part);
    }

    /// Leaves these tests out too. Fails if none is left, or if a verdict of a first kill needs one.
    pub fn set_aside(&mut self, tests: &[SetAside]) -> Result<(), ()> {
        let names = HashSet::<&String>::from_iter(tests.iter().map(|aside| &aside.test));
        let is_kept = |test: &Test| !names.contains(&test.name);
        let kept = Vec::from_iter(self.pool.tests.iter().positions(is_kept));
        let is_lost = |test: usize| kept.binary_search(&test).is_err();
        if kept.is_empty()
            || (self.first_kill && self.matrix().iter().any(|tests| tests.iter().any(is_lost)))
        {
            return Err(());
        } else if kept.len() < self.pool.tests.len() {
            (self.faults.iter_mut()).for_each(|judged| judged.verdict.keep_only(&kept));
            (self.pool, self.set_aside) = (self.pool.of_tests(&kept).into(), tests.to_vec());
        }
        Ok(())
    }

    /// The reason for which an undetected fault is accepted, if it is.
    pub fn acceptance(&self, fault: &Fault) -> Option<&str> {
        self.accepted
            .as_ref()?
            .get(&fault.id.to_lowercase())
            .map(String::as_str)
    }

    /// Whether a fault is undetected, and neither accepted nor proved equivalent.
    pub fn is_open(&self, Judged { fault, verdict }: &Judged) -> bool {
        verdict.status != Status::Detected
            && self.acceptance(fault).is_none()
            && !self.triage_of(fault).is_equivalent
    }

    /// What a reader calls the code that got the faults: the chosen packages, or else the subject.
    pub fn title(&self) -> String {
        if self.packages.is_empty() {
            self.subject.clone()
        } else {
            self.packages.join(", ")
        }
    }

    pub fn is_patch(&self, fault: &Fault) -> bool {
        self.oracle == Oracle::Seeded && fault.is_patch()
    }

    pub fn patches(&self) -> impl Iterator<Item = &Judged> {
        self.faults.iter().filter(|own| self.is_patch(&own.fault))
    }

    /// The revealing tests of each fault.
    pub fn matrix(&self) -> Vec<&TestSet> {
        self.faults
            .iter()
            .map(|judged| &judged.verdict.revealing)
            .collect()
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &Judged> {
        self.faults
            .iter()
            .filter(move |judged| judged.verdict.status == status)
    }

    pub fn triage_of(&self, fault: &Fault) -> &Triage {
        static NONE: Triage = Triage {
            function: String::new(),
            label: None,
            is_equivalent: false,
            test: None,
        };
        self.triage.get(&fault.id).unwrap_or(&NONE)
    }

    /// How many of its faults are proved equivalent; None if no proof was tried.
    pub fn equivalent(&self) -> Option<usize> {
        let proved = self
            .faults
            .iter()
            .filter(|judged| self.triage_of(&judged.fault).is_equivalent);
        self.proofs.as_ref().map(|_| proved.count())
    }

    /// In percent; None if no proof was tried, or no other fault is left.
    pub fn score_without_equivalent(&self) -> Option<f64> {
        let others = self.faults.len() - self.equivalent()?;
        let detected = self.with_status(Status::Detected).count();
        (others > 0).then(|| 100.0 * detected as f64 / others as f64)
    }

    /// How many tests reveal a fault; none if `--first-kill` stopped at the first.
    pub fn revealing_count(&self, verdict: &Verdict) -> Option<usize> {
        Some(verdict.revealing.len()).filter(|&count| count == 0 || !self.first_kill)
    }

    /// Whether every index in the run is in range. Checked on loading, so that a damaged file is an
    /// error rather than a panic.
    pub fn is_consistent(&self) -> bool {
        let Pool {
            units,
            tests,
            outputs,
            ..
        } = &*self.pool;
        let fits = |set: &TestSet| set.iter().all(|test| test < tests.len());
        let frames_fit = |unit: &PoolUnit| {
            let parameters = &unit.frames.parameters;
            unit.frames.frames.iter().all(|frame| {
                frame.values.len() == parameters.len()
                    && frame
                        .values
                        .iter()
                        .zip(parameters)
                        .all(|(&value, of)| (value as usize) < of.values.len())
            })
        };
        let applies = |fault: &Fault| match self.oracle {
            Oracle::Seeded => fault.applies_to(&self.sources),
            _ => !fault.changes.is_empty() && fault.class.is_none(),
        };
        let rows: usize = units.iter().map(|unit| unit.frames.frames.len()).sum();
        (units.is_empty() || rows == tests.len())
            && (2..=MAX_STRENGTH).contains(&self.strength)
            && units.iter().all(frames_fit)
            && self.compared.is_consistent()
            && (self.web.iter())
                .all(|web| web.earlier_of.values().all(|&at| at < web.earlier.len()))
            && !tests.is_empty()
            && self
                .draws
                .iter()
                .flat_map(|draw| &draw.faults)
                .all(|&at| at < self.faults.len())
            && self.pool.coverage.fits(tests.len())
            && Subtypes::of_patterns(&self.pool.subtypes).is_ok()
            && tests.iter().all(|test| {
                test.output
                    .map_or(outputs.is_empty(), |output| output < outputs.len())
            })
            && self.faults.iter().all(|Judged { fault, verdict }| {
                applies(fault) && fits(&verdict.revealing) && verdict.reaching.iter().all(fits)
            })
            && self.unbuilt.iter().all(|unbuilt| applies(&unbuilt.fault))
            && self.patches().count() <= self.population
    }
}
