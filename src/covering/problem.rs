//! A covering problem: the rows that a suite may use, and the tuples of values that it must hold.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::model::Frames;

/// Some columns, and a number for each tuple of values that occurs in them.
pub struct ColumnSet {
    pub columns: Vec<usize>,
    /// The numbers of its tuples, among those of the whole problem.
    pub tuples: Range<usize>,
    /// A tuple's key is its values read as the digits of one number.
    radices: Vec<u64>,
    numbering: Numbering,
}

enum Numbering {
    /// Every key occurs, so a key is its own number.
    Complete,
    /// The number of each key, or [`ABSENT`].
    Table(Vec<u32>),
    /// The keys that occur, ascending, where a table of all would outweigh the rows; and
    /// where those with each first digit start, which keeps a lookup within a few cache lines.
    Sorted { keys: Vec<u64>, starts: Vec<usize> },
}

const ABSENT: u32 = u32::MAX;

impl ColumnSet {
    fn new(columns: Vec<usize>, sizes: &[u32], cells: &[u32], first: usize) -> Self {
        let mut set = Self {
            radices: columns.iter().map(|&column| sizes[column].into()).collect(),
            columns,
            tuples: first..first,
            numbering: Numbering::Complete,
        };
        let rows = cells.chunks(sizes.len());
        let key_count: u64 = set.radices.iter().product();
        let count;
        if key_count > 4 * rows.len() as u64 {
            let mut keys: Vec<u64> = rows.map(|row| set.key(row)).collect();
            keys.sort_unstable();
            keys.dedup();
            count = keys.len();
            let first_digit_weight = key_count / set.radices[0];
            let start = |digit| keys.partition_point(|&key| key < digit * first_digit_weight);
            let starts = (0..=set.radices[0]).map(start).collect();
            set.numbering = Numbering::Sorted { keys, starts };
        } else {
            let mut numbers = vec![ABSENT; key_count as usize];
            rows.for_each(|row| numbers[set.key(row) as usize] = 0);
            let present = numbers.iter_mut().filter(|number| **number != ABSENT);
            count = (0..).zip(present).map(|(next, slot)| *slot = next).count();
            if count < numbers.len() {
                set.numbering = Numbering::Table(numbers);
            }
        }
        set.tuples.end += count;
        set
    }

    fn key(&self, row: &[u32]) -> u64 {
        let digits = self.columns.iter().zip(&self.radices);
        digits.fold(0, |key, (&column, radix)| {
            key * radix + u64::from(row[column])
        })
    }

    /// The tuple that `row` has in these columns, unless no row of the problem has it.
    #[inline]
    pub fn tuple(&self, row: &[u32]) -> Option<usize> {
        let key = self.key(row);
        let number = match &self.numbering {
            Numbering::Complete => key as usize,
            Numbering::Table(numbers) if numbers[key as usize] == ABSENT => return None,
            Numbering::Table(numbers) => numbers[key as usize] as usize,
            Numbering::Sorted { keys, starts } => {
                let digit = row[self.columns[0]] as usize;
                let (start, end) = (starts[digit], starts[digit + 1]);
                start + keys[start..end].binary_search(&key).ok()?
            }
        };
        Some(self.tuples.start + number)
    }
}

pub struct Problem {
    /// For each row, the index of its frame in the pool; ascending.
    pub frames: Vec<u32>,
    /// For each column, how many values occur. Rows number them from 0 without gaps.
    pub sizes: Vec<u32>,
    pub sets: Vec<ColumnSet>,
    /// The rows, end to end.
    cells: Vec<u32>,
}

impl Problem {
    /// The ordinary frames of `pool`, as problems that share no row and no tuple: one for the
    /// frames without a negative value, and one for each negative value. As in PICT, a frame with
    /// such a value counts only for the tuples that hold it.
    pub fn split(pool: &Frames, strength: usize) -> Vec<Self> {
        let mut groups: BTreeMap<Option<(usize, u32)>, Vec<u32>> = BTreeMap::new();
        for (index, frame) in (0..).zip(&pool.frames).filter(|(_, frame)| !frame.special) {
            let negative = pool.negative_parameter(frame);
            let negative = negative.map(|column| (column, frame.values[column]));
            groups.entry(negative).or_default().push(index);
        }
        let width = pool.parameters.len();
        let column_sets = combinations(width, strength.min(width));
        let problem = |(negative, frames): (Option<(usize, u32)>, Vec<u32>)| {
            let counts = |set: &&Vec<usize>| negative.is_none_or(|(at, _)| set.contains(&at));
            Self::new(pool, frames, column_sets.iter().filter(counts).cloned())
        };
        groups.into_iter().map(problem).collect()
    }

    fn new(pool: &Frames, frames: Vec<u32>, column_sets: impl Iterator<Item = Vec<usize>>) -> Self {
        let parameters = pool.parameters.iter();
        let mut codes: Vec<Vec<u32>> = parameters.map(|p| vec![ABSENT; p.values.len()]).collect();
        let mut sizes = vec![0; codes.len()];
        let mut cells = Vec::with_capacity(frames.len() * codes.len());
        for &frame in &frames {
            for (column, &value) in pool.frames[frame as usize].values.iter().enumerate() {
                let code = &mut codes[column][value as usize];
                if *code == ABSENT {
                    *code = sizes[column];
                    sizes[column] += 1;
                }
                cells.push(*code);
            }
        }
        let mut sets: Vec<ColumnSet> = Vec::new();
        for columns in column_sets {
            let first = sets.last().map_or(0, |set| set.tuples.end);
            sets.push(ColumnSet::new(columns, &sizes, &cells, first));
        }
        Self {
            frames,
            sizes,
            sets,
            cells,
        }
    }

    pub fn width(&self) -> usize {
        self.sizes.len()
    }

    pub fn row(&self, index: u32) -> &[u32] {
        &self.cells[index as usize * self.width()..][..self.width()]
    }

    pub fn tuple_count(&self) -> usize {
        self.sets.last().map_or(0, |set| set.tuples.end)
    }

    /// The tuples that `row` holds, one for each column set.
    pub fn tuples(&self, row: &[u32]) -> impl Iterator<Item = usize> {
        self.sets.iter().filter_map(move |set| set.tuple(row))
    }

    pub fn columns_of(&self, tuple: usize) -> &[usize] {
        &self.sets[self.sets.partition_point(|set| set.tuples.end <= tuple)].columns
    }

    /// A row holds one tuple of each column set, so no suite is smaller than the largest set.
    pub fn lower_bound(&self) -> usize {
        let sizes = self.sets.iter().map(|set| set.tuples.len());
        sizes.max().unwrap_or(0)
    }
}

/// Every ascending choice of `size` numbers below `count`.
fn combinations(count: usize, size: usize) -> Vec<Vec<usize>> {
    (0..size).fold(vec![Vec::new()], |shorter, _| {
        let extend = |start: &Vec<usize>| -> Vec<Vec<usize>> {
            let next = start.last().map_or(0, |last| last + 1)..count;
            next.map(|next| [&start[..], &[next]].concat()).collect()
        };
        shorter.iter().flat_map(extend).collect()
    })
}
