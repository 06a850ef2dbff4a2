//! TSL's properties, and the `[if]` conditions over them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::scan::is_property_character;
use crate::suites::model::constraint::Condition;
use crate::suites::model::expression::{Connective, Syntax};
use crate::suites::model::names::{excerpt, suggestion};
use crate::suites::model::{ModelError, expression};

/// For each property declared so far, the ways in which an earlier category sets it.
#[derive(Default)]
pub struct Properties<'a>(BTreeMap<&'a str, Rc<[Condition]>>);

impl<'a> Properties<'a> {
    pub fn declare(&mut self, name: &'a str) {
        self.0.entry(name).or_default();
    }

    /// From now on, `name` also holds in the rows that meet `setter`.
    pub fn set_by(&mut self, name: &'a str, setter: Condition) {
        let setters = self.0.entry(name).or_default();
        *setters = setters.iter().cloned().chain([setter]).collect();
    }

    pub fn condition(&self, text: &str, line: usize) -> Result<Condition, ModelError> {
        let mut parser = Parser {
            rest: text,
            line,
            properties: self,
        };
        let condition = expression::condition(&mut parser)?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("`&&` or `||`"));
        }
        condition.measure(line)?;
        Ok(condition)
    }
}

struct Parser<'a> {
    rest: &'a str,
    line: usize,
    properties: &'a Properties<'a>,
}

impl<'a> Parser<'a> {
    fn word(&self) -> &'a str {
        let end = self.rest.find(|c| !is_property_character(c));
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    fn skip(&mut self, text: &str) {
        self.rest = self.rest[text.len()..].trim_start();
    }

    fn expected(&self, what: &str) -> ModelError {
        let found = match self.rest {
            "" => "its end".to_owned(),
            rest => format!("`{}`", excerpt(rest)),
        };
        let message = format!("expected {what} in the condition, but found {found}");
        ModelError::at(self.line, message)
    }
}

impl Syntax for Parser<'_> {
    fn accept(&mut self, connective: Connective) -> bool {
        // The reference tool takes only the symbols, but its manual shows the words.
        let (symbol, keyword) = match connective {
            Connective::Not => ("!", Some("not")),
            Connective::And => ("&&", Some("and")),
            Connective::Or => ("||", Some("or")),
            Connective::Implies => return false,
            Connective::Open => ("(", None),
            Connective::Close => (")", None),
        };
        let word = self.word();
        if self.rest.starts_with(symbol) {
            self.skip(symbol);
        } else if keyword.is_some_and(|keyword| keyword.eq_ignore_ascii_case(word)) {
            self.skip(word);
        } else {
            return false;
        }
        true
    }

    fn term(&mut self) -> Result<Condition, ModelError> {
        let name = self.word();
        if name.is_empty() {
            return Err(self.expected("a property"));
        }
        let Some(setters) = self.properties.0.get(name) else {
            let hint = suggestion(name, self.properties.0.keys().copied());
            let name = excerpt(name);
            let message = format!(
                "the property `{name}` is not declared above{hint}; \
                 add `[property {name}]` to a choice of an earlier category"
            );
            return Err(ModelError::at(self.line, message));
        };
        self.skip(name);
        Ok(Condition::Any(Rc::clone(setters)))
    }

    fn refuse(&self, cause: String) -> ModelError {
        ModelError::at(self.line, cause)
    }
}
