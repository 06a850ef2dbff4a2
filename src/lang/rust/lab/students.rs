//! Builds students' Rust files as integration tests of the subject's private copy.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::text;
use crate::lang::rust::cargo::Cargo;
use crate::lang::rust::project::CargoProject;
use crate::os::{Limits, files};
use crate::subject::Subject;

const BUILD_LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    memory: 4 << 30,
    output: 0,
};
const MESSAGE_LINES: usize = 25;
/// The folder in the package for students' files. Cargo does not look for targets there.
const FOLDER: &str = "seed-lab";
/// An empty test target, which is built first to compile the crate and its dependencies.
const EMPTY: &str = "seed_lab_empty";

pub struct StudentFile<'a> {
    /// The number of its submission.
    pub owner: usize,
    /// Its path within the submission.
    pub path: &'a Path,
    pub text: &'a str,
}

/// One of a submission's outermost files, with those below it as its modules.
pub struct StudentTests {
    pub owner: usize,
    /// The unit of its tests in the pool, or a note on why it does not compile.
    pub unit: std::result::Result<String, String>,
}

pub fn use_student_tests(
    project: &mut CargoProject,
    subject: &Subject,
    handed_in: &[StudentFile],
    events: Events,
) -> Result<Vec<StudentTests>> {
    project.options.no_doctests = true;
    project.tested.truncate(1);
    let targets = add_targets(project, subject, handed_in)?;
    events.stage("compiling the tests", Some(targets.len()));
    let cargo = Cargo::create(project, subject, "submissions")?;
    let records = cargo.workdir.fresh_folder("records")?;
    let build = |target: &str, limits| {
        let command = cargo.command("test", &project.tested, &records);
        cargo.workdir.run(
            &command.args(["--no-run", "--quiet", &format!("--test={target}")]),
            limits,
        )
    };
    // Only students' files are built under limits: the dependencies may need longer.
    build(EMPTY, Limits::NONE)?;
    let (mut compiled, mut names) = (Vec::new(), Vec::new());
    for (name, StudentFile { owner, path, .. }) in targets {
        let built = build(&name, BUILD_LIMITS)?;
        let message = built
            .stderr_text()
            .replace(&format!("{FOLDER}/{owner}/"), "")
            .replace(&name, "submission");
        let note = |cause| format!("{} does not compile:\n{cause}", path.display());
        let unit = match built.code() {
            Some(0) => Ok(format!("test/{name}")),
            Some(_) => Err(note(message.lines().take(MESSAGE_LINES).join("\n"))),
            None => Err(note("it takes too long, or too much memory".into())),
        };
        names.extend(unit.is_ok().then_some(name));
        compiled.push(StudentTests {
            owner: *owner,
            unit,
        });
        events.advance(1);
    }
    project.options.test_targets = names;
    Ok(compiled)
}

/// Writes the files, and declares each submission's outermost ones as the package's only test targets.
/// Returns those, with the targets' names.
fn add_targets<'f>(
    project: &CargoProject,
    subject: &Subject,
    handed_in: &'f [StudentFile<'f>],
) -> Result<Vec<(String, &'f StudentFile<'f>)>> {
    let manifest = subject
        .pristine
        .path_of(project.tested[0].manifest_path.as_std_path());
    let (mut targets, mut sections) = (Vec::new(), Vec::new());
    let mut declare = |name: &str, path: &Path| {
        let keys = [("name", name), ("path", &path.to_string_lossy())]
            .map(|(key, value)| (key.to_owned(), value.into()));
        sections.push(toml::Value::from(toml::Table::from_iter(keys)))
    };
    let empty = Path::new(FOLDER).join("empty.rs");
    files::write(&manifest.with_file_name(&empty), "")?;
    declare(EMPTY, &empty);
    for submission in handed_in.chunk_by(|a, b| a.owner == b.owner) {
        let depth = |file: &StudentFile| file.path.iter().count();
        let outermost = submission.iter().map(depth).min();
        for file in submission {
            let path = Path::new(FOLDER)
                .join(file.owner.to_string())
                .join(file.path);
            files::write(&manifest.with_file_name(&path), file.text)?;
            if Some(depth(file)) == outermost {
                let name = format!("seed_lab_{}", targets.len());
                declare(&name, &path);
                targets.push((name, file));
            }
        }
    }
    let mut settings = text::read_toml(&manifest);
    settings.insert("test".into(), sections.into());
    files::write(&manifest, settings.to_string()).map(|()| targets)
}
