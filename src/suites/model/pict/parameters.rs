//! PICT's parameter lines: values with their aliases, weights, negative marks and reuse.

use std::collections::HashMap;

use super::Notation;
use crate::suites::model::columns::{Column, Declarations, Value};
use crate::suites::model::names::{excerpt, fold};
use crate::suites::model::{ModelError, limits};

/// A larger number in parentheses is more likely part of the value, as in `Win (2000)`.
const USUAL_WEIGHT: u32 = 100;

pub fn read(
    lines: &[(usize, &str)],
    notation: Notation,
    warnings: &mut Vec<ModelError>,
) -> Result<Declarations, ModelError> {
    if notation.value_separator == ',' {
        refuse_other_separators(lines)?;
    }
    let mut reader = Reader {
        notation,
        warnings,
        declarations: Declarations::default(),
    };
    reader.declarations.names.case_matters = notation.case_matters;
    for &(line, text) in lines {
        let column = reader.column(text.trim(), line)?;
        reader.declarations.add(column)?;
    }
    Ok(reader.declarations)
}

struct Reader<'a> {
    notation: Notation,
    warnings: &'a mut Vec<ModelError>,
    declarations: Declarations,
}

impl Reader<'_> {
    fn column(&mut self, text: &str, line: usize) -> Result<Column, ModelError> {
        let refuse = |cause: String| Err(ModelError::at(line, cause));
        let split = text
            .split_once(':')
            .or_else(|| text.split_once(self.notation.value_separator));
        let Some((name, list)) = split.map(|(name, list)| (name.trim(), list.trim())) else {
            return refuse(format!(
                "`{}` is not a PICT parameter; write `Name: value, value`, or start a comment with `#`",
                excerpt(text)
            ));
        };
        if list.is_empty() {
            return refuse(format!(
                "`{name}` has no values; list them on the same line, separated by commas"
            ));
        }
        let (name, strength) = match name.rsplit_once('@') {
            Some((name, order)) if order.trim().parse::<i64>().is_ok() => {
                (name.trim(), Some(limits::strength(order, line)?))
            }
            _ => (name, None),
        };
        let values = self.values(name, list, line)?;
        if values.iter().all(|value| value.negative) {
            let mark = self.notation.negative_prefix;
            return refuse(format!(
                "`{name}` has only negative (`{mark}`) values; add a valid one"
            ));
        }
        let mut column = Column {
            strength,
            is_result: name.starts_with('$'),
            ..Column::new(name, line, values)
        };
        // A result is never an invalid input.
        column
            .values
            .iter_mut()
            .for_each(|value| value.negative &= !column.is_result);
        Ok(column)
    }

    fn values(&mut self, name: &str, list: &str, line: usize) -> Result<Vec<Value>, ModelError> {
        let refuse = |cause: String| ModelError::at(line, cause);
        let separator = self.notation.value_separator;
        let mut values = Vec::new();
        let mut spellings = HashMap::new();
        let items = list.split(separator).map(str::trim);
        for item in items.filter(|item| !item.is_empty() || !separator.is_whitespace()) {
            refuse_comment(item).map_err(refuse)?;
            if let Some(source) = reused_name(item) {
                let source = self.declarations.find(source).map_err(|cause| {
                    refuse(format!(
                        "{cause}; to pass `{item}` as text, write `{item} (1)`"
                    ))
                })?;
                values.extend_from_slice(&self.declarations.columns[source].values);
            } else {
                let (bare, weight) = self.split_weight(item, line);
                if let Some(other) = spellings.insert(bare, item).filter(|&other| other != item) {
                    return Err(refuse(format!(
                        "`{other}` and `{item}` differ only by a weight; \
                         to keep the parentheses in a value, add `(1)` after it"
                    )));
                }
                values.push(Value {
                    weight,
                    ..self.value(bare)
                });
            }
            limits::check_values(values.len(), name, line)?;
        }
        Ok(values)
    }

    fn split_weight<'a>(&mut self, item: &'a str, line: usize) -> (&'a str, u32) {
        let split = item
            .strip_suffix(')')
            .and_then(|open| open.rsplit_once('('));
        let weighted =
            split.and_then(|(bare, weight)| Some((bare, weight.trim().parse::<f64>().ok()?)));
        let Some((bare, weight)) =
            weighted.filter(|(_, weight)| weight.is_finite() && *weight >= 1.0)
        else {
            return (item, 1);
        };
        let weight = weight as u32;
        if weight > USUAL_WEIGHT || !bare.ends_with(char::is_whitespace) {
            let message = format!(
                "`{item}` is read as the value `{}` with a weight; to keep the parentheses, write `{item} (1)`",
                bare.trim_end()
            );
            self.warnings.push(ModelError::at(line, message));
        }
        (bare.trim_end(), weight)
    }

    fn value(&self, aliases: &str) -> Value {
        let Notation {
            alias_separator,
            negative_prefix,
            ..
        } = self.notation;
        // An empty first name means that the bars are the value, as in `||`.
        let names: Vec<&str> = if aliases.starts_with(alias_separator) {
            vec![aliases]
        } else {
            aliases.split(alias_separator).map(str::trim).collect()
        };
        let unmarked = |name: &&str| {
            name.strip_prefix(negative_prefix)
                .unwrap_or(name)
                .trim()
                .to_owned()
        };
        Value {
            negative: names[0].starts_with(negative_prefix),
            names: names.iter().map(unmarked).collect(),
            ..Value::plain(&unmarked(&names[0]))
        }
    }
}

/// Refuses `A: 1; 2`, which would otherwise pass as a parameter of one value.
fn refuse_other_separators(lines: &[(usize, &str)]) -> Result<(), ModelError> {
    if lines.iter().any(|(_, text)| text.contains(',')) {
        return Ok(());
    }
    let lists = lines.iter().filter_map(|(line, text)| {
        let (_, list) = text.split_once(':')?;
        list.trim().contains([';', '\t']).then_some(*line)
    });
    lists.min().map_or(Ok(()), |line| {
        let message = "values are separated by semicolons or tabs here; use commas, or name the separator with /d:";
        Err(ModelError::at(line, message))
    })
}

/// Refuses `2 # note`, which PICT would keep as one value. `C#`, `#fff` and `issue #4` are plainly
/// values, and pass.
fn refuse_comment(item: &str) -> Result<(), String> {
    let is_comment = |(at, _): (usize, &str)| match (item[..at].chars().last(), &item[at + 1..]) {
        (None, after) => after.starts_with(char::is_whitespace),
        (Some(before), after) => {
            before.is_whitespace() && !after.starts_with(|c: char| c.is_ascii_digit())
        }
    };
    if item.match_indices('#').any(is_comment) {
        return Err(format!(
            "in `{}` the `#` would be part of the value; put the comment on a line of its own",
            excerpt(item)
        ));
    }
    Ok(())
}

fn reused_name(item: &str) -> Option<&str> {
    let name = item.strip_prefix('<')?.strip_suffix('>')?;
    (!fold(name).is_empty() && !name.contains(['<', '>'])).then_some(name)
}
