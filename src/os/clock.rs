//! The time of day, as a program's output might show it.

use std::time::SystemTime;

/// The present minute of the day, and how far it has gone.
#[derive(Clone, Copy)]
pub struct Minute {
    /// Hour and minute.
    pub local: (u64, u64),
    pub utc: (u64, u64),
    pub second: u64,
}

impl Minute {
    #[allow(unsafe_code, reason = "the standard library knows no time zones")]
    pub fn now() -> Minute {
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        // SAFETY: `tm` is valid when zeroed, and `localtime_r` only reads the one and writes the other.
        let local = unsafe {
            let mut local: libc::tm = std::mem::zeroed();
            libc::localtime_r(&(now as libc::time_t), &mut local);
            local
        };
        Minute {
            local: (local.tm_hour as u64, local.tm_min as u64),
            utc: (now / 3600 % 24, now / 60 % 60),
            second: now % 60,
        }
    }
}
