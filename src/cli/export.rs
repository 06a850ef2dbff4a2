//! `seed export`: a suite of a finished run as a Rust test file.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::print;
use crate::domain::error::{Error, Result};
use crate::domain::text;
use crate::domain::text::counted;
use crate::lang::rust::export;
use crate::{analysis, store};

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
    let (run, shown) = (store::load(&flags.run)?, flags.run.display());
    if run.oracle == store::Oracle::Imported {
        return Err(Error::Input(format!(
            "{shown} was made from a matrix, which does not say how a test is run"
        )));
    } else if run.pool.units.is_empty() {
        return Err(Error::Input(format!(
            "the pool of {shown} is the subject's own tests, which exist already. `seed init` drafts a unit, whose suites can be exported"
        )));
    } else if run.first_kill {
        return Err(Error::Input(format!(
            "{shown} has no suites; run seed into it without --first-kill"
        )));
    }
    let analysis = analysis::compare_suites(&run, &analysis::OutputClasses::of(&run.pool));
    let wanted = flags.suite.to_lowercase();
    let Some(suite) = analysis.suites.iter().find(|suite| suite.suite == wanted) else {
        let mut names = analysis.suites.iter().map(|suite| suite.suite.as_str());
        let cause = match analysis
            .inapplicable
            .iter()
            .find(|suite| suite.suite == wanted)
        {
            Some(suite) => format!(", since {}.", suite.reason),
            None if wanted.ends_with("-way") => {
                "; --strength adds such suites to a run.".to_owned()
            }
            None => format!(".{}", text::suggestion(&wanted, names.clone())),
        };
        return Err(Error::Input(format!(
            "{shown} has no suite `{wanted}`{cause} It has: {}",
            names.join(", ")
        )));
    };
    let file = export::test_file(&run, &suite.suite, &suite.chosen)?;
    print(|out| out.write_all(file.as_bytes()))?;
    let needs = if run.pool.masks.is_empty() {
        ""
    } else {
        "; their masks need `cargo add --dev regex`"
    };
    let (tests, faults) = (
        counted(suite.tests, "test"),
        counted(run.faults.len(), "fault"),
    );
    let _ = writeln!(
        io::stderr(),
        "{tests}, which found {} of {faults}{needs}",
        suite.found
    );
    Ok(())
}
