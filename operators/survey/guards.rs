//! Which faults can be switched on inside their own expression and still behave exactly as the
//! plain edit does. The others each need a whole copy of their function.

use syn::{Expr, ExprLit, Lit, UnOp};

use super::Role;

/// The edit must leave every inferred type and every capture as it was, which only a change of
/// operator or literal does. And a guard is a `match`, whose arms drop their temporaries early.
pub fn is_exact(expr: &Expr, role: Role, keeps_types: bool) -> bool {
    let is_byte_string = matches!(
        expr,
        Expr::Lit(ExprLit {
            lit: Lit::ByteStr(_),
            ..
        })
    );
    keeps_types
        && role != Role::Format
        && !is_byte_string
        // A condition drops its temporaries at once in any case.
        && (role == Role::Condition || leaves_no_temporary(expr))
}

/// Only a call's result can need dropping, and only when it is used as a place.
fn leaves_no_temporary(expr: &Expr) -> bool {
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
