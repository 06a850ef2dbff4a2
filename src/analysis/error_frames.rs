//! Why a t-way suite is ahead of random tests. Besides covering tuples, it holds every `[error]` and
//! `[single]` frame, and gives each unit its share of the tests. Controls that do only those tell the
//! three effects apart.

use itertools::Itertools;

use super::criteria::t_way;
use super::stats::chance_of_drawing;
use super::suite::Suite;
use crate::domain::test_set::TestSet;
use crate::store::Run;

/// The faults expected of a t-way suite and of its controls.
pub struct Controls {
    pub suite: String,
    pub tests: usize,
    pub error_frames: usize,
    /// Of the error frames alone.
    pub errors_alone: usize,
    /// The next four are for as many tests as the suite has.
    pub random: f64,
    /// The error frames, and random ordinary frames.
    pub errors_and_random: f64,
    /// The error frames, and in each unit as many random ordinary frames as the suite has there.
    pub same_per_unit: f64,
    pub expected: f64,
}

pub fn controls(run: &Run, suites: &[Suite]) -> Vec<Controls> {
    // The unit of each ordinary frame.
    let units = run.pool.units.iter().enumerate();
    let unit_of = Vec::from_iter(units.flat_map(|(at, unit)| {
        (unit.frames.frames.iter()).map(move |frame| (!frame.special).then_some(at))
    }));
    let by_unit = |tests: &mut dyn Iterator<Item = usize>| {
        let mut counts = vec![0; run.pool.units.len()];
        (tests.filter_map(|test| unit_of[test])).for_each(|unit| counts[unit] += 1);
        counts
    };
    let controls = |suite: &Suite| {
        let (ordinary, chosen) = (
            by_unit(&mut (0..unit_of.len())),
            by_unit(&mut suite.chosen.iter().map(|&test| test as usize)),
        );
        let by_errors = |tests: &&TestSet| tests.iter().any(|test| unit_of[test].is_none());
        let (found, others): (Vec<_>, Vec<_>) = run.matrix().into_iter().partition(by_errors);
        let (mut anywhere, mut per_unit) = (0.0, 0.0);
        for revealing in others.iter().map(|tests| by_unit(&mut tests.iter())) {
            let [k, n, all] = [&revealing, &chosen, &ordinary].map(|own| own.iter().sum());
            anywhere += chance_of_drawing(k, n, all);
            let misses = itertools::izip!(&revealing, &chosen, &ordinary)
                .map(|(&k, &n, &all)| 1.0 - chance_of_drawing(k, n, all));
            per_unit += 1.0 - misses.product::<f64>();
        }
        Controls {
            suite: suite.suite.clone(),
            tests: suite.tests,
            error_frames: unit_of.iter().filter(|unit| unit.is_none()).count(),
            errors_alone: found.len(),
            random: suite.random,
            errors_and_random: found.len() as f64 + anywhere,
            same_per_unit: found.len() as f64 + per_unit,
            expected: suite.expected,
        }
    };
    let names = (2..=run.strength).map(t_way).collect_vec();
    let t_ways = suites.iter().filter(|suite| names.contains(&suite.suite));
    t_ways.map(controls).collect()
}
