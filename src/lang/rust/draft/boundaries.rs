//! The values to try for a parameter: the ends of its type, and both sides of whatever the
//! function compares it with.

use itertools::Itertools;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lit, Pat, UnOp};

use super::api::{Api, last_word};

/// Literals taken from a function's body for one parameter.
const MOST_LITERALS: usize = 6;

/// A value's name in the model, and the text that is parsed into it at run time.
pub type Choice = (String, String);

/// What a function's body compares a parameter with.
#[derive(Default)]
pub struct Compared {
    /// Each as written, with its sign.
    numbers: Vec<String>,
    texts: Vec<String>,
    /// What its `len()` is compared with.
    lengths: Vec<String>,
}

impl Compared {
    pub fn find(parameter: &str, body: &Block, api: &Api) -> Compared {
        let mut finder = Finder {
            parameter,
            api,
            found: Compared::default(),
        };
        finder.visit_block(body);
        finder.found
    }

    fn sizes(&self) -> impl Iterator<Item = usize> {
        let lengths = around(&self.lengths).filter_map(|length| usize::try_from(length).ok());
        lengths.filter(|&length| length <= 1_000)
    }
}

fn around(numbers: &[String]) -> impl Iterator<Item = i128> {
    let numbers = numbers
        .iter()
        .filter_map(|number| number.parse::<i128>().ok());
    let numbers = numbers.unique().take(MOST_LITERALS);
    numbers.flat_map(|number| [number.saturating_sub(1), number, number.saturating_add(1)])
}

fn named(choices: &[(&str, &str)]) -> Vec<Choice> {
    choices
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect()
}

fn literal(value: impl ToString) -> Choice {
    (value.to_string(), value.to_string())
}

/// The values to try for the primitive type `name`; None for any other type.
pub fn primitive(name: &str, compared: &Compared) -> Option<Vec<Choice>> {
    let in_body = compared.texts.iter().take(MOST_LITERALS).enumerate();
    let in_body = in_body.map(|(at, text)| (format!("from the code {}", at + 1), text.clone()));
    let mut choices = match name {
        "bool" => return Some(vec![literal(false), literal(true)]),
        "char" => named(&[
            ("letter", "a"),
            ("capital", "Z"),
            ("digit", "0"),
            ("blank", " "),
            ("wide", "é"),
        ]),
        "f32" | "f64" => {
            let mut choices = ["-1", "0", "0.5", "1"].map(literal).to_vec();
            for number in compared
                .numbers
                .iter()
                .take(MOST_LITERALS)
                .filter_map(|number| number.parse::<f64>().ok())
            {
                let step = number.abs().max(1.0) / 1024.0;
                choices.extend([number - step, number, number + step].map(literal));
            }
            choices.extend(named(&[
                ("huge", "1e38"),
                ("infinite", "inf"),
                ("not a number", "NaN"),
            ]));
            choices
        }
        "str" => {
            let mut choices = named(&[
                ("empty", ""),
                ("one letter", "a"),
                ("word", "seed"),
                ("words", "Two seeds"),
                ("number", "42"),
                ("wide", "é漢"),
            ]);
            choices.extend(
                compared
                    .sizes()
                    .map(|size| (format!("{size} long"), "a".repeat(size))),
            );
            choices
        }
        _ => return integer(name, compared),
    };
    choices.extend(in_body);
    Some(choices)
}

fn integer(name: &str, compared: &Compared) -> Option<Vec<Choice>> {
    let bits: u32 = match name.strip_prefix(['i', 'u'])? {
        "size" => usize::BITS,
        bits => bits
            .parse()
            .ok()
            .filter(|bits| [8, 16, 32, 64, 128].contains(bits))?,
    };
    let (least, most) = if name.starts_with('i') {
        (i128::MIN >> (128 - bits), u128::MAX >> (129 - bits))
    } else {
        (0, u128::MAX >> (128 - bits))
    };
    let fits = |&number: &i128| number >= least && number.max(0) as u128 <= most;
    let inner = [-1, 0, 1, 2].into_iter().chain(around(&compared.numbers));
    let mut choices = inner.filter(fits).sorted().map(literal).collect_vec();
    choices.extend([
        ("least".into(), least.to_string()),
        ("most".into(), most.to_string()),
    ]);
    Some(choices)
}

/// Comma-separated lists of several lengths, made of those `items` that survive being split again.
pub fn lists(items: &[Choice], compared: &Compared) -> Vec<Choice> {
    let items = items.iter().map(|(_, value)| value.as_str());
    let items =
        items.filter(|value| !value.is_empty() && !value.contains(',') && value.trim() == *value);
    let few = items.unique().take(3).collect_vec();
    let of_size = |size| few.iter().cycle().take(size).join(",");
    let mut choices = vec![
        ("empty".into(), String::new()),
        ("one".into(), of_size(1)),
        ("several".into(), of_size(3)),
        ("reversed".into(), few.iter().rev().join(",")),
        (
            "repeated".into(),
            format!("{0},{0}", few.last().unwrap_or(&"")),
        ),
    ];
    choices.extend(
        compared
            .sizes()
            .map(|size| (format!("{size} long"), of_size(size))),
    );
    choices
}

struct Finder<'a> {
    parameter: &'a str,
    api: &'a Api,
    found: Compared,
}

impl Finder<'_> {
    /// `Some(false)` if `subject` is the parameter, `Some(true)` if it is its length, and else
    /// None.
    fn is_length(&self, subject: &Expr) -> Option<bool> {
        match subject {
            Expr::Path(path) => path.path.is_ident(self.parameter).then_some(false),
            Expr::Reference(inner) => self.is_length(&inner.expr),
            Expr::Unary(inner) => self.is_length(&inner.expr),
            Expr::Paren(inner) => self.is_length(&inner.expr),
            Expr::Cast(inner) => self.is_length(&inner.expr),
            Expr::MethodCall(call) => {
                let is_count = call.method == "len" || call.method == "count";
                self.is_length(&call.receiver)
                    .map(|inner| inner || is_count)
            }
            _ => None,
        }
    }

    fn note(&mut self, subject: &Expr, other: &Expr) {
        let Some(is_length) = self.is_length(subject) else {
            return;
        };
        let (sign, other) = match self.constant(other) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => ("-", &*unary.expr),
            Expr::Range(range) => {
                return range
                    .start
                    .iter()
                    .chain(&range.end)
                    .cloned()
                    .collect_vec()
                    .iter()
                    .for_each(|end| self.note(subject, end));
            }
            other => ("", other),
        };
        let Expr::Lit(other) = other else { return };
        let (number, text) = match &other.lit {
            Lit::Int(number) => (Some(format!("{sign}{}", number.base10_digits())), None),
            Lit::Float(number) => (Some(format!("{sign}{}", number.base10_digits())), None),
            Lit::Byte(byte) => (Some(byte.value().to_string()), None),
            Lit::Str(text) => (None, Some(text.value())),
            Lit::Char(character) => (None, Some(character.value().to_string())),
            _ => return,
        };
        if is_length {
            self.found.lengths.extend(number)
        } else {
            self.found.numbers.extend(number)
        }
        // A value in a model cannot hold a line end or other control character.
        self.found
            .texts
            .extend(text.filter(|text| !text.contains(char::is_control)));
    }

    /// The value of `expression` if it names a constant, and else `expression`. A constant range is
    /// not followed, since its ends might name it again.
    fn constant<'e>(&'e self, expression: &'e Expr) -> &'e Expr {
        let named = match expression {
            Expr::Path(path) => self.api.constants.get(&last_word(&path.path)),
            _ => None,
        };
        named
            .filter(|value| !matches!(value, Expr::Range(_)))
            .unwrap_or(expression)
    }

    fn note_pattern(&mut self, subject: &Expr, pattern: &Pat) {
        match pattern {
            Pat::Lit(literal) => self.note(subject, &Expr::Lit(literal.clone())),
            Pat::Range(range) => self.note(subject, &Expr::Range(range.clone())),
            Pat::Or(or) => or
                .cases
                .iter()
                .for_each(|case| self.note_pattern(subject, case)),
            _ => {}
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Binary(binary)
                if matches!(
                    binary.op,
                    BinOp::Eq(_)
                        | BinOp::Ne(_)
                        | BinOp::Lt(_)
                        | BinOp::Le(_)
                        | BinOp::Gt(_)
                        | BinOp::Ge(_)
                ) =>
            {
                self.note(&binary.left, &binary.right);
                self.note(&binary.right, &binary.left);
            }
            Expr::Match(choice) => choice
                .arms
                .iter()
                .for_each(|arm| self.note_pattern(&choice.expr, &arm.pat)),
            // `name.starts_with("-")`, and `(1..=12).contains(&month)`.
            Expr::MethodCall(call) => {
                for argument in &call.args {
                    self.note(&call.receiver, argument);
                    if let Expr::Paren(range) = &*call.receiver {
                        self.note(argument, &range.expr);
                    }
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }
}
