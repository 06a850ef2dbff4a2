//! Faults found against suite size.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::{Axis, Canvas, Ink, LINE, WIDTH, width_of};

const HEIGHT: f64 = 390.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 24.0;
/// Labels may use the room between the legend and the top of the grid.
const LEGEND_END: f64 = 24.0;
const TOP: f64 = 62.0;
const BOTTOM: f64 = HEIGHT - 44.0;

/// Half the side of the square that labels keep clear around a point.
const POINT: f64 = 6.0;

pub struct Point {
    pub name: String,
    pub ink: Ink,
    pub tests: f64,
    pub found: f64,
    /// What as many random tests find, where the curve does not show that exactly.
    pub control: Option<f64>,
}

/// A rectangle that a label must not cover: its centre, and half its width and height.
type Area = ([f64; 2], [f64; 2]);

/// `curve` is what random suites find: pairs of tests and faults found, by rising size.
pub fn scatter(points: &[Point], curve: &[[f64; 2]]) -> String {
    let fewest = points
        .iter()
        .map(|point| point.tests)
        .fold(f64::MAX, f64::min);
    let curve = curve
        .iter()
        .skip_while(|[tests, _]| *tests < fewest / 4.0)
        .collect_vec();
    let [most_tests, most_found] = curve.last().map_or([1.0; 2], |last| **last);
    let across = Axis {
        values: [
            curve.first().map_or(1.0, |first| first[0]),
            1.3 * most_tests,
        ],
        places: [LEFT, RIGHT],
        is_logarithmic: true,
    };
    let up = Axis::linear([0.0, most_found], [BOTTOM, TOP]);
    let mut canvas = Canvas::default();
    canvas.horizontal_axis(&across, [TOP, BOTTOM], "tests in the suite (logarithmic)");
    for (y, label) in up.ticks() {
        canvas.line("grid", [[LEFT, y], [RIGHT, y]]);
        canvas.text([LEFT - 6.0, y], "end", "faint", &label);
    }
    canvas.upright_text([10.0, (TOP + BOTTOM) / 2.0], "faults found, on average");
    let at = |tests, found| [across.place(tests), up.place(found)];
    canvas.line(
        "control",
        curve.iter().map(|[tests, found]| at(*tests, *found)),
    );
    canvas.line("control", [[LEFT, 12.0], [LEFT + 26.0, 12.0]]);
    canvas.text([LEFT + 32.0, 12.0], "start", "", "random suites");
    canvas.legend(
        12.0,
        &[
            ("t-way", Ink::Blue),
            ("outputs", Ink::Orange),
            ("coverage", Ink::Green),
        ],
    );

    let mut taken: Vec<Area> = points
        .iter()
        .map(|point| (at(point.tests, point.found), [POINT; 2]))
        .collect();
    taken.extend(
        curve
            .iter()
            .map(|[tests, found]| (at(*tests, *found), [2.0; 2])),
    );
    for point in points.iter().sorted_by(|a, b| a.tests.total_cmp(&b.tests)) {
        let centre = at(point.tests, point.found);
        if let Some(control) = point.control {
            canvas.dot(None, at(point.tests, control));
        }
        let (label, half) = place_label(centre, &point.name, &taken);
        let nearest = [0, 1]
            .map(|axis| centre[axis].clamp(label[axis] - half[axis], label[axis] + half[axis]));
        if (nearest[0] - centre[0]).hypot(nearest[1] - centre[1]) > 9.0 {
            canvas.line("line", [centre, nearest]);
            taken.extend((1..8).map(|step| {
                (
                    [0, 1].map(|axis| {
                        centre[axis] + (nearest[axis] - centre[axis]) * f64::from(step) / 8.0
                    }),
                    [1.0; 2],
                )
            }));
        }
        canvas.text(label, "middle", "", &point.name);
        taken.push((label, half));
    }
    points
        .iter()
        .for_each(|point| canvas.dot(Some(point.ink), at(point.tests, point.found)));
    canvas.finish(
        HEIGHT,
        "Faults found against suite size, with the curve of random suites",
    )
}

/// A place for a point's label that is near, covers nothing, and cannot be taken for another point's.
fn place_label(centre: [f64; 2], name: &str, taken: &[Area]) -> Area {
    let half = [width_of(name) / 2.0 + 1.0, LINE / 2.0];
    let around = (0..24).cartesian_product(0..16).map(|(ring, turn)| {
        let (across, down) = (TAU * f64::from(turn) / 16.0).sin_cos();
        let gap = 7.0 + 9.0 * f64::from(ring);
        [
            centre[0] + across * (gap + half[0]),
            centre[1] + down * (gap + half[1]),
        ]
    });
    let is_inside = |&[x, y]: &[f64; 2]| {
        x - half[0] > LEFT
            && x + half[0] < WIDTH
            && y - half[1] > LEGEND_END
            && y + half[1] < BOTTOM
    };
    let overlaps = |(a, half_a): Area, (b, half_b): &Area| {
        (0..2).all(|axis| (a[axis] - b[axis]).abs() < half_a[axis] + half_b[axis])
    };
    let cost = |label: &[f64; 2]| {
        let nearest = [0, 1]
            .map(|axis| centre[axis].clamp(label[axis] - half[axis], label[axis] + half[axis]));
        let leader = (1..24)
            .map(|step| {
                [0, 1].map(|axis| {
                    centre[axis] + (nearest[axis] - centre[axis]) * f64::from(step) / 24.0
                })
            })
            .collect_vec();
        let others = taken
            .iter()
            .filter(|(own, half)| half[1] >= POINT && *own != centre);
        let crossed = others
            .filter(|area| leader.iter().any(|on| overlaps((*on, [0.0; 2]), area)))
            .count();
        let points = taken
            .iter()
            .filter(|(own, half)| half[1] == POINT && *own != centre);
        let touched = points
            .filter(|area| overlaps((*label, half.map(|size| size + 5.0)), area))
            .count();
        let covered = taken
            .iter()
            .filter(|area| overlaps((*label, half), area))
            .count();
        1000 * covered
            + 60 * crossed
            + 25 * touched
            + (nearest[0] - centre[0]).hypot(nearest[1] - centre[1]) as usize
    };
    (
        around.filter(is_inside).min_by_key(cost).unwrap_or(centre),
        half,
    )
}
