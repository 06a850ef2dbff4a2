//! Plots, as SVG that stands alone or inside a page.

mod curves;
mod heat;
mod legend;
mod rows;
mod scatter;

use std::fmt::Write;

pub use curves::curves;
pub use heat::heat_map;
use itertools::Itertools;
use minijinja::HtmlEscape;
pub use rows::{bars, boxes, suite_bars};
pub use scatter::{Point, scatter};

use crate::analysis::{COVERAGE_SUITES, is_reserved};

/// Light colours only: a file goes into papers and slides. A page adds its own dark ones.
const STYLE: &str = include_str!("style.css");
/// Narrow enough to be read on a phone.
const WIDTH: f64 = 460.0;
/// The width of an average character, for laying text out.
const CHARACTER_WIDTH: f64 = 7.0;
/// The height of a line of text.
const LINE: f64 = 16.0;

/// The colours of the plots; `style.css` numbers them, as `k0` to fill and `s0` to stroke.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ink {
    Blue,
    Orange,
    Green,
    Grey,
    Purple,
}

/// The colour of a suite's kind, and what a legend calls that kind.
fn kind_of(suite: &str) -> (Ink, &'static str) {
    match suite {
        "exhaustive" | "pool" => (Ink::Grey, "all tests"),
        _ if suite.starts_with("ou-") => (Ink::Orange, "by outputs"),
        _ if COVERAGE_SUITES.contains(&suite) => (Ink::Green, "by coverage"),
        _ if is_reserved(suite) => (Ink::Blue, "by inputs"),
        _ => (Ink::Purple, "given"),
    }
}

#[derive(Default)]
struct Canvas(String);

/// Maps values to a stretch of the canvas.
struct Axis {
    values: [f64; 2],
    places: [f64; 2],
    is_logarithmic: bool,
}

impl Canvas {
    fn text(&mut self, [x, y]: [f64; 2], anchor: &str, class: &str, text: &str) {
        // XML has no way to write most control characters.
        let text = text.replace(char::is_control, " ");
        let _ = write!(
            self.0,
            r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}" class="{class}">{}</text>"#,
            y + 4.5,
            HtmlEscape(&text)
        );
    }

    fn upright_text(&mut self, [x, y]: [f64; 2], text: &str) {
        let _ = write!(self.0, r#"<g transform="rotate(-90 {x:.1} {y:.1})">"#);
        self.text([x, y], "middle", "faint", text);
        self.0 += "</g>";
    }

    fn line(&mut self, class: &str, points: impl IntoIterator<Item = [f64; 2]>) {
        let points: Vec<String> = points
            .into_iter()
            .map(|[x, y]| format!("{x:.1},{y:.1}"))
            .collect();
        let _ = write!(
            self.0,
            r#"<polyline class="{class}" points="{}"/>"#,
            points.join(" ")
        );
    }

    fn rectangle(&mut self, ink: Ink, [x, y]: [f64; 2], [width, height]: [f64; 2]) {
        let _ = write!(
            self.0,
            r#"<rect class="k{}" x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}"/>"#,
            ink as u8
        );
    }

    /// A filled dot, or a ring if there is no colour.
    fn dot(&mut self, ink: Option<Ink>, [x, y]: [f64; 2]) {
        let class = ink.map_or("line".to_owned(), |ink| format!("k{}", ink as u8));
        let _ = write!(
            self.0,
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="4.5"/>"#
        );
    }

    /// Grid lines across `top..bottom`, with their values and the title below.
    fn horizontal_axis(&mut self, axis: &Axis, [top, bottom]: [f64; 2], title: &str) {
        for (x, label) in axis.ticks() {
            self.line("grid", [[x, top], [x, bottom]]);
            self.text([x, bottom + 12.0], "middle", "faint", &label);
        }
        self.text(
            [(axis.places[0] + axis.places[1]) / 2.0, bottom + 30.0],
            "middle",
            "faint",
            title,
        );
    }

    /// Grid lines across `left..right`, with their values and the title on the left.
    fn axis_of_faults(&mut self, axis: &Axis, [left, right]: [f64; 2]) {
        // The margin of the axis may reach below zero, which no count does.
        let ticks = axis.ticks().into_iter();
        for (y, label) in ticks.filter(|(_, label)| !label.starts_with('-')) {
            self.line("grid", [[left, y], [right, y]]);
            self.text([left - 6.0, y], "end", "faint", &label);
        }
        let middle = (axis.places[0] + axis.places[1]) / 2.0;
        self.upright_text([8.0, middle], "faults found, on average");
    }

    fn finish(self, height: f64, description: &str) -> String {
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="plot" width="{WIDTH}" height="{height:.0}" viewBox="0 0 {WIDTH} {height:.0}" role="img" aria-label="{}"><style>{STYLE}</style><rect class="paper" width="100%" height="100%"/>{}</svg>"#,
            HtmlEscape(description),
            self.0
        )
    }
}

fn width_of(text: &str) -> f64 {
    text.chars().count() as f64 * CHARACTER_WIDTH
}

impl Axis {
    /// An axis over just these values, with a margin. Its span is at least `least`, so that a
    /// difference which does not matter does not look large.
    fn around(values: impl Iterator<Item = f64>, least: f64, places: [f64; 2]) -> Axis {
        let (low, high) = values.minmax().into_option().unwrap_or_default();
        let margin = f64::max(0.04 * (high - low), (least - (high - low)) / 2.0);
        Axis {
            values: [low - margin, high + margin],
            places,
            is_logarithmic: false,
        }
    }

    /// For bars, whose lengths must be in proportion.
    fn from_zero(values: impl Iterator<Item = f64>, places: [f64; 2]) -> Axis {
        Axis {
            values: [0.0, values.fold(1.0, f64::max)],
            places,
            is_logarithmic: false,
        }
    }

    fn step(span: f64) -> f64 {
        let unit = 10f64.powf((span / 6.0).log10().floor());
        [1.0, 2.0, 5.0]
            .map(|factor| factor * unit)
            .into_iter()
            .find(|step| span / step <= 6.0)
            .unwrap_or(10.0 * unit)
    }

    fn place(&self, value: f64) -> f64 {
        let [low, high, value] = [self.values[0], self.values[1], value].map(|value| {
            if self.is_logarithmic {
                value.ln()
            } else {
                value
            }
        });
        self.places[0] + (self.places[1] - self.places[0]) * (value - low) / (high - low)
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        let [low, high] = self.values;
        // A short logarithmic axis may pass only one of 1, 2 and 5, and gets even steps instead.
        let values: Vec<f64> = if self.is_logarithmic && high / low >= 5.0 {
            let factors: &[f64] = if high / low > 300.0 {
                &[1.0]
            } else {
                &[1.0, 2.0, 5.0]
            };
            (0..10)
                .flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)))
                .collect()
        } else {
            (0..12)
                .map(|at| {
                    ((low / Axis::step(high - low)).floor() + f64::from(at))
                        * Axis::step(high - low)
                })
                .collect()
        };
        let shown = values
            .into_iter()
            .map(|value| (value * 1e6).round() / 1e6 + 0.0)
            .filter(|value| (low - 1e-6..=high + 1e-6).contains(value))
            .filter(|value| !self.is_logarithmic || value.fract() == 0.0);
        shown
            .map(|value| (self.place(value), value.to_string()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_of_tests_has_several_whole_ticks_however_short_it_is() {
        for (values, ticks) in [
            ([20.7, 38.8], "25 30 35"),
            ([0.9, 2.1], "1 2"),
            ([18.0, 240.0], "20 50 100 200"),
        ] {
            let axis = Axis {
                values,
                places: [0.0, 100.0],
                is_logarithmic: true,
            };
            assert_eq!(axis.ticks().iter().map(|(_, label)| label).join(" "), ticks);
        }
    }
}
