//! Every opportunity in the chosen files and functions, with its faults.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::domain::fault::{Class, Fault};
use crate::domain::unseeded::Unseeded;

/// Part of the stored format of a shard.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub opportunities: Vec<Opportunity>,
    /// The faults are the subject's own markers.
    pub is_marked: bool,
    /// What has no opportunities, whatever is drawn.
    #[serde(skip)]
    pub unseeded: Unseeded,
    /// If it is only a sample, about how many faults there are in all.
    #[serde(skip)]
    pub estimated_population: Option<usize>,
    /// Those that `--in-diff` chose.
    #[serde(skip)]
    pub changed_functions: Vec<Function>,
}

pub struct Function {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub range: Range<usize>,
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
            ..Catalogue::default()
        }
    }

    /// What is left unseeded if these faults are drawn.
    pub fn unseeded_by(&self, drawn: &[&Candidate]) -> Unseeded {
        let has_fault = |function: &Function| {
            let mut places = drawn.iter().map(|candidate| candidate.fault.place());
            places
                .any(|at| function.range.contains(&at.edit.range.start) && at.file == function.file)
        };
        let missed = self.changed_functions.iter().filter(|own| !has_fault(own));
        let named = |own: &Function| format!("{} ({}:{})", own.name, own.file, own.line);
        Unseeded {
            changed_functions: missed.map(named).collect(),
            ..self.unseeded.clone()
        }
    }
}
