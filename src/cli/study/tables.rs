//! A study's results, as a person reads them in a terminal.

use std::io::{self, Write};
use std::path::Path;

use crate::analysis::study::Study;
use crate::analysis::study::compare::{Comparison, RANDOM};
use crate::cli::escape;
use crate::domain::text::counted;
use crate::report::answer::Answer;
use crate::report::comparisons::{explanation, shown};
use crate::report::group::Group;

pub fn write(
    study: &Study,
    comparisons: &[Comparison],
    folder: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    escape::write(out, |out| results(study, comparisons, folder, out))
}

fn results(
    study: &Study,
    comparisons: &[Comparison],
    folder: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    for group in Group::of_study(study) {
        let (subjects, seeds) = (
            counted(group.subjects.len(), "subject"),
            counted(study.record.design.seeds.len(), "seed"),
        );
        writeln!(
            out,
            "{}: {subjects}, {seeds}\n{}\n",
            group.titled(&study.record.design.name),
            Answer::of(&group).sentence
        )?;
        let suites = group.suites_table();
        if !suites.rows.is_empty() {
            writeln!(
                out,
                "{suites}\n\nSummed over the subjects, and averaged over the seeds.\n"
            )?;
        }
        let is_overall = |own: &&Comparison| {
            own.setting == group.setting && own.app.is_some() == (group.subjects.len() == 1)
        };
        let controls: Vec<&Comparison> = comparisons
            .iter()
            .filter(is_overall)
            .filter(|own| own.against == RANDOM)
            .collect();
        if !controls.is_empty() {
            writeln!(
                out,
                "{}\n\n{}\n",
                shown(&controls),
                explanation(&controls).join("\n")
            )?;
        }
    }
    writeln!(
        out,
        "Results are in {}; start with report.html.",
        folder.display()
    )
}
