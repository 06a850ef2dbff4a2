//! Reads TSL, the language of the category-partition method (Ostrand and Balcer, 1988).

mod branches;
mod properties;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::rc::Rc;

use branches::Branch;
use properties::Properties;

use super::columns::{Column, Declarations, Value};
use super::constraint::{Condition, Constraint, UNSET};
use super::{Model, ModelError, Solver, Special, limits};

pub fn read(text: &str) -> Result<Model, ModelError> {
    let mut declarations = Declarations::default();
    let mut properties = Properties::default();
    let (mut constraints, mut categories) = (Vec::new(), Vec::new());
    for (index, written) in scan::categories(text)?.into_iter().enumerate() {
        limits::check_values(written.choices.len(), written.name, written.line)?;
        let (mut values, mut branches) = (Vec::new(), Vec::new());
        for (number, choice) in (0..).zip(&written.choices) {
            let (text, its_branches) = branches::read(choice, number, &mut properties)?;
            let may_be_unused = its_branches.iter().any(|branch| branch.special);
            values.push(Value {
                choice: Some(choice.name.to_owned()),
                may_be_unused,
                ..Value::plain(&text)
            });
            branches.extend(its_branches);
        }
        // Properties are set after the whole category is read, since a condition sees only those of
        // earlier categories.
        set_properties(index, &branches, &mut properties);
        let mut column = Column::new(written.name, written.line, values);
        constrain(index, &branches, &mut column, &mut constraints);
        declarations.add(column)?;
        categories.push(branches);
    }
    let mut model = Model {
        columns: declarations.columns,
        constraints,
        ..Model::default()
    };
    model.special = special_frames(&model, &categories)?;
    Ok(model)
}

fn set_properties<'a>(index: usize, branches: &[Branch<'a>], properties: &mut Properties<'a>) {
    let mut plain_setters: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for branch in branches {
        for property in &branch.properties {
            if branch.has_sibling {
                let taken = Condition::among(index, [branch.choice as usize]);
                properties.set_by(
                    property,
                    Condition::All(Rc::new([taken, branch.condition()])),
                );
            } else {
                plain_setters
                    .entry(property)
                    .or_default()
                    .push(branch.choice as usize);
            }
        }
    }
    for (property, choices) in plain_setters {
        properties.set_by(property, Condition::among(index, choices));
    }
}

/// Adds the constraints that allow a choice only where one of its ordinary branches applies. If it
/// can happen that no choice applies, the column gets a last, empty value for `<n/a>`, allowed only
/// then.
fn constrain(
    index: usize,
    branches: &[Branch],
    column: &mut Column,
    constraints: &mut Vec<Constraint>,
) {
    let (mut guards, mut always_applies) = (Vec::new(), false);
    for of_choice in branches.chunk_by(|a, b| a.choice == b.choice) {
        let ordinary: Vec<&Branch> = of_choice.iter().filter(|branch| !branch.special).collect();
        let guard = match ordinary[..] {
            [] => Condition::always().negated(),
            [
                Branch {
                    guard: Some(guard), ..
                },
            ] => guard.clone(),
            _ => {
                always_applies = true;
                continue;
            }
        };
        let taken = Condition::among(index, [of_choice[0].choice as usize]);
        constraints.push(Constraint {
            condition: taken.implies(guard.clone()),
            line: of_choice[0].line,
        });
        guards.push(guard);
    }
    if !always_applies {
        let skipped = Condition::among(index, [column.values.len()]);
        let condition = skipped.implies(Condition::Any(guards.into()).negated());
        constraints.push(Constraint {
            condition,
            line: column.line,
        });
        column.values.push(Value {
            choice: Some("<n/a>".to_owned()),
            may_be_unused: true,
            ..Value::plain("")
        });
    }
}

/// The row of a special branch has, before its category, the first ordinary choices under which
/// its guard holds (if any do); after it, the first valid ordinary choice of each category.
fn special_frames(model: &Model, categories: &[Vec<Branch>]) -> Result<Vec<Special>, ModelError> {
    let fill_from = |start: usize, row: &mut [u32]| {
        for (at, branches) in categories.iter().enumerate().skip(start) {
            let applies =
                |branch: &&Branch| !branch.special && branch.condition().truth(row) == Some(true);
            row[at] = branches
                .iter()
                .find(applies)
                .map_or(model.columns[at].size() - 1, |branch| branch.choice);
        }
    };
    let mut first = vec![UNSET; categories.len()];
    fill_from(0, &mut first);
    let mut solver = Solver::with_variables(model, true)?;
    let mut frames = Vec::new();
    for (column, branches) in categories.iter().enumerate() {
        for branch in branches.iter().filter(|branch| branch.special) {
            let (guard, mut row) = (branch.condition(), first.clone());
            if guard.truth(&row) != Some(true) {
                solver.lowest_under(&guard, &mut row[..column])?;
            }
            row[column] = branch.choice;
            fill_from(column + 1, &mut row);
            frames.push(Special { row, column, guard });
        }
    }
    Ok(frames)
}

impl Branch<'_> {
    fn condition(&self) -> Condition {
        self.guard.clone().unwrap_or_else(Condition::always)
    }
}
