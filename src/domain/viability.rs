//! Whether a proposed fault builds, as it is stored for a later run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    Fails,
    /// It builds, and the switch engine needs a separate copy of its function for it.
    Alone,
    /// It builds, and can share one copy of its function with other faults.
    Guarded,
}

/// By a key that the fault keeps for as long as its function is unchanged.
pub type Fits = BTreeMap<u64, Fit>;
