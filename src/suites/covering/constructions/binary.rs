//! The smallest pairwise arrays of two values (Kleitman and Spencer, and Katona, 1973): below a
//! row of zeros, the columns are different ways to put ones in half of the rows.

use itertools::Itertools;

use crate::suites::covering::problem::Row;

fn columns_of(size: usize) -> impl Iterator<Item = Vec<usize>> {
    (1..size).combinations(size.div_ceil(2))
}

pub fn size(columns: usize) -> usize {
    let mut size = 4;
    while columns_of(size).take(columns).count() < columns {
        size += 1;
    }
    size
}

pub fn array(columns: usize) -> Vec<Row> {
    let size = size(columns);
    let ones: Vec<Vec<usize>> = columns_of(size).take(columns).collect();
    let row = |row| ones.iter().map(|ones| ones.contains(&row).into()).collect();
    (0..size).map(row).collect()
}
