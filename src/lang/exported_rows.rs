//! The rows of a suite that is to be exported, unit by unit.

use crate::domain::action::Action;
use crate::domain::error::{Cause, Result};
use crate::store::{Pool, PoolUnit};

#[derive(Debug, thiserror::Error)]
enum ExportError {
    #[error(
        "unit `{unit}` sends requests and others do not, so no one file can hold their tests; run the two kinds of unit apart"
    )]
    Requests { unit: String },
    #[error("this run does not record how unit `{unit}` is run; run seed into its folder again")]
    NoAction { unit: String },
}

impl Cause for ExportError {}

pub fn tests_by_unit<'a>(
    pool: &'a Pool,
    tests: &'a [u32],
) -> impl Iterator<Item = (&'a PoolUnit, Vec<usize>)> {
    pool.units_with_offsets().map(|(offset, unit)| {
        let own = offset..offset + unit.frames.frames.len();
        let tests = tests.iter().map(|&test| test as usize);
        (unit, tests.filter(|test| own.contains(test)).collect())
    })
}

pub fn action(unit: &PoolUnit) -> Result<&Action> {
    if let Some(Action::Requests(_)) = unit.action {
        return Err(ExportError::Requests {
            unit: unit.name.clone(),
        }
        .into());
    }
    unit.action.as_ref().ok_or_else(|| {
        ExportError::NoAction {
            unit: unit.name.clone(),
        }
        .into()
    })
}
