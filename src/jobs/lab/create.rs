//! `seed lab new`: draws faults, keeps those that the reference solution detects, and writes the
//! key and the handout.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::gathered::Part;
use super::given::Given;
use super::grader::{Grader, Machine};
use super::key::{self, Bank, Key};
use super::reference::{found_by, reference_rows, write_rows};
use super::roster::Roster;
use super::stripped::Stripped;
use super::submission::Reader;
use super::{
    FORMAT, HANDOUT, KEY, Options, SOLUTION, SUBJECT, Terms, clues, handout, leaks, models,
    own_tests, remove, uses, write_file,
};
use crate::analysis;
use crate::domain::context::Context;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::share::Count;
use crate::domain::text;
use crate::domain::text::counted;
use crate::domain::verdict::Status;
use crate::jobs::app::App;
use crate::jobs::{Choice, Origin, Settings, run};
use crate::lang::lab::TestLanguage;
use crate::lang::rust::lab as rust;
use crate::os::files;
use crate::store::Store;
use crate::subject::config::Unit;
use crate::subject::{Subject, markable_files};

/// How many faults are drawn for each that is wanted, since the reference solution misses many.
const OVERDRAW: usize = 3;
/// The same with a class list, which needs more held faults.
const OVERDRAW_FOR_A_CLASS: usize = 5;
/// A draw in which the reference solution detects too little is repeated, so many times as large.
const REDRAWS: [usize; 2] = [4, 16];

#[derive(Debug, thiserror::Error)]
enum CreateError {
    #[error("a lab does not keep --skip-test, --test-arg, --test-env or --timeout; leave them out")]
    TestingNotKept,
    #[error("--out {} is in use; name a new or empty folder", out.display())]
    OutInUse { out: PathBuf },
    #[error("--solution: there is no {}", path.display())]
    NoSolution { path: PathBuf },
    #[error("a lab needs seeded faults; leave out `--faults errors`")]
    NothingSeeded,
    #[error("--practice must leave some of the {count} faults for grading; raise --count")]
    NothingHeld { count: usize },
    #[error("the reference solution has {}, which is over the budget; raise --budget, or give a smaller --solution", counted(*size, "test"))]
    OverBudget { size: usize },
    #[error("the reference solution detects {}, and a lab needs two; raise --count, or give a stronger --solution", counted(*detected, "fault"))]
    TooFewDetected { detected: usize },
    #[error(
        "{name} is tested by a `test` command, to which students cannot add tests; a lab needs a `[[unit]]` in seed.toml, or tests in Rust, Java or Python"
    )]
    TestCommand { name: String },
    #[error("{name} has no unit `{typed}`.{guess} It has: {known}")]
    NoSuchUnit {
        name: String,
        typed: String,
        guess: String,
        known: String,
    },
}

impl Cause for CreateError {}

/// Returns a summary to print. `out` must be new or empty, and is left so if this fails.
pub fn create(
    choice: Choice,
    options: &Options,
    out: &Path,
    context: &Context,
    events: Events,
) -> Result<String> {
    if files::is_in_use(out) {
        return Err(CreateError::OutInUse { out: out.into() }.into());
    } else if let Some(missing) = options.solution.as_ref().filter(|path| !path.exists()) {
        return Err(CreateError::NoSolution {
            path: missing.clone(),
        }
        .into());
    } else if choice.origin == Some(Origin::Errors) {
        return Err(CreateError::NothingSeeded.into());
    } else if choice.options.testing != Default::default() {
        return Err(CreateError::TestingNotKept.into());
    }
    let settings = Settings {
        with_coverage: analysis::COVERAGE_SUITES.contains(&&*options.suite),
        ..choice.into()
    };
    let existed = out.exists();
    let attempt = |enlargement| {
        let written = write_lab(settings.clone(), enlargement, options, out, context, events);
        if !matches!(written, Ok(Ok(_))) {
            remove_unfinished(out, existed, events);
        }
        written
    };
    let mut written = attempt(1)?;
    for enlargement in REDRAWS {
        if written.as_ref().is_err_and(|few| few.has_more_faults) {
            written = attempt(enlargement)?;
        }
    }
    written.map_err(|TooFew { detected, .. }| CreateError::TooFewDetected { detected }.into())
}

/// The reference solution detects too few of the drawn faults to make a lab of.
struct TooFew {
    detected: usize,
    has_more_faults: bool,
}

fn remove_unfinished(out: &Path, existed: bool, events: Events) {
    let made = if existed {
        vec![out.join(KEY), out.join(HANDOUT)]
    } else {
        vec![out.to_owned()]
    };
    for error in made.iter().filter_map(|folder| remove(folder).err()) {
        events.notice(error.to_string());
    }
}

fn write_lab(
    mut settings: Settings,
    enlargement: usize,
    options: &Options,
    out: &Path,
    context: &Context,
    events: Events,
) -> Result<std::result::Result<String, TooFew>> {
    let mut app = settings.choice.open(context)?;
    let class = options
        .class_list
        .as_deref()
        .map(Roster::read)
        .transpose()?;
    check_test_command(&mut app.subject)?;
    let other_units = keep_units(&mut app.subject, &options.units)?;
    let subject = &app.subject;
    let (count, folder) = (settings.choice.count, out.join(KEY));
    if let Count::Exactly(count) = count {
        if options.practice.is_some_and(|practice| practice >= count) {
            return Err(CreateError::NothingHeld { count }.into());
        }
        let overdraw = if class.is_none() {
            OVERDRAW
        } else {
            OVERDRAW_FOR_A_CLASS
        };
        settings.choice.count = Count::Exactly(count.saturating_mul(overdraw * enlargement));
    }
    let run = run::judge_one_seed(
        &app,
        &settings,
        &Store::open(&subject.scratch.folder("run")?)?,
        events,
    )?;

    let language =
        TestLanguage::of_files(run.faults.iter().flat_map(|judged| judged.fault.files()));
    // The language whose tests are whole files, and none of them in the sources.
    let apart = language.filter(|own| *own != TestLanguage::Rust);
    let units = if options.tests.is_some() {
        &[][..]
    } else {
        &subject.config.units
    };
    let (has_units, has_integration_tests) = (
        !units.is_empty(),
        run.pool
            .tests
            .iter()
            .any(|test| rust::is_integration(&test.unit)),
    );
    let stripped = Stripped::copy(subject, &folder.join(SUBJECT))?;
    models::drop_other_units(&stripped.top, &stripped.root, units)?;
    models::drop_test_command(&stripped.root)?;
    let detached = apart.map_or(Ok(Vec::new()), |own| {
        own_tests::detach(own, &stripped.root, has_units, events)
    })?;
    if let Some(tests) = rust::detach_tests(&stripped.root)? {
        remove(&tests)?;
    }
    let above = stripped.top.parent().unwrap_or(&stripped.top);
    let root = stripped.root.strip_prefix(above).unwrap_or(&stripped.root);
    let mut terms = terms(&app, options, root, language);
    let solution = folder.join(if has_units && options.solution.is_none() {
        "solution.csv"
    } else {
        SOLUTION
    });
    let has_integration_tests =
        has_integration_tests && subject.root.join(rust::TESTS_FOLDER).is_dir();
    match (&options.solution, options.tests) {
        (_, Some((name, text))) => write_file(&solution.join(name), text)?,
        (Some(given), _) => subject.copy_folder(
            given,
            &if given.is_dir() {
                solution.clone()
            } else {
                solution.join(given.file_name().unwrap_or_default())
            },
            &|_| false,
        )?,
        _ if has_units => write_rows(
            &solution,
            &reference_rows(&run, &subject.config.units, options)?,
            &subject.config.units,
        )?,
        _ if apart.is_some() => own_tests::write(&solution, &detached)?,
        _ if has_integration_tests => subject.copy_folder(
            &subject.file_in(&subject.pristine, rust::TESTS_FOLDER),
            &solution,
            &|_| false,
        )?,
        _ => rust::files_with_unit_tests(subject)
            .try_for_each(|(file, text)| write_file(&solution.join(file), text))?,
    }
    // Unit tests lie inside the sources, so they cannot be graded as a submission is.
    let is_submittable =
        has_units || options.solution.is_some() || has_integration_tests || apart.is_some();
    let reader = Reader {
        subject,
        terms: &terms,
        given: &Given::default(),
        is_practice: true,
    };
    let submitted = reader.read(&[Part::at(&solution)])?;
    let mut detected = run.with_status(Status::Detected).collect_vec();
    detected.retain(|judged| {
        is_submittable
            || judged
                .verdict
                .revealing
                .iter()
                .any(|test| rust::is_test_function(&run.pool.tests[test].unit))
    });
    // A --solution may detect faults that the pool missed, so it is tried on all of them.
    let mut drawn = if options.solution.is_some() || options.tests.is_some() {
        run.faults.iter().collect()
    } else {
        detected
    };
    let is_detached = |file: &str| detached.iter().any(|own| own.path == Path::new(file));
    drawn.retain(|judged| !judged.fault.files().into_iter().any(is_detached));
    let faults: Vec<Fault> = drawn
        .iter()
        .map(|judged| stripped.moved(judged.fault.clone()))
        .try_collect()?;
    let mut private = models::Settings::read(&subject.root)?.files(&subject.root);
    private.extend(options.solution.iter().chain(&options.class_list).cloned());
    private.extend(
        apart
            .iter()
            .flat_map(|&own| own_tests::private(own, &subject.root, &detached)),
    );
    let search = leaks::Search {
        subject,
        copy: &stripped,
        faults: &faults,
        other_units: &other_units,
        private,
        keep: &options.keep,
    };
    search.remove_leaks(events)?;
    drop(app);

    let grader = Grader {
        folder: &folder,
        terms: &terms.clone(),
        machine: &Machine {
            jobs: settings.choice.jobs,
            python: settings.choice.options.python.clone(),
        },
        context,
        events,
    };
    let (size, kept) = if is_submittable {
        found_by(&grader, &submitted, &faults)?
    } else {
        (
            run.pool
                .tests
                .iter()
                .filter(|test| rust::is_test_function(&test.unit))
                .count(),
            (0..faults.len()).collect(),
        )
    };
    terms.budget = terms.budget.or(options.compares_suites.then_some(size));
    if terms.budget.is_some_and(|budget| size > budget) {
        return Err(CreateError::OverBudget { size }.into());
    } else if kept.len() < 2 {
        return Ok(Err(TooFew {
            detected: kept.len(),
            has_more_faults: settings.choice.count == Count::Exactly(run.faults.len()),
        }));
    }
    if let Count::Exactly(count) = count
        && kept.len() < count
    {
        events.notice(format!(
            "the lab has {} faults and not {count}, since the reference solution detects no more of the {} that were drawn. For more, raise --count, or give --file the code that its tests run",
            kept.len(),
            run.faults.len()
        ));
    }
    let subject = grader.open()?.subject;
    let faults = kept.iter().map(|&at| faults[at].clone()).collect_vec();
    let judged = kept.iter().map(|&at| drawn[at]).collect_vec();
    let bank = Bank {
        clues: clues::of(
            &run,
            if has_units { &judged } else { &[] },
            terms.gives_models,
        ),
        sources: subject.texts_of(faults.iter())?,
        revealing: judged
            .iter()
            .map(|judged| judged.verdict.revealing.len())
            .collect(),
        faults,
    };
    let (uses, per_student) = uses::assign(&bank, count, options, class.is_some(), run.seed);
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
        class,
    };
    key.write()?;
    let task = options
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
        format!("{KEY_NOTES}\n{reference}\n{}", options.notes),
    )?;
    Ok(Ok(format!("{}\n{reference}", handout::refresh(out)?)))
}

const TASK: &str = "# Testing NAME\n\nFaults have been seeded in copies of the program, one in each. Choose tests that find as many as you\ncan. `SPEC.md` says what the program should do.";
const KEY_NOTES: &str = "\
# The key

Keep this folder from students. In `faults.csv`, set a fault's `use` to `practice`, `held` or `spare`, or
delete its row; then run `seed lab refresh` on the lab. `seed lab grade LAB SUBMISSIONS --out DIR` grades.

The handout's dev container, workflow and steps for WSL install `seed` from an archive: put
`seed-VERSION-x86_64-linux.tar.gz`, and that for `aarch64` if students need it, in the handout's `.seed-lab`.
";

fn terms(app: &App, options: &Options, root: &Path, language: Option<TestLanguage>) -> Terms {
    Terms {
        name: app.subject.name.clone(),
        subject: root.to_string_lossy().into_owned(),
        budget: options.budget,
        strength: options.strength,
        gives_models: options.gives_models,
        grades_expected: true,
        language,
        build: app.project.selection(),
    }
}

/// Units take the place of a `test` command. Without any, students' JUnit or pytest tests must.
fn check_test_command(subject: &mut Subject) -> Result<()> {
    let (root, config) = (&subject.root, &mut subject.config);
    config.test.take_if(|_| !config.units.is_empty());
    let language = || TestLanguage::of_files(markable_files(root, config));
    if config.test.is_some()
        && !matches!(language(), Some(TestLanguage::Java | TestLanguage::Python))
    {
        let name = subject.name.clone();
        return Err(CreateError::TestCommand { name }.into());
    }
    Ok(())
}

/// Keeps the `wanted` units, or all if none is named. Returns the others.
fn keep_units(subject: &mut Subject, wanted: &[String]) -> Result<Vec<Unit>> {
    let (units, name) = (&mut subject.config.units, &subject.name);
    if let Some(typed) = wanted
        .iter()
        .find(|typed| units.iter().all(|unit| unit.name != **typed))
    {
        let guess = text::suggestion(typed, units.iter().map(|unit| unit.name.as_str()));
        return Err(CreateError::NoSuchUnit {
            name: name.clone(),
            typed: typed.clone(),
            guess,
            known: units.iter().map(|unit| &unit.name).join(", "),
        }
        .into());
    }
    let is_unwanted = |unit: &mut Unit| !wanted.is_empty() && !wanted.contains(&unit.name);
    Ok(units.extract_if(.., is_unwanted).collect())
}
