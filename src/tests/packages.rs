//! Studies of published packages, from registries that the tests set up.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Answer, Project, manifest, snapshot};

const STUDY: &str = "study app/study.toml";

/// A study of every relational fault that the unit's rows reach. `package` has its own fields.
fn study(package: &str, call: &str) -> Project {
    let study = format!(
        "apps = [{{ {package}, folder = 'mine' }}]\ncount = 'all'\nclasses = 'relational'\nreached = true"
    );
    let unit = format!("[[unit]]\nname = 'adult'\nmodel = 'ages.pict'\ncall = '{call}'");
    Project::of(&[
        ("study.toml", &study),
        ("mine/seed.toml", &unit),
        ("mine/ages.pict", "age: 17, 18, 19"),
    ])
}

fn subject(project: &Project, out: &str) -> Value {
    let summary: Value =
        serde_json::from_str(&project.read(&format!("{out}/summary.json"))).unwrap();
    summary["subjects"][0].clone()
}

/// Every subject here has `age >= 18`, which the rows reach, and `age == 0`, which they do not.
#[track_caller]
fn assert_is_of_ages(project: &Project, package: &str, version: &str, file: &str) {
    let subject = subject(project, "out");
    assert_eq!(
        json!([
            subject["app"],
            subject["package"],
            subject["package_version"]
        ]),
        json!([format!("ages-{version}"), package, version])
    );
    let faults = project.table(&format!(
        "out/{}/faults.csv",
        subject["run"].as_str().unwrap()
    ));
    let faults = Vec::from_iter(faults.iter().map(|row| [&row["file"], &row["status"]]));
    assert_eq!(faults, [[file, "detected"]; 3]);
    let left_out = ["unreached_sites", "unreached_faults"].map(|key| &subject["unseeded"][key]);
    assert_eq!(left_out, [1, 1]);
}

fn in_folder(project: &Project, folder: &str, program: &str, words: &[&str]) {
    let mut command = Command::new(program);
    Answer::of(command.args(words).current_dir(project.path(folder))).ok();
}

#[test]
fn a_crate_comes_from_the_users_mirror_once_and_its_shards_merge() {
    let project = study(
        "package = 'cargo:ages', version = '0.1.0'",
        "ages::is_adult({age})",
    );
    let mirror = "[source.crates-io]\nreplace-with = 'own'\n[source.own]\ndirectory = 'mirror'";
    for (name, text) in [
        ("../home/config.toml", mirror),
        ("../mirror/ages/Cargo.toml", &manifest("ages", "")),
        (
            "../mirror/ages/src/lib.rs",
            "pub fn is_adult(age: u32) -> bool { age >= 18 }\npub fn is_zero(age: u32) -> bool { age == 0 }",
        ),
        ("../mirror/ages/.cargo-checksum.json", r#"{"files":{}}"#),
        ("../cache/Cargo.toml", "[workspace]"),
        (
            "missing.toml",
            "apps = [{ package = 'cargo:ages', version = '0.2.0' }]",
        ),
    ] {
        project.write(name, text);
    }
    let seed = |words: &str| {
        Answer::of(
            project
                .command(words)
                .env("CARGO_HOME", project.path("home")),
        )
    };
    seed("study app/missing.toml --out none")
        .ends(2, "cannot get cargo:ages 0.2.0")
        .ends(2, "0.1.0");
    assert!(!project.path("none").exists());

    let before = ["app", "mirror"].map(|folder| snapshot(&project.path(folder)));
    seed(&format!("{STUDY} --out out --shard 1/2")).ends(0, "getting cargo:ages 0.1.0");
    assert_eq!(
        ["app", "mirror"].map(|folder| snapshot(&project.path(folder))),
        before
    );
    fs::remove_dir_all(project.path("mirror/ages")).unwrap();
    seed(&format!("{STUDY} --out out --shard 2/2"))
        .ends(0, "--reached left out 1 fault, at 1 site");
    seed(&format!("{STUDY} --out out --shard 2/2")).ends(0, "nothing has changed");
    seed("merge out --out out").ok();
    assert_is_of_ages(&project, "cargo:ages", "0.1.0", "src/lib.rs");

    project.write("mine/ages.pict", "age: 17, 18");
    seed(&format!("{STUDY} --out out --shard 2/2")).ok();
    seed("merge out --out out").ends(2, "they differ in the files");
}

#[test]
#[ignore = "needs pip"]
fn a_wheel_comes_from_the_users_index_and_is_the_same_in_every_cache() {
    let project = study(
        "package = 'pip:ages', version = '1.0'",
        "ages.is_adult({age})",
    );
    let source = "import importlib.metadata\nimportlib.metadata.version('ages')\ndef is_adult(age):\n    return age >= 18\ndef is_zero(age):\n    return age == 0\n";
    project.write("../index/ages.py", source);
    for (name, text) in [
        (
            "METADATA",
            "Metadata-Version: 2.1\nName: ages\nVersion: 1.0\nRequires-Dist: unpublished\n",
        ),
        (
            "WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        ),
        (
            "entry_points.txt",
            "[console_scripts]\nages = ages:is_zero\n",
        ),
        ("RECORD", ""),
    ] {
        project.write(&format!("../index/ages-1.0.dist-info/{name}"), text);
    }
    let zip = "-m zipfile -c ages-1.0-py3-none-any.whl ages.py ages-1.0.dist-info";
    in_folder(
        &project,
        "index",
        "python3",
        &Vec::from_iter(zip.split(' ')),
    );
    let venv = [
        "-m",
        "venv",
        "--system-site-packages",
        "--without-pip",
        "other",
    ];
    in_folder(&project, "", "python3", &venv);
    let seed = |words: &str| {
        let mut command = project.command(words);
        command
            .env("PIP_NO_INDEX", "1")
            .env("PIP_FIND_LINKS", project.path("index"));
        command
    };
    Answer::of(&mut seed(&format!("{STUDY} --out out"))).ok();
    assert_is_of_ages(&project, "pip:ages", "1.0", "ages.py");

    let mut elsewhere = seed(&format!("{STUDY} --out again"));
    Answer::of(elsewhere.env("VIRTUAL_ENV", project.path("other"))).ends(0, "getting pip:ages");
    let [first, second] =
        ["out", "again"].map(|out| subject(&project, out)["subject_hash"].clone());
    assert!(first.is_string() && first == second);
}

/// Maven would itself need a registry for its plugin, so a script answers in its place.
const MAVEN: &str = r#"#!/bin/sh
served=$(dirname "$0") to=${4#-DoutputDirectory=}
case "${3##*:} $5 $6" in
"copy -Dartifact=org.example:ages:1.0:pom ") touch "$to/ages-1.0.pom" ;;
"copy -Dartifact=org.example:ages:1.0:jar:sources ") cp "$served/ages-1.0-sources.jar" "$to" ;;
"copy-dependencies --file=ages-1.0.pom -DincludeScope=compile") mkdir -p "$to" && cp "$served/law.jar" "$to" ;;
*) echo "[ERROR] not found"; exit 1 ;;
esac
"#;

#[test]
#[ignore = "needs a JDK"]
fn an_artifacts_sources_are_compiled_against_its_libraries() {
    let project = study(
        "package = 'mvn:org.example:ages', version = '1.0'",
        "Ages.isAdult({age})",
    );
    let source = "package a; public class Ages implements b.Law {
        static boolean isAdult(int age) { return age >= 18; }
        static boolean isZero(int age) { return age == 0; } }";
    for (name, text) in [
        ("mvn", MAVEN),
        ("a/Ages.java", source),
        ("META-INF/versions/11/a/Ages.java", source),
        ("b/Law.java", "package b; public interface Law {}"),
    ] {
        project.write(&format!("../served/{name}"), text);
    }
    fs::set_permissions(
        project.path("served/mvn"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let pack =
        "javac b/Law.java && jar cf law.jar b/Law.class && jar cf ages-1.0-sources.jar a META-INF";
    in_folder(&project, "served", "sh", &["-c", pack]);
    let path = format!(
        "{}:{}",
        project.path("served").display(),
        std::env::var("PATH").unwrap()
    );
    Answer::of(
        project
            .command(&format!("{STUDY} --out out"))
            .env("PATH", path),
    )
    .ok();
    assert_is_of_ages(&project, "mvn:org.example:ages", "1.0", "src/a/Ages.java");
}

#[test]
fn a_mistake_in_a_package_is_named_with_its_line_before_any_is_fetched() {
    for (entry, wanted) in [
        (
            "package = 'pip:b', verison = '1'",
            ":3: unknown key `verison` in `apps`. Did you mean `version`?",
        ),
        (
            "package = 'pip:b', version = 1.10",
            ":3: a package in `apps` needs its `version`, in quotes",
        ),
        (
            "version = '1'",
            ":3: a package in `apps` needs its `package`",
        ),
        (
            "package = 'b', version = '1'",
            ":3: `b` is no package. Write `cargo:NAME` or",
        ),
        (
            "package = 'pip:--user', version = '1'",
            ":3: `pip:--user` is no package",
        ),
        (
            "package = 'pip:b', version = '>=1'",
            ":3: `>=1` is not one fixed release of pip:b",
        ),
        (
            "package = 'pip:b', version = '1', folder = 'none'",
            ":3: app/none is not a folder",
        ),
        (
            "package = 'PIP:a', version = '1'",
            ":1: pip:a 1 is listed twice",
        ),
    ] {
        let study = format!("apps = [\n{{ package = 'pip:a', version = '1' }},\n{{ {entry} }},\n]");
        let project = Project::of(&[("study.toml", &study)]);
        Answer::of(project.command(STUDY).env("PATH", "")).ends(2, &format!("study.toml{wanted}"));
        assert!(!project.path("cache").exists());
    }
}

/// Parsers keep their tables so, and loading one anew for each row costs a hundred times the row.
#[test]
#[ignore = "needs a JDK"]
fn calls_share_a_class_with_a_static_bit_set_until_one_changes_it() {
    let rows = String::from_iter((1..=100).map(|n| format!("{n}\n")));
    let project = Project::of(&[
        (
            "seed.toml",
            "[[unit]]\nname = 'f'\ntable = 'rows.csv'\ncall = 'M.f({n})'",
        ),
        ("rows.csv", &format!("n\n{rows}")),
    ]);
    let source = format!(
        r#"class M {{
        static final java.util.BitSet SEEN = new java.util.BitSet();
        static {{ try (var log = new java.io.FileWriter({:?}, true)) {{ log.write("."); }} catch (Exception e) {{}} }}
        static int f(int n) {{ SEEN.set(n, n == 50); return SEEN.cardinality() + n + n + n; }} }}"#,
        project.path("loads")
    );
    project.write("M.java", &source);
    project.run("--count all --classes arithmetic --no-coverage");
    assert_eq!(project.faults("status"), ["detected"; 6]);
    assert_eq!(project.table("out/tests.csv").len(), 100);
    let loads = project.read("loads").len();
    assert!(loads < 6 * 100, "{loads}");
}
