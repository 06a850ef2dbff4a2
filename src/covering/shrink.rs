//! Makes a covering array smaller: drop a row, repair the cover by local search, and repeat.
//!
//! A move puts a random uncovered tuple into the row where it does least harm, and a cell just
//! changed is tabu, as in TCA (Lin et al., "TCA: an efficient two-mode meta-heuristic
//! algorithm for combinatorial test generation", 2015). Tuples that stay uncovered gain weight,
//! which leads out of local minima (Morris, "The breakout method", 1993).

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::effort::Effort;
use super::space::Space;

/// High enough that weights only tip close choices until the search has long been stuck.
const INITIAL_WEIGHT: i64 = 100;
/// Rows that one step tries to move towards a ready row.
const ROWS_TRIED: usize = 16;

/// The smallest cover found, starting from the cover `rows`. Stops at once at `target` rows.
pub fn shrink(
    space: &Space,
    rows: Vec<Vec<u32>>,
    target: usize,
    rng: &mut ChaCha8Rng,
    effort: &mut Effort,
) -> Vec<Vec<u32>> {
    if rows.len() <= target {
        return rows;
    }
    let mut best = rows.clone();
    let mut search = Search::new(space, rows, rng, effort);
    while best.len() > target && !search.effort.is_spent() {
        search.drop_least_needed_row();
        while !search.uncovered.is_empty() && !search.effort.is_spent() {
            search.step();
        }
        if search.uncovered.is_empty() {
            best.clone_from(&search.rows);
        }
    }
    best
}

struct Search<'a> {
    space: &'a Space<'a>,
    rng: &'a mut ChaCha8Rng,
    effort: &'a mut Effort,
    rows: Vec<Vec<u32>>,
    /// For each cell, the first move that may change it again.
    frozen_until: Vec<Vec<u64>>,
    moves: u64,
    /// For each tuple, the number of rows that hold it.
    holders: Vec<u32>,
    weights: Vec<i64>,
    uncovered: Vec<usize>,
    /// For each uncovered tuple, its place in `uncovered`.
    places: Vec<usize>,
}

/// The best replacement for a row seen so far in one step.
struct Move {
    row: usize,
    values: Vec<u32>,
    gain: i64,
    ties: u32,
}

impl<'a> Search<'a> {
    fn new(
        space: &'a Space<'a>,
        rows: Vec<Vec<u32>>,
        rng: &'a mut ChaCha8Rng,
        effort: &'a mut Effort,
    ) -> Self {
        let problem = space.problem;
        let mut holders = vec![0; problem.tuple_count()];
        for tuple in rows.iter().flat_map(|row| problem.tuples(row)) {
            holders[tuple] += 1;
        }
        Self {
            space,
            rng,
            effort,
            frozen_until: vec![vec![0; problem.width()]; rows.len()],
            rows,
            moves: 0,
            weights: vec![INITIAL_WEIGHT; holders.len()],
            uncovered: Vec::new(),
            places: vec![0; holders.len()],
            holders,
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.rng.random_range(0..bound as u32) as usize
    }

    fn hold(&mut self, tuple: usize) {
        self.holders[tuple] += 1;
        if self.holders[tuple] == 1 {
            let place = self.places[tuple];
            self.uncovered.swap_remove(place);
            if let Some(&moved) = self.uncovered.get(place) {
                self.places[moved] = place;
            }
        }
    }

    fn release(&mut self, tuple: usize) {
        self.holders[tuple] -= 1;
        if self.holders[tuple] == 0 {
            self.places[tuple] = self.uncovered.len();
            self.uncovered.push(tuple);
        }
    }

    fn drop_least_needed_row(&mut self) {
        let problem = self.space.problem;
        self.effort.spend(self.rows.len() * problem.sets.len());
        let held_alone = |&row: &usize| {
            let tuples = problem.tuples(&self.rows[row]);
            tuples.filter(|&tuple| self.holders[tuple] == 1).count()
        };
        let row = (0..self.rows.len()).min_by_key(held_alone).unwrap_or(0);
        self.frozen_until.swap_remove(row);
        let dropped = self.rows.swap_remove(row);
        problem.tuples(&dropped).for_each(|t| self.release(t));
    }

    fn step(&mut self) {
        self.moves += 1;
        let place = self.below(self.uncovered.len());
        let tuple = self.uncovered[place];
        let mut best = Move {
            row: 0,
            values: Vec::new(),
            gain: i64::MIN,
            ties: 0,
        };
        let blocked = self.try_single_changes(tuple, &mut best);
        if blocked || best.ties == 0 {
            self.try_witness(tuple, &mut best);
        }
        if best.ties > 0 {
            self.replace(best.row, &best.values);
        }
        if best.gain <= 0 {
            self.weights[tuple] += 1;
        }
    }

    /// Offers each row that lacks one value of `tuple`, and tells whether a constraint barred a
    /// move that would have been the best.
    fn try_single_changes(&mut self, tuple: usize, best: &mut Move) -> bool {
        let space = self.space;
        let columns = space.problem.columns_of(tuple);
        let wanted = space.problem.row(space.witnesses(tuple)[0]);
        let mut changed = wanted.to_vec();
        let mut blocked = false;
        self.effort.spend(self.rows.len());
        for row in 0..self.rows.len() {
            let values = &self.rows[row];
            let mut differing = columns.iter().filter(|&&at| values[at] != wanted[at]);
            let (Some(&column), None) = (differing.next(), differing.next()) else {
                continue;
            };
            if self.frozen_until[row][column] > self.moves {
                continue;
            }
            changed.copy_from_slice(values);
            changed[column] = wanted[column];
            let sets = space.sets_with(column);
            self.effort.spend(2 * sets.len());
            let gain = sets
                .iter()
                .map(|set| self.gain(set.tuple(values), set.tuple(&changed)));
            let gain = gain.sum();
            if gain >= best.gain {
                if space.admits(&changed) {
                    self.offer(best, row, &changed, gain);
                } else {
                    blocked = true;
                }
            }
        }
        blocked
    }

    /// Offers to move some rows towards a ready row that holds `tuple`. This crosses gaps
    /// that constraints leave between valid rows, and needs no neighbours in a sparse table.
    fn try_witness(&mut self, tuple: usize, best: &mut Move) {
        let (space, problem) = (self.space, self.space.problem);
        let witnesses = space.witnesses(tuple);
        let witness = problem.row(witnesses[self.below(witnesses.len())]);
        let columns = problem.columns_of(tuple);
        let start = self.below(self.rows.len());
        let row_count = self.rows.len();
        for row in (start..start + ROWS_TRIED.min(row_count)).map(|row| row % row_count) {
            let values = &self.rows[row];
            let is_frozen = |&column: &usize| {
                values[column] != witness[column] && self.frozen_until[row][column] > self.moves
            };
            if columns.iter().any(is_frozen) {
                continue;
            }
            // From the ready row, take back each of this row's values that the pool allows.
            let mut changed = witness.to_vec();
            let is_free = |&at: &usize| values[at] != witness[at] && !columns.contains(&at);
            for column in (0..witness.len()).filter(is_free) {
                changed[column] = values[column];
                self.effort.spend(changed.len());
                if !space.admits(&changed) {
                    changed[column] = witness[column];
                }
            }
            self.effort.spend(2 * problem.sets.len());
            let sets = problem.sets.iter();
            let gain = sets
                .map(|set| self.gain(set.tuple(values), set.tuple(&changed)))
                .sum();
            self.offer(best, row, &changed, gain);
        }
    }

    /// The weight newly covered, less that laid bare, when a row trades one tuple for another.
    fn gain(&self, old: Option<usize>, new: Option<usize>) -> i64 {
        let weight_if = |tuple: Option<usize>, holders: u32| {
            tuple.map_or(0, |t| {
                self.weights[t] * i64::from(self.holders[t] == holders)
            })
        };
        if old == new {
            return 0;
        }
        weight_if(new, 0) - weight_if(old, 1)
    }

    /// Keeps the greatest gain, with equal chances among ties.
    fn offer(&mut self, best: &mut Move, row: usize, values: &[u32], gain: i64) {
        if gain < best.gain {
            return;
        }
        best.ties = if gain == best.gain { best.ties + 1 } else { 1 };
        if best.ties == 1 || self.below(best.ties as usize) == 0 {
            (best.row, best.gain) = (row, gain);
            values.clone_into(&mut best.values);
        }
    }

    fn replace(&mut self, row: usize, values: &[u32]) {
        let space = self.space;
        let old = std::mem::replace(&mut self.rows[row], values.to_vec());
        self.effort.spend(2 * space.problem.sets.len());
        for set in &space.problem.sets {
            if let (Some(lost), Some(won)) = (set.tuple(&old), set.tuple(values))
                && lost != won
            {
                self.release(lost);
                self.hold(won);
            }
        }
        for column in (0..old.len()).filter(|&column| old[column] != values[column]) {
            // A random tenure, of no move or one, breaks short cycles.
            self.frozen_until[row][column] = self.moves + 1 + self.below(2) as u64;
        }
    }
}
