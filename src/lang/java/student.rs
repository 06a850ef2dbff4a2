//! One student's JUnit tests, compiled against the subject's build.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

use super::build::Build;
use super::compiler::{Settings, message};
use super::constants::words;
use super::modules::{Modules, SourceSet, TestSuite};
use super::structure::{self, Structure};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::lang::students::{TestFile, hides_program};
use crate::os::files;

/// At the top of a working copy.
const FOLDER: &str = "seed-lab";
const TIME_TO_COMPILE: Duration = Duration::from_secs(120);

pub struct Student {
    /// Of their scratch folder.
    pub name: String,
    /// Holds what is added to each of their working copies.
    pub added: PathBuf,
    /// The project's, with their tests as the last set of sources and the only suite.
    pub modules: Modules,
    words: HashSet<String>,
}

impl Student {
    /// `settings` and `suite` are those of tests in the project. None if no file compiles.
    pub fn compile(
        build: &Build,
        (settings, suite): &(Settings, TestSuite),
        name: &str,
        handed_in: &[TestFile],
        events: Events,
    ) -> Result<Option<Student>> {
        let (subject, top) = (build.workdir.subject, &build.workdir.tree.top);
        let added = subject.scratch.folder(&format!("{name}/added"))?;
        let as_added = |path: &Path| added.join(path.strip_prefix(top).unwrap_or(path));
        let (root, classes) = (build.workdir.root(), top.join(FOLDER).join("classes"));
        let program = build.files.iter().map(|file| &file.structure);
        let program = HashSet::<String>::from_iter(program.flat_map(Structure::qualified_classes));
        let (mut sources, mut data_folders) = (Vec::new(), Vec::new());
        for (number, TestFile { path, content }) in handed_in.iter().enumerate() {
            if !path
                .extension()
                .is_some_and(|own| own.eq_ignore_ascii_case("java"))
            {
                files::write(&as_added(&root.join(path)), content)?;
                data_folders.extend(path.ancestors().skip(1).map(|folder| root.join(folder)));
                continue;
            }
            // A comment in another encoding must not cost the whole file.
            let text = encoding_rs::UTF_8.decode(content).0;
            let declared = Structure::of(&text).qualified_classes();
            if declared.iter().any(|class| program.contains(class)) {
                events.notice(hides_program(path));
                continue;
            }
            // Files are renamed on their way here, and javac insists on the name of the public class.
            let stem = public_class(&text).unwrap_or("Tests");
            let source = top.join(format!("{FOLDER}/{number}/{stem}.java"));
            files::write(&as_added(&source), &*text)?;
            sources.push((path, source, text));
        }

        let mut settings = Settings {
            encoding: "UTF-8".into(),
            ..settings.clone()
        };
        let limited = Settings {
            time: Some(TIME_TO_COMPILE),
            ..settings.clone()
        };
        let job = |(_, source, _): &(_, PathBuf, _)| (as_added(source), as_added(&classes));
        let errors = build.compile_each(&limited, &sources.iter().map(job).collect_vec())?;
        let (mut files, mut used) = (Vec::new(), HashSet::new());
        for ((path, source, text), errors) in sources.into_iter().zip(errors) {
            let shown = path.display();
            if errors.is_empty() {
                files.push(source);
                used.extend(words(&text).map(str::to_owned));
            } else {
                let said = message(&errors, |_| shown.to_string());
                events.notice(format!("{shown} does not compile:\n{said}"));
            }
        }
        if files.is_empty() {
            return Ok(None);
        }

        let mut suite = TestSuite {
            classes: classes.clone(),
            ..suite.clone()
        };
        suite.path.insert(0, classes.clone());
        suite.path.extend(data_folders.into_iter().unique());
        settings.path.insert(0, classes.clone());
        let tests = SourceSet {
            is_test: true,
            files,
            output: classes,
            settings,
        };
        Ok(Some(Student {
            name: name.to_owned(),
            added,
            modules: Modules {
                sets: build.modules.sets.iter().cloned().chain([tests]).collect(),
                suites: vec![suite],
            },
            words: used,
        }))
    }

    /// Whether the fault is in a constant, and the tests name one. javac copies its value into them,
    /// so they must be compiled again with the fault.
    pub fn may_hold_copy_of(&self, build: &Build, fault: &Fault) -> bool {
        let place = fault.place();
        let is_in_constant = build.sources.position(&place.file).is_some_and(|file| {
            let mut constants = build.files[file].structure.constants.iter();
            constants.any(|own| own.value.contains(&place.edit.range.start))
        });
        let mut constants = build.files.iter().flat_map(|own| &own.structure.constants);
        is_in_constant && constants.any(|own| !own.is_private && self.words.contains(&own.name))
    }
}

fn public_class(text: &str) -> Option<&str> {
    let tree = structure::parse(text);
    let mut declared = structure::children(tree.root_node()).into_iter();
    let public = declared.find(|node| structure::has_modifier(*node, "public"))?;
    Some(&text[public.child_by_field_name("name")?.byte_range()])
}
