//! `seed study`, its shards, `seed merge` and `seed report`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::{Answer, Project, manifest, snapshot};

const SCRIPT: &str = "\
[ $1 -gt 1 ] && echo big # FAULT1 [ $1 -ge 1 ] && echo big
[ $2 = x ] && echo ex # FAULT2 :
[ $1$2$3 = 2y1 ] && echo rare # FAULT3 :
: # FAULT4 (
: # FAULT5 true
echo $3 # FAULT6 echo 0
";
const SETTINGS: &str = "build = ['sh', '-n', 'a.sh']\n[[unit]]\nname = 'a'\nmodel = 'm.pict'\ncommand = ['sh', 'a.sh', '{n}', '{s}', '{b}']";

/// Two shell subjects, one of whose markers does not build, and a study of them.
fn study(keys: &str) -> Project {
    let project = Project::of(&[("study.toml", &format!("apps = ['one', './two']\n{keys}"))]);
    for (app, model) in [
        ("one", "n: 1, 2\ns: x, y\nb: 0, 1"),
        ("two", "n: 0, 1, 2\ns: x, y\nb: 1, 2"),
    ] {
        for (name, text) in [("a.sh", SCRIPT), ("seed.toml", SETTINGS), ("m.pict", model)] {
            project.write(&format!("{app}/{name}"), text);
        }
    }
    project
}

const STUDY: &str = "study app/study.toml";

fn results(project: &Project, out: &str) -> BTreeMap<PathBuf, blake3::Hash> {
    let mut files = snapshot(&project.path(out));
    files.retain(|name, _| {
        !name.starts_with("shards") && name.iter().all(|part| part != "seed-store")
    });
    files
}

#[test]
fn each_run_of_a_study_is_the_main_jobs_and_its_pages_come_back_from_the_store_alone() {
    let project = study("count = [2, 3]\nseeds = 3");
    project
        .seed(&format!("{STUDY} --out out"))
        .ok()
        .prints("2 subjects, 3 seeds");
    project
        .seed("--app app/two --count 3 --seed 2 --out alone")
        .ok();
    let mut runs = project.table("out/runs.csv");
    runs.retain(|row| [&row["app"], &row["seed"], &row["setting"]] == ["two", "2", "count=3"]);
    runs.iter_mut().for_each(|row| {
        row.retain(|name, _| !["app", "seed", "setting", "seeded"].contains(&name.as_str()))
    });
    assert_eq!(runs, project.table("alone/suites.csv"));

    let comparisons = project.table("out/comparisons.csv");
    let units = comparisons.iter().filter(|row| {
        [&row["suite"], &row["against"], &row["setting"]] == ["pairwise", "random", "count=2"]
    });
    let units: Vec<String> = units
        .map(|row| format!("{} {} {}", row["app"], row["n"], row["unit"]))
        .collect();
    assert_eq!(units, [" 2 subject", "one 3 seed", "two 3 seed"]);

    fs::remove_dir_all(project.path("app")).unwrap();
    fs::remove_dir_all(project.path("out/shards")).unwrap();
    for out in ["out", "alone"] {
        let written = results(&project, out);
        written
            .keys()
            .for_each(|name| fs::remove_file(project.path(out).join(name)).unwrap());
        project.seed(&format!("report {out}")).ok();
        assert_eq!(results(&project, out), written);
    }
}

#[test]
fn a_study_announces_only_the_statistics_that_it_has_and_says_why_others_are_missing() {
    let project = study("");
    for (keys, cause) in [
        ("count = 3\nseeds = 1", "One seed cannot show"),
        (
            "count = 'all'\nseeds = 3",
            "every seed took the same faults",
        ),
        ("count = 3\nseeds = 3", ""),
    ] {
        project.write("study.toml", &format!("apps = ['one']\n{keys}"));
        let printed = project.seed(&format!("{STUDY} --out out -v")).ok().stdout;
        let explained = project.summary()["unit_of_analysis"].to_string();
        for text in [printed, explained, project.read("out/report.html")] {
            assert!(text.contains(cause), "{text}");
            assert_eq!(text.contains("The interval is"), cause.is_empty(), "{text}");
        }
        let shown = project.read("out/tables/comparisons.md");
        assert_eq!(shown.contains("interval"), cause.is_empty());
    }
}

#[test]
fn shards_merge_into_just_the_unsharded_study_and_unsound_ones_are_named() {
    let project = study("count = 3\nseeds = [1, 5]");
    project.seed(&format!("{STUDY} --out whole")).ok();
    let shard = |number: usize| {
        project
            .seed(&format!("{STUDY} --shard {number}/3 --out p{number}"))
            .ok()
    };
    (1..=3).for_each(|number| drop(shard(number)));
    let merge = |folders: &str| project.seed(&format!("merge {folders} --out out"));
    merge("p1 p3").ends(2, "missing: shard 2/3");
    merge("p1 p2 p3 p2").ends(2, "shard 2/3 is given twice");
    merge("p1 p2 p3 whole").ends(2, "shard 1/1 in whole/shards/1-of-1 does not match");

    let ledger = "p2/shards/2-of-3/one/ledger.json";
    fs::write(
        project.path(ledger),
        project
            .read(ledger)
            .replace("\"rebuilt\":true", "\"rebuilt\":false"),
    )
    .unwrap();
    merge("p1 p2 p3").ends(2, &format!("shard 2/3: {ledger} is damaged"));
    shard(2).ends(0, "is damaged; judging its faults again");
    merge("p3 p2 p1").ok();
    assert_eq!(results(&project, "out"), results(&project, "whole"));

    project.write("two/a.sh", &format!("{SCRIPT}\n"));
    shard(3);
    merge("p1 p2 p3").ends(2, "they differ in the files of two");
}

#[test]
fn a_failing_subject_is_reported_and_a_finished_one_is_not_built_again() {
    let project = Project::of(&[
        (
            "study.toml",
            "apps = ['bad', 'good']\nseeds = [1, 2]\ncount = 2",
        ),
        ("bad/Cargo.toml", &manifest("bad", "")),
        ("bad/src/lib.rs", "not Rust"),
        ("good/Cargo.toml", &manifest("good", "")),
        ("good/src/lib.rs", crate::support::AGES),
    ]);
    let first = project
        .seed(&format!("{STUDY} --out out"))
        .ends(3, "bad failed, and is left out");
    assert_eq!(first.stderr.matches("building the faults in").count(), 1);
    assert!(
        project
            .table("out/runs.csv")
            .iter()
            .all(|row| row["app"] == "good")
    );
    assert!(project.read("out/report.html").contains("bad is left out"));
    let again = project
        .seed(&format!("{STUDY} --out out"))
        .ends(3, "building bad");
    assert!(!again.stderr.contains("building good"));
}

#[test]
fn a_mistake_in_a_study_file_is_reported_before_anything_runs() {
    for (keys, words) in [
        (
            "cuont = 3",
            "study.toml:2: unknown key `cuont`. Did you mean `count`?",
        ),
        ("count = [3, 'many']", "study.toml:2: invalid value 'many'"),
        (
            "[[setting]]\n[[setting]]\nengine = 'quick'",
            "study.toml:4: invalid value 'quick'",
        ),
        ("seeds = [1, 1]", "seed 1 is listed twice"),
        ("first_kill = 'yes'", "`first-kill` is true or false"),
        ("features = ['x']", "one: cargo does not build"),
    ] {
        let project = study(keys);
        project.seed(&format!("{STUDY} --out out")).ends(2, words);
        assert!(!project.path("out").exists());
    }
    let project = Project::of(&[("study.toml", "apps = ['terpcalc', 'nowhere']")]);
    project
        .seed(STUDY)
        .ends(2, "study.toml:1: `app/nowhere` is neither");
}

#[test]
fn slurm_gets_the_users_options_and_only_the_shards_that_are_missing() {
    // A stand-in that runs each task at once, but for one that it is told to lose.
    let sbatch = r#"#!/bin/sh
[ "$1" = --version ] && exit
echo "$@" >>calls
tasks=0
for word; do case $word in --array=*) tasks=$(echo "${word#*=}" | tr , ' ') ;; esac; done
for task in $tasks; do [ "$task" = "$LOSE" ] || SLURM_ARRAY_TASK_ID=$task sh "$word" >&2; done
echo '7;cluster'"#;
    let project = study("count = 2");
    for (name, script) in [("sbatch", sbatch), ("squeue", "#!/bin/sh")] {
        project.write(&format!("../bin/{name}"), script);
        fs::set_permissions(
            project.path("bin").join(name),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }
    let submit = |path: String, lose| {
        let mut command = project.command(&format!(
            "{STUDY} --out it's --slurm --shards 3 -- --time=5"
        ));
        Answer::of(command.env("PATH", path).env("LOSE", lose))
    };
    submit(String::new(), "").ends(2, "--slurm needs `sbatch`");
    let path = format!(
        "{}:{}",
        project.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    submit(path.clone(), "2").ends(2, "shard 2/3 did not finish");
    submit(path, "").ok();
    let calls = project.read("calls");
    let ends: Vec<&str> = calls
        .lines()
        .map(|call| {
            call.split_once("--time=5 --parsable ")
                .unwrap()
                .1
                .split(' ')
                .next()
                .unwrap()
        })
        .collect();
    assert_eq!(
        ends,
        [
            "--array=1,2,3",
            "--dependency=afterany:7",
            "--array=2",
            "--dependency=afterany:7"
        ]
    );
    project.seed(&format!("{STUDY} --out whole")).ok();
    assert_eq!(results(&project, "it's"), results(&project, "whole"));
}

#[test]
fn jobs_on_another_cluster_are_followed_and_cancelled_there() {
    let project = study("count = 2");
    // The queue interrupts its caller once it is told to, and shows what the file `queue` holds.
    for (name, script) in [
        ("sbatch", "echo \"$(grep -c ^sbatch.*parsable calls);far\""),
        (
            "squeue",
            "echo 'CLUSTER: far'; cat queue; [ -e stop ] && kill -INT $PPID; :",
        ),
        ("scancel", ""),
    ] {
        let script = format!("#!/bin/sh\necho {name} \"$@\" >>calls\n{script}");
        project.write(&format!("../bin/{name}"), &script);
        let executable = fs::Permissions::from_mode(0o755);
        fs::set_permissions(project.path("bin").join(name), executable).unwrap();
    }
    let own = std::env::var("PATH").unwrap();
    let path = format!("{}:{own}", project.path("bin").display());
    let submit = |flag: &str, queue: &str| {
        project.write("../queue", queue);
        project.write("../calls", "");
        let words = format!("{STUDY} --out out --slurm --shards 2 {flag} -- -M near,far");
        let answer = Answer::of(project.command(&words).env("PATH", &path));
        (answer, project.read("calls"))
    };
    let (answer, calls) = submit("", "");
    answer.ends(2, "as job 1 on far, and the merge as job 2 on far");
    assert!(calls.contains("--dependency=afterany:1 --clusters=far "));
    assert!(calls.ends_with("--jobs=1,2 --clusters=far\n"), "{calls}");

    let (answer, _) = submit("--no-wait", "2 PENDING\n");
    answer.ends(0, "under way: 2 on far");

    // The first release stored no cluster.
    let stored = project.read("out/shards/slurm/jobs");
    project.write("../out/shards/slurm/jobs", "8 9");
    let (answer, calls) = submit("--no-wait", "8 RUNNING\n8 PENDING\n9 PENDING\n");
    answer.ends(0, "under way: 8, 9");
    assert!(calls.ends_with("--jobs=8,9\n"), "{calls}");

    project.write("../out/shards/slurm/jobs", &stored);
    project.write("../stop", "");
    let (_, calls) = submit("", "1 RUNNING\n2 PENDING\n");
    assert!(calls.ends_with("scancel --clusters=far 2 1\n"), "{calls}");
}
