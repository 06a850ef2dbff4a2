use super::{revealing, with_tests};

#[test]
#[ignore = "needs PHP and PHPUnit"]
fn code_that_runs_once_is_reached_by_every_test_that_needs_it() {
    let source = "<?php
const ON = true;
function cached() { static $kept; return $kept ??= true; }
function shared() { return true; }
function rows() { return true; }
function first() { return true; }
function unchecked() { return true; }
function unused() { return true; }";
    let project = with_tests(
        source,
        "static $shared;
        static function setUpBeforeClass(): void { self::$shared = shared(); }
        static function rows() { return rows() ? ['a' => [1]] : ['b' => [2]]; }
        function testOn() { unchecked(); $this->assertTrue(ON); }
        function testOnce() { $this->assertTrue(cached()); }
        function testTwice() { $this->assertTrue(cached() && self::$shared); }
        /** @dataProvider rows */
        function testRow($n) { $this->assertSame(1, $n); }
        function testFirst() { $this->assertTrue(true); return first(); }
        /** @depends testFirst */
        function testSecond($given) { $this->assertTrue($given); }",
    );
    project.write("vendor/other/a.php", "<?php return true;");
    // As Composer's `autoload.files` does.
    project.write(
        "vendor/autoload.php",
        "<?php require_once __DIR__ . '/../src/a.php';",
    );
    project.run_both("--count all --classes boolean");
    assert_eq!(
        revealing(&project),
        [
            "2 detected On",
            "3 detected Once Twice",
            "4 detected Twice",
            "5 detected Row#a",
            "6 detected Second",
            "7 survived",
            "8 unreached"
        ]
    );
}

#[test]
#[ignore = "needs PHP and PHPUnit"]
fn whatever_ends_or_fails_phpunit_is_blamed_on_the_right_test() {
    let source = "<?php
function fatal() { $ok = true; if (!$ok) { eval('function fatal() {}'); } }
function quits() { $ok = true; if (!$ok) { exit(0); } }
function spins() { $ok = true; while (!$ok) { } }
function sleeps() { $ok = true; if (!$ok) { sleep(600); } }
function hoards() { $ok = true; while (!$ok) { $all[] = str_repeat('x', 200 << 20); } }
function asserts() { return true; }";
    let test = |name| format!("function test{name}() {{ {name}(); $this->assertTrue(true); }}\n");
    let tests = ["Fatal", "Quits", "Spins", "Sleeps", "Hoards"].map(test);
    let risky = "function testRisky() { if (asserts()) { $this->assertTrue(true); } }";
    let project = with_tests(source, &(tests.concat() + risky));
    project.run("--count all --classes boolean");
    assert_eq!(
        revealing(&project),
        [
            "2 detected Fatal",
            "3 detected Quits",
            "4 detected Spins",
            "5 detected Sleeps",
            "6 detected Hoards",
            "7 detected Risky"
        ]
    );
    let ways = project.faults("line how");
    for way in ["2 crash", "3 crash", "4 hang", "5 hang", "7 failure"] {
        assert!(ways.iter().any(|own| own == way), "{ways:?}");
    }
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs PHP and PHPUnit"]
fn a_bootstrap_that_tidies_up_and_a_php_that_cannot_fork_change_no_verdict() {
    let source = "<?php touch($kept = getenv('TMPDIR') . '/kept'); // seed: skip
register_shutdown_function(fn () => unlink($kept));
function yes() { return true; }";
    let project = with_tests(
        source,
        "function testA() { $this->assertFileExists(getenv('TMPDIR') . '/kept'); }
        function testB() { $this->testA(); $this->assertTrue(yes()); }",
    );
    project.run("--count all --classes boolean");
    assert_eq!(revealing(&project), ["3 detected B"]);

    project.write("../ini/a.ini", "disable_functions = pcntl_fork");
    let mut seed = project.command("--app app --out again --count all --classes boolean");
    seed.env(
        "PHP_INI_SCAN_DIR",
        format!(":{}", project.path("ini").display()),
    );
    crate::support::Answer::of(&mut seed).ok();
    assert_eq!(
        project.read("again/matrix.csv"),
        project.read("out/matrix.csv")
    );
}

#[test]
#[ignore = "needs PHP and PHPUnit"]
fn a_fault_shows_while_tests_are_loaded_torn_down_or_kept_apart() {
    let source = "<?php
function loads() { return true; }
function tidies() { return true; }
function apart() { return true; }
if (!loads()) { die('no'); }";
    let project = with_tests(
        source,
        "function testA() { $this->assertTrue(true); }
        /** @runInSeparateProcess */
        function testApart() { $this->assertTrue(apart()); }",
    );
    project.write(
        "tests/BTest.php",
        "<?php class BTest extends PHPUnit\\Framework\\TestCase {
        static function tearDownAfterClass(): void { self::assertTrue(tidies()); }
        function testB() { $this->assertTrue(true); } }",
    );
    project.run_both("--count all --classes boolean");
    assert_eq!(
        revealing(&project),
        [
            "2 detected A Apart BTest::testB",
            "3 detected BTest::testB",
            "4 detected Apart"
        ]
    );
}

#[test]
#[ignore = "needs PHP and PHPUnit"]
fn a_test_command_gives_verdicts_without_reach() {
    let project = with_tests(
        "<?php function yes() { return true; }\nfunction unused() { return true; }",
        "function testYes() { $this->assertTrue(yes()); }",
    );
    project.write(
        "seed.toml",
        "test = ['phpunit', '--log-junit', 'r.xml']\njunit = 'r.xml'",
    );
    project.run("--count all --classes boolean");
    assert_eq!(
        revealing(&project),
        ["1 detected ATest.testYes", "2 survived"]
    );
}

#[test]
#[ignore = "needs PHP and PHPUnit"]
fn a_test_that_fails_on_the_original_is_named_with_its_message() {
    let project = with_tests(
        "<?php function yes() { return true; }",
        "function testNo() { $this->assertFalse(yes()); }",
    );
    let said = project.seed("--app app --out out").stderr;
    assert!(
        said.contains("ATest::testNo") && said.contains("true is false"),
        "{said}"
    );
}
