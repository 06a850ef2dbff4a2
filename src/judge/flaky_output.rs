//! Outputs that change by themselves: waiting for a clock in them to move, and suggesting masks.

use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use regex::bytes::Regex;

use super::pool::Pool;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::os::Minute;
use crate::suites::uniqueness::masked;

const MOST_MASKS: usize = 16;
const MOST_SHOWN: usize = 2;
/// Characters on each side of a difference that are shown.
const CONTEXT: usize = 30;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Two quick runs would agree on a clock, so this waits until any clock in the outputs has moved.
pub fn wait_for_clocks<'a>(
    outputs: impl Iterator<Item = &'a [u8]>,
    pool: &Pool,
    events: Events,
) -> Result<()> {
    let wait = time_for_clocks_to_move(outputs, Minute::now());
    if wait > Duration::from_secs(1) {
        events.notice(
            "an output seems to show the current time; waiting up to a minute to see whether it changes. If it does, blank it with `masks` in seed.toml",
        );
    }
    pool.workers[0].supervisor.cancellation.sleep(wait)
}

/// A second if an output seems to hold a time, or the rest of the minute if one shows this very
/// minute and no seconds.
fn time_for_clocks_to_move<'a>(outputs: impl Iterator<Item = &'a [u8]>, now: Minute) -> Duration {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?-u)\d:\d\d|(?:^|[^.\d])[12]\d{9}\b"));
    let mut timed = outputs.filter(|output| TIME.is_match(output)).peekable();
    if timed.peek().is_none() {
        return Duration::ZERO;
    }
    let spellings = [now.local, now.utc].map(|(hour, minute)| {
        format!(
            "0?{hour}:{minute:02}|0?{}:{minute:02}",
            (hour + 11) % 12 + 1
        )
    });
    let this_minute = pattern(&format!(
        r"(?-u)(?:^|[^:\d])(?:{})(?:$|[^:\d])",
        spellings.join("|")
    ));
    if timed.any(|output| this_minute.is_match(output)) {
        Duration::from_secs(60 - now.second)
    } else {
        Duration::from_secs(1)
    }
}

/// Sentences to append to a message, from pairs of outputs that should have been equal.
pub fn advice(pairs: Vec<(&[u8], &[u8])>) -> String {
    let (mut masks, mut shown) = (Vec::<Regex>::new(), Vec::new());
    for (first, second) in pairs {
        while masks.len() < MOST_MASKS {
            let texts = [first, second]
                .map(|text| String::from_utf8_lossy(&masked(text.into(), &masks)).into_owned());
            let Some(difference) = Difference::first(&texts) else {
                break;
            };
            // Later differences lie among text that masks have cut.
            if shown.len() < MOST_SHOWN && texts[0].len() == String::from_utf8_lossy(first).len() {
                shown.push(difference.to_string());
            }
            match Regex::new(&difference.mask()) {
                Ok(mask) if masks.iter().all(|known| known.as_str() != mask.as_str()) => {
                    masks.push(mask)
                }
                _ => break,
            }
        }
    }
    if shown.is_empty() {
        return String::new();
    }
    let shown = shown.concat();
    let masks = masks.iter().map(|mask| format!("'{mask}'")).join(", ");
    format!(
        "\nThe output differs like this:{shown}\n\
         If that is a time or the like, blank it with `masks` in seed.toml:\n    [output]\n    masks = [{masks}]"
    )
}

/// The first word in which two texts differ, with the rest of its line.
struct Difference<'a> {
    before: &'a str,
    words: [&'a str; 2],
    after: [&'a str; 2],
}

impl<'a> Difference<'a> {
    fn first(texts: &'a [String; 2]) -> Option<Difference<'a>> {
        let is_in_word = |c: char| c.is_alphanumeric() || ":.-_/+".contains(c);
        let shared = texts[0]
            .chars()
            .zip(texts[1].chars())
            .take_while(|(a, b)| a == b);
        let shared = &texts[0][..shared.map(|(c, _)| c.len_utf8()).sum()];
        let before = shared.trim_end_matches(is_in_word);
        let rests = texts
            .each_ref()
            .map(|text| text[before.len()..].lines().next().unwrap_or_default());
        let parts =
            rests.map(|rest| rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())));
        (texts[0] != texts[1]).then(|| Difference {
            before: before.rsplit('\n').next().unwrap_or_default(),
            words: parts.map(|(word, _)| word),
            after: parts.map(|(_, after)| after),
        })
    }

    /// A pattern for the word. A time or date is known by its shape; for a plain number or token the
    /// pattern also takes in the text beside it, or it would blank every other.
    fn mask(&self) -> String {
        let [first, second] = self.words.map(shape);
        if first == second && first.matches(r"\d+").count() > 1 && first.contains([':', '-', '/']) {
            return first;
        }
        let word = if first == second && !self.words.concat().contains(char::is_alphabetic) {
            first
        } else {
            r"[\w:./+-]+".to_owned()
        };
        // The word before it and what lies between, else the same after it.
        let is_between = |c: char| !c.is_alphanumeric();
        let before = self
            .before
            .trim_end_matches(is_between)
            .trim_end_matches(char::is_alphabetic);
        let after = self.after[0]
            .trim_start_matches(is_between)
            .trim_start_matches(char::is_alphabetic);
        let (before, after) = (
            &self.before[before.len()..],
            &self.after[0][..self.after[0].len() - after.len()],
        );
        match (
            before.starts_with(char::is_alphabetic) && !before.ends_with('>'),
            before.is_empty() && after.is_empty(),
        ) {
            (true, _) => format!(r"\b{}{word}", literal(before)),
            (_, true) => format!("(?m)^{word}$"),
            _ => literal(before) + &word + &literal(after),
        }
    }
}

impl std::fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let before = self.before.trim_start().chars();
        let before: String = before
            .clone()
            .skip(before.count().saturating_sub(CONTEXT))
            .collect();
        for ((sign, word), after) in ['-', '+'].into_iter().zip(self.words).zip(self.after) {
            let line = before
                .chars()
                .chain(word.chars().take(4 * CONTEXT))
                .chain(after.chars().take(CONTEXT));
            write!(
                f,
                "\n    {sign} {}",
                String::from_iter(line.filter(|c| !c.is_control()))
            )?;
        }
        Ok(())
    }
}

/// The word as a pattern in which any number may stand for each of its own.
fn shape(word: &str) -> String {
    let runs = word.chars().chunk_by(char::is_ascii_digit);
    runs.into_iter()
        .map(|(is_number, run)| {
            if is_number {
                r"\d+".to_owned()
            } else {
                literal(&String::from_iter(run))
            }
        })
        .collect()
}

/// A pattern for just this text, which can stand between TOML's single quotes.
fn literal(text: &str) -> String {
    regex::escape(text)
        .replace(r"\-", "-")
        .replace(|c: char| c == '\'' || c.is_control(), ".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_as_long_as_a_clock_in_an_output_needs_to_move() {
        let now = Minute {
            local: (15, 7),
            utc: (9, 37),
            second: 20,
        };
        for (output, seconds) in [
            ("Total 1507", 0),
            ("at 15:07:20", 1),
            ("since 1798500000", 1),
            ("opens at 8:30", 1),
            ("at 15:07", 40),
            ("at 3:07 pm", 40),
            ("at 09:37 UTC", 40),
        ] {
            let wait = time_for_clocks_to_move([output.as_bytes()].into_iter(), now);
            assert_eq!(wait.as_secs(), seconds, "{output}");
        }
    }

    #[test]
    fn the_suggested_masks_make_both_outputs_equal_and_spare_the_rest() {
        let first = "<p>Total 12</p><i>at 09:59:58</i>\n<input name='token' value='9fe1c07a'> took 0.25 s\n41";
        let second =
            "<p>Total 12</p><i>at 10:00:01</i>\n<input name='token' value='bb02d4'> took 1.5 s\n7";
        let advice = advice(vec![(first.as_bytes(), second.as_bytes())]);
        assert!(
            advice.contains("- <p>Total 12</p><i>at 09:59:58</i>"),
            "{advice}"
        );
        let settings: toml::Table = advice[advice.find("[output]").unwrap()..].parse().unwrap();
        let masks = settings["output"]["masks"].as_array().unwrap().iter();
        let masks: Vec<Regex> = masks.map(|mask| pattern(mask.as_str().unwrap())).collect();
        assert_eq!(masks[0].as_str(), r"\d+:\d+:\d+");
        let [first, second] = [first, second].map(|text| masked(text.as_bytes().into(), &masks));
        assert_eq!(first, second);
        assert!(first.starts_with(b"<p>Total 12</p>"));
    }
}
