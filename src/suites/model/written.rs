//! A model's rows as text: reading a suite from a file, and spelling values for one.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::columns::Column;
use super::names::{excerpt, fold, suggestion};
use super::sheet::Sheet;
use super::{Model, ModelError, UNSET, limits};

/// A row of a file, as values of the model.
#[derive(Debug, Clone)]
pub struct WrittenRow {
    pub line: usize,
    /// [`UNSET`] where the file has no value, or one that the model lacks.
    pub values: Vec<u32>,
    /// What is wrong with the first value that the model lacks.
    pub unknown: Option<String>,
}

impl WrittenRow {
    pub fn of(values: Vec<u32>) -> Self {
        Self {
            line: 0,
            values,
            unknown: None,
        }
    }

    /// Whether it has every value that `other` has.
    pub fn holds(&self, other: &Self) -> bool {
        self.values
            .iter()
            .zip(&other.values)
            .all(|(own, value)| [UNSET, *own].contains(value))
    }
}

impl Model {
    /// The rows of a table whose header names parameters in any order, and warnings about it.
    pub fn read_rows(&self, text: &str) -> Result<(Vec<WrittenRow>, Vec<ModelError>), ModelError> {
        let text = super::normalised(text);
        if text.chars().all(|c| c.is_whitespace() || ",;".contains(c)) {
            return Ok(Default::default());
        }
        let names: Vec<String> = self
            .columns
            .iter()
            .map(|column| column.name.clone())
            .collect();
        let sheet = Sheet::find(&text, &names, self.notation.case_matters)?;
        let (mut lookups, mut warnings) = (Vec::new(), Vec::new());
        for (position, name) in &sheet.columns {
            let exact = names.iter().position(|known| known == name);
            match exact.or_else(|| {
                names
                    .iter()
                    .position(|known| fold(known) == fold(name.trim_start_matches('\'')))
            }) {
                Some(at) if self.columns[at].is_result => {}
                Some(at) => lookups.push((*position, at, Lookup::new(self, &self.columns[at]))),
                None => {
                    let hint = suggestion(name, names.iter().map(String::as_str));
                    let message = format!(
                        "the column `{}` is not a parameter{hint}, and is left out",
                        excerpt(name)
                    );
                    warnings.push(ModelError::at(sheet.header_line, message));
                }
            }
        }
        if lookups.is_empty() {
            let message = format!(
                "no column is named after a parameter; start with a header such as `{}`",
                excerpt(&names.join(","))
            );
            return Err(ModelError::at(sheet.header_line, message));
        }
        let mut rows = Vec::new();
        for record in sheet.rows() {
            let record = record?;
            let mut row = WrittenRow {
                line: record.line,
                values: vec![UNSET; names.len()],
                unknown: None,
            };
            for (position, at, lookup) in &lookups {
                match lookup.find(
                    record
                        .cells
                        .get(*position)
                        .map_or("", |cell| cell.unpadded()),
                ) {
                    Ok(value) => row.values[*at] = value,
                    Err(cause) => _ = row.unknown.get_or_insert(cause),
                }
            }
            self.resolve_homonyms(&mut row.values, &lookups);
            rows.push(row);
            limits::check_rows(rows.len(), limits::row_limit(names.len()))?;
        }
        Ok((rows, warnings))
    }

    /// Where values share a spelling, takes the first that the constraints allow.
    fn resolve_homonyms(&self, row: &mut [u32], lookups: &[(usize, usize, Lookup)]) {
        let homonyms = lookups
            .iter()
            .filter_map(|(_, at, lookup)| Some((*at, lookup.homonyms.get(&row[*at])?)));
        let homonyms: Vec<(usize, &Vec<u32>)> = homonyms.sorted().collect();
        homonyms.iter().for_each(|&(at, _)| row[at] = UNSET);
        for (at, values) in homonyms {
            let is_allowed = |&&value: &&u32| {
                row[at] = value;
                self.line_broken_by(row).is_none()
            };
            row[at] = *values.iter().find(is_allowed).unwrap_or(&values[0]);
        }
    }

    /// A value as a suite shows it. Its aliases take turns, and a negative one has its mark.
    pub fn spell(&self, column: usize, value: u32, turn: usize) -> String {
        let value = &self.columns[column].values[value as usize];
        let mark = value.negative.then_some(self.notation.negative_prefix);
        mark.into_iter()
            .chain(value.names[turn % value.names.len()].chars())
            .collect()
    }

    /// For each value of each column, whether a file can name it: not if it repeats an earlier one.
    pub fn nameable(&self) -> Vec<Vec<bool>> {
        let distinct = |(at, column): (usize, &Column)| {
            let lookup = Lookup::new(self, column);
            (0..column.size())
                .map(|value| lookup.find(&self.spell(at, value, 0)) == Ok(value))
                .collect()
        };
        self.columns.iter().enumerate().map(distinct).collect()
    }
}

/// Finds a column's values by any of their spellings.
struct Lookup<'a> {
    column: &'a Column,
    exact: HashMap<String, u32>,
    loose: HashMap<String, u32>,
    /// Where several values share a spelling: all of them, keyed by the first.
    homonyms: HashMap<u32, Vec<u32>>,
    case_matters: bool,
}

impl<'a> Lookup<'a> {
    fn new(model: &Model, column: &'a Column) -> Self {
        let notation = model.notation;
        let mut lookup = Self {
            column,
            exact: HashMap::new(),
            loose: HashMap::new(),
            homonyms: HashMap::new(),
            case_matters: notation.case_matters,
        };
        for (number, value) in (0..).zip(&column.values) {
            for name in &value.names {
                let marked = if value.negative {
                    format!("{}{name}", notation.negative_prefix)
                } else {
                    name.clone()
                };
                lookup
                    .loose
                    .entry(lookup.loosened(&marked))
                    .or_insert(number);
                let first = *lookup.exact.entry(marked).or_insert(number);
                if first != number {
                    lookup
                        .homonyms
                        .entry(first)
                        .or_insert(vec![first])
                        .push(number);
                }
            }
        }
        for (number, value) in (0..).zip(&column.values) {
            for name in value.names.iter().chain(&value.choice) {
                lookup.loose.entry(lookup.loosened(name)).or_insert(number);
            }
        }
        lookup
    }

    /// Undoes what a spreadsheet does to a cell: quotes, a leading apostrophe, a number's form,
    /// accents as characters of their own.
    fn loosened(&self, text: &str) -> String {
        let text = text.trim().trim_start_matches('\'').trim_matches('"');
        let text = &*text.nfc().collect::<String>();
        match text.parse::<f64>() {
            Ok(number) => number.to_string(),
            Err(_) if self.case_matters => text.to_owned(),
            Err(_) => fold(text),
        }
    }

    /// The value that `cell` names as a number with a decimal comma or grouped digits, unless it
    /// could name two, as `1,200` can.
    fn find_local_number(&self, cell: &str) -> Option<&u32> {
        static FORMS: LazyLock<[(Regex, char); 2]> = LazyLock::new(|| {
            [
                (r"^-?\d{1,3}([,\s']\d{3})+(\.\d+)?$", '.'),
                (r"^-?(\d+|\d{1,3}([.\s']\d{3})+)(,\d+)?$", ','),
            ]
            .map(|(form, point)| (Regex::new(form).expect("a valid pattern"), point))
        });
        let forms = FORMS.iter().filter(|(form, _)| form.is_match(cell.trim()));
        let values = forms.filter_map(|&(_, point)| {
            let plain = cell.replace(|c: char| !c.is_ascii_digit() && c != '-' && c != point, "");
            self.loose.get(&self.loosened(&plain.replace(',', ".")))
        });
        values.dedup().exactly_one().ok()
    }

    /// The value that `cell` names. An empty cell or `*` gives [`UNSET`], unless the column has
    /// such a value.
    fn find(&self, cell: &str) -> Result<u32, String> {
        match self
            .exact
            .get(cell)
            .or_else(|| self.loose.get(&self.loosened(cell)))
            .or_else(|| self.find_local_number(cell))
        {
            Some(&value) => Ok(value),
            None if matches!(cell.trim(), "" | "*") => Ok(UNSET),
            None => {
                let hint = suggestion(cell, self.column.values.iter().map(|value| value.text()));
                Err(format!(
                    "`{}` is not a value of `{}`{hint}",
                    excerpt(cell),
                    self.column.name
                ))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::suites::model::UNSET;
    use crate::suites::model::testing::model;

    #[test]
    fn cells_match_by_alias_case_mark_or_number_in_any_column_order() {
        let model = model("A: x | why, ~z, X\nB: 1.0, 2");
        let (rows, warnings) = model
            .read_rows("b;note;A\n1;;WHY\n2;;~z\n;;z\n3;;X\n")
            .unwrap();
        let values: Vec<&[u32]> = rows.iter().map(|row| &row.values[..]).collect();
        assert_eq!(values, [[0, 0], [1, 1], [1, UNSET], [2, UNSET]]);
        assert_eq!(
            rows[3].unknown.as_deref(),
            Some("`3` is not a value of `B`")
        );
        assert!(warnings[0].message.contains("`note` is not a parameter"));
    }

    #[test]
    fn the_constraints_tell_values_of_one_spelling_apart() {
        let model =
            model("A:\n a1.\n a2. [property P]\nB:\n none. [if P] [value \"\"]\n b. [if P]");
        let (rows, _) = model.read_rows("A,B\na1,\na2,\n").unwrap();
        assert_eq!([&rows[0].values, &rows[1].values], [&[0, 2], &[1, 0]]);
    }

    #[test]
    fn a_cell_may_be_spelt_as_another_locale_or_system_saves_it() {
        let model = model("A: 1.5, 1200, 2.5, 2500, süd");
        let text = "A;\n1,5;\n1.200;\n1,200;\n1\u{a0}200,0;\nsu\u{308}d;\n2,500;\n12,00;\n";
        let (rows, _) = model.read_rows(text).unwrap();
        let values = Vec::from_iter(rows.iter().map(|row| row.values[0]));
        assert_eq!(values, [0, 1, 1, 1, 4, UNSET, UNSET]);
    }

    #[test]
    fn a_blank_file_has_no_rows() {
        for text in ["", "\r\n", "\t\n,;\n"] {
            assert!(model("A: 1, 2").read_rows(text).unwrap().0.is_empty());
        }
    }

    #[test]
    fn a_file_without_a_header_is_refused() {
        let error = model("A: 1, 2\nB: 3, 4")
            .read_rows("1,3\n2,4\n")
            .unwrap_err();
        assert!(error.message.contains("a header such as `A,B`"), "{error}");
    }
}
