//! What a build tool says of a project: how each set of sources is compiled, and each module tested.
//!
//! It says so in lines of a key, a tab and a URL-encoded value. `sources`, `test-sources` and `tests`
//! give a folder of classes, and the lines after one describe it.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::compiler::{Settings, decoded};
use super::files;
use super::patterns::{Chooser, Patterns};

#[derive(Clone, Default)]
pub struct Modules {
    /// Each comes after those that it uses.
    pub sets: Vec<SourceSet>,
    pub suites: Vec<TestSuite>,
}

#[derive(Clone, Default)]
pub struct SourceSet {
    pub is_test: bool,
    pub files: Vec<PathBuf>,
    pub output: PathBuf,
    pub settings: Settings,
}

/// The tests of one module, which share a JVM.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct TestSuite {
    pub classes: PathBuf,
    pub folder: PathBuf,
    pub path: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub tags: Vec<String>,
    pub excluded_tags: Vec<String>,
    /// The runtime's classes for those that the build would run.
    pub frameworks: Vec<String>,
    pub patterns: Patterns,
}

impl Modules {
    pub fn read(description: &str) -> Modules {
        let (mut modules, mut is_of_tests) = (Modules::default(), false);
        for (key, value) in description
            .lines()
            .filter_map(|line| decoded(line.as_bytes()).into_iter().collect_tuple())
        {
            match (&*key, modules.sets.last_mut(), modules.suites.last_mut()) {
                ("sources" | "test-sources", ..) => {
                    is_of_tests = false;
                    let (is_test, output) = (key != "sources", PathBuf::from(value));
                    let settings = Settings {
                        path: vec![output.clone()],
                        ..Settings::default()
                    };
                    modules.sets.push(SourceSet {
                        is_test,
                        files: Vec::new(),
                        output,
                        settings,
                    });
                }
                ("tests", ..) => {
                    is_of_tests = true;
                    modules.suites.push(TestSuite {
                        classes: value.into(),
                        ..TestSuite::default()
                    });
                }
                (_, _, Some(suite)) if is_of_tests => suite.add(&key, value),
                (_, Some(set), _) => set.add(&key, value),
                _ => {}
            }
        }
        modules.suites = modules.suites.into_iter().unique().collect();
        modules
    }

    /// For a copy of the project under another top.
    pub fn moved(&self, from: &Path, to: &Path) -> Modules {
        let text =
            |own: &mut String| *own = own.replace(&*from.to_string_lossy(), &to.to_string_lossy());
        let path = |own: &mut PathBuf| {
            if let Ok(inside) = own.strip_prefix(from) {
                *own = to.join(inside);
            }
        };
        let mut moved = self.clone();
        for SourceSet {
            files,
            output,
            settings,
            ..
        } in &mut moved.sets
        {
            files
                .iter_mut()
                .chain([output])
                .chain(&mut settings.path)
                .for_each(path);
            settings.flags.iter_mut().for_each(text);
        }
        for suite in &mut moved.suites {
            suite
                .path
                .iter_mut()
                .chain([&mut suite.classes, &mut suite.folder])
                .for_each(path);
            let values = suite.variables.iter_mut().map(|(_, value)| value);
            suite.flags.iter_mut().chain(values).for_each(text);
        }
        moved
    }
}

impl SourceSet {
    fn add(&mut self, key: &str, value: String) {
        // A warning says nothing of whether javac takes a fault.
        let only_warns = [
            "-Werror",
            "-Xlint",
            "-Xdoclint",
            "-Xplugin:ErrorProne",
            "-J",
        ]
        .iter()
        .any(|start| value.starts_with(start));
        match key {
            "root" => self.files.extend(files::sources(value.as_ref())),
            "path" => self.settings.path.push(value.into()),
            "encoding" => self.settings.encoding = value,
            "flag" if !only_warns => self.settings.flags.push(value),
            _ => {}
        }
    }
}

impl TestSuite {
    fn add(&mut self, key: &str, value: String) {
        match key {
            "folder" => self.folder = value.into(),
            "path" => self.path.push(value.into()),
            "flag" => self.flags.push(value),
            "flags" => self.flags.extend(shlex::split(&value).unwrap_or_default()),
            "variable" => self.variables.extend(
                value
                    .split_once('=')
                    .map(|(name, value)| (name.into(), value.into())),
            ),
            "tags" => self.tags.push(value),
            "framework" => self.frameworks.push(value),
            "excluded-tags" => self.excluded_tags.push(value),
            _ => self.patterns.add(key, &value),
        }
    }

    /// The names of the classes in which tests are looked for.
    pub fn candidates(&self, chooser: &Chooser) -> Vec<String> {
        let files = files::ending_in("class", &self.classes, usize::MAX);
        let name = |file: PathBuf| {
            Some(
                file.strip_prefix(&self.classes)
                    .ok()?
                    .with_extension("")
                    .to_str()?
                    .replace('/', "."),
            )
        };
        files
            .filter_map(name)
            .filter(|class| !class.ends_with("-info") && chooser.has_class(class))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::java::compiler::encoded;

    fn read(lines: &[[&str; 2]]) -> Modules {
        Modules::read(&lines.iter().map(encoded).join("\n"))
    }

    #[test]
    fn lines_describe_the_part_before_them_and_move_with_the_copy() {
        let modules = read(&[
            ["tests", "/a/t"],
            ["flags", "-Dbase=/a/x \"-Dtwo=w o\""],
            ["sources", "/a/c"],
            ["flag", "-Werror"],
            ["flag", "-parameters"],
            ["path", "/lib/x.jar"],
        ]);
        let moved = modules.moved("/a".as_ref(), "/b".as_ref());
        assert_eq!(moved.suites[0].flags, ["-Dbase=/b/x", "-Dtwo=w o"]);
        assert_eq!(moved.sets[0].settings.flags, ["-parameters"]);
        assert_eq!(
            moved.sets[0].settings.path,
            ["/b/c", "/lib/x.jar"].map(PathBuf::from)
        );
    }
}
