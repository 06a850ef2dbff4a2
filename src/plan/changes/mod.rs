//! The lines that a change adds or alters, from git or from a diff file; and a diff as a fault.

mod apply;
mod git;
mod locate;
mod patch;
mod series;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

pub use apply::{Patched, apply};
use git::Git;
use locate::{Located, State};
use patch::{Kind, Malformed};

use crate::domain::error::{At, Cause, Error, Result};
use crate::domain::text::listed;
use crate::markers;
use crate::os::Supervisor;

const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Changes {
    root: PathBuf,
    /// By the file's real path, so that a change shows through every link to it.
    lines: BTreeMap<PathBuf, BTreeSet<usize>>,
    /// Files, links and folders that are new as a whole.
    new: BTreeSet<PathBuf>,
    /// What may have changed besides, and why that is not known.
    pub notices: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum DiffError {
    #[error(
        "--in-diff: `{revision}` is not a file, and git cannot compare with it (in a shallow clone, fetch it first): {cause}"
    )]
    NoSuchRevision { revision: String, cause: String },
    #[error(
        "--in-diff: `{revision}` is not a file, and git cannot read the subject's folder: {cause}"
    )]
    NoRepository { revision: String, cause: String },
    #[error("--in-diff: the branch has no commits yet, so every line is new; leave out --in-diff")]
    NoCommits,
    #[error("--in-diff {typed}: {cause}")]
    Malformed { typed: String, cause: Malformed },
    #[error(
        "--in-diff {typed}: {file}:{line} does not match the diff; make the diff again from the files as they are, or check out its last commit"
    )]
    Stale {
        typed: String,
        file: String,
        line: usize,
    },
    #[error(
        "--in-diff {typed}: its commits to {file} are not one series; make one diff of them all, as with `git diff main...`"
    )]
    NotASeries { typed: String, file: String },
    #[error(
        "--in-diff {typed}: none of its files, such as {file}, is in or above the subject's folder. A name may have one folder as a prefix, such as `b/`"
    )]
    Elsewhere { typed: String, file: String },
}

impl Cause for DiffError {}

impl Changes {
    /// `typed` is a diff file, a git revision, or a range of revisions. What goes wrong outside
    /// `sources` is not reported.
    pub fn read(
        typed: &str,
        root: &Path,
        sources: &[String],
        supervisor: &Supervisor,
    ) -> Result<Changes> {
        let root = root.canonicalize().at(root)?;
        let sources = sources.iter().map(|file| root.join(file));
        let mut reader = Reader {
            typed,
            sources: sources.flat_map(|path| [real(&path), path]).collect(),
            supervisor,
            changes: Changes {
                root,
                ..Changes::default()
            },
        };
        let path = Path::new(typed);
        if path.exists() && !path.is_dir() {
            reader.read_file(path)?;
        } else {
            reader.read_revision()?;
        }
        Ok(reader.changes)
    }

    /// Just these lines, each of a file in `root`.
    pub fn of_lines<'a>(root: &Path, places: impl Iterator<Item = (&'a str, usize)>) -> Changes {
        let mut changes = Changes {
            root: root.to_owned(),
            ..Changes::default()
        };
        for (file, line) in places {
            let lines = changes.lines.entry(real(&root.join(file))).or_default();
            lines.insert(line);
        }
        changes
    }

    pub fn touch(&self, file: &str, line: usize) -> bool {
        let path = self.root.join(file);
        let real = real(&path);
        let mut above = path.ancestors().chain(real.ancestors());
        self.lines
            .get(&real)
            .is_some_and(|lines| lines.contains(&line))
            || above.any(|place| self.new.contains(place))
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

struct Reader<'a> {
    typed: &'a str,
    sources: BTreeSet<PathBuf>,
    supervisor: &'a Supervisor,
    changes: Changes,
}

impl Reader<'_> {
    fn read_file(&mut self, path: &Path) -> Result<()> {
        let bytes = fs::read(path).at(path)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let patches = self.parse(&text)?;
        if patches.is_empty() {
            self.notice(&format!(
                "{} is empty, so no line counts as changed",
                self.typed
            ));
        }
        let (root, is_from_git) = (&self.changes.root, text.contains("diff --git "));
        let files = locate::anywhere(&patches, is_from_git, root, |path| self.has_sources(path));
        let is_missing = |file: &Located| matches!(file.state, State::Missing);
        if files.iter().all(is_missing)
            && let Some(file) = files
                .iter()
                .map(|file| self.shown(&file.path))
                .find(|name| markers::knows_language(name))
        {
            let typed = self.typed.to_owned();
            return Err(DiffError::Elsewhere { typed, file }.into());
        }
        if patches.iter().any(|patch| patch.kind == Kind::Combined) {
            self.notice("the combined diff of a merge leaves out what merged without a conflict; to seed that too, use `git diff MERGE^ MERGE`");
        }
        for Located { path, state } in &files {
            let is_inside = |other: &Located| other.path != *path && other.path.starts_with(path);
            let (what, flag) = match state {
                _ if !self.has_sources(path) => continue,
                State::Binary => ("the binary file", "--text"),
                State::Submodule { .. } if !files.iter().any(is_inside) => {
                    ("the submodule", "--submodule=diff")
                }
                _ => continue,
            };
            let name = self.shown(path);
            self.notice(&format!(
                "the diff has no lines of {what} {name}, so none are seeded; make it with `git diff {flag}`, or give a revision"
            ));
        }
        self.take(files)
    }

    fn read_revision(&mut self) -> Result<()> {
        let (root, revision) = (self.changes.root.clone(), self.typed.to_owned());
        let git = Git {
            folder: &root,
            supervisor: self.supervisor,
        };
        let top = match git.top()? {
            Ok(top) => real(&top),
            Err(cause) => return Err(DiffError::NoRepository { revision, cause }.into()),
        };
        let flags: &[&str] = if self.is_range() {
            &[]
        } else {
            &["--merge-base"]
        };
        match self.read_repository(&git, &top, flags, &revision)? {
            Ok(()) => Ok(()),
            Err(_) if !git.has_commits()? => Err(DiffError::NoCommits.into()),
            Err(cause) => Err(DiffError::NoSuchRevision { revision, cause }.into()),
        }
    }

    /// Otherwise the change ends in the files as they are.
    fn is_range(&self) -> bool {
        ["..", "^!", "^-"]
            .iter()
            .any(|sign| self.typed.contains(sign))
    }

    fn read_repository(
        &mut self,
        git: &Git,
        top: &Path,
        flags: &[&str],
        revision: &str,
    ) -> git::Answer<()> {
        let diff = match git.diff(flags, revision)? {
            Ok(diff) => diff,
            Err(cause) => return Ok(Err(cause)),
        };
        let mut files = locate::under(top, &series::effects(self.parse(&diff)?.iter(), 1));
        files.retain(|file| {
            !matches!(
                file.state,
                State::Stale(_) | State::Binary | State::Submodule { .. }
            ) || self.has_sources(&file.path)
        });
        // `--text` is not the default, since it would print every picture too.
        if files.iter().any(|file| matches!(file.state, State::Binary))
            && !flags.contains(&"--text")
        {
            return self.read_repository(git, top, &[flags, &["--text"]].concat(), revision);
        }
        for Located { path, state } in &mut files {
            match state {
                State::Submodule { old: None, .. } => *state = State::Whole,
                State::Submodule {
                    old: Some(old),
                    new,
                } => self.read_submodule(path, old, new.as_deref())?,
                State::Stale(_) if !self.is_range() => {
                    let name = self.shown(path);
                    self.notice(&format!("a filter of git's, such as `ident`, rewrites {name}, so all its lines count as changed"));
                    *state = State::Whole;
                }
                _ => {}
            }
        }
        self.take(files)?;
        if self.is_range() {
            return Ok(Ok(()));
        }
        Ok(git
            .unseen()?
            .map(|unseen| self.take_unseen(git.folder, unseen)))
    }

    fn read_submodule(&mut self, folder: &Path, old: &str, new: Option<&str>) -> Result<()> {
        let revision = match new {
            Some(new) if self.is_range() => format!("{old}..{new}"),
            _ => old.to_owned(),
        };
        let git = Git {
            folder,
            supervisor: self.supervisor,
        };
        if let Err(cause) = self.read_repository(&git, folder, &[], &revision)? {
            let name = self.shown(folder);
            self.notice(&format!(
                "no lines of the submodule {name} are seeded, since git cannot compare it with {old} (in a shallow clone, fetch that first): {cause}"
            ));
        }
        Ok(())
    }

    fn take_unseen(&mut self, folder: &Path, unseen: git::Unseen) {
        self.changes.new.extend(unseen.untracked);
        let unwatched = unseen
            .unwatched
            .iter()
            .filter(|path| self.has_sources(path));
        let unwatched = listed(unwatched.map(|path| self.shown(path)), MOST_NAMED);
        if !unwatched.is_empty() {
            self.notice(&format!("git sees no uncommitted changes in files that are marked assume-unchanged or skip-worktree: {unwatched}"));
        } else if unseen.is_all_ignored {
            let folder = folder.display();
            self.notice(&format!(
                "git ignores every file in {folder}, so none counts as changed"
            ));
        }
    }

    fn take(&mut self, files: Vec<Located>) -> Result<()> {
        let mut missing = Vec::new();
        for Located { path, state } in files {
            let (typed, file) = (self.typed.to_owned(), self.shown(&path));
            match state {
                State::Lines(lines) => self
                    .changes
                    .lines
                    .entry(real(&path))
                    .or_default()
                    .extend(lines),
                State::Whole => drop(self.changes.new.insert(path)),
                State::Missing if path.starts_with(&self.changes.root) => missing.push(file),
                State::Stale(line) if self.has_sources(&path) => {
                    return Err(DiffError::Stale { typed, file, line }.into());
                }
                State::Conflict if self.has_sources(&path) => {
                    return Err(DiffError::NotASeries { typed, file }.into());
                }
                _ => {}
            }
        }
        if !missing.is_empty() {
            let missing = listed(missing, MOST_NAMED);
            self.notice(&format!(
                "the diff adds lines to files that are not there: {missing}"
            ));
        }
        Ok(())
    }

    fn parse(&self, diff: &str) -> Result<Vec<patch::Patch>> {
        let typed = self.typed.to_owned();
        patch::parse(diff).map_err(|cause| Error::from(DiffError::Malformed { typed, cause }))
    }

    /// Whether it is a source file, or a folder with any.
    fn has_sources(&self, path: &Path) -> bool {
        let mut from_here = self.sources.range(path.to_owned()..);
        from_here
            .next()
            .is_some_and(|source| source.starts_with(path))
    }

    fn shown(&self, path: &Path) -> String {
        let name = path.strip_prefix(&self.changes.root).unwrap_or(path);
        name.display().to_string()
    }

    fn notice(&mut self, text: &str) {
        self.changes.notices.push(format!("--in-diff: {text}"));
    }
}
