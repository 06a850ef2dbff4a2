//! A second run, after an edit.

use std::fs;

use crate::support::{Answer, Project, manifest};

const SOURCE: &str = "pub fn apart(a: u8) -> bool { a < 3 }
pub fn detours(a: bool, b: bool) -> u8 { if a && b { fallback() } else { ONE } }
fn fallback() -> u8 { ONE }
pub fn checks(a: u8) -> bool { a == a }
pub fn waiting(a: u8) -> bool { a > 5 }
const ONE: u8 = 1;
#[test] fn t_apart() { assert!(apart(2) && !apart(3)); }
#[test] fn t_detours() { assert_eq!(detours(true, false), 1); }
#[test] fn t_checks() { assert!(checks(6)); }
";

#[test]
fn a_rerun_keeps_only_the_verdicts_that_a_cold_run_would_give() {
    let flags = "--count all --classes relational,logical";
    let project = Project::library(SOURCE, &[]);
    project.run(flags);
    let mut source = SOURCE.to_owned();
    for (from, to, kept) in [
        // It is run only when a fault in another function is on.
        (
            "fallback() -> u8 { ONE }",
            "fallback() -> u8 {\n ONE + ONE }",
            Some(7),
        ),
        // It makes a test reach faults that none did.
        ("a == a", "waiting(a)", Some(4)),
        ("ONE: u8 = 1", "ONE: u8 = 1 + 0", None),
        // An edited test takes back only what it found.
        ("apart(2) && ", "", Some(4)),
    ] {
        source = source.replace(from, to);
        project.write("src/lib.rs", &source);
        let said = project.run(flags).stderr;
        let count = said
            .split_once("keeping ")
            .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        assert_eq!(count, kept, "{to}: {said}");
        project.seed(&format!("--app app --out cold {flags}")).ok();
        for file in ["faults.csv", "matrix.csv", "suites.csv"] {
            assert_eq!(
                project.read(&format!("out/{file}")),
                project.read(&format!("cold/{file}")),
                "{to}"
            );
        }
        fs::remove_dir_all(project.path("cold")).unwrap();
    }
}

#[test]
fn a_verdict_is_not_kept_if_a_test_that_reaches_it_now_gives_another_output() {
    let source = "pub fn f(a: u8) -> u8 { if a > 0 { tail() } else { 7 } }\nfn tail() -> u8 { 1 }";
    let settings = "[[unit]]\nname = 'f'\ntable = 'rows.csv'\ncall = 'app::f({a})'";
    let project = Project::library(source, &[("seed.toml", settings), ("rows.csv", "a\n1")]);
    for (value, status) in [("{ 1 }", "detected"), ("{ 7 }", "survived")] {
        project.write("src/lib.rs", &source.replace("{ 1 }", value));
        project.run("--count all --classes condition");
        assert_eq!(project.faults("status"), [status]);
    }
}

#[test]
fn a_dependency_is_built_once_unless_it_remembers_where() {
    for (library, builds) in [
        (
            "pub fn two() -> u8 { include!(concat!(env!(\"OUT_DIR\"), \"/two\")) }",
            ".",
        ),
        (
            "pub fn two() -> u8 { std::fs::read_to_string(concat!(env!(\"OUT_DIR\"), \"/two\")).unwrap().parse().unwrap() }",
            "..",
        ),
    ] {
        let other = Project::of(&[
            ("Cargo.toml", &manifest("other", "")),
            ("src/lib.rs", library),
        ]);
        let script = format!(
            "fn main() {{ use std::{{env, fs}}; fs::write(env::var(\"OUT_DIR\").unwrap() + \"/two\", \"2\").unwrap();
                fs::write({0:?}, fs::read_to_string({0:?}).unwrap_or_default() + \".\").unwrap(); }}",
            other.path("builds")
        );
        other.write("build.rs", &script);
        for words in ["init", "add .", "commit -m first"] {
            other.git(words);
        }
        let uses = format!(
            "[dependencies]\nother.git = 'file://{}'",
            other.path("app").display()
        );
        let project = Project::of(&[("Cargo.toml", &manifest("app", &uses))]);
        for (bound, detected) in [(2, 3), (9, 2)] {
            let source = format!(
                "pub fn is_small(n: u8) -> bool {{ n < other::two() }}\n#[test] fn t() {{ assert!(!is_small({bound}) && is_small(0)); }}"
            );
            project.write("src/lib.rs", &source);
            let mut command =
                project.command("--app app --out out --count all --classes relational");
            Answer::of(command.env("CARGO_HOME", project.path("cargo"))).ok();
            assert_eq!(project.summary()["detected"], detected);
        }
        assert_eq!(other.read("builds"), builds);
    }
}

#[test]
fn verdicts_are_reused_with_a_notice_unless_a_variable_that_a_test_reads_has_changed() {
    let source = "pub fn both(a: bool, b: bool) -> bool { a && b }
        #[test] fn t() { assert!(!both(true, false) || std::env::var(\"STRICT\").is_err()); }";
    let project = Project::library(source, &[]);
    for (variable, status, is_reused) in [
        ("SLURM_JOB_ID", "survived", false),
        ("STRICT", "detected", false),
        ("ANOTHER_SHELL", "survived", true),
    ] {
        let mut command = project.command("--app app --out out --count all --classes logical");
        let said = Answer::of(command.env(variable, "1")).ok().stderr;
        assert_eq!(said.contains("reusing 1 verdict"), is_reused, "{said}");
        assert_eq!(project.faults("status"), [status]);
    }
}

#[test]
fn only_new_tests_are_run_against_faults() {
    let source = "pub fn small(a: u8) -> bool { a < LIMIT }
        const LIMIT: u8 = 3;
        pub fn log(name: &str) {
            let mut file = std::fs::File::options().append(true).open(std::env::var(\"LOG\").unwrap()).unwrap();
            std::io::Write::write_all(&mut file, name.as_bytes()).unwrap();
        }
        #[test] fn old() { log(\"o\"); assert!(small(0)); }\n";
    let project = Project::library(source, &[("build.rs", "fn main() {}")]);
    let flags = format!(
        "--count all --classes 1,10 --exclude-function log --test-env LOG={}",
        project.path("log").display()
    );
    let runs_of_old = |flags: &str| {
        project.write("../log", "");
        (
            project.run(flags).stderr,
            project.read("log").matches('o').count(),
        )
    };
    let (_, cold) = runs_of_old(&flags);
    // A run of another kind in between loses nothing.
    project.run(&format!("{flags} --first-kill --function small"));
    project.write(
        "src/lib.rs",
        &format!("{source}\n// Why.\n#[test]\nfn an_inner() {{ assert!(small(2)); }}\n"),
    );
    project.write(
        "tests/outer.rs",
        "use app::small;\n#[test] fn limit() { assert!(!small(3)); }",
    );
    let (said, again) = runs_of_old(&flags);
    assert!(
        said.contains("trying only 2 new or edited tests on 6 faults"),
        "{said}"
    );
    assert!(again + 6 <= cold, "{again} of {cold}");
    project.seed(&format!("--app app --out cold {flags}")).ok();
    for file in ["faults.csv", "matrix.csv"] {
        assert_eq!(
            project.read(&format!("out/{file}")),
            project.read(&format!("cold/{file}"))
        );
    }
    // What is in a file of tests, outside its functions, counts for all of its tests.
    project.write(
        "tests/outer.rs",
        "fn small(_: u8) -> bool { !app::small(0) }\n#[test] fn limit() { assert!(!small(3)); }",
    );
    project.run(&flags);
    assert!(
        project
            .faults("replacement status")
            .contains(&"a <= LIMIT survived".to_owned())
    );
}
