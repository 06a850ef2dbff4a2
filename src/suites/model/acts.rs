//! Reads the text format of NIST's ACTS: sections of parameters, relations, constraints and tests.

use super::columns::{Column, Declarations, Value};
use super::names::{excerpt, fold};
use super::{Group, Model, ModelError, formula, limits};

const SECTIONS: [&str; 5] = [
    "[System]",
    "[Parameter]",
    "[Relation]",
    "[Constraint]",
    "[Test Set]",
];
const TYPES: [&str; 6] = ["INT", "NUMBER", "RANGE", "ENUM", "BOOLEAN", "BOOL"];

pub fn read(text: &str) -> Result<Model, ModelError> {
    let [_, parameters, relations, constraints, tests] = sections(text)?;
    let mut declarations = Declarations::default();
    declarations.names.case_matters = true;
    for (line, text) in parameters {
        declarations.add(column(text, line)?)?;
    }
    let mut model = Model::default();
    for (line, text) in relations {
        model.groups.push(relation(text, line, &declarations)?);
    }
    for (line, text) in constraints {
        model.constraints.push(formula::acts(
            line,
            text,
            &declarations,
            &mut model.warnings,
        )?);
    }
    model.columns = declarations.columns;
    if !tests.is_empty() {
        // Empty lines stand in for the rest of the file, so that rows keep their numbers.
        let mut lines = vec![""; text.lines().count()];
        tests
            .iter()
            .for_each(|&(line, text)| lines[line - 1] = text);
        let (given, warnings) = model.read_rows(&lines.join("\n"))?;
        model.given = given;
        model.warnings.extend(warnings);
    }
    Ok(model)
}

/// The numbered lines of each of [`SECTIONS`], without comments.
fn sections(text: &str) -> Result<[Vec<(usize, &str)>; 5], ModelError> {
    let mut sections: [Vec<_>; 5] = Default::default();
    let mut current = 0;
    for (line, text) in (1..).zip(text.lines()) {
        let bare = text.trim();
        if bare.starts_with('[') && bare.ends_with(']') {
            current = SECTIONS
                .iter()
                .position(|name| fold(name) == fold(bare))
                .ok_or_else(|| {
                    let message = format!(
                        "`{}` is not a section; they are {}",
                        excerpt(bare),
                        SECTIONS.join(", ")
                    );
                    ModelError::at(line, message)
                })?;
        } else if !bare.is_empty() && !bare.starts_with("--") && !bare.starts_with('#') {
            sections[current].push((line, text));
        }
    }
    Ok(sections)
}

/// Reads `name (type) : value, value`.
fn column(text: &str, line: usize) -> Result<Column, ModelError> {
    let refuse = |cause: String| Err(ModelError::at(line, cause));
    let text = text.split(" -- ").next().unwrap_or(text);
    let Some((head, list)) = text
        .split_once(':')
        .filter(|(_, list)| !list.trim().is_empty())
    else {
        return refuse(format!(
            "`{}` is not an ACTS parameter; write `name (int) : 1, 2`",
            excerpt(text)
        ));
    };
    let typed = head
        .trim()
        .strip_suffix(')')
        .and_then(|head| head.rsplit_once('('));
    let (name, kind) = typed.map_or((head.trim(), "enum"), |(name, kind)| (name.trim(), kind));
    let Some(kind) = TYPES.iter().position(|known| *known == fold(kind)) else {
        return refuse(format!(
            "`{kind}` is not a type; choose int, enum or boolean"
        ));
    };
    let is_numeric = TYPES[..3].contains(&TYPES[kind]);
    if !list.contains(',') && list.trim().contains([';', '\t']) {
        return refuse("values are separated by semicolons or tabs here; use commas".to_owned());
    }
    let mut values = Vec::new();
    for item in list
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
    {
        match range(item).filter(|_| is_numeric) {
            Some(range) => values.extend(
                range
                    .take(limits::MAX_VALUES + 1)
                    .map(|n| Value::plain(&n.to_string())),
            ),
            None => values.push(Value::plain(item)),
        }
        limits::check_values(values.len(), name, line)?;
    }
    match values
        .iter()
        .find(|value| is_numeric && value.number.is_none())
    {
        Some(word) => refuse(format!(
            "`{}` is not a number; change it, or make `{name}` an enum",
            excerpt(word.text())
        )),
        None if values.is_empty() => refuse(format!("`{name}` has no values; list them")),
        None => Ok(Column::new(name, line, values)),
    }
}

/// Reads `[1..5]`, with or without the brackets.
fn range(item: &str) -> Option<impl Iterator<Item = i64>> {
    let (low, high) = item.trim_matches(['[', ']']).split_once("..")?;
    Some(low.trim().parse::<i64>().ok()?..=high.trim().parse().ok()?)
}

/// Reads `R1 : (a, b, c, 3)`.
fn relation(text: &str, line: usize, declarations: &Declarations) -> Result<Group, ModelError> {
    let inside = text
        .split_once('(')
        .and_then(|(_, rest)| rest.trim_end().strip_suffix(')'));
    let Some((members, strength)) = inside.and_then(|inside| inside.rsplit_once(',')) else {
        return Err(ModelError::at(
            line,
            "write a relation as `R1 : (a, b, c, 3)`, with its strength last",
        ));
    };
    let columns: Result<_, String> = members
        .split(',')
        .map(|name| declarations.find(name))
        .collect();
    let columns = columns.map_err(|cause| ModelError::at(line, cause))?;
    Group::new(
        columns,
        Some(limits::strength(strength, line)?),
        false,
        line,
    )
}

#[cfg(test)]
mod tests {
    use crate::suites::model::UNSET;
    use crate::suites::model::testing::{assert_refused, model, rows};

    const HEAD: &str = "[System]\nName: demo\n[Parameter]\n-- a note\nsize (int) : [1..3]\nos (enum): mac, win\non (boolean): TRUE, FALSE\n";

    fn with(constraints: &str) -> Vec<String> {
        rows(&format!("{HEAD}[Constraint]\n{constraints}"))
    }

    #[test]
    fn constraints_use_bare_names_and_symbols() {
        let text = "C1: size > 1 => os = \"win\" && !on\n(size-1) / 2 == 1 || on != false -- why";
        assert_eq!(with(text), ["1|mac|TRUE", "1|win|TRUE", "3|win|FALSE"]);
    }

    #[test]
    fn relations_and_tests_are_read() {
        let read = model(&format!(
            "{HEAD}[Relation]\nR1 : (on, size, 2)\n[Test Set]\nos,size\nwin,*\n"
        ));
        assert_eq!(
            (&read.groups[0].columns[..], read.groups[0].strength),
            (&[0, 2][..], Some(2))
        );
        assert_eq!(
            (read.given[0].line, &read.given[0].values[..]),
            (12, &[UNSET, 1, UNSET][..])
        );
    }

    #[test]
    fn a_mistake_is_refused_with_its_line_and_cause() {
        for (tail, line, cause) in [
            ("n (int): 1, x", 8, "`x` is not a number"),
            ("n (float): 1", 8, "not a type"),
            ("n (int): 0..99999999999", 8, "more than 10000 values"),
            ("[Constraints]", 8, "not a section"),
            (
                "[Constraint]\nos = mac",
                9,
                "no parameter above is named `mac`",
            ),
            ("[Constraint]\nsize > 1 on", 9, "expected `&&`"),
            ("[Relation]\nR1 : (os, on)", 9, "not a strength"),
        ] {
            assert_refused(&format!("{HEAD}{tail}"), line, cause);
        }
    }
}
