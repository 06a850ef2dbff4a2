//! Runs programs and measures their processor time and memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;

/// A trial's folder, which is kept afterwards for a closer look.
pub struct Workshop {
    pub folder: PathBuf,
    pub seed: PathBuf,
}

pub struct Cost {
    /// Seconds, over all descendants.
    pub cpu: f64,
    pub wall: f64,
    /// The most that all descendants held at once, in MB.
    pub memory: u64,
    pub code: Option<i32>,
}

impl Workshop {
    pub fn new(trial: &str) -> Result<Workshop> {
        // Outside the checkout, whose manifest cargo would otherwise find.
        let folder = tempfile::Builder::new()
            .prefix(&format!("seed-{trial}-"))
            .tempdir()?
            .keep();
        eprintln!("working in {}", folder.display());
        // A copy, so that building `seed` again does not disturb a trial.
        let seed = folder.join("seed");
        fs::copy(env!("CARGO_BIN_EXE_seed"), &seed)?;
        Ok(Workshop { folder, seed })
    }

    /// Runs the main job into the folder `out`, and logs it beside that.
    pub fn try_seed(&self, app: &Path, out: &str, flags: &str) -> Result<Cost> {
        let log = fs::File::create(self.folder.join(format!("{out}.log")))?;
        let mut command = Command::new(&self.seed);
        command
            .arg("--app")
            .arg(app)
            .args(["--out", out])
            .args(flags.split_whitespace());
        measure(
            command
                .current_dir(&self.folder)
                .stdout(log.try_clone()?)
                .stderr(log),
        )
    }

    pub fn seed(&self, app: &Path, out: &str, flags: &str) -> Result<Cost> {
        match self.try_seed(app, out, flags)? {
            cost if cost.code == Some(0) => Ok(cost),
            _ => Err(format!("seed failed; see {out}.log in {}", self.folder.display()).into()),
        }
    }
}

pub fn measure(command: &mut Command) -> Result<Cost> {
    let (started, cpu_before) = (Instant::now(), cpu_of_children()?);
    let mut child = command.stdin(Stdio::null()).spawn()?;
    let mut memory = 0;
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None => memory = memory.max(resident_kb(&child.id().to_string()) / 1000),
        }
        std::thread::sleep(Duration::from_millis(100));
    };
    Ok(Cost {
        cpu: cpu_of_children()? - cpu_before,
        wall: started.elapsed().as_secs_f64(),
        memory,
        code: status.code(),
    })
}

/// `cutime` and `cstime` of proc_pid_stat(5).
pub fn cpu_of_children() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks: u64 = fields
        .skip(13)
        .take(2)
        .filter_map(|field| field.parse::<u64>().ok())
        .sum();
    Ok(ticks as f64 / rustix::param::clock_ticks_per_second() as f64)
}

/// Pages that processes share are counted in each, so this errs high.
fn resident_kb(process: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let own = status.lines().find_map(|line| {
        line.strip_prefix("VmRSS:")?
            .trim()
            .strip_suffix(" kB")?
            .parse()
            .ok()
    });
    let threads = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    own.unwrap_or(0) + children.split_whitespace().map(resident_kb).sum::<u64>()
}
