//! Parses PICT's constraints, and resolves each term to the values that meet it.

use std::cmp::Ordering;

use regex::Regex;

use super::parameters::{Declarations, Declared, Value};
use super::tokens::{self, Token};
use crate::model::ModelError;
use crate::model::constraint::{Condition, Constraint, Operand, Relation};
use crate::model::expression::{Connective, Syntax, condition};
use crate::model::names::{fold, suggestion};

pub fn read(
    lines: &[(usize, &str)],
    declarations: &Declarations,
) -> Result<Vec<Constraint>, ModelError> {
    let mut parser = Parser {
        tokens: &tokens::read(lines)?,
        declarations,
    };
    let mut constraints = Vec::new();
    while *parser.peek() != Token::End {
        parser.statement(&mut constraints)?;
    }
    Ok(constraints)
}

struct Parser<'a> {
    /// What is left to read; the closing [`Token::End`] is never consumed.
    tokens: &'a [(usize, Token)],
    declarations: &'a Declarations<'a>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a Token {
        &self.tokens[0].1
    }

    fn advance_if(&mut self, matched: bool) -> bool {
        self.tokens = &self.tokens[usize::from(matched)..];
        matched
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.advance_if(matches!(self.peek(), Token::Word(w) if w.eq_ignore_ascii_case(keyword)))
    }

    fn symbol(&mut self, symbol: char) -> bool {
        self.advance_if(*self.peek() == Token::Symbol(symbol))
    }

    fn refuse(&self, cause: impl Into<String>) -> ModelError {
        ModelError::at(self.line(), cause)
    }

    fn expected(&self, what: &str) -> ModelError {
        let line = self.line();
        let mut rest_of_line = self.tokens.iter().take_while(|(at, _)| *at == line);
        self.refuse(match self.peek() {
            _ if self.at_arithmetic() => {
                "arithmetic in constraints is not supported; list the values with `IN { … }`".into()
            }
            Token::Word(word) if matches!(&*fold(word), "ISNEGATIVE" | "ISPOSITIVE") => {
                format!("`{word}` is not supported; compare with the `~` values themselves")
            }
            Token::Word(_) if rest_of_line.any(|(_, token)| *token == Token::Symbol(':')) => {
                "a parameter follows a constraint; move it above the first constraint".into()
            }
            found => format!("expected {what}, but found {found}"),
        })
    }

    fn at_arithmetic(&self) -> bool {
        matches!(
            self.peek(),
            Token::Symbol('+' | '-' | '*' | '/' | '%' | '^')
        )
    }

    fn statement(&mut self, constraints: &mut Vec<Constraint>) -> Result<(), ModelError> {
        let line = self.line();
        let mut require = |condition| constraints.push(Constraint { condition, line });
        if *self.peek() == Token::Symbol('{') {
            return Err(self.refuse("sub-models (`{ … } @ n`) are not supported; remove this line"));
        }
        if self.keyword("if") {
            let premise = condition(self)?;
            if !self.keyword("then") {
                return Err(self.expected("`THEN`"));
            }
            require(premise.clone().implies(condition(self)?));
            if self.keyword("else") {
                require(premise.negated().implies(condition(self)?));
            }
        } else {
            require(condition(self)?);
        }
        if !self.symbol(';') {
            return Err(self.expected(&format!("`;` to end the constraint of line {line}")));
        }
        Ok(())
    }

    /// Consumes a `[name]` if one comes next.
    fn parameter(&mut self) -> Result<Option<usize>, ModelError> {
        let Token::Parameter(name) = self.peek() else {
            return Ok(None);
        };
        let found = self.declarations.find(name);
        let index = found.map_err(|cause| self.refuse(cause))?;
        self.advance_if(true);
        Ok(Some(index))
    }

    /// Consumes a literal, and gives the values of `declared` that stand in `relation` to it.
    fn values_in_relation(
        &mut self,
        declared: &Declared,
        relation: Relation,
    ) -> Result<Vec<usize>, ModelError> {
        let (name, values, literal) = (declared.name, declared.values.iter(), self.peek());
        let mut hint = String::new();
        let orderings: Vec<Option<Ordering>> = match literal {
            Token::Number(number) if declared.numeric => {
                values.map(|v| v.number?.partial_cmp(number)).collect()
            }
            Token::Text(text) if values.clone().any(|value| value.number.is_none()) => {
                let folded = fold(text);
                if !values.clone().any(|value| fold(value.text) == folded) {
                    hint = suggestion(text, values.clone().map(|value| value.text));
                }
                values.map(|v| Some(fold(v.text).cmp(&folded))).collect()
            }
            Token::Number(_) => {
                return Err(self.refuse(format!("`{name}` holds text; put {literal} in quotes")));
            }
            Token::Text(_) => {
                let cause = format!("`{name}` holds numbers; write {literal} without quotes");
                return Err(self.refuse(cause));
            }
            _ => return Err(self.expected("a number or a value in double quotes")),
        };
        let line = self.line();
        self.advance_if(true);
        if self.at_arithmetic() {
            return Err(self.expected("the end of the term"));
        }
        // PICT only warns here, and the misspelt constraint then binds nothing or everything.
        let names_a_value = matches!(relation, Relation::Equal | Relation::Unequal);
        if names_a_value && !orderings.contains(&Some(Ordering::Equal)) {
            let cause = format!("`{name}` has no value {literal}{hint}; add it or change the term");
            return Err(ModelError::at(line, cause));
        }
        let meets = |&value: &usize| relation.holds(orderings[value]);
        Ok((0..orderings.len()).filter(meets).collect())
    }

    fn values_in_set(&mut self, declared: &Declared) -> Result<Vec<usize>, ModelError> {
        if !self.symbol('{') {
            return Err(self.expected("`{` after `IN`"));
        }
        let mut values = self.values_in_relation(declared, Relation::Equal)?;
        while self.symbol(',') {
            values.extend(self.values_in_relation(declared, Relation::Equal)?);
        }
        if !self.symbol('}') {
            return Err(self.expected("`,` or `}`"));
        }
        Ok(values)
    }

    fn values_like(&mut self, declared: &Declared) -> Result<Vec<usize>, ModelError> {
        let Token::Text(pattern) = self.peek() else {
            return Err(self.expected("a pattern in double quotes"));
        };
        if declared.values.iter().all(|value| value.number.is_some()) {
            let name = declared.name;
            return Err(self.refuse(format!(
                "`LIKE` needs text, and `{name}` holds numbers; use a comparison or `IN`"
            )));
        }
        let escaped = regex::escape(&fold(pattern));
        let source = format!("^{}$", wildcards_restored(&escaped));
        let pattern = Regex::new(&source)
            .map_err(|_| self.refuse("the `LIKE` pattern is too long; shorten it"))?;
        self.advance_if(true);
        let is_like = |&value: &usize| pattern.is_match(&fold(declared.values[value].text));
        Ok((0..declared.values.len()).filter(is_like).collect())
    }

    fn comparison(
        &self,
        left: usize,
        relation: Relation,
        right: usize,
    ) -> Result<Condition, String> {
        let [first, second] = [left, right].map(|index| &self.declarations.parameters[index]);
        if left == right {
            let name = first.name;
            return Err(format!("`{name}` is compared with itself; name another"));
        }
        if first.numeric != second.numeric {
            return Err(format!(
                "of `{}` and `{}`, one holds numbers and one text; compare each with values",
                first.name, second.name
            ));
        }
        let texts = first.values.iter().chain(&second.values);
        let mut texts: Vec<String> = texts.map(|value| fold(value.text)).collect();
        texts.sort_unstable();
        let key = |value: &Value| {
            if first.numeric {
                return value.number.unwrap_or(f64::NAN);
            }
            let folded = fold(value.text);
            texts.partition_point(|text| *text < folded) as f64
        };
        let operand = |parameter, declared: &Declared| Operand {
            parameter,
            keys: declared.values.iter().map(key).collect(),
        };
        let (left, right) = (operand(left, first), operand(right, second));
        Ok(Condition::Compare(left, relation, right))
    }
}

impl Syntax for Parser<'_> {
    fn accept(&mut self, connective: Connective) -> bool {
        match connective {
            Connective::Not => self.keyword("not"),
            Connective::And => self.keyword("and"),
            Connective::Or => self.keyword("or"),
            Connective::Open => self.symbol('('),
            Connective::Close => self.symbol(')'),
        }
    }

    fn term(&mut self) -> Result<Condition, ModelError> {
        let line = self.line();
        let Some(parameter) = self.parameter()? else {
            return Err(self.expected("a parameter's name in square brackets"));
        };
        let declared = &self.declarations.parameters[parameter];
        if let Token::Relation(relation) = *self.peek() {
            self.advance_if(true);
            return match self.parameter()? {
                Some(_) if self.at_arithmetic() => Err(self.expected("the end of the term")),
                Some(other) => self
                    .comparison(parameter, relation, other)
                    .map_err(|cause| ModelError::at(line, cause)),
                None => Ok(Condition::among(
                    parameter,
                    self.values_in_relation(declared, relation)?,
                )),
            };
        }
        let negated = self.keyword("not");
        let values = if self.keyword("in") {
            self.values_in_set(declared)?
        } else if self.keyword("like") {
            self.values_like(declared)?
        } else {
            return Err(self.expected("a comparison, `IN` or `LIKE`"));
        };
        let term = Condition::among(parameter, values);
        Ok(if negated { term.negated() } else { term })
    }

    fn line(&self) -> usize {
        self.tokens[0].0
    }
}

/// Turns the `*` and `?` of an escaped pattern back into wildcards.
fn wildcards_restored(escaped: &str) -> String {
    escaped.replace(r"\*", ".*").replace(r"\?", ".")
}
