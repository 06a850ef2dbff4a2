//! What a build tool says of a project: how each set of sources is compiled, and each module tested.
//!
//! It says so in lines of a key, a tab and a URL-encoded value. `sources`, `test-sources` and `tests`
//! give a folder of classes, and the lines after one describe it.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use itertools::Itertools;
use regex::Regex;

use super::compiler::{Settings, decoded, joined};
use super::files;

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
#[derive(Clone, Default)]
pub struct TestSuite {
    pub classes: PathBuf,
    pub folder: PathBuf,
    pub path: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub tags: Vec<String>,
    pub excluded_tags: Vec<String>,
    /// No build tool says which framework runs it.
    pub is_plain: bool,
    /// Patterns of class files, each with whether it includes them.
    patterns: Vec<(String, bool)>,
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
        modules.suites = modules
            .suites
            .into_iter()
            .unique_by(|own| own.classes.clone())
            .collect();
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
        let listed = value
            .split(',')
            .map(str::trim)
            .filter(|own| !own.is_empty());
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
            "plain" => self.is_plain = true,
            "excluded-tags" => self.excluded_tags.push(value),
            "include" | "exclude" => {
                self.patterns
                    .extend(listed.map(|own| match own.strip_prefix('!') {
                        Some(negated) => (negated.to_owned(), false),
                        None => (own.to_owned(), key == "include"),
                    }))
            }
            _ => {}
        }
    }

    /// Whether older tests are run too, where JUnit 5 is.
    pub fn has_vintage_tests(&self) -> bool {
        self.is_plain || joined(&self.path).contains("junit-vintage-engine")
    }

    /// The names of the classes in which tests are looked for.
    pub fn candidates(&self) -> Vec<String> {
        let files = files::ending_in("class", &self.classes, usize::MAX);
        let names = files
            .filter_map(|file| Some(file.strip_prefix(&self.classes).ok()?.to_str()?.to_owned()));
        let is_chosen = self.chooser();
        let class = |file: String| file.trim_end_matches(".class").replace('/', ".");
        names
            .filter(|file| is_chosen(file) && !file.ends_with("-info.class"))
            .map(class)
            .collect()
    }

    /// Tells whether the patterns choose a class file.
    fn chooser(&self) -> impl Fn(&str) -> bool {
        let matchers = |wanted: bool| {
            let own = self
                .patterns
                .iter()
                .filter(|(_, includes)| *includes == wanted);
            Vec::from_iter(own.filter_map(|(pattern, _)| matcher(pattern)))
        };
        let (includes, excludes) = (matchers(true), matchers(false));
        move |file| {
            let matches = |all: &[Regex]| all.iter().any(|own| own.is_match(file));
            (includes.is_empty() || matches(&includes)) && !matches(&excludes)
        }
    }
}

/// Surefire takes a glob of sources or classes, a class's name, or a regular expression.
fn matcher(pattern: &str) -> Option<Regex> {
    if let Some(expression) = pattern.strip_prefix("%regex[") {
        return Regex::new(&format!("^(?:{})$", expression.strip_suffix(']')?)).ok();
    }
    let stem = [".java", ".class", ".*"]
        .iter()
        .find_map(|ending| pattern.strip_suffix(ending));
    let stem = stem.unwrap_or(pattern).replace('.', "/");
    let stem = stem.trim_start_matches("**/").trim_end_matches('/');
    let glob = if pattern.ends_with("/**") || pattern.ends_with('/') {
        format!("**/{stem}/*")
    } else {
        format!("**/{stem}.class")
    };
    let glob = GlobBuilder::new(&glob)
        .literal_separator(true)
        .build()
        .ok()?;
    Regex::new(glob.regex().trim_start_matches("(?-u)")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::java::compiler::encoded;

    fn read(lines: &[[&str; 2]]) -> Modules {
        Modules::read(&lines.iter().map(encoded).join("\n"))
    }

    #[test]
    fn tests_are_chosen_as_surefire_chooses_them() {
        let modules = read(&[
            ["tests", "/t"],
            [
                "include",
                "**/*Test.java, a.b.Check, %regex[.*Spec\\.class], !Slow*",
            ],
            ["exclude", "**/*$*"],
            ["exclude", "**/net/**"],
        ]);
        let files = "ATest p/BTest a/b/Check p/Check p/MySpec p/SlowTest p/A$BTest p/net/CTest p/net/x/DTest p/Helper";
        let is_chosen = modules.suites[0].chooser();
        let chosen = files
            .split(' ')
            .filter(|file| is_chosen(&format!("{file}.class")));
        assert_eq!(
            Vec::from_iter(chosen),
            ["ATest", "p/BTest", "a/b/Check", "p/MySpec"]
        );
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
