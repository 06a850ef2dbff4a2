//! What a course lab needs to know of Java. The subject, its faults and javac serve all students, and
//! each student gets a working copy and a JVM of their own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::build::Build;
use super::build_tool::BuildTool;
use super::compiler::Settings;
use super::files::{self, MANIFESTS, POM};
use super::instrument::Instrumenter;
use super::jdk::Jdk;
use super::language::Java;
use super::modules::{Modules, TestSuite};
use super::structure::Structure;
use super::student::Student;
use crate::domain::error::{Cause, ErrorKind, Result};
use crate::domain::event::Events;
use crate::judge::Language;
use crate::lang::students::{StudentCopies, TestFile, files_in};
use crate::os;
use crate::subject::Subject;

/// Where Debian and Ubuntu install jars, and those that make up JUnit 5 and 4.
const SYSTEM_FOLDER: &str = "/usr/share/java";
const JUNIT: [&str; 11] = [
    "junit-jupiter-api",
    "junit-jupiter-engine",
    "junit-jupiter-params",
    "junit-platform-commons",
    "junit-platform-engine",
    "junit-platform-launcher",
    "opentest4j",
    "apiguardian-api",
    "univocity-parsers",
    "junit4",
    "hamcrest",
];

#[derive(Debug, thiserror::Error)]
#[error(
    "tests in Java need JUnit, and there is none to run them with. Install the package junit5, or put junit-platform-console-standalone.jar on CLASSPATH; with Maven or Gradle, make JUnit a dependency"
)]
struct NoJunit;

impl Cause for NoJunit {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

pub struct Copies<'s> {
    build: Arc<Build<'s>>,
    instrumenter: Arc<Mutex<Instrumenter>>,
    tests: (Settings, TestSuite),
}

impl<'s> Copies<'s> {
    pub(super) fn new(
        jdk: &'s Jdk,
        tool: &BuildTool,
        subject: &'s Subject,
        events: Events,
    ) -> Result<Copies<'s>> {
        // Beside units, a project's own tests need not compile.
        for file in own_tests(&subject.file_in(&subject.pristine, "")) {
            if file.extension() == Some("java".as_ref()) {
                os::files::remove(&file);
            }
        }
        let build = Build::new(jdk, tool, subject, events)?;
        let tests = for_any_test(&build.modules, build.workdir.root());
        if build.frameworks(0, &tests.1)?.is_empty() {
            return Err(NoJunit.into());
        }
        let mut instrumenter = Instrumenter::default();
        // An error here is the subject's, and no student's.
        instrumenter.unprobed(&build)?;
        Ok(Copies {
            build: build.into(),
            instrumenter: Mutex::new(instrumenter).into(),
            tests,
        })
    }
}

impl StudentCopies for Copies<'_> {
    fn load<'a>(
        &'a self,
        name: &str,
        files: &[TestFile],
        events: Events,
    ) -> Result<Option<Box<dyn Language<'a> + 'a>>> {
        let Some(student) = Student::compile(&self.build, &self.tests, name, files, events)? else {
            return Ok(None);
        };
        let copy = Java::of_student(&self.build, &self.instrumenter, student)?;
        Ok(Some(Box::new(copy)))
    }
}

/// How to compile and run a test of any module, whatever its name or tags.
fn for_any_test(modules: &Modules, root: PathBuf) -> (Settings, TestSuite) {
    let of_suites = modules.suites.iter().flat_map(|suite| &suite.path);
    let of_sets = modules.sets.iter().flat_map(|set| &set.settings.path);
    let mut path = of_suites.chain(of_sets).unique().cloned().collect_vec();
    let is_junit = |entry: &PathBuf| {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("junit") && name.ends_with(".jar")
    };
    if !path.iter().any(is_junit) {
        let jars = JUNIT.map(|name| Path::new(SYSTEM_FOLDER).join(format!("{name}.jar")));
        path.extend(jars.into_iter().filter(|jar| jar.is_file()));
    }
    let last = modules.suites.last();
    let flags = modules.sets.last().map(|set| set.settings.flags.clone());
    let settings = Settings {
        path: path.clone(),
        flags: flags.unwrap_or_default(),
        ..Settings::default()
    };
    let suite = TestSuite {
        folder: root,
        path,
        flags: last.map_or(vec!["-ea".into()], |own| own.flags.clone()),
        variables: last.map_or(Vec::new(), |own| own.variables.clone()),
        frameworks: ["Junit5", "Junit4"].map(String::from).into(),
        ..TestSuite::default()
    };
    (settings, suite)
}

pub fn own_tests(root: &Path) -> Vec<PathBuf> {
    let mut found = if MANIFESTS.iter().any(|name| root.join(name).is_file()) {
        files_in(root, |folder| folder.ends_with("src/test"))
    } else {
        let data = files_in(root, |own| own.ends_with("test") || own.ends_with("tests"));
        [files::tests_and_others(root).0, data].concat()
    };
    found.retain(|file| file.extension() != Some("jar".as_ref()));
    found.into_iter().sorted().dedup().collect()
}

/// It is in the package of the subject's first class, so that it can call what is not public there.
pub fn starter(subject: &Subject) -> (String, String) {
    let structures = files::sources(&subject.root)
        .filter_map(|file| Some(Structure::of(&std::fs::read_to_string(file).ok()?)));
    let first = structures.filter(|own| !own.classes.is_empty());
    let first = first
        .min_by_key(|own| own.package.len())
        .unwrap_or_default();
    let class = format!("{}Test", first.classes.first().map_or("My", String::as_str));
    let package = (first.package.strip_suffix('.')).map(|name| format!("package {name};\n\n"));
    let text = format!(
        "{}import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.Test;

class {class} {{
    @Test
    void first() {{
        // Call the program, and assert what SPEC.md promises.
    }}
}}
",
        package.unwrap_or_default()
    );
    (format!("{class}.java"), text)
}

pub fn installation(root: &Path) -> &'static str {
    if root.join(POM).is_file() {
        "apt_install default-jdk-headless junit5 maven"
    } else {
        "apt_install default-jdk-headless junit5"
    }
}

pub fn is_tooling(path: &Path) -> bool {
    let wrappers = ["mvnw", "mvnw.cmd", "gradlew", "gradlew.bat", "gradle"];
    let ending = path.extension().unwrap_or_default();
    files::is_left_out(path)
        || MANIFESTS
            .iter()
            .chain(&wrappers)
            .any(|name| path.ends_with(name))
        || ["class", "jar", "iml"].iter().any(|own| ending == *own)
}
