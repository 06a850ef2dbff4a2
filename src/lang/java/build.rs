//! A project as its build tool has built it once, with all that is known of its sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::build_tool::BuildTool;
use super::compiler::{Compiler, Diagnostic, Job, Settings};
use super::driver;
use super::grammar::JAVA;
use super::jdk::Jdk;
use super::modules::{Modules, TestSuite};
use super::structure::Structure;
use super::weave::Weaver;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::parallel::lock;
use crate::lang::parsed::Sources;
use crate::os::{control, files};
use crate::subject::{Subject, Workdir};
use crate::suggest;

const SERVER: [&str; 10] = [
    "Probes",
    "Channel",
    "Loader",
    "Batch",
    "Framework",
    "Globals",
    "Statics",
    "Values",
    "Calls",
    "Server",
];

pub struct Build<'s> {
    pub jdk: &'s Jdk,
    /// The first working copy, to which every path here belongs.
    pub workdir: Workdir<'s>,
    pub compiler: Compiler,
    pub modules: Modules,
    pub sources: Sources,
    /// One for each of the sources.
    pub files: Vec<File>,
    /// See [`driver::imports`].
    pub imports: String,
    /// The folders of the runtime's classes: the one on the class path, and all the others.
    pub boot: PathBuf,
    pub runtime: PathBuf,
    /// Holds what the build has added to the working copy.
    pub outputs: PathBuf,
    /// By suite: see [`Build::frameworks`].
    frameworks: Mutex<HashMap<usize, Vec<String>>>,
}

pub struct File {
    pub path: PathBuf,
    /// The position of its set of sources.
    pub set: usize,
    pub structure: Structure,
    pub first_region: usize,
    /// For each of its bodies, the entry of its function.
    pub entries: Vec<Option<usize>>,
}

impl<'s> Build<'s> {
    pub fn new(
        jdk: &'s Jdk,
        tool: &BuildTool,
        subject: &'s Subject,
        events: Events,
    ) -> Result<Build<'s>> {
        events.stage(format!("building {}", subject.name), None);
        let (workdir, compiler) = (
            Workdir::create(subject, "original", None)?,
            Compiler::start(jdk, subject)?,
        );
        let (boot, runtime) = (
            workdir.fresh_folder("boot")?,
            workdir.fresh_folder("runtime")?,
        );
        compiler.compile_runtime("Java", &["Boot"], Settings::default(), &boot)?;
        compiler.compile_runtime("Java", &SERVER, Settings::default(), &runtime)?;
        if subject
            .config
            .units
            .iter()
            .any(|unit| unit.name == suggest::UNIT)
        {
            compiler.compile_runtime(
                "Java",
                &["Operations", "Programs"],
                Settings::default(),
                &runtime,
            )?;
        }
        let mut modules = tool.build(&workdir, jdk, &compiler)?;
        events.stage(format!("reading {}", subject.name), None);
        let (sources, files) = survey(&workdir, &modules, events);
        let imports = driver::imports(
            &subject.config.units,
            files.iter().map(|file| &file.structure),
        );
        driver::add(&mut modules, &imports, &workdir, &compiler, &runtime)?;
        let build = Build {
            imports,
            outputs: workdir.fresh_folder("outputs")?,
            jdk,
            workdir,
            compiler,
            modules,
            sources,
            files,
            boot,
            runtime,
            frameworks: Mutex::default(),
        };

        let top = &build.workdir.tree.top;
        let is_the_users = |path: &Path| {
            let own = subject
                .pristine
                .top
                .join(path.strip_prefix(top).unwrap_or(path));
            own.symlink_metadata().is_ok_and(|found| !found.is_dir())
        };
        subject.copy_folder(top, &build.outputs, &is_the_users)?;
        Ok(build)
    }

    pub fn region_count(&self) -> usize {
        self.files
            .last()
            .map_or(0, |last| last.first_region + last.structure.regions.len())
    }

    /// Where the classes for a suite's frameworks are.
    pub fn framework_folder(&self, suite: usize) -> PathBuf {
        (self.workdir.folder.join("frameworks")).join(suite.to_string())
    }

    /// Those that the suite of this number has: the runtime's class for any other does not compile.
    pub fn frameworks(&self, number: usize, suite: &TestSuite) -> Result<Vec<String>> {
        let (mut known, mut found) = (lock(&self.frameworks), Vec::<String>::new());
        if let Some(found) = known.get(&number) {
            return Ok(found.clone());
        }
        let settings = Settings {
            path: [&suite.path[..], std::slice::from_ref(&self.runtime)].concat(),
            flags: vec!["-proc:none".into()],
            ..Settings::default()
        };
        // JUnit 4 runs the tests of 3.
        let mut due = Vec::from_iter(suite.frameworks.iter().rev().map(String::as_str));
        while let Some(name) = due.pop() {
            let classes = [name]
                .into_iter()
                .chain((name == "Junit5").then_some("PlainTests"));
            let jobs = classes.map(|class| {
                (
                    self.compiler.file(&format!("{class}.java")),
                    self.framework_folder(number),
                )
            });
            let errors = self.compiler.compile(&settings, &Vec::from_iter(jobs))?;
            found.extend(errors.is_empty().then(|| name.to_owned()));
            due.extend((name == "Junit4" && !errors.is_empty()).then_some("Junit3"));
        }
        known.insert(number, found.clone());
        Ok(found)
    }

    pub fn weaver(&self, file: usize) -> Weaver<'_> {
        let File {
            structure, entries, ..
        } = &self.files[file];
        Weaver {
            text: &self.sources.files[file].text,
            structure,
            entries,
        }
    }

    /// Those of a set of sources, for text that may have probes.
    pub fn settings(&self, set: usize) -> Settings {
        let mut settings = self.modules.sets[set].settings.clone();
        settings.path.push(self.runtime.clone());
        settings
    }

    /// Writes another text for a source, to be compiled into `output`.
    pub fn job(&self, file: usize, text: &str, output: PathBuf) -> Result<Job> {
        let path = self
            .workdir
            .folder
            .join("woven")
            .join(&self.sources.files[file].file);
        files::write(&path, text).map(|()| (path, output))
    }

    /// Compiles those that can be, and returns the errors of each.
    pub fn compile_each(&self, settings: &Settings, jobs: &[Job]) -> Result<Vec<Vec<Diagnostic>>> {
        let mut errors = Vec::from_iter(jobs.iter().map(|_| Vec::new()));
        let mut due = vec![Vec::from_iter(0..jobs.len())];
        while let Some(mut chosen) = due.pop() {
            let found = self.compiler.compile(
                settings,
                &Vec::from_iter(chosen.iter().map(|&at| jobs[at].clone())),
            )?;
            if chosen.len() > 1 && found.iter().any(|error| error.job.is_none()) {
                due.extend([chosen.split_off(chosen.len() / 2), chosen]);
            } else if !found.is_empty() {
                for error in found {
                    errors[chosen[error.job.unwrap_or(0)]].push(error);
                }
                chosen.retain(|&at| errors[at].is_empty());
                due.push(chosen);
            }
        }
        Ok(errors)
    }
}

/// What the build has generated is not among the user's files, and gets no fault.
fn survey(workdir: &Workdir, modules: &Modules, events: Events) -> (Sources, Vec<File>) {
    let (subject, root) = (workdir.subject, workdir.root());
    let mut chosen = std::collections::BTreeMap::new();
    for (number, set) in modules
        .sets
        .iter()
        .enumerate()
        .filter(|(_, set)| !set.is_test)
    {
        for name in set
            .files
            .iter()
            .filter_map(|path| path.strip_prefix(&root).ok()?.to_str())
        {
            if subject.config.admits(name) && subject.file_in(&subject.pristine, name).is_file() {
                chosen.entry(name).or_insert(number);
            }
        }
    }
    let mut texts = Vec::new();
    for name in chosen.keys() {
        match subject.read(name) {
            Ok(text) => texts.push((name.to_string(), text)),
            Err(error) => events.notice(format!("{name} gets no fault: {error}")),
        }
    }
    let unreadable = chosen.len() - texts.len();
    let sources = Sources::survey(texts, unreadable, &JAVA);
    let (mut files, mut first_region, mut numbers) = (Vec::new(), 0, 0..);
    for source in &sources.files {
        let structure = Structure::of(&source.as_read);
        let mut entries = vec![None; structure.bodies.len()];
        for (function, number) in source.functions().zip(&mut numbers) {
            let end = function.body.end - 1;
            if let Some(body) = structure.body_around(&(end..end)) {
                entries[body] = Some(control::entry(number));
            }
        }
        let regions = structure.regions.len();
        files.push(File {
            path: root.join(&source.file),
            set: chosen[&*source.file],
            structure,
            first_region,
            entries,
        });
        first_region += regions;
    }
    (sources, files)
}
