//! Web units, real errors and unstable pages.

// Here only so that they are formatted and linted.
#[allow(dead_code)]
mod mirror;
#[allow(dead_code)]
mod server;
mod wire;

use crate::support::{Answer, Project, manifest};

fn site(reset: &str, requests: &str, rows: &str, rest: &str) -> Project {
    let settings = format!(
        "[server]\nstart = ['{{bin}}', '{{port}}']\n{reset}\n[[unit]]\nname = 'page'\ntable = 'rows.csv'\nrequests = [{requests}]\n{rest}"
    );
    Project::of(&[
        ("Cargo.toml", &manifest("app", "")),
        ("src/main.rs", include_str!("server.rs")),
        ("seed.toml", &settings),
        ("rows.csv", rows),
    ])
}

/// The original's distinct outputs, each after how it ended.
fn outputs(project: &Project) -> Vec<String> {
    let run: serde_json::Value =
        serde_json::from_str(&project.read("out/seed-store/run.json")).unwrap();
    let shown = |output: &serde_json::Value| {
        format!(
            "{}|{}",
            output["ending"].as_str().unwrap(),
            output["content"].as_str().unwrap()
        )
    };
    run["pool"]["outputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(shown)
        .collect()
}

const NO_FAULTS: &str = "--faults errors --no-coverage";
const ERRORS: &str = "[output]\nerrors = ['php', 'sql']\n";

#[test]
fn faults_that_kill_or_hang_the_server_are_detected_by_just_the_tests_that_meet_them() {
    for reset in ["", "reset = { path = '/home' }"] {
        let project = site(
            reset,
            "{ path = '/fee', query = { age = '{age}' } }",
            "age\n70\n5\n18\n80\n",
            "",
        );
        project.run_both("--count all --function fee --classes condition");
        assert_eq!(
            project.faults("line how revealing_tests"),
            ["9 crash 2", "12 crash 4", "15 output 4"]
        );
        project.write(
            "src/main.rs",
            &include_str!("server.rs").replace("left -= 10;", "left -= 10; /*FAULT1 */"),
        );
        project.run("--count all");
        assert_eq!(
            project.read("out/matrix.csv"),
            "test,1\npage-1,1\npage-2,0\npage-3,0\npage-4,1\n"
        );
        assert_eq!(project.faults("how"), ["hang"]);
        assert!(!project.has_processes());
    }
}

#[test]
fn a_test_has_its_own_cookies_and_its_values_stay_data() {
    let requests = "{ path = '/{first}', form = { user = '{name}' } },
        { path = '/echo/{name}', query = { q = '{name}' }, form = { a = 1 }, headers = { x-name = '{name}' }, keep_hidden = true }";
    let project = site(
        "reset = false",
        requests,
        "first,name\nlogin,\"a&b /\r\nEvil: 1\"\nhome,x\n",
        ERRORS,
    );
    let mut command = project.command(&format!("--app app --out out {NO_FAULTS}"));
    Answer::of(
        command
            .env("http_proxy", "http://127.0.0.1:1")
            .env("ALL_PROXY", "http://127.0.0.1:1"),
    )
    .ok();
    let echoed = outputs(&project);
    let encoded = "status 404|/echo/a%26b%20%2F%0AEvil%3A%201?q=a%26b+%2F%0AEvil%3A+1 a=1&t=a+b a&b /%0AEvil: 1 ";
    let lines = |echo: &String| echo.rsplit(' ').next().unwrap().parse::<u32>().unwrap();
    assert!(echoed[0].starts_with(encoded), "{echoed:?}");
    // The cookie is the one header more.
    assert_eq!(lines(&echoed[0]), lines(&echoed[1]) + 1);

    let project = site(
        "reset = false",
        "{ path = '/{to}', form = { user = 'u' } }",
        "to\nlogin\nhome\naway\n",
        ERRORS,
    );
    project.run(NO_FAULTS);
    let home = |cookie| {
        format!("|<a href=//127.0.0.1:PORT>{cookie}</a><input type=hidden name=t value='a b'>")
    };
    assert_eq!(
        outputs(&project),
        [home("user=u"), home(""), "status 302|gone".into()]
    );
}

#[test]
fn a_reset_that_leaves_state_behind_gives_way_to_restarts() {
    let project = site(
        "reset = ['true']",
        "{ path = '/visits?{n}' }",
        "n\n1\n2\n3\n4\n",
        ERRORS,
    );
    project.run(NO_FAULTS).ends(0, "started anew for each test");
    assert_eq!(outputs(&project), ["|1"]);
}

#[test]
fn a_clock_is_found_on_the_baseline_and_its_suggested_mask_cures_it() {
    let project = site("", "{ path = '/clock?{n}' }", "n\n1\n2\n", "");
    let refusal = project.seed("--app app").ends(3, "- <p>at 1").stderr;
    project.write(
        "seed.toml",
        &(project.read("app/seed.toml") + &refusal[refusal.find("[output]").unwrap()..]),
    );
    project.run("--function fee --count 1");
    assert_eq!(
        (
            project.table("out/suites/ou-all.csv").len(),
            project.faults("status")
        ),
        (1, vec!["unreached".into()])
    );
}

#[test]
fn real_errors_come_from_pages_and_logs_one_for_each_kind_and_place() {
    let project = site(
        "reset = false",
        "{ path = '/broken', query = { n = '{n}' } }",
        "n\n2\n1\n3\n",
        &format!("{ERRORS}logs = ['*.log']"),
    );
    project
        .run("--faults errors")
        .prints("3 faults, 3 tests")
        .prints("branch");
    assert_eq!(
        project.faults("file line original revealing_tests"),
        [
            "(page)  SQLSTATE[23000] 2",
            "a.php 3 Warning 1",
            "b.php 4 Notice 2"
        ]
    );
    project
        .seed("show out a.php:3")
        .ok()
        .prints("Warning:  Oh in a.php on line 3")
        .prints("n=\"1\" reveals it");
}

#[test]
fn a_server_that_does_not_start_shows_what_it_printed() {
    let unit = "[[unit]]\nname = 'u'\ntable = 'rows.csv'\nrequests = [{ path = '/' }]\n";
    let project = Project::of(&[("rows.csv", "n\n1\n")]);
    let refusal = |server: &str, code, words| {
        project.write("seed.toml", &format!("{ERRORS}{server}\n{unit}"));
        project.seed("--app app --faults errors").ends(code, words);
    };
    refusal(
        "[server]\nstart = ['sh', '-c', 'echo no database >&2', '{port}']",
        3,
        "exits before it listens. It printed:\nno database",
    );
    refusal(
        "[server]\nstart = ['sh']",
        2,
        "seed.toml:4: `start` must name `{port}`",
    );
    refusal("", 2, "`requests` need a server");
}

/// Fault 1 changes the page that the login leads to, and fault 2 the fee of an adult.
fn site_with_login(login: &str) -> Project {
    let requests = format!(
        "{{ path = '/login', form = {{ user = 'u' }}{login} }},
        {{ path = '/echo', form = {{ a = '{{age}}' }}, keep_hidden = true }},
        {{ path = '/fee', query = {{ age = '{{age}}' }} }}"
    );
    let project = site("reset = false", &requests, "age\n5\n18\n", "");
    let marked = include_str!("server.rs")
        .replace(
            "header(\"cookie: \")\n",
            "header(\"cookie: \") /*FAULT1 1 */\n",
        )
        .replace("else { 5 }\n", "else { 5 } /*FAULT2 5 */\n");
    project.write("src/main.rs", &marked);
    project
}

#[test]
fn a_request_that_is_not_observed_reveals_nothing_but_still_leaves_its_form() {
    let project = site_with_login(", observe = false");
    project.run("--no-coverage");
    assert_eq!(project.faults("id revealing_tests"), ["2 1", "1 0"]);
    let exported = project.seed("export out --suite exhaustive").ok();
    assert!(
        !exported
            .prints("/echo a=5&t=a+b")
            .stdout
            .contains("user=u</a>")
    );

    let project = site("", "{ path = '/', observe = false }", "n\n1\n", "");
    project
        .seed("--app app")
        .ends(2, "the last request is what a test is judged by");
}

#[test]
#[ignore = "needs pytest"]
fn an_exported_web_suite_fails_on_just_the_faults_that_it_found() {
    for (login, first) in [("", "2 failed"), (", observe = false", "2 passed")] {
        let project = site_with_login(login);
        project.run("--no-coverage");
        let exported = project
            .seed("export out --suite exhaustive")
            .ends(0, "SEED_BIN");
        project.write("../test_web.py", &exported.stdout);
        for (fault, result) in [("", "2 passed"), ("1", first), ("2", "1 failed, 1 passed")] {
            if !fault.is_empty() {
                project.seed(&format!("apply {fault} --app app")).ok();
            }
            let tool = |words: &[&str]| {
                let mut command = std::process::Command::new(words[0]);
                command.args(&words[1..]).current_dir(project.path(""));
                Answer::of(command.env("SEED_BIN", project.path("server")))
            };
            tool(&["rustc", "--edition=2021", "app/src/main.rs", "-o", "server"]).ok();
            tool(&["python3", "-m", "pytest", "-q", "test_web.py"]).prints(result);
            project.seed("revert --app app");
        }
    }
}
