//! The resident javac, and the runtime's sources, which it is part of. `runtime/Javac.java` is the other end.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use url::form_urlencoded;

use super::jdk::{Jdk, ONE_COLLECTOR};
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::parallel::lock;
use crate::os::{CommandSpec, Coprocess, Limits, Received, Supervisor};
use crate::subject::Subject;

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lang/java/runtime");
/// Every error of every file is wanted, and nothing but the given files is compiled. Strings are
/// joined as Java 8 did it, since the later way is linked anew for each class loader.
const FLAGS: [&str; 10] = [
    "-g",
    "-nowarn",
    "-Xlint:none",
    "-Xmaxerrs",
    "1000000",
    "-XDshould-stop.ifError=FLOW",
    "-implicit:none",
    "-sourcepath",
    "",
    "-XDstringConcat=inline",
];

pub struct Compiler {
    process: Mutex<Coprocess>,
    /// For starting it again.
    command: (Supervisor, CommandSpec),
    folder: PathBuf,
}

/// How some files are compiled.
#[derive(Clone, Default)]
pub struct Settings {
    pub path: Vec<PathBuf>,
    pub flags: Vec<String>,
    /// Empty for the JDK's own.
    pub encoding: String,
    /// A compilation that takes longer has that as its error.
    pub time: Option<Duration>,
}

/// A source file, and the folder for its classes.
pub type Job = (PathBuf, PathBuf);

pub struct Diagnostic {
    /// The position of its job, if it is in a file.
    pub job: Option<usize>,
    /// In bytes.
    pub offset: usize,
    line: String,
    text: String,
}

#[derive(Debug, thiserror::Error)]
enum CompilerError {
    #[error("javac has stopped. If the machine is short of memory, lower --jobs\n{0}")]
    Stopped(String),
    #[error(
        "seed's own Java does not compile here, perhaps since this version of {0} is too old:\n{1}"
    )]
    Runtime(&'static str, String),
}

impl Cause for CompilerError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

/// A line for the runtime.
pub fn encoded(fields: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let encode = |field: &str| String::from_iter(form_urlencoded::byte_serialize(field.as_bytes()));
    fields
        .into_iter()
        .map(|field| encode(field.as_ref()))
        .join("\t")
}

/// The fields of a line from the runtime.
pub fn decoded(line: &[u8]) -> Vec<String> {
    let decode = |field| String::from_iter(form_urlencoded::parse(field).map(|(text, _)| text));
    line.trim_ascii_end()
        .split(|&byte| byte == b'\t')
        .map(decode)
        .collect()
}

pub fn joined<'p>(path: impl IntoIterator<Item = &'p PathBuf>) -> String {
    path.into_iter()
        .map(|entry| entry.to_string_lossy())
        .join(":")
}

/// As javac prints them. `shown` names the file of a job.
pub fn message(errors: &[Diagnostic], shown: impl Fn(usize) -> String) -> String {
    let place = |error: &Diagnostic| {
        error
            .job
            .map(|job| format!("{}:{}: ", shown(job), error.line))
    };
    let lines = errors
        .iter()
        .map(|error| format!("{}error: {}", place(error).unwrap_or_default(), error.text));
    lines.take(20).join("\n")
}

impl Compiler {
    pub fn start(jdk: &Jdk, subject: &Subject) -> Result<Compiler> {
        // Java 22 and later start a source only from the folder of its package.
        let folder = subject.scratch.folder("javac/seed_runtime")?;
        RUNTIME.extract(&folder).at(&folder)?;
        let spec = (jdk.java(&folder)).args([
            ONE_COLLECTOR,
            "-Xss64m",
            "-Xms256m",
            "-cp",
            "none",
            "Javac.java",
        ]);
        let process = Coprocess::start(subject.supervisor(), &spec, &folder.join("log"))?;
        Ok(Compiler {
            process: process.into(),
            command: (subject.supervisor().clone(), spec),
            folder,
        })
    }

    /// One of the runtime's.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Compiles classes of the runtime that use `what`, into `output`.
    pub fn compile_runtime(
        &self,
        what: &'static str,
        classes: &[&str],
        mut settings: Settings,
        output: &Path,
    ) -> Result<()> {
        let job = |name: &&str| (self.file(&format!("{name}.java")), output.to_owned());
        settings.flags.push("-proc:none".into());
        match &self.compile(&settings, &Vec::from_iter(classes.iter().map(job)))?[..] {
            [] => Ok(()),
            errors => {
                Err(CompilerError::Runtime(what, message(errors, |job| classes[job].into())).into())
            }
        }
    }

    /// With any error, some files get no classes.
    pub fn compile(&self, settings: &Settings, jobs: &[Job]) -> Result<Vec<Diagnostic>> {
        self.ask("compile", settings, jobs)
    }

    /// Writes no classes.
    pub fn check(&self, settings: &Settings, jobs: &[Job]) -> Result<Vec<Diagnostic>> {
        self.ask("check", settings, jobs)
    }

    fn ask(&self, verb: &str, settings: &Settings, jobs: &[Job]) -> Result<Vec<Diagnostic>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        // The build has made all that annotation processors write.
        let unused = self.folder.join("generated");
        fs::create_dir_all(&unused).at(&unused)?;
        let (path, unused) = (
            joined(settings.path.iter().chain([&self.folder.join("none")])),
            unused.to_string_lossy(),
        );
        let flags = (FLAGS.into_iter().chain(["-cp", &path, "-d", &unused]))
            .chain(settings.flags.iter().map(String::as_str));
        let flags = Vec::from_iter(flags);
        let files = Vec::from_iter(
            jobs.iter()
                .flat_map(|(file, output)| [file, output])
                .map(|path| path.to_string_lossy()),
        );
        let count = flags.len().to_string();
        let fields = [verb, &settings.encoding, &count].into_iter().chain(flags);
        let (mut process, mut errors) = (lock(&self.process), Vec::new());
        process.send(&encoded(fields.chain(files.iter().map(|path| &**path))));
        let limits = settings.time.map_or(Limits::NONE, Limits::of_time);
        while let Received::Line(line) = process.receive(limits)? {
            let mut fields = decoded(&line);
            fields.resize(5, String::new());
            let [kind, file, offset, line, text] = fields.try_into().unwrap_or_default();
            if kind == "done" {
                return Ok(errors);
            }
            let job = jobs.iter().position(|job| job.0.as_os_str() == &*file);
            errors.push(Diagnostic {
                job,
                offset: offset.parse().unwrap_or_default(),
                line,
                text,
            });
        }
        if settings.time.is_some() {
            let (supervisor, spec) = &self.command;
            *process = Coprocess::start(supervisor, spec, &self.folder.join("log"))?;
            return Ok(vec![Diagnostic {
                job: None,
                offset: 0,
                line: String::new(),
                text: "it takes javac too long, or too much memory".into(),
            }]);
        }
        let said = fs::read(self.folder.join("log")).unwrap_or_default();
        Err(CompilerError::Stopped(String::from_utf8_lossy(&said).into_owned()).into())
    }
}
