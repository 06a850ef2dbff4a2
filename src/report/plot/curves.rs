//! Faults found against the number of tests, as a line for each suite.

use std::fmt::Write;

use itertools::Itertools;

use super::legend::Mark;
use super::{Axis, Canvas, WIDTH, kind_of};
use crate::analysis::equal_size::RANDOM;

const PLOT_HEIGHT: f64 = 300.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 16.0;
/// Suites of one kind share a colour, and these tell them apart.
const DASHES: [&str; 7] = ["none", "7 3", "2 2", "9 2 2 2", "4 4", "1 4", "12 3"];

/// Each curve has its suite's name, and two or more pairs of tests and faults, for the same sizes.
pub fn curves(curves: &[(String, Vec<(usize, f64)>)]) -> String {
    let mut inks = Vec::new();
    let marks = curves.iter().map(|(suite, _)| {
        if suite == RANDOM {
            return (Mark::Dashes, suite.as_str());
        }
        let ink = kind_of(suite).0;
        let earlier = inks.iter().filter(|&&own| own == ink).count();
        inks.push(ink);
        (Mark::Stroke(ink, DASHES[earlier % DASHES.len()]), suite)
    });
    let (marks, mut canvas) = (marks.collect_vec(), Canvas::default());
    let top = canvas.legend(&marks) + 6.0;
    let bottom = top + PLOT_HEIGHT;
    let points = || curves.iter().flat_map(|(_, points)| points);
    let across = Axis {
        values: [1.0, points().map(|point| point.0).max().unwrap_or(2) as f64],
        places: [LEFT, RIGHT],
        is_logarithmic: true,
    };
    let up = Axis::around(points().map(|point| point.1), 1.0, [bottom, top]);
    canvas.horizontal_axis(&across, [top, bottom], "tests (logarithmic)");
    canvas.axis_of_faults(&up, [LEFT, RIGHT]);
    // The control comes first in the legend, and is drawn last so that no line hides it.
    for ((_, points), (mark, _)) in curves.iter().zip(&marks).rev() {
        let places = points.iter();
        let places = places.map(|&(tests, found)| [across.place(tests as f64), up.place(found)]);
        canvas.stroke(*mark, places);
    }
    let description =
        "Faults found against the number of tests, for each suite and for random tests";
    canvas.finish(bottom + 44.0, description)
}

impl Canvas {
    pub(super) fn stroke(&mut self, mark: Mark, points: impl IntoIterator<Item = [f64; 2]>) {
        let Mark::Stroke(ink, dashes) = mark else {
            return self.line("control", points);
        };
        let _ = write!(self.0, r#"<g stroke-dasharray="{dashes}">"#);
        self.line(&format!("curve s{}", ink as u8), points);
        self.0 += "</g>";
    }
}
