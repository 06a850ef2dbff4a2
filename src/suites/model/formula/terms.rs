//! The terms of a constraint, each resolved to the values that meet it.

use std::cmp::Ordering;

use regex::Regex;

use super::Parser;
use super::tokens::Token;
use crate::suites::model::ModelError;
use crate::suites::model::columns::{Column, Value};
use crate::suites::model::constraint::{Condition, Quantity, Relation};
use crate::suites::model::expression::Syntax;
use crate::suites::model::names::{fold, suggestion};

impl Parser<'_> {
    pub(super) fn any_term(&mut self) -> Result<Condition, ModelError> {
        if self.keyword("isnegative") {
            return self.negativity();
        }
        if self.keyword("ispositive") {
            return Ok(self.negativity()?.negated());
        }
        if self.is_arithmetic() {
            return self.arithmetic_comparison();
        }
        let start = &self.tokens[0];
        let Some(parameter) = self.parameter()? else {
            return Err(self.expected(if self.is_acts {
                "a parameter's name"
            } else {
                "a parameter's name in square brackets"
            }));
        };
        let column = &self.declarations.columns[parameter];
        if let Token::Relation(relation) = *self.peek() {
            self.advance_if(true);
            return match self.parameter()? {
                Some(other) => self
                    .comparison(parameter, relation, other)
                    .map_err(|cause| start.error(cause)),
                None => Ok(Condition::among(
                    parameter,
                    self.values_in_relation(column, relation)?,
                )),
            };
        }
        let negated = self.keyword("not");
        let is_true = |value: &Value| value.text().eq_ignore_ascii_case("true");
        let values = if self.keyword("in") {
            self.values_in_set(column)?
        } else if self.keyword("like") {
            self.values_like(column)?
        } else if let Some(value) = column
            .values
            .iter()
            .position(is_true)
            .filter(|_| self.is_acts)
        {
            vec![value]
        } else {
            return Err(self.expected("a comparison, `IN` or `LIKE`"));
        };
        let term = Condition::among(parameter, values);
        Ok(if negated { term.negated() } else { term })
    }

    /// Parses what follows `IsNegative`: a parameter in parentheses, or `()` for any parameter.
    fn negativity(&mut self) -> Result<Condition, ModelError> {
        if !self.symbol('(') {
            return Err(self.expected("`(`"));
        }
        let columns = &self.declarations.columns;
        let mut asked = 0..columns.len();
        if let Token::Word(name) | Token::Parameter(name) = self.peek() {
            let at = self
                .declarations
                .find(name)
                .map_err(|cause| self.refuse(cause))?;
            asked = at..at + 1;
            self.advance_if(true);
        }
        if !self.symbol(')') {
            return Err(self.expected("`)`, or a name with blanks in square brackets"));
        }
        let is_negative = |at: usize| {
            let values = &columns[at].values;
            Condition::among(
                at,
                (0..values.len()).filter(|&value| values[value].negative),
            )
        };
        Ok(Condition::Any(asked.map(is_negative).collect()))
    }

    /// Consumes a literal, and gives the values of `column` that stand in `relation` to it.
    fn values_in_relation(
        &mut self,
        column: &Column,
        relation: Relation,
    ) -> Result<Vec<usize>, ModelError> {
        let (name, values, literal) = (&column.name, column.values.iter(), self.peek());
        let key = |text: &str| match self.boolean() {
            Some(_) => fold(text),
            None => self.declarations.names.key(text),
        };
        let text = match literal {
            Token::Text(text) => Some(&**text),
            _ => self.boolean(),
        };
        let has_text = values.clone().any(|value| value.number.is_none());
        let orderings: Vec<Option<Ordering>> = match (literal, text) {
            (Token::Number(number), _) if column.is_numeric() || self.is_acts => values
                .map(|value| value.number?.partial_cmp(number))
                .collect(),
            (_, Some(text)) if has_text || self.is_acts => {
                let text = key(text);
                values
                    .map(|value| Some(key(value.text()).cmp(&text)))
                    .collect()
            }
            (Token::Number(_), _) => {
                return Err(self.refuse(format!("`{name}` holds text; put {literal} in quotes")));
            }
            (_, Some(_)) => {
                return Err(self.refuse(format!(
                    "`{name}` holds numbers; write {literal} without quotes"
                )));
            }
            _ => return Err(self.expected("a number or a value in double quotes")),
        };
        if matches!(relation, Relation::Equal | Relation::Unequal)
            && !orderings.contains(&Some(Ordering::Equal))
        {
            let known = || column.values.iter().map(Value::text);
            let hint = text.map(|text| {
                if known().any(|value| value == format!("\"{text}\"")) {
                    " (the quotes in its list are part of the value; remove them)".to_owned()
                } else {
                    suggestion(text, known())
                }
            });
            let cause = format!(
                "`{name}` has no value {literal}{}, so it never equals that",
                hint.unwrap_or_default()
            );
            self.warnings.push(self.refuse(cause));
        }
        self.advance_if(true);
        Ok((0..orderings.len())
            .filter(|&value| relation.holds(orderings[value]))
            .collect())
    }

    fn values_in_set(&mut self, column: &Column) -> Result<Vec<usize>, ModelError> {
        if !self.symbol('{') {
            return Err(self.expected("`{` after `IN`"));
        }
        let mut values = self.values_in_relation(column, Relation::Equal)?;
        while self.symbol(',') {
            values.extend(self.values_in_relation(column, Relation::Equal)?);
        }
        if !self.symbol('}') {
            return Err(self.expected("`,` or `}`"));
        }
        Ok(values)
    }

    fn values_like(&mut self, column: &Column) -> Result<Vec<usize>, ModelError> {
        let Token::Text(pattern) = self.peek() else {
            return Err(self.expected("a pattern in double quotes"));
        };
        if column.values.iter().all(|value| value.number.is_some()) {
            let name = &column.name;
            return Err(self.refuse(format!(
                "`LIKE` needs text, and `{name}` holds numbers; use a comparison or `IN`"
            )));
        }
        let names = &self.declarations.names;
        let source = regex::escape(&names.key(pattern))
            .replace(r"\*", ".*")
            .replace(r"\?", ".");
        let pattern = Regex::new(&format!("^{source}$"))
            .map_err(|_| self.refuse("the `LIKE` pattern is too long; shorten it".into()))?;
        self.advance_if(true);
        let is_like = |&value: &usize| pattern.is_match(&names.key(column.values[value].text()));
        Ok((0..column.values.len()).filter(is_like).collect())
    }

    fn comparison(
        &self,
        left: usize,
        relation: Relation,
        right: usize,
    ) -> Result<Condition, String> {
        let [first, second] = [left, right].map(|index| &self.declarations.columns[index]);
        if left == right {
            return Err(format!(
                "`{}` is compared with itself; name another",
                first.name
            ));
        }
        if first.is_numeric() != second.is_numeric() {
            return Err(format!(
                "of `{}` and `{}`, one holds numbers and one text; compare each with values",
                first.name, second.name
            ));
        }
        if first.is_numeric() {
            return Ok(Condition::Compare(
                self.numbers_of(left),
                relation,
                self.numbers_of(right),
            ));
        }
        let key = |value: &Value| self.declarations.names.key(value.text());
        let mut texts: Vec<String> = first.values.iter().chain(&second.values).map(key).collect();
        texts.sort_unstable();
        let rank = |wanted: String| texts.partition_point(|text| *text < wanted) as f64;
        let ranks = |at, column: &Column| {
            Quantity::Of(at, column.values.iter().map(key).map(rank).collect())
        };
        Ok(Condition::Compare(
            ranks(left, first),
            relation,
            ranks(right, second),
        ))
    }
}
