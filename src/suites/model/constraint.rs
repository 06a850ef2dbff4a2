//! The conditions that every language's constraints are lowered to, and their truth in a row.

use std::cmp::Ordering;
use std::rc::Rc;

use fixedbitset::FixedBitSet;

use super::limits::{self, Budget};
use super::{Model, ModelError};

/// Stands in a partial row for a parameter that has no value yet.
pub const UNSET: u32 = u32::MAX;
/// Steps charged for each entry of the watch lists, so that the budget bounds their memory too.
const WATCH_COST: u64 = 10;

/// A condition that every ordinary frame meets.
#[derive(Clone)]
pub struct Constraint {
    pub condition: Condition,
    pub line: usize,
}

/// Parts are shared, because TSL repeats a property's definition at each of its uses.
#[derive(Clone)]
pub enum Condition {
    /// The parameter has one of these values.
    Among(usize, Rc<FixedBitSet>),
    Compare(Quantity, Relation, Quantity),
    Not(Rc<Condition>),
    All(Rc<[Condition]>),
    Any(Rc<[Condition]>),
}

#[derive(Clone)]
pub enum Quantity {
    Constant(f64),
    /// A parameter, with the number that each of its values stands for.
    Of(usize, Rc<[f64]>),
    /// The first quantity, with each operation applied in turn.
    Chain(Rc<Quantity>, Rc<[(Operator, Quantity)]>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Division that drops the fraction.
    Quotient,
    Remainder,
}

impl Operator {
    /// Not a number where the result is undefined. Fractions are rounded to nine places, so that
    /// 0.1 + 0.2 is 0.3.
    pub fn apply(self, left: f64, right: f64) -> f64 {
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide | Self::Quotient if right == 0.0 => f64::NAN,
            Self::Divide => left / right,
            Self::Quotient => (left / right).trunc(),
            Self::Remainder => left % right,
        };
        if (1e-6..1e6).contains(&result.abs()) {
            (result * 1e9).round() / 1e9
        } else {
            result
        }
    }
}

impl Quantity {
    fn value(&self, row: &[u32]) -> Option<f64> {
        match self {
            Self::Constant(number) => Some(*number),
            Self::Of(parameter, numbers) => numbers.get(row[*parameter] as usize).copied(),
            Self::Chain(first, rest) => rest
                .iter()
                .try_fold(first.value(row)?, |left, (operator, right)| {
                    Some(operator.apply(left, right.value(row)?))
                }),
        }
    }

    fn collect_scope(&self, scope: &mut FixedBitSet) -> u64 {
        match self {
            Self::Constant(_) => 1,
            Self::Of(parameter, _) => {
                scope.grow_and_insert(*parameter);
                1
            }
            Self::Chain(first, rest) => {
                let parts = std::iter::once(&**first).chain(rest.iter().map(|(_, part)| part));
                parts.map(|part| part.collect_scope(scope)).sum()
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Relation {
    /// Values without an order, such as a number and a word, are only unequal.
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        ordering.map_or(self == Self::Unequal, |ordering| match self {
            Self::Equal => ordering.is_eq(),
            Self::Unequal => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::AtLeast => ordering.is_ge(),
        })
    }
}

impl Condition {
    pub fn always() -> Self {
        Self::All(Rc::new([]))
    }

    pub fn among(parameter: usize, values: impl IntoIterator<Item = usize>) -> Self {
        Self::Among(parameter, Rc::new(values.into_iter().collect()))
    }

    pub fn negated(self) -> Self {
        Self::Not(Rc::new(self))
    }

    pub fn implies(self, consequence: Self) -> Self {
        Self::Any(Rc::new([self.negated(), consequence]))
    }

    /// The conditions that hold together exactly if this one does.
    pub fn conjuncts(&self) -> Vec<Self> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The truth of the condition in Kleene's three-valued logic: `None` while it depends on a
    /// parameter that is [`UNSET`].
    pub fn truth(&self, row: &[u32]) -> Option<bool> {
        match self {
            Self::Among(parameter, values) => {
                (row[*parameter] != UNSET).then(|| values.contains(row[*parameter] as usize))
            }
            Self::Compare(left, relation, right) => {
                Some(relation.holds(left.value(row)?.partial_cmp(&right.value(row)?)))
            }
            Self::Not(inner) => inner.truth(row).map(|truth| !truth),
            Self::All(parts) | Self::Any(parts) => {
                let decisive = matches!(self, Self::Any(_));
                let mut otherwise = Some(!decisive);
                for part in parts.iter() {
                    match part.truth(row) {
                        Some(truth) if truth == decisive => return Some(decisive),
                        Some(_) => {}
                        None => otherwise = None,
                    }
                }
                otherwise
            }
        }
    }

    /// The parameters that the condition reads, and the steps that evaluating it may take.
    pub fn measure(&self, line: usize) -> Result<(FixedBitSet, u64), ModelError> {
        let (mut scope, mut steps) = (FixedBitSet::new(), 0);
        let mut pending = vec![self];
        while let Some(condition) = pending.pop() {
            steps += 1;
            limits::check_terms(steps, line)?;
            match condition {
                Self::Among(parameter, _) => scope.grow_and_insert(*parameter),
                Self::Compare(left, _, right) => {
                    steps += left.collect_scope(&mut scope) + right.collect_scope(&mut scope);
                }
                Self::Not(inner) => pending.push(inner),
                Self::All(parts) | Self::Any(parts) => pending.extend(parts.iter()),
            }
        }
        Ok((scope, steps))
    }
}

/// Tells quickly whether the value just put in a row breaks a constraint.
pub struct Watches<'a> {
    constraints: &'a [Constraint],
    /// For each constraint, the parameters that it reads.
    pub scopes: Vec<FixedBitSet>,
    /// The parameters that any constraint reads.
    pub constrained: FixedBitSet,
    /// The parameters that some constraint reads together with another.
    pub linked: FixedBitSet,
    /// For each parameter and value, the constraints which that value alone does not satisfy, and
    /// the steps that they take together.
    watched: Vec<Vec<(Vec<usize>, u64)>>,
}

impl<'a> Watches<'a> {
    pub fn new(model: &'a Model) -> Result<Self, ModelError> {
        let mut budget = Budget::new();
        let mut row = vec![UNSET; model.columns.len()];
        let unwatched = model
            .columns
            .iter()
            .map(|column| vec![(Vec::new(), 0); column.values.len()]);
        let mut watches = Self {
            constraints: &model.constraints,
            scopes: Vec::new(),
            constrained: FixedBitSet::with_capacity(row.len()),
            linked: FixedBitSet::with_capacity(row.len()),
            watched: unwatched.collect(),
        };
        for (index, Constraint { condition, line }) in model.constraints.iter().enumerate() {
            let (scope, steps) = condition.measure(*line)?;
            for parameter in scope.ones() {
                for (value, (watchers, cost)) in (0..).zip(&mut watches.watched[parameter]) {
                    row[parameter] = value;
                    budget.spend(steps + WATCH_COST)?;
                    if condition.truth(&row) != Some(true) {
                        watchers.push(index);
                        *cost += steps;
                    }
                }
                row[parameter] = UNSET;
            }
            watches.constrained.union_with(&scope);
            if scope.count_ones(..) > 1 {
                watches.linked.union_with(&scope);
            }
            watches.scopes.push(scope);
        }
        Ok(watches)
    }

    /// The number of a constraint that the value of `parameter` in `row` breaks.
    pub fn broken_by(&self, row: &[u32], parameter: usize) -> Option<usize> {
        let (watchers, _) = &self.watched[parameter][row[parameter] as usize];
        let is_broken =
            |&index: &usize| self.constraints[index].condition.truth(row) == Some(false);
        watchers.iter().copied().find(is_broken)
    }

    pub fn is_met(&self, constraint: usize, row: &[u32]) -> bool {
        self.constraints[constraint].condition.truth(row) == Some(true)
    }

    /// The most steps that [`Self::broken_by`] takes.
    pub fn cost(&self, parameter: usize, value: u32) -> u64 {
        self.watched[parameter][value as usize].1
    }
}
