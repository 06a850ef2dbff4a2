//! `mutation-report.json`, in the schema of Stryker's mutation-testing-elements.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::ser::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::domain::fault::Fault;
use crate::domain::test_set::TestSet;
use crate::domain::text::Lines;
use crate::domain::verdict::{How, Status, Verdict};
use crate::markers::lexer::with_line_feeds;
use crate::store::{Run, Unbuilt};

/// Serialises the report's `files` one by one, so that only one file's mutants are in memory at a
/// time.
struct Files<'a>(&'a Run);

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    schema_version: &'a str,
    thresholds: Value,
    framework: Value,
    config: Value,
    files: Files<'a>,
    test_files: BTreeMap<&'a str, Value>,
}

pub fn write(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let mut by_unit = BTreeMap::<&str, Vec<Value>>::new();
    for (id, test) in run
        .pool
        .tests
        .iter()
        .enumerate()
        .filter(|_| names_tests(run))
    {
        by_unit
            .entry(&test.unit)
            .or_default()
            .push(json!({ "id": id.to_string(), "name": test.name }));
    }
    let report = Report {
        schema_version: "2",
        thresholds: json!({ "high": 80, "low": 60 }),
        framework: json!({ "name": "seed", "version": run.tool }),
        config: json!({ "disableBail": !run.first_kill }),
        files: Files(run),
        test_files: by_unit
            .into_iter()
            .map(|(unit, tests)| (unit, json!({ "tests": tests })))
            .collect(),
    };
    Ok(serde_json::to_writer(to, &report)?)
}

/// Whether tests are listed under each fault. A model's thousands of rows would swamp a viewer.
fn names_tests(run: &Run) -> bool {
    run.pool.units.is_empty()
}

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let run = self.0;
        serializer.collect_map(run.sources.iter().map(|(file, text)| {
            let text = &*with_line_feeds(file, text);
            let lines = Lines::new(text);
            let is_here = |fault: &Fault| fault.place().file == *file;
            let judged = run.faults.iter().filter(|judged| is_here(&judged.fault));
            let judged = judged.map(|judged| with_verdict(mutant(&judged.fault, &lines), &judged.verdict, run));
            let unbuilt = run.unbuilt.iter().filter(|unbuilt| is_here(&unbuilt.fault)).map(|Unbuilt { fault, message }| {
                let mut mutant = mutant(fault, &lines);
                (mutant["status"], mutant["statusReason"]) = ("CompileError".into(), message.as_str().into());
                mutant
            });
            let language = match file.rsplit('.').next().unwrap_or_default() {
                "rs" => "rust",
                "py" => "python",
                "js" => "javascript",
                "ts" => "typescript",
                other => other,
            };
            let mutants: Vec<Value> = judged.chain(unbuilt).collect();
            (file, json!({ "language": language, "source": text.trim_start_matches('\u{feff}'), "mutants": mutants }))
        }))
    }
}

fn mutant(fault: &Fault, lines: &Lines) -> Value {
    let edit = &fault.place().edit;
    let position =
        |offset| json!({ "line": lines.number(offset), "column": lines.utf16_column(offset) });
    let mut mutant = json!({
        "id": fault.id,
        "mutatorName": fault.kind(),
        "replacement": edit.replacement,
        "location": { "start": position(edit.range.start), "end": position(edit.range.end) },
    });
    if fault.changes.len() > 1 {
        mutant["description"] = format!("the first of {} changes", fault.changes.len()).into();
    }
    mutant
}

fn with_verdict(mut mutant: Value, verdict: &Verdict, run: &Run) -> Value {
    mutant["status"] = Value::from(match verdict.status {
        Status::Detected if verdict.how.iter().all(|how| *how == How::Hang) => "Timeout",
        Status::Detected => "Killed",
        Status::Survived => "Survived",
        Status::Unreached => "NoCoverage",
    });
    if names_tests(run) {
        let ids = |tests: &TestSet| tests.iter().map(|test| test.to_string()).collect();
        mutant["killedBy"] = ids(&verdict.revealing);
        if let Some(reaching) = &verdict.reaching {
            mutant["coveredBy"] = ids(reaching);
        }
    }
    mutant
}
