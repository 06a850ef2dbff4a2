//! The Rust files that the real build compiles, surveyed.

mod dependents;
mod expansion;
mod looping;

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

pub use dependents::Dependents;
use regex::{Captures, Regex};

use super::cargo::Cargo;
use super::compiler::{Compilation, CompileError};
use crate::domain::edit::Edit;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::key::{Encode, short_hash};
use crate::domain::unseeded::Unseeded;
use crate::operators::survey::{self, Cfg, Expansions, Index, Item, ItemKind, Survey};
use crate::subject::{Tree, Workdir};

pub struct Source {
    pub file: String,
    pub text: String,
    pub survey: Survey,
    /// The first crate that compiles it.
    pub compilation: usize,
    /// It is the root of a crate.
    pub is_root: bool,
    /// The number of its first item, when the items of all files are numbered in order.
    pub first_item: usize,
    /// A hash of each item's text.
    pub item_hashes: Vec<u64>,
}

pub struct Sources {
    /// In the order of their names.
    pub files: Vec<Source>,
    /// The names of these, and of the files that are compiled but could not be surveyed.
    pub compiled: HashSet<String>,
    pub compilations: Vec<Compilation>,
    /// Every crate of the workspace that is built, tests and build scripts too.
    pub whole_build: Vec<Compilation>,
    /// The file and number of each item that has a part in a constant whose evaluation runs a loop.
    looping: HashSet<(usize, usize)>,
    /// The files and crates that can have no faults.
    pub unseeded: Unseeded,
}

impl Sources {
    /// The original has just been built.
    pub fn discover(cargo: &Cargo, events: Events) -> Result<Sources> {
        let (workdir, subject) = (&cargo.workdir, cargo.workdir.subject);
        let mut unseeded = Unseeded::default();
        let calls = cargo.calls()?;
        let compilations = cargo.compilations(&calls);
        let (mut cfgs, mut compiled, mut roots) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (number, compilation) in compilations.iter().enumerate() {
            cfgs.push(Cfg::parse(&compilation.cfg()?));
            let read = compilation.files(&workdir.folder)?;
            roots.extend(
                read.first()
                    .and_then(|path| cargo.name_of(&workdir.tree, path)),
            );
            let outside = read
                .iter()
                .filter_map(|path| workdir.tree.original_of(&path.canonicalize().ok()?));
            for path in outside.filter(|path| {
                path.extension() == Some("rs".as_ref())
                    && path.exists()
                    && !path.starts_with(&subject.root)
            }) {
                unseeded.outside_files += 1;
                events.notice(format!(
                    "{} gets no faults, since it lies outside the subject's folder",
                    path.display()
                ));
            }
            let names = read
                .iter()
                .filter_map(|path| cargo.name_of(&workdir.tree, path));
            // One that is not in the pristine copy was written by a build script.
            let is_source = |name: &String| {
                name.ends_with(".rs") && subject.file_in(&subject.pristine, name).exists()
            };
            for name in names.filter(is_source) {
                compiled.entry(name).or_insert(number);
            }
        }
        let names = compiled.keys().cloned().collect();
        let (mut index, mut readable) = (Index::default(), Vec::new());
        for (file, compilation) in compiled {
            let text = subject.read(&file)?;
            match index.add(&text, &cfgs[compilation]) {
                Ok(()) => readable.push((file, text, compilation)),
                Err(why) => {
                    unseeded.unreadable_files += usize::from(subject.config.admits(&file));
                    events.notice(format!(
                        "{file} gets no faults, since it cannot be read as a module ({why})"
                    ));
                }
            }
        }
        let source = |(file, text, compilation): (String, String, usize)| {
            let survey = survey::survey(&text, &cfgs[compilation], &index, &Expansions::new());
            Some(Source {
                survey: survey.ok()?,
                is_root: roots.contains(&file),
                file,
                text,
                compilation,
                first_item: 0,
                item_hashes: Vec::new(),
            })
        };
        let mut sources = Sources {
            files: readable.into_iter().filter_map(source).collect(),
            compiled: names,
            compilations,
            whole_build: calls
                .iter()
                .map(|call| Compilation::as_called(call, workdir))
                .collect(),
            looping: HashSet::new(),
            unseeded,
        };
        let (expansions, mut item_count) = (expansion::ask(workdir, &sources)?, 0);
        for (source, expansions) in sources.files.iter_mut().zip(expansions) {
            let (text, cfg) = (&source.text, &cfgs[source.compilation]);
            if !expansions.is_empty() {
                source.survey =
                    survey::survey(text, cfg, &index, &expansions).expect("it was read before");
            }
            let hash = |item: &Item| short_hash(&text[item.range.clone()]);
            source.item_hashes = source.survey.items.iter().map(hash).collect();
            source.first_item = item_count;
            item_count += source.survey.items.len();
        }
        sources.looping = looping::items(&sources.files);
        Ok(sources)
    }

    /// The errors of a crate in `tree`, with these texts for some files; none if rustc gave no answer.
    pub fn check(
        &self,
        workdir: &Workdir,
        tree: &Tree,
        compilation: usize,
        texts: &[(usize, impl AsRef<str>)],
    ) -> Result<Option<Vec<CompileError>>> {
        self.with_texts(workdir, tree, texts, || {
            self.compilations[compilation].check(tree, workdir.build_limits)
        })
    }

    /// Does `work` while `tree` has these texts for some files.
    fn with_texts<T>(
        &self,
        workdir: &Workdir,
        tree: &Tree,
        texts: &[(usize, impl AsRef<str>)],
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let subject = workdir.subject;
        for (at, text) in texts {
            subject.write(tree, &self.files[*at].file, text.as_ref())?;
        }
        let result = work()?;
        for (at, _) in texts {
            subject.write(tree, &self.files[*at].file, &self.files[*at].text)?;
        }
        Ok(result)
    }

    pub fn is_in_proc_macro(&self, source: usize) -> bool {
        self.compilations[self.files[source].compilation].is_proc_macro()
    }

    /// Whether a fault at this site of a file may change how a constant's loops run.
    pub fn may_loop(&self, source: usize, site: usize) -> bool {
        let site = &self.files[source].survey.sites[site];
        site.in_constant && self.looping.contains(&(source, site.item))
    }

    pub fn position(&self, file: &str) -> Option<usize> {
        self.files
            .binary_search_by(|source| source.file.as_str().cmp(file))
            .ok()
    }

    /// A key for an edit of an item, which stays the same while that item and its number do.
    pub fn key_of(&self, (source, item): (usize, usize), edit: &Edit) -> u64 {
        let source = &self.files[source];
        let offset = edit.range.start - source.survey.items[item].range.start;
        let place = (
            source.first_item + item,
            source.item_hashes[item],
            offset,
            edit.range.len(),
        );
        short_hash(place.encoded() + &edit.replacement)
    }

    /// Whether a build script or a macro of the workspace may run the subject's code, or read it.
    pub fn may_run_at_build_time(&self) -> bool {
        (self.whole_build.iter().chain(&self.compilations)).any(Compilation::runs_at_build_time)
    }

    /// Names of the `const fn`s that the compiler may evaluate: those named by a constant, those
    /// in `known`, and whatever they name in turn.
    pub fn evaluated_functions(&self, known: &[String]) -> HashSet<String> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:(?<owner>[A-Z]\w*)::)?(?<name>\w+)").expect("a valid pattern")
        });
        let items = self
            .files
            .iter()
            .flat_map(|source| source.survey.items.iter().map(move |item| (source, item)));
        let paths = items.clone().flat_map(|(_, item)| item.path.split("::"));
        let owners: HashSet<&str> = paths.chain(["Self"]).collect();
        let (mut due, mut waiting): (Vec<_>, Vec<_>) = items
            .filter(|(_, item)| item.kind.is_const())
            .partition(|(source, item)| {
                item.kind == ItemKind::Constant
                    || known.iter().any(|name| name == source.name_of(item))
            });
        let mut evaluated: HashSet<String> = known.iter().cloned().collect();
        while !due.is_empty() {
            let code = due
                .iter()
                .map(|(source, item)| &source.text[item.name.end..item.range.end]);
            // `Vec::new` is not ours, whatever we call `new`. The build corrects a wrong guess.
            let is_ours = |found: &Captures| {
                found
                    .name("owner")
                    .is_none_or(|owner| owners.contains(owner.as_str()))
            };
            let named: HashSet<&str> = code
                .flat_map(|code| NAME.captures_iter(code))
                .filter(is_ours)
                .filter_map(|found| Some(found.name("name")?.as_str()))
                .collect();
            (due, waiting) = waiting
                .into_iter()
                .partition(|(source, item)| named.contains(source.name_of(item)));
            evaluated.extend(
                due.iter()
                    .map(|(source, item)| source.name_of(item).to_owned()),
            );
        }
        evaluated
    }

    /// The functions that constants in doctests call. No failed build would show these, since only
    /// rustdoc compiles doctests.
    pub fn called_by_documented_constants(&self) -> Vec<String> {
        static CONSTANT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\s*//[/!].*\b(const|static)\s+(mut\s+)?\w+\s*:.*(\n\s*//[/!].*)*?;")
                .expect("a valid pattern")
        });
        let texts = self.files.iter().map(|source| &source.text);
        let constants = texts.flat_map(|text| CONSTANT.find_iter(text));
        let before_brackets = constants.flat_map(|found| found.as_str().rsplit('(').skip(1));
        before_brackets
            .filter_map(|code| Some(survey::words(code).last()?.to_owned()))
            .collect()
    }

    /// Whether one call may leave something behind for the next.
    pub fn declare_state(&self) -> bool {
        static MUTABLE_STATIC: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(^|[^'\w])static\s+(mut\s|ref\s|\w+\s*:[^=;]*(Cell|Mutex|Lock|Atomic|Once|Lazy))",
            )
            .expect("a valid pattern")
        });
        self.files
            .iter()
            .any(|source| MUTABLE_STATIC.is_match(&source.text))
    }
}

impl Source {
    pub fn name_of(&self, item: &Item) -> &str {
        &self.text[item.name.clone()]
    }
}
