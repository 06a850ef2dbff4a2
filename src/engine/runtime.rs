//! Builds the runtime crate, and speaks to it through a control file.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use include_dir::{Dir, include_dir};

use crate::error::{At, Error, Result};
use crate::process::Limits;
use crate::subject::Subject;
use crate::subject::compiler::Compilation;
use crate::subject::config::Action;
use crate::wire::{self, Reader, Writer};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/runtime");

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
    match built.succeeded() {
        true => Ok(library),
        false => Err(Error::Subject(format!(
            "the subject's toolchain cannot build seed's runtime, which needs Rust 1.82 or later:\n{}",
            built.stderr_text()
        ))),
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
        File::create(&path).at(&path)?;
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
        content.0.resize(content.0.len() + regions, 0);
        self.file.write_all_at(&content.0, 0).at(&self.path)?;
        if self.regions.swap(regions, Relaxed) > regions {
            self.file.set_len(content.0.len() as u64).at(&self.path)?;
        }
        Ok(())
    }

    pub fn trace(&self) -> Result<Trace> {
        let mut content =
            vec![0; size_of::<[u64; wire::CONTROL_WORDS]>() + self.regions.load(Relaxed)];
        // A faulty test may have cut the file short; it has then recorded nothing.
        self.file.read_at(&mut content, 0).at(&self.path)?;
        let mut reader = Reader(&content);
        let words = [(); wire::CONTROL_WORDS].map(|()| reader.word().unwrap_or_default());
        Ok(Trace {
            is_endless: words[wire::WATCH] == wire::ENDLESS,
            ..Trace::new(words[wire::STEPS], words[wire::PATH], reader.0)
        })
    }
}
