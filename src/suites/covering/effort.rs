//! Search effort, counted in steps so that a seed gives the same suite on any machine.

/// Steps that a search may take without removing a row, for each tuple, at the default effort.
const PATIENCE_PER_TUPLE: u64 = 60_000;
const MAX_PATIENCE: u64 = 300_000_000;
const MAX_STEPS: u64 = 700_000_000;

/// A step is about one tuple looked up.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Steps in all.
    pub steps: u64,
    /// Steps allowed since the array last got smaller.
    pub patience: u64,
}

impl Effort {
    /// `level` times the default for this many tuples.
    pub fn new(level: f64, tuples: u64) -> Self {
        let default = Self {
            steps: MAX_STEPS,
            patience: MAX_PATIENCE.min(PATIENCE_PER_TUPLE * tuples),
        };
        default.times(level)
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            steps: (self.steps as f64 * factor) as u64,
            patience: (self.patience as f64 * factor) as u64,
        }
    }
}
