//! The user's choice of where faults may go.

use globset::GlobSet;
use regex::Regex;

use super::changes::Changes;
use super::site_sample::SiteSample;
use crate::domain::event::Events;
use crate::domain::fault::{Change, Class, Fault};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Empty for all but the opt-in ones.
    pub classes: Vec<Class>,
    pub all_sites: bool,
    pub files: Option<GlobSet>,
    pub excluded_files: GlobSet,
    pub functions: Option<Regex>,
    pub excluded_functions: Vec<Regex>,
    pub changes: Option<Changes>,
    /// For a language in which it is dear to learn which faults compile.
    pub sample: Option<SiteSample>,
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
            let paths = functions_at(change);
            !paths.iter().any(|path| self.excludes_function(path))
                && (self.functions.is_none() || paths.iter().any(|path| self.admits_function(path)))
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
        (self.functions.as_ref()).is_none_or(|names| is_named(names, path))
            && !self.excludes_function(path)
    }

    fn excludes_function(&self, path: &str) -> bool {
        (self.excluded_functions.iter()).any(|names| is_named(names, path))
    }

    pub fn admits_line(&self, file: &str, line: usize) -> bool {
        let name = file.rsplit('/').next().unwrap_or_default();
        (self.files.as_ref()).is_none_or(|globs| globs.is_match(file) || globs.is_match(name))
            && !self.excluded_files.is_match(file)
            && self
                .changes
                .as_ref()
                .is_none_or(|changes| changes.touch(file, line))
    }
}

fn is_named(names: &Regex, path: &str) -> bool {
    names.is_match(path) || names.is_match(path.rsplit([':', '.']).next().unwrap_or_default())
}
