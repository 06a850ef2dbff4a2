//! `seed lab new`: draws faults, keeps those that the reference solution detects, and writes the
//! key and the handout.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::key::{self, Bank, Key, Use};
use super::marking::Grader;
use super::reference::{found_by, reference_rows, write_rows, write_unit_tests};
use super::stripped::Stripped;
use super::submission::Submission;
use super::{FORMAT, HANDOUT, KEY, Terms, draws, handout, write_file};
use crate::domain::error::{At, Error, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::share::Count;
use crate::domain::text;
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::jobs::run;
use crate::jobs::run::Settings;
use crate::lang::rust::project;
use crate::os::reaper;
use crate::store::Store;
use crate::subject;
use crate::subject::Subject;
use crate::subject::config::{self, Unit};

/// How many faults are drawn for each that is wanted, without and with a class list. Many are not
/// detected, and a class needs some to spare.
const SURPLUS: [usize; 2] = [3, 5];
/// The held faults of a class, for each of one student's.
const CHOICE: usize = 4;

#[derive(Default)]
pub struct Order {
    pub budget: Option<usize>,
    /// For a lab that compares suites: the budget is the reference solution's size, and the faults are
    /// the hardest of those drawn, since every suite finds the easy ones.
    pub is_tight: bool,
    pub practice: Option<usize>,
    /// The suite of the instructor's models that is the reference solution, unless one is given.
    pub suite: String,
    pub solution: Option<PathBuf>,
    /// That of the suite that a student's model stands for; 0 for all its frames.
    pub strength: usize,
    pub gives_models: bool,
    /// Empty for all.
    pub units: Vec<String>,
    pub class_list: Option<PathBuf>,
    /// Prose for the students, and for the instructor.
    pub task: Option<&'static str>,
    pub notes: &'static str,
}

/// Returns what it made, in words. `out` is new or empty, and is left so if this fails.
pub fn create(
    subject: Subject,
    settings: Settings,
    order: &Order,
    out: &Path,
    events: Events,
) -> Result<String> {
    let existed = out.exists();
    write_lab(subject, settings, order, out, events).inspect_err(|_| {
        let made = if existed {
            vec![out.join(KEY), out.join(HANDOUT)]
        } else {
            vec![out.to_owned()]
        };
        made.iter().for_each(|folder| _ = reaper::remove(folder));
    })
}

fn write_lab(
    mut subject: Subject,
    mut settings: Settings,
    order: &Order,
    out: &Path,
    events: Events,
) -> Result<String> {
    let students = order
        .class_list
        .as_deref()
        .map_or(Ok(Vec::new()), key::read_class)?;
    keep_units(&mut subject, &order.units)?;
    let (count, folder) = (settings.choice.count, out.join(KEY));
    if let Count::Exactly(count) = count {
        if order.practice.is_some_and(|practice| practice >= count) {
            return Err(Error::Input(format!(
                "--practice must leave some of the {count} faults for grading; raise --count"
            )));
        }
        settings.choice.count =
            Count::Exactly(count.saturating_mul(SURPLUS[usize::from(!students.is_empty())]));
    }
    let run = run::run(
        &subject,
        &settings,
        &Store::open(&subject.scratch.folder("run")?)?,
        events,
    )?;

    let (has_units, is_integrated) = (
        !subject.config.units.is_empty(),
        run.pool
            .tests
            .iter()
            .any(|test| test.unit.starts_with("test/")),
    );
    let stripped = Stripped::copy(&subject, &folder.join("subject"), !has_units)?;
    let private = order
        .solution
        .iter()
        .chain(&order.class_list)
        .filter_map(|path| path.canonicalize().ok());
    stripped.leave_out(
        private.filter_map(|path| Some(path.strip_prefix(&subject.root).ok()?.to_owned())),
    );
    drop_other_units(&stripped.root, &subject.config.units)?;
    let mut terms = terms(
        &subject,
        order,
        stripped
            .root
            .strip_prefix(&folder)
            .unwrap_or(&stripped.root),
    );
    let solution = folder.join(if has_units && order.solution.is_none() {
        "solution.csv"
    } else {
        "solution"
    });
    let is_integrated = is_integrated && subject.root.join("tests").is_dir();
    match &order.solution {
        Some(given) => subject::copy_folder(
            given,
            &if given.is_dir() {
                solution.clone()
            } else {
                solution.join(given.file_name().unwrap_or_default())
            },
            &|_| false,
        )?,
        None if has_units => write_rows(
            &solution,
            &reference_rows(&run, &subject.config.units, order)?,
            &subject.config.units,
        )?,
        None if is_integrated => subject::copy_folder(
            &subject.file_in(&subject.pristine, "tests"),
            &solution,
            &|_| false,
        )?,
        None => write_unit_tests(&solution, &subject)?,
    }
    if !has_units {
        remove_tests(&stripped.root)?;
    }
    let is_submittable = has_units || order.solution.is_some() || is_integrated;
    let submitted = Submission::read(
        std::slice::from_ref(&solution),
        &subject.config.units,
        terms.strength(),
    );
    let mut detected = run.with_status(Status::Detected).collect_vec();
    detected.retain(|judged| {
        is_submittable
            || judged
                .verdict
                .revealing
                .iter()
                .any(|test| run.pool.tests[test].unit != "doc")
    });
    // A solution of the instructor's own may find what the pool does not.
    let drawn = if order.solution.is_some() {
        run.faults.iter().collect()
    } else {
        detected
    };
    let faults: Vec<Fault> = drawn
        .iter()
        .map(|judged| stripped.moved(judged.fault.clone()))
        .try_collect()?;
    drop(subject);

    let grader = Grader {
        folder: &folder,
        terms: &terms.clone(),
        jobs: settings.choice.jobs,
        events,
    };
    let (size, kept) = if is_submittable {
        found_by(&grader, &submitted, &faults)?
    } else {
        (
            run.pool
                .tests
                .iter()
                .filter(|test| test.unit != "doc")
                .count(),
            (0..faults.len()).collect(),
        )
    };
    terms.budget = terms.budget.or(order.is_tight.then_some(size));
    if terms.budget.is_some_and(|budget| size > budget) {
        return Err(Error::Input(format!(
            "the reference solution has {}, which is over the budget; raise --budget, or give a smaller --solution",
            counted(size, "test")
        )));
    } else if kept.len() < 2 {
        return Err(Error::Input(format!(
            "the reference solution detects {}, and a lab needs two; raise --count, or give a stronger --solution",
            counted(kept.len(), "fault")
        )));
    }
    let subject = grader.open()?;
    let faults = kept.iter().map(|&at| faults[at].clone()).collect_vec();
    let bank = Bank {
        sources: subject.texts_of(faults.iter())?,
        revealing: kept
            .iter()
            .map(|&at| drawn[at].verdict.revealing.len())
            .collect(),
        faults,
    };
    let (uses, per_student) = share_out(&bank, count, order, !students.is_empty(), run.seed);
    let key = Key {
        settings: key::Settings {
            format: FORMAT,
            seed: run.seed.to_string(),
            per_student,
            terms: terms.clone(),
        },
        folder: folder.clone(),
        bank,
        uses,
        students,
    };
    key.write()?;
    let task = order
        .task
        .map_or_else(|| TASK.replace("NAME", &terms.name), str::to_owned);
    handout::create(&out.join(HANDOUT), &subject, &terms, &task)?;
    let outcome = if is_submittable {
        " It scores 100."
    } else {
        " They are the crate's unit tests, which may reach code that students' tests cannot: only with --solution are full marks sure to be possible."
    };
    let reference = format!(
        "The reference solution has {}, and finds every fault of the key.{outcome}",
        counted(size, "test")
    );
    write_file(
        &folder.join("README.md"),
        format!("{KEY_NOTES}\n{reference}\n{}", order.notes),
    )?;
    Ok(format!("{}\n{reference}", handout::refresh(out)?))
}

const TASK: &str = "# Testing NAME\n\nFaults have been seeded in copies of the program, one in each. Choose tests that find as many as you\ncan. `SPEC.md` says what the program should do.";
const KEY_NOTES: &str = "\
# The key

Keep this folder from students. In `faults.csv`, set a fault's `use` to `practice`, `held` or `spare`, or
delete its row; then run `seed lab refresh` on the lab. `seed lab grade LAB SUBMISSIONS --out DIR` grades.
";

fn terms(subject: &Subject, order: &Order, root: &Path) -> Terms {
    let project = &subject.project;
    Terms {
        name: subject.name.clone(),
        subject: root.to_string_lossy().into_owned(),
        budget: order.budget,
        strength: order.strength,
        gives_models: order.gives_models,
        packages: project
            .seeded
            .iter()
            .map(|package| package.name.to_string())
            .collect(),
        features: project.options.features.clone(),
        cargo_flags: project.options.flags.clone(),
    }
}

fn keep_units(subject: &mut Subject, wanted: &[String]) -> Result<()> {
    let (units, name) = (&mut subject.config.units, &subject.name);
    if subject.config.test.is_some() {
        return Err(Error::Input(format!(
            "the pool of {name} is a `test` command, and students could hand in nothing for that; a lab needs units, or a crate's own tests"
        )));
    } else if let Some(typed) = wanted
        .iter()
        .find(|typed| units.iter().all(|unit| unit.name != **typed))
    {
        let guess = text::suggestion(typed, units.iter().map(|unit| unit.name.as_str()));
        return Err(Error::Input(format!(
            "{name} has no unit `{typed}`.{guess} It has: {}",
            units.iter().map(|unit| &unit.name).join(", ")
        )));
    }
    units.retain(|unit| wanted.is_empty() || wanted.contains(&unit.name));
    Ok(())
}

/// With their models, unless a kept unit shares one.
fn drop_other_units(root: &Path, kept: &[Unit]) -> Result<()> {
    let mut settings = project::read_manifest(&root.join(config::FILE));
    let Some(units) = settings
        .get_mut("unit")
        .and_then(toml::Value::as_array_mut)
        .filter(|units| units.len() > kept.len())
    else {
        return Ok(());
    };
    let file =
        |unit: &toml::Value| Some(root.join(unit.get("model").or(unit.get("table"))?.as_str()?));
    let dropped = units
        .extract_if(.., |unit| {
            kept.iter()
                .all(|own| unit.get("name").and_then(toml::Value::as_str) != Some(&own.name))
        })
        .collect_vec();
    let unused = dropped
        .iter()
        .filter_map(file)
        .unique()
        .filter(|model| !units.iter().filter_map(file).contains(model));
    unused
        .collect_vec()
        .iter()
        .try_for_each(|model| fs::remove_file(model).at(model))?;
    write_file(&root.join(config::FILE), settings.to_string())
}

/// They are the solution.
fn remove_tests(root: &Path) -> Result<()> {
    let (path, mut manifest) = (
        root.join("Cargo.toml"),
        project::read_manifest(&root.join("Cargo.toml")),
    );
    reaper::remove(&root.join("tests"));
    manifest
        .remove("test")
        .map_or(Ok(()), |_| write_file(&path, manifest.to_string()))
}

/// Each fault's use, and how many held ones a student gets. Both kinds span the range of difficulty,
/// and a held fault shares its line with a practice one only if there is no other.
fn share_out(
    bank: &Bank,
    count: Count,
    order: &Order,
    is_for_a_class: bool,
    seed: u64,
) -> (Vec<Use>, usize) {
    let (rng, all) = (&mut draws::generator(seed, ""), bank.faults.len());
    let count = if let Count::Exactly(count) = count {
        count.clamp(2, all)
    } else {
        all
    };
    let practice_count = order.practice.unwrap_or(count / 2).min(count - 1);
    let mut rest = (0..all)
        .sorted_by_key(|&fault| bank.revealing[fault])
        .collect_vec();
    if order.is_tight {
        rest.truncate(
            practice_count + (count - practice_count) * if is_for_a_class { CHOICE } else { 1 },
        );
    }
    let (practice, mut uses) = (
        draws::banded(&rest, practice_count, rng),
        vec![Use::Spare; all],
    );
    rest.retain(|fault| !practice.contains(fault));
    let line = |fault: &usize| {
        (
            &bank.faults[*fault].place().file,
            bank.faults[*fault].place().line,
        )
    };
    let hinted: HashSet<_> = practice.iter().map(line).collect();
    let (apart, mut each) = (
        rest.iter()
            .copied()
            .filter(|fault| !hinted.contains(&line(fault)))
            .collect_vec(),
        count - practice_count,
    );
    let held = draws::banded(
        if apart.len() >= each { &apart } else { &rest },
        if is_for_a_class { CHOICE * each } else { each },
        rng,
    );
    if is_for_a_class {
        each = each.min(held.len().div_ceil(2));
    }
    practice
        .iter()
        .for_each(|&fault| uses[fault] = Use::Practice);
    held.iter().for_each(|&fault| uses[fault] = Use::Held);
    (uses, each)
}
