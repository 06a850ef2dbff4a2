//! A unit's tests, listed. This is part of the stored format of a run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Language, Model, ModelError, Reading, enumerate};
use crate::domain::key;
use crate::domain::key::Encode;

/// One input of a unit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// Exactly as they are passed to the unit.
    pub values: Vec<String>,
}

/// One test: a value for every parameter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// An index into each parameter's values.
    pub values: Vec<u32>,
    /// An `[error]` or `[single]` frame, which covers no pairs.
    pub special: bool,
}

impl Encode for Frame {
    fn encoded(&self) -> String {
        key::record(
            "Frame",
            &[("values", &self.values), ("special", &self.special)],
        )
    }
}

/// The tests of a model or table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frames {
    pub parameters: Vec<Parameter>,
    pub frames: Vec<Frame>,
    /// PICT's `~` values, as (parameter, value).
    pub(super) negatives: BTreeSet<(usize, u32)>,
    /// The model's text, from which t-way suites are generated. A table has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Present where the model has too many frames to list them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    pub language: Language,
    /// See [`Reading::wanted`].
    pub wanted: Vec<String>,
}

impl Source {
    pub fn model(&self) -> Result<Model, ModelError> {
        let reading = Reading {
            language: Some(self.language),
            wanted: &self.wanted,
            ..Reading::default()
        };
        Model::read(&self.text, &reading)
    }
}

/// What a pool holds in place of every frame.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// For each strength, some suites, as the values of their ordinary frames.
    pub suites: BTreeMap<usize, Vec<Vec<Vec<u32>>>>,
    /// How many further frames were drawn at random.
    pub random: usize,
}

impl Frames {
    /// With no values and no frames yet.
    pub fn of_parameters(names: impl IntoIterator<Item = String>) -> Frames {
        let parameters = names
            .into_iter()
            .map(|name| Parameter {
                name,
                values: Vec::new(),
            })
            .collect();
        Frames {
            parameters,
            frames: Vec::new(),
            negatives: BTreeSet::new(),
            source: None,
            sample: None,
        }
    }

    /// Each row has a value for every parameter, and becomes an ordinary frame.
    pub fn add_rows<'a>(
        &mut self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = &'a str>>,
    ) {
        let numbered = |parameter: &Parameter| parameter.values.iter().cloned().zip(0..).collect();
        let mut numbers: Vec<HashMap<String, u32>> = self.parameters.iter().map(numbered).collect();
        for row in rows {
            let columns = self.parameters.iter_mut().zip(&mut numbers);
            let values = columns
                .zip(row)
                .map(|((Parameter { values, .. }, numbers), value)| {
                    numbers.get(value).copied().unwrap_or_else(|| {
                        numbers.insert(value.to_owned(), values.len() as u32);
                        values.push(value.to_owned());
                        values.len() as u32 - 1
                    })
                });
            self.frames.push(Frame {
                values: values.collect(),
                special: false,
            });
        }
    }

    /// The parameter that has a negative (`~`) value in `frame`; there is at most one.
    pub fn negative_parameter(&self, frame: &Frame) -> Option<usize> {
        self.negatives
            .iter()
            .find(|&&(at, value)| frame.values[at] == value)
            .map(|&(at, _)| at)
    }
}

impl Model {
    /// Every ordinary row, with the last parameter varying fastest, unless there are over `limit`.
    pub fn rows(&self, limit: usize) -> Result<Vec<Vec<u32>>, ModelError> {
        enumerate::rows(self, limit)
    }

    /// A row without its results, which are no input to a unit.
    pub fn inputs_of(&self, row: &[u32]) -> Vec<u32> {
        self.inputs().map(|at| row[at]).collect()
    }

    /// The special frames in file order, then one for each of the `ordinary` rows.
    pub fn frames(&self, ordinary: Vec<Vec<u32>>) -> Frames {
        self.frames_of_inputs(ordinary.into_iter().map(|row| self.inputs_of(&row)))
    }

    /// As [`Self::frames`], for rows without their results.
    pub fn frames_of_inputs(&self, ordinary: impl IntoIterator<Item = Vec<u32>>) -> Frames {
        let special = self
            .special
            .iter()
            .map(|special| (self.inputs_of(&special.row), true));
        let rows = special.chain(ordinary.into_iter().map(|row| (row, false)));
        let frames = rows.map(|(values, special)| Frame { values, special });
        let (mut parameters, mut negatives) = (Vec::new(), BTreeSet::new());
        for (position, column) in self.inputs().map(|at| &self.columns[at]).enumerate() {
            let negative = (0..)
                .zip(&column.values)
                .filter(|(_, value)| value.negative);
            negatives.extend(negative.map(|(value, _)| (position, value)));
            let values = column.values.iter().map(|value| value.text().to_owned());
            parameters.push(Parameter {
                name: column.name.clone(),
                values: values.collect(),
            });
        }
        Frames {
            parameters,
            frames: frames.collect(),
            negatives,
            source: None,
            sample: None,
        }
    }
}
