//! Whether the original's answer to a row is the one that its `expected` cell gives.

use std::fmt;

use crate::judge::Ending;

/// Stands for any exception, panic, exit code but 0, or status from 400.
const ANY_ERROR: &str = "error";

pub struct Answer {
    ending: Ending,
    output: String,
}

pub fn is_error(ending: Ending) -> bool {
    match ending {
        Ending::Exited(code) => code != 0,
        Ending::Answered(status) => status >= 400,
        _ => ending == Ending::Panicked,
    }
}

/// Without the blanks and line ends that nobody sees in a cell.
fn trimmed(text: &str) -> String {
    Vec::from_iter(text.trim().lines().map(str::trim_end)).join("\n")
}

/// A decimal number, without the zeros that a spreadsheet adds or drops. It stays text, since long
/// numbers that differ may be the same `f64`.
fn number(text: &str) -> Option<&str> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let are_digits = |part: &str| !part.is_empty() && part.bytes().all(|own| own.is_ascii_digit());
    (are_digits(whole.trim_start_matches('-')) && are_digits(fraction)).then(|| {
        match fraction.trim_end_matches('0').len() {
            0 => whole,
            kept => &text[..whole.len() + 1 + kept],
        }
    })
}

impl Answer {
    pub fn new(ending: Ending, output: &[u8]) -> Answer {
        let output = trimmed(&String::from_utf8_lossy(output));
        Answer { ending, output }
    }

    /// `expected` is not blank.
    pub fn is(&self, expected: &str) -> bool {
        let expected = trimmed(expected);
        let is = |word: &str| expected.eq_ignore_ascii_case(word);
        expected == self.output
            || number(&expected).is_some_and(|own| Some(own) == number(&self.output))
            || (is("true") || is("false")) && is(&self.output)
            || is(&self.ending.describe())
            || is(ANY_ERROR) && (is_error(self.ending) || self.ending == Ending::Unparsed)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&*self.output, self.ending.describe()) {
            ("", ending) if ending.is_empty() => f.write_str("no output"),
            ("", ending) => f.write_str(&ending),
            (output, _) => f.write_str(output),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_may_differ_from_the_answer_only_as_a_spreadsheet_respells_it() {
        for (ending, output, right, wrong) in [
            (Ending::Normal, "50.0", "50| 50.00 ", "5|500|50.01|error"),
            (
                Ending::Normal,
                "9007199254740993",
                "9007199254740993",
                "9007199254740992",
            ),
            (Ending::Normal, "true", "TRUE|True", "false|1"),
            (Ending::Normal, "Yes", "Yes", "yes"),
            (Ending::Exited(0), "a \nb\n", "a\r\nb", "a b|error"),
            (Ending::Exited(2), "", "exit 2|Error", "exit 1|2"),
            (
                Ending::Panicked,
                "ValueError",
                "ValueError|error|panic",
                "KeyError",
            ),
            (
                Ending::Answered(404),
                "<p>",
                "status 404|error",
                "status 500",
            ),
        ] {
            let answer = Answer::new(ending, output.as_bytes());
            assert!(right.split('|').all(|own| answer.is(own)), "{output}");
            assert!(!wrong.split('|').any(|own| answer.is(own)), "{output}");
        }
    }
}
