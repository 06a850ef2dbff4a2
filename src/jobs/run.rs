//! The main job: plans the faults, runs the pool against each, and records the matrix.

use std::path::{Path, PathBuf};

use super::app::{App, find_tests};
use super::choice::Origin;
use super::keys::{self, Surroundings};
use super::provenance::Provenance;
use super::record::Recorder;
use super::settings::Settings;
use super::shard_result::ShardResult;
use super::upgrade::Upgrade;
use super::{triage, unparsed};
use crate::analysis::{self, Analysis};
use crate::domain::context::Context;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::text::counted;
use crate::domain::unseeded::Unseeded;
use crate::domain::verdict::Engine;
use crate::judge::{Cache, Judge, Options, Original, Planning, real_errors};
use crate::lang::Need;
use crate::plan::{self, Catalogue};
use crate::report;
use crate::runners::lcov;
use crate::store::{self, Journal, Run, Store, Unbuilt};

pub(super) const UNCHANGED: &str =
    "nothing has changed since the last run into this folder, so no test was run again";
const MESSAGE_LINES: usize = 12;

/// A run whose files have been written.
pub struct Reported {
    pub out: PathBuf,
    pub run: Run,
    pub analysis: Analysis,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`--faults errors` needs units in seed.toml, and patterns that tell an error, such as:\n    [output]\n    errors = [\"php\", \"sql\"]"
)]
struct NoErrorPatterns;

impl Cause for NoErrorPatterns {}

/// `out` is `reports/<name>` unless it is given.
pub fn run(
    settings: &Settings,
    out: Option<&Path>,
    context: &Context,
    events: Events,
) -> Result<Reported> {
    let app = settings.choice.open(context)?;
    let usual = Path::new("reports").join(&app.subject.name);
    let store = Store::open(out.unwrap_or(&usual))?;
    app.warn_of_models(events);
    let key = keys::request(&app, settings);
    let run = match key.as_ref().and_then(|key| store.finished(key)) {
        Some(run) => {
            events.notice(UNCHANGED);
            run
        }
        None => {
            let run = judge_one_seed(&app, settings, &store, events)?;
            store.save(&run, key.as_deref()).map(|()| run)?
        }
    };
    Provenance::keep(&settings.choice, &store)?;
    unparsed::notice(&run.pool, events);
    notice_unbuilt(&run, events);
    for notice in run.unseeded.iter().flat_map(Unseeded::notices) {
        events.notice(notice);
    }
    write_files(&store, run)
}

/// Writes the files of a stored run again.
pub fn report(out: &Path) -> Result<Reported> {
    let run = store::load(out)?;
    write_files(&Store::open(out)?, run)
}

pub(super) fn write_files(store: &Store, run: Run) -> Result<Reported> {
    let analysis = analysis::analyse(&run);
    report::write(store, &run, &analysis)?;
    Ok(Reported {
        out: store.out.clone(),
        run,
        analysis,
    })
}

pub(super) fn judge_one_seed(
    app: &App,
    settings: &Settings,
    store: &Store,
    events: Events,
) -> Result<Run> {
    let run = judge_shard(app, settings, store, events)?.into_run(&settings.seeds);
    Ok(Run {
        draws: Vec::new(),
        ..run.expect("every drawn fault has been judged")
    })
}

pub(super) fn judge_shard(
    app: &App,
    settings: &Settings,
    store: &Store,
    events: Events,
) -> Result<ShardResult> {
    let (choice, subject) = (&settings.choice, &app.subject);
    let filter = choice.filter(subject)?;
    if choice.origin == Some(Origin::Errors) {
        let run = count_errors(app, settings, store, events)?;
        return Ok(ShardResult {
            run,
            catalogue: Catalogue::default(),
        });
    }
    let workers = app.workers(choice.jobs)?;
    let mut language = app.load(Need::Tests, events)?;
    let markers = choice.markers(app, &*language, events)?;
    let pool = find_tests(&mut *language, &workers, events)?;
    let mut original = Original::new(language, pool)?;
    let surroundings = Surroundings::of(app, &original);
    let cache = open_cache(app, settings, store, &original, &surroundings);
    let [older, journal] = open_journals(app, settings, store, &mut original, &surroundings)?;

    let planning = Planning {
        filter: &filter,
        jobs: choice.jobs,
        events,
    };
    let mut catalogue = cache.with_fits(|fits| {
        choice.catalogue(subject, &mut *original.language, markers, planning, fits)
    })?;
    let upgrade = Upgrade {
        app,
        original: &original,
        surroundings: &surroundings,
        catalogue: &catalogue,
    };
    upgrade.run(store, &cache, older, &journal)?;
    measure_by_lcov(app, settings, &original, &journal)?;
    if choice.only_reached {
        choice.keep_reached(subject, &mut catalogue, &mut original)?;
    }

    let mut judge = Judge::new(
        &mut original,
        &journal,
        &cache,
        options(settings, catalogue.is_marked),
    );
    let wanted = judge.judge_all(|unbuildable| {
        plan::wanted(
            &catalogue,
            choice.count,
            &settings.seeds,
            settings.shard,
            unbuildable,
        )
    })?;
    judge.save_cache(store)?;
    let plan = choice.draw(&catalogue, &journal.unbuildable());
    choice.notice_shortfall(&plan, events);
    judge.measure_coverage()?;
    let audit = settings
        .audit
        .map(|count| judge.audit(&wanted, count, choice.seed))
        .transpose()?;
    drop(judge);

    let recorder = Recorder {
        app,
        settings,
        original: &original,
        journal: &journal,
    };
    let mut run = Run {
        audit,
        unseeded: (!catalogue.is_marked).then(|| catalogue.unseeded_by(&plan.faults)),
        ..recorder.seeded(&wanted, catalogue.is_marked)?
    };
    triage::describe(&mut run);
    if let Some(audited) = settings.prove {
        triage::prove(&mut run, &mut *original.language, audited, events)?;
    }
    Ok(ShardResult { run, catalogue })
}

fn count_errors(app: &App, settings: &Settings, store: &Store, events: Events) -> Result<Run> {
    let config = &app.subject.config;
    if config.output.errors.is_empty() || config.units.is_empty() {
        return Err(NoErrorPatterns.into());
    }
    let workers = app.workers(settings.choice.jobs)?;
    let mut language = app.load(Need::Tests, events)?;
    let pool = find_tests(&mut *language, &workers, events)?;
    let mut original = Original::new(language, pool)?;
    let key = Surroundings::of(app, &original).key(&keys::journal(app, settings, &original));
    let journal = store.journal(&key)?;
    let mut errors = real_errors::find(&original, &config.output)?;
    measure_by_lcov(app, settings, &original, &journal)?;
    Judge::new(
        &mut original,
        &journal,
        &Cache::default(),
        options(settings, false),
    )
    .measure_coverage()?;
    errors.retain(|error| {
        error
            .verdict
            .revealing
            .iter()
            .any(|test| original.baseline.has(test))
    });
    let recorder = Recorder {
        app,
        settings,
        original: &original,
        journal: &journal,
    };
    Ok(recorder.found(errors))
}

fn options(settings: &Settings, is_marked: bool) -> Options<'static> {
    Options {
        engine: settings.engine,
        first_kill: settings.first_kill,
        with_coverage: settings.with_coverage,
        is_marked,
        groups: &[],
    }
}

fn open_cache(
    app: &App,
    settings: &Settings,
    store: &Store,
    original: &Original,
    surroundings: &Surroundings,
) -> Cache {
    match original.language.outline() {
        Some(outline) if settings.engine == Engine::Switch => {
            let skeleton = keys::skeleton(app, settings, original, &outline);
            Cache::open(
                store,
                [surroundings.key(&skeleton), skeleton],
                outline.functions,
                original,
            )
        }
        _ => Cache::default(),
    }
}

/// The journal that the first revision would have used, and today's.
fn open_journals(
    app: &App,
    settings: &Settings,
    store: &Store,
    original: &mut Original,
    surroundings: &Surroundings,
) -> Result<[Journal; 2]> {
    let key = keys::journal(app, settings, original);
    // A still earlier version counted the deferred tests in the key.
    if store.may_have_older_journals() {
        original.add_deferred_tests()?;
        store.rename_journal(&keys::journal(app, settings, original), &key)?;
    }
    let (older, journal) = (
        store.journal(&key)?,
        store.journal(&surroundings.key(&key))?,
    );
    // Stored verdicts and lcov files are about every test.
    if !journal.is_empty() || !older.is_empty() || app.subject.config.lcov.is_some() {
        original.add_deferred_tests()?;
    }
    original
        .resume(&journal.set_aside())
        .map(|()| [older, journal])
}

fn measure_by_lcov(
    app: &App,
    settings: &Settings,
    original: &Original,
    journal: &Journal,
) -> Result<()> {
    match &app.subject.config.lcov {
        Some(files) if settings.with_coverage && !journal.has_coverage() => {
            journal.keep_coverage(lcov::measure(original, files)?)
        }
        _ => Ok(()),
    }
}

/// A marker is someone's work, so each that does not build is named.
fn notice_unbuilt(run: &Run, events: Events) {
    if run.is_marked {
        for Unbuilt { fault, message } in &run.unbuilt {
            let (place, lines) = (
                fault.place(),
                Vec::from_iter(message.lines().take(MESSAGE_LINES)),
            );
            events.notice(format!(
                "{}:{}: fault {} does not build, and is not scored:\n    {}",
                place.file,
                place.line,
                fault.id,
                lines.join("\n    ")
            ));
        }
    } else if !run.unbuilt.is_empty() {
        events.notice(format!(
            "left out {} that did not compile, and drew other faults in their place if any were left; see `not_built` in summary.json",
            counted(run.unbuilt.len(), "fault")
        ));
    }
}
