//! A report in the schema of Stryker's mutation-testing-elements.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use super::report::{Mutant, Outcome, Report, error};
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::domain::file_name;

const FIRST_KILLS: &str = "it holds only the first test that killed each mutant, which is no matrix. Run Stryker again with `disableBail` (`disable-bail` in Stryker.NET), or seed without --first-kill";
const UNSURE: &str = "The report does not say that every test was run on every mutant (`disableBail`). If the tool stopped at a failure, the matrix has gaps.";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    files: BTreeMap<String, File>,
    #[serde(default)]
    test_files: BTreeMap<String, TestFile>,
    /// In a form of each tool's own.
    #[serde(default)]
    config: serde_json::Value,
}

#[derive(Deserialize)]
struct File {
    mutants: Vec<WrittenMutant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WrittenMutant {
    id: String,
    mutator_name: String,
    replacement: Option<String>,
    location: Location,
    status: String,
    killed_by: Option<Vec<String>>,
    covered_by: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Location {
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
}

#[derive(Deserialize)]
struct TestFile {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    id: String,
    name: String,
}

pub fn read(text: &str, path: &Path) -> Result<Report> {
    let written: Written = serde_json::from_str(text).map_err(|why| {
        error(
            path,
            format!("this is not a report in Stryker's schema: {why}"),
        )
    })?;
    let mutants = || {
        (written.files.iter())
            .flat_map(|(file, own)| own.mutants.iter().map(move |own| (file, own)))
    };
    let (tests, names) = tests(&written, mutants().map(|(_, own)| own));
    let count = |tests: &Option<Vec<String>>| tests.as_ref().map(Vec::len);
    let has_several_killers = mutants().any(|(_, own)| count(&own.killed_by) > Some(1));
    let could_have = mutants().any(|(_, own)| {
        count(&own.killed_by) == Some(1) && count(&own.covered_by).unwrap_or(tests.len()) > 1
    });
    let caveats = match written.config["disableBail"].as_bool() {
        Some(true) => Vec::new(),
        None if has_several_killers || !could_have => vec![UNSURE.to_owned()],
        _ => return Err(error(path, FIRST_KILLS)),
    };
    let are_ids_unique = mutants().map(|(_, own)| &own.id).all_unique();
    let mutant = |(file, own): (&String, &WrittenMutant)| Mutant {
        fault: Fault::unseeded(
            if are_ids_unique {
                own.id.clone()
            } else {
                format!("{file}#{}", own.id)
            },
            file.clone(),
            own.location.start.line,
            own.mutator_name.clone(),
            own.replacement.clone().unwrap_or_default(),
        ),
        result: match &*own.status {
            "Survived" => Outcome::Survived,
            "NoCoverage" => Outcome::Unreached,
            _ => Outcome::Other,
        },
        killers: (own.killed_by.iter().flatten())
            .filter(|_| matches!(&*own.status, "Killed" | "Timeout"))
            .map(|id| tests[names[id.as_str()]].clone())
            .collect(),
        status: own.status.clone(),
    };
    Ok(Report {
        mutants: mutants().map(mutant).collect(),
        tests,
        caveats,
    })
}

/// A unique name for each test, and the position of each id. A test that `testFiles` lacks is called by its id.
fn tests<'a>(
    written: &'a Written,
    mutants: impl Iterator<Item = &'a WrittenMutant>,
) -> (Vec<String>, HashMap<&'a str, usize>) {
    let defined = (written.test_files.iter()).flat_map(|(file, own)| {
        own.tests
            .iter()
            .map(move |test| (&*test.id, &**file, &*test.name))
    });
    let uses = defined.clone().map(|(.., name)| name).counts();
    let mentioned = mutants.flat_map(|own| own.killed_by.iter().chain(&own.covered_by).flatten());
    let (mut names, mut positions, mut taken) = (Vec::new(), HashMap::new(), HashSet::new());
    for (id, file, name) in defined.chain(mentioned.map(|id| (&**id, "", &**id))) {
        positions.entry(id).or_insert_with(|| {
            let name = match uses.get(name) {
                Some(2..) => format!("{file}: {}", name.trim()),
                _ => name.trim().to_owned(),
            };
            let name = file_name::unused(name, |own| taken.contains(own));
            taken.insert(name.clone());
            names.push(name);
            names.len() - 1
        });
    }
    (names, positions)
}
