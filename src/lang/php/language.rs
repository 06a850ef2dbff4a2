//! What the judge asks of a PHP project.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::copy::WorkingCopy;
use super::files;
use super::grammar::PHP;
use super::interpreter::Interpreter;
use super::switch::Switch;
use super::weave::{Kind, Region, weave};
use crate::domain::edit::edited;
use crate::domain::error::Result;
use crate::domain::event::Events;
use crate::domain::fault::{Class, Fault};
use crate::domain::key::Encoded;
use crate::domain::parallel::{self, lock};
use crate::domain::text::read_source;
use crate::domain::viability::Fits;
use crate::judge::{Attempt, BuildKey, Instrumentation, Language, Planning, Runners, Schemata};
use crate::lang::parsed::Sources;
use crate::plan::{Candidate, Catalogue, Filter};
use crate::store::Metrics;
use crate::subject::Subject;

pub struct Php<'s> {
    copy: WorkingCopy<'s>,
    sources: Arc<Sources>,
    switch: Arc<Switch<'s>>,
    /// The files that have been written since the last build.
    written: Mutex<BTreeSet<String>>,
}

impl<'s> Php<'s> {
    pub fn load(
        interpreter: &'s Interpreter,
        subject: &'s Subject,
        events: Events,
    ) -> Result<Php<'s>> {
        events.stage(format!("reading {}", subject.name), None);
        let copy = WorkingCopy::first(interpreter, subject)?;
        let (root, mut texts, mut unreadable) = (copy.workdir.root(), Vec::new(), 0);
        for file in files::sources(&root).filter(|own| files::may_get_faults(own, &subject.config))
        {
            let read = match subject.read(&file) {
                Ok(text) => (interpreter.check(&copy.workdir, &file, &text)?)
                    .map(|()| text)
                    .map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            };
            match read {
                Ok(text) => texts.push((file, text)),
                Err(error) => {
                    events.notice(format!("{file} gets no fault: {error}"));
                    unreadable += 1;
                }
            }
        }
        Ok(Php {
            sources: Sources::survey(texts, unreadable, &PHP).into(),
            switch: Switch::new(copy.clone()).into(),
            copy,
            written: Mutex::default(),
        })
    }

    fn check(&self, file: &str, text: &str) -> Result<Attempt<()>> {
        self.copy.interpreter.check(&self.copy.workdir, file, text)
    }

    /// It is called once the tests have run on the original, and before any fault is judged.
    fn check_loads(&self) -> Result<()> {
        let files = self.sources.files.iter().map(|source| &*source.file);
        self.copy.check_loads(files)
    }

    /// Puts probes in the sources that need them. Returns the regions of each, with the number of its first.
    fn weave(&self, request: &Instrumentation) -> Result<Vec<(usize, Vec<Region>)>> {
        let sites = request.faults.iter().filter_map(|own| own.run_time);
        let seeded: HashSet<usize> = sites.map(|at| at.body.0).collect();
        let (mut all, mut first) = (Vec::new(), 0);
        for (number, source) in self.sources.files.iter().enumerate() {
            let mut woven = (request.with_coverage || seeded.contains(&number))
                .then(|| weave(&source.text, first, &self.copy.launch.runtime));
            // The faults of a file that the grammar has misread are rebuilt.
            if let Some(own) = &woven
                && self.check(&source.file, &own.text)?.is_err()
            {
                woven = None;
            }
            let text = woven.as_ref().map_or(&source.text, |own| &own.text);
            self.copy.workdir.write(&source.file, text)?;
            let regions = woven.map_or(Vec::new(), |own| own.regions);
            let count = regions.len();
            all.push((first, regions));
            first += count;
        }
        Ok(all)
    }
}

/// The position of the smallest that holds a fault's site.
fn region_of(fault: &Fault, is_proposed: bool, regions: &[Region]) -> Option<usize> {
    let range = &fault.place().edit.range;
    // A body runs whenever its first statement does.
    let end = if is_proposed && fault.class != Some(Class::BODY) {
        range.end
    } else {
        range.start + 1
    };
    let holds = |own: &Region| own.range.start <= range.start && end <= own.range.end;
    let around = regions.iter().positions(holds);
    around.min_by_key(|&at| regions[at].range.len())
}

impl<'s> Language<'s> for Php<'s> {
    fn root(&self) -> PathBuf {
        self.copy.workdir.root()
    }

    fn read(&self, file: &str) -> Result<String> {
        self.copy.workdir.subject.read(file)
    }

    fn write(&self, file: &str, text: &str) -> Result<()> {
        lock(&self.written).insert(file.to_owned());
        self.copy.workdir.write(file, text)
    }

    fn build(&mut self) -> Result<Attempt<()>> {
        let written = std::mem::take(&mut *lock(&self.written));
        for file in (written.iter()).filter(|file| self.sources.position(file).is_some()) {
            if let Err(refusal) = self.check(file, &read_source(&self.root().join(file), file)?)? {
                return Ok(Err(refusal));
            }
        }
        Ok(Ok(()))
    }

    fn runners(&mut self) -> Result<Attempt<Runners<'s>>> {
        Ok(Ok(self.switch.around(self.copy.runners()?)))
    }

    fn copy(&self, name: &str) -> Result<Box<dyn Language<'s> + 's>> {
        self.check_loads()?;
        Ok(Box::new(Php {
            copy: self.copy.another(name)?,
            sources: self.sources.clone(),
            switch: self.switch.clone(),
            written: Mutex::default(),
        }))
    }

    /// The interpreter is the project's toolchain, and its packages are among its files.
    fn build_key(&self) -> BuildKey {
        BuildKey {
            options: Encoded(String::new()),
            variables: Encoded(String::new()),
            lock_file: None,
            launch: Vec::new(),
            programs: Vec::new(),
        }
    }

    fn markers(&self, events: Events) -> Result<Vec<Fault>> {
        self.sources.markers(self.copy.workdir.subject, events)
    }

    fn faults(
        &mut self,
        markers: Vec<Fault>,
        planning: Planning,
        _: &mut Fits,
    ) -> Result<Catalogue> {
        Ok(self.sources.catalogue(markers, planning))
    }

    fn known_faults(&mut self, faults: &[Fault]) -> Catalogue {
        self.sources
            .known(faults.iter().cloned(), &Filter::default())
    }

    fn unbuildable(&self, faults: &[&Candidate], planning: Planning) -> Result<Vec<String>> {
        let refused = parallel::map(&vec![(); planning.jobs], faults, |(), own| {
            let file = &own.fault.place().file;
            let text = edited(&self.read(file)?, own.fault.edits_in(file));
            let is_refused = own.run_time.is_some() && self.check(file, &text)?.is_err();
            Ok(is_refused.then(|| own.fault.id.clone()))
        })?;
        Ok(refused.into_iter().flatten().collect())
    }

    /// A `test` command does not say which of its tests reached what.
    fn can_instrument(&self) -> bool {
        self.copy.workdir.subject.config.test.is_none()
    }

    fn instrument(&mut self, request: &Instrumentation) -> Result<Attempt<Schemata>> {
        self.check_loads()?;
        self.copy.notes_loads = false;
        let woven = self.weave(request)?;
        let all = || woven.iter().flat_map(|(_, regions)| regions);
        let counted = |kind| all().positions(move |own| request.with_coverage && own.kind == kind);
        let mut schemata = Schemata {
            region_count: all().count(),
            statements: counted(Kind::Statement).collect(),
            branches: counted(Kind::Branch).collect(),
            // Any file's own statements run only once, for whichever test loads it first.
            may_remember: true,
            ..Schemata::default()
        };
        for Candidate { fault, run_time } in request.faults {
            let Some((source, _)) = run_time.map(|at| at.body) else {
                continue;
            };
            let (change, (first, regions)) = (fault.place(), &woven[source]);
            let is_proposed =
                fault.class.is_some() || self.sources.is_proposed(source, &change.edit);
            let Some(region) = region_of(fault, is_proposed, regions) else {
                continue;
            };
            schemata.regions.insert(fault.id.clone(), first + region);
            if is_proposed {
                schemata.affected.insert(fault.id.clone(), first + region);
            }
            if is_proposed && request.switched.contains(&*fault.id) {
                let slot = self.switch.add(change)?;
                (schemata.slots).extend(slot.map(|slot| (fault.id.clone(), slot)));
            }
        }
        Ok(Ok(schemata))
    }

    fn restore(&mut self) -> Result<()> {
        let mut sources = self.sources.files.iter();
        sources.try_for_each(|source| self.copy.workdir.write(&source.file, &source.text))
    }

    fn metrics(&self) -> Option<Metrics> {
        self.sources.metrics()
    }
}
