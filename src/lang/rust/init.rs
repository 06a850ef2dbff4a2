//! `seed init` for a crate: drafts a unit for each public function.

use std::path::Path;

use super::draft::{Api, Function};
use super::options::Options;
use super::project::CargoProject;
use crate::domain::error::{At, Result};
use crate::lang::draft::{Draft, Offer};
use crate::operators::survey::Cfg;
use crate::os::Supervisor;

/// One for each public function of a library. `wanted` is the name that the user gave.
pub fn offers(dir: &Path, wanted: Option<&str>, supervisor: &Supervisor) -> Result<Vec<Offer>> {
    let libraries = read_libraries(dir, supervisor)?;
    let offers = libraries.iter().flat_map(|api| {
        api.functions.iter().map(move |function| Offer {
            path: function.path.clone(),
            short: short(function).to_owned(),
            is_named: wanted.is_some_and(|wanted| function.is_named(wanted)),
            draft: Draft::of(function, api),
        })
    });
    Ok(offers.collect())
}

fn read_libraries(dir: &Path, supervisor: &Supervisor) -> Result<Vec<Api>> {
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

/// The function's path without the crate's name.
fn short(function: &Function) -> &str {
    function
        .path
        .split_once("::")
        .map_or(&function.path, |(_, rest)| rest)
}
