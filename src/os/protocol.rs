//! What `seed` and instrumented code say to each other. The runtime is compiled with this file too.

/// Names the control file, which every process of a test maps into its memory.
pub const CONTROL_VARIABLE: &str = "SEED_CONTROL";

// The control file opens with 64-bit words, at these positions. It goes on with a byte for each
// function, set when that is entered, and a byte for each region, set when that is reached.

/// The number of the fault that is switched on; 0 for none.
pub const SLOT: usize = 0;
/// How many steps the test may take, and how many it has taken. A step is a call or a loop's turn.
pub const BUDGET: usize = 1;
pub const STEPS: usize = 2;
/// A hash of the branches taken, in their order.
pub const PATH: usize = 3;
/// How many threads a test that passes its budget may have, if it is to be proven endless; 0 for no
/// proof. 2 means that the main thread only waits for the other.
pub const WATCH: usize = 4;
pub const CONTROL_WORDS: usize = 5;
/// Functions beyond this many share the bytes of earlier ones.
pub const ENTRIES: usize = 4000;

/// Written over `WATCH` by a test that has been proven endless.
pub const ENDLESS: u64 = u64::MAX;

/// The slot that switches every function to its unedited copy.
pub const ALL_CONTROLS: u32 = u32::MAX;

/// Asks an instrumented program to become a fork server.
///
/// Its standard input is then a socket, on which it sends a byte when it is ready. A request is the
/// arguments after the first, each ended by a zero byte, padded to [`REQUEST_BYTES`]; there are as
/// many as the server was started with. The answer is two C `int`s: the child's wait status, and
/// whether it left processes behind.
pub const FORK_SERVER_VARIABLE: &std::ffi::CStr = c"SEED_FORK_SERVER";
pub const REQUEST_BYTES: usize = 1024;

/// What Rust's standard library prints before it aborts for lack of memory.
pub const ALLOCATION_FAILED: &str = "memory allocation of ";
