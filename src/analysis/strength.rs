//! Each fault's strength: the fewest values that, together, always reveal it.

use itertools::Itertools;
use serde::Serialize;

use crate::domain::test_set::TestSet;
use crate::store::Pool;
use crate::suites::covering;

/// A limit on the search, in frames times sets of parameters, since a wide model has too many sets
/// to try.
const BUDGET: usize = 50_000_000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Strength {
    pub unit: String,
    /// Parameters with their values; there are as many as the strength.
    pub values: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Strengths {
    /// None where no ordinary frame reveals it, or the search did not go far enough.
    pub of_fault: Vec<Option<Strength>>,
    /// The last strength that was tried, if some fault may have a higher one.
    pub stopped_at: Option<usize>,
}

impl Strength {
    pub fn tuple(&self) -> String {
        self.values
            .iter()
            .map(|(name, value)| format!("{name}={value:?}"))
            .join(" ")
    }
}

/// Where several tuples of the least size always reveal a fault, the one that occurs in the most
/// frames is given.
pub fn of(pool: &Pool, matrix: &[&TestSet]) -> Strengths {
    let mut best: Vec<Option<(usize, Strength)>> = vec![None; matrix.len()];
    let widths = pool.units.iter().map(|unit| unit.frames.parameters.len());
    let (mut spent, mut stopped_at) = (0usize, None);
    'strengths: for strength in 1..=widths.max().unwrap_or(0) {
        let open = best.iter().positions(Option::is_none).collect_vec();
        for (offset, unit) in pool.units_with_offsets() {
            let (frames, width) = (&unit.frames, unit.frames.parameters.len());
            let ordinary = frames
                .frames
                .iter()
                .positions(|frame| !frame.special)
                .collect_vec();
            let is_revealed = |fault: &usize| {
                ordinary
                    .iter()
                    .any(|frame| matrix[*fault].contains(offset + frame))
            };
            let open = open.iter().copied().filter(is_revealed).collect_vec();
            let sets = (0..width)
                .combinations(strength)
                .take_while(|_| !open.is_empty());
            spent += sets
                .clone()
                .take(BUDGET / frames.frames.len().max(1) + 1)
                .count()
                * frames.frames.len();
            if spent > BUDGET && strength > 1 {
                stopped_at = Some(strength - 1);
                break 'strengths;
            }
            for (set, holders) in covering::pool::tuples(frames, sets) {
                for (&fault, holders) in open.iter().cartesian_product(&holders) {
                    let is_better = best[fault]
                        .as_ref()
                        .is_none_or(|(most, _)| holders.len() > *most);
                    if is_better
                        && holders
                            .iter()
                            .all(|&frame| matrix[fault].contains(offset + frame as usize))
                    {
                        let values = pool.values(offset + holders[0] as usize);
                        let values = set
                            .iter()
                            .map(|&at| (values[at].0.to_owned(), values[at].1.to_owned()))
                            .collect();
                        best[fault] = Some((
                            holders.len(),
                            Strength {
                                unit: unit.name.clone(),
                                values,
                            },
                        ));
                    }
                }
            }
        }
    }
    Strengths {
        of_fault: best.into_iter().map(|best| Some(best?.1)).collect(),
        stopped_at,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::PoolUnit;
    use crate::suites::model::testing::model;

    #[test]
    fn the_strength_is_the_least_that_brute_force_finds_for_every_fault_of_a_small_pool() {
        let model = model("A: 0, 1\nB: 0, 1\nC: 0, 1, 2\nIF [A] = 0 THEN [C] < 2;");
        let frames = model.frames(model.rows(99).unwrap());
        let rows = frames
            .frames
            .iter()
            .map(|frame| frame.values.clone())
            .collect_vec();
        let pool = Pool {
            units: vec![PoolUnit {
                name: String::new(),
                frames,
                action: None,
            }],
            ..Pool::default()
        };
        let faults: Vec<TestSet> = (0..rows.len()).powerset().map(TestSet::from_iter).collect();
        for (fault, found) in faults
            .iter()
            .zip(of(&pool, &Vec::from_iter(&faults)).of_fault)
        {
            let always = |set: &Vec<usize>, row: &Vec<u32>| {
                (0..rows.len()).all(|test| {
                    fault.contains(test) || set.iter().any(|&at| rows[test][at] != row[at])
                })
            };
            let least = (0..3)
                .powerset()
                .skip(1)
                .find(|set| rows.iter().any(|row| always(set, row)));
            assert_eq!(
                found.as_ref().map(|found| found.values.len()),
                least.map(|set| set.len())
            );
            let holds = |test: &usize| {
                found.iter().any(|found| {
                    found
                        .values
                        .iter()
                        .all(|(name, value)| pool.values(*test).contains(&(name, value)))
                })
            };
            assert!(
                (0..rows.len())
                    .filter(holds)
                    .all(|test| fault.contains(test))
            );
        }
    }
}
