//! Which columns a suite must combine.

use arrayvec::ArrayVec;
use itertools::Itertools;

use crate::suites::model::limits::MAX_STRENGTH;
use crate::suites::model::{Model, ModelError};

/// Keeps the search's tables under 2 GB.
pub const MAX_TUPLES: u64 = 50_000_000;

/// Ascending columns, each of whose feasible tuples of values needs a row.
pub type ColumnSet = ArrayVec<u16, MAX_STRENGTH>;
/// A column and a value.
pub type Cell = (usize, u32);
pub type Tuple = ArrayVec<Cell, MAX_STRENGTH>;

pub fn members(set: &ColumnSet) -> impl DoubleEndedIterator<Item = usize> + Clone {
    set.iter().map(|&column| column.into())
}

/// The number of sets of `size` among `count` columns.
pub fn choose(count: usize, size: usize) -> u128 {
    (0..size).fold(1, |sets, taken| {
        sets * count.saturating_sub(taken) as u128 / (taken + 1) as u128
    })
}

/// Numbers the tuples of a set by reading their values as digits, the last varying fastest.
pub struct Numbering(pub Vec<u32>);

impl Numbering {
    pub fn of(model: &Model) -> Self {
        Self(model.columns.iter().map(|column| column.size()).collect())
    }

    pub fn count(&self, set: &ColumnSet) -> usize {
        members(set).map(|at| self.0[at] as usize).product()
    }

    pub fn number(&self, set: &ColumnSet, row: &[u32]) -> usize {
        members(set).fold(0, |number, at| {
            number * self.0[at] as usize + row[at] as usize
        })
    }

    pub fn tuple(&self, set: &ColumnSet, mut number: usize) -> Tuple {
        let mut tuple: Tuple = members(set).map(|at| (at, 0)).collect();
        for (at, value) in tuple.iter_mut().rev() {
            *value = (number % self.0[*at] as usize) as u32;
            number /= self.0[*at] as usize;
        }
        tuple
    }
}

/// The sets that the model asks for at `strength`, with its groups and columns of their own
/// strength.
pub fn of_model(model: &Model, strength: usize) -> Result<Vec<ColumnSet>, ModelError> {
    let sub_models = || model.groups.iter().filter(|group| group.is_sub_model);
    let is_loose = |at: &usize| sub_models().all(|group| !group.columns.contains(at));
    let overall = strength.min(model.inputs().filter(is_loose).count() + sub_models().count());
    let strength_of = |at: usize| model.columns[at].strength.unwrap_or(overall);

    // As in PICT, columns are combined at the lowest of their strengths.
    let mut sets = Vec::new();
    for level in model.inputs().map(strength_of).sorted().dedup() {
        let columns: Vec<usize> = model
            .inputs()
            .filter(|&at| strength_of(at) >= level)
            .collect();
        let mut of_level = combinations(model, &columns, level)?;
        of_level.retain(|set| members(set).any(|at| strength_of(at) == level));
        sets.append(&mut of_level);
    }
    for group in sub_models() {
        let is_member = |at: &usize| group.columns.contains(at);
        sets.retain(|set| {
            members(set).filter(is_member).count() <= group.strength.unwrap_or(strength)
        });
    }
    let numbering = Numbering::of(model);
    let weight = |sets: &[ColumnSet]| {
        sets.iter()
            .map(|set| numbering.count(set) as f64)
            .sum::<f64>()
    };
    let mut tuples = weight(&sets);
    for group in &model.groups {
        let mut of_group = combinations(model, &group.columns, group.strength.unwrap_or(strength))?;
        tuples += weight(&of_group);
        check_tuples(tuples)?;
        sets.append(&mut of_group);
    }
    check_tuples(tuples)?;
    if !model.groups.is_empty() {
        sets.sort_unstable();
        sets.dedup();
    }
    Ok(sets)
}

/// Every set of `strength` of the ascending `columns`, or all of them where they are fewer.
pub fn combinations(
    model: &Model,
    columns: &[usize],
    strength: usize,
) -> Result<Vec<ColumnSet>, ModelError> {
    let strength = strength.min(columns.len());
    // A set takes memory even where its columns have one value each.
    let sizes = columns
        .iter()
        .map(|&at| f64::from(model.columns[at].size().max(2)));
    let mut tuples = [0.0; MAX_STRENGTH + 1];
    tuples[0] = 1.0;
    for size in sizes {
        (1..=strength)
            .rev()
            .for_each(|level| tuples[level] += tuples[level - 1] * size);
    }
    check_tuples(tuples[strength])?;
    let sets = columns.iter().map(|&at| at as u16).combinations(strength);
    Ok(sets.map(ColumnSet::from_iter).collect())
}

fn check_tuples(tuples: f64) -> Result<(), ModelError> {
    if tuples <= MAX_TUPLES as f64 {
        return Ok(());
    }
    Err(ModelError::whole_file(format!(
        "there are {tuples:.0} tuples to cover, and the limit is {MAX_TUPLES}; \
         lower the strength, or use fewer parameters or values"
    )))
}
