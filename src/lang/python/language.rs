//! A working copy of a Python project.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::build::{Environment, PLAN_VARIABLE, Plan, Runtime};
use super::files::Files;
use super::grammar::PYTHON;
use super::interpreter::Interpreter;
use super::runners::{Calls, OwnTests, calls};
use super::sessions::Sessions;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::key::Encoded;
use crate::domain::parallel::lock;
use crate::domain::template::Piece;
use crate::domain::viability::Fits;
use crate::judge::{
    Attempt, BuildKey, DoesNotBuild, Instrumentation, Language, Outline, Planning, Runner, Runners,
    Schemata,
};
use crate::lang::parsed::Sources;
use crate::lang::{Need, TestFile};
use crate::os::files;
use crate::plan::{Catalogue, Filter};
use crate::runners::{self, Build};
use crate::store::Metrics;
use crate::subject::{Subject, Workdir};

/// Code with any of these can tell when its lines have moved.
const ASKS_FOR_LINES: [&str; 3] = ["lineno", "traceback", "inspect"];

pub struct Python<'s> {
    workdir: Workdir<'s>,
    runtime: Runtime<'s>,
    files: Arc<Files>,
    sources: Arc<Sources>,
    environment: Environment,
    sessions: Arc<Sessions<'s>>,
    /// Only the first copy has one.
    plan: Option<Plan>,
    is_instrumented: bool,
    /// The files that have been written since the last build.
    written: Mutex<BTreeSet<String>>,
    student: Option<Arc<Student>>,
}

/// The tests that take the place of the project's own.
pub struct Student {
    /// Of their scratch folder.
    pub name: String,
    /// By their paths from the subject's folder.
    pub files: Vec<TestFile>,
    /// Those of them that pytest is to collect.
    pub tests: Vec<String>,
}

impl Student {
    fn add_to(&self, workdir: &Workdir) -> Result<()> {
        let write = |file: &TestFile| files::write(&workdir.root().join(&file.path), &file.content);
        self.files.iter().try_for_each(write)
    }
}

fn new_workdir<'s>(
    subject: &'s Subject,
    student: Option<&Student>,
    name: &str,
) -> Result<Workdir<'s>> {
    let name = student.map_or(name.to_owned(), |own| format!("{}/{name}", own.name));
    Workdir::create(subject, &name, None)
}

impl<'s> Python<'s> {
    pub fn load(
        interpreter: &'s Interpreter,
        subject: &'s Subject,
        need: Need,
        student: Option<Student>,
        events: Events,
    ) -> Result<Python<'s>> {
        events.stage(format!("reading {}", subject.name), None);
        let workdir = new_workdir(subject, student.as_ref(), "original")?;
        let (runtime, files) = (
            Runtime::install(interpreter, &workdir)?,
            Files::under(&workdir.root()),
        );
        let names = Vec::from_iter(files.sources(&subject.config).cloned());
        let (mut texts, errors) = (Vec::new(), runtime.check(&workdir, &names, true)?);
        for (file, error) in names.iter().zip(errors) {
            match error.map_or_else(
                || subject.read(file).map_err(|error| error.to_string()),
                Err,
            ) {
                Ok(text) => texts.push((file.clone(), text)),
                Err(error) => events.notice(format!("{file} gets no fault: {error}")),
            }
        }
        let unreadable = names.len() - texts.len();
        let sources = Sources::survey(texts, unreadable, &PYTHON);
        let plan = (need == Need::Tests)
            .then(|| runtime.plan(&workdir, &sources))
            .transpose()?;
        let environment = runtime.environment(&workdir, &files)?;
        let settings = match (&student, calls(&subject.config.units)) {
            (Some(student), _) => {
                student.add_to(&workdir)?;
                json!({ "has_pytest": true, "files": student.tests, "is_student": true })
            }
            (None, Some(units)) => json!({ "units": units }),
            (None, None) => {
                json!({ "has_pytest": interpreter.has_pytest, "files": files.tests(interpreter.has_pytest) })
            }
        };
        let sessions = Sessions::new(
            &workdir,
            runtime.session(&workdir, environment.clone()),
            settings,
            plan.as_ref()
                .map(|plan| (plan.folder.clone(), plan.region_count())),
        );
        Ok(Python {
            workdir,
            runtime,
            files: files.into(),
            sources: sources.into(),
            environment,
            sessions: sessions.into(),
            plan,
            is_instrumented: false,
            written: Mutex::default(),
            student: student.map(Arc::new),
        })
    }
}

impl<'s> Build<'s> for Python<'s> {
    fn workdir(&self) -> &Workdir<'s> {
        &self.workdir
    }

    fn environment(&self) -> Environment {
        let plan = self.plan.iter().filter(|_| self.is_instrumented);
        let plan = plan.map(|plan| (PLAN_VARIABLE.into(), plan.folder.clone().into()));
        self.environment.iter().cloned().chain(plan).collect()
    }

    fn binary(&self) -> std::result::Result<String, &'static str> {
        Err("is in Python, where a command starts with `python`")
    }

    fn call_runner(&self, unit: usize, _: &[Piece]) -> Result<Attempt<Box<dyn Runner + 's>>> {
        Ok(Ok(Box::new(Calls {
            sessions: self.sessions.clone(),
            is_instrumented: self.is_instrumented,
            unit,
        })))
    }
}

impl<'s> Language<'s> for Python<'s> {
    fn root(&self) -> PathBuf {
        self.workdir.root()
    }

    fn read(&self, file: &str) -> Result<String> {
        self.workdir.subject.read(file)
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        lock(&self.written).insert(file.to_owned());
        self.workdir.write(file, text)
    }

    fn build(&mut self) -> Result<Attempt<()>> {
        let spec = self
            .runtime
            .session(&self.workdir, self.environment.clone());
        (self.sessions, self.plan) = (self.sessions.in_copy(&self.workdir, spec).into(), None);
        let written = std::mem::take(&mut *lock(&self.written)).into_iter();
        let written = Vec::from_iter(written.filter(|file| self.sources.position(file).is_some()));
        let mut errors = self
            .runtime
            .check(&self.workdir, &written, false)?
            .into_iter();
        Ok(errors
            .find_map(|error| error.map(DoesNotBuild))
            .map_or(Ok(()), Err))
    }

    fn runners(&mut self) -> Result<Attempt<Runners<'s>>> {
        let mut runners = runners::configured(self)??;
        if runners.is_empty() {
            runners.push(Box::new(OwnTests {
                sessions: self.sessions.clone(),
                is_instrumented: self.is_instrumented,
                interpreter: self.runtime.interpreter.executable.clone(),
                has_pytest: self.runtime.interpreter.has_pytest,
            }));
        }
        self.workdir.isolation.take_snapshot(std::iter::empty())?;
        Ok(Ok(runners::in_workdir(runners, self, false)))
    }

    fn copy(&self, name: &str) -> Result<Box<dyn Language<'s> + 's>> {
        let workdir = new_workdir(self.workdir.subject, self.student.as_deref(), name)?;
        (self.student.iter()).try_for_each(|own| own.add_to(&workdir))?;
        let environment = self.runtime.environment(&workdir, &self.files)?;
        let spec = self.runtime.session(&workdir, environment.clone());
        Ok(Box::new(Python {
            sessions: self.sessions.in_copy(&workdir, spec).into(),
            workdir,
            runtime: self.runtime.clone(),
            files: self.files.clone(),
            sources: self.sources.clone(),
            environment,
            plan: None,
            is_instrumented: false,
            written: Mutex::default(),
            student: self.student.clone(),
        }))
    }

    /// The interpreter and its packages are the project's toolchain, and nothing else bears on a build.
    fn build_key(&self) -> BuildKey {
        // An earlier release called every fault unreached that only such tests could reveal.
        let has_junit = self.workdir.subject.config.has_junit();
        BuildKey {
            options: Encoded(if has_junit { "junit" } else { "" }.into()),
            variables: Encoded(String::new()),
            lock_file: None,
            launch: Vec::new(),
            programs: Vec::new(),
        }
    }

    fn markers(&self, events: Events) -> Result<Vec<Fault>> {
        self.sources.markers(self.workdir.subject, events)
    }

    fn faults(
        &mut self,
        markers: Vec<Fault>,
        planning: Planning,
        _: &mut Fits,
    ) -> Result<Catalogue> {
        Ok(self.sources.catalogue(markers, planning))
    }

    fn known_faults(&mut self, faults: &[Fault]) -> Catalogue {
        self.sources
            .known(faults.iter().cloned(), &Filter::default())
    }

    fn equivalent(&mut self, faults: &[&Fault], _: Events) -> Result<HashSet<String>> {
        let mut faults = faults.to_vec();
        faults.retain(|fault| self.sources.position(&fault.place().file).is_some());
        self.runtime.equivalent(&self.workdir, &faults)
    }

    fn can_instrument(&self) -> bool {
        self.plan.is_some() && !self.sessions.is_plain() && !self.workdir.subject.config.has_junit()
    }

    fn instrument(&mut self, request: &Instrumentation) -> Result<Attempt<Schemata>> {
        let plan = self
            .plan
            .as_mut()
            .expect("only a copy with a plan is instrumented");
        self.is_instrumented = true;
        (self
            .runtime
            .instrument(&self.workdir, &self.sources, plan, request))
        .map(Ok)
    }

    fn restore(&mut self) -> Result<()> {
        self.is_instrumented = false;
        Ok(())
    }

    fn outline(&self) -> Option<Outline> {
        Some(self.sources.outline(&ASKS_FOR_LINES))
    }

    fn metrics(&self) -> Option<Metrics> {
        self.sources.metrics()
    }
}
