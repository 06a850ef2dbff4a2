//! What the last run found that may still hold after an edit. It only saves time, so one that
//! cannot be read counts as none.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{FOLDER, FORMAT, Store};
use crate::domain::error::Result;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::Verdict;
use crate::domain::viability::Fits;

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// A hash of all that the findings depend on, but for the code inside functions.
    pub skeleton: String,
    /// A hash of each item's text, and of what each test does on the original.
    pub items: Vec<u64>,
    pub tests: Vec<u64>,
    pub fits: Fits,
    /// By the same keys as `fits`.
    pub verdicts: BTreeMap<u64, Finding>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    /// The entries of the functions that any test may have run with this fault on.
    pub entered: TestSet,
}

fn file() -> std::path::PathBuf {
    Path::new(FOLDER).join(format!("findings-{FORMAT}.json"))
}

impl Store {
    pub fn findings(&self) -> Option<Findings> {
        serde_json::from_slice(&fs::read(self.out.join(file())).ok()?).ok()
    }

    /// A version that kept no findings counted the doctests in a journal's fingerprint.
    pub fn may_have_older_journals(&self) -> bool {
        !self.out.join(file()).exists() && self.journals().is_ok_and(|all| !all.is_empty())
    }

    pub fn save_findings(&self, findings: &Findings) -> Result<()> {
        self.replace(&file(), |file| Ok(serde_json::to_writer(file, findings)?))
    }
}
