//! Changes cells of a valid row and keeps it valid: by a few local changes where that works, and
//! by asking the SAT solver where it does not.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::demand::{Cell, Numbering};
use super::problem::Row;
use crate::suites::model::{Model, ModelError, Solver, UNSET};

/// Values tried in one column to meet a broken constraint.
const VALUES_TRIED: usize = 64;
/// A propagated literal costs about this many steps of the search.
const STEPS_PER_LITERAL: u64 = 10;

pub fn below(rng: &mut ChaCha8Rng, bound: usize) -> usize {
    // `usize` would draw differently on a 32-bit machine.
    rng.random_range(0..bound as u32) as usize
}

/// The changed cells of a row, each with its former value.
#[derive(Default)]
pub struct Edit(pub Vec<Cell>);

impl Edit {
    fn set(&mut self, row: &mut [u32], (column, value): Cell) {
        if row[column] != value {
            self.0.push((column, row[column]));
            row[column] = value;
        }
    }

    fn has(&self, column: usize) -> bool {
        self.0.iter().any(|cell| cell.0 == column)
    }

    pub fn undo(&mut self, row: &mut [u32]) {
        self.0
            .drain(..)
            .for_each(|(column, value)| row[column] = value);
    }
}

pub struct Rules<'a> {
    pub model: &'a Model,
    pub solver: Solver<'a>,
    pub numbering: Numbering,
    /// For each column, its values that are neither negative nor impossible.
    pub positives: Vec<Vec<u32>>,
    /// What the last successful [`Self::try_set`] or [`Self::force`] changed.
    pub edit: Edit,
    pub rng: ChaCha8Rng,
    /// Steps taken by the searches, not counting the solver's work.
    pub steps: u64,
}

impl<'a> Rules<'a> {
    pub fn new(model: &'a Model, seed: u64) -> Result<Self, ModelError> {
        let positives = |at: usize| {
            let values = (0..).zip(&model.columns[at].values);
            let usable = values.filter(|(_, value)| !value.negative && !value.is_impossible);
            usable.map(|(number, _)| number).collect()
        };
        Ok(Self {
            model,
            solver: Solver::new(model)?,
            numbering: Numbering::of(model),
            positives: (0..model.columns.len()).map(positives).collect(),
            edit: Edit::default(),
            rng: ChaCha8Rng::seed_from_u64(seed),
            steps: 0,
        })
    }

    pub fn width(&self) -> usize {
        self.positives.len()
    }

    /// Whether no constraint links the column to another, so that each of its positive values fits
    /// any valid row.
    pub fn is_free(&self, column: usize) -> bool {
        !self.solver.watches().linked[column]
    }

    pub fn spent(&self) -> u64 {
        self.steps + STEPS_PER_LITERAL * self.solver.work()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        below(&mut self.rng, bound)
    }

    /// Some valid row with the `negative` value and no other, if there is one.
    pub fn any_row(&mut self, negative: Option<Cell>) -> Option<Row> {
        let mut row = vec![UNSET; self.width()];
        negative.into_iter().for_each(|(at, value)| row[at] = value);
        if !self
            .solver
            .mend(&mut row, negative.map(|cell| cell.0).as_slice())
        {
            return None;
        }
        self.randomise_free_cells(&mut row);
        Some(row)
    }

    /// Draws new values for the cells that are free.
    pub fn randomise_free_cells(&mut self, row: &mut [u32]) {
        for (at, cell) in row.iter_mut().enumerate() {
            if self.is_free(at) && !self.model.is_negative(at, *cell) {
                *cell = *self.positives[at].choose(&mut self.rng).unwrap_or(cell);
            }
        }
    }

    /// Puts `wanted` in `row`, and then changes one more cell for each constraint that breaks.
    /// `price` tells what changing a cell would cost, or `None` if it must stay. On failure, which
    /// proves nothing, the row is as it was.
    pub fn try_set(
        &mut self,
        row: &mut [u32],
        wanted: &[Cell],
        price: impl Fn(usize) -> Option<u32>,
    ) -> bool {
        self.edit.0.clear();
        wanted.iter().for_each(|&cell| self.edit.set(row, cell));
        let mut checked = 0;
        while let Some(&(column, _)) = self.edit.0.get(checked) {
            let Some(constraint) = self.broken_by(row, column) else {
                checked += 1;
                continue;
            };
            let price = |at| price(at).filter(|_| wanted.iter().all(|cell| cell.0 != at));
            match self.cheapest_repair(row, constraint, price) {
                Some(cell) => self.edit.set(row, cell),
                None => {
                    self.edit.undo(row);
                    return false;
                }
            }
        }
        true
    }

    /// As [`Self::try_set`], but it fails only if no valid row has the cells that must stay.
    pub fn force(
        &mut self,
        row: &mut [u32],
        wanted: &[Cell],
        price: impl Fn(usize) -> Option<u32>,
    ) -> bool {
        if self.try_set(row, wanted, &price) {
            return true;
        }
        self.steps += 4 * row.len() as u64;
        let stays = |at: usize| price(at).is_none() || self.model.is_negative(at, row[at]);
        let mut mended: Row = (0..row.len())
            .map(|at| if stays(at) { row[at] } else { UNSET })
            .collect();
        wanted.iter().for_each(|&(at, value)| mended[at] = value);
        if wanted
            .iter()
            .any(|&(at, _)| self.broken_by(&mended, at).is_some())
        {
            return false;
        }
        let fixed: Vec<usize> = (0..row.len()).filter(|&at| mended[at] != UNSET).collect();
        for (cell, &value) in mended
            .iter_mut()
            .zip(&*row)
            .filter(|(cell, _)| **cell == UNSET)
        {
            *cell = value;
        }
        let is_possible = self.solver.mend(&mut mended, &fixed);
        if is_possible {
            mended
                .into_iter()
                .enumerate()
                .for_each(|cell| self.edit.set(row, cell));
        }
        is_possible
    }

    fn broken_by(&mut self, row: &[u32], column: usize) -> Option<usize> {
        let watches = self.solver.watches();
        self.steps += watches.cost(column, row[column]);
        watches.broken_by(row, column)
    }

    /// The cheapest change of one cell that makes `row` meet `constraint`, preferring one that
    /// breaks no other.
    fn cheapest_repair(
        &mut self,
        row: &mut [u32],
        constraint: usize,
        price: impl Fn(usize) -> Option<u32>,
    ) -> Option<Cell> {
        let start = self.below(1 << 30);
        let watches = self.solver.watches();
        let mut best: Option<((bool, u32), Cell)> = None;
        for column in watches.scopes[constraint].ones() {
            let present = row[column];
            let is_free = !self.edit.has(column) && !self.model.is_negative(column, present);
            let Some(price) = price(column).filter(|_| is_free) else {
                continue;
            };
            let values = &self.positives[column];
            for turn in 0..values.len().min(VALUES_TRIED) {
                if best.is_some_and(|(rank, _)| rank <= (false, price)) {
                    break;
                }
                row[column] = values[(start + turn) % values.len()];
                self.steps += 8;
                if row[column] != present && watches.is_met(constraint, row) {
                    self.steps += watches.cost(column, row[column]);
                    let rank = (watches.broken_by(row, column).is_some(), price);
                    if best.is_none_or(|(other, _)| rank < other) {
                        best = Some((rank, (column, row[column])));
                    }
                }
            }
            row[column] = present;
        }
        best.map(|(_, cell)| cell)
    }
}
