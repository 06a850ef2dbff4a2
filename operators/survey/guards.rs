//! Which faults can be switched on inside their own expression and still behave exactly as the
//! plain edit does. The others need a copy of their clause, or of their function.

use syn::{Expr, ExprLit, Lit, UnOp};

use super::{Role, binds_a_pattern};

/// False for a byte string, whose length is part of its type, so that even a class that keeps types
/// changes it.
pub fn keeps_type(expr: &Expr) -> bool {
    !matches!(
        expr,
        Expr::Lit(ExprLit {
            lit: Lit::ByteStr(_),
            ..
        })
    )
}

/// Whether a guard around `expr` behaves exactly as the plain edit, given that the edit changes no
/// inferred type or capture. A guard is a `match`, whose arms drop their temporaries early.
pub fn is_exact(expr: &Expr, role: Role) -> bool {
    // A condition drops its temporaries at once in any case.
    role != Role::Format && (role == Role::Condition || leaves_no_temporary(expr))
}

/// Whether nothing in `expr` is left to be dropped after it. Only a call's result can need that,
/// and only when it is used as a place (borrowed, indexed or called on).
pub fn leaves_no_temporary(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(inner) => leaves_no_temporary(&inner.expr),
        Expr::Cast(inner) => leaves_no_temporary(&inner.expr),
        Expr::Unary(inner) if !matches!(inner.op, UnOp::Deref(_)) => {
            leaves_no_temporary(&inner.expr)
        }
        Expr::Binary(binary) => {
            leaves_no_temporary(&binary.left) && leaves_no_temporary(&binary.right)
        }
        Expr::Call(call) => is_place(&call.func) && call.args.iter().all(leaves_no_temporary),
        Expr::MethodCall(call) => {
            is_place(&call.receiver) && call.args.iter().all(leaves_no_temporary)
        }
        Expr::Try(inner) => leaves_no_temporary(&inner.expr),
        Expr::Assign(assignment) => {
            is_place(&assignment.left) && leaves_no_temporary(&assignment.right)
        }
        Expr::Range(range) => {
            (range.start.iter().chain(&range.end)).all(|end| leaves_no_temporary(end))
        }
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter().all(leaves_no_temporary)
        }
        Expr::Struct(literal) => {
            literal.rest.iter().all(|rest| is_place(rest))
                && literal
                    .fields
                    .iter()
                    .all(|field| leaves_no_temporary(&field.expr))
        }
        // A branch drops its own temporaries.
        Expr::If(choice) => !binds_a_pattern(&choice.cond),
        Expr::Match(choice) => leaves_no_temporary(&choice.expr),
        Expr::Closure(_) => true,
        other => is_place(other),
    }
}

fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Paren(inner) => is_place(&inner.expr),
        Expr::Field(access) => is_place(&access.base),
        Expr::Index(access) => is_place(&access.expr) && leaves_no_temporary(&access.index),
        Expr::Reference(inner) => is_place(&inner.expr),
        Expr::Unary(inner) => is_place(&inner.expr),
        _ => false,
    }
}
