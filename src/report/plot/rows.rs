//! Plots with a named row for each thing: bars and boxes.

use super::{Axis, Canvas, Ink, LINE, WIDTH, width_of};
use crate::analysis::stats::Spread;

const LONGEST_NAME: usize = 26;
const BAR: f64 = 12.0;
const TOP: f64 = 26.0;
const INKS: [Ink; 3] = [Ink::Blue, Ink::Orange, Ink::Green];

/// Each row has a value for each of the series.
pub fn bars(title: &str, series: &[&str], rows: &[(String, Vec<f64>)]) -> String {
    let most = rows
        .iter()
        .flat_map(|(_, values)| values)
        .copied()
        .fold(0.0, f64::max);
    draw(
        title,
        series,
        rows,
        [0.0, most],
        |canvas, axis, ink, y, &value| {
            let [start, end] = [0.0, value].map(|value| axis.place(value));
            canvas.rectangle(ink, [start, y - BAR / 2.0], [end - start, BAR - 1.0]);
            canvas.text(
                [end + 4.0, y],
                "start",
                "faint",
                &((value * 10.0).round() / 10.0).to_string(),
            );
        },
    )
}

/// Whiskers reach the least and the greatest value.
pub fn boxes(title: &str, series: &[&str], rows: &[(String, Vec<Option<Spread>>)]) -> String {
    let ends = rows
        .iter()
        .flat_map(|(_, spreads)| spreads)
        .flatten()
        .flat_map(|spread| spread.quartiles);
    let range = ends.fold([0.0_f64, 1.0], |[low, high], value| {
        [low.min(value), high.max(value)]
    });
    draw(
        title,
        series,
        rows,
        range,
        |canvas, axis, ink, y, spread| {
            if let Some([least, lower, median, upper, most]) =
                spread.map(|spread| spread.quartiles.map(|value| axis.place(value)))
            {
                canvas.line("line", [[least, y], [most, y]]);
                canvas.rectangle(ink, [lower - 1.5, y - 4.0], [upper - lower + 3.0, 8.0]);
                canvas.line("line", [[median, y - BAR / 2.0], [median, y + BAR / 2.0]]);
            }
        },
    )
}

fn draw<T>(
    title: &str,
    series: &[&str],
    rows: &[(String, Vec<T>)],
    range: [f64; 2],
    mark: impl Fn(&mut Canvas, &Axis, Ink, f64, &T),
) -> String {
    let shortened = |name: &String| match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.clone(),
    };
    let left = rows
        .iter()
        .map(|(name, _)| width_of(&shortened(name)))
        .fold(0.0, f64::max)
        + 16.0;
    let (axis, step) = (
        Axis::linear(range, [left, WIDTH - 46.0]),
        LINE.max(BAR * series.len() as f64) + 7.0,
    );
    let (mut canvas, bottom) = (Canvas::default(), TOP + step * rows.len() as f64);
    canvas.horizontal_axis(&axis, [TOP, bottom], title);
    if series.len() > 1 {
        canvas.legend(12.0, &Vec::from_iter(series.iter().copied().zip(INKS)));
    }
    for (at, (name, values)) in rows.iter().enumerate() {
        let middle = TOP + step * (at as f64 + 0.5);
        canvas.text([left - 8.0, middle], "end", "", &shortened(name));
        for (number, (value, ink)) in values.iter().zip(INKS).enumerate() {
            mark(
                &mut canvas,
                &axis,
                ink,
                middle + BAR * (number as f64 - (series.len() - 1) as f64 / 2.0),
                value,
            );
        }
    }
    canvas.finish(bottom + 44.0, title)
}
