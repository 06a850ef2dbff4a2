//! Shares a list of jobs among threads.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::error::{At, Result};

/// Does `work` for each job, with each worker on a thread of its own. Results come in the order
/// of the jobs. After an error no further job is started.
pub fn map<W: Sync, J: Sync, R: Send>(
    workers: &[W],
    jobs: &[J],
    work: impl Fn(&W, &J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Vec::with_capacity(jobs.len()));
    std::thread::scope(|scope| {
        for worker in workers.iter().take(jobs.len()) {
            scope.spawn(|| {
                while let at = next.fetch_add(1, Relaxed)
                    && let Some(job) = jobs.get(at)
                {
                    let result = work(worker, job);
                    if result.is_err() {
                        next.store(jobs.len(), Relaxed);
                    }
                    lock(&results).push((at, result));
                }
            });
        }
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `work` on a thread with room to parse source code, which recurses as deep as the code nests.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const STACK_BYTES: usize = 512 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, work).at("a new thread")?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn processors() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A panic on another worker ends the run when its thread is joined; until then, carry on.
pub fn lock<T>(shared: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    shared
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::error::Interrupted;

    #[test]
    fn results_keep_the_order_of_the_jobs() {
        let jobs: Vec<u32> = (0..500).collect();
        assert_eq!(map(&[(); 4], &jobs, |_, &n| Ok(n)).unwrap(), jobs);
    }

    #[test]
    fn an_error_stops_the_jobs_after_it() {
        let done = [AtomicUsize::new(0)];
        let result = map(&done, &[1, 2, 3], |done, &n| {
            done.fetch_add(1, Relaxed);
            if n == 2 {
                Err(Interrupted.into())
            } else {
                Ok(())
            }
        });
        assert!(result.is_err());
        assert_eq!(done[0].load(Relaxed), 2);
    }
}
