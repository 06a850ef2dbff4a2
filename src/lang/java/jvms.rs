//! The JVMs of one build of a working copy. Each worker keeps one for each module that it has lately tested.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::build::Build;
use super::compiler::joined;
use super::instrument::Switches;
use super::jdk::ONE_COLLECTOR;
use super::jvm::{Answer, Jvm, Loading, Request};
use super::modules::Modules;
use crate::domain::error::{At, COPY_ADVICE, Cause, Error, ErrorKind, Result};
use crate::domain::parallel::lock;
use crate::judge::Worker;
use crate::os::{files, protocol};
use crate::subject::Workdir;

const MOST_FOR_A_WORKER: usize = 6;
/// A project's own flags come later, and so win. The copies of a body make some methods huge.
const FLAGS: [&str; 6] = [
    "-Xms192m",
    "-Xmx2g",
    "-XX:MetaspaceSize=128m",
    "-XX:ReservedCodeCacheSize=128m",
    "-XX:-DontCompileHugeMethods",
    "-XX:-CreateCoredumpOnCrash",
];

pub struct Jvms<'s> {
    pub build: Arc<Build<'s>>,
    pub workdir: Workdir<'s>,
    pub modules: Modules,
    /// None unless the classes have probes.
    pub switches: Option<Mutex<Switches>>,
    /// By worker, those used last at the end, each with the position of its suite.
    idle: Mutex<HashMap<usize, Vec<(usize, Jvm)>>>,
}

#[derive(Debug, thiserror::Error)]
#[error("a JVM for the tests of {name} ends before it runs one:\n\n{said}\n\n{COPY_ADVICE}")]
struct DoesNotStart {
    name: String,
    said: String,
}

impl Cause for DoesNotStart {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl<'s> Jvms<'s> {
    /// The paths of `modules` are those of the first working copy.
    pub fn new(
        build: &Arc<Build<'s>>,
        modules: &Modules,
        workdir: &Workdir<'s>,
        switches: Option<Switches>,
    ) -> Jvms<'s> {
        Jvms {
            modules: modules.moved(&build.workdir.tree.top, &workdir.tree.top),
            build: build.clone(),
            workdir: workdir.clone(),
            switches: switches.map(Mutex::new),
            idle: Mutex::default(),
        }
    }

    pub fn does_not_start(&self, said: &str) -> Error {
        let said = self.workdir.in_users_paths(said.trim());
        DoesNotStart {
            name: self.workdir.subject.name.clone(),
            said,
        }
        .into()
    }

    pub fn start(&self, worker: &Worker, suite: usize) -> Result<Jvm> {
        let (build, own) = (&self.build, &self.modules.suites[suite]);
        let chooses_collector = own
            .flags
            .iter()
            .any(|flag| flag.starts_with("-XX:+Use") && flag.ends_with("GC"));
        let frameworks = build.framework_folder(suite);
        std::fs::create_dir_all(&frameworks).at(&frameworks)?;
        // A class path may be longer than one argument can be.
        let path = joined(own.path.iter().chain([&build.boot]).unique())
            .replace('\\', "\\\\")
            .replace('"', "\\\"");
        let file = |ending: &str| {
            self.workdir
                .folder
                .join(format!("jvm{}-{suite}.{ending}", worker.number))
        };
        files::write(&file("arguments"), format!("-cp \"{path}\""))?;
        let mut spec = (build.jdk.java(&own.folder))
            .args(FLAGS)
            .args((!chooses_collector).then_some(ONE_COLLECTOR))
            .args([
                format!("-Djava.io.tmpdir={}", worker.temporary.display()),
                format!("-Dseed.regions={}", build.region_count()),
                format!("-Dseed.entries={}", protocol::ENTRIES),
            ])
            .args(&own.flags)
            .args(&worker.testing.arguments)
            .args([
                format!("@{}", file("arguments").display()),
                "seed_runtime.Boot".into(),
            ])
            .args([&build.runtime, &frameworks])
            .env("TMPDIR", &worker.temporary);
        spec.env.extend(
            (own.variables.iter().map(|(name, value)| (name, value)))
                .chain(
                    worker
                        .testing
                        .variables
                        .iter()
                        .map(|(name, value)| (name, value)),
                )
                .map(|(name, value)| (name.into(), value.into())),
        );
        Jvm::start(worker, &spec, &file("log"))?.map_err(|said| self.does_not_start(&said))
    }

    /// The worker's own for a suite, or else a new one.
    pub fn take(&self, worker: &Worker, suite: usize) -> Result<Jvm> {
        let idle = lock(&self.idle).get_mut(&worker.number).and_then(|own| {
            let at = own.iter().position(|(known, _)| *known == suite)?;
            Some(own.remove(at).1)
        });
        idle.map_or_else(|| self.start(worker, suite), Ok)
    }

    pub fn keep(&self, worker: &Worker, suite: usize, jvm: Jvm) {
        let mut idle = lock(&self.idle);
        let own = idle.entry(worker.number).or_default();
        own.push((suite, jvm));
        own.drain(..own.len().saturating_sub(MOST_FOR_A_WORKER));
    }

    /// The folders of a fault's classes that are on a suite's class path, as a class path.
    pub fn overlay(&self, suite: usize, slot: u32) -> String {
        let switches = self.switches.as_ref().map(lock);
        let overlay = switches
            .iter()
            .flat_map(|own| own.overlays.get(&slot))
            .flatten();
        let is_used = |set: usize| {
            self.modules.suites[suite]
                .path
                .contains(&self.modules.sets[set].output)
        };
        joined(
            overlay
                .filter(|(set, _)| is_used(*set))
                .map(|(_, folder)| folder),
        )
    }

    /// Runs the request that `request` makes for a JVM. That in `held` has the class loader of the last
    /// request, and is left there if it can be used again.
    pub fn run<'r>(
        &self,
        worker: &Worker,
        suite: usize,
        held: &mut Option<Jvm>,
        request: impl Fn(&Jvm, Loading) -> Request<'r>,
        loading: Loading,
    ) -> Result<Answer> {
        // An idle JVM may have ended, or may retire.
        for _ in 0..3 {
            let (mut jvm, loading) = match (held.take(), loading) {
                (Some(jvm), loading) => (jvm, loading),
                (None, Loading::System) => (self.start(worker, suite)?, loading),
                (None, _) => (self.take(worker, suite)?, Loading::New),
            };
            let request = request(&jvm, loading);
            let mut answer = jvm.run(worker, &request)?;
            match (answer.is_gone, answer.is_spoilt) {
                (false, false) => *held = Some(jvm),
                (false, true) if loading != Loading::System => self.keep(worker, suite, jvm),
                _ => {}
            }
            if answer.has_begun {
                self.add_class_regions(&mut answer);
                return Ok(answer);
            }
        }
        Err(self.does_not_start("it gives no reason"))
    }

    fn add_class_regions(&self, answer: &mut Answer) {
        let Some(switches) = self.switches.as_ref().map(lock) else {
            return;
        };
        let outermost = answer
            .classes
            .iter()
            .flat_map(|class| [class, class.split('$').next().unwrap_or(class)]);
        let regions = Vec::from_iter(
            outermost
                .filter_map(|class| switches.regions_of_class.get(class))
                .flatten()
                .unique(),
        );
        for seen in answer.seen.iter_mut().flatten() {
            seen.trace.regions.extend(regions.iter().copied());
        }
    }
}
