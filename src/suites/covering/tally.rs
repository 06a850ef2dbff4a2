//! Counts the tuples that an array covers as its cells change, so that the coverage lost by any
//! change can be looked up.

use super::demand::{ColumnSet, Numbering, Tuple, members};
use super::problem::Row;

/// A row's number and a count of rows must each fit in half of [`Slot::holders`].
pub const MAX_ROWS: usize = u16::MAX as usize;

/// A column set, laid out to number its tuples quickly when one of its columns changes. It has
/// `OTHERS` more columns; a smaller set is padded with strides of zero.
struct Link<const OTHERS: usize> {
    start: u32,
    stride: u32,
    strides: [u32; OTHERS],
    columns: [u16; OTHERS],
}

impl<const OTHERS: usize> Link<OTHERS> {
    /// The number that the row's tuple would have with value zero in the link's own column.
    #[inline]
    fn base(&self, row: &[u32]) -> u32 {
        (0..OTHERS).fold(self.start, |number, other| {
            number + self.strides[other] * row[self.columns[other] as usize]
        })
    }

    fn others(&self) -> impl Iterator<Item = usize> {
        let columns = self.columns.iter().zip(&self.strides);
        columns
            .filter(|(_, stride)| **stride > 0)
            .map(|(&at, _)| at.into())
    }

    #[inline]
    fn charge(&self, own: usize, losses: &mut [u32], amount: u32) {
        losses[own] = losses[own].wrapping_add(amount);
        for other in 0..OTHERS {
            if self.strides[other] > 0 {
                let at = usize::from(self.columns[other]);
                losses[at] = losses[at].wrapping_add(amount);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Slot {
    /// In the low half, how many rows hold the tuple; in the high half, the sum of their numbers,
    /// which names the row where there is one.
    holders: u32,
    /// Zero for an infeasible tuple, which a row may hold halfway through a move of several cells.
    weight: u32,
}

impl Slot {
    fn count(self) -> u16 {
        self.holders as u16
    }

    fn sole_holder(self) -> usize {
        (self.holders >> 16) as usize
    }
}

/// What a row adds to [`Slot::holders`].
fn token(row: usize) -> u32 {
    1 + ((row as u32) << 16)
}

/// A tuple that was covered and no longer is.
pub struct Gap {
    number: u32,
    pub tuple: Tuple,
    pub weight: u32,
}

pub struct Tally<const OTHERS: usize> {
    pub rows: Vec<Row>,
    pub gaps: Vec<Gap>,
    width: usize,
    /// For each column, the sets that have it.
    links: Vec<Vec<Link<OTHERS>>>,
    slots: Vec<Slot>,
    /// For each cell, the weight of the tuples through it that no other row holds.
    losses: Vec<u32>,
}

impl<const OTHERS: usize> Tally<OTHERS> {
    /// The tuples that `rows` hold are taken to be all that are feasible.
    pub fn new(sets: &[ColumnSet], numbering: &Numbering, rows: Vec<Row>, weight: u32) -> Self {
        let width = numbering.0.len();
        let mut sets_with = vec![0; width];
        sets.iter()
            .flat_map(members)
            .for_each(|at| sets_with[at] += 1);
        let mut links: Vec<Vec<Link<OTHERS>>> =
            sets_with.into_iter().map(Vec::with_capacity).collect();
        let mut slots =
            vec![Slot { holders: 0, weight }; sets.iter().map(|set| numbering.count(set)).sum()];
        let mut losses = vec![0; width * rows.len()];
        let mut start = 0;
        for set in sets.iter().filter(|set| !set.is_empty()) {
            let stride = |at: usize| {
                members(set)
                    .filter(|&other| other > at)
                    .map(|other| numbering.0[other])
                    .product()
            };
            for own in members(set) {
                let mut link = Link {
                    start,
                    stride: stride(own),
                    strides: [0; OTHERS],
                    columns: [0; OTHERS],
                };
                for (place, at) in members(set).filter(|&at| at != own).enumerate() {
                    (link.columns[place], link.strides[place]) = (at as u16, stride(at));
                }
                links[own].push(link);
            }
            let own = usize::from(set[0]);
            let link = &links[own][links[own].len() - 1];
            for (index, row) in rows.iter().enumerate() {
                let slot = &mut slots[(link.base(row) + link.stride * row[own]) as usize];
                slot.holders = slot.holders.wrapping_add(token(index));
            }
            let end = start + numbering.count(set) as u32;
            for slot in &mut slots[start as usize..end as usize] {
                match slot.count() {
                    0 => slot.weight = 0,
                    1 => link.charge(own, &mut losses[slot.sole_holder() * width..], weight),
                    _ => {}
                }
            }
            start = end;
        }
        Self {
            rows,
            gaps: Vec::new(),
            width,
            links,
            slots,
            losses,
        }
    }

    pub fn losses(&self, row: usize) -> &[u32] {
        &self.losses[row * self.width..][..self.width]
    }

    /// A row and its losses. The caller may try changes on the row, but must undo them.
    pub fn row_and_losses(&mut self, row: usize) -> (&mut [u32], &[u32]) {
        (
            &mut self.rows[row],
            &self.losses[row * self.width..][..self.width],
        )
    }

    /// The steps that a change in `column` takes.
    pub fn cost(&self, column: usize) -> u64 {
        2 * self.links[column].len() as u64
    }

    pub fn change(&mut self, index: usize, column: usize, value: u32) {
        let Self {
            rows,
            gaps,
            width,
            links,
            slots,
            losses,
        } = self;
        let (row, width) = (&rows[index][..], *width);
        for link in &links[column] {
            let base = link.base(row);
            let lost = base + link.stride * row[column];
            Self::release(slots, losses, gaps, (link, column), (index, row), lost);
            let won = &mut slots[(base + link.stride * value) as usize];
            match won.count() {
                0 => link.charge(column, &mut losses[index * width..], won.weight),
                1 => link.charge(
                    column,
                    &mut losses[won.sole_holder() * width..],
                    won.weight.wrapping_neg(),
                ),
                _ => {}
            }
            won.holders = won.holders.wrapping_add(token(index));
        }
        rows[index][column] = value;
        gaps.retain(|gap| slots[gap.number as usize].count() == 0);
    }

    /// Stops counting a row. It keeps its place, so that the others keep their numbers.
    pub fn remove_row(&mut self, index: usize) {
        let row = &self.rows[index][..];
        for (column, links) in self.links.iter().enumerate() {
            for link in links
                .iter()
                .filter(|link| link.others().all(|at| at > column))
            {
                let lost = link.base(row) + link.stride * row[column];
                Self::release(
                    &mut self.slots,
                    &mut self.losses,
                    &mut self.gaps,
                    (link, column),
                    (index, row),
                    lost,
                );
            }
        }
    }

    /// Makes covering this gap's tuple count for more.
    pub fn raise_weight(&mut self, gap: usize) {
        let gap = &mut self.gaps[gap];
        gap.weight += 1;
        self.slots[gap.number as usize].weight = gap.weight;
    }

    #[inline(always)]
    fn release(
        slots: &mut [Slot],
        losses: &mut [u32],
        gaps: &mut Vec<Gap>,
        (link, column): (&Link<OTHERS>, usize),
        (index, row): (usize, &[u32]),
        number: u32,
    ) {
        let slot = &mut slots[number as usize];
        slot.holders = slot.holders.wrapping_sub(token(index));
        match slot.count() {
            0 if slot.weight > 0 => {
                link.charge(
                    column,
                    &mut losses[index * row.len()..],
                    slot.weight.wrapping_neg(),
                );
                let tuple = link
                    .others()
                    .chain([column])
                    .map(|at| (at, row[at]))
                    .collect();
                gaps.push(Gap {
                    number,
                    tuple,
                    weight: slot.weight,
                });
            }
            1 => link.charge(
                column,
                &mut losses[slot.sole_holder() * row.len()..],
                slot.weight,
            ),
            _ => {}
        }
    }
}
