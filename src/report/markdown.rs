//! `summary.md`: the score and the first undetected faults, short enough for a pull request.

use std::io::{self, Write};

use itertools::Itertools;

use super::{change, score, survivors};
use crate::analysis::Analysis;
use crate::store::{Judged, Run};

const FAULTS_SHOWN: usize = 10;

pub fn write(run: &Run, analysis: &Analysis, to: &mut dyn Write) -> io::Result<()> {
    writeln!(to, "### seed: {}\n", code(&run.title()))?;
    let Some(score) = analysis.score else {
        let why = score::remarks(run).next().filter(|_| run.part.is_some());
        return writeln!(
            to,
            "{}",
            why.as_deref().unwrap_or("There is no fault to seed.")
        );
    };
    writeln!(to, "**{}**", score::line(run, score))?;
    score::remarks(run).try_for_each(|remark| writeln!(to, "\n{remark}"))?;
    let open = Vec::from_iter(survivors::undetected(run).filter(|own| run.is_open(own)));
    if !open.is_empty() {
        writeln!(
            to,
            "\n| Fault | Where | Change | Status |\n|---|---|---|---|"
        )?;
    }
    for Judged { fault, verdict } in open.iter().take(FAULTS_SHOWN) {
        let place = fault.place();
        let cells = [
            fault.id.clone(),
            format!("{}:{}", place.file, place.line),
            change::on_one_line(&place.original, &place.edit.replacement),
        ];
        // Even within code, a bar would end the cell.
        let mut cells = cells.iter().map(|own| code(own).replace('|', "\\|"));
        writeln!(to, "| {} | {} |", cells.join(" | "), verdict.status)?;
    }
    match open.len().saturating_sub(FAULTS_SHOWN) {
        0 => Ok(()),
        more => writeln!(
            to,
            "\n{more} more are in `survivors.diff` and `report.html`."
        ),
    }
}

/// A code span, in which no markup or mention takes effect.
fn code(text: &str) -> String {
    let longest = text.split(|sign| sign != '`').map(str::len).max();
    let (fence, gap) = match longest.unwrap_or_default() {
        0 => ("`".to_owned(), ""),
        ticks => ("`".repeat(ticks + 1), " "),
    };
    format!(
        "{fence}{gap}{}{gap}{fence}",
        text.split_whitespace().join(" ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_cannot_end_its_span_or_its_line() {
        assert_eq!(code("@all <b>"), "`@all <b>`");
        assert_eq!(code("a``\n# b"), "``` a`` # b ```");
    }
}
