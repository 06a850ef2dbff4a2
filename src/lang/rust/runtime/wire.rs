//! The files by which `seed` and the driver of a `call` unit talk. Compiled into both.

/// How a call ended. The driver's report of each is `row, code, nanoseconds, steps, path, reach, output`.
pub const RETURNED: u64 = 0;
pub const PANICKED: u64 = 1;
pub const UNPARSED: u64 = 2;
pub const CRASHED: u64 = 3;
pub const HUNG: u64 = 4;
pub const OUT_OF_MEMORY: u64 = 5;
pub const OVERRAN: u64 = 6;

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
