//! `seed analyze` on a made-up pool as large as Schoolmate's in Alshahwan and Harman (2014), and on
//! one ten times that, against only tokenising the pages.

#[allow(dead_code)]
#[path = "../suites/uniqueness/markup.rs"]
mod markup;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::time::{ClockId, clock_gettime};

use crate::Result;
use crate::measure::{Benchmark, measure};

const TESTS: usize = 72_674;
const FAULTS: usize = 201;
const PAGE_BYTES: usize = 7_000;
const DISTINCT_PAGES: usize = 1_982;
const PATHS: usize = 333;
const BRANCHES: usize = 570;
const STATEMENTS: usize = 2_973;

pub fn compare(benchmark: &Benchmark) -> Result<bool> {
    println!(
        "| Tests | Distinct pages | Tokenising | `seed analyze` | Ratio | Against the first row | MB |\n|---|---|---|---|---|---|---|"
    );
    let mut first = None;
    for (tests, distinct) in [
        (TESTS, DISTINCT_PAGES),
        (10 * TESTS, 10 * DISTINCT_PAGES),
        (TESTS, TESTS),
    ] {
        let folder = tempfile::tempdir_in(&benchmark.folder)?;
        let tokenising = write_pool(folder.path(), tests, distinct)?.as_secs_f64();
        let mut analyze = Command::new(&benchmark.seed);
        analyze.args(
            "analyze --matrix matrix.csv --outputs outputs.csv --coverage coverage.csv --out out"
                .split(' '),
        );
        let cost = measure(analyze.current_dir(&folder).stdout(Stdio::null()))?;
        if cost.code != Some(0) || fs::metadata(folder.path().join("out/correlations.csv")).is_err()
        {
            return Ok(false);
        }
        let (cpu, against_first) = (cost.cpu, cost.cpu / *first.get_or_insert(cost.cpu));
        println!(
            "| {tests} | {distinct} | {tokenising:.1} s | {cpu:.1} s | {:.2} | {against_first:.1} | {} |",
            cpu / tokenising,
            cost.memory
        );
    }
    Ok(true)
}

/// Returns the CPU that tokenising the pages took.
pub fn write_pool(folder: &Path, tests: usize, distinct: usize) -> Result<Duration> {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut some_of = |count: usize| (0..count).filter(|_| rng.random_ratio(1, 4)).join(" ");
    let covered: Vec<String> = (0..PATHS)
        .map(|path| format!("{},{},{path}", some_of(STATEMENTS), some_of(BRANCHES)))
        .collect();
    let create = |name| File::create(folder.join(name)).map(BufWriter::new);
    let (mut matrix, mut outputs, mut coverage) = (
        create("matrix.csv")?,
        create("outputs.csv")?,
        create("coverage.csv")?,
    );
    writeln!(
        matrix,
        "test,{}",
        (0..FAULTS).map(|fault| format!("f{fault}")).join(",")
    )?;
    writeln!(outputs, "test,output")?;
    writeln!(coverage, "test,statement,branch,path")?;
    let cpu = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime));
    let mut tokenising = Duration::ZERO;
    for test in 0..tests {
        let (number, page) = (test % distinct, page(test % distinct));
        let before = cpu()?;
        markup::tokenize(page.as_bytes(), |token| _ = std::hint::black_box(token));
        tokenising += cpu()? - before;
        let cell = |fault| {
            if (number + fault) % 50 == 0 || rng.random_ratio(1, 500) {
                ",1"
            } else {
                ",0"
            }
        };
        writeln!(
            matrix,
            "t{test}{}",
            String::from_iter((0..FAULTS).map(cell))
        )?;
        writeln!(outputs, "t{test},\"{}\"", page.replace('"', "\"\""))?;
        writeln!(coverage, "t{test},{}", covered[number % PATHS])?;
    }
    [matrix, outputs, coverage]
        .iter_mut()
        .try_for_each(Write::flush)?;
    Ok(tokenising)
}

pub fn page(number: usize) -> String {
    let mut page = format!(
        "<html><body><form method=\"post\"><input type=\"hidden\" name=\"id\" value=\"{}\"><table>\n",
        number / 2
    );
    for row in 0.. {
        if page.len() + 90 * (number % 3) > PAGE_BYTES {
            break;
        }
        page += &format!(
            "<tr class=\"row\"><td><a href=\"/course?id={row}\">Course {row} &amp; its lab</a></td><td>{} seats are left</td></tr>\n",
            (number + row) % 97
        );
    }
    page + &format!("</table></form><p>Request {number}</p></body></html>")
}
