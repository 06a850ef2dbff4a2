//! The control file, through which `seed` talks to instrumented code. Its layout is in `protocol`.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;

use super::protocol;
use crate::domain::error::{At, Result};

const ENTRIES_AT: u64 = size_of::<[u64; protocol::CONTROL_WORDS]>() as u64;
const REGIONS_AT: u64 = ENTRIES_AT + protocol::ENTRIES as u64;

/// Tells the processes of one test which fault is on, and collects what they did.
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

    /// Prepares it for the next test. Reach is recorded for the first `regions` regions. `watch` is [`protocol::WATCH`].
    pub fn arm(&self, slot: u32, budget: u64, regions: usize, watch: u64) -> Result<()> {
        let mut words = [0; protocol::CONTROL_WORDS];
        (
            words[protocol::SLOT],
            words[protocol::BUDGET],
            words[protocol::WATCH],
        ) = (slot.into(), budget, watch);
        let content = words.map(u64::to_ne_bytes);
        self.file
            .write_all_at(content.as_flattened(), 0)
            .at(&self.path)?;
        if self.regions.swap(regions, Relaxed) > regions {
            self.file.set_len(REGIONS_AT).at(&self.path)?;
        }
        self.file
            .write_all_at(&vec![0; regions], REGIONS_AT)
            .at(&self.path)
    }

    pub fn trace(&self) -> Result<Trace> {
        let start = self.read(0, ENTRIES_AT as usize)?;
        let (words, _) = start.as_chunks();
        let words = Vec::from_iter(words.iter().copied().map(u64::from_ne_bytes));
        let reached = self.read(REGIONS_AT, self.regions.load(Relaxed))?;
        Ok(Trace {
            is_endless: words[protocol::WATCH] == protocol::ENDLESS,
            ..Trace::new(words[protocol::STEPS], words[protocol::PATH], &reached)
        })
    }

    /// Records entries for a process that does not write here itself.
    pub fn add_entries(&self, entries: impl Iterator<Item = usize>) -> Result<()> {
        let mut entered = self.read(ENTRIES_AT, protocol::ENTRIES)?;
        entries.for_each(|function| entered[entry(function)] = 1);
        self.file.write_all_at(&entered, ENTRIES_AT).at(&self.path)
    }

    /// The functions that have been entered since this was last asked, by their [`entry`].
    pub fn take_entries(&self) -> Result<Vec<usize>> {
        let entered = self.read(ENTRIES_AT, protocol::ENTRIES)?;
        self.file
            .write_all_at(&[0; protocol::ENTRIES], ENTRIES_AT)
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

/// The position of the byte that records that a function was entered.
pub fn entry(function: usize) -> usize {
    function % protocol::ENTRIES
}
