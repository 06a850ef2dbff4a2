//! Chromium, through WebDriver.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::eventually;

pub const DESKTOP: [u32; 2] = [1280, 800];
pub const PHONE: [u32; 2] = [360, 740];

pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    pub fn start() -> Browser {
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

    pub fn value(&self, expression: &str) -> Value {
        self.ask(
            "/execute/sync",
            json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }

    /// The texts of the elements that a reader can see or scroll to.
    pub fn shown(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = format!(
            "{all}.filter(own => own.checkVisibility()).map(own => own.textContent.trim())"
        );
        serde_json::from_value(self.value(&texts)).unwrap()
    }

    /// Loads a file afresh. Its name may end in a fragment.
    pub fn open(&self, file: &Path) {
        for url in [
            "about:blank".to_owned(),
            format!("file://{}", file.display()),
        ] {
            self.ask("/url", json!({ "url": url }));
        }
    }

    /// Clicks the first link that is shown and starts with this text.
    pub fn follow(&self, text: &str) {
        let is_meant = format!(
            "link.checkVisibility() && link.textContent.startsWith({})",
            json!(text)
        );
        self.value(&format!(
            "[...document.links].find(link => {is_meant}).click()"
        ));
    }

    pub fn resize(&self, [width, height]: [u32; 2]) {
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500 });
        self.emulate("setDeviceMetricsOverride", screen);
    }

    pub fn show_as(&self, media: &str, scheme: &str) {
        let features = [json!({ "name": "prefers-color-scheme", "value": scheme })];
        self.emulate(
            "setEmulatedMedia",
            json!({ "media": media, "features": features }),
        );
    }

    /// Whether all of the element is on the screen, once scrolling has settled. Scrolling goes by
    /// whole pixels, so a fraction of one may be cut off.
    pub fn is_in_view(&self, selector: &str) -> bool {
        let script = "const [selector, done] = arguments;
            requestAnimationFrame(() => requestAnimationFrame(() => {
                const box = document.querySelector(selector).getBoundingClientRect();
                done(box.height > 0 && box.top > -1 && box.bottom <= innerHeight);
            }));";
        self.ask(
            "/execute/async",
            json!({ "script": script, "args": [selector] }),
        ) == true
    }

    pub fn printed_pages(&self) -> u64 {
        // WebDriver's own command gives up after ten seconds, which a busy machine can take.
        let request = json!({ "cmd": "Page.printToPDF", "params": {} });
        let pdf = &self.ask("/goog/cdp/execute", request)["data"];
        let count = format!(r"atob({pdf}).match(/\/Type \/Page\b/g).length");
        self.value(&count).as_u64().unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = Browser::agent().delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
