//! The user's own test command as the pool: one row for its exit status, or a row for each test
//! in the JUnit XML that it writes.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use globset::Glob;

use crate::domain::error::{At, Error, Result};
use crate::judge::observation::{Ending, Observation};
use crate::judge::worker::{Conditions, TestLimits, Worker};
use crate::os::CommandSpec;
use crate::subject::config::TestCommand;
use crate::subject::files_matching;
use crate::subject::workdir::Workdir;

/// The name and unit of the one row that stands for the exit status.
const WHOLE: &str = "test";

pub struct Tester {
    launch: CommandSpec,
    junit: Option<Glob>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reported {
    pub unit: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Passed,
    Failed,
    Skipped,
}

type Marks = BTreeMap<Reported, Mark>;

impl Tester {
    pub fn new(workdir: &Workdir, command: &TestCommand) -> Tester {
        Tester {
            launch: workdir.command(&command.words),
            junit: command.junit.clone(),
        }
    }

    /// `workdir` holds the original.
    pub fn discover(&self, worker: &Worker) -> Result<Vec<Reported>> {
        let Some(junit) = &self.junit else {
            return Ok(vec![Reported {
                unit: WHOLE.into(),
                name: WHOLE.into(),
            }]);
        };
        let (seen, marks) = self.run(worker, TestLimits::ON_THE_ORIGINAL, Conditions::default())?;
        match marks.map_err(Error::Subject)? {
            marks if marks.is_empty() => Err(Error::Subject(format!(
                "the `test` command reported no test in `{junit}`, with no fault in the subject. It printed:\n{}",
                seen.remarks
            ))),
            marks => Ok(marks
                .into_iter()
                .filter(|(_, mark)| *mark != Mark::Skipped)
                .map(|(test, _)| test)
                .collect()),
        }
    }

    /// One run of the command gives an observation of each of the tests.
    pub fn observe(
        &self,
        worker: &Worker,
        tests: &[&Reported],
        allowance: TestLimits,
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let (whole, marks) = self.run(worker, allowance, conditions)?;
        if self.junit.is_none() {
            return Ok(vec![whole]);
        }
        // A report that was cut short tells nothing.
        let marks = marks.unwrap_or_default();
        let is_explained = match whole.ending {
            Ending::Normal => true,
            Ending::Failed => marks.values().any(|mark| *mark == Mark::Failed),
            _ => false,
        };
        let observation = |test: &&Reported| {
            let ending = match (marks.get(test), whole.ending) {
                (Some(Mark::Failed), _) => Ending::Failed,
                (Some(_), _) if is_explained => Ending::Normal,
                (_, Ending::Normal | Ending::Failed) => Ending::Crashed,
                (_, stopped) => stopped,
            };
            let remarks = if ending == Ending::Normal {
                String::new()
            } else {
                whole.remarks.clone()
            };
            Observation {
                time: whole.time,
                memory: whole.memory,
                remarks,
                ..Observation::new(ending)
            }
        };
        Ok(tests.iter().map(observation).collect())
    }

    fn run(
        &self,
        worker: &Worker,
        allowance: TestLimits,
        conditions: Conditions,
    ) -> Result<(Observation, std::result::Result<Marks, String>)> {
        for stale in self.reports() {
            fs::remove_file(&stale).at(&stale)?;
        }
        let whole = worker.run(self.launch.clone(), allowance, conditions, |finished| {
            Observation::of_test(&finished, false)
        })?;
        let mut marks = Marks::new();
        let read = self.reports().iter().try_for_each(|report| {
            let name = report
                .strip_prefix(&self.launch.dir)
                .unwrap_or(report)
                .display();
            let bytes = fs::read(report).unwrap_or_default();
            read_report(&encoding_rs::UTF_8.decode(&bytes).0, &mut marks)
                .map_err(|why| format!("{name} is not JUnit XML: {why}"))
        });
        Ok((whole, read.map(|()| marks)))
    }

    fn reports(&self) -> Vec<PathBuf> {
        self.junit
            .iter()
            .flat_map(|junit| files_matching(&self.launch.dir, junit))
            .collect()
    }
}

fn read_report(xml: &str, marks: &mut Marks) -> std::result::Result<(), roxmltree::Error> {
    let document = roxmltree::Document::parse(xml)?;
    for case in document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
    {
        let suite = case.parent().and_then(|suite| suite.attribute("name"));
        let unit = case
            .attribute("classname")
            .filter(|name| !name.is_empty())
            .or(suite)
            .unwrap_or(WHOLE);
        let name = format!("{unit}.{}", case.attribute("name").unwrap_or_default());
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        let mark = match (has("failure") || has("error"), has("skipped")) {
            (true, _) => Mark::Failed,
            (_, true) => Mark::Skipped,
            _ => Mark::Passed,
        };
        // Tests of one name may come in any order, so they make one row.
        let known = marks
            .entry(Reported {
                unit: unit.to_owned(),
                name,
            })
            .or_insert(mark);
        if mark == Mark::Failed || *known == Mark::Skipped {
            *known = mark;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_or_an_error_fails_its_row() {
        let xml = r#"<testsuites><testsuite name="s">
            <testcase classname="A" name="x &amp; y"><system-out>failure</system-out></testcase>
            <testcase classname="A" name="twice"><error/></testcase><testcase classname="A" name="twice"/>
            <testcase name="off"><skipped/></testcase><testcase name="red"><failure/></testcase>
        </testsuite></testsuites>"#;
        let mut marks = Marks::new();
        read_report(xml, &mut marks).unwrap();
        let rows: Vec<_> = marks
            .iter()
            .map(|(test, mark)| (test.name.as_str(), *mark))
            .collect();
        assert_eq!(
            rows,
            [
                ("A.twice", Mark::Failed),
                ("A.x & y", Mark::Passed),
                ("s.off", Mark::Skipped),
                ("s.red", Mark::Failed)
            ]
        );
    }
}
