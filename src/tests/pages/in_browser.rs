//! What a reader sees in a real browser.

use std::path::Path;

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::browser::{Browser, DESKTOP, PHONE};
use super::{imported, study};
use crate::support::{AGES, Project, manifest};

/// Words that a reader who knows neither study cannot be expected to understand.
const JARGON: &str = r"\b(ou-[a-z]+|\w-way|pairwise|exhaustive|pool|dominator|suite|subject|frame|unit|opportunit|survived|unreached|relational|consistent|marker|criteri|matrix|holm)";

/// What holds for every page. It is left open, on a desktop.
fn open_and_check(browser: &Browser, page: &Path) {
    browser.resize(PHONE);
    browser.open(page);
    let fits = "[document.documentElement.scrollWidth, document.scripts.length, performance.getEntriesByType('resource').length]";
    assert_eq!(browser.value(fits), json!([PHONE[0], 0, 0]));
    assert!(browser.shown(".about")[0].contains("planted"));
    names_stay_beside_their_figures(browser);
    browser.resize(DESKTOP);
    terms_are_defined(browser);
    links_lead_somewhere(browser, page);
    plots_have_legends_and_hold_their_text(browser);
    for (media, scheme, paper) in [
        ("screen", "dark", "rgb(13, 17, 23)"),
        ("print", "dark", "rgb(255, 255, 255)"),
        ("screen", "light", "rgb(255, 255, 255)"),
    ] {
        browser.show_as(media, scheme);
        let papers =
            "[...document.querySelectorAll('.paper')].map(own => getComputedStyle(own).fill)";
        let colours =
            format!("[...new Set([getComputedStyle(document.body).backgroundColor, ...{papers}])]");
        assert_eq!(browser.value(&colours), json!([paper]));
    }
}

/// With each table scrolled to its end, a row's names and its last figure are both in view.
fn names_stay_beside_their_figures(browser: &Browser) {
    let lost = "[...document.querySelectorAll('.wide')].flatMap(frame => {
        frame.scrollLeft = frame.scrollWidth;
        return [...frame.querySelectorAll('tbody tr')].filter(row => {
            const [names, last] = [row.firstChild, row.lastChild].map(cell => cell.getBoundingClientRect());
            return names.left < 0 || names.right > innerWidth * 0.6 || last.right > innerWidth;
        }).map(row => row.textContent);
    })";
    assert_eq!(browser.value(lost), json!([]));
    let repeated = "[...document.querySelectorAll('tbody')].filter(rows =>
        new Set([...rows.children].map(row => row.firstChild.textContent)).size < rows.children.length).length";
    assert_eq!(browser.value(repeated), 0);
}

fn terms_are_defined(browser: &Browser) {
    let text = browser
        .shown("h1, h2, p, th, dd, figcaption, text")
        .join(" ");
    let text = Regex::new(r"\S+\.(csv|svg|tex|md)")
        .unwrap()
        .replace_all(&text, "")
        .to_lowercase();
    let defined = browser.shown("dt:not(.files dt)");
    for word in Regex::new(JARGON)
        .unwrap()
        .find_iter(&text)
        .map(|found| found.as_str())
        .unique()
    {
        assert!(
            defined
                .iter()
                .any(|name| name.to_lowercase().starts_with(word)),
            "{word} is not in {defined:?}"
        );
    }
}

fn links_lead_somewhere(browser: &Browser, page: &Path) {
    let strings =
        |expression| serde_json::from_value::<Vec<String>>(browser.value(expression)).unwrap();
    let ids = strings("[...document.querySelectorAll('[id]')].map(own => own.id)");
    assert!(ids.iter().all_unique());
    for link in strings("[...document.links].map(link => link.getAttribute('href'))") {
        match link.strip_prefix('#') {
            Some(id) => assert!(ids.iter().any(|own| own == id), "{link}"),
            None => assert!(page.with_file_name(&link).is_file(), "{link}"),
        }
    }
}

/// A plot with more than one kind of mark has each in its legend.
fn plots_have_legends_and_hold_their_text(browser: &Browser) {
    let faults = "[...document.querySelectorAll('.plot')].flatMap(plot => {
        const kinds = inLegend => new Set([...plot.querySelectorAll('circle, rect:not(.paper), .control')]
            .filter(mark => !!mark.closest('.legend') == inLegend).map(mark => `${mark.tagName}.${mark.classList}`));
        const unexplained = kinds(false).size > 1 ? [...kinds(false).difference(kinds(true))] : [];
        const frame = plot.getBoundingClientRect();
        const cut = [...plot.querySelectorAll('text')].filter(text => {
            const box = text.getBoundingClientRect();
            return box.left < frame.left - 1 || box.right > frame.right + 1;
        });
        return [...unexplained, ...cut.map(text => text.textContent)].map(what => `${plot.ariaLabel}: ${what}`);
    })";
    assert_eq!(browser.value(faults), json!([]));
}

/// The share of the lead plot's grid, across and up, that its dots and rings span.
fn range_used(browser: &Browser) -> [f64; 2] {
    let shares = "(plot => [['left', 'right'], ['top', 'bottom']].map(([start, end]) => {
        const span = selector => {
            const boxes = [...plot.querySelectorAll(selector)].map(own => own.getBoundingClientRect());
            return Math.max(...boxes.map(box => box[end])) - Math.min(...boxes.map(box => box[start]));
        };
        return span(':scope > circle') / span('.grid');
    }))(document.querySelector('header .plot'))";
    serde_json::from_value(browser.value(shares)).unwrap()
}

/// A workspace, of which the package `ages` has two files and is judged by its own tests.
fn own_tests() -> Project {
    let far = "// A comment.\n".repeat(40);
    let sums = format!(
        "pub fn sum(a: u8) -> u8 {{ a + 2 }}\n{far}pub fn less(a: u8) -> u8 {{ a - 2 }}\n#[test] fn sums() {{ assert_eq!(sum(5), 7); }}\n"
    );
    let project = Project::of(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['ages']\nresolver = '2'",
        ),
        ("ages/Cargo.toml", &manifest("ages", "")),
        (
            "ages/src/lib.rs",
            &format!("{AGES}#[path = \"some sums.rs\"] pub mod sums;\n"),
        ),
        ("ages/src/some sums.rs", &sums),
    ]);
    project.seed("--app app -p ages --count all").ok();
    project
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn on_a_projects_own_tests_the_undetected_faults_lead_and_each_view_has_an_address() {
    let (project, browser) = (own_tests(), Browser::start());
    let page = |fragment: &str| project.path(&format!("reports/app/report.html{fragment}"));
    let faults = project.table("reports/app/faults.csv");
    let shows_just = |statuses: &str, class: &str| {
        let wanted = faults.iter().filter(|row| {
            statuses.contains(&row["status"]) && (class.is_empty() || row["class"] == class)
        });
        let sorted = |column: &str| {
            wanted
                .clone()
                .map(|row| row[column].clone())
                .sorted()
                .dedup()
                .collect_vec()
        };
        assert!(!sorted("id").is_empty());
        assert_eq!(
            browser
                .shown(".fault > a")
                .into_iter()
                .sorted()
                .collect_vec(),
            sorted("id")
        );
        assert_eq!(
            [browser.shown("summary"), browser.shown(".index a")],
            [sorted("file"), sorted("file")]
        );
        // Each fault has its line of the source, and no line is far from a fault.
        let code = browser.shown(".code").join("\n");
        let numbers = code
            .lines()
            .map(|line| line.split_whitespace().next().unwrap())
            .collect_vec();
        assert!(
            sorted("line").iter().all(|line| numbers.contains(&&**line))
                && !numbers.contains(&"20")
        );
        assert_eq!(
            numbers.contains(&"40"),
            sorted("line").contains(&"42".to_owned())
        );
    };
    open_and_check(&browser, &page(""));
    assert!(
        browser
            .value("document.title")
            .as_str()
            .unwrap()
            .starts_with("ages: ")
    );
    assert!(browser.is_in_view(".index") && browser.is_in_view(".fault:not(.detected)"));
    shows_just("survived unreached", "");

    for (link, fragment, statuses, class) in [
        ("survived", "#status=survived", "survived", ""),
        (
            "relational",
            "#status=survived&class=relational",
            "survived",
            "1",
        ),
        (
            "detected",
            "#status=detected&class=relational",
            "detected",
            "1",
        ),
        (
            "arithmetic",
            "#status=detected&class=arithmetic",
            "detected",
            "3",
        ),
        (
            "unreached",
            "#status=unreached&class=arithmetic",
            "unreached",
            "3",
        ),
        (
            "ages/src/some",
            "#status=unreached&class=arithmetic&file=ages/src/some%20sums.rs",
            "unreached",
            "3",
        ),
    ] {
        browser.follow(link);
        assert_eq!(browser.value("location.hash"), fragment);
        shows_just(statuses, class);
        browser.open(&page(fragment));
        shows_just(statuses, class);
    }
    browser.show_as("print", "light");
    shows_just("unreached", "3");
    browser.show_as("screen", "light");

    for status in ["detected", "unreached"] {
        let id = &faults.iter().rfind(|row| row["status"] == status).unwrap()["id"];
        browser.open(&page(&format!("#{id}")));
        assert!(browser.is_in_view(&format!("#{id}")), "{id}");
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_run_leads_with_a_plot_that_uses_its_range_and_explains_the_rest() {
    let (project, browser) = (imported(), Browser::start());
    open_and_check(&browser, &project.path("out/report.html"));
    assert!(browser.is_in_view("header .plot"));
    let used = range_used(&browser);
    assert!(used.iter().all(|share| *share > 0.8), "{used:?}");
    let text = browser.shown("main").concat();
    for explained in [
        "Spearman's ρ says how",
        "Chao's estimate of",
        "hardest make",
        "Complementarity: does",
        "(APFD)",
    ] {
        assert!(text.contains(explained), "{explained}");
    }

    browser.show_as("screen", "dark");
    browser.open(&project.path("out/plots/found-by-size.svg"));
    let fills = "['.paper', 'text'].map(own => getComputedStyle(document.querySelector(own)).fill)";
    assert_eq!(
        browser.value(fills),
        json!(["rgb(255, 255, 255)", "rgb(28, 33, 40)"])
    );
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_sample_that_cannot_tell_suites_apart_says_so_and_shows_what_each_is_sure_to_find() {
    // Nearly every test reveals each fault, and so any suite finds them all.
    let script = String::from_iter(
        (1..=4).map(|n| format!("echo $1$2 # FAULT{n} [ $1$2$3 = 1x0 ] && echo 1x\n")),
    );
    let project = Project::of(&[
        ("a.sh", &script),
        (
            "seed.toml",
            "[[unit]]\nname = 'a'\nmodel = 'm.pict'\ncommand = ['sh', 'a.sh', '{n}', '{s}', '{b}']",
        ),
        ("m.pict", "n: 1, 2\ns: x, y\nb: 0, 1"),
    ]);
    let printed = project.run("--count 2").stdout.split_whitespace().join(" ");
    let browser = Browser::start();
    open_and_check(&browser, &project.path("out/report.html"));
    let answer = &browser.shown(".answer")[0];
    assert!(answer.contains("cannot tell the suites apart") && !answer.contains("pairwise"));
    assert!(printed.contains(answer), "{printed}");
    assert!(browser.shown(".about")[0].contains("suite below is a way of choosing"));
    assert_eq!(browser.shown(".advice code"), ["seed --count all"]);
    assert_eq!(browser.shown("header .saved")[0], "plots/sure-to-find.svg");
    assert!(
        browser.is_in_view("header .plot")
            && browser
                .shown("header text")
                .contains(&"pairwise (4)".to_owned())
    );
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_study_points_to_its_files_and_prints_without_its_faults() {
    let (project, browser) = (study(""), Browser::start());
    open_and_check(&browser, &project.path("out/report.html"));
    let unlinked =
        r#"figure:not(:has(.plot):has([href$=".svg"]), :has(table):has([href$=".tex"]))"#;
    assert_eq!(browser.shown(unlinked), [""; 0]);
    assert_eq!(browser.shown(".fault > a"), ["3", "3"]);
    browser.show_as("print", "light");
    assert_eq!(browser.shown(".fault"), [""; 0]);
    browser.show_as("screen", "light");
    browser.open(&project.path("out/report.html#registrar/4"));
    assert!(browser.is_in_view(".fault.detected:target"));

    let thakor = |fragment: &str| {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("reports/thakor/report.html{fragment}"))
    };
    open_and_check(&browser, &thakor(""));
    assert!(browser.shown(".about")[0].contains("terpword are stand-ins"));
    assert!(range_used(&browser).iter().all(|share| *share > 0.8));
    for last in [".index li:last-child a", "nav [href='#files']"] {
        let address = format!(
            "[...document.querySelectorAll({})].find(link => link.checkVisibility()).hash",
            json!(last)
        );
        browser.open(&thakor(browser.value(&address).as_str().unwrap()));
        assert!(
            browser.is_in_view(":target ~ .file > summary, h2:target"),
            "{last}"
        );
    }
    browser.show_as("", "light");
    let pages = browser.printed_pages();
    assert!((5..=20).contains(&pages), "{pages}");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_pages_of_a_lab_define_their_terms_and_fit_a_phone() {
    let project = Project::of(&[
        (
            "a.sh",
            "[ $1 = 1 ] && echo one # FAULT1 :\n[ $1 = 2 ] && echo two # FAULT2 :\necho $1 # FAULT3 :\n[ $1 = 3 ] && echo three # FAULT4 :\n",
        ),
        (
            "seed.toml",
            "[[unit]]\nname = 'a'\nmodel = 'm.pict'\ncommand = ['sh', 'a.sh', '{n}']",
        ),
        ("m.pict", "n: 1, 2, 3"),
        (
            "../in/a-student-whose-name-is-much-too-long-for-a-phone.csv",
            "n\n1\n",
        ),
    ]);
    project.seed("lab new --app app --count all --out lab").ok();
    project
        .seed("lab grade lab in --out grades --hint diff")
        .ok();
    let browser = Browser::start();
    for page in [
        "class",
        "feedback/a-student-whose-name-is-much-too-long-for-a-phone",
    ] {
        open_and_check(&browser, &project.path(&format!("grades/{page}.html")));
        assert!(!browser.shown(".fault").is_empty());
    }
}
