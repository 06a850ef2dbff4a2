//! What is stored when a run is cut short, and how the next goes on.

use tempfile::TempDir;

use super::scripted::{Script, fails_if};
use crate::domain::error::ErrorKind;
use crate::domain::verdict::Engine;

fn three_detected() -> Script {
    Script {
        faults: 3,
        behaviour: |run| fails_if(run.fault.is_some()),
        ..Script::default()
    }
}

#[test]
fn a_cancelled_run_goes_on_from_the_verdicts_that_it_had() {
    for engine in [Engine::Switch, Engine::Rewrite] {
        let (folder, script) = (TempDir::new().unwrap(), || Script {
            engine,
            ..three_detected()
        });
        let cancelled = Script {
            cancels_at: Some(2),
            ..script()
        }
        .run_in(&folder);
        assert_eq!(cancelled.err().unwrap().kind(), ErrorKind::Interrupted);
        let log = script().run_in(&folder).unwrap();
        assert_eq!(
            [0, 1, 2].map(|fault| log.tests_with(fault).len()),
            [0, 0, 2]
        );
        assert_eq!(
            log.notices,
            ["going on from 2 verdicts that an earlier run stored in this folder"]
        );
        assert_eq!(log.verdicts, script().run().verdicts);
    }
}

#[test]
fn a_test_that_was_set_aside_stays_so_when_the_run_goes_on() {
    let folder = TempDir::new().unwrap();
    let flaky = Script {
        tests: 2,
        cancels_at: Some(1),
        behaviour: |run| fails_if(run.test == 1 && run.earlier_runs == 1),
        ..three_detected()
    };
    assert!(flaky.run_in(&folder).is_err());
    let log = Script {
        tests: 2,
        ..three_detected()
    }
    .run_in(&folder)
    .unwrap();
    assert_eq!(
        log.verdicts,
        ["survived", "detected failure t0", "detected failure t0"]
    );
}

#[test]
fn neither_a_failed_test_nor_a_failed_build_is_recorded_on_a_full_disk() {
    for unbuildable in [vec![], vec![0]] {
        let folder = TempDir::new().unwrap();
        let script = || Script {
            engine: Engine::Rewrite,
            ..three_detected()
        };
        let error = Script {
            is_disk_full: true,
            unbuildable,
            ..script()
        }
        .run_in(&folder)
        .err()
        .unwrap();
        assert!(error.kind() == ErrorKind::Machine && error.to_string().contains("Make room"));
        assert_eq!(script().run_in(&folder).unwrap().builds, [[0], [1], [2]]);
    }
}
