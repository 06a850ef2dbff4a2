//! Finds the faults that leave a constant's value as it was, and so change nothing that a test
//! could see. The compiler works out both values, in every crate of the build.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::catalogue::Located;
use super::sources::Sources;
use crate::domain::edit::{Edit, edited, splice};
use crate::domain::error::Result;
use crate::operators::survey::ItemKind;
use crate::subject::Workdir;

/// The type of a constant for which `==` proves that two values are the same, as it does not for floats.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*:\s*([iu](8|16|32|64|128|size)|bool|char)\s*=").expect("a valid pattern")
});
static ANSWER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"panicked.*seed-(same|other)-(\d+)").expect("a valid pattern"));

/// Returns their ids.
pub fn unchanged(
    workdir: &Workdir,
    sources: &Sources,
    faults: &[Located],
) -> Result<HashSet<String>> {
    let mut comparisons = BTreeMap::<usize, Vec<Edit>>::new();
    for (number, candidate) in faults.iter().enumerate() {
        if let Some((source, comparison)) = comparison(sources, candidate, number) {
            comparisons.entry(source).or_default().push(comparison);
        }
    }
    if comparisons.is_empty() {
        return Ok(HashSet::new());
    }
    let subject = workdir.subject;
    let tree = subject.copy_to(workdir.fresh_folder("constants")?)?;
    for (&at, edits) in &comparisons {
        let source = &sources.files[at];
        subject.write(&tree, &source.file, &edited(&source.text, edits))?;
    }

    let (mut same, mut other) = (HashSet::new(), HashSet::new());
    for compilation in &sources.whole_build {
        let Some(errors) = compilation.check(&tree, workdir.build_limits)? else {
            return Ok(HashSet::new());
        };
        for error in errors {
            let answer = ANSWER.captures(&error.message);
            match answer
                .as_ref()
                .map(|found| (&found[1], found[2].parse::<usize>()))
            {
                Some(("same", Ok(number))) => same.insert(number),
                Some((_, Ok(number))) => other.insert(number),
                _ => return Ok(HashSet::new()),
            };
        }
        if other.len() == comparisons.values().map(Vec::len).sum::<usize>() {
            break;
        }
    }
    let unchanged = same.difference(&other).filter_map(|&at| faults.get(at));
    Ok(unchanged.map(|own| own.fault.id.clone()).collect())
}

/// The source file, and a constant to add to it. That fails to compile, with a message that says
/// whether the original and the faulty value are the same.
fn comparison(sources: &Sources, candidate: &Located, number: usize) -> Option<(usize, Edit)> {
    let proposal = candidate.proposal?;
    let source = &sources.files[proposal.source];
    let item = &source.survey.items[source.survey.sites[proposal.site].item];
    let head = PLAIN
        .captures(&source.text[item.name.end..item.range.end])
        .filter(|_| item.kind == ItemKind::Constant && !item.is_associated)?;
    let (kind, value) = (&head[1], item.name.end + head[0].len()..item.range.end);
    let faulty = splice(&source.text, value.clone(), [&candidate.fault.place().edit]);
    let text = format!(
        "const _: () = {{ let __seed_original: {kind} = {} let __seed_faulty: {kind} = {faulty} \
         if __seed_original == __seed_faulty {{ panic!(\"seed-same-{number}\") }} panic!(\"seed-other-{number}\") }};",
        &source.text[value]
    );
    Some((proposal.source, Edit::insert(item.range.end, text)))
}
