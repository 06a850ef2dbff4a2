//! PIT's `mutations.xml`, as its `XMLReportListener` writes it with `fullMutationMatrix`.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use roxmltree::{Document, Node};

use super::report::{Mutant, Outcome, Report, error};
use crate::domain::error::Result;
use crate::domain::fault::{Fault, Ids};

const FIRST_KILLS: &str = "it holds only the first test that killed each mutant, which is no matrix. Run PIT again with `fullMutationMatrix` set to true, and XML among its `outputFormats`";
const POOL: &str = "PIT names only the tests that run some mutant, so the pool lacks any others.";
/// Together these tell one mutant from another, and put them in order.
const IDENTITY: [&str; 5] = [
    "mutatedClass",
    "mutatedMethod",
    "methodDescription",
    "mutator",
    "index",
];

/// Later versions put `index` inside `indexes`.
fn text<'a>(mutation: Node<'a, '_>, tag: &str) -> Option<&'a str> {
    let found = mutation.descendants().find(|node| node.has_tag_name(tag))?;
    Some(found.text().unwrap_or_default().trim())
}

fn tests<'a>(mutation: Node<'a, '_>, tag: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let names = text(mutation, tag).unwrap_or_default().split('|');
    names.map(str::trim).filter(|name| !name.is_empty())
}

pub fn read(xml: &str, path: &Path) -> Result<Report> {
    let not_pits = |why: &dyn ToString| {
        error(
            path,
            format!("this is not PIT's mutations.xml: {}", why.to_string()),
        )
    };
    let document = Document::parse(xml).map_err(|why| not_pits(&why))?;
    let root = document.root_element();
    if !root.has_tag_name("mutations") {
        return Err(not_pits(&"its first element is not <mutations>"));
    }
    let identity = |mutation| IDENTITY.map(|tag| text(mutation, tag).unwrap_or_default());
    let line = |mutation| {
        text(mutation, "lineNumber")
            .and_then(|line| line.parse().ok())
            .unwrap_or(0)
    };
    // PIT writes them in the order in which its threads finish.
    let mutations = (root.children().filter(|node| node.has_tag_name("mutation")))
        .sorted_by_cached_key(|&own| (identity(own)[0], line(own), identity(own)));
    let (mut report, mut names, mut ids) = (Report::default(), BTreeSet::new(), Ids::default());
    for mutation in mutations {
        if text(mutation, "killingTests").is_none() {
            return Err(error(path, FIRST_KILLS));
        }
        let lists = ["killingTests", "succeedingTests", "coveringTests"];
        names.extend(lists.into_iter().flat_map(|tag| tests(mutation, tag)));
        let field = |tag| text(mutation, tag).unwrap_or_default();
        let folders = field("mutatedClass").split('.').dropping_back(1);
        let status = mutation.attribute("status").unwrap_or_default();
        report.mutants.push(Mutant {
            fault: Fault::unseeded(
                ids.next("pit", &identity(mutation)),
                folders.chain([field("sourceFile")]).join("/"),
                line(mutation),
                field("mutator")
                    .rsplit('.')
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
                field("description").to_owned(),
            ),
            status: status.to_owned(),
            result: match status {
                "SURVIVED" => Outcome::Survived,
                "NO_COVERAGE" => Outcome::Unreached,
                _ => Outcome::Other,
            },
            // After a time-out or a crash, the later tests were never run.
            killers: (tests(mutation, "killingTests").filter(|_| status == "KILLED"))
                .map(str::to_owned)
                .collect(),
        });
    }
    report.tests = names.into_iter().map(str::to_owned).collect();
    report.caveats.push(POOL.to_owned());
    Ok(report)
}
