//! What an instructor asks of a new lab.

use std::path::PathBuf;

use globset::Glob;

#[derive(Default)]
pub struct Options {
    pub budget: Option<usize>,
    /// Whether the lab is about comparing suites. If so, the budget is the reference solution's size,
    /// and only the hardest faults are used, since every suite finds the easy ones.
    pub compares_suites: bool,
    pub practice: Option<usize>,
    /// The suite of the instructor's models that is the reference solution, unless one is given.
    pub suite: String,
    pub solution: Option<PathBuf>,
    /// The name and text of a solution in the subject's language. With one, the lab takes only such tests.
    pub tests: Option<(&'static str, &'static str)>,
    /// The strength of the suite that is generated from a student's model; 0 for all its frames.
    pub strength: usize,
    pub gives_models: bool,
    /// The names of the units to keep; empty for all.
    pub units: Vec<String>,
    pub class_list: Option<PathBuf>,
    /// Files that stay in the handout even if they seem to give answers away.
    pub keep: Vec<Glob>,
    /// The start of the handout's README.
    pub task: Option<&'static str>,
    /// The end of the key's README.
    pub notes: &'static str,
}
