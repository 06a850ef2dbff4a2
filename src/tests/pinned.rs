//! Plans, ids, tables and stored files must stay as the first release wrote them.
//!
//! A pin holds each column of each table, each key of each JSON file, and each diff. A later version
//! may add to them. `PIN_WITH=path/to/seed` runs that program instead, and writes the pins from it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::{Project, snapshot};

pub const VARIABLE: &str = "PIN_WITH";
/// A longer value is pinned by its hash.
const LONGEST_VALUE: usize = 300;
/// The first three depend on the machine's toolchain. A cached verdict lists the functions that ran
/// while it was reached, which depends on how the workers took turns.
const UNPINNED_KEYS: [&str; 4] = ["toolchain", "skeleton", "tool", "verdicts"];

type Pin = BTreeMap<String, String>;

impl Project {
    /// Compares the folder `out` with the pin of this name.
    #[track_caller]
    pub fn assert_pinned(&self, name: &str) {
        let pins = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/pinned");
        let (path, found) = (pins.join(format!("{name}.json")), pin(&self.path("out")));
        if std::env::var_os(VARIABLE).is_some() {
            fs::write(&path, serde_json::to_string_pretty(&found).unwrap() + "\n").unwrap();
        }
        let pinned: Pin = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let differing: Vec<_> = pinned
            .iter()
            .map(|(part, value)| (part, value, found.get(part)))
            .filter(|(_, pinned, found)| Some(*pinned) != *found)
            .collect();
        assert!(!pinned.is_empty() && differing.is_empty(), "{differing:#?}");
    }
}

fn pin(out: &Path) -> Pin {
    let mut pin = Pin::new();
    for file in snapshot(out).into_keys() {
        let text = fs::read_to_string(out.join(&file)).unwrap();
        let parts = match file.extension().and_then(|ending| ending.to_str()) {
            Some("csv") => columns(&text),
            Some("json") => keys(&text),
            Some("diff") if file.starts_with("diffs") => vec![(String::new(), text)],
            _ => Vec::new(),
        };
        for (part, mut value) in parts {
            if value.len() > LONGEST_VALUE {
                value = blake3::hash(value.as_bytes()).to_hex()[..16].to_owned();
            }
            pin.insert(format!("{} {part}", file.display()), value);
        }
    }
    pin
}

fn columns(table: &str) -> Vec<(String, String)> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let header = reader.headers().unwrap().clone();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let cells = |at: usize| Vec::from_iter(rows.iter().map(|row| &row[at])).join("|");
    let named = header.iter().enumerate();
    named.map(|(at, name)| (name.into(), cells(at))).collect()
}

fn keys(json: &str) -> Vec<(String, String)> {
    let json: serde_json::Value = serde_json::from_str(json).unwrap();
    let entries = json.as_object().into_iter().flatten();
    entries
        .filter(|(key, _)| !UNPINNED_KEYS.contains(&key.as_str()))
        .map(|(key, value)| (key.clone(), value.to_string()))
        .collect()
}

#[test]
#[ignore = "slow"]
fn the_built_in_subjects_give_their_pinned_results() {
    for app in [
        "registrar",
        "terpcalc",
        "terppaint",
        "terppresent",
        "terpspreadsheet",
        "terpword",
    ] {
        let project = Project::of(&[]);
        project
            .seed(&format!("--app {app} --count 20 --out out"))
            .ok();
        project.assert_pinned(app);
    }
}
