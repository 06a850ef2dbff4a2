//! What can be wrong with an imported table.

use std::io;
use std::path::PathBuf;

use crate::domain::error::Cause;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("{file}: {source}")]
    Unreadable { file: PathBuf, source: io::Error },
    #[error(
        "{file}: there is no header with a column named `test` and at least one more; separate columns with commas, semicolons or tabs"
    )]
    NoHeader { file: PathBuf },
    #[error("{file}: there are no rows under the header; add one for each test")]
    NoRows { file: PathBuf },
    #[error("{file}:{line}: {error}")]
    Row {
        file: PathBuf,
        line: usize,
        error: RowError,
    },
}

impl Cause for TableError {}

/// What is wrong with one row, or with the header.
#[derive(Debug, thiserror::Error)]
pub enum RowError {
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error("two columns are named `{name}`; rename one")]
    RepeatedColumn { name: String },
    #[error("the header needs the columns `test` and `output`")]
    NoOutputColumn,
    #[error("the header needs a column for each parameter, beside `test`")]
    NoParameterColumns,
    #[error(
        "column {number} has a value but no name; name it, or quote a value that holds the separator"
    )]
    UnnamedColumn { number: usize },
    #[error("this row names no test; fill in its `test` cell")]
    UnnamedTest,
    #[error(
        "`{name}` looks like a row of totals, but does not hold the sums of the rows above; remove it, or rename the test"
    )]
    Totals { name: String },
    #[error("this row has no cell for `{column}`; add one, or remove the row if it is a note")]
    MissingCell { column: String },
    #[error("test `{test}` has `{cell}` under `{column}`; every cell must be 0 or 1")]
    NotBinary {
        test: String,
        cell: String,
        column: String,
    },
    #[error("test `{test}` is on line {first_line} already; give each test one row")]
    RepeatedTest { test: String, first_line: usize },
    #[error("test `{test}` is not in {matrix}; remove it, or add it there")]
    UnknownTest { test: String, matrix: PathBuf },
    #[error("test `{test}` has no row in {table}; add one")]
    MissingTest { test: String, table: String },
}
