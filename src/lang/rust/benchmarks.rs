//! Spares the build the crates that only benchmarks use. `cargo test` compiles every
//! dev-dependency, and a benchmark library often costs more than all the rest of a run.
//!
//! Taking them out of the manifest would change the features of the crates that they share with
//! the tests. So they stay, and a compiler wrapper leaves empty files in their place.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use cargo_metadata::{Dependency, DependencyKind, Metadata, NodeDep, Package, PackageId};

use super::cargo::Cargo;
use super::tools;
use crate::domain::error::{At, Result};
use crate::os::{CommandSpec, Limits, files};
use crate::subject;

/// The file, beside the wrapper, that lists the crates to leave out.
const LIST: &str = "unused-crates";

/// Returns the crates that are left out of this workdir's builds, and those of its copies.
pub fn leave_out(cargo: &Cargo) -> Result<Vec<String>> {
    let subject = cargo.workdir.subject;
    let unused = if subject.config.units.is_empty() && subject.config.test.is_none() {
        unused_crates(cargo)?
    } else {
        Vec::new()
    };
    if unused.is_empty() {
        return Ok(unused);
    }
    let folder = tools::folder(subject);
    let wrapper = toml::Value::from(folder.join(tools::STUBBER).to_string_lossy().as_ref());
    subject.scratch.folder(".cargo")?;
    for (path, text) in [
        (folder.join(LIST), unused.join("\n")),
        (settings(cargo), format!("build.rustc-wrapper = {wrapper}")),
    ] {
        fs::write(&path, text).at(&path)?;
    }
    Ok(unused)
}

/// Undoes [`leave_out`].
pub fn put_back(cargo: &Cargo) -> Result<()> {
    files::remove(&cargo.target());
    fs::remove_file(settings(cargo)).at(settings(cargo))
}

/// A cargo configuration above every copy, so that a wrapper which the project sets takes precedence.
fn settings(cargo: &Cargo) -> PathBuf {
    cargo
        .workdir
        .subject
        .scratch
        .path
        .join(".cargo/config.toml")
}

/// The name and version of each crate that nothing but benchmarks needs.
fn unused_crates(cargo: &Cargo) -> Result<Vec<String>> {
    let project = cargo.project;
    let spared: HashSet<(&str, String)> = project
        .tested
        .iter()
        .flat_map(|package| {
            let names = named_only_by_benchmarks(package).into_iter();
            names.map(|name| (package.name.as_str(), name))
        })
        .collect();
    if spared.is_empty() {
        return Ok(Vec::new());
    }
    let options = &project.options;
    let ask = CommandSpec::new("cargo", cargo.workdir.root())
        .args([
            "metadata",
            "--format-version=1",
            "--filter-platform",
            &project.config.target,
        ])
        .args(
            options
                .features
                .iter()
                .map(|name| format!("--features={name}")),
        )
        .args(
            options
                .flags
                .iter()
                .filter(|flag| flag.ends_with("-features") || *flag == "--locked"),
        );
    let answer = cargo.workdir.run(&ask, Limits::NONE)?;
    // If cargo has something to complain of, the build will say so.
    let Ok(metadata) = serde_json::from_slice::<Metadata>(&answer.stdout) else {
        return Ok(Vec::new());
    };
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let edges: HashMap<&PackageId, &[NodeDep]> =
        nodes.map(|node| (&node.id, &node.deps[..])).collect();
    let (mut used, mut due) = (HashSet::new(), Vec::from_iter(&metadata.workspace_members));
    while let Some(id) = due.pop() {
        if used.insert(id) {
            let is_spared = |edge: &&NodeDep| {
                edge.dep_kinds
                    .iter()
                    .all(|info| info.kind == DependencyKind::Development)
                    && spared.contains(&(metadata[id].name.as_str(), edge.name.clone()))
            };
            let from_here = edges.get(id).copied().unwrap_or_default().iter();
            due.extend(
                from_here
                    .filter(|edge| !is_spared(edge))
                    .map(|edge| &edge.pkg),
            );
        }
    }
    let unused = metadata
        .packages
        .iter()
        .filter(|package| !used.contains(&package.id));
    Ok(unused
        .map(|package| format!("{} {}", package.name, package.version))
        .collect())
}

/// Such dev-dependencies, by their names in code. Markdown is searched too, since it may hold doctests.
fn named_only_by_benchmarks(package: &Package) -> Vec<String> {
    let folder = package
        .manifest_path
        .parent()
        .map_or(Path::new(""), AsRef::as_ref);
    let benchmarks = folder.join("benches");
    if !benchmarks.is_dir() {
        return Vec::new();
    }
    let files = walkdir::WalkDir::new(folder).into_iter();
    let files = files
        .filter_entry(|entry| !subject::is_build_output(entry.path()))
        .flatten();
    let (mut in_benchmarks, mut elsewhere) = (String::new(), String::new());
    for file in files {
        if file
            .path()
            .extension()
            .is_some_and(|kind| kind == "rs" || kind == "md")
        {
            let is_benchmark = file.path().starts_with(&benchmarks);
            let text = if is_benchmark {
                &mut in_benchmarks
            } else {
                &mut elsewhere
            };
            *text += &fs::read_to_string(file.path()).unwrap_or_default();
        }
    }
    let in_code = |dependency: &Dependency| {
        dependency
            .rename
            .as_ref()
            .unwrap_or(&dependency.name)
            .replace('-', "_")
    };
    let is_named = |text: &str, name: &str| {
        [
            format!("{name}::"),
            format!("use {name}"),
            format!("crate {name}"),
        ]
        .iter()
        .any(|form| text.contains(form))
    };
    let names = package
        .dependencies
        .iter()
        .filter(|d| d.kind == DependencyKind::Development)
        .map(in_code);
    names
        .filter(|name| is_named(&in_benchmarks, name) && !is_named(&elsewhere, name))
        .collect()
}

/// `seed` as the wrapper, started by the name `own`. A cargo that a test starts is left alone.
pub fn wrap_compiler(own: &Path, command: &[OsString]) -> io::Result<()> {
    let (rustc, args) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"]
        .map(|name| env::var(name).unwrap_or_default())
        .join(" ");
    let is_unused = env::var_os(tools::RECORDS).is_some()
        && fs::read_to_string(own.with_file_name(LIST))?
            .lines()
            .any(|line| line == package);
    match tools::value_of(args, "--out-dir") {
        Some(folder) if is_unused => write_stubs(Path::new(folder), args),
        _ => Err(Command::new(rustc).args(args).exec()),
    }
}

/// Writes the files that cargo looks for. Rustc opens a library only when code names it.
fn write_stubs(folder: &Path, args: &[OsString]) -> io::Result<()> {
    let stem = tools::output_stem(args);
    fs::write(folder.join(format!("{stem}.d")), format!("{stem}.d:\n"))?;
    if tools::value_of(args, "--crate-type").is_some_and(|kind| kind == "bin") {
        fs::write(folder.join(&stem), "#!/bin/sh\n")?;
        return fs::set_permissions(folder.join(&stem), fs::Permissions::from_mode(0o755));
    }
    let endings = ["rlib", "rmeta", "so", "a"];
    endings
        .iter()
        .try_for_each(|ending| fs::write(folder.join(format!("lib{stem}.{ending}")), ""))
}
