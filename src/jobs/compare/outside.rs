//! Tries tests from outside the pool on a run's faults. They get a copy of the subject and a journal
//! of their own, so that they cannot change what the pool finds.

use std::collections::HashMap;

use crate::domain::context::Context;
use crate::domain::error::Result;
use crate::domain::event::{Event, Events};
use crate::domain::fault::{Class, Fault};
use crate::domain::key::Encode;
use crate::domain::text::listed;
use crate::domain::verdict::SetAside;
use crate::domain::viability::Fits;
use crate::jobs::app::{App, find_tests};
use crate::jobs::choice::Origin;
use crate::jobs::keys::{self, Surroundings};
use crate::jobs::patches;
use crate::jobs::settings::Settings;
use crate::judge::{
    Authors, Cache, Ending, Judge, Language, Options, Original, Planning, TestCase, TestLimits,
};
use crate::lang::Need;
use crate::plan::{self, Candidate, Changes, Filter};
use crate::runners::rows;
use crate::store::{Compared, Judged, OutsideTest, Run, Store};
use crate::suites::model::Frames;

pub struct Outside<'a> {
    app: App,
    settings: &'a Settings,
    /// What its tests are called in messages, and the name of its store.
    label: &'static str,
    /// The name of each row, by its unit and frame.
    names: Vec<Vec<String>>,
}

impl<'a> Outside<'a> {
    /// `rows` has, for each of the subject's units, the name and values of each of its rows.
    pub fn of_rows(
        first: &App,
        settings: &'a Settings,
        rows: &[Vec<(String, Vec<String>)>],
    ) -> Result<Outside<'a>> {
        let mut app = settings.choice.open_to_plan(&context(first))?;
        // Its patterns are about the numbers of the pool's rows.
        app.subject.testing.skipped.clear();
        for (unit, rows) in app.subject.config.units.iter_mut().zip(rows) {
            let parameters = unit.frames.parameters.iter().map(|own| own.name.clone());
            unit.frames = Frames::of_parameters(parameters.collect::<Vec<_>>());
            (unit.frames).add_rows(
                rows.iter()
                    .map(|(_, values)| values.iter().map(String::as_str)),
            );
        }
        let names = |rows: &Vec<(String, _)>| rows.iter().map(|(name, _)| name.clone()).collect();
        Ok(Outside {
            app,
            settings,
            label: "outside-rows",
            names: rows.iter().map(names).collect(),
        })
    }

    pub fn of_own_tests(first: &App, settings: &'a Settings) -> Result<Outside<'a>> {
        // Markers and commands alone would not need the language, but its test framework does.
        let mut choice = settings.choice.clone();
        choice.origin = Some(Origin::Generated);
        let mut app = choice.open_to_plan(&context(first))?;
        (app.subject.config.units, app.subject.config.server) = (Vec::new(), None);
        Ok(Outside {
            app,
            settings,
            label: "own-tests",
            names: Vec::new(),
        })
    }

    pub fn test_names(&self, events: Events) -> Result<Vec<String>> {
        let workers = self.app.workers(1)?;
        let mut language = self.app.load(Need::Tests, events)?;
        let mut pool = find_tests(&mut *language, &workers, events)?;
        pool.add_deferred()?;
        Ok(pool.tests().map(|test| test.name.clone()).collect())
    }

    fn described(&self, test: &TestCase) -> OutsideTest {
        let (units, unit) = (&self.app.subject.config.units, test.unit.clone());
        let Some(row) = test.row else {
            let (name, values) = (test.name.clone(), Vec::new());
            return OutsideTest { name, unit, values };
        };
        let parameters = units[row.unit].frames.parameters.iter();
        let values = parameters.zip(rows::values(units, test));
        OutsideTest {
            name: self.names[row.unit][row.frame].clone(),
            values: values
                .map(|(own, value)| (own.name.clone(), value.into()))
                .collect(),
            unit,
        }
    }

    /// One for each of the run's faults. Their lines are planned again, since only that tells the switch
    /// engine which tests a fault can affect. One that is not found so gets a build of its own.
    fn candidates(&self, run: &Run, language: &mut dyn Language) -> Result<Vec<Candidate>> {
        let faults = || run.faults.iter().map(|judged| &judged.fault);
        let places = faults().filter(|own| !own.is_patch()).map(Fault::place);
        let mut lines = places.map(|place| (&*place.file, place.line)).peekable();
        let mut planned = HashMap::new();
        if lines.peek().is_some() {
            let filter = Filter {
                classes: Class::all().collect(),
                all_sites: true,
                changes: Some(Changes::of_lines(&self.app.subject.root, lines)),
                ..Filter::default()
            };
            let (jobs, events) = (self.settings.choice.jobs, Events::SILENT);
            let markers = run
                .is_marked
                .then(|| language.markers(events))
                .transpose()?;
            let planning = Planning {
                filter: &filter,
                jobs,
                events,
            };
            let catalogue =
                language.faults(markers.unwrap_or_default(), planning, &mut Fits::new())?;
            let all = catalogue
                .opportunities
                .into_iter()
                .flat_map(|site| site.faults);
            planned.extend(all.map(|own| (own.fault.id.clone(), own)));
        }
        let candidate = |fault: &Fault| match planned.remove(&fault.id) {
            _ if fault.is_patch() => patches::to_judge(fault),
            Some(own) if own.fault == *fault => own,
            _ => fault.clone().into(),
        };
        Ok(faults().map(candidate).collect())
    }

    /// Adds its tests to `compared`, with what they reveal.
    pub fn judge(
        &self,
        run: &Run,
        store: &Store,
        compared: &mut Compared,
        events: Events,
    ) -> Result<()> {
        let label = self.label.replace('-', " ");
        let events = Events(&|event| match event {
            Event::Stage { name, total } => events.stage(format!("{label}: {name}"), total),
            Event::Notice(text) => events.notice(format!("{label}: {text}")),
            Event::Advanced(steps) => events.advance(steps),
        });
        let (app, store) = (&self.app, store.inner(self.label)?);
        let workers = app.workers(self.settings.choice.jobs)?;
        let mut language = app.load(Need::Tests, events)?;
        let mut pool = find_tests(&mut *language, &workers, events)?;
        let usual = TestLimits::ON_THE_ORIGINAL;
        let time = app.subject.testing.timeout.unwrap_or(usual.time);
        pool.authors = Authors::Outsiders(TestLimits { time, ..usual });
        let mut original = Original::new(language, pool)?;
        original.add_deferred_tests()?;
        let tests = Vec::from_iter(original.pool.tests().map(|test| self.described(test)));
        // Other rows may have the same outputs on the original.
        let values = Vec::from_iter(tests.iter().map(|test| &test.values));
        let key = (keys::journal(app, self.settings, &original), values).encoded();
        let journal = store.journal(&Surroundings::of(app, &original).key(&key))?;
        original.resume(&journal.set_aside())?;
        let options = Options {
            engine: self.settings.engine,
            first_kill: false,
            with_coverage: false,
            is_marked: true,
            groups: &[],
        };
        let wanted = self.candidates(run, &mut *original.language)?;
        let mut in_order = Vec::from_iter(&wanted);
        plan::sort_by_place(&mut in_order);
        if !original.baseline.kept.is_empty() {
            Judge::new(&mut original, &journal, &Cache::default(), options)
                .judge_all(|_| in_order.clone())?;
        }
        store.prune_journals()?;

        let first = compared.outside.len();
        for (Judged { fault, .. }, candidate) in run.faults.iter().zip(&wanted) {
            let id = &fault.id;
            let revealing = compared.revealing.entry(id.clone()).or_default();
            match journal.verdict(&candidate.fault.id) {
                _ if original.baseline.kept.is_empty() => {}
                Some(verdict) => {
                    (verdict.revealing.iter()).for_each(|test| revealing.insert(first + test))
                }
                None => drop(compared.unbuilt.insert(id.clone())),
            }
        }
        let expected = tests.iter().zip(&original.baseline.expected);
        let unparsed = expected.filter(|(_, expected)| expected.ending == Ending::Unparsed);
        let unparsed = listed(unparsed.map(|(test, _)| format!("{:?}", test.values)), 1);
        if !unparsed.is_empty() {
            events.notice(format!(
                "a value does not parse as its parameter's type in {unparsed}"
            ));
        }
        for (case, test) in original.pool.tests().zip(&tests) {
            let aside = (original.baseline.set_aside.iter()).find(|own| own.test == case.name);
            compared.set_aside.extend(aside.map(|own| SetAside {
                test: test.name.clone(),
                reason: own.reason.clone(),
            }));
        }
        compared.outside.extend(tests);
        Ok(())
    }
}

fn context(app: &App) -> Context {
    Context {
        executable: app.subject.scratch.executable.clone(),
        cancellation: app.subject.supervisor().cancellation.clone(),
    }
}
