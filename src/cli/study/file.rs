//! A study file. Its keys are the main job's flags, and are checked by that job's own parser.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args};
use itertools::Itertools;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::analysis::study::{Case, Design};
use crate::cli::arguments::Job;
use crate::cli::keys::{self, items, without_usage, word};
use crate::domain::error::{Cause, Error, Result};
use crate::domain::text::Lines;
use crate::domain::{file_name, text};
use crate::jobs::study::Published;
use crate::subject::{self, builtin};

const MOST_RUNS: usize = 100_000;
/// In a path of `compare` or `patches`, the name of each subject.
const APP: &str = "{app}";
/// The keys that are not flags of the main job.
const OWN_KEYS: [&str; 4] = ["apps", "seeds", "setting", "title"];
/// Flags that change no result, and so may differ between the shards of a study.
const INCIDENTAL: [&str; 7] = [
    "baseline",
    "jobs",
    "out",
    "json",
    "verbose",
    "fail-under",
    "annotations",
];

#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {mistake}", line.map(|line| format!(":{line}")).unwrap_or_default())]
struct StudyFileError {
    file: String,
    line: Option<usize>,
    mistake: Mistake,
}

impl Cause for StudyFileError {}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("name the subjects, as in: apps = [\"terpcalc\", \"../my-crate\"]")]
    NoApps,
    #[error("`apps` is empty; name a subject")]
    EmptyApps,
    #[error("{source}")]
    BadApp { source: Error },
    #[error("{root} is listed twice; remove one")]
    RepeatedApp { root: PathBuf },
    #[error("`seeds` is a list of whole numbers such as [1, 2, 3], or 30 for 1 to 30")]
    BadSeeds,
    #[error(
        "`title` is the heading of the report, as in: title = \"Pairwise tests of two parsers\""
    )]
    BadTitle,
    #[error("seed {seed} is listed twice, and would count as two runs; remove one")]
    RepeatedSeed { seed: u64 },
    #[error("subjects, seeds and settings make over {MOST_RUNS} runs; split the study")]
    TooManyRuns,
    #[error("the lists make over {MOST_RUNS} settings; split the study")]
    TooManySettings,
    #[error("two settings are called `{name}`; remove one, or give each `[[setting]]` a `name`")]
    RepeatedSetting { name: String },
    #[error(
        "unknown key `{key}`.{suggestion} The keys are `apps`, `seeds` and `title`, once each at the top, and the flags of `seed --help`"
    )]
    UnknownKey { key: String, suggestion: String },
    #[error(
        "`{key}` is for a single run. A study judges all that it draws; `seed study --shard K/N` splits it"
    )]
    NotForStudies { key: String },
    #[error("`{key}` is true or false")]
    NotBoolean { key: String },
    #[error("`{key}` is an empty list; give it a value, or remove it")]
    EmptyList { key: String },
    #[error("{}", without_usage(source))]
    BadFlag { source: clap::Error },
}

type Keys = BTreeMap<String, Spanned<Value>>;

#[derive(Deserialize)]
struct Settings {
    #[serde(default)]
    setting: Vec<Keys>,
}

/// `apps` once more, for the line of each item.
#[derive(Default, Deserialize)]
struct Listed {
    apps: Vec<Spanned<Value>>,
}

/// A subject's name, and its `--app` value; a package has none that works until it is assembled.
type App = (String, String, Option<Published>);

pub struct StudyFile {
    pub design: Design,
    /// The main job's arguments for each of the design's cases, in the same order.
    pub jobs: Vec<Job>,
    /// The same for the subjects that are packages.
    pub packages: Vec<Option<Published>>,
}

/// One combination of flags, with which every subject is run.
#[derive(Clone, Default)]
struct Setting {
    /// The parts of its name, such as `engine=rewrite`.
    names: Vec<String>,
    /// The command-line arguments that each key stands for.
    flags: BTreeMap<String, Vec<String>>,
}

struct Reader<'a> {
    shown: String,
    lines: Lines<'a>,
    folder: &'a Path,
    parser: clap::Command,
}

pub fn read(path: &Path) -> Result<StudyFile> {
    let shown = path.display().to_string();
    let text = text::read_settings(path, &shown)?;
    let syntax = |error| text::toml_error(&error, &shown, &text);
    let (mut keys, named): (Keys, Settings) = (
        toml::from_str(&text).map_err(syntax)?,
        toml::from_str(&text).map_err(syntax)?,
    );
    let parser = Job::augment_args(clap::Command::new("seed").no_binary_name(true));
    let reader = Reader {
        lines: Lines::new(&text),
        folder: path.parent().unwrap_or(path),
        shown,
        parser,
    };
    keys.remove("setting");
    let apps = keys.remove("apps").or_else(|| keys.remove("app"));
    let seeds = keys.remove("seeds").or_else(|| {
        keys.remove("seed")
            .map(|seed| Spanned::new(seed.span(), Value::Array(items(seed.get_ref()))))
    });
    let seeds = seeds.map_or(Ok(vec![1]), |seeds| reader.seeds(&seeds))?;
    let title = keys.remove("title");
    let title = title.map(|title| reader.title(&title)).transpose()?;
    let settings = reader.settings(keys, named.setting)?;
    let apps = apps.ok_or_else(|| reader.error(0..0, Mistake::NoApps))?;
    let listed: Listed = toml::from_str(&text).unwrap_or_default();
    let apps = reader.apps(&apps, &listed.apps)?;
    if apps.len() * settings.len() * seeds.len() > MOST_RUNS {
        return Err(reader.error(0..0, Mistake::TooManyRuns));
    }
    let (mut cases, mut jobs, mut packages) = (Vec::<Case>::new(), Vec::new(), Vec::new());
    for (setting, (app, place, published)) in settings.iter().cartesian_product(&apps) {
        let words = setting
            .flags
            .values()
            .flatten()
            .cloned()
            .chain([format!("--app={place}"), format!("--seed={}", seeds[0])]);
        let mut job = reader.job(words.collect(), 0..0)?;
        // The case's flags keep these as they were written, which is the same for every shard.
        for path in job.given_paths() {
            *path = (reader.folder).join(path.to_string_lossy().replace(APP, app));
        }
        jobs.push(job);
        let name = setting.names.join(", ");
        let stem = file_name::stem(&format!("{app} {name}"), "-");
        let stem = stem.split('-').filter(|word| !word.is_empty()).join("-");
        let folder = file_name::unused(stem, |stem| {
            stem.is_empty() || cases.iter().any(|case| case.folder == stem)
        });
        let flags = setting
            .flags
            .iter()
            .filter(|(flag, _)| !INCIDENTAL.contains(&flag.as_str()));
        cases.push(Case {
            app: app.clone(),
            setting: name,
            flags: flags.flat_map(|(_, words)| words.clone()).collect(),
            folder,
            package: published.as_ref().map(|own| own.package.to_string()),
            version: published.as_ref().map(|own| own.package.version.clone()),
        });
        packages.push(published.clone());
    }
    let name = path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    Ok(StudyFile {
        design: Design {
            name,
            title,
            text: text.clone(),
            seeds,
            cases,
        },
        jobs,
        packages,
    })
}

impl Reader<'_> {
    /// An empty `span` blames the whole file.
    fn error(&self, span: Range<usize>, mistake: Mistake) -> Error {
        Error::from(StudyFileError {
            file: self.shown.clone(),
            line: (!span.is_empty()).then(|| self.lines.number(span.start)),
            mistake,
        })
    }

    fn title(&self, written: &Spanned<Value>) -> Result<String> {
        let title = written.get_ref().as_str().map(str::trim);
        title
            .filter(|title| !title.is_empty())
            .map(str::to_owned)
            .ok_or_else(|| self.error(written.span(), Mistake::BadTitle))
    }

    fn seeds(&self, written: &Spanned<Value>) -> Result<Vec<u64>> {
        let seeds: Option<Vec<u64>> = match written.get_ref() {
            Value::Integer(count) => {
                Some((1..=(*count).clamp(0, MOST_RUNS as i64 + 1) as u64).collect())
            }
            Value::Array(listed) => listed.iter().map(|seed| word(seed).parse().ok()).collect(),
            _ => None,
        };
        let seeds = seeds
            .filter(|seeds| !seeds.is_empty())
            .ok_or_else(|| self.error(written.span(), Mistake::BadSeeds))?;
        match seeds.iter().duplicates().next() {
            Some(&seed) => Err(self.error(written.span(), Mistake::RepeatedSeed { seed })),
            None => Ok(seeds.clone()),
        }
    }

    /// Folders are relative to the study file. `spans` are those of the list's items.
    fn apps(&self, written: &Spanned<Value>, spans: &[Spanned<Value>]) -> Result<Vec<App>> {
        let (mut apps, mut roots, mut typed) = (Vec::new(), Vec::new(), Vec::new());
        for (at, entry) in items(written.get_ref()).iter().enumerate() {
            let span = spans.get(at).unwrap_or(written).span();
            let bad = |source| self.error(span.clone(), Mistake::BadApp { source });
            if let Value::Table(entry) = entry {
                let published = Published::read(entry, self.folder).map_err(bad)?;
                let label = published.package.label();
                roots.push(PathBuf::from(published.to_string()));
                typed.push(published.to_string());
                apps.push((label.clone(), label, Some(published)));
                continue;
            }
            let app = word(entry);
            let place = if builtin::names().any(|name| name == app) {
                app.clone()
            } else {
                self.folder.join(&app).to_string_lossy().into_owned()
            };
            let root = subject::folder_of(&place).map_err(bad)?;
            let root = root.unwrap_or_else(|| (&app).into());
            let name = root.file_name().unwrap_or_default();
            apps.push((name.to_string_lossy().into_owned(), place, None));
            roots.push(root);
            typed.push(app);
        }
        if let Some(root) = roots.iter().duplicates().next() {
            return Err(self.error(written.span(), Mistake::RepeatedApp { root: root.clone() }));
        } else if apps.is_empty() {
            return Err(self.error(written.span(), Mistake::EmptyApps));
        }
        if !apps.iter().map(|(name, ..)| name).all_unique() {
            (apps.iter_mut().zip(typed)).for_each(|((name, ..), typed)| *name = typed);
        }
        Ok(apps)
    }

    fn settings(&self, common: Keys, mut named: Vec<Keys>) -> Result<Vec<Setting>> {
        if named.is_empty() {
            named.push(Keys::new());
        }
        let mut settings = Vec::new();
        for mut own in named {
            let name = own.remove("name").map(|name| word(name.get_ref()));
            let unnamed = own
                .iter()
                .filter(|(_, value)| !value.get_ref().is_array())
                .map(|(key, value)| format!("{key}={}", word(value.get_ref())));
            let mut variants = vec![Setting {
                names: name.map_or_else(|| unnamed.collect(), |name| vec![name]),
                ..Setting::default()
            }];
            let keys: BTreeMap<String, _> = common
                .iter()
                .chain(&own)
                .map(|(key, value)| (keys::flag(key), value))
                .collect();
            for (flag, value) in keys {
                let choices = self.choices(&flag, value)?;
                if variants.len() * choices.len() > MOST_RUNS {
                    return Err(self.error(value.span(), Mistake::TooManySettings));
                }
                let varied = variants.into_iter().cartesian_product(&choices).map(
                    |(mut setting, (name, words))| {
                        setting
                            .names
                            .extend((choices.len() > 1).then(|| format!("{flag}={name}")));
                        setting.flags.insert(flag.clone(), words.clone());
                        setting
                    },
                );
                variants = varied.collect();
            }
            settings.append(&mut variants);
        }
        match settings
            .iter()
            .map(|setting| setting.names.join(", "))
            .duplicates()
            .next()
        {
            Some(name) => Err(self.error(0..0, Mistake::RepeatedSetting { name })),
            None => Ok(settings),
        }
    }

    /// Each value that a key takes: its name, and its command-line arguments. A list gives one
    /// setting for each item, unless the flag itself takes a list.
    fn choices(&self, flag: &str, written: &Spanned<Value>) -> Result<Vec<(String, Vec<String>)>> {
        if matches!(flag, "time" | "shard") {
            return Err(self.error(written.span(), Mistake::NotForStudies { key: flag.into() }));
        }
        let arguments = self
            .parser
            .get_arguments()
            .filter(|argument| !matches!(argument.get_long(), Some("app" | "seed")));
        let arguments = arguments.collect_vec();
        let Some(argument) = arguments
            .iter()
            .find(|argument| argument.get_long() == Some(flag))
        else {
            let suggestion = text::suggestion(
                flag,
                arguments
                    .iter()
                    .filter_map(|argument| argument.get_long())
                    .chain(OWN_KEYS)
                    .filter(|key| *key != flag),
            );
            let key = flag.into();
            return Err(self.error(written.span(), Mistake::UnknownKey { key, suggestion }));
        };
        let words = |value: &Value| {
            let value = match value {
                Value::String(file) if flag == "baseline" => {
                    &self.folder.join(file).to_string_lossy().as_ref().into()
                }
                other => other,
            };
            keys::arguments(argument, value)
                .ok_or_else(|| self.error(written.span(), Mistake::NotBoolean { key: flag.into() }))
        };
        let values = match (argument.get_action(), written.get_ref()) {
            (ArgAction::Append, Value::Array(list)) if !list.iter().any(Value::is_array) => {
                vec![written.get_ref().clone()]
            }
            (_, value) => items(value),
        };
        if values.is_empty() {
            return Err(self.error(written.span(), Mistake::EmptyList { key: flag.into() }));
        }
        let choice = |value: &Value| {
            let words = words(value)?;
            self.job(words.clone(), written.span())
                .map(|_| (items(value).iter().map(word).join("+"), words))
        };
        values.iter().map(choice).collect()
    }

    fn job(&self, words: Vec<String>, span: Range<usize>) -> Result<Job> {
        let parsed = Job::parse(words);
        parsed.map_err(|source| self.error(span, Mistake::BadFlag { source }))
    }
}
