//! `seed` beside cargo-mutants and cargo-gamma, each from a cold cache.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use itertools::Itertools;
use regex::Regex;

use crate::measure::{Benchmark, Cost, STEPS, Stage, measure, measure_with_set_up};
use crate::{Result, is_chosen, registry, results};

/// Each with how many mutants of cargo-mutants and of cargo-gamma are sampled.
pub const CRATES: [(&str, &str, [usize; 2]); 5] = [
    ("strsim", "0.11.1", [20, 100]),
    ("semver", "1.0.28", [20, 100]),
    ("humantime", "2.4.0", [20, 100]),
    ("xmlparser", "0.13.6", [20, 100]),
    ("regex-syntax", "0.8.12", [10, 40]),
];
/// Nothing was tuned on these.
pub const SMALL_CRATES: [(&str, &str, [usize; 2]); 3] = [
    ("shlex", "1.3.0", [20, 100]),
    ("adler2", "2.0.1", [20, 100]),
    ("version-compare", "0.2.0", [20, 100]),
];
pub const FIRST_KILL: &str = "--count all --first-kill";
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

pub fn compare(benchmark: &Benchmark, only: &[String]) -> Result<bool> {
    let peers =
        std::env::var_os("PEERS").map_or_else(|| benchmark.folder.join("peers"), PathBuf::from);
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
    for (name, version, samples) in CRATES
        .into_iter()
        .chain(SMALL_CRATES)
        .filter(|(name, ..)| is_chosen(name, only))
    {
        let root = registry::fetch(name, version, &benchmark.folder)?;
        // cargo-gamma tests nothing in a crate of edition 2015, and downloads nothing.
        let manifest = fs::read_to_string(root.join("Cargo.toml"))?;
        if !manifest.contains("\nedition = ") {
            fs::write(
                root.join("Cargo.toml"),
                manifest.replace("[package]\n", "[package]\nedition = \"2018\"\n"),
            )?;
        }
        duct::cmd!("cargo", "fetch", "--quiet").dir(&root).run()?;
        ratios.push((
            format!("{name} {version}"),
            on_crate(benchmark, &peers, &root, name, samples)?,
        ));
    }
    println!(
        "\n| Crate | Against cargo-mutants | Against cargo-gamma | Whole run against the cheaper peer's | Full matrix against cargo-mutants | `--count 20` in `cargo test`s | Whole run in `cargo test`s | Its set-up | Repeat | Rerun after a new test | Rerun after an edit |\n|{}",
        "---|".repeat(11)
    );
    ratios
        .iter()
        .for_each(|(name, ratios)| println!("| {name} | {ratios} |"));
    for (group, crates) in [("five", &CRATES[..]), ("three small", &SMALL_CRATES)] {
        let is_among = |name: &str| crates.iter().any(|own| name.starts_with(own.0));
        let own = ratios.iter().filter(|(name, _)| is_among(name));
        let logarithms = own.map(|(_, ratios)| ratios.mutants.ln()).collect_vec();
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        println!(
            "| Geometric mean of the {group} | {mean:.1} |{}",
            " |".repeat(9)
        );
    }
    let names = STEPS.iter().map(|(name, _)| name).join(" | ");
    println!("\n| Crate | {names} |\n|{}", "---|".repeat(1 + STEPS.len()));
    for (name, Ratios { steps, .. }) in &ratios {
        let mut shares = steps.iter().map(|share| format!("{:.0}%", 100.0 * share));
        println!("| {name} | {} |", shares.join(" | "));
    }
    Ok(true)
}

/// How many times cheaper `seed` is than a peer; then its own runs against each other.
struct Ratios {
    mutants: f64,
    gamma: Option<f64>,
    whole: f64,
    matrix: f64,
    twenty: f64,
    all: f64,
    set_up: f64,
    repeat: f64,
    new_test: f64,
    /// Shares of the first run.
    steps: [f64; STEPS.len()],
    reruns: Vec<f64>,
}

impl fmt::Display for Ratios {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Ratios {
            mutants,
            whole,
            matrix,
            twenty,
            all,
            set_up,
            repeat,
            new_test,
            ..
        } = self;
        let gamma = self.gamma.map_or("–".into(), |ratio| format!("{ratio:.1}"));
        let reruns = self
            .reruns
            .iter()
            .map(|ratio| format!("{ratio:.2}"))
            .join(", ");
        write!(
            out,
            "{mutants:.1} | {gamma} | {whole:.1} | {matrix:.1} | {twenty:.1} | {all:.1} | {set_up:.1} | {repeat:.3} | {new_test:.2} | {reruns}"
        )
    }
}

fn on_crate(
    benchmark: &Benchmark,
    peers: &Path,
    root: &Path,
    name: &str,
    samples: [usize; 2],
) -> Result<Ratios> {
    let seed = |tool: &str, out: &str, flags: &str| -> Result<Measured> {
        let out = format!("{name}-{out}");
        let cost = benchmark.seed(root, &out, flags)?;
        let faults = results::faults(&benchmark.folder.join(out))?.len();
        Ok(Measured {
            faults,
            judged: faults,
            cost,
        })
        .inspect(|own| own.row(name, tool))
    };
    let first = seed("seed, first kill", "first", FIRST_KILL)?;
    let again = || {
        Ok(benchmark
            .seed(root, &format!("{name}-first"), FIRST_KILL)?
            .cpu
            / first.cost.cpu)
    };
    let repeat = again()?;
    let mutants = peer(benchmark, peers, root, 0, samples[0])?;
    mutants.row(name, PEERS[0].0);
    let bare = seed(
        "seed, no doctests",
        "bare",
        &format!("{FIRST_KILL} --no-doctests"),
    )?;
    let gamma = peer(benchmark, peers, root, 1, samples[1])
        .inspect_err(|why| eprintln!("{why}"))
        .ok();
    gamma.iter().for_each(|gamma| gamma.row(name, PEERS[1].0));
    let matrix = seed("seed, full matrix", "matrix", "--count all")?;
    let test = cold_test(benchmark, root, name)?;
    let twenty = benchmark
        .seed(root, &format!("{name}-twenty"), "--count 20")?
        .cpu
        / test;
    let against_gamma = gamma.as_ref().map(|gamma| gamma.whole() / bare.whole());
    Ok(Ratios {
        mutants: mutants.each() / first.each(),
        gamma: gamma.map(|gamma| gamma.each() / bare.each()),
        whole: against_gamma
            .unwrap_or(f64::MAX)
            .min(mutants.whole() / first.whole()),
        matrix: mutants.each() / matrix.each(),
        twenty,
        all: first.cost.cpu / test,
        set_up: first.cost.set_up.unwrap_or(first.cost.cpu) / test,
        repeat,
        steps: first.cost.steps.map(|cpu| cpu / first.cost.cpu),
        new_test: after_new_test(root, again)?,
        reruns: after_edits(root, &benchmark.folder.join(format!("{name}-first")), again)?,
    })
    .inspect(|ratios| eprintln!("{name}: {ratios}"))
}

/// The CPU of `cargo test`, with nothing built but by an earlier call with this name.
pub fn cold_test(benchmark: &Benchmark, root: &Path, name: &str) -> Result<f64> {
    let mut test = Command::new("cargo");
    let log = fs::File::create(benchmark.folder.join(format!("{name}-test.log")))?;
    test.args(["test", "--target-dir"])
        .arg(benchmark.folder.join(format!("{name}-target")))
        .current_dir(root);
    Ok(measure(test.stdout(log.try_clone()?).stderr(log))?.cpu)
}

/// Adds a copy of the crate's first test function that has no other attribute, under a new name.
fn after_new_test(root: &Path, rerun: impl Fn() -> Result<f64>) -> Result<f64> {
    let head = Regex::new(r"\n\n( *)#\[test\]\n *fn \w+\(\) \{\n")?;
    let files = walkdir::WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    for file in files.filter(|own| own.path().extension() == Some("rs".as_ref())) {
        let text = fs::read_to_string(file.path())?;
        if let Some(found) = head.captures(&text) {
            let (start, rest) = text.split_at(found.get_match().start());
            let close = format!("\n{}}}", &found[1]);
            let (body, _) = rest[found[0].len()..].split_once(&close).ok_or("no end")?;
            let added = format!("\n\n#[test]\nfn newly_added() {{\n{body}{close}");
            fs::write(file.path(), [start, &added, rest].concat())?;
            return rerun();
        }
    }
    Err("no test to copy".into())
}

/// Adds a line that does nothing to the functions a quarter, a half and three quarters down the
/// list of faults, one after another. So each rerun should give the cold run's verdicts.
fn after_edits(root: &Path, out: &Path, rerun: impl Fn() -> Result<f64>) -> Result<Vec<f64>> {
    let cold = results::faults(out)?;
    let statuses: HashMap<&String, &String> = cold
        .iter()
        .map(|fault| (&fault.id, &fault.status))
        .collect();
    // From the end, so that no edit moves the line of the next.
    let edit = |quarter: usize| {
        let fault = &cold[cold.len() * quarter / 4];
        add_idle_line(root, fault)?;
        let (ratio, now) = (rerun()?, results::faults(out)?);
        let differs = |now: &&results::Fault| statuses.get(&now.id) != Some(&&now.status);
        let count = now.iter().filter(differs).count();
        eprintln!(
            "after an edit at {}:{}, {count} of {} verdicts differ",
            fault.file,
            fault.line,
            now.len()
        );
        Ok(ratio)
    };
    [3, 2, 1].into_iter().map(edit).collect()
}

/// Edits the function of this fault, or the last one before it.
pub fn add_idle_line(root: &Path, fault: &results::Fault) -> Result<()> {
    let head = Regex::new(r"(?m)^\s*(pub\S* )?(unsafe )?fn [^{;]*\{$")?;
    let mut text = fs::read_to_string(root.join(&fault.file))?;
    let lines = text.split_inclusive('\n').take(fault.line);
    let before: usize = lines.map(str::len).sum();
    let function = head.find_iter(&text[..before]).last();
    text.insert_str(
        function.ok_or("no function to edit")?.end(),
        "\nlet _ = ();",
    );
    Ok(fs::write(root.join(&fault.file), text)?)
}

/// Runs about `sample` mutants of the peer with this number, evenly spread, on a copy of the crate.
fn peer(
    benchmark: &Benchmark,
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
            .env("XDG_CACHE_HOME", benchmark.folder.join("cache"));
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
    let shard = if is_gamma {
        format!("--shard-count {} --shard-index 0", faults.div_ceil(sample))
    } else {
        format!(
            "--shard 0/{} --sharding round-robin",
            faults.div_ceil(sample)
        )
    };
    let has_begun = |processes: &[String]| {
        if is_gamma {
            processes.iter().any(|process| {
                let variables = String::from_utf8_lossy(
                    &fs::read(format!("/proc/{process}/environ")).unwrap_or_default(),
                )
                .into_owned();
                variables.split('\0').any(|variable| {
                    variable
                        .strip_prefix("GAMMA_ACTIVE=")
                        .is_some_and(|mutant| !["", "0"].contains(&mutant))
                })
            })
        } else {
            root.join("mutants.out/outcomes.json").exists()
        }
    };
    let (judged, log) = (
        count(format!("{list} {shard}"))?,
        fs::File::create(root.with_added_extension("log"))?,
    );
    let cost = measure_with_set_up(
        command(&format!("{run} {shard}"))
            .stdout(log.try_clone()?)
            .stderr(log),
        &|processes| {
            if has_begun(processes) {
                Stage::Work
            } else {
                Stage::SetUp
            }
        },
    )?;
    // cargo-mutants exits with 2 for missed mutants, and 3 for timeouts.
    if cost.code == Some(0) || (!is_gamma && matches!(cost.code, Some(2 | 3))) {
        Ok(Measured {
            faults,
            judged,
            cost,
        })
    } else {
        Err(format!("{tool} failed; see {}.log", root.display()).into())
    }
}
