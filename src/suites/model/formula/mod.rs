//! Parses the constraints of PICT and ACTS, which differ in spelling more than in substance.

mod arithmetic;
mod terms;
mod tokens;

use tokens::{Placed, Token};

use super::ModelError;
use super::columns::Declarations;
use super::constraint::{Condition, Constraint};
use super::expression::{Connective, Syntax, condition};

/// PICT's constraints, each ended by `;`.
pub fn pict(
    lines: &[(usize, &str)],
    declarations: &Declarations,
    warnings: &mut Vec<ModelError>,
) -> Result<Vec<Constraint>, ModelError> {
    let tokens = tokens::read(lines, "#")?;
    let mut parser = Parser {
        tokens: &tokens,
        declarations,
        warnings,
        is_acts: false,
    };
    let mut constraints = Vec::new();
    while *parser.peek() != Token::End {
        parser.statement(&mut constraints)?;
    }
    Ok(constraints)
}

/// The ACTS constraint on one line, perhaps after a label.
pub fn acts(
    line: usize,
    text: &str,
    declarations: &Declarations,
    warnings: &mut Vec<ModelError>,
) -> Result<Constraint, ModelError> {
    let tokens = tokens::read(&[(line, text)], "--")?;
    let is_labelled = tokens
        .get(1)
        .is_some_and(|second| second.token == Token::Symbol(':'));
    let tokens = &tokens[if is_labelled { 2 } else { 0 }..];
    let mut parser = Parser {
        tokens,
        declarations,
        warnings,
        is_acts: true,
    };
    let condition = condition(&mut parser)?;
    parser.symbol(';');
    match parser.peek() {
        Token::End => Ok(Constraint { condition, line }),
        _ => Err(parser.expected("`&&`, `||`, `=>` or the end of the line")),
    }
}

struct Parser<'a> {
    /// What is left to read; the closing [`Token::End`] is never consumed.
    tokens: &'a [Placed],
    declarations: &'a Declarations,
    warnings: &'a mut Vec<ModelError>,
    /// In ACTS, names are bare words and division drops the fraction.
    is_acts: bool,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a Token {
        &self.tokens[0].token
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

    fn connective(&mut self, symbol: &'static str) -> bool {
        self.advance_if(*self.peek() == Token::Connective(symbol))
    }

    fn expected(&self, what: &str) -> ModelError {
        let mut rest_of_line = self
            .tokens
            .iter()
            .take_while(|next| next.line == self.tokens[0].line);
        self.refuse(match self.peek() {
            Token::Word(_)
                if !self.is_acts && rest_of_line.any(|next| next.token == Token::Symbol(':')) =>
            {
                "a parameter follows a constraint; move it above the first constraint".into()
            }
            found => format!("expected {what}, but found {found}"),
        })
    }

    fn statement(&mut self, constraints: &mut Vec<Constraint>) -> Result<(), ModelError> {
        let line = self.tokens[0].line;
        // `IF p THEN a AND b` becomes one constraint for `a` and one for `b`, so that the search
        // can meet each by changing one cell.
        let mut require = |premise: Option<&Condition>, consequence: Condition| {
            let parts = consequence.conjuncts().into_iter();
            let conditions = parts.map(|part| {
                premise
                    .cloned()
                    .into_iter()
                    .fold(part, |part, premise| premise.implies(part))
            });
            constraints.extend(conditions.map(|condition| Constraint { condition, line }));
        };
        if *self.peek() == Token::Symbol('{') {
            return Err(self.refuse(
                "a sub-model follows a constraint; move it above the first constraint".into(),
            ));
        }
        if self.keyword("if") {
            let premise = condition(self)?;
            if !self.keyword("then") {
                return Err(self.expected("`THEN`"));
            }
            require(Some(&premise), condition(self)?);
            if self.keyword("else") {
                require(Some(&premise.negated()), condition(self)?);
            }
        } else {
            require(None, condition(self)?);
        }
        if !self.symbol(';') {
            return Err(self.expected(&format!("`;` to end the constraint of line {line}")));
        }
        Ok(())
    }

    /// Consumes a parameter's name if one comes next.
    fn parameter(&mut self) -> Result<Option<usize>, ModelError> {
        let name = match self.peek() {
            Token::Parameter(name) => name,
            Token::Word(name) if self.is_acts && self.boolean().is_none() => name,
            _ => return Ok(None),
        };
        let index = self
            .declarations
            .find(name)
            .map_err(|cause| self.refuse(cause))?;
        self.advance_if(true);
        Ok(Some(index))
    }

    /// The `true` or `false` that comes next, which ACTS writes without quotes.
    fn boolean(&self) -> Option<&'static str> {
        let is_next = |word: &&str| matches!(self.peek(), Token::Word(next) if next.eq_ignore_ascii_case(word));
        ["true", "false"]
            .into_iter()
            .find(is_next)
            .filter(|_| self.is_acts)
    }
}

impl Syntax for Parser<'_> {
    fn accept(&mut self, connective: Connective) -> bool {
        match connective {
            Connective::Not => self.keyword("not") || self.symbol('!'),
            Connective::And => self.keyword("and") || self.connective("&&"),
            Connective::Or => self.keyword("or") || self.connective("||"),
            // In PICT, `=>` is more likely a typo for `>=`.
            Connective::Implies => self.is_acts && self.connective("=>"),
            Connective::Open => !self.opens_quantity() && self.symbol('('),
            Connective::Close => self.symbol(')'),
        }
    }

    fn term(&mut self) -> Result<Condition, ModelError> {
        self.any_term()
    }

    fn refuse(&self, cause: String) -> ModelError {
        self.tokens[0].error(cause)
    }
}
