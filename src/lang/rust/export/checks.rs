//! Runs each test in a process of its own, as the run did, and compares what it does.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{self, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use super::values::Unparsed;

/// A test that takes longer has hung.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// Set in the process that makes a call, to the file for its result.
const RESULT_FILE: &str = "SEED_RESULT_FILE";

/// How a test ended, which is empty in the usual case, and its output.
pub struct Observed(pub String, pub Vec<u8>);

pub fn call(test: &str, call: fn(&[&'static str]) -> String, row: &[&'static str]) -> Observed {
    if let Some(file) = env::var_os(RESULT_FILE) {
        let result = match panic::catch_unwind(|| call(row)) {
            Ok(output) => format!("\n{}", output),
            Err(payload) => match payload.downcast_ref::<Unparsed>() {
                Some(unparsed) => format!("unparsed\n{} does not parse", unparsed.0),
                None => "panic\n".to_owned(),
            },
        };
        fs::write(file, result).unwrap();
        process::exit(0);
    }
    let file = file_for(test);
    let mut this_test = Command::new(env::current_exe().unwrap());
    this_test
        .args(["--exact", test, "--nocapture"])
        .env(RESULT_FILE, &file);
    let status = finish(this_test.stdout(Stdio::null()).stderr(Stdio::null()));
    let result = fs::read_to_string(&file).unwrap_or_default();
    let _ = fs::remove_file(&file);
    match (result.split_once('\n'), status) {
        (Some((ending, output)), _) => Observed(ending.to_owned(), output.into()),
        (None, Some(_)) => Observed("crash".to_owned(), Vec::new()),
        (None, None) => Observed("hang".to_owned(), Vec::new()),
    }
}

pub fn command(test: &str, words: &[&str]) -> Observed {
    let file = file_for(test);
    let mut command = Command::new(words[0]);
    let status = finish(
        command
            .args(&words[1..])
            .stdout(File::create(&file).unwrap())
            .stderr(Stdio::null()),
    );
    let output = fs::read(&file).unwrap();
    fs::remove_file(&file).unwrap();
    let ending = match status.map(|status| status.code()) {
        Some(Some(0)) => String::new(),
        Some(Some(code)) => format!("exit {}", code),
        Some(None) => "crash".to_owned(),
        None => "hang".to_owned(),
    };
    Observed(ending, output)
}

impl Observed {
    #[track_caller]
    pub fn is(self, ending: &str, output: impl AsRef<[u8]>) {
        let (found, wanted) = (&self.1[..], output.as_ref());
        assert_eq!(self.0, ending, "it ended in another way");
        assert_eq!(
            String::from_utf8_lossy(found),
            String::from_utf8_lossy(wanted)
        );
        assert_eq!(found, wanted);
    }
}

fn file_for(test: &str) -> PathBuf {
    env::temp_dir().join(format!("seed-{}-{}", process::id(), test))
}

/// None if it had to be stopped.
fn finish(command: &mut Command) -> Option<ExitStatus> {
    let (started, mut child) = (
        Instant::now(),
        command.stdin(Stdio::null()).spawn().unwrap(),
    );
    while started.elapsed() < TIME_LIMIT {
        if let Some(status) = child.try_wait().unwrap() {
            return Some(status);
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    None
}
