//! Shares the faults among the classes, and draws them.
//!
//! The draw depends on the catalogue and the seed alone, never on a verdict or the engine.

use std::collections::{BTreeMap, HashSet};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Candidate, Catalogue, Opportunity};
use crate::domain::fault::Class;
use crate::domain::key::short_hash;
use crate::domain::share::{Count, Share};

pub struct Plan<'a> {
    /// In the order of their places.
    pub faults: Vec<&'a Candidate>,
    /// Those that were drawn but do not build, and were replaced by later draws.
    pub unbuilt: Vec<&'a Candidate>,
    pub shares: Vec<Share>,
    /// How many faults there were to draw from.
    pub population: usize,
}

/// A fault in `unbuildable` is replaced by the next draw of its class.
pub fn draw<'a>(
    catalogue: &'a Catalogue,
    count: Count,
    seed: u64,
    unbuildable: &HashSet<String>,
) -> Plan<'a> {
    let builds = |candidate: &&Candidate| !unbuildable.contains(&candidate.fault.id);
    let (weights, orders): (Vec<usize>, Vec<Vec<&Candidate>>) =
        orders(catalogue, seed).into_iter().unzip();
    let supplies: Vec<usize> = orders
        .iter()
        .map(|order| order.iter().copied().filter(builds).count())
        .collect();
    let population = supplies.iter().sum();
    let (total, takes_all) = match count {
        Count::Exactly(wanted) if wanted <= population => (wanted, false),
        _ => (population, true),
    };
    let mut drawn: Vec<&Candidate> = Vec::new();
    for (order, mut wanted) in orders
        .into_iter()
        .zip(apportion(total, &weights, &supplies))
    {
        drawn.extend(order.into_iter().take_while(|candidate| {
            let is_wanted = takes_all || wanted > 0;
            wanted = wanted.saturating_sub(builds(candidate).into());
            is_wanted
        }));
    }
    sort_by_place(&mut drawn);
    let (faults, unbuilt) = drawn.into_iter().partition(builds);
    let mut counts = BTreeMap::<Option<Class>, usize>::new();
    for site in &catalogue.opportunities {
        if !catalogue.is_marked || builds(&&site.faults[0]) {
            *counts.entry(site.faults[0].fault.class).or_default() += 1;
        }
    }
    let all: usize = counts.values().sum();
    let share = |(class, opportunities): (_, usize)| Share {
        class,
        opportunities,
        due: (total * opportunities) as f64 / all as f64,
    };
    Plan {
        faults,
        unbuilt,
        shares: counts.into_iter().map(share).collect(),
        population,
    }
}

/// Sorts by file and position, and drops repeats.
pub fn sort_by_place(faults: &mut Vec<&Candidate>) {
    faults.sort_by_key(|Candidate { fault, .. }| fault.order());
    faults.dedup_by_key(|candidate| &raw const **candidate);
}

/// A random order, in which no fault's place depends on which others there are.
pub fn shuffle(faults: &mut [&Candidate], seed: u64) {
    faults.sort_by_cached_key(|own| short_hash(format!("{seed} {}", own.fault.id)));
}

/// For each class, the number of its sites, and its faults in the order in which they are drawn.
pub fn orders(catalogue: &Catalogue, seed: u64) -> Vec<(usize, Vec<&Candidate>)> {
    let mut by_class = BTreeMap::<Option<Class>, Vec<&Opportunity>>::new();
    for opportunity in &catalogue.opportunities {
        by_class
            .entry(opportunity.class)
            .or_default()
            .push(opportunity);
    }
    let order_of = |(class, sites): (Option<Class>, Vec<_>)| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(class.map_or(0, |class| class.number().into()));
        (sites.len(), order_of_draws(&sites, &mut rng))
    };
    by_class.into_iter().map(order_of).collect()
}

/// Every site once, then again for a second fault, and so on.
fn order_of_draws<'a>(sites: &[&'a Opportunity], rng: &mut ChaCha8Rng) -> Vec<&'a Candidate> {
    let mut unused: Vec<Vec<&Candidate>> = sites
        .iter()
        .map(|site| site.faults.iter().collect())
        .collect();
    unused.iter_mut().for_each(|faults| faults.shuffle(rng));
    let mut order = Vec::new();
    while !unused.is_empty() {
        unused.shuffle(rng);
        order.extend(unused.iter_mut().filter_map(Vec::pop));
        unused.retain(|faults| !faults.is_empty());
    }
    order
}

/// Hamilton's method of largest remainders, ties to the lower class. What a class cannot supply
/// is shared among the others in the same way. `total` is at most the sum of the supplies.
fn apportion(total: usize, weights: &[usize], supplies: &[usize]) -> Vec<usize> {
    let mut quotas = vec![0; weights.len()];
    let mut open: Vec<usize> = (0..weights.len()).collect();
    while let left @ 1.. = total - quotas.iter().sum::<usize>() {
        let weight: usize = open.iter().map(|&class| weights[class]).sum();
        let whole = |class: usize| left * weights[class] / weight;
        let spare = left - open.iter().map(|&class| whole(class)).sum::<usize>();
        open.sort_by_key(|&class| (std::cmp::Reverse(left * weights[class] % weight), class));
        for (rank, &class) in open.iter().enumerate() {
            quotas[class] =
                supplies[class].min(quotas[class] + whole(class) + usize::from(rank < spare));
        }
        open.retain(|&class| quotas[class] < supplies[class]);
    }
    quotas
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::domain::edit::Edit;
    use crate::domain::fault::{Change, Fault};

    /// Sites of class 1, each with three faults named `site.fault`.
    pub fn catalogue(sites: usize) -> Catalogue {
        let class = Some(Class::numbered(1));
        let candidate = |site: usize, number: usize| {
            let (file, original, edit) = (String::new(), String::new(), Edit::insert(site, ""));
            let changes = vec![Change {
                file,
                line: 1,
                column: 1,
                original,
                edit,
            }];
            let fault = Fault {
                id: format!("{site}.{number}"),
                class,
                changes,
            };
            Candidate::from(fault)
        };
        let site = |site| Opportunity {
            class,
            faults: (0..3).map(|number| candidate(site, number)).collect(),
        };
        Catalogue {
            opportunities: (0..sites).map(site).collect(),
            ..Catalogue::default()
        }
    }

    fn drawn(catalogue: &Catalogue, count: usize, seed: u64, unbuildable: &[&str]) -> Vec<String> {
        let unbuildable = unbuildable.iter().map(|id| id.to_string()).collect();
        let plan = draw(catalogue, Count::Exactly(count), seed, &unbuildable);
        plan.faults
            .iter()
            .map(|candidate| candidate.fault.id.clone())
            .collect()
    }

    #[test]
    fn largest_remainders_win_and_ties_go_to_the_lower_class() {
        assert_eq!(apportion(10, &[14, 27, 59], &[99; 3]), [1, 3, 6]);
        assert_eq!(apportion(4, &[1, 1, 1], &[99; 3]), [2, 1, 1]);
    }

    #[test]
    fn what_a_class_cannot_supply_goes_to_the_others() {
        assert_eq!(apportion(20, &[10, 6, 4], &[5, 18, 12]), [5, 9, 6]);
        assert_eq!(apportion(35, &[10, 6, 4], &[5, 18, 12]), [5, 18, 12]);
    }

    #[test]
    fn no_site_is_drawn_again_until_all_have_been() {
        let catalogue = catalogue(8);
        for (count, most) in [(8, 1), (16, 2), (99, 3)] {
            let ids = drawn(&catalogue, count, 5, &[]);
            let at_site = |site: usize| {
                ids.iter()
                    .filter(|id| id.starts_with(&site.to_string()))
                    .count()
            };
            assert_eq!((0..8).map(at_site).collect::<Vec<_>>(), [most; 8]);
        }
    }

    #[test]
    fn the_seed_alone_decides_the_draw() {
        let catalogue = catalogue(50);
        assert_eq!(drawn(&catalogue, 5, 1, &[]), drawn(&catalogue, 5, 1, &[]));
        assert_ne!(drawn(&catalogue, 5, 1, &[]), drawn(&catalogue, 5, 2, &[]));
    }

    #[test]
    fn a_fault_that_does_not_build_gives_way_to_the_next_draw() {
        let catalogue = catalogue(50);
        let first = drawn(&catalogue, 5, 1, &[]);
        let mut expected = drawn(&catalogue, 6, 1, &[]);
        expected.retain(|id| *id != first[0]);
        assert_eq!(drawn(&catalogue, 5, 1, &[&first[0]]), expected);
    }
}
