//! Makes up literals, and changes them a little.

use std::sync::LazyLock;

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_chacha::ChaCha8Rng;
use regex::Regex;

use super::literals::{LONGEST_TEXT, Literals};

/// Where the types of integers end, as powers of two.
const WIDTHS: [u32; 8] = [7, 8, 15, 16, 31, 32, 63, 64];
const LETTERS: [char; 14] = [
    ' ', '\t', '\n', '\r', '\u{7f}', '\u{80}', 'é', 'ß', 'Δ', '\u{a0}', '☃', '\u{d7ff}',
    '\u{ffff}', '💩',
];
const FLOATS: [f64; 10] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    2.5,
    -0.1,
    1e-9,
    1e18,
    f64::NAN,
    f64::INFINITY,
];

pub struct Mutator<'a> {
    pub rng: &'a mut ChaCha8Rng,
    /// Those of the whole subject, and those near the fault that is aimed at.
    pub literals: [&'a Literals; 2],
}

impl Mutator<'_> {
    fn known<T: Clone>(&mut self, of: fn(&Literals) -> &Vec<T>) -> Option<T> {
        let is_near = !of(self.literals[1]).is_empty() && self.rng.random_bool(0.5);
        of(self.literals[usize::from(is_near)])
            .choose(self.rng)
            .cloned()
    }

    pub fn integer(&mut self, least: i128, greatest: i128) -> i128 {
        let near = self.rng.random_range(-1..=1);
        let number = match self.rng.random_range(0..20) {
            0..6 => self.rng.random_range(0..4),
            6..9 => self.rng.random_range(-3..=32),
            9..11 => self.known(|own| &own.integers).unwrap_or(1),
            11..14 => self
                .known(|own| &own.integers)
                .unwrap_or(1)
                .saturating_add(near),
            14 => self
                .known(|own| &own.integers)
                .unwrap_or(1)
                .saturating_neg(),
            15 => (1 << WIDTHS[self.rng.random_range(0..WIDTHS.len())]) + near,
            16 => [least, greatest][self.rng.random_range(0..2)].saturating_add(near),
            // What just overflows when it is scaled.
            17 => greatest / self.known(|own| &own.integers).unwrap_or(2).max(2) + near,
            _ => {
                let bits = self.rng.random_range(3..40);
                self.rng.random_range(0..1 << bits)
            }
        };
        number.clamp(least, greatest)
    }

    pub fn changed_integer(&mut self, number: i128, least: i128, greatest: i128) -> i128 {
        let other = match self.rng.random_range(0..8) {
            0..3 => number.saturating_add(self.rng.random_range(-2..=2)),
            3 => number.saturating_add(self.integer(least, greatest)),
            4 => number.saturating_mul(self.integer(-10, 1000)),
            _ => self.integer(least, greatest),
        };
        other.clamp(least, greatest)
    }

    pub fn float(&mut self) -> f64 {
        let usual = FLOATS[self.rng.random_range(0..FLOATS.len())];
        match self.rng.random_range(0..4) {
            0 => usual,
            1 => self.known(|own| &own.floats).unwrap_or(usual),
            2 => self.integer(-(1 << 53), 1 << 53) as f64,
            _ => f64::from(self.rng.random_range(-400..=400)) / 40.0,
        }
    }

    pub fn character(&mut self) -> char {
        let known = match self.rng.random_range(0..8) {
            0..3 => self.known(|own| &own.characters),
            3 => self.known(|own| &own.characters).and_then(|own| {
                char::from_u32(u32::from(own).saturating_add_signed(self.rng.random_range(-1..=1)))
            }),
            4 | 5 => self
                .known(|own| &own.texts)
                .and_then(|own| own.chars().choose(self.rng)),
            6 => LETTERS.choose(self.rng).copied(),
            _ => None,
        };
        let known = known.filter(|&own| super::program::is_allowed(own));
        known.unwrap_or_else(|| self.rng.random_range(' '..='~'))
    }

    pub fn text(&mut self) -> String {
        let known = self.known(|own| &own.texts).unwrap_or_default();
        match self.rng.random_range(0..10) {
            0 => (0..self.rng.random_range(0..4))
                .map(|_| self.character())
                .collect(),
            1 | 2 => self.changed_text(&known),
            _ => known,
        }
    }

    pub fn changed_text(&mut self, text: &str) -> String {
        static DIGITS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[0-9]+").expect("a valid pattern"));
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\p{L}+").expect("a valid pattern"));
        let (part, mut text) = (self.part_of(text), text.to_owned());
        let (here, one) = (
            part.start..part.start,
            part.start..text.ceil_char_boundary(part.start + 1),
        );
        let (range, new) = match self.rng.random_range(0..16) {
            0 | 1 => (one, self.character().into()),
            2 | 3 => (here, self.character().into()),
            4 => (one, String::new()),
            5 => (part, String::new()),
            6 => (part.start..text.len(), String::new()),
            7 => (here, text[part].repeat(1 << self.rng.random_range(0..4))),
            8 => (here, self.known(|own| &own.texts).unwrap_or_default()),
            9 => (
                text.len()..text.len(),
                self.known(|own| &own.texts).unwrap_or_default(),
            ),
            10 | 11 => {
                let other = self.known(|own| &own.texts).unwrap_or_default();
                (
                    [here, part][self.rng.random_range(0..2)].clone(),
                    other[self.part_of(&other)].to_owned(),
                )
            }
            12 => {
                let word = WORD
                    .find_iter(&text)
                    .choose(self.rng)
                    .map_or(here, |own| own.range());
                let other = self
                    .known(|own| &own.texts)
                    .filter(|_| self.rng.random_bool(0.8));
                (
                    word.clone(),
                    other.unwrap_or_else(|| text[word].to_uppercase()),
                )
            }
            _ => {
                let digits = DIGITS
                    .find_iter(&text)
                    .choose(self.rng)
                    .map_or(here, |own| own.range());
                let old = text[digits.clone()].parse().unwrap_or(0);
                let width = if self.rng.random_bool(0.7) {
                    digits.len()
                } else {
                    0
                };
                (
                    digits,
                    format!("{:0width$}", self.changed_integer(old, 0, 1 << 64)),
                )
            }
        };
        text.replace_range(range, &new);
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        text
    }

    /// More often short than long.
    fn part_of(&mut self, text: &str) -> std::ops::Range<usize> {
        let start = text.floor_char_boundary(self.rng.random_range(0..=text.len()));
        let most = 1 << self.rng.random_range(1..6);
        start..text.ceil_char_boundary(start + self.rng.random_range(1..=most))
    }
}
