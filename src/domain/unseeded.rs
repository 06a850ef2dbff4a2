//! The code in which a run could put no fault.

use serde::{Deserialize, Serialize};

use super::text::{counted, listed};

const MOST_NAMED: usize = 40;

/// Counts by cause. This is a stored format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unseeded {
    /// Those that are never expanded, or that another macro's transcriber holds.
    pub macro_definitions: usize,
    /// Never expanded, or written in a macro's own syntax.
    pub functions_in_macros: usize,
    pub unexpanded_sites: usize,
    pub skipped_sites: usize,
    pub unreadable_files: usize,
    /// Outside the subject's folder.
    pub outside_files: usize,
    /// Only runs of earlier releases have any.
    pub proc_macro_crates: usize,
    /// Those that `--reached` left out, and their faults.
    pub unreached_sites: usize,
    pub unreached_faults: usize,
    /// Those that `--in-diff` chose and that got no fault, each as `name (file:line)`.
    pub changed_functions: Vec<String>,
}

impl Unseeded {
    pub fn notices(&self) -> Vec<String> {
        let causes = [
            (self.macro_definitions, "macro definition", ""),
            (self.functions_in_macros, "function", " inside macros"),
            (
                self.unexpanded_sites,
                "site",
                " in macro code that is never expanded",
            ),
            (self.skipped_sites, "skipped site", ""),
            (self.unreadable_files, "unreadable file", ""),
            (self.outside_files, "file", " outside the subject's folder"),
            (self.proc_macro_crates, "proc-macro crate", ""),
        ];
        let causes = causes.into_iter().filter(|&(count, ..)| count > 0);
        let causes = Vec::from_iter(causes.map(|(count, noun, rest)| counted(count, noun) + rest));
        let mut notices = Vec::new();
        if !causes.is_empty() {
            notices.push(format!("left unseeded: {}", causes.join(", ")));
        }
        if self.unreached_sites > 0 {
            notices.push(format!(
                "--reached left out {}, at {} that no test runs",
                counted(self.unreached_faults, "fault"),
                counted(self.unreached_sites, "site")
            ));
        }
        if !self.changed_functions.is_empty() {
            notices.push(format!(
                "no fault was seeded in {}, so the score does not cover this code: {}",
                counted(self.changed_functions.len(), "changed function"),
                listed(&self.changed_functions, MOST_NAMED)
            ));
        }
        notices
    }
}
