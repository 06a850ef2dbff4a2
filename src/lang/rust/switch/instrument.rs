//! Writes one source file with faulty copies of its bodies, and with probes for reach and steps.
//!
//! A body becomes `match pick(..) { 0 => ORIGINAL, _ => COPIES }`. Switching whole bodies leaves
//! every expression in the original as it was: its temporaries, captures and inferred types.
//! Within the copies, faults that change no type outside their clause share one, each behind a
//! guard. The copies go in files of their own, so that every line keeps its number.

use std::ops::Range;

use crate::domain::edit::Edit;
use crate::lang::rust::weave::{Arm, Guards, Woven, Wrap, faulty_copy, weave};
use crate::operators::survey::{Body, Branch, Clause, Guard, Region, Taken};
use crate::os::protocol::ALL_CONTROLS;

/// How much is done to a body. One that does not compile gets the next treatment.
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
    /// The byte that records its being entered.
    pub entry: usize,
    /// The slot of the unedited copy; each edit's copy has the next.
    pub control: u32,
    pub edits: Vec<(&'a Edit, Guard)>,
    /// The regions whose reach is wanted, with their numbers.
    pub regions: Vec<(usize, &'a Region)>,
    /// The branches whose coverage is wanted, with their numbers.
    pub branches: Vec<(usize, &'a Branch)>,
    /// The path of the file for its copies.
    pub copies_file: String,
}

impl BodyPlan<'_> {
    fn slot(&self, edit: usize) -> u32 {
        self.control + 1 + edit as u32
    }
}

/// What a stretch of generated text belongs to: a body by its position, and one of its edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub body: usize,
    pub edit: Option<usize>,
}

pub type Generated = Woven<Owner>;

fn step(at: usize, body: usize) -> Wrap<Owner> {
    Wrap {
        range: at..at,
        rank: 1,
        before: Generated::plain(STEP),
        after: Generated::plain(""),
        owner: Some(Owner { body, edit: None }),
    }
}

const STEP: &str = "__seed::step();";

/// The instrumented file, and the files of copies that it includes.
pub fn instrument(
    text: &str,
    clauses: &[Clause],
    bodies: &[BodyPlan],
) -> (Generated, Vec<(String, Generated)>) {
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
                before: Generated::plain(before),
                after,
                owner: Some(Owner { body, edit: None }),
            });
        };
        let (open, close) = delimiters(plan.body);
        if plan.treatment == Treatment::ReachOnly || plan.edits.is_empty() {
            wrap(
                &plan.body.range,
                0,
                format!("{{__seed::enter({});{open}", plan.entry),
                Generated::plain(format!("{close}}}")),
            );
        } else {
            let last = plan.control + plan.edits.len() as u32;
            let mut after = Generated::plain(format!("{close}, _ => "));
            let copies = copies(text, clauses, body, plan);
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
                format!(
                    "match __seed::pick({}, {}, {last}) {{0 => {open}",
                    plan.entry, plan.control
                ),
                after,
            );
        }
        for (
            number,
            Region {
                range,
                is_statement,
                ..
            },
        ) in &plan.regions
        {
            match is_statement {
                true => wrap(
                    range,
                    1,
                    format!("__seed::hit({number});"),
                    Generated::plain(""),
                ),
                false => wrap(
                    range,
                    2,
                    format!("{{__seed::hit({number});("),
                    Generated::plain(")}"),
                ),
            }
        }
        for (number, Branch { range, taken, .. }) in &plan.branches {
            let probe = format!("__seed::branch({number});");
            let (rank, before, after) = match taken {
                Taken::AtStart => (1, probe, String::new()),
                Taken::AfterStatement => (1, String::new(), probe),
                Taken::Into => (3, format!("{{{probe}("), ")}".to_owned()),
                Taken::AfterLoop => (4, "{".to_owned(), format!(";{probe}}}")),
                Taken::Otherwise => (4, String::new(), format!(" else {{{probe}}}")),
            };
            wrap(range, rank, before, Generated::plain(after));
        }
        wraps.extend(plan.body.loops.iter().map(|&start| step(start, body)));
    }
    (weave(text, 0..text.len(), wraps), included)
}

fn delimiters(body: &Body) -> (char, char) {
    if body.is_expression {
        ('(', ')')
    } else {
        ('{', '}')
    }
}

/// A match with one arm for each fault that needs a copy of its own, and one arm for the rest.
/// That one, with none of its faults on, is the control. It comes first, so that an error which is
/// no fault's own is found in it.
fn copies(text: &str, clauses: &[Clause], body: usize, plan: &BodyPlan) -> Generated {
    let (open, close) = delimiters(plan.body);
    let returns = plan
        .body
        .closure_returns
        .as_ref()
        .filter(|_| plan.treatment == Treatment::Closures);
    // A closure drops what it captures in the order of first use. It must take every parameter whole,
    // and the last one first, to drop them as the function would whichever of them a fault names.
    let parameters = plan.body.parameters.iter().rev();
    let captures = String::from_iter(parameters.map(|name| format!("let _ = &{name};")));
    let arm = |pattern: String, code: Generated, edit: Option<usize>| {
        let (before, after) = match returns {
            Some(returns) => (
                format!("(move || -> {returns} {{let __seed_taken = __seed_once;{captures}"),
                "})()".to_owned(),
            ),
            None => (open.to_string(), close.to_string()),
        };
        let mut arm = Generated::plain(format!("{pattern} => {before}"));
        arm.append(code);
        arm.text += &format!("{after},\n");
        arm.owned_by(Owner { body, edit })
    };
    let mut all = Generated::plain(match returns {
        Some(returns) => format!("{{let __seed_once = __seed::Once; (move || -> {returns} {{"),
        None => "{{".to_owned(),
    });
    all.text += "let __seed_slot = __seed::slot(); match __seed_slot {\n";
    let (alone, shared): (Vec<usize>, Vec<usize>) =
        (0..plan.edits.len()).partition(|&at| plan.edits[at].1 == Guard::Inexact);
    let mut starts = plan.body.loops.clone();
    starts.sort_unstable();
    let steps = Vec::from_iter(starts.iter().map(|&start| Edit::insert(start, STEP)));
    let guards = Guards {
        text,
        clauses,
        slot: ["__seed_slot", "__seed::slot()"],
        steps: &steps,
    };
    let mut wraps = guards.around(shared.iter().map(|&at| Arm {
        edit: plan.edits[at].0,
        guard: plan.edits[at].1,
        slot: plan.slot(at),
        owner: Owner {
            body,
            edit: Some(at),
        },
    }));
    wraps.extend(starts.iter().map(|&start| step(start, body)));
    let slots = shared.iter().map(|&at| format!("|{}", plan.slot(at)));
    all.append(arm(
        format!(
            "{ALL_CONTROLS}|{}{}",
            plan.control,
            slots.collect::<String>()
        ),
        weave(text, plan.body.range.clone(), wraps),
        None,
    ));
    for at in alone {
        let code = faulty_copy(text, plan.body.range.clone(), &steps, plan.edits[at].0);
        all.append(arm(
            plan.slot(at).to_string(),
            Generated::plain(code),
            Some(at),
        ));
    }
    all.text += if returns.is_some() {
        "_ => loop {}}})()}"
    } else {
        "_ => loop {}}}}"
    };
    all.owned_by(Owner { body, edit: None })
}
