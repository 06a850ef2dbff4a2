//! Pairwise requirements of a pool of frames, and small suites that meet them.
//!
//! The search is written for any strength. It sees the pool only as rows, so models, constraints
//! and tables are all alike to it, and every suite consists of frames of the pool.

mod effort;
mod generator;
mod greedy;
mod problem;
mod shrink;
mod space;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod verify;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::model::Frames;
use effort::Effort;
use generator::Generator;
use problem::Problem;

const PAIRS: usize = 2;
/// No further suite is begun once those after the first have taken this many steps.
const REPEAT_STEPS: u64 = 120_000_000;

/// The pairwise requirements, each as the ascending indices of the frames that meet it: one for
/// each pair of values in an ordinary frame, then one for each special frame.
pub fn requirements(frames: &Frames) -> Vec<Vec<u32>> {
    let mut requirements = Vec::new();
    for problem in Problem::split(frames, PAIRS) {
        let first = requirements.len();
        requirements.resize(first + problem.tuple_count(), Vec::new());
        for (row, &frame) in (0..).zip(&problem.frames) {
            for tuple in problem.tuples(problem.row(row)) {
                requirements[first + tuple].push(frame);
            }
        }
    }
    requirements.extend(special_frames(frames).map(|frame| vec![frame]));
    requirements
}

/// Up to `count` pairwise suites, and at least one, each as ascending frame indices.
///
/// The first is the smallest found, and is the same for any `count`. The others are of like size
/// and drawn independently, so that a mean over them describes pairwise testing rather than one
/// suite's luck. There are fewer than `count` where they are dear to find.
pub fn pairwise(frames: &Frames, seed: u64, count: usize) -> Vec<Vec<u32>> {
    suites(frames, PAIRS, seed, count)
}

fn suites(pool: &Frames, strength: usize, seed: u64, count: usize) -> Vec<Vec<u32>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let problems = Problem::split(pool, strength);
    let tuples = problems.iter().map(Problem::tuple_count).sum();
    let generator = |problem| Generator::new(problem, tuples, &mut rng);
    let generators: Vec<Generator> = problems.iter().map(generator).collect();
    let special: Vec<u32> = special_frames(pool).collect();
    let complete = |mut suite: Vec<u32>| {
        suite.extend(&special);
        suite.sort_unstable();
        suite
    };

    let first = generators.iter().flat_map(Generator::smallest);
    let mut suites = vec![complete(first.collect())];
    let mut effort = Effort::of(REPEAT_STEPS);
    while suites.len() < count && !effort.is_spent() {
        let parts = generators.iter();
        let suite = parts.flat_map(|generator| generator.another(&mut rng, &mut effort));
        suites.push(complete(suite.collect()));
        effort.spend(special.len());
    }
    suites
}

fn special_frames(pool: &Frames) -> impl Iterator<Item = u32> {
    let frames = (0..).zip(&pool.frames);
    frames.filter_map(|(index, frame)| frame.special.then_some(index))
}
