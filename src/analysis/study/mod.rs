//! A study: a run for every combination of subject, seed and setting.

pub mod compare;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::analysis::{self, Analysis};
use crate::domain::error::Result;
use crate::store::{self, Run};

/// What a study file asks for. Part of the stored formats of a shard and a study.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Design {
    pub name: String,
    /// The heading of its report, if the file gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The file itself. Studies of the first release have none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    pub seeds: Vec<u64>,
    pub cases: Vec<Case>,
}

/// One subject under one setting.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub app: String,
    /// The setting's name; empty where the study has only one.
    pub setting: String,
    /// The main job's flags, less those that change no result.
    pub flags: Vec<String>,
    /// The name of its folder under `subjects/`, and in each shard.
    pub folder: String,
    /// For a published subject, its package, such as `pip:tabulate`, and its version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

/// A finished study. Each case that did not fail has its run in a folder of its own.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub design: Design,
    /// For each of the design's cases, why it failed; none if it finished.
    pub failures: Vec<Option<String>>,
}

/// A case's figures.
pub struct Findings {
    /// One run that holds every fault that any seed drew.
    pub run: Run,
    pub analysis: Analysis,
    /// See [`analysis::by_seed`].
    pub by_seed: Vec<Analysis>,
}

pub struct Study {
    pub record: Record,
    /// For each of the design's cases, its figures; none if it failed.
    pub findings: Vec<Option<Findings>>,
}

impl Case {
    pub fn label(&self) -> String {
        match self.setting.as_str() {
            "" => self.app.clone(),
            setting => format!("{} ({setting})", self.app),
        }
    }

    pub fn run_folder(&self, study: &Path) -> PathBuf {
        study.join("subjects").join(&self.folder)
    }
}

impl Findings {
    fn of(run: Run) -> Findings {
        Findings {
            by_seed: analysis::by_seed(&run),
            analysis: analysis::analyse(&run),
            run,
        }
    }
}

impl Study {
    /// Computes a study's figures from the runs stored in its folder, without running a test.
    pub fn load(out: &Path, record: Record) -> Result<Study> {
        let cases = record
            .design
            .cases
            .iter()
            .zip(&record.failures)
            .collect::<Vec<_>>();
        let workers = &mut vec![(); crate::domain::parallel::processors()];
        let findings =
            crate::domain::parallel::map(workers, &cases, |_, (case, failure)| match failure {
                Some(_) => Ok(None),
                None => Ok(Some(Findings::of(store::load(&case.run_folder(out))?))),
            })?;
        Ok(Study { record, findings })
    }

    pub fn finished(&self) -> impl Iterator<Item = (&Case, &Findings)> + Clone {
        self.record
            .design
            .cases
            .iter()
            .zip(&self.findings)
            .filter_map(|(case, findings)| Some((case, findings.as_ref()?)))
    }

    pub fn failed(&self) -> impl Iterator<Item = (&Case, &String)> {
        self.record
            .design
            .cases
            .iter()
            .zip(&self.record.failures)
            .filter_map(|(case, failure)| Some((case, failure.as_ref()?)))
    }
}
