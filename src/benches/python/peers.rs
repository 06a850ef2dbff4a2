//! What mutmut and cosmic-ray take for each of their own mutants.

use std::fs;
use std::process::Command;

use super::Project;
use crate::Result;
use crate::measure::{Each, succeed};

/// How many of cosmic-ray's mutants stand for all of them.
const SAMPLE: usize = 20;
/// As `seed` does, the peers leave out the coverage that a project's `addopts` asks for.
const NO_COVERAGE: &str = "--no-cov";

impl Project<'_> {
    fn cpu(&self, tool: &str, command: &mut Command) -> Result<f64> {
        self.benchmark
            .cpu(&format!("{}-{tool}", self.name), command)
    }
}

pub fn mutmut(project: &Project) -> Result<Each> {
    let copy = project.copy("mutmut")?;
    let beside = fs::read_dir(&copy)?
        .flatten()
        .map(|entry| entry.file_name());
    let beside = beside.filter_map(|name| name.into_string().ok());
    let needed = Vec::from_iter(beside.filter(|name| {
        name.starts_with("test_") || name.starts_with("README") || name.starts_with("LICENSE")
    }));
    let settings = format!(
        "\n[mutmut]\nsource_paths={}\npytest_add_cli_args={NO_COVERAGE}\nalso_copy=\n    {}\n",
        project.package,
        needed.join("\n    ")
    );
    fs::write(
        copy.join("setup.cfg"),
        fs::read_to_string(copy.join("setup.cfg"))? + &settings,
    )?;
    let mut run = project.command("mutmut run", &copy);
    // It keeps its mutants apart by name, so it may cache their bytecode.
    let cpu = project.cpu(
        "mutmut",
        run.env_remove("PYTHONDONTWRITEBYTECODE")
            .env_remove("PYTHONPATH"),
    )?;
    let results = succeed(&mut project.command("mutmut results --all true", &copy))?;
    let is_run = |line: &&str| {
        line.contains("__mutmut_") && !line.ends_with("no tests") && !line.ends_with("not checked")
    };
    let faults = results.lines().filter(is_run).count();
    Ok(Each::new(faults, cpu))
}

pub fn cosmic_ray(project: &Project) -> Result<Each> {
    let copy = project.copy("cosmic-ray")?;
    let settings = format!(
        "[cosmic-ray]\nmodule-path = {:?}\ntimeout = 10.0\nexcluded-modules = []\ntest-command = \"pytest -x -q {NO_COVERAGE}\"\n[cosmic-ray.distributor]\nname = \"local\"\n",
        project.package
    );
    fs::write(copy.join("cr.toml"), settings)?;
    let run = |words: &str| project.cpu("cosmic-ray", &mut project.command(words, &copy));
    let set_up = run("cosmic-ray init cr.toml cr.sqlite")?;
    let mut sample = project.command("python -c", &copy);
    sample.args([include_str!("sample.py"), "cr.sqlite", &SAMPLE.to_string()]);
    let all: f64 = succeed(&mut sample)?.trim().parse()?;
    // A second `exec` has no mutant left, so it shows what the first spent on starting.
    let [work, start] = [
        run("cosmic-ray exec cr.toml cr.sqlite")?,
        run("cosmic-ray exec cr.toml cr.sqlite")?,
    ];
    Ok(Each {
        faults: SAMPLE,
        seconds: (set_up + start) / all + (work - start) / SAMPLE as f64,
    })
}
