//! `--patches`: each diff is a fault, which is judged with a build of its own.

use itertools::Itertools;

use super::app::App;
use super::choice::Origin;
use super::given::PatchFile;
use super::settings::Settings;
use crate::domain::error::{Cause, Result};
use crate::domain::event::Events;
use crate::domain::fault::Fault;
use crate::domain::key::short_hash;
use crate::domain::text::counted;
use crate::domain::verdict::Outcome;
use crate::lang::{build_files, test_files};
use crate::plan::{self, Candidate, Catalogue, Patched, Shard};
use crate::store::{Journal, Judged, Run, Unapplied, Unbuilt};

#[derive(Default)]
pub struct Patches {
    pub faults: Vec<Fault>,
    /// The same, as [`to_judge`] gives them.
    candidates: Vec<Candidate>,
    unapplied: Vec<Unapplied>,
    /// No other fault is seeded.
    pub are_alone: bool,
}

#[derive(Debug, thiserror::Error)]
enum PatchesError {
    #[error("--patches goes alone, or with `--faults generated`")]
    OtherOrigin,
    #[error("--patches: no patch applies to {subject}.{}", .unapplied.iter().map(|own| format!("\n{}: {}", own.id, own.cause)).format(""))]
    NoneApplies {
        subject: String,
        unapplied: Vec<Unapplied>,
    },
    #[error("--patches: `{0}` is also the id of a generated fault; rename its file")]
    TakenId(String),
}

impl Cause for PatchesError {}

/// Stored verdicts are found by id, and a file may change while its name does not. So the judge knows a
/// patch by an id that also has a hash of its edits.
pub(super) fn to_judge(patch: &Fault) -> Candidate {
    let edits = serde_json::to_vec(&patch.changes).expect("they hold only text and numbers");
    Candidate::from(Fault {
        id: format!("{} {:016x}", patch.id, short_hash(edits)),
        ..patch.clone()
    })
}

impl Patches {
    pub fn of(files: &[PatchFile], origin: Option<Origin>, app: &App) -> Result<Patches> {
        if files.is_empty() {
            return Ok(Patches::default());
        } else if origin.is_some_and(|origin| origin != Origin::Generated) {
            return Err(PatchesError::OtherOrigin.into());
        }
        let (faults, unapplied): (Vec<_>, _) = (files.iter())
            .map(|file| {
                let id = file.id.clone();
                fault(file, app).map_err(|cause| Unapplied { id, cause })
            })
            .partition_result();
        if faults.is_empty() {
            let subject = app.subject.name.clone();
            return Err(PatchesError::NoneApplies { subject, unapplied }.into());
        }
        Ok(Patches {
            candidates: faults.iter().map(to_judge).collect(),
            faults,
            unapplied,
            are_alone: origin.is_none(),
        })
    }

    pub fn notice(&self, events: Events) {
        for Unapplied { id, cause } in &self.unapplied {
            events.notice(format!(
                "patch {id} does not apply, and is not scored: {cause}"
            ));
        }
        if self.are_alone {
            events.notice(format!(
                "using the {} of --patches, and no others; `--faults generated` would seed faults beside them",
                counted(self.faults.len(), "fault")
            ));
        }
    }

    pub fn refuse_taken_ids(&self, catalogue: &Catalogue) -> Result<()> {
        let mut generated = catalogue.opportunities.iter().flat_map(|site| &site.faults);
        let is_taken = |id: &String| self.faults.binary_search_by(|own| own.id.cmp(id)).is_ok();
        match generated.find(|own| is_taken(&own.fault.id)) {
            Some(own) => Err(PatchesError::TakenId(own.fault.id.clone()).into()),
            None => Ok(()),
        }
    }

    fn of_shard(&self, shard: Shard) -> impl Iterator<Item = (&Fault, &Candidate)> {
        let all = self.faults.iter().zip(&self.candidates);
        all.skip(shard.number - 1).step_by(shard.of)
    }

    pub fn wanted(&self, shard: Shard) -> impl Iterator<Item = &Candidate> {
        self.of_shard(shard).map(|(_, candidate)| candidate)
    }

    /// Adds their outcomes to the run of the other faults. `kept` has the judge's numbers of its tests.
    pub fn record(&self, run: &mut Run, journal: &Journal, kept: &[usize], settings: &Settings) {
        for (fault, candidate) in self.of_shard(settings.shard) {
            let fault = fault.clone();
            match journal.outcome(&candidate.fault.id) {
                Some(Outcome::Judged(mut verdict)) => {
                    verdict.keep_only(kept);
                    run.faults.push(Judged { fault, verdict });
                }
                Some(Outcome::DoesNotBuild(message)) => {
                    run.unbuilt.push(Unbuilt { fault, message })
                }
                None => {}
            }
        }
        run.population += self.faults.len();
        (run.part.iter_mut()).for_each(|part| part.planned += self.faults.len());
        run.unapplied = self.unapplied.clone();
    }
}

/// Fails with why the file cannot be a fault.
fn fault(file: &PatchFile, App { subject, project }: &App) -> std::result::Result<Fault, String> {
    // A link may lead out of the copy, to a file that must not be written.
    let copy = subject.pristine.top.canonicalize().unwrap_or_default();
    let read = |name: &str| {
        let path = subject
            .file_in(&subject.pristine, name)
            .canonicalize()
            .ok()?;
        subject.read(name).ok().filter(|_| path.starts_with(&copy))
    };
    let files = plan::apply(file.text.as_ref()?, &read).map_err(|cause| cause.to_string())?;
    for Patched { file, old, new } in &files {
        if test_files::are_changed(file, [old, new], &read) {
            return Err(format!(
                "it changes a test in {file}, or what one uses, which would then not be the test that is judged. Leave that hunk out"
            ));
        } else if build_files::is_read_once(file) || !project.rebuilds(file) {
            return Err(format!(
                "it changes {file}, which a fault's build does not read again, so the change might have no effect"
            ));
        } else if !subject.config.admits(file) {
            return Err(format!(
                "it changes {file}, which `sources` in seed.toml leaves out"
            ));
        }
    }
    Ok(Fault {
        id: file.id.clone(),
        class: None,
        changes: files.iter().flat_map(Patched::changes).collect(),
    })
}
