//! Puts generated code around parts of a source, and remembers what each stretch belongs to, so that the
//! compiler's errors can be traced.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::domain::edit::{Edit, splice};
use crate::operators::survey::{Clause, Guard, Usage};

pub struct Woven<O> {
    pub text: String,
    /// Stretches of the text with their owners, in the order of their ends; an inner one comes first.
    zones: Vec<(Range<usize>, O)>,
}

impl<O: Copy> Woven<O> {
    pub fn plain(text: impl Into<String>) -> Self {
        Woven {
            text: text.into(),
            zones: Vec::new(),
        }
    }

    /// The owner of the innermost zone around this offset.
    pub fn owner_at(&self, offset: usize) -> Option<O> {
        let ended = self.zones.partition_point(|(range, _)| range.end <= offset);
        let zone = self.zones[ended..]
            .iter()
            .find(|(range, _)| range.start <= offset);
        zone.map(|(_, owner)| *owner)
    }

    pub fn append(&mut self, other: Self) {
        let shift = self.text.len();
        let shifted =
            |(range, owner): (Range<usize>, _)| (range.start + shift..range.end + shift, owner);
        self.zones.extend(other.zones.into_iter().map(shifted));
        self.text += &other.text;
    }

    pub fn owned_by(mut self, owner: O) -> Self {
        self.zones.push((0..self.text.len(), owner));
        self
    }
}

/// Text to put before and after a range. Of two on one range, the lower rank is outside.
pub struct Wrap<O> {
    pub range: Range<usize>,
    pub rank: u8,
    pub before: Woven<O>,
    pub after: Woven<O>,
    pub owner: Option<O>,
}

impl<O: Copy> Wrap<O> {
    /// Makes a clause the end of a larger expression, wherever it stands.
    pub fn of_clause(text: &str, clause: &Clause, opening: Woven<O>, closing: &str) -> Self {
        // What ends in a brace may stand without a comma or semicolon; all else may precede `else`.
        let (open, close) = if text[clause.range.clone()].ends_with('}') {
            ("{", "}")
        } else {
            ("({", "})")
        };
        let mut before = Woven::plain(open);
        before.append(opening);
        Wrap {
            range: clause.range.clone(),
            rank: 2,
            before,
            after: Woven::plain(format!("{closing}{close}")),
            owner: None,
        }
    }
}

pub fn weave<O: Copy>(text: &str, within: Range<usize>, mut wraps: Vec<Wrap<O>>) -> Woven<O> {
    // A step at the head of a loop goes before the statement that starts there.
    wraps.sort_by_key(|wrap| {
        (
            wrap.range.start,
            wrap.rank > 0 && !wrap.range.is_empty(),
            Reverse(wrap.range.end),
            wrap.rank,
        )
    });
    let (mut woven, mut done) = (Woven::plain(""), within.start);
    let mut open = Vec::<(Range<usize>, Woven<O>, Option<O>)>::new();
    for next in wraps.into_iter().map(Some).chain([None]) {
        let position = next.as_ref().map_or(within.end, |wrap| wrap.range.start);
        // A span starts in the woven text, and ends in the source.
        while let Some((span, after, owner)) = open.pop_if(|(span, ..)| span.end <= position) {
            woven.text += &text[done..span.end];
            done = span.end;
            woven.append(after);
            let zone = span.start..woven.text.len();
            woven.zones.extend(owner.map(|owner| (zone, owner)));
        }
        woven.text += &text[done..position];
        done = position;
        if let Some(wrap) = next {
            open.push((woven.text.len()..wrap.range.end, wrap.after, wrap.owner));
            woven.append(wrap.before);
        }
    }
    woven
}

/// One fault in a copy that it shares.
pub struct Arm<'a, O> {
    pub edit: &'a Edit,
    pub guard: Guard,
    pub slot: u32,
    pub owner: O,
}

/// Writes guards: each a `match` on the slot that is on, between faulty code and the original.
pub struct Guards<'a> {
    pub text: &'a str,
    pub clauses: &'a [Clause],
    /// Two expressions for the slot that is on: the usual one, and one that a closure need not capture.
    pub slot: [&'a str; 2],
    /// The step counters to insert in faulty code too, in order.
    pub steps: &'a [Edit],
}

impl Guards<'_> {
    pub fn around<'e, O: Copy>(&self, arms: impl Iterator<Item = Arm<'e, O>>) -> Vec<Wrap<O>> {
        let mut by_place = BTreeMap::<_, Vec<Arm<O>>>::new();
        for arm in arms {
            let place = match arm.guard {
                Guard::Clause(at) => Ok(at),
                _ => Err((arm.edit.range.start, arm.edit.range.end)),
            };
            by_place.entry(place).or_default().push(arm);
        }
        let guard = |(place, arms): (Result<usize, _>, Vec<Arm<O>>)| match place {
            Ok(at) => self.of_clause(&self.clauses[at], &arms),
            Err(_) => self.of_expression(&arms),
        };
        by_place.into_iter().map(guard).collect()
    }

    fn of_clause<O: Copy>(&self, clause: &Clause, arms: &[Arm<O>]) -> Wrap<O> {
        let (open, close) = match clause.usage {
            Usage::Discarded => ("{(", ");}"),
            _ => ("(", ")"),
        };
        let opening = self.opening(clause.range.clone(), arms, open, close);
        Wrap::of_clause(self.text, clause, opening, &format!("{close}}}"))
    }

    fn of_expression<O: Copy>(&self, arms: &[Arm<O>]) -> Wrap<O> {
        let (range, mut before) = (arms[0].edit.range.clone(), Woven::plain("("));
        before.append(self.opening(range.clone(), arms, "(", ")"));
        Wrap {
            range,
            rank: 3,
            before,
            after: Woven::plain(")})"),
            owner: Some(arms[0].owner),
        }
    }

    /// The text of the `match` up to its last arm, which is the original code.
    fn opening<O: Copy>(
        &self,
        range: Range<usize>,
        arms: &[Arm<O>],
        open: &str,
        close: &str,
    ) -> Woven<O> {
        let slot = self.slot[usize::from(arms[0].guard == Guard::InClosure)];
        let mut opening = Woven::plain(format!("match {slot} {{"));
        let from = |at: usize| self.steps.partition_point(|step| step.range.start < at);
        let steps = &self.steps[from(range.start + 1)..from(range.end)];
        for arm in arms {
            let code = faulty_copy(self.text, range.clone(), steps, arm.edit);
            let text = format!("{} => {open}{code}{close},", arm.slot);
            opening.append(Woven::plain(text).owned_by(arm.owner));
        }
        opening.text += &format!("_ => {open}");
        opening
    }
}

/// A part of the text with the edit applied, and with the insertions that lie outside the edit.
pub fn faulty_copy(text: &str, range: Range<usize>, insertions: &[Edit], edit: &Edit) -> String {
    let is_clear = |other: &&Edit| {
        other.range.start <= edit.range.start || edit.range.end <= other.range.start
    };
    splice(
        text,
        range,
        insertions.iter().filter(is_clear).chain([edit]),
    )
}
