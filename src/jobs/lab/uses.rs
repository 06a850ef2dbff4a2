//! Which faults of a new lab are for practice, which are held, and which spare.

use std::collections::HashSet;

use itertools::Itertools;

use super::key::{Bank, Use};
use super::{Options, draws};
use crate::domain::share::Count;

/// With a class list, this many times as many faults are held as one student is graded on.
const HELD_PER_GRADED: usize = 4;

/// Each fault's use, and how many held faults a student is graded on. Practice and held faults both
/// range from easy to hard. Since hints show the lines of practice faults, held faults are taken from
/// other lines if there are enough.
pub fn assign(
    bank: &Bank,
    count: Count,
    options: &Options,
    is_for_a_class: bool,
    seed: u64,
) -> (Vec<Use>, usize) {
    let (rng, all) = (&mut draws::generator(seed, ""), bank.faults.len());
    let count = if let Count::Exactly(count) = count {
        count.clamp(2, all)
    } else {
        all
    };
    let practice_count = options.practice.unwrap_or(count / 2).min(count - 1);
    let mut rest = (0..all)
        .sorted_by_key(|&fault| bank.revealing[fault])
        .collect_vec();
    if options.compares_suites {
        rest.truncate(
            practice_count
                + (count - practice_count) * if is_for_a_class { HELD_PER_GRADED } else { 1 },
        );
    }
    let (practice, mut uses) = (
        draws::banded(&rest, practice_count, rng),
        vec![Use::Spare; all],
    );
    rest.retain(|fault| !practice.contains(fault));
    let line = |fault: &usize| {
        (
            &bank.faults[*fault].place().file,
            bank.faults[*fault].place().line,
        )
    };
    let practice_lines: HashSet<_> = practice.iter().map(line).collect();
    let (on_other_lines, mut per_student) = (
        rest.iter()
            .copied()
            .filter(|fault| !practice_lines.contains(&line(fault)))
            .collect_vec(),
        count - practice_count,
    );
    let held = draws::banded(
        if on_other_lines.len() >= per_student {
            &on_other_lines
        } else {
            &rest
        },
        if is_for_a_class {
            HELD_PER_GRADED * per_student
        } else {
            per_student
        },
        rng,
    );
    if is_for_a_class {
        per_student = per_student.min(held.len().div_ceil(2));
    }
    practice
        .iter()
        .for_each(|&fault| uses[fault] = Use::Practice);
    held.iter().for_each(|&fault| uses[fault] = Use::Held);
    (uses, per_student)
}
