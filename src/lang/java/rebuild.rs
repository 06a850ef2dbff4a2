//! Compiles a working copy whose files the rewrite engine changes.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::build::Build;
use super::compiler::message;
use super::modules::Modules;
use super::structure::Structure;
use super::weave::Weaver;
use crate::domain::edit::{Edit, edited};
use crate::domain::error::Result;
use crate::judge::{Attempt, DoesNotBuild};
use crate::os::files;
use crate::subject::Workdir;

#[derive(Default)]
pub struct Rebuild {
    /// The text of each source that has been written, by its position.
    texts: HashMap<usize, String>,
    /// What has not been compiled since it was.
    stale: BTreeSet<usize>,
    /// A change outside the bodies may reach other files, as that of a constant does.
    is_all_stale: bool,
    /// Loops get a probe by which they can be stopped. A JVM for each call that hangs would take hours.
    stops_loops: bool,
}

fn outside_bodies(text: &str) -> String {
    let bodies = Structure::of(text).bodies.into_iter();
    edited(
        text,
        &Vec::from_iter(bodies.map(|body| Edit::new(body.inside, ""))),
    )
}

impl Rebuild {
    pub fn new(stops_loops: bool) -> Rebuild {
        Rebuild {
            stops_loops,
            is_all_stale: stops_loops,
            ..Rebuild::default()
        }
    }

    fn text<'a>(&'a self, build: &'a Build, file: usize) -> &'a str {
        self.texts
            .get(&file)
            .unwrap_or(&build.sources.files[file].text)
    }

    pub fn note(&mut self, build: &Build, file: usize, text: &str) {
        if text != self.text(build, file) {
            self.is_all_stale =
                self.is_all_stale || outside_bodies(text) != outside_bodies(self.text(build, file));
            self.texts.insert(file, text.to_owned());
            self.stale.insert(file);
        }
    }

    /// `modules` are those of the copy.
    pub fn run(
        &mut self,
        build: &Build,
        workdir: &Workdir,
        modules: &Modules,
    ) -> Result<Attempt<()>> {
        let root = workdir.root();
        let sources = build
            .sources
            .files
            .iter()
            .map(|source| root.join(&source.file));
        let positions: HashMap<PathBuf, usize> = sources.zip(0..).collect();
        for set in &modules.sets {
            let mut paths = set.files.clone();
            paths.retain(|path| {
                self.is_all_stale
                    || positions
                        .get(path)
                        .is_some_and(|file| self.stale.contains(file))
            });
            let mut settings = set.settings.clone();
            settings.path.push(build.runtime.clone());
            let plain = Vec::from_iter(paths.iter().map(|path| (path.clone(), set.output.clone())));
            if self.stops_loops {
                let mut jobs = plain.clone();
                for (path, _) in &mut jobs {
                    if let Some(&file) = positions.get(path) {
                        let text = self.text(build, file);
                        *path = workdir
                            .folder
                            .join("woven")
                            .join(&build.sources.files[file].file);
                        files::write(
                            path,
                            Weaver {
                                text,
                                structure: &Structure::of(text),
                                entries: &[],
                            }
                            .counted(None),
                        )?;
                    }
                }
                if build.compiler.compile(&settings, &jobs)?.is_empty() {
                    continue;
                }
            }
            let errors = build.compiler.compile(&settings, &plain)?;
            if !errors.is_empty() {
                let shown = |job: usize| {
                    paths[job]
                        .strip_prefix(&root)
                        .unwrap_or(&paths[job])
                        .display()
                        .to_string()
                };
                return Ok(Err(DoesNotBuild(
                    workdir.in_users_paths(&message(&errors, shown)),
                )));
            }
        }
        self.stale.clear();
        self.is_all_stale = false;
        Ok(Ok(()))
    }
}
