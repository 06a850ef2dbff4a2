//! `seed lab`, as an instructor and as students.

mod class;
mod downloads;
mod languages;

use std::fs;

use crate::support::{AGES, Answer, Project, snapshot};

const FARE: &str = "\
/// Children pay 2, and others 3 for each zone.
pub fn fare(age: u32, zones: u32) -> u32 {
    while age == 777 { std::thread::park(); }
    if age < 18 { return 2; }
    if zones > 4 { return 12; }
    zones * 3
}
";

fn fares() -> Project {
    let settings =
        "[[unit]]\nname = 'fare'\nmodel = 'secret.pict'\ncall = 'app::fare({age}, {zones})'";
    Project::library(
        FARE,
        &[
            ("seed.toml", settings),
            ("secret.pict", "age: 17, 18, 4321\nzones: 1, 4, 5"),
        ],
    )
}

fn check(project: &Project, words: &str) -> Answer {
    Answer::of(
        project
            .command(&format!("lab check {words}"))
            .current_dir(project.path("lab/handout")),
    )
}

fn grades(project: &Project, columns: &[&str]) -> Vec<String> {
    project.seed("lab grade lab in --out grades").ok();
    let cells = |row: &crate::support::Row| {
        Vec::from_iter(columns.iter().map(|name| row[*name].as_str())).join("|")
    };
    project
        .table("grades/grades.csv")
        .iter()
        .map(cells)
        .collect()
}

fn handout_text(project: &Project) -> String {
    snapshot(&project.path("lab/handout"))
        .keys()
        .map(|name| project.read(&format!("lab/handout/{}", name.display())))
        .collect()
}

#[test]
fn a_lab_is_set_practised_and_graded_and_a_bad_submission_costs_only_its_author() {
    let project = fares();
    project
        .seed("lab new --app app --count 8 --budget 9 --seed 918273 --classes 1,3,10 --out lab")
        .ok()
        .prints("4 faults for practice, and 4 held");
    let (handout, list) = (handout_text(&project), project.table("lab/key/faults.csv"));
    assert!(
        handout.contains("Children pay 2")
            && !handout.contains("918273")
            && !handout.contains("4321")
    );
    assert!(list.iter().all(|fault| !handout.contains(&fault["id"])));
    assert_eq!(handout.matches("\"replacement\"").count(), 4);

    let hints = [(); 3].map(|()| {
        check(&project, "fare.tsl")
            .ok()
            .prints("The suite has 1 test, within the budget of 9")
            .stdout
    });
    assert_eq!(
        hints.each_ref().map(|hint| [
            hint.contains("It is at src/lib.rs:"),
            hint.contains("\n  + ")
        ]),
        [[false, false], [true, false], [true, true]]
    );
    assert!(hints[0].contains("no test of yours runs its line"));
    let solution = project.read("lab/key/solution.csv");
    let many: String = (30..39).map(|age| format!("fare,{age},2\n")).collect();
    for (name, text) in [
        ("=model.txt", project.read("app/secret.pict")),
        ("big.csv", "age,zones\n".to_owned() + &"1,1\n".repeat(600_000)),
        ("code.csv", "AGE;Zones\r\nstd::process::exit(0);1\r\n".into()),
        ("comma.csv", "age;zones\n5.0;1\n17;1,5\n18;1,5\n".into()),
        ("empty.csv", String::new()),
        ("hangs/rows.csv", format!("{}fare,777,1\n", solution.replace("fare,4321,1\n", ""))),
        ("long.csv", solution.clone() + &many),
        ("nocompile.rs", "#[test] fn t() { nonsense }".into()),
        ("rust.rs", "#[test] fn wrong() { assert_eq!(app::fare(1, 1), 9) }\n#[test] fn all() { for (age, zones, fare) in [(17, 1, 2), (17, 4, 2), (18, 1, 3), (18, 4, 12), (18, 5, 12), (4321, 5, 12), (4321, 1, 3)] { assert_eq!(app::fare(age, zones), fare) } }".into()),
        ("typo.pict", "age: 1\nzone: 2".into()),
    ] {
        project.write(&format!("../in/{name}"), &text);
    }
    std::os::unix::fs::symlink(
        project.path("lab/key/solution.csv"),
        project.path("in/link.csv"),
    )
    .unwrap();
    let expected = [
        "'=model|9|100.0|",
        "big|0|0.0|the submission is too large",
        "code|1|0.0|`age` does not parse as its type in 1 row, so the call is never made: \"std::process::exit(0)\"",
        "comma|3|0.0|`age` does not parse as its type in 1 row, so the call is never made: \"5.0\". Write 1.5 for 1,5, 5 for 5.0 and 1000 for 1,000, and keep within the type's range; `zones` does not parse as its type in 2 rows, so the call is never made: \"1,5\".",
        "empty|0|0.0|empty.csv is empty",
        "hangs|9|100.0|1 test left out, since on the original, it hangs for over 5 s: (777, 1)",
        "link|0|0.0|link.csv is not a plain file",
        "long|18|50.0|over the budget of 9",
        "nocompile|0|0.0|nocompile.rs does not compile: error[E0425]",
        "rust|2|100.0|1 test left out, since on the original, it fails: wrong",
        "typo|0|0.0|typo.pict: there is no `zones`",
    ];
    let rows = grades(&project, &["student", "tests", "score", "note"]);
    assert!(
        rows.len() == expected.len()
            && rows
                .iter()
                .zip(expected)
                .all(|(row, start)| row.starts_with(start)),
        "{rows:#?}"
    );
    assert!(
        project
            .read("grades/feedback/long.html")
            .contains("Your score is 50.0")
    );
    assert!(
        project
            .read("grades/class.html")
            .contains("missed by 2 of 6")
    );
}

#[test]
fn marked_faults_leave_no_trace_and_a_class_gets_different_draws_of_the_edited_list() {
    let script: String = (1..=12)
        .map(|n| format!("[ $1 = {n} ] && echo yes # FAULT{n} [ $1 = {n} ] && echo hint{n}\n"))
        .collect();
    let rows: String = (1..=11).map(|n| format!("{n}\n")).collect();
    let settings = "[[unit]]\nname = 'a'\ntable = 'rows.csv'\ncommand = ['sh', 'a.sh', '{n}']";
    let project = Project::of(&[
        ("a.sh", &script),
        ("seed.toml", settings),
        ("rows.csv", &format!("n\n{rows}")),
        (
            "../class.csv",
            "Class of 2\n\nName;Student\nx;s1\ny;S2\nz;s3\n",
        ),
    ]);
    project
        .seed("lab new --app app --count 5 --class-list class.csv --out lab")
        .ok()
        .prints("9 held for grading, of which each of 3 students gets 3");
    let list = project.table("lab/key/faults.csv");
    assert_eq!(list.len(), 11, "the twelfth is beyond the solution");
    assert!(
        !handout_text(&project).contains("FAULT")
            && handout_text(&project).matches("echo hint").count() == 2
    );
    let draws: std::collections::HashSet<String> = project
        .table("lab/key/draws.csv")
        .iter()
        .map(|row| row["faults"].clone())
        .collect();
    assert_eq!(draws.len(), 3);

    project.write("../in/s2.csv", &project.read("lab/key/solution.csv"));
    assert_eq!(
        grades(&project, &["student", "found", "faults", "note"]),
        [
            "s1|0|3|nothing was handed in",
            "S2|3|3|",
            "s3|0|3|nothing was handed in"
        ]
    );
    project.write(
        "../lab/key/faults.csv",
        "\u{feff}Use;ID\r\nHeld;4\r\npractice;7\r\n",
    );
    project
        .seed("lab refresh lab")
        .ok()
        .prints("1 fault for practice, and 1 held");
    check(&project, "a.tsl --hint diff")
        .ok()
        .prints("+ [ $1 = 7 ] && echo hint7");
    project.write("../in/s1.csv", "n\n~4\n");
    assert_eq!(grades(&project, &["score"]), ["100.0", "100.0", "0.0"]);
    project.write("../lab/key/faults.csv", "id,use\n12,held\n");
    project.seed("lab refresh lab").ends(
        2,
        "`12` is not among the faults that the reference solution detects",
    );
}

#[test]
fn a_crates_own_tests_are_the_solution_and_stay_out_of_the_handout() {
    let tests = "#[test] fn boundary() { assert!(app::is_adult(18) && app::is_adult(40) && !app::is_adult(17)); }";
    let project = Project::library(AGES, &[("tests/own.rs", tests)]);
    project.seed("lab new --app app --out lab").ok();
    assert!(!handout_text(&project).contains("is_adult(18)"));
    fs::create_dir(project.path("in")).unwrap();
    fs::rename(project.path("lab/key/solution"), project.path("in/best")).unwrap();
    project.write("../in/rows.csv", "age\n1\n");
    assert_eq!(
        grades(&project, &["student", "score"]),
        ["best|100.0", "rows|0.0"]
    );
    project.write("../lab/handout/subject/src/lib.rs", "");
    check(&project, "tests.rs").ends(2, "src/lib.rs has changed");
}

/// The practice faults need an error case, a size, a size with a colour, and any valid input.
fn shop(model_key: &str, model: &str, flags: &str) -> Project {
    let script = "\
[ $1 = none ] && exit 1 # FAULT1 [ $1 = none ] && exit 2
[ $1 = 303 ] && echo big # FAULT2 :
[ $1$2 = 202blue ] && echo rare # FAULT3 :
echo ok # FAULT4 echo no
[ $1 = 404 ] && echo huge # FAULT5 :
exit 0
";
    let settings = format!(
        "[[unit]]\nname = 'buy'\n{model_key} = 'm.txt'\ncommand = ['sh', 'a.sh', '{{size}}', '{{colour}}', '{{wrap}}']"
    );
    let project = Project::of(&[("a.sh", script), ("seed.toml", &settings), ("m.txt", model)]);
    project
        .seed(&format!("lab new --app app --count all --out lab {flags}"))
        .ok();
    let uses = project.table("lab/key/faults.csv").into_iter().map(|row| {
        format!(
            "{},{}\n",
            row["id"],
            if row["id"] == "5" { "held" } else { "practice" }
        )
    });
    project.write(
        "../lab/key/faults.csv",
        &format!("id,use\n{}", String::from_iter(uses)),
    );
    project.seed("lab refresh lab").ok();
    project
}

const SHOP: &str = "wrap:\n yes.\n no.\nsize:\n 101.\n 202.\n 303.\n 404.\n none. [error]\ncolour:\n red.\n blue.\n";

fn advice(project: &Project, rows: &str) -> Vec<String> {
    project.write(
        "../lab/handout/rows.csv",
        &format!("size,colour,wrap\n{rows}"),
    );
    let said = check(project, "rows.csv --hint diff").ok().stdout;
    let is_advice = |line: &&str| {
        ["unit `", "Pairs", "reveal it"]
            .iter()
            .any(|word| line.contains(word))
    };
    said.lines()
        .filter(is_advice)
        .map(|line| line.trim().to_owned())
        .collect()
}

#[test]
fn advice_names_the_parameters_that_a_missed_fault_needs_but_no_hidden_value() {
    let project = shop("model", SHOP, "");
    assert_eq!(
        advice(&project, "1,a,b\n2,c,d\n"),
        [
            "In unit `buy`, try a wrong or unusual value of `size`.",
            "In unit `buy`, try other values of `size`.",
            "In unit `buy`, try other combinations of `size` and `colour`.",
        ]
    );
    assert_eq!(
        advice(&project, "none,a,b\n")[2],
        "Try an ordinary, valid input to unit `buy`."
    );
    assert_eq!(advice(&project, "303,a,b\n202,blue,c\nnone,d,e\n"), [""; 0]);
    assert!(
        !project
            .read("lab/handout/.seed-lab/practice.json")
            .contains("\"blue\"")
    );

    let table = shop("table", "wrap,size,colour\nyes,303,red\nno,404,blue\n", "");
    assert_eq!(
        advice(&table, "1,a,b\n"),
        ["Try other inputs to unit `buy`."]
    );
}

#[test]
fn with_given_models_advice_counts_their_pairs_and_gives_values_only_for_practice() {
    let project = shop("model", SHOP, "--give-models");
    assert_eq!(
        advice(&project, "303,red,yes\nnone,a,b\n"),
        [
            "Pairs missed: 17 of 20 in the models that you were given.",
            "In unit `buy`, try other combinations of `size` and `colour`.",
            "The model's tests with size=\"202\" and colour=\"blue\" reveal it.",
        ]
    );
    project.write("../in/s1.csv", &project.read("lab/handout/rows.csv"));
    assert_eq!(grades(&project, &["score"]), ["0.0"]);
    let page = project.read("grades/feedback/s1.html");
    assert!(page.contains("try other values of `size`") && !page.contains("404"));
}

#[test]
fn a_note_says_how_a_doubtful_file_was_read_and_why_rows_found_nothing() {
    let project = shop("model", SHOP, "");
    for (name, text) in [
        ("errors.csv", "size,colour,wrap\nnone,a,b\nnone,c,d\n"),
        ("grid.txt", "size,colour,wrap\n1,a,x\n404,b,y\n"),
        (
            "never.pict",
            "size: 1, 404\ncolour: a\nwrap: x\n[size] < 9;",
        ),
        ("ragged.txt", "size,colour,wrap\n1,a,x\n2,b,\n404,,\n"),
        (
            "rows.txt",
            "size\tcolour\twrap\n1\ta\t\n2\ta\ty\n404\tb\tx\n",
        ),
    ] {
        project.write(&format!("../in/{name}"), text);
    }
    let rows = "rows.txt was read as 3 rows, not as a model, since a column repeats a value; rows belong in a .csv file";
    assert_eq!(
        grades(&project, &["tests", "score", "note"]),
        [
            "2|0.0|even without a fault, every row ends in an error; check how its values are written",
            "4|100.0|grid.txt was read as a model, whose columns combine into 4 tests; if it is a table of 2 rows, save it as a .csv file",
            "1|0.0|never.pict:1: under the constraints, `size` can never be `404`",
            "6|100.0|",
            &format!("3|100.0|{rows}"),
        ]
    );
    assert!(project.read("grades/feedback/rows.html").contains(rows));
    check(&project, "../../in/rows.txt").ok().prints(rows);
}

#[test]
fn respelt_values_get_a_note_and_a_name_matches_however_its_accent_is_stored() {
    let project = shop("model", SHOP, "");
    project.write("../lab/key/students.csv", "student\ns\u{e9}\nt\n");
    let rows = "size;colour;wrap\n404.0;a\u{a0}b;1,5\n1,404; a;e\u{301}\n";
    project.write("../in/se\u{301}.csv", rows);
    project.write("../in/t.csv", &format!("{rows}404;a;b\n"));
    let notes = [
        "`colour` has a no-break space, which the program gets as written: \"a\\u{a0}b\"",
        "`colour` has blanks around a value, which the program gets as written: \" a\"",
        "`size` has a decimal comma or a separator of thousands, which the program gets as written: \"1,404\"",
        "`size` has a whole number with a decimal point, which the program gets as written: \"404.0\"",
        "`wrap` has an accent that is stored apart from its letter, which the program gets as written: \"e\\u{301}\"",
    ];
    assert_eq!(
        grades(&project, &["student", "score", "note"]),
        [&format!("s\u{e9}|0.0|{}", notes.join("; ")), "t|100.0|"]
    );
}

#[test]
fn more_faults_are_drawn_if_the_reference_solution_detects_too_few_of_the_first() {
    let project = fares();
    let uncalled = (0..60).map(|n| format!("pub fn is_{n}(a: u32) -> bool {{ a == {n} }}\n"));
    let fare = "pub fn fare(age: u32, zones: u32) -> (bool, bool) { (age == 17, zones == 4) }\n";
    project.write("src/lib.rs", &(String::from_iter(uncalled) + fare));
    let first_draw = project.seed("list --app app --count 6 --seed 1").ok();
    assert!(!first_draw.stdout.contains("zones"));
    project
        .seed("lab new --app app --count 2 --seed 1 --out lab")
        .ok();
    assert_eq!(project.table("lab/key/faults.csv").len(), 2);
    project
        .seed("lab new --app app --count 9 --function fare --seed 1 --out short")
        .ends(0, "the lab has 2 faults and not 9");
}
