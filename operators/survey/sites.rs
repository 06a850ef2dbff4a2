//! Turns what the operators propose for one expression into sites.

use std::collections::HashSet;

use syn::Expr;

use super::chains::{extent, is_long};
use super::items::Walker;
use super::{Guard, ItemKind, Link, Role, RunTime, Site, Spot, guards};
use crate::domain::edit::Edit;
use crate::domain::fault::Class;
use crate::operators::{MAX_PROPOSALS, OPERATORS, Operator};

const ATTRIBUTE: Class = Class::numbered(7);
const VARIABLE: Class = Class::numbered(9);
const LITERAL: Class = Class::numbered(18);

impl Walker<'_> {
    pub fn offer(&mut self, expr: &Expr, role: Role, binding: u8, arguments: &[&Expr]) {
        let spot = Spot {
            expr,
            role,
            binding,
            arguments,
            locals: &self.scope.locals,
            owner: self.owner.as_deref(),
            index: self.index,
            source: self.source,
        };
        let proposals = OPERATORS.each_ref().map(|operator| {
            let mut seen = HashSet::new();
            let mut edits = Vec::new();
            if role != Role::Pattern || operator.class.is_opt_in() {
                edits = (operator.propose)(&spot);
            }
            edits.retain(|edit| {
                self.source[edit.range.clone()] != edit.replacement
                    && self.can_be_written(edit)
                    && seen.insert((edit.range.start, edit.replacement.clone()))
            });
            edits.truncate(MAX_PROPOSALS);
            let link = edits
                .first()
                .filter(|_| !operator.class.is_opt_in() && self.transcriber.is_none());
            let link = link.and_then(|_| link_at(&spot, operator));
            (operator, edits, link)
        });
        for (operator, edits, link) in proposals {
            if !edits.is_empty() {
                self.add_site(operator, edits, link, expr, role);
            }
        }
    }

    /// For edits of something that is no expression.
    pub fn add_edits(&mut self, operator: &Operator, mut edits: Vec<Edit>) {
        edits.retain(|edit| {
            self.source[edit.range.clone()] != edit.replacement && self.can_be_written(edit)
        });
        if !edits.is_empty() {
            self.add_site(operator, edits, None, &Expr::PLACEHOLDER, Role::Other);
        }
    }

    fn add_site(
        &mut self,
        operator: &Operator,
        edits: Vec<Edit>,
        link: Option<Link>,
        expr: &Expr,
        role: Role,
    ) {
        let is_set_or_returned = match role {
            Role::Value | Role::Shorthand | Role::Format => true,
            Role::Target => operator.class == ATTRIBUTE,
            Role::Condition | Role::Statement | Role::Pattern | Role::Other => false,
        };
        // A table may have thousands of cells, each of which would need a build.
        let is_cell = operator.class == LITERAL
            && self.survey.items[self.scope.item].kind == ItemKind::Constant;
        let widened = (operator.values_only || is_cell) && !is_set_or_returned;
        let exchanges_variables = operator.class == VARIABLE && self.add_to_clause(&edits);
        let scope = &self.scope;
        let keeps_types = operator.keeps_types
            && guards::keeps_type(expr)
            && !scope.always_probe
            && self.is_literal_code(&edits[0].range);
        let is_exact = !widened && !scope.is_borrowed && guards::is_exact(expr, role);
        let guard = match scope.clause {
            _ if !keeps_types && scope.shares_inference => Guard::Never,
            _ if !keeps_types => Guard::Inexact,
            _ if is_exact && scope.in_closure => Guard::InClosure,
            _ if is_exact => Guard::Exact,
            Some(at) if !self.survey.clauses[at].may_yield_closure => Guard::Clause(at),
            _ => Guard::Inexact,
        };
        let place = scope.body.zip(scope.region);
        let mut site = Site {
            class: operator.class,
            edits,
            widened,
            needs_probe: operator.needs_probe || scope.always_probe || scope.passage.is_some(),
            item: scope.item,
            clause: scope.clause,
            exchanges_variables,
            in_constant: scope.in_constant && scope.passage.is_none(),
            in_macro: self.in_macro,
            passage: scope.passage,
            link,
            run_time: place.map(|(body, region)| RunTime {
                body,
                region,
                affected: region,
                guard,
            }),
        };
        site.run_time = self.survey.run_time(&site, guard);
        self.survey.sites.push(site);
    }
}

/// None unless the spot is an operator of a long chain.
fn link_at(spot: &Spot, operator: &Operator) -> Option<Link> {
    let Expr::Binary(binary) = spot.expr else {
        return None;
    };
    if !is_long(binary) {
        return None;
    }
    let gap = extent(&binary.left).end..extent(&binary.right).start;
    let original = Link::OPERANDS.join(spot.text(&binary.op));
    let edits = (operator.propose)(&Spot {
        expr: &syn::parse_str(&original).ok()?,
        source: &original,
        binding: 0,
        ..*spot
    });
    (spot.source[gap.clone()].trim() == spot.text(&binary.op)).then(|| Link {
        gap,
        faulty: edits.into_iter().map(|edit| edit.replacement).collect(),
        original,
    })
}
