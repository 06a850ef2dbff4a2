//! C projects. Rust itself needs a C compiler; the tests that need `make` or CMake are ignored.

use crate::support::Project;

const UNIT: &str = "[[unit]]\nname = 'app'\ntable = 'rows.csv'\ncommand = ['./app', '{n}']";

/// A program of one file, built with these flags and run on these numbers.
fn program(source: &str, flags: &str, numbers: &str) -> Project {
    let flags = String::from_iter(flags.split_whitespace().map(|flag| format!("'{flag}', ")));
    Project::of(&[
        ("main.c", source),
        ("rows.csv", &format!("n\n{}\n", numbers.replace(' ', "\n"))),
        (
            "seed.toml",
            &format!("build = ['cc', {flags}'-o', 'app', 'main.c']\n{UNIT}"),
        ),
    ])
}

const FARE: &str = r#"#include <stdio.h>
#include <stdlib.h>
#define CHILD 16
#define EXPORT
struct fare { int cents, tax; const char *name; };
static int EXPORT price(int age) {
    struct fare fare = { .cents = 200, .tax = 0, .name = "full" };
#ifdef NEVER
    if (age > 1) {
#else
    if (age < CHILD && age > 2) {
#endif
        fare.cents /= 2;
    }
    if (age == 99) goto done;
    switch (age % 50) { case 7: return age > 50 ? fare.tax + 1 : 3; }
done:
    return fare.cents;
}
int main(int count, char **words) {
    int age = atoi(words[count - 1]);
    printf("%d on line %d\n", price(age), __LINE__);
    return 0;
}
"#;

#[test]
fn both_engines_agree_on_every_class_under_strict_flags() {
    let project = program(
        FARE,
        "-std=c99 -pedantic -Wall -Wextra -Werror",
        "1 7 15 16",
    );
    let answer = project.run_both("--count all --classes all");
    assert!(!answer.stderr.contains("on its own"), "{}", answer.stderr);
    assert_eq!(project.summary()["not_built"], serde_json::json!([]));
    let faults = project.faults("line replacement status");
    for expected in [
        "3 17 detected",
        "7 201 detected",
        "11 age <= CHILD detected",
        "11 age >= 2 survived",
        "16 fare.tax - 1 unreached",
        "18 fare.tax detected",
    ] {
        assert!(faults.contains(&expected.into()), "{expected}: {faults:#?}");
    }
    // One is dropped by the preprocessor, and the other makes an integer of a pointer.
    let is_wrong = |own: &&String| own.starts_with("9 ") || own.starts_with("18 fare.name");
    assert_eq!(faults.iter().find(is_wrong), None);
    let suites = project.table("out/suites.csv");
    assert!(suites.iter().any(|row| row["suite"] == "branch"));
    let toolchain = project.summary()["toolchain"].to_string();
    assert!(toolchain.contains("-std=c99"), "{toolchain}");
}

#[test]
fn old_style_code_is_seeded_and_its_hangs_and_crashes_are_told() {
    let source = "sum(n) int n; { register s = 0; while (n > 0) s += n, n -= 2; return s; }
main(count, words) int count; char **words; { printf(\"%d\", sum(atoi(words[count - 1]))); return 0; }";
    let project = program(source, "-std=gnu89", "2 4 6 8 10");
    project.run("--count all --classes arithmetic --first-kill");
    let faults = project.faults("replacement how");
    for expected in ["s -= n output", "n = 2 hang", "count / 1 crash"] {
        assert!(faults.contains(&expected.into()), "{expected}: {faults:#?}");
    }
}

#[test]
fn a_macro_that_declares_costs_its_function_the_switch_and_no_verdict() {
    let source = "#include <stdlib.h>
#define LOCAL(name) int name = 3
static int above(int n) {
    LOCAL(top);
    return n > top;
}
int main(int count, char **words) { return above(atoi(words[count - 1])); }";
    let project = program(source, "", "3 4");
    project
        .run_both("--count all --classes relational")
        .ends(0, "rebuilding for 3 faults");
    assert_eq!(project.faults("status"), ["detected"; 3]);
}

#[test]
fn a_fault_that_compiles_to_the_same_code_is_proved_equivalent() {
    let source = "#include <stdlib.h>
int main(int count, char **words) {
    int unused = 5;
    return atoi(words[1]) > 9 ? 7 : count;
}
#define FOR_OTHERS 2
inline int for_others(void) { return 2; }";
    let project = program(source, "", "1");
    project.run("--count all --classes integer --prove");
    let mut faults = project.faults("line status equivalent");
    faults.dedup();
    assert_eq!(
        faults,
        [
            "3 survived yes",
            "4 unreached ",
            "6 survived ",
            "7 unreached "
        ]
    );
}

#[test]
fn a_fault_in_a_macro_that_nothing_uses_gets_no_build() {
    let source = "#define USED 1\n#define IDLE 1\nint main(void) { return USED; }\n";
    let project = program(source, "", "1");
    project
        .run_both("--count all")
        .ends(0, "rebuilding for 2 faults");
    let mut faults = project.faults("line status");
    faults.dedup();
    assert_eq!(faults, ["1 detected", "2 survived"]);
}

#[test]
fn a_marked_copy_compiles_and_gives_the_same_verdicts() {
    let source = FARE.replace("fare.cents /= 2;", "fare.cents /= \\\n 2; // half");
    let project = program(&source, "", "1 7 15 16");
    let flags = "--count all --classes arithmetic,integer";
    project.run(flags);
    let statuses = project
        .faults("status")
        .join(" ")
        .replace("unreached", "survived");
    project
        .seed(&format!("mark --app app --out marked {flags}"))
        .ok();
    project.seed("--app marked --out out --count all").ok();
    assert_eq!(project.faults("status").join(" "), statuses);
}

#[test]
fn a_build_that_does_not_follow_its_sources_is_refused() {
    let project = program(FARE, "", "1");
    let build = "build = ['sh', '-c', 'test -f app || cc -o app main.c']";
    project.write("seed.toml", &format!("{build}\n{UNIT}"));
    project
        .seed("--app app --out out")
        .ends(3, "did not compile")
        .ends(3, "main.c again");
    project.write("seed.toml", &format!("build = ['true']\n{UNIT}"));
    project
        .seed("--app app --out out")
        .ends(2, "compiled no C file");
}

#[test]
fn a_compiler_that_is_out_of_sight_is_known_from_the_compilation_database() {
    let source = "#ifdef ON\nint main(int n, char **words) { return n > 1 && words; }\n#endif\n";
    let project = program(source, "", "1");
    let build = "build = ['sh', '-c', 'PATH=/usr/bin:/bin cc -DON -o app main.c']";
    project.write("seed.toml", &format!("{build}\n{UNIT}"));
    let entry = serde_json::json!([{
        "directory": project.path("app").canonicalize().unwrap(),
        "command": "cc -DON -c main.c",
    }]);
    project.write("compile_commands.json", &entry.to_string());
    project.run("--count all --classes relational");
    let mut faults = project.faults("replacement status");
    faults.sort();
    assert_eq!(
        faults,
        ["n < 1 detected", "n <= 1 detected", "n >= 1 survived"]
    );
}

#[test]
#[ignore = "needs make"]
fn a_fault_in_a_header_or_a_generator_is_seen_though_the_makefile_knows_neither() {
    let project = Project::of(&[
        ("top.h", "#define TOP 3\n"),
        (
            "gen.c",
            "#include <stdio.h>\nint main(void) { printf(\"#define MADE %d\\n\", 2 + 3); return 0; }\n",
        ),
        (
            "lib.c",
            "#include \"top.h\"\n#include \"made.h\"\nint total(void) { return TOP * MADE; }\n",
        ),
        (
            "tests/check.c",
            "int total(void);\nint main(void) { return total() != 15; }\n",
        ),
        (
            "Makefile",
            "lib.o: lib.c made.h\nmade.h: gen\n\t./gen >$@\ncheck: lib.o\n\t$(CC) -o tests/check tests/check.c lib.o && env -i tests/check\n",
        ),
        ("seed.toml", "test = ['make', 'check']"),
    ]);
    project.run_both("--count all --classes arithmetic,integer --exclude gen.c");
    let mut faults = project.faults("file status");
    faults.dedup();
    assert_eq!(faults, ["lib.c detected", "top.h detected"]);
    project.run("--count all --classes arithmetic --file gen.c");
    assert_eq!(project.faults("status"), ["detected"; 2]);
}

#[test]
#[ignore = "needs make"]
fn markers_are_compiled_by_the_makefile_though_seed_toml_names_no_build() {
    let project = program(
        "int main(void) {\nreturn 0; /*FAULT1 return 1; */\n}\n",
        "",
        "1",
    );
    project.write("seed.toml", UNIT);
    project.write("Makefile", "app: main.c\n\t$(CC) -o app main.c\n");
    project.run("");
    assert_eq!(project.faults("status"), ["detected"]);
}

#[test]
#[ignore = "needs CMake and make"]
fn a_cmake_project_needs_no_settings() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(ages C)\nenable_testing()
add_library(ages SHARED ages.c)\nadd_executable(check tests/check.c)\ntarget_link_libraries(check ages)
add_test(NAME adult COMMAND check 18)\nadd_test(NAME child COMMAND check 17)
add_test(NAME printed COMMAND check 40)\nadd_test(NAME off COMMAND check 1)
set_tests_properties(child PROPERTIES WILL_FAIL ON)\nset_tests_properties(off PROPERTIES DISABLED ON)
set_tests_properties(printed PROPERTIES PASS_REGULAR_EXPRESSION yes)\nadd_subdirectory(more)\n";
    let check = "#include <stdio.h>\n#include <stdlib.h>\nint is_adult(int);
int main(int n, char **words) { int is = is_adult(atoi(words[n - 1])); puts(is ? \"yes\" : \"no\"); return !is; }\n";
    let project = Project::of(&[
        ("CMakeLists.txt", lists),
        ("ages.c", "int is_adult(int age) { return age >= 18; }\n"),
        ("tests/check.c", check),
        // What the user's own builds have left.
        ("old/CMakeCache.txt", "spoilt"),
        ("CTestTestfile.cmake", "add_test(stale true)"),
        (
            "more/CMakeLists.txt",
            "add_test(NAME adult COMMAND check 19)",
        ),
    ]);
    project.run_both("--count all");
    assert_eq!(
        project.faults("replacement"),
        ["age <= 18", "age > 18", "age < 18"]
    );
    let matrix = project.read("out/matrix.csv");
    let rows = Vec::from_iter(matrix.lines().skip(1));
    assert_eq!(
        rows,
        [
            "adult,0,1,1",
            "child,1,0,1",
            "printed,1,0,1",
            "adult #2,1,0,1"
        ]
    );
}
