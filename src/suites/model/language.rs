//! The model languages, and how a file's language is told from its content and name.

use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::names::fold;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[default]
    Pict,
    Tsl,
    AllPairs,
    Acts,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pict => "PICT",
            Self::Tsl => "TSL",
            Self::AllPairs => "AllPairs",
            Self::Acts => "ACTS",
        }
    }
}

impl FromStr for Language {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().to_lowercase().as_str() {
            "pict" => Ok(Self::Pict),
            "tsl" => Ok(Self::Tsl),
            "allpairs" => Ok(Self::AllPairs),
            "acts" => Ok(Self::Acts),
            _ => Err(format!(
                "`{name}` is not a model language; choose pict, tsl, allpairs or acts"
            )),
        }
    }
}

const SEPARATORS: [char; 3] = [',', ';', '\t'];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed and valid")
}

/// `IF [A] = …`, `[A] IN …` or a sub-model, none of which a table or TSL would hold.
static PICT_RULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:if|not|\(|\s)*\[[^\]]+\]\s*(?:[=<>]|[-+*/%]\s*[\[\d(].*[=<>]|(?:not|in|like)\b)|if\s*\[[^\]]+\]$|\{.*\}\s*@)",
    )
});
/// A sub-model without `@`. It could be JSON in a table, so it counts only where there are PICT
/// parameters too.
static BRACED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\{[^":]+\}$"#));
/// `Name: value`, but neither `12:30` nor `http://`.
static PICT_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^[^,;\t:"]*\pL[^,;\t:"]*\s*:(?:[^/]|/[^/]|/?$)"#));
/// A category, a choice with any tags, or tags alone; then perhaps a comment.
static TSL_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[:.]|(?:^|\.)\s*\[.*)\s*(?:#.*)?$"));

/// Guesses the language from the shape of most lines, so that a mistake in one line gets the
/// message of the language that was meant.
/// The name of the `file` counts only where a table and PICT's form without colons look alike.
pub fn detect(text: &str, wanted: &[String], file: &str) -> Language {
    let lines = content_lines(text);
    if lines
        .iter()
        .any(|line| matches!(&*fold(line), "[SYSTEM]" | "[PARAMETER]"))
    {
        return Language::Acts;
    }
    let how_many = |shape: &Regex| lines.iter().filter(|line| shape.is_match(line)).count();
    let wanted: Vec<String> = wanted.iter().map(|name| fold(name)).collect();
    let is_wanted = |cell: &&str| wanted.contains(&fold(cell.trim().trim_matches('"')));
    let is_header = |line: &&str| line.split(SEPARATORS).filter(is_wanted).count() >= 2;
    let first_cells = lines.iter().filter_map(|line| line.split_once(','));
    let wanted_down_the_side = first_cells.filter(|(cell, _)| is_wanted(cell)).count() >= 2;

    let parameters = how_many(&PICT_PARAMETER);
    let has_bare_heading = lines.iter().any(|line| line.ends_with(':'));
    let has_separators = lines.iter().any(|line| line.contains(SEPARATORS));
    let mostly_tsl = lines.iter().any(|line| line.contains(':'))
        && 2 * how_many(&TSL_LINE) > lines.len()
        && (has_bare_heading || !text.contains(',') || how_many(&TSL_LINE) == lines.len());

    let is_pict_file = ending(file) == "pict";
    let has_comma_lists = lines.first().is_some_and(|line| line.contains([',', ':']));
    let has_rule =
        parameters < lines.len() && how_many(&PICT_RULE) > 0 && (parameters > 0 || has_separators);
    if has_rule || (parameters > 0 && how_many(&BRACED) > 0) {
        Language::Pict
    } else if mostly_tsl || (has_bare_heading && !has_separators) {
        Language::Tsl
    } else if parameters == lines.len() || (is_pict_file && wanted_down_the_side) {
        Language::Pict
    } else if lines.iter().any(is_header) {
        Language::AllPairs
    } else if 2 * parameters >= lines.len()
        || wanted_down_the_side
        || runs_across(&lines)
        || (is_pict_file && has_comma_lists)
    {
        Language::Pict
    } else {
        Language::AllPairs
    }
}

/// Whether a file that [`detect`] took for AllPairs would be as good a PICT model without colons,
/// and neither its name nor the wanted names say which it is.
pub fn may_be_pict(text: &str, wanted: &[String], file: &str) -> bool {
    let is_wanted = |cell: &&str| wanted.iter().any(|name| fold(name) == fold(cell));
    ending(file) != "csv"
        && named_lists(&content_lines(text))
            .is_some_and(|rows| rows[0].len() > 2 && !rows[0][1..].iter().any(is_wanted))
}

fn content_lines(text: &str) -> Vec<&str> {
    let lines = text.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect()
}

fn ending(file: &str) -> String {
    let ending = Path::new(file).extension().unwrap_or_default();
    ending.to_string_lossy().to_lowercase()
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok_and(f64::is_finite)
}

/// The cells of each line, if there are lines and each could be PICT's `Name,value,value`.
fn named_lists<'a>(lines: &[&'a str]) -> Option<Vec<Vec<&'a str>>> {
    let rows: Vec<Vec<&str>> = lines
        .iter()
        .map(|line| line.split(',').map(str::trim).collect())
        .collect();
    // A number can be a parameter's name only if the first line's name is one too.
    let is_numbered = is_number(rows.first()?[0]);
    let is_name = |cell: &str| !cell.is_empty() && (is_numbered || !is_number(cell));
    let is_named = |row: &Vec<&str>| row.len() > 1 && is_name(row[0]) && !row[1].is_empty();
    let is_sheet = lines.iter().any(|line| line.contains([';', '\t', '"']));
    (!is_sheet && rows.iter().all(is_named) && rows.iter().map(|row| row[0]).all_unique())
        .then_some(rows)
}

/// Whether the lines are PICT's `Name,value,value` rather than the rows of a sheet. Each must start
/// with a name of its own, and something must speak against the first being a header.
fn runs_across(lines: &[&str]) -> bool {
    named_lists(lines).is_some_and(|rows| {
        let (first, rest) = (&rows[0], &rows[1..]);
        let is_value = |cell: &&str| {
            is_number(cell) || (!cell.is_empty() && rest.iter().any(|row| row.contains(cell)))
        };
        first[1..].iter().any(is_value) || rest.windows(2).any(|pair| pair[0].len() < pair[1].len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_tells_the_language() {
        let cases = [
            ("# a, b\nA: 1, 2\nB: x\n", Language::Pict),
            ("A,1,2\nB,1,2\nif [A] = 1 then [B] = 2;", Language::Pict),
            ("Greeting: Hi., Bye.\nB: 1, 2\n", Language::Pict),
            ("Size:\n small.\n large. [single]\n", Language::Tsl),
            ("Size: small. large.\n", Language::Tsl),
            ("Size:\n small\n large\n", Language::Tsl),
            ("[Parameter]\na (int): 1", Language::Acts),
            ("A,1,2\nB,3,4\n", Language::Pict),
            ("1,a,b\n2,a,b\n3,a\n", Language::Pict),
            (
                "G,a,b\nH,c,d\nif [G]\n = \"a\" then\n[H]\n= \"c\";",
                Language::Pict,
            ),
            ("A: a, b\nB,b,c\nC,c,d\n{A,B}\n", Language::Pict),
            ("Bold,on,off\nItalic,on,off\n", Language::Pict),
            ("Os,mac,win\nUi,gtk,qt\nDb,pg,my,lite\n", Language::Pict),
            ("Os,Ui\nmac,gtk\nwin,qt\nbsd\n", Language::AllPairs),
            ("By, me\nOs,Ui,Db\nmac,gtk,pg\n", Language::AllPairs),
            ("a\tb\n1\t2\n", Language::AllPairs),
            ("Title: times\nat,to\n12:30,x\n1:15,y\n", Language::AllPairs),
            ("url,n\nhttp://a,1\nhttp://b,2\n", Language::AllPairs),
            ("list,n\n[1],1\n[2],2\n", Language::AllPairs),
        ];
        for (text, language) in cases {
            assert_eq!(detect(text, &[], ""), language, "{text}");
        }
    }

    #[test]
    fn wanted_names_tell_pict_without_colons_from_a_table() {
        let wanted = ["a".to_owned(), "b".to_owned()];
        assert_eq!(detect("A,1,2\nB,3,4\n", &wanted, ""), Language::Pict);
        assert_eq!(detect("A,B\n1,3\n2,4\n", &wanted, ""), Language::AllPairs);
    }

    #[test]
    fn a_pict_ending_decides_only_what_the_content_leaves_open() {
        let open = "Side,left,right\nPen,red,blue\n";
        let names = ["Side".to_owned(), "left".to_owned()];
        for (text, wanted, file, language) in [
            (open, &[][..], "m.txt", Language::AllPairs),
            (open, &[], "dir/M.PICT", Language::Pict),
            (open, &names[..1], "m.pict", Language::Pict),
            (open, &names, "m.pict", Language::AllPairs),
            (
                "Text,\"a\",b;c\n2,x,y,z\nLast,,\n",
                &[],
                "m.pict",
                Language::Pict,
            ),
            ("a\tb\n1,5\t2\n", &[], "m.pict", Language::AllPairs),
            ("Size:\n small.\n large.\n", &[], "m.pict", Language::Tsl),
        ] {
            assert_eq!(detect(text, wanted, file), language, "{text}");
        }
        assert!(may_be_pict(open, &[], "m.txt"));
        assert!(!may_be_pict(open, &names, "m.txt"));
        assert!(!may_be_pict(open, &[], "m.csv"));
        assert!(!may_be_pict("a,b,c\n1,x,y\n", &[], "m.txt"));
    }

    #[test]
    fn language_names_are_case_blind() {
        assert_eq!("AllPairs".parse(), Ok(Language::AllPairs));
        let error = "casa".parse::<Language>().unwrap_err();
        assert!(error.contains("pict, tsl, allpairs or acts"));
    }
}
