//! What the sources look like without the insides of their functions, and how large they are.

use std::ops::Range;
use std::path::PathBuf;

use super::sources::{Source, Sources};
use crate::domain::edit::Edit;
use crate::domain::key::Encode;
use crate::judge::{Outline, Skeleton};
use crate::store::Metrics;
use crate::subject::config::Config;

/// Code with any of these can tell when its lines have moved.
const ASKS_FOR_LINES: [&str; 4] = ["line!", "column!", "Location::caller", ".location()"];

pub fn outline(sources: &Sources) -> Outline {
    // What runs during a build may use any function, and no test is seen to enter it.
    let (files, is_seen) = (&sources.files, !sources.may_run_at_build_time());
    let asks = |source: &Source| ASKS_FOR_LINES.iter().any(|sign| source.text.contains(sign));
    let lines_matter = files.iter().any(asks);
    let skeleton = |source: &Source| {
        let insides = source
            .survey
            .items
            .iter()
            .filter_map(|item| item.private_code.clone().filter(|_| is_seen));
        let gap = |range: Range<usize>| {
            let lines = lines_matter.then(|| source.text[range.clone()].matches('\n').count());
            Edit::new(range, lines.encoded())
        };
        let (text, gaps) = (source.text.clone(), insides.map(gap).collect());
        (PathBuf::from(&source.file), Skeleton { text, gaps })
    };
    Outline {
        functions: files
            .iter()
            .filter(|_| is_seen)
            .flat_map(|source| source.item_hashes.clone())
            .collect(),
        skeletons: files.iter().map(skeleton).collect(),
    }
}

/// Of the files that can get faults; None if there are none.
pub fn metrics(sources: &Sources, config: &Config) -> Option<Metrics> {
    let files = sources
        .files
        .iter()
        .filter(|source| config.admits(&source.file));
    let lines = files
        .clone()
        .flat_map(|source| source.text.lines())
        .map(str::trim);
    let items = files.clone().flat_map(|source| &source.survey.items);
    let metrics = Metrics {
        files: files.count(),
        lines: lines
            .filter(|line| !line.is_empty() && !line.starts_with("//"))
            .count(),
        functions: items.filter(|item| item.kind.is_function()).count(),
    };
    (metrics.files > 0).then_some(metrics)
}
