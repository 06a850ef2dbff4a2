//! `seed accept`: records undetected faults as known.

use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::jobs::accept::{self, Outcome};

#[derive(Args)]
#[command(after_help = "\
Examples:
  seed accept reports/my-crate
  seed accept reports/my-crate rel-nbq71x --reason 'the same at the limit'
  seed --count all --baseline seed-baseline.toml")]
pub struct Accept {
    /// The run's folder
    run: PathBuf,
    /// Ids, or the starts of ids [default: every undetected fault]
    #[arg(value_name = "FAULT")]
    faults: Vec<String>,
    /// The file to add them to
    #[arg(long, value_name = "FILE", default_value = "seed-baseline.toml")]
    out: PathBuf,
    /// Why they need no test
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub fn run(flags: &Accept) -> Result<()> {
    let reason = flags.reason.as_deref().unwrap_or_default();
    let Outcome { added, known } = accept::accept(&flags.run, &flags.faults, reason, &flags.out)?;
    let (added, file) = (counted(added, "fault"), flags.out.display());
    print(|out| {
        write!(out, "Added {added} to {file}")?;
        if known > 0 {
            write!(out, ", which had {known} already")?;
        }
        writeln!(out, ". Commit it, and run with --baseline {file}")
    })
}
