//! Lists every solution of a constraint model.
//!
//! The search is depth first, with conflict-directed backjumping (Prosser, "Hybrid algorithms for
//! the constraint satisfaction problem", 1993): a dead end is not met again under every value of
//! the parameters that had no part in it. A budget of steps bounds the cases that remain hard.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::constraint::{Model, UNSET};
use super::limits::{self, Budget};
use super::{Frame, Frames, ModelError, Parameter};

/// Steps charged for each entry of the watch lists, so that the budget bounds their memory too.
const WATCH_COST: u64 = 10;

/// The frames of a model whose values are those of `parameters`, one for one.
pub fn frames(model: Model, parameters: Vec<Parameter>) -> Result<Frames, ModelError> {
    let frames = solutions(&model, &mut Budget::new())?
        .into_iter()
        .map(|values| Frame {
            values,
            special: false,
        })
        .collect();
    Ok(Frames {
        parameters,
        frames,
        negatives: model.negatives,
    })
}

/// Every row that meets the constraints, in ascending order. There is at least one.
pub fn solutions(model: &Model, budget: &mut Budget) -> Result<Vec<Vec<u32>>, ModelError> {
    if model.sizes.is_empty() {
        return Err(ModelError::whole_file(
            "the model has no parameters; list each with its values",
        ));
    }
    let mut search = Search::new(model, budget)?;
    search.descend(0, None)?;
    if search.found.is_empty() {
        return Err(contradiction(&search.violated_lines));
    }
    let rows = search.found.chunks(model.sizes.len());
    let mut rows: Vec<Vec<u32>> = rows.map(<[u32]>::to_vec).collect();
    rows.sort_unstable();
    Ok(rows)
}

fn contradiction(lines: &BTreeSet<usize>) -> ModelError {
    const SHOWN: usize = 10;
    let mut listed: Vec<String> = lines.iter().take(SHOWN).map(usize::to_string).collect();
    if lines.len() > SHOWN {
        listed.push("…".to_owned());
    }
    let culprit = match listed.len() {
        0 | 1 => "this constraint; loosen it".to_owned(),
        _ => format!("the constraints on lines {}; loosen one", listed.join(", ")),
    };
    ModelError {
        line: lines.first().copied(),
        message: format!("the model has no frame, because no row meets {culprit}"),
    }
}

struct Search<'a> {
    model: &'a Model,
    budget: &'a mut Budget,
    /// Parameters in the order of assignment. Those without constraints come last, so that they
    /// do not multiply the work on the others.
    order: Vec<usize>,
    /// For each constraint, the parameters that it reads.
    scopes: Vec<FixedBitSet>,
    /// For each parameter and value, the constraints which that value alone does not satisfy.
    watched: Vec<Vec<Vec<usize>>>,
    /// For each depth, the parameters whose values caused its last dead end.
    culprits: Vec<FixedBitSet>,
    row: Vec<u32>,
    /// The solutions, end to end.
    found: Vec<u32>,
    violated_lines: BTreeSet<usize>,
}

impl<'a> Search<'a> {
    fn new(model: &'a Model, budget: &'a mut Budget) -> Result<Self, ModelError> {
        let width = model.sizes.len();
        let mut row = vec![UNSET; width];
        let mut watched: Vec<_> = model.sizes.iter().map(|&n| vec![Vec::new(); n]).collect();
        let mut scopes = Vec::new();
        let mut constrained = FixedBitSet::with_capacity(width);
        for (index, constraint) in model.constraints.iter().enumerate() {
            let mut scope = FixedBitSet::with_capacity(width);
            constraint.condition.collect_scope(&mut scope, budget);
            for parameter in scope.ones() {
                for (value, watchers) in (0..).zip(&mut watched[parameter]) {
                    row[parameter] = value;
                    if constraint.condition.truth(&row, budget) != Some(true) {
                        watchers.push(index);
                        budget.spend(WATCH_COST);
                    }
                    budget.check()?;
                }
                row[parameter] = UNSET;
            }
            constrained.union_with(&scope);
            scopes.push(scope);
        }
        Ok(Self {
            model,
            budget,
            order: constrained.ones().chain(constrained.zeroes()).collect(),
            scopes,
            watched,
            culprits: vec![FixedBitSet::with_capacity(width); width],
            row,
            found: Vec::new(),
            violated_lines: BTreeSet::new(),
        })
    }

    /// Records every completion of the row and tells whether there was one. `negative` is the
    /// parameter that already has a negative value.
    fn descend(&mut self, depth: usize, negative: Option<usize>) -> Result<bool, ModelError> {
        let Some(&parameter) = self.order.get(depth) else {
            self.found.extend_from_slice(&self.row);
            limits::check_frames(self.found.len() / self.row.len(), self.row.len())?;
            return Ok(true);
        };
        self.culprits[depth].clear();
        let mut completed = false;
        for value in 0..self.model.sizes[parameter] as u32 {
            self.budget.spend(1);
            self.budget.check()?;
            self.row[parameter] = value;
            let is_negative = self.model.negatives.contains(&(parameter, value));
            if let (true, Some(other)) = (is_negative, negative) {
                self.culprits[depth].insert(other);
            } else if let Some(constraint) = self.violated_by(parameter) {
                self.culprits[depth].union_with(&self.scopes[constraint]);
                if self.found.is_empty() {
                    let line = self.model.constraints[constraint].line;
                    self.violated_lines.insert(line);
                }
            } else if self.descend(depth + 1, negative.or(is_negative.then_some(parameter)))? {
                completed = true;
            } else {
                let (above, below) = self.culprits.split_at_mut(depth + 1);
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

    fn violated_by(&mut self, parameter: usize) -> Option<usize> {
        let watchers = &self.watched[parameter][self.row[parameter] as usize];
        watchers.iter().copied().find(|&index| {
            let condition = &self.model.constraints[index].condition;
            condition.truth(&self.row, self.budget) == Some(false)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::constraint::{Condition, Constraint};
    use crate::model::testing::{count, refusal};

    fn parameters(number: usize, values: &str) -> String {
        (0..number).map(|n| format!("P{n}: {values}\n")).collect()
    }

    #[test]
    fn a_model_past_the_frame_limit_is_refused() {
        let error = refusal(&parameters(7, "0,1,2,3,4,5,6,7,8,9"));
        assert!(error.contains("more than 1000000 frames"), "{error}");
    }

    #[test]
    fn a_wide_model_has_a_lower_frame_limit() {
        let error = refusal(&parameters(1000, "0,1"));
        assert!(error.contains("500 frames, which is the limit for 1000"));
    }

    #[test]
    fn a_huge_product_is_read_when_constraints_leave_few_frames() {
        let chain = (1..60).map(|n| format!("[P{}] <= [P{n}];\n", n - 1));
        let text = parameters(60, "0,1") + &chain.collect::<String>();
        assert_eq!(count(&text), 61);
    }

    #[test]
    fn a_contradiction_behind_many_loose_parameters_names_its_lines() {
        let loose = (1..38).map(|n| format!("[P{}] >= 0 OR [P{n}] >= 0;\n", n - 1));
        let text = parameters(40, "0,1,2") + "[P38] < [P39];\n[P39] < [P38];\n";
        let error = refusal(&(text + &loose.collect::<String>()));
        assert!(error.contains("on lines 41, 42;"), "{error}");
    }

    #[test]
    fn a_hard_model_stops_at_the_step_budget() {
        let (pigeons, holes) = (14, 13);
        let mut model = Model {
            sizes: vec![holes; pigeons],
            ..Model::default()
        };
        for (a, b) in (0..pigeons).flat_map(|a| (0..a).map(move |b| (a, b))) {
            model.constraints.extend((0..holes).map(|hole| Constraint {
                condition:
                    Condition::among(a, [hole]).implies(Condition::among(b, [hole]).negated()),
                line: 1,
            }));
        }
        let error = solutions(&model, &mut Budget::of(500_000)).unwrap_err();
        assert!(error.message.contains("more than 500000 steps"));
    }
}
