//! Searches for inputs that tell a fault from the original, or that give a new class of output. It knows
//! no language: a [`Library`] says what can be called, and how a test is written.

mod calls;
mod generator;
mod library;
mod literals;
mod mutation;
pub mod outputs;
mod program;
mod search;
mod shrink;
pub mod source;
pub mod tokens;

pub use calls::Calls;
pub use generator::Generator;
pub use library::{Kind, Library, Operation, Parameter, Seen, Statement};
pub use literals::Literals;
pub use program::{Program, SEPARATORS, Step, Value};
pub use search::{Target, search};
pub use shrink::{Witness, fewest};

/// The name of the unit through which a language runs programs.
pub const UNIT: &str = "seed suggest";
/// The program that asks a language's runtime for its operations, as JSON.
pub const DESCRIBE: &str = "describe";
