//! Stores each verdict as it is made, one JSON line each, so that an interrupted run can resume.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::domain::coverage::Coverage;
use crate::domain::error::{At, Result};
use crate::domain::parallel::lock;
use crate::domain::verdict::{Outcome, SetAside, Verdict};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Fault { id: String, outcome: Outcome },
    SetAside(SetAside),
    Coverage { coverage: Coverage },
    Unloaded { unloaded: Vec<String> },
}

pub struct Journal {
    pub fingerprint: String,
    path: PathBuf,
    content: Mutex<Content>,
}

#[derive(Default)]
struct Content {
    outcomes: HashMap<String, Outcome>,
    set_aside: Vec<SetAside>,
    has_new_outcomes: bool,
    coverage: Option<Coverage>,
    unloaded: Option<Vec<String>>,
}

impl Content {
    /// A later line about a fault overrules an earlier one.
    fn add(&mut self, line: Line) {
        match line {
            Line::Fault { id, outcome } => drop(self.outcomes.insert(id, outcome)),
            Line::SetAside(test) => self.set_aside.push(test),
            Line::Coverage { coverage } => self.coverage = Some(coverage),
            Line::Unloaded { unloaded } => self.unloaded = Some(unloaded),
        }
    }
}

impl Journal {
    pub(super) fn open(path: PathBuf, fingerprint: &str) -> Result<Journal> {
        let written = if path.is_file() {
            fs::read(&path).at(&path)?
        } else {
            Vec::new()
        };
        let mut content = Content::default();
        // A line that was cut short does not parse, and its fault is judged again.
        let lines = written
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        lines.for_each(|line| content.add(line));
        Ok(Journal {
            fingerprint: fingerprint.to_owned(),
            path,
            content: Mutex::new(content),
        })
    }

    pub fn append(&self, id: &str, outcome: Outcome) -> Result<()> {
        lock(&self.content).has_new_outcomes = true;
        self.write(Line::Fault {
            id: id.to_owned(),
            outcome,
        })
    }

    /// Adds an outcome that is not new.
    pub fn take_over(&self, id: &str, outcome: Outcome) -> Result<()> {
        self.write(Line::Fault {
            id: id.to_owned(),
            outcome,
        })
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path).at(&self.path)
    }

    /// Records tests that were set aside. Later verdicts are made without them, so a resumed run
    /// must leave them out too.
    pub fn keep_set_aside(&self, tests: &[SetAside]) -> Result<()> {
        let known: HashSet<String> = self
            .set_aside()
            .into_iter()
            .map(|aside| aside.test)
            .collect();
        let mut new = tests.iter().filter(|aside| !known.contains(&aside.test));
        new.try_for_each(|aside| self.write(Line::SetAside(aside.clone())))
    }

    pub fn keep_coverage(&self, coverage: Coverage) -> Result<()> {
        self.write(Line::Coverage { coverage })
    }

    /// The stored coverage; none if measuring it has not been tried yet.
    pub fn coverage(&self) -> Option<Coverage> {
        lock(&self.content).coverage.clone()
    }

    pub fn has_coverage(&self) -> bool {
        lock(&self.content).coverage.is_some()
    }

    /// Records the source files that are in no test's lcov file.
    pub fn keep_unloaded(&self, unloaded: Vec<String>) -> Result<()> {
        self.write(Line::Unloaded { unloaded })
    }

    /// None until the lcov files have been read.
    pub fn unloaded(&self) -> Option<Vec<String>> {
        lock(&self.content).unloaded.clone()
    }

    fn write(&self, line: Line) -> Result<()> {
        // The line end comes first, to close any line that was cut short.
        let text = format!("\n{}", serde_json::to_string(&line).at(&self.path)?);
        let mut content = lock(&self.content);
        let mut file = File::options()
            .append(true)
            .create(true)
            .open(&self.path)
            .at(&self.path)?;
        file.write_all(text.as_bytes()).at(&self.path)?;
        content.add(line);
        Ok(())
    }

    pub fn outcome_count(&self) -> usize {
        lock(&self.content).outcomes.len()
    }

    pub fn is_empty(&self) -> bool {
        let content = lock(&self.content);
        content.outcomes.is_empty() && content.set_aside.is_empty()
    }

    /// Whether no outcome has been added since the journal was opened.
    pub fn is_untouched(&self) -> bool {
        !lock(&self.content).has_new_outcomes
    }

    pub fn set_aside(&self) -> Vec<SetAside> {
        lock(&self.content).set_aside.clone()
    }

    pub fn outcome(&self, id: &str) -> Option<Outcome> {
        lock(&self.content).outcomes.get(id).cloned()
    }

    pub fn verdict(&self, id: &str) -> Option<Verdict> {
        match self.outcome(id)? {
            Outcome::Judged(verdict) => Some(verdict),
            Outcome::DoesNotBuild(_) => None,
        }
    }

    pub fn unbuildable(&self) -> HashSet<String> {
        let content = lock(&self.content);
        let failed = content
            .outcomes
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
        let journal = Journal::open(path.clone(), "").unwrap();
        journal.append("a", outcome.clone()).unwrap();
        let first = fs::read(&path).unwrap().len();
        journal.append("b", outcome.clone()).unwrap();
        let whole = fs::read(&path).unwrap();
        for cut in first..whole.len() {
            fs::write(&path, &whole[..cut]).unwrap();
            Journal::open(path.clone(), "")
                .unwrap()
                .append("c", outcome.clone())
                .unwrap();
            let ids = Journal::open(path.clone(), "").unwrap().unbuildable();
            assert_eq!(ids, HashSet::from(["a".into(), "c".into()]));
        }
    }
}
