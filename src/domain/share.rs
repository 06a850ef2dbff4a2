//! How many faults are wanted, and each class's share of them. Part of the stored format of a run.

use serde::{Deserialize, Serialize};

use super::fault::Class;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Count {
    All,
    #[serde(untagged)]
    Exactly(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub class: Option<Class>,
    pub opportunities: usize,
    /// N·f/F, before rounding.
    pub due: f64,
}
