//! What became of a fault. These types are part of the stored format of a run.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::key::Encode;
use super::test_set::TestSet;

/// What the tests made of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// Some test reveals it.
    Detected,
    /// No test reveals it, though some may run it.
    Survived,
    /// No test runs its site.
    Unreached,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Status::Detected => "detected",
            Status::Survived => "survived",
            Status::Unreached => "unreached",
        })
    }
}

/// The way in which a test reveals a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Output,
    Failure,
    Panic,
    Crash,
    Memory,
    Hang,
}

impl fmt::Display for How {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            How::Output => "output",
            How::Failure => "failure",
            How::Panic => "panic",
            How::Crash => "crash",
            How::Memory => "memory",
            How::Hang => "hang",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub how: BTreeSet<How>,
    pub revealing: TestSet,
    /// The tests that run its site, where that is known.
    pub reaching: Option<TestSet>,
    /// It had a build of its own.
    pub rebuilt: bool,
}

impl Verdict {
    /// Renumbers its tests for a pool of just those, which are ascending.
    pub fn keep_only(&mut self, pool: &[usize]) {
        let renumbered = |tests: &TestSet| {
            tests
                .iter()
                .filter_map(|test| pool.binary_search(&test).ok())
                .collect()
        };
        let kept = Verdict::new(
            renumbered(&self.revealing),
            self.how.clone(),
            self.reaching.as_ref().map(renumbered),
        );
        *self = Verdict {
            rebuilt: self.rebuilt,
            ..kept
        };
    }

    pub fn new(revealing: TestSet, how: BTreeSet<How>, reaching: Option<TestSet>) -> Verdict {
        let status = match &reaching {
            _ if !revealing.is_empty() => Status::Detected,
            Some(tests) if tests.is_empty() => Status::Unreached,
            _ => Status::Survived,
        };
        Verdict {
            status,
            how,
            revealing,
            reaching,
            rebuilt: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Judged(Verdict),
    /// With the compiler's message.
    DoesNotBuild(String),
}

/// A test that is left out of the pool, because it is not sound on the original.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetAside {
    pub test: String,
    pub reason: String,
}

/// How a fault is made active: switched on at run time, or written into the source and built.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Switch,
    Rewrite,
}

impl Encode for Engine {
    fn encoded(&self) -> String {
        match self {
            Engine::Switch => "Switch".to_owned(),
            Engine::Rewrite => "Rewrite".to_owned(),
        }
    }
}
