//! The subject and the faults that the user has chosen.

use std::collections::HashSet;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use itertools::Itertools;
use regex::Regex;

use super::app::App;
use crate::domain::context::Context;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::{self, Class, Fault};
use crate::domain::share::Count;
use crate::domain::text::counted;
use crate::domain::viability::Fits;
use crate::judge::{Language, Original, Planning};
use crate::lang;
use crate::lang::rust::mutants_config;
use crate::plan::{self, Candidate, Catalogue, Changes, Filter, Plan};
use crate::subject::{Subject, config, markable_files};
use crate::suites::covering::listing::Scope;

#[derive(Clone)]
pub struct Choice {
    /// A built-in subject's name or a folder.
    pub app: String,
    pub options: lang::Options,
    /// None for markers where the sources have them.
    pub origin: Option<Origin>,
    /// Empty for all but the opt-in ones.
    pub classes: Vec<Class>,
    pub all_sites: bool,
    pub files: Vec<Glob>,
    pub excluded_files: Vec<Glob>,
    pub functions: Option<Regex>,
    pub excluded_functions: Vec<Regex>,
    /// If there are any, only these faults, each as [`fault::find`] takes it.
    pub named: Vec<String>,
    /// A revision or a diff file.
    pub in_diff: Option<String>,
    pub only_reached: bool,
    pub count: Count,
    pub seed: u64,
    /// The highest strength of a suite.
    pub strength: usize,
    pub jobs: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Generated,
    Markers,
    /// Nothing is seeded: the faults are the errors that the subject reports.
    Errors,
}

#[derive(Debug, thiserror::Error)]
enum ChoiceError {
    #[error("--file or --exclude: {0}")]
    BadGlob(globset::Error),
    #[error(
        "--fault: {0}. An id changes with the line that it is in; `seed list --count all` prints today's"
    )]
    NotNamed(String),
    #[error(
        "`--faults errors` seeds nothing, so there are no faults to list or mark; use it with `seed run`"
    )]
    ErrorsHaveNoPlan,
    #[error(
        "{name} has no markers. Put `/*FAULT01 code */` or `# FAULT01 code` after a line that `code` should replace, and check `sources` in seed.toml"
    )]
    NoMarkers { name: String },
    #[error(
        "--function cannot choose among the markers of {name}, nor can --exclude-function, since functions are known only where faults can be generated; use --file or --in-diff"
    )]
    FunctionsUnknown { name: String },
    #[error(
        "no fault can be seeded in {name}: the flags choose none of its {markers}; check --file, --function and --classes. A marker is known to be in a function only where faults can be generated, and to be of a class only in Rust"
    )]
    NoMarkerChosen { name: String, markers: String },
    #[error(
        "no fault can be seeded in {name}. Tests and code that is not built are never seeded; check --file, --function, --exclude, --classes and `sources` in seed.toml, or try `--sites all`"
    )]
    NoOpportunities { name: String },
    #[error(
        "no fault can be seeded in {name}. No test runs any code that could have one; leave out --reached"
    )]
    NothingReached { name: String },
}

impl Cause for ChoiceError {}

impl Choice {
    pub(super) fn scope(&self) -> Scope {
        Scope {
            strength: self.strength,
            seed: self.seed,
        }
    }

    pub(super) fn open(&self, context: &Context) -> Result<App> {
        self.open_with(Some(self.scope()), context)
    }

    fn open_with(&self, scope: Option<Scope>, context: &Context) -> Result<App> {
        let options = lang::Options {
            generates: self.origin.map(|origin| origin == Origin::Generated),
            ..self.options.clone()
        };
        App::open(&self.app, &options, scope, context)
    }

    /// A plan needs the units' tests only to see what they reach.
    pub(super) fn open_to_plan(&self, context: &Context) -> Result<App> {
        let scope = self.only_reached.then(|| self.scope());
        self.open_with(scope, context)
    }

    pub(super) fn filter(&self, subject: &Subject) -> Result<Filter> {
        let changes = |typed: &String| {
            let sources = markable_files(&subject.root, &subject.config);
            Changes::read(typed, &subject.root, &sources, subject.supervisor())
        };
        // An id tells its class, so no other need be tried on the compiler.
        let of_named = self.named.iter().map(|id| Class::of_id(id));
        let of_named = of_named
            .collect::<Option<Vec<_>>>()
            .filter(|own| !own.is_empty());
        Ok(Filter {
            all_sites: self.all_sites || of_named.is_some(),
            classes: of_named.unwrap_or_else(|| self.classes.clone()),
            files: Some(chosen_files(&self.files)?).filter(|globs| !globs.is_empty()),
            excluded_files: excluded_files(&self.excluded_files)?,
            functions: self.functions.clone(),
            excluded_functions: self.excluded_functions.clone(),
            sample: None,
            changes: self.in_diff.as_ref().map(changes).transpose()?,
        })
    }

    /// The subject's markers, if they are to be its faults; else none.
    pub(super) fn markers(
        &self,
        app: &App,
        language: &dyn Language,
        events: Events,
    ) -> Result<Vec<Fault>> {
        let (name, generates) = (&app.subject.name, app.project.generates_faults());
        if self.origin == Some(Origin::Errors) {
            return Err(ChoiceError::ErrorsHaveNoPlan.into());
        }
        language.check_seedable()?;
        match self.origin {
            Some(Origin::Generated) if generates => return Ok(Vec::new()),
            Some(Origin::Generated) => return Err(lang::cannot_generate(name)),
            _ => {}
        }
        let (markers, may_generate) = (
            language.markers(events)?,
            generates && self.origin.is_none(),
        );
        if markers.is_empty() && !may_generate {
            return Err(ChoiceError::NoMarkers { name: name.clone() }.into());
        } else if (self.functions.is_some() || !self.excluded_functions.is_empty()) && !generates {
            return Err(ChoiceError::FunctionsUnknown { name: name.clone() }.into());
        } else if !markers.is_empty() && may_generate {
            let count = counted(markers.len(), "marked fault");
            events.notice(format!(
                "using the {count} in the sources; `--faults generated` would ignore them"
            ));
        }
        Ok(markers)
    }

    pub(super) fn catalogue(
        &self,
        subject: &Subject,
        language: &mut dyn Language,
        markers: Vec<Fault>,
        planning: Planning,
        fits: &mut Fits,
    ) -> Result<Catalogue> {
        planning.filter.notice_unread_changes(planning.events);
        self.notice_ignored_exclusions(subject, planning.events);
        let (name, count) = (subject.name.clone(), markers.len());
        let mut catalogue = language.faults(markers, planning, fits)?;
        self.keep_named(&mut catalogue)?;
        if !self.is_mistake(&catalogue) {
            Ok(catalogue)
        } else if catalogue.is_marked {
            let markers = counted(count, "marked fault");
            Err(ChoiceError::NoMarkerChosen { name, markers }.into())
        } else {
            Err(ChoiceError::NoOpportunities { name }.into())
        }
    }

    fn keep_named(&self, catalogue: &mut Catalogue) -> Result<()> {
        if self.named.is_empty() {
            return Ok(());
        }
        let sites = &mut catalogue.opportunities;
        let all = Vec::from_iter(
            sites
                .iter()
                .flat_map(|site| &site.faults)
                .map(|own| &own.fault),
        );
        let id = |typed: &String| fault::find(typed, &all).map(|at| all[at].id.clone());
        let ids: HashSet<String> =
            (self.named.iter().map(id).try_collect()).map_err(ChoiceError::NotNamed)?;
        sites.retain_mut(|site| {
            site.faults.retain(|own| ids.contains(&own.fault.id));
            !site.faults.is_empty()
        });
        Ok(())
    }

    /// Drops the sites that no test runs. One whose reach is unknown is kept.
    pub(super) fn keep_reached(
        &self,
        subject: &Subject,
        catalogue: &mut Catalogue,
        original: &mut Original,
    ) -> Result<()> {
        let sites: Vec<&Candidate> = catalogue
            .opportunities
            .iter()
            .map(|site| &site.faults[0])
            .collect();
        let reached = original.reaches(&sites)?;
        let mut is_kept = reached.iter().map(|is_reached| is_reached.unwrap_or(true));
        let is_left_out = |_: &mut _| is_kept.next() != Some(true);
        for site in catalogue.opportunities.extract_if(.., is_left_out) {
            catalogue.unseeded.unreached_sites += 1;
            catalogue.unseeded.unreached_faults += site.faults.len();
        }
        let unknown = reached
            .iter()
            .filter(|is_reached| is_reached.is_none())
            .count();
        if unknown > 0 {
            let sites = counted(unknown, "site");
            original.pool.events.notice(format!(
                "--reached keeps {sites} for which seed cannot tell whether a test runs the code"
            ));
        }
        if self.is_mistake(catalogue) {
            return Err(ChoiceError::NothingReached {
                name: subject.name.clone(),
            }
            .into());
        }
        Ok(())
    }

    /// A diff that leaves nothing to seed is no mistake, and must not fail a build.
    fn is_mistake(&self, catalogue: &Catalogue) -> bool {
        catalogue.opportunities.is_empty() && self.in_diff.is_none()
    }

    pub(super) fn draw<'c>(
        &self,
        catalogue: &'c Catalogue,
        unbuildable: &HashSet<String>,
    ) -> Plan<'c> {
        plan::draw(catalogue, self.count, self.seed, unbuildable)
    }

    /// A project that has used another mutation tester would otherwise get faults where it wants none.
    pub(super) fn notice_ignored_exclusions(&self, subject: &Subject, events: Events) {
        let Ok(Some(own)) = mutants_config::read(&subject.root) else {
            return;
        };
        let has = |globs: &[Glob], wanted: &String| globs.iter().any(|own| own.glob() == wanted);
        let functions = || self.excluded_functions.iter().map(Regex::as_str);
        let is_followed = own.examine_globs.iter().all(|glob| has(&self.files, glob))
            && own
                .exclude_globs
                .iter()
                .all(|glob| has(&self.excluded_files, glob))
            && own
                .exclude_re
                .iter()
                .all(|pattern| functions().contains(pattern.as_str()));
        if !is_followed || !(own.others.is_empty() || subject.root.join(config::FILE).exists()) {
            events.notice(format!(
                "the exclusions in {} do not apply; `seed init --own-tests` copies them into seed.toml",
                mutants_config::FILE
            ));
        }
    }

    pub(super) fn notice_shortfall(&self, plan: &Plan, events: Events) {
        match (self.count, plan.faults.len()) {
            (_, 0) if plan.unbuilt.is_empty() => {
                events.notice("no fault can be seeded in the changed lines")
            }
            (Count::Exactly(wanted), found) if wanted > found => {
                events.notice(format!(
                    "--count is {wanted}, but the number of possible faults is {found}; seeding them all"
                ));
            }
            _ => {}
        }
    }
}

fn chosen_files(typed: &[Glob]) -> Result<GlobSet> {
    with_folders(typed.iter().map(|glob| relative(glob).to_owned()), false)
}

/// As in `.gitignore`: `*` stays within a folder, and a bare name matches at any depth.
fn excluded_files(typed: &[Glob]) -> Result<GlobSet> {
    let pattern = |glob: &Glob| {
        let is_bare = !glob.glob().trim_end_matches('/').contains('/');
        let start = if is_bare { "**/" } else { "" };
        format!("{start}{}", relative(glob).trim_start_matches('/'))
    };
    with_folders(typed.iter().map(pattern), true)
}

fn relative(glob: &Glob) -> &str {
    glob.glob().trim_start_matches("./").trim_end_matches('/')
}

/// A folder stands for the files under it.
fn with_folders(patterns: impl Iterator<Item = String>, stays_in_folder: bool) -> Result<GlobSet> {
    let mut globs = GlobSetBuilder::new();
    for pattern in patterns.flat_map(|own| [format!("{own}/**"), own]) {
        let glob = GlobBuilder::new(&pattern)
            .literal_separator(stays_in_folder)
            .build();
        globs.add(glob.map_err(ChoiceError::BadGlob)?);
    }
    Ok(globs.build().map_err(ChoiceError::BadGlob)?)
}
