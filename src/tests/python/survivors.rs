//! The opt-in classes, proofs and suggested tests.

use itertools::Itertools;

use crate::suggest::closes_every_gap;
use crate::support::Project;

#[test]
#[ignore = "needs pytest"]
fn suggested_tests_build_objects_and_expect_exceptions() {
    let source = "\
class Till:
    def __init__(self, limit: int):
        self.limit = limit

    def add(self, price: int) -> int:
        if price > self.limit:
            raise ValueError(price)
        return -price
";
    let project = Project::of(&[
        ("till.py", source),
        (
            "test_till.py",
            "import till\n\ndef test_runs():\n    till.Till(5)\n",
        ),
    ]);
    closes_every_gap(
        &project,
        "--count all --first-kill --classes all",
        "test_suggested.py",
    );
    assert!(
        project
            .read("app/test_suggested.py")
            .contains("till1 = till.Till(")
    );
}

#[test]
#[ignore = "needs pytest"]
fn only_what_holds_for_any_type_is_proved_and_both_engines_agree_on_the_opt_in_classes() {
    let source = "\
def f(items):
    unread = 1
    total = 2 + 2
    for item in items[1:]:
        if not item:
            items.append(item * 1)
            continue
    return total

def e(c):
    f(None) if c else f([])

def g():
    seen = 1
    return locals()

def h(table):
    limit = 5
    return table.query('a > @limit')
";
    let project = Project::of(&[
        ("m.py", source),
        (
            "test_m.py",
            "import m\n\ndef test_f():\n    assert m.f([0, 0, 1]) == 4\n    m.e(False)\n",
        ),
    ]);
    project.run_both("--count all --classes 13,14,15,16");
    assert!(
        project
            .faults("function class status")
            .contains(&"e 14 survived".to_owned())
    );
    project.run("--count all --classes all --first-kill --audit-proofs all");
    let proved = project
        .faults("equivalent line replacement")
        .into_iter()
        .filter(|own| own.starts_with("yes"));
    assert_eq!(
        proved.sorted().join(", ").replace("yes ", ""),
        "2 0, 2 2, 3 2 * 2, 7 pass"
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_write_that_no_name_gives_away_is_stopped() {
    let project = Project::of(&[(
        "test_m.py",
        "import m\n\ndef test_runs():\n    assert m.save\n",
    )]);
    let source =
        "import builtins\n\ndef save():\n    vars(builtins)['open'](PATH, 'w')\n    return 1\n";
    project.write(
        "m.py",
        &source.replace("PATH", &format!("{:?}", project.path("written"))),
    );
    project.run("--count all --first-kill --classes integer");
    project
        .seed("suggest out --time 2s")
        .ends(0, "No test was found");
    assert!(!project.path("written").exists());
    project
        .seed("suggest out --time 5m --allow save")
        .ends(0, "Wrote 1 test");
}
