//! A working copy of a Java project.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::build::Build;
use super::build_tool::BuildTool;
use super::calls::Calls;
use super::compiler::joined;
use super::instrument::{Instrumenter, Switches};
use super::jdk::Jdk;
use super::jvms::Jvms;
use super::own_tests::{Known, OwnTests};
use super::rebuild::Rebuild;
use super::student::Student;
use super::{proofs, viability};
use crate::domain::action::Action;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::key::{Encode, Encoded};
use crate::domain::parallel::lock;
use crate::domain::template::Piece;
use crate::domain::viability::Fits;
use crate::judge::{
    Attempt, BuildKey, DoesNotBuild, Instrumentation, Language, Outline, Planning, Runner, Runners,
    Schemata, TestLimits,
};
use crate::lang::students::TIME_TO_LOAD;
use crate::operators::MAX_FAULTS_PER_SITE;
use crate::plan::{Candidate, Catalogue, Filter};
use crate::runners;
use crate::store::Metrics;
use crate::subject::{Subject, Workdir};

/// Code with any of these can tell when its lines have moved.
const ASKS_FOR_LINES: [&str; 3] = ["getLineNumber", "StackTrace", "StackWalker"];

pub struct Java<'s> {
    build: Arc<Build<'s>>,
    jvms: Arc<Jvms<'s>>,
    known: Arc<Known>,
    instrumenter: Arc<Mutex<Instrumenter>>,
    /// The tests that take the place of the project's own.
    student: Option<Arc<Student>>,
    /// Every copy but the first has one.
    rebuild: Option<Mutex<Rebuild>>,
}

impl<'s> Java<'s> {
    pub fn load(
        jdk: &'s Jdk,
        tool: &BuildTool,
        subject: &'s Subject,
        events: Events,
    ) -> Result<Java<'s>> {
        let build = Arc::new(Build::new(jdk, tool, subject, events)?);
        Ok(Java {
            jvms: Jvms::new(&build, &build.modules, &build.workdir, None).into(),
            build,
            known: Arc::default(),
            instrumenter: Arc::default(),
            student: None,
            rebuild: None,
        })
    }

    /// A copy with a student's tests. It has the probes from the start, which saves a JVM.
    pub fn of_student(
        build: &Arc<Build<'s>>,
        instrumenter: &Arc<Mutex<Instrumenter>>,
        student: Student,
    ) -> Result<Java<'s>> {
        let workdir = built_copy(build, Some(&student), "original")?;
        let jvms = Jvms::new(build, &student.modules, &workdir, Some(Switches::default()));
        lock(instrumenter).install(build, &jvms.modules)?;
        Ok(Java {
            build: build.clone(),
            jvms: jvms.into(),
            known: Arc::default(),
            instrumenter: instrumenter.clone(),
            student: Some(student.into()),
            rebuild: None,
        })
    }

    fn new_jvms(&self, workdir: &Workdir<'s>, switches: Option<Switches>) -> Arc<Jvms<'s>> {
        let modules = (self.student.as_ref()).map_or(&self.build.modules, |own| &own.modules);
        Jvms::new(&self.build, modules, workdir, switches).into()
    }

    fn subject(&self) -> &'s Subject {
        self.build.workdir.subject
    }

    /// Otherwise some tests are programs of their own, in which no fault can be switched on.
    fn runs_all_tests_itself(&self) -> bool {
        let config = &self.subject().config;
        config.test.is_none()
            && config
                .units
                .iter()
                .all(|unit| matches!(unit.action, Action::Call(_)))
    }

    fn class_path(&self) -> impl Iterator<Item = &PathBuf> {
        let modules = &self.jvms.modules;
        let of_sets = modules.sets.iter().flat_map(|set| &set.settings.path);
        modules
            .suites
            .iter()
            .flat_map(|suite| &suite.path)
            .chain(of_sets)
            .unique()
    }
}

fn built_copy<'s>(build: &Build<'s>, student: Option<&Student>, name: &str) -> Result<Workdir<'s>> {
    let subject = build.workdir.subject;
    let name = student.map_or(name.to_owned(), |own| format!("{}/{name}", own.name));
    let workdir = Workdir::create(subject, &name, None)?;
    for added in [&build.outputs]
        .into_iter()
        .chain(student.map(|own| &own.added))
    {
        subject.copy_folder(added, &workdir.tree.top, &|_| false)?;
    }
    Ok(workdir)
}

impl<'s> runners::Build<'s> for Java<'s> {
    fn workdir(&self) -> &Workdir<'s> {
        &self.jvms.workdir
    }

    fn environment(&self) -> Vec<(OsString, OsString)> {
        vec![("CLASSPATH".into(), joined(self.class_path()).into())]
    }

    fn binary(&self) -> std::result::Result<String, &'static str> {
        Err("is in Java, where a command starts with `java`")
    }

    fn call_runner(&self, unit: usize, _: &[Piece]) -> Result<Attempt<Box<dyn Runner + 's>>> {
        Ok(Ok(Box::new(Calls {
            jvms: self.jvms.clone(),
            unit,
        })))
    }
}

impl<'s> Language<'s> for Java<'s> {
    fn root(&self) -> PathBuf {
        self.jvms.workdir.root()
    }

    fn read(&self, file: &str) -> Result<String> {
        self.subject().read(file)
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        if let Some((rebuild, position)) =
            self.rebuild.as_ref().zip(self.build.sources.position(file))
        {
            lock(rebuild).note(&self.build, position, text);
        }
        self.jvms.workdir.write(file, text)
    }

    fn build(&mut self) -> Result<Attempt<()>> {
        self.jvms = self.new_jvms(&self.jvms.workdir, None);
        let run =
            |own| lock::<Rebuild>(own).run(&self.build, &self.jvms.workdir, &self.jvms.modules);
        self.rebuild.as_ref().map_or(Ok(Ok(())), run)
    }

    fn runners(&mut self) -> Result<Attempt<Runners<'s>>> {
        let mut runners = runners::configured(self)??;
        if runners.is_empty() {
            runners.push(Box::new(OwnTests {
                jvms: self.jvms.clone(),
                known: self.known.clone(),
                is_rebuilt: self.rebuild.is_some(),
                time_to_list: (self.student.as_ref())
                    .map_or(TestLimits::ON_THE_ORIGINAL.time, |_| TIME_TO_LOAD),
            }));
        }
        self.jvms
            .workdir
            .isolation
            .take_snapshot(std::iter::empty())?;
        Ok(Ok(runners::in_workdir(runners, self, false)))
    }

    fn copy(&self, name: &str) -> Result<Box<dyn Language<'s> + 's>> {
        let workdir = built_copy(&self.build, self.student.as_deref(), name)?;
        let has_only_calls =
            self.runs_all_tests_itself() && !self.subject().config.units.is_empty();
        Ok(Box::new(Java {
            jvms: self.new_jvms(&workdir, None),
            build: self.build.clone(),
            known: self.known.clone(),
            instrumenter: Arc::default(),
            student: self.student.clone(),
            rebuild: Some(Rebuild::new(has_only_calls).into()),
        }))
    }

    /// The build tool may find other libraries though no file of the project has changed.
    fn build_key(&self) -> BuildKey {
        let outside = self
            .class_path()
            .filter(|path| !path.starts_with(&self.subject().scratch.path));
        let stamp = |path: &PathBuf| {
            let found = path.metadata().ok();
            (
                path.as_path(),
                found.map(|own| (own.len(), own.modified().ok())),
            )
                .encoded()
        };
        BuildKey {
            options: Encoded(String::new()),
            variables: Encoded(String::new()),
            lock_file: Some(outside.map(stamp).collect::<String>().into()),
            launch: Vec::new(),
            programs: Vec::new(),
        }
    }

    fn markers(&self, events: Events) -> Result<Vec<Fault>> {
        self.subject()
            .markers(|file| self.build.sources.position(file).is_some(), events)
    }

    fn faults(
        &mut self,
        markers: Vec<Fault>,
        planning: Planning,
        fits: &mut Fits,
    ) -> Result<Catalogue> {
        for file in lock(&self.instrumenter).unprobed(&self.build)? {
            planning.events.notice(format!("{file} does not compile with seed's probes in it, perhaps since a method is near 64 KB. Each of its faults will be built on its own, which is slow, and it counts for no coverage"));
        }
        if !markers.is_empty() {
            return Ok(self
                .build
                .sources
                .known(markers.into_iter(), planning.filter));
        }
        let mut catalogue = self.build.sources.generate(planning);
        let sites = &mut catalogue.opportunities;
        let sample = (planning.filter.sample).and_then(|own| Some((own, own.draw(sites)?)));
        viability::keep_compiling(&self.build, &mut catalogue, fits, planning.events)?;
        if let Some((sample, share)) = sample {
            sample.thin(&mut catalogue, share, MAX_FAULTS_PER_SITE);
        }
        Ok(catalogue)
    }

    fn known_faults(&mut self, faults: &[Fault]) -> Catalogue {
        self.build
            .sources
            .known(faults.iter().cloned(), &Filter::default())
    }

    fn unbuildable(&self, faults: &[&Candidate], planning: Planning) -> Result<Vec<String>> {
        let refused = self.unevaluable(faults, planning.jobs)?;
        Ok(refused.into_iter().map(|(id, _)| id).collect())
    }

    fn unevaluable(&self, faults: &[&Candidate], _: usize) -> Result<Vec<(String, DoesNotBuild)>> {
        lock(&self.instrumenter).refused(&self.build, faults)
    }

    fn equivalent(&mut self, faults: &[&Fault], _: Events) -> Result<HashSet<String>> {
        proofs::equivalent(&self.build, faults)
    }

    fn can_instrument(&self) -> bool {
        self.rebuild.is_none() && self.runs_all_tests_itself()
    }

    fn instrument(&mut self, request: &Instrumentation) -> Result<Attempt<Schemata>> {
        let mut instrumenter = lock(&self.instrumenter);
        if self.jvms.switches.is_none() {
            instrumenter.install(&self.build, &self.jvms.modules)?;
        }
        let (mut schemata, switches) = instrumenter.schemata(&self.build, request)?;
        if let Some(student) = &self.student {
            for candidate in request.faults {
                if student.may_hold_copy_of(&self.build, &candidate.fault) {
                    schemata.slots.remove(&candidate.fault.id);
                }
            }
        }
        match &self.jvms.switches {
            Some(earlier) => *lock(earlier) = switches,
            // The old JVMs know the classes without probes.
            None => self.jvms = self.new_jvms(&self.jvms.workdir, Some(switches)),
        }
        Ok(Ok(schemata))
    }

    fn restore(&mut self) -> Result<()> {
        self.jvms = self.new_jvms(&self.jvms.workdir, None);
        let top = &self.jvms.workdir.tree.top;
        self.subject()
            .copy_folder(&self.build.outputs, top, &|path| path.is_symlink())
    }

    fn outline(&self) -> Option<Outline> {
        Some(self.build.sources.outline(&ASKS_FOR_LINES))
    }

    fn imports(&self) -> String {
        self.build.imports.clone()
    }

    fn metrics(&self) -> Option<Metrics> {
        self.build.sources.metrics()
    }
}
