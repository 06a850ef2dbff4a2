//! The CSV files. Their columns are a promise to users' scripts.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::analysis::{Analysis, Minimal};
use crate::fault::Fault;
use crate::store::{Pool, Run, Verdict};

const PLAN_COLUMNS: [&str; 7] = [
    "id",
    "class",
    "file",
    "line",
    "column",
    "original",
    "replacement",
];

pub struct Sheet<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> Sheet<'a> {
    pub fn new(
        to: &'a mut dyn Write,
        header: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<Sheet<'a>> {
        let mut sheet = Sheet(csv::Writer::from_writer(to));
        sheet.row(header)?;
        Ok(sheet)
    }

    fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        for cell in cells {
            self.0
                .write_field(as_text(cell.as_ref()).as_bytes())
                .map_err(into_io)?;
        }
        self.0.write_record(None::<&[u8]>).map_err(into_io)
    }

    pub fn rows<R: IntoIterator<Item = impl AsRef<str>>>(
        mut self,
        rows: impl IntoIterator<Item = R>,
    ) -> io::Result<()> {
        rows.into_iter().try_for_each(|row| self.row(row))?;
        self.0.flush()
    }
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A spreadsheet would run a cell that opens like a formula, so such a cell gets an apostrophe
/// first. So does one that has only apostrophes before that, which keeps the rule reversible.
fn as_text(cell: &str) -> Cow<'_, str> {
    let rest = cell.trim_start_matches('\'');
    let is_number = rest.parse::<f64>().is_ok_and(f64::is_finite);
    match rest.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_number {
        true => format!("'{cell}").into(),
        false => cell.into(),
    }
}

fn planned(fault: &Fault) -> Vec<String> {
    let place = fault.place();
    vec![
        fault.id.clone(),
        fault
            .class
            .map(|class| class.number().to_string())
            .unwrap_or_default(),
        place.file.clone(),
        place.line.to_string(),
        place.column.to_string(),
        place.original.clone(),
        place.edit.replacement.clone(),
    ]
}

pub fn plan(faults: &[Fault], to: &mut dyn Write) -> io::Result<()> {
    Sheet::new(to, PLAN_COLUMNS)?.rows(faults.iter().map(planned))
}

/// Every way in which some test revealed the fault: `failure+hang`.
pub fn how(verdict: &Verdict) -> String {
    verdict
        .how
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("+")
}

pub fn faults(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let header = PLAN_COLUMNS
        .into_iter()
        .chain(["status", "how", "revealing_tests"]);
    Sheet::new(to, header)?.rows(run.faults.iter().map(|judged| {
        let verdict = &judged.verdict;
        let revealing = run
            .revealing_count(verdict)
            .map(|count| count.to_string())
            .unwrap_or_default();
        planned(&judged.fault).into_iter().chain([
            verdict.status.to_string(),
            how(verdict),
            revealing,
        ])
    }))
}

pub fn classes(analysis: &Analysis, to: &mut dyn Write) -> io::Result<()> {
    let header = [
        "class",
        "name",
        "opportunities",
        "due",
        "seeded",
        "detected",
    ];
    Sheet::new(to, header)?.rows(analysis.classes.iter().map(|tally| {
        [
            tally
                .class
                .map(|class| class.number().to_string())
                .unwrap_or_default(),
            tally.name.to_owned(),
            tally.opportunities.to_string(),
            format!("{:.4}", tally.due),
            tally.seeded.to_string(),
            tally.detected.to_string(),
        ]
    }))
}

fn or_empty(count: Option<usize>) -> String {
    count.map(|count| count.to_string()).unwrap_or_default()
}

pub fn suites(analysis: &Analysis, to: &mut dyn Write) -> io::Result<()> {
    let header = [
        "suite",
        "tests",
        "reduction",
        "found",
        "expected",
        "consistent",
        "inconsistent",
        "random",
        "repeats",
        "fewest",
        "most",
    ];
    Sheet::new(to, header)?.rows(analysis.suites.iter().map(|suite| {
        let repeats = suite
            .repeats
            .map(|r| [r.suites, r.fewest, r.most].map(|count| count.to_string()));
        let always = [
            suite.suite.clone(),
            suite.tests.to_string(),
            suite
                .reduction
                .map(|reduction| format!("{reduction:.2}"))
                .unwrap_or_default(),
            suite.found.to_string(),
            format!("{:.4}", suite.expected),
            or_empty(suite.consistent),
            or_empty(suite.inconsistent),
            format!("{:.4}", suite.random),
        ];
        always.into_iter().chain(repeats.unwrap_or_default())
    }))
}

/// Units that share a parameter's name share its column.
pub fn tests(
    pool: &Pool,
    chosen: impl Iterator<Item = usize>,
    to: &mut dyn Write,
) -> io::Result<()> {
    let mut columns: Vec<&str> = Vec::new();
    for parameter in pool.units.iter().flat_map(|unit| &unit.frames.parameters) {
        if !columns.contains(&parameter.name.as_str()) {
            columns.push(&parameter.name);
        }
    }
    // Readers find columns by name, so a parameter must not take one of ours.
    let heading = |name: &&str| {
        if ["test", "unit"].contains(name) {
            format!("{name} (parameter)")
        } else {
            name.to_string()
        }
    };
    let header = ["test".to_owned(), "unit".to_owned()]
        .into_iter()
        .chain(columns.iter().map(heading));
    Sheet::new(to, header)?.rows(chosen.map(|test| {
        let values = pool.values(test);
        let value = move |column: &&str| {
            values
                .iter()
                .find(|(name, _)| name == column)
                .map_or("", |(_, value)| *value)
        };
        [pool.tests[test].name.as_str(), &pool.tests[test].unit]
            .into_iter()
            .chain(columns.iter().map(value))
    }))
}

pub fn redundancy(run: &Run, minimal: &Minimal, to: &mut dyn Write) -> io::Result<()> {
    let mut counts = vec![[0usize; 2]; run.pool.tests.len()];
    for revealing in run.faults.iter().map(|judged| &judged.verdict.revealing) {
        let is_alone = usize::from(revealing.len() == 1);
        for test in revealing.iter() {
            counts[test] = [counts[test][0] + 1, counts[test][1] + is_alone];
        }
    }
    let rows =
        run.pool
            .tests
            .iter()
            .zip(counts)
            .enumerate()
            .map(|(at, (test, [detects, alone]))| {
                let role = match minimal.tests.contains(at) {
                    true if alone > 0 => "essential",
                    true => "kept",
                    false => "redundant",
                };
                [
                    test.name.clone(),
                    test.unit.clone(),
                    detects.to_string(),
                    alone.to_string(),
                    role.to_owned(),
                ]
            });
    Sheet::new(to, ["test", "unit", "detects", "detects_alone", "role"])?.rows(rows)
}

pub fn matrix(run: &Run, to: &mut dyn Write) -> io::Result<()> {
    let header =
        std::iter::once("test").chain(run.faults.iter().map(|judged| judged.fault.id.as_str()));
    let mut sheet = Sheet::new(to, header)?;
    for (position, test) in run.pool.tests.iter().enumerate() {
        sheet
            .0
            .write_field(as_text(&test.name).as_bytes())
            .map_err(into_io)?;
        let cells = run.faults.iter().map(|judged| {
            if judged.verdict.revealing.contains(position) {
                "1"
            } else {
                "0"
            }
        });
        sheet.0.write_record(cells).map_err(into_io)?;
    }
    sheet.0.flush()
}

#[cfg(test)]
mod tests {
    use super::as_text;

    #[test]
    fn formulas_become_text_and_negative_numbers_stay_numbers() {
        let cells = [
            "=1+1", "-x", "@a", "'=b", "-inf", "-8", "-2.5e3", "'a'", "y = x",
        ];
        let written = [
            "'=1+1", "'-x", "'@a", "''=b", "'-inf", "-8", "-2.5e3", "'a'", "y = x",
        ];
        assert_eq!(cells.map(as_text), written);
    }
}
