//! A run's results, as a person reads them in a terminal: the answer on one screen, or with
//! `--verbose` every table.

mod details;
mod faults;
pub mod suites;
mod uniqueness;

use std::io::{self, Write};
use std::path::Path;

use super::prose::paragraph;
use super::{escape, invocation};
use crate::analysis::Analysis;
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::report::answer::{Answer, Finding};
use crate::report::group::Subject;
use crate::report::{coupling, score, survivors};
use crate::store::{Oracle, Run};

/// Undetected faults fill what the rest leaves of this many lines.
const SCREEN: usize = 30;

pub struct Results<'a> {
    pub run: &'a Run,
    pub analysis: &'a Analysis,
    pub folder: &'a Path,
    pub is_verbose: bool,
    /// This process's command line made the run. A stored run does not keep its flags.
    pub is_typed: bool,
}

impl Results<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (run, answer) = (self.run, Answer::of_run(self.run, self.analysis));
        let opening = section(|out| self.opening(&answer, out))?;
        let suites = section(|out| self.suites(out))?;
        let score = section(|out| self.score(out))?;
        let details = section(|out| self.details(out))?;
        let closing = section(|out| self.closing(&answer, out))?;
        let others = [&opening, &suites, &score, &details, &closing];
        let used: usize = others.iter().map(|text| text.lines().count()).sum();
        let gaps = [&suites, &details, &closing]
            .into_iter()
            .filter(|text| !text.is_empty());
        let room = SCREEN.saturating_sub(used + gaps.count() + 1);
        let faults = section(|out| faults::write(run, (!self.is_verbose).then_some(room), out))?;
        // Where no suites are compared, the undetected faults are the answer.
        let sections = match answer.finding {
            Finding::Score => [opening + &score, faults, suites, details, closing],
            _ => [opening, suites, score + &faults, details, closing],
        };
        let sections = Vec::from_iter(sections.into_iter().filter(|text| !text.is_empty()));
        out.write_all(escape::lines(&sections.join("\n")).as_bytes())
    }

    fn opening(&self, answer: &Answer, out: &mut dyn Write) -> io::Result<()> {
        let run = self.run;
        let (faults, tests) = (
            counted(run.faults.len(), "fault"),
            counted(run.pool.tests.len(), "test"),
        );
        writeln!(out, "{}: {faults}, {tests}, seed {}", run.subject, run.seed)?;
        sentences(answer, out)
    }

    fn suites(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.run.first_kill || self.run.faults.is_empty() {
            return Ok(());
        } else if self.is_verbose {
            suites::in_full(self.analysis, out)?;
        } else {
            suites::in_brief(self.analysis.suites.iter().map(suites::Row::from), out)?;
        }
        suites::sampling(self.run, self.is_verbose, out)
    }

    fn score(&self, out: &mut dyn Write) -> io::Result<()> {
        let detected = self.run.with_status(Status::Detected).count();
        let survived = self.run.faults.len() - detected;
        match (self.run.oracle, self.analysis.score) {
            (Oracle::Errors, _) => writeln!(
                out,
                "Nothing was seeded: these are the subject's own errors, by kind and place."
            )?,
            (Oracle::Imported, _) => {
                writeln!(out, "{detected} detected, {survived} revealed by no test")?
            }
            (Oracle::Seeded, None) => {}
            (Oracle::Seeded, Some(score)) => writeln!(out, "{}", score::line(self.run, score))?,
        }
        let coupling = coupling::sentence(&Subject::of_run("", self.run, self.analysis).alone());
        (score::remarks(self.run).chain(coupling)).try_for_each(|remark| paragraph(&remark, out))
    }

    fn details(&self, out: &mut dyn Write) -> io::Result<()> {
        let (run, analysis) = (self.run, self.analysis);
        if self.is_verbose && !run.faults.is_empty() {
            suites::at_equal_size(&Subject::of_run("", run, analysis).alone(), out)?;
            details::classes(run, analysis, out)?;
        }
        if self.is_verbose {
            uniqueness::write(run, analysis, out)?;
            details::redundancy(run, analysis, out)?;
        }
        details::audit(run, out)
    }

    fn closing(&self, answer: &Answer, out: &mut dyn Write) -> io::Result<()> {
        report(self.folder, self.is_verbose, out)?;
        let first = survivors::undetected(self.run).next();
        match (
            &answer.finding,
            answer.advice(),
            first.or(self.run.faults.first()),
        ) {
            (Finding::CannotTell { population }, ..) if self.is_typed => writeln!(
                out,
                "To compare the suites on all {}: {}",
                counted(*population, "fault"),
                invocation::with_all_faults()
            ),
            (_, Some(advice), _) => paragraph(&advice, out),
            (.., Some(judged)) => {
                let command = invocation::show(self.folder, &judged.fault.id);
                writeln!(out, "To see a fault: {command}")
            }
            _ => Ok(()),
        }
    }
}

pub fn sentences(answer: &Answer, out: &mut dyn Write) -> io::Result<()> {
    paragraph(&answer.sentence, out)?;
    (answer.sure.iter().chain(&answer.given)).try_for_each(|more| paragraph(more, out))
}

pub fn report(folder: &Path, is_verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let more = if is_verbose {
        ""
    } else {
        " (--verbose prints more here)"
    };
    writeln!(
        out,
        "Report: {}{more}",
        folder.join("report.html").display()
    )
}

/// What `write` writes, without blank lines at either end.
fn section(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<String> {
    let mut text = Vec::new();
    write(&mut text)?;
    Ok(match String::from_utf8_lossy(&text).trim_matches('\n') {
        "" => String::new(),
        text => format!("{text}\n"),
    })
}
