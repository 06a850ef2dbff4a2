//! The test × fault matrix as a heat map, whose size is bounded however large the matrix is.

use std::cmp::Reverse;
use std::fmt::Write;

use itertools::Itertools;

use super::legend::Mark;
use super::{Canvas, WIDTH};
use crate::domain::test_set::TestSet;
use crate::domain::text::counted;

const MOST_COLUMNS: usize = 120;
const MOST_ROWS: usize = 70;
const SHADES: usize = 6;
const LEFT: f64 = 26.0;

/// A cell may stand for several faults and tests; the more of those tests reveal those faults, the
/// darker it is.
pub fn heat_map(matrix: &[&TestSet], tests: usize) -> String {
    let (columns, rows) = (tests.min(MOST_COLUMNS), matrix.len().min(MOST_ROWS));
    let mut counts = vec![vec![0; columns]; rows];
    for (rank, revealing) in matrix
        .iter()
        .sorted_by_cached_key(|revealing| Reverse(revealing.len()))
        .enumerate()
    {
        revealing
            .iter()
            .for_each(|test| counts[rank * rows / matrix.len()][test * columns / tests] += 1);
    }
    let size = |at: usize, parts: usize, whole: usize| {
        ((at + 1) * whole).div_ceil(parts) - (at * whole).div_ceil(parts)
    };
    let mut shapes = vec![String::new(); SHADES + 1];
    for (y, row) in counts.iter().enumerate() {
        let shade = |x: &usize| {
            (row[*x] * SHADES).div_ceil(size(*x, columns, tests) * size(y, rows, matrix.len()))
        };
        for (shade, run) in &(0..columns).chunk_by(shade) {
            let run = run.collect_vec();
            let _ = write!(shapes[shade], "M{} {y}h{1}v1h-{1}z", run[0], run.len());
        }
    }
    let (mut canvas, width, height) = (
        Canvas::default(),
        WIDTH - LEFT - 6.0,
        (rows as f64 * 14.0).clamp(170.0, 280.0),
    );
    let top = canvas.legend(&[
        (Mark::Shade(0.0), "no test reveals it"),
        (Mark::Shade(0.5), "half of them do"),
        (Mark::Shade(1.0), "all do"),
    ]);
    let _ = write!(
        canvas.0,
        r#"<g transform="translate({LEFT} {top}) scale({:.4} {:.4})" shape-rendering="crispEdges">"#,
        width / columns as f64,
        height / rows as f64
    );
    for (shade, shape) in shapes.iter().enumerate().skip(1) {
        let _ = write!(
            canvas.0,
            r#"<path class="k0" opacity="{:.2}" d="{shape}"/>"#,
            shade as f64 / SHADES as f64
        );
    }
    canvas.0 += "</g>";
    canvas.line(
        "line",
        [
            [0.0, 0.0],
            [width, 0.0],
            [width, height],
            [0.0, height],
            [0.0, 0.0],
        ]
        .map(|[x, y]| [x + LEFT, y + top]),
    );
    canvas.upright_text(
        [12.0, top + height / 2.0],
        &format!("{}, hardest lowest", counted(matrix.len(), "fault")),
    );
    canvas.text(
        [LEFT + width / 2.0, top + height + 16.0],
        "middle",
        "faint",
        &format!("{}, in the order of the pool", counted(tests, "test")),
    );
    canvas.finish(top + height + 30.0, "Which tests reveal which faults")
}
