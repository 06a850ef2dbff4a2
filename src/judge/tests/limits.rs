//! Limits of time, memory and output, and the step budget.

use std::time::Duration;

use itertools::Itertools;

use super::scripted::{Script, Situation, fails_if, takes_steps};
use crate::domain::error::ErrorKind;
use crate::domain::verdict::Engine;
use crate::judge::{Ending, Observation, Sharing};

/// Enough for over 400 s.
const ENDLESS: u32 = u32::MAX;

fn takes(milliseconds: u64) -> Observation {
    Observation {
        time: Duration::from_millis(milliseconds),
        ..fails_if(false)
    }
}

fn loops_under_the_fault(run: Situation) -> Observation {
    takes_steps(run.fault.map_or(10, |_| ENDLESS))
}

#[test]
fn the_time_limit_is_a_floor_and_ten_times_the_tests_own_for_both_engines() {
    for (sharing, floor) in [
        (Sharing::Nothing, 1000),
        (Sharing::Command, 1000),
        (Sharing::Process, 10),
        (Sharing::Server { is_kept: true }, 250),
    ] {
        for engine in [Engine::Switch, Engine::Rewrite] {
            let log = Script {
                sharing,
                engine,
                behaviour: |_| takes(7),
                ..Script::default()
            }
            .run();
            let under_fault = log.runs.iter().find(|run| run.fault.is_some()).unwrap();
            assert_eq!(under_fault.limits.time.as_millis(), floor + 70);
        }
    }
}

#[test]
fn a_test_reveals_a_fault_by_passing_its_time_limit_and_not_by_nearing_it() {
    let log = Script {
        faults: 2,
        behaviour: |run| takes(run.fault.map_or(100, |fault| 2000 + fault as u64)),
        ..Script::default()
    };
    assert_eq!(log.run().verdicts, ["survived", "detected hang t0"]);
}

#[test]
fn the_memory_limit_is_a_gibibyte_or_four_times_the_tests_peak() {
    let log = Script {
        faults: 3,
        tests: 2,
        behaviour: |run| Observation {
            memory: run.fault.map_or([1, 1 << 29][run.test], |fault| {
                [1 << 30, 1 << 31, (1 << 31) + 1][fault]
            }),
            ..fails_if(false)
        },
        ..Script::default()
    };
    assert_eq!(
        log.run().verdicts,
        ["survived", "detected memory t0", "detected memory t0 t1"]
    );
}

#[test]
fn too_much_output_reveals_a_fault() {
    let log = Script {
        behaviour: |run| Observation::new(run.fault.map_or(Ending::Normal, |_| Ending::Flooded)),
        ..Script::default()
    };
    assert_eq!(log.run().verdicts, ["detected output t0"]);
}

#[test]
fn a_test_that_passes_a_limit_on_the_original_stops_the_run() {
    let stopped = |behaviour| {
        let error = Script {
            behaviour,
            ..Script::default()
        }
        .try_run()
        .err()
        .unwrap();
        assert_eq!(error.kind(), ErrorKind::Subject);
        error.to_string()
    };
    assert!(stopped(|_| takes(600_001)).contains("t0 runs for more than 600 s"));
    assert!(stopped(|_| Observation::new(Ending::Flooded)).contains("t0 prints more than 16 MiB"));
}

#[test]
fn the_step_budget_follows_the_tests_own_steps_and_its_time_limit() {
    for (first_kill, budget) in [(false, 20 * 500 + 2000 * 1000), (true, 3 * 500 + 20_000)] {
        let log = Script {
            first_kill,
            behaviour: |_| takes_steps(500),
            ..Script::default()
        }
        .run();
        assert_eq!(log.runs.last().unwrap().limits.steps, budget);
    }
}

#[test]
fn a_fault_that_is_merely_slower_is_not_detected() {
    for first_kill in [false, true] {
        let log = Script {
            first_kill,
            behaviour: |run| takes_steps(run.fault.map_or(10, |_| 5_000_000)),
            ..Script::default()
        }
        .run();
        assert_eq!(log.verdicts, ["survived"]);
        assert_eq!(log.tests_with(0), [0, 0]);
    }
}

#[test]
fn a_loop_that_is_proven_endless_is_not_run_again() {
    let log = Script {
        behaviour: |run| {
            let mut seen = loops_under_the_fault(run);
            seen.trace.is_endless = run.fault.is_some();
            seen
        },
        ..Script::default()
    }
    .run();
    assert_eq!(log.verdicts, ["detected hang t0"]);
    assert_eq!(log.tests_with(0), [0]);
}

#[test]
fn if_a_sample_of_the_stopped_tests_hangs_by_the_clock_the_rest_are_taken_to() {
    let log = Script {
        tests: 3,
        behaviour: loops_under_the_fault,
        ..Script::default()
    }
    .run();
    assert_eq!(log.verdicts, ["detected hang t0 t1 t2"]);
    assert_eq!(log.tests_with(0), [0, 1, 2, 0]);
}

#[test]
fn if_one_of_the_sample_ends_all_the_stopped_tests_are_run_by_the_clock() {
    let log = Script {
        tests: 3,
        behaviour: |run| {
            takes_steps(
                run.fault
                    .map_or(10, |_| [5_000_000, ENDLESS, 5_000_000][run.test]),
            )
        },
        ..Script::default()
    };
    assert_eq!(log.run().verdicts, ["detected hang t1"]);
}

#[test]
fn with_first_kill_a_slow_test_waits_until_the_others_have_been_tried() {
    let script = |behaviour| Script {
        tests: 2,
        first_kill: true,
        behaviour,
        ..Script::default()
    };
    let log = script(|run| {
        if run.test == 0 {
            loops_under_the_fault(run)
        } else {
            fails_if(run.fault.is_some())
        }
    })
    .run();
    assert_eq!(log.verdicts, ["detected failure t1"]);
    let log = script(|run| {
        if run.test == 0 {
            loops_under_the_fault(run)
        } else {
            fails_if(false)
        }
    })
    .run();
    assert_eq!(log.verdicts, ["detected hang t0"]);
    assert_eq!(log.tests_with(0), [0, 1, 0]);
}

#[test]
fn a_test_that_runs_out_of_time_only_once_reveals_nothing() {
    for sharing in [
        Sharing::Nothing,
        Sharing::Process,
        Sharing::Server { is_kept: false },
    ] {
        for (engine, first_kill) in [Engine::Switch, Engine::Rewrite]
            .into_iter()
            .cartesian_product([false, true])
        {
            let log = Script {
                tests: 12,
                sharing,
                engine,
                first_kill,
                // Test 0 stalls once, and all the others really hang.
                behaviour: |run| {
                    takes(
                        if run.fault.is_some() && (run.test > 0 || run.earlier_runs == 3) {
                            5000
                        } else {
                            1
                        },
                    )
                },
                ..Script::default()
            }
            .run();
            assert!(
                log.verdicts[0].starts_with("detected hang t1"),
                "{:?}",
                log.verdicts
            );
        }
    }
}
