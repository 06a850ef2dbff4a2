//! Tests that do not do the same each time.

use std::time::{Duration, SystemTime};

use super::scripted::{Script, Situation, fails_if, prints};
use crate::domain::error::ErrorKind;
use crate::domain::verdict::Engine;
use crate::judge::{Observation, Sharing};

const FLAKY: [&str; 1] = ["t1: it does not do the same each time"];
/// Two on the original, and one to see what it reaches.
const RUNS_BEFORE_FAULTS: usize = 3;

/// Test 0 is sound, and reveals nothing.
fn second_test(behaviour: fn(Situation) -> Observation) -> Script {
    Script {
        tests: 2,
        behaviour,
        ..Script::default()
    }
}

#[test]
fn a_test_whose_two_runs_differ_is_named_and_set_aside() {
    let log = second_test(|run| fails_if(run.test == 1 && run.earlier_runs == 1)).run();
    assert_eq!(log.set_aside, FLAKY);
    assert!(log.notices[0].contains("t1"));
    assert_eq!(log.tests_with(0), [0]);
}

#[test]
fn a_test_that_passes_only_beside_others_is_set_aside() {
    let log = Script {
        passes_together: true,
        ..second_test(|run| fails_if(run.test == 1))
    }
    .run();
    assert_eq!(log.set_aside, ["t1: it passes only beside other tests"]);
}

#[test]
fn a_test_that_always_fails_stops_the_run_and_one_that_sometimes_passes_does_not() {
    let error = second_test(|run| fails_if(run.test == 1))
        .try_run()
        .err()
        .unwrap();
    assert_eq!(error.kind(), ErrorKind::Subject);
    assert!(error.to_string().contains("could be trusted: t1"));
    let log = second_test(|run| fails_if(run.test == 1 && run.earlier_runs != 5)).run();
    assert_eq!(log.set_aside, FLAKY);
}

#[test]
fn the_run_stops_if_no_test_is_left() {
    let script = Script {
        behaviour: |run| prints(run.earlier_runs),
        ..Script::default()
    };
    assert!(
        script
            .try_run()
            .err()
            .unwrap()
            .to_string()
            .contains("no test is left")
    );
}

#[test]
fn an_output_with_a_clock_is_run_again_only_once_that_has_moved() {
    let now = |run: Situation| {
        prints(SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() * run.test as u64)
    };
    assert_eq!(second_test(now).run().set_aside, FLAKY);
}

#[test]
fn an_output_that_moves_on_during_the_run_reveals_nothing() {
    let log = Script {
        tests: 3,
        sharing: Sharing::Process,
        behaviour: |run| {
            prints(run.test > 0 && run.earlier_runs > RUNS_BEFORE_FAULTS && !run.is_control)
        },
        ..Script::default()
    }
    .run();
    assert_eq!(log.set_aside.len(), 2);
    assert_eq!(log.verdicts, ["survived"]);
}

#[test]
fn up_to_three_revealing_tests_are_all_run_again_and_of_more_only_the_first() {
    let tests_run = |tests| {
        Script {
            tests,
            behaviour: |run| fails_if(run.fault.is_some()),
            ..Script::default()
        }
        .run()
        .tests_with(0)
    };
    assert_eq!(tests_run(3), [0, 1, 2, 0, 1, 2]);
    assert_eq!(tests_run(4), [0, 1, 2, 3, 0]);
}

#[test]
fn a_test_that_passes_is_not_run_again() {
    let log = Script::default().run();
    assert_eq!((log.tests_with(0), log.rechecks(0)), (vec![0], 0));
}

#[test]
fn a_test_that_reveals_a_fault_only_once_has_not_and_is_rechecked_as_often_as_its_time_allows() {
    fn once(run: Situation, milliseconds: u64) -> Observation {
        Observation {
            time: Duration::from_millis(milliseconds),
            ..fails_if(run.earlier_runs == RUNS_BEFORE_FAULTS)
        }
    }
    let outcome = |behaviour| {
        let log = Script {
            behaviour,
            ..Script::default()
        }
        .run();
        assert_eq!(log.verdicts, ["survived"]);
        log.rechecks(0)
    };
    assert_eq!(outcome(|run| once(run, 1)), 40);
    assert_eq!(outcome(|run| once(run, 50)), 20);
    assert_eq!(outcome(|run| once(run, 5000)), 8);
}

#[test]
fn a_test_that_alone_detects_a_fault_is_rechecked_four_times() {
    let log = Script {
        faults: 2,
        tests: 3,
        behaviour: |run| fails_if(run.fault == Some(run.test.min(1))),
        ..Script::default()
    }
    .run();
    assert_eq!([0, 1, 2].map(|test| log.rechecks(test)), [4, 0, 0]);
}

#[test]
fn with_first_kill_one_recheck_does_for_a_test_that_has_passed_under_sixteen_faults() {
    let rechecks = |faults| {
        let script = Script {
            faults,
            first_kill: true,
            behaviour: |run| fails_if(run.fault == Some(0)),
            ..Script::default()
        };
        script.run().rechecks(0)
    };
    assert_eq!([16, 17].map(rechecks), [4, 1]);
}

#[test]
fn the_faults_of_a_test_that_fails_its_recheck_are_judged_again_without_it() {
    let log = Script {
        first_kill: true,
        tests: 3,
        behaviour: |run| match run.test {
            1 => fails_if(run.earlier_runs >= RUNS_BEFORE_FAULTS && !run.is_control),
            test => fails_if(test == 2 && run.fault.is_some()),
        },
        ..Script::default()
    }
    .run();
    assert_eq!(log.set_aside, FLAKY);
    assert_eq!(log.verdicts, ["detected failure t2"]);
}

#[test]
fn a_server_whose_reset_leaves_something_behind_is_started_anew_for_each_test() {
    let log = Script {
        tests: 2,
        sharing: Sharing::Server { is_kept: true },
        behaviour: |run| {
            prints(if run.conditions.restarts {
                0
            } else {
                run.earlier_runs
            })
        },
        ..Script::default()
    }
    .run();
    assert!(log.set_aside.is_empty() && log.notices[0].contains("started anew"));
    assert_eq!(log.verdicts, ["survived"]);
}

#[test]
fn tests_that_disturb_each_other_are_kept_apart_and_a_flaky_one_among_them_is_set_aside() {
    for engine in [Engine::Switch, Engine::Rewrite] {
        let log = Script {
            faults: 4,
            tests: 5,
            workers: 3,
            engine,
            behaviour: |run| match run.test {
                1 => fails_if(run.earlier_runs % 3 == 1),
                test => fails_if(run.has_company || (test == 0 && run.fault == Some(0))),
            },
            ..Script::default()
        }
        .run();
        assert_eq!(log.set_aside, FLAKY);
        let verdicts = log
            .verdicts
            .iter()
            .map(|verdict| verdict.trim_end_matches(" rebuilt"));
        assert_eq!(
            Vec::from_iter(verdicts),
            ["detected failure t0", "survived", "survived", "survived"]
        );
    }
}
