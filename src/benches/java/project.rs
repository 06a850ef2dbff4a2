//! Published Maven projects, put together from their pom and their jars of sources.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use crate::measure::{Benchmark, cpu_of_orphans, succeed};
use crate::{Result, is_chosen, results};

pub struct Published {
    group: &'static str,
    artifact: &'static str,
    version: &'static str,
    /// The most lines of code on which costs are compared. PIT's full matrix sets the limit.
    most_lines: usize,
    /// For `.mvn/maven.config`, if the pom needs files that were not published.
    flags: Option<&'static str>,
}

const COMMONS: &str = "org.apache.commons";
static PROJECTS: [Published; 5] = [
    Published {
        group: "commons-cli",
        artifact: "commons-cli",
        version: "1.11.0",
        most_lines: 1000,
        flags: None,
    },
    Published {
        group: COMMONS,
        artifact: "commons-csv",
        version: "1.14.1",
        most_lines: 300,
        flags: None,
    },
    Published {
        group: "commons-dbutils",
        artifact: "commons-dbutils",
        version: "1.8.1",
        most_lines: 1500,
        flags: None,
    },
    Published {
        group: "commons-validator",
        artifact: "commons-validator",
        version: "1.10.0",
        most_lines: 1500,
        flags: None,
    },
    Published {
        group: COMMONS,
        artifact: "commons-numbers-fraction",
        version: "1.2",
        most_lines: 1500,
        flags: Some("-Dcheckstyle.skip"),
    },
];
pub const SOURCES: &str = "src/main/java/";
/// A short-lived JVM earns back neither the optimising compiler nor a parallel collector.
pub const SHORT_LIVED: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

pub fn chosen(only: &[String]) -> impl Iterator<Item = &'static Published> {
    PROJECTS
        .iter()
        .filter(|project| is_chosen(project.artifact, only))
}

pub struct Project<'a> {
    benchmark: &'a Benchmark,
    published: &'a Published,
    pub name: String,
    /// As it was published. Every build gets a copy.
    pub folder: PathBuf,
}

/// The source files that both tools seed.
#[derive(Default)]
pub struct Scope {
    pub files: Vec<String>,
    pub lines: usize,
}

pub fn maven(words: &str, folder: &Path) -> Command {
    let mut command = Command::new("mvn");
    command
        .arg("--batch-mode")
        .args(words.split_whitespace())
        .current_dir(folder);
    command
}

/// Runs Maven for the sake of what it fetches.
pub fn download(words: &str, folder: &Path) -> Result<()> {
    succeed(
        maven(words, folder)
            .arg("--quiet")
            .env("MAVEN_OPTS", SHORT_LIVED),
    )
    .map(drop)
}

/// The paths of the files under a folder, from there.
fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(folder)?.display().to_string());
        }
    }
    Ok(files)
}

/// Parts a jar of sources into `java` and `resources`, without what packaging added.
fn unpack(jar: &Path, into: &Path) -> Result<()> {
    let unpacked = jar.with_extension("unpacked");
    fs::create_dir(&unpacked)?;
    succeed(
        Command::new("jar")
            .arg("xf")
            .arg(jar)
            .current_dir(&unpacked),
    )?;
    for file in files_in(&unpacked)? {
        if !file.starts_with("META-INF/") || file.starts_with("META-INF/services/") {
            let kind = if file.ends_with(".java") {
                "java"
            } else {
                "resources"
            };
            let to = into.join(kind).join(&file);
            fs::create_dir_all(to.parent().unwrap_or(into))?;
            fs::rename(unpacked.join(file), to)?;
        }
    }
    Ok(())
}

impl<'a> Project<'a> {
    pub fn fetch(benchmark: &'a Benchmark, published: &'a Published) -> Result<Project<'a>> {
        let Published {
            group,
            artifact,
            version,
            ..
        } = published;
        let name = format!("{artifact}-{version}");
        let folder = benchmark.folder.join(&name);
        let project = Project {
            benchmark,
            published,
            name,
            folder,
        };
        let (name, folder, jars) = (&project.name, &project.folder, project.path("jars"));
        fs::create_dir(&jars)?;
        for kind in ["pom", "jar:sources", "jar:test-sources"] {
            let copy = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy";
            download(
                &format!(
                    "{copy} -Dartifact={group}:{artifact}:{version}:{kind} -DoutputDirectory=."
                ),
                &jars,
            )?;
        }
        for (classifier, into) in [("sources", "src/main"), ("test-sources", "src/test")] {
            unpack(
                &jars.join(format!("{name}-{classifier}.jar")),
                &folder.join(into),
            )?;
        }
        fs::rename(jars.join(format!("{name}.pom")), folder.join("pom.xml"))?;
        if let Some(flags) = published.flags {
            fs::create_dir(folder.join(".mvn"))?;
            fs::write(folder.join(".mvn/maven.config"), flags)?;
        }
        let host = fs::read_to_string("/proc/sys/kernel/hostname")?;
        fs::write(project.path("hosts"), format!("127.0.0.1 localhost {host}"))?;
        // No test has this tag, but Surefire fetches its provider before it knows.
        download("test -Dgroups=none", &project.copy("download")?)?;
        Ok(project)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.benchmark.folder.join(format!("{}-{name}", self.name))
    }

    pub fn copy(&self, name: &str) -> Result<PathBuf> {
        self.benchmark
            .copy(&self.folder, &format!("{}-{name}", self.name))
    }

    /// Lets no JVM under the command resolve an outside host, and gives each these options too.
    /// `URL.equals` would look up names, and a fault can make a parser fetch its DTD.
    pub fn offline<'c>(&self, command: &'c mut Command, options: &str) -> &'c mut Command {
        command.env(
            "JAVA_TOOL_OPTIONS",
            format!("{} {options}", self.offline_options()),
        )
    }

    pub fn offline_options(&self) -> String {
        format!("-Djdk.net.hosts.file={}", self.path("hosts").display())
    }

    /// The one measure for both tools.
    pub fn cpu(&self, run: &str, command: &mut Command) -> Result<f64> {
        let log = format!("{}-{run}", self.name);
        Ok(self.benchmark.cpu(&log, self.offline(command, ""))? + cpu_of_orphans()?)
    }

    pub fn seed(&self, run: &str, flags: &str) -> Result<(Vec<results::Fault>, f64)> {
        let out = format!("{}-{run}", self.name);
        let cpu = self.cpu(
            run,
            &mut self.benchmark.seed_command(&self.folder, &out, flags),
        )?;
        Ok((results::faults(&self.path(run))?, cpu))
    }

    /// Goes through the source files in the order of a hash of their paths, and takes each that
    /// still fits.
    pub fn scope(&self) -> Result<Scope> {
        let mut files = files_in(&self.folder)?;
        files.retain(|file| file.starts_with(SOURCES) && !file.ends_with("-info.java"));
        files.sort_by_cached_key(|file| *blake3::hash(file.as_bytes()).as_bytes());
        let is_code = |line: &&str| {
            !line.is_empty()
                && !["/*", "*", "//", "import "]
                    .iter()
                    .any(|start| line.starts_with(start))
        };
        let mut scope = Scope::default();
        for file in files {
            let text = fs::read_to_string(self.folder.join(&file))?;
            let lines = text.lines().map(str::trim).filter(is_code).count();
            if scope.lines + lines <= self.published.most_lines {
                scope.lines += lines;
                scope.files.push(file);
            }
        }
        Ok(scope)
    }
}
