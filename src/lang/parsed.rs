//! The sources of a subject in any language but Rust, and the faults that they offer.

use std::path::PathBuf;

use super::sites::SourceFile;
use super::skips::Skips;
use crate::domain::edit::{Edit, edited};
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::{Change, Fault, Ids};
use crate::domain::key::{Encode, short_hash};
use crate::domain::text::listed;
use crate::judge::{Outline, Planning, Skeleton};
use crate::markers::lexer::with_line_feeds;
use crate::operators::tree::{self, Function, Grammar, Index, Survey, Tree};
use crate::plan::{Candidate, Catalogue, Filter, Opportunity, RunTime};
use crate::store::Metrics;
use crate::subject::Subject;

const LINES_NAMED: usize = 5;

pub struct Sources {
    pub files: Vec<Source>,
    /// How many more there are, which could not be read.
    unreadable: usize,
}

pub struct Source {
    pub file: String,
    pub text: String,
    /// With a line feed for each line end. Offsets are the same in both.
    pub as_read: String,
    survey: Survey,
    /// Its outermost functions, each with a hash of its text.
    outermost: Vec<(usize, u64)>,
}

impl Source {
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.outermost
            .iter()
            .map(|&(at, _)| &self.survey.functions[at])
    }

    fn lines(&self) -> SourceFile<'_> {
        SourceFile::new(&self.file, &self.as_read)
    }

    fn functions_at(&self, change: &Change) -> Vec<&str> {
        let functions = self.survey.functions.iter();
        let around = functions.filter(|own| own.range.contains(&change.edit.range.start));
        around.map(|own| own.path.as_str()).collect()
    }

    fn skips(&self, events: Events) -> Skips {
        let statements = &self.survey.statements;
        let statement_at = |at| {
            let first = statements.partition_point(|statement| statement.start < at);
            statements.get(first).filter(|own| own.start == at).cloned()
        };
        let skips = Skips::requested(&self.as_read, &self.survey.comments, statement_at);
        skips.notice_unknown_classes(&self.file, events);
        skips
    }
}

impl Sources {
    /// `texts` has each file's name and text.
    pub fn survey(
        texts: Vec<(String, String)>,
        unreadable: usize,
        grammar: &'static Grammar,
    ) -> Sources {
        Sources::survey_with(texts, unreadable, |_, text| Tree::parse(text, grammar))
    }

    /// `parse` is given the position of each file, and its text with line feeds.
    pub fn survey_with(
        texts: Vec<(String, String)>,
        unreadable: usize,
        parse: impl for<'a> Fn(usize, &'a str) -> Tree<'a>,
    ) -> Sources {
        let as_read = Vec::from_iter(
            texts
                .iter()
                .map(|(file, text)| with_line_feeds(file, text).into_owned()),
        );
        let trees = Vec::from_iter(as_read.iter().enumerate().map(|(at, text)| parse(at, text)));
        let index = Index::of(&trees);
        let source = |((file, text), tree): ((String, String), &Tree)| {
            let survey = tree::survey(tree, &index);
            let outermost = survey
                .functions
                .iter()
                .enumerate()
                .filter(|(_, own)| !own.is_nested);
            let hashed = |(at, own): (usize, &Function)| (at, short_hash(&text[own.range.clone()]));
            Source {
                outermost: outermost.map(hashed).collect(),
                as_read: tree.text.to_owned(),
                file,
                text,
                survey,
            }
        };
        Sources {
            files: texts.into_iter().zip(&trees).map(source).collect(),
            unreadable,
        }
    }

    pub fn position(&self, file: &str) -> Option<usize> {
        self.files.iter().position(|source| source.file == file)
    }

    /// The faults that are marked in these files, or in any that `sources` in `seed.toml` names.
    pub fn markers(&self, subject: &Subject, events: Events) -> Result<Vec<Fault>> {
        let has_sources = subject.config.sources.is_some();
        subject.markers(|file| has_sources || self.position(file).is_some(), events)
    }

    /// That of the markers or, if there are none, of every proposal.
    pub fn catalogue(&self, markers: Vec<Fault>, planning: Planning) -> Catalogue {
        if markers.is_empty() {
            self.generate(planning)
        } else {
            self.known(markers.into_iter(), planning.filter)
        }
    }

    /// Every opportunity that the filter admits.
    pub fn generate(&self, Planning { filter, events, .. }: Planning) -> Catalogue {
        let (mut catalogue, mut ids) = (Catalogue::default(), Ids::default());
        catalogue.unseeded.unreadable_files = self.unreadable;
        for (number, source) in self.files.iter().enumerate() {
            let (file, skips) = (source.lines(), source.skips(events));
            notice_unread(source, &file, filter, events);
            for site in &source.survey.sites {
                // Every fault takes an id, so that no id depends on what else was chosen.
                let id = |edit| file.id(site.class, &site.path, edit, &mut ids);
                let named = Vec::from_iter(site.edits.iter().map(id));
                if (site.widened && !filter.all_sites)
                    || !file.is_chosen(filter, site.class, &site.path, &site.edits[0])
                {
                    continue;
                } else if skips.cover(site.class, &site.edits[0], file.text) {
                    catalogue.unseeded.skipped_sites += 1;
                    continue;
                }
                let candidate = |(id, edit): (String, &Edit)| {
                    let change = Change {
                        original: source.text[edit.range.clone()].to_owned(),
                        ..file.change(edit.clone())
                    };
                    let fault = Fault {
                        id,
                        class: Some(site.class),
                        changes: vec![change],
                    };
                    self.located(number, fault)
                };
                catalogue.opportunities.push(Opportunity {
                    class: Some(site.class),
                    faults: named.into_iter().zip(&site.edits).map(candidate).collect(),
                });
            }
            if filter.changes.is_some() {
                let chosen =
                    |own: &Function| file.chosen_function(filter, &own.path, own.range.clone());
                (catalogue.changed_functions).extend(source.functions().filter_map(chosen));
            }
        }
        catalogue
    }

    /// The catalogue of those of these faults that the filter admits.
    pub fn known(&self, faults: impl Iterator<Item = Fault>, filter: &Filter) -> Catalogue {
        let functions_at = |change: &Change| {
            let source = self.position(&change.file);
            source.map_or(Vec::new(), |at| self.files[at].functions_at(change))
        };
        let candidate = |fault: Fault| match self.position(&fault.place().file) {
            Some(source) if fault.changes.len() == 1 => self.located(source, fault),
            _ => fault.into(),
        };
        let chosen = faults.filter(|fault| filter.admits_marker(fault, functions_at));
        Catalogue::of_markers(chosen.map(candidate))
    }

    fn located(&self, number: usize, fault: Fault) -> Candidate {
        let (source, at) = (&self.files[number], fault.place().edit.range.start);
        let range = |own: usize| &source.survey.functions[own].range;
        let next = source
            .outermost
            .partition_point(|&(own, _)| range(own).end <= at);
        let around = source
            .outermost
            .get(next)
            .filter(|own| range(own.0).contains(&at));
        let run_time = RunTime {
            body: (number, around.map_or(usize::MAX, |own| own.0)),
            key: short_hash((&fault.id, around.map(|own| own.1)).encoded()),
            moves_lines: false,
        };
        Candidate {
            fault,
            run_time: Some(run_time),
        }
    }

    /// Whether an operator would propose it. Such a fault acts only where its site runs, while a
    /// marker may also change what a name means.
    pub fn is_proposed(&self, source: usize, edit: &Edit) -> bool {
        let mut sites = self.files[source].survey.sites.iter();
        sites.any(|site| site.edits.contains(edit))
    }

    pub fn mention(&self, words: &[&str]) -> bool {
        let has_one = |source: &Source| words.iter().any(|word| source.text.contains(word));
        self.files.iter().any(has_one)
    }

    /// Code with any of the `signs` can tell when its lines have moved.
    pub fn outline(&self, signs: &[&str]) -> Outline {
        let lines_matter = self.mention(signs);
        let skeleton = |source: &Source| {
            let gap = |own: &Function| {
                let lines = lines_matter.then(|| source.as_read[own.body.clone()].lines().count());
                Edit::new(own.body.clone(), (lines, &own.outward).encoded())
            };
            let (text, gaps) = (source.text.clone(), source.functions().map(gap).collect());
            (PathBuf::from(&source.file), Skeleton { text, gaps })
        };
        let hashes = self.files.iter().flat_map(|source| &source.outermost);
        Outline {
            functions: hashes.map(|&(_, hash)| hash).collect(),
            skeletons: self.files.iter().map(skeleton).collect(),
        }
    }

    pub fn metrics(&self) -> Option<Metrics> {
        let code_lines = |source: &Source| {
            let comments = source.survey.comments.iter();
            let comments = Vec::from_iter(comments.map(|own| Edit::new(own.clone(), "")));
            let code = edited(&source.as_read, &comments);
            code.lines().filter(|line| !line.trim().is_empty()).count()
        };
        let files = self.files.iter();
        (!self.files.is_empty()).then(|| Metrics {
            files: self.files.len(),
            lines: files.clone().map(code_lines).sum(),
            functions: files.map(|source| source.survey.functions.len()).sum(),
        })
    }
}

fn notice_unread(source: &Source, file: &SourceFile, filter: &Filter, events: Events) {
    let unread = source.survey.unread.iter();
    let lines = unread.map(|statement| file.lines.number(statement.start));
    let lines = Vec::from_iter(lines.filter(|&line| filter.admits_line(file.file, line)));
    if !lines.is_empty() {
        events.notice(format!(
            "{}:{}: seed's grammar lacks the syntax here, so the statement gets no fault",
            file.file,
            listed(lines, LINES_NAMED)
        ));
    }
}
