//! A fair sample of a large project's faults, without asking the compiler about every site.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Catalogue;
use crate::domain::key::short_hash;

#[derive(Clone, Copy, Debug)]
pub struct SiteSample {
    pub most: usize,
    pub seed: u64,
}

impl SiteSample {
    /// Keeps the order of the sites. Returns the share that is left, unless that is all. A larger
    /// sample holds a smaller one.
    pub fn draw<T>(self, sites: &mut Vec<T>) -> Option<f64> {
        let all = Some(sites.len()).filter(|&all| all > self.most)?;
        let mut ranks = Vec::from_iter(0..all);
        ranks.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed));
        let mut ranks = ranks.into_iter();
        sites.retain(|_| ranks.next().is_some_and(|rank| rank < self.most));
        Some(self.most as f64 / all as f64)
    }

    /// Faults of one site fare alike, which an interval would not allow for. So each site draws one of
    /// `most_faults` places, and keeps the fault there if it has one: every fault has the same chance.
    pub fn thin(self, catalogue: &mut Catalogue, share: f64, most_faults: usize) {
        let sites = &mut catalogue.opportunities;
        let faults: usize = sites.iter().map(|site| site.faults.len()).sum();
        catalogue.estimated_population = Some((faults as f64 / share).round() as usize);
        sites.retain_mut(|site| {
            let place = short_hash(format!("{} site {}", self.seed, site.faults[0].fault.id));
            let kept = site
                .faults
                .drain(..)
                .nth((place % most_faults as u64) as usize);
            site.faults.extend(kept);
            !site.faults.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::fault::Fault;
    use crate::plan::Opportunity;

    #[test]
    fn a_fault_is_as_likely_to_be_drawn_whatever_its_site_has_beside_it() {
        let site = |number: usize| {
            let fault = |at| {
                Fault::unseeded(
                    format!("{number}-{at}"),
                    String::new(),
                    number % 2,
                    String::new(),
                    String::new(),
                )
            };
            Opportunity {
                class: None,
                faults: (0..1 + 2 * (number % 2))
                    .map(|at| fault(at).into())
                    .collect(),
            }
        };
        let mut catalogue = Catalogue {
            opportunities: (0..40_000).map(site).collect(),
            ..Catalogue::default()
        };
        let sample = SiteSample {
            most: 10_000,
            seed: 1,
        };
        let share = sample.draw(&mut catalogue.opportunities).unwrap();
        sample.thin(&mut catalogue, share, 3);
        assert!(catalogue.estimated_population.unwrap().abs_diff(80_000) < 2_000);
        let kept = &catalogue.opportunities;
        assert!(kept.iter().all(|site| site.faults.len() == 1));
        let of_large_sites = kept
            .iter()
            .filter(|site| site.faults[0].fault.place().line == 1);
        assert!((of_large_sites.count() as f64 / kept.len() as f64 - 0.75).abs() < 0.02);
    }
}
