//! Writes one source file with faulty copies of its bodies, and with probes for reach and steps.
//!
//! A body becomes `match pick(..) { 0 => ORIGINAL, _ => COPIES }`. Switching whole bodies leaves
//! every expression in the original as it was: its temporaries, captures and inferred types.
//! The copies go in files of their own, so that every line keeps its number.

use std::cmp::Reverse;
use std::ops::Range;

use crate::fault::{self, Edit};
use crate::operators::survey::{Body, Region};

/// How much is done to a body; each step down is for one that did not compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Treatment {
    /// Each copy is a closure, so that it costs no stack unless it runs.
    Closures,
    /// Each copy is an arm of the match.
    Arms,
    ReachOnly,
    Untouched,
}

pub struct BodyPlan<'a> {
    pub body: &'a Body,
    pub treatment: Treatment,
    /// The slot of the unedited copy; each edit's copy has the next.
    pub control: u32,
    pub edits: Vec<&'a Edit>,
    /// The regions whose reach is wanted, with their numbers.
    pub regions: Vec<(usize, &'a Region)>,
    /// The path of the file for its copies.
    pub copies_file: String,
}

/// What a stretch of generated text belongs to: a body by its position, and one of its edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub body: usize,
    pub edit: Option<usize>,
}

#[derive(Default)]
pub struct Generated {
    pub text: String,
    zones: Vec<(Range<usize>, Owner)>,
}

impl Generated {
    pub fn owner_at(&self, offset: usize) -> Option<Owner> {
        let around = self
            .zones
            .iter()
            .filter(|(range, _)| range.contains(&offset));
        around
            .min_by_key(|(range, _)| range.len())
            .map(|(_, owner)| *owner)
    }

    fn plain(text: impl Into<String>) -> Generated {
        Generated {
            text: text.into(),
            zones: Vec::new(),
        }
    }

    fn append(&mut self, other: Generated) {
        let shift = self.text.len();
        let shifted =
            |(range, owner): (Range<usize>, _)| (range.start + shift..range.end + shift, owner);
        self.zones.extend(other.zones.into_iter().map(shifted));
        self.text += &other.text;
    }

    fn owned_by(mut self, owner: Owner) -> Generated {
        self.zones.push((0..self.text.len(), owner));
        self
    }
}

/// Text to put before and after a range. Of two on one range, the lower rank is outside.
struct Wrap {
    range: Range<usize>,
    rank: u8,
    before: String,
    after: Generated,
    body: usize,
}

const STEP: &str = "__seed::step();";

/// The instrumented file, and the files of copies that it includes.
pub fn instrument(text: &str, bodies: &[BodyPlan]) -> (Generated, Vec<(String, Generated)>) {
    let (mut wraps, mut included) = (Vec::new(), Vec::new());
    for (body, plan) in bodies
        .iter()
        .enumerate()
        .filter(|(_, plan)| plan.treatment != Treatment::Untouched)
    {
        let mut wrap = |range: &Range<usize>, rank, before: String, after| {
            wraps.push(Wrap {
                range: range.clone(),
                rank,
                before,
                after,
                body,
            });
        };
        let (open, close) = delimiters(plan.body);
        if plan.treatment == Treatment::ReachOnly || plan.edits.is_empty() {
            wrap(
                &plan.body.range,
                0,
                format!("{{{STEP}{open}"),
                Generated::plain(format!("{close}}}")),
            );
        } else {
            let last = plan.control + plan.edits.len() as u32;
            let mut after = Generated::plain(format!("{close}, _ => "));
            let copies = copies(text, body, plan);
            if plan.body.under_macro {
                after.append(copies);
            } else {
                after.text += &format!("include!({:?})", plan.copies_file);
                included.push((plan.copies_file.clone(), copies));
            }
            after.text += "}";
            wrap(
                &plan.body.range,
                0,
                format!("match __seed::pick({}, {last}) {{0 => {open}", plan.control),
                after,
            );
        }
        for &start in &plan.body.loops {
            wrap(&(start..start), 1, STEP.to_owned(), Generated::default());
        }
        for (
            number,
            Region {
                range,
                is_statement,
            },
        ) in &plan.regions
        {
            match is_statement {
                true => wrap(
                    range,
                    1,
                    format!("__seed::hit({number});"),
                    Generated::default(),
                ),
                false => wrap(
                    range,
                    2,
                    format!("{{__seed::hit({number});("),
                    Generated::plain(")}"),
                ),
            }
        }
    }
    (weave(text, wraps), included)
}

fn delimiters(body: &Body) -> (char, char) {
    if body.is_expression {
        ('(', ')')
    } else {
        ('{', '}')
    }
}

fn copies(text: &str, body: usize, plan: &BodyPlan) -> Generated {
    let (open, close) = delimiters(plan.body);
    let returns = plan
        .body
        .closure_returns
        .as_ref()
        .filter(|_| plan.treatment == Treatment::Closures);
    let mut all = Generated::plain(match returns {
        Some(returns) => format!(
            "{{let __seed_once = __seed::Once; (move || -> {returns} {{match __seed::slot() {{\n"
        ),
        None => "{{match __seed::slot() {\n".to_owned(),
    });
    // The control comes first, so that an error which is no fault's own is found in it.
    let edits = std::iter::once(None).chain(plan.edits.iter().copied().enumerate().map(Some));
    for (slot, numbered) in (plan.control..).zip(edits) {
        let edit = numbered.map(|(_, edit)| edit);
        let is_replaced =
            |at: usize| edit.is_some_and(|edit| edit.range.start < at && at < edit.range.end);
        let steps: Vec<Edit> = plan
            .body
            .loops
            .iter()
            .filter(|&&at| !is_replaced(at))
            .map(|&at| Edit::insert(at, STEP))
            .collect();
        let code = fault::splice(text, plan.body.range.clone(), steps.iter().chain(edit));
        let pattern = if numbered.is_some_and(|(at, _)| at + 1 == plan.edits.len()) {
            "_".to_owned()
        } else {
            slot.to_string()
        };
        let arm = match returns {
            Some(returns) => format!(
                "{pattern} => (move || -> {returns} {{let __seed_taken = __seed_once; {code}}})(),\n"
            ),
            None => format!("{pattern} => {open}{code}{close},\n"),
        };
        all.append(Generated::plain(arm).owned_by(Owner {
            body,
            edit: numbered.map(|(at, _)| at),
        }));
    }
    all.text += if returns.is_some() { "}})()}" } else { "}}}" };
    all.owned_by(Owner { body, edit: None })
}

fn weave(text: &str, mut wraps: Vec<Wrap>) -> Generated {
    // A step at the head of a loop goes before the statement that starts there.
    wraps.sort_by_key(|wrap| {
        (
            wrap.range.start,
            wrap.rank > 0 && !wrap.range.is_empty(),
            Reverse(wrap.range.end),
            wrap.rank,
        )
    });
    let (mut woven, mut done) = (Generated::default(), 0);
    let mut open: Vec<(usize, Wrap)> = Vec::new();
    for next in wraps.into_iter().map(Some).chain([None]) {
        let position = next.as_ref().map_or(text.len(), |wrap| wrap.range.start);
        while let Some((opened_at, wrap)) = open.pop_if(|(_, wrap)| wrap.range.end <= position) {
            woven.text += &text[done..wrap.range.end];
            done = wrap.range.end;
            woven.append(wrap.after);
            woven.zones.push((
                opened_at..woven.text.len(),
                Owner {
                    body: wrap.body,
                    edit: None,
                },
            ));
        }
        woven.text += &text[done..position];
        done = position;
        if let Some(wrap) = next {
            let opened_at = woven.text.len();
            woven.text += &wrap.before;
            open.push((opened_at, wrap));
        }
    }
    woven
}
