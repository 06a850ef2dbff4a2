//! Writes conditions as clauses for a SAT solver.
//!
//! Each value has a variable, of which one per parameter is true. Connectives become gates
//! (Tseitin, 1968), and a calculation gets a variable for each result that it can have.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};

use super::constraint::{Condition, Quantity};
use super::limits::{MAX_CONFLICTS, MAX_OPERAND_PAIRS};
use super::{Model, ModelError};

/// Up to this many literals, "at most one" is cheapest as a clause for each pair.
const FEW: usize = 8;

/// Counts the solver's dead ends, and stops it at the limit.
pub struct Conflicts(Rc<Cell<u64>>);

impl Callbacks for Conflicts {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.0.set(self.0.get() + 1);
    }

    fn stop(&self) -> bool {
        self.0.get() > MAX_CONFLICTS
    }
}

pub struct Clauses {
    pub sat: batsat::Solver<Conflicts>,
    /// For each parameter, its values' literals; none if no constraint reads it.
    pub values: Vec<Vec<Lit>>,
    conflicts: Rc<Cell<u64>>,
    truth: Lit,
    operand_pairs: usize,
}

impl Clauses {
    pub fn new(model: &Model, is_constrained: impl Fn(usize) -> bool) -> Self {
        let conflicts = Rc::new(Cell::new(0));
        let mut sat = batsat::Solver::new(SolverOpts::default(), Conflicts(Rc::clone(&conflicts)));
        let truth = Lit::new(sat.new_var_default(), true);
        let mut clauses = Self {
            sat,
            values: Vec::new(),
            conflicts,
            truth,
            operand_pairs: 0,
        };
        clauses.add([truth]);
        for (at, column) in model.columns.iter().enumerate() {
            let count = if is_constrained(at) { column.size() } else { 0 };
            let values: Vec<Lit> = (0..count).map(|_| clauses.fresh()).collect();
            if count > 0 {
                clauses.add(values.iter().copied());
                clauses.at_most_one(&values);
            }
            clauses.values.push(values);
        }
        clauses
    }

    /// Whether the clauses can hold with `assumed`; `None` if that is too hard to tell.
    pub fn solve(&mut self, assumed: &[Lit]) -> Option<bool> {
        self.conflicts.set(0);
        let answer = self.sat.solve_limited(assumed);
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    /// The parameter's value in the last solution.
    pub fn solved(&self, parameter: usize) -> Option<u32> {
        let is_true = |&literal: &Lit| self.sat.value_lit(literal) == lbool::TRUE;
        self.values[parameter]
            .iter()
            .position(is_true)
            .map(|value| value as u32)
    }

    /// Whether the assumption `literal` had a part in the last failure.
    pub fn is_blamed(&self, literal: Lit) -> bool {
        self.sat.unsat_core_contains_var(literal.var())
    }

    pub fn fresh(&mut self) -> Lit {
        Lit::new(self.sat.new_var_default(), true)
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.sat.add_clause_reuse(&mut clause.into_iter().collect());
    }

    /// Requires at most one of `literals` to be true: pair by pair for a few, else by the
    /// sequential counter of Sinz (2005).
    pub fn at_most_one(&mut self, literals: &[Lit]) {
        if literals.len() <= FEW {
            for (at, &second) in literals.iter().enumerate() {
                literals[..at]
                    .iter()
                    .for_each(|&first| self.add([!first, !second]));
            }
            return;
        }
        let mut earlier = literals[0];
        for &literal in &literals[1..] {
            self.add([!earlier, !literal]);
            earlier = self.any(vec![earlier, literal]);
        }
    }

    pub fn any(&mut self, parts: Vec<Lit>) -> Lit {
        match parts[..] {
            [] => return !self.truth,
            [only] => return only,
            _ => {}
        }
        let gate = self.fresh();
        parts.iter().for_each(|&part| self.add([!part, gate]));
        self.add(parts.into_iter().chain([!gate]));
        gate
    }

    /// Literals of which one is true exactly if `condition` holds.
    pub fn alternatives(&mut self, condition: &Condition) -> Result<Vec<Lit>, String> {
        match condition {
            Condition::Any(parts) => parts.iter().map(|part| self.literal(part)).collect(),
            _ => Ok(vec![self.literal(condition)?]),
        }
    }

    pub fn literal(&mut self, condition: &Condition) -> Result<Lit, String> {
        Ok(match condition {
            Condition::Among(parameter, among) => {
                let values = &self.values[*parameter];
                let those = |inside| {
                    (0..values.len())
                        .filter(move |&v| among.contains(v) == inside)
                        .map(|v| values[v])
                };
                if 2 * among.count_ones(..) <= values.len() {
                    self.any(those(true).collect())
                } else {
                    !self.any(those(false).collect())
                }
            }
            Condition::Not(inner) => !self.literal(inner)?,
            Condition::Any(_) => {
                let parts = self.alternatives(condition)?;
                self.any(parts)
            }
            Condition::All(parts) => {
                let failures: Result<_, String> =
                    parts.iter().map(|part| Ok(!self.literal(part)?)).collect();
                !self.any(failures?)
            }
            Condition::Compare(left, relation, right) => {
                let (left, right, gate) = (self.results(left)?, self.results(right)?, self.fresh());
                self.for_pairs(&left, &right, |_, a, b| {
                    if relation.holds(a.partial_cmp(&b)) {
                        gate
                    } else {
                        !gate
                    }
                })?;
                gate
            }
        })
    }

    /// Each number that `quantity` can be, with a literal that is true if it is.
    fn results(&mut self, quantity: &Quantity) -> Result<Vec<(f64, Lit)>, String> {
        match quantity {
            Quantity::Constant(number) => Ok(vec![(*number, self.truth)]),
            Quantity::Of(parameter, numbers) => Ok(numbers
                .iter()
                .copied()
                .zip(self.values[*parameter].iter().copied())
                .collect()),
            Quantity::Chain(first, rest) => {
                rest.iter()
                    .try_fold(self.results(first)?, |left, (operator, right)| {
                        let (right, mut results) = (self.results(right)?, BTreeMap::new());
                        self.for_pairs(&left, &right, |clauses, a, b| {
                            let result = operator.apply(a, b);
                            // The bits of a computed NaN differ between processors.
                            let result = if result.is_nan() { f64::NAN } else { result };
                            *results
                                .entry(result.to_bits())
                                .or_insert_with(|| clauses.fresh())
                        })?;
                        Ok(results
                            .into_iter()
                            .map(|(bits, literal)| (f64::from_bits(bits), literal))
                            .collect())
                    })
            }
        }
    }

    /// Makes each pair of numbers imply the literal that `outcome` gives for it.
    fn for_pairs(
        &mut self,
        left: &[(f64, Lit)],
        right: &[(f64, Lit)],
        mut outcome: impl FnMut(&mut Self, f64, f64) -> Lit,
    ) -> Result<(), String> {
        self.operand_pairs += left.len() * right.len();
        if self.operand_pairs > MAX_OPERAND_PAIRS {
            return Err(format!(
                "comparisons and arithmetic bring together more than {MAX_OPERAND_PAIRS} pairs of numbers, \
                 which is the limit; use fewer values"
            ));
        }
        for &(a, is_a) in left {
            for &(b, is_b) in right {
                let implied = outcome(self, a, b);
                self.add([!is_a, !is_b, implied]);
            }
        }
        Ok(())
    }
}

pub fn too_hard() -> ModelError {
    ModelError::whole_file(format!(
        "the solver met more than {MAX_CONFLICTS} dead ends in the constraints, which is the limit; \
         simplify them, or list the rows in a table"
    ))
}
