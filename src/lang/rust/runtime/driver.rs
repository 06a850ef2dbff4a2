//! Runs the rows of a `call` unit in a forked child, and goes on at the next row if one kills it.
//!
//! Usage: `driver JOB REPORTS ERRORS`. A job is `isolated, memory cap`, then for each row
//! `time limit, step budget, count of values, values…`.

use std::fs::{self, File};
use std::io;
use std::os::unix::io::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::reports::Reports;
use crate::values::Unparsed;
use crate::watchdog::Watchdog;
use crate::wire::{self, Reader, Writer};
use crate::{protocol, switch, system};

type Call = fn(&[&'static str]) -> String;

/// The regions that constructors reached, and so every row.
static BEFORE_MAIN: OnceLock<Vec<u8>> = OnceLock::new();

struct Row {
    limit: Duration,
    budget: u64,
    values: Vec<&'static str>,
}

pub fn main(call: Call) -> io::Result<()> {
    BEFORE_MAIN.get_or_init(|| {
        switch::regions()
            .iter()
            .map(|hit| hit.load(Relaxed))
            .collect()
    });
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let mut job = Reader(fs::read(&paths[0])?.leak());
    let (is_isolated, memory_cap) = (job.word() == Some(1), job.word().unwrap_or(u64::MAX));
    let rows: Vec<Row> = std::iter::from_fn(|| read_row(&mut job)).collect();
    let mut reports = Reports::new(File::options().write(true).open(&paths[1])?)?;
    std::panic::set_hook(Box::new(|_| {}));
    let (mut next, watchdog) = (0, Watchdog::new(memory_cap));
    while next < rows.len() {
        let end = if is_isolated { next + 1 } else { rows.len() };
        reports.set_row(next);
        let errors = File::create(&paths[2])?;
        // The child holds one end open, so that the other wakes the parent when it dies.
        let (alive, held) = UnixStream::pair()?;
        // SAFETY: this process has one thread.
        let child = unsafe { system::fork() };
        if child == 0 {
            // SAFETY: both descriptors are open.
            unsafe { system::dup2(errors.as_raw_fd(), 2) };
            let ran = (next..end).try_for_each(|at| {
                watchdog.start_row(rows[at].limit);
                run_row(call, at, &rows[at], &mut reports)
            });
            if let Err(error) = ran {
                println!("cannot report a call's result: {error}");
            }
            system::_exit(0);
        } else if child < 0 {
            return Err(io::Error::last_os_error());
        }
        drop(held);
        let stopped = watchdog.wait(child, &alive, &reports, &|row| Some(rows.get(row)?.limit));
        let mut status = 0;
        // SAFETY: the child is ours and not yet reaped, so its number is not anyone else's.
        unsafe {
            system::kill(child, system::SIGKILL);
            system::waitpid(child, &mut status, 0);
        }
        next = reports.row();
        reports.flush()?;
        let code = match stopped {
            _ if next == end => continue,
            Some((row, code)) if row == next => code,
            // The slow row finished just as it was stopped.
            Some(_) => continue,
            None if Watchdog::has_timed_out(status) => wire::HUNG,
            None => cause_of_death(Path::new(&paths[2])),
        };
        report(next, code, Duration::ZERO, "", &mut reports)?;
        next += 1;
    }
    reports.flush()
}

fn read_row(job: &mut Reader<'static>) -> Option<Row> {
    let (limit, budget) = (Duration::from_nanos(job.word()?), job.word()?);
    let values = (0..job.word()?).map(|_| std::str::from_utf8(job.bytes()?).ok());
    let values = values.collect::<Option<_>>()?;
    Some(Row {
        limit,
        budget,
        values,
    })
}

fn run_row(call: Call, at: usize, row: &Row, reports: &mut Reports) -> io::Result<()> {
    switch::words()[protocol::STEPS].store(0, Relaxed);
    switch::words()[protocol::BUDGET].store(row.budget, Relaxed);
    let started = Instant::now();
    let (code, output) = match std::panic::catch_unwind(|| call(&row.values)) {
        Ok(output) => (wire::RETURNED, output),
        Err(payload) => match payload.downcast_ref() {
            Some(Unparsed(name)) => (wire::UNPARSED, format!("{name} does not parse")),
            None => (wire::PANICKED, String::new()),
        },
    };
    report(at, code, started.elapsed(), &output, reports)
}

fn report(
    row: usize,
    code: u64,
    time: Duration,
    output: &str,
    reports: &mut Reports,
) -> io::Result<()> {
    let reach: Vec<u8> = switch::regions()
        .iter()
        .zip(BEFORE_MAIN.get().into_iter().flatten())
        .map(|(hit, &before)| hit.swap(before, Relaxed))
        .collect();
    let steps = switch::words()[protocol::STEPS].load(Relaxed);
    let mut record = Writer(Vec::with_capacity(56 + reach.len() + output.len()));
    record
        .word(row as u64)
        .word(code)
        .word(time.as_nanos() as u64)
        .word(steps)
        .word(switch::words()[protocol::PATH].swap(0, Relaxed));
    record.bytes(&reach).bytes(output.as_bytes());
    reports.add(&record.0)?;
    reports.set_row(row + 1);
    Ok(())
}

fn cause_of_death(errors: &Path) -> u64 {
    let words = switch::words();
    if words[protocol::STEPS].load(Relaxed) > words[protocol::BUDGET].load(Relaxed) {
        return wire::OVERRAN;
    }
    let printed = fs::read(errors).unwrap_or_default();
    if String::from_utf8_lossy(&printed).contains(protocol::ALLOCATION_FAILED) {
        wire::OUT_OF_MEMORY
    } else {
        wire::CRASHED
    }
}
