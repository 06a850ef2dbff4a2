//! What an instructor asks of a new lab.

use std::path::PathBuf;

#[derive(Default)]
pub struct Order {
    pub budget: Option<usize>,
    /// For a lab that compares suites: the budget is the reference solution's size, and the faults are
    /// the hardest of those drawn, since every suite finds the easy ones.
    pub is_tight: bool,
    pub practice: Option<usize>,
    /// The suite of the instructor's models that is the reference solution, unless one is given.
    pub suite: String,
    pub solution: Option<PathBuf>,
    /// That of the suite that a student's model stands for; 0 for all its frames.
    pub strength: usize,
    pub gives_models: bool,
    /// Empty for all.
    pub units: Vec<String>,
    pub class_list: Option<PathBuf>,
    /// Prose for the students, and for the instructor.
    pub task: Option<&'static str>,
    pub notes: &'static str,
}
