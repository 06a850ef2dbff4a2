//! The patterns by which a build chooses its tests.

use globset::GlobBuilder;
use regex::Regex;

/// Each with its key: `include` and `exclude` are of class files, and Gradle's `filter` and
/// `not-filter` of names. A test must pass both kinds.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Patterns(Vec<(&'static str, String)>);

pub struct Chooser {
    /// Those of a class file, and of a method if they name some.
    includes: Vec<(Regex, Option<Regex>)>,
    excludes: Vec<(Regex, Option<Regex>)>,
    filters: Vec<Regex>,
    not_filters: Vec<Regex>,
}

impl Patterns {
    pub fn add(&mut self, key: &str, value: &str) {
        let known = ["include", "exclude", "filter", "not-filter"]
            .into_iter()
            .filter(|own| *own == key);
        for key in known {
            let listed = value
                .split(',')
                .map(str::trim)
                .filter(|own| !own.is_empty());
            self.0.extend(listed.map(|own| match own.strip_prefix('!') {
                Some(negated) => ("exclude", negated.to_owned()),
                None => (key, own.to_owned()),
            }));
        }
    }

    pub fn chooser(&self) -> Chooser {
        let of = |key| {
            self.0
                .iter()
                .filter(move |own| own.0 == key)
                .map(|own| own.1.as_str())
        };
        Chooser {
            includes: of("include").filter_map(of_files).collect(),
            excludes: of("exclude").filter_map(of_files).collect(),
            filters: of("filter").filter_map(of_names).collect(),
            not_filters: of("not-filter").filter_map(of_names).collect(),
        }
    }
}

impl Chooser {
    /// Whether some of its tests may be chosen.
    pub fn has_class(&self, class: &str) -> bool {
        self.has(class, None)
    }

    /// `name` is as in `a.Class#method`.
    pub fn has_test(&self, class: &str, name: &str) -> bool {
        let dotted = name.replace('#', ".");
        let passes = |all: &[Regex]| all.iter().any(|own| own.is_match(&dotted));
        self.has(class, name.split_once('#').map(|parts| parts.1))
            && (self.filters.is_empty() || passes(&self.filters))
            && !passes(&self.not_filters)
    }

    fn has(&self, class: &str, method: Option<&str>) -> bool {
        let file = class.replace('.', "/") + ".class";
        let matches = |all: &[(Regex, Option<Regex>)], if_unknown| {
            let is_named =
                |methods: &Regex| method.map_or(if_unknown, |name| methods.is_match(name));
            all.iter().any(|(files, methods)| {
                files.is_match(&file) && methods.as_ref().is_none_or(is_named)
            })
        };
        (self.includes.is_empty() || matches(&self.includes, true))
            && !matches(&self.excludes, false)
    }
}

fn whole(expression: &str) -> Option<Regex> {
    Regex::new(&format!("^(?:{expression})$")).ok()
}

fn with_stars(pattern: &str) -> String {
    regex::escape(pattern)
        .replace(r"\*", ".*")
        .replace(r"\?", ".")
}

/// Surefire takes a glob of sources or classes, a class's name, or a regular expression; and methods after `#`.
fn of_files(pattern: &str) -> Option<(Regex, Option<Regex>)> {
    let expression = pattern
        .strip_prefix("%regex[")
        .and_then(|own| own.strip_suffix(']'));
    let (files, methods) = expression.unwrap_or(pattern).split_once('#').unzip();
    let files = files.or(expression).unwrap_or(pattern);
    if expression.is_some() {
        return Some((whole(files)?, methods.and_then(whole)));
    }
    let stem = [".java", ".class", ".*"]
        .iter()
        .find_map(|ending| files.strip_suffix(ending));
    let stem = stem.unwrap_or(files).replace('.', "/");
    let glob = match stem.trim_start_matches("**/") {
        "" => "**".to_owned(),
        folder if folder.ends_with("/**") || folder.ends_with('/') => {
            format!("**/{}/**", folder.trim_end_matches(['*', '/']))
        }
        stem => format!("**/{stem}.class"),
    };
    let glob = GlobBuilder::new(&glob)
        .literal_separator(true)
        .build()
        .ok()?;
    let methods = methods.and_then(|own| whole(&with_stars(own).replace(r"\+", "|")));
    Some((
        Regex::new(glob.regex().trim_start_matches("(?-u)")).ok()?,
        methods,
    ))
}

/// Gradle takes a class or a method, with its package unless it starts with a capital.
fn of_names(pattern: &str) -> Option<Regex> {
    let package = if pattern.starts_with(char::is_uppercase) {
        r"(.*\.)?"
    } else {
        ""
    };
    whole(&format!(r"{package}{}(\$.*|\.[^.]*)?", with_stars(pattern)))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn chosen(lines: &[[&str; 2]], tests: &str) -> String {
        let mut patterns = Patterns::default();
        lines
            .iter()
            .for_each(|[key, value]| patterns.add(key, value));
        let chooser = patterns.chooser();
        let is_chosen = |name: &&str| {
            let class = name.split('#').next().unwrap();
            chooser.has_class(class) && chooser.has_test(class, name)
        };
        tests.split(' ').filter(is_chosen).join(" ")
    }

    #[test]
    fn classes_are_chosen_as_surefire_chooses_them() {
        let lines = [
            [
                "include",
                "**/*Test.java, a.b.Check, %regex[.*Spec\\.class], !Slow*",
            ],
            ["exclude", "**/*$*"],
            ["exclude", "**/net/**"],
        ];
        let classes = "ATest p.BTest a.b.Check p.Check p.MySpec p.SlowTest p.A$BTest p.net.CTest p.net.x.DTest p.Helper";
        assert_eq!(chosen(&lines, classes), "ATest p.BTest a.b.Check p.MySpec");
    }

    #[test]
    fn a_pattern_may_name_methods() {
        let tests = "p.A#one p.A#two p.A#slow p.B#one p.BTest#one";
        assert_eq!(
            chosen(&[["include", "A#o*+two, B"], ["exclude", "#two"]], tests),
            "p.A#one p.B#one"
        );
        assert_eq!(
            chosen(
                &[["filter", "*B"], ["filter", "A"], ["not-filter", "A.slow"]],
                tests
            ),
            "p.A#one p.A#two p.B#one"
        );
    }
}
