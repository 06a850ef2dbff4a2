//! A study's subject that is a published package, with a folder of the user's laid over it.
//!
//! Both the package and the two together are kept in the cache, under hashes of what they are made of.
//! A folder there never changes once it has its name, so shards may share the cache.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use etcetera::BaseStrategy;
use toml::{Table, Value};

use crate::domain::context::Context;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::text;
use crate::lang::Options;
use crate::lang::package::{Download, Package};
use crate::store;
use crate::subject::{Scratch, Tree, copy_folder, is_build_output};

const KEYS: [&str; 3] = ["package", "version", "folder"];
const EXAMPLE: &str = r#"{ package = "pip:tabulate", version = "0.9.0", folder = "models" }"#;

#[derive(Clone)]
pub struct Published {
    pub package: Package,
    /// As it was typed, and resolved.
    folder: Option<(String, PathBuf)>,
}

#[derive(Debug, thiserror::Error)]
enum PublishedError {
    #[error("unknown key `{key}` in `apps`.{suggestion} A package is written {EXAMPLE}")]
    UnknownKey { key: String, suggestion: String },
    #[error("a package in `apps` needs its `{0}`, in quotes, as in {EXAMPLE}")]
    NoText(&'static str),
    #[error("{} is not a folder; `folder` holds your seed.toml and models for {package}", path.display())]
    NoFolder { path: PathBuf, package: String },
    #[error(
        "cannot keep packages in the cache: {0}. Set XDG_CACHE_HOME to a folder that you can write to"
    )]
    NoCache(String),
}

impl Cause for PublishedError {
    fn kind(&self) -> ErrorKind {
        match self {
            PublishedError::NoCache(_) => ErrorKind::Machine,
            _ => ErrorKind::Input,
        }
    }
}

impl Published {
    /// `entry` is a table in the `apps` of a study file, which lies in `beside`.
    pub fn read(entry: &Table, beside: &Path) -> Result<Published> {
        if let Some(key) = entry.keys().find(|key| !KEYS.contains(&key.as_str())) {
            let (key, suggestion) = (key.clone(), text::suggestion(key, KEYS));
            return Err(PublishedError::UnknownKey { key, suggestion }.into());
        }
        let text =
            |key| (entry.get(key).and_then(Value::as_str)).ok_or(PublishedError::NoText(key));
        let package = Package::new(text("package")?, text("version")?)?;
        let resolve = |typed: &str| {
            let (path, package) = (beside.join(typed), package.to_string());
            match path.canonicalize() {
                Ok(resolved) if resolved.is_dir() => Ok((typed.to_owned(), resolved)),
                _ => Err(PublishedError::NoFolder { path, package }),
            }
        };
        let folder = entry.get("folder").map(|_| resolve(text("folder")?));
        Ok(Published {
            folder: folder.transpose()?,
            package,
        })
    }

    /// The subject's folder. The package is downloaded, unless the cache has it.
    pub fn assemble(
        &self,
        options: &Options,
        context: &Context,
        events: Events,
    ) -> Result<PathBuf> {
        let (scratch, label) = (Scratch::create(context)?, self.package.label());
        let copy =
            |from: &Path, to: &Path| copy_folder(from, to, &|_| false, &context.cancellation);
        let download = Download {
            package: &self.package,
            options,
            folder: &scratch.folder("download")?,
            supervisor: &scratch.supervisor,
        };
        let mut key = blake3::Hasher::new();
        key.update(download.key()?.as_bytes());
        let sources = cached(&label, &key, |into| {
            events.stage(
                format!("getting {} {}", self.package, self.package.version),
                None,
            );
            download.unpack(into)
        })?;
        let Some((_, folder)) = &self.folder else {
            return Ok(sources);
        };
        let own = Tree {
            top: scratch.folder("own")?,
        };
        let is_left_out =
            |path: &Path| path.ends_with(".git") || is_build_output(path) || store::is_result(path);
        own.take(folder, &is_left_out, &context.cancellation)?;
        own.digest(folder, &mut key)?;
        cached(&label, &key, |into| {
            copy(&sources, into)?;
            copy(&own.path_of(folder), into)
        })
    }
}

/// It tells apart any two entries that are not typed alike.
impl fmt::Display for Published {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.package, self.package.version)?;
        (self.folder.iter()).try_for_each(|(typed, _)| write!(f, " with {typed}"))
    }
}

/// The folder called `name` that the cache has for this key. `make` makes it if there is none.
fn cached(
    name: &str,
    key: &blake3::Hasher,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let no_cache = |cause: &dyn fmt::Display| PublishedError::NoCache(cause.to_string());
    let base = etcetera::choose_base_strategy().map_err(|cause| no_cache(&cause))?;
    let parent = (base.cache_dir().join("seed/packages")).join(&key.finalize().to_hex()[..32]);
    let kept = parent.join(name);
    if !kept.is_dir() {
        let draft = fs::create_dir_all(&parent).and_then(|()| tempfile::tempdir_in(&parent));
        let draft = draft.map_err(|cause| no_cache(&format!("{}: {cause}", parent.display())))?;
        let made = draft.path().join(name);
        make(&made)?;
        // Another shard may have been quicker.
        let moved = fs::rename(made, &kept);
        moved
            .or_else(|error| kept.is_dir().then_some(()).ok_or(error))
            .at(&kept)?;
    }
    Ok(kept)
}
