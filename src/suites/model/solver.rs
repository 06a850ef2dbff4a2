//! Answers questions about a model's constraints exactly, with a SAT solver.

use batsat::{Lit, SolverInterface};

use super::clauses::{Clauses, too_hard};
use super::constraint::{Condition, Watches};
use super::{Model, ModelError, UNSET, names};

pub struct Solver<'a> {
    model: &'a Model,
    watches: Watches<'a>,
    clauses: Clauses,
    /// The literal that is true if some constrained parameter has a negative value.
    has_negative: Lit,
    /// Once a question was too hard, no answer can be trusted.
    gave_up: bool,
}

impl<'a> Solver<'a> {
    /// Fails, naming the constraints that conflict, unless there is a row without negative values.
    pub fn new(model: &'a Model) -> Result<Self, ModelError> {
        Self::with_variables(model, false)
    }

    /// With `for_all`, unconstrained parameters get variables too, so that the solver can be asked
    /// about any condition.
    pub(super) fn with_variables(model: &'a Model, for_all: bool) -> Result<Self, ModelError> {
        let watches = Watches::new(model)?;
        let mut clauses = Clauses::new(model, |at| for_all || watches.constrained[at]);
        let literals = clauses.values.iter().enumerate().flat_map(|(at, values)| {
            (0..)
                .zip(values)
                .filter(move |&(value, _)| model.is_negative(at, value))
        });
        let negatives: Vec<Lit> = literals.map(|(_, &literal)| literal).collect();
        clauses.at_most_one(&negatives);
        let has_negative = clauses.any(negatives);
        // Each constraint has a switch, so that a failure can be traced to some of them.
        let mut switches = Vec::new();
        for constraint in &model.constraints {
            let alternatives = clauses.alternatives(&constraint.condition);
            let alternatives =
                alternatives.map_err(|cause| ModelError::at(constraint.line, cause))?;
            let switch = clauses.fresh();
            clauses.add(alternatives.into_iter().chain([!switch]));
            switches.push((switch, constraint.line));
        }
        let mut solver = Self {
            model,
            watches,
            clauses,
            has_negative,
            gave_up: false,
        };
        let all: Vec<Lit> = switches.iter().map(|&(switch, _)| switch).collect();
        if !solver.holds(&all) {
            return Err(solver.contradiction(switches));
        }
        all.into_iter()
            .for_each(|switch| solver.clauses.add([switch]));
        if !solver.holds(&[!has_negative]) {
            solver.check()?;
            return Err(ModelError::whole_file(
                "the constraints leave only rows with a negative (`~`) value; loosen them",
            ));
        }
        Ok(solver)
    }

    /// Fails if the solver gave up on any question so far, which it then answered with no.
    pub fn check(&self) -> Result<(), ModelError> {
        if self.gave_up {
            Err(too_hard())
        } else {
            Ok(())
        }
    }

    pub fn is_constrained(&self, parameter: usize) -> bool {
        self.watches.constrained[parameter]
    }

    /// The work done so far, in literals propagated.
    pub fn work(&self) -> u64 {
        self.clauses.sat.num_propagations()
    }

    pub fn watches(&self) -> &Watches<'a> {
        &self.watches
    }

    /// Makes `row` meet the constraints by changing few cells, none in the ascending `fixed` and none to a
    /// negative value. Where that cannot be done, it leaves the row and says so.
    pub fn mend(&mut self, row: &mut [u32], fixed: &[usize]) -> bool {
        let literal = |at: usize| self.clauses.values[at].get(row[at] as usize).copied();
        let is_negative =
            |&at: &usize| self.is_constrained(at) && self.model.is_negative(at, row[at]);
        let positivity = (!fixed.iter().any(is_negative)).then_some(!self.has_negative);
        let mut assumed: Vec<Lit> = positivity
            .into_iter()
            .chain(fixed.iter().filter_map(|&at| literal(at)))
            .collect();
        let required = assumed.len();
        let is_loose = |at: &usize| fixed.binary_search(at).is_err();
        assumed.extend(
            self.watches
                .constrained
                .ones()
                .filter(is_loose)
                .filter_map(literal),
        );
        while !self.holds(&assumed) {
            let blamed = assumed[required..]
                .iter()
                .rposition(|&wish| self.clauses.is_blamed(wish));
            match blamed {
                Some(at) if !self.gave_up => assumed.remove(required + at),
                _ => return false,
            };
        }
        for at in self.watches.constrained.ones() {
            row[at] = self.clauses.solved(at).unwrap_or(row[at]);
        }
        true
    }

    /// Whether the filled cells of `row` are part of some valid row with no further negative value.
    pub fn can_complete(&mut self, row: &[u32]) -> bool {
        let filled: Vec<usize> = (0..row.len()).filter(|&at| row[at] != UNSET).collect();
        self.model.negatives_in(row).count() <= 1 && self.mend(&mut row.to_vec(), &filled)
    }

    /// Whether the inputs of a valid `row` leave `result` only the value that it has there.
    pub fn determines(&mut self, row: &[u32], result: usize) -> bool {
        let literal = |at: usize| self.clauses.values[at].get(row[at] as usize).copied();
        let Some(present) = literal(result) else {
            return self.model.columns[result].size() == 1;
        };
        let assumed: Vec<Lit> = self
            .model
            .inputs()
            .filter_map(literal)
            .chain([!present])
            .collect();
        !self.holds(&assumed)
    }

    /// Each (parameter, value) that is in no valid row, in order.
    pub(super) fn impossible_values(&mut self) -> Result<Vec<(usize, u32)>, ModelError> {
        let mut is_seen: Vec<Vec<bool>> = self
            .clauses
            .values
            .iter()
            .map(|values| vec![false; values.len()])
            .collect();
        let mut impossible = Vec::new();
        for at in 0..is_seen.len() {
            for value in 0..is_seen[at].len() {
                if is_seen[at][value] {
                    continue;
                }
                if !self.holds(&[self.clauses.values[at][value]]) {
                    impossible.push((at, value as u32));
                    continue;
                }
                for (other, seen) in is_seen.iter_mut().enumerate().skip(at + 1) {
                    self.clauses
                        .solved(other)
                        .into_iter()
                        .for_each(|value| seen[value as usize] = true);
                }
            }
        }
        self.check().map(|()| impossible)
    }

    /// Sets `start` to the leading cells of the first valid row that meets `condition`, if there is
    /// one.
    pub(super) fn lowest_under(
        &mut self,
        condition: &Condition,
        start: &mut [u32],
    ) -> Result<(), ModelError> {
        let mut assumed = vec![
            self.clauses
                .literal(condition)
                .map_err(ModelError::whole_file)?,
        ];
        if self.holds(&assumed) {
            for (at, cell) in start.iter_mut().enumerate() {
                for (value, literal) in (0..).zip(self.clauses.values[at].clone()) {
                    assumed.push(literal);
                    if self.holds(&assumed) {
                        *cell = value;
                        break;
                    }
                    assumed.pop();
                }
            }
        }
        self.check()
    }

    fn holds(&mut self, assumed: &[Lit]) -> bool {
        let answer = if self.gave_up {
            None
        } else {
            self.clauses.solve(assumed)
        };
        self.gave_up = answer.is_none();
        answer == Some(true)
    }

    /// An error that names a minimal set of conflicting constraints.
    fn contradiction(&mut self, mut suspects: Vec<(Lit, usize)>) -> ModelError {
        if self.gave_up {
            return too_hard();
        }
        suspects.retain(|&(switch, _)| self.clauses.is_blamed(switch));
        for at in (0..suspects.len()).rev() {
            let spared = suspects.remove(at);
            let others: Vec<Lit> = suspects.iter().map(|&(switch, _)| switch).collect();
            if self.holds(&others) || self.gave_up {
                suspects.insert(at, spared);
            }
        }
        let mut lines: Vec<usize> = suspects.into_iter().map(|(_, line)| line).collect();
        lines.dedup();
        let culprit = match lines.len() {
            0 | 1 => "this constraint; loosen it".to_owned(),
            _ => format!(
                "the constraints on lines {}; loosen one",
                names::listed(lines.iter().map(usize::to_string))
            ),
        };
        // A misspelt value is the usual cause, and its warning would otherwise go unseen.
        let slip = self
            .model
            .warnings
            .iter()
            .find(|warning| warning.line.is_some_and(|line| lines.contains(&line)));
        let slip = slip
            .map(|warning| format!(" ({warning})"))
            .unwrap_or_default();
        ModelError::at_lines(&lines, format!("no row meets {culprit}{slip}"))
    }
}
