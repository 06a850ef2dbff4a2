//! Reads a unified diff, with what git, mail and terminals put in and around it. Libraries read
//! neither the combined diff of a merge nor git's lines about submodules.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex::Regex;

/// What a diff does to one file.
#[derive(Default)]
pub struct Patch {
    pub name: Name,
    pub renamed_from: Option<Name>,
    pub kind: Kind,
    /// Numbered as in the old file, and as in the new.
    pub removed: Vec<Line>,
    pub added: Vec<Line>,
    /// The name after `---`, which `diff -u` may give for the only file that exists.
    pub old_name: Option<Name>,
    pub hunks: Vec<Hunk>,
}

pub struct Hunk {
    /// How many lines of the old file come before it.
    pub start: usize,
    /// Each with its sign: `+`, `-`, a blank, or `\` after a line that has no line end.
    pub lines: Vec<(char, String)>,
}

pub type Line = (usize, String);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Edit,
    /// Of a merge. It leaves out whatever merged without a conflict.
    Combined,
    /// A new file or folder whose lines the diff does not give.
    Whole,
    Deletion,
    Binary,
    Submodule,
}

#[derive(Default)]
pub struct Name {
    pub text: String,
    /// Git leaves its prefix off a name in some lines.
    is_bare: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error(
        "this is not a unified diff of any file; make one with `git diff` or `diff -u`, without --stat or --graph"
    )]
    NoPatch,
    #[error(
        "the hunk at line {line} does not have the lines that its `@@` header counts. Make the diff again without --word-diff, and do not edit, wrap or cut it"
    )]
    BadHunk { line: usize },
}

impl Name {
    fn new(written: &str, is_bare: bool) -> Name {
        static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\t.*| +\d{4}-\d\d-\d\d \d\d:.*"));
        let text = unquoted(TIME.replace(written, "").trim_end());
        Name { text, is_bare }
    }

    /// Less its first folders, as with `patch -p`.
    pub fn stripped(&self, folders: usize) -> Option<&str> {
        let folders = if self.is_bare { 0 } else { folders };
        self.text.splitn(folders + 1, '/').nth(folders)
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn without_colour(text: &str) -> std::borrow::Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
    COLOUR.replace_all(text, "")
}

pub fn parse(diff: &str) -> Result<Vec<Patch>, Malformed> {
    static MAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^From [0-9a-f]{40,} "));
    let diff = without_colour(diff);
    let line_end = if diff.contains('\n') { '\n' } else { '\r' };
    let lines = diff.split(line_end).map(|line| line.trim_end_matches('\r'));
    let mut lines = (1..).zip(lines).peekable();
    let (mut patches, mut is_in_header) = (Vec::<Patch>::new(), false);
    while let Some((number, line)) = lines.next() {
        if let Some(patch) = git_header(line) {
            patches.push(patch);
            is_in_header = true;
        } else if let Some(old) = line.strip_prefix("--- ")
            && let Some((_, new)) = lines.next_if(|(_, next)| next.starts_with("+++ "))
        {
            let begun = std::mem::take(&mut is_in_header).then(|| patches.pop());
            let patch = begun.flatten().unwrap_or_default();
            patches.push(patch.named(old, &new["+++ ".len()..]));
        } else if line.starts_with("@@ -") || line.starts_with("@@@") {
            let read = patches
                .last_mut()
                .and_then(|patch| patch.hunk(line, &mut lines));
            read.ok_or(Malformed::BadHunk { line: number })?;
        } else if MAIL.is_match(line) {
            // A commit's message may quote a diff.
            let is_message = |(_, line): &(_, &str)| *line != "---" && git_header(line).is_none();
            while lines.next_if(is_message).is_some() {}
        } else if let Some(patch) = patches.last_mut().filter(|_| is_in_header)
            && patch.extend_header(line)
        {
            continue;
        } else {
            patches.extend(remark(line));
            is_in_header = false;
        }
    }
    if patches.is_empty() && !diff.trim().is_empty() {
        return Err(Malformed::NoPatch);
    }
    Ok(patches)
}

fn git_header(line: &str) -> Option<Patch> {
    let (name, kind) = match line.strip_prefix("diff --")?.split_once(' ')? {
        ("git", both) => (Name::new(second_name(both, " ")?, false), Kind::Edit),
        ("cc" | "combined", name) => (Name::new(name, true), Kind::Combined),
        _ => return None,
    };
    Some(Patch {
        name,
        kind,
        ..Patch::default()
    })
}

/// Names may hold the separator, but the two are much alike. A later line names a renamed file again.
fn second_name<'a>(both: &'a str, separator: &str) -> Option<&'a str> {
    let starts = both
        .match_indices(separator)
        .map(|(at, _)| at + separator.len());
    let start = starts.min_by_key(|start| (2 * start).abs_diff(both.len() + separator.len()))?;
    Some(&both[start..])
}

/// A line that stands in place of a file's patch.
fn remark(line: &str) -> Option<Patch> {
    static SUBMODULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^Submodule (.+?) (?:contains \w+ content$|[0-9a-f]+\.\.\.?[0-9a-f]+)")
    });
    let (name, kind) = if let Some(found) = SUBMODULE.captures(line) {
        (Name::new(&found[1], true), Kind::Submodule)
    } else if let Some(place) = line.strip_prefix("Only in ") {
        let (folder, name) = place.split_once(": ")?;
        let path = format!("{}/{name}", folder.trim_end_matches('/'));
        (Name::new(&path, false), Kind::Whole)
    } else {
        let both = line
            .strip_prefix("Binary files ")?
            .strip_suffix(" differ")?;
        (Name::new(second_name(both, " and ")?, false), Kind::Binary)
    };
    Some(Patch {
        name,
        kind,
        ..Patch::default()
    })
}

impl Patch {
    /// False if `line` is no part of git's header.
    fn extend_header(&mut self, line: &str) -> bool {
        if let Some(name) = line.strip_prefix("rename from ") {
            self.renamed_from = Some(Name::new(name, true));
        } else if let Some(name) = line.strip_prefix("rename to ") {
            self.name = Name::new(name, true);
        } else if let Some(name) = line.strip_prefix("copy to ") {
            // It is a new file, as it is to a diff that looks for no copies.
            (self.name, self.kind) = (Name::new(name, true), Kind::Whole);
        } else if line.starts_with("deleted file mode ") {
            self.kind = Kind::Deletion;
        } else if line.starts_with("Binary files ") || line == "GIT binary patch" {
            if self.kind != Kind::Deletion {
                self.kind = Kind::Binary;
            }
        } else {
            let others = [
                "index",
                "mode",
                "old",
                "new",
                "copy",
                "similarity",
                "dissimilarity",
            ];
            return line
                .split_once(' ')
                .is_some_and(|(word, _)| others.contains(&word));
        }
        true
    }

    fn named(mut self, old: &str, new: &str) -> Patch {
        self.old_name = Some(Name::new(old, false));
        let [old, new] = [old, new].map(|name| Name::new(name, false));
        if new.text == "/dev/null" {
            (self.name, self.kind) = (old, Kind::Deletion);
        } else {
            self.renamed_from = self.renamed_from.and(Some(old));
            self.name = new;
        }
        self
    }

    /// None if the lines do not fit the header. A combined diff has a column of signs for each
    /// parent, and the old file is then the first parent's.
    fn hunk<'a>(
        &mut self,
        header: &str,
        lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
    ) -> Option<()> {
        let mut words = header.split(' ');
        let parents = words.next()?.len() - 1;
        let range = |word: &str| {
            let (start, count) = word.get(1..)?.split_once(',').unwrap_or((&word[1..], "1"));
            let start = start.parse::<usize>().ok()?;
            Some(start..start.checked_add(count.parse().ok()?)?)
        };
        let (mut old, mut new) = (range(words.next()?)?, range(words.nth(parents - 1)?)?);
        let before = self.removed.len() + self.added.len();
        let mut hunk = Hunk {
            start: old.start.saturating_sub((!old.is_empty()).into()),
            lines: Vec::new(),
        };
        while !(old.is_empty() && new.is_empty()) {
            let Some((_, line)) = lines.next() else {
                // Editors drop empty lines at the end of a file, and those were context.
                (old.len() == new.len()).then_some(())?;
                break;
            };
            // An empty line of context may have lost its blank.
            let (signs, text) = line.split_at_checked(parents.min(line.len()))?;
            (hunk.lines).push((signs.chars().next().unwrap_or(' '), text.to_owned()));
            let line = |number| (number, text.to_owned());
            if signs.starts_with('\\') {
                // No newline at end of file.
            } else if signs.contains(|sign| !"+- ".contains(sign)) {
                return None;
            } else if signs.starts_with('-') {
                self.removed.push(line(old.next()?));
            } else if signs.contains('+') {
                if !signs.starts_with('+') {
                    self.removed.push(line(old.next()?));
                }
                self.added.push(line(new.next()?));
            } else if !signs.contains('-') {
                old.next().and(new.next())?;
            }
        }
        let unended = lines.next_if(|(_, line)| line.starts_with('\\'));
        hunk.lines.extend(unended.map(|_| ('\\', String::new())));
        self.hunks.push(hunk);
        let is_surplus = |line: &str| line.starts_with('+') && !line.starts_with("+++ ");
        let has_surplus = lines.peek().is_some_and(|(_, line)| is_surplus(line));
        let is_empty = parents == 1 && self.removed.len() + self.added.len() == before;
        if self.commits().1.is_some() {
            self.kind = Kind::Submodule;
        }
        (!has_surplus && !is_empty).then_some(())
    }

    /// A submodule's old and new commit, where the diff gives them.
    pub fn commits(&self) -> (Option<&str>, Option<&str>) {
        let [old, new] = [&self.removed, &self.added].map(|lines| match &lines[..] {
            [(1, text)] => text.strip_prefix("Subproject commit "),
            _ => None,
        });
        (old, new)
    }
}

/// Undoes the quoting, as in C, of a name with odd characters.
fn unquoted(name: &str) -> String {
    static ESCAPE: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r"\\([0-3][0-7]{2}|.)").expect("a valid pattern")
    });
    let Some(inside) = name
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    else {
        return name.to_owned();
    };
    let bytes = ESCAPE.replace_all(inside.as_bytes(), |found: &regex::bytes::Captures| {
        match &found[1] {
            digits @ [b'0'..=b'3', _, _] => {
                vec![
                    digits
                        .iter()
                        .fold(0, |byte, digit| byte * 8 + (digit - b'0')),
                ]
            }
            // These letters stand for the bytes from 7 up.
            other => (7..)
                .zip(b"abtnvfr")
                .find(|(_, letter)| other == [**letter])
                .map_or(other.to_vec(), |(byte, _)| vec![byte]),
        }
    });
    String::from_utf8_lossy(&bytes).into_owned()
}
