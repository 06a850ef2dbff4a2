//! What instrumented code calls: which fault is on, which regions ran, and how many steps it took.
//!
//! Nothing here allocates, since the subject may be an allocator.

use std::cell::Cell;
use std::io::Write;
use std::os::raw::c_int;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU8, AtomicU64, AtomicUsize};

use crate::protocol::{
    ALL_CONTROLS, BUDGET, CONTROL_VARIABLE, CONTROL_WORDS, ENTRIES, PATH, SLOT, STEPS,
};
use crate::system;

#[repr(C)]
struct Control {
    words: [AtomicU64; CONTROL_WORDS],
    entries: [AtomicU8; ENTRIES],
}

static CONTROL: AtomicPtr<Control> = AtomicPtr::new(null_mut());
static REGIONS: AtomicUsize = AtomicUsize::new(0);
/// Stands in for the control file outside a run: no fault and no budget.
static INERT: Control = {
    let mut words = [const { AtomicU64::new(0) }; CONTROL_WORDS];
    words[BUDGET] = AtomicU64::new(u64::MAX);
    Control {
        words,
        entries: [const { AtomicU8::new(0) }; ENTRIES],
    }
};
/// The test's own process, if a fork server started it.
pub(crate) static FORKED: AtomicI32 = AtomicI32::new(0);

/// Moved into a closure to make it `FnOnce`, so that it can return what its function would.
pub struct Once;

/// The copy of a body that is switched on; 0 for none.
pub fn slot() -> u32 {
    words()[SLOT].load(Relaxed) as u32
}

/// Called first in each function.
pub fn enter(function: usize) {
    control().entries[function].store(1, Relaxed);
    step();
}

/// The copy to run, if it is one of this body's; else 0.
pub fn pick(function: usize, first: u32, last: u32) -> u32 {
    enter(function);
    Some(slot())
        .filter(|slot| (first..=last).contains(slot) || *slot == ALL_CONTROLS)
        .unwrap_or(0)
}

/// Whether reach is being recorded. Entering the function has mapped the control file already.
#[inline]
fn records() -> bool {
    REGIONS.load(Relaxed) > 0
}

pub fn hit(region: usize) {
    if records() {
        regions()
            .get(region)
            .inspect(|reached| reached.store(1, Relaxed));
    }
}

pub fn branch(number: usize) {
    thread_local!(static OWN_PATH: Cell<u64> = const { Cell::new(0) });
    if records() {
        hit(number);
        // The sum of each thread's own hash, which does not depend on how the threads take turns.
        let before = OWN_PATH.get();
        let mixed = (before ^ (number as u64 + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        OWN_PATH.set(mixed ^ (mixed >> 29));
        words()[PATH].fetch_add(OWN_PATH.get().wrapping_sub(before), Relaxed);
    }
}

pub fn step() {
    let words = words();
    // Threads may lose each other's steps, which only makes the budget more generous.
    let steps = words[STEPS].load(Relaxed) + 1;
    words[STEPS].store(steps, Relaxed);
    if steps > words[BUDGET].load(Relaxed) {
        #[cfg(all(target_os = "linux", target_arch = "x86_64", not(portable)))]
        crate::cycle::watch();
        #[cfg(not(all(target_os = "linux", target_arch = "x86_64", not(portable))))]
        system::_exit(1);
    }
}

/// Whether any instrumented code has run.
pub(crate) fn is_attached() -> bool {
    !CONTROL.load(Acquire).is_null()
}

#[inline]
pub(crate) fn words() -> &'static [AtomicU64; CONTROL_WORDS] {
    &control().words
}

#[inline]
fn control() -> &'static Control {
    let mut control = CONTROL.load(Acquire);
    if control.is_null() {
        control = attach();
    }
    // SAFETY: it points to `INERT` or to a mapping that is never unmapped.
    unsafe { &*control }
}

#[inline]
pub(crate) fn regions() -> &'static [AtomicU8] {
    let control = control() as *const Control;
    // SAFETY: `REGIONS` counts the mapped bytes that follow, and is 0 for `INERT`.
    unsafe { std::slice::from_raw_parts(control.add(1).cast(), REGIONS.load(Relaxed)) }
}

#[cold]
fn attach() -> *mut Control {
    let control = map_control().unwrap_or(&INERT as *const Control as *mut Control);
    CONTROL.store(control, Release);
    control
}

fn map_control() -> Option<*mut Control> {
    let mut name = [0; 32];
    name[..CONTROL_VARIABLE.len()].copy_from_slice(CONTROL_VARIABLE.as_bytes());
    // SAFETY: both strings end in a zero byte, and the mapping is as long as the file.
    unsafe {
        let path = system::getenv(name.as_ptr().cast());
        let file = if path.is_null() {
            open_by_process_group()?
        } else {
            system::open(path, system::O_RDWR)
        };
        let length = system::lseek(file, 0, system::SEEK_END).max(0) as usize;
        let (access, sharing) = (system::PROT_READ_WRITE, system::MAP_SHARED);
        let mapped = system::mmap(null_mut(), length, access, sharing, file, 0);
        system::close(file);
        let regions = length.checked_sub(std::mem::size_of::<Control>())?;
        if mapped as isize == -1 {
            return None;
        }
        REGIONS.store(regions, Relaxed);
        Some(mapped.cast())
    }
}

/// A test may start the subject with an empty environment. For that case `seed` links each test's
/// process group to its control file, and holds a lock on the folder of links until that is done.
fn open_by_process_group() -> Option<c_int> {
    let (folder, mut path) = (option_env!("SEED_GROUPS")?, [0u8; 1024]);
    write!(&mut path[..], "{folder}\0").ok()?;
    // SAFETY: the path ends in a zero byte, and the descriptor is this function's own.
    unsafe {
        let lock = system::open(path.as_ptr().cast(), system::O_RDONLY);
        system::flock(lock, system::LOCK_EX);
        system::flock(lock, system::LOCK_UN);
        system::close(lock);
    }
    write!(&mut path[..], "{folder}/{}\0", system::getpgrp()).ok()?;
    // SAFETY: the path ends in a zero byte.
    Some(unsafe { system::open(path.as_ptr().cast(), system::O_RDWR) })
}
