//! Keeps apart the tests that disturb each other when they run side by side, as those do that use one
//! fixed file or port.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError, RwLock};

use crate::domain::parallel::lock;

/// Tests share this many locks. Two that share one only wait for each other needlessly.
const LOCKS: usize = 1024;

/// Shared by all workers and working copies.
pub struct Turns {
    /// Held alone by a test that must meet no other.
    all: RwLock<()>,
    /// Held alone by a test that must not meet itself, running under another fault.
    each: Vec<RwLock<()>>,
    apart: Mutex<BTreeSet<usize>>,
    may_collide: AtomicBool,
}

impl Default for Turns {
    fn default() -> Turns {
        Turns {
            all: RwLock::default(),
            each: (0..LOCKS).map(|_| RwLock::default()).collect(),
            apart: Mutex::default(),
            may_collide: AtomicBool::new(false),
        }
    }
}

impl Turns {
    /// From now on these tests run with no other beside them, or like any other again.
    pub fn set_apart(&self, tests: &[usize], is_apart: bool) {
        let mut apart = lock(&self.apart);
        for test in tests {
            _ = if is_apart {
                apart.insert(*test)
            } else {
                apart.remove(test)
            };
        }
    }

    /// Some test has shown signs of a collision, so others may collide too. From now on a test that
    /// is run `alone` meets no other at all.
    pub fn expect_collisions(&self) {
        self.may_collide.store(true, Relaxed);
    }

    /// Runs a batch of tests when it is their turn. If `alone`, no other worker runs a batch that
    /// has one of the same `keys` meanwhile.
    pub fn take<T>(
        &self,
        batch: &[usize],
        keys: &[usize],
        alone: bool,
        run: impl FnOnce() -> T,
    ) -> T {
        let has_one_apart = |apart: &BTreeSet<usize>| batch.iter().any(|test| apart.contains(test));
        let is_apart =
            (alone && self.may_collide.load(Relaxed)) || has_one_apart(&lock(&self.apart));
        let _all = held(&self.all, is_apart);
        // Everyone takes them in the same order, so that no two wait for each other.
        let locks = BTreeSet::from_iter(keys.iter().map(|key| key % LOCKS));
        let _own = Vec::from_iter(locks.into_iter().map(|at| held(&self.each[at], alone)));
        run()
    }
}

fn held(turn: &RwLock<()>, alone: bool) -> impl Sized {
    (
        alone.then(|| turn.write().unwrap_or_else(PoisonError::into_inner)),
        (!alone).then(|| turn.read().unwrap_or_else(PoisonError::into_inner)),
    )
}
