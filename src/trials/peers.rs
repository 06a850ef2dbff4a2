//! `seed` beside cargo-mutants and cargo-gamma, each from a cold cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{Cost, Workshop, measure, measure_with_set_up};
use crate::{Result, is_chosen, registry, results};

/// Each with how many mutants of cargo-mutants and of cargo-gamma are sampled, and `seed`'s count.
const CRATES: [(&str, &str, [usize; 2], &str); 5] = [
    ("strsim", "0.11.1", [20, 100], "all"),
    ("semver", "1.0.28", [20, 100], "all"),
    ("humantime", "2.4.0", [20, 100], "all"),
    ("xmlparser", "0.13.6", [20, 100], "all"),
    ("regex-syntax", "0.8.12", [5, 30], "200"),
];
const PEERS: [(&str, &str); 2] = [("cargo-mutants", "27.1.0"), ("cargo-gamma", "0.4.0")];

/// One tool on one crate. A sample stands for all the faults, with its set-up spread over them.
struct Measured {
    faults: usize,
    judged: usize,
    cost: Cost,
}

impl Measured {
    fn whole(&self) -> f64 {
        let set_up = self.cost.set_up.unwrap_or(self.cost.cpu);
        set_up + (self.cost.cpu - set_up) * self.faults as f64 / self.judged as f64
    }

    fn each(&self) -> f64 {
        self.whole() / self.faults as f64
    }

    fn row(&self, name: &str, tool: &str) {
        let (
            Cost {
                cpu,
                wall,
                memory,
                own_memory,
                set_up,
                ..
            },
            each,
        ) = (&self.cost, 1e3 * self.each());
        let (faults, judged, set_up) = (self.faults, self.judged, set_up.unwrap_or(*cpu));
        println!(
            "| {name} | {tool} | {faults} | {judged} | {set_up:.0} | {cpu:.0} | {wall:.0} | {memory} | {own_memory} | {:.0} | {each:.0} |",
            self.whole()
        );
    }
}

pub fn compare(workshop: &Workshop, only: &[String]) -> Result<bool> {
    let peers =
        std::env::var_os("PEERS").map_or_else(|| workshop.folder.join("peers"), PathBuf::from);
    for (name, version) in PEERS {
        duct::cmd!(
            "cargo",
            "install",
            "--quiet",
            "--locked",
            "--root",
            &peers,
            "--version",
            version,
            name
        )
        .run()?;
    }
    println!(
        "| Crate | Tool | Faults | Judged | Set-up s | CPU s | Wall s | MB | Own MB | Whole run s | ms a fault |\n|{}",
        "---|".repeat(11)
    );
    let mut ratios = Vec::new();
    for (name, version, samples, count) in CRATES
        .into_iter()
        .filter(|(name, ..)| is_chosen(name, only))
    {
        let root = registry::fetch(name, version, &workshop.folder)?;
        // cargo-gamma tests nothing in a crate of edition 2015, and downloads nothing.
        let manifest = fs::read_to_string(root.join("Cargo.toml"))?;
        if !manifest.contains("\nedition = ") {
            fs::write(
                root.join("Cargo.toml"),
                manifest.replace("[package]\n", "[package]\nedition = \"2018\"\n"),
            )?;
        }
        duct::cmd!("cargo", "fetch", "--quiet").dir(&root).run()?;
        let seed = |tool: &str, out: &str, flags: &str| -> Result<Measured> {
            let out = format!("{name}-{out}");
            let cost = workshop.seed(&root, &out, &format!("--count {count} {flags}"))?;
            let summary = results::summary(&workshop.folder.join(out))?;
            let [faults, judged] =
                ["population", "seeded"].map(|key| summary[key].as_u64().unwrap_or(0) as usize);
            // Our build grows with the faults in it, so a sample's set-up is not spread.
            Ok(Measured {
                faults: judged,
                judged,
                cost,
            })
            .inspect(|own| own.row(name, &format!("{tool} (of {faults})")))
        };
        let first = seed("seed, first kill", "first", "--first-kill")?;
        let repeat = workshop
            .seed(
                &root,
                &format!("{name}-first"),
                &format!("--count {count} --first-kill"),
            )?
            .cpu
            / first.cost.cpu;
        let mutants = peer(workshop, &peers, &root, 0, samples[0])?;
        mutants.row(name, PEERS[0].0);
        let bare = seed("seed, no doctests", "bare", "--first-kill --no-doctests")?;
        let gamma = peer(workshop, &peers, &root, 1, samples[1])
            .inspect_err(|why| eprintln!("{why}"))
            .ok();
        gamma.iter().for_each(|gamma| gamma.row(name, PEERS[1].0));
        let matrix = (count == "all")
            .then(|| seed("seed, full matrix", "matrix", ""))
            .transpose()?;
        let mut test = Command::new("cargo");
        let log = fs::File::create(workshop.folder.join(format!("{name}-test.log")))?;
        test.args(["test", "--target-dir"])
            .arg(workshop.folder.join(format!("{name}-target")))
            .current_dir(&root);
        let twenty = workshop
            .seed(&root, &format!("{name}-twenty"), "--count 20")?
            .cpu
            / measure(test.stdout(log.try_clone()?).stderr(log))?.cpu;
        let shown = |ratio: Option<f64>| ratio.map_or("–".into(), |ratio| format!("{ratio:.1}"));
        let against = [
            Some(mutants.each() / first.each()),
            gamma.map(|gamma| gamma.each() / bare.each()),
            matrix.map(|matrix| mutants.each() / matrix.each()),
        ];
        let row = format!(
            "| {name} {version} | {} | {twenty:.1} | {repeat:.3} |",
            against.map(shown).join(" | ")
        );
        eprintln!("{row}");
        ratios.push((mutants.each() / first.each(), row));
    }
    println!(
        "\n| Crate | Against cargo-mutants | Against cargo-gamma | Full matrix against cargo-mutants | `--count 20` in `cargo test`s | Repeat |\n|{}",
        "---|".repeat(6)
    );
    ratios.iter().for_each(|(_, row)| println!("{row}"));
    println!(
        "| Geometric mean | {:.1} | | | | |",
        (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
    );
    Ok(true)
}

/// Runs about `sample` mutants of the peer with this number, evenly spread, on a copy of the crate.
fn peer(
    workshop: &Workshop,
    peers: &Path,
    original: &Path,
    number: usize,
    sample: usize,
) -> Result<Measured> {
    let (tool, is_gamma) = (PEERS[number].0, number == 1);
    let root = PathBuf::from(format!("{}-{tool}", original.display()));
    duct::cmd!("cp", "-R", original, &root).run()?;
    let command = |words: &str| {
        let mut command = Command::new(peers.join("bin").join(tool));
        command
            .arg(&tool["cargo-".len()..])
            .args(words.split(' '))
            .current_dir(&root)
            .env("XDG_CACHE_HOME", workshop.folder.join("cache"));
        command
    };
    let count = |words: String| {
        Ok::<_, std::io::Error>(
            String::from_utf8_lossy(&command(&words).output()?.stdout)
                .lines()
                .count(),
        )
    };
    let (list, run) = if is_gamma {
        ("list mutants", "run --jobs 2 --no-relaunch")
    } else {
        ("--list", "--jobs 1")
    };
    let faults = count(list.to_owned())?;
    let shard = match is_gamma {
        true => format!("--shard-count {} --shard-index 0", faults.div_ceil(sample)),
        false => format!(
            "--shard 0/{} --sharding round-robin",
            faults.div_ceil(sample)
        ),
    };
    let has_begun = |processes: &[String]| match is_gamma {
        true => processes.iter().any(|process| {
            let variables = String::from_utf8_lossy(
                &fs::read(format!("/proc/{process}/environ")).unwrap_or_default(),
            )
            .into_owned();
            variables.split('\0').any(|variable| {
                variable
                    .strip_prefix("GAMMA_ACTIVE=")
                    .is_some_and(|mutant| !["", "0"].contains(&mutant))
            })
        }),
        false => root.join("mutants.out/outcomes.json").exists(),
    };
    let (judged, log) = (
        count(format!("{list} {shard}"))?,
        fs::File::create(root.with_added_extension("log"))?,
    );
    let cost = measure_with_set_up(
        command(&format!("{run} {shard}"))
            .stdout(log.try_clone()?)
            .stderr(log),
        &has_begun,
    )?;
    // cargo-mutants exits with 2 for missed mutants, and 3 for timeouts.
    match cost.code == Some(0) || (!is_gamma && matches!(cost.code, Some(2 | 3))) {
        true => Ok(Measured {
            faults,
            judged,
            cost,
        }),
        false => Err(format!("{tool} failed; see {}.log", root.display()).into()),
    }
}
