//! Removes from a lab's copy of the subject the files that would give the answers away.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use globset::Glob;
use itertools::Itertools;
use walkdir::WalkDir;

use super::secrets::{self, FaultTraces, Private, Squeezed};
use super::stripped::Stripped;
use super::{DATA, KEY, grade, key, leftovers, models, remove};
use crate::domain::error::{At, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::text::{self, Lines, listed};
use crate::lang::rust::lab as rust;
use crate::store;
use crate::subject::config::{self, Unit};
use crate::subject::{Subject, resolved};

/// How many files a notice names.
const MOST_NAMED: usize = 10;

/// Why a file is left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leak {
    Faults,
    Private,
    Results,
    Compiled,
    Backup,
    Patch,
    Archive,
    Values,
}

impl Leak {
    fn reason(self) -> &'static str {
        match self {
            Leak::Faults => "shows markers or faults",
            Leak::Private => "holds your model, solution, tests or class list",
            Leak::Results => "is from an earlier run or lab",
            Leak::Compiled => "is compiled, perhaps with a fault applied",
            Leak::Backup => "is a backup or history",
            Leak::Patch => "is a patch",
            Leak::Archive => "is compressed and cannot be searched",
            Leak::Values => "lists the values of your model",
        }
    }

    /// Whether a file of this kind may just as well be data that the program reads.
    fn may_be_data(self) -> bool {
        matches!(
            self,
            Leak::Backup | Leak::Patch | Leak::Archive | Leak::Values
        )
    }
}

pub struct Search<'a> {
    /// The instructor's subject, and the lab's copy of it.
    pub subject: &'a Subject,
    pub copy: &'a Stripped,
    /// As edits of the copy.
    pub faults: &'a [Fault],
    /// The units that `--unit` left out.
    pub other_units: &'a [Unit],
    /// The instructor's models, solution and class list: files or folders.
    pub private: Vec<PathBuf>,
    /// Files to keep whatever they hold, relative to the subject.
    pub keep: &'a [Glob],
}

/// What the files are compared with.
struct Evidence {
    traces: FaultTraces,
    private: Vec<Private>,
    /// The stems of the faults' files.
    stems: Vec<String>,
}

impl Search<'_> {
    /// Notices name each file that is removed, and each doubtful one that stays.
    pub fn remove_leaks(&self, events: Events) -> Result<()> {
        let (top, root) = (&self.copy.top, &self.copy.root);
        let sources = self.faulted_sources()?;
        let evidence = self.evidence(&sources)?;
        let mut needed = models::Settings::read(root)?.files(root);
        needed.extend(sources.keys().map(|file| resolved(&root.join(file))));
        needed.push(root.join(config::FILE));
        let keep = self.keep.iter().map(Glob::compile_matcher).collect_vec();
        let name = |path: &Path| {
            let inside = path.strip_prefix(root).or(path.strip_prefix(top));
            inside.unwrap_or(path).display().to_string()
        };
        let is_kept = |path: &Path| keep.iter().any(|glob| glob.is_match(name(path)));

        let (mut found, mut staying) = (Vec::new(), Vec::new());
        let walk = WalkDir::new(top).min_depth(1);
        let mut walk = walk
            .sort_by(|a, b| a.file_name().cmp(b.file_name()))
            .into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.at(top)?;
            let (path, kind) = (entry.path(), entry.file_type());
            let leak = if is_kept(path) || needed.iter().any(|file| file.starts_with(path)) {
                None
            } else if kind.is_file() {
                self.leak_in(path, &evidence)?
            } else {
                leak_by_name(path)
            };
            if kind.is_dir() && (leak.is_some() || is_kept(path)) {
                walk.skip_current_dir();
            }
            match leak {
                Some(leak) => found.push((leak, path.to_owned())),
                None if kind.is_file() && !is_kept(path) => staying.push(path.to_owned()),
                None => {}
            }
        }

        let mut code = String::new();
        for path in staying
            .iter()
            .filter(|path| self.copy.is_source(path) || is_recipe(path))
        {
            let text = read_any(path)?;
            if let Some(at) = secrets::find_marker(&text) {
                events.notice(format!(
                    "{}:{}: students will see this comment, which looks like a misspelt fault marker; delete it if it gives a fault away",
                    name(path),
                    Lines::new(&text).number(at)
                ));
            }
            code += &text;
        }
        let mut removed = BTreeMap::<Leak, Vec<String>>::new();
        for (leak, path) in found {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            if leak.may_be_data() && path.is_file() && leftovers::is_named_in(&code, &file) {
                events.notice(format!(
                    "students get {}, since the program names it; it {}, so see that it gives nothing away",
                    name(&path),
                    leak.reason()
                ));
            } else {
                remove(&path)?;
                removed.entry(leak).or_default().push(name(&path));
            }
        }
        for (leak, names) in removed {
            events.notice(format!(
                "left out of the lab, since it {}: {}. If the program needs it, give --keep",
                leak.reason(),
                listed(names, MOST_NAMED)
            ));
        }
        Ok(())
    }

    fn faulted_sources(&self) -> Result<BTreeMap<String, String>> {
        let files = self.faults.iter().flat_map(Fault::files).unique();
        let read = |file: &str| text::read_source(&self.copy.root.join(file), file);
        files
            .map(|file| Ok((file.to_owned(), read(file)?)))
            .collect()
    }

    fn evidence(&self, sources: &BTreeMap<String, String>) -> Result<Evidence> {
        let mut private = self
            .copy
            .tests
            .iter()
            .map(|text| Private::of(text))
            .collect_vec();
        for path in &self.private {
            for entry in WalkDir::new(path) {
                let entry = entry.at(path)?;
                if entry.path().is_file() {
                    private.push(Private::of(&read_any(entry.path())?));
                }
            }
        }
        let stems = sources
            .keys()
            .filter_map(|file| Path::new(file).file_stem()?.to_str());
        Ok(Evidence {
            traces: FaultTraces::of(self.faults, sources, &self.copy.markers),
            private,
            stems: stems.map(str::to_owned).collect(),
        })
    }

    /// Content is tried before names, since a file that surely leaks must go even if the program names it.
    fn leak_in(&self, path: &Path, evidence: &Evidence) -> Result<Option<Leak>> {
        let bytes = fs::read(path).at(path)?;
        let text = decoded(&bytes);
        let squeezed = Squeezed::of(&text);
        let unstripped = self.copy.original(path).map(Squeezed::of);
        // Sources have lost their markers, and may hold a faulty line or the model's values by chance.
        let is_source = self.copy.is_source(path);
        let shows_faults = evidence.traces.is_faulty_version(&squeezed)
            || !is_source
                && (secrets::find_marker(&text).is_some() || evidence.traces.are_in(&squeezed));
        let is_private = |private: &Private| {
            private.is(unstripped.as_ref().unwrap_or(&squeezed)) || private.is_mostly_in(&squeezed)
        };
        let mut units = self.subject.config.units.iter().chain(self.other_units);
        Ok(if shows_faults {
            Some(Leak::Faults)
        } else if evidence.private.iter().any(is_private) {
            Some(Leak::Private)
        } else if is_source {
            None
        } else if text.contains("<footer>Made by seed") {
            Some(Leak::Results)
        } else if self.subject.config.build.is_some()
            && leftovers::is_compiled_from(path, &bytes, &evidence.stems)
        {
            Some(Leak::Compiled)
        } else if let Some(leak) = leak_by_name(path) {
            Some(leak)
        } else if leftovers::is_patch(path) {
            Some(Leak::Patch)
        } else if leftovers::is_archive(path) {
            Some(Leak::Archive)
        } else {
            units
                .any(|unit| secrets::has_values_of(unit, path, &text))
                .then_some(Leak::Values)
        })
    }
}

/// For a file or a folder.
fn leak_by_name(path: &Path) -> Option<Leak> {
    let is_one_of = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
    let is_beside = |name: &str| path.with_file_name(name).exists();
    let is_lab = path.join(KEY).join(key::SETTINGS).exists()
        || [key::SETTINGS, DATA, grade::TAG]
            .iter()
            .any(|sign| path.join(sign).exists());
    // A run's tables are often kept without its store, by which they are otherwise known.
    let is_of_a_run = is_one_of(&store::RESULTS)
        && is_beside("summary.json")
        && (is_beside("faults.csv") || is_beside("runs.csv"));
    let is_of_grading = is_one_of(&grade::RESULTS) && is_beside(grade::TAG);
    if is_lab || is_of_a_run || is_of_grading || is_one_of(&rust::MUTATION_RESULTS) {
        Some(Leak::Results)
    } else if is_one_of(&["__pycache__"]) {
        Some(Leak::Compiled)
    } else {
        leftovers::is_backup(path).then_some(Leak::Backup)
    }
}

/// Whether the file says how to build or run the program.
fn is_recipe(path: &Path) -> bool {
    ["toml", "xml", "gradle", "mk"].contains(&&*leftovers::ending(path))
        || ["Makefile", "CMakeLists.txt"]
            .iter()
            .any(|name| path.ends_with(name))
}

/// The text in any file, binary or not. Without its zero bytes, UTF-16 that has no BOM reads too.
fn decoded(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace('\0', "")
}

fn read_any(path: &Path) -> Result<String> {
    Ok(decoded(&fs::read(path).at(path)?))
}
