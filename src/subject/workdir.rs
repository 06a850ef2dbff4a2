//! A working copy of the subject, and cargo's builds in it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cargo_metadata::{Artifact, Message, Package, TargetKind};

use super::Subject;
use super::tree::{self, Tree};
use crate::domain::error::{At, Error, Result};
use crate::lang::rust::compiler::{Compilation, CompileError};
use crate::lang::rust::{compiler, tools};
use crate::os::{CommandSpec, End, Limits};

/// Build output goes where cargo would put it, since tests look for it there.
pub const TARGET: &str = "target";

pub struct Workdir<'s> {
    pub subject: &'s Subject,
    /// For files that are no part of the copy.
    pub folder: PathBuf,
    pub tree: Tree,
    /// Added to the environment of every build.
    pub env: Vec<(&'static str, PathBuf)>,
    pub time_limit: Duration,
    is_incremental: bool,
}

#[derive(Default)]
pub struct Built {
    pub artifacts: Vec<Artifact>,
    pub time: Duration,
}

/// A build that failed for a reason in the source.
pub struct Broken {
    pub errors: Vec<CompileError>,
    pub message: String,
}

impl<'s> Workdir<'s> {
    pub fn create(subject: &'s Subject, name: &str) -> Result<Workdir<'s>> {
        let folder = subject.scratch.folder(name)?;
        Ok(Workdir {
            subject,
            tree: subject.pristine.copy_to(folder.join("tree"))?,
            folder,
            env: Vec::new(),
            time_limit: Duration::MAX,
            is_incremental: false,
        })
    }

    /// A fresh copy for building again and again, which starts with this one's dependencies.
    pub fn for_rebuilds(&self, name: &str) -> Result<Workdir<'s>> {
        let mut workdir = Workdir::create(self.subject, name)?;
        (workdir.is_incremental, workdir.time_limit) = (true, self.time_limit);
        if !self.subject.project.is_cargo() {
            // Built now, so that each fault's build has only its own files to do.
            return workdir.build_unseeded().map(|_| workdir);
        }
        // Executables of workspace members are large, and are built again in any case.
        let is_own = |path: &Path| {
            path.extension().is_none()
                && path.is_file()
                && path.parent().is_some_and(|p| p.ends_with("deps"))
        };
        tree::copy_folder(&self.target(), &workdir.target(), &is_own)?;
        fs::copy(self.lock_file(), workdir.lock_file()).at(self.lock_file())?;
        // The copied build may be an instrumented one, which cargo must not take for up to date.
        for target in self
            .subject
            .project
            .seeded
            .iter()
            .flat_map(|package| &package.targets)
        {
            let root = workdir.tree.path_of(target.src_path.as_std_path());
            // A manifest may name an example that was left out of the package.
            if let Ok(file) = fs::File::options().append(true).open(&root) {
                file.set_modified(SystemTime::now()).at(&root)?;
            }
        }
        Ok(workdir)
    }

    pub fn root(&self) -> PathBuf {
        self.tree.path_of(&self.subject.root)
    }

    fn workspace(&self) -> PathBuf {
        self.tree.path_of(&self.subject.project.workspace_root)
    }

    pub fn target(&self) -> PathBuf {
        self.workspace().join(TARGET)
    }

    /// Cargo writes one here if the subject has none.
    pub fn lock_file(&self) -> PathBuf {
        self.workspace().join("Cargo.lock")
    }

    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        let path = self.subject.file_in(&self.tree, file);
        let before = fs::metadata(&path)
            .and_then(|found| found.modified())
            .at(&path)?;
        self.subject.write(&self.tree, file, text)?;
        if self.subject.project.is_cargo() {
            return Ok(());
        }
        // Some tools, Python among them, tell versions of a file apart by whole seconds.
        let later = SystemTime::now().max(before + Duration::from_secs(1));
        fs::File::open(&path)
            .and_then(|file| file.set_modified(later))
            .at(&path)
    }

    /// An empty folder of this name.
    pub fn fresh_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        crate::os::reaper::remove(&folder);
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(folder)
    }

    /// Cargo, with a runner that records how each test would be started and starts none.
    pub fn cargo(&self, command: &str, packages: &[Package], records: &Path) -> CommandSpec {
        let project = &self.subject.project;
        let tools = self.subject.scratch.path.join("tools");
        let path = std::env::var_os("PATH").unwrap_or_default();
        let host = project.host().to_uppercase().replace(['-', '.'], "_");
        self.with_build_settings(CommandSpec::new("cargo", self.root()), records)
            .args([command, "--color=never"])
            .args(project.selection(packages))
            // Cargo splits this variable at blanks, so the runner goes by its bare name.
            .env(format!("CARGO_TARGET_{host}_RUNNER"), tools::RUNNER)
            .env("PATH", [tools.as_os_str(), &path].join(":".as_ref()))
    }

    /// One of the user's commands. Any cargo that it starts finds this workdir's build.
    pub fn command(&self, words: &[String]) -> CommandSpec {
        let launch = CommandSpec::new(&words[0], self.root()).args(&words[1..]);
        if self.subject.project.is_cargo() {
            self.with_build_settings(launch, &self.folder.join("compilations"))
        } else {
            launch
        }
    }

    fn with_build_settings(&self, launch: CommandSpec, records: &Path) -> CommandSpec {
        let wrapper = self
            .subject
            .scratch
            .path
            .join("tools")
            .join(tools::COMPILER);
        let mut cargo = launch
            .env("CARGO_TARGET_DIR", self.target())
            .env("CARGO_BUILD_BUILD_DIR", self.target())
            .env(
                "CARGO_INCREMENTAL",
                if self.is_incremental { "1" } else { "0" },
            )
            .env("CARGO_PROFILE_RELEASE_LTO", "off")
            .env("RUSTC_WORKSPACE_WRAPPER", wrapper)
            .env(tools::RECORDS, records);
        for profile in ["DEV", "TEST", "RELEASE"] {
            cargo = cargo.env(format!("CARGO_PROFILE_{profile}_DEBUG"), "0");
        }
        // Tests always unwind, and a call's panic must be told from a crash.
        for profile in ["DEV", "RELEASE"] {
            cargo = cargo.env(format!("CARGO_PROFILE_{profile}_PANIC"), "unwind");
        }
        self.env
            .iter()
            .fold(cargo, |cargo, (name, value)| cargo.env(name, value))
    }

    fn build_command(&self) -> CommandSpec {
        let (project, records) = (&self.subject.project, self.folder.join("compilations"));
        let cargo = if self.subject.config.units.is_empty() {
            self.cargo("test", &project.tested, &records)
                .args(["--no-run", "--no-fail-fast"])
                .args(project.chosen_targets())
        } else {
            self.cargo("build", &project.seeded, &records)
        };
        cargo.args(["--message-format=json"])
    }

    /// Builds whatever the pool runs, doctests aside.
    pub fn build(&self) -> Result<std::result::Result<Built, Broken>> {
        let is_cargo = self.subject.project.is_cargo();
        let command = match &self.subject.config.build {
            Some(words) => self.command(words),
            None if is_cargo => self.build_command(),
            None => return Ok(Ok(Built::default())),
        };
        self.fresh_folder("compilations")?;
        let finished = command.run(Limits {
            time: self.time_limit,
            ..Limits::NONE
        })?;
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
        if finished.succeeded() {
            return Ok(Ok(Built {
                artifacts,
                time: finished.time,
            }));
        }
        let message = match (finished.end, errors.is_empty()) {
            (End::OutOfTime, _) => "the build did not finish in time".to_owned(),
            _ if !is_cargo => finished.stdout_text() + &finished.stderr_text(),
            (_, true) => finished.stderr_text(),
            (_, false) => compiler::rendered(&errors),
        };
        self.rule_out_the_machine(&message)?;
        Ok(Err(Broken { errors, message }))
    }

    /// A full disk or a killed compiler says nothing about the source.
    pub fn rule_out_the_machine(&self, message: &str) -> Result<()> {
        let signs = [
            "No space left on device",
            "Disk quota exceeded",
            "SIGKILL",
            "SIGTERM",
            "SIGBUS",
            "SIGXFSZ",
        ];
        match signs.iter().find(|sign| message.contains(*sign)) {
            Some(sign) => {
                let kind = if sign.starts_with("SIG") {
                    ErrorKind::Other
                } else {
                    ErrorKind::StorageFull
                };
                Err(io::Error::new(kind, format!("a build failed: {sign}")))
                    .at(&self.subject.scratch.path)
            }
            None => Ok(()),
        }
    }

    pub fn build_unseeded(&self) -> Result<Built> {
        self.build()?.map_err(|broken| {
            let (name, message) = (&self.subject.name, self.in_users_paths(&broken.message));
            Error::Subject(format!(
                "{name} does not build, with no fault in it. Mend this first:\n\n{message}"
            ))
        })
    }

    /// Rewrites paths in this copy to the ones that the user knows.
    pub fn in_users_paths(&self, text: &str) -> String {
        text.replace(&*self.tree.top.to_string_lossy(), "")
    }

    /// Every call of rustc that the last build made for the workspace.
    pub fn calls(&self) -> Result<Vec<CommandSpec>> {
        tools::read_records(&self.folder.join("compilations"), &self.build_command())
    }

    /// How those calls compiled the libraries, then the binaries, of the seeded packages.
    pub fn compilations(&self, calls: &[CommandSpec]) -> Vec<Compilation> {
        let targets = self
            .subject
            .project
            .seeded
            .iter()
            .flat_map(|package| &package.targets);
        let mut found = Vec::new();
        for target in targets {
            let is_library = match target.kind[0] {
                TargetKind::Bin => false,
                TargetKind::Lib
                | TargetKind::RLib
                | TargetKind::DyLib
                | TargetKind::CDyLib
                | TargetKind::StaticLib => true,
                _ => continue,
            };
            let root = self.tree.path_of(target.src_path.as_std_path());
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
            found.extend(plainest.map(|call| Compilation::from_call(call, &self.tree, is_library)));
        }
        found.sort_by_key(|compilation| !compilation.is_library);
        found
    }
}
