//! The runtime that is put on the interpreter's path, and the steps of a build, which it carries out.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::files::Files;
use super::interpreter::Interpreter;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::domain::fault::{Change, Class, Fault};
use crate::judge::{Instrumentation, Schemata, Slot};
use crate::lang::parsed::Sources;
use crate::os::{CommandSpec, control, files};
use crate::subject::Workdir;

static PACKAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lang/python/runtime/_seed");
const SESSION: &str = "_seed_session.py";
const SCRIPTS: [(&str, &str); 2] = [
    ("sitecustomize.py", include_str!("runtime/sitecustomize.py")),
    (SESSION, include_str!("runtime/_seed_session.py")),
];

/// Names the folder of the instrumented build. Without it, modules get their plain code.
pub const PLAN_VARIABLE: &str = "SEED_PLAN";

pub type Environment = Vec<(OsString, OsString)>;

#[derive(Clone)]
pub struct Runtime<'s> {
    pub interpreter: &'s Interpreter,
    folder: PathBuf,
}

/// The sources with probes in them. They do not depend on the faults, which are added as needed.
pub struct Plan {
    pub folder: PathBuf,
    /// Those of each source: start, end, and what it counts as for coverage.
    regions: Vec<Vec<(usize, usize, String)>>,
    /// A slot is never used again, since sessions outlive a round of faults.
    last_slot: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("{} could not compile the sources:\n{said}", program.display())]
struct StepFailed {
    program: PathBuf,
    said: String,
}

impl Cause for StepFailed {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

impl<'s> Runtime<'s> {
    pub fn install(interpreter: &'s Interpreter, workdir: &Workdir) -> Result<Runtime<'s>> {
        let folder = workdir.fresh_folder("runtime")?;
        for file in PACKAGE.files() {
            files::write(&folder.join("_seed").join(file.path()), file.contents())?;
        }
        for (name, text) in SCRIPTS {
            files::write(&folder.join(name), text)?;
        }
        files::recreate_folder(&folder.join("_seed_cache"))?;
        Ok(Runtime {
            interpreter,
            folder,
        })
    }

    /// For every process of a test in this copy.
    pub fn environment(&self, workdir: &Workdir, files: &Files) -> Result<Environment> {
        let root = workdir.root();
        let given = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let joined = |folders: Vec<PathBuf>, name| {
            let given = given(name);
            let all = folders
                .into_iter()
                .chain(given.iter().flat_map(std::env::split_paths));
            std::env::join_paths(all)
                .map_err(std::io::Error::other)
                .at(&workdir.subject.root)
        };
        let imports = [vec![self.folder.clone()], files.import_path(&root)].concat();
        let packages = files.packages().map(|package| root.join(package)).collect();
        let programs = Vec::from_iter(self.interpreter.executable.parent().map(Path::to_owned));
        let variables = [
            ("PYTHONPATH", joined(imports, "PYTHONPATH")?),
            // A test that starts `python` means its own.
            ("PATH", joined(programs, "PATH")?),
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            (
                "PYTHONHASHSEED",
                given("PYTHONHASHSEED").unwrap_or("0".into()),
            ),
            ("SEED_COPY", workdir.tree.top.clone().into()),
            ("SEED_PACKAGES", joined(packages, "SEED_PACKAGES")?),
            ("SEED_CACHE", self.folder.join("_seed_cache").into()),
            // macOS otherwise ends a forked process that uses its frameworks.
            ("OBJC_DISABLE_INITIALIZE_FORK_SAFETY", "YES".into()),
        ];
        Ok(variables.map(|(name, value)| (name.into(), value)).into())
    }

    pub fn session(&self, workdir: &Workdir, env: Environment) -> CommandSpec {
        let spec = CommandSpec::new(&self.interpreter.executable, workdir.root());
        CommandSpec { env, ..spec }.args([self.folder.join(SESSION)])
    }

    /// Calls the function of this name in `build.py`.
    fn step<T: DeserializeOwned>(
        &self,
        workdir: &Workdir,
        name: &str,
        arguments: Value,
    ) -> Result<T> {
        let request = workdir.folder.join("request.json");
        files::write(&request, json!([name, arguments]).to_string())?;
        let program = self.interpreter.executable.clone();
        let spec = CommandSpec::new(&program, &self.folder)
            .args(["-B", "-S", "-m", "_seed.build"])
            .args([request])
            .env("PYTHONPATH", &self.folder)
            .env("SEED_CACHE", self.folder.join("_seed_cache"));
        let finished = workdir.run_build(&spec, |_| false)?;
        let answer = serde_json::from_slice(&finished.stdout);
        let said = finished.stderr_text();
        answer.map_err(|_| StepFailed { program, said }.into())
    }

    /// Why each file does not compile, if it does not. The first check also compiles the runtime.
    pub fn check(
        &self,
        workdir: &Workdir,
        files: &[String],
        is_first: bool,
    ) -> Result<Vec<Option<String>>> {
        let paths = Vec::from_iter(files.iter().map(|file| path_of(workdir, file)));
        let step = if is_first { "prepare" } else { "check" };
        let errors: Vec<Option<String>> = self.step(workdir, step, json!([paths]))?;
        let root = path_of(workdir, "");
        Ok(Vec::from_iter(
            errors
                .into_iter()
                .map(|error| Some(error?.replace(&root, ""))),
        ))
    }

    /// The ids of the faults that `proofs.py` proves equivalent.
    pub fn equivalent(&self, workdir: &Workdir, faults: &[&Fault]) -> Result<HashSet<String>> {
        let edits = faults.iter().map(|fault| {
            let Change { file, edit, .. } = fault.place();
            json!([
                path_of(workdir, file),
                edit.range.start,
                edit.range.end,
                edit.replacement
            ])
        });
        let proved: Vec<bool> = self.step(workdir, "equivalent", json!([Vec::from_iter(edits)]))?;
        let proved = faults.iter().zip(proved).filter(|own| own.1);
        Ok(proved.map(|(fault, _)| fault.id.clone()).collect())
    }

    pub fn plan(&self, workdir: &Workdir, sources: &Sources) -> Result<Plan> {
        let (folder, mut numbers) = (workdir.fresh_folder("plan")?, 0..);
        let described = Vec::from_iter(sources.files.iter().map(|source| {
            let functions = source.functions().zip(&mut numbers);
            let functions = functions.map(|(own, number)| [own.range.start, own.range.end, number]);
            (path_of(workdir, &source.file), Vec::from_iter(functions))
        }));
        Ok(Plan {
            regions: self.step(
                workdir,
                "build_sources",
                json!([folder.to_string_lossy(), described]),
            )?,
            folder,
            last_slot: 0,
        })
    }

    pub fn instrument(
        &self,
        workdir: &Workdir,
        sources: &Sources,
        plan: &mut Plan,
        request: &Instrumentation,
    ) -> Result<Schemata> {
        let mut schemata = Schemata {
            region_count: plan.region_count(),
            reads_source: Some(plan.region_count() - 1),
            may_remember: sources.mention(&["cache", "Cache", "CACHE", "memo", "Memo"]),
            ..Schemata::default()
        };
        if request.with_coverage {
            [schemata.statements, schemata.branches] =
                ["statement", "branch"].map(|kind| plan.regions_of_kind(kind));
        }
        // What runs in a file without probes is not seen.
        let functions = sources.files.iter().zip(&plan.regions);
        let functions =
            functions.flat_map(|(source, regions)| source.functions().map(|_| regions.is_empty()));
        schemata.unwatched = functions
            .positions(|is_unwatched| is_unwatched)
            .map(control::entry)
            .collect();
        let (mut switched, mut ids) = (Vec::new(), HashMap::new());
        for candidate in request.faults {
            let (id, edit) = (&candidate.fault.id, &candidate.fault.place().edit);
            let Some((source, _)) = candidate.run_time.map(|at| at.body) else {
                continue;
            };
            let is_proposed = candidate.fault.class.is_some() || sources.is_proposed(source, edit);
            let (start, end) = (edit.range.start, edit.range.end);
            let region = match candidate.fault.class {
                // A body runs whenever its first statement does.
                Some(Class::BODY) => plan.region_around(source, start..start, Some("statement")),
                _ => plan.region_around(source, start..if is_proposed { end } else { start }, None),
            };
            let Some(region) = region else {
                continue;
            };
            schemata.regions.insert(id.clone(), region);
            if is_proposed {
                schemata.affected.insert(id.clone(), region);
            }
            if is_proposed && request.switched.contains(id.as_str()) {
                plan.last_slot += 1;
                let path = path_of(workdir, &sources.files[source].file);
                switched.push(json!([
                    plan.last_slot,
                    path,
                    start,
                    end,
                    edit.replacement,
                    region
                ]));
                ids.insert(plan.last_slot, id);
            }
        }
        let arguments = json!([plan.folder.to_string_lossy(), switched]);
        for fault in self.step::<Vec<u32>>(workdir, "build_faults", arguments)? {
            schemata.slots.insert(
                ids[&fault].clone(),
                Slot {
                    fault,
                    control: None,
                },
            );
        }
        Ok(schemata)
    }
}

fn path_of(workdir: &Workdir, file: &str) -> String {
    workdir.root().join(file).to_string_lossy().into_owned()
}

impl Plan {
    /// With the one that is marked by a test that reads a source file.
    pub fn region_count(&self) -> usize {
        self.regions.iter().map(Vec::len).sum::<usize>() + 1
    }

    fn regions_of_kind(&self, kind: &str) -> Vec<usize> {
        self.regions
            .iter()
            .flatten()
            .positions(|region| region.2 == kind)
            .collect()
    }

    /// The smallest that holds these bytes of a source.
    fn region_around(
        &self,
        source: usize,
        Range { start, end }: Range<usize>,
        kind: Option<&str>,
    ) -> Option<usize> {
        let first: usize = self.regions[..source].iter().map(Vec::len).sum();
        let regions = self.regions[source].iter().zip(first..);
        let regions = regions.filter(|(own, _)| kind.is_none_or(|kind| own.2 == kind));
        let around = regions.filter(|(own, _)| own.0 <= start && start < own.1 && end <= own.1);
        Some(around.min_by_key(|(own, _)| own.1 - own.0)?.1)
    }
}
