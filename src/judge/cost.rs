//! Warns before a full matrix that one slow test would make long.

use std::time::Duration;

use indicatif::HumanDuration;

use super::original::Original;
use super::reach::Reach;
use crate::domain::text::counted;
use crate::plan::Candidate;

const WORTH_A_NOTICE: Duration = Duration::from_secs(120);

pub fn notice_slow_test(
    Original { pool, baseline, .. }: &Original,
    reach: &Reach,
    faults: &[&Candidate],
) {
    let mut runs = vec![0u32; pool.len()];
    for fault in faults {
        match reach.slot(fault).and(reach.exposed(fault)) {
            Some(tests) => tests.iter().for_each(|test| runs[test] += 1),
            None => runs.iter_mut().for_each(|count| *count += 1),
        }
    }
    let wait = |test: usize| baseline.expected[test].time * runs[test] / pool.workers.len() as u32;
    let tests = baseline.kept.iter().copied();
    let all: Duration = tests.clone().map(wait).sum();
    let slowest = tests.max_by_key(|&test| wait(test));
    if let Some(test) = slowest.filter(|&test| all > WORTH_A_NOTICE && 2 * wait(test) > all) {
        let name = &pool.test(test).name;
        pool.events.notice(format!(
            "the matrix may take {} or more, and {} without {name}, which takes {:.1?} and is run against {}. To leave it out, add --skip-test '^{}$'; with --first-kill it is tried last",
            HumanDuration(all),
            HumanDuration(all - wait(test)),
            baseline.expected[test].time,
            counted(runs[test] as usize, "fault"),
            regex::escape(name).replace('\'', "."),
        ));
    }
}
