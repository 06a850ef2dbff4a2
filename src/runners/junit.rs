//! Reads JUnit XML reports, and says what they mean for each test of the pool.

use std::collections::{BTreeMap, HashSet};

use crate::judge::{Ending, TestCase};

/// The unit of a test that names none.
pub const NO_UNIT: &str = "test";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reported {
    pub unit: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Passed,
    Failed,
    Skipped,
}

pub type Marks = BTreeMap<Reported, Mark>;

/// Adds the results of one report.
pub fn read_report(xml: &str, marks: &mut Marks) -> Result<(), roxmltree::Error> {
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
            .unwrap_or(NO_UNIT);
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

/// How each of the tests that ran on the original ended in one run of the command, which itself ended
/// as `whole`. None for a test that was not run, or was run under another name.
pub fn endings(tests: &[TestCase], marks: &Marks, whole: Ending) -> Vec<Option<Ending>> {
    let failed = marks.iter().filter(|(_, mark)| **mark == Mark::Failed);
    let mut strays: HashSet<(&str, &str)> =
        failed.map(|(test, _)| (&*test.unit, &*test.name)).collect();
    let stopped = match whole {
        Ending::Normal => None,
        Ending::Failed => strays.is_empty().then_some(Ending::Crashed),
        other => Some(other),
    };
    let mut endings = Vec::new();
    for TestCase { unit, name, .. } in tests {
        strays.remove(&(unit, name));
        let reported = Reported {
            unit: unit.clone(),
            name: name.clone(),
        };
        endings.push(match marks.get(&reported) {
            Some(Mark::Failed) => Some(Ending::Failed),
            // Nothing shows which test stopped the command, so all did.
            _ if stopped.is_some() => stopped,
            Some(Mark::Passed) => Some(Ending::Normal),
            Some(Mark::Skipped) | None => None,
        });
    }
    // A failure under any other name is that of the set-up, the tear-down or a renamed test of its unit.
    let units: HashSet<&str> = strays.into_iter().map(|(unit, _)| unit).collect();
    for unit in &units {
        let own = Vec::from_iter((0..tests.len()).filter(|&test| tests[test].unit == *unit));
        blame(&mut endings, own);
    }
    if !units.is_empty() && !endings.contains(&Some(Ending::Failed)) {
        blame(&mut endings, (0..tests.len()).collect());
    }
    endings
}

/// Fails those of the tests that were not run or, if all were, all of them.
fn blame(endings: &mut [Option<Ending>], mut tests: Vec<usize>) {
    if tests.iter().any(|&test| endings[test].is_none()) {
        tests.retain(|&test| endings[test].is_none());
    }
    tests
        .into_iter()
        .for_each(|test| endings[test] = Some(Ending::Failed));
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

    /// Tests are written `unit.name`, with `!` after one that failed and `?` after one that was skipped.
    fn outcome(report: &str, whole: Ending) -> String {
        let reported = |word: &str| Reported {
            unit: word[..1].into(),
            name: word[..3].into(),
        };
        let mark = |word: &str| match &word[3..] {
            "!" => Mark::Failed,
            "?" => Mark::Skipped,
            _ => Mark::Passed,
        };
        let marks = report
            .split_whitespace()
            .map(|word| (reported(word), mark(word)));
        let tests = ["A.x", "A.y", "B.x"]
            .map(reported)
            .map(|Reported { unit, name }| TestCase {
                name,
                unit,
                row: None,
            });
        let letter = |ending| match ending {
            None => '-',
            Some(Ending::Normal) => '.',
            Some(Ending::Failed) => 'F',
            Some(Ending::Hung) => 'H',
            Some(_) => 'C',
        };
        endings(&tests, &marks.collect(), whole)
            .into_iter()
            .map(letter)
            .collect()
    }

    #[test]
    fn a_test_that_never_ran_reveals_nothing_and_no_failure_is_lost() {
        for (report, whole, expected) in [
            ("A.x A.y B.x", Ending::Normal, "..."),
            ("A.x! ", Ending::Failed, "F--"),
            ("A.x A.z B.x?", Ending::Normal, ".--"),
            ("A.x A.z! B.x", Ending::Failed, ".F."),
            ("A.x A.y A.z! B.x", Ending::Failed, "FF."),
            ("A.x A.y A.z! B.x", Ending::Normal, "FF."),
            ("A.x A.y B.x C.x!", Ending::Failed, "FFF"),
            ("A.x A.y C.x!", Ending::Failed, "..F"),
            ("A.x A.y! B.x C.x!", Ending::Failed, ".F."),
            ("A.x A.y B.x", Ending::Failed, "CCC"),
            ("A.x!", Ending::Hung, "FHH"),
        ] {
            assert_eq!(outcome(report, whole), expected, "{report}");
        }
    }
}
