//! `[run]` in a subject's `seed.toml`: flags that hold unless the command line gives them.

use std::collections::BTreeMap;
use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::arguments::{Faults, Job, Patches};
use super::keys;
use crate::domain::error::{Error, Result};
use crate::domain::text::{self, Lines};
use crate::subject;
use crate::subject::config::{ConfigError, FILE};

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    run: BTreeMap<String, Spanned<Value>>,
}

/// The arguments to add to a command line that has been parsed as `matches`.
pub fn arguments(matches: &ArgMatches) -> Result<Vec<OsString>> {
    let mut job = Job::augment_args(Command::new("seed"));
    job.build();
    // `list` and `mark` plan what the main job would, so they take the keys that choose faults.
    let faults = Faults::augment_args(Command::new("seed"));
    let (typed, taken) = match matches.subcommand() {
        None => (matches, job.clone()),
        Some(("run", typed)) => (typed, job.clone()),
        Some(("list", typed)) => (typed, Patches::augment_args(faults)),
        Some(("mark", typed)) => (typed, faults),
        Some(_) => return Ok(Vec::new()),
    };
    let app = typed.get_one::<String>("app").expect("it has a default");
    let Some(root) = subject::folder_of(app)?.filter(|root| root.join(FILE).exists()) else {
        return Ok(Vec::new());
    };
    let text = text::read_settings(&root.join(FILE), FILE)?;
    let written: Written =
        toml::from_str(&text).map_err(|error| text::toml_error(&error, FILE, &text))?;
    let is_typed =
        |own: &&Arg| typed.value_source(own.get_id().as_str()) == Some(ValueSource::CommandLine);
    let given = Vec::from_iter(
        taken
            .get_arguments()
            .filter(|own| is_key(own))
            .filter(is_typed),
    );
    let (mut checked, mut added) = (Vec::new(), Vec::new());
    for (key, value) in &written.run {
        let mistake = |cause| {
            let line = Lines::new(&text).number(value.span().start);
            let place = format!("{FILE}:{line}");
            Error::from(ConfigError { place, cause })
        };
        let argument = named(&job, key).map_err(mistake)?;
        let value = &with_paths_from(app, argument, value.get_ref());
        let words = keys::arguments(argument, value)
            .ok_or_else(|| mistake(format!("`{key}` is true or false")))?;
        checked.extend(words.clone());
        Job::parse(&checked).map_err(|error| mistake(keys::without_usage(&error)))?;
        let is_taken = taken.get_arguments().any(|own| own == argument);
        if is_taken && !given.iter().any(|own| overrules(&job, own, argument)) {
            added.extend(words.into_iter().map(OsString::from));
        }
    }
    Ok(added)
}

/// `--app` says where the file is, so the file cannot set it.
fn is_key(argument: &Arg) -> bool {
    !matches!(argument.get_long(), None | Some("app" | "help"))
}

fn named<'a>(job: &'a Command, key: &str) -> std::result::Result<&'a Arg, String> {
    let (flag, known) = (keys::flag(key), || {
        job.get_arguments().filter(|own| is_key(own))
    });
    known().find(|own| own.get_long() == Some(&flag)).ok_or_else(|| {
        let guess = text::suggestion(&flag, known().filter_map(Arg::get_long));
        format!("unknown key `{key}`.{guess} The keys of `[run]` are the flags of `seed run --help`, except `app`")
    })
}

/// A path in the file is relative to the subject's folder.
fn with_paths_from(app: &str, argument: &Arg, value: &Value) -> Value {
    match (argument.get_id().as_str(), value) {
        ("out" | "baseline" | "patches", Value::String(path)) => relative_to(app, path).into(),
        ("compare", Value::String(suite)) if let Some((name, path)) = suite.split_once('=') => {
            format!("{name}={}", relative_to(app, path.trim())).into()
        }
        ("compare", Value::Array(suites)) => Value::Array(Vec::from_iter(
            suites.iter().map(|own| with_paths_from(app, argument, own)),
        )),
        _ => value.clone(),
    }
}

fn relative_to(app: &str, path: &str) -> String {
    let path = std::path::Path::new(app).join(path);
    path.strip_prefix(".")
        .unwrap_or(&path)
        .display()
        .to_string()
}

/// Whether a typed flag takes the place of a key: it is the same flag, or cannot go with it.
fn overrules(job: &Command, typed: &Arg, key: &Arg) -> bool {
    let excludes = |one, other| job.get_arg_conflicts_with(one).contains(&other);
    typed == key || excludes(typed, key) || excludes(key, typed)
}
