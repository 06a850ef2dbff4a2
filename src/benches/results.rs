//! Reads a run's folder, as a user's script would.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::Result;

#[derive(Deserialize)]
pub struct Fault {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub status: String,
    pub how: String,
    pub class: Option<u8>,

    #[serde(default)]
    pub equivalent: String,
    #[serde(default)]
    pub suggested_test: String,
}

pub fn faults(run: &Path) -> Result<Vec<Fault>> {
    Ok(csv::Reader::from_path(run.join("faults.csv"))?
        .deserialize()
        .collect::<csv::Result<_>>()?)
}

/// How many of them some test runs.
pub fn reached(faults: &[Fault]) -> usize {
    faults
        .iter()
        .filter(|fault| fault.status != "unreached")
        .count()
}

pub fn print_verdicts_header(reference: &str) {
    println!(
        "| Project | Faults | Detected | Equal to `patch` and {reference} | Others |\n|---|---|---|---|---|"
    );
}

pub fn print_verdicts(project: &str, faults: &[Fault], differing: &[String]) {
    let detected = faults
        .iter()
        .filter(|fault| fault.status == "detected")
        .count();
    let (all, equal) = (faults.len(), faults.len() - differing.len());
    println!(
        "| {project} | {all} | {detected} | {equal} | {} |",
        differing.join(", ")
    );
}

pub fn summary(run: &Path) -> Result<serde_json::Value> {
    Ok(serde_json::from_slice(&std::fs::read(
        run.join("summary.json"),
    )?)?)
}

/// For each fault of `second`, the tests whose cells differ in `first`; if any do.
pub fn differing_cells(first: &Path, second: &Path) -> Result<BTreeMap<String, Vec<String>>> {
    let [mut first, mut second] =
        [first, second].map(|run| csv::Reader::from_path(run.join("matrix.csv")));
    let (first, second) = (
        first.as_mut().map_err(|e| e.to_string())?,
        second.as_mut().map_err(|e| e.to_string())?,
    );
    let (all, ids) = (first.headers()?.clone(), second.headers()?.clone());
    let column = |id| {
        all.iter()
            .position(|known| known == id)
            .ok_or(format!("only one run has {id}"))
    };
    let columns = ids
        .iter()
        .map(column)
        .collect::<std::result::Result<Vec<_>, _>>()?;
    let mut differing = BTreeMap::<String, Vec<String>>::new();
    for (a, b) in first.records().zip(second.records()) {
        let (a, b) = (a?, b?);
        for at in (0..ids.len()).filter(|&at| a[columns[at]] != b[at]) {
            differing
                .entry(ids[at].to_owned())
                .or_default()
                .push(b[0].to_owned());
        }
    }
    Ok(differing)
}
