//! The LaTeX tables, as pdflatex sets them.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

use super::{imported, study};
use crate::support::snapshot;

fn tables_of(folder: PathBuf) -> Vec<PathBuf> {
    let names = snapshot(&folder.join("tables")).into_keys();
    let names = names.filter(|name| name.extension() == Some("tex".as_ref()));
    let paths = names
        .map(|name| folder.join("tables").join(name))
        .collect_vec();
    assert!(paths.len() > 5, "{paths:?}");
    paths
}

#[test]
#[ignore = "needs pdflatex"]
fn every_table_fits_the_page_of_an_article() {
    let (run, study) = (imported(), study(""));
    let reports = Path::new(env!("CARGO_MANIFEST_DIR")).join("reports");
    let folders = [
        run.path("out"),
        study.path("out"),
        reports.join("thakor"),
        reports.join("uniqueness"),
    ];
    let tables = folders.into_iter().flat_map(tables_of);
    let inputs = tables
        .map(|path| format!("\\input{{{}}}\n", path.display()))
        .join("\n");
    for size in ["10pt", "11pt", "12pt"] {
        let paper = format!(
            "\\documentclass[{size}]{{article}}\n\\begin{{document}}\n{inputs}\\end{{document}}\n"
        );
        run.write("paper.tex", &paper);
        let mut pdflatex = Command::new("pdflatex");
        pdflatex.args(["-interaction=nonstopmode", "-draftmode", "paper.tex"]);
        let output = pdflatex.current_dir(run.path("app")).output().unwrap();
        let log = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && !log.contains("Overfull"),
            "{size}: {log}"
        );
    }
}
