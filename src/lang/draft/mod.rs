//! What `seed init` does in every language: a `call` unit, and a model of the values to try.

pub mod boundaries;
mod choice;
mod compared;

use boundaries::Choice;
pub use choice::{DraftedUnit, Offer, unit};
pub use compared::{Compared, Operand};
use itertools::Itertools;

use crate::domain::text::listed;

/// The most left-out literals that a model names for one parameter.
const LEFT_OUT_SHOWN: usize = 20;

pub struct Draft {
    pub call: String,

    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: String,
    pub choices: Vec<Choice>,
    /// See [`Compared::left_out`].
    left_out: Vec<String>,
}

impl Parameter {
    pub fn new(name: String, choices: Vec<Choice>, compared: Compared) -> Parameter {
        let choices = choices.into_iter().unique_by(|(_, value)| value.clone());
        Parameter {
            name,
            choices: choices.collect(),
            left_out: compared.left_out,
        }
    }
}

impl Draft {
    /// Fails with the reason why there is nothing to draft.
    pub fn new(call: String, parameters: Vec<Parameter>) -> Result<Draft, String> {
        if parameters.is_empty() {
            Err("it takes no values".into())
        } else {
            Ok(Draft { call, parameters })
        }
    }

    /// The model's text. It is in TSL, which can hold any value and the user's own rules.
    pub fn model(&self, path: &str) -> String {
        let mut model = format!(
            "# Drafted from the signature of {path}. Add the values that matter to its users.\n\
             # [error] or [single] after a choice tries it once, and combines it with no other.\n"
        );
        for Parameter {
            name,
            choices,
            left_out,
        } in &self.parameters
        {
            model += &format!("\n{name}:\n");
            if !left_out.is_empty() {
                model += &format!(
                    "    # Left out, though the code compares with it: {}\n",
                    listed(left_out, LEFT_OUT_SHOWN)
                );
            }
            for (name, value) in choices {
                let line = if name == value {
                    format!("{name}.")
                } else {
                    format!(
                        "{:20}[value \"{}\"]",
                        format!("{name}. "),
                        value.replace('\\', "\\\\").replace('"', "\\\"")
                    )
                };
                model += &format!("    {line}\n");
            }
        }
        model
    }
}
