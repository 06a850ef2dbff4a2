//! `--patches`, and coupling.

use super::{cells, diff, script};
use crate::support::{AGES, Project};

#[test]
fn patches_come_from_git_or_diff_and_may_change_several_files() {
    let project = script();
    let padding = ":\n".repeat(9);
    let main = format!(". ./lib.sh\nfirst=1\n{padding}second=2\necho $first $second $third $1\n");
    let files = [("u.sh", &*main), ("lib.sh", "third=3\n")];
    files
        .iter()
        .for_each(|(name, text)| project.write(name, text));
    for words in ["init", "add .", "commit -m first"] {
        project.git(words);
    }
    project.write("u.sh", &main.replace("=1", "=0").replace("=2", "=0"));
    project.write("lib.sh", "third=0\n");
    let whole = project.git("diff");
    project.write("../bugs/plain.diff", &whole);
    project.git("commit -am second");
    project.write(
        "../bugs/mail.patch",
        &project.git("format-patch -1 --stdout"),
    );
    project.git("reset --hard HEAD^");
    let same = "--- lib.sh.orig\t2024-01-01 10:00:00\n+++ lib.sh\t2024-01-01 10:00:01\n@@ -1 +1,2 @@\n third=3\n+unused=1\n";
    project.write("../bugs/same.diff", same);
    project.write(
        "../bugs/stale.diff",
        &diff("lib.sh", 1, "third=4", "third=5"),
    );
    project.write("../bugs/README", "Not a patch.");

    (project.run("--patches bugs").ends(
        0,
        "patch stale does not apply, and is not scored: its hunk for lib.sh:1",
    ))
    .prints("Patches that do not apply, and are not scored: stale.");
    assert_eq!(
        project.faults("id status patch"),
        [
            "mail detected yes",
            "plain detected yes",
            "same survived yes"
        ]
    );
    assert_eq!(project.summary()["not_applied"][0]["id"], "stale");
    assert_eq!(
        project.read("out/classes.csv").lines().last(),
        Some(",patch,3,3.0000,3,2")
    );
    project.git("apply ../out/diffs/mail.diff");
    assert_eq!(project.git("diff"), whole);
    project.git("checkout .");

    // The same name, and another fault.
    project.write("../bugs/same.diff", &same.replace("unused", "third"));
    project.run("--patches bugs");
    assert_eq!(project.faults("id status")[2], "same detected");
    let matrix = project.read("out/matrix.csv");
    for number in 1..=2 {
        project
            .seed(&format!(
                "--app app --patches bugs --out parts --shard {number}/2"
            ))
            .ok();
    }
    project.seed("merge parts --out merged").ok();
    assert_eq!(project.read("merged/matrix.csv"), matrix);
}

#[test]
fn a_folder_that_gives_no_fault_is_refused() {
    let project = script();
    let refusal = |flags: &str, cause| {
        project
            .seed(&format!("--app app --patches {flags}"))
            .ends(2, cause)
    };
    refusal("app", "holds no file that ends in .diff");
    refusal("app/u.sh", "is a file");
    project.write("../bugs/a.diff", &diff("../outside.sh", 1, "a", "b"));
    project.write("../outside.sh", "a\n");
    refusal(
        "bugs",
        "no patch applies to app.\na: the subject has no text file",
    );
    for (file, cause) in [
        ("tests/data/expected.txt", "it changes a test in"),
        ("Makefile", "does not read again"),
    ] {
        project.write(file, "a\n");
        project.write("../bugs/a.diff", &diff(file, 1, "a", "b"));
        refusal("bugs", cause);
    }
    refusal("bugs --faults errors", "goes alone");
    project.write("../bugs/a.patch", "");
    refusal("bugs", "faults of one id");
}

#[test]
fn beside_generated_faults_each_patch_has_its_coupling() {
    let project = Project::library(AGES, &[]);
    let lines = Vec::from_iter(AGES.lines());
    let patch = |name: &str, line: usize, old, new| {
        let text = diff(
            "src/lib.rs",
            line + 1,
            lines[line],
            &lines[line].replace(old, new),
        );
        project.write(&format!("../bugs/{name}.diff"), &text);
    };
    patch("late", 0, "18", "19");
    patch("old", 0, "18", "18 && age < 30");
    patch("unseen", 1, "< 3", "< 4");
    patch("broken", 0, "18", "none");
    patch("cheat", 4, "18", "1");
    project.run("--count 2 --classes relational");
    let drawn = project.faults("id");
    project.run("--count 2 --classes relational --patches bugs --faults generated");
    assert_eq!(project.faults("id")[..2], drawn);

    (project.run("--count all --classes relational --patches bugs --faults generated"))
        .ends(0, "fault broken does not build, and is not scored")
        .ends(0, "it changes a test in src/lib.rs")
        .prints("Coupling: 1 of the 2 detected faults");
    // `>` fails just the two tests of 18, as `late` does. No generated fault fails only that of 40.
    let coupling = project.table("out/coupling.csv");
    assert_eq!(
        cells(&coupling, ("name", "relational"), "patch generated coupled"),
        ["late 7 1", "old 7 0", "unseen 7 0"]
    );
    assert_eq!(project.summary()["seeded"], 10);
    project
        .seed("show out late")
        .ok()
        .prints("late: a patch at src/lib.rs:1, detected");

    patch("late", 0, "18", "18 + 0");
    project.run("--count all --classes relational --patches bugs --faults generated");
    assert_eq!(project.faults("id status")[7], "late survived");
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn a_patch_to_a_java_resource_is_not_scored() {
    let (project, file) = (
        crate::java::folder("", ""),
        "src/main/resources/a.properties",
    );
    project.write(file, "n=1\n");
    project.write("../bugs/a.diff", &diff(file, 1, "n=1", "n=2"));
    (project.seed("--app app --patches bugs")).ends(2, "does not read again");
}
