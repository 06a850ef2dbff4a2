//! The literals that a function's body compares a parameter with.

use std::collections::BTreeMap;

use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lit, Pat, Token, UnOp};

use super::api::{Api, last_word};
use crate::lang::draft::{Compared, Operand};

/// How many constants are followed from one to the next, since they may seem to form a cycle.
const MAX_DEPTH: usize = 4;

impl Compared {
    pub fn find(parameter: &str, body: &Block, api: &Api) -> Compared {
        let mut finder = Finder {
            parameter,
            api,
            local_constants: BTreeMap::new(),
            found: Compared::default(),
        };
        finder.visit_block(body);
        finder.found
    }

    fn add(&mut self, literal: &Lit, sign: &str, operand: Operand) {
        match literal {
            Lit::Int(number) => {
                self.add_number(format!("{sign}{}", number.base10_digits()), operand)
            }
            Lit::Float(number) => {
                self.add_number(format!("{sign}{}", number.base10_digits()), operand)
            }
            Lit::Byte(byte) => self.add_number(byte.value().to_string(), operand),
            Lit::Str(text) => self.add_text(text.value()),
            Lit::Char(character) => self.add_text(character.value().to_string()),
            Lit::ByteStr(bytes) => match String::from_utf8(bytes.value()) {
                Ok(text) => self.add_text(text),
                Err(_) => self.leave_out(bytes.token().to_string()),
            },
            _ => {}
        }
    }
}

struct Finder<'a> {
    parameter: &'a str,
    api: &'a Api,
    local_constants: BTreeMap<String, Expr>,
    found: Compared,
}

impl Finder<'_> {
    /// None if `subject` is not made from the parameter.
    fn operand(&self, subject: &Expr) -> Option<Operand> {
        match subject {
            Expr::Path(path) => path.path.is_ident(self.parameter).then_some(Operand::Value),
            Expr::Reference(inner) => self.operand(&inner.expr),
            Expr::Unary(inner) => self.operand(&inner.expr),
            Expr::Paren(inner) => self.operand(&inner.expr),
            Expr::Cast(inner) => self.operand(&inner.expr),
            Expr::Index(inner) => self.operand(&inner.expr),
            Expr::MethodCall(call) if call.method == "len" || call.method == "count" => {
                self.operand(&call.receiver).map(|_| Operand::Length)
            }
            Expr::MethodCall(call) => self.operand(&call.receiver),
            _ => None,
        }
    }

    /// Notes the literals of `other`, if `subject` is made from the parameter.
    fn note(&mut self, subject: &Expr, other: &Expr) {
        if let Some(operand) = self.operand(subject) {
            self.note_literals(other, "", operand, 0);
        }
    }

    fn note_literals(&mut self, other: &Expr, sign: &str, operand: Operand, depth: usize) {
        let parts: Vec<&Expr> = match other {
            Expr::Lit(literal) => return self.found.add(&literal.lit, sign, operand),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                let sign = if sign.is_empty() { "-" } else { "" };
                return self.note_literals(&unary.expr, sign, operand, depth);
            }
            Expr::Path(path) if depth < MAX_DEPTH => {
                let name = last_word(&path.path);
                let value = self
                    .local_constants
                    .get(&name)
                    .or(self.api.constants.get(&name));
                if let Some(value) = value.cloned() {
                    self.note_literals(&value, sign, operand, depth + 1);
                }
                return;
            }
            Expr::Reference(inner) => vec![&inner.expr],
            Expr::Paren(inner) => vec![&inner.expr],
            Expr::Cast(inner) => vec![&inner.expr],
            Expr::Range(range) => range
                .start
                .iter()
                .chain(&range.end)
                .map(|end| &**end)
                .collect(),
            Expr::Array(array) => array.elems.iter().collect(),
            Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if path.path.is_ident("Some")) => {
                call.args.iter().collect()
            }
            _ => return,
        };
        for part in parts {
            self.note_literals(part, sign, operand, depth);
        }
    }

    fn note_pattern(&mut self, subject: &Expr, pattern: &Pat) {
        match pattern {
            Pat::Lit(literal) => self.note(subject, &Expr::Lit(literal.clone())),
            Pat::Range(range) => self.note(subject, &Expr::Range(range.clone())),
            Pat::Path(constant) => self.note(subject, &Expr::Path(constant.clone())),
            Pat::Ident(binding) => match (&binding.subpat, &binding.ident) {
                (Some((_, inner)), _) => self.note_pattern(subject, inner),
                (None, name) => self.note(subject, &syn::parse_quote!(#name)),
            },
            Pat::Guard(guarded) => self.note_pattern(subject, &guarded.pat),
            Pat::Paren(inner) => self.note_pattern(subject, &inner.pat),
            Pat::Reference(inner) => self.note_pattern(subject, &inner.pat),
            Pat::Or(or) => or
                .cases
                .iter()
                .for_each(|case| self.note_pattern(subject, case)),
            Pat::TupleStruct(variant) => variant
                .elems
                .iter()
                .for_each(|field| self.note_pattern(subject, field)),
            Pat::Tuple(patterns) if let Expr::Tuple(subjects) = subject => {
                for (subject, pattern) in subjects.elems.iter().zip(&patterns.elems) {
                    self.note_pattern(subject, pattern);
                }
            }
            _ => {}
        }
    }

    fn note_comparison(&mut self, left: &Expr, right: &Expr) {
        self.note(left, right);
        self.note(right, left);
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item_const(&mut self, constant: &syn::ItemConst) {
        self.local_constants
            .insert(constant.ident.to_string(), (*constant.expr).clone());
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init {
            self.note_pattern(&init.expr, &local.pat);
        }
        visit::visit_local(self, local);
    }

    /// `syn` leaves a macro's arguments as tokens.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = last_word(&call.path);
        if name == "matches" {
            if let Ok(choice) = call.parse_body_with(as_match) {
                self.visit_expr(&choice);
            }
        } else if let Ok(arguments) =
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            if arguments.len() >= 2 && (name.ends_with("assert_eq") || name.ends_with("assert_ne"))
            {
                self.note_comparison(&arguments[0], &arguments[1]);
            }
            arguments
                .iter()
                .for_each(|argument| self.visit_expr(argument));
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
        match expression {
            Expr::Binary(binary)
                if matches!(binary.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)) =>
            {
                self.note_comparison(&binary.left, &binary.right);
            }
            Expr::Match(choice) => choice
                .arms
                .iter()
                .for_each(|arm| self.note_pattern(&choice.expr, &arm.pat)),
            Expr::Let(test) => self.note_pattern(&test.expr, &test.pat),
            // `name.starts_with("-")`, `(1..=12).contains(&month)` and `DAYS.contains(&day)`.
            Expr::MethodCall(call) => call
                .args
                .iter()
                .for_each(|argument| self.note_comparison(&call.receiver, argument)),
            _ => {}
        }
        visit::visit_expr(self, expression);
    }
}

/// Parses the arguments of `matches!` as the `match` that they stand for.
fn as_match(input: ParseStream) -> syn::Result<Expr> {
    let subject: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard: Expr = match input.parse::<Option<Token![if]>>()? {
        Some(_) => input.parse()?,
        None => syn::parse_quote!(true),
    };
    input.parse::<Option<Token![,]>>()?;
    syn::parse2(quote::quote!(match #subject { #pattern => #guard }))
}
