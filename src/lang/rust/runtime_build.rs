//! Compiles the runtime crate with the subject's own toolchain.

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::compiler::Compilation;
use super::project::CargoProject;
use crate::domain::action::Action;
use crate::domain::error::{At, Cause, ErrorKind, Result};
use crate::os::Limits;
use crate::subject::Subject;

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lang/rust/runtime");
const PROTOCOL: &str = include_str!("../../os/protocol.rs");

#[derive(Debug, thiserror::Error)]
#[error(
    "the subject's toolchain cannot build seed's runtime, which needs Rust 1.82 or later:\n{message}"
)]
struct ToolchainTooOld {
    message: String,
}

impl Cause for ToolchainTooOld {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Subject
    }
}

/// Builds it for the same target as `like`, and returns the path of the library. None if that is a
/// foreign target that cannot have it, and no `call` needs it.
pub fn build(
    project: &CargoProject,
    subject: &Subject,
    like: &Compilation,
) -> Result<Option<PathBuf>> {
    // The two folders lie as they do here, since one names a file of the other.
    let source = subject.scratch.folder("runtime/lang/rust/runtime")?;
    SOURCE.extract(&source).at(&source)?;
    let protocol = subject.scratch.folder("runtime/os")?.join("protocol.rs");
    fs::write(&protocol, PROTOCOL).at(&protocol)?;
    let (library, supervisor) = (
        subject.scratch.path.join("runtime/lib__seed.rlib"),
        subject.supervisor(),
    );
    let has_calls = subject
        .config
        .units
        .iter()
        .any(|unit| matches!(unit.action, Action::Call(_)));
    let rustc = like
        .bare()
        .args(["--crate-name=__seed", "--crate-type=rlib", "--edition=2021"])
        .args(["-Copt-level=2", "-Ccodegen-units=1", "--cap-lints=allow"])
        .args((!has_calls).then_some("--cfg=switch_only"))
        .args((!supervisor.platform.has_runtime_speed_ups()).then_some("--cfg=portable"))
        .args([&source.join("lib.rs"), Path::new("-o"), &library])
        .env("SEED_GROUPS", supervisor.groups().unwrap_or(&source));
    let built = supervisor.run(&rustc, Limits::NONE)?;
    if !built.succeeded() && project.is_cross_built() && !has_calls {
        return Ok(None);
    } else if !built.succeeded() {
        return Err(ToolchainTooOld {
            message: built.stderr_text(),
        }
        .into());
    }
    Ok(Some(library))
}
