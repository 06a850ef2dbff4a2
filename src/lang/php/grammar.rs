//! PHP's table for the front end.

use std::sync::OnceLock;

use crate::operators::tree::Grammar;

pub static PHP: Grammar = Grammar {
    language: || tree_sitter_php::LANGUAGE_PHP.into(),
    query: include_str!("php.scm"),
    compiled: OnceLock::new(),
    // Each has two spellings, of which a fault gets the first.
    spellings: &[
        ("!=", "!="),
        ("!=", "<>"),
        ("and", "and"),
        ("and", "AND"),
        ("or", "or"),
        ("or", "OR"),
    ],
    precedence: &[
        &["or", "OR"],
        &["xor", "XOR"],
        &["and", "AND"],
        &["??"],
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!=", "<>", "===", "!==", "<=>"],
        &["<", "<=", ">", ">="],
        &["|>"],
        &["."],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
        &["instanceof"],
        &["**"],
    ],
    booleans: ["true", "false"],
    not: "!",
    // An expression, since it may follow `<?=`.
    nothing: "null;",
    bodies,
    similar: &[
        &["min", "max"],
        &["floor", "ceil"],
        &["sin", "cos", "tan"],
        &["asin", "acos", "atan"],
        &["deg2rad", "rad2deg"],
        &["is_nan", "is_infinite", "is_finite"],
        &["is_int", "is_numeric"],
        &["is_file", "is_dir"],
        &["is_readable", "is_writable"],
        &["strtolower", "strtoupper"],
        &["mb_strtolower", "mb_strtoupper"],
        &["ucfirst", "lcfirst"],
        &["trim", "ltrim", "rtrim"],
        &["strpos", "strrpos", "stripos"],
        &["mb_strpos", "mb_strrpos", "mb_stripos"],
        &["strcmp", "strcasecmp"],
        &["str_replace", "str_ireplace"],
        &["str_starts_with", "str_ends_with", "str_contains"],
        &["ctype_alpha", "ctype_digit", "ctype_alnum"],
        &["ctype_lower", "ctype_upper"],
        &["urlencode", "rawurlencode"],
        &["array_pop", "array_shift"],
        &["array_push", "array_unshift"],
        &["array_key_first", "array_key_last"],
        &["array_sum", "array_product"],
        &["array_diff", "array_intersect"],
        &["array_diff_key", "array_intersect_key"],
        &["array_merge", "array_replace"],
        &["reset", "end"],
        &["sort", "rsort"],
        &["asort", "arsort"],
        &["ksort", "krsort"],
    ],
    without_arithmetic: &["array", "?array"],
    is_typed: false,
};

fn bodies(name: &str, returns: Option<&str>, statements: &str) -> &'static [&'static str] {
    match (name, returns.unwrap_or("mixed")) {
        // An object without its properties fails whatever the input.
        ("__construct", _) | (_, "never") => &[],
        _ if statements.contains("yield") => &["return; yield;"],
        ("__destruct" | "__clone", _) | (_, "void") => &["return;"],
        ("__toString", _) | (_, "string") => &["return '';"],
        (_, "bool") => &["return false;", "return true;"],
        (_, "int") => &["return 0;", "return 1;"],
        (_, "float") => &["return 0.0;"],
        (_, "array" | "iterable") => &["return [];"],
        (_, own) if own == "mixed" || own.starts_with('?') || own.ends_with("|null") => {
            &["return null;"]
        }
        // No value is sure to be of a class.
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::PHP;
    use crate::domain::fault::Class;
    use crate::operators::tree::{self, Site, Tree};

    fn sites(text: &str) -> Vec<Site> {
        let tree = Tree::parse(text, &PHP);
        tree::survey(&tree, &tree::Index::of(std::slice::from_ref(&tree))).sites
    }

    /// What the faults of a class put in, with a `;` between sites.
    fn faults(class: &str, code: &str) -> String {
        let sites = sites(&format!("<?php {code}")).into_iter();
        let own = sites.filter(|site| Some(site.class) == Class::parse(class) && !site.widened);
        own.map(|site| site.edits.iter().map(|edit| &edit.replacement).join(" | "))
            .join("; ")
    }

    #[test]
    fn operators_keep_their_strictness_and_their_operands() {
        assert_eq!(
            faults("relational", "$a === $b; $a == $b; $a <> $b; $a <=> $b;"),
            "$a !== $b; $a != $b; $a == $b"
        );
        assert_eq!(
            faults("logical", "$a = f() OR g(); $a || $b && $c;"),
            "$a = f() and g(); $a && ($b && $c); ($b || $c)"
        );
        assert_eq!(
            faults("arithmetic", "$a . $b - 1; $s .= 'x'; $i++; $a + [1];"),
            "$b + 1 | $b / 1; $s = 'x'; $i--"
        );
        assert_eq!(faults("bitwise", "$a << 1;"), "$a >> 1");
    }

    #[test]
    fn conditions_are_inverted_among_html_too() {
        let code = "if ($a): ?>x<?php elseif ($b): ?><?= $c ? 1 : 2 ?><?php endif; $d ?: 1;";
        assert_eq!(faults("condition", code), "!($a); !($b); !($c)");
    }

    #[test]
    fn literals_count_where_they_are_set_returned_or_printed() {
        assert_eq!(
            faults("integer", "$a = 010; $b[2]; const C = 1;"),
            "9 | 7 | 0; 2 | 0"
        );
        assert_eq!(faults("boolean", "f(TRUE); [1 => false];"), "FALSE; true");
        assert_eq!(
            faults(
                "string",
                "echo 'x'; f(\"a $b {$c->d('e')}\"); preg_match('/x/', ''); $h = <<<E\n x\n E;"
            ),
            "''; \"$b{$c->d('e')}\"; '?'; \"\""
        );
    }

    #[test]
    fn only_a_surely_bound_local_of_a_like_type_stands_in() {
        let code = "function f(int $a, string $s, int $b) {
            if ($a) $maybe = g();
            $gone = g(); unset($gone);
            foreach ($s as $item) {}
            $text = 'x';
            $h = function () { return $a; };
            return $a;
            $later = 1;
        }";
        assert_eq!(faults("variable", code), "$b");
    }

    #[test]
    fn only_a_property_of_a_like_type_stands_in() {
        let code = "class Box {
            private int $low; private static int $count = 0; private string $name = 'box';
            function __construct(private int $high) { $this->low = 1; }
            function top() { return $this->high; }
        }";
        assert_eq!(faults("attribute", code), "$this->low");
    }

    #[test]
    fn calls_change_where_that_can_work() {
        let code = "class A {
            function addTax($a) {} function addTip($a) {} static function addFee($a) {}
            function addBoth($a, $b) {}
            function all(int $n, array $l, $s) {
                $this->addTax(\\floor($s)); $s->trim(); in_array($s, $l); g($n, $l); g($n, $s);
            }
        }";
        assert_eq!(faults("method", code), "addTip; ceil");
        assert_eq!(faults("arguments", code), "$s, $n");
    }

    #[test]
    fn the_opt_in_classes_apply() {
        let code = "enum Side { case Left; case Right; }
        function f($a): bool {
            $b = -$a; $b = 0.5; error_log('x');
            return match ($a) { 1, 2 => Side::Left, default => substr($a, 1) };
        }
        function g(): Side { return h(); }";
        assert_eq!(faults("statement", code), "null;");
        assert_eq!(faults("body", code), "return false; | return true;");
        assert_eq!(faults("negation", code), "$a");
        assert_eq!(faults("range", code), "2 | 0");
        assert_eq!(faults("variant", code), "2 | 1; Side::Right");
        assert_eq!(faults("literal", code), "1.5 | 0.0");
    }

    #[test]
    fn what_is_never_seeded_has_no_site_of_any_kind() {
        let text = "<?php declare(strict_types=1);
        require __DIR__ . '/a.php';
        #[Route('/', 1)] class A {}
        $this->logger->info('a', [1 + 2]); Log::error('b'); trigger_error('c', 1);
        $e = new \\RangeException('d', 1);
        throw Failure::because('e');
        class T extends TestCase { const A = 1; } ?> 1 + 2";
        let sites = sites(text);
        let found = Vec::from_iter(sites.iter().map(|site| &text[site.edits[0].range.clone()]));
        assert_eq!(found, [""; 0]);
    }
}
