//! Sources with every fault written as a marker, of which one at a time is applied and reverted.

use std::collections::HashMap;

use itertools::Itertools;

use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::domain::fault::Fault;
use crate::judge::language::Language;
use crate::markers::{self, Texts};

pub struct Marked {
    texts: Texts,
    /// Each fault as an edit of `texts`, by the id that it has in the plan.
    by_id: HashMap<String, Fault>,
}

impl Marked {
    /// `is_marked` says that the subject's sources have these faults' markers already.
    pub fn new(language: &dyn Language, faults: &[&Fault], is_marked: bool) -> Result<Marked> {
        let files = faults.iter().flat_map(|fault| fault.files()).unique();
        let texts = files.map(|file| Ok((file.to_owned(), language.read(file)?)));
        let texts = texts.collect::<Result<Texts>>()?;
        // Elsewhere a marker shows in a test that checks the style of the sources.
        if is_marked
            || texts
                .keys()
                .any(|file| markers::has_only_line_comments(file))
        {
            let by_id = faults
                .iter()
                .map(|&fault| (fault.id.clone(), fault.clone()));
            return Ok(Marked {
                texts,
                by_id: by_id.collect(),
            });
        }
        let (texts, first) = markers::mark(&texts, faults)?;
        let by_id = markers::faults(&texts)?.into_iter().filter_map(|marked| {
            let planned = faults.get(marked.id.parse::<usize>().ok()?.checked_sub(first)?)?;
            Some((planned.id.clone(), marked))
        });
        Ok(Marked {
            by_id: by_id.collect(),
            texts,
        })
    }

    pub fn install(&self, copy: &dyn Language) -> Result<()> {
        self.texts
            .iter()
            .try_for_each(|(file, text)| copy.write(file, text))
    }

    pub fn apply(&self, id: &str, copy: &dyn Language) -> Result<()> {
        let fault = &self.by_id[id];
        let write = |file| copy.write(file, &edited(&self.texts[file], fault.edits_in(file)));
        fault.files().into_iter().try_for_each(write)
    }

    pub fn revert(&self, id: &str, copy: &dyn Language) -> Result<()> {
        let write = |file| copy.write(file, &self.texts[file]);
        self.by_id[id].files().into_iter().try_for_each(write)
    }
}
