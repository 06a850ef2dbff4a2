//! Lists every solution of a constraint model.
//!
//! The search is depth first, with conflict-directed backjumping (Prosser, "Hybrid algorithms for
//! the constraint satisfaction problem", 1993): a dead end is not met again under every value of
//! the parameters that had no part in it. A budget of steps bounds the cases that remain hard.

use fixedbitset::FixedBitSet;

use super::constraint::{UNSET, Watches};
use super::limits::{self, Budget};
use super::{Model, ModelError};

/// Every row that meets the constraints, in ascending order; of rows that differ only in their
/// results, one.
pub fn rows(model: &Model, limit: usize) -> Result<Vec<Vec<u32>>, ModelError> {
    let width = model.columns.len();
    let watches = Watches::new(model)?;
    let constrained = &watches.constrained;
    let free_inputs = || model.inputs().filter(|&at| !constrained[at]);
    let positives = |at: usize| {
        model.columns[at]
            .values
            .iter()
            .filter(|v| !v.negative)
            .count()
    };
    limits::check_rows(
        free_inputs().map(positives).fold(1, usize::saturating_mul),
        limit,
    )?;
    let results = (0..width).filter(|&at| model.columns[at].is_result);
    let mut search = Search {
        model,
        limit,
        budget: Budget::new(),
        order: model
            .inputs()
            .filter(|&at| constrained[at])
            .chain(free_inputs())
            .chain(results)
            .collect(),
        watches: &watches,
        conflict_sets: vec![FixedBitSet::with_capacity(width); width],
        row: vec![UNSET; width],
        found: Vec::new(),
    };
    search.descend(0, None)?;
    search.found.sort_unstable();
    Ok(search.found)
}

struct Search<'a> {
    model: &'a Model,
    limit: usize,
    budget: Budget,
    /// Parameters in the order of assignment. Inputs without constraints come late, so that they
    /// do not multiply the work on the others, and results last.
    order: Vec<usize>,
    watches: &'a Watches<'a>,
    /// For each depth, the parameters whose values caused its last dead end.
    conflict_sets: Vec<FixedBitSet>,
    row: Vec<u32>,
    found: Vec<Vec<u32>>,
}

impl Search<'_> {
    /// Records every completion of the row and tells whether there was one. `negative` is the
    /// parameter that already has a negative value.
    fn descend(&mut self, depth: usize, negative: Option<usize>) -> Result<bool, ModelError> {
        let Some(&parameter) = self.order.get(depth) else {
            self.found.push(self.row.clone());
            limits::check_rows(self.found.len(), self.limit)?;
            return Ok(true);
        };
        let column = &self.model.columns[parameter];
        self.conflict_sets[depth].clear();
        let mut completed = false;
        for value in 0..column.size() {
            if completed && column.is_result {
                break;
            }
            self.budget.spend(1 + self.watches.cost(parameter, value))?;
            self.row[parameter] = value;
            let is_negative = self.model.is_negative(parameter, value);
            if let (true, Some(other)) = (is_negative, negative) {
                self.conflict_sets[depth].insert(other);
            } else if let Some(constraint) = self.watches.broken_by(&self.row, parameter) {
                self.conflict_sets[depth].union_with(&self.watches.scopes[constraint]);
            } else if self.descend(depth + 1, negative.or(is_negative.then_some(parameter)))? {
                completed = true;
            } else {
                let (above, below) = self.conflict_sets.split_at_mut(depth + 1);
                if !below[0].contains(parameter) {
                    // The dead end below is there whatever value this parameter takes.
                    above[depth].clone_from(&below[0]);
                    break;
                }
                above[depth].union_with(&below[0]);
            }
        }
        self.row[parameter] = UNSET;
        Ok(completed)
    }
}

#[cfg(test)]
mod tests {
    use crate::suites::model::testing::{count, model, uniform};

    #[test]
    fn a_model_past_the_limit_is_not_listed() {
        let loose = "[P0] + [P1] + [P2] > 0;";
        for text in [
            uniform(1000, "0, 1"),
            uniform(3, "0, 1, 2, 3, 4, 5") + loose,
        ] {
            let error = model(&text).rows(100).unwrap_err();
            assert!(error.message.contains("more than 100 rows"), "{error}");
        }
    }

    #[test]
    fn a_huge_product_is_listed_when_constraints_leave_few_rows() {
        let chain = (1..60).map(|n| format!("[P{}] <= [P{n}];\n", n - 1));
        assert_eq!(
            count(&(uniform(60, "0,1") + &chain.collect::<String>())),
            61
        );
    }
}
