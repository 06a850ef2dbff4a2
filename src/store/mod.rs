//! The record of a run, inside its `--out` folder: a journal that grows with each verdict, and
//! the whole run once it is done.

mod atomic;
pub mod findings;
mod folder;
pub mod journal;
pub mod pool;
mod read;
pub mod run;
pub mod sealed;

use std::path::Path;

pub use findings::{Finding, Findings};
pub use folder::{Store, claim};
pub use journal::Journal;
pub use pool::{Output, Pool, PoolUnit, Test};
pub use read::{load, load_study, refuse_format};
pub use run::{Audit, Difference, Draw, Judged, Metrics, Oracle, Proofs, Run, Triage, Unbuilt};

/// The version of everything in the store, and of `summary.json`.
pub const FORMAT: u32 = 1;

const FOLDER: &str = "seed-store";
const RUN_FILE: &str = "run.json";
const STUDY_FILE: &str = "study.json";

/// The names that a run or study may write in `--out`. Nothing else there is ever touched.
pub const RESULTS: [&str; 24] = [
    FOLDER,
    "classes.csv",
    "diffs",
    "faults.csv",
    "matrix.csv",
    "mutation-report.json",
    "redundancy.csv",
    "suites",
    "suites.csv",
    "summary.json",
    "survivors.diff",
    "tests.csv",
    "complementarity.csv",
    "correlations.csv",
    "order.csv",
    "pool.csv",
    "unseen.csv",
    "report.html",
    "plots",
    "tables",
    "runs.csv",
    "comparisons.csv",
    "subjects",
    "shards",
];

/// Whether a path is one that a run wrote.
pub fn is_result(path: &Path) -> bool {
    RESULTS.iter().any(|name| path.ends_with(name)) && path.with_file_name(FOLDER).is_dir()
}
