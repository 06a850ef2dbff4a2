//! Cargo's configuration, and compilers that fail for reasons of their own.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Answer, Project, manifest};

const LOGICAL: &str = "--count all --classes logical";
const DOCUMENTED: &str = "/// ```
/// assert!(!app::both(true, std::env::var(\"STARTED\").is_err()));
/// ```
pub fn both(a: bool, b: bool) -> bool { a && b }
pub fn either(a: bool, b: bool) -> bool { a || b }
#[test] fn t() { assert!(either(std::env::var(\"STARTED\").is_ok(), false)); }
";

fn script(project: &Project, name: &str, text: &str) {
    project.write(name, &format!("#!/bin/sh\n{text}\n"));
    let path = project.path("app").join(name);
    fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_runner_starts_every_test_and_no_setting_hides_a_doctest() {
    let settings = "term.quiet = true\nenv.RUST_TEST_NOCAPTURE = '1'\n[target.'cfg(unix)']\nrunner = ['../start', 'yes']";
    for edition in ["2021", "2024"] {
        let manifest = manifest("app", "").replace("2021", edition);
        let files = [(".cargo/config.toml", settings), ("Cargo.toml", &manifest)];
        let project = Project::library(DOCUMENTED, &files);
        script(
            &project,
            "../start",
            "export STARTED=$1; shift; exec \"$@\"",
        );
        let said = project.run(LOGICAL).stderr;
        assert!(!said.contains("rebuilding"), "{said}");
        assert_eq!(project.faults("status revealing_tests"), ["detected 1"; 2]);
    }
}

#[test]
fn faults_are_rebuilt_if_the_runner_takes_the_tests_out_of_the_switchs_reach() {
    let project = Project::library(
        DOCUMENTED,
        &[(
            ".cargo/config.toml",
            "[target.'cfg(unix)']\nrunner = './start'",
        )],
    );
    script(
        &project,
        "start",
        "STARTED=1 SEED_CONTROL=/elsewhere exec \"$@\"",
    );
    project
        .run(&format!("{LOGICAL} --no-doctests"))
        .ends(0, "the configured `runner`");
    assert_eq!(project.faults("status"), ["survived", "detected"]);
}

#[test]
fn files_that_the_configuration_or_the_compiler_names_are_copied_from_anywhere() {
    let source = "pub fn big(a: bool) -> bool { a && other::yes() }
        #[test] fn t() {
            assert!(!big(false));
            assert_eq!(std::fs::read_to_string(env!(\"TABLE\")).unwrap(), include_str!(\"../../../top.txt\"));
        }";
    let settings = "net.offline = true\npatch.crates-io.other.path = '../other'\nenv.TABLE = { value = '../table', relative = true }";
    let project = Project::of(&[
        (
            "{{name}}/app/Cargo.toml",
            &manifest("app", "[dependencies]\nother = '0.1'"),
        ),
        ("{{name}}/app/src/lib.rs", source),
        ("{{name}}/app/.cargo/config.toml", settings),
        ("{{name}}/other/Cargo.toml", &manifest("other", "")),
        ("{{name}}/other/src/lib.rs", "pub fn yes() -> bool { true }"),
        ("{{name}}/table", "same"),
        ("top.txt", "same"),
    ]);
    let run = || project.seed(&format!("--app app/{{{{name}}}}/app --out out {LOGICAL}"));
    run().ok();
    assert_eq!(project.faults("status"), ["detected"]);

    let hidden =
        "#[test] fn t() { std::fs::read([\"..\", \"..\", \"top.txt\"].join(\"/\")).unwrap(); }";
    project.write(
        "{{name}}/app/src/lib.rs",
        &format!("pub fn f(a: bool) -> bool {{ a && a }}\n{hidden}"),
    );
    run().ends(3, "copy = [");
}

#[test]
fn a_test_that_compiles_a_user_of_the_crate_sees_the_fault_that_is_switched_on() {
    let test = r#"use std::{env, fs, process::Command};
        #[test] fn user() {
            let (own, folder) = (env!("CARGO_MANIFEST_DIR"), concat!(env!("CARGO_TARGET_TMPDIR"), "/user"));
            fs::create_dir_all(format!("{folder}/src")).unwrap();
            fs::write(format!("{folder}/Cargo.toml"), format!("[workspace]\n[package]\nname='user'\nedition='2021'\n[dependencies]\napp.path='{own}'")).unwrap();
            fs::write(format!("{folder}/src/main.rs"), "fn main() { assert!(!app::both(true, false)); }").unwrap();
            assert!(Command::new(env!("CARGO")).args(["run", "--offline"]).current_dir(folder).status().unwrap().success());
        }"#;
    let source = "pub fn both(a: bool, b: bool) -> bool { a && b }\npub fn either(a: bool, b: bool) -> bool { a || b }";
    let project = Project::library(source, &[("tests/user.rs", test)]);
    let said = project.run(&format!("{LOGICAL} --no-doctests")).stderr;
    assert!(!said.contains("rebuilding"), "{said}");
    assert_eq!(project.faults("status"), ["detected", "unreached"]);
}

#[test]
fn a_tool_that_dies_gives_no_verdict_whatever_words_the_source_holds() {
    let source = "/// ```\n/// let _ = app::SIGKILL;\n/// ```
        pub const SIGKILL: (bool, &str) = (true && false, \"SIGTERM: No space left on device\");";
    let project = Project::library(source, &[]);
    project.run(LOGICAL);
    assert_eq!(project.faults("status"), ["survived"]);
    let is_faulty = "grep -qsF '= (true || false' src/lib.rs";
    for (variable, tool, when, death, cause) in [
        ("RUSTDOC", "rustdoc", "--test", "exit 101", "rustdoc failed"),
        ("RUSTC", "rustc", "link", "kill -9 $$", "a build was killed"),
        ("RUSTC", "rustc", "-vV", "exit 1", "-vV"),
    ] {
        let condition = if when == "-vV" {
            "[ -z \"$CARGO\" ]"
        } else {
            is_faulty
        };
        let text =
            format!("case \"$*\" in *{when}*) {condition} && {death};; esac\nexec {tool} \"$@\"");
        script(&project, "../tool", &text);
        let mut command = project.command(&format!("--app app --out fresh {LOGICAL}"));
        Answer::of(
            command
                .env(variable, project.path("tool"))
                .env_remove("CARGO"),
        )
        .ends(2, cause);
    }
}
