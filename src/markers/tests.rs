use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::domain::edit::{Edit, edited};
use crate::domain::fault::{Change, Fault};
use crate::operators::survey;

fn one(file: &str, text: &str) -> Texts {
    Texts::from([(file.to_owned(), text.to_owned())])
}

/// The file with each of its faults applied in turn.
fn versions(file: &str, text: &str) -> Vec<String> {
    let faults = faults(&one(file, text)).unwrap();
    faults
        .iter()
        .map(|fault| edited(text, fault.edits_in(file)))
        .collect()
}

#[test]
fn every_spelling_replaces_its_line_and_keeps_the_indent() {
    let spellings = [
        "/*FAULT07 b; */",
        "/*FAULT:: b; */",
        "/*FAULT: b; */",
        "/*Fault::b;*/",
        "/**FAULT:: b; */",
        "/*FAULT b; */",
        "/* fault7: b; */",
        "// it's a /*FAULT b; */",
    ];
    for marker in spellings {
        let text = format!("x;\r\n  a; {marker}\r\ny;");
        assert_eq!(versions("A.java", &text), ["x;\r\n  b;\r\ny;"], "{marker}");
    }
}

#[test]
fn remarks_and_strings_hold_no_markers() {
    let texts = [
        (
            "A.java",
            "a; /* fault handler */ /*FAULTY b */ /* see /*FAULT1 b */",
        ),
        (
            "A.java",
            "c = '\"'; s = \"\\\" /*FAULT1 b */\"; // #FAULT2 b",
        ),
        (
            "A.java",
            "s = \"\"\"\n /*FAULT1 b */\n\"\"\";\n// a; /*FAULT1 b */",
        ),
        (
            "a.rs",
            "fn f<'a>() { r#\"\" /*FAULT1 b */\"#; \"\n/*FAULT1 b */\" }",
        ),
        ("a.js", "s = `\n/*FAULT1 b */`"),
        (
            "a.py",
            "s = '# FAULT1 b'  # fault handler\n'''\n# FAULT1 b\n'''",
        ),
    ];
    for (file, text) in texts {
        assert_eq!(versions(file, text), [""; 0], "{text}");
    }
}

#[test]
fn empty_code_deletes_the_line_and_a_lone_marker_inserts_one() {
    assert_eq!(
        versions("a.c", "a; /*FAULT:: */\n /*FAULT b; */\nc; /*FAULT*/\n"),
        [
            " /*FAULT b; */\nc; /*FAULT*/\n",
            "a; /*FAULT:: */\n b;\nc; /*FAULT*/\n",
            "a; /*FAULT:: */\n /*FAULT b; */\n"
        ]
    );
}

#[test]
fn hash_markers_serve_languages_without_block_comments() {
    let text = "if a:\n    x = 1  # FAULT1 x = 2  # FAULT2 x = 3\n";
    assert_eq!(
        versions("a.py", text),
        ["if a:\n    x = 2\n", "if a:\n    x = 3\n"]
    );
    assert_eq!(versions("a.sh", "ls /* $# # FAULT1 ls\n"), ["ls\n"]);
}

#[test]
fn markers_of_one_number_in_any_file_are_one_fault() {
    let mut texts = one("A.java", "a; /*FAULT10 b; */\nc; /*FAULT02 d; */");
    texts.extend(one("B.java", "e; /*FAULT2 f; */"));
    let found = faults(&texts).unwrap();
    let sizes: Vec<_> = found
        .iter()
        .map(|f| (f.id.as_str(), f.changes.len()))
        .collect();
    assert_eq!(sizes, [("2", 2), ("10", 1)]);
    assert_eq!(found[0].place().original, "c;");
}

#[test]
fn a_fault_that_replaces_a_line_twice_is_refused() {
    let error = faults(&one("a.c", "\na; /*FAULT1 b; */ /*FAULT1 c; */")).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("a.c:2: fault 1 replaces this line twice")
    );
}

#[test]
fn any_line_end_gives_the_same_faults() {
    for (file, text) in [
        (
            "A.java",
            "// it's\n  a; /*FAULT1 b; */\nc; /*FAULT2 */\nd;\n",
        ),
        ("a.py", "# it's\n  a  # FAULT1 b\nc  # FAULT2\nd\n"),
        ("a.rs", "{\n  a; /*FAULT1 b; */\nc; /*FAULT2 */\n}\n"),
    ] {
        for end in ["\r", "\r\n"] {
            let saved = text.replace('\n', end);
            let expected = versions(file, text)
                .into_iter()
                .map(|version| version.replace('\n', end));
            assert_eq!(versions(file, &saved), Vec::from_iter(expected));
            assert_eq!(faults(&one(file, &saved)).unwrap()[1].place().line, 3);
            assert_eq!(
                edited(&saved, &removals(file, &saved)),
                edited(text, &removals(file, text)).replace('\n', end)
            );
        }
    }
    let mixed = "a;\rb; /*FAULT1 c; */\n";
    assert_eq!(versions("A.java", mixed), ["a;\rc;\n"]);
    assert_eq!(versions("a.rs", mixed), ["c;\n"]);
}

#[test]
fn a_comment_that_is_almost_a_marker_is_found_and_prose_is_not() {
    let found = |comment: &str| near_miss::lines_in("A.php", &format!("x;\na; {comment}\n"));
    for comment in [
        "/**fault g(4);*/",
        "/* Fault x = 1 */",
        "// FAULT07 b",
        "//FAULT:: g(1);",
        "/*FAULT_07 b */",
        "/*FAULT07b; */",
        "/*fault 7: return 0; */",
        "/*FALUT01 b; */",
        "/*\n * FAULT01 b;\n */",
        "# fault return a < b",
    ] {
        assert_eq!(found(comment), [2], "{comment}");
    }
    for comment in [
        "/*FAULT01 b; */",
        "# FAULT b = 1",
        "/* fault handler (see below) */",
        "// FAULT: this is wrong",
        "// fault = 1;",
        "// fault.clear();",
        "// default: b;",
        "/* Faults are counted; */",
        "// fault 7 is known",
        "\"/*fault b;*/\"",
    ] {
        assert_eq!(found(comment), [0; 0], "{comment}");
    }
}

#[test]
fn php_gets_its_markers_between_its_tags_and_outside_its_strings() {
    let exact = regex::Regex::new(r"/\*FAULT01\+.*? \*/").unwrap();
    for (text, expected) in [
        ("<?php\nf(1);\n", "<?php\nf(1); /*FAULT01 f(2); */\n"),
        ("<?php f(1);", "<?php @f(1);"),
        ("<?xml ?><?f(1);", "<?xml ?><?@f(1);"),
        ("<a b=\"<?= 1 ?>\">", "<a b=\"<?=@ 1 ?>\">"),
        (
            "it's\n#<?= f() ?>//<?php f(1) ?>\n",
            "it's\n#<?= f() ?>//<?php @f(1) ?>\n",
        ),
        ("<?php\nf(1); // ?> x\n", "<?php\n@f(1); // ?> x\n"),
        (
            "<?php\nf(1, <<<E\n' EE\n E);",
            "<?php\n@f(1, <<<E\n' EE\n E);",
        ),
        (
            "<?php\nf(<<<'E'\n\"\nE, 1);",
            "<?php\nf(<<<'E'\n\"\nE@, 1);",
        ),
        ("<?php\nf('\n', 1);", "<?php\nf('\n'@, 1);"),
        (
            "<?php\nf(\"{$a[\"'\"]}\n\", 1);",
            "<?php\nf(\"{$a[\"'\"]}\n\"@, 1);",
        ),
    ] {
        let at = text.find('1').unwrap();
        let change = Change {
            file: "a.php".into(),
            line: 1,
            column: 1,
            original: String::new(),
            edit: Edit::new(at..at + 1, "2"),
        };
        let planned = Fault {
            id: String::new(),
            class: None,
            changes: vec![change],
        };
        let marked = &mark(&one("a.php", text), &[&planned]).unwrap().0["a.php"];
        assert_eq!(exact.replace(marked, "@"), expected);
        assert_eq!(versions("a.php", marked), [text.replace('1', "2")]);
    }
}

#[test]
fn a_marker_by_hand_may_stand_in_the_html_or_a_heredoc_of_a_php_file() {
    let text = "<script>\na; /*FAULT1 b; */\n</script><?php f(<<<E\nc /*FAULT2 d */\nE);";
    assert_eq!(versions("a.php", text).len(), 2);
}

/// Statements that are awkward to hold in a comment.
const STATEMENTS: &[&str] = &[
    "g(a, b);",
    "g(a,\n  b < 1);",
    "g(\"*/\", a + 1);",
    "g(\"/*\", a - *b);",
    "g(a, 1); // it's \"one\n",
    "g(a /* x */, 1.max(b));",
    "g(a, \"two\nlines\", b > a);",
    "g(r#\"\"\n\"#, 'é', '\"', a == b);",
    "/* open\nclose */ g(a && b);",
    "\n",
    "\r\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn written_markers_read_back_as_the_same_faults(body in prop::collection::vec(prop::sample::select(STATEMENTS), 1..6)) {
        let text = format!("fn f(a: T, b: T) {{ g(0); {} }}\n", body.concat());
        let edits = survey::of_one_file(&text).sites.into_iter().flat_map(|site| site.edits);
        let change = |edit| Change { file: "a.rs".into(), line: 1, column: 1, original: String::new(), edit };
        let planned: Vec<Fault> = edits.map(|edit| Fault { id: String::new(), class: None, changes: vec![change(edit)] }).collect();
        let (marked, _) = mark(&one("a.rs", &text), &planned.iter().collect::<Vec<_>>()).unwrap();

        let tokens = |text: &str| text.parse::<proc_macro2::TokenStream>().unwrap().to_string();
        prop_assert_eq!(tokens(&marked["a.rs"]), tokens(&text));
        let read: Vec<String> = versions("a.rs", &marked["a.rs"]).iter().map(|version| tokens(version)).collect();
        let meant: Vec<String> = planned.iter().map(|fault| tokens(&edited(&text, fault.edits_in("a.rs")))).collect();
        prop_assert_eq!(read, meant);
    }

    #[test]
    fn any_text_reads_without_a_panic(text in "(/\\*|\\*/|//|#|FAULT|1|\\+|:|\"|'|`|\\\\|r|R|\\(|é| |\r|\n){0,24}") {
        for file in ["a.rs", "a.c", "a.py", "a.sh", "a.php", "a"] {
            for fault in faults(&one(file, &text)).unwrap_or_default() {
                prop_assert!(edited(&text, fault.edits_in(file)) != text);
            }
        }
    }
}
