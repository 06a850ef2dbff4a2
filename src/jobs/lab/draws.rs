//! Which faults are for practice, and which each student is graded on.

use std::collections::HashSet;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

/// How often a student's faults are drawn again because another student has the same ones.
const TRIES: usize = 200;

/// Cuts `faults`, which are sorted by difficulty, into `count` bands and draws one from each, so that
/// any two draws are about equally hard.
pub fn banded(faults: &[usize], count: usize, rng: &mut ChaCha8Rng) -> Vec<usize> {
    let count = count.min(faults.len());
    let band = |at: usize| &faults[at * faults.len() / count..(at + 1) * faults.len() / count];
    (0..count)
        .filter_map(|at| band(at).choose(rng).copied())
        .sorted()
        .collect()
}

pub fn generator(seed: u64, name: &str) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(blake3::hash(format!("{seed} {}", name.to_lowercase()).as_bytes()).into())
}

/// A draw for each student, all different if there are enough faults. Adding students at the end of
/// the list changes no earlier draw.
pub fn for_students(
    faults: &[usize],
    count: usize,
    students: &[String],
    seed: u64,
) -> Vec<Vec<usize>> {
    let mut taken = HashSet::new();
    let draw = |student: &String| {
        let rng = &mut generator(seed, student);
        let draws = (0..TRIES).map(|_| banded(faults, count, rng));
        draws
            .find_or_last(|draw| taken.insert(draw.clone()))
            .unwrap_or_default()
    };
    students.iter().map(draw).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_get_different_faults_one_from_each_band_and_keep_them_when_others_join() {
        let (faults, students) = (
            (0..12).collect_vec(),
            (0..30).map(|number| format!("s{number}")).collect_vec(),
        );
        let draws = for_students(&faults, 4, &students, 7);
        assert!(draws.iter().all_unique());
        assert!(
            draws
                .iter()
                .all(|draw| draw.iter().map(|fault| fault / 3).eq(0..4))
        );
        assert_eq!(for_students(&faults, 4, &students[..20], 7), draws[..20]);
    }
}
