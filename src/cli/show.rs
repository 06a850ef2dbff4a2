//! `seed show`: one fault of a finished run.

use std::io::{self, Write};
use std::path::PathBuf;

use super::arguments::Show;
use super::{escape, print};
use crate::analysis::{self, OutputClasses, Suite, strength};
use crate::domain::error::{Cause, Result};
use crate::domain::fault::Fault;
use crate::domain::test_set::TestSet;
use crate::domain::text::counted;
use crate::domain::text::percent;
use crate::domain::verdict::Status;
use crate::domain::{fault, text};
use crate::report::table::{Table, row};
use crate::report::{diff, tables};
use crate::store;
use crate::store::{Judged, Oracle, Run, Unbuilt};

const TESTS_SHOWN: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error("{cause}.{suggestion} The ids are in {}", run.join("faults.csv").display())]
struct UnknownFault {
    cause: String,
    suggestion: String,
    run: PathBuf,
}

impl Cause for UnknownFault {}

pub fn run(show: &Show) -> Result<()> {
    let run = store::load(&show.run)?;
    let position = find(&run, show)?;
    if let Some(at) = position.checked_sub(run.faults.len()) {
        let Unbuilt { fault, message } = &run.unbuilt[at];
        let diff = diff::of(fault, &run.sources);
        let text = format!(
            "{} does not build, and is not scored\n\n{diff}\n{message}",
            fault.id
        );
        return print(|out| writeln!(out, "{}", escape::lines(&text)));
    }
    let suites = analysis::compare_suites(&run, &OutputClasses::of(&run.pool)).suites;
    print(|out| escape::write(out, |out| describe(&run, position, &suites, out)))
}

/// The position of the fault that was asked for, among the judged faults and then the unbuilt ones.
fn find(run: &Run, show: &Show) -> Result<usize> {
    let unbuilt = run.unbuilt.iter().map(|unbuilt| &unbuilt.fault);
    let faults: Vec<&Fault> = run
        .faults
        .iter()
        .map(|judged| &judged.fault)
        .chain(unbuilt)
        .collect();
    fault::find(&show.fault, &faults).map_err(|cause| {
        let ids = faults.iter().map(|fault| fault.id.as_str());
        UnknownFault {
            cause,
            suggestion: text::suggestion(&show.fault, ids),
            run: show.run.clone(),
        }
        .into()
    })
}

fn describe(run: &Run, position: usize, suites: &[Suite], out: &mut dyn Write) -> io::Result<()> {
    let Judged { fault, verdict } = &run.faults[position];
    let class = fault.class.map_or(format!("a {}", fault.kind()), |class| {
        format!("class {} ({})", class.number(), class.name())
    });
    let place = fault.place();
    match run.oracle {
        Oracle::Seeded => writeln!(
            out,
            "{}: {class} at {place}, {}\n\n{}",
            fault.id,
            verdict.status,
            diff::of(fault, &run.sources)
        )?,
        Oracle::Errors => writeln!(
            out,
            "{}: {} at {place}\n\n{}\n",
            fault.id, place.original, place.edit.replacement
        )?,
        Oracle::Imported => writeln!(out, "{}: {}\n", fault.id, verdict.status)?,
    }
    let triage = run.triage_of(fault);
    if triage.is_equivalent {
        writeln!(out, "It is proved equivalent: no test can reveal it.")?;
    }
    if let Some(label) = &triage.label {
        writeln!(out, "Such a fault rarely deserves a test: {label}.")?;
    }
    if let Some(test) = &triage.test {
        writeln!(
            out,
            "`seed suggest` has written a test that reveals it: {test}."
        )?;
    }
    let outside = suites
        .iter()
        .filter(|suite| (suite.given.as_ref()).is_some_and(|given| given.revealing[position] > 0));
    for suite in outside {
        writeln!(
            out,
            "Suite {} reveals it with a test from outside the pool.",
            suite.suite
        )?;
    }
    let (pool, how) = (counted(run.pool.tests.len(), "test"), tables::how(verdict));
    let how = if how.is_empty() {
        how
    } else {
        format!(" ({how})")
    };
    match (verdict.status, &verdict.reaching) {
        (Status::Unreached, _) => {
            return writeln!(out, "No test runs this code.");
        }
        (Status::Survived, None) => {
            return writeln!(out, "No test reveals it. Which tests run it is not known.");
        }
        (Status::Survived, Some(reaching)) => {
            writeln!(
                out,
                "No test notices this change. Its code is run by {} of {pool}:",
                reaching.len()
            )?;
            return write_tests(run, reaching, out);
        }
        (Status::Detected, _) if run.first_kill => writeln!(out, "First revealed{how} by:")?,
        (Status::Detected, _) => writeln!(
            out,
            "Revealed{how} by {} of {pool}:",
            verdict.revealing.len()
        )?,
    }
    write_tests(run, &verdict.revealing, out)?;
    if suites.len() < 2 {
        return Ok(());
    }
    write_strength(run, &verdict.revealing, suites, out)?;
    let mut table = Table::new("suite, result, why", []);
    for suite in suites {
        let prospect = suite.prospects[position];
        let chance = percent(prospect.chance);
        let running = verdict.reaching.as_ref().map(|tests| {
            suite
                .chosen
                .iter()
                .filter(|&&test| tests.contains(test as usize))
                .count()
        });
        let why = match running {
            _ if suite.given.is_some() && prospect.is_found => {
                "one of its tests reveals it".to_owned()
            }
            _ if suite.given.is_some() => "none of its tests reveals it".to_owned(),
            _ if prospect.is_consistent => "every such suite finds it".to_owned(),
            _ if prospect.is_found && suite.consistent.is_none() => {
                format!("{chance} of the suites tried find it")
            }
            _ if prospect.is_found => format!("by luck: {chance} of such suites find it"),
            Some(0) => format!("none of its tests runs this code; {chance} of such suites find it"),
            Some(count) => format!(
                "run by {}, with no change in output; {chance} of such suites find it",
                counted(count, "test")
            ),
            None => format!("it has no revealing test; {chance} of such suites have one"),
        };
        table.rows.push(row![
            suite.suite,
            if prospect.is_found { "found" } else { "missed" },
            why
        ]);
    }
    writeln!(out, "\n{table}")
}

fn write_strength(
    run: &Run,
    revealing: &TestSet,
    suites: &[Suite],
    out: &mut dyn Write,
) -> io::Result<()> {
    let strengths = strength::of(&run.pool, &[revealing]);
    match (&strengths.of_fault[0], strengths.stopped_at) {
        _ if run.pool.units.is_empty() => Ok(()),
        (Some(found), _) => {
            let count = found.values.len();
            writeln!(
                out,
                "\nIts strength is {count}: every row of `{}` with {} reveals it.",
                found.unit,
                found.tuple()
            )?;
            let pairwise = suites
                .iter()
                .find(|suite| suite.suite == analysis::t_way(2));
            match pairwise
                .iter()
                .flat_map(|suite| &suite.chosen)
                .any(|&test| revealing.contains(test as usize))
            {
                _ if count <= 2 => Ok(()),
                true => writeln!(
                    out,
                    "No pair of values is enough, so only a {count}-way suite is sure to have such a row."
                ),
                false => writeln!(
                    out,
                    "Pairwise missed it since no pair of values is enough; a {count}-way suite would find it."
                ),
            }
        }
        (None, Some(last)) => writeln!(
            out,
            "\nIts strength is above {last}; the model is too wide to look further."
        ),
        (None, None) => writeln!(
            out,
            "\nIt has no strength: no combination of ordinary (not error) values always reveals it."
        ),
    }
}

fn write_tests(run: &Run, tests: &TestSet, out: &mut dyn Write) -> io::Result<()> {
    for test in tests.iter().take(TESTS_SHOWN) {
        let values = run
            .pool
            .values(test)
            .into_iter()
            .map(|(name, value)| format!("  {name}={value:?}"));
        writeln!(
            out,
            "  {}{}",
            run.pool.tests[test].name,
            values.collect::<String>()
        )?;
    }
    match tests.len().saturating_sub(TESTS_SHOWN) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more"),
    }
}
