//! `seed cover`.

use std::collections::BTreeSet;

use crate::support::{Answer, Project};

const SHOP: &str = "\
OS: Linux, Mac, Windows
Browser: Firefox, Safari, Edge
Login: yes, no
IF [Browser] = \"Safari\" THEN [OS] = \"Mac\";
";
const SPEC: &str = "Size:\n small.\n large. [property Big]\n none. [error]\nPack:\n zip. [if Big]\n tar. [if Big]\n";

fn cover(model: &str, flags: &str) -> Answer {
    Project::of(&[("m.txt", model)]).seed(&format!("cover app/m.txt {flags}"))
}

fn with_suite(model: &str, suite: &str, flags: &str) -> Answer {
    Project::of(&[("m.txt", model), ("s.tsv", suite)]).seed(&format!("cover app/m.txt {flags}"))
}

fn rows(answer: &Answer) -> BTreeSet<&str> {
    answer.stdout.lines().skip(1).collect()
}

#[test]
fn a_suite_is_printed_with_its_size_beside_a_lower_bound() {
    let answer = cover(SHOP, "--strength 3").ends(
        0,
        "14 rows for 3 PICT parameters at strength 3; lower bound 14",
    );
    assert!(answer.stdout.starts_with("OS\tBrowser\tLogin\n"));
    assert_eq!(rows(&answer), rows(&cover(SHOP, "--strength all")));
}

#[test]
fn every_language_and_format_passes_its_own_check() {
    let sheet = "a;b\n\"x\ty\";=1+1\n\"\"\"open\";\" 2\"\n";
    let acts =
        "[Parameter]\na (int): 1, 2, 3\nb (boolean): true, false\n[Constraint]\na > 1 => b\n";
    for model in [
        SHOP,
        SPEC,
        sheet,
        acts,
        "A: x | y, ~z, x, ,\nB: 1, ~2,\n$R: p, q",
        "A: , a",
    ] {
        for format in ["tsv", "csv"] {
            let suite = cover(model, &format!("--effort 0.01 --format {format}"))
                .ok()
                .stdout;
            with_suite(model, &suite, "--check app/s.tsv").ends(0, "0 invalid; 0 missing");
        }
    }
}

#[test]
fn special_frames_come_first_and_are_required() {
    assert_eq!(
        cover(SPEC, "--strength all").stdout,
        "Size\tPack\nnone\t\nsmall\t\nlarge\tzip\nlarge\ttar\n"
    );
    let suite = "Size\tPack\nsmall\t<n/a>\nlarge\tzip\nlarge\ttar\n";
    let answer = with_suite(SPEC, suite, "--check app/s.tsv").ends(1, "1 missing of 4 tuples");
    assert_eq!(answer.stdout, "missing: Size = none\n");
}

#[test]
fn a_check_names_broken_rows_and_missing_tuples() {
    let suite = "browser,os,login\nSafari,Linux,yes\nEdge,Mac,no\nEgde,Mac,no\n";
    let answer = with_suite(SHOP, suite, "--check app/s.tsv")
        .ends(1, "3 rows, 2 invalid; 16 missing of 19 tuples");
    let answer = answer
        .prints("app/s.tsv:2: the row breaks the constraint on line 4")
        .prints("app/s.tsv:4: `Egde` is not a value of `Browser` (did you mean `Edge`?)")
        .prints("missing: OS = Mac, Browser = Safari\n");
    assert!(!answer.stdout.contains("OS = Linux, Browser = Safari"));
    let json = with_suite(SHOP, suite, "--check app/s.tsv --format json").stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&json["missed"], &json["invalid"][1]["line"]),
        (&16.into(), &4.into())
    );
}

#[test]
fn extending_keeps_the_valid_rows_first_and_warns_of_the_others() {
    let suite = "OS\tBrowser\tLogin\nLinux\tSafari\tno\nWindows\tEdge\tno\n\tSafari\tyes\n";
    for flags in [
        "--check app/s.tsv --extend",
        "--extend app/s.tsv",
        "/e:app/s.tsv",
    ] {
        let answer = with_suite(SHOP, suite, &format!("{flags} --effort 0.01"))
            .ends(
                0,
                "warning: app/s.tsv:2: the row breaks the constraint on line 4",
            )
            .ends(0, "8 rows (2 kept, 6 added)")
            .prints("Login\nWindows\tEdge\tno\nMac\tSafari\tyes\n");
        with_suite(SHOP, &answer.stdout, "--check app/s.tsv").ok();
    }
}

#[test]
fn the_options_of_pict_are_understood() {
    let answer = cover(
        "A: a,1; A+b; !c\na: x; y\n[A] <> \"a,1\";",
        "/D:; -a:+ /n:! /c /o:max /r:5",
    )
    .ends(0, "Used seed: 5");
    assert_eq!(answer.stdout, "A\ta\nA\tx\nb\ty\n!c\tx\n!c\ty\n");
    cover(SHOP, "/s /o:3").prints("Combinations:   14\nGenerated tests:14\nGeneration time:0:00:");
    cover("A: 1", "/f:json").prints(r#"[{"key":"A","value":"1"}]"#);
    let random = cover(SHOP, "/r --effort 0").ok();
    let seed = random
        .stderr
        .lines()
        .find_map(|line| line.strip_prefix("Used seed: "))
        .unwrap();
    assert_eq!(
        cover(SHOP, &format!("/r:{seed} --effort 0")).stdout,
        random.stdout
    );
}

#[test]
fn an_order_of_all_the_parameters_is_every_combination() {
    let model: String = (0..8).map(|n| format!("P{n}: 0, 1\n")).collect();
    assert_eq!(rows(&cover(&model, "/o:8").ok()).len(), 256);
    cover(&model, "/o:7").ends(2, "from 1 to 6");
    cover(&model, "/o:9").ends(2, "the model has 8");
}

#[test]
fn an_empty_suite_has_no_rows() {
    assert_eq!(
        with_suite(SPEC, "", "/e:app/s.tsv").ok().stdout,
        cover(SPEC, "").stdout
    );
    with_suite(SPEC, "", "--check app/s.tsv").ends(1, "4 missing of 4");
}

#[test]
fn a_pict_ending_settles_a_model_without_colons_and_another_gets_a_warning() {
    let model = "Side,left,right\r\nPen,red,blue\r\n";
    let unit = "sources = ['a.sh']\n[[unit]]\nname = 'u'\nmodel = 'm.pict'\ncommand = ['sh', 'a.sh', '{Pen}']";
    let project = Project::of(&[
        ("m.pict", model),
        ("seed.toml", unit),
        ("a.sh", "echo $1 # FAULT1 echo"),
    ]);
    project.seed("cover app/m.pict").ok().prints("Side\tPen\n");
    project.run("--count all");
    assert_eq!(project.table("out/tests.csv").len(), 4);
    cover(model, "")
        .ends(0, "each line could be one (PICT)")
        .prints("Side\tleft\tright\n");
}

#[test]
fn a_result_is_filled_in_where_the_row_settles_it() {
    let answer = cover("A: 1, 2\n$R: ok, bad\nIF [A] = 1 THEN [$R] = \"bad\";", "");
    assert_eq!(rows(&answer), ["1\tbad", "2\t?"].into());
}

#[test]
fn values_stay_text_in_json_and_in_a_spreadsheet() {
    let model = "Z: =1+1\nA: say \"hi\"";
    assert_eq!(
        cover(model, "--format json").stdout,
        "[\n  {\"Z\": \"=1+1\", \"A\": \"say \\\"hi\\\"\"}\n]\n"
    );
    assert_eq!(
        cover(model, "--format csv").stdout,
        "Z,A\n'=1+1,\"say \"\"hi\"\"\"\n"
    );
}

#[test]
fn bad_input_is_named_with_its_place() {
    let wide: String = (0..300).map(|n| format!("P{n}: 1, 2, 3\n")).collect();
    for (model, flags, message) in [
        (
            "A: 1, 2\nIF [A] = 1 THAN [A] = 2;",
            "",
            "2 | IF [A] = 1 THAN [A] = 2;\n  |            ^^^^",
        ),
        (
            "A: 1, 2\n[A] = 1;\n[A] > 0;\n[A] = 2;",
            "",
            "the constraints on lines 2, 4;",
        ),
        (
            "A: \"x\", \"y\"\n[A] = \"x\";",
            "",
            "the quotes in its list are part of the value",
        ),
        ("", "", "app/m.txt: the model has no parameters"),
        ("G,a,b\nH,1,2,3\n", "", "give the language as `pict`"),
        (&wide, "--strength 4", "the limit is 50000000"),
        (&wide, "--strength all", "which is the limit"),
        (SHOP, "/o:4", "the model has 3"),
        (SHOP, "/o:0", "from 1 to 6"),
        (SHOP, "/o:2 /o:3", "multiple times"),
        (SHOP, "/d:|", "must differ"),
        (SHOP, "--effort -1", "from 0"),
        (SHOP, "--extend", "name the suite once"),
        (SHOP, "--check none.tsv", "none.tsv: "),
    ] {
        assert_eq!(cover(model, flags).ends(2, message).stdout, "");
    }
    cover("A: 1, 2\nB: 1, 2\n[A] < [B];", "").ends(
        0,
        "warning: app/m.txt:1: under the constraints, `A` can never be `2`",
    );
}
