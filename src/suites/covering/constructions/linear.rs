//! Arrays from linear algebra over a finite field. A column is a vector, and a block has a row for
//! each linear form; columns whose vectors are independent hold every tuple in that block.
//!
//! One block whose vectors lie on a rational normal curve is an orthogonal array (Bush, 1952). More
//! columns take several blocks, of which one must have independent vectors for each set of columns
//! (Sherwood, Martirosyan and Colbourn, "Covering arrays of higher strength from permutation
//! vectors", 2006).

use std::iter::repeat_n;

use arrayvec::ArrayVec;
use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::field::{Field, MAX_ORDER};
use super::{Generate, Shape, digits};
use crate::suites::covering::demand::{ColumnSet, members};
use crate::suites::covering::effort::Effort;
use crate::suites::covering::problem::Row;
use crate::suites::covering::rules::below;
use crate::suites::model::limits::MAX_STRENGTH;

type Vector = ArrayVec<u8, MAX_STRENGTH>;
/// A vector for each column.
type Block = Vec<Vector>;

/// Vectors compared in one move.
const VECTORS_TRIED: usize = 48;
const MAX_BLOCKS: usize = u32::BITS as usize;

pub fn array(
    shape: Shape,
    to_beat: usize,
    effort: Effort,
    _: Generate,
    rng: &mut ChaCha8Rng,
) -> Option<Vec<Row>> {
    let field = (shape.values..=MAX_ORDER).find_map(Field::new)?;
    let forms = field
        .order
        .checked_pow(shape.strength as u32)
        .filter(|&forms| forms < to_beat)?;
    let blocks = match curve(&field, shape) {
        Some(block) => vec![block],
        // The blocks share their constant rows.
        None => {
            let most = (to_beat - 1 - field.order) / (forms - field.order);
            fewest_blocks(&field, shape, most.min(MAX_BLOCKS), effort, rng)?
        }
    };
    let row = |block: &Block, form: usize| -> Row {
        let form = digits(form, repeat_n(field.order, shape.strength));
        let form: Vector = form.into_iter().map(|digit| digit as u8).collect();
        block
            .iter()
            .map(|vector| field.dot(&form, vector).into())
            .collect()
    };
    let rows = blocks.iter().cartesian_product(0..forms);
    Some(
        rows.map(|(block, form)| row(block, form))
            .unique()
            .collect(),
    )
}

/// Bush's block: the vector (1, x, x², …) for each element x, and the one or two unit vectors that
/// keep any `strength` of them independent. None if that gives too few columns.
fn curve(
    field: &Field,
    Shape {
        strength, columns, ..
    }: Shape,
) -> Option<Block> {
    let powers = |x: usize| -> Vector {
        let powers = std::iter::successors(Some(1), |&power| Some(field.multiply(power, x as u8)));
        powers.take(strength).collect()
    };
    let mut block: Block = (0..field.order).map(powers).collect();
    block.push(unit(strength - 1, strength));
    if strength == 3 && field.order.is_multiple_of(2) {
        block.push(unit(1, strength));
    }
    block.get(..columns).map(<[Vector]>::to_vec)
}

fn unit(axis: usize, length: usize) -> Vector {
    (0..length).map(|at| (at == axis).into()).collect()
}

fn fewest_blocks(
    field: &Field,
    shape: Shape,
    most: usize,
    effort: Effort,
    rng: &mut ChaCha8Rng,
) -> Option<Vec<Block>> {
    let set_up = shape.sets() * (most * shape.strength.pow(3)) as u64;
    if most < 2 || set_up >= effort.steps {
        return None;
    }
    let sets: Vec<ColumnSet> = shape.column_sets().collect();
    let mut sets_with = vec![Vec::new(); shape.columns];
    for (index, set) in sets.iter().enumerate() {
        members(set).for_each(|at| sets_with[at].push(index));
    }
    let mut family = Family {
        field,
        shape,
        suited: vec![0; sets.len()],
        sets,
        sets_with,
        blocks: Vec::new(),
        steps: set_up,
    };
    (0..most).for_each(|_| family.add_block(rng));
    let mut found = None;
    while family.blocks.len() > 1 && family.repair(effort, rng) {
        found = Some(family.blocks.clone());
        family.blocks.pop();
        let kept = (1 << family.blocks.len()) - 1;
        family.suited.iter_mut().for_each(|blocks| *blocks &= kept);
    }
    found
}

struct Family<'a> {
    field: &'a Field,
    shape: Shape,
    sets: Vec<ColumnSet>,
    sets_with: Vec<Vec<usize>>,
    blocks: Vec<Block>,
    /// For each set, a bit for each block in which its vectors are independent.
    suited: Vec<u32>,
    steps: u64,
}

impl Family<'_> {
    fn random_vector(&self, rng: &mut ChaCha8Rng) -> Vector {
        let rest = (1..self.shape.strength).map(|_| below(rng, self.field.order) as u8);
        [1].into_iter().chain(rest).collect()
    }

    fn add_block(&mut self, rng: &mut ChaCha8Rng) {
        let block: Block = (0..self.shape.columns)
            .map(|_| self.random_vector(rng))
            .collect();
        for (set, suited) in self.sets.iter().zip(&mut self.suited) {
            let first = usize::from(set[0]);
            let normal = normal(self.field, &block, set, first);
            *suited |= u32::from(self.field.dot(&normal, &block[first]) != 0) << self.blocks.len();
        }
        self.blocks.push(block);
    }

    /// Changes vectors until each set has a block that suits it.
    fn repair(&mut self, effort: Effort, rng: &mut ChaCha8Rng) -> bool {
        let end = effort.steps.min(self.steps.saturating_add(effort.patience));
        let mut weights = vec![1; self.sets.len()];
        let mut unsuited: Vec<usize> = self
            .suited
            .iter()
            .positions(|&blocks| blocks == 0)
            .collect();
        while !unsuited.is_empty() && self.steps < end {
            let set = unsuited[below(rng, unsuited.len())];
            weights[set] += 1;
            let column = self.sets[set][below(rng, self.shape.strength)].into();
            self.improve(below(rng, self.blocks.len()), column, &weights, rng);
            self.steps += unsuited.len() as u64;
            unsuited.retain(|&set| !self.sets[set].contains(&(column as u16)));
            unsuited.extend(
                self.sets_with[column]
                    .iter()
                    .filter(|&&set| self.suited[set] == 0),
            );
        }
        unsuited.is_empty()
    }

    /// Gives `column` the vector that leaves the least weight of sets without a block.
    fn improve(&mut self, block: usize, column: usize, weights: &[u64], rng: &mut ChaCha8Rng) {
        let (bit, sets) = (1 << block, &self.sets_with[column]);
        let normal = |&set: &usize| {
            (
                set,
                normal(self.field, &self.blocks[block], &self.sets[set], column),
            )
        };
        let normals: Vec<(usize, Vector)> = sets.iter().map(normal).collect();
        let at_stake: Vec<_> = normals
            .iter()
            .filter(|(set, _)| self.suited[*set] & !bit == 0)
            .collect();
        let harm = |vector: &Vector| -> u64 {
            let lost = at_stake
                .iter()
                .filter(|(_, normal)| self.field.dot(normal, vector) == 0);
            lost.map(|(set, _)| weights[*set]).sum()
        };
        let present = self.blocks[block][column].clone();
        // Now and then the present vector is no candidate, so that the search leaves a local
        // minimum.
        let present = Some(present).filter(|_| rng.random_ratio(15, 16));
        let tried = (0..VECTORS_TRIED).map(|_| self.random_vector(rng));
        let Some(best) = tried.chain(present).min_by_key(harm) else {
            return;
        };
        let strength = self.shape.strength;
        self.steps +=
            (sets.len() * strength.pow(3) + VECTORS_TRIED * (at_stake.len() + 4) * strength) as u64;
        for (set, normal) in &normals {
            let is_suited = self.field.dot(normal, &best) != 0;
            self.suited[*set] = self.suited[*set] & !bit | u32::from(is_suited) << block;
        }
        self.blocks[block][column] = best;
    }
}

/// A linear form that is zero on just the span of the vectors of `set` other than `column`'s. So
/// the set is independent where the form is not zero on `column`'s vector. The form is all zero if
/// the others are dependent.
fn normal(field: &Field, block: &Block, set: &ColumnSet, column: usize) -> Vector {
    let mut forms: ArrayVec<Vector, MAX_STRENGTH> =
        (0..set.len()).map(|axis| unit(axis, set.len())).collect();
    for vector in members(set).filter(|&at| at != column).map(|at| &block[at]) {
        let Some(pivot) = forms.iter().position(|form| field.dot(form, vector) != 0) else {
            return repeat_n(0, set.len()).collect();
        };
        let pivot = forms.swap_remove(pivot);
        let scale = field.dot(&pivot, vector);
        for form in &mut forms {
            let excess = field.dot(form, vector);
            for (own, &other) in form.iter_mut().zip(&pivot) {
                *own = field.subtract(field.multiply(*own, scale), field.multiply(other, excess));
            }
        }
    }
    forms.swap_remove(0)
}
