//! The user's choices of how tests are run, which hold in every language.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Part of the stored record of where a run's subject is.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Testing {
    /// Patterns of the names of tests that are left out.
    pub skipped: Vec<String>,
    /// For the test framework.
    pub arguments: Vec<String>,
    /// Added to the environment of each test.
    pub variables: Vec<(String, String)>,
    /// After this long a test is taken to hang, whatever it takes on the original.
    pub timeout: Option<Duration>,
}

impl Testing {
    /// For the keys of stored verdicts. It is empty if nothing is chosen, so that older keys still hold.
    pub fn key(&self) -> Vec<u8> {
        if *self == Testing::default() {
            return Vec::new();
        }
        serde_json::to_vec(self).expect("it holds only text and numbers")
    }
}
