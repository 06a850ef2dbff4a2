//! Sentences, broken into lines for a terminal.

use std::io::{self, Write};

pub const WIDTH: usize = 80;

/// A word that is longer than a line, such as a path, stays whole.
pub fn paragraph(text: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut column = 0;
    for word in text.split_whitespace() {
        let length = word.chars().count();
        let (gap, start) = match column {
            0 => ("", 0),
            _ if column + 1 + length > WIDTH => ("\n", 0),
            _ => (" ", column + 1),
        };
        write!(out, "{gap}{word}")?;
        column = start + length;
    }
    writeln!(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_filled_to_its_last_column_and_no_word_is_broken() {
        let [fits, long] = ["é".repeat(WIDTH - 2), "x".repeat(WIDTH + 1)];
        let mut out = Vec::new();
        paragraph(&format!("{fits} a b {long} c"), &mut out).unwrap();
        assert_eq!(out, format!("{fits} a\nb\n{long}\nc\n").as_bytes());
    }
}
