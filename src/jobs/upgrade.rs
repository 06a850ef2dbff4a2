//! Takes over what the first revision of `seed` stored, except for the verdicts that it may have got
//! wrong. Those are judged again.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::app::App;
use super::keys::{self, Surroundings};
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::domain::verdict::{How, Outcome, Status, Verdict};
use crate::judge::{Cache, Original};
use crate::plan::{Candidate, Catalogue};
use crate::store::{Journal, Store};

/// Signs that a subject reads a variable, keeps files in `target`, or runs code before `main`.
static UNWATCHED: LazyLock<Regex> = LazyLock::new(|| {
    let variable =
        r"env::var|option_env!|getenv|environ\b|_ENV\b|ENV\[|process\.env|\$\{?[A-Z][A-Z_]+\b";
    Regex::new(&format!(
        r#"(?-u){variable}|TARGET_TMPDIR|"[./]*target["/]|link_section|\bctor\b"#
    ))
    .expect("a valid pattern")
});

/// The classes whose faults can change what a closure captures, a type, or the order of drops.
const NAMING_CLASSES: [&str; 4] = ["method", "attribute", "variable", "arguments"];

pub struct Upgrade<'a, 's> {
    pub app: &'a App,
    pub original: &'a Original<'s>,
    pub surroundings: &'a Surroundings,
    pub catalogue: &'a Catalogue,
}

impl Upgrade<'_, '_> {
    /// Keeps what still holds of the cache, and moves it from `older` into `journal`.
    pub fn run(
        &self,
        store: &Store,
        cache: &Cache,
        older: Journal,
        journal: &Journal,
    ) -> Result<()> {
        let (stored, events) = (store.fingerprints()?, self.original.pool.events);
        // A correction may change the tests or what they do, and so the key.
        if older.is_empty()
            && !cache.is_older()
            && !stored.is_empty()
            && stored.iter().all(|key| keys::is_of_first_revision(key))
        {
            events.notice("the verdicts that an earlier version of seed stored here cannot be reused, so all will be judged again");
        }
        let mut doubted = 0;
        if cache.is_older() {
            let is_trusted = self.is_subject_unaffected();
            doubted = cache.keep_only(self.faults(), |fault, verdict| {
                is_trusted && self.holds(fault, verdict)
            });
        }
        if !older.is_empty() {
            doubted = doubted.max(self.take_over(older, journal)?);
        }
        if doubted > 0 {
            events.notice(format!(
                "{} that an earlier version of seed stored will be judged again, since it may have got such verdicts wrong",
                counted(doubted, "verdict")
            ));
        }
        Ok(())
    }

    /// Returns the number of verdicts that were left out.
    fn take_over(&self, older: Journal, journal: &Journal) -> Result<usize> {
        let known = |fault: &'_ Candidate| older.outcome(&fault.fault.id);
        let outcomes = Vec::from_iter(
            self.faults()
                .filter_map(|fault| Some((fault, known(fault)?))),
        );
        // A sound test may have been set aside, and the deferred tests may have been lost.
        let is_trusted = self.is_subject_unaffected()
            && older.set_aside().is_empty()
            && self.knows_the_deferred_tests(outcomes.iter().map(|(_, outcome)| outcome));
        let (mut doubted, has_no_others) = (0, outcomes.len() == older.outcome_count());
        for (fault, outcome) in outcomes {
            match &outcome {
                _ if journal.outcome(&fault.fault.id).is_some() => {}
                Outcome::Judged(verdict) if !is_trusted || !self.holds(fault, verdict) => {
                    doubted += 1
                }
                _ => journal.take_over(&fault.fault.id, outcome)?,
            }
        }
        // A run that chooses other files or classes may still want the rest.
        if has_no_others {
            older.remove()?;
        }
        Ok(doubted)
    }

    fn faults(&self) -> impl Iterator<Item = &Candidate> {
        self.catalogue
            .opportunities
            .iter()
            .flat_map(|opportunity| &opportunity.faults)
    }

    fn is_subject_unaffected(&self) -> bool {
        let (subject, config) = (&self.app.subject, &self.app.subject.config);
        self.surroundings.is_usual_launch()
            && config.test.as_ref().is_none_or(|test| test.junit.is_none())
            && !config
                .units
                .iter()
                .any(|unit| matches!(unit.action, Action::Requests(_)))
            && !subject.texts().any(|text| UNWATCHED.is_match(&text))
    }

    fn knows_the_deferred_tests<'o>(
        &self,
        mut outcomes: impl Iterator<Item = &'o Outcome>,
    ) -> bool {
        let pool = &self.original.pool;
        let is_deferred = |test: usize| test < pool.len() && pool.is_deferred(test);
        !(0..pool.len()).any(is_deferred)
            || outcomes.any(|outcome| match outcome {
                Outcome::Judged(Verdict {
                    reaching,
                    revealing,
                    ..
                }) => reaching
                    .as_ref()
                    .unwrap_or(revealing)
                    .iter()
                    .any(is_deferred),
                Outcome::DoesNotBuild(_) => false,
            })
    }

    fn holds(&self, fault: &Candidate, verdict: &Verdict) -> bool {
        let pool = &self.original.pool;
        let is_safe_class = fault
            .fault
            .class
            .is_some_and(|class| !NAMING_CLASSES.contains(&class.name()));
        let is_deferred = |test: usize| test >= pool.len() || pool.is_deferred(test);
        if verdict.how.contains(&How::Hang) {
            false
        } else if verdict.rebuilt {
            // A crash of the tool that compiles deferred tests counted as the failure of them all.
            !verdict.revealing.iter().any(is_deferred)
        } else {
            // A fault that changes a type was not tried on the tests that never run its site.
            is_safe_class && verdict.status == Status::Detected
        }
    }
}
