//! What is easy to get wrong when faults are switched on in a JVM that stays.

use super::{IMPORTS, add_jars, folder};

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn both_engines_find_what_the_tests_do() {
    let project = folder(
        "static boolean isAdult(int age) { return age >= 18; }
        static boolean isSmall(int age) { return age < 3; }
        static boolean isZero(int age) { return age == 0; }",
        "@Test void adult() { assertTrue(M.isAdult(18) && !M.isAdult(17)); } @Test void small() { assertTrue(M.isSmall(1)); }",
    );
    project.run_both("--count all");
    let mut found = project.faults("line status");
    found.sort();
    assert_eq!(
        found,
        [
            "1 detected",
            "1 detected",
            "1 detected",
            "2 detected",
            "2 detected",
            "2 survived",
            "3 unreached"
        ]
    );
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn faults_are_switched_on_wherever_their_code_runs() {
    let members = r#"
        static final boolean INLINED = true;
        static final boolean FIRST = true;
        private static final boolean HIDDEN = true;
        static boolean atLoad = true, inBlock;
        static { inBlock = true; }
        static final java.util.function.BooleanSupplier LATER = () -> true;
        final boolean given; boolean own = true; boolean opened; { opened = true; }
        M(boolean given) { this.given = given; }
        M() { this(true); }
        enum E { A(true); final boolean on; E(boolean on) { this.on = on; } }
        record R(boolean on) { R { on = true; } }
        interface I { boolean ON = true; default boolean on() { return true; } }
        static Object anonymous() { return new I() { public boolean on() { return true; } }; }
        static boolean chosen(int n) { return switch (n) { case 1 -> true; default -> { yield HIDDEN; } }; }
        static boolean bound(Object o) { if (!(o instanceof String s)) return true; return s.isEmpty(); }
        static boolean block() { String s = """
            a // b
            """; return s.length() == 7 ? true : s.isEmpty(); }"#;
    let tests = r#"
        @Test void inlined() { assertTrue(M.INLINED); }
        @ParameterizedTest @ValueSource(booleans = Other.DERIVED) void derived(boolean on) { assertTrue(on); }
        @Test void rest() {
            M m = new M();
            assertTrue(M.atLoad && M.inBlock && M.LATER.getAsBoolean() && m.given && m.own && m.opened && M.E.A.on);
            assertTrue(new M.R(false).on() && M.I.ON && new M.I() {}.on() && ((M.I) M.anonymous()).on());
            assertTrue(M.chosen(1) && M.chosen(2) && M.bound(1) && M.block());
            assertEquals("M$1", M.anonymous().getClass().getName());
        }"#;
    let project = folder(members, tests);
    project.write(
        "Other.java",
        "class Other { static final boolean DERIVED = M.FIRST; }",
    );
    let said = project
        .run("--count all --classes boolean --audit 4")
        .prints("agrees on 4 of 4")
        .stderr;
    assert!(!said.contains("rebuilding"), "{said}");
    assert_eq!(project.faults("status revealing_tests"), ["detected 1"; 17]);
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn nothing_of_one_fault_is_left_for_the_next_nor_hides_it() {
    let members = r#"static Boolean kept;
        static boolean cached() { if (kept == null) kept = true; return kept; }
        static void publish() { if (!Boolean.valueOf(true)) System.setProperty("spoilt", "yes"); }
        static void spin() { if (!Boolean.valueOf(true)) new Thread(() -> { while (true) { System.setProperty("spoilt", "yes"); java.util.concurrent.locks.LockSupport.parkNanos(1_000_000); } }).start(); }
        static boolean unchecked() { return true; }"#;
    let tests = r#"@Test void a() { M.cached(); } @Test void b() { assertTrue(M.cached()); }
        @Test void c() { M.publish(); } @Test void d() { M.spin(); }
        @Test void e() throws Exception { M.unchecked(); Thread.sleep(20); assertNull(System.getProperty("spoilt")); }"#;
    let project = folder(members, tests);
    project.run("--count all --classes boolean --jobs 1");
    assert_eq!(
        project.faults("line status revealing_tests"),
        [
            "2 detected 1",
            "3 survived 0",
            "4 survived 0",
            "5 survived 0"
        ]
    );
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn a_fault_counts_for_just_the_tests_that_it_affects() {
    let members = "static Integer pick(boolean first, Integer a, Integer b, int d) { return first ? a : b; }
        static int never(int n) { final int limit = n * 7; return switch (n) { case 1 -> switch (n) { default -> 1; }; default -> 2; }; }
        ";
    let project = folder(
        members,
        "@Test void picks() { assertNull(M.pick(true, null, 2, 4)); }",
    );
    let said = project
        .run("--count all --classes variable,arithmetic")
        .stderr;
    assert!(!said.contains("probes"), "{said}");
    let found = project.faults("line original replacement status");
    for fault in [
        "1 b d detected",
        "1 b a unreached",
        "2 n * 7 n + 7 unreached",
    ] {
        assert!(found.contains(&fault.to_owned()), "{found:?}");
    }
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn a_test_is_not_credited_with_what_an_earlier_failure_left() {
    let members = "static int busy; static void job(int n) { if (busy++ > 0 || n < 0) throw new Error(); busy--; }";
    let test = |(name, n)| format!("@Test void {name}() {{ M.job({n}); }} ");
    let project = folder(
        members,
        &String::from_iter(('a'..='h').zip([0, 1, 1, 1, 1, 1, 1, 0]).map(test)),
    );
    project.run("--count all --classes relational");
    assert!(
        project
            .faults("replacement revealing_tests")
            .contains(&"n <= 0 2".to_owned())
    );
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn a_runaway_is_a_detection_and_leaves_no_gap_in_the_matrix() {
    let members = "static void spin(int n) { while (n != 0) { try { exit(0); } catch (Throwable any) {} } }
        static void sleep(int n) throws Exception { if (n == 1) Thread.sleep(600_000); }
        static void exit(int n) { if (n == 1) System.exit(0); }
        static void recurse(int n) { if (n == 1) recurse(n); }
        static void fill(int n) { if (n == 1) System.out.print(new long[2_000_000_000]); }
        static void block(int n) { if (n == 1) new java.util.concurrent.Semaphore(0).acquireUninterruptibly(); }";
    let tests = "void all() throws Exception { M.spin(0); M.sleep(0); M.exit(0); M.recurse(0); M.fill(0); }
        @Test void a() throws Exception { all(); } @Test void b() {} @RepeatedTest(2) void c() throws Exception { all(); }
        @Test void d() { M.block(0); }";
    let project = folder(members, tests);
    project.run("--count all --classes relational");
    assert_eq!(
        project.faults("how revealing_tests"),
        [
            "hang 2",
            "hang 2",
            "crash 2",
            "failure 2",
            "memory 2",
            "hang 1"
        ]
    );
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn every_kind_of_test_is_found_and_set_up_as_junit_does() {
    let tests = "static boolean before; @BeforeAll static void all() { before = M.shared(); }
        @Test void plain() { assertTrue(before); }
        @Test void assumes() { Assumptions.assumeTrue(before); }
        @Test @Disabled void off() { fail(); }
        @ParameterizedTest @ValueSource(ints = {1, 2}) void each(int n) { assertTrue(n == 1 || M.own()); }
        @Nested class Inner { @AfterEach void after() { assertTrue(M.own()); } @Test void deep() {} }";
    let project = folder(
        "static boolean shared() { return true; }\nstatic boolean own() { return true; }",
        tests,
    );
    add_jars(&project, "junit4 hamcrest");
    project.write("Heir.java", "class Heir extends Base {}");
    project.write(
        "Base.java",
        &format!(
            "{IMPORTS} abstract class Base {{ @Nested class Inner {{ @Test void own() {{}} }} }}"
        ),
    );
    let ordered = "@TestMethodOrder(MethodOrderer.OrderAnnotation.class) class Steps { static boolean kept;
        @Test @Order(1) void z() { kept = M.own(); } @Test @Order(2) void a() { assertTrue(kept); } }";
    project.write("Steps.java", &format!("{IMPORTS} {ordered}"));
    project.write(
        "Four.java",
        "import org.junit.*; import org.junit.runners.*; @org.junit.runner.RunWith(Parameterized.class) public class Four {
        @Parameterized.Parameters public static Object[] all() { return M.shared() ? new Object[] {1, 2} : new Object[0]; }
        @Parameterized.Parameter public int n;
        @Test public void last() { Assert.assertTrue(n == 1 || M.own()); } @Test public void idle() { M.own(); } }",
    );
    project.write("Three.java", "public class Three extends junit.framework.TestCase { public void testOld() { assertTrue(M.own()); } }");
    project.run("--count all");
    let matrix = project.read("out/matrix.csv");
    let mut rows = Vec::from_iter(matrix.lines().skip(1));
    rows.sort_unstable();
    assert_eq!(
        rows.join(" "),
        "Four#idle,0,0 Four#last,0,1 Heir$Inner#own,0,0 MTest#assumes,0,0 MTest#each,0,1 MTest#off,0,0 MTest#plain,1,0 MTest$Inner#deep,0,1 Steps,0,1 Three#testOld,0,1"
    );
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn a_test_that_gets_the_subject_from_the_class_path_has_the_fault_too() {
    let members = "public static void main(String[] words) { System.out.print(true); }
        public static boolean same() { return true; }
        static boolean usual() { return true; }";
    let tests = r#"@Test void usual() { assertTrue(M.usual()); }
        @Test void child() throws Exception {
            var child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp", System.getProperty("java.class.path"), "M");
            assertEquals("true", new String(child.start().getInputStream().readAllBytes()));
        }"#;
    let project = folder(members, tests);
    let system = "class SystemTest { @Test void same() { assertTrue(M.class.getClassLoader() == ClassLoader.getSystemClassLoader() && M.same()); } }";
    project.write("SystemTest.java", &format!("{IMPORTS} {system}"));
    project
        .run("--count all --classes boolean")
        .ends(0, "2 tests will need a build of each fault");
    assert_eq!(project.faults("status revealing_tests"), ["detected 1"; 3]);
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn javac_decides_which_faults_there_are() {
    let members = "final int fixed; int count; long total; String name; byte most = 127;
        M(int count, String name, long total) { fixed = 1; this.count = count; }
        int unset(boolean p) { int late; if (p && (late = 1) > 0) return late; return 0; } // seed: skip integer
        Object made() { return new M(count, name, total); }";
    let project = folder(members, "");
    std::fs::write(
        project.path("app/Old.java"),
        b"class Old { /* caf\xe9 */ int n = 1; }",
    )
    .unwrap();
    project.listed("--app app --classes attribute,variable,arguments,logical");
    let planned = project.table("out/plan.csv");
    let planned = planned.iter().map(|row| {
        format!(
            "{}: {} > {}",
            row["line"], row["original"], row["replacement"]
        )
    });
    let mut planned = Vec::from_iter(planned);
    planned.sort();
    assert_eq!(
        planned,
        [
            "2: this.count > this.total",
            "4: count > fixed",
            "4: count > most",
            "4: total > count",
            "4: total > fixed",
            "4: total > most"
        ]
    );
    let listed = project
        .seed("list --app app --count all --classes integer")
        .ends(0, "Old.java gets no fault")
        .stdout;
    assert!(
        listed.contains("127 → 126") && !listed.contains("128") && !listed.contains("M.java:3"),
        "{listed}"
    );
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn a_verdict_is_kept_only_over_an_edit_that_cannot_change_it() {
    let members = |limit| {
        format!(
            "static boolean a() {{ return true; }}\nstatic boolean b() {{ return true; }}\nstatic int limit() {{ return {limit}; }}"
        )
    };
    let project = folder(
        &members(1),
        "@Test void a() { assertTrue(M.a()); } @Test void b() { assertTrue(M.b() || M.limit() > 0); }",
    );
    project.run("--count all --classes boolean");
    assert_eq!(project.faults("status"), ["detected", "survived"]);
    project.write("M.java", &format!("public class M {{ {} }}", members(0)));
    project
        .run("--count all --classes boolean")
        .ends(0, "keeping 1 earlier verdict");
    assert_eq!(project.faults("status"), ["detected"; 2]);
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn markers_are_used_by_default_wherever_they_stand() {
    let members = "
        static final int LIMIT = 1; /*FAULT1 static final int LIMIT = 2; */
        static int f(int n) {
            for (int i = 0; i < 2; i++) { /*FAULT2 for (int i = 0; i < 3; i++) { */
                n++; /*FAULT3 n += 1; */
            }
            return n; /*FAULT4 return m; */
        }";
    let project = folder(members, "@Test void a() { assertEquals(3, M.f(M.LIMIT)); }");
    project.run("").ends(0, "fault 4 does not build");
    assert_eq!(
        project.faults("id status"),
        ["1 detected", "2 detected", "3 survived"]
    );
}
