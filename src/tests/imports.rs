//! `seed unique` and `seed analyze`.

use std::fs;

use crate::support::{Project, snapshot};

const MATRIX: &str = "test,f1,F2,none\nt1,1,0,0\nt2,1,1,0\nt3,0,0,0\n=t4,0,0,0\n";

#[test]
fn saved_pages_are_classed_whatever_their_bytes() {
    let project = Project::of(&[
        ("a.html", "<p>at 1</p>"),
        ("b/c.html", "<P>at 2</P>"),
        (".hidden", ""),
    ]);
    fs::write(project.path("app/d.bin"), b"\xff\x00<p \xfe").unwrap();
    let header = "file\tall\tstruct\thidden\tsubtypes\tseq\ttext\tlasttext\n";
    let rows = "app/a.html\t1\t1\t1\t1\t1\t1\t1\napp/b/c.html\t2\t1\t1\t1\t1\t2\t2\napp/d.bin\t3\t2\t2\t2\t2\t3\t3\n";
    assert_eq!(
        project.seed("unique app").ok().stdout,
        [header, rows].concat()
    );
    project
        .seed(r"unique app --mask \d")
        .ok()
        .prints("c.html\t2\t1\t1\t1\t1\t1\t1");
    project.seed("unique app/none").ends(2, "app/none");
}

#[test]
fn a_matrix_gives_every_table_and_its_own_files_read_back_the_same() {
    let project = Project::of(&[
        ("m.csv", MATRIX),
        (
            "o.csv",
            "Pages\n\nOutput;Test\nb;=t4\na;t1\n\"a\";t2\nb;t3\n",
        ),
        (
            "c.csv",
            "test,b1,b2,statement 1\nt1,1,0,1\nt2,1,1,1\nt3,1,0,1\n=t4,1,0,1\n",
        ),
        ("i.csv", "test,x,y\nt1,0,=0\nt2,0,1\nt3,1,=0\n=t4,1,1\n"),
    ]);
    let rest = "--outputs app/o.csv --coverage app/c.csv";
    project
        .seed(&format!(
            "analyze --matrix app/m.csv --inputs app/i.csv {rest} --out out"
        ))
        .ok();
    assert_eq!(
        project.faults("id strength tuple dominator"),
        ["f1 1 x=\"0\" ", "F2 2 x=\"0\" y=\"1\" 1", "none   "]
    );
    let suites = project.table("out/suites.csv");
    let unique = suites.iter().find(|row| row["suite"] == "ou-all").unwrap();
    assert_eq!(
        ["tests", "expected", "consistent", "random"].map(|name| &unique[name]),
        ["2", "1.5000", "1", "1.3333"]
    );
    assert!(
        project
            .read("out/complementarity.csv")
            .contains("branch,ou-all,2,2,0,1,1,2,1,1,0,0,50.00,0.00")
    );
    project.seed("show out F2").ok().prints("Its strength is 2");

    project
        .seed(&format!(
            "analyze --matrix out/matrix.csv --inputs out/tests.csv {rest} --out again"
        ))
        .ok();
    let tables = |out| {
        Vec::from_iter(
            snapshot(&project.path(out))
                .into_iter()
                .filter(|(name, _)| {
                    let has_subjects_name = name.ends_with("pool.csv") || name.ends_with("run.csv");
                    name.extension() == Some("csv".as_ref()) && !has_subjects_name
                }),
        )
    };
    assert_eq!(tables("out"), tables("again"));
    project
        .seed("analyze --matrix out/matrix.csv --out out")
        .ends(2, "would replace");
}

/// What `seed analyze` makes of these tables, each given by its flag, and what it says.
fn analysed(tables: &[(&str, &str)]) -> (String, String) {
    let project = Project::of(tables);
    let flags: String = tables
        .iter()
        .map(|(flag, _)| format!(" --{flag} app/{flag}"))
        .collect();
    let answer = project.seed(&format!("analyze --out out{flags}")).ok();
    let results =
        ["faults", "matrix", "suites"].map(|name| project.read(&format!("out/{name}.csv")));
    (results.concat(), answer.stderr)
}

#[test]
fn remarks_and_totals_are_left_out_with_a_notice() {
    let clean = "test,a,b\nt1,1,0\nt2,0,1\nsum,1,1\n";
    for (saved, notice) in [
        (
            "test,Who,a,b\nt1,me,1,0\nt2,,0,1\nsum,,1,1\n",
            "`Who` seems to hold remarks",
        ),
        (
            "test,a,b,Notes\nt1,1,0,1\nt2,0,1\nsum,1,1,\n",
            "`Notes` seems to hold remarks",
        ),
        (
            "test,a,b,n\nt1,1,0,1\nt2,0,1,1\nsum,1,1,2\nTotal,2,2,4\n",
            "`n` seems to hold totals",
        ),
        (
            "```\ntest,a,b\nt1,1,0\nt2,0,1\nsum,1,1\nTOTAL:,2,2\n```\n",
            ":6: this row seems to hold totals",
        ),
    ] {
        let expected = analysed(&[("matrix", clean), ("coverage", clean)]).0;
        let (results, said) = analysed(&[("matrix", saved), ("coverage", saved)]);
        assert_eq!(results, expected, "{saved}");
        assert_eq!(said.matches(notice).count(), 2, "{said}");
    }
    let unlabelled = analysed(&[("matrix", &format!("{clean},2,2\n"))]);
    assert_eq!(unlabelled.0, analysed(&[("matrix", clean)]).0);
}

#[test]
fn the_tests_of_a_unit_need_not_be_together() {
    let inputs = (
        "inputs",
        "test, unit, p\nt1, u, a\nt2, v, a\nt3, u, b\nt4, v, c\n",
    );
    let outputs = ("outputs", "test,output\nt1,x\nt2,y\nt3,x\nt4,z\n");
    let mixed = analysed(&[
        ("matrix", "test,f,g\nt1,0,0\nt2,0,1\nt3,1,0\nt4,0,0\n"),
        inputs,
        outputs,
    ]);
    let sorted = analysed(&[
        ("matrix", "test,f,g\nt1,0,0\nt3,1,0\nt2,0,1\nt4,0,0\n"),
        inputs,
        outputs,
    ]);
    assert_eq!(mixed.0, sorted.0);
    assert!(mixed.0.contains(r#"p=""b"""#), "{}", mixed.0);
}

#[test]
fn a_tracefile_may_have_any_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let tracefile = "TN:\nSF:a.c\nDA:1,1\nDA:2,0\nend_of_record\n".replace('\n', end);
        Project::of(&[
            ("m.csv", "test,f\nt1,1\nt2,0\n"),
            ("c/t1.info", &tracefile),
            ("c/t2.info", ""),
        ])
        .seed("analyze --matrix app/m.csv --coverage app/c --out out -v")
        .ends(0, "test `t2` covers nothing")
        .prints("covers 1 of 2 statements");
    }
}

#[test]
fn correlations_with_size_held_fixed_tell_a_cause_from_a_bystander() {
    // A fault is found just when a class of outputs is met; branches only grow with the suite.
    let table = |header: String, row: &dyn Fn(usize) -> String| {
        (0..200).fold(header, |text, test| {
            format!("{text}\nt{test},{}", row(test))
        })
    };
    let one_of = |count: usize, one: usize| {
        Vec::from_iter((0..count).map(|at| u8::from(at == one).to_string())).join(",")
    };
    let faults = Vec::from_iter((0..50).map(|fault| format!("f{fault}"))).join(",");
    let project = Project::of(&[
        (
            "m.csv",
            &table(format!("test,{faults}"), &|test| one_of(50, test % 50)),
        ),
        (
            "o.csv",
            &table("test,output".into(), &|test| (test % 50).to_string()),
        ),
        (
            "c.csv",
            &table("test,branch".into(), &|test| format!("entry b{}", test / 4)),
        ),
    ]);
    project
        .seed("analyze --matrix app/m.csv --outputs app/o.csv --coverage app/c.csv --out out")
        .ok();
    let rows = project.table("out/correlations.csv");
    let means = |x: &str| {
        let row = rows
            .iter()
            .find(|row| [&row["x"], &row["y"], &row["suites"]] == [x, "faults", "500"])
            .unwrap();
        ["rho_mean", "partial_mean"].map(|name| row[name].parse::<f64>().unwrap())
    };
    assert_eq!(means("ou-all"), [1.0, 1.0]);
    assert!(means("branch")[0] > 0.9 && means("branch")[1].abs() < 0.2);
}

#[test]
fn a_stray_value_a_duplicate_and_a_missing_test_name_their_row() {
    for (matrix, outputs, words) in [
        (
            MATRIX.replace("t2,1,1", "\n\nt2,1,2"),
            "",
            "m.csv:5: test `t2` has `2` under `F2`",
        ),
        (
            format!("{MATRIX}Total,2,0,0\n"),
            "",
            "m.csv:6: `Total` looks like a row of totals",
        ),
        (
            MATRIX.replace("t3,0,0", "t3,0,hung"),
            "",
            "m.csv:4: test `t3` has `hung` under `F2`",
        ),
        (
            "test,f1\nt1,yes\nt2,no\n".into(),
            "",
            "m.csv:2: test `t1` has `yes` under `f1`",
        ),
        (
            MATRIX.replace("t3", "t1"),
            "",
            "m.csv:4: test `t1` is on line 2 already",
        ),
        (
            MATRIX.replace("t3,0,0,0", "t3,0"),
            "",
            "m.csv:4: this row has no cell for `F2`",
        ),
        (
            MATRIX.replace("t3,0,0,0", "t3,0,0,0,1"),
            "",
            "m.csv:4: column 5 has a value but no name",
        ),
        (
            MATRIX.replace("F2", "f1"),
            "",
            "m.csv:1: two columns are named `f1`",
        ),
        (
            MATRIX.into(),
            "t1,a\nt3,b\n",
            "m.csv:3: test `t2` has no row in app/o.csv",
        ),
        (
            MATRIX.into(),
            "t1,\"a\nb\nc\"\nt9,b\n",
            "o.csv:5: test `t9` is not in app/m.csv",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let outputs = format!("test,output\n{outputs}");
            let project = Project::of(&[
                ("m.csv", &matrix.replace('\n', line_end)),
                ("o.csv", &outputs.replace('\n', line_end)),
            ]);
            project
                .seed("analyze --matrix app/m.csv --outputs app/o.csv --out out")
                .ends(2, words);
            assert!(!project.path("out").exists());
        }
    }
}
