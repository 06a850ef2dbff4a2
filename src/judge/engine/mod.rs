//! The two ways of making one fault active.

pub mod marked;
pub mod rewrite;

use serde::{Deserialize, Serialize};

use crate::domain::key::Encode;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Switch,
    Rewrite,
}

impl Encode for Engine {
    fn encoded(&self) -> String {
        match self {
            Engine::Switch => "Switch".to_owned(),
            Engine::Rewrite => "Rewrite".to_owned(),
        }
    }
}
