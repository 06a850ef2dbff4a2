//! A suite of a finished run as a test file, in its subject's language; a web suite is in Python.

mod web;

use super::{java, python, rust};
use crate::domain::error::Result;
use crate::store::Run;

/// `tests` are ascending positions in a pool of units.
pub fn test_file(run: &Run, suite: &str, tests: &[u32]) -> Result<String> {
    if web::is_for(run) {
        web::test_file(run, suite, tests)
    } else if python::export::is_for(run) {
        python::export::test_file(run, suite, tests)
    } else if java::export::is_for(run) {
        java::export::test_file(run, suite, tests)
    } else {
        rust::export::test_file(run, suite, tests)
    }
}

/// What the user must do besides saving the file, to follow a semicolon.
pub fn needs(run: &Run) -> Option<&'static str> {
    if web::is_for(run) {
        return Some(web::needs(run));
    } else if java::export::is_for(run) {
        return Some(java::export::NEEDS);
    }
    rust::export::needs(run).filter(|_| !python::export::is_for(run))
}
