//! Hashes of what stored results depend on. Results that were stored under another are not reused.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::time::SystemTime;

use super::app::App;
use super::choice::Choice;
use super::settings::Settings;
use super::test_code::TestCode;
use super::variables::{self, Variables};
use crate::domain::action::Action;
use crate::domain::key::{self, Encode};
use crate::domain::share::Count;
use crate::domain::template::Piece;
use crate::judge::{Original, Outline, Skeleton};
use crate::subject::config::Config;

/// Raised whenever a correction to `seed` may change a verdict. See `upgrade` for what is kept then.
const REVISION: u32 = 2;

/// What verdicts depend on outside the subject's files and the flags.
pub struct Surroundings {
    variables: Variables,
    launch: Vec<OsString>,
}

impl Surroundings {
    pub fn of(app: &App, original: &Original) -> Surroundings {
        let build = original.language.build_key();
        Surroundings {
            variables: variables::read_by(&app.subject, &build.programs),
            launch: build.launch,
        }
    }

    /// The key under which results are stored, given that of [`journal`] or [`skeleton`]. The first
    /// revision stored them under that one itself.
    pub fn key(&self, base: &str) -> String {
        let parts = key::tuple(&[
            &REVISION,
            &base,
            &Vec::from_iter(&self.variables),
            &self.launch,
        ]);
        format!("r{REVISION}-{}", blake3::hash(parts.as_bytes()))
    }

    pub fn is_usual_launch(&self) -> bool {
        self.launch.is_empty()
    }
}

pub fn is_of_first_revision(key: &str) -> bool {
    !key.starts_with('r')
}

/// Of everything else that a verdict depends on.
pub fn journal(app: &App, settings: &Settings, original: &Original) -> String {
    let mut hasher = circumstances(app, settings, original, &app.subject.digest);
    // Outputs catch what the files do not: an upgraded interpreter, say, or a changed variable.
    for &test in &original.baseline.kept {
        let (name, expected) = (
            &original.pool.test(test).name,
            &original.baseline.expected[test],
        );
        hasher.update(
            (test, name, expected.ending, expected.output.len())
                .encoded()
                .as_bytes(),
        );
        hasher.update(&expected.output).update(&expected.earlier);
    }
    hasher.finalize().to_string()
}

/// Of everything but the insides of functions, `test_code`, and what the tests do.
pub fn skeleton(
    app: &App,
    settings: &Settings,
    original: &Original,
    outline: &Outline,
    test_code: &TestCode,
) -> String {
    let mut hasher = circumstances(app, settings, original, "");
    for (path, whole) in &app.subject.file_hashes {
        let name = path.strip_prefix(&app.subject.root).unwrap_or(path);
        let hash = outline.skeletons.get(name).map_or(*whole, Skeleton::hash);
        if let Some(hash) = test_code.rest.get(name).copied().unwrap_or(Some(hash)) {
            hasher.update((name, hash).encoded().as_bytes());
        }
    }
    // A deferred test may be named by its line, so after an edit such a pattern may skip another.
    if (app.subject.testing.skipped.iter())
        .any(|own| own.contains(|sign: char| sign.is_ascii_digit()))
        && !original.pool.has_deferred()
    {
        hasher.update(app.subject.digest.as_bytes());
    }
    hasher.finalize().to_string()
}

/// All that a verdict depends on besides what the tests do. `files` stands for the subject's.
fn circumstances(
    app: &App,
    settings: &Settings,
    original: &Original,
    files: &str,
) -> blake3::Hasher {
    let (config, build) = (&app.subject.config, original.language.build_key());
    let parts = key::tuple(&[
        &key::TOOL_VERSION,
        &files,
        &app.project.toolchain().unwrap_or_default(),
        &build.options,
        &build.variables,
        &settings.engine,
        &settings.first_kill,
        &build.lock_file,
        &installed_programs(config),
    ]);
    let mut hasher = blake3::Hasher::new();
    hasher.update(parts.as_bytes());
    hasher.update(&app.subject.testing.key());
    // A sampled pool also depends on the seed and the strength.
    for unit in config
        .units
        .iter()
        .filter(|unit| unit.frames.sample.is_some())
    {
        hasher.update(unit.frames.frames.encoded().as_bytes());
    }
    hasher
}

/// Equal for two requests that must give the same run. None where that cannot be known without
/// building or running anything: a program or library may have changed, a revision may have moved,
/// and an audit is asked for in order to be run.
pub fn request(app: &App, settings: &Settings) -> Option<String> {
    let subject = &app.subject;
    if !installed_programs(&subject.config).is_empty() || !app.project.is_self_contained() {
        return None;
    }
    let is_the_shells = |name: &OsString| {
        ["_", "OLDPWD", "PWD", "SHLVL"]
            .iter()
            .any(|own| name == own)
            || name.as_encoded_bytes().starts_with(b"SLURM")
    };
    let environment: BTreeMap<_, _> = std::env::vars_os()
        .filter(|(name, _)| !is_the_shells(name))
        .collect();
    let own = fs::metadata(&subject.scratch.executable).ok()?;
    let parts = key::tuple(&[
        &flags(settings)?,
        &subject.name,
        &subject.digest,
        &app.project.toolchain()?,
        &Vec::from_iter(environment),
        &(own.len(), own.modified().ok()),
    ]);
    Some(blake3::hash(parts.as_bytes()).to_string())
}

/// Every field is named here, so that a new one cannot be forgotten.
fn flags(settings: &Settings) -> Option<String> {
    let Settings {
        choice,
        seeds,
        shard,
        engine,
        first_kill,
        with_coverage,
        audit: None,
        prove,
        time: None,
        accepted,
        fail_under: _,
        given,
    } = settings
    else {
        return None;
    };
    let Choice {
        app,
        options,
        origin,
        classes,
        all_sites,
        files,
        excluded_files,
        functions,
        excluded_functions,
        named,
        in_diff: None,
        only_reached,
        count,
        seed,
        strength,
        jobs: _,
    } = choice
    else {
        return None;
    };
    let count = match count {
        Count::All => None,
        Count::Exactly(count) => Some(count),
    };
    Some(key::tuple(&[
        &(app, options, origin.map(|origin| origin as u8)),
        &Vec::from_iter(classes.iter().map(|class| class.number())),
        &Vec::from_iter(files.iter().map(|glob| glob.glob())),
        &functions.as_ref().map(|pattern| pattern.as_str()),
        &Vec::from_iter(excluded_files.iter().map(|glob| glob.glob())),
        &Vec::from_iter(excluded_functions.iter().map(|pattern| pattern.as_str())),
        &(named, options.testing.key()),
        &accepted.as_ref().map(Vec::from_iter),
        &(all_sites, only_reached, count, strength),
        &(seed, seeds, shard.number, shard.of),
        &(engine, first_kill, with_coverage, prove),
        &given.key(),
    ]))
}

/// The size and age of each program on the PATH that `seed.toml` starts: its toolchain.
fn installed_programs(config: &Config) -> Vec<Option<(u64, Option<SystemTime>)>> {
    let of_units = config.units.iter().filter_map(|unit| match &unit.action {
        Action::Command(words) => Some(words),
        _ => None,
    });
    let of_units = of_units
        .chain(config.server.iter().map(|server| &server.start))
        .filter_map(|words| match &words[0][..] {
            [Piece::Text(program)] => Some(program),
            _ => None,
        });
    let commands = config
        .build
        .iter()
        .chain(config.test.iter().map(|test| &test.words));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let stamp = |program: &String| {
        let found = std::env::split_paths(&path)
            .find_map(|folder| fs::metadata(folder.join(program)).ok())?;
        Some((found.len(), found.modified().ok()))
    };
    commands
        .map(|words| &words[0])
        .chain(of_units)
        .map(stamp)
        .collect()
}
