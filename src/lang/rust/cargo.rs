//! Cargo's builds in one working copy.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use cargo_metadata::{Artifact, Message, Package, TargetKind};
use itertools::Itertools;

use super::compiler::{self, Compilation, CompileError};
use super::options::LOCK_FILE;
use super::project::CargoProject;
use super::target_folder::{self, TARGET};
use super::tools;
use crate::domain::error::{At, Result};
use crate::os::{CommandSpec, End, Finished, Limits, files};
use crate::subject::{Subject, Tree, Workdir, resolved};

/// Its clones are the same working copy.
#[derive(Clone)]
pub struct Cargo<'s> {
    pub project: &'s CargoProject,
    pub workdir: Workdir<'s>,
    /// Added to the environment of every build; empty unless the copy is instrumented.
    pub env: Vec<(&'static str, PathBuf)>,
    /// It is a copy for building again and again.
    pub is_incremental: bool,
    /// While it has a fault that runs inside the compiler, the limits of anything that compiles.
    pub macro_limits: Option<Limits>,
    /// What rustdoc last printed in it.
    pub doctest_report: Arc<Mutex<String>>,
}

#[derive(Default)]
pub struct Built {
    pub artifacts: Vec<Artifact>,
    pub time: Duration,
    pub peak_memory: u64,
}

/// A build that failed for a reason in the source.
pub struct Broken {
    pub errors: Vec<CompileError>,
    /// With the user's paths.
    pub message: String,
    /// What was built before it failed.
    pub artifacts: Vec<Artifact>,
    pub end: End,
}

impl<'s> Cargo<'s> {
    pub fn create(
        project: &'s CargoProject,
        subject: &'s Subject,
        name: &str,
    ) -> Result<Cargo<'s>> {
        tools::install(subject)?;
        Ok(Cargo {
            project,
            workdir: Workdir::create(
                subject,
                name,
                Some(target_folder::of(&project.workspace_root)),
            )?,
            env: Vec::new(),
            is_incremental: false,
            macro_limits: None,
            doctest_report: Arc::default(),
        })
    }

    /// A fresh copy for building again and again, which starts with this one's dependencies.
    pub fn for_rebuilds(&self, name: &str) -> Result<Cargo<'s>> {
        let subject = self.workdir.subject;
        let mut copy = Cargo::create(self.project, subject, name)?;
        (copy.is_incremental, copy.workdir.build_limits) = (true, self.workdir.build_limits);
        // Executables of workspace members are large, and are built again in any case.
        let is_own = |path: &Path| {
            path.extension().is_none()
                && path.is_file()
                && path.parent().is_some_and(|p| p.ends_with("deps"))
        };
        subject.copy_folder(&self.target(), &copy.target(), &is_own)?;
        let lock_file = self.workspace().join(LOCK_FILE);
        fs::copy(&lock_file, copy.workspace().join(LOCK_FILE)).at(lock_file)?;
        // The copied build may be an instrumented one, which cargo must not take for up to date.
        for target in self
            .project
            .seeded
            .iter()
            .flat_map(|package| &package.targets)
        {
            let root = copy.workdir.tree.path_of(target.src_path.as_std_path());
            // A manifest may name an example that was left out of the package.
            if let Ok(file) = fs::File::options().append(true).open(&root) {
                file.set_modified(SystemTime::now()).at(&root)?;
            }
        }
        Ok(copy)
    }

    pub fn workspace(&self) -> PathBuf {
        self.workdir.tree.path_of(&self.project.workspace_root)
    }

    pub fn target(&self) -> PathBuf {
        self.workspace().join(TARGET)
    }

    /// The name by which tables know a file in a tree, if it is one of the subject's sources.
    pub fn name_of(&self, tree: &Tree, path: &Path) -> Option<String> {
        let original = tree.original_of(&path.canonicalize().ok()?)?;
        let workspace = &self.project.workspace_root;
        if !original.starts_with(workspace) || original.starts_with(workspace.join(TARGET)) {
            return None;
        }
        let name = original.strip_prefix(&self.workdir.subject.root).ok()?;
        Some(name.to_str()?.to_owned())
    }

    /// Cargo, with a runner that records in `records` how each test would be started, and starts none.
    pub fn command(&self, command: &str, packages: &[Package], records: &Path) -> CommandSpec {
        let tools = tools::folder(self.workdir.subject);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let target = self
            .project
            .config
            .target
            .to_uppercase()
            .replace(['-', '.'], "_");
        self.with_build_settings(CommandSpec::new("cargo", self.workdir.root()), records)
            .args([command, "--color=never"])
            .args(self.project.choose(packages))
            // Cargo splits this variable at blanks, so the runner goes by its bare name.
            .env(format!("CARGO_TARGET_{target}_RUNNER"), tools::RUNNER)
            .env("PATH", [tools.as_os_str(), &path].join(":".as_ref()))
    }

    /// The words that cargo would put before one of the target's executables.
    pub fn runner(&self) -> Vec<OsString> {
        let mut words = self.project.config.runner.clone();
        if let Some(program) = words.first_mut() {
            *program = self.in_copy(Path::new(program)).into();
        }
        words
    }

    pub fn through_runner(&self, spec: CommandSpec) -> CommandSpec {
        spec.started_by(&self.runner())
    }

    /// This copy's own version of a program, if it has one.
    fn in_copy(&self, program: &Path) -> PathBuf {
        let own = self.workdir.tree.path_of(&resolved(program));
        if program.is_absolute() && own.exists() {
            own
        } else {
            program.to_owned()
        }
    }

    pub fn is_instrumented(&self) -> bool {
        !self.env.is_empty()
    }

    /// Lets a cargo that a test starts build this copy even while it is instrumented.
    pub fn env_of_tests(&self) -> Vec<(OsString, OsString)> {
        let Some((_, runtime)) = self.env.iter().find(|(name, _)| *name == tools::RUNTIME) else {
            return Vec::new();
        };
        let folders = self
            .project
            .seeded
            .iter()
            .filter_map(|package| package.manifest_path.parent());
        let folders = folders.map(|folder| self.workdir.tree.path_of(folder.as_std_path()));
        let wrapper = tools::folder(self.workdir.subject).join(tools::LINKER);
        vec![
            ("RUSTC_WRAPPER".into(), wrapper.into()),
            (tools::RUNTIME.into(), runtime.into()),
            (
                tools::INSTRUMENTED.into(),
                std::env::join_paths(folders).unwrap_or_default(),
            ),
        ]
    }

    /// One of the user's commands. Any cargo that it starts finds this copy's build.
    pub fn users_command(&self, words: &[String]) -> CommandSpec {
        let spec = CommandSpec::new(&words[0], self.workdir.root()).args(&words[1..]);
        self.with_build_settings(spec, &self.compilation_records())
    }

    /// The target folder. Cargo reads braces in this setting as a template, so a path that has any is
    /// given from the subject's folder.
    fn build_dir(&self) -> PathBuf {
        let target = self.target();
        if !target.to_string_lossy().contains(['{', '}']) {
            return target;
        }
        let (root, workspace) = (self.workdir.root(), self.workspace());
        let up = root.ancestors().take_while(|above| *above != workspace);
        up.map(|_| "..").chain([TARGET]).collect()
    }

    fn compilation_records(&self) -> PathBuf {
        self.workdir.folder.join("compilations")
    }

    fn with_build_settings(&self, spec: CommandSpec, records: &Path) -> CommandSpec {
        let wrapper = tools::folder(self.workdir.subject).join(tools::COMPILER);
        let mut cargo = spec
            .env("CARGO_TARGET_DIR", self.target())
            .env("CARGO_BUILD_BUILD_DIR", self.build_dir())
            .env(
                "CARGO_INCREMENTAL",
                if self.is_incremental { "1" } else { "0" },
            )
            .env("CARGO_PROFILE_RELEASE_LTO", "off")
            .env("RUSTC_WORKSPACE_WRAPPER", wrapper)
            .env(tools::KILLED, self.workdir.killed_file())
            .env(tools::RECORDS, records);
        if let Some(own) = &self.project.config.workspace_wrapper {
            cargo = cargo.env(tools::OWN_WRAPPER, self.in_copy(own));
        }
        for profile in ["DEV", "TEST", "RELEASE"] {
            cargo = cargo.env(format!("CARGO_PROFILE_{profile}_DEBUG"), "0");
        }
        // Tests always unwind, and a call's panic must be told from a crash.
        for profile in ["DEV", "RELEASE"] {
            cargo = cargo.env(format!("CARGO_PROFILE_{profile}_PANIC"), "unwind");
        }
        if let Some(profile) = self.project.options.profile() {
            for (key, value) in [("DEBUG", "0"), ("LTO", "off"), ("PANIC", "unwind")] {
                cargo = cargo.env(format!("CARGO_PROFILE_{profile}_{key}"), value);
            }
        }
        self.env
            .iter()
            .fold(cargo, |cargo, (name, value)| cargo.env(name, value))
    }

    fn build_command(&self) -> CommandSpec {
        let (project, records) = (self.project, self.compilation_records());
        let cargo = if self.workdir.subject.config.units.is_empty() {
            self.command("test", &project.tested, &records)
                .args(["--no-run", "--no-fail-fast"])
                .args(project.chosen_targets())
        } else {
            self.command("build", &project.seeded, &records)
        };
        cargo.args(["--message-format=json"])
    }

    /// Builds whatever the pool runs, doctests aside.
    pub fn build(&self) -> Result<std::result::Result<Built, Broken>> {
        let workdir = &self.workdir;
        files::recreate_folder(&self.compilation_records())?;
        let finished = self.run_build(&self.build_command())?;
        let (artifacts, errors) = self.messages(&finished);
        if finished.succeeded() {
            return Ok(Ok(Built {
                artifacts,
                time: finished.time,
                peak_memory: finished.peak_memory,
            }));
        }
        let message = match finished.end {
            End::OutOfTime => Workdir::BUILD_TIMED_OUT.to_owned(),
            _ if errors.is_empty() => finished.stderr_text(),
            _ => compiler::rendered(&errors),
        };

        let message = workdir.in_users_paths(&message);
        Ok(Err(Broken {
            errors,
            message,
            artifacts,
            end: finished.end,
        }))
    }

    /// Builds each test executable that can be built, where `cargo test` stops at the first that cannot.
    pub fn build_remaining_tests(&self) -> Result<Built> {
        let project = self.project;
        let is_profile =
            |flag: &String| matches!(&**flag, "--release" | "-r") || flag.starts_with("--profile");
        let has_profile = project.choose(&[]).iter().any(is_profile);
        let command = self
            .command("build", &project.tested, &self.compilation_records())
            .args(["--keep-going", "--message-format=json"])
            .args((!has_profile).then_some("--profile=test"))
            .args(project.chosen_targets().pad_using(1, |_| "--tests".into()));
        let (artifacts, _) = self.messages(&self.run_build(&command)?);
        Ok(Built {
            artifacts,
            ..Built::default()
        })
    }

    fn run_build(&self, command: &CommandSpec) -> Result<Finished> {
        let blames_source = |finished: &Finished| {
            let (_, errors) = self.messages(finished);
            finished.end == End::OutOfMemory || errors.iter().any(|error| !error.places.is_empty())
        };
        let workdir = Workdir {
            build_limits: self.macro_limits.unwrap_or(self.workdir.build_limits),
            ..self.workdir.clone()
        };
        workdir.run_build(command, blames_source)
    }

    fn messages(&self, finished: &Finished) -> (Vec<Artifact>, Vec<CompileError>) {
        let (mut artifacts, mut errors) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(&finished.stdout[..]).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(sent) => errors.extend(CompileError::from_diagnostic(
                    sent.message,
                    &self.workspace(),
                )),
                _ => {}
            }
        }
        (artifacts, errors)
    }

    /// A build with no fault in the copy.
    pub fn build_original(&self) -> Result<Built> {
        self.build()?
            .map_err(|broken| self.workdir.original_does_not_build(broken.message))
    }

    /// Every call of rustc that the last build made for the workspace.
    pub fn calls(&self) -> Result<Vec<CommandSpec>> {
        tools::read_records(&self.compilation_records(), &self.build_command())
    }

    /// How those calls compiled the libraries, the binaries and then the proc macros of the seeded packages.
    pub fn compilations(&self, calls: &[CommandSpec]) -> Vec<Compilation> {
        let targets = self
            .project
            .seeded
            .iter()
            .flat_map(|package| &package.targets);
        let mut found = Vec::new();
        for target in targets {
            let crate_type = match target.kind[0] {
                TargetKind::Bin => "bin",
                TargetKind::ProcMacro => "proc-macro",
                TargetKind::Lib
                | TargetKind::RLib
                | TargetKind::DyLib
                | TargetKind::CDyLib
                | TargetKind::StaticLib => "lib",
                _ => continue,
            };
            let root = self.workdir.tree.path_of(target.src_path.as_std_path());
            let own = calls
                .iter()
                .filter(|call| call.args.iter().any(|arg| call.dir.join(arg) == root));
            // The same crate may be compiled for tests, and for build scripts, with other features.
            let has = |call: &CommandSpec, start: &str| {
                call.args
                    .iter()
                    .filter(|a| a.to_string_lossy().starts_with(start))
                    .count()
            };
            let plainest = own.max_by_key(|call| (has(call, "--test") == 0, has(call, "feature=")));
            found.extend(
                plainest.map(|call| Compilation::from_call(call, &self.workdir, crate_type)),
            );
        }
        found.sort_by_key(|own| (own.is_proc_macro(), !own.is_library));
        found
    }
}
