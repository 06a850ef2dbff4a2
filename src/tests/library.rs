//! The library, as a program that scripts a study uses it.

use std::sync::Mutex;

use seed::{ErrorKind, Event, Job, Run, Seed, Status};

use crate::support::{AGES, Project};

fn seed() -> Seed {
    Seed::with_command(env!("CARGO_BIN_EXE_seed"))
}

fn job<'a>(project: &Project, out: &str) -> Job<'a> {
    Job::new(project.path("app"), project.path(out)).args([
        "--count",
        "all",
        "--classes",
        "relational",
    ])
}

#[test]
fn cancelling_one_job_leaves_another_beside_it_alone_and_both_give_what_the_command_does() {
    let project = Project::library(AGES, &[]);
    let (cancelled, stages) = (job(&project, "second"), Mutex::new(Vec::new()));
    let cancellation = cancelled.cancellation();
    let cancelled = cancelled.on_event(|event| {
        if matches!(event, Event::Stage { name, .. } if name == "judging faults") {
            cancellation.cancel();
        }
    });
    let watched = job(&project, "first").on_event(|event| stages.lock().unwrap().push(event));
    let (first, second) = std::thread::scope(|scope| {
        let second = scope.spawn(|| seed().run(cancelled));
        (seed().run(watched).unwrap(), second.join().unwrap())
    });
    assert_eq!(second.err().unwrap().kind(), ErrorKind::Interrupted);
    assert!(
        stages
            .lock()
            .unwrap()
            .iter()
            .any(|event| matches!(event, Event::Advanced(_)))
    );

    let second = seed().run(job(&project, "second")).unwrap();
    project.run("--count all --classes relational");
    let stored = Run::load(project.path("out")).unwrap();
    for run in [&first, &second] {
        assert_eq!(
            (run.faults(), run.matrix(), run.suites()),
            (stored.faults(), stored.matrix(), stored.suites())
        );
    }
    let faults = stored.faults();
    assert_eq!(
        Vec::from_iter(faults.iter().map(|fault| fault.id.clone())),
        project.faults("id")
    );
    assert_eq!(faults.last().unwrap().status, Status::Unreached);
    let rows = stored.tests().into_iter().zip(stored.matrix().unwrap());
    for ((test, cells), written) in rows.zip(project.table("out/matrix.csv")) {
        assert_eq!(test, written["test"]);
        assert_eq!(
            cells,
            Vec::from_iter(faults.iter().map(|fault| written[&fault.id] == "1"))
        );
    }
}

#[test]
fn errors_say_what_has_to_be_mended() {
    let project = Project::library("fn broken(", &[]);
    let kind = |job| seed().run(job).err().unwrap().kind();
    assert_eq!(
        kind(job(&project, "out").args(["--cuont"])),
        ErrorKind::Input
    );
    assert_eq!(
        kind(job(&project, "out").args(["--json"])),
        ErrorKind::Input
    );
    assert_eq!(kind(job(&project, "out")), ErrorKind::Subject);
    assert_eq!(
        Run::load(project.path("out")).err().unwrap().kind(),
        ErrorKind::Input
    );
}
