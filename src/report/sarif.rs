//! `results.sarif`: the undetected faults in SARIF 2.1.0, which code scanning reads.

use std::collections::HashMap;
use std::io::{self, Write};

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{change, survivors};
use crate::domain::fault::{Class, Fault};
use crate::domain::text::Lines;
use crate::operators::OPERATORS;
use crate::store::{Judged, Run};

const TESTS_NAMED: usize = 3;
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'_')
    .remove(b'-');

pub fn write(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let faults = Vec::from_iter(survivors::undetected(run));
    let lines = HashMap::from_iter(
        run.sources
            .iter()
            .map(|(file, text)| (file, Lines::new(text))),
    );
    let kinds = faults.iter().map(|own| (own.fault.class, own.fault.kind()));
    let log = json!({
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "seed",
                "version": run.tool,
                "rules": Vec::from_iter(kinds.sorted().dedup().map(rule)),
            }},
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(faults.iter().map(|own| result(run, own, &lines))),
        }],
    });
    serde_json::to_writer_pretty(&mut *to, &log)?;
    writeln!(to)
}

fn rule((class, kind): (Option<Class>, &str)) -> Value {
    let operator = OPERATORS.iter().find(|own| Some(own.class) == class);
    let changes = operator.map_or(format!("what a {kind} says"), |own| own.changes.into());
    json!({
        "id": kind,
        "shortDescription": { "text": format!("No test detects a seeded fault ({kind})") },
        "fullDescription": { "text": format!("seed changed the code here ({changes}), and every test still passed.") },
        "help": { "text": "Add a test that fails with this change, or record it with `seed accept`." },
    })
}

fn result(run: &Run, judged: &Judged, lines: &HashMap<&String, Lines>) -> Value {
    let Judged { fault, verdict } = judged;
    let (place, triage) = (fault.place(), run.triage_of(fault));
    let text = format!(
        "Fault {} {}: {}; {}",
        fault.id,
        verdict.status,
        change::on_one_line(&place.original, &place.edit.replacement),
        survivors::remark(run, judged, TESTS_NAMED)
    );
    let is_minor = !run.is_open(judged) || triage.label.is_some();
    let mut result = json!({
        "ruleId": fault.kind(),
        "level": if is_minor { "note" } else { "warning" },
        "message": { "text": as_plain_text(&text) },
        "locations": [{ "physicalLocation": location(run, fault, &lines[&place.file]) }],
        "partialFingerprints": { "seedFaultId/v1": fault.id },
    });
    if let Some(reason) = run.acceptance(fault) {
        result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
    }
    result
}

fn location(run: &Run, fault: &Fault, lines: &Lines) -> Value {
    let (place, end) = (fault.place(), fault.place().edit.range.end);
    let path = std::path::Path::new(&run.folder).join(&place.file);
    json!({
        "artifactLocation": { "uri": utf8_percent_encode(&path.to_string_lossy(), ESCAPED_IN_PATHS).to_string() },
        "region": {
            "startLine": place.line,
            "startColumn": place.column.max(1),
            "endLine": lines.number(end),
            "endColumn": lines.column(end),
        },
    })
}

/// In a message, square brackets would make a link, and braces a placeholder.
fn as_plain_text(text: &str) -> String {
    let escapes = [
        ("\\", "\\\\"),
        ("[", "\\["),
        ("]", "\\]"),
        ("{", "{{"),
        ("}", "}}"),
    ];
    (escapes.iter()).fold(text.to_owned(), |text, (sign, escaped)| {
        text.replace(sign, escaped)
    })
}
