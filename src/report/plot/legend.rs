//! The legend at the top of a plot.

use std::fmt::Write;

use itertools::Itertools;

use super::{Canvas, Ink, WIDTH, kind_of, width_of};

const ROW: f64 = 20.0;
const MARK: f64 = 18.0;

#[derive(Clone, Copy)]
pub enum Mark {
    Square(Ink),
    Dot(Ink),
    Ring,
    Dashes,
    /// A line, with its `stroke-dasharray`.
    Stroke(Ink, &'static str),
    /// A cell of a heat map, from 0 to 1.
    Shade(f64),
    Whiskers,
    Median,
}

/// An entry for each kind of suite among these.
pub fn kinds<'a>(
    suites: impl Iterator<Item = &'a str>,
    mark: fn(Ink) -> Mark,
) -> Vec<(Mark, &'static str)> {
    let kinds = suites.map(kind_of).sorted().dedup();
    kinds.map(|(ink, name)| (mark(ink), name)).collect()
}

impl Canvas {
    /// Takes as many rows as it needs, and returns the height at which the plot may start.
    pub(super) fn legend(&mut self, entries: &[(Mark, &str)]) -> f64 {
        let (mut x, mut y) = (WIDTH, -ROW / 2.0);
        self.0 += r#"<g class="legend">"#;
        for (mark, name) in entries {
            let width = MARK + 4.0 + width_of(name);
            if x + width > WIDTH {
                (x, y) = (2.0, y + ROW);
            }
            self.mark(*mark, [x + MARK / 2.0, y]);
            self.text([x + MARK + 4.0, y], "start", "", name);
            x += width + 14.0;
        }
        self.0 += "</g>";
        y + ROW / 2.0 + 6.0
    }

    fn mark(&mut self, mark: Mark, [x, y]: [f64; 2]) {
        let across = [[x - MARK / 2.0, y], [x + MARK / 2.0, y]];
        match mark {
            Mark::Square(ink) => self.rectangle(ink, [x - 5.0, y - 5.0], [10.0; 2]),
            Mark::Dot(ink) => self.dot(Some(ink), [x, y]),
            Mark::Ring => self.dot(None, [x, y]),
            Mark::Dashes | Mark::Stroke(..) => self.stroke(mark, across),
            Mark::Whiskers => self.line("line", across),
            Mark::Median => self.line("line", [[x, y - 6.0], [x, y + 6.0]]),
            Mark::Shade(shade) => {
                let _ = write!(self.0, r#"<g class="grid" fill-opacity="{shade}">"#);
                self.mark(Mark::Square(Ink::Blue), [x, y]);
                self.0 += "</g>";
            }
        }
    }
}
