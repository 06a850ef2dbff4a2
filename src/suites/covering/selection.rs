//! Chooses few rows of a table that meet every requirement. Its rows cannot be changed a cell at
//! a time, so the search exchanges whole ones, and weights the requirements that stay unmet (Gao
//! et al., "An efficient local search heuristic with row weighting for the unicost set covering
//! problem", 2015).

use std::cmp::Reverse;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::repeats::{SEARCHED, STEPS};
use super::rules::below;

/// How many exchanges in a row may fail to give a smaller suite: in the first search, and in each
/// later one.
const PATIENCE: [u64; 2] = [2_000, 200];

/// Different suites of the `rows` rows, each ascending; the first had most effort.
pub fn suites(requirements: &[Vec<u32>], rows: usize, seed: u64) -> Vec<Vec<u32>> {
    let mut met_by = vec![Vec::new(); rows];
    for (requirement, rows) in (0..).zip(requirements) {
        rows.iter()
            .for_each(|&row| met_by[row as usize].push(requirement));
    }
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let first = Selection::new(requirements, &met_by, &mut rng).smallest(0, PATIENCE[0], &mut rng);
    let (mut suites, mut steps) = (vec![first], 0);
    while suites.len() < SEARCHED && steps < STEPS {
        let mut selection = Selection::new(requirements, &met_by, &mut rng);
        suites.push(selection.smallest(suites[0].len(), PATIENCE[1], &mut rng));
        steps += selection.steps;
    }
    suites.into_iter().unique().collect()
}

struct Selection<'a> {
    requirements: &'a [Vec<u32>],
    /// For each row, the requirements that it meets.
    met_by: &'a [Vec<u32>],
    chosen: Vec<u32>,
    /// For each requirement, how many chosen rows meet it, and the XOR of their numbers, which
    /// names the row where there is just one.
    holders: Vec<(u32, u32)>,
    weights: Vec<i64>,
    /// Every unmet requirement, and perhaps some that have been met since they were listed.
    unmet: Vec<u32>,
    /// For each row, the weight of the requirements that choosing it would meet or, if it is
    /// chosen, that dropping it would leave unmet.
    scores: Vec<i64>,
    /// For each row, the step at which it was last chosen or dropped; at first, a random order.
    moved: Vec<u64>,
    steps: u64,
}

impl<'a> Selection<'a> {
    fn new(requirements: &'a [Vec<u32>], met_by: &'a [Vec<u32>], rng: &mut ChaCha8Rng) -> Self {
        let mut moved = (0..met_by.len() as u64).collect_vec();
        let mut unmet = (0..requirements.len() as u32).collect_vec();
        moved.shuffle(rng);
        unmet.shuffle(rng);
        Self {
            requirements,
            met_by,
            chosen: Vec::new(),
            holders: vec![(0, 0); requirements.len()],
            weights: vec![1; requirements.len()],
            scores: met_by.iter().map(|met| met.len() as i64).collect(),
            steps: (moved.len() + unmet.len()) as u64,
            unmet,
            moved,
        }
    }

    /// The smallest suite that the search finds. It stops at once at `target` rows.
    fn smallest(&mut self, target: usize, patience: u64, rng: &mut ChaCha8Rng) -> Vec<u32> {
        while let Some(requirement) = self.unmet.pop() {
            if self.holders[requirement as usize].0 == 0 {
                self.add_for(requirement, None);
            }
        }
        let (mut best, mut idle, mut newest) = (self.chosen.clone(), 0, None);
        let end = self.steps + STEPS / 2;
        while best.len() > target.max(1) && idle < patience && self.steps < end {
            let dropped = self.drop_one(newest);
            if self.unmet.is_empty() {
                (best, idle) = (self.chosen.clone(), 0);
                continue;
            }
            if self.chosen.len() + 1 == best.len() {
                self.drop_one(newest);
            }
            let requirement = self.unmet[below(rng, self.unmet.len())];
            newest = self.add_for(requirement, dropped);
            self.unmet
                .retain(|&requirement| self.holders[requirement as usize].0 == 0);
            for place in 0..self.unmet.len() {
                self.weights[self.unmet[place] as usize] += 1;
                self.credit(self.unmet[place], 1);
            }
            idle += 1;
            if self.unmet.is_empty() {
                (best, idle) = (self.chosen.clone(), 0);
            }
        }
        best.sort_unstable();
        best
    }

    /// Chooses the row of highest score that meets `requirement`, and the `tabu` row only if there
    /// is no other.
    fn add_for(&mut self, requirement: u32, tabu: Option<u32>) -> Option<u32> {
        let rank = |&row: &u32| {
            (
                Some(row) != tabu,
                self.scores[row as usize],
                Reverse(self.moved[row as usize]),
            )
        };
        let row = self.requirements[requirement as usize]
            .iter()
            .copied()
            .max_by_key(rank)?;
        self.chosen.push(row);
        self.toggle(row, 1);
        Some(row)
    }

    fn drop_one(&mut self, tabu: Option<u32>) -> Option<u32> {
        let rank = |&row: &u32| {
            (
                Some(row) == tabu,
                self.scores[row as usize],
                self.moved[row as usize],
            )
        };
        let row = self
            .chosen
            .swap_remove(self.chosen.iter().position_min_by_key(rank)?);
        self.steps += self.chosen.len() as u64;
        self.toggle(row, -1);
        Some(row)
    }

    fn toggle(&mut self, row: u32, change: i32) {
        let own = self.scores[row as usize];
        for &requirement in &self.met_by[row as usize] {
            let (count, folded) = self.holders[requirement as usize];
            let after = (count.wrapping_add_signed(change), folded ^ row);
            self.holders[requirement as usize] = after;
            let amount = -i64::from(change) * self.weights[requirement as usize];
            match (count, folded).min(after) {
                (0, _) => self.credit(requirement, amount),
                (1, sole) => self.scores[sole as usize] += amount,
                _ => {}
            }
            self.unmet.extend((after.0 == 0).then_some(requirement));
        }
        // A row's own score stays: the weight gained by choosing it is the weight lost by dropping
        // it.
        self.scores[row as usize] = own;
        self.steps += self.met_by[row as usize].len() as u64;
        self.moved[row as usize] = self.steps;
    }

    fn credit(&mut self, requirement: u32, amount: i64) {
        let rows = &self.requirements[requirement as usize];
        rows.iter()
            .for_each(|&row| self.scores[row as usize] += amount);
        self.steps += rows.len() as u64;
    }
}
