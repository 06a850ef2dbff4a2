//! How much time and memory a process and its descendants have used, read from `/proc`.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::{End, Limits};

pub struct Usage {
    leader: Pid,
    last_look: Instant,
    /// Processor time that has been counted into `time` or forgiven.
    counted_cpu: Duration,
    /// Elapsed time, less that spent queueing for a processor: a busy machine makes no hangs.
    time: Duration,
    pub peak_memory: u64,
}

#[derive(Default)]
struct Totals {
    cpu_ticks: u64,
    resident_pages: u64,
    is_runnable: bool,
}

impl Usage {
    pub fn new(leader: Pid, started: Instant) -> Usage {
        Usage {
            leader,
            last_look: started,
            counted_cpu: Duration::ZERO,
            time: Duration::ZERO,
            peak_memory: 0,
        }
    }

    pub fn since_last_look(&self) -> Duration {
        self.last_look.elapsed()
    }

    pub fn limit_passed(&mut self, limits: Limits) -> Option<End> {
        self.look();
        if self.peak_memory > limits.memory {
            Some(End::OutOfMemory)
        } else {
            (self.time > limits.time).then_some(End::OutOfTime)
        }
    }

    fn look(&mut self) {
        let passed = std::mem::replace(&mut self.last_look, Instant::now()).elapsed();
        let totals = Totals::of(self.leader);
        let ticks_per_second = rustix::param::clock_ticks_per_second() as u32;
        let cpu = Duration::from_secs(totals.cpu_ticks) / ticks_per_second;
        let used = cpu.saturating_sub(std::mem::replace(&mut self.counted_cpu, cpu));
        // The floor ends a process whose time is hidden from us, as its orphans' time is.
        self.time += if totals.is_runnable {
            used.clamp(passed / 50, passed)
        } else {
            passed
        };
        let memory = totals.resident_pages * rustix::param::page_size() as u64;
        self.peak_memory = self.peak_memory.max(memory);
    }
}

/// Whether the process or any descendant has work to do.
pub fn is_busy(leader: Pid) -> bool {
    Totals::of(leader).is_runnable
}

impl Totals {
    fn of(leader: Pid) -> Totals {
        let mut totals = Totals::default();
        let mut processes = vec![leader.as_raw_nonzero().to_string()];
        while let Some(process) = processes.pop() {
            totals.add(&process, &mut processes);
        }
        totals
    }

    /// Field numbers are those of proc_pid_stat(5). A process may vanish at any point.
    fn add(&mut self, process: &str, children: &mut Vec<String>) -> Option<()> {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let number = |field| field_of(&stat, field)?.parse::<u64>().ok();
        self.cpu_ticks += (14..=17).filter_map(number).sum::<u64>();
        self.resident_pages += number(24)?;
        for thread in fs::read_dir(format!("/proc/{process}/task"))
            .ok()?
            .flatten()
        {
            let read = |name| fs::read_to_string(thread.path().join(name)).unwrap_or_default();
            self.is_runnable |= matches!(field_of(&read("stat"), 3), Some("R" | "D"));
            children.extend(read("children").split_whitespace().map(str::to_owned));
        }
        Some(())
    }
}

fn field_of(stat: &str, number: usize) -> Option<&str> {
    let (_name, rest) = stat.rsplit_once(") ")?;
    rest.split(' ').nth(number - 3)
}
