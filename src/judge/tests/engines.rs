//! Which engine judges a fault, and which tests it runs.

use super::scripted::{Script, fails_if, prints, takes_steps};
use crate::domain::verdict::Engine;
use crate::judge::{Ending, Observation, Sharing};

/// Test 0 reveals fault 0, test 1 runs fault 1 without noticing, and no test runs fault 2.
fn one_of_each() -> Script {
    Script {
        faults: 3,
        tests: 2,
        reaches: |test, fault| test == fault,
        behaviour: |run| fails_if(run.test == 0 && run.fault == Some(0)),
        ..Script::default()
    }
}

#[test]
fn rewriting_builds_one_fault_at_a_time_and_runs_every_test() {
    let log = Script {
        engine: Engine::Rewrite,
        ..one_of_each()
    }
    .run();
    assert_eq!(log.builds, [[0], [1], [2]]);
    assert_eq!(log.tests_with(2), [0, 1]);
    assert_eq!(
        log.verdicts,
        [
            "detected failure t0 rebuilt",
            "survived rebuilt",
            "unreached rebuilt"
        ]
    );
}

#[test]
fn switching_builds_no_fault_alone_and_runs_only_the_tests_that_reach_it() {
    let log = one_of_each().run();
    assert!(log.builds.is_empty());
    assert_eq!([log.tests_with(1), log.tests_with(2)], [vec![1], vec![]]);
    assert_eq!(
        log.verdicts,
        ["detected failure t0", "survived", "unreached"]
    );
}

#[test]
fn where_reach_is_unknown_an_undetected_fault_has_survived() {
    let log = Script {
        can_instrument: false,
        ..one_of_each()
    }
    .run();
    assert_eq!(log.verdicts[2], "survived rebuilt");
}

#[test]
fn a_fault_that_does_not_build_gets_no_verdict_and_spoils_no_other() {
    let log = Script {
        engine: Engine::Rewrite,
        unbuildable: vec![0],
        ..one_of_each()
    }
    .run();
    assert_eq!(log.verdicts[..2], ["does not build", "survived rebuilt"]);
}

#[test]
fn a_fault_that_cannot_be_switched_is_rebuilt_unless_it_provably_changes_nothing() {
    let log = Script {
        unswitchable: vec![0, 1],
        unchanged: vec![1],
        ..one_of_each()
    }
    .run();
    assert_eq!(log.builds, [[0]]);
    assert_eq!(
        log.verdicts[..2],
        ["detected failure t0 rebuilt", "survived"]
    );
}

#[test]
fn an_instrumented_build_that_changes_a_test_is_not_trusted() {
    let log = Script {
        behaviour: |run| fails_if(run.is_instrumented),
        ..Script::default()
    }
    .run();
    assert_eq!(log.verdicts, ["survived rebuilt"]);
    assert!(log.notices[0].contains("t0"), "{:?}", log.notices);
}

#[test]
fn only_a_test_that_instrumenting_changes_is_run_on_a_build_of_each_fault() {
    let script = |first_kill| Script {
        faults: 3,
        tests: 2,
        first_kill,
        behaviour: |run| {
            fails_if(run.fault == Some(run.test) || (run.is_instrumented && run.test == 1))
        },
        ..Script::default()
    };
    let log = script(true).run();
    assert_eq!(
        log.verdicts,
        [
            "detected failure t0",
            "detected failure t1 rebuilt",
            "survived rebuilt"
        ]
    );
    assert!(log.notices[0].contains("t1") && log.set_aside.is_empty());
    let rebuilt = log
        .runs
        .iter()
        .filter(|run| run.fault.is_some() && !run.is_instrumented);
    assert!(rebuilt.map(|run| run.test).all(|test| test == 1));
    assert_eq!(
        script(false).run().verdicts[0],
        "detected failure t0 rebuilt"
    );
}

#[test]
fn a_fault_is_rebuilt_if_its_test_also_fails_on_the_unedited_copy() {
    let log = Script {
        behaviour: |run| fails_if(run.is_control || (run.is_instrumented && run.fault.is_some())),
        ..Script::default()
    };
    assert_eq!(log.run().verdicts, ["survived rebuilt"]);
}

#[test]
fn an_audit_reports_where_the_engines_differ() {
    let agreeing = Script {
        audit: true,
        ..one_of_each()
    }
    .run();
    assert_eq!((agreeing.builds.len(), agreeing.differences.len()), (3, 0));
    let differing = Script {
        audit: true,
        behaviour: |run| fails_if(run.fault.is_some() && !run.is_instrumented),
        ..Script::default()
    };
    assert_eq!(
        differing.run().differences,
        [
            "0 tests reveal it under `--engine switch`, and 1 under `--engine rewrite`; they differ on t0"
        ]
    );
}

#[test]
fn deferred_tests_are_found_once_in_the_instrumented_build() {
    let log = Script {
        tests: 2,
        deferred: 1,
        behaviour: |run| fails_if(run.test == 1 && run.fault.is_some()),
        ..Script::default()
    }
    .run();
    assert_eq!(log.deferred_found, [true]);
    assert_eq!(log.verdicts, ["detected failure t1"]);
}

#[test]
fn the_original_decides_about_a_deferred_test_that_fails_in_the_instrumented_build() {
    let script = |behaviour| Script {
        tests: 2,
        deferred: 1,
        behaviour,
        ..Script::default()
    };
    let log = script(|run| fails_if(run.test == 1 && run.is_instrumented)).run();
    assert_eq!(log.deferred_found, [true, false]);
    assert!(log.set_aside.is_empty());
    let error = script(|run| fails_if(run.test == 1))
        .try_run()
        .err()
        .unwrap();
    assert!(error.to_string().contains("1 test fails with no fault"));
}

#[test]
fn with_first_kill_no_test_is_run_after_the_first_that_reveals() {
    for engine in [Engine::Switch, Engine::Rewrite] {
        let log = Script {
            tests: 4,
            deferred: 1,
            engine,
            first_kill: true,
            behaviour: |run| fails_if(run.test > 0 && run.fault.is_some()),
            ..Script::default()
        }
        .run();
        assert_eq!(log.tests_with(0), [0, 1, 1]);
    }
}

#[test]
fn calls_get_a_process_each_only_if_they_affect_each_other() {
    let calls = |behaviour| Script {
        tests: 2,
        sharing: Sharing::Process,
        behaviour,
        ..Script::default()
    };
    let is_isolated = |script: Script| script.run().runs.last().unwrap().conditions.isolated;
    assert!(!is_isolated(calls(|_| prints("same"))));
    assert!(is_isolated(calls(|run| prints(run.conditions.isolated))));
}

#[test]
fn a_server_that_does_not_start_is_not_tried_for_every_test() {
    let log = Script {
        tests: 5,
        sharing: Sharing::Server { is_kept: false },
        behaviour: |run| {
            Observation::new(
                run.fault
                    .map_or(Ending::Answered(200), |_| Ending::Unstarted),
            )
        },
        ..Script::default()
    }
    .run();
    assert_eq!(log.verdicts, ["detected crash t0 t1 t2 t3 t4"]);
    assert_eq!(log.tests_with(0), [0, 0]);
}

#[test]
fn the_fault_that_replaces_one_that_does_not_build_is_built_in_already() {
    let log = Script {
        drawn: 1,
        unswitchable: vec![0],
        unbuildable: vec![0],
        ..one_of_each()
    }
    .run();
    assert_eq!(log.verdicts, ["does not build", "survived"]);
    assert_eq!(log.instrumented_builds, 1);
}

#[test]
fn a_test_that_would_take_most_of_a_long_matrix_is_named_before_it_starts() {
    let notices = |first_kill| {
        let script = Script {
            faults: 100,
            tests: 2,
            first_kill,
            behaviour: |run| takes_steps(if run.test == 1 { 30_000_000 } else { 1 }),
            ..Script::default()
        };
        script.run().notices.concat()
    };
    let said = notices(false);
    assert!(
        said.contains("5 minutes") && said.contains("--skip-test '^t1$'"),
        "{said}"
    );
    assert_eq!(notices(true), "");
}
