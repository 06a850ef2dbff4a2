//! Finds which expressions of a function are clauses, and how the value of each is used.

use std::collections::HashMap;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Local, Pat, Stmt, UnOp};

use super::chains::is_long;
use super::guards::leaves_no_temporary;
use super::spot::precedence;
use super::{binds_a_pattern, range_of, words};

/// What the code around a clause does with its value.
#[derive(Clone, Debug, PartialEq)]
pub enum Usage {
    Discarded,
    /// The value must be of this type.
    Typed(String),
    /// The value initialises a pattern whose type is inferred from it. This is the annotation, with
    /// `_` for what is inferred.
    Inferred(String),
}

/// The usage of each clause, keyed by the address of its expression in the syntax tree.
pub(super) type Usages = HashMap<*const Expr, Usage>;

/// The clauses of a function's body. Closures have none, since a guard would change what they
/// capture.
pub(super) fn usages_in(body: &Block, returns: &str, source: &str) -> Usages {
    let mut finder = Finder {
        found: Usages::new(),
        returns: Usage::Typed(returns.to_owned()),
        source,
    };
    finder.block(body, Some(&finder.returns.clone()), false);
    finder.found
}

struct Finder<'a> {
    found: Usages,
    returns: Usage,
    source: &'a str,
}

impl Finder<'_> {
    /// Before edition 2024, the temporaries of a block's last expression are dropped after the
    /// block's variables, but inside a guard they would be dropped before. `has_variables` says
    /// that an enclosing block has such variables, so that the order could show.
    fn block(&mut self, block: &Block, usage: Option<&Usage>, mut has_variables: bool) {
        for (position, statement) in block.stmts.iter().enumerate() {
            match statement {
                Stmt::Local(local) => self.local(local),
                Stmt::Expr(expr, Some(_)) => self.candidate(expr, Some(&Usage::Discarded), false),
                Stmt::Expr(tail, None) if position + 1 == block.stmts.len() => {
                    self.candidate(tail, usage, has_variables);
                }
                Stmt::Expr(expr, None) => self.candidate(expr, Some(&unit()), false),
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
            has_variables |= matches!(statement, Stmt::Local(_) | Stmt::Macro(_));
        }
    }

    fn local(&mut self, local: &Local) {
        let Some(init) = &local.init else { return };
        let (pattern, usage) = match &local.pat {
            Pat::Type(typed) => match typed.ty.to_token_stream().to_string() {
                partly if words(&partly).any(|word| word == "_") => {
                    (&*typed.pat, Usage::Inferred(partly))
                }
                wholly => (&*typed.pat, Usage::Typed(wholly)),
            },
            plain => (plain, inferred()),
        };
        let takes_it_all =
            matches!(pattern, Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none());
        let is_value = takes_it_all || !may_be_place(&init.expr);
        self.candidate(&init.expr, Some(&usage).filter(|_| is_value), false);
        if let Some((_, otherwise)) = &init.diverge {
            self.visit_expr(otherwise);
        }
    }

    /// Records `expr` as a clause if its usage is known, and looks for clauses inside it. It is for
    /// positions where temporaries end with the expression, unless `has_variables` (see
    /// [`Self::block`]).
    fn candidate(&mut self, expr: &Expr, usage: Option<&Usage>, has_variables: bool) {
        let is_command = match expr {
            Expr::Assign(_) | Expr::Return(_) => true,
            Expr::Binary(binary) => precedence(&self.source[range_of(&binary.op)]) == 0,
            _ => false,
        };
        if let Some(usage) = is_command.then_some(&Usage::Discarded).or(usage)
            && (!has_variables || leaves_no_temporary(expr))
        {
            self.found.insert(expr, usage.clone());
        }
        let passed_on = usage.filter(|usage| matches!(usage, Usage::Typed(_)));
        match expr {
            Expr::Return(syn::ExprReturn {
                expr: Some(value), ..
            }) => self.candidate(value, Some(&self.returns.clone()), has_variables),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. })
                if usage.is_some() =>
            {
                self.block(block, passed_on, has_variables);
            }
            _ => self.parts(expr, passed_on),
        }
    }

    fn parts(&mut self, expr: &Expr, usage: Option<&Usage>) {
        match expr {
            Expr::If(choice) => {
                self.condition(&choice.cond);
                match &choice.else_branch {
                    Some((_, otherwise)) => {
                        self.block(&choice.then_branch, usage, false);
                        self.candidate(otherwise, usage, false);
                    }
                    None => self.block(&choice.then_branch, Some(&unit()), false),
                }
            }
            Expr::Match(choice) => {
                self.scrutinee(&choice.expr);
                for arm in &choice.arms {
                    if let Pat::Guard(guarded) = &arm.pat {
                        self.condition(&guarded.guard);
                    }
                    self.candidate(&arm.body, usage, false);
                }
            }
            Expr::While(repeat) => {
                self.condition(&repeat.cond);
                self.block(&repeat.body, Some(&unit()), false);
            }
            Expr::ForLoop(repeat) => {
                self.scrutinee(&repeat.expr);
                self.block(&repeat.body, Some(&unit()), false);
            }
            Expr::Loop(repeat) => self.block(&repeat.body, Some(&unit()), false),
            // Otherwise each fault in an operand would copy the whole chain.
            Expr::Binary(chain) if is_long(chain) => {
                self.visit_expr(&chain.left);
                self.scrutinee(&chain.right);
            }
            Expr::Let(binding) => self.scrutinee(&binding.expr),
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => {}
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            _ => visit::visit_expr(self, expr),
        }
    }

    fn condition(&mut self, expr: &Expr) {
        if binds_a_pattern(expr) {
            self.visit_expr(expr)
        } else {
            self.candidate(expr, Some(&Usage::Typed("bool".into())), false)
        }
    }

    /// What a `match`, `let` or `for` examines. Its temporaries last while the arms or the loop
    /// run, so it is a clause only if it leaves none.
    fn scrutinee(&mut self, expr: &Expr) {
        if !may_be_place(expr) && leaves_no_temporary(expr) {
            self.found.insert(expr, inferred());
        }
        self.visit_expr(expr);
    }
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        self.parts(expr, None);
    }

    /// This block is part of a larger expression, which its last expression's temporaries outlive.
    fn visit_block(&mut self, block: &'ast Block) {
        self.block(block, None, true);
    }

    fn visit_pat(&mut self, _: &'ast Pat) {}
    fn visit_path(&mut self, _: &'ast syn::Path) {}
    fn visit_type(&mut self, _: &'ast syn::Type) {}
}

fn unit() -> Usage {
    Usage::Typed("()".into())
}

fn inferred() -> Usage {
    Usage::Inferred("_".into())
}

fn may_be_place(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(inner) => may_be_place(&inner.expr),
        Expr::Unary(inner) => matches!(inner.op, UnOp::Deref(_)),
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Macro(_) => true,
        _ => false,
    }
}
