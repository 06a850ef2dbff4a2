//! Compiles one file with other text in it, in a copy that nothing else uses.

use std::sync::LazyLock;

use regex::Regex;

use super::compiler::Compilation;
use super::program::Program;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::os::Finished;
use crate::subject::{Tree, Workdir};

pub struct Checker<'a> {
    workdir: &'a Workdir<'a>,
    pub program: &'a Program,
    tree: Tree,
}

/// An error, or a warning that a value has the wrong type.
pub struct Complaint {
    pub file: String,
    pub line: usize,
    pub is_error: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the compiler failed on {file} with no error at a place in it. Run the same command to try again. It printed:\n{printed}"
)]
struct NoAnswer {
    file: String,
    printed: String,
}

impl Cause for NoAnswer {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

impl<'a> Checker<'a> {
    /// One for each of `count` threads. Each has the headers that the build has written.
    pub fn all(
        workdir: &'a Workdir,
        program: &'a Program,
        count: usize,
    ) -> Result<Vec<Checker<'a>>> {
        let subject = workdir.subject;
        let checker = |number| {
            let top = workdir.fresh_folder(&format!("checks{number}"))?;
            subject.copy_folder(&workdir.tree.top, &top, &|path| {
                path.ends_with(".git")
                    || path.extension().is_some_and(|own| own == "o" || own == "a")
            })?;
            let tree = Tree { top };
            let mut sources = program.sources.files.iter();
            sources.try_for_each(|own| subject.write(&tree, &own.file, &own.text))?;
            Ok(Checker {
                workdir,
                program,
                tree,
            })
        };
        (0..count).map(checker).collect()
    }

    /// All that the compiler prints is given as its standard output.
    pub fn compile(
        &self,
        file: usize,
        text: &str,
        compilation: &Compilation,
        flags: &[&str],
    ) -> Result<Finished> {
        let (subject, source) = (self.workdir.subject, &self.program.sources.files[file]);
        subject.write(&self.tree, &source.file, text)?;
        let (call, log) = (
            compilation.call(&self.tree).args(flags),
            self.tree.top.join("messages"),
        );
        let mut finished =
            (subject.supervisor()).run_logged(&call, &log, self.workdir.build_limits)?;
        let printed = String::from_utf8_lossy(&std::fs::read(&log).at(&log)?).into_owned();
        // `__FILE__` would tell one copy's code from another's.
        finished.stdout = printed
            .replace(&*self.tree.top.to_string_lossy(), "")
            .into();
        subject.write(&self.tree, &source.file, &source.text)?;
        if finished.was_killed()
            || (!finished.succeeded() && complaints(&finished.stdout_text()).is_empty())
        {
            let printed = finished.stdout_text();
            let file = source.file.clone();
            return Err(NoAnswer { file, printed }.into());
        }
        Ok(finished)
    }

    pub fn complaints(&self, file: usize, text: &str) -> Result<Vec<Complaint>> {
        let mut readers = self.program.readers(&self.program.sources.files[file].file);
        let compilation = readers.next().expect("each source has been read");
        let own = if self.program.is_clang() {
            ["-fno-caret-diagnostics", "-ferror-limit=0"]
        } else {
            // It would otherwise blame the definition of a macro, and not its use.
            ["-fno-diagnostics-show-caret", "-ftrack-macro-expansion=0"]
        };
        let flags = [
            &[
                "-fsyntax-only",
                "-Wformat",
                "-Wimplicit-function-declaration",
            ],
            &own[..],
        ]
        .concat();
        Ok(complaints(
            &self.compile(file, text, compilation, &flags)?.stdout_text(),
        ))
    }
}

/// A call of an undeclared function, or a format that does not fit, fails whatever the input.
pub fn complaints(messages: &str) -> Vec<Complaint> {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        let warning = r"warning: .*(?:pointer|conversion|qualifier|implicit(?:ly)? declar|\[-Wformat=?\]|returning void)";
        Regex::new(&format!(
            r"(?m)^(.+?):(\d+):(?:\d+:)? (?:(?:fatal )?(error): |{warning})"
        ))
        .expect("a valid pattern")
    });
    let complaint = |found: regex::Captures| Complaint {
        file: found[1].to_owned(),
        line: found[2].parse().unwrap_or(0),
        is_error: found.get(3).is_some(),
    };
    MESSAGE.captures_iter(messages).map(complaint).collect()
}
