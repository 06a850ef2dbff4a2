//! Takes over what the first revision of `seed` stored, except for the verdicts that it may have got
//! wrong. Those are judged again.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::app::App;
use super::keys::Surroundings;
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::domain::verdict::{How, Outcome, Verdict};
use crate::judge::{Cache, Original};
use crate::plan::{Candidate, Catalogue};
use crate::store::Journal;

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
    /// Moves what still holds from `older` into `journal`.
    pub fn journal(&self, older: Journal, journal: &Journal) -> Result<()> {
        let known = |fault: &'_ Candidate| older.outcome(&fault.fault.id);
        let outcomes = Vec::from_iter(
            self.faults()
                .filter_map(|fault| Some((fault, known(fault)?))),
        );
        // A sound test may have been set aside, and the doctests may have been lost.
        let is_trusted = self.is_subject_unaffected()
            && older.set_aside().is_empty()
            && self.knows_the_deferred_tests(outcomes.iter().map(|(_, outcome)| outcome));
        let mut doubted = 0;
        for (fault, outcome) in outcomes {
            match &outcome {
                Outcome::Judged(verdict) if !is_trusted || !self.holds(fault, verdict) => {
                    doubted += 1
                }
                _ => journal.take_over(&fault.fault.id, outcome)?,
            }
        }
        if doubted > 0 {
            self.original.pool.events.notice(format!(
                "{} that an earlier version of seed stored will be judged again, since it may have got such verdicts wrong",
                counted(doubted, "verdict")
            ));
        }
        older.remove()
    }

    /// Drops what may be wrong from findings of the first revision.
    pub fn cache(&self, cache: &Cache) {
        if cache.is_older() {
            let is_trusted = self.is_subject_unaffected();
            cache.keep_only(self.faults(), |fault, verdict| {
                is_trusted && self.holds(fault, verdict)
            });
        }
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
        let class = fault.fault.class;
        let may_name_another = class.is_none_or(|class| NAMING_CLASSES.contains(&class.name()));
        // A crash of rustdoc counted as the failure of every doctest.
        let by_a_doctest = verdict
            .revealing
            .iter()
            .any(|test| test >= pool.len() || pool.is_deferred(test));
        !verdict.how.contains(&How::Hang)
            && !if verdict.rebuilt {
                by_a_doctest
            } else {
                may_name_another
            }
    }
}
