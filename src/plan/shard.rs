//! The faults that several seeds draw between them, and one shard's part of those.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::draw::orders;
use super::{Candidate, Catalogue, draw, sort_by_place};
use crate::domain::share::Count;

/// The `number`th of `of` parts, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    pub number: usize,
    pub of: usize,
}

impl Shard {
    pub const WHOLE: Shard = Shard { number: 1, of: 1 };
    /// Slurm's usual limit on an array.
    pub const MOST: usize = 1_000;

    pub fn all(of: usize) -> impl Iterator<Item = Shard> {
        (1..=of).map(move |number| Shard { number, of })
    }

    /// Those of `of` shards that are not among the `present`.
    pub fn missing(of: usize, present: impl Iterator<Item = Shard>) -> Vec<Shard> {
        let present = Vec::from_iter(present);
        Shard::all(of)
            .filter(|own| !present.contains(own))
            .collect()
    }

    /// The shard `by` places on. Each subject of a study is rotated by its position, so that the faults
    /// left over from an even split do not all fall to the first shard.
    pub fn rotated(self, by: usize) -> Shard {
        Shard {
            number: (self.number - 1 + by) % self.of + 1,
            ..self
        }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(typed: &str) -> Result<Shard, String> {
        let numbers = typed.split_once('/').and_then(|(number, of)| {
            Some(Shard {
                number: number.trim().parse().ok()?,
                of: of.trim().parse().ok()?,
            })
        });
        numbers
            .filter(|shard| (1..=shard.of).contains(&shard.number) && shard.of <= Shard::MOST)
            .ok_or_else(|| {
                format!(
                    "give K/N, such as 2/4, with K from 1 to N and N at most {}",
                    Shard::MOST
                )
            })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

/// The faults that this shard must have an outcome for, given those that it found not to build.
///
/// Shards take the drawn faults in turn. A fault that does not build gives way to the next of its
/// class, but no shard knows how many of the others' did too. So for each of its own it takes as
/// many further draws as there are shards, and the shard that met most then has them all.
pub fn wanted<'a>(
    catalogue: &'a Catalogue,
    count: Count,
    seeds: &[u64],
    shard: Shard,
    unbuildable: &HashSet<String>,
) -> Vec<&'a Candidate> {
    let known = if shard.of == 1 {
        unbuildable
    } else {
        &HashSet::new()
    };
    let plans: Vec<_> = seeds
        .iter()
        .map(|&seed| draw(catalogue, count, seed, known))
        .collect();
    let mut wanted: Vec<&Candidate> = plans
        .iter()
        .flat_map(|plan| plan.faults.iter().chain(&plan.unbuilt))
        .copied()
        .collect();
    sort_by_place(&mut wanted);
    if shard.of == 1 {
        return wanted;
    }
    let mut wanted: Vec<&Candidate> = wanted
        .into_iter()
        .skip(shard.number - 1)
        .step_by(shard.of)
        .collect();
    for (plan, &seed) in plans.iter().zip(seeds) {
        let drawn: HashSet<&String> = plan
            .faults
            .iter()
            .map(|candidate| &candidate.fault.id)
            .collect();
        let orders = orders(catalogue, seed);
        // What one class cannot supply may fall to any other.
        let mut passed_on = 0;
        loop {
            let mut short = 0;
            for (_, order) in &orders {
                let first = order
                    .iter()
                    .take_while(|candidate| drawn.contains(&candidate.fault.id))
                    .count();
                let (mut end, mut at) = (first + passed_on, 0);
                while at < end.min(order.len()) {
                    end += if unbuildable.contains(&order[at].fault.id) {
                        shard.of
                    } else {
                        0
                    };
                    at += 1;
                }
                wanted.extend(&order[first..at]);
                short += (end - passed_on)
                    .saturating_sub(order.len().saturating_sub(passed_on).max(first));
            }
            if short <= passed_on {
                break;
            }
            passed_on = short;
        }
    }
    sort_by_place(&mut wanted);
    wanted
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::domain::fault::Class;
    use crate::plan::draw::tests::catalogue;

    #[test]
    fn shards_that_never_talk_judge_between_them_all_that_the_whole_draws() {
        let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..300 {
            let mut catalogue = catalogue(rng.random_range(1..14));
            catalogue
                .opportunities
                .iter_mut()
                .for_each(|site| site.class = Some(Class::numbered(rng.random_range(1..4))));
            let faults = catalogue.opportunities.iter().flat_map(|site| &site.faults);
            let broken: HashSet<String> = faults
                .map(|candidate| candidate.fault.id.clone())
                .filter(|_| rng.random_ratio(1, 5))
                .collect();
            let (count, of) = (
                Count::Exactly(rng.random_range(1..20)),
                rng.random_range(2..5),
            );
            let ids = |shard, known: &HashSet<String>| {
                HashSet::<String>::from_iter(
                    wanted(&catalogue, count, &[1, 2], shard, known)
                        .iter()
                        .map(|c| c.fault.id.clone()),
                )
            };
            let judged_by = |shard| {
                let next = |judged: &HashSet<String>| {
                    Some(ids(shard, &(judged & &broken))).filter(|more| more != judged)
                };
                std::iter::successors(Some(HashSet::new()), next)
                    .last()
                    .unwrap()
            };
            let judged: HashSet<String> = Shard::all(of).flat_map(judged_by).collect();
            assert!(ids(Shard::WHOLE, &broken).is_subset(&judged));

            let sizes: Vec<usize> = Shard::all(of)
                .map(|shard| ids(shard, &HashSet::new()).len())
                .collect();
            assert!(sizes[0] - sizes[of - 1] <= 1);
            assert_eq!(
                sizes.iter().sum::<usize>(),
                ids(Shard::WHOLE, &HashSet::new()).len()
            );
        }
    }
}
