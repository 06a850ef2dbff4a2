//! Nothing that PHP loads or keeps may hide a fault.

use super::revealing;
use crate::support::{Answer, Project};

const SOURCE: &str = "<?php\nnamespace Acme;\nfunction yes() { return true; }\n";
const RUN: &str = "--app app --out out --count all --classes boolean";

/// With one test, which loads the source by this expression.
fn loading(path: &str, flags: &str) -> Project {
    let unit = format!(
        "sources = ['lib/**']\n[[unit]]\nname = 'run'\nmodel = 'run.pict'\ncommand = ['php', {flags} 'run.php', '{{n}}']"
    );
    let project = Project::of(&[
        ("seed.toml", &unit),
        ("run.pict", "n: 1"),
        ("lib/Acme/a.php", SOURCE),
    ]);
    let path = path.replace("TOP", &project.path("").to_string_lossy());
    project.write(
        "run.php",
        &format!("<?php require {path}; var_dump(Acme\\yes());"),
    );
    project
}

#[test]
#[ignore = "needs PHP"]
fn a_copy_on_the_include_path_gives_way() {
    let project = loading("'Acme/a.php'", "");
    project.write("../installed/Acme/a.php", SOURCE);
    let installed = project.path("installed");
    let setting = format!("include_path = \".:{}\"", installed.display());
    project.write("../ini/a.ini", &setting);
    let folders = format!(":{}", project.path("ini").display());
    Answer::of(project.command(RUN).env("PHP_INI_SCAN_DIR", folders)).ok();
    assert_eq!(revealing(&project), ["3 detected run-1"]);
}

#[test]
#[ignore = "needs PHP"]
fn a_package_that_composer_has_linked_is_the_source_itself() {
    let project = loading("'vendor/acme/own/Acme/a.php'", "");
    project.write("vendor/acme/README", "");
    std::os::unix::fs::symlink("../../lib", project.path("app/vendor/acme/own")).unwrap();
    project.run_both("--count all --classes boolean");
    assert_eq!(revealing(&project), ["3 detected run-1"]);
}

#[test]
#[ignore = "needs PHP"]
fn tests_that_load_the_original_or_a_twin_are_refused() {
    for path in ["'TOP/app/lib/Acme/a.php'", "'vendor/acme/own/a.php'"] {
        let project = loading(path, "");
        project.write("vendor/acme/own/a.php", SOURCE);
        let said = project.seed(RUN).stderr;
        assert!(
            said.contains("a.php in place of the project's lib/Acme/a.php"),
            "{said}"
        );
    }
}

#[test]
#[ignore = "needs PHP with OPcache"]
fn opcache_keeps_nothing_of_a_working_copy() {
    let cache = tempfile::tempdir().unwrap();
    let flags = format!(
        "'-dopcache.enable_cli=1', '-dopcache.validate_timestamps=0', '-dopcache.file_update_protection=0', '-dopcache.file_cache={}',",
        cache.path().display()
    );
    let project = loading("'lib/Acme/a.php'", &flags);
    project.write(
        "lib/Acme/a.php",
        "<?php namespace Acme; function yes() {\n$unused = true;\nreturn true; }",
    );
    project.run_both("--count all --classes boolean --jobs 1");
    assert_eq!(revealing(&project), ["2 survived", "3 detected run-1"]);
    assert!(cache.path().read_dir().unwrap().next().is_some());
}
