//! Builds the runtime crate, and speaks to it through a control file.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use include_dir::{Dir, include_dir};
use itertools::Itertools;

use super::Limits;
use crate::domain::action::Action;
use crate::domain::error::{At, Error, Result};
use crate::lang::rust::compiler::Compilation;
use crate::subject::Subject;
use crate::wire::{self, Reader, Writer};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lang/rust/runtime");

const ENTRIES_AT: u64 = size_of::<[u64; wire::CONTROL_WORDS]>() as u64;
const REGIONS_AT: u64 = ENTRIES_AT + wire::ENTRIES as u64;

/// Returns the path of the library.
pub fn build(subject: &Subject, like: &Compilation) -> Result<PathBuf> {
    let folder = subject.scratch.folder("runtime")?;
    SOURCE.extract(&folder).at(&folder)?;
    let library = folder.join("lib__seed.rlib");
    let mut rustc =
        like.bare()
            .args(["--crate-name=__seed", "--crate-type=rlib", "--edition=2021"]);
    rustc = rustc.args(["-Copt-level=2", "-Ccodegen-units=1", "--cap-lints=allow"]);
    if !subject
        .config
        .units
        .iter()
        .any(|unit| matches!(unit.action, Action::Call(_)))
    {
        rustc = rustc.args(["--cfg=switch_only"]);
    }
    let built = rustc
        .args([&folder.join("lib.rs"), Path::new("-o"), &library])
        .run(Limits::NONE)?;
    if built.succeeded() {
        Ok(library)
    } else {
        Err(Error::Subject(format!(
            "the subject's toolchain cannot build seed's runtime, which needs Rust 1.82 or later:\n{}",
            built.stderr_text()
        )))
    }
}

/// Tells the processes of one test which copy is on, and collects what they did.
pub struct Control {
    pub path: PathBuf,
    file: File,
    regions: AtomicUsize,
}

/// What instrumented code recorded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub steps: u64,
    pub path: u64,
    pub regions: Vec<usize>,
    /// It has been shown to loop for ever.
    pub is_endless: bool,
}

impl Trace {
    pub fn new(steps: u64, path: u64, reached: &[u8]) -> Trace {
        let regions = (0..reached.len())
            .filter(|&region| reached[region] != 0)
            .collect();
        Trace {
            steps,
            path,
            regions,
            is_endless: false,
        }
    }
}

impl Control {
    pub fn create(path: PathBuf) -> Result<Control> {
        File::create(&path)
            .and_then(|file| file.set_len(REGIONS_AT))
            .at(&path)?;
        let file = File::options()
            .read(true)
            .write(true)
            .open(&path)
            .at(&path)?;
        Ok(Control {
            path,
            file,
            regions: AtomicUsize::new(0),
        })
    }

    /// Reach is recorded for the first `regions` regions. `watch` is [`wire::WATCH`].
    pub fn arm(&self, slot: u32, budget: u64, regions: usize, watch: u64) -> Result<()> {
        let mut words = [0; wire::CONTROL_WORDS];
        (words[wire::SLOT], words[wire::BUDGET], words[wire::WATCH]) = (slot.into(), budget, watch);
        let mut content = Writer::default();
        words
            .iter()
            .fold(&mut content, |content, &word| content.word(word));
        self.file.write_all_at(&content.0, 0).at(&self.path)?;
        if self.regions.swap(regions, Relaxed) > regions {
            self.file.set_len(REGIONS_AT).at(&self.path)?;
        }
        self.file
            .write_all_at(&vec![0; regions], REGIONS_AT)
            .at(&self.path)
    }

    pub fn trace(&self) -> Result<Trace> {
        let start = self.read(0, ENTRIES_AT as usize)?;
        let mut reader = Reader(&start);
        let words = [(); wire::CONTROL_WORDS].map(|()| reader.word().unwrap_or_default());
        let reached = self.read(REGIONS_AT, self.regions.load(Relaxed))?;
        Ok(Trace {
            is_endless: words[wire::WATCH] == wire::ENDLESS,
            ..Trace::new(words[wire::STEPS], words[wire::PATH], &reached)
        })
    }

    /// The functions that have been entered since this was last asked, by their [`entry`].
    pub fn take_entries(&self) -> Result<Vec<usize>> {
        let entered = self.read(ENTRIES_AT, wire::ENTRIES)?;
        self.file
            .write_all_at(&[0; wire::ENTRIES], ENTRIES_AT)
            .at(&self.path)?;
        Ok(entered.iter().positions(|&byte| byte != 0).collect())
    }

    /// A faulty test may have cut the file short; it has then recorded nothing there.
    fn read(&self, at: u64, length: usize) -> Result<Vec<u8>> {
        let mut content = vec![0; length];
        if length > 0 {
            self.file.read_at(&mut content, at).at(&self.path)?;
        }
        Ok(content)
    }
}

/// The byte for an item, by its number through all files.
pub fn entry(item: usize) -> usize {
    item % wire::ENTRIES
}
