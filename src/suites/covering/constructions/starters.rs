//! Searches for starter rows under one symmetry. They need only one tuple of each orbit, since
//! their images then hold the others. The moves are those of the main search.

use std::collections::HashMap;

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;

use super::Shape;
use crate::suites::covering::demand::{Cell, ColumnSet, Numbering, Tuple, members};
use crate::suites::covering::problem::Row;
use crate::suites::covering::rules::below;

const NO_ORBIT: u32 = u32::MAX;

/// Every rotation of the columns, with every renaming of the symbols.
pub struct Symmetry {
    /// The columns rotate in runs of this length; any left over stay.
    pub period: usize,
    /// A group of permutations, each as the image of every symbol.
    pub renamings: Vec<Row>,
    /// Rows that join the array as they are, for tuples with short orbits, on which a starter's
    /// many images would be wasted.
    pub base: Vec<Row>,
}

impl Symmetry {
    pub fn order(&self) -> usize {
        self.period * self.renamings.len()
    }

    /// The most starters that give an array of fewer than `size` rows.
    pub fn starters_under(&self, size: usize) -> usize {
        size.saturating_sub(self.base.len() + 1) / self.order()
    }

    /// Each element of the symmetry group, as a function from a cell to its image.
    fn images(&self, width: usize) -> impl Iterator<Item = impl Fn(Cell) -> Cell> {
        let period = self.period;
        (0..period)
            .cartesian_product(&self.renamings)
            .map(move |(turn, renaming)| {
                move |(at, symbol): Cell| {
                    let first = at - at % period;
                    let moved = if first + period <= width {
                        first + (at + turn) % period
                    } else {
                        at
                    };
                    (moved, renaming[symbol as usize])
                }
            })
    }
}

struct Orbit {
    /// Tuples of the starters that lie in it, and one more if the base rows hold it.
    held: u32,
    weight: i64,
    tuples: Vec<Tuple>,
}

pub struct Starters {
    pub symmetry: Symmetry,
    width: usize,
    numbering: Numbering,
    /// For each column, the sets that have it, with where each starts in `orbit_of`.
    sets_with: Vec<Vec<(ColumnSet, usize)>>,
    orbit_of: Vec<u32>,
    orbits: Vec<Orbit>,
    rows: Vec<Row>,
    /// The fewest orbits missed with this many rows.
    fewest_missed: usize,
    steps: u64,
}

impl Starters {
    pub fn new(shape: Shape, symmetry: Symmetry) -> Self {
        let numbering = Numbering(vec![shape.values as u32; shape.columns]);
        let each = shape.values.pow(shape.strength as u32);
        let starts: HashMap<ColumnSet, usize> =
            shape.column_sets().zip((0..).step_by(each)).collect();
        let number = |tuple: &Tuple| {
            let set: ColumnSet = tuple.iter().map(|cell| cell.0 as u16).collect();
            starts[&set]
                + tuple
                    .iter()
                    .fold(0, |number, cell| number * shape.values + cell.1 as usize)
        };
        let (mut orbit_of, mut orbits) = (vec![NO_ORBIT; each * starts.len()], Vec::new());
        let mut sets_with = vec![Vec::new(); shape.columns];
        for set in shape.column_sets() {
            let start = starts[&set];
            members(&set).for_each(|at| sets_with[at].push((set.clone(), start)));
            for within in 0..each {
                if orbit_of[start + within] != NO_ORBIT {
                    continue;
                }
                let (first, mut tuples) = (numbering.tuple(&set, within), Vec::new());
                for image in symmetry.images(shape.columns) {
                    let mut tuple: Tuple = first.iter().copied().map(&image).collect();
                    tuple.sort_unstable();
                    if std::mem::replace(&mut orbit_of[number(&tuple)], orbits.len() as u32)
                        == NO_ORBIT
                    {
                        tuples.push(tuple);
                    }
                }
                // The base rows hold all of an orbit or none of it.
                let is_held = symmetry
                    .base
                    .iter()
                    .any(|row| first.iter().all(|&(at, symbol)| row[at] == symbol));
                orbits.push(Orbit {
                    held: is_held.into(),
                    weight: 1,
                    tuples,
                });
            }
        }
        Self {
            symmetry,
            width: shape.columns,
            numbering,
            sets_with,
            orbit_of,
            orbits,
            rows: Vec::new(),
            fewest_missed: 0,
            steps: 0,
        }
    }

    /// An estimate of how far the search is from an array of under `to_beat` rows, in tuples
    /// missed.
    pub fn distance(&self, to_beat: usize) -> usize {
        let surplus = self
            .rows
            .len()
            .saturating_sub(self.symmetry.starters_under(to_beat));
        (self.fewest_missed + surplus) * self.symmetry.order()
    }

    /// Continues the search for `steps`, and gives the smallest array of under `to_beat` rows that
    /// it finds.
    pub fn search(
        &mut self,
        mut to_beat: usize,
        steps: u64,
        rng: &mut ChaCha8Rng,
    ) -> Option<Vec<Row>> {
        let (end, mut best) = (self.steps + steps, None);
        while self.steps < end && self.symmetry.starters_under(to_beat) > 0 {
            self.resize(self.symmetry.starters_under(to_beat), rng);
            if self.repair(end, rng) {
                to_beat = best.insert(self.array()).len();
            }
        }
        best
    }

    fn array(&self) -> Vec<Row> {
        let mut array = self.symmetry.base.clone();
        for image in self.symmetry.images(self.width) {
            for starter in &self.rows {
                let cells = starter.iter().copied().enumerate().map(&image);
                array.push(cells.sorted_unstable().map(|cell| cell.1).collect());
            }
        }
        array.into_iter().unique().collect()
    }

    fn resize(&mut self, count: usize, rng: &mut ChaCha8Rng) {
        while self.rows.len() != count {
            self.fewest_missed = self.orbits.len();
            let (row, change) = if self.rows.len() < count {
                (
                    self.numbering
                        .0
                        .iter()
                        .map(|&size| below(rng, size as usize) as u32)
                        .collect(),
                    1,
                )
            } else {
                (self.rows.swap_remove(0), -1)
            };
            for (column, sets) in self.sets_with.iter().enumerate() {
                self.steps += sets.len() as u64;
                for (set, start) in sets.iter().filter(|(set, _)| usize::from(set[0]) == column) {
                    let orbit = &mut self.orbits
                        [self.orbit_of[start + self.numbering.number(set, &row)] as usize];
                    orbit.held = orbit.held.wrapping_add_signed(change);
                }
            }
            self.rows.extend((change > 0).then_some(row));
        }
    }

    fn repair(&mut self, end: u64, rng: &mut ChaCha8Rng) -> bool {
        let mut free_from = vec![vec![0; self.width]; self.rows.len()];
        let (mut missed, mut near) = (Vec::new(), Vec::new());
        for turn in 0.. {
            missed.clear();
            missed.extend(self.orbits.iter().positions(|orbit| orbit.held == 0));
            self.fewest_missed = self.fewest_missed.min(missed.len());
            if missed.is_empty() || self.steps >= end {
                break;
            }
            let orbit = &mut self.orbits[missed[below(rng, missed.len())]];
            orbit.weight += 1;
            near.clear();
            for (tuple, (index, row)) in orbit
                .tuples
                .iter()
                .cartesian_product(self.rows.iter().enumerate())
            {
                let differing = tuple
                    .iter()
                    .filter(|&&(at, symbol)| row[at] != symbol)
                    .exactly_one();
                near.extend(
                    differing
                        .ok()
                        .filter(|cell| free_from[index][cell.0] <= turn)
                        .map(|&cell| (index, cell)),
                );
            }
            if near.is_empty() {
                let tuple = &orbit.tuples[below(rng, orbit.tuples.len())];
                near.push((below(rng, self.rows.len()), tuple[below(rng, tuple.len())]));
            }
            self.steps += (3 * orbit.tuples.len() * self.rows.len() + self.orbits.len() / 2) as u64;
            let rank = |&(index, (at, symbol)): &(usize, Cell)| {
                let present = self.rows[index][at];
                let gain = self.change(index, (at, symbol));
                self.change(index, (at, present));
                (-gain, free_from[index][at])
            };
            if let Some((index, cell)) = near.iter().copied().min_by_key(rank) {
                self.change(index, cell);
                free_from[index][cell.0] = turn + 2 + below(rng, 2);
            }
        }
        missed.is_empty()
    }

    /// Sets a cell of starter `index`. Returns the weight of the orbits newly covered, less that of
    /// those no longer covered.
    fn change(&mut self, index: usize, (column, symbol): Cell) -> i64 {
        let (row, mut gain) = (&mut self.rows[index], 0);
        let present = std::mem::replace(&mut row[column], 0);
        for (set, start) in &self.sets_with[column] {
            let (mut number, mut stride) = (0, 0);
            for at in members(set) {
                number = number * self.numbering.0[0] + row[at];
                stride = stride * self.numbering.0[0] + u32::from(at == column);
            }
            let orbit =
                |symbol: u32| self.orbit_of[start + (number + stride * symbol) as usize] as usize;
            let lost = &mut self.orbits[orbit(present)];
            lost.held -= 1;
            gain -= i64::from(lost.held == 0) * lost.weight;
            let won = &mut self.orbits[orbit(symbol)];
            gain += i64::from(won.held == 0) * won.weight;
            won.held += 1;
        }
        row[column] = symbol;
        self.steps += 2 * self.sets_with[column].len() as u64;
        gain
    }
}
