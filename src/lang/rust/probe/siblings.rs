//! Writes questions beside their items, a batch at a time, and gives each its errors.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::answers::{Answer, Found};
use super::questions::{Question, Zone};
use super::{Job, Key};
use crate::domain::edit::{Edit, splice};
use crate::domain::error::Result;
use crate::lang::rust::evaluation;
use crate::lang::rust::weave::{Woven, Wrap, weave};
use crate::subject::Tree;

/// Bytes of siblings for one call of rustc, which bounds its memory.
const BATCH_BYTES: usize = 600_000;
/// Each call also checks the crate itself, so a smaller batch is not worth a worker.
const LEAST_BATCH_BYTES: usize = 100_000;
/// A sibling in a trait's `impl` is no member of the trait; it is checked all the same.
const NOT_IN_TRAIT: [&str; 2] = ["E0407", "E0438"];

/// Questions about the items of one crate.
pub type Batch = Vec<(Key, Question)>;

/// What one call of rustc said.
struct Outcome {
    /// The errors of each question.
    errors: Vec<Vec<Found>>,
    /// The files whose deliberate error was not reported.
    silent: Vec<usize>,
    is_whole: bool,
}

impl Job<'_> {
    /// Splits the questions into batches of about equal sizes.
    pub fn batches(self, questions: Batch, workers: usize) -> Vec<Batch> {
        let files = &self.sources.files;
        let size = |(item, question): &(Key, Question)| {
            let range = self.item(*item).range.clone();
            question.written(self, &files[item.0], range, 0).text.len()
        };
        let crate_size: usize = files.iter().map(|source| source.text.len()).sum();
        // Where loops are cut, a type that one computes is lost, so other questions are kept apart.
        let by_crate = questions.into_iter().into_group_map_by(|(item, question)| {
            (files[item.0].compilation, question.may_loop(self))
        });
        let mut batches = Vec::new();
        for questions in by_crate.into_values() {
            let sizes = Vec::from_iter(questions.iter().map(size));
            let total: usize = sizes.iter().sum();
            let count = total
                .div_ceil(BATCH_BYTES.max(crate_size))
                .next_multiple_of(workers);
            let target = (total / count).max(crate_size).max(LEAST_BATCH_BYTES);
            let (mut current, mut filled) = (Vec::new(), 0);
            for (question, size) in questions.into_iter().zip(sizes) {
                if filled > target {
                    batches.push(std::mem::take(&mut current));
                    filled = 0;
                }
                filled += size;
                current.push(question);
            }
            batches.push(current);
        }
        batches
    }

    /// Also returns the files that turned out to be included as text, and not as code.
    pub fn ask(self, tree: &Tree, batch: &Batch) -> Result<(Vec<Answer>, Vec<usize>)> {
        let (mut open, mut answers) = (batch.clone(), Vec::new());
        loop {
            let copied = open
                .iter()
                .filter(|(_, question)| matches!(question, Question::Copy(_)));
            let controls = Vec::from_iter(
                copied
                    .map(|(item, _)| (*item, Question::Control))
                    .dedup_by(|a, b| a.0 == b.0),
            );
            open.extend(controls);
            let Outcome {
                errors,
                silent,
                is_whole,
            } = self.outcome(tree, &open)?;
            let asked = Vec::from_iter(std::mem::take(&mut open).into_iter().zip(errors));
            let uncopyable: HashSet<Key> = asked
                .iter()
                .filter(|((_, question), errors)| {
                    matches!(question, Question::Control) && !errors.is_empty()
                })
                .map(|((item, _), _)| *item)
                .collect();
            // An early error may have stopped the compiler; without it, the rest get their turn.
            let goes_again = !is_whole && asked.iter().any(|(_, errors)| !errors.is_empty());
            for ((item, question), errors) in asked {
                let control_fails = uncopyable.contains(&item);
                match question {
                    Question::Control => {}
                    _ if goes_again && errors.is_empty() && !control_fails => {
                        open.push((item, question))
                    }
                    _ => answers.push(Answer {
                        item,
                        question,
                        errors,
                        is_whole,
                        control_fails,
                    }),
                }
            }
            if open.is_empty() {
                return Ok((answers, if is_whole { silent } else { Vec::new() }));
            }
        }
    }

    fn outcome(self, tree: &Tree, batch: &Batch) -> Result<Outcome> {
        let files = &self.sources.files;
        let compilation = files[batch[0].0.0].compilation;
        let own = (0..files.len()).filter(|&at| files[at].compilation == compilation);
        let written: BTreeMap<usize, _> =
            own.map(|at| (at, self.with_siblings(at, batch))).collect();
        let texts = written.iter().map(|(&at, woven)| (at, woven.text.as_str()));
        let mut errors = Vec::from_iter((0..batch.len() + files.len()).map(|_| Vec::new()));
        let mut positions = HashMap::new();
        for error in self
            .check(tree, compilation, texts.collect())?
            .unwrap_or_default()
        {
            if error
                .code
                .as_deref()
                .is_some_and(|code| NOT_IN_TRAIT.contains(&code))
            {
                continue;
            }
            let owners = Vec::from_iter(error.places.iter().filter_map(|(path, offset)| {
                let at = positions
                    .entry(path.clone())
                    .or_insert_with(|| self.position_of(tree, path));
                written.get(at.as_ref()?)?.owner_at(*offset)
            }));
            if let Some(&(sibling, _)) = owners.first() {
                let zones = owners.iter().filter(|owner| owner.0 == sibling);
                let zones = zones.map(|owner| owner.1).collect();
                errors[sibling].push(Found { error, zones });
            }
        }
        let canaries = errors.split_off(batch.len());
        let silent = Vec::from_iter(
            written
                .keys()
                .copied()
                .filter(|&at| canaries[at].is_empty()),
        );
        Ok(Outcome {
            errors,
            is_whole: silent.len() < written.len(),
            silent,
        })
    }

    /// A file with its share of the batch. Its deliberate error is numbered after the batch's siblings.
    fn with_siblings(self, at: usize, batch: &Batch) -> Woven<(usize, Zone)> {
        let source = &self.sources.files[at];
        let insertion = |position: usize, before| Wrap {
            range: position..position,
            rank: 0,
            before,
            after: Woven::plain(""),
            owner: None,
        };
        let mut wraps = Vec::new();
        if batch.iter().any(|(_, question)| question.may_loop(self)) {
            let cuts = evaluation::cuts(source, &[]).into_iter();
            wraps.extend(cuts.map(|cut| insertion(cut.range.start, Woven::plain(cut.replacement))));
        }
        for (number, (key, question)) in
            batch.iter().enumerate().filter(|(_, (key, _))| key.0 == at)
        {
            let item = self.item(*key);
            let dropped = item
                .unique_attributes
                .iter()
                .map(|range| Edit::new(range.clone(), ""));
            let head = splice(
                &source.text,
                item.range.start..item.name.start,
                &Vec::from_iter(dropped.filter(|edit| edit.range.end <= item.name.start)),
            );
            let mut sibling = Woven::plain(format!("\n{head}__seed_{number}"));
            sibling.append(question.written(self, source, item.name.end..item.range.end, number));
            wraps.push(insertion(
                item.copies_at,
                sibling.owned_by((number, Zone::Rest)),
            ));
        }
        // A deliberate error for the borrow checker, the last pass that matters. It shows that rustc
        // got that far, and that the file is code. Files that `include!` each other share names.
        let canary = format!("\nfn __seed_canary_{at}() {{ let once = 0u8; once = 1; }}\n");
        let canary = Woven::plain(canary).owned_by((batch.len() + at, Zone::Rest));
        wraps.push(insertion(source.text.len(), canary));
        // The compiler need not check again what no sibling can depend on.
        let mut hollow = source.text.clone().into_bytes();
        for code in source
            .survey
            .items
            .iter()
            .filter_map(|item| item.private_code.clone())
        {
            if let Some((start, rest)) = hollow[code].split_at_mut_checked(ANY_VALUE.len()) {
                start.copy_from_slice(ANY_VALUE);
                rest.fill(b' ');
            }
        }
        weave(&String::from_utf8_lossy(&hollow), 0..hollow.len(), wraps)
    }
}

const ANY_VALUE: &[u8] = b"loop{}";
