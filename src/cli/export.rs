//! `seed export`: a suite of a finished run as a test file.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::jobs::export::{Exported, export};

#[derive(Args)]
#[command(
    after_help = "Example:\n  seed export reports/my-crate --suite pairwise > tests/pairwise.rs"
)]
pub struct Export {
    /// The run's folder
    run: PathBuf,
    /// A suite of the run's table
    #[arg(long, value_name = "NAME", default_value = "pairwise")]
    suite: String,
}

pub fn run(flags: &Export) -> Result<()> {
    let Exported {
        file,
        tests,
        found,
        faults,
        needs,
    } = export(&flags.run, &flags.suite)?;
    print(|out| out.write_all(file.as_bytes()))?;
    let (tests, faults) = (counted(tests, "test"), counted(faults, "fault"));
    let needs = needs.map(|needs| format!("; {needs}")).unwrap_or_default();
    let _ = writeln!(
        io::stderr(),
        "{tests}, which found {found} of {faults}{needs}"
    );
    Ok(())
}
