use std::fs;

use super::*;
use crate::operators::survey::Cfg;
use crate::suites::model::testing::model;
use itertools::Itertools;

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
        ("pub fn f<F: Fn(u8)>(g: F) -> u8 {}", "the bounds of `F`"),
        (
            "pub fn f<const N: usize>(n: u8) -> u8 {}",
            "generic constant",
        ),
        (
            "pub fn f<T>(a: &T) -> u8 where for<'a> &'a T: IntoIterator {}",
            "the bounds of `T`",
        ),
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

#[test]
fn every_literal_is_drafted_however_the_code_compares_it() {
    let days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "a\t"];
    let [cases, list] =
        [" | ", ", "].map(|between| days.map(|day| format!("{day:?}")).join(between));
    for body in [
        format!("match s {{ {cases} if true => 1, _ => 0 }}"),
        format!("match (1, s.trim()) {{ (_, day @ ({cases})) => 1, _ => 0 }}"),
        format!("assert!(matches!(s, {cases} if true,)); 1"),
        format!("if let Some({cases}) = s.get(..3) {{ 1 }} else {{ 0 }}"),
        format!("const DAYS: &[&str] = &[{list}]; DAYS.contains(&s)"),
    ] {
        let found = values(&format!("pub fn f(s: &str) -> u8 {{ {body} }}"));
        assert_eq!(found[6..], days, "{body}");
    }
    let arms = (1..=9).map(|n| format!("{n}0 => 1,")).join("");
    let found = values(&format!("pub fn f(n: u8) -> u8 {{ match n {{ {arms} }} }}"));
    assert_eq!(found.len(), 4 + 9 * 3);
}

#[test]
fn literals_that_are_left_out_are_named_in_the_model() {
    let many = (0..=256).map(|n| format!("\"w{n}\"")).join(" | ");
    let source = format!(
        r#"pub fn f(s: &str) -> bool {{ s == "\n" || s.len() > 5000 || matches!(s, {many}) }}"#
    );
    let model = draft(&source).unwrap().model("f");
    assert!(
        model.contains(r#"compares with it: "\n", a length of 5000, "w256""#),
        "{model}"
    );
    assert_eq!(values(&source).len(), 6 + 256);
}

#[test]
fn a_traits_methods_are_known_through_the_type_and_the_trait() {
    let source = "pub trait Shape { fn area(&self) {} fn side(&self) {} } trait Hidden { fn h() {} }
        pub struct S; impl Shape for S { fn side(&self) {} } impl Hidden for S {} impl S { pub fn area() {} }
        impl Shape for u8 {} impl Drop for S { fn drop(&mut self) {} }";
    let api = api(&[("lib.rs", source)]);
    let named = |name| {
        api.functions
            .iter()
            .filter(|function| function.is_named(name))
            .map(|function| &function.path)
            .join(" ")
    };
    assert_eq!(api.functions.len(), 5);
    assert_eq!(named("S::area"), "app::S::area");
    assert_eq!(named("Shape::area"), "app::S::Shape::area app::u8::area");
}
