//! Verdicts as they come, a line each, so that a run that is cut short can go on.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::error::{At, Result};
use crate::workers::lock;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Judged(Verdict),
    /// With the compiler's message.
    DoesNotBuild(String),
}

#[derive(Serialize, Deserialize)]
struct Line {
    id: String,
    outcome: Outcome,
}

pub struct Journal {
    path: PathBuf,
    outcomes: Mutex<HashMap<String, Outcome>>,
}

impl Journal {
    pub(super) fn open(path: PathBuf) -> Result<Journal> {
        let written = if path.exists() {
            fs::read(&path).at(&path)?
        } else {
            Vec::new()
        };
        // A line that was cut short does not parse, and its fault is judged again.
        let lines = written
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        let outcomes = Mutex::new(lines.map(|Line { id, outcome }| (id, outcome)).collect());
        Ok(Journal { path, outcomes })
    }

    pub fn append(&self, id: &str, outcome: Outcome) -> Result<()> {
        let line = Line {
            id: id.to_owned(),
            outcome,
        };
        // The line end comes first, to close any line that was cut short.
        let text = format!("\n{}", serde_json::to_string(&line).at(&self.path)?);
        let mut outcomes = lock(&self.outcomes);
        let mut file = File::options()
            .append(true)
            .create(true)
            .open(&self.path)
            .at(&self.path)?;
        file.write_all(text.as_bytes()).at(&self.path)?;
        outcomes.insert(line.id, line.outcome);
        Ok(())
    }

    pub fn outcome(&self, id: &str) -> Option<Outcome> {
        lock(&self.outcomes).get(id).cloned()
    }

    pub fn unbuildable(&self) -> HashSet<String> {
        let outcomes = lock(&self.outcomes);
        let failed = outcomes
            .iter()
            .filter(|(_, outcome)| matches!(outcome, Outcome::DoesNotBuild(_)));
        failed.map(|(id, _)| id.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_cut_anywhere_keeps_its_whole_lines_and_can_go_on() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let outcome = Outcome::DoesNotBuild("why".into());
        let journal = Journal::open(path.clone()).unwrap();
        journal.append("a", outcome.clone()).unwrap();
        let first = fs::read(&path).unwrap().len();
        journal.append("b", outcome.clone()).unwrap();
        let whole = fs::read(&path).unwrap();
        for cut in first..whole.len() {
            fs::write(&path, &whole[..cut]).unwrap();
            Journal::open(path.clone())
                .unwrap()
                .append("c", outcome.clone())
                .unwrap();
            let ids = Journal::open(path.clone()).unwrap().unbuildable();
            assert_eq!(ids, HashSet::from(["a".into(), "c".into()]));
        }
    }
}
