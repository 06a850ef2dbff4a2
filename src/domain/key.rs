//! The text that is hashed to find stored verdicts again. It is part of the stored format: a change
//! to it makes every stored verdict look out of date.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;

/// The version of `seed` itself.
pub const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

pub trait Encode {
    fn encoded(&self) -> String;
}

/// A value that has been encoded already.
#[derive(Clone)]
pub struct Encoded(pub String);

/// `Name { field: value, … }`.
pub fn record(name: &str, fields: &[(&str, &dyn Encode)]) -> String {
    let mut fields = fields
        .iter()
        .map(|(field, value)| format!("{field}: {}", value.encoded()));
    format!("{name} {{ {} }}", fields.join(", "))
}

/// The same in every version and on every machine.
pub fn short_hash(content: impl AsRef<[u8]>) -> u64 {
    let mut start = [0; 8];
    blake3::Hasher::new()
        .update(content.as_ref())
        .finalize_xof()
        .fill(&mut start);
    u64::from_le_bytes(start)
}

impl Encode for Encoded {
    fn encoded(&self) -> String {
        self.0.clone()
    }
}

impl Encode for OsStr {
    fn encoded(&self) -> String {
        let mut text = String::from('"');
        for chunk in self.as_encoded_bytes().utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\'' => text.push(character),
                    _ => text.extend(character.escape_debug()),
                }
            }
            for byte in chunk.invalid() {
                let _ = write!(text, "\\x{byte:02X}");
            }
        }
        text + "\""
    }
}

macro_rules! encode_as_text {
    ($($kind:ty),*) => {$(
        impl Encode for $kind {
            fn encoded(&self) -> String {
                OsStr::new(self).encoded()
            }
        }
    )*};
}
encode_as_text!(str, String, OsString, Path, PathBuf);

macro_rules! encode_as_displayed {
    ($($kind:ty),*) => {$(
        impl Encode for $kind {
            fn encoded(&self) -> String {
                self.to_string()
            }
        }
    )*};
}
encode_as_displayed!(bool, u8, u32, u64, usize);

macro_rules! encode_tuples {
    ($(($($part:ident $at:tt),*))*) => {$(
        impl<$($part: Encode),*> Encode for ($($part,)*) {
            fn encoded(&self) -> String {
                format!("({})", [$(self.$at.encoded()),*].join(", "))
            }
        }
    )*};
}
encode_tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// A tuple of any length.
pub fn tuple(parts: &[&dyn Encode]) -> String {
    format!("({})", parts.iter().map(|part| part.encoded()).join(", "))
}

impl<T: Encode + ?Sized> Encode for &T {
    fn encoded(&self) -> String {
        T::encoded(self)
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encoded(&self) -> String {
        match self {
            Some(value) => format!("Some({})", value.encoded()),
            None => "None".to_owned(),
        }
    }
}

impl<T: Encode> Encode for [T] {
    fn encoded(&self) -> String {
        format!("[{}]", self.iter().map(T::encoded).join(", "))
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encoded(&self) -> String {
        self[..].encoded()
    }
}

impl Encode for blake3::Hash {
    fn encoded(&self) -> String {
        format!("Hash(\"{self}\")")
    }
}

impl Encode for SystemTime {
    fn encoded(&self) -> String {
        let age = self.duration_since(SystemTime::UNIX_EPOCH);
        let age = age.unwrap_or_default();
        record(
            "SystemTime",
            &[("tv_sec", &age.as_secs()), ("tv_nsec", &age.subsec_nanos())],
        )
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;
    use std::time::Duration;

    use super::*;

    #[test]
    fn values_are_spelled_as_in_format_1() {
        let time = SystemTime::UNIX_EPOCH + Duration::new(5, 60);
        let parts: [&dyn Encode; 5] = [
            &"it's \"é\"\\\n\0\u{301}\u{7f}",
            &OsStr::from_bytes(b"'a\xff"),
            &vec![Some((1u8, true)), None],
            &time,
            &blake3::Hash::from_bytes([171; 32]),
        ];
        let expected = format!(
            r#"("it's \"é\"\\\n\0\u{{301}}\u{{7f}}", "'a\xFF", [Some((1, true)), None], SystemTime {{ tv_sec: 5, tv_nsec: 60 }}, Hash("{}"))"#,
            "ab".repeat(32)
        );
        assert_eq!(tuple(&parts), expected);
    }
}
