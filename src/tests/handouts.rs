//! What students see of a lab, and what counts when they hand it back.

use std::fs;

use crate::support::{AGES, Project, snapshot};

const SCRIPT: &str = "\
n=$1
n=$((n+1)) # FAULT01 n=$((n+20))
n=$((n*2)) # FAULT02 n=$((n*30))
n=$((n-1)) # FAULT03 n=$((n-40))
n=$((n+5)) # FAULT04 n=$((n+60))
echo $n $2
";
const MODEL: &str = "size: 101, 202, 303\ncolour: red, blue\n";
const SETTINGS: &str = "\
sources = ['p.sh']
[[unit]]
name = 'p'
model = 'm.pict'
command = ['sh', 'p.sh', '{size}', '{colour}']
";
const NEW: &str = "lab new --app app --count 4 --practice 1 --out lab";

fn sums(files: &[(&str, &str)]) -> Project {
    let own = [("p.sh", SCRIPT), ("m.pict", MODEL), ("seed.toml", SETTINGS)];
    Project::of(&[&own, files].concat())
}

fn handed_out(project: &Project) -> Vec<String> {
    let files = snapshot(&project.path("lab/handout/subject")).into_keys();
    files.map(|name| name.display().to_string()).collect()
}

/// Copies the handout to `in/<student>`, with the line ends that Windows would give it.
fn hand_back(project: &Project, student: &str) {
    for name in snapshot(&project.path("lab/handout")).keys() {
        let text = project.read(&format!("lab/handout/{}", name.display()));
        let name = format!("../in/{student}/{}", name.display());
        project.write(&name, &text.replace('\n', "\r\n"));
    }
}

fn grades(project: &Project) -> Vec<String> {
    project.seed("lab grade lab in --out grades").ok();
    let rows = project.table("grades/grades.csv").into_iter();
    rows.map(|row| {
        ["student", "tests", "score", "note"]
            .map(|name| &*row[name])
            .join("|")
    })
    .collect()
}

fn utf16(text: &str) -> Vec<u8> {
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    units.flat_map(u16::to_le_bytes).collect()
}

#[test]
fn files_that_give_answers_away_are_left_out_and_named() {
    let faulty = "n=$1\nn=$((n+1))\nn=$((n*30))\nn=$((n-1))\nn=$((n+5))\necho $n $2\n";
    let leaks = [
        ("p.sh~", SCRIPT),
        ("p.sh.orig", "an older version"),
        (".m.pict.swp", "b0VIM"),
        (".history/note", "an older version"),
        ("draft.txt", "n=$((n+1)) # FAULT07 n=$((n+9))"),
        ("ideas", "in p.sh, try n = $((n - 40))"),
        ("two.sh", faulty),
        ("other.patch", "-a\n+b\n"),
        ("all.zip", "PK"),
        ("model.md", MODEL),
        ("model.tsl", "size:\n 101.\n 202.\ncolour:\n red.\n"),
        ("suite.tsv", "Colour\tSize\nred\t101\nblue\t303\n"),
        ("__pycache__/x.pyc", ""),
        ("run/summary.json", "{}"),
        ("run/faults.csv", "id"),
        ("run/matrix.csv", "test,1"),
    ];
    let harmless = [
        (
            "README.md",
            "# Fault tolerance\nThe size is 101, 202 or 303, and the colour red or blue.\n",
        ),
        (
            "helper.sh",
            "n=$((n+20)) # as in p.sh\ncat prices.bak\n# x=1 # FAULT09 x=2\n",
        ),
        ("prices.bak", "1"),
        ("stock.csv", "size,colour\n7,green\n"),
        ("wanted.zip", "PK"),
    ];
    let project = sums(&[&leaks[..], &harmless].concat());
    fs::write(project.path("app/wide.sh"), utf16(SCRIPT)).unwrap();
    fs::write(
        project.path("app/latin.sh"),
        [b"# \xe9\n", SCRIPT.as_bytes()].concat(),
    )
    .unwrap();
    project.seed("--app app --count all --out app/earlier").ok();
    fs::copy(
        project.path("app/earlier/report.html"),
        project.path("app/page.html"),
    )
    .unwrap();
    let before = snapshot(&project.path("app"));

    let notices = project.seed(&format!("{NEW} --keep wanted.*")).ok().stderr;
    assert_eq!(
        handed_out(&project),
        [
            "README.md",
            "helper.sh",
            "p.sh",
            "p.tsl",
            "prices.bak",
            "seed.toml",
            "stock.csv",
            "wanted.zip"
        ]
    );
    for (name, _) in leaks {
        assert!(
            notices.contains(name.split('/').next().unwrap()),
            "{name}: {notices}"
        );
    }
    assert!(
        notices.contains("students get prices.bak") && notices.contains("helper.sh:3: "),
        "{notices}"
    );
    assert_eq!(snapshot(&project.path("app")), before);
}

#[test]
fn folders_beside_the_subject_and_compiled_files_are_searched_too() {
    let settings = format!("copy = ['../lib']\nbuild = ['true']\n{SETTINGS}");
    let project = sums(&[
        ("seed.toml", &settings),
        ("p.o", ""),
        ("vendor.o", ""),
        ("../lib/p.sh", SCRIPT),
        ("../lib/mine.csv", "size,colour\n7,green\n"),
    ]);
    project.seed(&format!("{NEW} --solution lib/mine.csv")).ok();
    assert_eq!(
        handed_out(&project),
        [
            "app/p.sh",
            "app/p.tsl",
            "app/seed.toml",
            "app/vendor.o",
            "lib/p.sh"
        ]
    );
    assert!(
        !project
            .read("lab/handout/subject/lib/p.sh")
            .contains("FAULT")
    );
}

#[test]
fn the_model_is_hidden_however_the_settings_are_saved_or_name_it() {
    let project = sums(&[]);
    fs::write(project.path("app/seed.toml"), utf16(SETTINGS)).unwrap();
    project.seed(NEW).ok();
    assert_eq!(handed_out(&project), ["p.sh", "p.tsl", "seed.toml"]);

    let project = sums(&[]);
    let absolute = project.path("app/m.pict");
    project.write(
        "seed.toml",
        &SETTINGS.replace("m.pict", absolute.to_str().unwrap()),
    );
    project.seed(NEW).ok();
    assert_eq!(handed_out(&project), ["p.sh", "p.tsl", "seed.toml"]);
    assert_eq!(project.read("app/m.pict"), MODEL);
}

#[test]
fn a_crate_with_units_loses_its_tests_too() {
    let settings = "[[unit]]\nname = 'a'\ntable = 'rows.csv'\ncall = 'app::is_adult({age})'";
    let tests = "#[test]\nfn boundary() {\n    assert!(app::is_adult(18));\n}\n";
    let project = Project::library(
        AGES,
        &[
            ("seed.toml", settings),
            ("rows.csv", "age\n17\n18\n19\n"),
            ("tests/own.rs", tests),
            ("own.txt", tests),
        ],
    );
    project.seed("lab new --app app --count all --out lab").ok();
    let mut files = handed_out(&project);
    files.retain(|name| name != "Cargo.lock");
    assert_eq!(files, ["Cargo.toml", "a.tsl", "seed.toml", "src/lib.rs"]);
    assert!(
        !project
            .read("lab/handout/subject/src/lib.rs")
            .contains("#[test]")
    );
}

#[test]
fn only_a_students_own_files_count_when_the_handout_comes_back() {
    let data: Vec<String> = (0..60).map(|n| format!("data/{n}.csv")).collect();
    let data: Vec<_> = data.iter().map(|name| (&**name, &**name)).collect();
    let project = sums(&data);
    project.seed(&format!("{NEW} --budget 2")).ok();
    for student in ["added", "edited", "idle", "inside"] {
        hand_back(&project, student);
    }
    let starter = project.read("lab/handout/p.tsl");
    let rows = "size,colour\n2,y\n3,y\n";
    for (name, text) in [
        ("added/p.csv", rows),
        ("added/p.csv~", "size,colour\n4,y\n"),
        ("added/subject/p.log", "built"),
        ("edited/p.csv", rows),
        ("edited/subject/data/1.csv", "size,colour\n4,y\n"),
        ("inside/subject/p.tsl", &format!("{starter}    second.\n")),
        ("renamed.tsl", &starter),
    ] {
        project.write(&format!("../in/{name}"), text);
    }
    let idle = "0|0.0|the submission has only the handout's files, unchanged";
    assert_eq!(
        grades(&project),
        [
            "added|2|100.0|",
            "edited|2|100.0|subject/data/1.csv is part of the program, so changes to it do not count; put tests in a file of their own",
            &format!("idle|{idle}"),
            "inside|2|100.0|",
            &format!("renamed|{idle}"),
        ]
    );
    project.write("../lab/handout/subject/mine.csv", rows);
    project
        .seed("lab check lab/handout")
        .ok()
        .prints("The suite has 2 tests");
}

#[test]
fn a_given_model_counts_only_if_it_is_renamed() {
    let project = sums(&[]);
    project.seed(&format!("{NEW} --give-models")).ok();
    hand_back(&project, "idle");
    hand_back(&project, "rows");
    project.write("../in/rows/p.csv", "size,colour\n2,y\n");
    project.write("../in/renamed.txt", MODEL);
    let note = "p.txt is the handout's, unchanged, and so earns no marks; to hand it in as it is, rename it";
    assert_eq!(
        grades(&project),
        [
            &format!("idle|0|0.0|{note}"),
            "renamed|6|100.0|",
            "rows|1|100.0|"
        ]
    );
    project
        .seed("lab check lab/handout/p.txt")
        .ok()
        .prints("has 6 tests")
        .prints(note);
}

#[test]
fn feedback_shows_graded_faults_only_as_far_as_the_instructor_asks() {
    let project = sums(&[(
        "p.sh",
        &format!("[ $2 = green ] && exit\r{}", SCRIPT.replace('\n', "\r")),
    )]);
    project.write(
        "seed.toml",
        &SETTINGS.replace("'sh', 'p.sh'", "'sh', 'run.sh'"),
    );
    project.write("run.sh", "tr '\\r' '\\n' < p.sh | sh -s \"$@\"");
    project.seed(NEW).ok();
    let lines = project
        .table("lab/key/faults.csv")
        .into_iter()
        .map(|row| row["line"].clone());
    assert_eq!(
        Vec::from_iter(lines),
        ["3", "4", "5", "6"],
        "lone CRs end lines"
    );

    project.write("../in/empty.csv", "");
    project.write("../in/weak.csv", "size,colour\n1,green\n");
    let shown = |flags: &str| {
        project
            .seed(&format!("lab grade lab in --out grades {flags}"))
            .ok();
        ["empty", "weak"].map(|student| {
            let page = project.read(&format!("grades/feedback/{student}.html"));
            ["placed by hand", "It is at p.sh:", "<ins>"].map(|text| page.matches(text).count())
        })
    };
    assert_eq!(shown("--hint diff"), [[0, 0, 3], [0, 0, 3]]);
    assert_eq!(shown("--hint line"), [[0, 0, 0], [3, 3, 0]]);
    assert_eq!(shown(""), [[0, 0, 0], [3, 0, 0]]);
}
