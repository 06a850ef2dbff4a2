//! What goes to the server is what `seed.toml` says.

use super::{ERRORS, NO_FAULTS};
use crate::support::{Answer, Project, manifest};

/// A unit for each list of requests, all with the same one row.
fn site(units: &[&str]) -> Project {
    let mut settings =
        format!("{ERRORS}[server]\nstart = ['{{bin}}', '{{port}}']\nreset = false\n");
    for (name, requests) in units.iter().enumerate() {
        settings +=
            &format!("[[unit]]\nname = 'u{name}'\ntable = 'rows.csv'\nrequests = [{requests}]\n");
    }
    Project::of(&[
        ("Cargo.toml", &manifest("app", "")),
        ("src/main.rs", include_str!("mirror.rs")),
        ("seed.toml", &settings),
        ("rows.csv", "key,n,on,odd\nadd,18,TRUE,\"é: \"\"\"\n"),
    ])
}

/// Each unit's last request, as the server got it.
fn sent<const N: usize>(units: [&str; N]) -> ([String; N], Answer) {
    let project = site(&units);
    let answer = project.run(NO_FAULTS);
    let run: serde_json::Value =
        serde_json::from_str(&project.read("out/seed-store/run.json")).unwrap();
    project.seed("report out").ok();
    let request = |unit: usize| {
        let output = run["pool"]["tests"][unit]["output"].as_u64().unwrap();
        let content = &run["pool"]["outputs"][output as usize]["content"];
        content.as_str().unwrap().to_owned()
    };
    (std::array::from_fn(request), answer)
}

fn body(request: &str) -> &str {
    request.split_once("\n\n").unwrap().1
}

#[test]
fn json_keeps_its_types_and_names_are_filled_in() {
    let ([table, list, empty, names], answer) = sent([
        "{ path = '/', json = { a = [1, 2.5, ['{n}']], b = { '{key}' = true }, c = '{n as number}', d = '{on as boolean}', e = '{odd as number}' } }",
        "{ path = '/', json = [{}, [], 2024-01-02] }",
        "{ path = '/', json = {} }",
        "{ path = '/', query = { '{odd}' = 1 }, form = { 'a[{key}]' = [1, 2], '{{n}}' = '' }, headers = { 'x-{odd}' = '{odd}' } }",
    ]);
    assert_eq!(
        [&table, &list, &empty, &names].map(|request| body(request)),
        [
            r#"{"a":[1,2.5,["18"]],"b":{"add":true},"c":18,"d":true,"e":"é: \""}"#,
            r#"[{},[],"2024-01-02"]"#,
            "{}",
            "a%5Badd%5D=1&a%5Badd%5D=2&%7Bn%7D="
        ]
    );
    assert!(names.starts_with("POST /?%C3%A9%3A+%22=1 "), "{names}");
    assert!(names.contains("\nx-%c3%a9%3a%20%22: é: \"\n"), "{names}");
    answer.ends(0, "seed.toml:9: `{odd as number}` sends these as strings");
}

#[test]
fn a_header_of_the_users_is_sent_once() {
    let ([request], answer) = sent([
        "{ path = '/page' }, { path = '/', json = {}, headers = { Accept = 'a/b', CONNECTION = 'keep-alive', Content-Length = 9, Content-Type = 'c/d', Cookie = 'b=own', Host = 'shop.test', User-Agent = 'me' } }",
    ]);
    assert_eq!(
        request,
        "POST / HTTP/1.1\naccept: a/b\nconnection: keep-alive\ncontent-length: 2\ncontent-type: c/d\ncookie: a=1, 2; b=own\nhost: shop.test\nuser-agent: me\n\n{}"
    );
    answer.ends(0, "`Content-Length` is ignored");
}

#[test]
fn a_redirect_keeps_the_method_and_body_or_drops_both_with_their_headers() {
    let cases = [
        ("POST", 301, "GET"),
        ("POST", 302, "GET"),
        ("PUT", 301, "PUT"),
        ("PATCH", 302, "PATCH"),
        ("PUT", 303, "GET"),
        ("POST", 307, "POST"),
        ("POST", 308, "POST"),
    ];
    let units = cases.map(|(method, status, _)| {
        format!("{{ method = '{method}', path = '/{status}', form = {{ n = 1 }}, headers = {{ Content-Language = 'de', x = 'y' }} }}")
    });
    let (requests, _) = sent(units.each_ref().map(String::as_str));
    for (request, (.., method)) in requests.iter().zip(cases) {
        assert!(
            request.starts_with(&format!("{method} /moved ")),
            "{request}"
        );
        assert!(request.contains("\nx: y\n"));
        assert_eq!(
            (request.matches("\ncontent-").count(), body(request)),
            if method == "GET" { (0, "") } else { (3, "n=1") }
        );
    }
}

#[test]
fn fields_go_in_the_encoding_of_their_form() {
    let units = [
        "path = '/save', form = { a = 'éц' }, keep_hidden = true",
        "path = '/save', form = { a = 'é' }",
        "path = '/other', form = { a = 'é' }",
        "path = '/other', form = { a = 'é' }, headers = { content-type = 'a/b; charset=latin1' }",
        "path = '/save', json = { a = 'é' }, keep_hidden = true",
    ]
    .map(|keys| format!("{{ path = '/page' }}, {{ {keys} }}"));
    let (requests, _) = sent(units.each_ref().map(String::as_str));
    assert_eq!(
        requests.each_ref().map(|request| body(request)),
        [
            "a=%E9%26%231094%3B&city=K%F6ln",
            "a=%E9",
            "a=%C3%A9",
            "a=%E9",
            r#"{"a":"é","city":"Köln"}"#
        ]
    );
}

#[test]
fn what_cannot_be_sent_as_written_is_refused() {
    for (keys, cause) in [
        ("form = { user.id = 1 }", "`user` holds a table"),
        ("query = { '{kye}' = 1 }", "the placeholder `{kye}`"),
        (
            "json = { a = [{ b = '{kye}' }] }",
            "the placeholder `{kye}`",
        ),
        ("json = { a = nan }", "JSON has no number"),
        ("json = { a = '{n as date}' }", "`date` is not a type"),
        ("json = '{\"a\": 1}'", "`json` is a table or a list"),
        ("headers = { 'a {n}' = 1 }", "`a {n}` cannot be a header's"),
        (
            "headers = { Host = 'a', host = 'b' }",
            "a request has one `Host`",
        ),
    ] {
        site(&[&format!("{{ path = '/', {keys} }}")])
            .seed("list --app app")
            .ends(2, &format!("seed.toml:9: {cause}"));
    }
}
