//! Which parameters decide whether a fault shows, as the instructor's tests tell.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::analysis::strength::{self, Strength};
use crate::store::{Judged, Run};
use crate::suites::model::Frames;

/// Part of the stored format of a lab.
#[derive(Clone, Serialize, Deserialize)]
pub struct Clue {
    unit: String,
    trigger: Trigger,
    /// Parameters with values that always reveal the fault. Empty unless students have the models.
    values: Vec<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trigger {
    /// Every test of the unit reveals it, error cases aside.
    AnyTest,
    /// Certain values of these parameters reveal it, whatever the others are.
    Parameters(Vec<String>),
    /// Only an `[error]` or `[single]` choice of this parameter does.
    SpecialCase(String),
    /// Some rows of a table do. They are too few to say which of their values matter.
    SomeRows,
}

/// A clue for each of the faults that a unit's tests reveal, by the fault's id.
pub fn of(run: &Run, faults: &[&Judged], with_values: bool) -> BTreeMap<String, Clue> {
    let matrix = faults
        .iter()
        .map(|judged| &judged.verdict.revealing)
        .collect_vec();
    let strengths = strength::of(&run.pool, &matrix).of_fault;
    let clues = faults
        .iter()
        .zip(strengths)
        .filter_map(|(judged, strength)| {
            let mut clue = clue(run, judged, strength)?;
            clue.values.retain(|_| with_values);
            Some((judged.fault.id.clone(), clue))
        });
    clues.collect()
}

fn clue(run: &Run, judged: &Judged, strength: Option<Strength>) -> Option<Clue> {
    let units = run.pool.units_with_offsets();
    let mut units =
        units.filter(|(_, unit)| strength.as_ref().is_none_or(|own| own.unit == unit.name));
    let (offset, unit, first) = units.find_map(|(offset, unit)| {
        let mut frames = 0..unit.frames.frames.len();
        let first = frames.find(|frame| judged.verdict.revealing.contains(offset + frame))?;
        Some((offset, unit, first))
    })?;
    let frames = &unit.frames;
    let ordinary = frames
        .frames
        .iter()
        .enumerate()
        .filter(|(_, frame)| !frame.special);
    let row = run.pool.values(offset + first).into_iter();
    let row = row
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect_vec();
    let is_new = |at: &usize| {
        let value = frames.frames[first].values[*at];
        ordinary
            .clone()
            .all(|(_, frame)| frame.values[*at] != value)
    };
    let (trigger, values) = if ordinary
        .clone()
        .all(|(at, _)| judged.verdict.revealing.contains(offset + at))
    {
        (Trigger::AnyTest, Vec::new())
    } else if let Some(Strength { values, .. }) = strength.filter(|_| combines_its_values(frames)) {
        let names = values.iter().map(|(name, _)| name.clone()).collect();
        (Trigger::Parameters(names), values)
    } else if let Some(at) = (0..row.len()).find(is_new) {
        (Trigger::SpecialCase(row[at].0.clone()), row)
    } else {
        (Trigger::SomeRows, row)
    };
    Some(Clue {
        unit: unit.name.clone(),
        trigger,
        values,
    })
}

/// A model's frames do. In most tables a value has few partners, and would be blamed for what they do.
fn combines_its_values(frames: &Frames) -> bool {
    let sizes = frames
        .parameters
        .iter()
        .map(|parameter| parameter.values.len());
    frames.source.is_some() || sizes.fold(1, usize::saturating_mul) <= frames.frames.len()
}

impl Clue {
    /// Names parameters, but no values.
    pub fn advice(&self) -> String {
        let unit = &self.unit;
        match &self.trigger {
            Trigger::AnyTest => format!("Try an ordinary, valid input to unit `{unit}`."),
            Trigger::Parameters(names) if names.len() == 1 => {
                format!("In unit `{unit}`, try other values of `{}`.", names[0])
            }
            Trigger::Parameters(names) => {
                format!(
                    "In unit `{unit}`, try other combinations of `{}`.",
                    names.join("` and `")
                )
            }
            Trigger::SpecialCase(name) => {
                format!("In unit `{unit}`, try a wrong or unusual value of `{name}`.")
            }
            Trigger::SomeRows => format!("Try other inputs to unit `{unit}`."),
        }
    }

    /// A test that reveals the fault, if students have the models.
    pub fn answer(&self) -> Option<String> {
        let mut values = self
            .values
            .iter()
            .map(|(name, value)| format!("{name}={value:?}"));
        (!self.values.is_empty())
            .then(|| format!("The model's tests with {} reveal it.", values.join(" and ")))
    }
}
