//! What is easy to get wrong when faults are switched on in a forked interpreter.

use super::{STATUSES, ages, statuses};
use crate::support::Project;

fn project(source: &str, tests: &str) -> Project {
    Project::of(&[
        ("m.py", source),
        ("test_m.py", &format!("import m, pytest\n{tests}")),
    ])
}

#[track_caller]
fn assert_all_detected(project: &Project, count: usize) {
    assert_eq!(project.faults("status"), vec!["detected"; count]);
}

#[test]
#[ignore = "needs pytest"]
fn both_engines_find_what_the_tests_do() {
    let project = ages();
    project.run_both("--count all");
    assert_eq!(statuses(&project), STATUSES);
    project.run("--count all --first-kill --audit 7");
    assert_eq!(statuses(&project), STATUSES);
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs pytest"]
fn faults_are_judged_wherever_their_code_runs() {
    let source = "
import functools
ON = True
def logged(function):
    @functools.wraps(function)
    def wrapper(*given):
        return True, function(*given)
    return wrapper
@logged
def decorated(default=True):
    return True, default
def at_import():
    return True
KEPT = at_import()
def forever():
    yield
    yield True
STARTED = forever()
next(STARTED)
class Base:
    IN_CLASS = True
    def own(self): return 1
class Child(Base):
    __hidden = 1
    @property
    def own(self):
        return True, self.__hidden, super().own()
LATER = lambda: True
async def waited():
    return True
";
    let tests = "
import asyncio
def test_all():
    assert m.ON and m.KEPT and m.Base.IN_CLASS and m.LATER() and next(m.STARTED)
    assert m.decorated() == (True, (True, True)) and m.Child().own == (True, 1, 1)
    assert asyncio.run(m.waited())
";
    let project = project(source, tests);
    project.run("--count all --classes boolean --sites all --first-kill");
    assert_all_detected(&project, 10);
    project.run(
        "--count all --classes boolean --sites all --first-kill --function Child.own --audit 1",
    );
    assert_all_detected(&project, 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_result_that_an_earlier_test_left_hides_no_fault() {
    let by_hand =
        "seen = {}\ndef f():\n    if not seen:\n        seen[0] = True\n    return seen[0]\n";
    let by_decorator = "import functools\n@functools.lru_cache\ndef f():\n    return True\n";
    for source in [by_hand, by_decorator] {
        let tests = "def test_a(): m.f()\ndef test_b(): assert m.f()\ndef test_c(): m.f()\n";
        let project = project(source, tests);
        project.run("--count all --classes boolean");
        assert_eq!(project.faults("status revealing_tests"), ["detected 1"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_fixture_of_the_session_counts_for_every_test_that_uses_it() {
    let tests = "
@pytest.fixture(scope='session')
def made(): return m.f()
def test_a(made): pass
def test_b(made): assert made
def test_c(made): assert made
";
    let project = project("def f(): return True\n", tests);
    project.run("--count all");
    assert_eq!(project.faults("status revealing_tests"), ["detected 2"]);
}

#[test]
#[ignore = "needs pytest"]
fn hangs_crashes_and_failed_imports_are_detections() {
    let source = "
import os, time
def spin(n):
    while n != 0:
        pass
def sleep(n):
    if n == 1: time.sleep(600)
def crash(n):
    if n == 1: os._exit(0)
assert 1 == 1
";
    let tests = "def test_a(): m.spin(0)\ndef test_b(): m.sleep(0)\ndef test_c(): m.crash(0)\n";
    let project = project(source, tests);
    project.run("--count all --classes relational");
    let mut found = project.faults("line how");
    found.sort();
    assert_eq!(found, ["10 failure", "4 hang", "7 hang", "9 crash"]);
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs pytest"]
fn a_program_that_a_test_starts_has_the_fault_too() {
    let source = "def f(): return True\nif __name__ == '__main__':\n    print(f())\n";
    let tests = "
import subprocess, sys
@pytest.mark.parametrize('words', [['m.py'], ['-m', 'm'], ['-I', 'm.py']])
@pytest.mark.parametrize('env', [None, {}])
def test_a(words, env):
    assert subprocess.check_output([sys.executable, *words], env=env) == b'True\\n'
";
    let project = project(source, tests);
    project.run("--count all");
    assert_eq!(project.faults("status revealing_tests"), ["detected 6"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_reads_the_source_gets_the_faulty_text() {
    let tests = "def test_a(): m.f()\ndef test_b(): assert 'True' in open(m.__file__).read()\n";
    let project = project("def f(): return True\n", tests);
    project.run("--count all").ends(0, "test_m.py::test_b");
    assert_eq!(project.faults("status revealing_tests"), ["detected 1"]);
}

#[test]
#[ignore = "needs pytest"]
fn the_constants_that_hypothesis_reads_slow_no_test() {
    let tests = "import hypothesis.internal.constants_ast\ndef test_a(): assert m.f()\n";
    let project = project("def f(): return True\n", tests);
    let reads = "import m\nwith open(m.__file__) as source: source.read()\n";
    project.write("hypothesis/__init__.py", "");
    project.write("hypothesis/internal/constants_ast.py", reads);
    let said = project.run("--count all --file m.py").stderr;
    assert!(!said.contains("slow"), "{said}");
    assert_all_detected(&project, 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_pool_of_threads_that_starts_on_import_still_works() {
    let source = "
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(1)
POOL.submit(int).result()
def used(): return POOL.submit(lambda: True).result()
def unchecked(): return POOL.submit(lambda: True).result()
";
    let project = project(
        source,
        "def test_a(): assert m.used()\ndef test_b(): m.unchecked()\n",
    );
    project.run("--count all --classes boolean");
    assert_eq!(statuses(&project), ["5 detected", "6 survived"]);
}

#[test]
#[ignore = "needs pytest"]
fn subtests_doctests_and_cases_that_a_fault_renames_are_followed() {
    let source = "
NAMES = ['a', str('b')]
def sub(): return 'x'
def documented():
    '''
    >>> documented()
    'y'
    '''
    return 'y'
";
    let tests = "
import unittest
class Cases(unittest.TestCase):
    def test_sub(self):
        with self.subTest():
            self.assertTrue(m.sub())
@pytest.mark.parametrize('name', m.NAMES)
def test_name(name): assert name
";
    let project = project(source, tests);
    project.write(
        "pytest.ini",
        "[pytest]\naddopts = --doctest-modules -x -v\n",
    );
    project.run("--count all");
    assert_eq!(project.faults("status revealing_tests"), ["detected 1"; 3]);
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_needs_another_before_it_reveals_nothing() {
    for last in ["", "def test_c(): ready.append(1)\n"] {
        let tests = format!(
            "ready = []\ndef test_a(): ready.append(1)\ndef test_b():\n    m.f()\n    assert ready\n{last}"
        );
        let project = project("def f(): return True\n", &tests);
        project
            .run("--count all")
            .ends(0, "passes only beside other tests");
        assert_ne!(project.faults("status"), ["detected"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_another_disturbs_is_run_by_itself() {
    let tests = "
spoilt = []
def test_a():
    m.f()
    assert not spoilt
def test_b():
    m.f()
    spoilt.append(1)
";
    let project = project("def f(): return True\n", tests);
    project.run("--count all").ends(0, "a process of its own");
    assert_eq!(project.faults("status"), ["survived"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_verdict_is_kept_only_over_an_edit_that_cannot_change_it() {
    let source = |limit| {
        format!(
            "def a(): return True\ndef b(): return True\ndef limit(): return {limit}\nLIMIT = limit()\n"
        )
    };
    let tests = "def test_a(): assert m.a()\ndef test_b(): assert m.b() or m.LIMIT\n";
    let project = project(&source(1), tests);
    let flags = "--count all --classes boolean";
    project.run(flags);
    project.write(
        "m.py",
        &source(1).replace("b(): return", "b(): pass; return"),
    );
    project.run(flags).ends(0, "keeping 1 earlier verdict");
    assert_eq!(statuses(&project), ["1 detected", "2 survived"]);
    project.write(
        "m.py",
        &source(0).replace("b(): return", "b(): pass; return"),
    );
    project.run(flags);
    assert_all_detected(&project, 2);
}

#[test]
#[ignore = "needs pytest"]
fn a_plain_test_is_called_directly_and_its_failure_confirmed_by_pytest() {
    let project = project("def f(): return True\n", "");
    let tests = format!(
        "import m, traceback
def test_a():
    if not m.f():
        by_hooks = any(own.name == 'runtestprotocol' for own in traceback.extract_stack())
        with open({:?}, 'a') as file: file.write('hooks ' if by_hooks else 'direct ')
        assert False
",
        project.path("calls")
    );
    project.write("test_m.py", &tests);
    project.write(
        "pytest.ini",
        "[pytest]\naddopts = --disable-plugin-autoload\n",
    );
    project.run("--count all");
    assert_eq!(project.read("calls"), "direct hooks ");
}

#[test]
#[ignore = "needs pytest"]
fn whatever_pytest_adds_to_a_call_still_decides_a_test() {
    let logs = "import logging\ndef test_a(): logging.warning('%d', m.f() or 'text')\n";
    let skips = "def test_a(): m.f() or pytest.skip()\n";
    let marked = "@pytest.mark.xfail(strict=True)\ndef test_a(): assert not m.f()\n";
    let drops = "class A:\n    def __del__(self): assert m.f()\ndef test_a(): A()\n";
    let idle = "def test_a(): m.f()\n";
    let hook = "import m\ndef pytest_runtest_teardown(): assert m.f()\n";
    let package = "import m\ndef teardown_module(): assert m.f()\n";
    let errors = "[pytest]\nfilterwarnings = error\n";
    for (tests, (file, text), status) in [
        (logs, ("conftest.py", ""), "detected"),
        (skips, ("conftest.py", ""), "survived"),
        (marked, ("conftest.py", ""), "detected"),
        (drops, ("conftest.py", ""), "survived"),
        (drops, ("pytest.ini", errors), "detected"),
        (idle, ("conftest.py", hook), "detected"),
        (idle, ("tests/__init__.py", package), "detected"),
    ] {
        let project = Project::of(&[
            ("m.py", "def f(): return True\n"),
            ("tests/test_m.py", &format!("import m, pytest\n{tests}")),
            (file, text),
        ]);
        let said = project.run("--count all").stderr;
        assert_eq!(project.faults("status"), [status], "{tests}{text}");
        assert!(!said.contains("process of its own"), "{said}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn faults_on_import_share_an_interpreter_and_nothing_else() {
    let tests = "
import os, subprocess, tempfile
kept = os.path.join(tempfile.gettempdir(), 'kept')
if not os.path.exists(kept):
    with open(kept, 'w') as file: file.write(str(m.A and m.C))
subprocess.Popen(['sleep', '600'])
def test_a(): assert open(kept).read() == 'True'
";
    let project = project("A = True\nB = True\nC = True\nD = True\n", tests);
    let starts = project.path("starts");
    let count = format!("with open({starts:?}, 'a') as file: file.write('.')\n");
    project.write("conftest.py", &count);
    project.run("--count all --sites all --jobs 1");
    assert_eq!(
        statuses(&project),
        ["1 detected", "2 survived", "3 detected", "4 survived"]
    );
    assert_eq!(project.read("starts"), "..");
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs Python"]
fn a_test_that_another_file_calls_counts_for_that_file_too() {
    let base = "import unittest, ages\nclass T(unittest.TestCase):\n    def test_limit(self, f=bool):\n        assert f(18) and f(17) == (f is bool)\n";
    let caller = "import unittest, ages, test_base\nclass U(unittest.TestCase):\n    def test_ages(self):\n        test_base.T.test_limit(self, ages.is_adult)\n";
    let project = Project::of(&[
        ("ages.py", super::AGES),
        ("test_base.py", base),
        ("test_caller.py", caller),
    ]);
    let flags = "--count all --classes relational --function is_adult";
    project.run(flags);
    assert_eq!(project.faults("status"), ["detected"; 3]);
    project.write(
        "test_base.py",
        &base.replace("assert f(18) and f(17) == (f is bool)", "f(18), f(17)"),
    );
    project.run(flags);
    assert_eq!(project.faults("status"), ["survived"; 3]);
}
