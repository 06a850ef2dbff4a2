//! Every opportunity in the chosen files and functions, with its faults.

use serde::{Deserialize, Serialize};

use crate::domain::fault::{Class, Fault};

/// Part of the stored format of a shard.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub opportunities: Vec<Opportunity>,
    /// The faults are the subject's own markers.
    pub is_marked: bool,
}

/// A site at which a class has a fault that compiles.
#[derive(Serialize, Deserialize)]
pub struct Opportunity {
    pub class: Option<Class>,
    pub faults: Vec<Candidate>,
}

/// A fault that may be drawn.
#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub fault: Fault,
    /// None if its site cannot be instrumented, as in a constant.
    #[serde(skip)]
    pub run_time: Option<RunTime>,
}

/// What the switch engine needs to know of a fault, in any language.
#[derive(Clone, Copy)]
pub struct RunTime {
    /// Equal for the faults of one function body.
    pub body: (usize, usize),
    /// Stays the same from run to run while the fault's function is unchanged.
    pub key: u64,
    /// Instrumenting its function changes the numbers of the lines after it.
    pub moves_lines: bool,
}

impl From<Fault> for Candidate {
    fn from(fault: Fault) -> Candidate {
        Candidate {
            fault,
            run_time: None,
        }
    }
}

impl Catalogue {
    /// Markers have no class to be apportioned by, so they are drawn uniformly.
    pub fn of_markers(markers: impl Iterator<Item = Candidate>) -> Catalogue {
        let opportunity = |marker| Opportunity {
            class: None,
            faults: vec![marker],
        };
        Catalogue {
            opportunities: markers.map(opportunity).collect(),
            is_marked: true,
        }
    }
}
