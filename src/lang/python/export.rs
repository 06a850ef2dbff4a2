//! A suite as a parametrised pytest file, with the original's outputs as expectations. Values and
//! outputs go in as literals only.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::Value;

use super::interpreter::NAME;
use super::runners::call;
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::template;
use crate::lang::exported_rows::{action, tests_by_unit};
use crate::store::Run;

const VALUES: &str = include_str!("runtime/_seed/values.py");

pub fn is_for(run: &Run) -> bool {
    run.toolchain.starts_with(NAME)
}

/// JSON's strings are Python's too.
fn literal(text: &str) -> String {
    Value::from(text).to_string()
}

fn list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!(
        "[{}]",
        texts
            .into_iter()
            .map(|text| literal(text.as_ref()))
            .join(", ")
    )
}

/// `tests` are ascending positions in a pool of units.
pub fn test_file(run: &Run, suite: &str, tests: &[u32]) -> Result<String> {
    let pool = &run.pool;
    let (_, values) = VALUES.split_once("\n\n").unwrap_or_default();
    let mut file = format!(
        "# The {suite} suite of {}, written by `seed export`. Each test expects what the program did when\n\
         # the suite was chosen, right or wrong. Save this file among the tests, as test_NAME.py.\n\n\
         {values}\n\n{}\nMASKS = {}\n",
        literal(&run.subject),
        include_str!("export.py.in"),
        list(&pool.masks),
    );
    for (number, (unit, tests)) in tests_by_unit(pool, tests).enumerate() {
        let action = action(unit)?;
        file += "\n\n@pytest.mark.parametrize(\n    (\"row\", \"ending\", \"output\"),\n    [\n";
        for test in tests {
            let values = pool
                .values(test)
                .into_iter()
                .map(|(_, value)| value)
                .collect_vec();
            let row = match action {
                Action::Command(words) => {
                    list(words.iter().map(|word| template::fill(word, &values, "")))
                }
                _ => list(values),
            };
            let Some(output) = pool.tests[test].output.map(|output| &pool.outputs[output]) else {
                continue;
            };
            let [ending, text, id] = [
                &output.ending,
                &*String::from_utf8_lossy(output.bytes()),
                &pool.tests[test].name,
            ]
            .map(literal);
            let ends_pytest = matches!(action, Action::Call(_)) && output.ending == "crash";
            let marks = if ends_pytest {
                ", marks=pytest.mark.skip(\"it ends its process\")"
            } else {
                ""
            };
            let _ = writeln!(
                file,
                "        pytest.param({row}, {ending}, {text}, id={id}{marks}),"
            );
        }
        let observed = match action {
            Action::Call(pieces) => {
                let (text, values) = call(pieces, &unit.frames);
                let value = |(at, name, kind): (usize, &str, Option<&str>)| {
                    format!(
                        "({at}, {}, {})",
                        literal(name),
                        kind.map_or("None".into(), literal)
                    )
                };
                format!(
                    "Call({}, [{}]).observe(row)",
                    literal(&text),
                    values.into_iter().map(value).join(", ")
                )
            }
            _ => "command(row)".to_owned(),
        };
        let name = unit
            .name
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let _ = writeln!(
            file,
            "    ],\n)\ndef test_{}_{name}(row: list[str], ending: str, output: str) -> None:\n    assert masked({observed}) == (ending, output)",
            number + 1
        );
    }
    Ok(file)
}
