//! Runs programs and measures their processor time and memory.

use std::cell::{Cell, RefCell};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};

use crate::Result;

/// A check's folder, which is kept afterwards for a closer look.
pub struct Benchmark {
    pub folder: PathBuf,
    pub seed: PathBuf,
}

/// The steps of a run, each with the start of the line of progress with which it begins.
pub const STEPS: [(&str, &str); 6] = [
    ("Building and testing the original", ""),
    ("Finding which faults compile", "checking which faults"),
    (
        "The instrumented build, and reach",
        "building the faults in",
    ),
    ("Judging", "judging faults"),
    ("Rebuilding", "rebuilding for"),
    ("Checking stability", "checking that tests are stable"),
];

pub struct Cost {
    /// Seconds, over all descendants.
    pub cpu: f64,
    pub wall: f64,
    /// The most that all descendants held at once, in MB.
    pub memory: u64,
    /// The most that the first process held.
    pub own_memory: u64,
    /// The part of `cpu` that came before the work proper.
    pub set_up: Option<f64>,
    /// The CPU and the wall time of the work proper, without what follows it.
    pub work: [f64; 2],
    pub code: Option<i32>,
    /// For `seed`, the CPU of each of [`STEPS`].
    pub steps: [f64; STEPS.len()],
}

/// Processor seconds for each fault that some test runs, set-up included.
pub struct Each {
    pub faults: usize,
    pub seconds: f64,
}

impl Each {
    pub fn new(faults: usize, cpu: f64) -> Each {
        Each {
            faults,
            seconds: cpu / faults as f64,
        }
    }

    pub fn cell(&self) -> String {
        format!("{:.0} ({})", 1e3 * self.seconds, self.faults)
    }
}

pub enum Stage {
    SetUp,
    Work,
    Done,
}

impl Benchmark {
    pub fn new(check: &str) -> Result<Benchmark> {
        // Outside the checkout, whose manifest cargo would otherwise find.
        let folder = tempfile::Builder::new()
            .prefix(&format!("seed-{check}-"))
            .tempdir()?
            .keep();
        eprintln!("working in {}", folder.display());
        // A copy, so that building `seed` again does not disturb a check.
        let seed = folder.join("seed");
        fs::copy(env!("CARGO_BIN_EXE_seed"), &seed)?;
        Ok(Benchmark { folder, seed })
    }

    /// The main job, into the folder `out`.
    pub fn seed_command(&self, app: &Path, out: &str, flags: &str) -> Command {
        let mut command = Command::new(&self.seed);
        command
            .arg("--app")
            .arg(app)
            .args(["--out", out])
            .args(flags.split_whitespace())
            .current_dir(&self.folder)
            // Cold for each new folder.
            .env("XDG_CACHE_HOME", self.folder.join(format!("{out}-cache")));
        command
    }

    /// Runs the main job into the folder `out`, and logs it beside that.
    pub fn try_seed(&self, app: &Path, out: &str, flags: &str) -> Result<Cost> {
        let path = self.folder.join(format!("{out}.log"));
        let log = fs::File::create(&path)?;
        let (steps, last) = (RefCell::new([0.0; STEPS.len()]), Cell::new(0.0));
        let stage = |processes: &[String]| {
            let log = fs::read_to_string(&path).unwrap_or_default();
            let step_of = |line: &str| (1..STEPS.len()).find(|&at| line.starts_with(STEPS[at].1));
            let step = log.lines().rev().find_map(step_of).unwrap_or(0);
            let cpu = processes.iter().map(|own| seconds(own, 14..18)).sum();
            steps.borrow_mut()[step] += cpu - last.replace(cpu);
            match log {
                log if log.contains("checking that tests are stable") => Stage::Done,
                log if log.contains("judging faults") => Stage::Work,
                _ => Stage::SetUp,
            }
        };
        let mut command = self.seed_command(app, out, flags);
        let cost = measure_with_set_up(command.stdout(log.try_clone()?).stderr(log), &stage)?;
        Ok(Cost {
            steps: steps.take(),
            ..cost
        })
    }

    pub fn seed(&self, app: &Path, out: &str, flags: &str) -> Result<Cost> {
        match self.try_seed(app, out, flags)? {
            cost if cost.code == Some(0) => Ok(cost),
            _ => Err(format!("seed failed; see {out}.log in {}", self.folder.display()).into()),
        }
    }

    /// The CPU of a command that must succeed, which is logged as `name`.
    pub fn cpu(&self, name: &str, command: &mut Command) -> Result<f64> {
        let path = self.folder.join(format!("{name}.log"));
        let log = fs::File::create(&path)?;
        match measure(command.stdout(log.try_clone()?).stderr(log))? {
            cost if cost.code == Some(0) => Ok(cost.cpu),
            _ => Err(format!("{name} failed; see {}", path.display()).into()),
        }
    }

    /// A fresh copy of a folder, as `name`.
    pub fn copy(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let copy = self.folder.join(name);
        let _ = fs::remove_dir_all(&copy);
        succeed(Command::new("cp").arg("-R").args([folder, &copy])).map(|_| copy)
    }
}

/// The standard output of a command that must succeed.
pub fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if output.status.success() {
        Ok(String::from_utf8(output.stdout)?)
    } else {
        // Maven reports its errors on standard output.
        let said = [output.stdout, output.stderr].concat();
        Err(format!("{command:?}: {}", String::from_utf8_lossy(&said)).into())
    }
}

/// The geometric mean of one column over another.
pub fn mean_ratio<const N: usize>(rows: &[[Each; N]], above: usize, below: usize) -> f64 {
    let logarithms = rows
        .iter()
        .map(|row| (row[above].seconds / row[below].seconds).ln());
    (logarithms.sum::<f64>() / rows.len() as f64).exp()
}

/// Waits a while for the orphans that outlive a measured command, and gives their CPU.
pub fn cpu_of_orphans() -> Result<f64> {
    let (started, before) = (Instant::now(), cpu_of_children());
    // It fails when no child is left.
    while let Ok(ended) = wait(WaitOptions::NOHANG) {
        if started.elapsed() > Duration::from_secs(30) {
            return Err("a measured command left a process running".into());
        } else if ended.is_none() {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    Ok(cpu_of_children() - before)
}

pub fn measure(command: &mut Command) -> Result<Cost> {
    measure_with_set_up(command, &|_| Stage::Work)
}

/// `stage` is given the processes there are.
pub fn measure_with_set_up(
    command: &mut Command,
    stage: &dyn Fn(&[String]) -> Stage,
) -> Result<Cost> {
    // What a killed group's leader had started would otherwise be nobody's to count.
    set_child_subreaper(Some(getpid()))?;
    let (started, cpu_before) = (Instant::now(), cpu_of_children());
    let mut child = command.stdin(Stdio::null()).spawn()?;
    let (mut memory, mut own_memory, mut begun, mut done) = (0, 0, None, None);
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        let processes = family(&child.id().to_string());
        memory = memory.max(
            processes
                .iter()
                .map(|process| resident_kb(process))
                .sum::<u64>()
                / 1000,
        );
        own_memory = own_memory.max(resident_kb(&processes[0]) / 1000);
        let so_far = || {
            let cpu = processes
                .iter()
                .map(|process| seconds(process, 14..18))
                .sum();
            [cpu, started.elapsed().as_secs_f64()]
        };
        match stage(&processes) {
            Stage::SetUp => {}
            Stage::Work => _ = begun.get_or_insert_with(so_far),
            Stage::Done => _ = done.get_or_insert_with(so_far),
        }
        std::thread::sleep(Duration::from_millis(50));
    };
    while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    let (cpu, wall) = (
        cpu_of_children() - cpu_before,
        started.elapsed().as_secs_f64(),
    );
    let (from, to) = (begun.unwrap_or_default(), done.unwrap_or([cpu, wall]));
    Ok(Cost {
        cpu,
        wall,
        set_up: begun.map(|[cpu, _]| cpu),
        work: [to[0] - from[0], to[1] - from[1]],
        memory,
        own_memory,
        code: status.code(),
        steps: Default::default(),
    })
}

pub fn own_cpu() -> f64 {
    seconds("self", 14..16)
}

pub fn cpu_of_children() -> f64 {
    seconds("self", 16..18)
}

/// The sum of these fields of proc_pid_stat(5).
fn seconds(process: &str, fields: Range<usize>) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    let numbers = stat
        .rsplit(") ")
        .next()
        .unwrap_or_default()
        .split(' ')
        .skip(fields.start - 3);
    let ticks: u64 = numbers
        .take(fields.len())
        .filter_map(|field| field.parse::<u64>().ok())
        .sum();
    ticks as f64 / rustix::param::clock_ticks_per_second() as f64
}

/// The process, then its descendants.
fn family(process: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    [process.to_owned()]
        .into_iter()
        .chain(children.split_whitespace().flat_map(family))
        .collect()
}

/// Pages that processes share are counted in each, so a sum errs high.
fn resident_kb(process: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let resident = |line: &str| {
        line.strip_prefix("VmRSS:")?
            .trim()
            .strip_suffix(" kB")?
            .parse()
            .ok()
    };
    status.lines().find_map(resident).unwrap_or(0)
}
