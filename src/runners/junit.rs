//! Reads JUnit XML reports.

use std::collections::BTreeMap;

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
