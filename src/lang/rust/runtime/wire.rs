//! What `seed` and the runtime say to each other. Compiled into both.

/// Names the control file, which every process of a test maps into its memory.
pub const CONTROL_VARIABLE: &str = "SEED_CONTROL";

/// The control file opens with these words. It goes on with a byte for each function entered, and
/// one for each region reached.
pub const SLOT: usize = 0;
pub const BUDGET: usize = 1;
pub const STEPS: usize = 2;
/// A hash of the branches taken, in their order.
pub const PATH: usize = 3;
/// How many threads the test may have if its overrun is to be proven endless; 0 for no proof.
/// Of two, the main one only waits for the other.
pub const WATCH: usize = 4;
pub const CONTROL_WORDS: usize = 5;
/// Functions beyond this many share the bytes of earlier ones.
pub const ENTRIES: usize = 4000;

/// Written over `WATCH` by a test that has proven it.
pub const ENDLESS: u64 = u64::MAX;

/// Asks an instrumented program to become a fork server.
pub const FORK_SERVER_VARIABLE: &std::ffi::CStr = c"SEED_FORKER";
pub const REQUEST_BYTES: usize = 1024;

/// The slot that switches every body to its unedited copy.
pub const ALL_CONTROLS: u32 = u32::MAX;

/// How a call ended. The driver's report of each is `row, code, nanoseconds, steps, path, reach, output`.
pub const RETURNED: u64 = 0;
pub const PANICKED: u64 = 1;
pub const UNPARSED: u64 = 2;
pub const CRASHED: u64 = 3;
pub const HUNG: u64 = 4;
pub const OUT_OF_MEMORY: u64 = 5;
pub const OVERRAN: u64 = 6;

/// What the standard library prints before it aborts for lack of memory.
pub const ALLOCATION_FAILED: &str = "memory allocation of ";

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn word(&mut self, word: u64) -> &mut Self {
        self.0.extend_from_slice(&word.to_ne_bytes());
        self
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.word(bytes.len() as u64).0.extend_from_slice(bytes);
        self
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn word(&mut self) -> Option<u64> {
        let mut word = [0; 8];
        word.copy_from_slice(self.take(8)?);
        Some(u64::from_ne_bytes(word))
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.word()?;
        self.take(length as usize)
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let taken = self.0.get(..length)?;
        self.0 = &self.0[length..];
        Some(taken)
    }
}
