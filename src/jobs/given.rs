//! The suites and the faults that the user supplies, with `--compare` and `--patches`. Their files are
//! read once, so that what is run is also what is hashed and kept.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use itertools::Itertools;

use crate::analysis::is_reserved;
use crate::domain::error::{At, Cause, Result};
use crate::domain::key::Encode;
use crate::domain::{file_name, text};

/// As a suite's name with no file, the subject's own tests.
pub const OWN: &str = "own";
/// The folders of a run's inputs that hold these files.
pub(super) const FOLDERS: [&str; 2] = ["compare/", "patches/"];
const PATCH_ENDINGS: [&str; 2] = ["diff", "patch"];

/// One value of `--compare`.
#[derive(Clone, Debug)]
pub struct NamedSuite {
    pub name: String,
    /// None for the subject's own tests.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Given {
    /// Those of one name make one suite. The text of [`OWN`] is empty.
    pub(super) suites: Vec<(NamedSuite, String)>,
    /// In order of id.
    pub(super) patches: Vec<PatchFile>,
}

#[derive(Clone)]
pub(super) struct PatchFile {
    pub id: String,
    pub path: PathBuf,
    /// Or why it cannot be read.
    pub text: std::result::Result<String, String>,
}

#[derive(Debug, thiserror::Error)]
enum GivenError {
    #[error("--patches {} is a file; name the folder that holds it", .0.display())]
    NotAFolder(PathBuf),
    #[error("--patches {} holds no file that ends in .diff or .patch", .0.display())]
    NoPatches(PathBuf),
    #[error("--patches: {} and {} would be faults of one id; rename one", .0.display(), .1.display())]
    SameId(PathBuf, PathBuf),
    #[error("--patches: {} would be a fault called `test`, which is a column of matrix.csv; rename it", .0.display())]
    ReservedId(PathBuf),
    #[error("--compare: `{0}` and `{1}` differ only in case; give them one spelling, or two names")]
    SameName(String, String),
}

impl Cause for GivenError {}

impl FromStr for NamedSuite {
    type Err = String;

    fn from_str(typed: &str) -> std::result::Result<NamedSuite, String> {
        let (name, file) = match typed.split_once('=') {
            None if typed.eq_ignore_ascii_case(OWN) => (OWN, None),
            Some((name, file)) if !file.trim().is_empty() => {
                (name.trim(), Some(file.trim().into()))
            }
            _ => {
                return Err(format!(
                    "give NAME=FILE, or `{OWN}` for the project's own tests"
                ));
            }
        };
        if !name.starts_with(char::is_alphanumeric) || file_name::stem(name, "") != name {
            Err("a suite's name has only letters, digits, `-` and `_`, and starts with a letter or digit".into())
        } else if is_reserved(&name.to_lowercase()) {
            Err(format!(
                "seed has a suite called `{name}`; choose another name"
            ))
        } else {
            let name = name.to_owned();
            Ok(NamedSuite { name, file })
        }
    }
}

impl Given {
    pub fn read(suites: &[NamedSuite], patches: Option<&Path>) -> Result<Given> {
        let mut pairs = suites.iter().map(|own| &own.name).array_combinations();
        if let Some([a, b]) = pairs.find(|[a, b]| a != b && a.to_lowercase() == b.to_lowercase()) {
            return Err(GivenError::SameName(a.clone(), b.clone()).into());
        }
        let suite = |suite: &NamedSuite| {
            let text = suite.file.as_deref().map(read).transpose()?;
            Ok((suite.clone(), text.unwrap_or_default()))
        };
        Ok(Given {
            suites: suites.iter().map(suite).collect::<Result<_>>()?,
            patches: patches.map_or(Ok(Vec::new()), patch_files)?,
        })
    }

    /// Each file's text, by its name among a run's inputs.
    pub(super) fn texts(&self) -> BTreeMap<String, String> {
        let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let [of_suites, of_patches] = FOLDERS;
        let suites = self.suites.iter().filter_map(|(suite, text)| {
            let file = name(suite.file.as_ref()?);
            Some((format!("{of_suites}{}/{file}", suite.name), text))
        });
        let patches = self.patches.iter().filter_map(|patch| {
            Some((
                format!("{of_patches}{}", name(&patch.path)),
                patch.text.as_ref().ok()?,
            ))
        });
        let mut texts = BTreeMap::new();
        for (name, text) in suites.chain(patches) {
            let name = file_name::unused(name, |own| texts.contains_key(own));
            texts.insert(name, text.clone());
        }
        texts
    }

    /// Changes with any name or text; empty if nothing is given.
    pub(super) fn key(&self) -> String {
        if self.suites.is_empty() && self.patches.is_empty() {
            return String::new();
        }
        let suites = Vec::from_iter(
            self.suites
                .iter()
                .map(|(own, _)| (&own.name, own.file.is_some())),
        );
        let patches = Vec::from_iter(self.patches.iter().map(|own| &own.id));
        let all = (suites, patches, Vec::from_iter(self.texts()));
        blake3::hash(all.encoded().as_bytes()).to_string()
    }
}

fn read(path: &Path) -> Result<String> {
    text::read(path, &path.display().to_string())
}

fn patch_files(folder: &Path) -> Result<Vec<PatchFile>> {
    if folder.is_file() {
        return Err(GivenError::NotAFolder(folder.into()).into());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        let id = path.file_stem().unwrap_or_default().display().to_string();
        let ending = path.extension().unwrap_or_default();
        if id.starts_with('.')
            || !PATCH_ENDINGS
                .iter()
                .any(|own| ending.eq_ignore_ascii_case(own))
        {
            continue;
        } else if id.eq_ignore_ascii_case("test") {
            return Err(GivenError::ReservedId(path).into());
        }
        let text = read(&path).map_err(|cause| cause.to_string());
        files.push(PatchFile { id, path, text });
    }
    files.sort_by(|a, b| (&a.id, &a.path).cmp(&(&b.id, &b.path)));
    match files.iter().tuple_windows().find(|(a, b)| a.id == b.id) {
        Some((a, b)) => Err(GivenError::SameId(a.path.clone(), b.path.clone()).into()),
        None if files.is_empty() => Err(GivenError::NoPatches(folder.into()).into()),
        None => Ok(files),
    }
}
