//! A suite as a parameterised test for JUnit 5, with the original's outputs as expectations. Values and
//! outputs go in as literals only.

use std::fmt::Write;

use itertools::Itertools;

use super::driver::{USUAL_IMPORTS, expression, literal};
use super::jdk::NAME;
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::template;
use crate::lang::exported_rows::{action, tests_by_unit};
use crate::store::{Pool, Run};

pub const NEEDS: &str = "name it SeedOutputsTest.java, and give the project junit-jupiter-params";
const VALUES: &str = include_str!("runtime/Values.java");
/// A method may not pass 64 KB, nor may a literal, in which a character takes up to six bytes.
const ROWS_IN_A_METHOD: usize = 100;
const LONGEST_LITERAL: usize = 10_000;

pub fn is_for(run: &Run) -> bool {
    run.toolchain.starts_with(NAME)
}

fn text(text: &str) -> String {
    let letters = Vec::from_iter(text.chars());
    let parts = letters
        .chunks(LONGEST_LITERAL)
        .map(|part| literal(&String::from_iter(part)));
    match letters.len() {
        0..=LONGEST_LITERAL => literal(text),
        _ => format!("String.join(\"\", {})", parts.format(", ")),
    }
}

/// None for a test that has no output, or would end the JVM.
fn row(pool: &Pool, action: &Action, test: usize) -> Option<String> {
    let values = Vec::from_iter(pool.values(test).into_iter().map(|(_, value)| value));
    let output = &pool.outputs[pool.tests[test].output?];
    let words = match action {
        Action::Command(words) => words
            .iter()
            .map(|word| text(&template::fill(word, &values, "")))
            .join(", "),
        _ if output.ending == "crash" => return None,
        _ => values.into_iter().map(text).join(", "),
    };
    let [name, ending, shown] = [
        &pool.tests[test].name,
        &output.ending,
        &*String::from_utf8_lossy(output.bytes()),
    ]
    .map(text);
    Some(format!(
        "            {{{name}, new String[] {{{words}}}, {ending}, {shown}}},\n"
    ))
}

/// `tests` are ascending positions in a pool of units.
pub fn test_file(run: &Run, suite: &str, tests: &[u32]) -> Result<String> {
    let (pool, mut methods) = (&run.pool, String::new());
    for (number, (unit, tests)) in (1..).zip(tests_by_unit(pool, tests)) {
        let action = action(unit)?;
        let (rows, mut sources) = (
            Vec::from_iter(tests.into_iter().filter_map(|test| row(pool, action, test))),
            Vec::new(),
        );
        for (part, rows) in (1..).zip(rows.chunks(ROWS_IN_A_METHOD)) {
            sources.push(format!("\"rows{number}_{part}\""));
            let _ = writeln!(
                methods,
                "    static Object[][] rows{number}_{part}() {{\n        return new Object[][] {{\n{}        }};\n    }}\n",
                rows.concat()
            );
        }
        let observed = match action {
            _ if rows.is_empty() => continue,
            Action::Call(pieces) => format!(
                "Values.observe(() -> ({}))",
                expression(pieces, &unit.frames)
            ),
            _ => "command(row)".to_owned(),
        };
        let name = unit
            .name
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let _ = writeln!(
            methods,
            "    @ParameterizedTest(name = \"{{0}}\")\n    @MethodSource({{{}}})\n    void test{number}_{name}(String name, String[] row, String ending, String output) throws Exception {{\n        check(ending, output, {observed});\n    }}\n",
            sources.join(", ")
        );
    }
    let (imports, values) = VALUES
        .split_once("\n\n")
        .and_then(|(_, rest)| rest.split_once("\n\n"))
        .unwrap_or_default();
    let values = values.replace("public final class", "static final class");
    let values = values
        .lines()
        .map(|line| format!("    {line}").trim_end().to_owned())
        .join("\n");
    Ok(format!(
        include_str!("export.java.in"),
        suite = suite,
        // Its name may hold what would end the comment.
        subject = literal(&run.subject).replace("\\u", "\\ u"),
        imports = format!("{}{USUAL_IMPORTS}{imports}", pool.imports),
        masks = pool.masks.iter().map(|mask| literal(mask)).join(", "),
        methods = methods,
        values = values,
    ))
}
