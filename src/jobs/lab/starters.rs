//! The files that students start from, and the instructor's models that they replace.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::models::Settings;
use super::{SUBJECT, Terms};
use crate::domain::error::{At, Result};
use crate::domain::file_name;
use crate::lang::lab::TestLanguage;
use crate::subject::Subject;
use crate::subject::config::{self, Unit};

/// What a file of a handout is. Part of the stored format of a lab.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Program,
    Starter,
    /// The instructor's model of the unit at this position.
    Model(usize),
}

/// How a handout differs from the key's copy of the subject. Paths are relative to the handout.
#[derive(Default)]
pub struct Starters {
    pub added: Vec<(PathBuf, Role, Vec<u8>)>,
    /// The instructor's models, unless students are given them.
    pub hidden: Vec<PathBuf>,
}

impl Starters {
    /// `subject` is the key's.
    pub fn of(subject: &Subject, terms: &Terms) -> Result<Starters> {
        let mut starters = Starters::default();
        let language = terms.language.unwrap_or(TestLanguage::Rust);
        if subject.config.units.is_empty() || language != TestLanguage::Rust {
            let (name, text) = language.starter(subject, &terms.build);
            starters
                .added
                .push((name.into(), Role::Starter, text.into()));
        }
        if subject.config.units.is_empty() {
            return Ok(starters);
        }
        let (root, mut settings) = (Path::new(&terms.subject), Settings::read(&subject.root)?);
        let (originals, copies) = (settings.files(&subject.root), settings.files(root));
        let mut stems = Vec::<String>::new();
        for (at, unit) in subject.config.units.iter().enumerate() {
            let stem = file_name::unused(file_name::stem(&unit.name, "-"), |stem| {
                stems.contains(&stem.to_lowercase())
            });
            stems.push(stem.to_lowercase());
            // A model named by an absolute path is the instructor's own file, and was not copied.
            let copy = Some(copies[at].clone()).filter(|path| path.starts_with(SUBJECT));
            let declared = &mut settings.units[at];
            if terms.gives_models {
                let ending = if declared.contains_key("table") {
                    "csv"
                } else {
                    "txt"
                };
                let model = fs::read(&originals[at]).at(&originals[at])?;
                for path in copy.into_iter().chain([format!("{stem}.{ending}").into()]) {
                    starters.added.push((path, Role::Model(at), model.clone()));
                }
            } else {
                let name = format!("{stem}.tsl");
                starters.hidden.extend(copy);
                for path in [root.join(&name), PathBuf::from(&name)] {
                    starters
                        .added
                        .push((path, Role::Starter, starter(unit).into()));
                }
                declared.retain(|key, _| !["table", "language"].contains(&key));
                declared.insert("model".into(), name.into());
            }
        }
        let settings = settings.into_text().into();
        starters
            .added
            .push((root.join(config::FILE), Role::Program, settings));
        Ok(starters)
    }
}

/// A TSL model for students to extend, with one value for each parameter: those of the first test
/// that is no error case.
fn starter(unit: &Unit) -> String {
    let frames = &unit.frames;
    let frame = frames
        .frames
        .iter()
        .find(|frame| !frame.special && frames.negative_parameter(frame).is_none())
        .unwrap_or(&frames.frames[0]);
    let mut model = "# A start: one choice for each parameter. Add yours below it, each on a line like\n#     huge.  [value \"1000\"]\n\
                     # A choice with [error] or [single] after it gets one test, and is not combined.\n"
        .to_owned();
    for at in unit.used_parameters() {
        let parameter = &frames.parameters[at];
        let value = parameter.values[frame.values[at] as usize]
            .replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', " ");
        let _ = write!(
            model,
            "\n{}:\n    first.  [value \"{value}\"]\n",
            parameter.name
        );
    }
    model
}
