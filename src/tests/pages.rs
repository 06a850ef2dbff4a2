//! `report.html`, as text and in a browser.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{AGES, Project, eventually, snapshot};

const HOSTILE: &str = "</pre><script>document.title='run'</script>";

fn judged() -> Project {
    let settings = "[[unit]]\nname = '<u>'\ntable = 'rows.csv'\ncall = '(app::is_adult({<b>age}), app::is_small(1), app::text({word}))'";
    let source = format!(
        "{AGES}pub fn text(word: &str) -> &str {{ if word.is_empty() {{ \"{HOSTILE}\" }} else {{ word }} }}"
    );
    let rows = format!("<b>age,word\n17,\n18,=1+1\n40,{HOSTILE}\n");
    let project = Project::library(&source, &[("seed.toml", settings), ("rows.csv", &rows)]);
    project.run("--count all");
    project
}

#[test]
fn source_and_values_stay_text_and_every_plot_is_an_svg_file() {
    let project = judged();
    let page = project.read("out/report.html");
    assert!(page.contains("&lt;script&gt;") && page.contains("&lt;b&gt;age"));
    assert!(!page.contains("<script") && !page.contains("<b>age") && !page.contains("<u>"));
    assert!(project.read("out/tests.csv").contains(",'=1+1"));
    let plots = snapshot(&project.path("out/plots"));
    assert_eq!(plots.len(), page.matches("<svg").count());
    for name in plots.keys() {
        let svg = project.read(&format!("out/plots/{}", name.display()));
        assert!(
            roxmltree::Document::parse(&svg).is_ok()
                && !svg.contains("NaN")
                && !svg.contains("inf"),
            "{svg}"
        );
    }
    assert!(
        project
            .read("out/tables/suites.tex")
            .contains("\npairwise & 3 & 0.0\\% &")
    );
}

/// Chromium, through WebDriver.
struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    fn start() -> Browser {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let driver = Command::new("chromedriver")
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let mut browser = Browser {
            driver,
            session: format!("http://127.0.0.1:{port}/session"),
        };
        eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ];
        flags.extend(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        );
        let started = browser.ask("", json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags } } } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser
    }

    fn agent() -> ureq::Agent {
        ureq::Agent::config_builder()
            .proxy(None)
            .build()
            .new_agent()
    }

    fn ask(&self, path: &str, request: Value) -> Value {
        let mut answer = Browser::agent()
            .post(format!("{}{path}", self.session))
            .send(request.to_string())
            .unwrap();
        serde_json::from_reader::<_, Value>(answer.body_mut().as_reader()).unwrap()["value"].take()
    }

    fn emulate(&self, command: &str, parameters: Value) {
        self.ask(
            "/goog/cdp/execute",
            json!({ "cmd": format!("Emulation.{command}"), "params": parameters }),
        );
    }

    fn value(&self, expression: &str) -> Value {
        self.ask(
            "/execute/sync",
            json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = Browser::agent().delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn in_a_browser_the_page_filters_fits_a_phone_and_follows_the_colour_scheme() {
    let (project, browser) = (judged(), Browser::start());
    browser.emulate(
        "setDeviceMetricsOverride",
        json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true }),
    );
    browser.ask(
        "/url",
        json!({ "url": format!("file://{}", project.path("out/report.html").display()) }),
    );
    assert_eq!(browser.value("[document.title, document.documentElement.scrollWidth, performance.getEntriesByType('resource').length]"), json!(["app", 360, 0]));

    let faults = project.faults("class status");
    for (label, class, status) in [
        ("class-all", "", ""),
        ("status-survived", "", "survived"),
        ("class-relational", "1 ", "survived"),
        ("status-all", "1 ", ""),
    ] {
        browser.value(&format!("document.querySelector('[for={label}]').click()"));
        let shown = browser.value("[...document.querySelectorAll('.fault')].filter(fault => fault.checkVisibility()).length");
        assert_eq!(
            shown,
            faults
                .iter()
                .filter(|fault| fault.starts_with(class) && fault.ends_with(status))
                .count()
        );
    }

    for (media, scheme, paper) in [
        ("screen", "light", "255, 255, 255"),
        ("screen", "dark", "13, 17, 23"),
        ("print", "dark", "255, 255, 255"),
    ] {
        browser.emulate("setEmulatedMedia", json!({ "media": media, "features": [{ "name": "prefers-color-scheme", "value": scheme }] }));
        let colours = browser.value("[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.querySelector('.paper')).fill]");
        assert_eq!(
            colours,
            json!([format!("rgb({paper})"), format!("rgb({paper})")])
        );
    }
}
