//! Gives a TSL choice's tags their meaning.
//!
//! A choice is one branch, or two if it has an `[else]`.

use super::properties::Properties;
use super::scan::{Choice, Tag};
use crate::suites::model::ModelError;
use crate::suites::model::constraint::Condition;

pub struct Branch<'a> {
    /// The number of its choice within the category.
    pub choice: u32,
    pub line: usize,
    /// Whether its choice has another branch.
    pub has_sibling: bool,
    /// When the branch applies; `None` is always.
    pub guard: Option<Condition>,
    /// Whether it makes one frame of its own, and joins in no other.
    pub special: bool,
    pub properties: Vec<&'a str>,
}

/// The text that `choice` passes to the unit, and its branches.
pub fn read<'a>(
    choice: &Choice<'a>,
    number: u32,
    properties: &mut Properties<'a>,
) -> Result<(String, Vec<Branch<'a>>), ModelError> {
    let branch = |guard| Branch {
        choice: number,
        line: choice.line,
        has_sibling: false,
        guard,
        special: false,
        properties: Vec::new(),
    };
    let mut value = None;
    let mut current = branch(None);
    let mut if_branch = None;
    let mut special_throughout = false;
    for (line, tag) in &choice.tags {
        let refuse = |message| Err(ModelError::at(*line, message));
        match tag {
            Tag::Value(_) if value.is_some() => {
                return refuse("the choice has two `[value]` tags; keep one");
            }
            Tag::Value(text) => value = Some(text.clone()),
            Tag::Special => current.special = true,
            Tag::Properties(names) => {
                names.iter().for_each(|name| properties.declare(name));
                current.properties.extend(names);
            }
            Tag::If(_) if current.guard.is_some() => {
                return refuse("the choice has two `[if]` tags; join them with `&&`");
            }
            Tag::If(_) if !current.special && !current.properties.is_empty() => {
                return refuse("TSL ignores a `[property]` ahead of `[if]`; move it after");
            }
            Tag::If(text) => {
                special_throughout = current.special;
                current.guard = Some(properties.condition(text, *line)?);
            }
            Tag::Else if current.guard.is_none() || if_branch.is_some() => {
                return refuse("this `[else]` has no `[if]` of its own; add one or remove it");
            }
            Tag::Else => {
                let otherwise = branch(current.guard.clone().map(Condition::negated));
                if_branch = Some(std::mem::replace(&mut current, otherwise));
            }
        }
    }
    let mut branches: Vec<Branch> = if_branch.into_iter().chain([current]).collect();
    if special_throughout {
        branches.truncate(1);
    }
    if let [first, second] = &mut branches[..] {
        (first.has_sibling, second.has_sibling) = (true, true);
    }
    Ok((value.unwrap_or_else(|| choice.name.to_owned()), branches))
}
