//! The limits on a model's size, and the messages that state them.

use super::ModelError;

pub const MAX_PARAMETERS: usize = 1_000;
/// Values of one parameter of a model. A table of ready rows has no such limit.
pub const MAX_VALUES: usize = 10_000;
/// Parentheses and negations around one term of a condition.
pub const MAX_NESTING: usize = 100;
pub const MAX_STRENGTH: usize = 6;
/// Pairs of numbers that a model's comparisons and arithmetic bring together.
pub const MAX_OPERAND_PAIRS: usize = 5_000_000;
/// Dead ends that the solver may meet in answering one question.
pub const MAX_CONFLICTS: u64 = 100_000;
const MAX_ROWS: usize = 1_000_000;
const MAX_CELLS: usize = 50_000_000;
/// Terms and connectives of one condition, with TSL's properties written out.
const MAX_TERMS: u64 = 100_000;
/// A step is one value tried or one node of a condition evaluated.
const MAX_STEPS: u64 = 1_000_000_000;

/// The most rows that are listed for this many parameters.
pub fn row_limit(parameters: usize) -> usize {
    MAX_ROWS.min(MAX_CELLS / parameters.max(1))
}

pub fn check_rows(rows: usize, limit: usize) -> Result<(), ModelError> {
    if rows <= limit {
        return Ok(());
    }
    Err(ModelError::whole_file(format!(
        "there are more than {limit} rows, which is the limit for listing them all; \
         use fewer parameters or values"
    )))
}

pub fn check_terms(terms: u64, line: usize) -> Result<(), ModelError> {
    if terms <= MAX_TERMS {
        return Ok(());
    }
    let message =
        format!("the condition has more than {MAX_TERMS} terms, which is the limit; split it");
    Err(ModelError::at(line, message))
}

/// The strength written as `text` on a line of a model.
pub fn strength(text: &str, line: usize) -> Result<usize, ModelError> {
    let strength = text
        .trim()
        .parse()
        .ok()
        .filter(|n| (1..=MAX_STRENGTH).contains(n));
    strength.ok_or_else(|| {
        let message = format!(
            "`{}` is not a strength; give one from 1 to {MAX_STRENGTH}",
            text.trim()
        );
        ModelError::at(line, message)
    })
}

pub fn check_values(values: usize, name: &str, line: usize) -> Result<(), ModelError> {
    if values <= MAX_VALUES {
        return Ok(());
    }
    Err(ModelError::at(
        line,
        format!("`{name}` has more than {MAX_VALUES} values, which is the limit; use fewer"),
    ))
}

/// Work done on a model's constraints, counted in steps so that every machine gives up alike.
pub struct Budget(u64);

impl Budget {
    pub fn new() -> Self {
        Self(0)
    }

    pub fn spend(&mut self, steps: u64) -> Result<(), ModelError> {
        self.0 += steps;
        if self.0 <= MAX_STEPS {
            return Ok(());
        }
        Err(ModelError::whole_file(format!(
            "the constraints take more than {MAX_STEPS} steps to evaluate, which is the limit; \
             simplify them, or list the rows in a table"
        )))
    }
}
