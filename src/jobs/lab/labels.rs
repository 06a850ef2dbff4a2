//! The names that Canvas and Moodle give to students' files in a download.

use std::sync::LazyLock;

use regex::Regex;

use super::roster::System;

pub struct Label {
    /// The student's name, as far as the system keeps it.
    pub student: String,
    pub id: String,
    pub is_late: bool,
    /// Canvas's number for the file, which is higher for a later one. 0 where there is none.
    pub upload: u64,
    /// The name that the student gave the file. Empty for a folder.
    pub file: String,
}

impl Label {
    pub fn of(name: &str) -> Option<(System, Label)> {
        // As in mod/assign/classes/downloader.php, with or without folders.
        static MOODLE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"^(?<student>.*?)_(?<id>[0-9]+)_assignsubmission_[a-z]+_?(?<file>.*)$";
            Regex::new(pattern).expect("a valid pattern")
        });
        // As in lib/content_zipper.rb. An answer in the form of a text or a link has no number.
        static CANVAS: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?x) ^(?<student>\w*?) _ (?<late>(?i:late)_)? (?<id>[0-9]+) _
                (?: (?<upload>[0-9]+) _ (?<file>.+) | (?<page>(?:text|link)\.html) )$";
            Regex::new(pattern).expect("a valid pattern")
        });
        let moodle = MOODLE.captures(name).map(|own| (System::Moodle, own));
        let (system, parts) = moodle.or_else(|| Some((System::Canvas, CANVAS.captures(name)?)))?;
        let part = |name| parts.name(name).map_or("", |own| own.as_str());
        let label = Label {
            student: part("student").to_owned(),
            id: part("id").to_owned(),
            is_late: !part("late").is_empty(),
            upload: part("upload").parse().unwrap_or(0),
            file: [part("file"), part("page")].concat(),
        };
        Some((system, label))
    }
}

/// The name without the `-1`, `-2` and so on that Canvas adds when a student uploads a name again.
pub fn first_name(file: &str) -> String {
    static COUNT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(.)-[0-9]+(\.[^.]+)$").expect("a valid pattern"));
    COUNT.replace(file, "$1$2").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_taken_apart_as_its_system_put_it_together() {
        for (name, parts) in [
            (
                "s001_101_9001_a_1_2_b.csv",
                "s001 101 false 9001 a_1_2_b.csv",
            ),
            ("s_é_LATE_101_9001_T-1.java", "s_é 101 true 9001 T-1.java"),
            ("late_101_text.html", "late 101 false 0 text.html"),
            ("s 001_7_assignsubmission_file_", "s 001 7 false 0 "),
            ("s001_7_assignsubmission_file", "s001 7 false 0 "),
            (
                "s001_7_assignsubmission_file_a_1_2_b.csv",
                "s001 7 false 0 a_1_2_b.csv",
            ),
        ] {
            let Label {
                student,
                id,
                is_late,
                upload,
                file,
            } = Label::of(name).unwrap().1;
            assert_eq!(format!("{student} {id} {is_late} {upload} {file}"), parts);
        }
        for name in ["s001.csv", "s001_2.csv", "anon_Ab3dE_9001_rows.csv"] {
            assert!(Label::of(name).is_none(), "{name}");
        }
    }
}
