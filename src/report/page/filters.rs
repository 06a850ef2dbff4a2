//! The ways to filter a listing. Each is an element with an id, so that it has an address, and style
//! rules hide what the addressed one leaves out. That needs no script.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use serde::Serialize;

use crate::domain::verdict::Status;

/// The positions of some of a listing's filters.
pub type Numbers = BTreeSet<usize>;

#[derive(Clone, Copy, PartialEq)]
pub enum Statuses {
    Undetected,
    Only(Status),
    Any,
}

const STATUSES: [Statuses; 5] = [
    Statuses::Undetected,
    Statuses::Only(Status::Survived),
    Statuses::Only(Status::Unreached),
    Statuses::Only(Status::Detected),
    Statuses::Any,
];

#[derive(Clone, Copy, PartialEq)]
struct Filter {
    statuses: Statuses,
    /// None for any.
    class: Option<&'static str>,
}

/// Every filter that some fault passes, with the number that do.
pub struct Filters {
    classes: Vec<Option<&'static str>>,
    counts: Vec<(Filter, usize)>,
}

/// A link to the filter that differs from the present one in one respect.
#[derive(Serialize)]
pub struct Choice {
    label: String,
    count: usize,
    /// None if no fault passes it.
    id: Option<String>,
    is_current: bool,
}

impl Statuses {
    fn name(self) -> String {
        match self {
            Statuses::Undetected => "undetected".to_owned(),
            Statuses::Only(status) => status.to_string(),
            Statuses::Any => "any".to_owned(),
        }
    }
}

impl Filter {
    fn passes(self, status: Status, class: &str) -> bool {
        let has_status = match self.statuses {
            Statuses::Undetected => status != Status::Detected,
            Statuses::Only(only) => status == only,
            Statuses::Any => true,
        };
        has_status && self.class.is_none_or(|only| only == class)
    }

    fn id(self) -> String {
        let class = self.class.map(|class| format!("&class={class}"));
        format!(
            "status={}{}",
            self.statuses.name(),
            class.unwrap_or_default()
        )
    }
}

impl Filters {
    /// From the status and class of each fault. The classes are offered in this order.
    pub fn of(faults: &[(Status, &'static str)]) -> Filters {
        let classes = faults.iter().map(|(_, class)| Some(*class)).unique();
        let classes = Vec::from_iter([None].into_iter().chain(classes));
        let counts = iproduct!(STATUSES, &classes).map(|(statuses, &class)| {
            let filter = Filter { statuses, class };
            let passing = faults
                .iter()
                .filter(|(status, class)| filter.passes(*status, class));
            (filter, passing.count())
        });
        Filters {
            counts: counts.filter(|(_, count)| *count > 0).collect(),
            classes,
        }
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// The filter by these statuses alone, if any fault passes it.
    pub fn by(&self, statuses: Statuses) -> Option<usize> {
        self.find(Filter {
            statuses,
            class: None,
        })
    }

    pub fn passed_by(&self, status: Status, class: &str) -> Numbers {
        let counts = self.counts.iter();
        counts
            .positions(|(filter, _)| filter.passes(status, class))
            .collect()
    }

    /// What follows `#` in its address.
    pub fn id(&self, number: usize) -> String {
        self.counts[number].0.id()
    }

    /// The choices of a status, and those of a class.
    pub fn choices(&self, number: usize) -> [Vec<Choice>; 2] {
        let current = self.counts[number].0;
        let choice = |label: String, filter: Filter| {
            let found = self.find(filter);
            Choice {
                label,
                count: found.map_or(0, |number| self.counts[number].1),
                id: found.map(|number| self.id(number)),
                is_current: filter == current,
            }
        };
        let statuses = STATUSES.map(|statuses| {
            choice(
                statuses.name(),
                Filter {
                    statuses,
                    ..current
                },
            )
        });
        let classes = self.classes.iter().map(|&class| {
            choice(
                class.unwrap_or("any").to_owned(),
                Filter { class, ..current },
            )
        });
        [statuses.into(), classes.collect()]
    }

    fn find(&self, filter: Filter) -> Option<usize> {
        self.counts.iter().position(|(own, _)| *own == filter)
    }
}
