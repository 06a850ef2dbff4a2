//! The limits on a model's size, and the messages that state them.

use super::ModelError;

pub const MAX_FRAMES: usize = 1_000_000;
pub const MAX_PARAMETERS: usize = 1_000;
/// Values of one parameter of a model. A table of ready rows has no such limit.
pub const MAX_VALUES: usize = 10_000;
/// Parentheses and negations around one term of a condition.
pub const MAX_NESTING: usize = 100;
/// Frames times pairs of parameters: the pairwise requirements hold that many entries.
const MAX_PAIR_ENTRIES: usize = 250_000_000;
/// A step is one value tried or one node of a condition evaluated.
const MAX_STEPS: u64 = 400_000_000;

/// The most frames that a pool with this many parameters may have.
pub fn frame_limit(parameters: usize) -> usize {
    let pairs = parameters * parameters.saturating_sub(1) / 2;
    MAX_FRAMES.min(MAX_PAIR_ENTRIES / pairs.max(1))
}

pub fn check_frames(frames: usize, parameters: usize) -> Result<(), ModelError> {
    let limit = frame_limit(parameters);
    if frames <= limit {
        return Ok(());
    }
    let scope = if limit < MAX_FRAMES {
        format!(" for {parameters} parameters")
    } else {
        String::new()
    };
    Err(ModelError::whole_file(format!(
        "there are more than {limit} frames, which is the limit{scope}; \
         use fewer parameters or values, or split the unit"
    )))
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
pub struct Budget {
    spent: u64,
    limit: u64,
}

impl Budget {
    pub fn new() -> Self {
        Self::of(MAX_STEPS)
    }

    pub fn of(limit: u64) -> Self {
        Self { spent: 0, limit }
    }

    pub fn spend(&mut self, steps: u64) {
        self.spent += steps;
    }

    pub fn check(&self) -> Result<(), ModelError> {
        if self.spent <= self.limit {
            return Ok(());
        }
        Err(ModelError::whole_file(format!(
            "the constraints take more than {} steps to solve, which is the limit; \
             simplify them, or list the rows in a table",
            self.limit
        )))
    }
}
