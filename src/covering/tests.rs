//! Suites and requirements, checked by the independent verifier.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::verify::{check, frames_by_tuple};
use super::{pairwise, requirements, suites};
use crate::model::{self, Frames, Language};

fn pool(text: &str) -> Frames {
    model::frames(text, None, &[]).unwrap()
}

fn uniform(parameters: usize, values: &str) -> String {
    (0..parameters)
        .map(|n| format!("P{n}: {values}\n"))
        .collect()
}

/// The sizes of `count` pairwise suites, which must all be valid.
fn sizes(pool: &Frames, seed: u64, count: usize) -> Vec<usize> {
    let suites = pairwise(pool, seed, count);
    assert_eq!(check(pool, 2, &suites), Ok(()));
    suites.iter().map(Vec::len).collect()
}

#[test]
fn the_verifier_notices_a_missing_pair_or_special_frame() {
    let pool = pool("A:\n a.\n b.\n bad. [error]\nB:\n x.\n");
    assert_eq!(check(&pool, 2, &[vec![0, 1, 2]]), Ok(()));
    assert!(check(&pool, 2, &[vec![0, 1]]).is_err());
    assert!(check(&pool, 2, &[vec![1, 2]]).is_err());
}

#[test]
fn six_parameters_of_four_values_and_an_error_each_take_25_tests() {
    let pool = pool(&uniform(6, "a. b. c. d. bad. [error]"));
    assert_eq!(requirements(&pool).len(), 15 * 16 + 6);
    assert_eq!(sizes(&pool, 1, 100), [25; 100]);
}

#[test]
fn an_orthogonal_array_is_found_where_a_small_one_exists() {
    assert_eq!(sizes(&pool(&uniform(4, "0, 1, 2")), 1, 1), [9]);
    assert_eq!(sizes(&pool(&uniform(5, "0, 1, 2, 3")), 1, 1), [16]);
}

#[test]
fn the_search_serves_higher_strengths() {
    let pool = pool(&uniform(4, "0, 1, 2"));
    let suites = suites(&pool, 3, 1, 5);
    assert_eq!(check(&pool, 3, &suites), Ok(()));
    assert_eq!(suites[0].len(), 27);
}

#[test]
fn a_single_parameter_needs_each_value() {
    let pool = pool("A: 1, 2, ~3");
    assert_eq!(requirements(&pool), [[0], [1], [2]]);
    assert_eq!(pairwise(&pool, 1, 0), [[0, 1, 2]]);
}

#[test]
fn a_negative_frame_covers_only_the_pairs_of_its_negative_value() {
    let pool = pool("A: 1, ~0\nB: 1, 2\nC: 1, 2");
    let met_by_negatives = requirements(&pool).into_iter().filter(|r| r[0] >= 4);
    let expected = [[4, 5], [6, 7], [4, 6], [5, 7]];
    assert_eq!(met_by_negatives.collect::<Vec<_>>(), expected);
    assert_eq!(sizes(&pool, 1, 3), [4 + 2; 3]);
}

#[test]
fn the_seed_alone_decides_the_first_suite() {
    let pool = pool(&(uniform(4, "0, 1, 2") + "[P0] <= [P1];"));
    assert_eq!(pairwise(&pool, 7, 3)[..1], pairwise(&pool, 7, 1));
    assert_ne!(pairwise(&pool, 7, 1), pairwise(&pool, 8, 1));
}

#[test]
fn repeats_spread_over_the_whole_pool() {
    for constraint in ["", "[P2] <= [P3];"] {
        let pool = pool(&("A: a, b, c, d\n".to_owned() + &uniform(4, "0, 1") + constraint));
        let suites = pairwise(&pool, 1, 100);
        let used: BTreeSet<u32> = suites.iter().flatten().copied().collect();
        assert_eq!((suites.len(), used.len()), (100, pool.frames.len()));
        assert!(
            suites
                .iter()
                .all(|suite| suite.len() <= suites[0].len() + 1)
        );
    }
}

#[test]
fn a_table_gives_up_only_the_rows_that_add_no_pair() {
    let text = "a,b,c\n0,0,0\n0,1,1\n0,0,1\n1,0,1\n1,1,0\n0,0,0\n7,8,9\n";
    let pool = model::table(text, &[]).unwrap();
    assert_eq!(pairwise(&pool, 1, 1), [[0, 1, 3, 4, 6]]);
}

/// `[P{column}] {relation} {value}`, or against another parameter.
#[derive(Debug, Clone)]
struct Term {
    column: usize,
    relation: &'static str,
    other: usize,
    against_parameter: bool,
}

impl Term {
    /// The term as PICT text for a model of these sizes, and its truth in `row`.
    fn render(&self, sizes: &[u32], row: &[u32]) -> (String, bool) {
        let (column, other) = (self.column % sizes.len(), self.other % sizes.len());
        let (text, right) = if self.against_parameter && other != column {
            (format!("[P{other}]"), row[other])
        } else {
            let value = self.other as u32 % sizes[column];
            (value.to_string(), value)
        };
        let truth = match self.relation {
            "=" => row[column] == right,
            "<>" => row[column] != right,
            "<" => row[column] < right,
            _ => row[column] >= right,
        };
        (format!("[P{column}] {} {text}", self.relation), truth)
    }
}

fn term() -> impl Strategy<Value = Term> {
    let relation = prop::sample::select(&["=", "<>", "<", ">="][..]);
    (0..60_usize, relation, 0..60_usize, any::<bool>()).prop_map(
        |(column, relation, other, against_parameter)| Term {
            column,
            relation,
            other,
            against_parameter,
        },
    )
}

/// The last value of a parameter is negative if it is marked so and is not the only one.
#[derive(Debug)]
struct RandomModel {
    sizes: Vec<u32>,
    marked: Vec<bool>,
    rules: Vec<[Term; 3]>,
}

impl RandomModel {
    fn is_negative(&self, column: usize, value: u32) -> bool {
        self.marked[column] && value > 0 && value + 1 == self.sizes[column]
    }

    fn negatives(&self, row: &[u32]) -> usize {
        (0..row.len())
            .filter(|&at| self.is_negative(at, row[at]))
            .count()
    }

    fn text(&self) -> String {
        let parameters = self.sizes.iter().enumerate().map(|(column, &size)| {
            let mark = |value| {
                if self.is_negative(column, value) {
                    "~"
                } else {
                    ""
                }
            };
            let values: Vec<String> = (0..size).map(|v| format!("{}{v}", mark(v))).collect();
            format!("P{column}: {}\n", values.join(", "))
        });
        let rules = self.rules.iter().map(|rule| {
            let [a, b, c] = rule
                .each_ref()
                .map(|t| t.render(&self.sizes, &self.sizes).0);
            format!("IF {a} AND NOT {b} THEN {c};\n")
        });
        parameters.chain(rules).collect()
    }

    fn rows_by_brute_force(&self) -> Vec<Vec<u32>> {
        let mut rows = vec![Vec::new()];
        for &size in &self.sizes {
            let extend = |row: Vec<u32>| (0..size).map(move |value| [&row[..], &[value]].concat());
            rows = rows.into_iter().flat_map(extend).collect();
        }
        rows.retain(|row| {
            let holds = |rule: &[Term; 3]| {
                let [a, b, c] = rule.each_ref().map(|term| term.render(&self.sizes, row).1);
                !a || b || c
            };
            self.negatives(row) <= 1 && self.rules.iter().all(holds)
        });
        rows
    }
}

fn random_model() -> impl Strategy<Value = RandomModel> {
    let marked = vec(prop::bool::weighted(0.25), 5);
    let rules = vec([term(), term(), term()], 0..10);
    (vec(1..=4_u32, 1..=5), marked, rules).prop_map(|(sizes, marked, rules)| RandomModel {
        sizes,
        marked,
        rules,
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_constrained_models_agree_with_brute_force(random in random_model(), seed: u64) {
        let expected = random.rows_by_brute_force();
        let read = model::frames(&random.text(), Some(Language::Pict), &[]);
        prop_assert_eq!(read.is_ok(), expected.iter().any(|row| random.negatives(row) == 0));
        let Ok(pool) = read else { return Ok(()) };

        let rows: Vec<Vec<u32>> = pool.frames.iter().map(|f| f.values.clone()).collect();
        prop_assert_eq!(rows, expected);
        let mut found = requirements(&pool);
        let mut needed: Vec<Vec<u32>> = frames_by_tuple(&pool, 2).into_values().collect();
        found.sort();
        needed.sort();
        prop_assert_eq!(found, needed);
        prop_assert_eq!(check(&pool, 2, &pairwise(&pool, seed, 3)), Ok(()));
    }
}
