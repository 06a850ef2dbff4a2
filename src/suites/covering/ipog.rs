//! A first covering array, a column at a time (Lei et al., "IPOG: a general strategy for t-way
//! software testing", 2007): give each row the value that covers most, then place what is left.

use std::cmp::Reverse;

use super::demand::{Cell, ColumnSet, members};
use super::problem::{Problem, Row};
use super::rules::Rules;
use crate::suites::model::{ModelError, UNSET, limits};

/// The most rows tried for one missing tuple. It keeps the cost linear in the size of the array.
const ROWS_TRIED: usize = 2_000;

/// How many times the row limit an array may grow to. It has more rows than it needs, by an amount
/// that is known only once the work is done.
const OVERSHOOT: usize = 2;

/// A row that is being chosen.
struct Draft {
    /// [`UNSET`] where no tuple has needed a value yet.
    chosen: Row,
    /// A valid row with those values, which proves that they go together.
    witness: Row,
}

impl Draft {
    fn take(&mut self, cells: &[Cell], rules: &mut Rules) -> bool {
        let price = |at: usize| (self.chosen[at] == UNSET).then_some(0);
        let is_possible = rules.force(&mut self.witness, cells, price);
        if is_possible {
            cells
                .iter()
                .for_each(|&(at, value)| self.chosen[at] = value);
        }
        is_possible
    }
}

/// The tuples of some columns together with the one being added.
struct Block {
    others: ColumnSet,
    /// Where its tuples start in [`Stage::is_missing`].
    start: usize,
    missing: usize,
}

/// The tuples to cover while one column is added to the array.
struct Stage {
    column: usize,
    size: usize,
    blocks: Vec<Block>,
    is_missing: Vec<bool>,
}

/// A cover whose first rows are those of `start`, completed. Cells of theirs that the constraints
/// forbid are dropped.
pub fn cover(problem: &Problem, start: &[Row], rules: &mut Rules) -> Result<Vec<Row>, ModelError> {
    let Some(valid) = rules.any_row(problem.negative) else {
        return Ok(Vec::new());
    };
    check_size(problem, rules)?;
    let mut array = Array {
        drafts: Vec::new(),
        valid,
        rules,
    };
    for row in start {
        let mut draft = array.blank();
        let cells: Vec<Cell> = row
            .iter()
            .copied()
            .enumerate()
            .filter(|cell| cell.1 != UNSET)
            .collect();
        if !draft.take(&cells, array.rules) {
            cells
                .into_iter()
                .for_each(|cell| _ = draft.take(&[cell], array.rules));
        }
        array.drafts.push(draft);
    }
    let mut order = problem.columns(array.valid.len());
    order.sort_by_key(|&at| Reverse(array.rules.positives[at].len()));
    let mut rank = vec![0; array.valid.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(place, &at)| rank[at] = place);
    let mut sets_ending: Vec<Vec<&ColumnSet>> = vec![Vec::new(); order.len()];
    for set in &problem.sets {
        match members(set).map(|at| rank[at]).max() {
            Some(last) => sets_ending[last].push(set),
            // At strength 1, a negative value only has to occur.
            None if array.drafts.is_empty() => array.drafts = vec![array.blank()],
            None => {}
        }
    }
    for (place, sets) in sets_ending
        .iter()
        .enumerate()
        .filter(|(_, sets)| !sets.is_empty())
    {
        let mut stage = Stage::new(order[place], sets, array.rules);
        array.grow_horizontally(&mut stage);
        array.grow_vertically(&stage, &order[..=place])?;
    }
    Ok(array
        .drafts
        .into_iter()
        .map(|draft| draft.witness)
        .collect())
}

/// Refuses, before any work, a problem in which one column set alone would fill the row limit.
fn check_size(problem: &Problem, rules: &Rules) -> Result<(), ModelError> {
    // Any values of free columns go with any value of one linked column.
    let feasible_at_least = |set: &ColumnSet| {
        let sizes = |is_free| {
            let columns = members(set).filter(move |&at| rules.is_free(at) == is_free);
            columns.map(|at| rules.positives[at].len())
        };
        sizes(true).product::<usize>() * sizes(false).max().unwrap_or(1)
    };
    let needed = problem
        .sets
        .iter()
        .map(feasible_at_least)
        .max()
        .unwrap_or(0);
    let limit = limits::row_limit(rules.width());
    // The tuples of further sets need some room too.
    if needed + usize::from(problem.sets.len() > 1) <= limit {
        return Ok(());
    }
    Err(ModelError::whole_file(format!(
        "a suite would need {needed} rows or more, and must stay under the limit of {limit}; \
         lower the strength, or give the largest parameters fewer values"
    )))
}

impl Stage {
    fn new(column: usize, sets: &[&ColumnSet], rules: &Rules) -> Self {
        let mut end = 0;
        let block = |set: &&ColumnSet| {
            let (start, missing) = (end, rules.numbering.count(set));
            end += missing;
            let others = set.iter().copied().filter(|&at| at != column as u16);
            Block {
                others: others.collect(),
                start,
                missing,
            }
        };
        let blocks = sets.iter().map(block).collect();
        Self {
            column,
            size: rules.numbering.0[column] as usize,
            blocks,
            is_missing: vec![true; end],
        }
    }

    /// Lists in `found` each block for which `row` has values in all the other columns, and where
    /// the tuples with those values start in `is_missing`.
    fn find(&self, row: &[u32], sizes: &[u32], found: &mut Vec<(usize, usize)>) {
        found.clear();
        for (index, block) in self.blocks.iter().enumerate() {
            let digit = |number: usize, at: usize| {
                (row[at] != UNSET).then(|| number * sizes[at] as usize + row[at] as usize)
            };
            if let Some(number) = members(&block.others).try_fold(0, digit) {
                found.push((index, block.start + number * self.size));
            }
        }
    }

    fn mark(&mut self, found: &[(usize, usize)], value: u32) {
        let mut is_any_done = false;
        for &(block, start) in found {
            if std::mem::take(&mut self.is_missing[start + value as usize]) {
                self.blocks[block].missing -= 1;
                is_any_done |= self.blocks[block].missing == 0;
            }
        }
        if is_any_done {
            self.blocks.retain(|block| block.missing > 0);
        }
    }
}

struct Array<'a, 'm> {
    drafts: Vec<Draft>,
    valid: Row,
    rules: &'a mut Rules<'m>,
}

impl Array<'_, '_> {
    fn blank(&mut self) -> Draft {
        let mut witness = self.valid.clone();
        self.rules.randomise_free_cells(&mut witness);
        Draft {
            chosen: vec![UNSET; witness.len()],
            witness,
        }
    }

    /// Gives the stage's column a value in each row where one covers something new.
    fn grow_horizontally(&mut self, stage: &mut Stage) {
        let (column, rules) = (stage.column, &mut *self.rules);
        let (mut found, mut gains, mut uses) =
            (Vec::new(), vec![0_u32; stage.size], vec![0_u32; stage.size]);
        let (settled, open): (Vec<_>, Vec<_>) = self
            .drafts
            .iter_mut()
            .partition(|draft| draft.chosen[column] != UNSET);
        for draft in settled.into_iter().chain(open) {
            stage.find(&draft.chosen, &rules.numbering.0, &mut found);
            rules.steps += (stage.blocks.len() * (2 + stage.size)) as u64;
            gains.fill(0);
            for &(_, start) in &found {
                let missing = &stage.is_missing[start..start + stage.size];
                gains
                    .iter_mut()
                    .zip(missing)
                    .for_each(|(gain, &is_new)| *gain += u32::from(is_new));
            }
            while draft.chosen[column] == UNSET {
                let first = rules.below(rules.positives[column].len());
                let (before, after) = rules.positives[column].split_at(first);
                let useful = after
                    .iter()
                    .chain(before)
                    .filter(|&&value| gains[value as usize] > 0);
                let Some(&value) = useful
                    .max_by_key(|&&value| (gains[value as usize], Reverse(uses[value as usize])))
                else {
                    break;
                };
                gains[value as usize] = 0;
                draft.take(&[(column, value)], rules);
            }
            if let Some(uses) = uses.get_mut(draft.chosen[column] as usize) {
                *uses += 1;
                stage.mark(&found, draft.chosen[column]);
            }
        }
    }

    /// Puts each feasible tuple that is still missing in a row with room for it, or in a new one.
    fn grow_vertically(&mut self, stage: &Stage, added: &[usize]) -> Result<(), ModelError> {
        let has_room = |draft: &Draft| added.iter().any(|&at| draft.chosen[at] == UNSET);
        // The rows that have an unset cell, by their value in the stage's column. The last list has
        // those with no value there.
        let mut candidates = vec![Vec::new(); stage.size + 1];
        for (index, draft) in self
            .drafts
            .iter()
            .enumerate()
            .filter(|(_, draft)| has_room(draft))
        {
            candidates[stage.size.min(draft.chosen[stage.column] as usize)].push(index);
        }
        for block in &stage.blocks {
            let mut set = block.others.clone();
            set.push(stage.column as u16);
            let numbers = 0..self.rules.numbering.count(&set);
            for number in numbers.filter(|number| stage.is_missing[block.start + number]) {
                let tuple = self.rules.numbering.tuple(&set, number);
                let is_positive =
                    |&(at, value): &Cell| self.rules.positives[at].binary_search(&value).is_ok();
                if !tuple.iter().all(is_positive)
                    || !self.rules.force(&mut self.valid, &tuple, |_| Some(0))
                {
                    continue;
                }
                let value = number % stage.size;
                if self.place_tuple(&tuple, &candidates[value]).is_some() {
                    continue;
                }
                if let Some(place) = self.place_tuple(&tuple, &candidates[stage.size]) {
                    let index = candidates[stage.size].swap_remove(place);
                    candidates[value].push(index);
                    continue;
                }
                let mut draft = self.blank();
                draft.take(&tuple, self.rules);
                if has_room(&draft) {
                    candidates[value].push(self.drafts.len());
                }
                self.drafts.push(draft);
                let limit = OVERSHOOT * limits::row_limit(self.valid.len());
                limits::check_rows(self.drafts.len(), limit)?;
            }
        }
        Ok(())
    }

    /// Puts `tuple` in one of the `candidates` rows, unless one has it already. Returns that row's
    /// position in `candidates`.
    fn place_tuple(&mut self, tuple: &[Cell], candidates: &[usize]) -> Option<usize> {
        let mut places = candidates.len().saturating_sub(ROWS_TRIED)..candidates.len();
        self.rules.steps += places.len() as u64;
        let holds = |draft: &Draft| tuple.iter().all(|&(at, value)| draft.chosen[at] == value);
        let fits = |draft: &Draft| {
            tuple
                .iter()
                .all(|&(at, value)| [value, UNSET].contains(&draft.chosen[at]))
        };
        let holder = places
            .clone()
            .find(|&place| holds(&self.drafts[candidates[place]]));
        holder.or_else(|| {
            places.find(|&place| {
                let draft = &mut self.drafts[candidates[place]];
                fits(draft) && draft.take(tuple, self.rules)
            })
        })
    }
}
