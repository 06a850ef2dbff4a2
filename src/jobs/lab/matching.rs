//! Whose each file in a folder of submissions is. Where that is in doubt, it is nobody's, and is listed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::gathered::Part;
use super::labels::{Label, first_name};
use super::leftovers::{ending, is_backup};
use super::roster::{Roster, System, comparable};
use crate::domain::text;

/// `gh classroom clone student-repos` ends the name of its folder with this.
const CLONES: &str = "-submissions";
/// More files than this with one Canvas id are rather a class's, named to a pattern, than one student's.
const MOST_UPLOADS: usize = 10;

/// What one student handed in.
#[derive(Default)]
pub struct Work {
    pub student: String,
    pub parts: Vec<Part>,
    pub is_late: bool,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Unmatched {
    pub file: String,
    pub why: String,
}

/// A file or folder at the top of the submissions.
struct Entry {
    path: PathBuf,
    name: String,
    /// The student that it is named after, if that is all there is to its name.
    stem: String,
    label: Option<(System, Label)>,
}

impl Entry {
    fn at(path: &Path) -> Entry {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = path.file_stem().filter(|_| !path.is_dir());
        Entry {
            stem: stem
                .map_or(name.clone(), |own| own.to_string_lossy())
                .into_owned(),
            label: Label::of(&name),
            name: name.into_owned(),
            path: path.to_owned(),
        }
    }
}

/// Whether the folder is one student's work, and not a wrapper around that of all.
pub fn is_a_students(folder: &Path, roster: Option<&Roster>) -> bool {
    let entry = Entry::at(folder);
    entry.label.is_some() || roster.is_some_and(|own| on_list(&entry, own, None).is_ok())
}

/// With a class list, there is work for each student on it, in its order, and for nobody else.
/// `is_for_a_unit` says that a file's name means something as it is.
pub fn match_all(
    paths: &[PathBuf],
    roster: Option<&Roster>,
    is_for_a_unit: &dyn Fn(&Path) -> bool,
) -> (Vec<Work>, Vec<Unmatched>) {
    let entries = paths.iter().map(|path| Entry::at(path)).collect_vec();
    let system = system_of(&entries);
    let is_in_doubt = roster.is_none() && may_be_one_students(&entries);
    let assignment = roster.and_then(|roster| assignment(&entries, roster));
    let (mut owned, mut unmatched) = (BTreeMap::<String, (String, Vec<Entry>)>::new(), Vec::new());
    // A student's key among `owned`, and their name.
    let named = |name: &String| (comparable(name), name.clone());
    for mut entry in entries {
        entry.label.take_if(|(own, _)| match roster {
            // A plain list's ids may be small numbers, such as any name can have.
            Some(roster) if roster.system == System::Plain && *own != system => true,
            Some(roster) => roster.known_as(&entry.stem).is_some(),
            None => system == System::Plain,
        });
        let owner = match (roster, &entry.label) {
            _ if is_in_doubt => {
                Err("the files may be one student's from Canvas, or each another student's".into())
            }
            (_, None) if !entry.path.is_dir() && is_backup(&entry.path) => {
                Err("it is a backup".into())
            }
            (Some(roster), _) => on_list(&entry, roster, assignment.as_deref())
                .map(|at| named(&roster.students[at].name)),
            (None, Some((own, label))) if *own == system => {
                Ok((label.id.clone(), format!("{}_{}", label.student, label.id)))
            }
            (None, _) if system == System::Plain => Ok(named(&entry.stem)),
            (None, _) => Err("unlike the others, its name has no student's id".into()),
        };
        match owner {
            Ok((key, name)) => {
                let (_, own) = owned.entry(key).or_insert((name, Vec::new()));
                own.push(entry);
            }
            Err(why) => unmatched.push(Unmatched {
                file: entry.name,
                why,
            }),
        }
    }
    let Some(roster) = roster else {
        let all = owned.into_values().sorted_by_key(|own| comparable(&own.0));
        let all = all.map(|(name, entries)| work(name, &entries, is_for_a_unit));
        return (all.collect(), unmatched);
    };
    let all = roster.students.iter().map(|student| {
        let entries = owned
            .remove(&comparable(&student.name))
            .unwrap_or_default()
            .1;
        let mut work = work(student.name.clone(), &entries, is_for_a_unit);
        // As in "Submitted for grading - 2 hours late".
        let status = roster.cell(student.row, "status").to_lowercase();
        work.is_late |= roster.system == System::Moodle && status.split(' ').contains(&"late");
        work
    });
    (all.collect(), unmatched)
}

/// Whose download the entries are, as far as their names tell. Names of one's own, such as
/// `lab_1_001_s001`, can look like Canvas's, but not with another student and number for each id.
fn system_of(entries: &[Entry]) -> System {
    let labels = |system| {
        let all = entries.iter().filter_map(|entry| entry.label.as_ref());
        all.filter(move |own| own.0 == system).map(|own| &own.1)
    };
    let canvas = || labels(System::Canvas);
    if labels(System::Moodle).next().is_some() {
        System::Moodle
    } else if 2 * canvas().count() > entries.len()
        && canvas()
            .map(|own| own.upload)
            .filter(|&own| own > 0)
            .all_unique()
        && !canvas().map(|own| &own.id).all_equal()
        && !canvas().map(|own| &own.student).all_equal()
    {
        System::Canvas
    } else {
        System::Plain
    }
}

/// Whether the entries are named as Canvas would name a few uploads of a single student.
fn may_be_one_students(entries: &[Entry]) -> bool {
    let labels = entries.iter().map(|entry| {
        let (system, label) = entry.label.as_ref()?;
        // Canvas pads no number with zeros.
        let numbers = format!("_{}_{}_", label.id, label.upload);
        (*system == System::Canvas && entry.name.contains(&numbers) && !entry.path.is_dir())
            .then_some(label)
    });
    labels.collect::<Option<Vec<_>>>().is_some_and(|labels| {
        (2..=MOST_UPLOADS).contains(&labels.len())
            && labels.iter().map(|own| (&own.student, &own.id)).all_equal()
            && labels.iter().map(|own| own.upload).all_unique()
    })
}

/// GitHub Classroom names a repository `ASSIGNMENT-USER`. Both may have hyphens, so a user is looked for
/// only after the one start that fits most of the folders.
fn assignment(entries: &[Entry], roster: &Roster) -> Option<String> {
    let around = entries
        .first()?
        .path
        .parent()?
        .file_name()?
        .to_string_lossy();
    let named = around.strip_suffix(CLONES);
    let starts = entries.iter().flat_map(|Entry { stem, .. }| {
        let hyphens = stem.match_indices('-').map(|(at, _)| at);
        hyphens
            .filter(|at| roster.with_id(&stem[at + 1..]).is_some())
            .map(|at| &stem[..at])
    });
    let starts = starts.filter(|start| roster.system == System::Classroom || named == Some(start));
    let counts = starts.counts().into_iter();
    let best = counts.max_by_key(|&(start, count)| (named == Some(start), count, Reverse(start)));
    Some(format!("{}-", best?.0))
}

/// The position of the entry's student, or why it has none.
fn on_list(entry: &Entry, roster: &Roster, assignment: Option<&str>) -> Result<usize, String> {
    let user = assignment.and_then(|start| entry.stem.strip_prefix(start));
    if let Some(at) = roster
        .known_as(&entry.stem)
        .or_else(|| roster.with_id(user?))
    {
        return Ok(at);
    }
    let Some((system, label)) = &entry.label else {
        let name = user.unwrap_or(&entry.stem);
        let mut students = roster.students.iter();
        if students.any(|own| own.aliases.contains(&comparable(name))) {
            return Err(format!("several students are called `{name}`"));
        }
        let names = roster.students.iter().map(|own| own.name.as_str());
        let held = names
            .clone()
            .filter(|own| comparable(name).contains(&comparable(own)));
        let guess = text::suggestion(name, held);
        return Err(format!("`{name}` is not on the class list.{guess}"));
    };
    let is_canvas = *system == System::Canvas;
    let Some(at) = roster
        .with_id(&label.id)
        .filter(|_| *system == roster.system || is_canvas && roster.system == System::Plain)
    else {
        return Err(match system {
            _ if *system == roster.system => {
                format!("the id {} is not on the class list", label.id)
            }
            _ if is_canvas => "it is from Canvas, whose gradebook must be the class list".into(),
            _ => "it is from Moodle, whose grading worksheet must be the class list".into(),
        });
    };
    // Moodle gives a group's files the id of the group, which may be some student's too.
    let full_name = roster.cell(roster.students[at].row, "full name");
    let letters = |text: &str| comparable(text).replace(|c: char| !c.is_alphanumeric(), "");
    let mut words = full_name.split(' ').map(letters);
    if is_canvas || words.all(|word| letters(&label.student).contains(&word)) {
        Ok(at)
    } else {
        Err(format!(
            "on the class list, the id {} is that of {full_name}",
            label.id
        ))
    }
}

/// Of the versions of a file that a student has uploaded, only the last counts.
fn work(student: String, entries: &[Entry], is_for_a_unit: &dyn Fn(&Path) -> bool) -> Work {
    let mut work = Work {
        student,
        ..Work::default()
    };
    let labels = entries.iter().filter_map(|entry| entry.label.as_ref());
    let labels = labels.map(|own| &own.1).collect_vec();
    for entry in entries {
        let Some((system, label)) = &entry.label else {
            work.parts.push(Part::at(&entry.path));
            continue;
        };
        let first = first_name(&label.file);
        let is_renamed = *system == System::Canvas && !is_for_a_unit(label.file.as_ref());
        let others = labels.iter().filter(|own| own.upload != label.upload);
        let mut alike = others
            .filter(|own| is_renamed && first_name(&own.file) == first || own.file == label.file);
        // `part-1.csv` and `part-2.csv` may well be the student's own names, for one submission.
        let are_parts = |other: &Label| {
            label.file != other.file
                && label.is_late == other.is_late
                && !["java", "zip"].contains(&&*ending(first.as_ref()))
                && labels.iter().all(|own| own.file != first)
        };
        let later = alike
            .clone()
            .filter(|own| own.upload > label.upload && !are_parts(own));
        if let Some(last) = later.max_by_key(|own| own.upload) {
            let (old, new) = (&label.file, &last.file);
            (work.notes).push(format!(
                "{old} does not count, since {new} was handed in later"
            ));
            continue;
        }
        let keeps_name = !is_renamed || alike.any(|own| are_parts(own));
        work.is_late |= label.is_late;
        work.parts.push(Part {
            path: entry.path.clone(),
            name: if keeps_name { &label.file } else { &first }.into(),
        });
    }
    work
}
