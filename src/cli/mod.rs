//! The command line: arguments, progress, messages and exit codes. Nothing else prints.

mod accept;
mod annotations;
pub mod arguments;
mod commands;
mod cover;
mod defaults;
mod escape;
mod export;
mod help;
mod init;
mod invocation;
mod job;
mod keys;
mod lab;
mod list;
mod markers;
mod outputs;
mod progress;
mod prose;
mod results;
mod show;
mod study;
mod suggest;
mod table;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::FromArgMatches;
use commands::{Arguments, Command};

use crate::domain::context::{Cancellation, Context};
use crate::domain::error::{At, ErrorKind, Result};
use crate::domain::parallel;
use crate::lang;
use crate::os::{self, reaper};

/// Set by Ctrl-C, SIGTERM and SIGHUP, once a command that starts processes has asked for that.
static INTERRUPT: OnceLock<Cancellation> = OnceLock::new();

/// Runs the `seed` command with this process's arguments.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let code = as_helper(&words).unwrap_or_else(|| {
        exit_code(parallel::with_large_stack(|| {
            dispatch(parse(cover::without_pict_options(words))?)
        }))
    });
    code.into()
}

/// Ends the process if the arguments are wrong, or ask for help.
fn parse(mut words: Vec<OsString>) -> Result<Arguments> {
    let mut matches = help::command().get_matches_from(&words);
    let defaults = defaults::arguments(&matches)?;
    if !defaults.is_empty() {
        let after_command = 1 + usize::from(matches.subcommand().is_some());
        words.splice(after_command..after_command, defaults);
        matches = help::command().get_matches_from(words);
    }
    Ok(Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}

fn exit_code(result: Result<u8>) -> u8 {
    result.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {}", escape::lines(&error.to_string()));
        match error.kind() {
            ErrorKind::Input | ErrorKind::Machine => 2,
            ErrorKind::Subject => 3,
            ErrorKind::Interrupted => 130,
        }
    })
}

/// A job starts this same program under other names, to do small tasks for it. If this process is
/// one of those, this does the task and returns its exit code.
pub fn as_helper(words: &[OsString]) -> Option<u8> {
    let (own, rest) = words.split_first()?;
    let done = match (Path::new(own).file_name()?.to_str()?, rest) {
        (reaper::NAME, [tag, scratch]) => reaper::serve(tag.to_str()?, Path::new(scratch)),
        (name, _) => lang::as_helper(name, words)?,
    };
    Some(exit_code(done.map(|()| 0).at(own)))
}

/// For a command that starts processes. From here on, a signal ends the job in good order.
fn context() -> Result<Context> {
    os::forbid_core_dumps();
    let cancellation = INTERRUPT.get_or_init(|| {
        let cancellation = Cancellation::default();
        let handled = cancellation.clone();
        // Without a handler the default action still ends us, and the reaper cleans up.
        let _ = ctrlc::set_handler(move || handled.cancel());
        cancellation
    });
    Ok(Context {
        executable: std::env::current_exe().at("seed")?,
        cancellation: cancellation.clone(),
    })
}

fn dispatch(arguments: Arguments) -> Result<u8> {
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
        Some(Command::Suggest(flags)) => suggest::run(&flags)?,
        Some(Command::Accept(flags)) => accept::run(&flags)?,
        Some(Command::Unique(flags)) => outputs::unique(&flags)?,
        Some(Command::Analyze(flags)) => outputs::analyze(&flags)?,
        Some(Command::List(list)) => list::run(&list)?,
        Some(Command::Show(show)) => show::run(&show)?,
        Some(Command::Mark(mark)) => markers::mark(&mark)?,
        Some(Command::Apply(apply)) => markers::apply(&apply)?,
        Some(Command::Revert(revert)) => markers::revert(&revert)?,
    }
    Ok(0)
}

/// Writes to standard output. A reader that has stopped reading is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    INTERRUPT.get().map_or(Ok(()), Cancellation::check)?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.at("standard output"),
    }
}
