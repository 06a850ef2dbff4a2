//! C's table for the front end.

use std::sync::OnceLock;

use crate::operators::tree::Grammar;

pub static C: Grammar = Grammar {
    language: || tree_sitter_c::LANGUAGE.into(),
    query: include_str!("c.scm"),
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
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ],
    booleans: ["true", "false"],
    not: "!",
    nothing: ";",
    bodies: |_, returns, _| match returns {
        Some(kind) if kind.contains("void") && !kind.contains('*') => &[""],
        _ => &["return 0;", "return 1;"],
    },
    similar: &[
        &["fmin", "fmax"],
        &["MIN", "MAX"],
        &["min", "max"],
        &["floor", "ceil", "round"],
        &["sin", "cos", "tan"],
        &["asin", "acos", "atan"],
        &["sinh", "cosh", "tanh"],
        &["log", "log10"],
        &["sqrt", "cbrt"],
        &["isnan", "isinf"],
        &["tolower", "toupper"],
        &["islower", "isupper"],
        &["isalpha", "isdigit", "isalnum"],
        &["isspace", "ispunct"],
        &["strchr", "strrchr"],
        &["strspn", "strcspn"],
        &["strcpy", "strcat"],
        &["strncpy", "strncat"],
        &["strcmp", "strcasecmp"],
        &["strncmp", "strncasecmp"],
        &["feof", "ferror"],
        &["gmtime", "localtime"],
    ],
    without_arithmetic: &[],
    is_typed: true,
};

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::domain::fault::Class;
    use crate::lang::c::directives::StandIn;
    use crate::operators::tree::{self, Index};

    /// What is proposed for a class, with a `;` between sites.
    fn proposed(class: &str, text: &str) -> String {
        let trees = [StandIn::of(text, None).parse(text)];
        let survey = tree::survey(&trees[0], &Index::of(&trees));
        assert!(survey.unread.is_empty(), "{:?}", survey.unread);
        let sites = survey.sites.into_iter();
        let own = sites.filter(|site| Some(site.class) == Class::parse(class) && !site.widened);
        own.map(|site| site.edits.iter().map(|edit| &edit.replacement).join(" | "))
            .join("; ")
    }

    fn in_body(class: &str, body: &str) -> String {
        proposed(class, &format!("int f(int a, long b, int c) {{ {body} }}"))
    }

    #[test]
    fn operators_and_conditions_are_changed_but_not_in_sizes_or_messages() {
        let body = "while (1) if (a < b) c++; g(sizeof(a + 1)); fprintf(stderr, \"%d\", a + 1);";
        assert_eq!(in_body("relational", body), "a <= b | a >= b | a > b");
        assert_eq!(in_body("condition", body), "!(a < b)");
        assert_eq!(in_body("arithmetic", body), "c--");
        assert_eq!(in_body("logical", "g(a || b);"), "a && b");
        assert_eq!(in_body("bitwise", "a <<= 1;"), "a >>= 1");
    }

    #[test]
    fn literals_keep_their_sign_suffix_and_case() {
        assert_eq!(
            in_body("integer", "g(0xFu, 010); return -1;"),
            "0x10u | 0xeu | 0x0u; 9 | 7 | 0; -2 | -0"
        );
        assert_eq!(in_body("boolean", "g(true, FALSE);"), "false; TRUE");
        assert_eq!(in_body("string", "g(\"a\\n\", \"\");"), "\"\"; \"?\"");
    }

    #[test]
    fn a_macro_that_is_a_constant_is_seeded_and_no_other() {
        let text = "#define _GNU_SOURCE 1\n#define TOP 9 /* most */\n#define TWICE(a) (2 * a)\n";
        assert_eq!(proposed("integer", text), "10 | 8 | 0");
        assert_eq!(proposed("arithmetic", text), "");
    }

    #[test]
    fn old_style_definitions_have_their_parameters() {
        let text = "f(a, b) int a; register b; { return a; }
            char *g(s, t) char *s, *t; { return s; }
            main() { int x, y; return x; }";
        assert_eq!(proposed("variable", text), "b; t; y");
    }

    #[test]
    fn fields_functions_and_constants_give_way_to_their_like() {
        let text = "struct box { int low, high; char *name; }; typedef struct box box_t;
            typedef enum { LEFT, RIGHT } side;
            int get_low(struct box *b) { return b->low; }
            int get_high(struct box *b) { return LEFT; }
            int f(box_t *b) { return toupper(get_low(&b->high, 1)); }";
        assert_eq!(
            proposed("attribute", text),
            "b->high | b->name; b->low | b->name"
        );
        assert_eq!(proposed("method", text), "tolower; get_high");
        assert_eq!(proposed("variant", text), "RIGHT");
        assert_eq!(proposed("arguments", text), "1, &b->high");
    }

    #[test]
    fn the_opt_in_classes_apply() {
        let body = "for (a = 0; a < b; a++) g(!c, 'a', 0.5f);";
        assert_eq!(in_body("statement", body), ";");
        assert_eq!(in_body("body", body), "return 0; | return 1;");
        assert_eq!(in_body("negation", body), "c");
        assert_eq!(in_body("range", body), "b + 1 | b - 1");
        assert_eq!(in_body("literal", body), "'b'; 1.5f | 0.0f");
    }
}
