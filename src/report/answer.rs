//! The answer of a run or a study in plain sentences, which the terminal and the page share.
//! `docs/method.md` gives the rules.

use indicatif::HumanCount;

use super::group::{Group, Subject, Total};
use crate::analysis::control::Lead;
use crate::analysis::{Analysis, is_reserved, stats};
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::store::{Oracle, Run};

/// A winner finds this share of the detected faults.
const NEARLY_ALL: f64 = 0.95;
/// How the winner is chosen, for a caption.
pub const RULE: &str = "A suite beats random if it finds at least one fault more than as many random tests, and by more than \
                        the luck of which faults were drawn. The winner is the smallest such suite that finds 95% of what all the tests do. \
                        A study says only that it leads, unless that lead is also statistically significant.";
/// A study confirms a lead whose corrected p is under this.
const SIGNIFICANT: f64 = 0.05;

pub struct Answer {
    pub finding: Finding,
    pub sentence: String,
    /// What suites are sure to find; none unless suites are compared, and that is known.
    pub sure: Option<String>,
    /// How each suite of `--compare` does. The other sentences are about the criteria alone.
    pub given: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// The sentence compares no suites: the tests are a project's own, or there is no matrix, no
    /// smaller suite or no detected fault.
    Score,
    /// The smallest suite that beats random and finds nearly all detected faults.
    Winner(String),
    /// Some suites beat random, but none of those finds nearly all. This one finds the most.
    Nearest(String),
    /// No suite beats random on this sample. Judging the whole `population` of faults can tell.
    CannotTell { population: usize },
    /// No suite beats random, and there is no other fault to judge.
    Tie,
}

impl Answer {
    pub fn of_run(run: &Run, analysis: &Analysis) -> Answer {
        // A study's subject is reported as one run of all its faults.
        let run = &Run {
            draws: Vec::new(),
            ..run.clone()
        };
        Answer::of(&Subject::of_run(&run.subject, run, analysis).alone())
    }

    pub fn of(group: &Group) -> Answer {
        let counts = Counts::of(group);
        let (mut smaller, given): (Vec<_>, Vec<_>) =
            (group.totals().into_iter()).partition(|total| is_reserved(&total.suite));
        let compared = smaller.len().saturating_sub(1) + given.len();
        let given = given
            .iter()
            .map(|total| of_given(group, total, &counts, compared));
        let given = given.collect();
        smaller.retain(|total| total.tests < counts.pool);
        if smaller.is_empty() || counts.detected == 0.0 || has_own_tests(group) {
            return Answer {
                finding: Finding::Score,
                sentence: counts.score(),
                sure: None,
                given,
            };
        }
        let (finding, sentence) =
            best(group, &smaller, &counts).unwrap_or_else(|| no_winner(group, &smaller, &counts));
        Answer {
            finding,
            sentence,
            sure: sure(group, &smaller, counts.detected),
            given,
        }
    }

    /// What to do when the sample cannot tell suites apart. A run does not store its flags, so this
    /// names only the one to change.
    pub fn advice(&self) -> Option<String> {
        let Finding::CannotTell { population } = self.finding else {
            return None;
        };
        Some(format!(
            "To compare them on all {}, run it again with --count all.",
            counted(population, "fault")
        ))
    }
}

/// Whether the faults were seeded to judge the projects' own tests, which have no model.
pub fn has_own_tests(group: &Group) -> bool {
    let is_own = |own: &Subject| own.run.oracle == Oracle::Seeded && own.run.pool.units.is_empty();
    group.subjects.iter().all(is_own)
}

/// Summed over the subjects, and averaged over the seeds.
struct Counts {
    pool: f64,
    faults: f64,
    detected: f64,
    oracle: Oracle,
}

impl Counts {
    fn of(group: &Group) -> Counts {
        Counts {
            pool: group.pool(),
            faults: group.sum(|own| own.count(|_| true)),
            detected: group.sum(|own| own.count(|status| status == Status::Detected)),
            oracle: group.subjects[0].run.oracle,
        }
    }

    fn noun(&self) -> &'static str {
        match self.oracle {
            Oracle::Errors => "error",
            Oracle::Seeded | Oracle::Imported => "fault",
        }
    }

    fn score(&self) -> String {
        let tests = counted(self.pool as usize, "test");
        let s = if self.pool == 1.0 { "s" } else { "" };
        let noun = match self.oracle {
            Oracle::Errors => {
                return format!("The {tests} run{s} into {}.", amount(self.faults, "error"));
            }
            Oracle::Seeded => "seeded fault",
            Oracle::Imported => "fault",
        };
        if self.faults == 0.0 {
            return format!("There is no {noun} to detect.");
        }
        let (detected, faults) = (figure(self.detected), amount(self.faults, noun));
        let missed = match figure(self.faults - self.detected).as_str() {
            "0" => "none".to_owned(),
            some => some.to_owned(),
        };
        let es = if self.pool == 1.0 { "es" } else { "" };
        format!("The {tests} detect{s} {detected} of {faults}, and miss{es} {missed}.")
    }

    fn found_by(&self, total: &Total) -> String {
        let tests = total.tests.round() as usize;
        format!(
            "with {} of the {} tests it finds {} of the {} on average, where as many random tests find {}",
            HumanCount(tests as u64),
            figure(self.pool),
            figure(total.expected),
            amount(self.detected, &format!("detected {}", self.noun())),
            figure(total.random)
        )
    }
}

/// `compared` is the number of suites that share the risk of a wrong answer.
fn is_ahead(group: &Group, total: &Total, compared: usize) -> bool {
    let leads = (group.subjects.iter()).map(|own| Lead::of(&total.suite, own.run, own.by_seed));
    (leads.reduce(Lead::plus)).is_some_and(|lead| lead.is_clear(compared))
}

fn of_given(group: &Group, total: &Total, counts: &Counts, compared: usize) -> String {
    let missed = group.sum_of(&total.suite, |own| Some(own.inconsistent? as f64));
    let beyond = total.expected + missed.unwrap_or(0.0) - counts.detected;
    let beyond = match figure(beyond).as_str() {
        "0" => String::new(),
        some => format!(" ({some} that the pool misses)"),
    };
    let is_too_large = |own: &Subject| {
        let suite = own.analysis.suite(&total.suite);
        suite.is_some_and(|suite| suite.tests > own.run.pool.tests.len())
    };
    let verdict = match claim(group, &total.suite) {
        _ if group.subjects.iter().any(is_too_large) => {
            "It is larger than its pool, so judge it at equal size.".to_owned()
        }
        (verb, doubt) if is_ahead(group, total, compared) => format!("It {verb}s random.{doubt}"),
        _ => "It has no clear lead.".to_owned(),
    };
    format!(
        "Suite {} has {} and finds {}{beyond}, where {} of the pool would find {}. {verdict}",
        total.suite,
        amount(total.tests, "test"),
        amount(total.expected, counts.noun()),
        if total.tests > counts.pool {
            "all"
        } else {
            "as many random tests"
        },
        figure(total.random)
    )
}

/// The best of the suites that beat random; none if no suite does.
fn best(group: &Group, smaller: &[Total], counts: &Counts) -> Option<(Finding, String)> {
    let ahead = (smaller.iter()).filter(|total| is_ahead(group, total, smaller.len()));
    let ahead = Vec::from_iter(ahead);
    let winner = ahead
        .iter()
        .filter(|total| total.expected >= NEARLY_ALL * counts.detected)
        .min_by(|a, b| (a.tests.total_cmp(&b.tests)).then(b.expected.total_cmp(&a.expected)));
    if let Some(winner) = winner {
        let (verb, doubt) = claim(group, &winner.suite);
        let sentence = format!(
            "The {} suite is the smallest that {verb}s random and finds nearly everything: {}.{doubt}",
            winner.suite,
            counts.found_by(winner)
        );
        return Some((Finding::Winner(winner.suite.clone()), sentence));
    }
    let nearest = ahead
        .iter()
        .max_by(|a, b| a.expected.total_cmp(&b.expected))?;
    let (verb, doubt) = claim(group, &nearest.suite);
    let sentence = format!(
        "No suite both {verb}s random and finds nearly everything. Of those that {verb} random, {} finds the most: {}.{doubt}",
        nearest.suite,
        counts.found_by(nearest)
    );
    Some((Finding::Nearest(nearest.suite.clone()), sentence))
}

/// The verb for a suite with a clear lead and, if the study's own test does not confirm that, a
/// sentence that says so.
fn claim(group: &Group, suite: &str) -> (&'static str, String) {
    let tested = group.against_random.iter().find(|own| own.suite == suite);
    match tested.and_then(|own| Some((own, own.p_holm?))) {
        Some((own, p)) if p >= SIGNIFICANT => {
            let over = counted(own.difference.pairs, own.unit());
            let doubt = format!(" Over {over}, that lead is not significant (Holm p = {p:.3}).");
            ("lead", doubt)
        }
        _ => ("beat", String::new()),
    }
}

fn no_winner(group: &Group, smaller: &[Total], counts: &Counts) -> (Finding, String) {
    let is_everything =
        |found: f64| counts.detected - found < 0.5 && found >= NEARLY_ALL * counts.detected;
    let are_alike = smaller
        .iter()
        .all(|total| is_everything(total.expected) && is_everything(total.random));
    let noun = counts.noun();
    let population = group.sum(|own| own.run.population as f64);
    let is_sample = counts.faults.round() < population;
    let why = match (are_alike, is_sample) {
        (true, _) => format!(
            "on average each finds the {} that can be detected, and so do as many random tests",
            figure(counts.detected)
        ),
        (false, true) => "none finds clearly more than as many random tests do".to_owned(),
        (false, false) => format!("none finds even one {noun} more than as many random tests do"),
    };
    if !is_sample {
        let scope = match figure(counts.faults).as_str() {
            "1" => format!("On the only {noun}"),
            all => format!("Over all {all} {noun}s"),
        };
        let sentence = format!("{scope}, no suite beats random: {why}.");
        return (Finding::Tie, sentence);
    }
    let sentence = format!(
        "A sample of {} cannot tell the suites apart: {why}.",
        amount(counts.faults, noun)
    );
    let population = population as usize;
    (Finding::CannotTell { population }, sentence)
}

/// The suites that are sure of the most and of the fewest faults; the smallest, of several.
fn sure(group: &Group, smaller: &[Total], detected: f64) -> Option<String> {
    let consistent = |total: &Total| -> Option<f64> {
        let of_subject = |own: &Subject| {
            let suites = own.by_seed.iter().filter_map(|own| own.suite(&total.suite));
            stats::mean(suites.filter_map(|suite| Some(suite.consistent? as f64)))
        };
        group.subjects.iter().map(of_subject).sum()
    };
    let known = smaller.iter();
    let mut known = Vec::from_iter(known.filter_map(|total| Some((total, consistent(total)?))));
    known.sort_by(|a, b| a.0.tests.total_cmp(&b.0.tests));
    let most = known.iter().min_by(|a, b| b.1.total_cmp(&a.1))?;
    let fewest = known.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let named = |total: &Total| {
        let tests = counted(total.tests.round() as usize, "test");
        format!("{} ({tests})", total.suite)
    };
    let (found, all) = (figure(most.1), figure(detected));
    Some(if found != figure(fewest.1) {
        format!(
            "Suites differ in what they are sure to find: {} always finds {found} of the {all}, {} only {}.",
            named(most.0),
            named(fewest.0),
            figure(fewest.1)
        )
    } else if known.len() == smaller.len() && known.len() > 1 {
        format!("Each smaller suite is sure to find {found} of the {all}.")
    } else {
        format!(
            "The suite {} is sure to find {found} of the {all}.",
            named(most.0)
        )
    })
}

/// With one decimal, unless that is zero.
fn figure(count: f64) -> String {
    let tenths = (count * 10.0).round() as u64;
    match tenths % 10 {
        0 => HumanCount(tenths / 10).to_string(),
        tenth => format!("{}.{tenth}", HumanCount(tenths / 10)),
    }
}

/// `1 fault`, `15.6 faults`.
fn amount(count: f64, noun: &str) -> String {
    match figure(count).as_str() {
        "1" => format!("1 {noun}"),
        figure => format!("{figure} {noun}s"),
    }
}
