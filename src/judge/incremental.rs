//! Carries verdicts over an edit that cannot have changed them.
//!
//! If only the code inside some functions has changed, a run of a test that never entered them
//! would go just as it did. Any other change of any file carries nothing over.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use super::baseline::Baseline;
use super::original::Rig;
use crate::domain::edit::{Edit, edited};
use crate::domain::error::Result;
use crate::domain::key::{Encode, short_hash};
use crate::domain::parallel::lock;
use crate::domain::test_set::TestSet;
use crate::domain::verdict::{Engine, Verdict};
use crate::domain::viability::Fits;
use crate::jobs::record;
use crate::jobs::run::Settings;
use crate::lang::rust::sources::{Source, Sources};
use crate::os::control;
use crate::plan::Candidate;
use crate::store::{Finding, Findings, Store};

/// The default has nothing, and keeps nothing.
#[derive(Default)]
pub struct Cache(Option<Mutex<Findings>>);

impl Cache {
    pub fn open(store: &Store, rig: &Rig, settings: &Settings, baseline: &Baseline) -> Cache {
        let sources = &rig.tools.sources;
        if settings.engine != Engine::Switch
            || !rig.can_instrument()
            || sources.may_run_at_build_time()
        {
            return Cache::default();
        }
        let mut now = Findings {
            skeleton: skeleton(rig, settings),
            items: sources
                .files
                .iter()
                .flat_map(|source| source.item_hashes.clone())
                .collect(),
            tests: observations(rig, baseline),
            ..Findings::default()
        };
        if let Some(mut earlier) = store.findings()
            && earlier.skeleton == now.skeleton
            && (earlier.items.len(), earlier.tests.len()) == (now.items.len(), now.tests.len())
        {
            let edited: Vec<usize> = differing(&earlier.items, &now.items)
                .map(control::entry)
                .collect();
            let changed: TestSet = differing(&earlier.tests, &now.tests).collect();
            earlier.verdicts.retain(|_, Finding { verdict, entered }| {
                let reaching = verdict.reaching.as_ref();
                !edited.iter().any(|&entry| entered.contains(entry))
                    && reaching
                        .is_some_and(|tests| !tests.iter().any(|test| changed.contains(test)))
            });
            (now.fits, now.verdicts) = (earlier.fits, earlier.verdicts);
        }
        Cache(Some(Mutex::new(now)))
    }

    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    pub fn with_fits<T>(&self, probe: impl FnOnce(&mut Fits) -> T) -> T {
        match &self.0 {
            Some(findings) => probe(&mut lock(findings).fits),
            None => probe(&mut Fits::new()),
        }
    }

    /// It is forgotten, unless it is noted again.
    pub fn take(&self, sources: &Sources, candidate: &Candidate) -> Option<Finding> {
        lock(self.0.as_ref()?)
            .verdicts
            .remove(&key(sources, candidate)?)
    }

    pub fn note(&self, sources: &Sources, candidate: &Candidate, finding: Finding) {
        if let (Some(findings), Some(key)) = (&self.0, key(sources, candidate)) {
            lock(findings).verdicts.insert(key, finding);
        }
    }

    /// Verdicts say nothing of a test that was set aside, and a later run may want it back.
    pub fn save(&self, store: &Store, baseline: &Baseline) -> Result<()> {
        let Some(findings) = &self.0 else {
            return Ok(());
        };
        let mut findings = lock(findings);
        let is_whole = |tests: &TestSet| tests.iter().all(|test| baseline.has(test));
        findings
            .verdicts
            .retain(|_, finding| finding.verdict.reaching.as_ref().is_some_and(is_whole));
        store.save_findings(&findings)
    }
}

/// The earlier verdict, unless a test now reaches the fault that was not tried on it.
pub fn still_holding(earlier: &Verdict, reaching: &TestSet, first_kill: bool) -> Option<Verdict> {
    let is_settled = first_kill && !earlier.revealing.is_empty();
    (earlier.revealing.is_subset(reaching)
        && (is_settled || reaching.is_subset(earlier.reaching.as_ref()?)))
    .then(|| {
        Verdict::new(
            earlier.revealing.clone(),
            earlier.how.clone(),
            Some(reaching.clone()),
        )
    })
}

fn key(sources: &Sources, candidate: &Candidate) -> Option<u64> {
    let (source, at) = candidate.run_time?;
    let item = sources.files[source].survey.bodies[at.body].item;
    Some(sources.key_of((source, item), &candidate.fault.place().edit))
}

fn differing(earlier: &[u64], now: &[u64]) -> impl Iterator<Item = usize> {
    (0..now.len()).filter(|&at| earlier[at] != now[at])
}

/// A hash of what each test does on the original. Doctests only pass, and may not be compiled yet.
fn observations(rig: &Rig, baseline: &Baseline) -> Vec<u64> {
    let hash = |test: usize| {
        let expected = &baseline.expected[test];
        let outputs = vec![short_hash(&expected.output), short_hash(&expected.earlier)];
        let seen = baseline.has(test).then_some((expected.ending, outputs));
        short_hash((rig.harness.name(test), seen).encoded())
    };
    (0..baseline.expected.len())
        .filter(|&test| !rig.harness.is_doctest(test))
        .map(hash)
        .collect()
}

/// Lines keep their numbers in it if the subject may ask for them.
fn skeleton(rig: &Rig, settings: &Settings) -> String {
    let (subject, files) = (rig.workdir.subject, &rig.tools.sources.files);
    let knows_places = files.iter().any(|source| {
        ["line!", "column!", "Location::caller", ".location()"]
            .iter()
            .any(|sign| source.text.contains(sign))
    });
    let bare = |source: &Source| {
        let code = source
            .survey
            .items
            .iter()
            .filter_map(|item| item.private_code.clone());
        let gap = |range: std::ops::Range<usize>| {
            let lines = knows_places.then(|| source.text[range.clone()].matches('\n').count());
            Edit::new(range, lines.encoded())
        };
        blake3::hash(edited(&source.text, &Vec::from_iter(code.map(gap))).as_bytes())
    };
    let bare: HashMap<&Path, _> = files
        .iter()
        .map(|source| (Path::new(&source.file), bare(source)))
        .collect();
    let mut hasher = record::circumstances(rig, settings, "");
    for (path, whole) in &subject.file_hashes {
        let name = path.strip_prefix(&subject.root).unwrap_or(path);
        hasher.update((name, bare.get(name).unwrap_or(whole)).encoded().as_bytes());
    }
    hasher.finalize().to_string()
}
