//! `seed list`: the plan.

use super::arguments::{Format, List};
use super::progress::with_progress;
use super::{context, print, tables};
use crate::domain::error::Result;
use crate::{jobs, report};

pub fn run(list: &List) -> Result<()> {
    let faults =
        with_progress(|events| jobs::list::list(&list.faults.choice(), &context()?, events))?;
    print(|out| match list.format {
        Format::Csv => report::tables::plan(&faults, out),
        Format::Text => writeln!(out, "{}", tables::faults(faults.iter())),
    })
}
