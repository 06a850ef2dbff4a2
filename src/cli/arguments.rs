//! The flags of the main job and of the commands that share them, and their translation into settings.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, FromArgMatches, ValueEnum};
use globset::Glob;
use regex::Regex;

use super::values::{self, Classes, class, classes_help, count, jobs, percentage, strength};
use crate::domain::error::{Cause, Result};
use crate::domain::parallel;
use crate::domain::share::Count;
use crate::domain::verdict::Engine;
use crate::jobs::{Choice, Given, NamedSuite, Origin, Settings, accept};
use crate::lang;
use crate::plan::Shard;
use crate::subject::Testing;
use crate::suites::covering::listing::Scope;

const USUAL_COUNT: usize = 20;

#[derive(Args, Clone, Debug)]
pub struct Job {
    #[command(flatten)]
    pub faults: Faults,
    #[command(flatten)]
    pub patches: Patches,
    /// Add a suite to the table: a file of rows or test names, or `own` for the project's tests; may be repeated
    #[arg(long, value_name = "NAME=FILE", conflicts_with_all = ["first_kill", "time"], help_heading = "Tests")]
    pub compare: Vec<NamedSuite>,
    /// `switch` builds once with all faults in; `rewrite` builds once for each fault
    #[arg(long, value_enum, default_value = "switch", help_heading = "Running")]
    pub engine: EngineName,
    /// Stop at the first test that detects a fault: quicker, but compares no suites
    #[arg(long, help_heading = "Running")]
    pub first_kill: bool,
    /// Measure no coverage, and leave out its suites
    #[arg(long, help_heading = "Running")]
    pub no_coverage: bool,
    /// Check N verdicts by building each of those faults alone; exit 1 if any differs
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Running")]
    pub audit: Option<Count>,
    /// Try to prove each undetected fault equivalent, and show the score without those
    #[arg(long, help_heading = "Running")]
    pub prove: bool,
    /// As --prove, and give the prover N detected faults too; exit 1 if it calls one equivalent
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Running")]
    pub audit_proofs: Option<Count>,
    /// Stop within this time, such as 10m, with a random sample of the faults [--count is then `all`]
    #[arg(long, value_name = "T", value_parser = values::time, conflicts_with_all = ["audit", "audit_proofs", "shard", "patches"], help_heading = "Running")]
    pub time: Option<Duration>,
    /// Judge only the Kth of N parts of the faults; `seed merge` joins them
    #[arg(long, value_name = "K/N", help_heading = "Running")]
    pub shard: Option<Shard>,
    /// The folder for the results; a run into the same one resumes [default: reports/<name>]
    #[arg(long, value_name = "DIR", help_heading = "Results")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    /// Exit 1 if fewer than this percentage of the faults are detected
    #[arg(long, value_name = "PERCENT", value_parser = percentage, help_heading = "Results")]
    pub fail_under: Option<f64>,
    /// Exit 1 if a fault is undetected and not in this file, which `seed accept` writes
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    pub baseline: Option<PathBuf>,
    /// Print undetected faults as GitHub annotations [default: in GitHub Actions]
    #[arg(long, value_enum, value_name = "KIND", num_args = 0..=1, default_missing_value = "github", help_heading = "Results")]
    pub annotations: Option<Annotations>,
}

#[derive(Args, Clone, Debug)]
pub struct Patches {
    /// Each .diff or .patch file in this folder is a fault; `--faults generated` seeds others too
    #[arg(
        id = "patches",
        long = "patches",
        value_name = "DIR",
        conflicts_with = "fault",
        help_heading = "Choosing faults"
    )]
    pub folder: Option<PathBuf>,
}

#[derive(Args, Clone, Copy, Debug)]
pub struct Printing {
    /// Print every table, and not only the answer
    #[arg(long, short, help_heading = "Results")]
    pub verbose: bool,
    /// Print summary.json instead of the answer
    #[arg(long, help_heading = "Results")]
    pub json: bool,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub faults: Faults,
    #[command(flatten)]
    pub patches: Patches,
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

#[derive(Args)]
pub struct Show {
    /// The run's folder
    pub run: PathBuf,
    /// The fault's id or the start of it, a marker's number, or FILE:LINE
    pub fault: String,
}

#[derive(Args)]
pub struct Mark {
    #[command(flatten)]
    pub faults: Faults,
    /// A new or empty folder for the marked copy
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
}

#[derive(Args)]
pub struct Apply {
    /// A marker's number, its id from `seed list`, or FILE:LINE
    pub fault: String,
    /// The folder with the marked sources
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub app: PathBuf,
}

#[derive(Args)]
pub struct Revert {
    /// The folder in which a fault is applied
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub app: PathBuf,
}

#[derive(Args, Clone, Debug)]
pub struct Faults {
    /// A built-in subject, such as terpcalc, or a project's folder
    #[arg(long, default_value = ".")]
    pub app: String,
    /// How many faults to seed, or `all` [default: 20]
    #[arg(long, value_name = "N", value_parser = count, allow_negative_numbers = true)]
    count: Option<Count>,
    /// The seed of every random choice [default: 1]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// Compare suites that combine 2, 3, … up to T parameters
    #[arg(long, value_name = "T", default_value = "2", value_parser = strength())]
    pub strength: u8,
    /// Where faults come from [default: markers, where the sources have them]
    #[arg(
        long = "faults",
        value_enum,
        value_name = "FROM",
        help_heading = "Choosing faults"
    )]
    origin: Option<OriginName>,
    /// Only these classes, by number or name: 1,3,string; or `all` [default: 1 to 12]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = class, long_help = classes_help(), help_heading = "Choosing faults")]
    classes: Vec<Classes>,
    /// Seed values only where they are set or returned, or everywhere
    #[arg(
        long,
        value_enum,
        default_value = "values",
        help_heading = "Choosing faults"
    )]
    sites: Sites,
    /// Only files that match; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Choosing faults")]
    file: Vec<Glob>,
    /// Only functions whose name, or `Type::name`, matches
    #[arg(long, value_name = "REGEX", help_heading = "Choosing faults")]
    function: Option<Regex>,
    /// No files that match; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Choosing faults")]
    exclude: Vec<Glob>,
    /// No functions whose name, or `Type::name`, matches; may be repeated
    #[arg(long, value_name = "REGEX", help_heading = "Choosing faults")]
    exclude_function: Vec<Regex>,
    /// Only the fault with this id; may be repeated
    #[arg(long, value_name = "ID", conflicts_with_all = ["count", "classes", "in_diff"], help_heading = "Choosing faults")]
    fault: Vec<String>,
    /// Only code that some test runs
    #[arg(long, help_heading = "Choosing faults")]
    reached: bool,
    /// Only lines changed since a git revision, or by a diff file
    #[arg(long, value_name = "REV|FILE", help_heading = "Choosing faults")]
    pub in_diff: Option<String>,
    #[command(flatten)]
    tests: Tests,
    /// The subject's language [default: told from its files]
    #[arg(long, value_enum, value_name = "NAME", help_heading = "Language")]
    lang: Option<LanguageName>,
    /// The interpreter of a Python project [default: the active environment's, then that of .venv, then python3]
    #[arg(long, value_name = "PATH", help_heading = "Language")]
    python: Option<PathBuf>,
    #[command(flatten)]
    cargo: Cargo,
    /// How many faults to judge at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = jobs(), help_heading = "Running")]
    pub jobs: Option<u16>,
}

#[derive(Args, Clone, Debug)]
struct Tests {
    /// Leave out the tests whose names match; may be repeated
    #[arg(long, value_name = "REGEX", help_heading = "Tests")]
    skip_test: Vec<Regex>,
    /// An argument for libtest, pytest, PHPUnit, CTest, the tests' JVM or the `test` command; may be repeated
    #[arg(
        long,
        value_name = "ARG",
        allow_hyphen_values = true,
        help_heading = "Tests"
    )]
    test_arg: Vec<String>,
    /// A variable for the tests' environment; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::variable, help_heading = "Tests")]
    test_env: Vec<(String, String)>,
    /// A test hangs after this long, such as 30s [default: about ten times its time with no fault]
    #[arg(long, value_name = "T", value_parser = values::time, help_heading = "Tests")]
    timeout: Option<Duration>,
}

#[derive(Args, Clone, Debug)]
struct Cargo {
    /// Seed only this package; may be repeated
    #[arg(
        long,
        short,
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Cargo"
    )]
    package: Vec<String>,
    /// Seed every package of the workspace
    #[arg(long, conflicts_with = "package", help_heading = "Cargo")]
    workspace: bool,
    /// Run this package's tests; may be repeated [default: the seeded packages]
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Cargo"
    )]
    test_package: Vec<String>,
    /// Features to turn on
    #[arg(long, short = 'F', value_name = "LIST", help_heading = "Cargo")]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long, help_heading = "Cargo")]
    all_features: bool,
    /// Turn off the default features
    #[arg(long, help_heading = "Cargo")]
    no_default_features: bool,
    /// Build and test with the release profile
    #[arg(long, help_heading = "Cargo")]
    release: bool,
    /// Build and test with this profile
    #[arg(
        long,
        value_name = "NAME",
        conflicts_with = "release",
        help_heading = "Cargo"
    )]
    profile: Option<String>,
    /// Fail if Cargo.lock is missing or out of date
    #[arg(long, help_heading = "Cargo")]
    locked: bool,
    /// Run only the library's unit tests, and any that --test names
    #[arg(long, help_heading = "Cargo")]
    lib: bool,
    /// Run only this integration test's; may be repeated
    #[arg(long, value_name = "NAME", help_heading = "Cargo")]
    test: Vec<String>,
    /// Do not run doctests
    #[arg(long, help_heading = "Cargo")]
    no_doctests: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum OriginName {
    Generated,
    Markers,
    /// Seed nothing, and count the errors in outputs and logs
    Errors,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Annotations {
    Github,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum EngineName {
    Switch,
    Rewrite,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum LanguageName {
    Rust,
    Python,
    Java,
    C,
    Php,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Sites {
    Values,
    All,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Text,
    Csv,
}

impl Faults {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(Scope::default().seed)
    }

    pub fn choice(&self) -> Choice {
        Choice {
            app: self.app.clone(),
            options: lang::Options {
                name: self.lang.map(|name| match name {
                    LanguageName::Rust => lang::Name::Rust,
                    LanguageName::Python => lang::Name::Python,
                    LanguageName::Java => lang::Name::Java,
                    LanguageName::C => lang::Name::C,
                    LanguageName::Php => lang::Name::Php,
                }),
                rust: self.cargo.options(),
                python: self.python.clone(),
                generates: None,
                testing: Testing {
                    skipped: self.tests.skip_test.iter().map(Regex::to_string).collect(),
                    arguments: self.tests.test_arg.clone(),
                    variables: self.tests.test_env.clone(),
                    timeout: self.tests.timeout,
                },
            },
            origin: self.origin.map(|name| match name {
                OriginName::Generated => Origin::Generated,
                OriginName::Markers => Origin::Markers,
                OriginName::Errors => Origin::Errors,
            }),
            classes: self.classes.iter().flat_map(|own| own.0.clone()).collect(),
            all_sites: self.sites == Sites::All,
            files: self.file.clone(),
            excluded_files: self.exclude.clone(),
            functions: self.function.clone(),
            excluded_functions: self.exclude_function.clone(),
            named: self.fault.clone(),
            in_diff: self.in_diff.clone(),
            only_reached: self.reached,
            count: match self.count {
                Some(count) => count,
                None if self.fault.is_empty() => Count::Exactly(USUAL_COUNT),
                None => Count::All,
            },
            seed: self.seed(),
            strength: self.strength.into(),
            jobs: self.jobs.map_or_else(parallel::processors, usize::from),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("--audit checks the switch engine against rewriting; leave out `--engine rewrite`")]
struct NothingToAudit;

impl Cause for NothingToAudit {}

impl Job {
    /// From flags alone, without a program's name before them.
    pub fn parse(
        words: impl IntoIterator<Item = impl Into<OsString> + Clone>,
    ) -> std::result::Result<Job, clap::Error> {
        let parser = Job::augment_args(clap::Command::new("seed").no_binary_name(true));
        Job::from_arg_matches(&parser.try_get_matches_from(words)?)
    }

    /// The files of `--compare` and the folder of `--patches`.
    pub fn given_paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let files = self.compare.iter_mut().flat_map(|suite| &mut suite.file);
        files.chain(&mut self.patches.folder)
    }

    pub fn settings(&self) -> Result<Settings> {
        if self.audit.is_some() && self.engine == EngineName::Rewrite {
            return Err(NothingToAudit.into());
        }
        let number = |count| match count {
            Count::All => usize::MAX,
            Count::Exactly(count) => count,
        };
        let mut choice = self.faults.choice();
        if self.time.is_some() && self.faults.count.is_none() {
            choice.count = Count::All;
        }
        Ok(Settings {
            shard: self.shard.unwrap_or(Shard::WHOLE),
            time: self.time,
            accepted: self.baseline.as_deref().map(accept::read).transpose()?,
            fail_under: self.fail_under,
            given: Given::read(&self.compare, self.patches.folder.as_deref())?,
            engine: match self.engine {
                EngineName::Switch => Engine::Switch,
                EngineName::Rewrite => Engine::Rewrite,
            },
            first_kill: self.first_kill,
            with_coverage: !(self.no_coverage || self.first_kill),
            audit: self.audit.map(number),
            prove: self.audit_proofs.map(number).or(self.prove.then_some(0)),
            ..choice.into()
        })
    }
}

impl Cargo {
    fn options(&self) -> lang::rust::Options {
        let switches = [
            (self.all_features, "--all-features"),
            (self.no_default_features, "--no-default-features"),
            (self.release, "--release"),
            (self.locked, "--locked"),
        ];
        let features = self.features.iter().flat_map(|list| list.split([',', ' ']));
        lang::rust::Options {
            packages: self.package.clone(),
            whole_workspace: self.workspace,
            test_packages: self.test_package.clone(),
            features: features
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
            flags: switches
                .into_iter()
                .filter(|(is_on, _)| *is_on)
                .map(|(_, flag)| flag.to_owned())
                .chain(self.profile.iter().map(|name| format!("--profile={name}")))
                .collect(),
            no_doctests: self.no_doctests || self.lib || !self.test.is_empty(),
            test_targets: self.test.clone(),
            tests_library: self.lib,
        }
    }
}
