//! Java's table for the front end.

use std::sync::OnceLock;

use crate::operators::tree::Grammar;

pub static JAVA: Grammar = Grammar {
    language: || tree_sitter_java::LANGUAGE.into(),
    query: include_str!("java.scm"),
    compiled: OnceLock::new(),
    spellings: &[],
    precedence: &[
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!="],
        &["<", "<=", ">", ">="],
        &["<<", ">>", ">>>"],
        &["+", "-"],
        &["*", "/", "%"],
    ],
    booleans: ["true", "false"],
    not: "!",
    nothing: "{}",
    bodies: |_, returns, _| match returns {
        None => &[],
        Some("void") => &[""],
        Some("boolean") => &["return false;", "return true;"],
        Some("byte" | "short" | "char" | "int" | "long" | "float" | "double") => {
            &["return 0;", "return 1;"]
        }
        Some("String") => &["return \"\";", "return null;"],
        Some(_) => &["return null;"],
    },
    similar: &[
        &["min", "max"],
        &["floor", "ceil", "rint"],
        &["sin", "cos", "tan"],
        &["asin", "acos", "atan"],
        &["sinh", "cosh", "tanh"],
        &["log", "log10"],
        &["sqrt", "cbrt"],
        &["abs", "signum"],
        &["toDegrees", "toRadians"],
        &["isNaN", "isInfinite", "isFinite"],
        &["addExact", "subtractExact", "multiplyExact"],
        &["floorDiv", "floorMod"],
        &["numberOfLeadingZeros", "numberOfTrailingZeros"],
        &["rotateLeft", "rotateRight"],
        &["shiftLeft", "shiftRight"],
        &["add", "subtract"],
        &["multiply", "divide"],
        &["incrementAndGet", "decrementAndGet", "getAndIncrement"],
        &["toLowerCase", "toUpperCase"],
        &["isLowerCase", "isUpperCase"],
        &["isLetter", "isDigit", "isLetterOrDigit"],
        &["startsWith", "endsWith", "contains"],
        &["indexOf", "lastIndexOf"],
        &["strip", "stripLeading", "stripTrailing"],
        &["equalsIgnoreCase", "equals"],
        &["replaceAll", "replaceFirst"],
        &["matches", "find", "lookingAt"],
        &["start", "end"],
        &["addFirst", "addLast"],
        &["getFirst", "getLast"],
        &["removeFirst", "removeLast"],
        &["pollFirst", "pollLast"],
        &["peek", "poll"],
        &["first", "last"],
        &["firstKey", "lastKey"],
        &["floorKey", "ceilingKey"],
        &["headMap", "tailMap"],
        &["addAll", "removeAll", "retainAll"],
        &["containsKey", "containsValue"],
        &["keySet", "values"],
        &["getKey", "getValue"],
        &["put", "putIfAbsent"],
        &["anyMatch", "allMatch", "noneMatch"],
        &["limit", "skip"],
        &["takeWhile", "dropWhile"],
        &["naturalOrder", "reverseOrder"],
        &["and", "or"],
        &["isNull", "nonNull"],
        &["isBefore", "isAfter"],
        &["before", "after"],
        &["plus", "minus"],
        &["plusDays", "minusDays"],
        &["ofSeconds", "ofMillis", "ofMinutes"],
        &["isFile", "isDirectory"],
    ],
    without_arithmetic: &["String"],
    is_typed: true,
};

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::JAVA;
    use crate::domain::fault::Class;
    use crate::operators::tree::{self, Index, Site, Tree};

    fn sites(members: &str) -> Vec<Site> {
        let (text, other) = (
            format!("class A {{ {members} }}"),
            "class B { int low, high; int getLow() {} int getHigh() {} long getAll() {} }",
        );
        let trees = [&*text, other].map(|text| Tree::parse(text, &JAVA));
        tree::survey(&trees[0], &Index::of(&trees)).sites
    }

    /// What is proposed for a class, with a `;` between sites.
    fn proposed(class: &str, members: &str) -> String {
        let sites = sites(members).into_iter();
        let own = sites.filter(|site| Some(site.class) == Class::parse(class) && !site.widened);
        own.map(|site| {
            site.edits
                .into_iter()
                .map(|edit| edit.replacement)
                .join(" | ")
        })
        .join("; ")
    }

    fn in_body(class: &str, body: &str) -> String {
        proposed(class, &format!("int f(int a, long b, int c) {{ {body} }}"))
    }

    #[test]
    fn the_opt_in_classes_apply() {
        let members = "enum Side { LEFT, RIGHT } A() { g(); }
            boolean f(String s) { switch (g(Side.LEFT)) { case RIGHT: n++; case 1, 2: log.info(s); }
                return !s.substring(0, n).equals('a' + 0.5f); }";
        assert_eq!(proposed("statement", members), "{}; {}");
        assert_eq!(proposed("body", members), "return false; | return true;");
        assert_eq!(
            proposed("negation", members),
            "s.substring(0, n).equals('a' + 0.5f)"
        );
        assert_eq!(proposed("range", members), "1; n + 1 | n - 1");
        assert_eq!(proposed("variant", members), "Side.RIGHT; LEFT; 2 | 1");
        assert_eq!(proposed("literal", members), "'b'; 1.5f | 0.0f");
    }

    #[test]
    fn operators_keep_their_operands() {
        assert_eq!(
            in_body("relational", "g(a < b == z);"),
            "a <= b | a >= b | a > b; a < b != z"
        );
        assert_eq!(
            in_body("arithmetic", "a = a - b * c; i++;"),
            "a + b * c | a / (b * c); b / c | (b + c); i--"
        );
        assert_eq!(
            in_body("logical", "g(x || y && z);"),
            "x && (y && z); (y || z)"
        );
        assert_eq!(
            in_body("bitwise", "a >>>= b & 1;"),
            "a <<= b & 1 | a >>= b & 1; b | 1 | b ^ 1"
        );
    }

    #[test]
    fn strings_are_only_joined() {
        assert_eq!(
            in_body("arithmetic", "String s = \"\" + a + b; s += c;"),
            "s = c"
        );
    }

    #[test]
    fn every_condition_is_inverted_but_that_of_an_endless_loop() {
        let body =
            "if (p) {} while (q) {} do {} while (r); for (; s; ) {} g(t ? 1 : 2); while (true) {}";
        assert_eq!(in_body("condition", body), "!(p); !(q); !(r); !(s); !(t)");
    }

    #[test]
    fn literals_keep_their_type_and_value() {
        assert_eq!(
            in_body("integer", "g(0xFL, 010, -(1), 'c', 1.0); x[2] = a + 3;"),
            "0x10L | 0xeL | 0x0L; 9 | 7 | 0; 2 | 0"
        );
        assert_eq!(in_body("boolean", "g(true); return p == false;"), "false");
        assert_eq!(
            in_body(
                "string",
                "g(\"a\\n\", \"\", \"\"\"\n b\"\"\"); Class.forName(\"c\");"
            ),
            "\"\"; \"?\"; \"\""
        );
    }

    #[test]
    fn locals_of_the_same_type_come_first_and_only_in_their_scope() {
        assert_eq!(
            in_body(
                "variable",
                "{ int gone; } for (int i : x) {} g(a); int later;"
            ),
            "c | b"
        );
    }

    #[test]
    fn a_field_needs_no_this_and_may_be_of_another_file() {
        let members = "long size; int from, to, hidden; final int fixed; static int all;
            A(int hidden, B b) { fixed = 1; to = 1; g(b.low); } int f() { return this.from; }";
        assert_eq!(
            proposed("attribute", members),
            "from | size; b.high; this.to | this.fixed | this.hidden | this.size"
        );
    }

    #[test]
    fn a_method_gives_way_to_one_of_its_own_class_or_the_library() {
        let members = "void addTax(int a) {} void addTip(int b) {} void addBoth(int a, int b) {}
            void addAll(int a) { addTax(Math.min(h().getLow(), 1)); Date d; d.getLow(); }";
        assert_eq!(proposed("method", members), "addTip; max; getHigh");
    }

    #[test]
    fn arguments_of_every_kind_of_call_change_places() {
        let members = "A() { this(a, b); new B(c, d); String.format(\"%s%s\", e, f); Math.max(a, b); } enum E { X(1, 2) }";
        assert_eq!(proposed("arguments", members), "b, a; d, c; f, e; 2, 1");
    }

    #[test]
    fn what_is_never_seeded_has_no_site_of_any_kind() {
        let members = "static final long serialVersionUID = 1L; @Size(max = 1 + 2) void f() {
            LOG.debug(\"x\" + 1); assert ok : \"y\"; Objects.requireNonNull(null, \"z\");
            switch (k) { case 1 + 1: throw new Bad(\"no\", 2); } }
            @Generated(\"tool\") class Made { int x = 1; }";
        // What is left is the method as a whole, and its check for null.
        let classes = Vec::from_iter(sites(members).iter().map(|site| site.class));
        assert_eq!(classes, [Class::BODY, Class::STATEMENT]);
    }
}
