//! What one thread needs to itself in order to run tests beside others.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::domain::error::{At, Result};
use crate::os::control::Control;
use crate::os::{ForkServerPool, Port, Supervisor, files};
use crate::subject::Testing;

const LEAST_FREE_BYTES: u64 = 8 << 20;

pub struct Worker {
    pub number: usize,
    pub supervisor: Supervisor,
    pub testing: Testing,
    pub folder: PathBuf,
    /// Its tests' `TMPDIR`.
    pub temporary: PathBuf,
    pub control: Control,
    pub fork_servers: Mutex<ForkServerPool>,
    /// For its servers, once one has been started.
    pub port: Mutex<Option<Port>>,
    /// Where its next test is to write its coverage, if it is to.
    pub lcov: Mutex<Option<PathBuf>>,
    /// All workers share this, and hold it while they use state outside the subject, such as a database.
    pub outside_state: Arc<Mutex<()>>,
    pub(super) least_free_bytes: u64,
}

impl Worker {
    pub fn create_all(
        count: usize,
        scratch: &Path,
        supervisor: &Supervisor,
    ) -> Result<Vec<Worker>> {
        let outside_state = Arc::new(Mutex::new(()));
        let create = |number| {
            let folder = scratch.join(format!("worker{number}"));
            let temporary = folder.join("tmp");
            fs::create_dir_all(&temporary).at(&temporary)?;
            Ok(Worker {
                number,
                supervisor: supervisor.clone(),
                testing: Testing::default(),
                control: Control::create(folder.join("control"))?,
                fork_servers: Mutex::new(ForkServerPool::new(count)),
                port: Mutex::default(),
                lcov: Mutex::default(),
                outside_state: outside_state.clone(),
                least_free_bytes: LEAST_FREE_BYTES,
                temporary,
                folder,
            })
        };
        (0..count).map(create).collect()
    }

    /// A test or a build that fails on a full disk says nothing about the fault.
    pub(super) fn require_free_space(&self) -> Result<()> {
        files::require_free_space(&self.folder, self.least_free_bytes)
    }
}
