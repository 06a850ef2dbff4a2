//! The tests of a unit: one row of values for each of its frames.

use crate::judge::{Row, TestCase};
use crate::subject::config::Unit;

/// Those of the unit at this position.
pub fn tests(units: &[Unit], unit: usize) -> Vec<TestCase> {
    let Unit { name, frames, .. } = &units[unit];
    let test = |frame| TestCase {
        name: format!("{name}-{}", frame + 1),
        unit: name.clone(),
        row: Some(Row { unit, frame }),
    };
    (0..frames.frames.len()).map(test).collect()
}

/// The row's value for each parameter of its unit.
pub fn values<'u>(units: &'u [Unit], test: &'u TestCase) -> Vec<&'u str> {
    let Some(Row { unit, frame }) = test.row else {
        return Vec::new();
    };
    if frame == Row::MADE_UP {
        return test.name.split('\0').collect();
    }
    let frames = &units[unit].frames;
    let chosen = frames.parameters.iter().zip(&frames.frames[frame].values);
    chosen
        .map(|(parameter, &value)| parameter.values[value as usize].as_str())
        .collect()
}
