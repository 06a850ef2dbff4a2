//! A working copy of a C project.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::build::Build;
use super::checker::Checker;
use super::compiler::{DATABASE, StandIns};
use super::ctest::CTest;
use super::instrument::{self, Fallbacks};
use super::program::Program;
use super::{proofs, viability};
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::key::{Encode, Encoded};
use crate::domain::parallel::{self, lock};
use crate::domain::template::Piece;
use crate::domain::viability::Fits;
use crate::judge::{
    Attempt, BuildKey, DoesNotBuild, Instrumentation, Language, Planning, Runner, Runners, Schemata,
};
use crate::operators::MAX_FAULTS_PER_SITE;
use crate::plan::{Candidate, Catalogue, Filter};
use crate::runners;
use crate::store::Metrics;
use crate::subject::{Subject, Workdir};

pub struct C<'s> {
    build: Build<'s>,
    pub program: Arc<Program>,
    /// For each source.
    fallbacks: Vec<Fallbacks>,
    /// The files that have been written since the last build that succeeded.
    changed: Mutex<BTreeSet<String>>,
}

#[derive(Debug, thiserror::Error)]
enum CError {
    #[error(
        "the build of {name} compiled no C file of its folder, as far as seed can see. It must start the compiler by its name, as `cc` or `gcc`, or else the folder needs a {DATABASE}"
    )]
    NothingCompiled { name: String },
    #[error(
        "{name} has no tests for CTest; give seed.toml a `test` command, such as `test = [\"make\", \"check\"]`, or a `[[unit]]` with a `command`"
    )]
    NoTests { name: String },
}

impl Cause for CError {}

impl<'s> C<'s> {
    pub fn load(subject: &'s Subject, events: Events) -> Result<C<'s>> {
        events.stage(format!("building {}", subject.name), None);
        let (build, compilations) =
            Build::first(subject, "original", StandIns::install(subject)?.into())?;
        if compilations.is_empty() {
            let name = subject.name.clone();
            return Err(CError::NothingCompiled { name }.into());
        }
        let program = Program::discover(&build.workdir, compilations, events)?;
        Ok(C::new(build, program.into()))
    }

    fn new(build: Build<'s>, program: Arc<Program>) -> C<'s> {
        C {
            fallbacks: program.files.iter().map(|_| Fallbacks::default()).collect(),
            changed: Mutex::default(),
            build,
            program,
        }
    }

    fn subject(&self) -> &'s Subject {
        self.build.workdir.subject
    }

    fn checkers(&self, count: usize) -> Result<Vec<Checker<'_>>> {
        Checker::all(&self.build.workdir, &self.program, count)
    }

    /// A marker that no operator would propose may change what a name means, so it is rebuilt.
    fn known(&self, faults: impl Iterator<Item = Fault>, filter: &Filter) -> Catalogue {
        let sources = &self.program.sources;
        let mut catalogue = sources.known(faults, filter);
        for own in catalogue
            .opportunities
            .iter_mut()
            .flat_map(|site| &mut site.faults)
        {
            let edit = &own.fault.place().edit;
            own.run_time = own
                .run_time
                .filter(|at| sources.is_proposed(at.body.0, edit));
        }
        catalogue
    }

    /// Leaves each site its first few proposals that compile.
    fn keep_compiling(&mut self, catalogue: &mut Catalogue, planning: Planning) -> Result<()> {
        let proposals = catalogue.opportunities.iter().flat_map(|site| &site.faults);
        let proposals = proposals.filter_map(|own| {
            Some((
                own.run_time?.body.0,
                (&*own.fault.id, &own.fault.place().edit),
            ))
        });
        let by_file = Vec::from_iter(proposals.into_group_map());
        (planning.events).stage("checking which faults compile", Some(by_file.len()));
        let checkers = self.checkers(planning.jobs.min(by_file.len()))?;
        let answers = parallel::map(&checkers, &by_file, |checker, (file, proposals)| {
            viability::ask(checker, *file, proposals).inspect(|_| planning.events.advance(1))
        })?;
        let mut failing = HashSet::new();
        for ((file, _), (ids, fallbacks)) in by_file.iter().zip(answers) {
            failing.extend(ids.into_iter().map(str::to_owned));
            self.fallbacks[*file] = fallbacks;
        }
        catalogue.opportunities.retain_mut(|site| {
            site.faults.retain(|own| !failing.contains(&own.fault.id));
            site.faults.truncate(MAX_FAULTS_PER_SITE);
            !site.faults.is_empty()
        });
        Ok(())
    }
}

impl<'s> runners::Build<'s> for C<'s> {
    fn workdir(&self) -> &Workdir<'s> {
        &self.build.workdir
    }

    /// A test may compile the subject, as `make check` does.
    fn environment(&self) -> Vec<(OsString, OsString)> {
        self.build.with_faults()
    }

    fn binary(&self) -> std::result::Result<String, &'static str> {
        Err("is in C, where a command names its program by its path, as in `./app`")
    }

    fn call_runner(&self, _: usize, _: &[Piece]) -> Result<Attempt<Box<dyn Runner + 's>>> {
        unreachable!("a `call` is refused when the project is found")
    }
}

impl<'s> Language<'s> for C<'s> {
    fn root(&self) -> PathBuf {
        self.build.workdir.root()
    }

    fn read(&self, file: &str) -> Result<String> {
        self.subject().read(file)
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        lock(&self.changed).insert(file.to_owned());
        self.build.workdir.write(file, text)
    }

    fn build(&mut self) -> Result<Attempt<()>> {
        let mut changed = lock(&self.changed);
        let built = self.build.again(&self.program.affected_by(&changed))?;
        Ok(built.map(|()| changed.clear()))
    }

    fn runners(&mut self) -> Result<Attempt<Runners<'s>>> {
        let (mut runners, workdir) = (runners::configured(self)??, &self.build.workdir);
        if runners.is_empty() {
            let name = self.subject().name.clone();
            let tests = CTest::find(workdir, &self.build.with_faults())?;
            runners.push(Box::new(tests.ok_or(CError::NoTests { name })?));
        }
        workdir.isolation.take_snapshot(std::iter::empty())?;
        Ok(Ok(runners::in_workdir(
            runners,
            self,
            !self.build.env.is_empty(),
        )))
    }

    fn copy(&self, name: &str) -> Result<Box<dyn Language<'s> + 's>> {
        let (mut build, _) = Build::first(self.subject(), name, self.build.stand_ins.clone())?;
        // Where the runtime has been linked, a rebuilt program gets it too, only to be forked.
        if !self.build.env.is_empty()
            && self.subject().supervisor().platform.has_runtime_speed_ups()
        {
            build.env = [&self.build.env[..], &[("SEED_FORKS", "1".into())]].concat();
        }
        Ok(Box::new(C::new(build, self.program.clone())))
    }

    /// A copy is first built in full.
    fn builds_worth_a_copy(&self) -> usize {
        4
    }

    fn build_key(&self) -> BuildKey {
        let flags = self
            .program
            .compilations
            .iter()
            .map(|own| own.flags.clone());
        let linking = ["LDFLAGS", "LDLIBS", "LD_LIBRARY_PATH"].map(std::env::var_os);
        BuildKey {
            options: Encoded(Vec::from_iter(flags).encoded()),
            variables: Encoded(Vec::from(linking).encoded()),
            lock_file: None,
            launch: Vec::new(),
            programs: Vec::new(),
        }
    }

    fn markers(&self, events: Events) -> Result<Vec<Fault>> {
        // A `test` command may compile more than the build does.
        let has_command = self.subject().config.test.is_some();
        let is_compiled = |file: &str| has_command || self.program.readers(file).next().is_some();
        self.subject().markers(is_compiled, events)
    }

    fn faults(
        &mut self,
        markers: Vec<Fault>,
        planning: Planning,
        _: &mut Fits,
    ) -> Result<Catalogue> {
        if !markers.is_empty() {
            return Ok(self.known(markers.into_iter(), planning.filter));
        }
        let mut catalogue = self.program.sources.generate(planning);
        self.keep_compiling(&mut catalogue, planning)?;
        Ok(catalogue)
    }

    fn known_faults(&mut self, faults: &[Fault]) -> Catalogue {
        self.known(faults.iter().cloned(), &Filter::default())
    }

    /// What a header defines, a test in C++ may use; and a `test` command may compile anything.
    fn unchanged(&self, faults: &[&Candidate]) -> Result<HashSet<String>> {
        let is_private = |own: &&Fault| {
            self.subject().config.test.is_none()
                && own.class.is_some()
                && own.place().file.ends_with(".c")
        };
        let faults = Vec::from_iter(faults.iter().map(|own| &own.fault).filter(is_private));
        proofs::unused(
            &self.checkers(parallel::processors().min(faults.len()))?,
            &faults,
        )
    }

    fn equivalent(&mut self, faults: &[&Fault], _: Events) -> Result<HashSet<String>> {
        proofs::equivalent(
            &self.checkers(parallel::processors().min(faults.len()))?,
            faults,
        )
    }

    /// The runtime is linked by the compiler's stand-in.
    fn can_instrument(&self) -> bool {
        self.build.shows_calls && !self.subject().config.has_junit()
    }

    fn instrument(&mut self, request: &Instrumentation) -> Result<Attempt<Schemata>> {
        instrument::build(&mut self.build, &self.program, &mut self.fallbacks, request)
    }

    fn restore(&mut self) -> Result<()> {
        self.build.env.clear();
        let mut sources = self.program.sources.files.iter();
        sources.try_for_each(|own| self.write(&own.file, &own.text))?;
        let built = self.build()?;
        built.map_err(|DoesNotBuild(message)| self.build.workdir.original_does_not_build(message))
    }

    fn metrics(&self) -> Option<Metrics> {
        self.program.sources.metrics()
    }
}
