//! Reads TSL, the language of the category-partition method (Ostrand and Balcer, 1988).

mod branches;
mod properties;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use super::constraint::{Condition, Constraint, Model};
use super::limits::{self, Budget};
use super::names::Names;
use super::{Frame, Frames, ModelError, Parameter, enumerate};
use branches::Branch;
use properties::Properties;

/// In a row, a category's value is the number of a branch, or one past the last for `<n/a>`.
struct Category<'a> {
    parameter: Parameter,
    line: usize,
    branches: Vec<Branch<'a>>,
}

pub fn frames(text: &str) -> Result<Frames, ModelError> {
    let mut categories = categories(text)?;
    let mut budget = Budget::new();
    let ordinary = enumerate::solutions(&constraint_model(&categories), &mut budget)?;

    let mut frames = Vec::new();
    for (index, category) in categories.iter().enumerate() {
        for (number, _) in category.branches.iter().enumerate().filter(|b| b.1.special) {
            limits::check_frames(ordinary.len() + frames.len() + 1, categories.len())?;
            frames.push(Frame {
                values: special_row(&categories, index, number, &ordinary, &mut budget)?,
                special: true,
            });
        }
    }
    frames.extend(ordinary.into_iter().map(|values| Frame {
        values,
        special: false,
    }));

    for (index, category) in categories.iter_mut().enumerate() {
        category.replace_branches_by_choices(index, &mut frames);
    }
    Ok(Frames {
        parameters: categories.into_iter().map(|c| c.parameter).collect(),
        frames,
        negatives: BTreeSet::new(),
    })
}

fn categories(text: &str) -> Result<Vec<Category<'_>>, ModelError> {
    let mut names = Names::default();
    let mut properties = Properties::default();
    let mut categories = Vec::new();
    for (index, written) in scan::categories(text)?.into_iter().enumerate() {
        let (name, line) = (written.name.to_owned(), written.line);
        names.declare(&name, line)?;
        limits::check_values(written.choices.len(), &name, line)?;
        let (mut values, mut branches) = (Vec::new(), Vec::new());
        for (number, choice) in (0..).zip(&written.choices) {
            let (value, its_branches) = branches::read(choice, number, &mut properties)?;
            values.push(value);
            branches.extend(its_branches);
        }
        // Only now, since a condition sees the properties of earlier categories alone.
        let mut setters: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (number, branch) in branches.iter().enumerate() {
            for property in &branch.properties {
                setters.entry(property).or_default().push(number);
            }
        }
        for (property, numbers) in setters {
            properties.set_by(property, Condition::among(index, numbers));
        }
        categories.push(Category {
            parameter: Parameter { name, values },
            line,
            branches,
        });
    }
    Ok(categories)
}

/// An ordinary branch needs its guard, and `<n/a>` needs every such guard to fail.
fn constraint_model(categories: &[Category]) -> Model {
    let mut model = Model::default();
    for (index, category) in categories.iter().enumerate() {
        let mut require = |condition, line| model.constraints.push(Constraint { condition, line });
        let not_applicable = category.branches.len();
        let (mut special, mut guards) = (Vec::new(), Vec::new());
        for (number, branch) in category.branches.iter().enumerate() {
            match &branch.guard {
                _ if branch.special => special.push(number),
                None => guards.push(Condition::always()),
                Some(guard) => {
                    let taken = Condition::among(index, [number]);
                    require(taken.implies(guard.clone()), branch.line);
                    guards.push(guard.clone());
                }
            }
        }
        require(Condition::among(index, special).negated(), category.line);
        let none_applies = Condition::Any(guards.into()).negated();
        let skipped = Condition::among(index, [not_applicable]);
        require(skipped.implies(none_applies), category.line);
        model.sizes.push(not_applicable + 1);
    }
    model
}

/// The row of a special branch: before its category, the first ordinary choices under which its
/// guard holds (if any do); after it, the first valid ordinary choice of each category.
fn special_row(
    categories: &[Category],
    index: usize,
    branch: usize,
    ordinary: &[Vec<u32>],
    budget: &mut Budget,
) -> Result<Vec<u32>, ModelError> {
    let mut untried = ordinary;
    while let Some(row) = untried.first() {
        budget.check()?;
        if categories[index].branches[branch].applies(row, budget) {
            break;
        }
        untried = &untried[rows_sharing_prefix(untried, index)..];
    }
    let mut row = untried.first().unwrap_or(&ordinary[0]).clone();
    row[index] = branch as u32;
    for (later, category) in categories.iter().enumerate().skip(index + 1) {
        let mut branches = category.branches.iter();
        let first = branches.position(|branch| !branch.special && branch.applies(&row, budget));
        row[later] = first.unwrap_or(category.branches.len()) as u32;
    }
    Ok(row)
}

/// How many of the sorted `rows` agree with the first in their first `length` values.
fn rows_sharing_prefix(rows: &[Vec<u32>], length: usize) -> usize {
    let agrees = |row: &Vec<u32>| row[..length] == rows[0][..length];
    // Galloping keeps a pass over many short runs linear.
    let mut bound = 1;
    while rows.get(bound).is_some_and(agrees) {
        bound *= 2;
    }
    rows[..bound.min(rows.len())].partition_point(agrees)
}

impl Branch<'_> {
    fn applies(&self, row: &[u32], budget: &mut Budget) -> bool {
        let holds = |guard: &Condition| guard.truth(row, budget) == Some(true);
        self.guard.as_ref().is_none_or(holds)
    }
}

impl Category<'_> {
    /// Rewrites column `index` of the frames, and adds an empty value if any is `<n/a>`.
    fn replace_branches_by_choices(&mut self, index: usize, frames: &mut [Frame]) {
        let not_applicable = self.parameter.values.len() as u32;
        for frame in frames.iter_mut() {
            let branch = self.branches.get(frame.values[index] as usize);
            frame.values[index] = branch.map_or(not_applicable, |branch| branch.choice);
        }
        if frames.iter().any(|f| f.values[index] == not_applicable) {
            self.parameter.values.push(String::new());
        }
    }
}
