//! Writes one source file with faulty copies of its bodies, and with probes for reach and steps.
//!
//! A body becomes `match pick(..) { 0 => ORIGINAL, _ => COPIES }`. Switching whole bodies leaves
//! every expression in the original as it was: its temporaries, captures and inferred types.
//! Within the copies, faults that only change an operator or a literal share one, each behind a
//! guard. The copies go in files of their own, so that every line keeps its number.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::fault::{self, Edit};
use crate::operators::survey::{Body, Branch, Guard, Region, Taken};
use crate::wire::ALL_CONTROLS;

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
    pub edits: Vec<(&'a Edit, Guard)>,
    /// The regions whose reach is wanted, with their numbers.
    pub regions: Vec<(usize, &'a Region)>,
    /// Likewise for coverage.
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
    owner: Owner,
}

impl Wrap {
    fn step(at: usize, body: usize) -> Wrap {
        let (before, after) = (STEP.to_owned(), Generated::default());
        Wrap {
            range: at..at,
            rank: 1,
            before,
            after,
            owner: Owner { body, edit: None },
        }
    }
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
                owner: Owner { body, edit: None },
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
        wraps.extend(plan.body.loops.iter().map(|&start| Wrap::step(start, body)));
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
/// That one comes first, so that an error which is no fault's own is found in it.
fn copies(text: &str, body: usize, plan: &BodyPlan) -> Generated {
    let (open, close) = delimiters(plan.body);
    let returns = plan
        .body
        .closure_returns
        .as_ref()
        .filter(|_| plan.treatment == Treatment::Closures);
    let arm = |pattern: String, code: Generated, edit: Option<usize>| {
        let (before, after) = match returns {
            Some(returns) => (
                format!("(move || -> {returns} {{let __seed_taken = __seed_once;"),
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
    let slots = shared.iter().map(|&at| format!("|{}", plan.slot(at)));
    all.append(arm(
        format!(
            "{ALL_CONTROLS}|{}{}",
            plan.control,
            slots.collect::<String>()
        ),
        guarded(text, body, plan),
        None,
    ));
    for at in alone {
        let (edit, _) = plan.edits[at];
        let kept = plan
            .body
            .loops
            .iter()
            .filter(|&&start| start <= edit.range.start || edit.range.end <= start);
        let steps: Vec<Edit> = kept.map(|&start| Edit::insert(start, STEP)).collect();
        let code = fault::splice(text, plan.body.range.clone(), steps.iter().chain([edit]));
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

/// One copy that holds every fault whose guard is exact. With none of them on, it is the control.
fn guarded(text: &str, body: usize, plan: &BodyPlan) -> Generated {
    let mut wraps: Vec<Wrap> = plan
        .body
        .loops
        .iter()
        .map(|&start| Wrap::step(start, body))
        .collect();
    let mut by_place = BTreeMap::<(usize, usize), Vec<usize>>::new();
    for (at, (edit, _)) in plan
        .edits
        .iter()
        .enumerate()
        .filter(|(_, (_, guard))| *guard != Guard::Inexact)
    {
        by_place
            .entry((edit.range.start, edit.range.end))
            .or_default()
            .push(at);
    }
    for ((start, end), edits) in by_place {
        let slot = if plan.edits[edits[0]].1 == Guard::InClosure {
            "__seed::slot()"
        } else {
            "__seed_slot"
        };
        let slots: Vec<String> = edits.iter().map(|&at| plan.slot(at).to_string()).collect();
        let arms = edits
            .iter()
            .zip(&slots)
            .map(|(&at, slot)| format!("{slot} => ({}),", plan.edits[at].0.replacement));
        wraps.push(Wrap {
            range: start..end,
            rank: 2,
            // The original comes first, so that it decides the type.
            before: format!(
                "(if {slot} != {} {{(",
                slots.join(&format!(" && {slot} != "))
            ),
            after: Generated::plain(format!(
                ")}} else {{match {slot} {{{} _ => loop {{}}}}}})",
                arms.collect::<String>()
            )),
            owner: Owner {
                body,
                edit: Some(edits[0]),
            },
        });
    }
    weave(text, plan.body.range.clone(), wraps)
}

fn weave(text: &str, within: Range<usize>, mut wraps: Vec<Wrap>) -> Generated {
    // A step at the head of a loop goes before the statement that starts there.
    wraps.sort_by_key(|wrap| {
        (
            wrap.range.start,
            wrap.rank > 0 && !wrap.range.is_empty(),
            Reverse(wrap.range.end),
            wrap.rank,
        )
    });
    let (mut woven, mut done) = (Generated::default(), within.start);
    let mut open: Vec<(usize, Wrap)> = Vec::new();
    for next in wraps.into_iter().map(Some).chain([None]) {
        let position = next.as_ref().map_or(within.end, |wrap| wrap.range.start);
        while let Some((opened_at, wrap)) = open.pop_if(|(_, wrap)| wrap.range.end <= position) {
            woven.text += &text[done..wrap.range.end];
            done = wrap.range.end;
            woven.append(wrap.after);
            woven.zones.push((opened_at..woven.text.len(), wrap.owner));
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
