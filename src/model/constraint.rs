//! The constraint model that every language is lowered to: finite domains and Boolean conditions.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::rc::Rc;

use fixedbitset::FixedBitSet;

use super::limits::Budget;

/// Stands in a partial row for a parameter that has no value yet.
pub const UNSET: u32 = u32::MAX;

#[derive(Default)]
pub struct Model {
    /// The number of values of each parameter.
    pub sizes: Vec<usize>,
    /// The (parameter, value)s of which a row may hold at most one.
    pub negatives: BTreeSet<(usize, u32)>,
    pub constraints: Vec<Constraint>,
}

/// A condition that every ordinary frame meets.
pub struct Constraint {
    pub condition: Condition,
    pub line: usize,
}

/// Parts are shared, because TSL repeats a property's definition at each of its uses.
#[derive(Clone)]
pub enum Condition {
    /// The parameter has one of these values.
    Among(usize, Rc<FixedBitSet>),
    Compare(Operand, Relation, Operand),
    Not(Rc<Condition>),
    All(Rc<[Condition]>),
    Any(Rc<[Condition]>),
}

/// A parameter, with the number by which each of its values is compared.
#[derive(Clone)]
pub struct Operand {
    pub parameter: usize,
    pub keys: Rc<[f64]>,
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

    /// The truth of the condition in Kleene's three-valued logic: `None` while it depends on a
    /// parameter that is [`UNSET`].
    pub fn truth(&self, row: &[u32], budget: &mut Budget) -> Option<bool> {
        budget.spend(1);
        let value = |parameter: usize| (row[parameter] != UNSET).then_some(row[parameter] as usize);
        match self {
            Self::Among(parameter, values) => Some(values.contains(value(*parameter)?)),
            Self::Compare(left, relation, right) => {
                let key = |operand: &Operand| Some(operand.keys[value(operand.parameter)?]);
                Some(relation.holds(key(left)?.partial_cmp(&key(right)?)))
            }
            Self::Not(inner) => inner.truth(row, budget).map(|truth| !truth),
            Self::All(parts) | Self::Any(parts) => {
                let decisive = matches!(self, Self::Any(_));
                let mut otherwise = Some(!decisive);
                for part in parts.iter() {
                    match part.truth(row, budget) {
                        Some(truth) if truth == decisive => return Some(decisive),
                        Some(_) => {}
                        None => otherwise = None,
                    }
                }
                otherwise
            }
        }
    }

    /// Adds the parameters that the condition reads to `scope`.
    pub fn collect_scope(&self, scope: &mut FixedBitSet, budget: &mut Budget) {
        budget.spend(1);
        match self {
            Self::Among(parameter, _) => scope.insert(*parameter),
            Self::Compare(left, _, right) => scope.extend([left.parameter, right.parameter]),
            Self::Not(inner) => inner.collect_scope(scope, budget),
            Self::All(parts) | Self::Any(parts) => {
                for part in parts.iter() {
                    part.collect_scope(scope, budget);
                }
            }
        }
    }
}
