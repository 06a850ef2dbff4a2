//! Reports and the pages of labs, and the files of their plots and tables.

mod browser;
mod in_browser;
mod latex;

use itertools::{Itertools, iproduct};

use crate::support::{AGES, Project, snapshot};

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

/// A study of two shell subjects, whose outputs are HTML.
fn study(keys: &str) -> Project {
    let script = "\
[ $1 -gt 1 ] && echo '<b>big</b>' # FAULT1 [ $1 -ge 1 ] && echo '<b>big</b>'
[ $1$2$3 = 2y1 ] && echo rare # FAULT2 :
: # FAULT3 true
echo \"<p>$3</p>\" # FAULT4 echo '<p>0</p>'
";
    let settings =
        "[[unit]]\nname = 'a'\nmodel = 'm.pict'\ncommand = ['sh', 'a.sh', '{n}', '{s}', '{b}']";
    let apps = ["registrar", "a-subject-with-a-long-name"];
    let project = Project::of(&[(
        "study.toml",
        &format!(
            "apps = ['./{}', '{}']\ncount = 3\nseeds = 3\n{keys}",
            apps[0], apps[1]
        ),
    )]);
    let files = [
        ("a.sh", script),
        ("seed.toml", settings),
        ("m.pict", "n: 0, 1, 2\ns: x, y\nb: 0, 1"),
    ];
    for (app, (name, text)) in iproduct!(apps, files) {
        project.write(&format!("{app}/{name}"), text);
    }
    project.seed("study app/study.toml --out out").ok();
    project
}

/// Imports 60 tests with every kind of suite, and faults from easy to hard that have long ids.
fn imported() -> Project {
    let faults = 50;
    let reveals = |fault: usize, test: usize| (test * 7 + fault).is_multiple_of(fault + 2);
    let table = |header: String, row: &dyn Fn(usize) -> String| {
        let rows = (0..60).map(|test| format!("t{test},{}", row(test)));
        format!("test,{header}\n{}\n", rows.format("\n"))
    };
    let ids =
        (0..faults).map(|fault| format!("Some_Module::WIDE_{}_{fault}", "name".repeat(fault % 12)));
    let matrix = table(ids.collect_vec().join(","), &|test| {
        (0..faults)
            .map(|fault| u8::from(reveals(fault, test)))
            .join(",")
    });
    let inputs = table("x,y,z".into(), &|test| {
        format!("{},{},{}", test % 3, test % 4, test % 5)
    });
    let outputs = table("output".into(), &|test| {
        format!("<p id={}>{}{}", test % 7, test % 2, "<br>".repeat(test % 3))
    });
    let coverage = table("statement,branch,path".into(), &|test| {
        format!("s{},b{},p{}", test % 9, test % 11, test % 17)
    });
    let tables = [
        ("matrix", &*matrix),
        ("inputs", &inputs),
        ("outputs", &outputs),
        ("coverage", &coverage),
    ];
    let project = Project::of(&tables);
    let flags = tables
        .map(|(flag, _)| format!("--{flag} app/{flag}"))
        .join(" ");
    project
        .seed(&format!("analyze --strength 3 --out out {flags}"))
        .ok();
    project
}

#[test]
fn a_study_is_titled_by_its_file_or_else_by_its_question() {
    let project = study("title = 'Two <scripts>'");
    let page = project.read("out/report.html");
    assert!(page.contains("<h1>Two &lt;scripts&gt;</h1>"));
    // One subject has a built-in subject's name, but not its files.
    assert!(!page.contains("stand-in"));
    assert_eq!(project.summary()["study"], "study");

    let stored = project.read("out/seed-store/study.json");
    project.write(
        "../out/seed-store/study.json",
        &stored.replace("\"title\"", "\"unknown\""),
    );
    project.seed("report out").ok();
    let title = "<h1>Which tests find the most faults in registrar, a-subject-with-a-long-name?";
    assert!(project.read("out/report.html").contains(title));

    project.write("study.toml", "apps = ['registrar']\ntitle = 3");
    project
        .seed("study app/study.toml")
        .ends(2, "study.toml:2: `title` is the heading");
}
