//! Reads the model language of Microsoft's PICT: parameters, then constraints.

mod constraints;
mod parameters;
#[cfg(test)]
mod tests;
mod tokens;

use super::constraint::Model;
use super::{Frames, ModelError, Parameter, enumerate};
use parameters::Declarations;

pub fn frames(text: &str) -> Result<Frames, ModelError> {
    let lines: Vec<(usize, &str)> = (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let first_constraint = lines.iter().position(|(_, line)| starts_constraint(line));
    let (declarations, rules) = lines.split_at(first_constraint.unwrap_or(lines.len()));
    let declarations = Declarations::read(declarations)?;

    let mut model = Model {
        constraints: constraints::read(rules, &declarations)?,
        ..Model::default()
    };
    let mut parameters = Vec::new();
    for (index, declared) in declarations.parameters.into_iter().enumerate() {
        model.sizes.push(declared.values.len());
        let negatives = (0..).zip(&declared.values).filter(|(_, v)| v.negative);
        model.negatives.extend(negatives.map(|(n, _)| (index, n)));
        parameters.push(Parameter {
            name: declared.name.to_owned(),
            values: declared.values.iter().map(|v| v.text.to_owned()).collect(),
        });
    }

    let pool = enumerate::frames(model, parameters)?;
    let is_negative = |frame| pool.negative_parameter(frame).is_some();
    if pool.frames.iter().all(is_negative) {
        return Err(ModelError::whole_file(
            "the constraints leave only rows with a negative (`~`) value; loosen them",
        ));
    }
    Ok(pool)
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
