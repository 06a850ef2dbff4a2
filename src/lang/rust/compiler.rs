//! Calls of rustc that the real build made, repeated with other arguments, and its messages.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};

use super::tools::{output_stem, value_of};
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::os::{CommandSpec, Finished, Limits, Supervisor};
use crate::subject::{Tree, Workdir};

/// How cargo compiles one library or binary when it is not compiling its tests.
#[derive(Clone)]
pub struct Compilation {
    pub crate_name: String,
    pub is_library: bool,
    /// That of the files which the call wrote.
    stem: String,
    call: CommandSpec,
    /// The tree in which the call was made.
    tree: Tree,
    supervisor: Supervisor,
}

/// How far a check goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Macros are expanded.
    Expansion,
    Types,
    /// As `Types`, and other crates can then be checked against this one.
    Metadata,
}

#[derive(Debug, thiserror::Error)]
#[error("`{name}` does not build without its tests:\n{message}")]
struct NeedsItsTests {
    name: String,
    message: String,
}

impl Cause for NeedsItsTests {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

impl Compilation {
    /// The call without `--test`, since a crate may have been compiled only with its tests.
    pub fn from_call(call: &CommandSpec, workdir: &Workdir, crate_type: &str) -> Compilation {
        let mut plain = Compilation::as_called(call, workdir);
        let args = &mut plain.call.args;
        while let Some(at) = args.iter().position(|arg| arg == "--crate-type") {
            args.drain(at..args.len().min(at + 2));
        }
        args.retain(|arg| arg != "--test");
        args.extend(["--crate-type".into(), crate_type.into()]);
        Compilation {
            is_library: crate_type == "lib",
            ..plain
        }
    }

    /// The call as it was made, whether for a library, a test or a build script.
    pub fn as_called(call: &CommandSpec, workdir: &Workdir) -> Compilation {
        let crate_name = value_of(&call.args, "--crate-name").unwrap_or_default();
        let crate_name = crate_name.to_string_lossy().into_owned();
        let stem = output_stem(&call.args);
        let dropped = [
            "--emit=",
            "--json=",
            "--diagnostic-width=",
            "incremental=",
            "extra-filename=",
        ];
        let is_dropped = |arg: &OsString| {
            dropped
                .iter()
                .any(|start| arg.to_string_lossy().starts_with(start))
        };
        let (mut kept, mut args) = (Vec::new(), call.args.iter().peekable());
        while let Some(arg) = args.next() {
            if arg == "--out-dir" || (arg == "-C" && args.peek().is_some_and(|a| is_dropped(a))) {
                args.next();
            } else if !is_dropped(arg) {
                kept.push(arg.clone());
            }
        }
        let call = CommandSpec {
            args: kept,
            ..call.clone()
        };
        Compilation {
            crate_name,
            is_library: false,
            stem,
            call,
            tree: workdir.tree.clone(),
            supervisor: workdir.subject.supervisor().clone(),
        }
    }

    pub fn runs_at_build_time(&self) -> bool {
        self.crate_name.starts_with("build_script_") || self.is_proc_macro()
    }

    pub fn is_proc_macro(&self) -> bool {
        value_of(&self.call.args, "--crate-type").is_some_and(|kind| kind == "proc-macro")
    }

    pub fn is_test(&self) -> bool {
        self.call.args.iter().any(|arg| arg == "--test")
    }

    /// Whether both come from one call.
    pub fn is(&self, other: &Compilation) -> bool {
        self.stem == other.stem
    }

    pub fn has_root_of(&self, other: &Compilation) -> bool {
        let root = |own: &Compilation| {
            let mut args = own.call.args.iter();
            args.find(|arg| arg.as_encoded_bytes().ends_with(b".rs"))
                .map(|root| own.call.dir.join(root))
        };
        root(self) == root(other)
    }

    /// Whether it is given the other as a library.
    pub fn uses(&self, other: &Compilation) -> bool {
        (self.call.args.iter()).any(|arg| other.name_in(arg).is_some())
    }

    /// The name that this value of `--extern` gives to the crate, if it is about this one.
    fn name_in<'a>(&self, argument: &'a OsString) -> Option<&'a str> {
        let (name, path) = argument.to_str()?.split_once('=')?;
        let (file, ending) = path.rsplit_once("/lib")?.1.rsplit_once('.')?;
        (file == self.stem && matches!(ending, "rlib" | "rmeta")).then_some(name)
    }

    pub fn is_optimised(&self) -> bool {
        let mut levels = self
            .call
            .args
            .iter()
            .filter_map(|arg| arg.to_str()?.strip_prefix("opt-level="));
        levels.any(|level| level != "0")
    }

    /// The output of `rustc --print cfg` for this crate.
    pub fn cfg(&self) -> Result<String> {
        Ok(self.answer(&["--print=cfg".into()])?.stdout_text())
    }

    /// Every file that rustc reads for this crate.
    pub fn files(&self, scratch: &Path) -> Result<Vec<PathBuf>> {
        let list = scratch.join("files.d");
        self.answer(&[
            format!("--emit=dep-info={}", list.display()),
            "--cap-lints=allow".into(),
        ])?;
        let rules = fs::read_to_string(&list).at(&list)?;
        let files = rules.lines().filter_map(|line| line.strip_suffix(':'));
        Ok(files
            .map(|file| self.call.dir.join(file.replace("\\ ", " ")))
            .collect())
    }

    fn answer(&self, question: &[String]) -> Result<Finished> {
        let answer = self
            .supervisor
            .run(&self.call.clone().args(question), Limits::NONE)?;
        if answer.succeeded() {
            return Ok(answer);
        }
        let errors = errors_in(&answer.stderr_text(), &self.call.dir);

        Err(NeedsItsTests {
            name: self.crate_name.clone(),
            message: rendered(&errors),
        }
        .into())
    }

    /// Type-checks the copy of this crate in `tree`, and returns its errors; None if rustc gave no answer.
    /// Lints stay on only because one of them ends endless constant evaluation.
    pub fn check(&self, tree: &Tree, limits: Limits) -> Result<Option<Vec<CompileError>>> {
        self.check_against(tree, &[], Depth::Types, limits)
    }

    /// As [`Compilation::check`], but with the `checked` crates as `tree` had them at their last check.
    pub fn check_against(
        &self,
        tree: &Tree,
        checked: &[&Compilation],
        depth: Depth,
        limits: Limits,
    ) -> Result<Option<Vec<CompileError>>> {
        let folder = tree.top.join("checked");
        fs::create_dir_all(&folder).at(&folder)?;
        let metadata = |own: &Compilation| format!("{}/lib{}.rmeta", folder.display(), own.stem);
        let output = match depth {
            Depth::Expansion => format!("--emit=dep-info={}/files.d", folder.display()),
            Depth::Types | Depth::Metadata => format!("--emit=metadata={}", metadata(self)),
        };
        let mut check = self
            .call
            .clone()
            .args([&output, "-Awarnings", "--json=diagnostic-short"])
            // Long types are otherwise cut short.
            .args(["--diagnostic-width=100000"]);
        for &other in checked {
            for argument in &mut check.args {
                if let Some(name) = other.name_in(argument) {
                    *argument = format!("{name}={}", metadata(other)).into();
                }
            }
        }
        if !checked.is_empty() {
            check = check.args([format!("-Ldependency={}", folder.display())]);
        }
        let (mut finished, mut errors) = self.run_in(tree, check.clone(), limits)?;
        // A denied lint keeps the metadata from being written.
        if depth == Depth::Metadata && !errors.is_empty() && errors.iter().all(|own| own.is_lint) {
            (finished, errors) = self.run_in(tree, check.args(["--cap-lints=allow"]), limits)?;
        }
        let has_answered =
            finished.succeeded() || (finished.code() == Some(1) && !errors.is_empty());
        errors.retain(|error| !error.is_lint);
        Ok(has_answered.then_some(errors))
    }

    /// Writes the LLVM IR of the copy of this crate in `tree` to `output`, or returns its errors. The
    /// checks for overflow stay as the tests have them.
    pub fn emit(
        &self,
        tree: &Tree,
        is_optimised: bool,
        output: &Path,
    ) -> Result<std::result::Result<(), Vec<CompileError>>> {
        let has = |start: &str| {
            self.call
                .args
                .iter()
                .any(|arg| arg.to_string_lossy().starts_with(start))
        };
        let has_checks = !self.is_optimised() && !has("debug-assertions");
        let call = (self.call.clone())
            .args([format!("--emit=llvm-ir={}", output.display())])
            .args([
                "--cap-lints=allow",
                "--json=diagnostic-short",
                "-Ccodegen-units=1",
                "-Cdebuginfo=0",
            ])
            .args([if is_optimised {
                "-Copt-level=3"
            } else {
                "-Copt-level=0"
            }])
            .args([format!("--out-dir={}", tree.top.display())])
            .args(has_checks.then_some("-Cdebug-assertions=on"));
        let (has_succeeded, errors) = self
            .run_in(tree, call, Limits::NONE)
            .map(|(own, errors)| (own.succeeded(), errors))?;
        Ok(if has_succeeded { Ok(()) } else { Err(errors) })
    }

    fn run_in(
        &self,
        tree: &Tree,
        mut call: CommandSpec,
        limits: Limits,
    ) -> Result<(Finished, Vec<CompileError>)> {
        call.dir = tree.path_of(&self.tree.original_of(&self.call.dir).unwrap_or_default());
        let log = tree.top.join("messages.json");
        let finished = self.supervisor.run_logged(&call, &log, limits)?;
        Ok((
            finished,
            errors_in(&fs::read_to_string(&log).at(&log)?, &call.dir),
        ))
    }

    /// Compiles `source` as a program that can use what this crate can, as `tree` has built it.
    pub fn dependent(&self, tree: &Tree, source: &Path, output: &Path) -> CommandSpec {
        let mut spec = CommandSpec {
            args: Vec::new(),
            ..self.call.clone()
        };
        for pair in self.call.args.windows(2) {
            let value = pair[1].to_string_lossy().replace(
                &*self.tree.top.to_string_lossy(),
                &tree.top.to_string_lossy(),
            );
            let is_kept = match pair[0].to_str() {
                Some("-L" | "--target" | "--extern") => true,
                Some("-C") => ["link", "target-", "opt-level"]
                    .iter()
                    .any(|start| value.starts_with(start)),
                _ => false,
            };
            if is_kept {
                // A library is compiled against its dependencies' metadata alone.
                let linkable = value
                    .strip_suffix(".rmeta")
                    .map(|stem| format!("{stem}.rlib"));
                spec.args
                    .extend([pair[0].clone(), linkable.unwrap_or(value).into()]);
            }
        }
        spec.args([source.as_os_str(), "-o".as_ref(), output.as_os_str()])
    }

    /// The compiler itself, with only the choice of target.
    pub fn bare(&self) -> CommandSpec {
        let target =
            value_of(&self.call.args, "--target").map(|target| ["--target".as_ref(), target]);
        CommandSpec {
            args: Vec::new(),
            ..self.call.clone()
        }
        .args(target.into_iter().flatten())
    }
}

#[derive(Debug)]
pub struct CompileError {
    pub code: Option<String>,
    pub message: String,
    pub rendered: String,
    /// Files and byte offsets, the most telling first.
    pub places: Vec<(PathBuf, usize)>,
    is_lint: bool,
}

impl CompileError {
    /// Paths in the diagnostic are relative to `dir`.
    pub fn from_diagnostic(diagnostic: Diagnostic, dir: &Path) -> Option<CompileError> {
        let is_summary = diagnostic.message.starts_with("aborting due to");
        if !matches!(
            diagnostic.level,
            DiagnosticLevel::Error | DiagnosticLevel::Ice
        ) || is_summary
        {
            return None;
        }
        let mut spans: Vec<&DiagnosticSpan> = diagnostic.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        spans.extend(diagnostic.children.iter().flat_map(|child| &child.spans));
        let with_call_sites = |span| {
            std::iter::successors(Some(span), |s: &&DiagnosticSpan| {
                Some(&s.expansion.as_ref()?.span)
            })
        };
        let places = spans.into_iter().flat_map(with_call_sites);
        let places = places
            .map(|span| (dir.join(&span.file_name), span.byte_start as usize))
            .collect();
        let code = diagnostic.code.map(|code| code.code);
        Some(CompileError {
            is_lint: code
                .as_ref()
                .is_some_and(|code| !code.starts_with('E') && code != "long_running_const_eval"),
            code,
            places,
            rendered: diagnostic.rendered.unwrap_or_default(),
            message: diagnostic.message,
        })
    }
}

fn errors_in(json_lines: &str, dir: &Path) -> Vec<CompileError> {
    let diagnostics = json_lines
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok());
    diagnostics
        .filter_map(|diagnostic| CompileError::from_diagnostic(diagnostic, dir))
        .collect()
}

/// The first few errors, as the compiler prints them.
pub fn rendered(errors: &[CompileError]) -> String {
    let mut texts: Vec<&str> = errors
        .iter()
        .map(|error| error.rendered.trim_end())
        .collect();
    // A library is compiled twice, with and without its tests.
    let mut seen = std::collections::HashSet::new();
    texts.retain(|text| seen.insert(*text));
    texts[..texts.len().min(5)].join("\n\n")
}
