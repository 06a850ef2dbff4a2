//! The variables of the environment that a subject's tests may read, and so its verdicts depend on.
//!
//! Most variables differ from one shell or job to the next and are read by nothing, so only those
//! count that the subject names, or that are known to change what its tools do.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use crate::subject::Subject;

pub type Variables = BTreeMap<String, OsString>;

/// These say where or as which job we run. Scripts name them, but no test's result should follow them.
static NEVER: LazyLock<Regex> = LazyLock::new(|| {
    let shell = "_|PWD|OLDPWD|SHLVL|PATH|TMPDIR|HOSTNAME|RUST_BACKTRACE|XDG_(SESSION_.*|RUNTIME_DIR|CACHE_HOME)|SSH_.*|TMUX.*";
    let job = "SLURM.*|PBS_.*|RUNNER_.*|GITHUB_(RUN_.*|JOB|SHA|REF.*|ENV|PATH|OUTPUT|TOKEN|STEP_SUMMARY)|CI_(JOB|PIPELINE|COMMIT|RUNNER)_.*|BUILD_(ID|NUMBER|URL)";
    Regex::new(&format!("^({shell}|{job})$")).expect("a valid pattern")
});

/// Interpreters, compilers and test frameworks read these without the subject's naming them.
static ALWAYS: LazyLock<Regex> = LazyLock::new(|| {
    let names = "TZ|CC|CXX|(C|CXX|CPP|LD)FLAGS|PYTHON[A-Z]+|PYTEST_ADDOPTS|NODE_(OPTIONS|ENV)|JAVA_TOOL_OPTIONS|CLASSPATH|PHP_INI_SCAN_DIR|RUST_MIN_STACK|(PROPTEST|QUICKCHECK|INSTA)_.*";
    Regex::new(&format!("^({names})$")).expect("a valid pattern")
});

/// `programs` are the built executables, in which the subject's dependencies name their variables.
pub fn read_by(subject: &Subject, programs: &[PathBuf]) -> Variables {
    let named =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    let programs = programs.iter().filter_map(|program| fs::read(program).ok());
    among(named.collect(), subject.texts(), programs)
}

fn among(
    mut all: Variables,
    sources: impl Iterator<Item = Vec<u8>>,
    programs: impl Iterator<Item = Vec<u8>>,
) -> Variables {
    all.retain(|name, _| !NEVER.is_match(name.as_bytes()));
    // A name may be put together from a prefix, such as `APP_`.
    let forms = |name: &str| {
        let ends = name
            .match_indices('_')
            .map(|(at, _)| at + 1)
            .filter(|&end| end > 2);
        Vec::from_iter(ends.chain([name.len()]).map(|end| name[..end].to_owned()))
    };
    let words = found(
        all.keys().flat_map(|name| forms(name)),
        r"(?-u:\b)",
        sources,
    );
    // Strings run into each other in a program, where only a name with an underscore stands out.
    let long = all.keys().filter(|name| name.contains('_')).cloned();
    let strings = found(long, "", programs);
    all.retain(|name, _| {
        ALWAYS.is_match(name.as_bytes())
            || strings.contains(name)
            || forms(name).iter().any(|form| words.contains(form))
    });
    all
}

/// Those of the words that stand between two `edge`s in some text.
fn found(
    words: impl Iterator<Item = String>,
    edge: &str,
    texts: impl Iterator<Item = Vec<u8>>,
) -> HashSet<String> {
    let words = words.unique().collect_vec();
    let patterns = words
        .iter()
        .map(|word| format!("{edge}{}{edge}", regex::escape(word)));
    // The longest comes first, so that a word does not hide another that it begins.
    let Ok(any) = Regex::new(&patterns.sorted_by_key(String::len).rev().join("|")) else {
        return words.into_iter().collect();
    };
    let mut found = HashSet::new();
    for text in texts.filter(|_| !words.is_empty()) {
        found.extend(
            any.find_iter(&text)
                .map(|word| String::from_utf8_lossy(word.as_bytes()).into_owned()),
        );
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_counts_if_the_subject_names_it_and_it_is_no_jobs_own() {
        let names =
            "APP_MODE CI DEEP_LOG GITHUB_RUN_ID HOME LANG SLOW SLOW_TESTS SLURM_JOB_ID TZ WINDOWID";
        let all = names.split(' ').map(|name| (name.to_owned(), "1".into()));
        let source = r#"var("SLOW_TESTS"); prefixed("APP_"); [ $CI ]; echo $SLURM_JOB_ID $GITHUB_RUN_ID; LANGUAGE"#;
        let [source, program] =
            [source, "abcDEEP_LOGHOMEdef"].map(|text| [text.into()].into_iter());
        let counted = among(all.collect(), source, program);
        assert_eq!(
            counted.keys().join(" "),
            "APP_MODE CI DEEP_LOG SLOW_TESTS TZ"
        );
    }
}
