//! What a project's own build says of a fault. That is dear, so it is kept between runs.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};

use super::jobs;
use super::project::{Project, SHORT_LIVED};
use crate::Result;

/// The goals of `mvn test` that decide anything. The others check licences and style, or write
/// manifests, and not all of them have a switch.
const GOALS: &str = "--batch-mode --offline resources:resources compiler:compile resources:testResources compiler:testCompile surefire:test -Dmaven.test.redirectTestOutputToFile";
/// Surefire prints these as soon as a class of tests has failed, or once the tests' JVM has died.
const FAILURES: [&str; 4] = [
    "<<< FAILURE!",
    "<<< ERROR!",
    "terminated without properly saying goodbye",
    "There was an error in the forked process",
];

/// A source file with a fault in it.
pub struct Faulty {
    pub file: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Passes,
    Fails,
    Hangs,
    DoesNotCompile,
}

impl Outcome {
    /// A fault that does not compile agrees with no verdict.
    pub fn detects(self) -> Option<bool> {
        (self != Outcome::DoesNotCompile).then_some(self != Outcome::Passes)
    }
}

struct Build<'a> {
    project: &'a Project<'a>,
    /// A file of the tests to leave out, if there are any.
    excludes: Option<PathBuf>,
    limit: Duration,
    stops_at_failure: bool,
}

impl<'a> Build<'a> {
    /// Builds the original, for a time limit and for the tests that fail anyway.
    fn new(project: &'a Project) -> Result<Build<'a>> {
        let mut build = Build {
            project,
            excludes: None,
            limit: Duration::from_secs(600),
            stops_at_failure: false,
        };
        let (copy, started) = (project.copy("original")?, Instant::now());
        let mut outcome = build.run(&copy)?;
        build.limit = Duration::from_secs(20) + 4 * started.elapsed();
        if outcome == Outcome::Fails {
            let (failing, excludes) = (failing_tests(&copy)?, project.path("excludes"));
            eprintln!(
                "{}: left out, as they fail with no fault: {}",
                project.name,
                failing.iter().join(", ")
            );
            fs::write(&excludes, failing.iter().join("\n"))?;
            build.excludes = Some(excludes);
            outcome = build.run(&project.copy("original")?)?;
        }
        if outcome != Outcome::Passes {
            return Err(format!("{} with no fault: {outcome:?}", copy.display()).into());
        }
        Ok(Build {
            stops_at_failure: true,
            ..build
        })
    }

    fn run(&self, copy: &Path) -> Result<Outcome> {
        let path = copy.join("maven.log");
        let log = fs::File::create(&path)?;
        let said = || fs::read(&path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let has_failure = |said: &str| FAILURES.iter().any(|sign| said.contains(sign));
        // `timeout` kills its whole group, even if this program has been interrupted.
        let mut command = Command::new("timeout");
        command
            .args(["--signal=KILL", &self.limit.as_secs().to_string(), "mvn"])
            .args(GOALS.split(' '))
            .current_dir(copy);
        if let Some(excludes) = &self.excludes {
            command.arg(format!("-Dsurefire.excludesFile={}", excludes.display()));
        }
        self.project.offline(&mut command, SHORT_LIVED);
        // Only Maven's own classes go unverified.
        command.env(
            "MAVEN_OPTS",
            "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
        );
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        let (started, mut child) = (Instant::now(), command.process_group(0).spawn()?);
        let status = loop {
            let status = child.try_wait()?;
            if status.is_some() || self.stops_at_failure && has_failure(&said()?) {
                break status;
            }
            thread::sleep(Duration::from_millis(100));
        };
        if status.is_none() {
            kill_process_group(Pid::from_child(&child), Signal::KILL)?;
            child.wait()?;
        }
        let said = said()?;
        match status {
            Some(status) if status.success() => Ok(Outcome::Passes),
            _ if said.contains("Compilation failure") => Ok(Outcome::DoesNotCompile),
            _ if has_failure(&said) => Ok(Outcome::Fails),
            _ if started.elapsed().as_secs() >= self.limit.as_secs()
                && said.contains("T E S T S") =>
            {
                Ok(Outcome::Hangs)
            }
            // Whatever this was, it must not be kept as a verdict.
            _ => Err(format!("Maven gave no verdict; see {}", path.display()).into()),
        }
    }

    /// Each fault gets a fresh copy, so the tests too are compiled again, with its constants.
    fn judge(&self, faulty: &Faulty, worker: usize) -> Result<()> {
        let copy = self.project.copy(&format!("patched-{worker}"))?;
        fs::write(copy.join(&faulty.file), &faulty.text)?;
        let outcome = self.run(&copy)?;
        Ok(fs::write(
            entry(self.project, faulty),
            serde_json::to_vec(&outcome)?,
        )?)
    }
}

/// As Surefire's patterns: `a/b/Class#method`.
fn failing_tests(copy: &Path) -> Result<BTreeSet<String>> {
    let mut failing = BTreeSet::new();
    for report in fs::read_dir(copy.join("target/surefire-reports"))? {
        let path = report?.path();
        if path.extension().is_none_or(|extension| extension != "xml") {
            continue;
        }
        let text = fs::read_to_string(path)?;
        for node in roxmltree::Document::parse(&text)?.descendants() {
            if let ("failure" | "error", Some(case)) = (node.tag_name().name(), node.parent()) {
                let [class, name] =
                    ["classname", "name"].map(|key| case.attribute(key).unwrap_or_default());
                let method = name.split(['(', '[', '{']).next().unwrap_or_default();
                let pattern = format!("{}#{method}", class.replace('.', "/"));
                failing.insert(pattern.trim_end_matches('#').to_owned());
            }
        }
    }
    Ok(failing)
}

fn cache(project: &Project) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("java-references")
        .join(&project.name)
}

/// Named by what the diff gives, so that it outlasts changes in how `seed` names or prints a fault.
fn entry(project: &Project, faulty: &Faulty) -> PathBuf {
    let hash = blake3::hash(format!("{}\0{}", faulty.file, faulty.text).as_bytes());
    cache(project).join(hash.to_hex())
}

fn kept(project: &Project, faulty: &Faulty) -> Result<Outcome> {
    Ok(serde_json::from_slice(&fs::read(entry(project, faulty))?)?)
}

pub fn outcomes(project: &Project, all: &[Faulty]) -> Result<Vec<Outcome>> {
    let new = Vec::from_iter(all.iter().filter(|faulty| kept(project, faulty).is_err()));
    eprintln!(
        "{}: {} of {} faults are new to {}",
        project.name,
        new.len(),
        all.len(),
        cache(project).display()
    );
    if !new.is_empty() {
        fs::create_dir_all(cache(project))?;
        let (build, queue) = (Build::new(project)?, Mutex::new(new));
        let next = || queue.lock().ok()?.pop();
        let work = |worker| {
            let judged =
                std::iter::from_fn(next).try_for_each(|faulty| build.judge(faulty, worker));
            judged.map_err(|error| error.to_string())
        };
        thread::scope(|scope| {
            let workers =
                Vec::from_iter((0..jobs()).map(|worker| scope.spawn(move || work(worker))));
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().expect("no worker panics"))
        })?;
    }
    all.iter().map(|faulty| kept(project, faulty)).collect()
}
