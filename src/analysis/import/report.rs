//! Another mutation tester's report, as a matrix.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::domain::error::{Cause, Error, Result};
use crate::domain::fault::Fault;
use crate::domain::test_set::TestSet;
use crate::domain::text::{counted, listed};
use crate::domain::verdict::Verdict;
use crate::store::Judged;

const IDS_SHOWN: usize = 5;

#[derive(Default)]
pub struct Report {
    /// Each is unique.
    pub tests: Vec<String>,
    pub mutants: Vec<Mutant>,
    pub caveats: Vec<String>,
}

pub struct Mutant {
    pub fault: Fault,
    /// In the tool's own word.
    pub status: String,
    pub result: Outcome,
    /// The names of the tests that kill it.
    pub killers: Vec<String>,
}

#[derive(PartialEq)]
pub enum Outcome {
    Survived,
    Unreached,
    /// Its column is known only if it has killers. A time-out, say, is laid at no test's door.
    Other,
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
struct ReportError {
    file: PathBuf,
    cause: String,
}

impl Cause for ReportError {}

pub fn error(file: &Path, cause: impl ToString) -> Error {
    let (file, cause) = (file.to_owned(), cause.to_string());
    ReportError { file, cause }.into()
}

impl Report {
    /// A mutant whose column is not known is left out, with a caveat.
    pub fn judged(&mut self, file: &Path) -> Result<Vec<Judged>> {
        if self.tests.is_empty() {
            return Err(error(file, "it names no test, so it holds no matrix"));
        }
        let positions: HashMap<&String, usize> = self.tests.iter().zip(0..).collect();
        let (mut judged, mut left_out) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for mutant in std::mem::take(&mut self.mutants) {
            if mutant.result == Outcome::Other && mutant.killers.is_empty() {
                left_out
                    .entry(mutant.status)
                    .or_default()
                    .push(mutant.fault.id);
                continue;
            }
            let revealing = mutant.killers.iter().map(|name| positions[name]).collect();
            let reaching = (mutant.result == Outcome::Unreached).then(TestSet::default);
            judged.push(Judged {
                fault: mutant.fault,
                verdict: Verdict::new(revealing, BTreeSet::new(), reaching),
            });
        }
        self.caveats.extend(left_out.iter().map(|(status, ids)| {
            format!(
                "Left out, since the report does not say which tests reveal them: {} with the status {status} ({}).",
                counted(ids.len(), "mutant"),
                listed(ids, IDS_SHOWN)
            )
        }));
        Ok(judged)
    }
}
