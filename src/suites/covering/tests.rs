//! Suites are judged here by brute force, which shares no code with the generator or the check.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Cover, Request, Row, Strength, check, cover, pool};
use crate::suites::model;
use crate::suites::model::testing::{model, uniform};
use crate::suites::model::{Frames, Model, Reading, UNSET, WrittenRow};

type Tuples = BTreeSet<Vec<(usize, u32)>>;

/// The tuples that `rows` hold. A row with a negative value holds only those with that value.
pub fn tuples(rows: &[Row], strength: usize, is_negative: impl Fn(usize, u32) -> bool) -> Tuples {
    let of_row = |row: &Row| {
        let cells = row.iter().copied().enumerate();
        let negative = cells.clone().find(|&(at, value)| is_negative(at, value));
        let tuples = cells.combinations(strength.min(row.len()));
        tuples
            .filter(|tuple| negative.is_none_or(|cell| tuple.contains(&cell)))
            .collect_vec()
    };
    rows.iter().flat_map(of_row).collect()
}

fn generate(model: &Model, strength: usize, effort: f64) -> Cover {
    cover(
        model,
        Request {
            strength: Strength::Of(strength),
            effort,
            seed: 1,
        },
        &[],
    )
    .unwrap()
}

fn written(rows: &[Row]) -> Vec<WrittenRow> {
    rows.iter().cloned().map(WrittenRow::of).collect()
}

fn distinct(rows: &[Row], columns: &[usize]) -> usize {
    rows.iter()
        .map(|row| columns.iter().map(|&at| row[at]).collect_vec())
        .unique()
        .count()
}

/// A random PICT model, and its valid rows as worked out without reading it.
struct Case {
    text: String,
    /// Each column's negative value, if it has one.
    negatives: Vec<Option<u32>>,
    valid: Vec<Row>,
}

type Test = Box<dyn Fn(&Row) -> bool>;

impl Case {
    fn random(rng: &mut ChaCha8Rng) -> Case {
        let sizes = (0..rng.random_range(2..=6_u32))
            .map(|_| rng.random_range(1..=4_u32))
            .collect_vec();
        let negatives = sizes
            .iter()
            .map(|&size| (size > 1 && rng.random_ratio(1, 5)).then_some(size - 1))
            .collect_vec();
        let mut text = String::new();
        for (at, &size) in sizes.iter().enumerate() {
            let mark = |value| {
                if negatives[at] == Some(value) {
                    "~"
                } else {
                    ""
                }
            };
            let weight = if rng.random_ratio(1, 5) { " (3)" } else { "" };
            let mut values = (0..size).map(|value| format!("{}{value}", mark(value)));
            text += &format!("P{at}: {}{weight}\n", values.join(", "));
        }
        let mut valid = sizes
            .iter()
            .map(|&size| 0..size)
            .multi_cartesian_product()
            .collect_vec();
        valid.retain(|row| {
            (0..row.len())
                .filter(|&at| negatives[at] == Some(row[at]))
                .count()
                <= 1
        });
        for _ in 0..rng.random_range(0..=4_u32) {
            let [(premise, applies), (consequence, holds)] =
                [0, 1].map(|depth| Self::condition(sizes.len(), depth, rng));
            text += &format!("IF {premise} THEN {consequence};\n");
            valid.retain(|row| !applies(row) || holds(row));
        }
        Case {
            text,
            negatives,
            valid,
        }
    }

    fn condition(width: usize, depth: usize, rng: &mut ChaCha8Rng) -> (String, Test) {
        let a = rng.random_range(0..width as u32) as usize;
        let b = (a + rng.random_range(1..width as u32) as usize) % width;
        let n = rng.random_range(0..3_u32);
        match rng.random_range(0..5 + 4 * depth as u32) {
            0 | 1 => (format!("[P{a}] = {n}"), Box::new(move |row| row[a] == n)),
            2 => (
                format!("[P{a}] NOT IN {{{n}, 3}}"),
                Box::new(move |row| row[a] != n && row[a] != 3),
            ),
            3 => (
                format!("[P{a}] < [P{b}]"),
                Box::new(move |row| row[a] < row[b]),
            ),
            4 => (
                format!("[P{a}] + 2 * [P{b}] > {n}"),
                Box::new(move |row| row[a] + 2 * row[b] > n),
            ),
            kind => {
                let [(left, first), (right, second)] =
                    [0, 0].map(|depth| Self::condition(width, depth, rng));
                match kind {
                    5 => (
                        format!("{left} AND {right}"),
                        Box::new(move |row| first(row) && second(row)),
                    ),
                    _ => (
                        format!("NOT {left} OR {right}"),
                        Box::new(move |row| !first(row) || second(row)),
                    ),
                }
            }
        }
    }

    fn tuples(&self, rows: &[Row], strength: usize) -> Tuples {
        tuples(rows, strength, |at, value| {
            self.negatives[at] == Some(value)
        })
    }

    #[track_caller]
    fn assert_covered(&self, rows: &[Row], strength: usize) {
        assert!(
            rows.iter().all(|row| self.valid.contains(row)),
            "{}{rows:?}",
            self.text
        );
        assert_eq!(
            self.tuples(rows, strength),
            self.tuples(&self.valid, strength),
            "{}",
            self.text
        );
    }
}

/// Calls `test` with random models that have a row, and checks that the others are refused.
fn for_random_models(count: u64, test: impl Fn(&Case, &Model, usize, &mut ChaCha8Rng)) {
    for seed in 0..count {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let case = Case::random(rng);
        let is_positive = |row: &Row| {
            row.iter()
                .zip(&case.negatives)
                .all(|(&value, &negative)| Some(value) != negative)
        };
        let read = Model::read(&case.text, &Reading::default());
        assert_eq!(
            read.is_ok(),
            case.valid.iter().any(is_positive),
            "{}",
            case.text
        );
        if let Ok(model) = read {
            test(&case, &model, rng.random_range(1..=4_u32) as usize, rng);
        }
    }
}

#[test]
fn a_suite_of_a_random_model_holds_just_the_feasible_tuples() {
    for_random_models(300, |case, model, strength, _| {
        assert_eq!(model.rows(usize::MAX).unwrap(), case.valid, "{}", case.text);
        let [first, searched] = [0.0, 0.002].map(|effort| generate(model, strength, effort));
        case.assert_covered(&first.rows, strength);
        case.assert_covered(&searched.rows, strength);
        assert!(first.lower_bound <= searched.rows.len(), "{}", case.text);
    });
}

#[test]
fn a_check_finds_what_brute_force_finds_and_extending_mends_it() {
    for_random_models(200, |case, model, strength, rng| {
        let draw = |_| {
            model
                .columns
                .iter()
                .map(|column| rng.random_range(0..column.size()))
                .collect_vec()
        };
        let rows = (0..8).map(draw).collect_vec();
        let valid = rows
            .iter()
            .filter(|row| case.valid.contains(row))
            .cloned()
            .collect_vec();
        let findings = check(model, Strength::Of(strength), &written(&rows)).unwrap();
        let all = case.tuples(&case.valid, strength);
        assert_eq!(
            Tuples::from_iter(findings.missing),
            &all - &case.tuples(&valid, strength),
            "{}",
            case.text
        );
        assert_eq!(
            (findings.required, findings.invalid.len()),
            (all.len() as u64, rows.len() - valid.len())
        );

        let request = Request {
            strength: Strength::Of(strength),
            effort: 0.002,
            seed: 1,
        };
        let extended = cover(model, request, &written(&rows)).unwrap();
        assert_eq!(extended.rows[..valid.len()], valid);
        assert!(extended.lower_bound <= extended.rows.len(), "{}", case.text);
        case.assert_covered(&extended.rows, strength);
    });
}

#[test]
fn the_cells_of_a_partial_row_are_kept() {
    for_random_models(100, |case, model, strength, rng| {
        let mut rows = case.valid.sample(rng, 3).cloned().collect_vec();
        for cell in rows
            .iter_mut()
            .flat_map(|row| row.iter_mut().zip(&case.negatives))
        {
            if Some(*cell.0) != *cell.1 && rng.random() {
                *cell.0 = UNSET;
            }
        }
        let request = Request {
            strength: Strength::Of(strength),
            effort: 0.002,
            seed: 1,
        };
        let extended = cover(model, request, &written(&rows)).unwrap().rows;
        case.assert_covered(&extended, strength);
        for (partial, whole) in rows.iter().zip(&extended) {
            assert!(
                partial
                    .iter()
                    .zip(whole)
                    .all(|(&given, &cell)| given == UNSET || given == cell)
            );
        }
    });
}

#[test]
fn shapes_whose_best_size_is_known_reach_it() {
    for (columns, values, strength, effort, best) in [
        (100, 2, 2, 0.0, 10),
        (10, 9, 2, 0.0, 81),
        (6, 4, 3, 0.0, 64),
        (5, 6, 4, 0.0, 1296),
        (11, 2, 3, 0.02, 12),
        (5, 3, 2, 0.02, 11),
        (6, 4, 2, 0.1, 19),
    ] {
        let rows = generate(
            &Model::unconstrained(&vec![values; columns]),
            strength,
            effort,
        )
        .rows;
        let all = (0..columns).combinations(strength).count() * values.pow(strength as u32);
        assert_eq!(
            (rows.len(), tuples(&rows, strength, |_, _| false).len()),
            (best, all)
        );
    }
}

#[test]
fn the_search_removes_rows_under_constraints() {
    let rules = (0..6).map(|at| format!("[P{at}] <> 1 OR [P{}] <> 1;\n", at + 1));
    let model = model(&(uniform(12, "0, 1, 2") + &rules.collect::<String>()));
    let [first, searched] = [0.0, 0.01].map(|effort| generate(&model, 2, effort).rows.len());
    assert!(searched + 3 <= first, "{searched} of {first}");
}

#[test]
fn a_seed_gives_one_suite_and_another_seed_another() {
    let model = model(&(uniform(5, "0, 1, 2") + "[P0] <= [P1];"));
    let rows = |seed| {
        cover(
            &model,
            Request {
                strength: Strength::Of(2),
                effort: 0.01,
                seed,
            },
            &[],
        )
        .unwrap()
        .rows
    };
    assert_eq!(rows(7), rows(7));
    assert_ne!(rows(7), rows(8));
}

#[test]
fn each_row_of_a_sub_model_meets_each_other_value() {
    let rows = generate(
        &model(&(uniform(4, "0, 1") + "{ P0, P1, P2 } @ 3")),
        2,
        0.01,
    )
    .rows;
    assert_eq!((rows.len(), distinct(&rows, &[0, 1, 2, 3])), (16, 16));
    let rows = generate(
        &model(&(uniform(5, "0, 1, 2") + "{ P0, P1, P2, P3 } @ 2")),
        2,
        0.01,
    )
    .rows;
    assert_eq!((rows.len(), distinct(&rows, &[0, 1, 2, 3])), (27, 9));
}

#[test]
fn sub_models_lose_no_pair_to_constraints_or_to_each_other() {
    for_random_models(60, |case, model, _, _| {
        if model.columns.len() > 3 {
            let at = case.text.find("IF").unwrap_or(case.text.len());
            let text = format!(
                "{}{{ P0, P1, P2 }}\n{{ P2, P3 }}\n{}",
                &case.text[..at],
                &case.text[at..]
            );
            case.assert_covered(&generate(&model::testing::model(&text), 2, 0.002).rows, 2);
        }
    });
}

#[test]
fn a_relation_or_an_order_raises_the_strength_of_its_columns_alone() {
    let acts = format!(
        "[Parameter]\n{}[Relation]\nR: (P0, P1, P2, 3)",
        uniform(4, "0, 1")
    );
    for text in [&acts, "A@3: 0, 1\nB@3: 0, 1\nC@3: 0, 1\nD: 0, 1"] {
        let rows = generate(&model(text), 2, 0.01).rows;
        assert_eq!((rows.len(), distinct(&rows, &[0, 1, 2])), (8, 8));
        assert_eq!(tuples(&rows, 2, |_, _| false).len(), 24);
    }
}

#[test]
fn a_weight_takes_the_cells_that_do_not_matter() {
    let model = model(&(uniform(2, "0, 1, 2, 3, 4, 5, 6, 7, 8, 9") + "W: rare, usual (50)"));
    let rows = generate(&model, 2, 0.01).rows;
    assert_eq!(
        (rows.len(), tuples(&rows, 2, |_, _| false).len()),
        (100, 140)
    );
    assert!(rows.iter().filter(|row| row[2] == 1).count() > 75);
}

#[test]
fn too_many_tuples_are_refused() {
    let request = Request {
        strength: Strength::Of(6),
        effort: 1.0,
        seed: 1,
    };
    let error = cover(&model(&uniform(1000, "0, 1")), request, &[])
        .err()
        .unwrap();
    assert!(error.message.contains("the limit is 50000000"), "{error}");
}

#[test]
fn a_suite_that_would_fill_the_row_limit_is_refused_before_it_is_built() {
    let request = Request {
        strength: Strength::Of(2),
        effort: 1.0,
        seed: 1,
    };
    let three = uniform(3, &(0..1000).join(", "));
    for text in [three.clone(), three + "IF [P0] = 1 THEN [P1] = 2;"] {
        let error = cover(&model(&text), request, &[]).err().unwrap();
        assert!(error.message.contains("would need 1000000 rows"), "{error}");
    }
}

/// The suites of a pool, once each is known to meet requirements that are known to be its tuples.
fn checked_suites(frames: &Frames, strength: usize) -> Vec<Vec<u32>> {
    let negative = |frame| {
        frames
            .negative_parameter(frame)
            .map(|at| (at, frame.values[at]))
    };
    let negatives: BTreeSet<_> = frames.frames.iter().filter_map(negative).collect();
    let (special, ordinary): (Vec<_>, Vec<_>) =
        frames.frames.iter().partition(|frame| frame.special);
    let rows = ordinary
        .iter()
        .map(|frame| frame.values.clone())
        .collect_vec();
    let all = tuples(&rows, strength, |at, value| {
        negatives.contains(&(at, value))
    });
    let requirements = pool::requirements(frames, strength);
    assert_eq!(requirements.len(), all.len() + special.len());
    let suites = pool::suites(frames, strength, &requirements, 1);
    assert!(suites.iter().all_unique());
    for suite in &suites {
        let is_met = |frames: &Vec<u32>| {
            suite
                .iter()
                .any(|frame| frames.binary_search(frame).is_ok())
        };
        assert!(requirements.iter().all(is_met), "{suite:?}");
    }
    suites
}

fn listed(text: &str, strength: usize) -> model::Frames {
    let model = model::testing::model(text);
    let source = model::Source {
        text: text.into(),
        language: model.language,
        wanted: Vec::new(),
    };
    super::listing::frames(&model, source, super::listing::Scope { strength, seed: 1 }).unwrap()
}

#[test]
fn a_pool_past_the_limit_holds_valid_rows_and_whole_suites_of_each_strength() {
    // A random row meets the chain once in sixteen draws, so that some rows must be mended.
    let chain = (1..7).map(|n| format!("[P{}] <= [P{n}];\n", n - 1));
    let frames = listed(&(uniform(21, "0, 1") + &chain.collect::<String>()), 3);
    assert!(
        frames
            .frames
            .iter()
            .all(|frame| frame.values[..7].is_sorted())
    );
    assert!(frames.sample.as_ref().unwrap().random > 1_900);
    for strength in [2, 3] {
        let suites = super::pool::suites(&frames, strength, &[], 1);
        assert!(suites.len() > 1);
        for (suite, set) in suites
            .iter()
            .take(3)
            .cartesian_product((0..21).combinations(strength))
        {
            let tuple = |&frame: &u32| {
                set.iter()
                    .map(|&at| frames.frames[frame as usize].values[at])
                    .collect_vec()
            };
            let chained = set.iter().filter(|&&at| at < 7).count();
            assert_eq!(
                suite.iter().map(tuple).unique().count(),
                (chained + 1) << (strength - chained)
            );
        }
    }
}

#[test]
fn relabelling_gives_a_thousand_suites_of_one_size() {
    let category = |n| format!("P{n}:\n a.\n b.\n c.\n d.\n bad. [error]\n");
    let frames = listed(&(0..5).map(category).collect::<String>(), 2);
    let suites = checked_suites(&frames, 2);
    assert_eq!(suites.len(), 1000);
    assert!(suites.iter().all(|suite| suite.len() == 16 + 5));
}

#[test]
fn a_constrained_pool_gets_a_hundred_searched_suites() {
    let text = uniform(4, "0, 1, 2, ~3") + "[P0] <= [P1];";
    let frames = listed(&text, 2);
    assert_eq!(checked_suites(&frames, 2).len(), 100);
}

#[test]
fn a_table_gets_small_suites_of_its_own_rows() {
    let rows = (0..4)
        .map(|_| 0..3)
        .multi_cartesian_product()
        .filter(|row| row[..2] != [0, 0] || row[2] == row[3]);
    let text = format!(
        "a,b,c,d\n{}",
        rows.map(|row| row.iter().join(",")).join("\n")
    );
    let frames = model::table(&text, &[]).unwrap();
    assert_eq!(checked_suites(&frames, 2)[0].len(), 9);
    assert_eq!(
        checked_suites(&model::table("a,b\n1,x\n2,y\n2,y\n", &[]).unwrap(), 3)[0].len(),
        2
    );
}

#[test]
fn a_pool_that_lost_tests_still_gets_valid_suites() {
    let mut frames = listed(&uniform(3, "0, 1, 2"), 2);
    frames.frames.retain(|frame| frame.values[..2] != [0, 0]);
    // Three rows for each of the two zeros, and four for the pairs without one.
    assert_eq!(checked_suites(&frames, 2)[0].len(), 10);
}
