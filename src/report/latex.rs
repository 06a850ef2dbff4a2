//! A table as LaTeX that needs no package, and fits the text width of the `article` class.
//!
//! Without a package TeX cannot scale a table, so its width is estimated here. A table that is too
//! wide gets smaller type, and if that is not enough, it is cut into parts that stand one under
//! another.

use std::ops::Range;

use itertools::Itertools;

use super::table::Table;

/// In points. The text is 345 wide under `10pt`; the type of `11pt` and `12pt` grows more than
/// their text does.
const WIDTH: f64 = 327.0;
/// Wider text is wrapped. In ems, as are all widths of text.
const WIDEST_NAME: f64 = 14.0;
const WIDEST_TEXT: f64 = 19.0;
/// A `tabular` cannot break across pages.
const MOST_LINES: usize = 38;

struct Size {
    command: &'static str,
    /// In points.
    em: f64,
    /// The space on each side of a column, in points.
    padding: f64,
}

const SIZES: [Size; 3] = [
    Size {
        command: r"\normalsize",
        em: 10.0,
        padding: 6.0,
    },
    Size {
        command: r"\small",
        em: 9.25,
        padding: 4.0,
    },
    Size {
        command: r"\footnotesize",
        em: 8.5,
        padding: 2.2,
    },
];

struct Column {
    at: usize,
    /// The lines of its heading.
    heading: Vec<String>,
    width: f64,
    is_wrapped: bool,
    is_figures: bool,
}

/// Which columns each part of a table has, and the size of its type.
struct Layout<'a> {
    size: &'static Size,
    parts: Vec<Vec<&'a Column>>,
    /// The first column is left out, and each of its values heads its rows instead.
    is_grouped: bool,
}

pub fn of(table: &Table) -> String {
    let columns = columns(table);
    let layout = Layout::fitting(table, &columns);
    let parts = layout
        .parts
        .iter()
        .cartesian_product(pages(table, &columns));
    let tabulars = parts.map(|(part, rows)| tabular(&table.rows[rows], part, layout.is_grouped));
    format!(
        "{{{}\\setlength{{\\tabcolsep}}{{{}pt}}%\n{}\\par}}\n",
        layout.size.command,
        layout.size.padding,
        tabulars.format("\\par\\medskip\n")
    )
}

fn columns(table: &Table) -> Vec<Column> {
    let column = |(at, is_figures): (usize, bool)| {
        let cells = table.rows.iter().map(|row| width_of(&row[at]));
        let natural = cells.fold(0.0, f64::max);
        let widest = if at == 0 { WIDEST_NAME } else { WIDEST_TEXT };
        let words = table.header[at].split(' ').map(width_of);
        let width = words.fold(natural.min(widest), f64::max);
        Column {
            at,
            heading: wrapped(&table.header[at], width),
            width,
            is_wrapped: natural > widest,
            is_figures,
        }
    };
    table
        .are_figures()
        .into_iter()
        .enumerate()
        .map(column)
        .collect()
}

impl<'a> Layout<'a> {
    fn fitting(table: &Table, columns: &'a [Column]) -> Layout<'a> {
        let whole = |is_grouped: bool| {
            SIZES.iter().map(move |size| Layout {
                size,
                parts: vec![columns[usize::from(is_grouped)..].iter().collect()],
                is_grouped,
            })
        };
        let can_group = has_groups(table) && !columns[0].is_wrapped;
        let (name, rest) = columns[usize::from(can_group)..].split_at(1);
        let cut = |most: usize| Layout {
            size: &SIZES[1],
            parts: Vec::from_iter(
                rest.chunks(most)
                    .map(|own| name.iter().chain(own).collect()),
            ),
            is_grouped: can_group,
        };
        whole(false)
            .chain(whole(can_group))
            .chain((2..rest.len()).map(|parts| cut(rest.len().div_ceil(parts))))
            .find(Layout::fits)
            .unwrap_or_else(|| cut(1))
    }

    fn fits(&self) -> bool {
        let Size { em, padding, .. } = self.size;
        self.parts.iter().all(|part| {
            let text: f64 = part.iter().map(|column| column.width * em).sum();
            text + 2.0 * padding * (part.len() - 1) as f64 <= WIDTH
        })
    }
}

/// Whether the first column names groups of rows, each in one piece, and the second names the rows.
fn has_groups(table: &Table) -> bool {
    let mut groups = table.rows.iter().map(|row| &row[0]).dedup();
    table.name_columns() == 2 && groups.all_unique()
}

/// Runs of rows that fit on a page.
fn pages(table: &Table, columns: &[Column]) -> Vec<Range<usize>> {
    let (mut pages, mut start, mut lines) = (Vec::new(), 0, 0);
    let (mut group, is_grouped) = (None, has_groups(table));
    for (at, row) in table.rows.iter().enumerate() {
        let height = |column: &Column| (width_of(&row[column.at]) / column.width).ceil() as usize;
        let is_headed = group.replace(&row[0]) != Some(&row[0]) && is_grouped;
        let own = columns.iter().map(height).fold(1, usize::max) + usize::from(is_headed);
        if lines + own > MOST_LINES && at > start {
            pages.push(start..at);
            (start, lines) = (at, 0);
        }
        lines += own;
    }
    pages.push(start..table.rows.len());
    pages
}

fn tabular(rows: &[Vec<String>], columns: &[&Column], is_grouped: bool) -> String {
    let line = |cell: &dyn Fn(&Column) -> String| {
        columns.iter().map(|column| cell(column)).join(" & ") + " \\\\\n"
    };
    let mut text = format!(
        "\\noindent\\begin{{tabular}}{{@{{}}{}@{{}}}}\n\\hline\n{}\\hline\n",
        columns.iter().map(|column| column.kind()).format(""),
        line(&Column::heading)
    );
    for group in rows.chunk_by(|a, b| a[0] == b[0]) {
        if is_grouped {
            let (span, name) = (columns.len(), escaped(&group[0][0]));
            text += &format!("\\multicolumn{{{span}}}{{@{{}}l}}{{\\itshape {name}}} \\\\\n");
        }
        text.extend(
            group
                .iter()
                .map(|row| line(&|column| column.cell(&row[column.at]))),
        );
    }
    text + "\\hline\n\\end{tabular}"
}

impl Column {
    fn alignment(&self) -> char {
        if self.is_figures { 'r' } else { 'l' }
    }

    fn kind(&self) -> String {
        if self.is_wrapped {
            format!("p{{{:.0}em}}", self.width)
        } else {
            self.alignment().to_string()
        }
    }

    fn heading(&self) -> String {
        let lines = self.heading.iter().map(|line| escaped(line)).join(r"\\");
        match self.heading.len() {
            1 => lines,
            _ => format!(
                r"\begin{{tabular}}[b]{{@{{}}{}@{{}}}}{lines}\end{{tabular}}",
                self.alignment()
            ),
        }
    }

    /// Wrapped text is often a path or code, so a long word may break anywhere.
    fn cell(&self, text: &str) -> String {
        if !self.is_wrapped {
            return escaped(text);
        }
        let word = |word: &str| {
            let is_long = width_of(word) > self.width / 2.0;
            word.chars()
                .map(escape)
                .join(if is_long { r"\allowbreak{}" } else { "" })
        };
        format!(
            r"\rightskip=0pt plus 1fil\relax {}",
            text.split(' ').map(word).format(" ")
        )
    }
}

/// The words of `text`, in lines no wider than `width`.
fn wrapped(text: &str, width: f64) -> Vec<String> {
    let join = |line: String, word: String| match format!("{line} {word}") {
        longer if width_of(&longer) <= width => Ok(longer),
        _ => Err((line, word)),
    };
    text.split(' ').map(str::to_owned).coalesce(join).collect()
}

/// No less than the width in Computer Modern.
fn width_of(text: &str) -> f64 {
    let of = |c: char| match c {
        'i' | 'l' | '.' | ',' | ':' | ';' | '!' | '\'' | '[' | ']' | '|' => 0.28,
        'f' | 'j' | '-' | ' ' => 0.34,
        'r' | 's' | 't' | '(' | ')' | 'I' => 0.4,
        'c' | 'e' | 'z' => 0.45,
        '0'..='9' | 'a' | 'g' | 'o' | '/' => 0.5,
        'm' | '%' => 0.84,
        'w' => 0.73,
        'a'..='z' => 0.56,
        'M' | 'W' => 1.03,
        _ if c.is_ascii() => 0.79,
        _ => 1.0,
    };
    text.chars().map(of).sum()
}

fn escaped(text: &str) -> String {
    text.chars().map(escape).collect()
}

fn escape(c: char) -> String {
    match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${c}$"),
        // Just after a row's end, these would be read as part of `\\`.
        '[' | '*' => format!("{{{c}}}"),
        _ if c.is_control() => " ".into(),
        _ => c.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::table::row;

    #[test]
    fn text_stays_text() {
        let table = Table::new("name, n", [row!["[a|b]\n<i>\\input{x}_5%", "0.0"]]);
        let latex = of(&table);
        let row = r"{[}a$|$b] $<$i$>$\textbackslash{}input\{x\}\_5\% & 0.0 \\";
        assert!(latex.contains(row), "{latex}");
    }

    #[test]
    fn a_table_is_cut_only_if_small_type_is_not_enough_and_each_part_has_the_names() {
        let latex = |columns: usize| {
            let row = [
                vec!["pairwise".to_owned()],
                vec!["123456".to_owned(); columns],
            ];
            of(&Table::new(
                &format!("suite{}", ",n".repeat(columns)),
                [row.concat()],
            ))
        };
        for (columns, size, parts) in [
            (3, "normalsize", 1),
            (9, "footnotesize", 1),
            (20, "small", 3),
        ] {
            let latex = latex(columns);
            let counts = [size, "\npairwise & ", "123456"].map(|text| latex.matches(text).count());
            assert_eq!(counts, [1, parts, columns], "{latex}");
        }
    }
}
