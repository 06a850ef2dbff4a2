//! Finds the smallest cover of one problem that its effort allows, and then others like it.

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::effort::Effort;
use super::problem::Problem;
use super::space::Space;
use super::{greedy, shrink};

const GREEDY_STEPS: u64 = 50_000_000;
/// The local search gets this many steps for each tuple, up to [`MAX_SEARCH_STEPS`] for the pool.
const STEPS_PER_TUPLE: u64 = 50_000;
const MAX_SEARCH_STEPS: u64 = 60_000_000;
/// A cover is of like size if it has at most one row more for every this many.
const LIKE_SIZE: usize = 16;
/// A cover of like size gets this fraction of the search's steps to match the smallest.
const POLISH_DIVISOR: u64 = 40;
/// Steps charged for each cell of a finished cover, for looking up its frames.
const STEPS_PER_CELL: usize = 16;

pub struct Generator<'a> {
    space: Space<'a>,
    search_steps: u64,
    smallest: Vec<Vec<u32>>,
}

impl<'a> Generator<'a> {
    /// `pool_tuples` counts the tuples of all the pool's problems, which share the effort.
    pub fn new(problem: &'a Problem, pool_tuples: usize, rng: &mut ChaCha8Rng) -> Self {
        let space = Space::new(problem, rng);
        let tuples = problem.tuple_count() as u64;
        let share = MAX_SEARCH_STEPS * tuples / pool_tuples.max(1) as u64;
        let search_steps = share.min(STEPS_PER_TUPLE * tuples);
        let rows = greedy::cover(&space, rng, &mut Effort::of(GREEDY_STEPS));
        let mut effort = Effort::of(search_steps);
        Self {
            smallest: shrink::shrink(&space, rows, problem.lower_bound(), rng, &mut effort),
            space,
            search_steps,
        }
    }

    /// The frames of the smallest cover.
    pub fn smallest(&self) -> Vec<u32> {
        self.frames(&self.smallest)
    }

    /// The frames of another cover of like size.
    pub fn another(&self, rng: &mut ChaCha8Rng, effort: &mut Effort) -> Vec<u32> {
        let rows = if self.space.unconstrained {
            self.relabelled(rng)
        } else {
            self.searched_afresh(rng, effort)
        };
        effort.spend(STEPS_PER_CELL * rows.len() * self.space.problem.width());
        self.frames(&rows)
    }

    fn frames(&self, rows: &[Vec<u32>]) -> Vec<u32> {
        let mut frames: Vec<u32> = rows.iter().map(|row| self.space.frame(row)).collect();
        // A search that runs out of effort may leave two rows equal.
        frames.sort_unstable();
        frames.dedup();
        frames
    }

    /// Without constraints, a cover stays one when a column's values are permuted, or columns of
    /// one size exchanged. Every frame is then equally likely to be chosen.
    fn relabelled(&self, rng: &mut ChaCha8Rng) -> Vec<Vec<u32>> {
        let sizes = &self.space.problem.sizes;
        let mut columns: Vec<usize> = (0..sizes.len()).collect();
        columns.sort_by_key(|&column| sizes[column]);
        let mut sources = columns.clone();
        for alike in sources.chunk_by_mut(|&a, &b| sizes[a] == sizes[b]) {
            alike.shuffle(rng);
        }
        let mut rows = self.smallest.clone();
        for (column, source) in columns.into_iter().zip(sources) {
            let mut labels: Vec<u32> = (0..sizes[column]).collect();
            labels.shuffle(rng);
            for (row, original) in rows.iter_mut().zip(&self.smallest) {
                row[column] = labels[original[source] as usize];
            }
        }
        rows
    }

    /// The last few rows cost the most to remove, so a repeat tries for them only briefly.
    fn searched_afresh(&self, rng: &mut ChaCha8Rng, effort: &mut Effort) -> Vec<Vec<u32>> {
        let (space, size) = (&self.space, self.smallest.len());
        let mut rows = effort.lend(GREEDY_STEPS, |effort| greedy::cover(space, rng, effort));
        for (target, steps) in [
            (size + size.div_ceil(LIKE_SIZE), self.search_steps),
            (size, self.search_steps / POLISH_DIVISOR),
        ] {
            rows = effort.lend(steps, |e| shrink::shrink(space, rows, target, rng, e));
        }
        rows
    }
}
