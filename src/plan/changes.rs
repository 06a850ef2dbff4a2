//! The lines that a change adds or alters, from git or from a diff file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use diffy::Line;
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use crate::domain::error::{At, Cause, Result};
use crate::os::{CommandSpec, Limits, Supervisor};

/// The changed lines of each of the subject's files.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    lines: BTreeMap<String, BTreeSet<usize>>,
    /// Files that git does not know yet.
    new_files: BTreeSet<String>,
}

/// The number and text of each added line, by the path that the diff gives its file.
type Added = BTreeMap<String, Vec<(usize, String)>>;

#[derive(Debug, thiserror::Error)]
enum DiffError {
    #[error(
        "--in-diff: `{revision}` is not a file, and git cannot compare with it (in a shallow clone, fetch it first): {cause}"
    )]
    NoSuchRevision { revision: String, cause: String },
    #[error("--in-diff {typed}: {cause}")]
    Unusable { typed: String, cause: String },
}

impl Cause for DiffError {}

impl Changes {
    /// `typed` is a diff file, a git revision, or a range of revisions. Only the files that
    /// `is_source` picks are read.
    pub fn read(
        typed: &str,
        root: &Path,
        is_source: impl Fn(&str) -> bool,
        supervisor: &Supervisor,
    ) -> Result<Changes> {
        let path = Path::new(typed);
        let (diff, new_files) = if path.exists() && !path.is_dir() {
            (fs::read(path).at(path)?, BTreeSet::new())
        } else {
            ask_git(typed, root, supervisor)?
        };
        let wrong = |cause: String| DiffError::Unusable {
            typed: typed.to_owned(),
            cause,
        };
        let text = encoding_rs::UTF_8.decode(&diff).0.replace("\r\n", "\n");
        let mut added = added_lines(&text).map_err(wrong)?;
        added.retain(|file, _| is_source(file));
        Ok(Changes {
            lines: located(&added, root).map_err(wrong)?,
            new_files,
        })
    }

    pub fn touch(&self, file: &str, line: usize) -> bool {
        self.new_files.contains(file)
            || self
                .lines
                .get(file)
                .is_some_and(|lines| lines.contains(&line))
    }
}

fn ask_git(
    revision: &str,
    root: &Path,
    supervisor: &Supervisor,
) -> Result<(Vec<u8>, BTreeSet<String>)> {
    let git = |args: &[&str]| -> Result<Vec<u8>> {
        // Left to itself, git would refresh the user's index.
        let settings = ["-c", "diff.autoRefreshIndex=false", "--no-optional-locks"];
        let git = CommandSpec::new("git", root).args(settings).args(args);
        let answer = supervisor.run(&git, Limits::NONE)?;
        if answer.succeeded() {
            Ok(answer.stdout)
        } else {
            let cause = answer
                .stderr_text()
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned();
            Err(DiffError::NoSuchRevision {
                revision: revision.to_owned(),
                cause,
            }
            .into())
        }
    };
    let is_range = revision.contains("..");
    let mut diff = vec![
        "diff",
        "--relative",
        "-U0",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--src-prefix=a/",
        "--dst-prefix=b/",
    ];
    diff.extend((!is_range).then_some("--merge-base"));
    diff.extend(["--end-of-options", revision, "--"]);
    let diff = git(&diff)?;
    let untracked = if is_range {
        Vec::new()
    } else {
        git(&["ls-files", "--others", "--exclude-standard", "-z"])?
    };
    Ok((
        diff,
        String::from_utf8_lossy(&untracked)
            .split('\0')
            .map(str::to_owned)
            .collect(),
    ))
}

fn added_lines(diff: &str) -> std::result::Result<Added, String> {
    let mut added = Added::new();
    if diff.trim().is_empty() {
        return Ok(added);
    }
    let is_from_git = diff.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_from_git {
        ParseOptions::gitdiff()
    } else {
        ParseOptions::unidiff()
    };
    for patch in PatchSet::parse(diff, options) {
        let patch = patch.map_err(|why| {
            format!("this is not a unified diff ({why}); make one with `git diff` or `diff -u`")
        })?;
        let file = match patch.operation() {
            FileOperation::Delete(_) => continue,
            FileOperation::Create(file)
            | FileOperation::Modify { modified: file, .. }
            | FileOperation::Rename { to: file, .. }
            | FileOperation::Copy { to: file, .. } => file,
        };
        // Git leaves its prefix off the name of a file that was renamed or copied.
        let is_bare = patch.operation().is_rename() || patch.operation().is_copy();
        let lines = added
            .entry(format!("{}{file}", if is_bare { "b/" } else { "" }))
            .or_default();
        for hunk in patch
            .patch()
            .as_text()
            .into_iter()
            .flat_map(|text| text.hunks())
        {
            let kept = hunk
                .lines()
                .iter()
                .filter(|line| !matches!(line, Line::Delete(_)));
            lines.extend(
                (hunk.new_range().start()..)
                    .zip(kept)
                    .filter_map(|(number, line)| match line {
                        Line::Insert(text) => Some((number, text.to_string())),
                        _ => None,
                    }),
            );
        }
    }
    added.retain(|_, lines| !lines.is_empty());
    Ok(added)
}

/// A diff's paths start from the subject's folder or from one above it, with or without a
/// prefix. The reading that is taken is the first under which its lines are really there.
fn located(
    added: &Added,
    root: &Path,
) -> std::result::Result<BTreeMap<String, BTreeSet<usize>>, String> {
    let mut first_mismatch = None;
    for (base, prefixes) in root.ancestors().flat_map(|base| [(base, 1), (base, 0)]) {
        let present = added.iter().filter_map(|(file, lines)| {
            let path = base.join(file.splitn(prefixes + 1, '/').nth(prefixes)?);
            Some((fs::read(&path).ok()?, path, lines))
        });
        let present: Vec<_> = present.collect();
        let mismatch = present.iter().find_map(|(bytes, path, lines)| {
            let text = encoding_rs::UTF_8.decode(bytes).0;
            let now: Vec<&str> = text.lines().collect();
            let differs = |(number, text): &&(usize, String)| {
                now.get(number.wrapping_sub(1)).map(|line| line.trim())
                    != Some(text.trim_start_matches('\u{feff}').trim())
            };
            Some(format!(
                "{}:{}",
                path.display(),
                lines.iter().find(differs)?.0
            ))
        });
        if mismatch.is_none() && !present.is_empty() {
            let named = present.iter().filter_map(|(_, path, lines)| {
                let name = path.strip_prefix(root).ok()?.to_str()?.to_owned();
                Some((name, lines.iter().map(|(number, _)| *number).collect()))
            });
            return Ok(named.collect());
        }
        first_mismatch = first_mismatch.or(mismatch);
    }
    match (first_mismatch, added.keys().next()) {
        (Some(place), _) => Err(format!(
            "{place} is not as the diff leaves it; make the diff again from the files as they are"
        )),
        (None, Some(file)) => Err(format!(
            "none of its files, such as {file}, is in or above the subject's folder"
        )),
        (None, None) => Ok(BTreeMap::new()),
    }
}
