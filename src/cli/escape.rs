//! Keeps users' text in a CI log from being run as a command.
//!
//! GitHub obeys a line that starts with `::`, blanks aside, and a `##[` anywhere in a line. A
//! backslash defuses each. This is for what people read; data such as CSV and JSON is left exact.

use std::io::{self, Write};

/// Escapes text that may start a line, or hold several.
pub fn lines(text: &str) -> String {
    let escaped = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", r"\::", 1)
        } else {
            line.to_owned()
        }
    };
    within_line(text)
        .split_inclusive(['\n', '\r'])
        .map(escaped)
        .collect()
}

/// Escapes text that has no line end, and follows other text on its line.
pub fn within_line(text: &str) -> String {
    text.replace("##[", r"##\[")
}

/// Escapes all that `content` writes.
pub fn write(
    out: &mut dyn Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut text = Vec::new();
    content(&mut text)?;
    out.write_all(lines(&String::from_utf8_lossy(&text)).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_be_a_command_is_escaped_and_only_once() {
        let text = "::error::a\n \u{a0}::group::b\r:::c\r\nlib::d ###[error]e #[test]\n";
        let escaped = "\\::error::a\n \u{a0}\\::group::b\r\\:::c\r\nlib::d ###\\[error]e #[test]\n";
        assert_eq!([lines(text), lines(escaped)], [escaped; 2]);
    }
}
