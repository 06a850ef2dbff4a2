//! `command` units: a program is started for each row, and a value is always one argument.

use std::path::PathBuf;

use cargo_metadata::TargetKind;

use crate::domain::error::{Error, Result};
use crate::domain::template;
use crate::domain::template::Piece;
use crate::judge::observation::{Ending, Observation};
use crate::judge::worker::{Allowance, Conditions, Station};
use crate::os::Launch;
use crate::subject::workdir::{Bench, Built};

pub struct Command {
    words: Vec<Vec<Piece>>,
    dir: PathBuf,
    binary: String,
}

impl Command {
    pub fn new(bench: &Bench, built: &Built, place: &str, words: &[Vec<Piece>]) -> Result<Command> {
        let binary = match words.iter().flatten().any(|piece| *piece == Piece::Binary) {
            true => binary(bench, built, place)?,
            false => String::new(),
        };
        Ok(Command {
            words: words.to_vec(),
            dir: bench.root(),
            binary,
        })
    }

    pub fn launch(&self, values: &[&str]) -> Launch {
        let fill = |word: &Vec<Piece>| template::fill(word, values, &self.binary);
        Launch::new(fill(&self.words[0]), &self.dir).args(self.words[1..].iter().map(fill))
    }

    pub fn observe(
        &self,
        station: &Station,
        values: &[&str],
        allowance: Allowance,
        conditions: Conditions,
    ) -> Result<Observation> {
        station.run(self.launch(values), allowance, conditions, |finished| {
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
fn binary(bench: &Bench, built: &Built, place: &str) -> Result<String> {
    let binaries = built
        .artifacts
        .iter()
        .filter(|artifact| artifact.target.kind.contains(&TargetKind::Bin));
    let mut binaries: Vec<_> = binaries
        .filter_map(|artifact| Some((&artifact.target.name, artifact.executable.as_ref()?)))
        .collect();
    if let Some(chosen) = bench.subject.project.default_run() {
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
