//! lcov tracefiles, one for each test, as geninfo(1) describes them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::domain::coverage::{Coverage, Measure};
use crate::domain::error::{Cause, Result};
use crate::domain::test_set::TestSet;

#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: this is not a line of an lcov tracefile: {excerpt}")]
struct MalformedLine {
    file: String,
    line: usize,
    excerpt: String,
}

impl Cause for MalformedLine {}

pub struct Tracefiles {
    /// lcov has no statements, so lines are counted in their place.
    lines: Items,
    branches: Items,
    /// The source files that any tracefile has a record for.
    files: BTreeSet<String>,
}

/// The lines, branches or paths seen so far, numbered in order of appearance, and those that each
/// test covers.
pub struct Items {
    numbers: HashMap<Box<[u8]>, usize>,
    covered: Vec<TestSet>,
}

impl Items {
    pub fn new(tests: usize) -> Items {
        Items {
            numbers: HashMap::new(),
            covered: vec![TestSet::default(); tests],
        }
    }

    pub fn note(&mut self, name: &[u8], covered_by: impl IntoIterator<Item = usize>) {
        let number = self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.numbers.len());
            self.numbers.len() - 1
        });
        covered_by
            .into_iter()
            .for_each(|test| self.covered[test].insert(number));
    }

    pub fn copy(&mut self, from: usize, to: usize) {
        self.covered[to] = self.covered[from].clone();
    }

    /// The coverage, with items renumbered in order of name, so that it does not depend on the
    /// order in which tests were read. None if there are no items.
    pub fn measure(&self) -> Option<Measure> {
        let mut names = Vec::from_iter(&self.numbers);
        names.sort_unstable();
        let mut places = vec![0; names.len()];
        names
            .iter()
            .enumerate()
            .for_each(|(place, (_, number))| places[**number] = place);
        let in_order = |test: usize| {
            self.covered[test]
                .iter()
                .map(|number| places[number])
                .collect()
        };
        (!names.is_empty())
            .then(|| Measure::of_classes(names.len(), self.covered.iter().collect(), in_order))
    }
}

impl Tracefiles {
    pub fn new(tests: usize) -> Tracefiles {
        Tracefiles {
            lines: Items::new(tests),
            branches: Items::new(tests),
            files: BTreeSet::new(),
        }
    }

    /// `shown` is the file's name in messages.
    pub fn add(&mut self, test: usize, text: &str, shown: &str) -> Result<()> {
        let mut source = None;
        let lines = text.lines().flat_map(|line| line.trim_end().split('\r'));
        for (number, line) in (1..).zip(lines.map(str::trim)) {
            let wrong = || MalformedLine {
                file: shown.to_owned(),
                line: number,
                excerpt: line.chars().take(60).collect(),
            };
            let (items, place, count) = match line.split_once(':') {
                Some(("SF", file)) => {
                    source = Some(file);
                    self.files.insert(file.to_owned());
                    continue;
                }
                Some(("DA", fields)) => {
                    let mut fields = fields.split(',');
                    (
                        &mut self.lines,
                        fields.next().ok_or_else(wrong)?,
                        fields.next().ok_or_else(wrong)?,
                    )
                }
                Some(("BRDA", fields)) => {
                    let (place, taken) = fields.rsplit_once(',').ok_or_else(wrong)?;
                    (
                        &mut self.branches,
                        place,
                        if taken == "-" { "0" } else { taken },
                    )
                }
                Some((kind, _)) if kind.bytes().all(|letter| letter.is_ascii_uppercase()) => {
                    continue;
                }
                _ if line.is_empty() || line.starts_with('#') || line == "end_of_record" => {
                    continue;
                }
                _ => return Err(wrong().into()),
            };
            let is_run = count.parse::<f64>().map_err(|_| wrong())? > 0.0;
            items.note(
                format!("{}:{place}", source.ok_or_else(wrong)?).as_bytes(),
                is_run.then_some(test),
            );
        }
        Ok(())
    }

    /// Those of the `sources` that no tracefile names, though they name others with the same ending.
    /// A tool that measures a running program sees only the files that it loads.
    pub fn unloaded(&self, mut sources: Vec<String>) -> Vec<String> {
        let loaded = self
            .files
            .iter()
            .map(|file| Path::new(file.trim_start_matches("./")));
        let loaded: HashSet<&Path> = loaded.collect();
        let endings: HashSet<_> = loaded.iter().map(|file| file.extension()).collect();
        // A tracefile that was made beforehand has the paths of another folder.
        let elsewhere = loaded.iter().filter(|file| file.is_absolute());
        let ends: HashSet<PathBuf> = elsewhere
            .flat_map(|file| (1..file.iter().count()).map(|from| file.iter().skip(from).collect()))
            .collect();
        sources.retain(|source| {
            let source = Path::new(source);
            endings.contains(&source.extension())
                && !loaded.contains(source)
                && !ends.contains(source)
        });
        sources.sort();
        sources
    }

    pub fn coverage(&self) -> Coverage {
        Coverage {
            statements: self.lines.measure(),
            branches: self.branches.measure(),
            paths: None,
        }
    }
}
