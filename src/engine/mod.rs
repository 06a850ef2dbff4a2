//! The two ways of making one fault active.

mod instrument;
mod lessons;
pub mod rewrite;
pub mod runtime;
pub mod switch;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Switch,
    Rewrite,
}
