//! Turns what a run learnt into its stored record.

use std::collections::{BTreeMap, HashMap};

use super::app::App;
use super::provenance::Provenance;
use super::settings::Settings;
use crate::domain::error::Result;
use crate::domain::verdict::{Engine, Outcome};
use crate::judge::{Original, Row};
use crate::plan::{Candidate, Catalogue, Plan, Shard};
use crate::store::{
    FORMAT, Journal, Judged, Oracle, Output, Part, PartKind, Pool, PoolUnit, Run, Test, Unbuilt,
    Unfinished, Web,
};
use crate::subject;
use crate::subject::config::Reset;

pub struct Recorder<'a, 's> {
    pub app: &'a App,
    pub settings: &'a Settings,
    pub original: &'a Original<'s>,
    pub journal: &'a Journal,
}

impl Recorder<'_, '_> {
    /// A fault that has no outcome in the journal is left out.
    pub fn seeded(&self, wanted: &[&Candidate], catalogue: &Catalogue, plan: &Plan) -> Result<Run> {
        let (mut judged, mut unbuilt) = (Vec::new(), Vec::new());
        for Candidate { fault, .. } in wanted {
            let fault = fault.clone();
            match self.journal.outcome(&fault.id) {
                Some(Outcome::Judged(verdict)) => judged.push(Judged { fault, verdict }),
                Some(Outcome::DoesNotBuild(message)) => unbuilt.push(Unbuilt { fault, message }),
                None => {}
            }
        }
        let mut part = self.part(plan, catalogue);
        if part.kind == PartKind::Sample {
            part.gaps = wanted.len() - judged.len() - unbuilt.len();
        }
        let is_part = self.settings.shard != Shard::WHOLE
            || judged.len() < part.planned
            || part.estimated.is_some();
        let can_switch = self.original.language.can_instrument();
        Ok(Run {
            count: self.settings.choice.count,
            engine: if can_switch {
                self.settings.engine
            } else {
                Engine::Rewrite
            },
            first_kill: self.settings.first_kill,
            unbuilt,
            is_marked: catalogue.is_marked,
            unseeded: (!catalogue.is_marked).then(|| catalogue.unseeded_by(&plan.faults)),
            shares: plan.shares.clone(),
            population: part.estimated.unwrap_or(plan.population),
            part: is_part.then_some(part),
            oracle: Oracle::Seeded,
            sources: self
                .app
                .subject
                .texts_of(wanted.iter().map(|candidate| &candidate.fault))?,
            ..self.found(judged)
        })
    }

    /// `wanted` is in the order of judging.
    pub fn unfinished(&self, wanted: &[&Candidate], catalogue: &Catalogue) -> Result<Unfinished> {
        let plan = self
            .settings
            .choice
            .draw(catalogue, &self.journal.unbuildable());
        let mut part = self.part(&plan, catalogue);
        if part.kind == PartKind::Shard {
            part.kind = PartKind::Interrupted;
        }
        Ok(Unfinished {
            format: FORMAT,
            provenance: serde_json::json!(Provenance::new(&self.settings.choice)?),
            journal: self.journal.fingerprint.clone(),
            run: Run {
                faults: Vec::new(),
                ..self.seeded(wanted, catalogue, &plan)?
            },
            tests: self.original.baseline.kept.clone(),
            faults: wanted.iter().map(|own| own.fault.clone()).collect(),
            part,
        })
    }

    /// What the run is, if it does not judge all of its plan.
    fn part(&self, plan: &Plan, catalogue: &Catalogue) -> Part {
        Part {
            planned: plan.faults.len(),
            estimated: catalogue.estimated_population,
            gaps: 0,
            kind: match self.settings.time {
                Some(_) => PartKind::Sample,
                None if self.settings.shard == Shard::WHOLE => PartKind::Interrupted,
                None => PartKind::Shard,
            },
        }
    }

    /// For faults that were found rather than seeded. Their verdicts number the tests as the judge's
    /// pool does, with those that were set aside.
    pub fn found(&self, mut faults: Vec<Judged>) -> Run {
        let (
            subject,
            Original {
                language,
                pool,
                baseline,
            },
        ) = (&self.app.subject, self.original);
        faults
            .iter_mut()
            .for_each(|judged| judged.verdict.keep_only(&baseline.kept));
        let coverage = self.journal.coverage();
        let coverage =
            coverage.filter(|coverage| self.settings.with_coverage && coverage.fits(pool.len()));
        let pool = Pool {
            coverage: coverage.unwrap_or_default().of_tests(&baseline.kept),
            ..self.pool()
        };
        let toolchain = self
            .app
            .project
            .toolchain()
            .and_then(|text| text.lines().next());
        let scope = self.settings.choice.scope();
        Run {
            packages: self.settings.choice.options.rust.packages.clone(),
            digest: subject.digest.clone(),
            toolchain: toolchain.unwrap_or_default().to_owned(),
            set_aside: baseline.set_aside.clone(),
            metrics: language.metrics(),
            accepted: self.settings.accepted.clone(),
            folder: subject::in_repository(&subject.root),
            inputs: subject.descriptions(),
            unloaded: (self
                .journal
                .unloaded()
                .filter(|_| self.settings.with_coverage))
            .unwrap_or_default(),
            web: self.web(),
            ..Run::unseeded(
                subject.name.clone(),
                Oracle::Errors,
                pool.into(),
                faults,
                scope,
            )
        }
    }

    fn web(&self) -> Option<Web> {
        let (server, baseline) = (
            self.app.subject.config.server.as_ref()?,
            &self.original.baseline,
        );
        let (mut numbers, mut earlier, mut earlier_of) =
            (HashMap::new(), Vec::new(), BTreeMap::new());
        for &test in &baseline.kept {
            let responses = &baseline.expected[test].earlier;
            if !responses.is_empty() {
                let number = *numbers.entry(responses).or_insert_with(|| {
                    earlier.push(String::from_utf8_lossy(responses).into_owned());
                    earlier.len() - 1
                });
                earlier_of.insert(self.original.pool.test(test).name.clone(), number);
            }
        }
        let (reset_command, reset_request) = match &server.reset {
            Reset::Command(words) => (Some(words.clone()), None),
            Reset::Request(request) => (None, Some(request.clone())),
            Reset::Restart | Reset::Nothing => (None, None),
        };
        Some(Web {
            start: server.start.clone(),
            reset_command,
            reset_request,
            earlier,
            earlier_of,
        })
    }

    fn pool(&self) -> Pool {
        let (config, baseline) = (&self.app.subject.config, &self.original.baseline);
        let built = self.original.language.built_binary();
        let mut pool = Pool {
            masks: config
                .output
                .masks
                .iter()
                .map(ToString::to_string)
                .collect(),
            subtypes: config.output.subtypes.patterns().to_vec(),
            imports: self.original.language.imports(),
            binary: built.or(self.app.project.binary().map(str::to_owned)),
            ..Pool::default()
        };
        for unit in &config.units {
            let mut frames = unit.frames.clone();
            frames.frames.clear();
            pool.units.push(PoolUnit {
                name: unit.name.clone(),
                frames,
                action: Some(unit.action.clone()),
            });
        }
        let mut numbers = HashMap::new();
        for &test in &baseline.kept {
            let (case, expected) = (self.original.pool.test(test), &baseline.expected[test]);
            let output = case.row.map(|Row { unit, frame }| {
                pool.units[unit]
                    .frames
                    .frames
                    .push(config.units[unit].frames.frames[frame].clone());
                *numbers
                    .entry((expected.ending, &expected.output))
                    .or_insert_with(|| {
                        pool.outputs
                            .push(Output::new(expected.ending.describe(), &expected.output));
                        pool.outputs.len() - 1
                    })
            });
            pool.tests.push(Test {
                name: case.name.clone(),
                unit: case.unit.clone(),
                output,
            });
        }
        pool
    }
}
