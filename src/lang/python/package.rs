//! A published distribution, as pip installs it. Unlike its source archive, that has the generated
//! files and the metadata which many read on import.

use std::fs;
use std::path::Path;

use super::interpreter::Interpreter;
use crate::domain::error::{At, Result};
use crate::lang::package::{Download, Ecosystem, Package};
use crate::os::{CommandSpec, files};

pub const PACKAGES: Ecosystem = Ecosystem {
    tool: "pip",
    form: "NAME",
    is_fixed: |_| true,
    // Each Python may get another wheel.
    variant: |download| Ok(interpreter(download)?.executable.display().to_string()),
    fetch,
};

fn interpreter(download: &Download) -> Result<Interpreter> {
    let named = download.options.python.as_deref();
    Interpreter::find(download.folder, named, download.supervisor)
}

fn fetch(download: &Download, into: &Path) -> Result<()> {
    let Package { name, version, .. } = download.package;
    let install = CommandSpec::new(interpreter(download)?.executable, download.folder)
        .args(["-m", "pip", "install", "--quiet", "--no-input"])
        .args(["--no-deps", "--no-compile", "--no-user", "--target"])
        .args([into])
        .args([format!("{name}=={version}")]);
    download.run(&install)?;
    // Scripts name this machine's interpreter, and a record has their hashes. Shards must have the same files.
    files::remove(&into.join("bin"));
    for entry in fs::read_dir(into).at(into)? {
        let path = entry.at(into)?.path();
        if path.extension() == Some("dist-info".as_ref()) {
            files::remove(&path.join("RECORD"));
        }
    }
    Ok(())
}
