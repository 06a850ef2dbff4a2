//! A page of plots, tables and faults, in one file with no script. Its templates escape all text.

mod figure;
mod filters;
mod listing;
mod terms;

use std::io::{self, Write};

pub use figure::Figure;
use itertools::Itertools;
pub use listing::{Listing, Shown};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;
pub use terms::Term;

use super::Files;

/// The files that a page links to, where its folder has them.
const NEIGHBOURS: [(&str, &str); 20] = [
    (
        "survivors.diff",
        "Each fault that no test noticed, as a diff.",
    ),
    ("faults.csv", "Each fault, and what became of it."),
    ("runs.csv", "The figures of each run of the study."),
    (
        "comparisons.csv",
        "Every comparison of two ways of choosing tests.",
    ),
    (
        "suites.csv",
        "The figures of each way of choosing tests; the folder `suites` has the chosen tests.",
    ),
    (
        "equal-size.csv",
        "What each way of choosing tests finds with the same number of tests.",
    ),
    (
        "error-frames.csv",
        "What a pairwise suite owes to its error frames, and what to its pairs.",
    ),
    (
        "coupling.csv",
        "Which kinds of generated fault stand for each patch.",
    ),
    ("classes.csv", "The counts for each kind of fault."),
    ("redundancy.csv", "What each test adds to the others."),
    ("tests.csv", "Each test, with its inputs."),
    ("matrix.csv", "Which test notices which fault."),
    (
        "pool.csv",
        "What the tests cover, and how many different outputs they give.",
    ),
    (
        "complementarity.csv",
        "The faults that choosing by outputs finds, against choosing by code run.",
    ),
    ("correlations.csv", "Every correlation, with its spread."),
    ("unseen.csv", "The estimates of outputs not yet seen."),
    (
        "order.csv",
        "The tests, with the most different outputs first.",
    ),
    (
        "summary.json",
        "The figures, with what is needed to repeat them.",
    ),
    (
        "seed-data/run.csv",
        "The versions that made this run. Its folder also has the settings, the models, and the data behind the tables.",
    ),
    (
        "seed-data/subjects.csv",
        "The versions that made each run. Its folder also has the study's file.",
    ),
];

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    /// What was done.
    pub about: String,
    pub answer: String,
    /// What else belongs with the answer.
    pub remarks: Vec<String>,
    /// What to do next: a sentence, and the command that it leads up to.
    pub advice: Option<[String; 2]>,
    pub opening: Vec<Figure>,
    pub sections: Vec<Section>,
    pub listing: Listing,
    /// Terms that its text does not show the need for, or that mean something else here than usual.
    #[serde(skip)]
    pub terms: Vec<Term>,
    /// The versions that made it.
    pub made_with: String,
}

#[derive(Serialize)]
pub struct Section {
    title: String,
    notes: Vec<String>,
    figures: Vec<Figure>,
}

impl Page {
    /// A section with nothing in it is left out.
    pub fn add(
        &mut self,
        title: impl Into<String>,
        notes: Vec<String>,
        figures: impl IntoIterator<Item = Option<Figure>>,
    ) {
        let figures: Vec<Figure> = figures.into_iter().flatten().collect();
        if !(notes.is_empty() && figures.is_empty()) {
            self.sections.push(Section {
                title: title.into(),
                notes,
                figures,
            });
        }
    }

    /// Writes a page that stands alone, and so links to no file.
    pub fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        self.write_beside(&[], to)
    }

    /// Adds the page as `report.html`, and each plot and table as files of its own. The page links to
    /// those, and to the files that were added before.
    pub fn add_to<'a>(&'a self, files: &mut Files<'a>) {
        self.figures().for_each(|figure| figure.add_to(files));
        let neighbours = Vec::from_iter(NEIGHBOURS.into_iter().filter(|(name, _)| files.has(name)));
        files.add("report.html", move |to| self.write_beside(&neighbours, to));
    }

    fn write_beside(&self, files: &[(&str, &str)], to: &mut dyn Write) -> io::Result<()> {
        let values = context! {
            page => Serde(self),
            glossary => Serde(self.glossary()),
            files => Serde(files),
            style => include_str!("style.css"),
        };
        let mut templates = Environment::new();
        let page = templates
            .add_template("parts.html", include_str!("parts.html"))
            .and_then(|()| templates.add_template("listing.html", include_str!("listing.html")))
            .and_then(|()| {
                templates.render_named_str("page.html", include_str!("page.html"), values)
            });
        to.write_all(page.map_err(io::Error::other)?.as_bytes())
    }

    fn figures(&self) -> impl Iterator<Item = &Figure> {
        let in_sections = self.sections.iter().flat_map(|section| &section.figures);
        self.opening.iter().chain(in_sections)
    }

    /// The terms that the page uses, less those that a figure's key defines.
    fn glossary(&self) -> Vec<Term> {
        let sections = self.sections.iter();
        let texts = sections
            .flat_map(|section| section.notes.iter().chain([&section.title]))
            .chain([&self.about, &self.answer])
            .chain(self.advice.iter().map(|[sentence, _]| sentence))
            .chain(&self.remarks)
            .chain(&self.listing.notes)
            .chain(self.figures().flat_map(Figure::texts));
        let given = self.terms.iter().chain(&self.listing.terms).cloned();
        let mut terms = given
            .chain(texts.flat_map(|text| Term::used_in(text)))
            .collect_vec();
        terms.extend(
            terms
                .iter()
                .flat_map(|term| Term::used_in(&term.meaning))
                .collect_vec(),
        );
        let keyed = self.figures().flat_map(|figure| &figure.key).collect_vec();
        let terms = terms.into_iter().unique_by(|term| term.name.clone());
        terms
            .filter(|term| !keyed.contains(&term))
            .sorted_by(|a, b| a.name.cmp(&b.name))
            .collect()
    }
}
