//! A made-up class that hands in the same rows in every form, through each course system. The tests use
//! a small one, and `make grading` one of 150.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use itertools::Itertools;
use zip::write::{SimpleFileOptions, ZipWriter};

pub type Files = Vec<(String, Vec<u8>)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Rust,
    Java,
    Python,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    Canvas,
    Moodle,
    Classroom,
}

/// How a student hands in their rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Csv,
    Tsv,
    Model,
    Workbook,
    ZippedTable,
    /// As Excel saves it in Germany, with an `expected` column.
    Expected,
    /// With one more row, whose `expected` is wrong.
    Mistaken,
    Nothing,
    Tests,
    /// A whole project, with an edited copy of the program.
    ZippedProject,
    /// Late, and in Canvas after a first version that would find every fault.
    Resubmitted,
    // Each of these has one more test, which does what it says.
    Fails,
    Loops,
    Floods,
    Exits,
    Damages,
}

use Form::*;

#[rustfmt::skip]
pub const FORMS: [Form; 16] = [
    Csv, Tsv, Model, Workbook, ZippedTable, Expected, Mistaken, Nothing,
    Tests, ZippedProject, Resubmitted, Fails, Loops, Floods, Exits, Damages,
];
const AGES: [u32; 6] = [30, 17, 65, 18, 64, 5];
const ZONES: [u32; 5] = [2, 5, 4, 1, 9];

fn fare(age: u32, zones: u32) -> u32 {
    let full = zones.min(4) * 30;
    match age {
        ..18 => 20,
        65.. => full - 10,
        _ => full,
    }
}

impl Language {
    /// The files of the subject. The first is the program.
    pub fn subject(self) -> Vec<(&'static str, String)> {
        let (name, text, call) = match self {
            Language::Rust => (
                "src/lib.rs",
                "pub fn fare(age: u32, zones: u32) -> u32 {\n    if age < 18 { return 20; }\n    let full = if zones > 4 { 120 } else { zones * 30 };\n    if age >= 65 { full - 10 } else { full }\n}\n",
                "app::fare",
            ),
            Language::Java => (
                "Fare.java",
                "class Fare {\n    static final int ZONE = 30;\n    static int fare(int age, int zones) {\n        if (age < 18) return 20;\n        int full = zones > 4 ? 120 : zones * ZONE;\n        return age >= 65 ? full - 10 : full;\n    }\n}\n",
                "Fare.fare",
            ),
            Language::Python => (
                "fare.py",
                "ZONE = 30\n\ndef fare(age: int, zones: int) -> int:\n    if age < 18:\n        return 20\n    full = 120 if zones > 4 else zones * ZONE\n    return full - 10 if age >= 65 else full\n",
                "fare.fare",
            ),
        };
        let unit = format!(
            "[[unit]]\nname = 'fare'\nmodel = 'all.pict'\ncall = '{call}({{age}}, {{zones}})'"
        );
        let manifest = "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n";
        let files = [
            (name, text.into()),
            ("seed.toml", unit),
            ("all.pict", model(&AGES, &ZONES)),
        ];
        let manifest = (self == Language::Rust).then(|| ("Cargo.toml", manifest.into()));
        files.into_iter().chain(manifest).collect()
    }

    /// The name and text of a file with a test for each row, and the one more of this form.
    fn tests(self, rows: &[[u32; 2]], form: Form) -> (&'static str, String) {
        let check = |&[age, zones]: &[u32; 2], fare: u32| match self {
            Language::Rust => format!("assert_eq!(app::fare({age}, {zones}), {fare});"),
            Language::Java => format!("assertEquals({fare}, Fare.fare({age}, {zones}));"),
            Language::Python => format!("assert fare.fare({age}, {zones}) == {fare}"),
        };
        let wrong = check(&[5, 9], 1);
        let odd = match form {
            Fails => [&*wrong; 3],
            Loops => ["loop {}", "while (true) { }", "while True: pass"],
            Floods => [
                r#"for _ in 0..20_000 { println!("{:1000}", 1); }"#,
                r#"for (int n = 0; n < 20_000; n++) System.out.println("x".repeat(1000));"#,
                "for _ in range(20_000): print('x' * 5000)",
            ],
            Exits => ["std::process::exit(3)", "System.exit(0);", "os._exit(0)"],
            Damages => [
                r#"std::fs::write("src/lib.rs", "").unwrap();"#,
                r#"new java.io.File(Fare.class.getResource("Fare.class").toURI()).delete();"#,
                "open(fare.__file__, 'w').close()",
            ],
            _ => [""; 3],
        }[self as usize];
        let checks = rows.iter().map(|row| check(row, fare(row[0], row[1])));
        let named = checks
            .enumerate()
            .map(|(at, body)| (format!("row{at}"), body));
        let odd = (!odd.is_empty()).then(|| ("odd".to_owned(), odd.to_owned()));
        let tests =
            String::from_iter(odd.into_iter().chain(named).map(|(name, body)| match self {
                Language::Rust => format!("#[test] fn {name}() {{ {body} }}\n"),
                Language::Java => format!("@Test void {name}() throws Exception {{ {body} }}\n"),
                Language::Python => format!("def test_{name}():\n    {body}\n"),
            }));
        match self {
            Language::Rust => ("mine.rs", tests),
            Language::Java => (
                "FareTest.java",
                format!(
                    "import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.Test;\npublic class FareTest {{\n{tests}}}\n"
                ),
            ),
            Language::Python => ("test_fare.py", format!("import os\nimport fare\n{tests}")),
        }
    }
}

fn model(ages: &[u32], zones: &[u32]) -> String {
    format!(
        "age: {}\nzones: {}\n",
        ages.iter().join(", "),
        zones.iter().join(", ")
    )
}

pub fn zipped(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        (zip.start_file(name.as_ref(), SimpleFileOptions::default())).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// An `.xlsx` file of one sheet. `rows` is the XML inside its `sheetData`.
pub fn workbook(rows: &str) -> Vec<u8> {
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let related = |kind: &str, target: &str| {
        format!(
            "<Relationships><Relationship Id='r1' Type='{kinds}/{kind}' Target='{target}'/></Relationships>"
        )
    };
    zipped(&[
        ("_rels/.rels", related("officeDocument", "xl/workbook.xml")),
        (
            "xl/_rels/workbook.xml.rels",
            related("worksheet", "worksheets/sheet1.xml"),
        ),
        (
            "xl/workbook.xml",
            format!(
                "<workbook xmlns:r='{kinds}'><sheets><sheet name='Sheet1' sheetId='1' r:id='r1'/></sheets></workbook>"
            ),
        ),
        (
            "xl/worksheets/sheet1.xml",
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ),
    ])
}

/// The students s001 and so on. The first `forms.len()` have the same rows, as do the next, and so on.
pub struct Class<'a> {
    pub language: Language,
    pub system: System,
    pub forms: &'a [Form],
    pub students: usize,
}

impl Class<'_> {
    /// `at` counts from 0.
    fn files_of(&self, at: usize) -> Files {
        let (form, group) = (self.forms[at % self.forms.len()], at / self.forms.len());
        let (ages, zones) = (
            &AGES[..=(group + 1) % AGES.len()],
            &ZONES[..=group % ZONES.len()],
        );
        let rows = |ages: &[u32], zones: &[u32]| {
            let all = ages.iter().cartesian_product(zones);
            all.map(|(&age, &zones)| [age, zones]).collect_vec()
        };
        let (all, rows) = (rows(&AGES, &ZONES), rows(ages, zones));
        let lines = |line: &dyn Fn(u32, u32) -> String| {
            String::from_iter(rows.iter().map(|own| line(own[0], own[1])))
        };
        let csv = "age,zones\n".to_owned() + &lines(&|age, zones| format!("{age},{zones}\n"));
        let expected = "\u{feff}Age;Zones;Expected\r\n".to_owned()
            + &lines(&|age, zones| format!("{age};{zones};{}\r\n", fare(age, zones)));
        let (name, tests) = self.language.tests(&rows, form);
        let one = |name: &str, content: Vec<u8>| vec![(name.to_owned(), content)];
        match form {
            Csv => one("rows.csv", csv.into()),
            Tsv => one("my rows.TSV", csv.replace(',', "\t").into()),
            Model => one("fare.pict", model(ages, zones).into()),
            Workbook => {
                let header = ["age", "zones"]
                    .map(|own| format!("<c t='inlineStr'><is><t>{own}</t></is></c>"));
                let rows = lines(&|age, zones| {
                    format!("<row><c><v>{age}</v></c><c><v>{zones}.0</v></c></row>")
                });
                one(
                    "Book1.xlsx",
                    workbook(&format!("<row>{}</row>{rows}", header.concat())),
                )
            }
            ZippedTable => one(
                "lab.zip",
                zipped(&[("lab\\rows.csv", &*csv), ("__MACOSX/lab/._rows.csv", "\0")]),
            ),
            Expected => one("rows.csv", expected.into()),
            Mistaken => one("rows.csv", (expected + "6;9;1\r\n").into()),
            Nothing => Vec::new(),
            ZippedProject => {
                let (program, text) = self.language.subject().swap_remove(0);
                let files = [
                    (format!("lab/tests/{name}"), tests),
                    (format!("lab/copy/{program}"), text.replace("18", "9 + 9")),
                    ("lab/out/Fare.class".into(), "\0".into()),
                    ("lab/report.pdf".into(), "%PDF".into()),
                ];
                one("project.zip", zipped(&files))
            }
            Resubmitted if self.system == System::Canvas => vec![
                (name.to_owned(), self.language.tests(&all, form).1.into()),
                (name.replace('.', "-1."), tests.into()),
            ],
            _ => one(name, tests.into()),
        }
    }

    /// The system's zip file, which also has the work of a student who is not on the list; and the list.
    pub fn download(&self) -> (Vec<u8>, String) {
        let mut list = match self.system {
            System::Canvas => "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (77),Current Score\n,,,,,Manual Posting,\n    Points Possible,,,,,20.00,(read only)\n",
            System::Moodle => "\u{feff}Identifier,\"Full name\",Username,Status,Grade,\"Maximum Grade\",\"Last modified (grade)\"\n",
            System::Classroom => "\"identifier\",\"github_username\",\"github_id\",\"name\"\n",
        }.to_owned();
        let (mut entries, mut upload) = (Files::new(), 9000);
        for at in 0..=self.students {
            let (name, id) = (format!("s{:03}", at + 1), 500 - at);
            let is_listed = at < self.students;
            let is_late = self.forms[at % self.forms.len()] == Resubmitted;
            let (mark, status) = if is_late {
                ("LATE_", " - 2 hours late")
            } else {
                ("", "")
            };
            for (file, content) in self.files_of(if is_listed { at } else { 0 }) {
                upload += 1;
                let path = match self.system {
                    // Two students have each name, so only the id tells them apart.
                    System::Canvas => format!("student{}_{mark}{id}_{upload}_{file}", at / 2),
                    System::Moodle => {
                        format!("Student {}_{id}_assignsubmission_file_/{file}", at / 2)
                    }
                    System::Classroom => format!("lab-1-submissions/lab-1-gh-{id}/{file}"),
                };
                entries.push((path, content));
            }
            list.extend(is_listed.then(|| match self.system {
                System::Canvas => format!("\"Student, {}\",{id},,{name},A,,88.5\n", at / 2),
                System::Moodle => format!("\"Participant {id}\",\"Student {}\",{name},\"Submitted for grading{status}\",,20.00,-\n", at / 2),
                System::Classroom => format!("\"{name}\",\"GH-{id}\",\"{at}\",\"\"\n"),
            }));
        }
        (zipped(&entries), list)
    }

    /// The flags of `seed lab grade` that put the scores in the system's own column.
    pub fn flags(&self) -> &'static [&'static str] {
        match self.system {
            System::Canvas => &["--column", "lab 1"],
            _ => &[],
        }
    }

    /// What is wrong with the results: `json` is what `--json` printed.
    pub fn mistakes(&self, json: &serde_json::Value, gradebook: &str) -> Vec<String> {
        let (column, points) = match self.system {
            System::Canvas => ("Lab 1 (77)", 20.0),
            System::Moodle => ("Grade", 20.0),
            System::Classroom => ("score", 100.0),
        };
        let mut reader = csv::Reader::from_reader(gradebook.as_bytes());
        let rows = reader.deserialize::<BTreeMap<String, String>>();
        let cells = rows
            .map(|row| row.unwrap()[column].clone())
            .tail(self.students);
        let (students, mut mistakes) = (json["students"].as_array().unwrap(), Vec::new());
        for (at, (student, cell)) in students.iter().zip_eq(cells).enumerate() {
            let form = self.forms[at % self.forms.len()];
            let first = &students[at - at % self.forms.len()];
            let [found, faults] = ["found", "faults"].map(|name| first[name].as_f64().unwrap());
            let score = format!("{:.2}", 100.0 * found / faults * points / 100.0);
            let note = match form {
                Nothing => "nothing was handed in",
                Mistaken => "(6, 9) gives `20`",
                Resubmitted if self.system == System::Canvas => "was handed in later",
                Fails | Loops | Exits => "odd",
                _ => "",
            };
            let is_right = student["student"] == format!("s{:03}", at + 1)
                && student["notes"].to_string().contains(note)
                && student["late"] == (form == Resubmitted && self.system != System::Classroom)
                && match form {
                    Nothing => cell.is_empty(),
                    _ => found > 0.0 && student["score"] == first["score"] && cell == score,
                };
            mistakes
                .extend((!is_right).then(|| format!("{form:?}: {cell} for {score}: {student}")));
        }
        let unmatched = json["unmatched"].as_array().unwrap();
        mistakes.extend((unmatched.len() != 1).then(|| format!("unmatched: {unmatched:?}")));
        mistakes
    }
}
