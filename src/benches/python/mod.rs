//! `seed` on published Python projects: its verdicts beside `patch` and plain pytest, and its cost
//! beside mutmut and cosmic-ray.

mod peers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;

use crate::measure::{Benchmark, Each, mean_ratio, measure, succeed};
use crate::{Result, is_chosen, results};

/// Each with its version, and the folder of its package.
const PROJECTS: [(&str, &str, &str); 5] = [
    ("inflection", "0.5.1", "inflection"),
    ("isodate", "0.7.2", "src/isodate"),
    ("cachetools", "8.0.0", "src/cachetools"),
    ("schema", "0.7.8", "schema"),
    ("parse", "1.22.4", "parse"),
];
const PACKAGES: &str = "pytest==9.* pytest-cov mock mutmut==3.10.* cosmic-ray==8.9.*";
const VERDICTS_EACH: usize = 60;
const AT_IMPORT_EACH: usize = 20;

/// One environment for every tool, and one project in it.
struct Project<'a> {
    benchmark: &'a Benchmark,
    name: String,
    package: &'a str,
    /// As it was published. Every tool gets a copy.
    folder: PathBuf,
}

/// The name and folder of each chosen project. Their environment is `env`.
pub fn folders(benchmark: &Benchmark, only: &[String]) -> Result<Vec<(String, PathBuf)>> {
    Ok(projects(benchmark, only)?
        .into_iter()
        .map(|own| (own.name, own.folder))
        .collect())
}

fn projects<'a>(benchmark: &'a Benchmark, only: &[String]) -> Result<Vec<Project<'a>>> {
    let in_folder = |program: &Path, words: &str| {
        succeed(
            Command::new(program)
                .args(words.split(' '))
                .current_dir(&benchmark.folder),
        )
    };
    let pip = benchmark.folder.join("env/bin/pip");
    in_folder("python3".as_ref(), "-m venv env")?;
    in_folder(&pip, &format!("install {PACKAGES}"))?;
    let chosen = PROJECTS.iter().filter(|(name, ..)| is_chosen(name, only));
    let fetch = |&(name, version, package): &(&str, &str, &'a str)| {
        in_folder(
            &pip,
            &format!("download --no-deps --no-binary {name} {name}=={version}"),
        )?;
        let name = format!("{name}-{version}");
        in_folder("tar".as_ref(), &format!("xf {name}.tar.gz"))?;
        let folder = benchmark.folder.join(&name);
        Ok(Project {
            benchmark,
            name,
            package,
            folder,
        })
    };
    chosen.map(fetch).collect()
}

impl Project<'_> {
    fn copy(&self, name: &str) -> Result<PathBuf> {
        self.benchmark
            .copy(&self.folder, &format!("{}-{name}", self.name))
    }

    /// A program of the environment, in a copy of the project.
    fn command(&self, words: &str, copy: &Path) -> Command {
        let (programs, mut words) = (self.benchmark.folder.join("env/bin"), words.split(' '));
        let path = format!(
            "{}:{}",
            programs.display(),
            std::env::var("PATH").unwrap_or_default()
        );
        let mut command = Command::new(words.next().unwrap_or_default());
        command
            .args(words)
            .current_dir(copy)
            .env("PATH", path)
            .env("PYTHONPATH", "src:.");
        // A `.pyc` would hide an edit that keeps a file's size, within one second.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    fn seed(&self, run: &str, flags: &str) -> Result<(Vec<results::Fault>, f64)> {
        let out = format!("{}-{run}", self.name);
        let cost = self.benchmark.seed(
            &self.folder,
            &out,
            &format!("--python env --seed 1 {flags}"),
        )?;
        Ok((results::faults(&self.benchmark.folder.join(out))?, cost.cpu))
    }

    fn cost_of_seed(&self, run: &str, flags: &str) -> Result<Each> {
        let (faults, cpu) = self.seed(run, flags)?;
        Ok(Each::new(results::reached(&faults), cpu))
    }

    fn fails_with(&self, patch: Option<&Path>) -> Result<bool> {
        let copy = self.copy("patched")?;
        if let Some(patch) = patch {
            succeed(self.command("patch -p1 --fuzz=0 -i", &copy).arg(patch))?;
        }
        let mut pytest = self.command(
            "timeout -s KILL 30 prlimit --as=4000000000 pytest -x -q",
            &copy,
        );
        let cost = measure(pytest.stdout(Stdio::null()).stderr(Stdio::null()))?;
        Ok(cost.code != Some(0))
    }
}

pub fn check_verdicts(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    results::print_verdicts_header("pytest");
    let mut are_equal = true;
    for project in projects(benchmark, only)? {
        if project.fails_with(None)? {
            return Err(format!("the tests of {} fail with no fault", project.name).into());
        }
        let (faults, _) = project.seed("verdicts", &format!("--count {VERDICTS_EACH}"))?;
        let (patch, mut differing) = (benchmark.folder.join("fault.diff"), Vec::new());
        for fault in &faults {
            let mut show = Command::new(&benchmark.seed);
            show.args(["show", &format!("{}-verdicts", project.name), &fault.id]);
            fs::write(&patch, succeed(show.current_dir(&benchmark.folder))?)?;
            if project.fails_with(Some(&patch))? != (fault.status == "detected") {
                differing.push(format!("{} ({})", fault.id, fault.status));
            }
        }
        results::print_verdicts(&project.name, &faults, &differing);
        are_equal &= differing.is_empty();
    }
    Ok(are_equal)
}

pub fn compare(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    if !PROJECTS.iter().any(|(name, ..)| is_chosen(name, only)) {
        return Ok(true);
    }
    println!("CPU ms a fault, with the number of faults.\n");
    println!(
        "| Project | seed, first kill | seed, full matrix | mutmut | cosmic-ray | seed, at import |\n|---|---|---|---|---|---|"
    );
    let mut rows = Vec::new();
    for project in projects(benchmark, only)? {
        let [at_import, later] =
            ["import", "later"].map(|part| format!("{}-{part}.diff", project.name));
        let mut split = project.command("python -c", &project.copy("split")?);
        split.args([include_str!("lines.py"), project.package]);
        succeed(split.args([&at_import, &later].map(|file| benchmark.folder.join(file))))?;
        let row = [
            project.cost_of_seed(
                "first-kill",
                &format!("--count all --first-kill --in-diff {later}"),
            )?,
            project.cost_of_seed("matrix", &format!("--count all --in-diff {later}"))?,
            peers::mutmut(&project)?,
            peers::cosmic_ray(&project)?,
            project.cost_of_seed(
                "import",
                &format!("--count {AT_IMPORT_EACH} --first-kill --in-diff {at_import}"),
            )?,
        ];
        let cells = row.iter().map(Each::cell).join(" | ");
        println!("| {} | {cells} |", project.name);
        rows.push(row);
    }
    let ratio = |above, below| mean_ratio(&rows, above, below);
    println!(
        "\nGeometric means: mutmut takes {:.1} times the CPU of seed's first kill and {:.1} times that of its full matrix; cosmic-ray takes {:.1} times that of the first kill.",
        ratio(2, 0),
        ratio(2, 1),
        ratio(3, 0)
    );
    Ok(true)
}
