//! Made-up rows for a subject's units: as tests that reveal faults, or as a table with new classes of output.

use itertools::Itertools;

use super::{Job, Suggested, instrumented};
use crate::domain::action::Action;
use crate::domain::error::{At, Cause, Result};
use crate::domain::fault::Fault;
use crate::domain::template;
use crate::domain::text::listed;
use crate::jobs::app::App;
use crate::lang::effects::Effects;
use crate::lang::{Need, export};
use crate::report::sheet::Sheet;
use crate::store::{Output, Pool, PoolUnit, Run, Test};
use crate::suggest::outputs::{self, Classes, Wanted};
use crate::suggest::{Calls, Generator, Kind, Operation, Parameter, Program, Step, Value};
use crate::suites::model::Frames;
use crate::suites::uniqueness::{Classifier, Subtypes};

const UNITS_NAMED: usize = 8;
/// Of each unit's rows, about this many are varied.
const PARENTS: usize = 500;

#[derive(Debug, thiserror::Error)]
#[error("no unit is left to call. {0}")]
struct NoUnitLeft(String);

impl Cause for NoUnitLeft {}

/// One for each unit that may be given made-up values, with its position as its id.
fn operations(
    job: &Job,
    app: &App,
    sources: &[(String, String)],
    needs_tests: bool,
) -> Result<Vec<Operation>> {
    let (effects, file) = (
        Effects::of(sources),
        sources.first().map_or("", |own| &own.0),
    );
    let (mut operations, mut refused) = (Vec::new(), Vec::new());
    for (at, unit) in app.subject.config.units.iter().enumerate() {
        let is_harmless = match &unit.action {
            Action::Call(pieces) => !effects.are_in(
                file,
                &template::fill(pieces, &vec![""; unit.frames.parameters.len()], ""),
            ),
            Action::Requests(_) if needs_tests => {
                job.events.notice(format!("unit `{}` sends requests, which have no test file; `--for outputs` writes rows for it", unit.name));
                continue;
            }
            _ => false,
        };
        if is_harmless || job.is_allowed(&unit.name) {
            let parameters = unit
                .frames
                .parameters
                .iter()
                .map(|own| Parameter::new(Kind::Cell(own.values.clone()), "{}"));
            operations.push(Operation {
                path: unit.name.clone(),
                id: at.to_string(),
                parameters: parameters.collect(),
                ..Operation::default()
            });
        } else {
            refused.push(&unit.name);
        }
    }
    let why = (!refused.is_empty()).then(|| {
        format!("These may touch files, processes, the network or the clock: {}. `--allow REGEX` has them called too, with made-up values", listed(&refused, UNITS_NAMED))
    });
    if operations.is_empty() {
        return Err(NoUnitLeft(why.unwrap_or_default()).into());
    }
    why.iter()
        .for_each(|why| job.events.notice(format!("some units are left out. {why}")));
    Ok(operations)
}

/// Some of the pool's rows, evenly spread.
fn pool_rows(app: &App, operations: &[Operation]) -> Vec<Program> {
    let rows = |(operation, own): (usize, &Operation)| {
        let Frames {
            parameters, frames, ..
        } = &app.subject.config.units[own.id.parse().unwrap_or(0)].frames;
        frames
            .iter()
            .step_by(frames.len().div_ceil(PARENTS).max(1))
            .map(move |frame| {
                let values = parameters
                    .iter()
                    .zip(&frame.values)
                    .map(|(own, &value)| Value::Text(own.values[value as usize].clone()));
                Program {
                    steps: vec![Step {
                        operation,
                        arguments: values.collect(),
                        seen_type: String::new(),
                    }],
                }
            })
    };
    operations.iter().enumerate().flat_map(rows).collect()
}

/// The literals of the sources, and the values of the models.
fn literals(app: &App, sources: &[(String, String)]) -> crate::suggest::Literals {
    let mut literals = instrumented::literals(sources);
    let parameters = app
        .subject
        .config
        .units
        .iter()
        .flat_map(|unit| &unit.frames.parameters);
    literals
        .texts
        .extend(parameters.flat_map(|own| own.values.clone()));
    literals
}

pub fn tests(job: &Job, faults: &[&Fault]) -> Result<Suggested> {
    let app = job.open(&job.provenance.options)?;
    let (workers, sources) = (
        app.workers(job.request.jobs)?,
        instrumented::sources(job, &app),
    );
    let (operations, literals) = (
        operations(job, &app, &sources, true)?,
        literals(&app, &sources),
    );
    let mut language = app.load(Need::Tests, job.events)?;
    language.runners()??;
    let schemata = instrumented::build(job, &mut *language, faults)?;
    let runners = language.runners()??;
    let units = instrumented::units(job, &runners, &workers[0])?;
    let calls = Calls {
        runners: &runners,
        units,
        library: None,
        operations: &operations,
        region_count: schemata.region_count,
        workers: &workers,
    };
    let mut generator = Generator::new(&operations, &literals, job.seed());
    let mut found = instrumented::search(
        job,
        &calls,
        &mut generator,
        pool_rows(&app, &operations),
        (&schemata, faults),
    )?;
    found
        .witnesses
        .sort_by_key(|own| calls.unit_of(&own.tried.program));

    let mut pool = Pool {
        units: Vec::new(),
        tests: Vec::new(),
        outputs: Vec::new(),
        ..(*job.run.pool).clone()
    };
    let mut suggested = Suggested {
        count: found.witnesses.len(),
        tried: found.tried,
        left: found.left,
        ..Suggested::default()
    };
    for (unit, witnesses) in &found
        .witnesses
        .iter()
        .chunk_by(|own| calls.unit_of(&own.tried.program))
    {
        let unit = &app.subject.config.units[unit];
        let mut frames =
            Frames::of_parameters(unit.frames.parameters.iter().map(|own| own.name.clone()));
        for (witness, number) in witnesses.zip(1..) {
            let (name, seen) = (
                format!("{}-suggested-{number}", unit.name),
                &witness.tried.observation,
            );
            frames.add_rows([Calls::row(&witness.tried.program)]);
            suggested.revealed.extend(
                witness
                    .reveals
                    .keys()
                    .map(|&at| (found.faults[at].id.clone(), name.clone())),
            );
            pool.tests.push(Test {
                name,
                unit: unit.name.clone(),
                output: Some(pool.outputs.len()),
            });
            pool.outputs
                .push(Output::new(seen.ending.describe(), &seen.output));
        }
        pool.units.push(PoolUnit {
            name: unit.name.clone(),
            frames,
            action: Some(unit.action.clone()),
        });
    }
    let run = Run {
        pool: pool.into(),
        ..job.run.clone()
    };
    if suggested.count > 0 {
        suggested.text = export::test_file(
            &run,
            "suggested",
            &Vec::from_iter(0..suggested.count as u32),
        )?;
    }
    let needs = export::needs(&run).map_or(String::new(), |needs| format!("; {needs}"));
    Ok(Suggested {
        advice: format!(
            "Read what they expect, then keep the file with the project's tests{needs}."
        ),
        ..suggested
    })
}

pub fn rows(job: &Job, count: usize, is_random: bool) -> Result<Suggested> {
    let app = job.open(&job.provenance.options)?;
    let (workers, sources) = (
        app.workers(job.request.jobs)?,
        instrumented::sources(job, &app),
    );
    let (operations, literals) = (
        operations(job, &app, &sources, false)?,
        literals(&app, &sources),
    );
    let mut language = app.load(Need::Tests, job.events)?;
    let runners = language.runners()??;
    let units = instrumented::units(job, &runners, &workers[0])?;
    let calls = Calls {
        runners: &runners,
        units,
        library: None,
        operations: &operations,
        region_count: 0,
        workers: &workers,
    };
    let (pool, units) = (&job.run.pool, &app.subject.config.units);
    let mut classes = Classes::new(Classifier::new(
        Vec::new(),
        Subtypes::of_patterns(&pool.subtypes).unwrap_or_default(),
    ));
    for (unit, output) in pool
        .tests
        .iter()
        .filter_map(|test| Some((&test.unit, test.output?)))
        .unique()
    {
        let (unit, output) = (
            units.iter().position(|own| own.name == *unit),
            &pool.outputs[output],
        );
        classes.add(unit.unwrap_or(usize::MAX), &output.ending, output.bytes());
    }
    let (mut generator, wanted) = (
        Generator::new(&operations, &literals, job.seed()),
        Wanted {
            rows: count,
            time: job.request.time,
        },
    );
    let (rows, tried) = outputs::search(
        &calls,
        &mut generator,
        pool_rows(&app, &operations),
        (!is_random).then_some(classes),
        wanted,
        job.events,
    )?;

    let names = |unit: usize| {
        units[unit]
            .frames
            .parameters
            .iter()
            .map(|own| own.name.as_str())
    };
    let columns = Vec::from_iter(
        rows.iter()
            .map(|own| calls.unit_of(own))
            .sorted()
            .flat_map(names)
            .unique(),
    );
    let has_several = units.len() > 1;
    let cells = |program| {
        let (unit, values) = (calls.unit_of(program), Calls::row(program));
        let cells = columns.iter().map(move |column| {
            names(unit)
                .position(|own| own == *column)
                .map_or("", |at| values[at])
        });
        has_several
            .then_some(&*units[unit].name)
            .into_iter()
            .chain(cells)
            .collect_vec()
    };
    let mut text = Vec::new();
    if !rows.is_empty() {
        let header = has_several.then_some(&"unit").into_iter().chain(&columns);
        Sheet::new(&mut text, header)
            .and_then(|sheet| sheet.rows(rows.iter().map(cells)))
            .at("the rows")?;
    }
    Ok(Suggested {
        text: String::from_utf8_lossy(&text).into_owned(),
        count: rows.len(),
        tried,
        advice: "To use them, give a unit's rows as the `table` of another unit with the same action in seed.toml.".into(),
        ..Suggested::default()
    })
}
