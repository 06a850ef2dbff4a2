//! The flags of `seed cover`, and PICT's spellings of them.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::suites::covering::Strength;
use crate::suites::model::limits::MAX_STRENGTH;
use crate::suites::model::{Language, Notation};

const MAX_EFFORT: f64 = 10_000.0;
const PICT: &str = "PICT models";
const MORE: &str = "\
PICT's own options work too: /o:N /e:FILE /r[:N] /d:C /a:C /n:C /c /s /f:json

Examples:
  seed cover model.txt > suite.tsv
  seed cover model.txt --strength 3 --format csv
  seed cover model.txt --check suite.tsv
  seed cover model.txt --check suite.tsv --extend > complete.tsv";

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Cover {
    /// A model in PICT, TSL, AllPairs or ACTS
    pub model: PathBuf,
    /// How many parameters to combine, from 1 to 6, or `all` for every frame [default: 2]
    #[arg(long, value_name = "T", value_parser = strength, allow_negative_numbers = true)]
    pub strength: Option<Strength>,
    /// A multiple of the usual search for fewer rows; 0 takes the first suite found
    #[arg(long, value_name = "X", default_value = "1", value_parser = effort, allow_negative_numbers = true)]
    pub effort: f64,
    /// The seed of every random choice, or `random` [default: 1]
    #[arg(long, value_name = "S", value_parser = seed)]
    pub seed: Option<u64>,
    /// List the tuples that this suite misses, and its rows that break a constraint
    #[arg(long, value_name = "SUITE")]
    pub check: Option<PathBuf>,
    /// Keep the rows of this suite, or of the one after --check, and add few to complete it
    #[arg(long, value_name = "SUITE")]
    pub extend: Option<Option<PathBuf>>,
    #[arg(long, value_enum, default_value = "tsv", ignore_case = true)]
    pub format: Format,
    /// Print the number of tuples, the number of rows and the time instead of the suite
    #[arg(long)]
    pub statistics: bool,
    /// pict, tsl, allpairs or acts [default: told from the content]
    #[arg(long)]
    pub language: Option<Language>,
    /// What stands between values: one character, `space` or `tab` [default: ,]
    #[arg(long, value_name = "C", value_parser = character, help_heading = PICT)]
    value_separator: Option<char>,
    /// What stands between aliases [default: |]
    #[arg(long, value_name = "C", value_parser = character, help_heading = PICT)]
    alias_separator: Option<char>,
    /// What marks a negative value [default: ~]
    #[arg(long, value_name = "C", value_parser = character, help_heading = PICT)]
    negative_prefix: Option<char>,
    /// Letter case matters in names and values
    #[arg(long, help_heading = PICT)]
    case_sensitive: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Tsv,
    Csv,
    /// An object for each row
    Json,
    /// A list of keys and values for each row, as PICT's /f:json
    PictJson,
}

impl Cover {
    pub fn notation(&self) -> Notation {
        let usual = Notation::default();
        Notation {
            value_separator: self.value_separator.unwrap_or(usual.value_separator),
            alias_separator: self.alias_separator.unwrap_or(usual.alias_separator),
            negative_prefix: self.negative_prefix.unwrap_or(usual.negative_prefix),
            case_matters: self.case_sensitive,
        }
    }

    /// Only PICT has separators and a negative prefix to set, so setting one implies that language.
    pub fn language(&self) -> Option<Language> {
        let mark = self
            .value_separator
            .or(self.alias_separator)
            .or(self.negative_prefix);
        self.language.or(mark.map(|_| Language::Pict))
    }
}

/// Rewrites PICT's options, such as `/o:3`, as flags of `seed cover`. Other commands are left as
/// they are.
pub fn without_pict_options(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.get(1).is_some_and(|command| command == "cover") {
        for word in words.iter_mut().skip(2).take_while(|word| *word != "--") {
            if let Some(flag) = word.to_str().and_then(as_flag) {
                *word = flag.into();
            }
        }
    }
    words
}

fn as_flag(option: &str) -> Option<String> {
    let option = option.strip_prefix(['/', '-'])?;
    let (letter, value) = option
        .split_once(':')
        .map_or((option, None), |(letter, value)| (letter, Some(value)));
    let flag = match (&*letter.to_lowercase(), value) {
        ("c", None) => return Some("--case-sensitive".into()),
        ("s", None) => return Some("--statistics".into()),
        ("r", None) => return Some("--seed=random".into()),
        ("f", Some(format)) if format.eq_ignore_ascii_case("json") => {
            return Some("--format=pict-json".into());
        }
        ("f", Some(format)) if format.eq_ignore_ascii_case("text") => {
            return Some("--format=tsv".into());
        }
        ("f", _) => "format",
        ("r", _) => "seed",
        ("o", _) => "strength",
        ("e", _) => "extend",
        ("d", _) => "value-separator",
        ("a", _) => "alias-separator",
        ("n", _) => "negative-prefix",
        _ => return None,
    };
    Some(format!("--{flag}={}", value?))
}

fn strength(typed: &str) -> Result<Strength, String> {
    match (typed.parse(), &*typed.to_lowercase()) {
        (Ok(strength @ 1..), _) => Ok(Strength::Of(strength)),
        (_, "all" | "max") => Ok(Strength::Exhaustive),
        _ => Err(format!(
            "give a strength from 1 to {MAX_STRENGTH}, or `all`"
        )),
    }
}

fn effort(typed: &str) -> Result<f64, String> {
    let effort = typed
        .parse()
        .ok()
        .filter(|effort| (0.0..=MAX_EFFORT).contains(effort));
    effort.ok_or_else(|| {
        format!("give a number from 0 (the quickest) to {MAX_EFFORT}; the default is 1")
    })
}

fn seed(typed: &str) -> Result<u64, String> {
    match typed {
        // Short enough to type again.
        "random" => Ok(RandomState::new().hash_one(()) % 1_000_000),
        _ => typed
            .parse()
            .map_err(|_| "give a whole number from 0 up, or `random`".into()),
    }
}

fn character(typed: &str) -> Result<char, String> {
    match &*typed.to_lowercase() {
        "space" => Ok(' '),
        "tab" => Ok('\t'),
        _ => typed
            .parse()
            .map_err(|_| "give one character, `space` or `tab`".into()),
    }
}
