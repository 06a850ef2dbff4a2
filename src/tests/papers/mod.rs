//! What a paper needs: others' suites and faults, other tools' reports, and data that bear out the tables.

mod compare;
mod patches;
mod recompute;
mod reports;

use crate::support::{Project, Row};

/// With markers: 1 shows for `a` of 3, 2 for `b` of `y`, and 3 only for `a` of 7, which the pool lacks.
const SCRIPT: &str = r#"out="$1$2"
[ "$1" = 3 ] && out=three # FAULT1 :
[ "$2" = y ] && out="$out!" # FAULT2 :
[ "$1" = 7 ] && out=seven # FAULT3 :
echo "$out"
"#;

/// Its pool is `u-1` to `u-6`.
fn script() -> Project {
    let unit = "[[unit]]\nname = 'u'\nmodel = 'm.pict'\ncommand = ['sh', 'u.sh', '{a}', '{b}']\n";
    Project::of(&[
        ("u.sh", SCRIPT),
        ("seed.toml", unit),
        ("m.pict", "a: 1, 2, 3\nb: x, y\n"),
    ])
}

/// A patch of one line.
fn diff(file: &str, line: usize, old: &str, new: &str) -> String {
    format!("--- a/{file}\n+++ b/{file}\n@@ -{line} +{line} @@\n-{old}\n+{new}\n")
}

/// The named columns of each row that has `value` under `key`, with blanks between.
fn cells(table: &[Row], (key, value): (&str, &str), columns: &str) -> Vec<String> {
    let rows = table.iter().filter(|row| row[key] == value);
    let joined = |row: &Row| Vec::from_iter(columns.split(' ').map(|name| &*row[name])).join(" ");
    rows.map(joined).collect()
}

impl Project {
    fn suite(&self, name: &str, columns: &str) -> String {
        cells(&self.table("out/suites.csv"), ("suite", name), columns).concat()
    }
}
