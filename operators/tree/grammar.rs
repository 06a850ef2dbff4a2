//! What a language tells the front end.

use std::sync::OnceLock;

use tree_sitter::{Language, Query};

/// The table by which the fault classes apply to one language.
pub struct Grammar {
    pub language: fn() -> Language,
    /// A tree-sitter query. Each capture tags a node: see [`TAGS`].
    pub query: &'static str,
    pub compiled: OnceLock<Query>,
    /// The operators that it writes otherwise than Rust does, as (Rust's, its own).
    pub spellings: &'static [(&'static str, &'static str)],
    /// Its binary operators, those that bind most loosely first.
    pub precedence: &'static [&'static [&'static str]],
    pub booleans: [&'static str; 2],
    /// What is put before a condition in parentheses, to invert it.
    pub not: &'static str,
    /// A statement that does nothing.
    pub nothing: &'static str,
    /// What may replace a function's statements, given its name, the type that it returns, and them.
    pub bodies: fn(&str, Option<&str>, &str) -> &'static [&'static str],
    /// Names of its library that take the same arguments and mean something else. A method starts
    /// with a dot; any other name is written as it is called.
    pub similar: &'static [&'static [&'static str]],
    /// Types for which `+` or `|` has a meaning, but `-` or `&` has none.
    pub without_arithmetic: &'static [&'static str],
    /// Its compiler checks names and types, so more is proposed than will build.
    pub is_typed: bool,
}

/// The captures that a query may use. `a.b` links the node to the one that the same pattern captures
/// as `a`. Captures that start with `_` are for the language's own use, and `type.NAME` says
/// that an expression has that type.
pub const TAGS: &[&str] = &[
    // Structure.
    "function",
    "function.name",
    "function.body",
    "function.parameters",
    "function.returns",
    // What else must be alike if one function is to stand in for another.
    "function.signature",
    "class",
    "class.name",
    "block",
    "statement",
    "comment",
    // Part of a function's body that shows without a call, such as its documentation.
    "outward",
    // Nothing in it gets a fault.
    "unseeded",
    // Where an expression stands. A wrapper's `inner` parts are values if it is one.
    "condition",
    "value",
    "target",
    "wrapper",
    "wrapper.inner",
    // Expressions. An operator's token stands between its operands. A string's first and last
    // children are its quotes, and it keeps its holes.
    "operator",
    // The `++` or `--` of an expression.
    "increment",
    "boolean",
    "integer",
    // One whose leading zero makes it so.
    "octal",
    "string",
    // A string that cannot be empty between its own quotes.
    "multiline",
    "hole",
    "name",
    "field",
    "field.object",
    "field.name",
    "call",
    "call.callee",
    // Where the callee is no field of it.
    "call.object",
    "call.argument",
    "call.keyword",
    // A call whose arguments cannot change places.
    "ordered",
    // An argument that keeps its place.
    "format",
    "float",
    "character",
    "negation",
    "negation.operand",
    // An end of a range or slice.
    "bound",
    // A statement that may be deleted, and what it does.
    "deletable",
    "deletable.effect",
    // A case of a switch: its constants, or else its pattern if it has no guard.
    "arm",
    "arm.label",
    "arm.pattern",
    // The name of an enum's constant.
    "variant",
    // A bare name that may be one.
    "constant",
    // A local is bound within its `scope`, or else from the end of `from` to the end of its block.
    // With neither, it may be unbound anywhere.
    "local",
    "local.type",
    "local.value",
    "local.scope",
    "local.from",
    // A name that neither stands in for a local nor is replaced, anywhere in its function.
    "reserved",
    // The name by which a method knows its object.
    "receiver",
    "import",
    // A field of the class around it, which every object has from the end of `from`.
    "member",
    "member.type",
    "member.value",
    "member.from",
    "member.modifier",
];

impl Grammar {
    pub(super) fn compiled(&self) -> &Query {
        self.compiled.get_or_init(|| {
            let query = Query::new(&(self.language)(), self.query).expect("a valid query");
            let is_known = |name: &&str| {
                name.starts_with('_') || name.starts_with("type.") || TAGS.contains(name)
            };
            assert!(query.capture_names().iter().all(is_known));
            query
        })
    }

    pub(super) fn in_rust<'a>(&self, symbol: &'a str) -> &'a str {
        let pair = self.spellings.iter().find(|(_, own)| *own == symbol);
        pair.map_or(symbol, |pair| pair.0)
    }

    pub(super) fn spelt<'a>(&self, symbol: &'a str) -> &'a str {
        let pair = self.spellings.iter().find(|(rust, _)| *rust == symbol);
        pair.map_or(symbol, |pair| pair.1)
    }

    /// 0 for an assignment.
    pub(super) fn strength(&self, symbol: &str) -> usize {
        let mut levels = self.precedence.iter();
        let level = levels.position(|level| level.contains(&symbol));
        level.map_or(0, |level| level + 1)
    }
}
