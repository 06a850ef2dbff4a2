//! Asks git what has changed, in a way that the user's settings do not alter.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::domain::error::Result;
use crate::os::{CommandSpec, Limits, Supervisor};

/// Each flag overrules a setting or an attribute.
const DIFF: [&str; 14] = [
    "diff",
    "-U0",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--find-renames",
    "-l0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--submodule=short",
    "--ignore-submodules=none",
];

/// Git's answer, or the first line of its refusal.
pub type Answer<T> = Result<std::result::Result<T, String>>;

pub struct Git<'a> {
    pub folder: &'a Path,
    pub supervisor: &'a Supervisor,
}

/// What `git diff` does not show of the files in a folder.
#[derive(Default)]
pub struct Unseen {
    /// Files, and repositories within this one.
    pub untracked: Vec<PathBuf>,
    /// Marked `assume-unchanged` or `skip-worktree`.
    pub unwatched: Vec<PathBuf>,
    pub is_all_ignored: bool,
}

impl Git<'_> {
    fn ask(&self, words: &[&str]) -> Answer<Vec<u8>> {
        // Left to itself, git would refresh the user's index.
        let settings = ["-c", "diff.autoRefreshIndex=false", "--no-optional-locks"];
        let git = CommandSpec::new("git", self.folder)
            .args(settings)
            .args(words);
        let answer = self.supervisor.run(&git, Limits::NONE)?;
        Ok(if answer.succeeded() {
            Ok(answer.stdout)
        } else {
            Err(answer
                .stderr_text()
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned())
        })
    }

    pub fn top(&self) -> Answer<PathBuf> {
        let answer = self.ask(&["rev-parse", "--show-toplevel"])?;
        Ok(answer.map(|path| OsStr::from_bytes(path.strip_suffix(b"\n").unwrap_or(&path)).into()))
    }

    pub fn has_commits(&self) -> Result<bool> {
        Ok(self.ask(&["rev-parse", "--verify", "HEAD"])?.is_ok())
    }

    pub fn diff(&self, flags: &[&str], revision: &str) -> Answer<String> {
        let words = [&DIFF, flags, &["--end-of-options", revision, "--"]].concat();
        Ok(self
            .ask(&words)?
            .map(|diff| String::from_utf8_lossy(&diff).into_owned()))
    }

    pub fn unseen(&self) -> Answer<Unseen> {
        let words = [
            "ls-files",
            "-v",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ];
        Ok(self.ask(&words)?.map(|listing| {
            let mut unseen = Unseen {
                is_all_ignored: listing.is_empty(),
                ..Unseen::default()
            };
            for entry in listing.split(|&byte| byte == 0) {
                let (files, name) = match entry {
                    [b'?', b' ', name @ ..] => (&mut unseen.untracked, name),
                    [b'S' | b'a'..=b'z', b' ', name @ ..] => (&mut unseen.unwatched, name),
                    _ => continue,
                };
                files.push(self.folder.join(OsStr::from_bytes(name)));
            }
            unseen
        }))
    }
}
