//! A run's tests, with their outputs on the original program. This is part of the stored format of
//! a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::action::{Action, Request};
use crate::domain::coverage::Coverage;
use crate::domain::template::Piece;
use crate::suites::model::Frames;
use crate::suites::uniqueness::{Classes, Classifier};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pool {
    /// Empty for a subject's own tests. Otherwise `tests` are the units' frames, in order.
    pub units: Vec<PoolUnit>,
    pub tests: Vec<Test>,
    /// The distinct outputs of the original program.
    pub outputs: Vec<Output>,
    /// The patterns of text that was blanked in the outputs.
    #[serde(default)]
    pub masks: Vec<String>,
    /// The name of the program that `{bin}` stands for in a unit's command.
    #[serde(default)]
    pub binary: Option<String>,
    /// The lines that must open a file in which the units' calls are made.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub imports: String,
    /// The patterns of the user's own subtypes of hidden values, for `ou-subtypes`.
    #[serde(default)]
    pub subtypes: Vec<String>,
    #[serde(default)]
    pub coverage: Coverage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PoolUnit {
    pub name: String,
    pub frames: Frames,
    #[serde(default)]
    pub action: Option<Action>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub unit: String,
    /// A position in the pool's `outputs`; none for a test that only passes or fails.
    pub output: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    /// How the test ended, such as a panic or an exit status; empty for a normal return or exit.
    pub ending: String,
    content: Content,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Bytes(Vec<u8>),
    /// An imported output, of which only the classes are kept.
    Classed(Classes),
}

/// What it takes to run a pool's web tests again, and to check all their responses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Web {
    /// The one parameter of these is the port.
    pub start: Vec<Vec<Piece>>,
    pub reset_command: Option<Vec<Vec<Piece>>>,
    pub reset_request: Option<Request>,
    /// Each distinct text of the responses before a test's last.
    pub earlier: Vec<String>,
    /// By the name of each test that has such responses, a position in `earlier`.
    pub earlier_of: BTreeMap<String, usize>,
}

impl Output {
    pub fn new(ending: String, bytes: &[u8]) -> Output {
        let content = String::from_utf8(bytes.to_vec()).map_or_else(
            |not_text| Content::Bytes(not_text.into_bytes()),
            Content::Text,
        );
        Output { ending, content }
    }

    pub fn classed(classes: Classes) -> Output {
        Output {
            ending: String::new(),
            content: Content::Classed(classes),
        }
    }

    pub fn classes(&self, classifier: &mut Classifier) -> Classes {
        match self.content {
            Content::Classed(classes) => classes,
            _ => classifier.classes(self.bytes()),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Text(text) => text.as_bytes(),
            Content::Bytes(bytes) => bytes,
            Content::Classed(_) => &[],
        }
    }
}

impl Pool {
    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// Whether some unit has too many frames for all to be here.
    pub fn is_sampled(&self) -> bool {
        self.units.iter().any(|unit| unit.frames.sample.is_some())
    }

    /// A pool of only the tests at these positions, which must be in ascending order.
    pub fn of_tests(&self, kept: &[usize]) -> Pool {
        let mut pool = Pool {
            tests: Vec::new(),
            outputs: Vec::new(),
            coverage: self.coverage.of_tests(kept),
            ..self.clone()
        };
        for ((offset, _), unit) in self.units_with_offsets().zip(&mut pool.units) {
            let mut tests = offset..;
            unit.frames.frames.retain(|_| {
                tests
                    .next()
                    .is_some_and(|test| kept.binary_search(&test).is_ok())
            });
        }
        let mut numbers = BTreeMap::new();
        for test in kept.iter().map(|&test| &self.tests[test]) {
            let output = test.output.map(|output| {
                *numbers.entry(output).or_insert_with(|| {
                    pool.outputs.push(self.outputs[output].clone());
                    pool.outputs.len() - 1
                })
            });
            pool.tests.push(Test {
                output,
                ..test.clone()
            });
        }
        pool
    }

    /// Each unit with the position of its first test.
    pub fn units_with_offsets(&self) -> impl Iterator<Item = (usize, &PoolUnit)> {
        self.units.iter().scan(0, |next, unit| {
            let offset = std::mem::replace(next, *next + unit.frames.frames.len());
            Some((offset, unit))
        })
    }

    /// A test's parameters and their values.
    pub fn values(&self, test: usize) -> Vec<(&str, &str)> {
        let found = self
            .units_with_offsets()
            .find_map(|(offset, unit)| Some((unit, unit.frames.frames.get(test - offset)?)));
        let pairs = found
            .into_iter()
            .flat_map(|(unit, frame)| unit.frames.parameters.iter().zip(&frame.values));
        pairs
            .map(|(parameter, &value)| {
                (
                    parameter.name.as_str(),
                    parameter.values[value as usize].as_str(),
                )
            })
            .collect()
    }
}
