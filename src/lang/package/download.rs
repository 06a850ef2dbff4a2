//! What the ecosystems share: a package, and the running of the tool that gets it.

use std::fmt;
use std::path::Path;

use itertools::Itertools;

use crate::domain::error::{Cause, Error, Result};
use crate::lang::Options;
use crate::os::{CommandSpec, Limits, Supervisor};

const LINES_SHOWN: usize = 12;

pub struct Ecosystem {
    /// What stands before the first colon of a package.
    pub tool: &'static str,
    /// What stands after it. A name has as many colons as this.
    pub form: &'static str,
    /// Whether a version means the same files for ever.
    pub is_fixed: fn(version: &str) -> bool,
    /// What the files depend on besides the name and version.
    pub variant: fn(&Download) -> Result<String>,
    /// Makes this new folder a project of the package's sources.
    pub fetch: fn(&Download, into: &Path) -> Result<()>,
}

/// Its name and version are safe as an argument, as part of a path, and between quotes.
#[derive(Clone)]
pub struct Package {
    pub(super) ecosystem: &'static Ecosystem,
    pub name: String,
    pub version: String,
}

/// All that an ecosystem needs to get one package.
pub struct Download<'a> {
    pub package: &'a Package,
    pub options: &'a Options,
    /// An empty folder, in which the tool runs.
    pub folder: &'a Path,
    pub supervisor: &'a Supervisor,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot get {package} {version}. Check the name and the version, and that {tool} reaches its registry:\n{said}"
)]
struct NotFetched {
    package: String,
    version: String,
    tool: &'static str,
    said: String,
}

impl Cause for NotFetched {}

impl Package {
    /// The last part of its name, and its version: `tabulate-0.9.0`.
    pub fn label(&self) -> String {
        let name = self.name.rsplit(':').next().unwrap_or_default();
        format!("{name}-{}", self.version)
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.ecosystem.tool, self.name)
    }
}

impl Download<'_> {
    /// Equal for two downloads that give the same files.
    pub fn key(&self) -> Result<String> {
        let (package, variant) = (self.package, (self.package.ecosystem.variant)(self)?);
        Ok(format!("{package} {} {variant}", package.version))
    }

    /// Makes this new folder a project of the package's sources.
    pub fn unpack(&self, into: &Path) -> Result<()> {
        (self.package.ecosystem.fetch)(self, into)
    }

    /// Returns its standard output.
    pub fn run(&self, command: &CommandSpec) -> Result<Vec<u8>> {
        let finished = self.supervisor.run(command, Limits::NONE)?;
        if finished.succeeded() {
            return Ok(finished.stdout);
        }
        Err(self.failure(&(finished.stdout_text() + &finished.stderr_text())))
    }

    pub fn failure(&self, said: &str) -> Error {
        NotFetched {
            package: self.package.to_string(),
            version: self.package.version.clone(),
            tool: self.package.ecosystem.tool,
            said: said.lines().take(LINES_SHOWN).join("\n"),
        }
        .into()
    }
}
