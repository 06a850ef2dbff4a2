//! The main job: plans the faults, runs the pool against each, and records the matrix.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use globset::Glob;

use super::app::{App, find_tests};
use super::choice::Origin;
use super::compare::Suites;
use super::keys::{self, Surroundings};
use super::patches::Patches;
use super::provenance::Provenance;
use super::record::Recorder;
use super::reported::{Reported, unfinished, write_files};
use super::settings::Settings;
use super::shard_result::ShardResult;
use super::test_code::{self, TestCode};
use super::upgrade::Upgrade;
use super::{shards, triage, unparsed};
use crate::domain::context::Context;
use crate::domain::error::{Cause, Error, ErrorKind, Result};
use crate::domain::event::Events;
use crate::domain::text::counted;
use crate::domain::unseeded::Unseeded;
use crate::domain::verdict::Engine;
use crate::judge::{Cache, Judge, Options, Original, Planning, real_errors};
use crate::lang::Need;
use crate::plan::{self, Catalogue, Filter, Shard};
use crate::runners::lcov;
use crate::store::{self, Findings, Journal, PartKind, Run, Store, Unbuilt};

pub(super) const UNCHANGED: &str =
    "nothing has changed since the last run into this folder, so no test was run again";
const MESSAGE_LINES: usize = 12;
const SHARE_FOR_JUDGING: f64 = 0.97;

#[derive(Debug, thiserror::Error)]
#[error(
    "`--faults errors` needs units in seed.toml, and patterns that tell an error, such as:\n    [output]\n    errors = [\"php\", \"sql\"]"
)]
struct NoErrorPatterns;

impl Cause for NoErrorPatterns {}

#[derive(Debug, thiserror::Error)]
#[error(
    "--time ran out before any fault was judged. Allow more, or narrow the run with --package, --file or --in-diff"
)]
struct NoTime;

impl Cause for NoTime {}

/// `out` is `reports/<name>` unless it is given.
pub fn run(
    settings: &Settings,
    out: Option<&Path>,
    context: &Context,
    events: Events,
) -> Result<Reported> {
    // The rest is for writing the files.
    let deadline = settings
        .time
        .map(|time| Instant::now() + time.mul_f64(SHARE_FOR_JUDGING));
    let timed = Context {
        cancellation: context.cancellation.until(deadline),
        ..context.clone()
    };
    let is_late = |error: &Error| {
        error.kind() == ErrorKind::Interrupted && context.cancellation.check().is_ok()
    };
    let or_no_time = |error| {
        if is_late(&error) {
            NoTime.into()
        } else {
            error
        }
    };
    let app = settings.choice.open(&timed).map_err(or_no_time)?;
    let store = match out {
        Some(out) => Store::open(out)?,
        None => Store::open_usual(&Path::new("reports").join(&app.subject.name))?,
    };
    if deadline.is_some() {
        // It must not be taken for this run's, if the time runs out early.
        store.forget_unfinished();
    }
    app.warn_of_models(events);
    let key = keys::request(&app, settings).filter(|_| settings.shard == Shard::WHOLE);
    let run = match key.as_ref().and_then(|key| store.finished(key)) {
        Some(run) => {
            events.notice(UNCHANGED);
            store.forget_unfinished();
            run
        }
        None => {
            let run = match judge_one_seed(&app, &near_named(settings, &store), &store, events) {
                Err(error) if is_late(&error) => {
                    let run = unfinished(&store)?.ok_or(NoTime)?;
                    events.notice("the time ran out before the last checks, which set aside unstable tests and find proofs");
                    run
                }
                run => run?,
            };
            store.save(&run, key.as_deref()).map(|()| run)?
        }
    };
    Provenance::new(&settings.choice)?.keep(&store)?;
    unparsed::notice(&run.pool, events);
    notice_unbuilt(&run, events);
    for notice in run.unseeded.iter().flat_map(Unseeded::notices) {
        events.notice(notice);
    }
    write_files(&store, run)
}

/// The last run into the folder knows the files of the named faults, so no others need be planned.
fn near_named(settings: &Settings, store: &Store) -> Settings {
    let (mut settings, named) = (settings.clone(), &settings.choice.named);
    let last = (!named.is_empty() && settings.choice.files.is_empty())
        .then(|| store::load(&store.out).ok());
    let file = |id: &String| {
        let mut faults = last.as_ref()?.as_ref()?.faults.iter();
        let known = faults.find(|own| own.fault.id == *id && own.fault.class.is_some())?;
        Glob::new(&globset::escape(&known.fault.place().file)).ok()
    };
    settings.choice.files.extend(
        named
            .iter()
            .map(file)
            .collect::<Option<Vec<_>>>()
            .into_iter()
            .flatten(),
    );
    settings
}

pub(super) fn judge_one_seed(
    app: &App,
    settings: &Settings,
    store: &Store,
    events: Events,
) -> Result<Run> {
    let mut result = judge_shard(app, settings, store, events)?;
    if settings.shard != Shard::WHOLE {
        shards::keep(&result, settings, store)?;
    }
    if let Some(part) = result.run.part {
        if result.run.faults.is_empty() && part.kind == PartKind::Sample {
            return Err(NoTime.into());
        }
        result.run.cut_to_part(part);
        return Ok(result.run);
    }
    Ok(Run {
        draws: Vec::new(),
        ..(result.into_run(&settings.seeds)).expect("every drawn fault has been judged")
    })
}

pub(super) fn judge_shard(
    app: &App,
    settings: &Settings,
    store: &Store,
    events: Events,
) -> Result<ShardResult> {
    let (choice, subject) = (&settings.choice, &app.subject);
    let filter = Filter {
        sample: settings.site_sample(),
        ..choice.filter(subject)?
    };
    let patches = Patches::of(&settings.given.patches, choice.origin, app)?;
    let suites = Suites::of(app, settings)?;
    patches.notice(events);
    let mut result = judge_pool(app, settings, store, (&filter, &patches, &suites), events)?;
    suites.judge(&mut result.run, app, settings, store, events)?;
    Ok(result)
}

fn judge_pool(
    app: &App,
    settings: &Settings,
    store: &Store,
    (filter, patches, suites): (&Filter, &Patches, &Suites),
    events: Events,
) -> Result<ShardResult> {
    let (choice, subject) = (&settings.choice, &app.subject);
    if choice.origin == Some(Origin::Errors) {
        let run = count_errors(app, settings, store, events)?;
        return Ok(ShardResult {
            run,
            catalogue: Catalogue::default(),
        });
    }
    let workers = app.workers(choice.jobs)?;
    let mut language = app.load(Need::Tests, events)?;
    let markers = (!patches.are_alone).then(|| choice.markers(app, &*language, events));
    let markers = markers.transpose()?;
    let pool = find_tests(&mut *language, &workers, events)?;
    let mut original = Original::new(language, pool)?;
    let surroundings = Surroundings::of(app, &original);
    let cache = open_cache(app, settings, store, &original, &surroundings);
    let [older, journal] = open_journals(app, settings, store, &mut original, &surroundings)?;
    suites.check_names(app, settings, &mut original)?;

    let planning = Planning {
        filter,
        jobs: choice.jobs,
        events,
    };
    let mut catalogue = match markers {
        Some(markers) => cache.with_fits(|fits| {
            choice.catalogue(subject, &mut *original.language, markers, planning, fits)
        })?,
        None => Catalogue::default(),
    };
    patches.refuse_taken_ids(&catalogue)?;
    let upgrade = Upgrade {
        app,
        original: &original,
        surroundings: &surroundings,
        catalogue: &catalogue,
    };
    upgrade.run(store, &cache, older, &journal)?;
    measure_by_lcov(app, settings, &original, &journal)?;
    if choice.only_reached && !patches.are_alone {
        choice.keep_reached(subject, &mut catalogue, &mut original)?;
    }

    let to_judge = |unbuildable: &HashSet<String>| {
        let mut wanted = plan::wanted(
            &catalogue,
            choice.count,
            &settings.seeds,
            settings.shard,
            unbuildable,
        );
        if settings.time.is_some() {
            plan::shuffle(&mut wanted, choice.seed);
        }
        wanted
    };
    let keep_unfinished = |original: &Original| {
        let recorder = Recorder {
            app,
            settings,
            original,
            journal: &journal,
        };
        store.save_unfinished(&recorder.unfinished(&to_judge(&journal.unbuildable()), &catalogue)?)
    };
    let mut judge = Judge::new(
        &mut original,
        &journal,
        &cache,
        // Not every patch can be written as a marker.
        options(settings, catalogue.is_marked || !patches.faults.is_empty()),
    )
    .until(subject.supervisor().cancellation.deadline())
    .on_start(&keep_unfinished);
    let mut wanted = judge.judge_all(|unbuildable| {
        let mut all = to_judge(unbuildable);
        all.extend(patches.wanted(settings.shard));
        all
    })?;
    wanted.retain(|own| !own.fault.is_patch());
    judge.save_cache(store)?;
    let plan = choice.draw(&catalogue, &journal.unbuildable());
    if !patches.are_alone {
        choice.notice_shortfall(&plan, events);
    }
    judge.measure_coverage()?;
    let audit = settings
        .audit
        .map(|count| judge.audit(&wanted, count, choice.seed))
        .transpose()?;
    drop(judge);
    original.pool.notice_idle_patterns();

    let recorder = Recorder {
        app,
        settings,
        original: &original,
        journal: &journal,
    };
    let mut run = Run {
        audit,
        ..recorder.seeded(&wanted, &catalogue, &plan)?
    };
    patches.record(&mut run, &journal, &original.baseline.kept, settings);
    run.sources.extend(subject.texts_of(patches.faults.iter())?);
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
            let skeleton = |test_code| keys::skeleton(app, settings, original, &outline, test_code);
            let (none, test_code) = (
                TestCode::default(),
                test_code::split(&app.subject, &outline, &original.pool),
            );
            let older = skeleton(&none);
            let now = Findings {
                skeleton: surroundings.key(&older),
                without_tests: surroundings.key(&skeleton(&test_code)),
                test_code: test_code.of_tests.clone(),
                items: outline.functions.clone(),
                ..Findings::default()
            };
            Cache::open(store, now, &older, original)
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
        Some(files) if settings.with_coverage && journal.unloaded().is_none() => {
            let (coverage, unloaded) = lcov::measure(original, files, &app.subject)?;
            journal.keep_coverage(coverage)?;
            journal.keep_unloaded(unloaded)
        }
        _ => Ok(()),
    }
}

/// A marker or a patch is someone's work, so each that does not build is named.
fn notice_unbuilt(run: &Run, events: Events) {
    let unbuilt = run.unbuilt.iter();
    let (written, generated): (Vec<_>, Vec<_>) =
        unbuilt.partition(|own| run.is_marked || own.fault.is_patch());
    for Unbuilt { fault, message } in written {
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
    if !generated.is_empty() {
        events.notice(format!(
            "left out {} that did not compile, and drew other faults in their place if any were left; see `not_built` in summary.json",
            counted(generated.len(), "fault")
        ));
    }
}
