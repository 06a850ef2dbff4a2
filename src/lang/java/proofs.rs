//! Proves faults equivalent, by two rules that javac itself can check.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tree_sitter::Node;

use super::build::Build;
use super::files::ending_in;
use super::structure::{parse, subtree};
use crate::domain::edit::{Edit, edited};
use crate::domain::error::{At, Result};
use crate::domain::fault::{Class, Fault};

type Classes = BTreeMap<PathBuf, Vec<u8>>;

pub fn equivalent(build: &Build, faults: &[&Fault]) -> Result<HashSet<String>> {
    let (mut proved, mut known) = (HashSet::new(), HashMap::new());
    let mut compiled = |file, edit: Option<&Edit>| {
        let key = (
            file,
            edit.map(|own| (own.range.clone(), own.replacement.clone())),
        );
        if !known.contains_key(&key) {
            known.insert(key.clone(), hash_of_classes(build, file, edit)?);
        }
        Ok::<_, crate::domain::error::Error>(known[&key])
    };
    let mut trees = HashMap::new();
    for fault in faults {
        let (place, edit) = (fault.place(), &fault.place().edit);
        let Some(file) = build
            .sources
            .position(&place.file)
            .filter(|_| fault.class.is_some())
        else {
            continue;
        };
        let text = &build.sources.files[file].as_read;
        let root = trees.entry(file).or_insert_with(|| parse(text)).root_node();
        let Some(node) = root.descendant_for_byte_range(edit.range.start, edit.range.end) else {
            continue;
        };
        // Only constants are folded, and only jumps are merged.
        let may_fold = !place.original.contains(char::is_lowercase)
            && fault.class != Some(Class::STRING)
            && !node.kind().ends_with("literal");
        let is_equivalent = match initialiser(node) {
            // javac refuses to read a local that may be unset, so a value that it can do without is never read.
            Some(range) => compiled(file, Some(&Edit::new(range, "")))?.is_some(),
            None if may_fold || node.kind() == "continue_statement" => {
                let original = compiled(file, None)?;
                original.is_some() && original == compiled(file, Some(edit))?
            }
            None => false,
        };
        proved.extend(is_equivalent.then(|| fault.id.clone()));
    }
    Ok(proved)
}

/// The ` = …` of a local whose first value is this literal, perhaps with a sign.
fn initialiser(node: Node) -> Option<Range<usize>> {
    let is_plain = |own: Node| {
        [
            "unary_expression",
            "true",
            "false",
            "string_fragment",
            "escape_sequence",
        ]
        .contains(&own.kind())
            || own.kind().ends_with("literal")
    };
    let value = std::iter::successors(Some(node), Node::parent)
        .take_while(|&own| is_plain(own))
        .last()?;
    let declarator = value
        .parent()
        .filter(|own| own.kind() == "variable_declarator")?;
    (declarator.parent()?.kind() == "local_variable_declaration" && subtree(value).all(is_plain))
        .then_some(declarator.child_by_field_name("name")?.end_byte()..value.end_byte())
}

/// None if the file does not compile with the edit.
fn hash_of_classes(
    build: &Build,
    file: usize,
    edit: Option<&Edit>,
) -> Result<Option<blake3::Hash>> {
    let (folder, mut settings) = (
        build.workdir.fresh_folder("proofs")?,
        build.settings(build.files[file].set),
    );
    settings.flags.retain(|flag| !flag.starts_with("-g"));
    settings.flags.push("-g:none".into());
    let job = build.job(
        file,
        &edited(&build.sources.files[file].text, edit),
        folder.clone(),
    )?;
    if !build.compiler.compile(&settings, &[job])?.is_empty() {
        return Ok(None);
    }
    let mut hasher = blake3::Hasher::new();
    for class in classes_in(&folder)?.values() {
        hasher.update(class);
    }
    Ok(Some(hasher.finalize()))
}

fn classes_in(folder: &Path) -> Result<Classes> {
    let read = |path: PathBuf| Ok((path.clone(), fs::read(&path).at(&path)?));
    ending_in("class", folder, usize::MAX).map(read).collect()
}
