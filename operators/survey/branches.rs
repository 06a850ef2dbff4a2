//! The outcomes that count for branch coverage.

use std::ops::Range;

use syn::{Block, Expr, Local};

use super::items::{Walker, statements};
use super::{Branch, Taken, range_of};

impl Walker<'_> {
    pub fn branches_of(&mut self, expr: &Expr) {
        match expr {
            Expr::If(choice) => {
                self.branch_into_block(&choice.then_branch);
                match &choice.else_branch {
                    Some((_, otherwise)) => self.branch_into(otherwise),
                    None => self.add_branch(range_of(expr), Taken::Otherwise),
                }
            }
            Expr::Match(choice) => {
                for arm in choice.arms.iter().filter(|arm| self.cfg.admits(&arm.attrs)) {
                    self.branch_into(&arm.body);
                }
            }
            Expr::While(syn::ExprWhile { body, .. })
            | Expr::ForLoop(syn::ExprForLoop { body, .. }) => {
                self.branch_into_block(body);
                self.add_branch(range_of(expr), Taken::AfterLoop);
            }
            _ => {}
        }
    }

    pub fn branches_of_let(&mut self, local: &Local) {
        if let Some((_, otherwise)) = local.init.as_ref().and_then(|init| init.diverge.as_ref()) {
            self.branch_into(otherwise);
            self.add_branch(range_of(local), Taken::AfterStatement);
        }
    }

    fn branch_into(&mut self, expr: &Expr) {
        match expr {
            Expr::Block(inner) => self.branch_into_block(&inner.block),
            _ => self.add_branch(range_of(expr), Taken::Into),
        }
    }

    fn branch_into_block(&mut self, block: &Block) {
        let start = statements(block).start;
        self.add_branch(start..start, Taken::AtStart);
    }

    fn add_branch(&mut self, range: Range<usize>, taken: Taken) {
        if let (Some(body), false, None) = (self.scope.body, self.scope.sealed, &self.transcriber) {
            self.survey.branches.push(Branch { range, taken, body });
        }
    }
}
