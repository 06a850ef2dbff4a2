//! `--in-diff` under git's settings, and with diffs as they are saved, mailed and edited.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Answer, Project};

/// A line for each number, with a marker of that number.
fn marked(numbers: impl IntoIterator<Item = u32>) -> String {
    let line = |n| format!("x = {n} # FAULT{n} x = 0\n");
    numbers.into_iter().map(line).collect()
}

fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::of(&[&[("seed.toml", "test = ['true']")], files].concat());
    project.git("init -b main");
    commit(&project, "");
    project.git("tag start");
    project
}

/// `place` is empty, or `-C FOLDER`.
fn commit(project: &Project, place: &str) {
    project.git(&format!("{place} add -A"));
    project.git(&format!("{place} commit -m change"));
}

fn list(project: &Project, typed: &str) -> Answer {
    project.seed(&format!(
        "list --app app --count all --format csv --in-diff {typed}"
    ))
}

fn ids(answer: Answer) -> Vec<u32> {
    let plan = answer.ok().stdout;
    let id = |row: &str| row.split(',').next().unwrap().parse().unwrap();
    let mut ids = Vec::from_iter(plan.lines().skip(1).map(id));
    ids.sort();
    ids
}

fn saved(project: &Project, diff: impl AsRef<[u8]>) -> Answer {
    fs::write(project.path("saved.diff"), diff).unwrap();
    list(project, "saved.diff")
}

#[test]
fn no_setting_of_gits_changes_the_lines() {
    let odd = "src/é \"a\"\tb.py";
    let spaced = |middle| format!("{}\n{}\n{}", marked([1]), marked([middle]), marked(3..9));
    let project = repository(&[
        ("src/old name.py", &marked(10..20)),
        ("src/b.py", &spaced(2)),
        (odd, marked([30]).trim_end()),
        ("src/run it.py", &marked([40])),
        ("src/gone.py", "gone\n"),
        ("src/crlf.py", &marked([50]).replace('\n', "\r\n")),
    ]);
    project.write("src/new name.py", &marked(10..21));
    project.write("src/b.py", &spaced(9));
    project.write(odd, marked([31]).trim_end());
    project.write("src/crlf.py", &marked([50, 51]).replace('\n', "\r\n"));
    project.write("picture.png", "\0");
    for name in ["app/src/old name.py", "app/src/gone.py"] {
        fs::remove_file(project.path(name)).unwrap();
    }
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(project.path("app/src/run it.py"), executable).unwrap();
    project.git("add -A");
    let wanted = [9, 20, 31, 51];
    for setting in [
        "diff.noprefix true",
        "diff.mnemonicPrefix true",
        "core.quotePath false",
        "diff.algorithm histogram",
        "diff.interHunkContext 9",
        "diff.suppressBlankEmpty true",
        "diff.context 0",
        "color.ui always",
        "diff.renames copies",
    ] {
        project.git(&format!("config {setting}"));
        assert_eq!(ids(list(&project, "HEAD")), wanted, "{setting}");
        assert_eq!(
            ids(saved(&project, project.git("diff HEAD"))),
            wanted,
            "{setting}"
        );
        project.git(&format!(
            "config --unset {}",
            setting.split(' ').next().unwrap()
        ));
    }
    let diff = project.git("diff HEAD --binary --stat");
    let utf16 = format!("\u{feff}{}", diff.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(ids(saved(&project, utf16)), wanted);

    for setting in [
        "diff.renames false",
        "diff.external false",
        "core.autocrlf false",
    ] {
        project.git(&format!("config {setting}"));
    }
    project.write(".gitattributes", "b.py -diff");
    let mut command = project.command("list --app app --count all --format csv --in-diff HEAD");
    assert_eq!(ids(Answer::of(command.env("GIT_DIFF_OPTS", "-u9"))), wanted);
    saved(&project, project.git("diff --no-ext-diff HEAD"))
        .ends(0, "no lines of the binary file src/b.py");
}

#[test]
fn a_series_in_either_order_gives_the_lines_that_are_left() {
    let project = repository(&[("a.py", &marked(1..10))]);
    project.write("a.py", &marked([1, 2, 11, 3, 4, 5, 6, 12, 7, 8, 9]));
    commit(&project, "");
    project.git("mv a.py b.py");
    commit(&project, "");
    project.write("b.py", &marked([13, 14, 2, 11, 3, 4, 5, 6, 7, 15, 8, 9]));
    project.write(
        "../message",
        "Quote\n\n--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n+x\n",
    );
    project.git("commit -a -F ../message");
    for words in [
        "format-patch --stdout",
        "format-patch --stdout -U0 --no-prefix",
        "log -p",
        "log -p --oneline --reverse",
    ] {
        let diff = project.git(&format!("{words} start.."));
        assert_eq!(ids(saved(&project, diff)), [11, 13, 14, 15], "{words}");
    }
    assert_eq!(ids(list(&project, "HEAD^!")), [13, 14, 15]);
    let twice = project.git("diff HEAD^").repeat(2);
    saved(&project, twice).ends(2, "its commits to b.py are not one series");
}

#[test]
fn a_log_keeps_the_lines_between_two_renames() {
    let project = repository(&[("a.py", &marked([1]))]);
    project.git("mv a.py b.py");
    commit(&project, "");
    project.write("b.py", &marked([1, 2]));
    commit(&project, "");
    project.git("mv b.py c.py");
    commit(&project, "");
    assert_eq!(ids(saved(&project, project.git("log -p start.."))), [2]);
}

#[test]
fn a_merges_combined_diff_is_read_with_a_notice() {
    let project = repository(&[("a.py", &marked([1, 2]))]);
    project.write("a.py", &marked([1, 3]));
    commit(&project, "");
    project.git("checkout -b side start");
    project.write("a.py", &marked([1, 4]));
    commit(&project, "");
    project.git("merge -s ours --no-commit main");
    project.write("a.py", &marked([1, 4, 5]));
    commit(&project, "");
    let answer = saved(&project, project.git("show")).ends(0, "combined diff of a merge");
    assert_eq!(ids(answer), [4, 5]);
}

#[test]
fn a_submodules_lines_are_chosen_or_named_as_left_out() {
    let project = repository(&[("a.py", &marked([1]))]);
    project.write("lib/s.py", &marked([2]));
    project.git("-C lib init");
    commit(&project, "-C lib");
    assert_eq!(ids(list(&project, "HEAD")), [2]);
    commit(&project, "");
    assert_eq!(ids(list(&project, "start")), [2]);

    project.git("config diff.ignoreSubmodules all");
    project.write("lib/new.py", &marked([4]));
    assert_eq!(ids(list(&project, "HEAD")), [4]);
    project.write("lib/s.py", &marked([2, 3]));
    assert_eq!(ids(list(&project, "HEAD")), [3, 4]);
    project.git("config --unset diff.ignoreSubmodules");
    commit(&project, "-C lib");
    commit(&project, "");
    assert_eq!(ids(list(&project, "HEAD^..HEAD")), [3, 4]);

    let diff = |form| {
        saved(
            &project,
            project.git(&format!("diff HEAD^ --submodule={form}")),
        )
    };
    assert_eq!(ids(diff("diff")), [3, 4]);
    for form in ["short", "log"] {
        diff(form).ends(0, "no lines of the submodule lib");
    }
}

#[test]
fn links_copies_and_lone_crs_hide_no_change() {
    let project = repository(&[
        ("target.txt", &marked([1])),
        ("other.txt", &marked([3])),
        ("mac.py", &marked([4]).replace('\n', "\r")),
        ("model.py", &"y = 1\n".repeat(50)),
    ]);
    symlink("target.txt", project.path("app/link.py")).unwrap();
    commit(&project, "");
    project.write("target.txt", &marked([1, 2]));
    symlink("other.txt", project.path("app/new.py")).unwrap();
    project.write("mac.py", &marked([5, 6]).replace('\n', "\r"));
    project.write("copy.py", &(project.read("app/model.py") + &marked([7])));
    let wanted = [2, 3, 5, 6, 7];
    assert_eq!(ids(list(&project, "HEAD")), wanted);
    project.git("add -A");
    assert_eq!(ids(list(&project, "HEAD")), wanted);
    assert_eq!(ids(saved(&project, project.git("diff HEAD -C -C"))), wanted);
}

#[test]
fn a_plain_diff_may_name_the_folders_in_any_way() {
    let project = Project::of(&[
        ("seed.toml", "test = ['true']"),
        ("a.py", &marked([1, 2])),
        ("new/b.py", &marked([3])),
    ]);
    let diff = format!(
        "Only in /x/old: gone.py\n--- /x/old/a.py\t2024-01-02\n+++ /x/next/a.py  2024-01-02 10:00:00\n@@ -1 +1,2 @@\n {}+{}Only in /x/next: new\n",
        marked([1]),
        marked([2])
    );
    assert_eq!(ids(saved(&project, diff)), [2, 3]);
}

#[test]
fn what_git_cannot_tell_is_refused_or_noticed_with_its_cause() {
    let project = Project::of(&[("seed.toml", "test = ['true']"), ("a.py", &marked([1]))]);
    project.git("init");
    list(&project, "HEAD").ends(2, "no commits yet");
    commit(&project, "");
    project.write("a.py", &marked([2, 3]));
    let diff = project.git("diff");
    for (diff, cause) in [
        (project.git("diff --word-diff"), "the hunk at line 5"),
        (diff.replace("+1,2", "+1"), "the hunk at line 5"),
        (diff.replace("+1,2", "+1,9"), "the hunk at line 5"),
        (project.git("diff --stat"), "not a unified diff"),
        (project.git("diff -R"), "a.py:1 does not match the diff"),
        (project.git("diff --dst-prefix=x/y/"), "none of its files"),
    ] {
        saved(&project, diff).ends(2, cause);
    }
    saved(&project, diff.replace("a.py", "b.py") + &diff).ends(0, "not there: b.py");
    saved(&project, "").ends(0, "saved.diff is empty");
    project.git("update-index --assume-unchanged a.py");
    list(&project, "HEAD").ends(0, "assume-unchanged or skip-worktree: a.py");
}
