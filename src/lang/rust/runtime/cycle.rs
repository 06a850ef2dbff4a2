//! Proves that a test which has used up its steps will never end, so that nobody need wait for it.
//!
//! The test goes on for a while, cut off from the system and its clocks. If it comes back to a state
//! that it was in, with every register and all its memory the same, it must go round for ever.
//! Whatever else happens, it exits with nothing proven.
//!
//! Nothing here allocates, since the subject may be an allocator.

use std::ffi::CStr;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::os::raw::c_int;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::{protocol, switch, system};

const MOST_STEPS: u32 = 1 << 15;
const MOST_DIGESTS: u32 = 8;
const MOST_MEMORY: usize = 16 << 20;
/// Signal handlers that every process has: Rust's for a stack overflow, and the C library's two for threads.
const USUAL_HANDLERS: u64 = 1 << (system::SIGBUS - 1) | 1 << (system::SIGSEGV - 1) | 0b11 << 31;

static PHASE: AtomicU8 = AtomicU8::new(UNWATCHED);
const UNWATCHED: u8 = 0;
const PREPARING: u8 = 1;
const WATCHED: u8 = 2;

/// The one part of memory that is not compared.
static mut WATCH: Watch = Watch {
    steps: 0,
    digests: 0,
    marked: 0,
    digest: 0,
    stack: [0; 2],
    mappings: [[0; 2]; 64],
    buffer: [0; 1 << 14],
};

struct Watch {
    steps: u32,
    digests: u32,
    /// The stack pointer in the state to come back to.
    marked: usize,
    /// Of all memory, when the stack was first as marked again; else 0.
    digest: u64,
    stack: [usize; 2],
    /// The other mappings that can be written.
    mappings: [[usize; 2]; 64],
    /// Files of `/proc`, and then the top of the marked stack.
    buffer: [u8; 1 << 14],
}

/// Called at each step past the budget.
#[inline(never)]
pub fn watch() {
    let mut saved = [0usize; 7];
    // SAFETY: seven words are written to seven. No other register outlives a call, so the stack
    // then holds them all.
    unsafe {
        std::arch::asm!(
            "mov [rax], rbx", "mov [rax+8], rbp", "mov [rax+16], r12",
            "mov [rax+24], r13", "mov [rax+32], r14", "mov [rax+40], r15", "mov [rax+48], rsp",
            in("rax") saved.as_mut_ptr(),
        );
    }
    look(saved[6]);
    std::hint::black_box(&saved);
}

#[inline(never)]
fn look(top: usize) {
    let is_first = PHASE.load(Relaxed) != WATCHED;
    if is_first && PHASE.swap(PREPARING, SeqCst) != UNWATCHED {
        system::_exit(1);
    }
    let watch = &raw mut WATCH;
    // SAFETY: one thread gets here first, and goes on only if no other can follow.
    let watch = unsafe { &mut *watch };
    if is_first {
        watch.prepare(top).unwrap_or_else(|| system::_exit(1));
        PHASE.store(WATCHED, SeqCst);
    }
    watch.step(top).unwrap_or_else(|| system::_exit(1));
}

impl Watch {
    /// None if anything outside this thread could end a loop.
    #[cold]
    fn prepare(&mut self, top: usize) -> Option<()> {
        let (own, allowed) = (
            system::getpid(),
            switch::words()[protocol::WATCH].load(Relaxed),
        );
        if allowed == 0 || ![system::getpgrp(), switch::FORKED.load(Relaxed)].contains(&own) {
            return None;
        }
        let status = read(c"/proc/self/status", &mut self.buffer)?;
        let field = |name| {
            let value = status.lines().find_map(|line| line.strip_prefix(name))?;
            u64::from_str_radix(value.trim(), 16).ok()
        };
        // SAFETY: this call takes no arguments.
        let is_main = unsafe { system::syscall(system::GETTID_ON_X86_64) } == i64::from(own);
        let threads = if is_main { 1 } else { allowed };
        if field("Threads:")? > threads || field("SigCgt:")? & !USUAL_HANDLERS != 0 {
            return None;
        }
        self.find_memory(top)?;
        cut_off()
    }

    /// Notes the writable mappings, and unmaps the kernel's clocks.
    fn find_memory(&mut self, top: usize) -> Option<()> {
        let control = switch::words().as_ptr() as usize;
        let (mut free, mut total, mut guard_end) = (self.mappings.iter_mut(), 0, 0);
        for line in read(c"/proc/self/maps", &mut self.buffer)?.lines() {
            let (range, rest) = line.split_once(' ')?;
            let (start, end) = range.split_once('-')?;
            let [start, end] = [start, end].map(|at| usize::from_str_radix(at, 16).ok());
            let (start, end) = (start?, end?);
            match rest.as_bytes() {
                [_, _, _, b's', ..] if start != control => return None,
                [b'-', b'-', ..] => guard_end = end,
                [_, b'w', _, b'p', ..] if !(start..end).contains(&top) => {
                    *free.next()? = [start, end];
                    total += end - start;
                }
                [_, b'w', _, b'p', ..] if start == guard_end || line.ends_with("[stack]") => {
                    self.stack = [start, end];
                }
                // SAFETY: whatever reads them now ends the process.
                _ if line.contains("[vvar")
                    && unsafe { system::munmap(start, end - start) } != 0 =>
                {
                    return None;
                }
                _ => {}
            }
        }
        (total < MOST_MEMORY).then_some(())
    }

    /// Brent's search for a cycle, with the stack as a quick sign of the whole state.
    fn step(&mut self, top: usize) -> Option<()> {
        self.steps += 1;
        if self.steps > MOST_STEPS || !(self.stack[0]..self.stack[1]).contains(&top) {
            return None;
        }
        let length = self.buffer.len().min(self.stack[1] - top);
        let (stack, kept) = (bytes(top..top + length), &mut self.buffer[..length]);
        if top == self.marked && stack == kept {
            return self.compare_all(top);
        } else if self.steps.is_power_of_two() {
            kept.copy_from_slice(stack);
            (self.marked, self.digest) = (top, 0);
        }
        Some(())
    }

    #[cold]
    fn compare_all(&mut self, top: usize) -> Option<()> {
        let own = self as *const Watch as usize;
        let own = own..own + size_of::<Watch>();
        let mut hasher = DefaultHasher::new();
        for &[start, end] in self.mappings.iter().chain(&[[top, self.stack[1]]]) {
            hasher.write(bytes(start..own.start.clamp(start, end)));
            hasher.write(bytes(own.end.clamp(start, end)..end));
        }
        let digest = hasher.finish() | 1;
        if std::mem::replace(&mut self.digest, digest) == digest {
            switch::words()[protocol::WATCH].store(protocol::ENDLESS, SeqCst);
            return None;
        }
        self.digests += 1;
        (self.digests < MOST_DIGESTS).then_some(())
    }
}

fn bytes(range: Range<usize>) -> &'static [u8] {
    if range.is_empty() {
        &[]
    } else {
        // SAFETY: it lies in a mapping that can be read, and no other thread runs.
        unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) }
    }
}

/// The whole file, or None if the buffer is too small for it.
fn read<'b>(path: &CStr, buffer: &'b mut [u8]) -> Option<&'b str> {
    // SAFETY: the path ends in a zero byte. The process is about to end, and to close the file.
    let (file, mut length) = (unsafe { system::open(path.as_ptr(), system::O_RDONLY) }, 0);
    loop {
        let room = buffer.get_mut(length..).filter(|room| !room.is_empty())?;
        // SAFETY: no more is read than there is room for.
        match unsafe { system::read(file, room.as_mut_ptr().cast(), room.len()) } {
            0 => return std::str::from_utf8(&buffer[..length]).ok(),
            count => length += usize::try_from(count).ok()?,
        }
    }
}

/// From here on, a system call or a look at the processor's clock ends the process.
fn cut_off() -> Option<()> {
    extern "C" fn give_up(_: c_int) {
        system::_exit(1);
    }
    #[repr(C)]
    struct Instruction(u16, u8, u8, u32);
    #[repr(C)]
    struct Program(u16, *const Instruction);
    // From seccomp(2): load the call's number; allow `exit_group`; trap all others.
    let filter = [
        Instruction(0x20, 0, 0, 0),
        Instruction(0x15, 0, 1, 231),
        Instruction(0x06, 0, 0, 0x7fff_0000),
        Instruction(0x06, 0, 0, 0x0003_0000),
    ];
    let program = Program(filter.len() as u16, filter.as_ptr());
    // SAFETY: the handler only exits, and each request has the arguments that prctl(2) gives for it.
    let refused = unsafe {
        system::signal(system::SIGSYS, give_up);
        system::signal(system::SIGSEGV, give_up);
        system::prctl(system::PR_SET_TSC, system::PR_TSC_SIGSEGV)
            | system::prctl(system::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64)
            | system::prctl(
                system::PR_SET_SECCOMP,
                system::SECCOMP_MODE_FILTER,
                &raw const program,
            )
    };
    (refused == 0).then_some(())
}
