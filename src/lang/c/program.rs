//! The files that the build compiles, as the preprocessor leaves them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::clauses::Clauses;
use super::compiler::Compilation;
use super::directives::{Kept, StandIn};
use super::files::is_test;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::parallel;
use crate::lang::parsed::Sources;
use crate::markers::lexer::with_line_feeds;
use crate::os::{CommandSpec, Limits};
use crate::subject::{Workdir, resolved};

pub struct Program {
    pub compilations: Vec<Compilation>,
    /// The compiler's version, and the flags with which it compiles the first source.
    pub toolchain: String,
    pub sources: Sources,
    /// For each of the sources.
    pub files: Vec<File>,
    /// By the name of each file of the subject, the compilations that read it. The first decides which
    /// of its code is seeded.
    readers: BTreeMap<String, Vec<usize>>,
}

pub struct File {
    pub clauses: Clauses,
    /// Regions are numbered through all files.
    pub first_region: usize,
}

impl Program {
    pub fn discover(
        workdir: &Workdir,
        compilations: Vec<Compilation>,
        events: Events,
    ) -> Result<Program> {
        let subject = workdir.subject;
        let of_test = |own: &Compilation| {
            let name = own.source.strip_prefix(&subject.root);
            name.is_ok_and(|name| is_test(&name.to_string_lossy()))
        };
        let compilations = compilations.into_iter().sorted().dedup();
        let compilations = Vec::from_iter(compilations.sorted_by_key(of_test));
        let threads = vec![(); parallel::processors()];
        let read = parallel::map(&threads, &compilations, |(), own| preprocess(workdir, own))?;
        let (mut readers, mut kept) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (number, files) in read.into_iter().enumerate() {
            for (file, own) in files {
                readers.entry(file.clone()).or_default().push(number);
                kept.entry(file).or_insert(own);
            }
        }
        let (config, mut texts, mut unreadable) = (&subject.config, Vec::new(), 0);
        let is_seeded =
            |file: &&String| config.admits(file) && (config.sources.is_some() || !is_test(file));
        for file in kept.keys().filter(is_seeded) {
            match subject.read(file) {
                Ok(text) => texts.push((file.clone(), text)),
                Err(why) => {
                    events.notice(format!("{why}; it gets no faults"));
                    unreadable += 1;
                }
            }
        }
        let (mut files, mut first_region, mut stand_ins) = (Vec::new(), 0, Vec::new());
        for (file, text) in &texts {
            let text = with_line_feeds(file, text);
            let stand_in = StandIn::of(&text, Some(&kept[file]));
            let clauses = Clauses::of(&stand_in.parse(&text), &stand_in.directives);
            let regions = clauses.regions.len();
            files.push(File {
                clauses,
                first_region,
            });
            first_region += regions;
            stand_ins.push(stand_in);
        }
        Ok(Program {
            toolchain: (compilations.first())
                .map_or(Ok(String::new()), |own| toolchain(workdir, own))?,
            sources: Sources::survey_with(texts, unreadable, |at, text| stand_ins[at].parse(text)),
            compilations,
            files,
            readers,
        })
    }

    pub fn is_clang(&self) -> bool {
        self.toolchain.contains("clang version")
    }

    pub fn readers(&self, file: &str) -> impl Iterator<Item = &Compilation> {
        let numbers = self.readers.get(file).into_iter().flatten();
        numbers.map(|&at| &self.compilations[at])
    }

    /// The sources to compile again when these files have changed, since a Makefile may not know of headers.
    pub fn affected_by(&self, files: &BTreeSet<String>) -> BTreeSet<&Path> {
        let readers = files.iter().flat_map(|file| self.readers(file));
        readers.map(|own| &*own.source).collect()
    }
}

/// Flags may decide what a fault with undefined behaviour does.
fn toolchain(workdir: &Workdir, compilation: &Compilation) -> Result<String> {
    let ask = CommandSpec::new(&compilation.compiler, workdir.root()).args(["--version"]);
    let version = workdir.run(&ask, Limits::NONE)?.stdout_text();
    let flags = compilation.flags.iter().map(String::as_str);
    let flags = flags.filter(|own| {
        ["-O", "-f", "-m", "-std"]
            .iter()
            .any(|start| own.starts_with(start))
    });
    Ok(version.lines().take(1).chain(flags).join(" "))
}

/// What is kept of each of the subject's files that this compilation reads.
fn preprocess(workdir: &Workdir, compilation: &Compilation) -> Result<HashMap<String, Kept>> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"^# (\d+) "(.*)""#,
            r"^#define (\w+) ?((?:(?:__attribute__|__declspec)\s*\(.*\)|extern|static|_*inline_*|_*restrict_*|\s)*|\w+)$",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let ([marker, definition], subject) = (&*PATTERNS, workdir.subject);
    let finished = workdir.run(
        &compilation.call(&workdir.tree).args(["-E", "-dD"]),
        Limits::NONE,
    )?;
    if !finished.succeeded() {
        return Err(
            workdir.original_does_not_build(workdir.in_users_paths(&finished.stderr_text()))
        );
    }
    let name_of = |path: &str| {
        let path = resolved(
            &compilation
                .dir(&workdir.tree)
                .join(path.replace("\\\"", "\"").replace("\\\\", "\\")),
        );
        let name = path.strip_prefix(workdir.root()).ok()?.to_str()?.to_owned();
        // One that is not in the pristine copy was written by the build.
        (subject.file_in(&subject.pristine, &name).is_file()).then_some(name)
    };
    let (output, mut names) = (finished.stdout_text(), HashMap::new());
    let (mut files, mut decorations) = (HashMap::<String, Kept>::new(), HashSet::new());
    let (mut current, mut number) = (None, 0);
    for line in output.lines() {
        if let Some((_, [first, path])) = marker.captures(line).map(|own| own.extract()) {
            current = names.entry(path).or_insert_with(|| name_of(path)).clone();
            number = first.parse().unwrap_or(0);
            continue;
        }
        if let Some(file) = current.as_ref().filter(|_| !line.trim().is_empty()) {
            files.entry(file.clone()).or_default().lines.insert(number);
            if let Some((_, [name, value])) = definition.captures(line).map(|own| own.extract())
                && (decorations.contains(value) || !is_name(value))
            {
                decorations.insert(name.to_owned());
            }
        }
        number += 1;
    }
    (files.values_mut()).for_each(|own| own.decorations.clone_from(&decorations));
    Ok(files)
}

/// Whether a macro's value is one word that is no storage class.
fn is_name(value: &str) -> bool {
    !value.is_empty()
        && value.chars().all(|own| own.is_alphanumeric() || own == '_')
        && !["extern", "static", "inline", "restrict"].contains(&value.trim_matches('_'))
}
