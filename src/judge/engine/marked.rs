//! The study's engine, and the reference: write every fault as a marker, then apply one, and
//! revert it once it has been built and tested.

use std::collections::HashMap;

use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::markers::{self, Texts};
use crate::subject::Subject;
use crate::subject::workdir::Workdir;

/// Sources with markers, and each fault as its markers read.
pub struct Marked {
    texts: Texts,
    by_id: HashMap<String, Fault>,
}

impl Marked {
    pub fn new(subject: &Subject, faults: &[&Fault]) -> Result<Marked> {
        let (texts, first) = markers::mark(&subject.texts_of(faults.iter().copied())?, faults)?;
        let read = markers::faults(&texts)?.into_iter();
        let by_id = read.filter_map(|marked| {
            let planned = faults.get(marked.id.parse::<usize>().ok()?.checked_sub(first)?)?;
            Some((planned.id.clone(), marked))
        });
        Ok(Marked {
            by_id: by_id.collect(),
            texts,
        })
    }

    /// For faults whose markers the subject has already.
    pub fn existing(subject: &Subject, faults: &[&Fault]) -> Result<Marked> {
        Ok(Marked {
            texts: subject.texts_of(faults.iter().copied())?,
            by_id: faults
                .iter()
                .map(|&fault| (fault.id.clone(), fault.clone()))
                .collect(),
        })
    }

    pub fn install(&self, workdir: &Workdir) -> Result<()> {
        self.texts
            .iter()
            .try_for_each(|(file, text)| workdir.write(file, text))
    }

    pub fn apply(&self, id: &str, workdir: &Workdir) -> Result<()> {
        let fault = &self.by_id[id];
        let edited = |file| edited(&self.texts[file], fault.edits_in(file));
        fault
            .files()
            .into_iter()
            .try_for_each(|file| workdir.write(file, &edited(file)))
    }

    pub fn revert(&self, id: &str, workdir: &Workdir) -> Result<()> {
        self.by_id[id]
            .files()
            .into_iter()
            .try_for_each(|file| workdir.write(file, &self.texts[file]))
    }
}
