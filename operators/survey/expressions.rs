//! Walks statements and expressions, keeping track of roles, variables and regions, and offers
//! each expression to every operator.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Stmt, UnOp};

use super::items::{Scope, Walker, statements};
use super::outline::code_start;
use super::spot::precedence;
use super::transcribers::written;
use super::{
    ConstantLoop, Region, Role, Usage, binds_a_pattern, item_macros, macros, range_of, words,
};

impl Walker<'_> {
    pub fn block(&mut self, block: &Block) {
        self.statements(&block.stmts);
    }

    pub fn statements(&mut self, all: &[Stmt]) {
        self.scoped(|walker| {
            for (position, statement) in all.iter().enumerate() {
                walker.statement(statement, position + 1 == all.len());
            }
        });
    }

    pub fn statement(&mut self, statement: &Stmt, is_last: bool) {
        let range = range_of(statement);
        if let Stmt::Item(item) = statement {
            self.scope.has_macro_rules |= matches!(item, syn::Item::Macro(_));
            self.scope.has_items |= !matches!(item, syn::Item::Use(_));
            return self.item(item);
        }
        if !self.is_built(statement, &range) {
            return;
        }
        if self.transcriber.is_some() {
            self.begin_passage(range.clone(), code_start(statement));
        }
        self.begin_region(range, true, true);
        match statement {
            Stmt::Local(local) => {
                self.branches_of_let(local);
                if let Some(init) = &local.init {
                    self.expr(&init.expr, Role::Value);
                    if let Some((_, otherwise)) = &init.diverge {
                        self.expr(otherwise, Role::Other);
                    }
                }
                self.bind(&local.pat);
            }
            Stmt::Expr(tail, None) if is_last => self.expr(tail, Role::Value),
            Stmt::Expr(expr, Some(_)) => self.expr(expr, Role::Statement),
            Stmt::Expr(expr, None) => self.expr(expr, Role::Other),
            Stmt::Macro(call) => self.macro_statement(call),
            Stmt::Item(_) => {}
        }
    }

    fn macro_statement(&mut self, call: &syn::StmtMacro) {
        let (attrs, mac) = (Vec::new(), call.mac.clone());
        let (expr, outer) = (
            Expr::Macro(syn::ExprMacro { attrs, mac }),
            self.scope.clause,
        );
        let scope = &mut self.scope;
        if macros::arguments(&call.mac).is_foreign {
            // An unknown macro may declare a variable of any name that it is passed.
            let named = words(&self.source[range_of(&expr)]).filter(|word| *word != "self");
            scope.unclear.extend(named.map(str::to_owned));
        } else if call.semi_token.is_some()
            && call.attrs.is_empty()
            && !(scope.usages.is_none() || scope.in_closure || scope.sealed)
        {
            self.begin_clause(&expr, Usage::Discarded);
        }
        self.expr(&expr, Role::Other);
        self.scope.clause = outer;
    }

    fn is_built(&self, node: &impl quote::ToTokens, range: &Range<usize>) -> bool {
        let may_have_attributes = self.source[range.start..].starts_with(['#', '/']);
        !may_have_attributes || self.cfg.admits_node(node)
    }

    pub fn expr(&mut self, expr: &Expr, role: Role) {
        self.operand(expr, role, 0);
    }

    /// Walks an expression that an expansion may drop, though it keeps the code around it.
    pub fn argument(&mut self, expr: &Expr, role: Role) {
        let outer = self.scope.passage;
        if self.transcriber.is_some() {
            self.begin_passage(range_of(expr), None);
        }
        self.expr(expr, role);
        self.scope.passage = outer;
    }

    fn operand(&mut self, expr: &Expr, role: Role, binding: u8) {
        let outer = self.scope.clause;
        if let Some(usages) = &self.scope.usages
            && let Some(usage) = usages.get(&std::ptr::from_ref(expr))
        {
            self.begin_clause(expr, usage.clone());
        }
        self.offer_with_parts(expr, role, binding);
        self.scope.clause = outer;
    }

    fn offer_with_parts(&mut self, expr: &Expr, role: Role, binding: u8) {
        if role == Role::Condition && binds_a_pattern(expr) {
            return self.let_chain(expr);
        }
        let passed_on = if role == Role::Value {
            role
        } else {
            Role::Other
        };
        let arguments: Vec<&Expr> = match expr {
            Expr::Macro(call) => return self.macro_call(expr, &call.mac, role),
            Expr::Call(call) => self.built(&call.args),
            // The argument of `expect` is a panic's message.
            Expr::MethodCall(call) if has_panic_message(call) => Vec::new(),
            Expr::MethodCall(call) => self.built(&call.args),
            _ => Vec::new(),
        };
        self.offer(expr, role, binding, &arguments);
        self.branches_of(expr);
        match expr {
            Expr::Paren(inner) => self.expr(&inner.expr, passed_on),
            Expr::Reference(inner) => {
                let outer = std::mem::replace(&mut self.scope.is_borrowed, true);
                self.expr(&inner.expr, passed_on);
                self.scope.is_borrowed = outer;
            }
            Expr::Unary(inner) if matches!(inner.op, UnOp::Neg(_)) => {
                self.expr(&inner.expr, passed_on);
            }
            Expr::Return(exit) => exit.expr.iter().for_each(|e| self.expr(e, Role::Value)),
            Expr::Assign(assignment) => {
                self.expr(&assignment.left, Role::Target);
                self.expr(&assignment.right, Role::Value);
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Call(call) => self.expr(&call.func, Role::Other),
            Expr::MethodCall(call) => self.expr(&call.receiver, Role::Other),
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Array(array) => self.elements(&array.elems),
            Expr::Tuple(tuple) => self.elements(&tuple.elems),
            Expr::If(choice) => self.if_else(choice),
            Expr::Match(choice) => {
                self.expr(&choice.expr, Role::Other);
                self.offer_arms(&choice.arms);
                choice.arms.iter().for_each(|arm| self.arm(arm));
            }
            Expr::While(repeat) => self.scoped(|walker| {
                walker.expr(&repeat.cond, Role::Condition);
                walker.loop_body(expr, &repeat.body);
            }),
            Expr::ForLoop(repeat) => self.scoped(|walker| {
                walker.expr(&repeat.expr, Role::Other);
                walker.bind(&repeat.pat);
                walker.loop_body(expr, &repeat.body);
            }),
            Expr::Loop(repeat) => self.loop_body(expr, &repeat.body),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Async(future) => self.scoped(|walker| {
                walker.note_captures();
                walker.begin_deferred(statements(&future.block), false);
                walker.block(&future.block);
            }),
            Expr::Const(constant) => self.sealed(true, |walker| walker.block(&constant.block)),
            Expr::Repeat(array) => {
                self.expr(&array.expr, Role::Other);
                self.sealed(true, |walker| walker.expr(&array.len, Role::Other));
            }
            _ => visit::visit_expr(&mut Children(self), expr),
        }
        for argument in arguments {
            self.expr(argument, Role::Value);
        }
    }

    fn built<'e>(&self, list: impl IntoIterator<Item = &'e Expr>) -> Vec<&'e Expr> {
        let is_built = |expr: &&Expr| self.is_built(expr, &range_of(expr));
        list.into_iter().filter(is_built).collect()
    }

    fn elements<'e>(&mut self, list: impl IntoIterator<Item = &'e Expr>) {
        for element in self.built(list) {
            self.expr(element, Role::Other);
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary) {
        match precedence(&self.source[range_of(&binary.op)]) {
            0 => {
                self.expr(&binary.left, Role::Target);
                self.expr(&binary.right, Role::Value);
            }
            strength => {
                self.operand(&binary.left, Role::Other, strength);
                match binary.op {
                    BinOp::And(_) | BinOp::Or(_) => {
                        self.branch(&binary.right, Role::Other, strength + 1);
                    }
                    _ => self.operand(&binary.right, Role::Other, strength + 1),
                }
            }
        }
    }

    /// In `let … && a && b`, each operand that is no `let` is a condition of its own, since the
    /// whole cannot be inverted.
    fn let_chain(&mut self, link: &Expr) {
        match link {
            Expr::Let(binding) => {
                self.operand(&binding.expr, Role::Other, precedence("&&") + 1);
                self.offer_pattern(&binding.pat);
                self.bind(&binding.pat);
            }
            Expr::Binary(chain) => {
                self.operand(&chain.left, Role::Condition, precedence("&&"));
                self.branch(&chain.right, Role::Condition, precedence("&&") + 1);
            }
            _ => {}
        }
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) {
        for field in &literal.fields {
            if self.cfg.admits(&field.attrs) {
                let is_named = field.colon_token.is_some();
                let role = if is_named {
                    Role::Value
                } else {
                    Role::Shorthand
                };
                self.expr(&field.expr, role);
            }
        }
        literal.rest.iter().for_each(|e| self.expr(e, Role::Other));
    }

    fn if_else(&mut self, choice: &syn::ExprIf) {
        self.scoped(|walker| {
            walker.expr(&choice.cond, Role::Condition);
            walker.block(&choice.then_branch);
        });
        if let Some((_, otherwise)) = &choice.else_branch {
            self.branch(otherwise, Role::Other, 0);
        }
    }

    fn arm(&mut self, arm: &syn::Arm) {
        if !self.cfg.admits(&arm.attrs) {
            return;
        }
        self.scoped(|walker| {
            walker.bind(&arm.pat);
            if let Pat::Guard(guarded) = &arm.pat {
                walker.branch(&guarded.guard, Role::Condition, 0);
            }
            walker.branch(&arm.body, Role::Value, 0);
        });
    }

    fn loop_body(&mut self, whole: &Expr, body: &Block) {
        if self.transcriber.is_some() {
            self.survey.items[self.scope.item].may_loop |= self.scope.in_constant;
            // Its first statement may be in a repetition.
            let open = range_of(body).start;
            if let (Some(enclosing), false) = (self.scope.body, self.scope.sealed) {
                self.survey.bodies[enclosing].loops.push(open + 1);
            }
            return self.block(body);
        } else if self.scope.in_constant {
            self.survey.constant_loops.push(ConstantLoop {
                range: range_of(whole),
                first_statement: statements(body).start,
                item: self.scope.item,
            });
        }
        if let (Some(enclosing), false) = (self.scope.body, self.scope.sealed) {
            let loops = &mut self.survey.bodies[enclosing].loops;
            loops.push(statements(body).start);
        }
        self.block(body);
    }

    fn closure(&mut self, closure: &syn::ExprClosure) {
        self.scoped(|walker| {
            walker.note_captures();
            closure.inputs.iter().for_each(|input| walker.bind(input));
            match &*closure.body {
                Expr::Block(body) if body.label.is_none() => {
                    walker.begin_deferred(statements(&body.block), false);
                }
                body => walker.begin_deferred(range_of(body), true),
            }
            walker.branch(&closure.body, Role::Value, 0);
        });
    }

    /// A closure that is a body of its own may capture any variable that is now in scope.
    fn note_captures(&mut self) {
        let scope = &mut self.scope;
        scope.shares_inference |= scope.closures_are_bodies && !scope.locals.is_empty();
    }

    /// Enters a closure or `async` block, whose code runs later than the code around it.
    fn begin_deferred(&mut self, range: Range<usize>, is_expression: bool) {
        (self.scope.in_closure, self.scope.in_constant) = (true, false);
        if self.scope.closures_are_bodies && !self.scope.sealed {
            self.begin_body(range, is_expression);
            self.scope.closures_are_bodies = false;
        }
    }

    fn macro_call(&mut self, expr: &Expr, call: &syn::Macro, role: Role) {
        if let Some(branch) = item_macros::chosen_branch(call, self.cfg) {
            return self.within_macro(|walker| walker.sealed(true, |walker| walker.block(&branch)));
        }
        let arguments = macros::arguments(call);
        let exchangeable = arguments.list[arguments.exchangeable_from..].iter();
        let exchangeable: Vec<&Expr> = exchangeable.map(|(argument, _)| argument).collect();
        self.offer(expr, role, 0, &exchangeable);
        arguments
            .pattern
            .iter()
            .for_each(|own| self.offer_pattern(own));
        if arguments.is_foreign && self.transcriber.is_some() {
            return match &arguments.list[..] {
                [] => self.passed_on(call.tokens.clone()),
                list => self.unclear(|walker| {
                    walker.sealed(true, |walker| {
                        list.iter()
                            .for_each(|(own, role)| walker.argument(own, *role));
                    });
                }),
            };
        }
        self.sealed(arguments.is_foreign, |walker| {
            for (argument, role) in &arguments.list {
                walker.expr(argument, *role);
                arguments.pattern.iter().for_each(|p| walker.bind(p));
            }
        });
    }

    /// Walks an expression that may not run when the code around it does, as a region of its own.
    /// Each such position is already a scope for temporaries, so wrapping it in a block changes
    /// nothing.
    fn branch(&mut self, expr: &Expr, role: Role, binding: u8) {
        let outer = (self.scope.region, self.scope.passage);
        if !matches!(expr, Expr::Block(_)) && !binds_a_pattern(expr) {
            let range = range_of(expr);
            self.begin_passage(range.clone(), None);
            self.begin_region(range, false, role == Role::Value);
        }
        self.operand(expr, role, binding);
        (self.scope.region, self.scope.passage) = outer;
    }

    pub fn begin_region(&mut self, mut range: Range<usize>, is_statement: bool, is_counted: bool) {
        match &self.transcriber {
            Some(at) if is_statement => range = at.rule.whole_statement(range),
            Some(at) if at.rule.straddles(&range) => return,
            _ => {}
        }
        if let (Some(body), false) = (self.scope.body, self.scope.sealed) {
            let region = self.survey.regions.len();
            self.scope.region = Some(region);
            self.survey.bodies[body].first_region.get_or_insert(region);
            self.survey.regions.push(Region {
                range,
                is_statement,
                body,
                is_counted: is_counted && self.transcriber.is_none(),
            });
        }
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let scope = &self.scope;
        let declared = scope.locals.len();
        let outer = (
            scope.body,
            scope.region,
            scope.passage,
            scope.closures_are_bodies,
            scope.in_closure,
            scope.in_constant,
        );
        walk(self);
        let scope = &mut self.scope;
        scope.locals.truncate(declared);
        (
            scope.body,
            scope.region,
            scope.passage,
            scope.closures_are_bodies,
            scope.in_closure,
            scope.in_constant,
        ) = outer;
    }

    /// Runs `walk` over code to which nothing may be added (see [`Scope::sealed`]).
    pub fn sealed(&mut self, always_probe: bool, walk: impl FnOnce(&mut Self)) {
        let outer = (self.scope.sealed, self.scope.always_probe);
        self.scope.sealed = true;
        self.scope.always_probe |= always_probe;
        self.scoped(walk);
        (self.scope.sealed, self.scope.always_probe) = outer;
    }

    pub fn bind(&mut self, pattern: &Pat) {
        Bindings(&mut self.scope).visit_pat(pattern);
    }
}

/// Whether the call's argument is a panic's message, as in `.expect("…")`, unlike a parser's
/// `.expect(Token::Comma)`.
fn has_panic_message(call: &syn::ExprMethodCall) -> bool {
    let is_message = |argument: &Expr| match argument {
        Expr::Lit(literal) => matches!(literal.lit, syn::Lit::Str(_)),
        Expr::Reference(borrowed) => matches!(*borrowed.expr, Expr::Macro(_)),
        other => matches!(other, Expr::Macro(_)),
    };
    (call.method == "expect" || call.method == "expect_err") && call.args.iter().all(is_message)
}

/// Passes each direct subexpression and block to the walker, for expressions with no rule of their
/// own.
struct Children<'w, 'a>(&'w mut Walker<'a>);

impl<'ast> Visit<'ast> for Children<'_, '_> {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        self.0.expr(expr, Role::Other);
    }

    fn visit_block(&mut self, block: &'ast Block) {
        self.0.block(block);
    }

    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}
    fn visit_pat(&mut self, _: &'ast Pat) {}
    fn visit_path(&mut self, _: &'ast syn::Path) {}
    fn visit_type(&mut self, _: &'ast syn::Type) {}
}

struct Bindings<'a>(&'a mut Scope);

impl<'ast> Visit<'ast> for Bindings<'_> {
    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        let name = written(&pattern.ident);
        // `None` and constants parse as bindings too.
        if !name.starts_with(char::is_uppercase) {
            self.0.locals.push(name);
        } else if name != "None" {
            self.0.unclear.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr(&mut self, _: &'ast Expr) {}
}
