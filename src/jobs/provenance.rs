//! Where a run's subject is and how it is built, so that a later command can open it again.

use serde::{Deserialize, Serialize};

use super::choice::Choice;
use crate::domain::error::Result;
use crate::store::{FORMAT, Store};
use crate::{lang, subject};

pub const FILE: &str = "subject.json";

/// A stored format.
#[derive(Serialize, Deserialize)]
pub struct Provenance {
    format: u32,
    /// A built-in subject's name, or a whole path.
    pub app: String,
    pub options: lang::Options,
}

impl Provenance {
    pub fn new(choice: &Choice) -> Result<Provenance> {
        let (folder, mut options) = (subject::folder_of(&choice.app)?, choice.options.clone());
        // A bare name is looked for on the PATH.
        let python = options.python.as_ref().filter(|own| own.exists());
        options.python = python
            .and_then(|own| std::path::absolute(own).ok())
            .or(options.python);
        let app = folder.map_or(choice.app.clone(), |own| own.to_string_lossy().into_owned());
        Ok(Provenance {
            format: FORMAT,
            app,
            options,
        })
    }

    pub fn keep(&self, store: &Store) -> Result<()> {
        store.keep(FILE, self)
    }

    /// `app` is the user's word for where the subject is now. Without it, an earlier release's is looked for here.
    pub fn of(store: &Store, name: &str, app: Option<&str>) -> Result<Provenance> {
        let is_built_in = subject::builtin::names().any(|own| own == name);
        let stored = store.kept(FILE)?.unwrap_or_else(|| Provenance {
            format: FORMAT,
            app: if is_built_in { name } else { "." }.to_owned(),
            options: lang::Options::default(),
        });
        Ok(Provenance {
            app: app.map_or(stored.app, str::to_owned),
            ..stored
        })
    }
}
