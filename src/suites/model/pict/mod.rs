//! Reads the model language of Microsoft's PICT: parameters, then sub-models and constraints.

mod parameters;
#[cfg(test)]
mod tests;

use super::columns::Declarations;
use super::{Group, Model, ModelError, formula, limits};

/// What PICT's `/d`, `/a`, `/n` and `/c` options change.
#[derive(Clone, Copy)]
pub struct Notation {
    pub value_separator: char,
    pub alias_separator: char,
    pub negative_prefix: char,
    pub case_matters: bool,
}

impl Default for Notation {
    fn default() -> Self {
        Self {
            value_separator: ',',
            alias_separator: '|',
            negative_prefix: '~',
            case_matters: false,
        }
    }
}

pub fn read(text: &str, notation: Notation) -> Result<Model, ModelError> {
    let lines: Vec<(usize, &str)> = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .collect();
    let first_constraint = lines
        .iter()
        .position(|(_, line)| starts_constraint(line.trim()));
    let (above, rules) = lines.split_at(first_constraint.unwrap_or(lines.len()));
    let (groups, declared): (Vec<_>, Vec<_>) = above
        .iter()
        .partition(|(_, line)| line.trim_start().starts_with('{'));
    let mut warnings = Vec::new();
    let declarations = parameters::read(&declared, notation, &mut warnings)?;
    let group = |&(line, text): &(usize, &str)| {
        sub_model(text.trim(), line, &declarations, notation, &mut warnings).transpose()
    };
    Ok(Model {
        groups: groups.iter().filter_map(group).collect::<Result<_, _>>()?,
        constraints: formula::pict(rules, &declarations, &mut warnings)?,
        columns: declarations.columns,
        warnings,
        notation,
        ..Model::default()
    })
}

/// Reads `{ A, B } @ 2`. As in PICT, one with an unknown member is left out, with a warning.
fn sub_model(
    text: &str,
    line: usize,
    declarations: &Declarations,
    notation: Notation,
    warnings: &mut Vec<ModelError>,
) -> Result<Option<Group>, ModelError> {
    let parts = text[1..]
        .rsplit_once('}')
        .map(|(members, rest)| (members, rest.trim()));
    let Some((members, rest)) = parts.filter(|(_, rest)| rest.is_empty() || rest.starts_with('@'))
    else {
        return Err(ModelError::at(
            line,
            "write a sub-model on one line, as `{ A, B, C } @ 2`",
        ));
    };
    let members = members
        .split([',', notation.value_separator])
        .filter(|name| !name.trim().is_empty());
    let columns: Result<Vec<usize>, String> = members.map(|name| declarations.find(name)).collect();
    let strength = rest
        .strip_prefix('@')
        .map(|order| limits::strength(order, line))
        .transpose()?;
    match columns {
        Ok(columns) => Group::new(columns, strength, true, line).map(Some),
        Err(cause) => {
            warnings.push(ModelError::at(
                line,
                format!("{cause}, so this sub-model is left out"),
            ));
            Ok(None)
        }
    }
}

fn starts_constraint(line: &str) -> bool {
    let word_end = line.find(|c: char| !c.is_alphanumeric());
    let (word, rest) = line.split_at(word_end.unwrap_or(line.len()));
    // A colon after a bracket or quote belongs to a term; before one, it ends a parameter's name.
    let names_parameter = line.split(['[', '"']).next().unwrap_or(line).contains(':');
    let is_keyword = ["if", "not", "isnegative", "ispositive"].contains(&&*word.to_lowercase())
        && (rest.is_empty() || rest.starts_with([' ', '\t', '[', '(']));
    !names_parameter && (is_keyword || line.starts_with(['[', '(']) || line.ends_with(';'))
}
