//! Results of the last run that can be reused after an edit to the subject. They only save time, so
//! a file that cannot be read is ignored.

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
    /// A hash of everything that the findings depend on, except the code inside functions.
    pub skeleton: String,
    /// A hash of the text of each item in the source, such as a function.
    pub items: Vec<u64>,
    /// A hash of what each test does on the original program.
    pub tests: Vec<u64>,
    /// Whether each proposed fault builds.
    pub fits: Fits,
    /// Each judged fault's result, under the same key as in `fits`.
    pub verdicts: BTreeMap<u64, Finding>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    /// The numbers of the functions that any test may have run with this fault on. An edit to one
    /// of them makes the verdict stale.
    pub entered: TestSet,
}

fn file() -> std::path::PathBuf {
    Path::new(FOLDER).join(format!("findings-{FORMAT}.json"))
}

impl Store {
    pub fn findings(&self) -> Option<Findings> {
        serde_json::from_slice(&fs::read(self.out.join(file())).ok()?).ok()
    }

    /// Whether the journals here may come from a version that kept no findings, and that computed
    /// their fingerprints differently.
    pub fn may_have_older_journals(&self) -> bool {
        !self.out.join(file()).exists() && self.journals().is_ok_and(|all| !all.is_empty())
    }

    pub fn save_findings(&self, findings: &Findings) -> Result<()> {
        self.replace(&file(), |file| Ok(serde_json::to_writer(file, findings)?))
    }
}
