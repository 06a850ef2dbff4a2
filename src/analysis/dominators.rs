//! Dominator faults (Ammann, Delamaro and Offutt, 2014): a suite that finds these finds all.

use itertools::Itertools;

use crate::domain::test_set::TestSet;

/// The positions of the faults of each group, the group with the fewest revealing tests first. A
/// group's faults have the same revealing tests, and no other detected fault's are a proper subset
/// of those.
pub fn groups(matrix: &[&TestSet]) -> Vec<Vec<usize>> {
    let detected = (0..matrix.len()).filter(|&fault| !matrix[fault].is_empty());
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for fault in detected.sorted_by_cached_key(|&fault| matrix[fault].len()) {
        match groups
            .iter_mut()
            .find(|group| matrix[group[0]].is_subset(matrix[fault]))
        {
            Some(group) if matrix[group[0]] == matrix[fault] => group.push(fault),
            Some(_) => {}
            None => groups.push(vec![fault]),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_follow_the_definition_for_every_matrix_of_three_tests_and_four_faults() {
        for columns in std::iter::repeat_n(0u32..8, 4).multi_cartesian_product() {
            let sets: Vec<TestSet> = columns
                .iter()
                .map(|bits| (0..3).filter(|test| bits >> test & 1 == 1).collect())
                .collect();
            let dominates = |own: &u32| {
                *own != 0
                    && !columns
                        .iter()
                        .any(|other| ![0, *own].contains(other) && other & own == *other)
            };
            let alike = |own: &u32| columns.iter().positions(|other| other == own).collect_vec();
            let expected = columns
                .iter()
                .copied()
                .filter(dominates)
                .unique()
                .map(|own| alike(&own));
            assert_eq!(
                groups(&Vec::from_iter(&sets))
                    .into_iter()
                    .sorted()
                    .collect_vec(),
                expected.collect_vec()
            );
        }
    }
}
