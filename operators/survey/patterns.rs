//! Offers the arms of a `match`, and the parts of patterns, to the opt-in operators.

use syn::visit::{self, Visit};
use syn::{Arm, Expr, ExprPath, Pat, Path};

use super::items::Walker;
use super::{Role, range_of};
use crate::domain::edit::Edit;
use crate::operators::variant;

impl Walker<'_> {
    pub fn offer_arms(&mut self, arms: &[Arm]) {
        let Some((last, others)) = arms.split_last() else {
            return;
        };
        let takes_all = matches!(last.pat, Pat::Wild(_));
        for arm in others.iter().filter(|arm| self.cfg.admits(&arm.attrs)) {
            if takes_all {
                self.add_edits(&variant::OPERATOR, vec![Edit::new(range_of(arm), "")]);
            }
            self.offer_pattern(&arm.pat);
        }
    }

    /// No guard can stand in a pattern, and any edit of one may leave a `match` without an arm.
    pub fn offer_pattern(&mut self, pattern: &Pat) {
        let outer = std::mem::replace(&mut self.scope.always_probe, true);
        Parts(self).visit_pat(pattern);
        self.scope.always_probe = outer;
    }
}

struct Parts<'w, 'a>(&'w mut Walker<'a>);

impl<'ast> Visit<'ast> for Parts<'_, '_> {
    fn visit_pat_or(&mut self, either: &'ast syn::PatOr) {
        let parts = Vec::from_iter(either.cases.iter().map(range_of));
        let edits = variant::without_each(self.0.source, &parts, " | ");
        self.0.add_edits(&variant::OPERATOR, edits);
        visit::visit_pat_or(self, either);
    }

    fn visit_expr_range(&mut self, range: &'ast syn::ExprRange) {
        self.0
            .offer(&Expr::Range(range.clone()), Role::Pattern, 0, &[]);
        for end in range.start.iter().chain(&range.end) {
            self.0.offer(end, Role::Pattern, 0, &[]);
        }
    }

    fn visit_expr_lit(&mut self, literal: &'ast syn::ExprLit) {
        self.0
            .offer(&Expr::Lit(literal.clone()), Role::Pattern, 0, &[]);
    }

    fn visit_path(&mut self, path: &'ast Path) {
        let (attrs, qself, path) = (Vec::new(), None, path.clone());
        self.0.offer(
            &Expr::Path(ExprPath { attrs, qself, path }),
            Role::Pattern,
            0,
            &[],
        );
    }

    /// A guard is walked as an expression.
    fn visit_expr(&mut self, _: &'ast Expr) {}
    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}
    fn visit_macro(&mut self, _: &'ast syn::Macro) {}
}
