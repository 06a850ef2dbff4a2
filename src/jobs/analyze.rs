//! `seed analyze`: the tables of a matrix that was made elsewhere.

use std::path::{Path, PathBuf};

use super::compare;
use super::given::Given;
use super::reported::{Reported, write_files};
use crate::analysis::import::{self, Files};
use crate::domain::error::{At, Cause, Result};
use crate::domain::event::Events;
use crate::store::Store;
use crate::suites::covering::listing::Scope;
use crate::suites::uniqueness::Classifier;

#[derive(Debug, thiserror::Error)]
#[error("the results would replace {}; choose another --out", matrix.display())]
struct WouldReplaceInput {
    matrix: PathBuf,
}

impl Cause for WouldReplaceInput {}

pub fn analyze(
    files: &Files,
    given: &Given,
    classifier: Classifier,
    scope: Scope,
    out: &Path,
    events: Events,
) -> Result<Reported> {
    let (store, matrix) = (Store::open(out)?, &files.matrix);
    let out = out.canonicalize().at(out)?;
    if matrix.ends_with("matrix.csv")
        && matrix
            .canonicalize()
            .is_ok_and(|path| path.parent() == Some(&out))
    {
        return Err(WouldReplaceInput {
            matrix: matrix.clone(),
        }
        .into());
    }
    let mut run = import::run(files, name_of(matrix), classifier, scope, events)?;
    compare::add_to_analysed(&mut run, given, events)?;
    store.save(&run, None)?;
    write_files(&store, run)
}

/// A name for the subject: the file's, or its folder's if the file has its usual name.
fn name_of(matrix: &Path) -> String {
    let folder = matrix
        .canonicalize()
        .ok()
        .and_then(|path| Some(path.parent()?.file_name()?.to_owned()));
    let own = matrix.file_stem().unwrap_or_default();
    folder
        .as_deref()
        .filter(|_| {
            ["matrix", "mutation", "mutations", "mutation-report"]
                .iter()
                .any(|usual| own == *usual)
        })
        .unwrap_or(own)
        .to_string_lossy()
        .into_owned()
}
