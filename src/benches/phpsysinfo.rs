//! The output-uniqueness study on one of its own subjects, as Debian packages it: with its real errors,
//! and with generated faults. It is never run as root, or with any network but loopback.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{Benchmark, succeed};
use crate::{Result, is_chosen, results};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples/phpsysinfo/.");
/// Their checks keep it off the network.
const NEVER_SEEDED: [&str; 5] = [
    "read_config.php",
    "plugins/**",
    "includes/plugin/**",
    "includes/mb/**",
    "includes/ups/**",
];
const FAULTS: usize = 60;

pub fn study(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    let app = install(benchmark)?;
    let settings = fs::read_to_string(app.join("seed.toml"))?;
    let has_passed = !is_chosen("errors", only) || masks_are_needed(benchmark, &app, &settings)?;
    if is_chosen("generated", only) {
        // seed's own probes take the place of Xdebug.
        let settings = settings.replace("[coverage]\nlcov = \"test.info\"\n", "");
        fs::write(app.join("seed.toml"), settings)?;
        // To measure the processor's load, it sleeps for a second in most requests.
        let ini = fs::read_to_string(app.join("phpsysinfo.ini"))?;
        let ini = ini.replace("\nLOAD_BAR=\"compact\"", "\nLOAD_BAR=false");
        fs::write(app.join("phpsysinfo.ini"), ini)?;
        refuse_unsafe_sources(benchmark, &app)?;
        let flags = format!("--faults generated --count {FAULTS} --seed 1 --jobs 4 --verbose");
        run(benchmark, &app, "generated", &flags)?;
    }
    Ok(has_passed)
}

fn install(benchmark: &Benchmark) -> Result<PathBuf> {
    let folder = &benchmark.folder;
    duct::cmd!(
        "sh",
        "-c",
        "apt-get download phpsysinfo && dpkg -x phpsysinfo_*.deb package"
    )
    .dir(folder)
    .stdout_to_stderr()
    .run()?;
    let app = folder.join("package/usr/share/phpsysinfo");
    duct::cmd!("cp", "-R", EXAMPLE, &app).run()?;
    let reader = fs::read_to_string(app.join("read_config.php"))?;
    let installed = "'/etc/phpsysinfo/phpsysinfo.ini'";
    // With its own address for its name, it looks up no host. Plugins, sensors and UPS are all that could call outside.
    let own = fs::read_to_string(folder.join("package/etc/phpsysinfo/phpsysinfo.ini"))?
        .replace("\nUSE_VHOST=false", "\nUSE_VHOST=true");
    let quiet = [
        "USE_VHOST=true",
        "PLUGINS=false",
        "SENSOR_PROGRAM=false",
        "UPS_PROGRAM=false",
    ];
    if !reader.contains(installed)
        || !quiet
            .iter()
            .all(|wanted| own.lines().any(|line| line.trim() == *wanted))
    {
        return Err(
            "this phpsysinfo is set up in another way; check that it cannot call outside".into(),
        );
    }
    fs::write(app.join("phpsysinfo.ini"), own)?;
    fs::write(
        app.join("read_config.php"),
        reader.replace(installed, "__DIR__.'/phpsysinfo.ini'"),
    )?;

    if rustix::process::getuid().is_root() {
        duct::cmd!("chown", "-hR", "65534:65534", folder).run()?;
    }
    Ok(app)
}

fn confined_seed(benchmark: &Benchmark, app: &Path) -> Command {
    let mut command = Command::new("sh");
    command
        .arg(app.join("confined.sh"))
        .arg(&benchmark.seed)
        .current_dir(&benchmark.folder)
        .env("HOME", &benchmark.folder)
        .env("XDG_CACHE_HOME", benchmark.folder.join("cache"));
    command
}

fn run(benchmark: &Benchmark, app: &Path, out: &str, flags: &str) -> Result<()> {
    let mut seed = confined_seed(benchmark, app);
    seed.arg("--app").arg(app).args(["--out", out]);
    let cpu = benchmark.cpu(out, seed.args(flags.split(' ')))?;
    let printed = fs::read_to_string(benchmark.folder.join(format!("{out}.log")))?;
    println!("## {out}\n\n```text\n{printed}```\n\nIt took {cpu:.0} s of CPU.\n");
    Ok(())
}

/// Asked for every fault in those files and in one more, `seed` must list only the latter's.
fn refuse_unsafe_sources(benchmark: &Benchmark, app: &Path) -> Result<()> {
    const SAFE: &str = "xml.php";
    let mut list = confined_seed(benchmark, app);
    list.args("list --faults generated --count all --format csv --app".split(' '))
        .arg(app);
    for file in NEVER_SEEDED.into_iter().chain([SAFE]) {
        list.args(["--file", file]);
    }
    let plan = succeed(&mut list)?;
    let mut plan = csv::Reader::from_reader(plan.as_bytes());
    let column = plan.headers()?.iter().position(|name| name == "file");
    let column = column.ok_or("the plan names no files")?;
    for fault in plan.records() {
        let file = &fault?[column];
        if file != SAFE {
            return Err(format!("`sources` in seed.toml lets {file} be seeded").into());
        }
    }
    Ok(())
}

/// Whether some tests are flaky without the example's masks, and none with them.
fn masks_are_needed(benchmark: &Benchmark, app: &Path, settings: &str) -> Result<bool> {
    let (unmasked, _) = settings
        .split_once("masks = [")
        .ok_or("the example has no masks")?;
    let mut set_aside = Vec::new();
    for (out, settings) in [("unmasked", unmasked), ("masked", settings)] {
        fs::write(app.join("seed.toml"), settings)?;
        run(benchmark, app, out, "--faults errors")?;
        set_aside.push(
            results::summary(&benchmark.folder.join(out))?["set_aside"]
                .as_array()
                .map_or(0, Vec::len),
        );
    }
    Ok(set_aside[0] > 0 && set_aside[1] == 0)
}
