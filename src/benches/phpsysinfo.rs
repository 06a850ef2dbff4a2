//! The output-uniqueness study on one of its own subjects, as Debian packages it.

use std::fs;

use crate::measure::Benchmark;
use crate::{Result, results};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples/phpsysinfo/.");

pub fn study(benchmark: &Benchmark) -> Result<bool> {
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

    let settings = fs::read_to_string(app.join("seed.toml"))?;
    let (unmasked, _) = settings
        .split_once("masks = [")
        .ok_or("the example has no masks")?;
    let mut set_aside = Vec::new();
    for (out, settings) in [("unmasked", unmasked), ("masked", &settings)] {
        fs::write(app.join("seed.toml"), settings)?;
        benchmark.seed(&app, out, "--faults errors")?;
        println!(
            "## {out}\n\n```text\n{}```\n",
            fs::read_to_string(folder.join(format!("{out}.log")))?
        );
        set_aside.push(
            results::summary(&folder.join(out))?["set_aside"]
                .as_array()
                .map_or(0, Vec::len),
        );
    }
    Ok(set_aside[0] > 0 && set_aside[1] == 0)
}
