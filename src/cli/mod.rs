//! The command line: arguments, progress, messages and exit codes. Nothing else prints.

mod annotations;
mod arguments;
mod cover;
mod export;
mod help;
mod init;
mod job;
mod lab;
mod list;
mod markers;
mod outputs;
mod progress;
mod show;
mod study;
mod table;
mod tables;
mod uniqueness;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::FromArgMatches;

use crate::domain::error::{At, ErrorKind, Result};
use crate::lang::rust::{benchmarks, tools};
use crate::os;
use crate::os::reaper;

/// Parsing and walking source code recurses as deep as the code nests.
const STACK_BYTES: usize = 512 << 20;

/// Runs the `seed` command with this process's arguments.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let result = match as_tool(&words) {
        Some(result) => result.map(|()| ExitCode::SUCCESS).at(&words[0]),
        None => {
            let thread = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn(|| {
                    let matches =
                        help::command().get_matches_from(cover::without_pict_options(words));
                    dispatch(
                        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()),
                    )
                });
            thread.at("seed").and_then(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        }
    };
    result.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error}");
        ExitCode::from(match error.kind() {
            ErrorKind::Input | ErrorKind::Machine => 2,
            ErrorKind::Subject => 3,
            ErrorKind::Interrupted => 130,
        })
    })
}

/// A run starts this same program under other names, to do small jobs for it.
fn as_tool(words: &[OsString]) -> Option<io::Result<()>> {
    let (name, rest) = words.split_first()?;
    match (Path::new(name).file_name()?.to_str()?, rest) {
        (tools::COMPILER, _) => Some(tools::wrap_compiler(rest)),
        (tools::RUNNER, _) => Some(tools::capture_test(rest)),
        (tools::SPARER, _) => Some(benchmarks::wrap_compiler(Path::new(name), rest)),
        (reaper::NAME, [tag, scratch]) => Some(reaper::serve(tag.to_str()?, Path::new(scratch))),
        _ => None,
    }
}

fn dispatch(arguments: Arguments) -> Result<ExitCode> {
    match arguments.command {
        None => return job::run(&arguments.job),
        Some(Command::Cover(cover)) => return cover::run(&cover),
        Some(Command::Study(flags)) => return study::run(&flags),
        Some(Command::Merge(flags)) => return study::merge(&flags),
        Some(Command::Report(flags)) => study::report(&flags)?,
        Some(Command::Lab(command)) => lab::run(&command)?,
        Some(Command::Run(job)) => return job::run(&job),
        Some(Command::Completions { shell }) => print(|out| help::completions(shell, out))?,
        Some(Command::Man) => print(help::man)?,
        Some(Command::Init(init)) => init::run(&init)?,
        Some(Command::Export(export)) => export::run(&export)?,
        Some(Command::Unique(flags)) => outputs::unique(&flags)?,
        Some(Command::Analyze(flags)) => outputs::analyze(&flags)?,
        Some(Command::List(list)) => list::run(&list)?,
        Some(Command::Show(show)) => show::run(&show)?,
        Some(Command::Mark(mark)) => markers::mark(&mark)?,
        Some(Command::Apply(apply)) => markers::apply(&apply)?,
        Some(Command::Revert(revert)) => markers::revert(&revert)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Whether something other than an empty folder is there.
fn is_in_use(path: &Path) -> bool {
    path.exists() && !std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

/// Writes to standard output. A reader that has stopped reading is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    os::check_interrupt()?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.at("standard output"),
    }
}
