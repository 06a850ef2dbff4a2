//! Tells the code of single tests from the rest of a subject, so that a new or edited test leaves
//! what the others found.
//!
//! A test function belongs to the tests that have its name, unless any code names it again. A file
//! of tests belongs to those tests alone if no other file names it, and it cannot affect them otherwise. All else counts for every test.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::domain::edit::{Edit, edited};
use crate::domain::key::{Encode, short_hash};
use crate::judge::{Outline, Pool};
use crate::lang::functions;
use crate::subject::Subject;

#[derive(Default)]
pub struct TestCode {
    /// For each test of the pool, a hash of the code that is its own.
    pub of_tests: Vec<u64>,
    /// A hash of what is left of each file that has such code; None if nothing is.
    pub rest: HashMap<PathBuf, Option<blake3::Hash>>,
}

struct File<'a> {
    name: &'a Path,
    text: String,
}

pub fn split(subject: &Subject, outline: &Outline, pool: &Pool) -> TestCode {
    let mut code = TestCode {
        of_tests: vec![0; pool.len()],
        ..TestCode::default()
    };
    if pool.tests().any(|test| test.row.is_some()) {
        return code;
    }
    let named = pool.tests().enumerate();
    let by_word = (named
        .flat_map(|(at, test)| words(&test.name).unique().map(move |word| (word, at))))
    .into_group_map();
    let files = source_files(subject, outline);
    let mentions = files
        .iter()
        .flat_map(|file| words(&file.text).unique())
        .counts();
    let tests_in = |file: &File| functions::tests_in(&file.name.to_string_lossy(), &file.text);
    let defined = Vec::from_iter(files.iter().map(tests_in));
    let unused = never_named_again(&files, &defined);
    for (File { name, text }, defined) in files.iter().zip(&defined) {
        let run = defined
            .iter()
            .filter(|(function, _)| by_word.contains_key(&**function));
        let tests = run
            .clone()
            .filter(|(function, _)| unused.contains(&**function))
            .collect_vec();
        let skeleton = outline.skeletons.get(*name);
        let cuts = Vec::from_iter(
            tests
                .iter()
                .map(|(_, range)| Edit::new(with_lead(text, range), "")),
        );
        let is_outside = |gap: &&Edit| !cuts.iter().any(|cut| cut.range.contains(&gap.range.start));
        let gaps = skeleton.iter().flat_map(|own| &own.gaps).filter(is_outside);
        let edits = Vec::from_iter(gaps.chain(&cuts).sorted_by_key(|own| own.range.start));
        let rest = blake3::hash(edited(text, edits).trim_end().as_bytes());

        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        let has_stem = |&test: &usize| pool.test(test).name.contains(&*stem);
        let of_functions = run.flat_map(|(function, _)| &by_word[&**function]).copied();
        let own_mentions = usize::from(words(text).contains(&*stem));
        let is_apart = skeleton.is_none()
            && !functions::may_affect_others(&name.to_string_lossy(), text)
            && of_functions.clone().any(|test| has_stem(&test))
            && mentions
                .get(&*stem)
                .is_none_or(|&count| count == own_mentions);
        let mut add = |test: usize, part: &[u8]| {
            code.of_tests[test] = short_hash((code.of_tests[test], short_hash(part)).encoded());
        };
        if is_apart {
            let own: HashSet<usize> = of_functions
                .chain((0..pool.len()).filter(has_stem))
                .collect();
            own.into_iter().for_each(|test| add(test, rest.as_bytes()));
        }
        for (function, range) in tests {
            for &test in &by_word[&**function] {
                add(test, text[range.clone()].as_bytes());
            }
        }
        code.rest
            .insert(name.to_path_buf(), (!is_apart).then_some(rest));
    }
    code
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|sign: char| !sign.is_alphanumeric() && sign != '_');
    parts.filter(|word| !word.is_empty())
}

/// One that is not UTF-8 is left out, and so counts whole for every test.
fn source_files<'a>(subject: &'a Subject, outline: &Outline) -> Vec<File<'a>> {
    let file = |(path, _): &'a (PathBuf, _)| {
        let name = path.strip_prefix(&subject.root).ok()?;
        functions::knows_tests_in(name).then_some(())?;
        let text = match outline.skeletons.get(name) {
            Some(skeleton) => skeleton.text.clone(),
            None => subject.read(name.to_str()?).ok()?,
        };
        Some(File { name, text })
    };
    subject.file_hashes.iter().filter_map(file).collect()
}

/// The names of the test functions that no code can call, or be shadowed by.
fn never_named_again<'a>(
    files: &'a [File],
    tests: &[Vec<(String, Range<usize>)>],
) -> HashSet<&'a str> {
    let definitions = tests.iter().flatten().map(|own| &*own.0).counts();
    let uses = files.iter().flat_map(|file| words(&file.text));
    let uses = uses.filter(|word| definitions.contains_key(word)).counts();
    let unused = uses
        .into_iter()
        .filter(|(name, count)| definitions[name] == *count);
    unused.map(|(name, _)| name).collect()
}

/// With the blanks before it, and the comments just above.
fn with_lead(text: &str, function: &Range<usize>) -> Range<usize> {
    let mut before = text[..function.start].trim_end();
    while let Some((above, last)) = before.rsplit_once('\n')
        && ["// ", "# "]
            .iter()
            .any(|sign| last.trim_start().starts_with(sign))
    {
        before = above.trim_end();
    }
    before.len()..function.end
}
