//! Search effort, counted in steps so that a seed gives the same suite on any machine.

/// A step is about one tuple looked up, or one row looked at.
pub struct Effort {
    allowed: u64,
    spent: u64,
}

impl Effort {
    pub fn of(allowed: u64) -> Self {
        Self { allowed, spent: 0 }
    }

    pub fn spend(&mut self, steps: usize) {
        self.spent += steps as u64;
    }

    /// Runs `work` on an allowance of its own, and charges what it spends here too.
    pub fn lend<T>(&mut self, allowed: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut part = Self::of(allowed);
        let result = work(&mut part);
        self.spent += part.spent;
        result
    }

    pub fn is_spent(&self) -> bool {
        self.spent >= self.allowed
    }
}
