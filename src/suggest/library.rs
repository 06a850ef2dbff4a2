//! What the search needs from a language.

use serde::Deserialize;

use super::program::{Program, Value};
use crate::domain::error::Result;
use crate::domain::template::Piece;

/// The public functions of one package of a subject.
pub trait Library: Sync {
    /// The call of a unit that runs a program, which is its only value. It returns a line for each step,
    /// as [`Seen`] reads them. If `is_guarded`, a runtime that can stops any call that touches files or the like.
    fn call(&self, is_guarded: bool) -> Vec<Piece>;

    /// Leaves out the operations that the compiler's message blames, and says whether it blames any.
    fn leave_out(&mut self, _message: &str) -> Result<bool> {
        Ok(false)
    }

    /// `describe` runs [`super::DESCRIBE`].
    fn operations(&mut self, describe: &dyn Fn() -> Result<String>) -> Result<Vec<Operation>>;

    /// The value of that call.
    fn encoded(&self, program: &Program, operations: &[Operation]) -> String {
        program.encoded(|at| &operations[at].id)
    }

    /// Whether its tests can call the code of one of the subject's files.
    fn covers(&self, _file: &str) -> bool {
        true
    }

    fn literal(&self, value: &Value) -> String;

    /// With its lines not yet indented.
    fn statement(&self, statement: &Statement) -> String;

    /// `remarks` are lines of plain text.
    fn test(&self, name: &str, remarks: &[String], statements: &[String]) -> String;

    /// `name` is that of the file, without its ending.
    fn file(&self, name: &str, remarks: &[String], tests: &[String]) -> String;

    /// Where among the subject's files the tests belong. `suffix` tells one such file from another.
    fn place(&self, suffix: &str) -> String;

    /// A file that must name the tests in that place if they are to be run, and the lines to add to it.
    fn registration(&self, _place: &str) -> Option<(String, String)> {
        None
    }
}

/// A way to call a function, or to make a value.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Operation {
    /// That of the function, as in `Type::name` or `Class.name`; empty if it is not the subject's.
    pub path: String,
    /// What the language's runtime knows it by.
    pub id: String,
    /// An expression. `{0}` stands for the first argument, and `{..}` for those after the last so named.
    pub code: String,
    pub parameters: Vec<Parameter>,
    /// The types as which later steps can use its result.
    pub gives: Vec<String>,
    /// What else the language needs in order to write it, such as the type of its result.
    pub note: String,
    /// It is there for its result, so a test does not expect it to fail.
    pub is_partial: bool,
}

impl Operation {
    pub fn name(&self) -> &str {
        self.path.rsplit([':', '.']).next().unwrap_or_default()
    }
}

#[derive(Clone, Deserialize)]
pub struct Parameter {
    pub kind: Kind,
    /// `{}` stands for the value, or for a list's items.
    pub written: String,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Boolean,
    /// From the least to the greatest.
    Integer(i128, i128),
    Float,
    Character,
    Text,
    /// A parameter of a unit, with its model's values.
    Cell(Vec<String>),
    List(Box<Parameter>),
    /// `None` or `null`.
    Absent,
    /// No argument at all, for a parameter that has a default.
    Omitted,
    /// The result of an earlier step that gives this type; of any, if that is empty.
    Object(String),
    /// The same, where the call changes it.
    Mutable(String),
    /// The earlier are the likelier. A value belongs to the first that takes its kind.
    Either(Vec<Parameter>),
}

impl Parameter {
    pub fn new(kind: Kind, written: impl Into<String>) -> Parameter {
        Parameter {
            kind,
            written: written.into(),
        }
    }

    /// Itself, or that one of its alternatives which takes this kind of value.
    pub fn taking(&self, value: &Value) -> Option<&Parameter> {
        let takes = match (&self.kind, value) {
            (Kind::Either(all), _) => return all.iter().find_map(|own| own.taking(value)),
            (Kind::Integer(least, greatest), Value::Integer(own)) => {
                (least..=greatest).contains(&own)
            }
            (Kind::Boolean, Value::Boolean(_))
            | (Kind::Float, Value::Float(_))
            | (Kind::Character, Value::Character(_))
            | (Kind::Text | Kind::Cell(_), Value::Text(_))
            | (Kind::List(_), Value::List(_))
            | (Kind::Absent, Value::Absent)
            | (Kind::Omitted, Value::Omitted)
            | (Kind::Object(_) | Kind::Mutable(_), Value::Result(_)) => true,
            _ => false,
        };
        takes.then_some(self)
    }

    /// The type of which it needs a value, if it takes nothing else.
    pub fn object(&self) -> Option<&str> {
        match &self.kind {
            Kind::Object(of) | Kind::Mutable(of) => Some(of),
            _ => None,
        }
    }
}

/// What one step did. The runtime writes it after the mark in brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Seen {
    /// `=`: it returned what this literal stands for.
    Value(String),
    /// `~`: it returned what is shown as this text.
    Shown(String),
    /// `-`: it returned what a test cannot look at.
    Opaque,
    /// `!`: it panicked, or threw an exception of this type.
    Raised(String),
    /// `?`: it makes no sense, as when an argument has the wrong type.
    Invalid,
    /// The whole program crashed, or passed a limit.
    Stopped,
}

/// One step of a test.
pub struct Statement<'a> {
    pub operation: &'a Operation,
    pub code: String,
    /// The name by which later steps know its result, and whether one of them changes it.
    pub variable: Option<(String, bool)>,
    /// What the original does here, if the test is to check that.
    pub expected: Option<&'a Seen>,
}
