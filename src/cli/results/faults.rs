//! The first undetected faults as diffs, or the first real errors.

use std::io::{self, Write};

use crate::cli::prose::WIDTH;
use crate::report::change::around_difference;

use crate::report::table::{Table, row};
use crate::report::{diff, survivors};
use crate::store::{Judged, Oracle, Run};

/// However little room there is.
const FEWEST: usize = 2;
/// With `--verbose`.
const MOST: usize = 10;
const TESTS_NAMED: usize = 3;
/// Of the removed lines of a fault, and of the added ones, on one screen.
const LINES_SHOWN: usize = 2;
/// What a diff's margin and two ellipses leave of a line.
const CODE_WIDTH: usize = WIDTH - 6;

/// `room` is the number of lines to stay within, if there is a limit.
pub fn write(run: &Run, room: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    match run.oracle {
        Oracle::Seeded => undetected(run, room, out),
        Oracle::Errors => errors(run, room, out),
        Oracle::Imported => Ok(()),
    }
}

fn errors(run: &Run, room: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    if run.faults.is_empty() {
        return Ok(());
    }
    // The header and the last sentence take a line each.
    let shown = room.map_or(MOST, |room| room.saturating_sub(2).clamp(FEWEST, MOST));
    let rows = run.faults.iter().take(shown).map(|judged| {
        let place = judged.fault.place();
        row![
            judged.fault.id,
            place.original,
            place.to_string(),
            judged.verdict.revealing.len()
        ]
    });
    writeln!(out, "{}", Table::new("id, kind, place, tests", rows))?;
    match run.faults.len() {
        all if all <= shown => Ok(()),
        all => writeln!(out, "All {all} are in faults.csv."),
    }
}

fn undetected(run: &Run, room: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let (mut shown, mut used) = (0, 0);
    for (title, judged) in survivors::by_function(run).take(MOST) {
        let lines = lines(run, judged, room.is_some());
        used += lines.len() + title.iter().len();
        if shown >= FEWEST && room.is_some_and(|room| used >= room) {
            break;
        }
        title
            .iter()
            .try_for_each(|title| writeln!(out, "{title}"))?;
        writeln!(out, "{}", lines.join("\n  "))?;
        shown += 1;
    }
    match survivors::undetected(run).count() {
        all if all == shown => Ok(()),
        all => writeln!(
            out,
            "All {all} undetected faults are in survivors.diff, and in the report."
        ),
    }
}

/// A heading, and the diff.
fn lines(run: &Run, judged: &Judged, is_brief: bool) -> Vec<String> {
    let changed = diff::changed_lines(&judged.fault, &run.sources);
    let (named, changed) = if is_brief {
        (1, shortened(&changed))
    } else {
        (TESTS_NAMED, changed)
    };
    [vec![survivors::heading(run, judged, named)], changed].concat()
}

/// The first removed and added lines, each cut down to the part where it differs from its partner.
fn shortened(changed: &[String]) -> Vec<String> {
    let side = |sign| Vec::from_iter(changed.iter().filter_map(|line| line.strip_prefix(sign)));
    let sides = [side("- "), side("+ ")];
    let mut lines = Vec::new();
    for (own, sign) in ['-', '+'].into_iter().enumerate() {
        for at in 0..sides[own].len().min(LINES_SHOWN) {
            let pair = [0, 1].map(|side| sides[side].get(at).copied().unwrap_or_default());
            lines.push(format!(
                "{sign} {}",
                around_difference(pair, CODE_WIDTH)[own]
            ));
        }
    }
    if lines.len() < changed.len() {
        lines.push("…".to_owned());
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_so_that_its_change_shows() {
        let padding = "x".repeat(200);
        let changed = ["- {} a < b {}", "+ {} a > b {}"].map(|line| line.replace("{}", &padding));
        let lines = shortened(&changed);
        assert!(lines[0].contains("a < b") && lines[1].contains("a > b"));
        assert!(lines.iter().all(|line| line.chars().count() + 2 == WIDTH));
    }

    #[test]
    fn a_long_diff_keeps_the_start_of_each_side() {
        let changed = ["- a", "- b", "- c", "+ d"].map(str::to_owned);
        assert_eq!(shortened(&changed), ["- a", "- b", "+ d", "…"]);
    }
}
