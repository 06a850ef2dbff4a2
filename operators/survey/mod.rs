//! Reads one Rust file into plain data: its sites, and the places where code can be added to it.

mod branches;
mod cfg;
mod chains;
mod clauses;
mod expressions;
mod fragments;
mod guards;
mod in_definitions;
mod in_macros;
mod index;
mod item_macros;
mod items;
mod macros;
mod modules;
mod outline;
mod patterns;
mod sites;
mod spot;
mod transcribers;
mod usages;

use std::ops::Range;
use std::sync::LazyLock;

pub use cfg::{Cfg, attributes_of};
pub use chains::Link;
pub use clauses::Clause;
pub use in_definitions::{Definition, Passage};
pub use index::Index;
pub use item_macros::{Expansion, Expansions, MacroFunction};
pub use modules::{Module, ModuleName};
pub use outline::{Node, outline};
use regex::Regex;
pub use spot::{Role, Spot, binds_a_pattern};
use syn::spanned::Spanned;
pub use usages::Usage;

use crate::domain::edit::Edit;
use crate::domain::fault::Class;

#[derive(Debug, Default)]
pub struct Survey {
    pub sites: Vec<Site>,
    pub items: Vec<Item>,
    pub bodies: Vec<Body>,
    pub regions: Vec<Region>,
    pub branches: Vec<Branch>,
    pub clauses: Vec<Clause>,
    /// Each comes before those inside it.
    pub constant_loops: Vec<ConstantLoop>,
    /// Those whose [`Expansion`] was not given, and which are therefore not surveyed.
    pub macro_functions: Vec<MacroFunction>,
    /// Those that cannot be surveyed, since only their macro can read them.
    pub unread_functions: Vec<MacroFunction>,
    pub macro_definitions: Vec<Definition>,
    pub passages: Vec<Passage>,
    pub modules: Vec<Module>,
}

/// A loop in a constant or a `const fn`.
#[derive(Debug)]
pub struct ConstantLoop {
    pub range: Range<usize>,
    pub first_statement: usize,
    pub item: usize,
}

/// One expression at which one class proposes faults.
#[derive(Debug)]
pub struct Site {
    pub class: Class,
    /// The edits most like the original come first.
    pub edits: Vec<Edit>,
    /// It counts as a site only under `--sites all`.
    pub widened: bool,
    pub needs_probe: bool,
    pub item: usize,
    /// The innermost clause around the site, as an index into [`Survey::clauses`].
    pub clause: Option<usize>,
    /// Its edits replace a variable with another, and both are declared outside the clause.
    pub exchanges_variables: bool,
    /// It is in a constant or a `const fn`, and in no closure.
    pub in_constant: bool,
    /// It is in an item macro, a `cfg_if!` or a `macro_rules!`.
    pub in_macro: bool,
    /// For a site in a `macro_rules!`, an index into [`Survey::passages`].
    pub passage: Option<usize>,
    /// For an operator of a long chain.
    pub link: Option<Link>,
    /// None for a site that the compiler evaluates, as in a constant.
    pub run_time: Option<RunTime>,
}

/// Where a site runs, as indices into [`Survey::bodies`] and [`Survey::regions`], and how its
/// faults are switched on.
#[derive(Clone, Copy, Debug)]
pub struct RunTime {
    pub body: usize,
    pub region: usize,
    /// The region without which a fault can have no effect. An inferred type or a capture has one
    /// even where the site itself is never run.
    pub affected: usize,
    pub guard: Guard,
}

impl Survey {
    pub fn is_in_definition(&self, at: usize) -> bool {
        (self.macro_definitions.iter()).any(|own| own.range.contains(&at))
    }

    /// The site's [`RunTime`], for a fault that has been found to need this guard.
    pub fn run_time(&self, site: &Site, guard: Guard) -> Option<RunTime> {
        let at = site.run_time?;
        let affected = match guard {
            // What cannot fail to compile cannot change a type or a capture either.
            _ if !site.needs_probe => at.region,
            Guard::Exact | Guard::InClosure => at.region,
            Guard::Clause(clause) => self.clauses[clause].region?,
            Guard::Inexact | Guard::Never => self.bodies[at.body].first_region?,
        };
        Some(RunTime {
            affected,
            guard,
            ..at
        })
    }
}

/// How a fault is switched on at run time. A guard is a `match` on the active fault, put into a
/// copy of the body that many faults share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    /// Not at all: even a copy of the body with only this fault would differ from the original in
    /// type, or would share inferred types or captures with it.
    Never,
    /// A guard could change behaviour, so the fault needs a copy of the body to itself.
    Inexact,
    /// By a guard around the fault's own expression.
    Exact,
    /// As `Exact`, but inside a closure, so the guard must capture nothing.
    InClosure,
    /// By a guard around the clause of this index.
    Clause(usize),
}

/// A function, constant or static, or a rule of a `macro_rules!`.
#[derive(Debug)]
pub struct Item {
    /// Its name, qualified within the file: `parser::Parser::next`.
    pub path: String,
    pub range: Range<usize>,
    pub name: Range<usize>,
    /// Where a copy under another name may go: after it, or after the macro that would not take one.
    pub copies_at: usize,
    /// Attributes that a copy under another name must not repeat.
    pub unique_attributes: Vec<Range<usize>>,
    pub kind: ItemKind,
    /// It is a member of an `impl` or a trait.
    pub is_associated: bool,
    /// It is in a `macro_rules!`, and has a loop that the compiler may run.
    pub may_loop: bool,
    /// It returns `impl Trait`.
    pub is_opaque: bool,
    /// The code between a function's braces, if other code can depend on it only by running it.
    pub private_code: Option<Range<usize>>,
}

#[derive(Debug, PartialEq)]
pub enum ItemKind {
    Function,
    ConstFunction {
        keyword: Range<usize>,
    },
    Constant,
    /// A rule of a `macro_rules!`, or a constant in one. A `const fn` there counts as a plain function.
    Transcribed,
}

impl ItemKind {
    pub fn is_function(&self) -> bool {
        matches!(self, ItemKind::Function | ItemKind::ConstFunction { .. })
    }

    /// Whether the compiler may evaluate it.
    pub fn is_const(&self) -> bool {
        matches!(self, ItemKind::Constant | ItemKind::ConstFunction { .. })
    }
}

/// Code that can be exchanged for a faulty copy when it is entered: the statements of a
/// function or, where that will not do, of a closure.
#[derive(Debug)]
pub struct Body {
    pub range: Range<usize>,
    pub is_expression: bool,
    pub item: usize,
    /// The function's return type, if a copy of its body would behave the same inside a closure.
    pub closure_returns: Option<String>,
    /// The variables that the function's parameters bind, `self` too, in order.
    pub parameters: Vec<String>,
    /// The region that runs whenever the body does.
    pub first_region: Option<usize>,
    /// A macro may rewrite this body, so it must see the copies too.
    pub under_macro: bool,
    /// Where the first statement of each loop starts.
    pub loops: Vec<usize>,
}

/// Code that runs as a whole, if at all; the unit of reach.
#[derive(Debug)]
pub struct Region {
    pub range: Range<usize>,
    pub is_statement: bool,
    pub body: usize,
    /// It counts for statement coverage: a statement, or the whole of a match arm or closure.
    pub is_counted: bool,
}

/// One outcome of an `if`, `match`, `let … else` or loop.
#[derive(Debug)]
pub struct Branch {
    pub range: Range<usize>,
    pub taken: Taken,
    pub body: usize,
}

/// What happens in a branch's range when the branch is taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Taken {
    /// The block that starts there is entered.
    AtStart,
    /// The expression is evaluated.
    Into,
    /// The condition of an `if` without an `else` is false.
    Otherwise,
    /// The code after the loop is reached.
    AfterLoop,
    /// The code after the `let … else` is reached.
    AfterStatement,
}

pub fn survey(
    source: &str,
    cfg: &Cfg,
    index: &Index,
    expansions: &Expansions,
) -> Result<Survey, Unreadable> {
    with_syntax(source, |file| {
        items::survey(file, source, cfg, index, expansions)
    })
}

/// A file that `syn` cannot parse.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Unreadable {
    line: usize,
    cause: String,
}

pub fn with_syntax<T>(source: &str, read: impl FnOnce(&syn::File) -> T) -> Result<T, Unreadable> {
    // `parse_file` cuts off a BOM or shebang, which would shift every span; blank them instead.
    let code = source.trim_start_matches('\u{feff}');
    let is_shebang = code
        .strip_prefix("#!")
        .is_some_and(|rest| !rest.trim_start().starts_with('['));
    let code = if is_shebang {
        &code[code.find('\n').unwrap_or(code.len())..]
    } else {
        code
    };
    let padded = " ".repeat(source.len() - code.len()) + code;
    let result = match syn::parse_str(&padded) {
        Ok(file) => Ok(read(&file)),
        Err(error) => Err(Unreadable {
            line: error.span().start().line,
            cause: error.to_string(),
        }),
    };
    // Spans keep a copy of every file parsed on this thread until they are released.
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

/// Every word of `code` that may be a name, including those in strings, since a format string can
/// name a variable.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"'?(r#)?\w+").expect("a valid pattern"));
    WORD.find_iter(code).map(|word| word.as_str())
}

pub fn range_of(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

#[cfg(test)]
pub fn of_one_file(source: &str) -> Survey {
    let cfg = Cfg::parse("unix\nfeature=\"on\"");
    let mut index = Index::default();
    index.add(source, &cfg).unwrap();
    let first = survey(source, &cfg, &index, &Expansions::new()).unwrap();
    let kept = first
        .macro_functions
        .iter()
        .map(|own| (own.name.start, Expansion::Compiled));
    survey(source, &cfg, &index, &kept.collect()).unwrap()
}

#[cfg(test)]
mod switching_tests;
#[cfg(test)]
mod tests;
