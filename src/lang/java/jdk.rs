//! Finds the JDK that builds and runs a project.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::error::{Cause, ErrorKind, Result};
use crate::os::{CommandSpec, Limits, Supervisor};

/// How a run's record of its toolchain starts.
pub const NAME: &str = "Java";
const OLDEST: u32 = 11;
const ADVICE: &str = "Install a JDK of version 11 or later, and put it on the PATH or name it in JAVA_HOME. It can still build Java 8 sources";
/// They make a JVM start sooner and spend less, since little of its code runs for long.
pub const QUICK_FLAGS: [&str; 5] = [
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
];
pub const ONE_COLLECTOR: &str = "-XX:+UseSerialGC";

pub struct Jdk {
    pub home: PathBuf,
    pub toolchain: String,
}

#[derive(Debug, thiserror::Error)]
enum JdkError {
    #[error("{} does not run. {ADVICE}", .0.display())]
    Missing(PathBuf),
    #[error("{} is Java {}, which is too old. {ADVICE}", .0.display(), .1)]
    Old(PathBuf, String),
    #[error("{} has no javac. {ADVICE}", .0.display())]
    NoCompiler(PathBuf),
}

impl Cause for JdkError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Machine
    }
}

impl Jdk {
    /// It is started in the project's folder, where a version manager looks for its version.
    pub fn find(root: &Path, supervisor: &Supervisor) -> Result<Jdk> {
        let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
        let program = home.map_or("java".into(), |home| Path::new(&home).join("bin/java"));
        let spec = CommandSpec::new(&program, root).args([
            "-XX:-UsePerfData",
            "-XshowSettings:properties",
            "-version",
        ]);
        let finished = supervisor.run(&spec, Limits::of_time(Duration::from_secs(120)));
        supervisor.cancellation.check()?;
        let said = finished.map(|own| own.stderr_text()).unwrap_or_default();
        let property = |name: &str| {
            said.lines()
                .find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" = "))
        };
        let Some((home, version)) = property("java.home")
            .map(PathBuf::from)
            .zip(property("java.version"))
        else {
            return Err(JdkError::Missing(program).into());
        };
        let major = version
            .split(['.', '-'])
            .next()
            .and_then(|own| own.parse().ok());
        if major < Some(OLDEST) {
            return Err(JdkError::Old(home, version.into()).into());
        } else if !home.join("bin/javac").is_file() {
            return Err(JdkError::NoCompiler(home).into());
        }
        Ok(Jdk {
            home,
            toolchain: format!("{NAME} {version}"),
        })
    }

    pub fn java(&self, folder: &Path) -> CommandSpec {
        CommandSpec::new(self.home.join("bin/java"), folder).args(QUICK_FLAGS)
    }
}
