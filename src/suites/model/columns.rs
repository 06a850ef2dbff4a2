//! A model's parameters and their values, as declared.

use super::ModelError;
use super::names::{Names, excerpt, suggestion};

#[derive(Clone)]
pub struct Value {
    /// The first is what a unit is passed and what constraints see; the others are aliases.
    pub names: Vec<String>,
    /// A TSL choice's name.
    pub choice: Option<String>,
    pub number: Option<f64>,
    pub negative: bool,
    /// Its share of the cells whose value does not matter to the cover.
    pub weight: u32,
    /// No warning is due if it is in no ordinary row, as for a TSL `[error]` choice.
    pub may_be_unused: bool,
    /// The constraints keep it out of every ordinary row.
    pub is_impossible: bool,
}

impl Value {
    pub fn plain(text: &str) -> Self {
        Self {
            names: vec![text.to_owned()],
            choice: None,
            number: number(text),
            negative: false,
            weight: 1,
            may_be_unused: false,
            is_impossible: false,
        }
    }

    pub fn text(&self) -> &str {
        &self.names[0]
    }

    /// What the model's author calls it.
    pub fn label(&self) -> &str {
        self.choice.as_deref().unwrap_or(self.text())
    }
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub line: usize,
    pub values: Vec<Value>,
    /// The strength at which it is combined, if it has its own.
    pub strength: Option<usize>,
    /// An expected result, which follows from the constraints and is not combined.
    pub is_result: bool,
}

impl Column {
    pub(super) fn new(name: &str, line: usize, values: Vec<Value>) -> Self {
        Self {
            name: name.to_owned(),
            line,
            values,
            strength: None,
            is_result: false,
        }
    }

    pub fn size(&self) -> u32 {
        self.values.len() as u32
    }

    /// Whether every value is a number. Negative values do not count, since being of the wrong type
    /// is often their purpose.
    pub(super) fn is_numeric(&self) -> bool {
        self.values
            .iter()
            .all(|value| value.negative || value.number.is_some())
    }
}

/// The columns declared so far.
#[derive(Default)]
pub struct Declarations {
    pub columns: Vec<Column>,
    pub names: Names,
}

impl Declarations {
    pub fn add(&mut self, column: Column) -> Result<(), ModelError> {
        self.names.declare(&column.name, column.line)?;
        self.columns.push(column);
        Ok(())
    }

    /// The number of the column called `name`, or the cause of there being none.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        self.names.find(name).ok_or_else(|| {
            let hint = suggestion(name, self.columns.iter().map(|column| &*column.name));
            format!("no parameter above is named `{}`{hint}", excerpt(name))
        })
    }
}

/// Reads a number as C's `strtod` does, hexadecimal fractions aside.
pub fn number(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let Some(digits) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) else {
        return text.parse().ok();
    };
    let magnitude = u64::from_str_radix(digits, 16).ok()? as f64;
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}
