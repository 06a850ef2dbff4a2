use std::fs;

use super::*;
use crate::operators::survey::Cfg;
use crate::suites::model::testing::model;

fn api(files: &[(&str, &str)]) -> Api {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Api::read("app", &folder.path().join("lib.rs"), &Cfg::default()).unwrap()
}

fn draft(source: &str) -> Result<Draft, String> {
    let api = api(&[("lib.rs", source)]);
    Draft::of(&api.functions[0], &api)
}

/// The first parameter's values, as they are read back from the drafted model.
fn values(source: &str) -> Vec<String> {
    let frames = model(&draft(source).unwrap().model("f")).frames(Vec::new());
    frames.parameters[0].values.clone()
}

#[test]
fn functions_are_known_by_their_shortest_public_paths() {
    let api = api(&[
        (
            "lib.rs",
            "mod hidden; pub mod open; pub use hidden::{deep::*, inner as outer}; pub use open::Point; #[cfg(windows)] pub fn absent() {}",
        ),
        (
            "hidden.rs",
            "pub mod deep; pub fn inner() {} pub fn unseen() {}",
        ),
        (
            "hidden/deep.rs",
            "pub use crate::*; pub fn globbed() {} pub(crate) fn private() {}",
        ),
        (
            "open/mod.rs",
            "pub fn plain() {} pub struct Point; impl Point { pub fn new() {} fn own() {} }",
        ),
    ]);
    let paths = api
        .functions
        .iter()
        .map(|function| &function.path)
        .sorted()
        .join(" ");
    assert_eq!(
        paths,
        "app::Point::new app::globbed app::open::plain app::outer"
    );
}

#[test]
fn integers_get_their_ends_and_both_sides_of_each_comparison() {
    let source = "const ADULT: u8 = 18; pub fn f(age: u8, n: u8) -> bool { age >= ADULT && n > 70 && 255 != age }";
    assert_eq!(values(source).join(" "), "0 1 2 17 18 19 254 255");
    let source = "pub fn f(n: i8) -> u8 { match n { -9..=-8 => 1, _ => 0 } }";
    assert_eq!(values(source).join(" "), "-10 -9 -8 -7 -1 0 1 2 -128 127");
}

#[test]
fn texts_and_lengths_from_the_code_survive_the_model() {
    let found = values(r#"pub fn f(s: &str) -> bool { s == "a\\\"] #b" || s.len() > 4 }"#);
    for wanted in ["", "aaa", "aaaaa", r#"a\"] #b"#] {
        assert!(found.contains(&wanted.to_owned()), "{wanted} in {found:?}");
    }
}

#[test]
fn a_function_that_cannot_be_drafted_says_why() {
    for (source, cause) in [
        ("pub fn f(file: File) -> u8 {}", "`file`, of type `File`"),
        ("pub fn f(n: u8) {}", "returns nothing"),
        ("pub fn f() -> u8 {}", "takes no values"),
        (
            "pub struct S; pub fn f(n: u8) -> Option<S> {}",
            "`S`, is not `Debug`",
        ),
        (
            "type A = B; type B = A; pub fn f(a: A) -> u8 {}",
            "of type `A`",
        ),
    ] {
        assert!(draft(source).err().unwrap().contains(cause), "{source}");
    }
}

#[test]
fn types_of_one_name_keep_their_own_functions() {
    let source = "pub struct T; impl T { pub fn a() {} } pub mod bytes { pub struct T; impl T { pub fn b() {} } }";
    let api = api(&[("lib.rs", source)]);
    let paths = api.functions.iter().map(|function| &function.path);
    assert_eq!(paths.sorted().join(" "), "app::T::a app::bytes::T::b");
}
