//! `seed list`: the plan.

use super::arguments::{Format, List};
use super::progress::Progress;
use super::{print, tables};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::jobs::run;
use crate::report;

pub fn run(list: &List) -> Result<()> {
    let subject = list.faults.open_subject()?;
    let choice = list.faults.choice(&subject)?;
    let progress = Progress::new();
    let faults = run::list(&subject, &choice, Events(&|event| progress.show(event)))?;
    drop(progress);
    print(|out| match list.format {
        Format::Csv => report::tables::plan(&faults, out),
        Format::Text => writeln!(out, "{}", tables::faults(faults.iter())),
    })
}
