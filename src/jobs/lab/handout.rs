//! What students get: the subject, its specification, the task, starter models and the practice faults.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::clues::Clue;
use super::given::Given;
use super::key::{Key, Use, refuse_changes};
use super::starters::Starters;
use super::{
    DATA, HANDOUT, SUBJECT, Terms, models, read_json, remove, set_up, write_file, write_json,
    write_table,
};
use crate::domain::action::Action;
use crate::domain::error::{At, Cause, Result};
use crate::domain::fault::Fault;
use crate::domain::template;
use crate::domain::text::counted;
use crate::lang::lab::TestLanguage;
use crate::lang::rust::lab as rust;
use crate::report::table::{Table, row};
use crate::subject::Subject;

const PRACTICE: &str = "practice.json";
const FILES: &str = "files.json";
const TASK: &str = "README.md";
/// `refresh` rewrites the README from this heading on. What is above it is the instructor's to edit.
const RULES_HEADING: &str = "## Handing in";

/// What `seed lab check` needs to know. Part of the stored format of a lab.
#[derive(Serialize, Deserialize)]
pub struct Practice {
    pub terms: Terms,
    pub faults: Vec<Fault>,
    pub sources: BTreeMap<String, String>,
    /// By fault id. A lab of the first release has none.
    #[serde(default)]
    pub clues: BTreeMap<String, Clue>,
}

#[derive(Debug, thiserror::Error)]
enum HandoutError {
    #[error(
        "this folder is not a lab's handout: there is no `{DATA}` folder here or above. Go into the handout"
    )]
    NotFound,
    #[error("{} is damaged; get a fresh copy of the lab", .0.display())]
    Damaged(PathBuf),
}

impl Cause for HandoutError {}

impl Practice {
    /// Finds the handout that holds one of these paths. Returns its folder and its practice faults.
    pub fn find(places: &[&Path]) -> Result<(PathBuf, Practice)> {
        let places = places
            .iter()
            .filter_map(|place| place.canonicalize().ok())
            .collect_vec();
        let folder = places
            .iter()
            .flat_map(|place| place.ancestors())
            .find(|folder| folder.join(DATA).join(PRACTICE).is_file());
        let folder = folder.ok_or(HandoutError::NotFound)?;
        let mut practice: Practice = read_json(&folder.join(DATA).join(PRACTICE))?;
        practice.terms.complete(&practice.sources);
        if !practice
            .faults
            .iter()
            .all(|fault| fault.applies_to(&practice.sources))
        {
            return Err(HandoutError::Damaged(folder.join(DATA)).into());
        }
        refuse_changes(&folder.join(&practice.terms.subject), &practice.sources)
            .map(|()| (folder.to_owned(), practice))
    }
}

/// Rewrites the handout's practice faults and rules, and `draws.csv`, from the key. Returns a summary
/// to print.
pub fn refresh(lab: &Path) -> Result<String> {
    let key = Key::open(lab)?;
    let (handout, terms) = (key.folder.with_file_name(HANDOUT), &key.settings.terms);
    let practice = key.with_use(Use::Practice).into_iter().sorted().enumerate();
    // Practice faults are renumbered, since their ids could help a student to work out the draw.
    let faults = practice
        .clone()
        .map(|(number, at)| Fault {
            id: (number + 1).to_string(),
            ..key.bank.faults[at].clone()
        })
        .collect_vec();
    let clues = practice.filter_map(|(number, at)| {
        let clue = key.bank.clues.get(&key.bank.faults[at].id)?;
        Some(((number + 1).to_string(), clue.clone()))
    });
    let mut sources = key.bank.sources.clone();
    sources.retain(|file, _| {
        faults
            .iter()
            .any(|fault| fault.files().contains(file.as_str()))
    });
    let (task, count) = (
        fs::read_to_string(handout.join(TASK)).at(handout.join(TASK))?,
        faults.len(),
    );
    write_json(
        &handout.join(DATA).join(PRACTICE),
        Practice {
            terms: terms.clone(),
            faults,
            sources,
            clues: clues.collect(),
        },
    )?;
    let starters = fs::read_dir(&handout)
        .at(&handout)?
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_tests = |name: &String| TestLanguage::of_file(name.as_ref()).is_some();
    let example = starters
        .filter(|name| name.ends_with(".tsl") || name.ends_with(".txt") || is_tests(name))
        .min_by_key(|name| (is_tests(name), name.clone()));
    let example = example.as_deref().unwrap_or("FILE");
    let root = key.folder.join(&terms.subject);
    let has_units = !models::Settings::read(&root)?.units.is_empty();
    set_up::write(&handout, terms, &root)?;
    let introduction = task.split(RULES_HEADING).next().unwrap_or_default();
    write_file(
        &handout.join(TASK),
        format!(
            "{introduction}{}\n{}",
            rules(terms, has_units, count, example),
            set_up::instructions(example)
        ),
    )?;
    let students = key.students();
    let draws = key.draws(&students);
    if !draws.is_empty() {
        let rows = students.iter().zip(&draws).map(|(student, draw)| {
            row![
                student,
                draw.iter().map(|&at| &key.bank.faults[at].id).join(" ")
            ]
        });
        write_table(
            &key.folder.join("draws.csv"),
            &Table::new("student, faults", rows),
        )?;
    }
    let held = key.with_use(Use::Held).len();
    let each = draws.first().map(|draw| {
        format!(
            ", of which each of {} gets {}",
            counted(draws.len(), "student"),
            draw.len()
        )
    });
    let alike = if draws.iter().all_unique() {
        ""
    } else {
        " With so few faults, some students get the same ones."
    };
    Ok(format!(
        "{} for practice, and {held} held for grading{}.{alike}",
        counted(count, "fault"),
        each.unwrap_or_default()
    ))
}

fn rules(terms: &Terms, has_units: bool, practice: usize, example: &str) -> String {
    let suite = match terms.strength {
        0 => "all its frames".to_owned(),
        strength => format!("its {} suite", crate::analysis::t_way(strength)),
    };
    const FAILING: &str = "A test that fails on the program as it is earns nothing.";
    let expected = if terms.grades_expected {
        " If a table has an `expected` column,\nwrite there what the program returns or prints, the name of its exception, or `error`. A row with a\nwrong answer there earns nothing."
    } else {
        ""
    };
    let kinds = if has_units {
        let tests = terms
            .language
            .map(|own| format!("- {}. {FAILING}\n", own.test_files()));
        format!(
            "Hand in a file, a folder or a `.zip`, with any of these:\n\n\
         - A model in PICT, TSL, AllPairs or ACTS. It stands for {suite}.\n\
         - A table, saved as `.csv`, `.tsv` or `.xlsx`: the parameters' names, then a row for each test.\n\
         {}\n\
         Name a file after its unit, or give a table a `unit` column. A row needs no expected result: it\n\
         finds a fault when the faulty program answers it differently.{expected}",
            tests.unwrap_or_default()
        )
    } else {
        let tests = terms.language.unwrap_or(TestLanguage::Rust).test_files();
        format!("Hand in {tests}: one file, a folder or a `.zip`.\n{FAILING}")
    };
    let budget = terms.budget.map(|budget| format!("\nThe budget is {}: with more, the score is multiplied by {budget} and divided by their number.", counted(budget, "test")));
    format!(
        "{RULES_HEADING}\n\n{kinds}\n\n```sh\nseed lab check {example}\n```\n\n\
         This tries your work on {}. The hint for one that you miss grows each time, from its\n\
         class to its line to its diff. Leave the subject's own files as they are. A file that you\n\
         hand back unchanged does not count.\n\n\
         You are graded on other faults. The score is the percentage of them that your tests find.{}\n",
        counted(practice, "practice fault"),
        budget.unwrap_or_default()
    )
}

/// Writes the handout from the key's copy of the subject. `task` is the start of its README.
pub fn create(folder: &Path, subject: &Subject, terms: &Terms, task: &str) -> Result<()> {
    subject.copy_into(&folder.join(SUBJECT))?;
    let Starters { added, hidden } = Starters::of(subject, terms)?;
    hidden
        .iter()
        .try_for_each(|model| remove(&folder.join(model)))?;
    for (name, _, bytes) in added {
        write_file(&folder.join(name), bytes)?;
    }
    write_json(
        &folder.join(DATA).join(FILES),
        Given::of(folder, subject, terms)?,
    )?;
    write_file(&folder.join(TASK), format!("{}\n\n", task.trim_end()))?;
    write_file(&folder.join("SPEC.md"), specification(subject, terms))
}

/// The files that the handout in `folder` came with. The first release kept no list, so there all of
/// the subject is taken to be the handout's.
pub fn given(folder: &Path, subject: &Subject, terms: &Terms) -> Result<Given> {
    let list = folder.join(DATA).join(FILES);
    if list.exists() {
        read_json(&list)
    } else {
        Given::of(folder, subject, terms)
    }
}

fn specification(subject: &Subject, terms: &Terms) -> String {
    let mut text = format!("# Specification\n\nThe program is in `{}`.", terms.subject);
    if subject.root.join("README.md").exists() {
        text += " Its `README.md` is part of this specification.";
    }
    if subject.config.units.is_empty() {
        text += terms.language.unwrap_or(TestLanguage::Rust).where_to_read();
    }
    for unit in &subject.config.units {
        let names = unit
            .frames
            .parameters
            .iter()
            .map(|parameter| format!("{{{}}}", parameter.name))
            .collect_vec();
        let names = names.iter().map(String::as_str).collect_vec();
        let shown = |pieces: &Vec<_>| template::fill(pieces, &names, "{bin}");
        let (action, promise) = match &unit.action {
            Action::Call(call) => (shown(call), rust::documentation(subject, &shown(call))),
            Action::Command(words) => (words.iter().map(shown).join(" "), None),
            Action::Requests(requests) => {
                let mut lines = requests.iter().map(|own| {
                    format!(
                        "{} {}{}",
                        own.method,
                        shown(&own.path),
                        own.shown_fields(&names)
                    )
                });
                (lines.join("\n"), None)
            }
        };
        let parameters = unit
            .used_parameters()
            .into_iter()
            .map(|at| format!("`{}`", unit.frames.parameters[at].name))
            .join(", ");
        let _ = write!(
            text,
            "\n\n## Unit `{}`\n\nA test gives {parameters}, and does this:\n\n```text\n{action}\n```",
            unit.name
        );
        text.extend(promise.map(|promise| format!("\n\n{promise}")));
    }
    text + "\n"
}
