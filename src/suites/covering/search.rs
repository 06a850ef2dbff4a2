//! Makes a covering array smaller: drop a row, repair the cover by local search, and repeat.
//!
//! A move puts an uncovered tuple into the row where it does least harm, and a cell just changed
//! is tabu, as in TCA (Lin et al., 2015). Tuples that stay uncovered gain weight, which leads out
//! of local minima (Morris, "The breakout method", 1993).
//!
//! The innermost loops, here and in `tally`, use no `filter`, `map` or `zip`: without link-time
//! optimisation those are not always inlined.

use super::demand::{Cell, Tuple};
use super::effort::Effort;
use super::problem::{Problem, Row};
use super::rules::Rules;
use super::tally::{self, Tally};
use crate::suites::model::UNSET;

/// Rows compared for dropping, or for a move of several cells.
const ROWS_TRIED: usize = 256;
/// A tuple's initial weight. It grows by one whenever no move that covers the tuple is an
/// improvement.
const FIRST_WEIGHT: u32 = 5;
/// A changed cell is tabu for this many moves, and at random up to as many more, which breaks short
/// cycles.
const TENURE: usize = 2;
/// One move in this many changes several cells although one would do.
const MULTI_CELL_ODDS: usize = 1_000;
const NEVER: u64 = u64::MAX;

/// The smallest cover found from the cover `rows`. It stops at once at `target` rows.
pub fn shrink(
    problem: &Problem,
    rows: Vec<Row>,
    target: usize,
    effort: Effort,
    rules: &mut Rules,
) -> Vec<Row> {
    let values: usize = rules.numbering.0.iter().map(|&size| size as usize).sum();
    let set_up = (rows.len() * (problem.sets.len() + values / 8)) as u64;
    if rows.len() <= target.max(problem.given.len())
        || rows.len() > tally::MAX_ROWS
        || set_up >= effort.steps
    {
        return rows;
    }
    rules.steps += set_up;
    let run = match problem.strength() {
        0 | 1 => Search::<0>::run,
        2 => Search::<1>::run,
        3 => Search::<2>::run,
        4 => Search::<3>::run,
        5 => Search::<4>::run,
        _ => Search::<5>::run,
    };
    run(problem, rows, target, effort, rules)
}

struct Search<const OTHERS: usize> {
    tally: Tally<OTHERS>,
    /// The rows not dropped, ascending.
    live: Vec<usize>,
    /// For each column and value, a bit for each live row that has it.
    holders: Vec<Vec<Vec<u64>>>,
    /// For each row and column, the first move that may change the cell.
    free_from: Vec<Vec<u64>>,
    moves: u64,
    /// The rows that have changed since the last cover.
    is_dirty: Vec<bool>,
    best: Move,
    related: Vec<usize>,
}

/// The best change seen so far in one step.
#[derive(Default)]
struct Move {
    row: usize,
    cells: Vec<Cell>,
    rank: Option<(i64, i64)>,
}

impl<const OTHERS: usize> Search<OTHERS> {
    fn run(
        problem: &Problem,
        mut cover: Vec<Row>,
        target: usize,
        effort: Effort,
        rules: &mut Rules,
    ) -> Vec<Row> {
        let mut search = Self::new(problem, &cover, rules);
        let mut kept = search.live.clone();
        let end = rules.spent().saturating_add(effort.steps);
        while kept.len() > target.max(problem.given.len()) && rules.spent() < end {
            let end = end.min(rules.spent().saturating_add(effort.patience));
            search.drop_row(problem.given.len(), rules);
            while !search.tally.gaps.is_empty() && rules.spent() < end {
                search.step(rules);
            }
            if !search.tally.gaps.is_empty() {
                break;
            }
            kept.clone_from(&search.live);
            for &row in kept
                .iter()
                .filter(|&&row| std::mem::take(&mut search.is_dirty[row]))
            {
                cover[row].clone_from(&search.tally.rows[row]);
            }
        }
        kept.into_iter()
            .map(|row| std::mem::take(&mut cover[row]))
            .collect()
    }

    fn new(problem: &Problem, rows: &[Row], rules: &Rules) -> Self {
        let empty = vec![0; rows.len().div_ceil(64)];
        let mut free_from = vec![vec![0; rules.width()]; rows.len()];
        for (cells, given) in free_from.iter_mut().zip(&problem.given) {
            *cells = given
                .iter()
                .map(|&value| if value == UNSET { 0 } else { NEVER })
                .collect();
        }
        let mut search = Self {
            tally: Tally::new(&problem.sets, &rules.numbering, rows.to_vec(), FIRST_WEIGHT),
            live: (0..rows.len()).collect(),
            holders: rules
                .numbering
                .0
                .iter()
                .map(|&size| vec![empty.clone(); size as usize])
                .collect(),
            free_from,
            moves: 0,
            is_dirty: vec![false; rows.len()],
            best: Move::default(),
            related: Vec::new(),
        };
        for row in 0..rows.len() {
            (0..rules.width()).for_each(|column| search.toggle(row, column));
        }
        search
    }

    fn toggle(&mut self, row: usize, column: usize) {
        let value = self.tally.rows[row][column] as usize;
        self.holders[column][value][row / 64] ^= 1 << (row % 64);
    }

    /// Up to [`ROWS_TRIED`] positions in `live`, none before `first`, from a random start.
    fn sample(&self, first: usize, rules: &mut Rules) -> impl Iterator<Item = usize> + use<OTHERS> {
        let count = self.live.len() - first;
        let start = rules.below(count);
        (0..count.min(ROWS_TRIED)).map(move |turn| first + (start + turn) % count)
    }

    fn drop_row(&mut self, given: usize, rules: &mut Rules) {
        let loss = |&place: &usize| -> u64 {
            let losses = self.tally.losses(self.live[place]);
            losses.iter().map(|&loss| u64::from(loss)).sum()
        };
        let place = self.sample(given, rules).min_by_key(loss).unwrap_or(given);
        let row = self.live.remove(place);
        for column in 0..rules.width() {
            self.toggle(row, column);
            rules.steps += self.tally.cost(column) / 2 + self.live.len().min(ROWS_TRIED) as u64 / 4;
        }
        rules.steps += self.live.len() as u64;
        self.tally.remove_row(row);
    }

    fn step(&mut self, rules: &mut Rules) {
        self.moves += 1;
        self.best.rank = None;
        let count = self.tally.gaps.len();
        let gap = rules.below(count);
        let tuple = self.tally.gaps[gap].tuple.clone();
        (0..tuple.len()).for_each(|place| self.try_one_cell(&tuple, place, rules));
        if self.best.rank.is_none() || rules.below(MULTI_CELL_ODDS) == 0 {
            self.best.rank = None;
            self.try_any_row(&tuple, rules);
        }
        if self.best.rank.is_none_or(|(score, _)| score <= 0) {
            self.tally.raise_weight(gap);
        }
        if self.best.rank.is_some() {
            self.apply(rules);
        }
        rules.steps += 20 + 2 * count as u64;
    }

    /// Considers each row that has all of `tuple` but the cell at `place`.
    fn try_one_cell(&mut self, tuple: &Tuple, place: usize, rules: &mut Rules) {
        let (column, value) = tuple[place];
        let gaps = &self.tally.gaps;
        self.related.clear();
        let is_cell = |cell: &Cell| cell.0 == column && cell.1 == value;
        for (number, gap) in gaps.iter().enumerate() {
            if gap.tuple.iter().any(is_cell) {
                self.related.push(number);
            }
        }
        let words = self.holders[column][0].len();
        rules.steps += (gaps.len() + words) as u64;
        for word in 0..words {
            let having = |&(at, value): &Cell| self.holders[at][value as usize][word];
            let mut near = match tuple.len() {
                1 => self.holders[column]
                    .iter()
                    .fold(0, |live, rows| live | rows[word]),
                _ => tuple
                    .iter()
                    .filter(|other| other.0 != column)
                    .fold(!0, |rows, other| rows & having(other)),
            };
            while near != 0 {
                let row = 64 * word + near.trailing_zeros() as usize;
                near &= near - 1;
                if self.free_from[row][column] > self.moves {
                    continue;
                }
                rules.steps += 1 + self.related.len() as u64;
                let values = &self.tally.rows[row];
                let is_filled = |tuple: &Tuple| {
                    tuple
                        .iter()
                        .all(|&(at, value)| at == column || values[at] == value)
                };
                let mut gain = 0;
                for &gap in &self.related {
                    let gap = &self.tally.gaps[gap];
                    if is_filled(&gap.tuple) {
                        gain += i64::from(gap.weight);
                    }
                }
                self.consider(row, &[(column, value)], gain, false, rules);
            }
        }
    }

    /// Considers rows that differ from `tuple` in any number of cells. Under constraints, no change
    /// of one cell may lead to a valid row.
    fn try_any_row(&mut self, tuple: &Tuple, rules: &mut Rules) {
        let is_open = |search: &Self, row: usize| {
            let is_open = |&(at, value): &Cell| {
                search.tally.rows[row][at] == value || search.free_from[row][at] <= search.moves
            };
            tuple.iter().all(is_open)
        };
        let mut last = None;
        for place in self.sample(0, rules) {
            rules.steps += tuple.len() as u64;
            let row = self.live[place];
            if is_open(self, row) {
                self.consider(row, tuple, 0, false, rules);
                last = Some(row);
            }
        }
        if let (None, Some(row)) = (self.best.rank, last) {
            self.consider(row, tuple, 0, true, rules);
        }
    }

    /// Keeps the move that puts `cells` in `row`, if it is valid and the best so far. Of equals,
    /// the best changes the cell that has stood longest.
    fn consider(&mut self, row: usize, cells: &[Cell], gain: i64, insist: bool, rules: &mut Rules) {
        let (values, losses) = self.tally.row_and_losses(row);
        let (free_from, moves) = (&self.free_from[row], self.moves);
        let with_change = |(score, age): (i64, i64), &(at, _): &Cell| {
            (
                score - i64::from(losses[at]),
                age.min(-(free_from[at] as i64)),
            )
        };
        let mut at_best = (gain, 0);
        for cell in cells {
            if values[cell.0] != cell.1 {
                at_best = with_change(at_best, cell);
            }
        }
        if Some(at_best) <= self.best.rank {
            return;
        }
        let is_valid = if insist {
            rules.force(values, cells, |at| {
                (free_from[at] != NEVER).then_some(losses[at])
            })
        } else {
            rules.try_set(values, cells, |at| {
                (free_from[at] <= moves).then_some(losses[at])
            })
        };
        let changed = &rules.edit.0;
        let rank = Some(changed.iter().fold((gain, 0), with_change));
        if is_valid && rank > self.best.rank {
            (self.best.row, self.best.rank) = (row, rank);
            self.best.cells.clear();
            for &(at, _) in changed {
                self.best.cells.push((at, values[at]));
            }
        }
        rules.edit.undo(values);
    }

    fn apply(&mut self, rules: &mut Rules) {
        let row = self.best.row;
        self.is_dirty[row] = true;
        for place in 0..self.best.cells.len() {
            let (column, value) = self.best.cells[place];
            self.toggle(row, column);
            self.tally.change(row, column, value);
            self.toggle(row, column);
            self.free_from[row][column] = self.moves + (TENURE + rules.below(TENURE + 1)) as u64;
            rules.steps += self.tally.cost(column);
        }
    }
}
