//! The few C library calls that the runtime needs, for 64-bit Linux and macOS.

use std::os::raw::{c_char, c_int, c_void};

#[repr(C)]
#[derive(Default)]
pub struct Timespec {
    pub seconds: i64,
    pub nanoseconds: i64,
}

/// On macOS the microseconds are 32 bits wide and padded, which reads the same for small numbers.
#[repr(C)]
#[derive(Default)]
pub struct Timeval {
    pub seconds: i64,
    pub microseconds: i64,
}

#[repr(C)]
pub struct PollFd {
    pub fd: c_int,
    pub events: i16,
    pub returned: i16,
}

pub const O_RDONLY: c_int = 0;
pub const O_RDWR: c_int = 2;
pub const SEEK_END: c_int = 2;
pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_SHARED: c_int = 1;
pub const MAP_ANONYMOUS: c_int = if cfg!(target_os = "linux") {
    0x20
} else {
    0x1000
};
pub const POLLIN: i16 = 1;
pub const LOCK_EX: c_int = 2;
pub const LOCK_UN: c_int = 8;
pub const ITIMER_PROF: c_int = 2;
pub const SIGKILL: c_int = 9;
pub const SIGPROF: c_int = 27;

// Only the speed-ups for Linux use these.
pub const MSG_WAITALL: c_int = 0x100;
pub const WNOHANG: c_int = 1;
pub const PR_SET_CHILD_SUBREAPER: c_int = 36;
pub const PR_SET_NO_NEW_PRIVS: c_int = 38;
pub const PR_SET_SECCOMP: c_int = 22;
pub const SECCOMP_MODE_FILTER: u64 = 2;
pub const PR_SET_TSC: c_int = 26;
pub const PR_TSC_SIGSEGV: u64 = 2;
pub const GETTID_ON_X86_64: i64 = 186;
pub const SIGBUS: c_int = 7;
pub const SIGSEGV: c_int = 11;
pub const SIGSYS: c_int = 31;

// SAFETY: these are the signatures that POSIX gives, with its types as those systems have them.
unsafe extern "C" {
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn read(fd: c_int, buffer: *mut c_void, count: usize) -> isize;
    pub fn write(fd: c_int, buffer: *const c_void, count: usize) -> isize;
    pub fn recv(fd: c_int, buffer: *mut c_void, count: usize, flags: c_int) -> isize;
    pub fn unsetenv(name: *const c_char) -> c_int;
    #[cfg(target_os = "linux")]
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn lseek(fd: c_int, offset: i64, whence: c_int) -> i64;
    pub fn mmap(
        at: *mut c_void,
        len: usize,
        prot: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    pub fn munmap(at: usize, len: usize) -> c_int;
    pub fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
    pub fn close(fd: c_int) -> c_int;
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn fork() -> c_int;
    pub fn kill(pid: c_int, signal: c_int) -> c_int;
    pub fn poll(fds: *mut PollFd, count: u64, milliseconds: c_int) -> c_int;
    pub fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
    pub fn flock(fd: c_int, operation: c_int) -> c_int;
    pub fn setitimer(which: c_int, interval_and_value: *const [Timeval; 2], old: usize) -> c_int;
    #[cfg(target_os = "linux")]
    pub fn clock_getcpuclockid(pid: c_int, clock: *mut c_int) -> c_int;
    pub fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int;
    pub safe fn getpagesize() -> c_int;
    pub safe fn getpid() -> c_int;
    pub fn syscall(number: i64, ...) -> i64;
    pub safe fn getpgrp() -> c_int;
    pub safe fn _exit(status: c_int) -> !;
}
