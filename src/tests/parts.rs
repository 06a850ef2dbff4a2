//! Runs that judge a part of their plan: shards, samples within a time, and interrupted ones.

use std::collections::HashSet;
use std::process::Stdio;

use crate::support::{AGES, Project, eventually};

#[test]
fn merged_shards_are_what_one_run_gives() {
    let project = Project::library(AGES, &[]);
    let job = "--app app --count 5 --seed 3 --fail-under 99";
    let whole = project
        .seed(&format!("{job} --out whole"))
        .ends(1, "under 99%");
    project
        .seed(&format!("{job} --out one --shard 1/2"))
        .ok()
        .prints("3 of the 5 planned");
    project
        .seed("merge one --out out")
        .ends(2, "missing: shard 2/2");
    project.seed(&format!("{job} --out two --shard 2/2")).ok();
    project
        .seed("merge one two one --out out")
        .ends(2, "the same shard");
    let merged = project.seed("merge two one --out out").ends(1, "under 99%");
    assert_eq!(
        merged.stdout.replace("out", "whole"),
        whole.stdout.replace("out", "whole")
    );
    for file in [
        "faults.csv",
        "matrix.csv",
        "classes.csv",
        "summary.json",
        "summary.md",
    ] {
        let [merged, whole] = ["out", "whole"].map(|run| project.read(&format!("{run}/{file}")));
        assert_eq!(merged, whole, "{file}");
    }
    project
        .seed(&format!("{job} --out two --shard 2/2 --first-kill"))
        .ok();
    project
        .seed("merge one two --out out")
        .ends(2, "differ in their flags");
}

/// The function of the last line blocks under any fault while the file `gate` is there.
fn gated() -> Project {
    let functions = (0..8).map(|at| format!("def f{at}(a):\n    return not a\n"));
    let project = Project::of(&[("m.py", &String::from_iter(functions))]);
    let gate = project.path("gate");
    let test = format!(
        "import m, os, time, unittest
class T(unittest.TestCase):
    def test_gate(self):
        while not m.f7(False) and os.path.exists({gate:?}):
            open({gate:?}, 'w').write('waiting')
            time.sleep(0.05)
    def test_even(self):
        self.assertTrue(all(getattr(m, f'f{{at}}')(False) for at in range(0, 8, 2)))
"
    );
    project.write("test_m.py", &test);
    project.write("../gate", "");
    project
}

const GATED: &str = "--app app --out out --classes negation --timeout 1h --jobs 1";

#[test]
#[ignore = "needs Python"]
fn a_killed_run_is_reported_as_far_as_it_got_and_goes_on() {
    let (project, job) = (gated(), format!("{GATED} --count all"));
    let mut running = project.command(&job).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| !project.read("gate").is_empty());
    running.kill().unwrap();
    running.wait().unwrap();
    eventually(|| !project.has_processes());
    project.seed("show out neg").ends(2, "has not finished");
    let shown = project
        .seed("report out")
        .ok()
        .prints("interrupted after 7 of the 8");
    assert!(!shown.stdout.contains("interval"));
    assert!(project.read("out/seed-store/subject.json").contains("3600"));
    let so_far = project.faults("id status");
    std::fs::remove_file(project.path("gate")).unwrap();
    project.seed(&job).ends(0, "going on from 7 verdicts");
    assert_eq!(project.faults("id status")[..7], so_far);
    assert!(project.summary().get("part").is_none());
}

#[test]
#[ignore = "needs Python"]
fn a_time_limit_ends_even_a_blocked_test_and_leaves_a_sample_in_random_order() {
    let project = gated();
    project
        .seed(&format!("{GATED} --time 0.001s"))
        .ends(2, "--time ran out");
    let job = format!("{GATED} --time 10s");
    project
        .seed(&job)
        .ok()
        .prints("95% interval")
        .prints("random sample");
    assert!(!project.has_processes());
    let lines = project.faults("line");
    let first = HashSet::from_iter((1..=lines.len()).map(|at| (2 * at).to_string()));
    assert!(!lines.contains(&"16".to_owned()) && first != HashSet::<String>::from_iter(lines));
    std::fs::remove_file(project.path("gate")).unwrap();
    project
        .seed(&format!("{GATED} --time 1h"))
        .ends(0, "going on from");
    assert_eq!(project.faults("id").len(), 8);
}

#[test]
#[ignore = "needs Python"]
fn a_fault_that_takes_too_long_widens_the_interval_of_a_sample() {
    let project = gated();
    let more = (8..30).map(|at| format!("def f{at}(a):\n    return not a\n"));
    project.write(
        "m.py",
        &(project.read("app/m.py") + &String::from_iter(more)),
    );
    let mut running = project.command(&format!("{} --time 1h", GATED.replace("jobs 1", "jobs 2")));
    let mut running = running.stderr(Stdio::null()).spawn().unwrap();
    let verdicts = || {
        let files = std::fs::read_dir(project.path("out/seed-store"))
            .into_iter()
            .flatten()
            .flatten();
        let journals = files.filter(|own| own.path().extension() == Some("jsonl".as_ref()));
        String::from_iter(journals.flat_map(|own| std::fs::read_to_string(own.path())))
            .matches("outcome")
            .count()
    };
    eventually(|| verdicts() == 29);
    running.kill().unwrap();
    running.wait().unwrap();
    eventually(|| !project.has_processes());
    project.seed("report out").ok();
    let summary = project.summary();
    assert_eq!(
        (&summary["seeded"], &summary["part"]["gaps"]),
        (&29.into(), &1.into())
    );
    let ends = summary["score"]["interval"].as_array().unwrap().iter();
    assert!(
        ends.map(|end| (end.as_f64().unwrap() * 0.3).round())
            .eq([4.0, 5.0])
    );
}
