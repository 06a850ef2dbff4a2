//! Which outputs each criterion tells apart.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::Criterion;

fn keys(output: &[u8]) -> super::Keys {
    super::keys(output, super::digest(output), &super::Subtypes::default())
}

/// The names of the criteria under which the two outputs are in two classes.
fn told_apart_by(a: impl AsRef<[u8]>, b: impl AsRef<[u8]>) -> String {
    let (a, b) = (keys(a.as_ref()), keys(b.as_ref()));
    let names: Vec<_> = (0..Criterion::ALL.len())
        .filter(|&index| a.digests[index] != b.digests[index])
        .map(|index| Criterion::ALL[index].name())
        .collect();
    names.join(" ")
}

/// Classes the pages of a folder, in the layout of its `expected.tsv`.
fn class_table(folder: &Path) -> String {
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|file| file.ends_with(".html"))
        .collect();
    files.sort();
    let mut classes = Criterion::ALL.map(|_| HashMap::new());
    let mut table = format!("file\t{}\n", Criterion::ALL.map(Criterion::name).join("\t"));
    for file in files {
        table += &file;
        let digests = keys(&fs::read(folder.join(file)).unwrap()).digests;
        for (seen, digest) in classes.iter_mut().zip(digests) {
            let next = seen.len() + 1;
            table += &format!("\t{}", seen.entry(digest).or_insert(next));
        }
        table += "\n";
    }
    table
}

#[test]
fn the_labelled_pages_fall_into_their_expected_classes() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/suites/uniqueness/cases");
    for folder in [cases.join("plain"), cases.join("readings")] {
        let expected = fs::read_to_string(folder.join("expected.tsv")).unwrap();
        assert_eq!(class_table(&folder), expected, "{}", folder.display());
    }
}

#[test]
fn only_the_structural_criteria_are_blind_to_output_without_tags() {
    let (a, b) = (keys(b"1 < 2"), keys(b"<!-- note -->3"));
    assert!(!a.has_tags && !b.has_tags);
    assert!(keys(b"</p>").has_tags);
    for (index, criterion) in Criterion::ALL.into_iter().enumerate() {
        let blind = a.digests[index] == b.digests[index];
        assert_eq!(blind, criterion.is_structural(), "{criterion:?}");
    }
}

#[test]
fn the_doctype_and_the_bodies_of_scripts_and_styles_count_only_for_all() {
    assert_eq!(told_apart_by("\u{feff}<!DOCTYPE html><p>a", "<p>a"), "all");
    assert_eq!(
        told_apart_by("<style><b></style>a", "<style></STYLE>a"),
        "all"
    );
    assert_eq!(
        told_apart_by("<script></b></script>", "<script></script>"),
        "all"
    );
}

#[test]
fn text_resumes_after_a_script_even_a_self_closed_one() {
    for script in ["<script>1</script>", "<script src=a />"] {
        let (a, b) = (format!("{script}a"), format!("{script}b"));
        assert_eq!(told_apart_by(a, b), "all text lasttext");
    }
}

#[test]
fn noscript_holds_markup_but_a_textarea_holds_text() {
    let inside = |tag| told_apart_by(format!("<{tag}><b>"), format!("<{tag}><i>"));
    assert_eq!(inside("noscript"), "all struct hidden subtypes seq");
    assert_eq!(inside("textarea"), "all text lasttext");
}

#[test]
fn a_newline_ends_a_line_only_where_it_would_be_seen() {
    let after = |start| told_apart_by(format!("{start}a\r\nb"), format!("{start}a b"));
    for start in ["", "<pre>", "<textarea>", "<pre><pre></pre>"] {
        assert_eq!(after(start), "all text lasttext", "{start}");
    }
    for start in ["<p>", "<pre></pre>", "</pre>"] {
        assert_eq!(after(start), "all", "{start}");
    }
    assert_eq!(told_apart_by("a\nb<hr>", "a b<hr>"), "all");
}

#[test]
fn blanks_collapse_and_blank_lines_are_dropped() {
    assert_eq!(
        told_apart_by("<p> a\t&#13; b <p>&nbsp;", "<p>a b<p>"),
        "all"
    );
    assert_eq!(told_apart_by("<p>a b", "<p>ab"), "all text lasttext");
}

#[test]
fn the_first_of_two_attributes_of_one_name_holds() {
    assert_eq!(told_apart_by("<a x=1 y x=2>", "<a y='' x=1>"), "all");
}

#[test]
fn an_input_is_hidden_whatever_the_case_of_its_type() {
    let (a, b) = ("<input type=HIDDEN value=1>", "<input type=HIDDEN value=2>");
    assert_eq!(told_apart_by(a, b), "all struct hidden");
}

#[test]
fn moving_a_boundary_between_fields_changes_the_key() {
    assert_eq!(told_apart_by("<a bc=d>", "<a b=cd>"), "all struct");
    let long = "x".repeat(300);
    let (a, b) = (format!("<a {long}=x>"), format!("<a x={long}>"));
    assert_eq!(told_apart_by(a, b), "all struct");
}

#[test]
fn bytes_that_are_not_utf8_stay_distinct() {
    assert_eq!(told_apart_by(b"<p>\xe8", b"<p>\xe9"), "all text lasttext");
}

/// Pieces of markup, few enough that short mixtures often share a key.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "<p>", "</p>", "<P class=a>", "<b>", "<br/>", "<pre>", "</pre>", "<textarea>", "<script>",
    "</script>", "<!--", "-->", "<?", "<input>", "<input name=n>", "<input type=hidden>",
    "<input type=hidden value=1>", "<input type=hidden value=2>", "<input type=hidden value=",
    "<", ">", "\"", "a", "0", " ", "\n", "\r", "\0", "&amp;", "&#", "&nbsp;",
];

fn output() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        9 => select(FRAGMENTS).prop_map(|fragment| fragment.as_bytes().to_vec()),
        1 => vec(any::<u8>(), 0..8),
    ];
    vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn outputs_in_one_class_share_every_coarser_class(outputs in vec(output(), 2..200)) {
        use Criterion::*;
        let digests: Vec<_> = outputs.iter().map(|output| keys(output).digests).collect();
        for chain in [&[All, Struct, Hidden, Subtypes, Seq][..], &[All, Text, LastText]] {
            for &[finer, coarser] in chain.array_windows() {
                let mut coarser_of = HashMap::new();
                for digests in &digests {
                    let (fine, coarse) = (digests[finer as usize], digests[coarser as usize]);
                    let first = *coarser_of.entry(fine).or_insert(coarse);
                    prop_assert_eq!(first, coarse, "{:?} splits a class of {:?}", coarser, finer);
                }
            }
        }
    }
}
