//! Writes a file with probes, and with faulty copies of its clauses. `#line` keeps each line's number.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use super::clauses::{Clause, Kind, Probe};
use super::program::File;
use crate::domain::edit::{Edit, edited, splice};
use crate::domain::text::Lines;

/// In a file of questions, each copy is said to be in a file of this name and its number.
pub const QUESTION: &str = "seed-question-";

/// By the position of a clause, its copies: each a number, and an edit unless it is unchanged. A clause's
/// numbers follow each other.
pub type Copies<'a> = BTreeMap<usize, Vec<(u32, Option<&'a Edit>)>>;

pub struct Weaver<'a> {
    pub file: &'a File,
    pub text: &'a str,
    /// The clauses that are left as they are, since the compiler refuses them otherwise.
    pub refused: &'a HashSet<usize>,
    /// The file is only for the compiler's messages about each copy.
    pub asks: bool,
}

impl Weaver<'_> {
    pub fn woven(&self, copies: &Copies) -> String {
        let (lines, clauses) = (Lines::new(self.text), &self.file.clauses);
        // Each is an opening and a closing, with the outer ones first.
        let mut wraps = Vec::new();
        for (at, clause) in clauses
            .all
            .iter()
            .enumerate()
            .filter(|(at, _)| !self.refused.contains(at))
        {
            let own = copies.get(&at).map_or(&[][..], Vec::as_slice);
            let (before, after) = self.around(clause, own, lines.number(clause.range.start));
            wraps.push((clause.range.clone(), before, after));
            for region in clause.regions.clone() {
                let (own, number) = (&clauses.regions[region], self.file.first_region + region);
                let start = own.range.start..own.range.start;
                wraps.push(match own.probe {
                    // Parentheses would change the meaning of a macro that has none of its own.
                    Probe::And => (start, format!(" __seed_hit({number})&&"), String::new()),
                    Probe::Or => (start, format!(" !__seed_hit({number})||"), String::new()),
                    Probe::Arm {
                        choice,
                        is_first: true,
                    } => (choice.0..choice.1, "((".into(), outcomes(number)),
                    _ => continue,
                });
            }
        }
        let openings = wraps.iter().map(|(range, text, _)| (range.start, text));
        let closings = wraps.iter().rev().map(|(range, _, text)| (range.end, text));
        // At one place, what ends goes before what starts; but an empty body ends after it starts.
        let is_empty = |at: usize| wraps[wraps.len() - 1 - at].0.is_empty();
        let (late, early): (Vec<_>, Vec<_>) =
            closings.enumerate().partition(|(at, _)| is_empty(*at));
        let [early, late] = [early, late].map(|own| own.into_iter().map(|(_, closing)| closing));
        let insertions = early.chain(openings).chain(late);
        let insertions = Vec::from_iter(insertions.map(|(at, text)| Edit::insert(at, text)));
        let text = edited(self.text, &insertions);
        let code = text.trim_start_matches('\u{feff}');
        format!("{}#line 1\n{code}", include_str!("runtime/seed.h"))
    }

    /// What goes before and after a clause, which starts on this line.
    fn around(
        &self,
        clause: &Clause,
        copies: &[(u32, Option<&Edit>)],
        line: usize,
    ) -> (String, String) {
        let region = self.file.first_region + clause.regions.start;
        let first = copies.first().map_or(0, |own| own.0);
        let pick = format!(
            "__seed_pick({region},{first},{})",
            first + copies.len() as u32
        );
        let code = |&(number, edit): &(u32, Option<&Edit>), [open, close]: [&str; 2]| {
            let code = splice(self.text, clause.range.clone(), edit);
            if self.asks {
                format!(
                    "\n#line 1 \"{QUESTION}{number}\"\n{open}{code}{close}\n#line {line} \"original\"\n"
                )
            } else {
                format!("{open}\n#line {line}\n{code}\n#line {line}\n{close}")
            }
        };
        let choice = |cast: &str, asked: [&str; 2]| {
            let (mut choice, open) = (format!("({pick}?"), format!("{cast}("));
            let marks = if self.asks { asked } else { [&*open, ")"] };
            for copy in copies {
                let is_last = copy.0 + 1 == first + copies.len() as u32;
                let _ = match (is_last, code(copy, marks)) {
                    (true, code) => write!(choice, "{code}:"),
                    (false, code) => write!(choice, "__seed_slot()=={}?{code}:", copy.0),
                };
            }
            if copies.is_empty() {
                format!("({pick},{open}")
            } else {
                choice + &open
            }
        };
        match &clause.kind {
            Kind::Body | Kind::Statement => {
                let arm = |copy: &(u32, _)| {
                    format!("if(__seed_slot()=={}){}", copy.0, code(copy, ["{", "}"]))
                };
                let arms = String::from_iter(copies.iter().map(arm));
                (format!("{{if({pick}){{{arms}}}else{{"), "}}".into())
            }
            Kind::Condition => (
                format!("(({}", choice("!!", ["!!(", ")"])),
                format!(")){}", outcomes(region + 1)),
            ),
            Kind::Effect => (choice("(void)", ["(void)(", ")"]), "))".into()),
            Kind::Initial(name) => {
                // A cast would hide a value of the wrong type.
                let (kind, end) = (format!("__typeof__({name})"), format!(");{name};}})"));
                (
                    choice(
                        &format!("({kind})"),
                        [&format!("({{{kind} __seed_value=("), &end],
                    ),
                    "))".into(),
                )
            }
            Kind::Switched => (format!("__seed_hit({region}),"), String::new()),
            Kind::Label => (format!("__seed_branch({region});"), String::new()),
        }
    }
}

/// Ends a condition that `((` opened. The region of its second outcome follows that of its first.
fn outcomes(first: usize) -> String {
    format!(")?__seed_branch({first}):!__seed_branch({}))", first + 1)
}
