//! The literals of some code, and the calls in which they stand.

use std::collections::{HashMap, HashSet};

use super::program::Value;
use super::tokens::{self, Token};

/// Generated tables would otherwise drown what people wrote.
const MOST_OF_A_KIND_IN_A_FILE: usize = 1500;
const MOST_CALLS_OF_A_FUNCTION: usize = 200;
pub const LONGEST_TEXT: usize = 200;

#[derive(Default)]
pub struct Literals {
    pub texts: Vec<String>,
    pub integers: Vec<i128>,
    pub floats: Vec<f64>,
    pub characters: Vec<char>,
    /// By a function's name, the literals among the arguments of each call of it.
    pub calls: HashMap<String, Vec<Vec<Value>>>,
    known: HashSet<String>,
}

impl Literals {
    pub fn add(&mut self, file: &str, code: &str) {
        let tokens = tokens::of(file, code, true);
        let (mut open, mut counts) = (Vec::<(&str, Vec<Value>)>::new(), HashMap::new());
        for (at, token) in tokens.iter().enumerate() {
            match (token, at.checked_sub(1).map(|at| &tokens[at])) {
                (Token::Mark("("), Some(Token::Word(name))) => open.push((name, Vec::new())),
                (Token::Mark("("), _) => open.push(("", Vec::new())),
                (Token::Mark(")"), _) => self.close(&mut open),
                (Token::Literal(Value::Text(text)), _) if text.len() > LONGEST_TEXT => {}
                (Token::Literal(value), before) => {
                    let value = match (value, before) {
                        (Value::Integer(own), Some(Token::Mark("-"))) => Value::Integer(-own),
                        _ => value.clone(),
                    };
                    let count = counts.entry(std::mem::discriminant(&value)).or_insert(0);
                    if *count < MOST_OF_A_KIND_IN_A_FILE && self.known.insert(format!("{value:?}"))
                    {
                        *count += 1;
                        self.keep(&value);
                    }
                    open.iter_mut()
                        .rev()
                        .take(2)
                        .for_each(|call| call.1.push(value.clone()));
                }
                _ => {}
            }
        }
    }

    fn close(&mut self, open: &mut Vec<(&str, Vec<Value>)>) {
        if let Some((name, values)) = open.pop().filter(|call| (1..=8).contains(&call.1.len())) {
            let calls = self.calls.entry(name.to_owned()).or_default();
            if calls.len() < MOST_CALLS_OF_A_FUNCTION && !calls.contains(&values) {
                calls.push(values);
            }
        }
    }

    fn keep(&mut self, value: &Value) {
        match value {
            Value::Text(own) => self.texts.push(own.clone()),
            Value::Integer(own) => self.integers.push(*own),
            Value::Float(own) => self.floats.push(*own),
            Value::Character(own) => self.characters.push(*own),
            _ => {}
        }
    }
}
