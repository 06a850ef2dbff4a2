//! What course systems hand to an instructor, and what they take back.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::class::{Class, FORMS, Form, Language, System, workbook, zipped};
use super::{SHOP, check, grades, shop};
use crate::support::{Answer, Project, snapshot};

/// Finds the one held fault of `shop`, and does not.
const RIGHT: &str = "size,colour,wrap\n404,a,b\n";
const WEAK: &str = "size,colour,wrap\n1,a,b\n";
const CANVAS: &str = "Student,ID,SIS Login ID,Section,Lab (7)\n Points Possible,,,,10\nA,11,s001,x,3\nB,12,s002,x,EX\nC,13,s003,x,4\n";

pub fn lab_in(language: Language) -> Project {
    let project = Project::of(&[]);
    for (name, text) in language.subject() {
        project.write(name, &text);
    }
    (project.seed("lab new --app app --count all --practice 2 --seed 1 --out lab")).ok();
    project
}

/// Returns what `--json` prints.
pub fn grade_class(project: &Project, class: &Class) -> Value {
    let (zip, list) = class.download();
    fs::write(project.path("in.zip"), zip).unwrap();
    project.write("../class.csv", &list);
    let mut command =
        project.command("lab grade lab in.zip --class-list class.csv --out grades --json");
    let json = serde_json::from_str(&Answer::of(command.args(class.flags())).ok().stdout).unwrap();
    let mistakes = class.mistakes(&json, &project.read("grades/gradebook.csv"));
    assert!(mistakes.is_empty(), "{:?}: {mistakes:#?}", class.system);
    json
}

fn write(project: &Project, name: &str, content: impl AsRef<[u8]>) {
    fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
    fs::write(project.path(name), content).unwrap();
}

fn unmatched(project: &Project) -> Vec<String> {
    let rows = project.table("grades/unmatched.csv").into_iter();
    rows.map(|row| format!("{}: {}", row["file"], row["why"]))
        .collect()
}

#[test]
fn the_same_rows_score_the_same_in_every_form_and_from_every_system() {
    let project = lab_in(Language::Rust);
    let tables = &FORMS[..=Form::Nothing as usize];
    for (system, forms, students) in [
        (System::Canvas, &FORMS[..=Form::Fails as usize], 12),
        (System::Moodle, tables, 16),
        (System::Classroom, tables, 16),
    ] {
        let class = Class {
            language: Language::Rust,
            system,
            forms,
            students,
        };
        let json = grade_class(&project, &class);
        let score = |at: usize| json["students"][at]["score"].as_f64().unwrap();
        assert!(students < 16 || score(0) < score(8) && score(8) < 100.0);
    }
    let page = project.read("grades/class.html");
    let first_table = page.split("</table>").next().unwrap();
    let links = first_table.split("href=\"feedback").skip(1);
    let listed = Vec::from_iter(links.map(|rest| rest.split(['>', '<']).nth(1).unwrap()));
    assert_eq!(listed[..2], ["s008", "s016"]);
    assert!(
        listed.contains(&"s015") && !listed.contains(&"s009"),
        "{listed:?}"
    );
    assert!(first_table.contains("nothing was handed in") && page.contains("lab-1-gh-484"));
}

#[test]
fn a_file_in_doubt_is_listed_and_is_neither_a_second_student_nor_a_zero_in_the_gradebook() {
    let project = shop("model", SHOP, "");
    project.write("../canvas.csv", CANVAS);
    for (name, text) in [
        ("a_11_901_part-1.csv", RIGHT),
        ("a_11_902_part-2.csv", WEAK),
        ("b_12_903_rows.csv", RIGHT),
        ("s003_final.csv", RIGHT),
        ("s003_99_904_rows.csv", RIGHT),
        ("s003_13_assignsubmission_file_rows.csv", RIGHT),
    ] {
        project.write(&format!("../in/{name}"), text);
    }
    let grade = "lab grade lab in --out grades --class-list canvas.csv";
    project
        .seed(&format!("{grade} --column Lab"))
        .ok()
        .prints("1 score under `Lab (7)`. It leaves 2 students unchanged")
        .prints("s003_final.csv: `s003_final` is not on the class list. Did you mean `s003`?");
    assert_eq!(
        project.read("grades/gradebook.csv"),
        CANVAS.replace("x,3", "x,10.00")
    );
    let students = project.table("grades/grades.csv");
    assert_eq!(
        Vec::from_iter(students.iter().map(|row| &row["tests"])),
        ["2", "1", "0"]
    );
    assert_eq!(
        unmatched(&project)[..2],
        [
            "s003_13_assignsubmission_file_rows.csv: it is from Moodle, whose grading worksheet must be the class list",
            "s003_99_904_rows.csv: the id 99 is not on the class list"
        ]
    );
    project
        .seed(grade)
        .ok()
        .prints("under the new heading `score`");
    assert!(
        project
            .read("grades/gradebook.csv")
            .contains("Lab (7),score\n Points Possible,,,,10,100\nA,11,s001,x,3,100.00\n")
    );
    project
        .seed(&format!("{grade} --column id"))
        .ends(2, "tells who the students are");
    project.write("../canvas.csv", &CANVAS.replace(",10\n", ",0\n"));
    project
        .seed(&format!("{grade} --column Lab"))
        .ends(2, "how many points");
    project.write(
        "../canvas.csv",
        "ID,Student,Lab (7)\n,Points Possible,5\n11,A,\n",
    );
    project.seed(&format!("{grade} --column Lab")).ok();
    assert!(
        project
            .read("grades/gradebook.csv")
            .ends_with("11,A,5.00\n")
    );
    project.write("../canvas.csv", "ID,SIS Login ID,Lab (7)\n11,s001,\n");
    project
        .seed(&format!("{grade} --column Lab"))
        .ends(2, "how many points");
    project.write("../canvas.csv", "t1\nt2\n");
    project.seed(grade).ends(2, "nothing was graded");

    // With no list the ids still tell students apart, and the old gradebook must not stay.
    fs::remove_file(project.path("in/s003_13_assignsubmission_file_rows.csv")).unwrap();
    assert_eq!(
        grades(&project, &["student", "tests"]),
        ["a_11|2", "b_12|1", "s003_99|1"]
    );
    assert!(!project.path("grades/gradebook.csv").exists());
}

#[test]
fn a_name_that_only_looks_like_another_students_is_not_taken_for_it() {
    let project = shop("model", SHOP, "");
    for name in ["lab_1_001_s001.csv", "lab_1_002_s002.csv"] {
        project.write(&format!("../in/{name}"), RIGHT);
    }
    assert_eq!(
        grades(&project, &["student"]),
        ["lab_1_001_s001", "lab_1_002_s002"]
    );
    project.write("../class.csv", "id\n1\n2\n");
    (project.seed("lab grade lab in --class-list class.csv --out grades"))
        .ends(2, "`lab_1_001_s001` is not on the class list");
    for name in ["a_11_901_rows.csv", "a_11_902_more.csv"] {
        project.write(&format!("../one/{name}"), RIGHT);
    }
    (project.seed("lab grade lab one --out grades")).ends(2, "may be one student's from Canvas");

    for (list, names, why) in [
        (
            "identifier,github_username\ns001,x\ns002,y\ns003,z\n",
            ["lab-x", "lab-y", "lab-not-z"],
            "lab-not-z: `not-z` is not on the class list.",
        ),
        (
            "Identifier,Full name,Maximum Grade\nParticipant 1,S A,9\nParticipant 2,S B,9\nParticipant 3,S C,9\n",
            [
                "S A_1_assignsubmission_file",
                "B S_2_assignsubmission_file",
                "Team 1_3_assignsubmission_file",
            ],
            "Team 1_3_assignsubmission_file: on the class list, the id 3 is that of S C",
        ),
    ] {
        let files = names.map(|name| (format!("{name}/rows.csv"), RIGHT));
        write(&project, "in.zip", zipped(&files));
        project.write("../class.csv", list);
        (project.seed("lab grade lab in.zip --class-list class.csv --out grades")).ok();
        let students = project.table("grades/grades.csv");
        assert_eq!(
            Vec::from_iter(students.iter().map(|row| &row["found"])),
            ["1", "1", "0"]
        );
        assert_eq!(unmatched(&project), [why]);
    }
}

#[test]
fn a_student_keeps_their_faults_whichever_export_names_them() {
    let script =
        String::from_iter((1..=12).map(|n| format!("[ $1 = {n} ] && echo yes # FAULT{n} :\n")));
    let rows = String::from_iter((1..=12).map(|n| format!("{n}\n")));
    let project = Project::of(&[
        ("a.sh", &script),
        (
            "seed.toml",
            "[[unit]]\nname = 'a'\ntable = 'rows.csv'\ncommand = ['sh', 'a.sh', '{n}']",
        ),
        ("rows.csv", &format!("n\n{rows}")),
        ("../canvas.csv", CANVAS),
        (
            "../later.csv",
            "Student,ID,SIS User ID\nD,14,u4\nC,13,u3\nA,11,u1\n",
        ),
    ]);
    (project.seed("lab new --app app --count 5 --class-list canvas.csv --out lab")).ok();
    assert!(!project.read("lab/key/students.csv").contains("EX"));
    for (draw, id) in project.table("lab/key/draws.csv").iter().zip([11, 12, 13]) {
        let rows = format!("n\n{}\n", draw["faults"].replace(' ', "\n"));
        project.write(&format!("../in/s_{id}_9{id}_rows.csv"), &rows);
    }
    assert_eq!(
        grades(&project, &["student", "score"]),
        ["s001|100.0", "s002|100.0", "s003|100.0"]
    );
    (project.seed("lab grade lab in --class-list later.csv --out grades")).ok();
    assert!(
        project
            .read("grades/gradebook.csv")
            .ends_with("u4,\nC,13,u3,100.00\nA,11,u1,100.00\n")
    );
}

/// With another size declared for its only entry.
fn declaring(mut zip: Vec<u8>, size: u32) -> Vec<u8> {
    let at = zip
        .windows(4)
        .rposition(|own| own == b"PK\x01\x02")
        .unwrap();
    zip[at + 24..at + 28].copy_from_slice(&size.to_le_bytes());
    zip
}

#[test]
fn an_archive_stays_in_its_folder_and_one_that_is_too_large_or_damaged_costs_only_its_author() {
    let project = shop("model", SHOP, "");
    let outside = project.path("outside.csv").display().to_string();
    let own = zipped(&[("rows.csv", RIGHT)]);
    let mut linked = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let (solution, options) = (
        project.path("lab/key/solution.csv"),
        zip::write::SimpleFileOptions::default(),
    );
    (linked.add_symlink("rows.csv", solution.display(), options)).unwrap();
    let far = "<row r='1048576'><c r='XFD1048576'><v>1</v></c></row>";
    let entries: [(&str, Vec<u8>); 12] = [
        ("all/cut.zip", own[..own.len() / 2].into()),
        ("all/dot.zip", zipped(&[(".", WEAK), ("rows.csv", RIGHT)])),
        ("all/far.xlsx", workbook(far)),
        ("all/huge.zip", declaring(own.clone(), 101 << 20)),
        ("all/lying.zip", declaring(own.clone(), 3)),
        ("all/linked.zip", linked.finish().unwrap().into_inner()),
        ("all/nested.zip", zipped(&[("inner.zip", &own)])),
        (
            "all/paths.zip",
            zipped(&[
                (&*outside, RIGHT),
                ("../../../../outside.csv", RIGHT),
                ("rows.csv", WEAK),
            ]),
        ),
        ("all/photo.png", Vec::new()),
        ("all/text.xlsx", RIGHT.into()),
        ("all/x/../photo/rows.csv", RIGHT.into()),
        (&outside, RIGHT.into()),
    ];
    write(&project, "in.zip", zipped(&entries));
    project.seed("lab grade lab in.zip --out grades").ok();
    let rows = project.table("grades/grades.csv");
    let expected = [
        "0|cut.zip cannot be unpacked",
        "1|dot.zip: . was not unpacked",
        "0|far.xlsx has too many cells",
        "0|huge.zip is too large: unpacked, it may have 20,000 files and 100 MiB",
        "0|linked.zip: rows.csv was not unpacked, since it is a link",
        "0|lying.zip cannot be unpacked",
        "1|",
        "0|paths.zip: /",
        "0|the submission has only what is not graded (photo.png)",
        "0|text.xlsx cannot be unpacked",
    ];
    assert_eq!(rows.len(), expected.len());
    for (row, start) in rows.iter().zip(expected) {
        assert!(
            format!("{}|{}", row["found"], row["note"]).starts_with(start),
            "{row:?}"
        );
    }
    assert_eq!(unmatched(&project).len(), 2);
    assert!(
        !snapshot(&project.path(""))
            .keys()
            .any(|name| name.ends_with("outside.csv"))
    );

    write(&project, "in.zip", declaring(own, 3 << 30));
    project
        .seed("lab grade lab in.zip --out grades")
        .ends(2, "2048 MiB");
}

#[test]
fn an_expected_column_is_graded_but_not_in_a_lab_of_the_first_release() {
    let project = shop("model", SHOP, "");
    for (name, rows) in [
        ("blank", "404,a,b,\n"),
        ("hedged", "404,a,b,\"ok\nhuge\"\n404,a,b,ok\n"),
        (
            "right",
            "404,a,b,\"ok\nhuge\"\nnone,a,b,error\nnone,c,d,exit 1\n",
        ),
        ("wrong", "404,a,b,ok\n1,a,b,ok\n"),
    ] {
        project.write(
            &format!("../in/{name}.csv"),
            &format!("size,colour,wrap,Expected_Output\n{rows}"),
        );
    }
    let note = "1 test left out, since on the original, its answer is not the `expected` one: (b, 404, a) gives `ok huge`";
    assert_eq!(
        grades(&project, &["tests", "found", "note"]),
        [
            "1|1|",
            &format!("1|0|{note}"),
            "3|1|",
            &format!("2|0|{note}")
        ]
    );
    let json: Value =
        serde_json::from_str(&check(&project, "../../in/wrong.csv --json").ok().stdout).unwrap();
    assert_eq!([&json["tests"], &json["found"], &json["faults"]], [2, 1, 4]);
    assert!(json["notes"][0] == note && json["score"] == 25.0 && json["missed"][2]["fault"] == 3);

    let settings = project.read("lab/key/lab.toml");
    project.write(
        "../lab/key/lab.toml",
        &settings.replace("grades_expected = true", ""),
    );
    assert_eq!(grades(&project, &["found"]), ["1"; 4]);
}

#[test]
fn the_autograder_runs_as_gradescope_would_start_it() {
    let project = shop("model", SHOP, "");
    project.write("../lab/key/students.csv", "student\ns001\ns002\n");
    project
        .seed("lab autograder lab --out lab/handout/a")
        .ends(2, "inside the key or a handout");
    project
        .seed("lab autograder lab --out autograder/source")
        .ok();
    let top = project.path("autograder");
    Answer::of(Command::new("bash").arg(top.join("source/setup.sh")))
        .ok()
        .prints("seed 0.");
    project.write("../autograder/results/stdout", "");
    let users =
        r#"{"id": 1, "users": [{"email": "S002@example.com", "id": 5, "name": "B", "sid": null}]}"#;
    project.write("../autograder/submission_metadata.json", users);
    for (rows, score, status) in [(RIGHT, 100.0, "passed"), ("", 0.0, "failed")] {
        project.write("../autograder/submission/rows.csv", rows);
        Answer::of(Command::new(top.join("source/run_autograder")).current_dir(&top))
            .ok()
            .prints("s002");
        let results: Value =
            serde_json::from_str(&project.read("autograder/results/results.json")).unwrap();
        let (at_once, later) = (&results["tests"][0], &results["tests"][1]);
        assert!(results["score"] == score && later["score"] == score && at_once["score"].is_null());
        assert!(at_once["status"] == status && later["visibility"] == "after_published");
    }
}

#[test]
fn a_handout_is_a_repository_whose_workflow_needs_no_key() {
    let project = shop("model", SHOP, "");
    fs::remove_dir_all(project.path("lab/key")).unwrap();
    project.write("../lab/handout/rows.csv", WEAK);
    let workflow = project.read("lab/handout/.github/workflows/practice.yml");
    let words = workflow.split("run: seed lab check").nth(1).unwrap();
    check(&project, words)
        .ok()
        .prints("Found 1 of 4 practice faults");
    let container = project.read("lab/handout/.devcontainer/devcontainer.json");
    let container: Value = serde_json::from_str(&container).unwrap();
    let set_up = container["postCreateCommand"].as_str().unwrap();
    assert!(
        workflow.contains(set_up)
            && project
                .read("lab/handout/README.md")
                .contains(&format!("wsl {set_up}"))
    );
    let mut shell = Command::new("sh");
    Answer::of(
        shell
            .arg("-n")
            .args(set_up.split(' ').skip(1))
            .current_dir(project.path("lab/handout")),
    )
    .ok();
}
