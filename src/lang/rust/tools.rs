//! `seed` as cargo's compiler wrapper and test runner, which is how it learns what the real
//! build does without changing the subject's manifest or flags.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::domain::error::{At, Result};
use crate::os::{self, CommandSpec};
use crate::subject::Subject;

// The names under which `seed` is each tool. The last is described in `benchmarks`.
pub const COMPILER: &str = "seed-rustc";
pub const RUNNER: &str = "seed-runner";
pub const LINKER: &str = "seed-link-runtime";
pub const STUBBER: &str = "seed-stubber";

/// The folder in which the wrapper and the runner record their calls.
pub const RECORDS: &str = "SEED_RECORDS";
/// The runtime library to link; set for instrumented builds.
pub const RUNTIME: &str = "SEED_RUNTIME";
/// Test executables that hold no tests, and so need not be built again; a list like `PATH`.
pub const IDLE: &str = "SEED_IDLE";
/// The folders of the instrumented packages; a list like `PATH`.
pub const INSTRUMENTED: &str = "SEED_INSTRUMENTED";
/// The file that the wrapper creates if rustc is killed.
pub const KILLED: &str = "SEED_KILLED";
/// The project's own `build.rustc-workspace-wrapper`, whose place ours takes.
pub const OWN_WRAPPER: &str = "SEED_OWN_WRAPPER";
/// The file that the output of `cargo test --doc` goes to.
pub const DOCTEST_LOG: &str = "SEED_DOCTEST_LOG";

/// Holds a link to `seed` under the name of each tool.
pub fn folder(subject: &Subject) -> PathBuf {
    subject.scratch.path.join("tools")
}

pub fn install(subject: &Subject) -> Result<()> {
    let folder = folder(subject);
    if folder.exists() {
        return Ok(());
    }
    fs::create_dir(&folder).at(&folder)?;
    let link = |name| std::os::unix::fs::symlink(&subject.scratch.executable, folder.join(name));
    [COMPILER, RUNNER, LINKER, STUBBER]
        .into_iter()
        .try_for_each(link)
        .at(&folder)
}

/// Records a call of rustc on a workspace member, then makes it with lints capped.
pub fn wrap_compiler(command: &[OsString]) -> io::Result<()> {
    let (rustc, args) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut compile = match std::env::var_os(OWN_WRAPPER) {
        Some(wrapper) => wrapped(&wrapper, command),
        None => wrapped(rustc, args),
    };
    // Cargo and build scripts also ask questions of rustc; those pass through.
    if let Some(out_dir) = value_of(args, "--out-dir")
        && args.iter().any(|arg| arg == "--error-format=json")
    {
        let output = Path::new(out_dir).join(output_stem(args));
        let idle = std::env::var_os(IDLE).unwrap_or_default();
        if std::env::split_paths(&idle).any(|path| path == output) && output.exists() {
            return Ok(());
        }
        record(rustc, args, |_| Ok(()))?;
        compile.args(capped_lints(args));
        compile.args(few_codegen_units(args));
        if let Some(runtime) = std::env::var_os(RUNTIME).map(PathBuf::from) {
            // Crates and doctests that depend on this one look for its dependencies beside it.
            let beside = Path::new(out_dir).join(runtime.file_name().unwrap_or_default());
            let _ = fs::hard_link(&runtime, beside);
            compile.arg("--extern").arg(extern_runtime(&runtime));
        }
    }
    let status = compile.status()?;
    if let Some(file) = std::env::var_os(KILLED).filter(|_| os::is_kill(status)) {
        fs::write(file, "")?;
    }
    match status.code() {
        Some(code) => std::process::exit(code),
        None => Err(io::Error::other(format!("rustc ended with {status}"))),
    }
}

fn wrapped(program: &OsStr, args: &[OsString]) -> Command {
    let mut command = Command::new(program);
    command.args(args);
    command
}

fn capped_lints(args: &[OsString]) -> Option<&'static str> {
    let is_capped = args
        .iter()
        .any(|arg| arg.to_string_lossy().starts_with("--cap-lints"));
    (!is_capped).then_some("--cap-lints=allow")
}

/// An incremental build is otherwise cut into 256 units, which makes the first a third dearer.
fn few_codegen_units(args: &[OsString]) -> Option<&'static str> {
    let has = |option| {
        args.iter()
            .any(|arg| arg.to_string_lossy().contains(option))
    };
    (has("incremental=") && !has("codegen-units=")).then_some("-Ccodegen-units=16")
}

/// The wrapper for a cargo that a test starts, as trybuild does. That compiles the instrumented sources
/// again, so they need the runtime; what it builds then obeys the same switch as the test.
pub fn link_runtime(command: &[OsString]) -> io::Result<()> {
    let (rustc, args) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut compile = wrapped(rustc, args);
    let [runtime, packages, package] = [RUNTIME, INSTRUMENTED, "CARGO_MANIFEST_DIR"]
        .map(|name| PathBuf::from(std::env::var_os(name).unwrap_or_default()));
    if let Some(folder) = runtime
        .parent()
        .filter(|_| value_of(args, "--out-dir").is_some())
    {
        compile
            .arg("-L")
            .arg([OsStr::new("dependency"), folder.as_os_str()].join("=".as_ref()));
        let package = package.canonicalize().unwrap_or(package);
        if std::env::split_paths(&packages).any(|own| own == package) {
            compile
                .args(capped_lints(args))
                .arg("--extern")
                .arg(extern_runtime(&runtime));
        }
    }
    Err(compile.exec())
}

pub fn extern_runtime(library: &Path) -> OsString {
    [OsStr::new("__seed="), library.as_os_str()]
        .into_iter()
        .collect()
}

/// Records how cargo would start a test executable, and does not start it.
pub fn capture_test(command: &[OsString]) -> io::Result<()> {
    let nothing = OsString::new();
    let (program, args) = command.split_first().unwrap_or((&nothing, &[]));
    let Some(log) = std::env::var_os(DOCTEST_LOG) else {
        return record(program, args, |_| Ok(())).map(drop);
    };
    // A merged doctest executable calls us back, with no arguments, for each test in it.
    let kept = record(program, args, |record| {
        if program.is_empty() {
            Ok(())
        } else {
            fs::copy(program, record.with_extension("exe")).map(drop)
        }
    })?;
    // The test's name has just been written to the log, so this lands beside it.
    let name = kept.file_stem().unwrap_or_default().to_string_lossy();
    write!(File::options().append(true).open(log)?, "<{name}>")
}

fn record(
    program: &OsStr,
    args: &[OsString],
    keep: impl Fn(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let folder = std::env::var_os(RECORDS).ok_or(io::ErrorKind::NotFound)?;
    let mut spec = CommandSpec::new(program, std::env::current_dir()?).args(args);
    spec.env.extend(std::env::vars_os());
    let file = tempfile::Builder::new()
        .prefix("r")
        .rand_bytes(12)
        .suffix(".json")
        .tempfile_in(folder)?;
    let (mut file, path) = file.keep()?;
    file.write_all(&serde_json::to_vec(&spec)?)?;
    keep(&path)?;
    Ok(path)
}

/// One recorded call, with only the variables that cargo added to those of `caller`.
pub fn read_record(path: &Path, caller: &CommandSpec) -> Result<CommandSpec> {
    let mut spec: CommandSpec = serde_json::from_slice(&fs::read(path).at(path)?).at(path)?;
    spec.env.retain(|pair| {
        let is_inherited = std::env::var_os(&pair.0).as_ref() == Some(&pair.1);
        // The job server closed with the cargo that made it.
        !is_inherited && !caller.env.contains(pair) && pair.0 != "CARGO_MAKEFLAGS"
    });
    Ok(spec)
}

/// Every recorded call in a folder, in a fixed order.
pub fn read_records(folder: &Path, caller: &CommandSpec) -> Result<Vec<CommandSpec>> {
    let files = fs::read_dir(folder).at(folder)?;
    let read = |file: io::Result<fs::DirEntry>| read_record(&file.at(folder)?.path(), caller);
    let mut calls = files.map(read).collect::<Result<Vec<_>>>()?;
    calls.sort_by(|a, b| (&a.args, &a.program).cmp(&(&b.args, &b.program)));
    Ok(calls)
}

/// The stem of the files that a call of rustc writes, such as `app-1f3a`.
pub fn output_stem(args: &[OsString]) -> String {
    let name = value_of(args, "--crate-name").unwrap_or_default();
    let suffix = args
        .iter()
        .find_map(|arg| arg.to_str()?.strip_prefix("extra-filename="));
    format!("{}{}", name.display(), suffix.unwrap_or_default())
}

pub fn value_of<'a>(args: &'a [OsString], flag: &str) -> Option<&'a OsStr> {
    let pair = args.windows(2).find(|pair| pair[0] == flag)?;
    Some(&pair[1])
}
