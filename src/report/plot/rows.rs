//! Plots with a named row for each thing: bars and boxes.

use itertools::Itertools;

use super::legend::{self, Mark};
use super::{Axis, Canvas, Ink, LINE, WIDTH, kind_of, width_of};
use crate::analysis::stats::Spread;

const LONGEST_NAME: usize = 26;
const BAR: f64 = 12.0;
const INKS: [Ink; 3] = [Ink::Blue, Ink::Orange, Ink::Green];
/// The least span of an axis of correlations.
const LEAST_SPAN: f64 = 0.1;

/// A row's name, and its values with their colours.
type Row<T> = (String, Vec<(T, Ink)>);

/// Each row has a value for each of the series.
pub fn bars(title: &str, series: &[&str], rows: &[(String, Vec<f64>)]) -> String {
    draw_bars(title, &legend_of(series), &by_series(rows))
}

/// A bar for each suite, in the colour of its kind. A row is a suite, its label and its value.
pub fn suite_bars(title: &str, rows: &[(&str, String, f64)]) -> String {
    let legend = legend::kinds(rows.iter().map(|(suite, ..)| *suite), Mark::Square);
    let rows = rows
        .iter()
        .map(|(suite, label, value)| (label.clone(), vec![(*value, kind_of(suite).0)]));
    draw_bars(title, &legend, &rows.collect_vec())
}

fn draw_bars(title: &str, legend: &[(Mark, &str)], rows: &[Row<f64>]) -> String {
    let axis = Axis::from_zero(values(rows), places(rows));
    draw(title, legend, rows, &axis, |canvas, ink, y, value| {
        let [start, end] = [0.0, value].map(|value| axis.place(value));
        canvas.rectangle(ink, [start, y - BAR / 2.0], [end - start, BAR - 1.0]);
        let label = (value * 10.0).round() / 10.0;
        canvas.text([end + 4.0, y], "start", "faint", &label.to_string());
    })
}

/// Box plots of correlations.
pub fn boxes(title: &str, series: &[&str], rows: &[(String, Vec<Option<Spread>>)]) -> String {
    let rows = by_series(rows);
    let ends = values(&rows).flatten().flat_map(|spread| spread.quartiles);
    let axis = Axis::around(ends, LEAST_SPAN, places(&rows));
    let mut legend = Vec::from_iter(
        INKS.map(Mark::Square)
            .into_iter()
            .zip(series.iter().copied()),
    );
    legend.extend([(Mark::Median, "median"), (Mark::Whiskers, "least to most")]);
    draw(title, &legend, &rows, &axis, |canvas, ink, y, spread| {
        if let Some([least, lower, median, upper, most]) =
            spread.map(|spread| spread.quartiles.map(|value| axis.place(value)))
        {
            canvas.line("line", [[least, y], [most, y]]);
            canvas.rectangle(ink, [lower - 1.5, y - 4.0], [upper - lower + 3.0, 8.0]);
            canvas.line("line", [[median, y - BAR / 2.0], [median, y + BAR / 2.0]]);
        }
    })
}

/// A single series of bars is named by the axis.
fn legend_of<'a>(series: &[&'a str]) -> Vec<(Mark, &'a str)> {
    let entries = INKS
        .map(Mark::Square)
        .into_iter()
        .zip(series.iter().copied());
    entries.filter(|_| series.len() > 1).collect()
}

fn by_series<T: Copy>(rows: &[(String, Vec<T>)]) -> Vec<Row<T>> {
    let inked = |values: &[T]| values.iter().copied().zip(INKS).collect();
    rows.iter()
        .map(|(name, values)| (name.clone(), inked(values)))
        .collect()
}

fn values<T: Copy>(rows: &[Row<T>]) -> impl Iterator<Item = T> {
    rows.iter()
        .flat_map(|(_, values)| values)
        .map(|(value, _)| *value)
}

fn shortened(name: &str) -> String {
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}

/// The stretch between the rows' names and the room for a bar's value.
fn places<T>(rows: &[Row<T>]) -> [f64; 2] {
    let widths = rows.iter().map(|(name, _)| width_of(&shortened(name)));
    [widths.fold(0.0, f64::max) + 18.0, WIDTH - 56.0]
}

fn draw<T: Copy>(
    title: &str,
    legend: &[(Mark, &str)],
    rows: &[Row<T>],
    axis: &Axis,
    mark: impl Fn(&mut Canvas, Ink, f64, T),
) -> String {
    let series = rows.first().map_or(1, |(_, values)| values.len());
    let (mut canvas, step) = (Canvas::default(), LINE.max(BAR * series as f64) + 7.0);
    let top = canvas.legend(legend);
    let bottom = top + step * rows.len() as f64;
    canvas.horizontal_axis(axis, [top, bottom], title);
    for (at, (name, values)) in rows.iter().enumerate() {
        let middle = top + step * (at as f64 + 0.5);
        canvas.text([axis.places[0] - 8.0, middle], "end", "", &shortened(name));
        for (number, &(value, ink)) in values.iter().enumerate() {
            let offset = number as f64 - (series - 1) as f64 / 2.0;
            mark(&mut canvas, ink, middle + BAR * offset, value);
        }
    }
    canvas.finish(bottom + 44.0, title)
}
