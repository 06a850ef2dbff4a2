//! The answer in the terminal: what fits one screen, what `--verbose` adds, and the next command.

use std::process::Command;

use crate::support::{AGES, Answer, Project, snapshot};

const UNIT: &str =
    "[[unit]]\nname = 'a'\nmodel = 'm.pict'\ncommand = ['sh', 'a.sh', '{a}', '{b}', '{c}']\n";

/// A script of three parameters, with a fault for each of six pairs of values. A pairwise suite is
/// sure to find them all, and as many random tests miss a third.
fn pairs() -> Project {
    let pairs = ["00", "01", "12", "10", "21", "22"].into_iter().zip(1..);
    let line = |(pair, number)| format!(": # FAULT{number} [ $1$2 != {pair} ] || echo wrong\n");
    Project::of(&[
        ("a.sh", &String::from_iter(pairs.map(line))),
        ("m.pict", "a: 0, 1, 2\nb: 0, 1, 2\nc: 0, 1, 2\n"),
        ("seed.toml", UNIT),
    ])
}

fn unwrapped(answer: &Answer) -> String {
    answer.stdout.replace('\n', " ")
}

#[test]
fn a_sample_that_cannot_tell_names_no_winner_and_its_command_can_tell() {
    let project = pairs();
    for count in [&["--count", "1"][..], &["--count=1"]] {
        let mut command = project.command("--app app --seed 3");
        let sample = Answer::of(command.args(count).args(["--out", "it's $HOME"])).ok();
        let said = unwrapped(&sample);
        assert!(
            said.contains("A sample of 1 fault cannot tell the suites apart"),
            "{said}"
        );
        assert!(
            said.contains("sure to find") && !said.contains("is the smallest"),
            "{said}"
        );

        let last = sample.stdout.lines().last().unwrap();
        let next = last
            .strip_prefix("To compare the suites on all 6 faults: ")
            .unwrap();
        let mut shell = Command::new("sh");
        let whole = Answer::of(shell.args(["-c", next]).current_dir(project.path(""))).ok();
        assert!(unwrapped(&whole).contains("The pairwise suite is the smallest that beats random"));
        whole.prints("6 faults, 27 tests, seed 3");
        assert_eq!(project.table("it's $HOME/faults.csv").len(), 6);
    }
    project.run("--count 1");
    project
        .seed("report out")
        .ok()
        .prints("run it again with --count all");
}

#[test]
fn a_suite_that_often_misses_the_only_fault_is_not_said_to_find_it() {
    let project = pairs();
    project.write("a.sh", ": # FAULT1 [ $1 = 0 ] || echo wrong\n");
    let said = unwrapped(&project.run("--count all"));
    assert!(
        said.contains("On the only fault, no suite beats random: none finds even one fault more"),
        "{said}"
    );
}

#[test]
fn undetected_faults_lead_on_own_tests_and_fill_no_more_than_a_screen() {
    let unchecked = (0..9).map(|n| format!("pub fn f{n}(age: u32) -> bool {{ age < {n} }}\n"));
    let project = Project::library(&(AGES.to_owned() + &String::from_iter(unchecked)), &[]);
    let brief = project.run("--count all").stdout;
    let at = |words| {
        brief
            .find(words)
            .unwrap_or_else(|| panic!("no `{words}` in:\n{brief}"))
    };
    assert!(
        at("and miss") < at("src/lib.rs:2 survived") && at("unreached; no test") < at("consistent")
    );
    assert!(at("undetected faults are in survivors.diff") < at("To see a fault"));
    assert!((27..=30).contains(&brief.lines().count()), "{brief}");

    let files = || {
        let mut files = snapshot(&project.path("out"));
        files.retain(|name, _| !name.starts_with("seed-store"));
        files
    };
    let written = files();
    let verbose = project.run("--count all --verbose").stdout;
    for more in ["opportunities", "reduction", "Redundant for these faults"] {
        assert!(verbose.contains(more) && !brief.contains(more), "{more}");
    }
    assert_eq!(files(), written);
    assert_eq!(project.seed("report out -v").ok().stdout, verbose);
    let [json, verbose_json] = ["", "-v"].map(|flag| {
        project
            .seed(&format!("report out --json {flag}"))
            .ok()
            .stdout
    });
    assert_eq!(
        [json, verbose_json],
        [(); 2].map(|()| project.read("out/summary.json"))
    );
}

#[test]
fn keys_under_run_hold_unless_the_command_line_gives_them() {
    let project = pairs();
    let with = |keys: &str| project.write("seed.toml", &format!("[run]\n{keys}\n{UNIT}"));
    with("verbose = true\ncount = 2\nfirst_kill = false\nout = 'results'");
    project
        .seed("--app app")
        .ok()
        .prints("app: 2 faults")
        .prints("reduction");
    assert_eq!(project.table("app/results/faults.csv").len(), 2);
    project
        .seed("run --app app --count 3 -v --out out")
        .ok()
        .prints("app: 3 faults");
    assert_eq!(project.table("out/faults.csv").len(), 3);
    assert_eq!(
        project.seed("list --app app").ok().stdout.lines().count(),
        1 + 2
    );

    // A typed flag also takes the place of a key that it cannot go with.
    with("workspace = true");
    project
        .seed("list --app app -p other")
        .ends(2, "cargo does not build");

    for (keys, message) in [
        (
            "verbos = true",
            "seed.toml:2: unknown key `verbos`. Did you mean `verbose`?",
        ),
        ("app = '..'", "seed.toml:2: unknown key `app`"),
        (
            "count = 2\nverbose = 'yes'",
            "seed.toml:3: `verbose` is true or false",
        ),
        ("count = 'few'", "seed.toml:2: invalid value 'few'"),
        (
            "count = [1, 2]",
            "seed.toml:2: the argument '--count <N>' cannot be used multiple times",
        ),
    ] {
        with(keys);
        project.seed("--app app").ends(2, message);
    }
}

#[test]
fn a_study_is_brief_unless_a_flag_or_its_file_says_verbose() {
    let project = pairs();
    let study = |keys: &str, flags: &str| {
        project.write(
            "../study.toml",
            &format!("apps = ['app']\ncount = 1\n{keys}"),
        );
        project
            .seed(&format!("study study.toml --out out {flags}"))
            .ok()
    };
    let brief = study("", "");
    assert!(unwrapped(&brief).contains("cannot tell the suites apart"));
    assert!(
        !brief
            .prints("count = \"all\"")
            .stdout
            .contains("difference")
    );
    let verbose = study("verbose = true", "").prints("difference").stdout;
    assert_eq!(study("", "--verbose").stdout, verbose);
}
