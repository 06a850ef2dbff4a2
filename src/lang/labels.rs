//! Tells the faults that rarely deserve a test, from the names around them.

use std::sync::LazyLock;

use regex::Regex;

use super::functions::Function;
use crate::domain::fault::{Class, Fault};

/// Each label, with what it applies to: the function, written `Trait for Owner::name`; any call or macro
/// around the fault; and any call or macro around a string.
const RULES: [(&str, [&str; 3]); 6] = [
    (
        "Debug output",
        [r"^Debug for |[.](__repr__|toString)$", "", ""],
    ),
    (
        "hashing",
        [r"^Hash(er)? for |(?i)[: .]_*hash(code|_\w*)?$", "", ""],
    ),
    (
        "panic or log macro",
        [
            "",
            r"(?i)^(\w+_)?(panic|abort|fatal|die|bug|unreachable|assert|log|debug|trace|info|warn|warning|error|message|eprint|eprintln)(_\w+|ln)?!$",
            "",
        ],
    ),
    (
        "capacity",
        [
            r"[: .](size_hint|reserve|reserve_exact|shrink_to_fit|__length_hint__|ensureCapacity)$",
            r"^(with_capacity\w*|(try_)?reserve(_exact)?|shrink_to|ensureCapacity)$",
            "",
        ],
    ),
    (
        "error text",
        [
            r"^Display for \w*(Error|Err)\w*::|(Error|Exception)\w*(::description|[.]__str__|[.]getMessage)$",
            "",
            r"^(Err|\w*(Error|Exception)|ok_or(_else)?|map_err|(with_)?context|anyhow!|bail!|ensure!|\w*_?err(or)?!?)$",
        ],
    ),
    (
        "help text",
        [
            r"(?i)[: ._](print_?)?(help|usage)(_?text)?$",
            "",
            r"^(help|about|long_help|long_about|usage|add_argument|desc)$",
        ],
    ),
];

static PATTERNS: LazyLock<[[Option<Regex>; 3]; 6]> = LazyLock::new(|| {
    let compiled =
        |text: &str| (!text.is_empty()).then(|| Regex::new(text).expect("a valid pattern"));
    RULES.map(|(_, texts)| texts.map(compiled))
});
static SYMMETRIC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(min|max|eq|ne|\w+_eq|equals?\w*|eq_\w+|swap|gcd|lcm|hypot|add|addExact|mul|multiply\w*|abs_diff|union|isclose)$")
        .expect("a valid pattern")
});
/// How far before a fault in no function its calls are looked for.
const LOOK_BACK: usize = 400;

/// `text` is that of the fault's file.
pub fn of(fault: &Fault, function: Option<&Function>, text: &str) -> Option<&'static str> {
    let at = fault.place().edit.range.start;
    let start = function.map_or(
        text.floor_char_boundary(at.saturating_sub(LOOK_BACK)),
        |own| own.range.start,
    );
    let calls = open_calls(&text[start..at]);
    if fault.class == Some(Class::ARGUMENTS)
        && calls.last().is_some_and(|call| SYMMETRIC.is_match(call))
    {
        return Some("symmetric arguments");
    }
    // The call whose statement is deleted is not around the fault, but is the fault.
    let deleted = open_calls(
        fault
            .place()
            .original
            .split_inclusive('(')
            .next()
            .unwrap_or_default(),
    );
    let deleted = deleted
        .iter()
        .filter(|_| fault.class == Some(Class::STATEMENT));
    let calls = Vec::from_iter(calls.iter().chain(deleted));
    let title = function.map(|own| format!("{} for {}", own.of_trait, own.path));
    let applies = |[of_function, of_call, of_string]: &[Option<Regex>; 3]| {
        let has_call = |pattern: &Regex| calls.iter().any(|call| pattern.is_match(call));
        of_function
            .as_ref()
            .zip(title.as_ref())
            .is_some_and(|(pattern, title)| pattern.is_match(title))
            || of_call.as_ref().is_some_and(has_call)
            || (fault.class == Some(Class::STRING) && of_string.as_ref().is_some_and(has_call))
    };
    Some(RULES[PATTERNS.iter().position(applies)?].0)
}

/// The names of the calls that are open at the end of `code`, the outermost first.
fn open_calls(code: &str) -> Vec<&str> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'|(\w*!?)\(|\)"#)
            .expect("a valid pattern")
    });
    let mut open = Vec::new();
    for piece in PIECE.captures_iter(code) {
        match piece.get(1) {
            Some(name) => open.push(name.as_str()),
            None if &piece[0] == ")" => drop(open.pop()),
            None => {}
        }
    }
    open
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::edit::Edit;
    use crate::lang::functions;
    use crate::lang::sites::SourceFile;

    /// Of a fault of this class at the `$`.
    fn label(class: &str, file: &str, marked: &str) -> Option<&'static str> {
        let (at, text) = (marked.find('$').unwrap(), marked.replace('$', ""));
        let fault = Fault {
            id: String::new(),
            class: Class::parse(class),
            changes: vec![SourceFile::new(file, &text).change(Edit::new(at..at + 1, ""))],
        };
        of(
            &fault,
            functions::around(&functions::in_file(file, &text), at),
            &text,
        )
    }

    #[test]
    fn each_kind_is_told_and_what_only_stands_near_one_is_not() {
        for (class, file, code, wanted) in [
            (
                "arguments",
                "a.rs",
                "fn f() { g(min($a, b)) }",
                Some("symmetric arguments"),
            ),
            ("arguments", "a.rs", "fn f() { min(g($a, b), c) }", None),
            ("variable", "a.rs", "fn f() { min($a, b) }", None),
            (
                "integer",
                "a.rs",
                "fn f() { Vec::with_capacity(g($4)) }",
                Some("capacity"),
            ),
            (
                "integer",
                "a.rs",
                "fn f() { Vec::with_capacity(g('(')); $4 }",
                None,
            ),
            (
                "string",
                "a.rs",
                "impl fmt::Debug for A { fn fmt() { g($\"a\") } }",
                Some("Debug output"),
            ),
            (
                "string",
                "a.rs",
                "impl Display for A { fn fmt() { g($\"a\") } }",
                None,
            ),
            (
                "string",
                "a.rs",
                "impl Display for AError { fn fmt() { g($\"a\") } }",
                Some("error text"),
            ),
            (
                "string",
                "a.rs",
                "fn f() { Err(format!($\"a\")) }",
                Some("error text"),
            ),
            ("variant", "a.rs", "fn f() { Err($K::A) }", None),
            (
                "integer",
                "a.rs",
                "fn f() { my_log!($1) }",
                Some("panic or log macro"),
            ),
            (
                "integer",
                "A.java",
                "class A { int hashCode() { return $1; } }",
                Some("hashing"),
            ),
            (
                "string",
                "a.py",
                "def usage():\n    return $'a'\n",
                Some("help text"),
            ),
        ] {
            assert_eq!(label(class, file, code), wanted, "{code}");
        }
    }
}
