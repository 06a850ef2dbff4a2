//! The record of a run, inside its `--out` folder: a journal that grows with each verdict, and
//! the whole run once it is done.

mod atomic;
mod compared;
pub mod findings;
mod folder;
pub mod journal;
pub mod pool;
mod read;
pub mod run;
pub mod sealed;
mod unfinished;

use std::path::Path;

pub use compared::{Compared, GivenSuite, OutsideTest};
pub use findings::{Finding, Findings};
pub use folder::{Store, claim};
pub use journal::Journal;
pub use pool::{Output, Pool, PoolUnit, Test, Web};
pub use read::{has_unfinished, load, load_analysed, load_study, refuse_format};
pub use run::{
    Accepted, Audit, Difference, Draw, Judged, Metrics, Oracle, Part, PartKind, Proofs, Run,
    Triage, Unapplied, Unbuilt,
};
pub use unfinished::Unfinished;

/// The version of everything in the store, and of `summary.json`.
pub const FORMAT: u32 = 1;

pub const FOLDER: &str = "seed-store";
/// Holds what another program needs in order to compute the tables again.
pub const DATA_FOLDER: &str = "seed-data";
const RUN_FILE: &str = "run.json";
const STUDY_FILE: &str = "study.json";
const UNFINISHED_FILE: &str = "unfinished.json";
const GITIGNORE: [&str; 2] = [".gitignore", "# seed's results\n*\n"];

/// The names that a run or study may write in `--out`. Nothing else there is ever touched.
pub const RESULTS: [&str; 30] = [
    FOLDER,
    DATA_FOLDER,
    "coupling.csv",
    "equal-size.csv",
    "error-frames.csv",
    "classes.csv",
    "diffs",
    "faults.csv",
    "matrix.csv",
    "mutation-report.json",
    "redundancy.csv",
    "suites",
    "suites.csv",
    "summary.json",
    "summary.md",
    "results.sarif",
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

/// Users may have had files of these names before runs wrote any, so those are left in place.
const OPTIONAL_RESULTS: [&str; 6] = [
    DATA_FOLDER,
    "coupling.csv",
    "summary.md",
    "results.sarif",
    "equal-size.csv",
    "error-frames.csv",
];

/// Whether a path is one that a run wrote.
pub fn is_result(path: &Path) -> bool {
    let [ignore_file, ours] = GITIGNORE;
    (RESULTS.iter().any(|name| path.ends_with(name))
        || path.ends_with(ignore_file)
            && std::fs::read(path).is_ok_and(|own| own == ours.as_bytes()))
        && path.with_file_name(FOLDER).is_dir()
        && !(path.parent().zip(path.file_name()))
            .is_some_and(|(out, name)| folder::is_users(out, name.as_ref()))
}
