//! Runs that are cut short, repeated, or started twice.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{AGES, Answer, Project, eventually, snapshot};

const ALL: &str = "--app app --out out --count all --jobs 2";

/// Its tests are slow enough for a run to be caught among them, and leave children behind.
fn slow_project() -> Project {
    let slow = "#[test] fn slow() {
        std::process::Command::new(\"sleep\").arg(\"600\").spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(150));
        assert!(is_adult(30) && is_small(0) && !is_zero(1));
    }";
    Project::library(&(AGES.to_owned() + slow), &[])
}

fn start(project: &Project, flags: &str) -> Child {
    project
        .command(flags)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn journals(project: &Project) -> Vec<PathBuf> {
    let files = fs::read_dir(project.path("out/seed-store"))
        .into_iter()
        .flatten()
        .flatten();
    files
        .map(|file| file.path())
        .filter(|path| path.extension().is_some_and(|e| e == "jsonl"))
        .collect()
}

fn assert_nothing_is_left(project: &Project) {
    eventually(|| !project.has_processes());
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_run_killed_at_any_moment_leaves_nothing_and_resumes_to_the_same_matrix() {
    let project = slow_project();
    let (sources, started) = (snapshot(&project.path("app")), Instant::now());
    project
        .seed("--app app --out whole --count all --jobs 2")
        .ok();
    let (whole_run, mut rng) = (started.elapsed(), ChaCha8Rng::seed_from_u64(1));
    for engine in ["switch", "rewrite"] {
        let flags = format!("{ALL} --engine {engine}");
        for signal in [Signal::INT, Signal::TERM, Signal::KILL, Signal::KILL] {
            let mut run = start(&project, &flags);
            std::thread::sleep(whole_run.mul_f64(rng.random_range(0.05..0.9)));
            kill_process(Pid::from_child(&run), signal).unwrap();
            assert!(matches!(run.wait().unwrap().code(), None | Some(0 | 130)));
            assert_nothing_is_left(&project);
            assert_eq!(snapshot(&project.path("app")), sources);
        }
        project.seed(&flags).ok();
        assert_eq!(
            project.read("out/matrix.csv"),
            project.read("whole/matrix.csv")
        );
    }
}

#[test]
fn what_a_build_leaves_in_the_temporary_folder_is_reclaimed() {
    let script =
        "fn main() { std::fs::write(std::env::temp_dir().join(\"litter\"), \"\").unwrap() }";
    let project = Project::library(AGES, &[("build.rs", script)]);
    project.run("--count 1");
    assert_nothing_is_left(&project);
}

#[test]
fn verdicts_are_stored_as_they_come_and_a_second_run_is_turned_away() {
    let project = slow_project();
    let mut first = start(&project, ALL);
    eventually(|| {
        journals(&project)
            .iter()
            .any(|path| std::fs::read_to_string(path).is_ok_and(|lines| lines.contains("rebuilt")))
    });
    kill_process(Pid::from_child(&first), Signal::STOP).unwrap();
    project.seed(ALL).ends(2, "another run is using out");
    for signal in [Signal::INT, Signal::CONT] {
        kill_process(Pid::from_child(&first), signal).unwrap();
    }
    assert_eq!(first.wait().unwrap().code(), Some(130));
    project.seed(ALL).ends(0, "that an earlier run stored");
}

#[test]
fn a_full_disk_stops_the_run_and_it_can_go_on() {
    let project = Project::library(AGES, &[]);
    project.seed(ALL).ok();
    let (matrix, journal) = (project.read("out/matrix.csv"), journals(&project).remove(0));
    fs::remove_file(&journal).unwrap();
    fs::remove_file(project.path("out/seed-store/key")).unwrap();
    let stops_at = |full: &PathBuf| {
        std::os::unix::fs::symlink("/dev/full", full).unwrap();
        project.seed(ALL).ends(2, "Make room");
        assert_nothing_is_left(&project);
        assert_eq!(project.read("out/matrix.csv"), matrix);
    };
    stops_at(&journal);
    fs::remove_file(journal).unwrap();
    let draft = project.path("out/seed-store/draft");
    stops_at(&draft);
    assert!(!draft.is_symlink(), "a failed write removes its draft");
    assert!(!project.seed(ALL).ok().stderr.contains("judging"));
    assert_eq!(project.read("out/matrix.csv"), matrix);
}

#[test]
fn no_verdict_outlives_a_change_to_what_it_rests_on() {
    let source = "pub fn both(a: bool, b: bool) -> bool { a && b }
        #[test] fn t() { if cfg!(strict) || !cfg!(debug_assertions) || include_str!(\"../mode\") == \"strict\" { assert!(!both(true, false)); } }";
    let project = Project::library(source, &[("mode", "lax")]);
    let status = |flags: &str, rustflags: &str| {
        let mut command = project.command(&format!("{ALL} --classes logical {flags}"));
        Answer::of(command.env("RUSTFLAGS", rustflags)).ok();
        project.faults("status").remove(0)
    };
    assert_eq!(status("", ""), "unreached");
    assert_eq!(status("--release", ""), "detected");
    assert_eq!(status("", "--cfg=strict"), "detected");
    project.write("mode", "strict");
    assert_eq!(status("", ""), "detected");
}

#[test]
fn a_repeat_builds_nothing_unless_its_environment_differs() {
    let project = Project::library(AGES, &[]);
    project.seed(ALL).ends(0, "building app");
    assert!(
        !project
            .seed(&format!("{ALL} --json"))
            .ok()
            .stderr
            .contains("building")
    );
    Answer::of(project.command(ALL).env("MODE", "strict")).ends(0, "building app");
}
