//! `seed init` for a crate: chooses a public function, and drafts a unit and a model for it.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::detect::MANIFEST;
use super::draft::{Api, Draft, Function};
use super::options::Options;
use super::project::CargoProject;
use crate::domain::error::{At, Cause, Result};
use crate::domain::text::{self, listed};
use crate::operators::survey::Cfg;
use crate::os::Supervisor;

const NAMES_SHOWN: usize = 12;
const BY_HAND: &str = "Write the unit in seed.toml: a `call` can build any argument, and a `command` can run a binary";

pub struct DraftedUnit {
    pub name: String,
    /// The function's whole path.
    pub function: String,
    pub call: String,
    /// In TSL.
    pub model: String,
    pub parameters: usize,
    /// The first few other functions that could be drafted, as a list; empty if there are none.
    pub others: String,
}

#[derive(Debug, thiserror::Error)]
enum DraftError {
    #[error("{} has no Cargo.toml. Name a crate's folder, or see a whole subject with `seed init DIR --from terpcalc`", dir.display())]
    NoManifest { dir: PathBuf },
    #[error("no public function of a library takes plain values and returns a result. {BY_HAND}")]
    NoneSuitable,
    #[error("{function} cannot be drafted: {cause}. {BY_HAND}")]
    Unsuitable { function: String, cause: String },
    #[error("there is no public function `{wanted}`.{guess} There are: {known}")]
    Unknown {
        wanted: String,
        guess: String,
        known: String,
    },
    #[error("several functions are named `{wanted}`; choose among {matching}")]
    Ambiguous { wanted: String, matching: String },
}

impl Cause for DraftError {}

/// `wanted` is a function's name; without one, that with most parameters is taken.
pub fn draft_unit(
    dir: &Path,
    wanted: Option<&str>,
    supervisor: &Supervisor,
) -> Result<DraftedUnit> {
    let libraries = read_libraries(dir, supervisor)?;
    let drafts = libraries.iter().flat_map(|api| {
        api.functions
            .iter()
            .map(move |function| (function, Draft::of(function, api)))
    });
    let drafts = drafts.collect_vec();
    let (function, draft) = choose(&drafts, wanted)?;
    let others = drafts
        .iter()
        .filter(|(other, draft)| draft.is_ok() && other.path != function.path);
    Ok(DraftedUnit {
        name: short(function)
            .replace("::", "-")
            .replace("r#", "")
            .to_lowercase(),
        function: function.path.clone(),
        call: draft.call.clone(),
        model: draft.model(&function.path),
        parameters: draft.parameters.len(),
        others: listed(others.map(|(other, _)| short(other)), NAMES_SHOWN),
    })
}

fn read_libraries(dir: &Path, supervisor: &Supervisor) -> Result<Vec<Api>> {
    if !dir.join(MANIFEST).is_file() {
        return Err(DraftError::NoManifest {
            dir: dir.to_owned(),
        }
        .into());
    }
    let project = CargoProject::inspect(
        &dir.canonicalize().at(dir)?,
        &Options::default(),
        supervisor,
    )?;
    let mut found = Vec::new();
    for package in &project.seeded {
        for library in package
            .targets
            .iter()
            .filter(|target| target.is_lib() || target.is_rlib())
        {
            let cfg = Cfg::parse(&project.default_cfg(package, supervisor)?);
            found.push(Api::read(
                &library.name,
                library.src_path.as_std_path(),
                &cfg,
            )?);
        }
    }
    Ok(found)
}

type Drafted<'a> = (&'a Function, std::result::Result<Draft, String>);

fn choose<'a>(drafts: &'a [Drafted], wanted: Option<&str>) -> Result<(&'a Function, &'a Draft)> {
    let Some(wanted) = wanted else {
        let usable = drafts
            .iter()
            .filter_map(|(function, draft)| Some((*function, draft.as_ref().ok()?)));
        let richest = usable.min_by_key(|(function, draft)| {
            (
                Reverse(draft.parameters.len()),
                function.path.matches("::").count(),
            )
        });
        return richest.ok_or_else(|| DraftError::NoneSuitable.into());
    };
    let is_exact = |function: &Function| function.path == wanted || short(function) == wanted;
    let mut matching = drafts
        .iter()
        .filter(|(function, _)| is_exact(function))
        .collect_vec();
    if matching.is_empty() {
        matching.extend(
            drafts
                .iter()
                .filter(|(function, _)| function.is_named(wanted)),
        );
    }
    match matching[..] {
        [(function, Ok(draft))] => Ok((function, draft)),
        [(function, Err(cause))] => Err(DraftError::Unsuitable {
            function: function.path.clone(),
            cause: cause.clone(),
        }
        .into()),
        [] => {
            let names = drafts
                .iter()
                .map(|(function, _)| short(function))
                .collect_vec();
            let guess = text::suggestion(wanted, names.iter().copied());
            Err(DraftError::Unknown {
                wanted: wanted.to_owned(),
                guess,
                known: listed(&names, NAMES_SHOWN),
            }
            .into())
        }
        _ => {
            let names = matching
                .iter()
                .map(|(function, _)| function.path.as_str())
                .collect_vec();
            Err(DraftError::Ambiguous {
                wanted: wanted.to_owned(),
                matching: listed(&names, NAMES_SHOWN),
            }
            .into())
        }
    }
}

/// The function's path without the crate's name.
fn short(function: &Function) -> &str {
    function
        .path
        .split_once("::")
        .map_or(&function.path, |(_, rest)| rest)
}
