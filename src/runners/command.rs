//! `command` units: a program is started for each row, and a value is always one argument.

use std::path::PathBuf;

use cargo_metadata::TargetKind;

use crate::domain::error::{Error, Result};
use crate::domain::template;
use crate::domain::template::Piece;
use crate::judge::observation::{Ending, Observation};
use crate::judge::worker::{Conditions, TestLimits, Worker};
use crate::os::CommandSpec;
use crate::subject::workdir::{Built, Workdir};

pub struct Command {
    words: Vec<Vec<Piece>>,
    dir: PathBuf,
    binary: String,
}

impl Command {
    pub fn new(
        workdir: &Workdir,
        built: &Built,
        place: &str,
        words: &[Vec<Piece>],
    ) -> Result<Command> {
        let binary = if words.iter().flatten().any(|piece| *piece == Piece::Binary) {
            binary(workdir, built, place)?
        } else {
            String::new()
        };
        Ok(Command {
            words: words.to_vec(),
            dir: workdir.root(),
            binary,
        })
    }

    pub fn launch(&self, values: &[&str]) -> CommandSpec {
        let fill = |word: &Vec<Piece>| template::fill(word, values, &self.binary);
        CommandSpec::new(fill(&self.words[0]), &self.dir).args(self.words[1..].iter().map(fill))
    }

    pub fn observe(
        &self,
        worker: &Worker,
        values: &[&str],
        allowance: TestLimits,
        conditions: Conditions,
    ) -> Result<Observation> {
        worker.run(self.launch(values), allowance, conditions, |finished| {
            let of_code = |code| {
                if finished.is_cut {
                    Ending::Flooded
                } else {
                    Ending::Exited(code)
                }
            };
            let observation = Observation::of_process(&finished, of_code);
            Observation {
                output: finished.stdout,
                ..observation
            }
        })
    }
}

/// The one that `cargo run` would start.
fn binary(workdir: &Workdir, built: &Built, place: &str) -> Result<String> {
    let binaries = built
        .artifacts
        .iter()
        .filter(|artifact| artifact.target.kind.contains(&TargetKind::Bin));
    let mut binaries: Vec<_> = binaries
        .filter_map(|artifact| Some((&artifact.target.name, artifact.executable.as_ref()?)))
        .collect();
    if let Some(chosen) = workdir.subject.project.default_run() {
        binaries.retain(|(name, _)| *name == chosen);
    }
    let cause = match binaries[..] {
        [(_, path)] => return Ok(path.to_string()),
        [] => "has none",
        _ => "has several; set `default-run` in Cargo.toml, or name one by its path under `target`",
    };
    Err(Error::Input(format!(
        "{place}: `{{bin}}` stands for the crate's binary, but it {cause}"
    )))
}
