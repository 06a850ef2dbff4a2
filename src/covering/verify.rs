//! Checks suites straight from the definition of cover, sharing no code with the search.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Frame, Frames};

/// Values as (parameter, value), in the order of the parameters.
type Tuple = Vec<(usize, u32)>;

/// Every tuple that needs cover, with the frames that give it.
pub fn frames_by_tuple(pool: &Frames, strength: usize) -> BTreeMap<Tuple, Vec<u32>> {
    let mut frames: BTreeMap<Tuple, Vec<u32>> = BTreeMap::new();
    for (index, frame) in (0..).zip(&pool.frames).filter(|(_, frame)| !frame.special) {
        for tuple in tuples(pool, frame, strength) {
            frames.entry(tuple).or_default().push(index);
        }
    }
    frames
}

fn tuples(pool: &Frames, frame: &Frame, strength: usize) -> Vec<Tuple> {
    let width = frame.values.len();
    let negative = pool.negative_parameter(frame);
    let tuple = |mask: u32| {
        let chosen = (0..width).filter(|at| mask >> at & 1 == 1);
        chosen.map(|at| (at, frame.values[at])).collect()
    };
    (0..1_u32 << width)
        .filter(|mask| mask.count_ones() as usize == strength.min(width))
        .filter(|mask| negative.is_none_or(|at| mask >> at & 1 == 1))
        .map(tuple)
        .collect()
}

/// Says what is wrong with the first suite that is not a valid cover.
pub fn check(pool: &Frames, strength: usize, suites: &[Vec<u32>]) -> Result<(), String> {
    let needed = frames_by_tuple(pool, strength);
    for suite in suites {
        let in_pool = suite.iter().all(|&at| (at as usize) < pool.frames.len());
        if !in_pool || !suite.is_sorted_by(|a, b| a < b) {
            return Err(format!("{suite:?} is not an ascending list of frames"));
        }
        let chosen: BTreeSet<u32> = suite.iter().copied().collect();
        let mut frames = (0..).zip(&pool.frames);
        if let Some((at, _)) = frames.find(|(at, frame)| frame.special && !chosen.contains(at)) {
            return Err(format!("{suite:?} lacks the special frame {at}"));
        }
        for (tuple, frames) in &needed {
            if !frames.iter().any(|frame| chosen.contains(frame)) {
                return Err(format!("{suite:?} lacks {tuple:?}"));
            }
        }
    }
    Ok(())
}
