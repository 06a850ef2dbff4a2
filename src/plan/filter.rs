//! The user's choice of where faults may go.

use globset::GlobSet;
use regex::Regex;

use super::Changes;
use crate::domain::fault::{Change, Class, Fault};
use crate::domain::text::Lines;
use crate::lang::rust::sources::{Source, Sources};
use crate::operators::survey::{Item, Site};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Empty for all.
    pub classes: Vec<Class>,
    pub all_sites: bool,
    pub files: Option<GlobSet>,
    pub functions: Option<Regex>,
    pub changes: Option<Changes>,
}

impl Filter {
    pub fn admits(&self, source: &Source, lines: &Lines, site: &Site) -> bool {
        let anchors = site.edits[0].anchors(&source.text);
        (self.all_sites || !site.widened)
            && self.admits_class(Some(site.class))
            && self.admits_function(&source.survey.items[site.item])
            && anchors
                .iter()
                .any(|&at| self.admits_line(&source.file, lines.number(at)))
    }

    /// Classes and functions are known in Rust alone.
    pub fn admits_marker(&self, marker: &Fault, sources: &Sources) -> bool {
        let is_in_function = |change: &Change| {
            let items = sources
                .position(&change.file)
                .map_or(&[][..], |at| &sources.files[at].survey.items);
            self.functions.is_none()
                || items.iter().any(|item| {
                    item.range.contains(&change.edit.range.start) && self.admits_function(item)
                })
        };
        let is_chosen =
            |change: &Change| self.admits_line(&change.file, change.line) && is_in_function(change);
        self.admits_class(marker.class) && marker.changes.iter().any(is_chosen)
    }

    fn admits_class(&self, class: Option<Class>) -> bool {
        self.classes.is_empty() || class.is_some_and(|class| self.classes.contains(&class))
    }

    fn admits_function(&self, item: &Item) -> bool {
        let own_name = item.path.rsplit("::").next().unwrap_or_default();
        self.functions
            .as_ref()
            .is_none_or(|names| names.is_match(&item.path) || names.is_match(own_name))
    }

    fn admits_line(&self, file: &str, line: usize) -> bool {
        let name = file.rsplit('/').next().unwrap_or_default();
        self.files
            .as_ref()
            .is_none_or(|globs| globs.is_match(file) || globs.is_match(name))
            && self
                .changes
                .as_ref()
                .is_none_or(|changes| changes.touch(file, line))
    }
}
