//! How a site is chosen and its faults are named, which is the same in every language.

use std::ops::Range;

use crate::domain::edit::Edit;
use crate::domain::fault::{Change, Class, Ids};
use crate::domain::text::Lines;
use crate::plan::{Filter, Function};

pub struct SourceFile<'a> {
    pub file: &'a str,
    pub text: &'a str,
    pub lines: Lines<'a>,
}

impl<'a> SourceFile<'a> {
    pub fn new(file: &'a str, text: &'a str) -> SourceFile<'a> {
        let lines = Lines::new(text);
        SourceFile { file, text, lines }
    }

    /// `function` is the path of the function around the edit.
    pub fn is_chosen(&self, filter: &Filter, class: Class, function: &str, edit: &Edit) -> bool {
        let mut anchors = edit.anchors(self.text).into_iter();
        filter.admits_class(Some(class))
            && filter.admits_function(function)
            && anchors.any(|at| filter.admits_line(self.file, self.lines.number(at)))
    }

    pub fn has_chosen_line(&self, filter: &Filter, range: &Range<usize>) -> bool {
        (self.lines.number(range.start)..=self.lines.number(range.end - 1))
            .any(|line| filter.admits_line(self.file, line))
    }

    pub fn chosen_function(
        &self,
        filter: &Filter,
        name: &str,
        range: Range<usize>,
    ) -> Option<Function> {
        (filter.admits_function(name) && self.has_chosen_line(filter, &range)).then(|| Function {
            name: name.to_owned(),
            file: self.file.to_owned(),
            line: self.lines.number(range.start),
            range,
        })
    }

    pub fn change(&self, edit: Edit) -> Change {
        Change {
            file: self.file.to_owned(),
            line: self.lines.number(edit.range.start),
            column: self.lines.column(edit.range.start),
            original: self.text[edit.range.clone()].to_owned(),
            edit,
        }
    }

    pub fn id(&self, class: Class, function: &str, edit: &Edit, ids: &mut Ids) -> String {
        /// Enough of a line to tell it from its neighbours; generated code has very long ones.
        const CONTEXT: usize = 120;
        let squeezed = |text: &str| {
            text.split_whitespace()
                .flat_map(str::chars)
                .take(CONTEXT)
                .collect::<String>()
        };
        let identity = [
            self.file,
            function,
            &squeezed(self.lines.text(self.lines.number(edit.range.start))),
            &squeezed(&self.text[edit.range.clone()]),
            &squeezed(&edit.replacement),
        ];
        if class.is_opt_in() {
            // With its name among the parts, it cannot take the id of a like fault of another class.
            ids.next(class.prefix(), &[&identity[..], &[class.name()]].concat())
        } else {
            ids.next(class.prefix(), &identity)
        }
    }
}
