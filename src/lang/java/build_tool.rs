//! Has Maven or Gradle build a project once and describe it; or does both for a plain folder.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::compiler::{Compiler, Settings, encoded, message};
use super::files::{self, MANIFESTS, POM};
use super::jdk::{Jdk, ONE_COLLECTOR, QUICK_FLAGS};
use super::modules::{Modules, SourceSet};
use crate::domain::error::Result;
use crate::os::{self, CommandSpec};
use crate::subject::Workdir;

const LINES_SHOWN: usize = 30;
/// Where a plain folder may keep what its code reads from the class path.
const RESOURCE_FOLDERS: [&str; 7] = [
    "",
    "src",
    "test",
    "tests",
    "resources",
    "src/main/resources",
    "src/test/resources",
];

pub struct BuildTool {
    kind: Kind,
    /// The folder of the whole build, of which the subject may be one module.
    pub top: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Maven,
    Gradle,
    None,
}

impl BuildTool {
    pub fn of(root: &Path) -> BuildTool {
        let has =
            |folder: &Path, names: &[&str]| names.iter().any(|name| folder.join(name).is_file());
        let (kind, top) = if has(root, &[POM]) {
            let parents = std::iter::successors(Some(root), |&module| {
                module
                    .ancestors()
                    .skip(1)
                    .find(|above| lists(above, module))
            });
            (Kind::Maven, parents.last())
        } else if has(root, &MANIFESTS[1..]) {
            (
                Kind::Gradle,
                root.ancestors().find(|above| has(above, &MANIFESTS[1..3])),
            )
        } else {
            (Kind::None, None)
        };
        BuildTool {
            kind,
            top: top.unwrap_or(root).to_owned(),
        }
    }

    pub fn is_self_contained(&self) -> bool {
        self.kind == Kind::None && std::env::var_os("CLASSPATH").is_none()
    }

    pub fn build(&self, workdir: &Workdir, jdk: &Jdk, compiler: &Compiler) -> Result<Modules> {
        let (top, description) = (
            workdir.tree.path_of(&self.top),
            workdir.folder.join("description"),
        );
        let inside = workdir
            .subject
            .root
            .strip_prefix(&self.top)
            .unwrap_or(Path::new(""));
        let tool = |wrapper: &str, installed: &str, variable: &str| {
            let spec = if top.join(wrapper).is_file() {
                // An archive may have lost its permission to be run.
                CommandSpec::new("sh", &top).args([top.join(wrapper)])
            } else {
                CommandSpec::new(installed, &top)
            };
            let given = std::env::var(variable).unwrap_or_default();
            let collector = (!given.contains("GC")).then_some(ONE_COLLECTOR);
            let options = QUICK_FLAGS
                .into_iter()
                .chain(collector)
                .chain([&*given])
                .join(" ");
            spec.env("JAVA_HOME", &jdk.home).env(variable, options)
        };
        let spec = match self.kind {
            Kind::None => return plain(workdir, compiler),
            Kind::Maven => {
                let maven = tool("mvnw", "mvn", "MAVEN_OPTS").args(["--batch-mode"]);
                let extension = extension(workdir, compiler, maven.clone())?;
                let modules = inside
                    .iter()
                    .next()
                    .map(|_| ["--also-make".as_ref(), "--projects".as_ref(), inside]);
                maven
                    .args([
                        "--quiet",
                        "test",
                        &format!("-Dmaven.ext.class.path={}", extension.display()),
                    ])
                    .args(modules.into_iter().flatten())
            }
            Kind::Gradle => tool("gradlew", "gradle", "GRADLE_OPTS")
                .args([
                    "--no-daemon",
                    "--no-parallel",
                    "--no-configuration-cache",
                    "--quiet",
                    "seedDescribe",
                    "--init-script",
                ])
                .args([compiler.file("describe.gradle")]),
        };
        run(
            workdir,
            &spec.args([format!("-Dseed.description={}", description.display())]),
        )?;
        let mut modules = Modules::read(&fs::read_to_string(description).unwrap_or_default());
        modules
            .suites
            .retain(|suite| suite.classes.starts_with(workdir.root()));
        for set in &mut modules.sets {
            let output = set.output.clone();
            set.files.retain(|file| is_compiled(file, &output));
        }
        Ok(modules)
    }
}

/// Whether the POM in a folder has this module.
fn lists(folder: &Path, module: &Path) -> bool {
    let text = fs::read_to_string(folder.join(POM)).unwrap_or_default();
    let is_it = |named: &str| [module, &module.join(POM)].contains(&&*folder.join(named.trim()));
    roxmltree::Document::parse(&text).is_ok_and(|pom| {
        let mut modules = pom.descendants().filter(|node| node.has_tag_name("module"));
        modules.any(|node| node.text().is_some_and(is_it))
    })
}

/// Returns what it printed.
fn run(workdir: &Workdir, spec: &CommandSpec) -> Result<String> {
    let finished = workdir.run_build(spec, |finished| finished.code().is_some())?;
    let said = finished.stdout_text() + &finished.stderr_text();
    if finished.succeeded() {
        return Ok(said);
    }
    let shown = said
        .lines()
        .filter(|line| line.trim() != "[ERROR]")
        .take(LINES_SHOWN)
        .join("\n");
    Err(workdir.original_does_not_build(workdir.in_users_paths(&shown)))
}

/// Compiles Maven's extension against Maven's own libraries, and returns its folder.
fn extension(workdir: &Workdir, compiler: &Compiler, maven: CommandSpec) -> Result<PathBuf> {
    let said = run(workdir, &maven.args(["--version"]))?;
    let home = said
        .lines()
        .find_map(|line| line.strip_prefix("Maven home: "));
    let settings = Settings {
        path: files::ending_in("jar", &Path::new(home.unwrap_or_default()).join("lib"), 1)
            .collect(),
        flags: ["--release", "8"].map(String::from).into(),
        ..Settings::default()
    };
    let folder = workdir.fresh_folder("extension")?;
    compiler.compile_runtime("Maven", &["MavenExtension"], settings, &folder)?;
    os::files::write(
        &folder.join("META-INF/sisu/javax.inject.Named"),
        "seed_runtime.MavenExtension\n",
    )?;
    Ok(folder)
}

/// A build may leave out some files of a folder. A class lies in the folders of its package.
fn is_compiled(file: &Path, output: &Path) -> bool {
    let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
    let package = text
        .lines()
        .find_map(|line| line.trim().strip_prefix("package ")?.split(';').next());
    let folder = output.join(package.unwrap_or_default().trim().replace('.', "/"));
    let words = text
        .split(|letter: char| letter.is_whitespace() || "<({".contains(letter))
        .filter(|word| !word.is_empty());
    let declared = words
        .tuple_windows()
        .filter(|(word, _)| ["class", "interface", "@interface", "enum", "record"].contains(word));
    declared
        .into_iter()
        .any(|(_, name)| folder.join(format!("{name}.class")).is_file())
}

fn plain(workdir: &Workdir, compiler: &Compiler) -> Result<Modules> {
    let root = workdir.root();
    let given = std::env::var_os("CLASSPATH").unwrap_or_default();
    let given = std::env::split_paths(&given).flat_map(|entry| {
        match entry.parent().filter(|_| entry.ends_with("*")) {
            Some(folder) => files::ending_in("jar", folder, 1).collect(),
            None => Vec::from_iter(entry.is_absolute().then_some(entry)),
        }
    });
    let [main, tests] =
        ["main", "tests"].map(|name| workdir.tree.top.join("seed-classes").join(name));
    let path = [tests.clone(), main.clone()]
        .into_iter()
        .chain(files::ending_in("jar", &root, usize::MAX))
        .chain(given);
    let path = Vec::from_iter(path.map(|entry| ("path", entry)));
    let (test_files, main_files) = files::tests_and_others(&root);
    // Where units take their place, the tests need not even compile.
    let test_files = if workdir.subject.config.units.is_empty() {
        test_files
    } else {
        Vec::new()
    };
    let mut lines = Vec::new();
    for (key, output, files) in [
        ("sources", &main, main_files),
        ("test-sources", &tests, test_files),
    ] {
        os::files::recreate_folder(output)?;
        lines.extend([
            (key, output.clone()),
            ("encoding", "UTF-8".into()),
            ("flag", "-parameters".into()),
        ]);
        lines.extend(
            files
                .into_iter()
                .map(|file| ("root", file))
                .chain(path.clone()),
        );
    }
    lines.extend(
        [
            ("tests", tests),
            ("folder", root.clone()),
            ("flag", "-ea".into()),
            ("framework", "Junit5".into()),
            ("framework", "Junit4".into()),
        ]
        .into_iter()
        .chain(path),
    );
    lines.extend(RESOURCE_FOLDERS.map(|folder| ("path", root.join(folder))));
    let line = |(key, value): &(&str, PathBuf)| encoded([key, &&*value.to_string_lossy()]);
    let modules = Modules::read(&lines.iter().map(line).join("\n"));
    for SourceSet {
        files,
        output,
        settings,
        ..
    } in &modules.sets
    {
        let errors = compiler.compile(
            settings,
            &Vec::from_iter(files.iter().map(|file| (file.clone(), output.clone()))),
        )?;
        if !errors.is_empty() {
            let mut said = message(&errors, |job| {
                workdir.in_users_paths(&files[job].to_string_lossy())
            });
            if said.contains("does not exist") {
                said +=
                    "\n\nPut the jars that it needs, JUnit's too, in its folder or on CLASSPATH.";
            }
            return Err(workdir.original_does_not_build(said));
        }
    }
    Ok(modules)
}
