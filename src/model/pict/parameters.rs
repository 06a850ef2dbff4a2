//! PICT's parameter lines: values with their aliases, weights, negative marks and reuse.

use std::collections::HashMap;

use crate::model::names::{Names, excerpt, fold, suggestion};
use crate::model::{ModelError, limits};

/// A larger number in parentheses is more likely part of the value, as in `Win (2000)`.
const MAX_WEIGHT: f64 = 100.0;

#[derive(Clone)]
pub struct Value<'a> {
    /// The first of its aliases, without `~` or weight.
    pub text: &'a str,
    pub negative: bool,
    pub number: Option<f64>,
}

pub struct Declared<'a> {
    pub name: &'a str,
    pub values: Vec<Value<'a>>,
    /// Whether every positive value is a number. Negative values have no say, since being of the
    /// wrong type is often their purpose.
    pub numeric: bool,
}

#[derive(Default)]
pub struct Declarations<'a> {
    pub parameters: Vec<Declared<'a>>,
    names: Names,
}

impl<'a> Declarations<'a> {
    pub fn read(lines: &[(usize, &'a str)]) -> Result<Self, ModelError> {
        refuse_other_separators(lines)?;
        let mut declarations = Self::default();
        for &(line, text) in lines {
            let (name, list) = split_name(text).map_err(|cause| ModelError::at(line, cause))?;
            let values = declarations.values(name, list, line)?;
            declarations.names.declare(name, line)?;
            declarations.parameters.push(Declared {
                name,
                numeric: values.iter().all(|v| v.negative || v.number.is_some()),
                values,
            });
        }
        Ok(declarations)
    }

    /// The number of the parameter called `name`, or the cause of there being none.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        self.names.find(name).ok_or_else(|| {
            let hint = suggestion(name, self.parameters.iter().map(|p| p.name));
            format!("no parameter above is named `{}`{hint}", excerpt(name))
        })
    }

    fn values(&self, name: &str, list: &'a str, line: usize) -> Result<Vec<Value<'a>>, ModelError> {
        let refuse = |cause: String| ModelError::at(line, cause);
        let mut values = Vec::new();
        let mut spellings = HashMap::new();
        for item in list.split(',').map(str::trim) {
            refuse_comment(item).map_err(refuse)?;
            if let Some(source) = reused_name(item) {
                let source = self.find(source).map_err(|cause| {
                    refuse(format!(
                        "{cause}; to pass `{item}` as text, write `{item} (1)`"
                    ))
                })?;
                values.extend_from_slice(&self.parameters[source].values);
            } else {
                let bare = without_weight(item).map_err(refuse)?;
                if let Some(other) = spellings.insert(bare, item).filter(|&other| other != item) {
                    return Err(refuse(format!(
                        "`{other}` and `{item}` differ only by a weight; \
                         to keep the parentheses in a value, add `(1)` after it"
                    )));
                }
                values.push(value(bare));
            }
            limits::check_values(values.len(), name, line)?;
        }
        if values.iter().all(|value| value.negative) {
            let cause = format!("`{name}` has only negative (`~`) values; add a valid one");
            return Err(refuse(cause));
        }
        Ok(values)
    }
}

/// Without this, `A: 1; 2` would pass as a parameter of one value.
fn refuse_other_separators(lines: &[(usize, &str)]) -> Result<(), ModelError> {
    if lines.iter().any(|(_, text)| text.contains(',')) {
        return Ok(());
    }
    let lists = lines.iter().filter_map(|(line, text)| {
        let (_, list) = text.split_once(':')?;
        list.trim().contains([';', '\t']).then_some(*line)
    });
    lists.min().map_or(Ok(()), |line| {
        let message = "values are separated by semicolons or tabs here; PICT needs commas";
        Err(ModelError::at(line, message))
    })
}

fn split_name(text: &str) -> Result<(&str, &str), String> {
    if text.starts_with('{') {
        return Err("sub-models (`{ … } @ n`) are not supported; remove this line".to_owned());
    }
    let Some((name, list)) = text.split_once(':').or_else(|| text.split_once(',')) else {
        return Err(format!(
            "`{}` is not a PICT parameter; write `Name: value, value`, or start a comment with `#`",
            excerpt(text)
        ));
    };
    let name = name.trim();
    let order = name.rsplit_once('@').map(|(_, order)| order.trim());
    if name.starts_with('$') {
        Err(format!(
            "result columns such as `{name}` are not supported; remove it and its constraints"
        ))
    } else if order.is_some_and(|order| order.parse::<u32>().is_ok()) {
        Err(format!(
            "a parameter's own order, as in `{name}`, is not supported; remove the `@` and number"
        ))
    } else if list.trim().is_empty() {
        Err(format!(
            "`{name}` has no values; list them on the same line, separated by commas"
        ))
    } else {
        Ok((name, list))
    }
}

/// PICT would keep `2 # note` as a value. `C#`, `#fff` and `issue #4` are plainly values.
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

/// Weights only break ties in PICT, so they are read and have no effect here.
fn without_weight(item: &str) -> Result<&str, String> {
    let Some((bare, weight)) = item.strip_suffix(')').and_then(|s| s.rsplit_once('(')) else {
        return Ok(item);
    };
    match weight.trim().parse::<f64>() {
        Ok(weight) if weight.is_finite() && weight >= 1.0 => {
            if weight <= MAX_WEIGHT && bare.ends_with(char::is_whitespace) {
                return Ok(bare.trim_end());
            }
            Err(format!(
                "in `{item}` the number could be a weight or part of the value; write \
                 `{item} (1)` to keep it, or a blank and a weight of at most {MAX_WEIGHT}"
            ))
        }
        _ => Ok(item),
    }
}

fn value(aliases: &str) -> Value<'_> {
    // An empty first name means that the bars are the value, as in `||`.
    let first = aliases.split('|').next().filter(|first| !first.is_empty());
    let first = first.unwrap_or(aliases).trim();
    let text = first.strip_prefix('~').map_or(first, str::trim);
    Value {
        text,
        negative: first.starts_with('~'),
        number: number(text),
    }
}

/// Reads a number as C's `strtod` does, hexadecimal fractions aside.
pub fn number(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let Some(digits) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) else {
        return text.parse().ok();
    };
    let magnitude = u64::from_str_radix(digits, 16).ok()? as f64;
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}
