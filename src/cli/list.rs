//! `seed list`: the plan.

use super::arguments::{Format, List};
use super::progress::with_progress;
use super::{context, print};
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::report::change;
use crate::report::table::{Table, row};
use crate::{jobs, report};

pub fn run(list: &List) -> Result<()> {
    let (choice, given) = (
        list.faults.choice(),
        jobs::Given::read(&[], list.patches.folder.as_deref())?,
    );
    let faults = with_progress(|events| jobs::list::list(&choice, &given, &context()?, events))?;
    print(|out| match list.format {
        Format::Csv => report::tables::plan(&faults, out),
        Format::Text => writeln!(out, "{}", table(faults.iter())),
    })
}

fn table<'a>(faults: impl Iterator<Item = &'a Fault>) -> Table {
    let rows = faults.map(|fault| {
        let place = fault.place();
        row![
            fault.id,
            fault.kind(),
            place.to_string(),
            change::on_one_line(&place.original, &place.edit.replacement)
        ]
    });
    Table::new("id, class, place, change", rows)
}
