//! Faults found against suite size.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::legend::{self, Mark};
use super::{Axis, Canvas, LINE, WIDTH, kind_of, width_of};

const HEIGHT: f64 = 400.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 16.0;
/// The legend has two lines. Labels may use the room between it and the top of the grid.
const LEGEND_END: f64 = 44.0;
const TOP: f64 = 74.0;
const BOTTOM: f64 = HEIGHT - 44.0;
/// How far the axis reaches past the smallest and the largest suite, as shares of the way between
/// them. The left has room for a label.
const MARGINS: [f64; 2] = [0.085, 0.03];
/// The scale spans at least this many faults.
const LEAST_SPAN: f64 = 1.0;

/// Half the side of the square that labels keep clear around a point.
const POINT: f64 = 6.0;

/// A suite.
pub struct Point {
    pub name: String,
    pub tests: f64,
    pub found: f64,
    /// What as many random tests find.
    pub random: f64,
}

/// A rectangle that a label must not cover: its centre, and half its width and height.
type Area = ([f64; 2], [f64; 2]);

type Segment = [[f64; 2]; 2];

struct Label<'a> {
    name: &'a str,
    area: Area,
    /// The line to its point, if that is far.
    leader: Option<Segment>,
    cost: usize,
}

/// `curve` is what random suites find: pairs of tests and faults found, by rising size. It may be
/// empty.
pub fn scatter(points: &[Point], curve: &[[f64; 2]]) -> String {
    let sizes = points.iter().map(|point| point.tests);
    let (fewest, most) = sizes.minmax().into_option().unwrap_or((1.0, 1.0));
    // Where suites all find the same, the rise of the curve is all there is to see.
    let best = points.iter().map(|point| point.found).fold(0.0, f64::max);
    let lower = curve.iter().rfind(|[_, found]| *found <= best - LEAST_SPAN);
    let start = lower.filter(|_| fewest < most).or(curve.first());
    let fewest = start.map_or(fewest, |[tests, _]| fewest.min(*tests));
    let curve = &curve[curve.partition_point(|[tests, _]| *tests < fewest)..];
    let [left, right] = MARGINS.map(|share| f64::max(most / fewest, 2.0).powf(share));
    let across = Axis {
        values: [fewest / left, most * right],
        places: [LEFT, RIGHT],
        is_logarithmic: true,
    };
    let heights = points.iter().flat_map(|point| [point.found, point.random]);
    let heights = heights.chain(curve.iter().map(|[_, found]| *found));
    let up = Axis::around(heights, LEAST_SPAN, [BOTTOM, TOP]);
    let at = |tests, found| [across.place(tests), up.place(found)];
    let controls = points.iter().filter(|point| point.tests < most);

    let mut canvas = Canvas::default();
    let mut entries = legend::kinds(points.iter().map(|point| &*point.name), Mark::Dot);
    entries.extend(
        controls
            .clone()
            .next()
            .map(|_| (Mark::Ring, "as many random tests")),
    );
    entries.extend(
        curve
            .first()
            .map(|_| (Mark::Dashes, "any number of random tests")),
    );
    canvas.legend(&entries);
    canvas.horizontal_axis(&across, [TOP, BOTTOM], "tests in the suite (logarithmic)");
    canvas.axis_of_faults(&up, [LEFT, RIGHT]);
    let mut marks = Vec::from_iter(curve.iter().map(|[tests, found]| at(*tests, *found)));
    if !marks.is_empty() {
        canvas.line("control", marks.clone());
        // The curve of a small pool has few corners, and labels must miss what lies between them too.
        let stretches = marks
            .iter()
            .tuple_windows()
            .flat_map(|(&from, &to)| between(from, to, (distance(from, to) / POINT).ceil() as u8));
        marks.extend(stretches.collect_vec());
    }
    for point in controls {
        let [own, control] = [point.found, point.random].map(|found| at(point.tests, found));
        canvas.line("gap", [own, control]);
        canvas.dot(None, control);
        marks.extend(between(own, control, 12).chain([control]));
    }
    let centres = Vec::from_iter(points.iter().map(|point| at(point.tests, point.found)));
    draw_labels(
        &mut canvas,
        points
            .iter()
            .map(|point| &*point.name)
            .zip(centres.clone())
            .collect(),
        &marks,
    );
    for (point, centre) in points.iter().zip(centres) {
        canvas.dot(Some(kind_of(&point.name).0), centre);
    }
    canvas.finish(
        HEIGHT,
        "Faults found against suite size, beside random tests",
    )
}

/// The places that cut a line into equal steps.
fn between(from: [f64; 2], to: [f64; 2], steps: u8) -> impl Iterator<Item = [f64; 2]> {
    (1..steps).map(move |step| {
        [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(step) / f64::from(steps))
    })
}

/// The place in an area that is nearest to a point.
fn nearest(point: [f64; 2], (centre, half): Area) -> [f64; 2] {
    [0, 1].map(|axis| point[axis].clamp(centre[axis] - half[axis], centre[axis] + half[axis]))
}

fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn cross(a: Segment, b: Segment) -> bool {
    let side = |[from, to]: Segment, [x, y]: [f64; 2]| {
        (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
    };
    let parts = |line: Segment, [start, end]: Segment| side(line, start) * side(line, end) < 0.0;
    parts(a, b) && parts(b, a)
}

/// Labels keep clear of the points, of each other and of `marks`. One that is far from its point
/// gets a line to it.
fn draw_labels(canvas: &mut Canvas, mut points: Vec<(&str, [f64; 2])>, marks: &[[f64; 2]]) {
    points.sort_by(|(_, a), (_, b)| a[0].total_cmp(&b[0]));
    // The labels that are placed last have the fewest places to go, and either edge may be crowded.
    let rightwards = place_labels(&points, marks);
    points.reverse();
    let layouts = [rightwards, place_labels(&points, marks)];
    let cost = |labels: &&Vec<Label>| labels.iter().map(|label| label.cost).sum::<usize>();
    for label in layouts.iter().min_by_key(cost).into_iter().flatten() {
        if let Some(leader) = label.leader {
            canvas.line("line", leader);
        }
        canvas.text(label.area.0, "middle", "", label.name);
    }
}

/// Gives each label in turn the best place that is left.
fn place_labels<'a>(points: &[(&'a str, [f64; 2])], marks: &[[f64; 2]]) -> Vec<Label<'a>> {
    let mut taken = Vec::from_iter(points.iter().map(|(_, centre)| (*centre, [POINT; 2])));
    taken.extend(marks.iter().map(|mark| (*mark, [3.0; 2])));
    let mut labels = Vec::<Label>::new();
    for &(name, centre) in points {
        let leaders = Vec::from_iter(labels.iter().filter_map(|label| label.leader));
        let (cost, area) = place_label(centre, name, &taken, &leaders);
        let end = nearest(centre, area);
        let leader = (distance(centre, end) > 9.0).then_some([centre, end]);
        if leader.is_some() {
            taken.extend(between(centre, end, 8).map(|on| (on, [1.0; 2])));
        }
        taken.push(area);
        labels.push(Label {
            name,
            area,
            leader,
            cost,
        });
    }
    labels
}

/// A place for a point's label that is near, covers nothing, and cannot be taken for another point's;
/// and how far it falls short of that.
fn place_label(centre: [f64; 2], name: &str, taken: &[Area], leaders: &[Segment]) -> (usize, Area) {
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
        let end = nearest(centre, (*label, half));
        let leader = between(centre, end, 24).collect_vec();
        let others = taken
            .iter()
            .filter(|(own, half)| half[1] >= POINT && *own != centre);
        let crossed = others
            .filter(|area| leader.iter().any(|on| overlaps((*on, [0.0; 2]), area)))
            .count();
        let tangled = leaders
            .iter()
            .filter(|own| cross(**own, [centre, end]))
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
        1000 * (covered + tangled) + 60 * crossed + 25 * touched + distance(centre, end) as usize
    };
    let best = around.filter(is_inside).min_by_key(cost).unwrap_or(centre);
    (cost(&best), (best, half))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_suites_that_tie_miss_the_curve_and_their_lines_do_not_cross() {
        let sizes = [11, 13, 25, 59, 105, 191, 268, 886, 974, 1379, 2054, 4102];
        let points = sizes.map(|tests| Point {
            name: format!("suite-{tests}"),
            tests: f64::from(tests),
            found: 16.0,
            random: 16.0,
        });
        let svg = scatter(&points, &[[1.0, 14.0], [11.0, 16.0], [4102.0, 16.0]]);
        let svg = roxmltree::Document::parse(&svg).unwrap();
        let lines = |class: &'static str| {
            let nodes = svg.root_element().children();
            let own = nodes.filter(move |node| node.attribute("class") == Some(class));
            own.filter_map(|node| node.attribute("points"))
                .flat_map(|points| {
                    let numbers = points.split([' ', ',']).map(|text| text.parse().unwrap());
                    numbers
                        .tuples()
                        .map(|(x, y)| [x, y])
                        .tuple_windows()
                        .map(|(from, to)| [from, to])
                })
        };
        let leaders: Vec<Segment> = lines("line").collect();
        assert!(leaders.len() > 3);
        for [a, b] in leaders.iter().array_combinations() {
            assert!(!cross(*a, *b), "{a:?} {b:?}");
        }

        let labels = svg.descendants().filter(|node| node.has_attribute("x"));
        let labels = Vec::from_iter(
            labels.filter(|node| node.text().is_some_and(|text| text.starts_with("suite-"))),
        );
        assert_eq!(labels.len(), sizes.len());
        for label in labels {
            let [x, y] =
                ["x", "y"].map(|name| label.attribute(name).unwrap().parse::<f64>().unwrap());
            let half = width_of(label.text().unwrap()) / 2.0;
            let diagonal = [[x - half, y], [x + half, y - 9.0]];
            assert!(
                !lines("control").any(|curve| cross(curve, diagonal)),
                "{label:?}"
            );
        }
    }
}
