//! The user's choice of where faults may go.

use globset::GlobSet;
use regex::Regex;

use super::changes::Changes;
use crate::domain::event::Events;
use crate::domain::fault::{Change, Class, Fault};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Empty for all but the opt-in ones.
    pub classes: Vec<Class>,
    pub all_sites: bool,
    pub files: Option<GlobSet>,
    pub functions: Option<Regex>,
    pub changes: Option<Changes>,
}

impl Filter {
    pub fn notice_unread_changes(&self, events: Events) {
        for notice in self.changes.iter().flat_map(|changes| &changes.notices) {
            events.notice(notice);
        }
    }

    /// `functions_at` gives the paths of the functions around a change, where the language knows them.
    pub fn admits_marker<'a>(
        &self,
        marker: &Fault,
        functions_at: impl Fn(&Change) -> Vec<&'a str>,
    ) -> bool {
        let is_in_function = |change: &Change| {
            self.functions.is_none()
                || functions_at(change)
                    .into_iter()
                    .any(|path| self.admits_function(path))
        };
        let is_chosen =
            |change: &Change| self.admits_line(&change.file, change.line) && is_in_function(change);
        (self.classes.is_empty() || self.admits_class(marker.class))
            && marker.changes.iter().any(is_chosen)
    }

    pub fn admits_class(&self, class: Option<Class>) -> bool {
        match class {
            Some(class) if self.classes.is_empty() => !class.is_opt_in(),
            Some(class) => self.classes.contains(&class),
            None => {
                self.classes.is_empty() || Class::all().all(|class| self.classes.contains(&class))
            }
        }
    }

    /// `path` is as in `Type::name` or `Class.name`.
    pub fn admits_function(&self, path: &str) -> bool {
        let own_name = path.rsplit([':', '.']).next().unwrap_or_default();
        self.functions
            .as_ref()
            .is_none_or(|names| names.is_match(path) || names.is_match(own_name))
    }

    pub fn admits_line(&self, file: &str, line: usize) -> bool {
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
