//! Makes an instrumented program start itself again and again by forking, before any of its own
//! code has run. That is several times cheaper than loading it anew, and leaves as little behind.
//!
//! The messages are described at [`protocol::FORK_SERVER_VARIABLE`].
//!
//! Nothing here allocates, since the subject may be an allocator.

use std::os::raw::{c_char, c_int};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::Ordering::Relaxed;

use crate::{protocol, switch, system};

/// A constructor. The GNU C library passes it `main`'s arguments, and runs the lowest number first.
#[used]
#[unsafe(link_section = ".init_array.00001")]
static BEFORE_MAIN: unsafe extern "C" fn(c_int, *mut *const c_char) = serve;

/// Returns in each child, and at once if nobody asked for a fork server.
///
/// # Safety
///
/// The arguments are those of `main`, which has not begun.
unsafe extern "C" fn serve(count: c_int, arguments: *mut *const c_char) {
    let name = protocol::FORK_SERVER_VARIABLE.as_ptr();
    // SAFETY: there is one thread, as is checked before anything is changed. Each buffer is as long
    // as the length passed with it, and `arguments` has `count` places.
    unsafe {
        if system::getenv(name).is_null() {
            return;
        }
        // An earlier constructor has run the subject's code, which each test must run under its own fault.
        if switch::is_attached() {
            system::_exit(1);
        }
        // A folder has two links more than it has entries. A thread would not survive a fork.
        if !std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 3) {
            system::_exit(1);
        }
        // Without this we could not tell that a test has left processes behind.
        if system::prctl(system::PR_SET_CHILD_SUBREAPER, 1u64) != 0 {
            system::_exit(1);
        }
        system::unsetenv(name);
        switch::words();
        let nothing = system::open(c"/dev/null".as_ptr(), system::O_RDONLY);
        let request = &raw mut REQUEST;
        system::write(0, [0u8].as_ptr().cast(), 1);
        while system::recv(
            0,
            request.cast(),
            protocol::REQUEST_BYTES,
            system::MSG_WAITALL,
        ) == protocol::REQUEST_BYTES as isize
        {
            let child = system::fork();
            if child == 0 {
                switch::FORKED.store(system::getpid(), Relaxed);
                system::dup2(nothing, 0);
                system::close(nothing);
                for (at, word) in (1..count as usize).zip((*request).split(|&byte| byte == 0)) {
                    *arguments.add(at) = word.as_ptr().cast();
                }
                return;
            }
            let mut answer: [c_int; 2] = [0; 2];
            if child < 0 || system::waitpid(child, &mut answer[0], 0) != child {
                break;
            }
            answer[1] = (system::waitpid(-1, std::ptr::null_mut(), system::WNOHANG) >= 0).into();
            system::write(0, answer.as_ptr().cast(), size_of_val(&answer));
        }
        system::_exit(1);
    }
}

/// A child's arguments must last as long as it does.
static mut REQUEST: [u8; protocol::REQUEST_BYTES] = [0; protocol::REQUEST_BYTES];
