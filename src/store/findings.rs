//! Results of the last run that can be reused after an edit to the subject. They only save time, so
//! a file that cannot be read is ignored.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{FOLDER, FORMAT, Store};
use crate::domain::error::{At, Result};
use crate::domain::key::short_hash;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::Verdict;
use crate::domain::viability::Fits;

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// A hash of everything that the findings depend on, except the code inside functions.
    pub skeleton: String,
    /// The same without the code of single tests, which `test_code` has a hash of for each.
    #[serde(default)]
    pub without_tests: String,
    #[serde(default)]
    pub test_code: Vec<u64>,
    /// A hash of the text of each item in the source, such as a function.
    pub items: Vec<u64>,
    /// A hash of what each test does on the original program.
    pub tests: Vec<u64>,
    /// Whether each proposed fault builds.
    pub fits: Fits,
    /// Each judged fault's result, under the same key as in `fits`.
    pub verdicts: BTreeMap<u64, Finding>,
    /// By id, the verdicts on faults that had a build of their own. Any edit of a function makes them stale.
    #[serde(default)]
    pub rebuilt: BTreeMap<String, Verdict>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    /// The numbers of the functions that any test may have run with this fault on. An edit to one
    /// of them makes the verdict stale.
    pub entered: TestSet,
}

/// The latest are under this name. A few that were made under other flags or files are kept
/// beside it, so that a run of another kind in between loses nothing.
fn file(ending: &str) -> PathBuf {
    Path::new(FOLDER).join(format!("findings-{FORMAT}{ending}.json"))
}

fn shelved(findings: &Findings) -> PathBuf {
    file(&format!("-{:016x}", short_hash(&findings.without_tests)))
}

impl Store {
    fn findings_in(&self, file: &Path) -> Option<Findings> {
        serde_json::from_slice(&fs::read(self.out.join(file)).ok()?).ok()
    }

    /// Those that were made under the same circumstances as `now`, or else the latest.
    pub fn findings(&self, now: &Findings) -> Option<Findings> {
        let latest = self.findings_in(&file(""))?;
        if latest.without_tests == now.without_tests {
            return Some(latest);
        }
        self.findings_in(&shelved(now)).or(Some(latest))
    }

    /// Whether the journals here may come from a version that kept no findings, and that computed
    /// their fingerprints differently.
    pub fn may_have_older_journals(&self) -> bool {
        !self.out.join(file("")).exists() && self.fingerprints().is_ok_and(|all| !all.is_empty())
    }

    pub fn save_findings(&self, findings: &Findings) -> Result<()> {
        let latest = self.findings_in(&file(""));
        if let Some(other) = latest.filter(|own| own.without_tests != findings.without_tests) {
            let shelf = self.out.join(shelved(&other));
            fs::copy(self.out.join(file("")), &shelf).at(shelf)?;
            self.prune(&format!("findings-{FORMAT}-"))?;
        }
        self.replace(&file(""), |file| Ok(serde_json::to_writer(file, findings)?))
    }
}
