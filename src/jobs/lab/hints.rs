//! What a student is told of their suite, and of a fault that it missed.

use std::collections::BTreeMap;

use super::Terms;
use super::clues::Clue;
use crate::domain::fault::Fault;
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::operators::OPERATORS;
use crate::report::diff;

/// How much is said of a missed fault. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Hint {
    Class,
    Line,
    Diff,
}

/// A fault that a submission did not find.
pub struct Missed<'a> {
    /// Its number among the student's faults. Its id would let them look it up with `seed list`.
    pub number: usize,
    pub fault: &'a Fault,
    pub status: Status,
    pub is_reach_unknown: bool,
}

impl Missed<'_> {
    /// The lines of the hint.
    pub fn hint(
        &self,
        level: Hint,
        sources: &BTreeMap<String, String>,
        clues: &BTreeMap<String, Clue>,
    ) -> Vec<String> {
        let fault = self.fault;
        let operator = OPERATORS
            .iter()
            .find(|operator| Some(operator.class) == fault.class);
        let class = operator.map_or("placed by hand".to_owned(), |operator| {
            format!("{} ({})", operator.class.name(), operator.changes)
        });
        let why = why_missed(self.status, self.is_reach_unknown);
        let mut lines = vec![format!("Fault {}: {class}; {why}.", self.number)];
        let clue = clues.get(&fault.id);
        lines.extend(clue.map(Clue::advice));
        if level >= Hint::Line {
            lines.push(format!(
                "It is at {}:{}.",
                fault.place().file,
                fault.place().line
            ));
        }
        if level >= Hint::Diff {
            lines.extend(diff::changed_lines(fault, sources));
            lines.extend(clue.and_then(Clue::answer));
        }
        lines
    }
}

pub fn describe_size(tests: usize, terms: &Terms) -> String {
    let budget = terms.budget.map(|budget| match tests.checked_sub(budget) {
        Some(over @ 1..) => format!(", {over} over the budget of {budget}"),
        _ => format!(", within the budget of {budget}"),
    });
    format!(
        "The suite has {}{}.",
        counted(tests, "test"),
        budget.unwrap_or_default()
    )
}

pub fn why_missed(status: Status, is_reach_unknown: bool) -> &'static str {
    match status {
        _ if is_reach_unknown => "whether your tests run its line is not known",
        Status::Unreached => "no test of yours runs its line",
        _ => "your tests run its line, but their results do not change",
    }
}
