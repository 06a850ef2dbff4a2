//! Projects of two modules, of which one tests a constant and a method of the other.

use super::IMPORTS;
use crate::support::Project;

/// Its tests pass only with the build's own settings.
fn two_modules() -> Project {
    let settings = r#"assertEquals("1 2", System.getProperty("line") + " " + System.getProperty("named"));
        assertTrue(new java.io.File("src/test").isDirectory() && getClass().getResource("/kept.txt") != null);"#;
    let uses = format!(
        "package b; {IMPORTS} class UsesTest {{
        @Test void constant() {{ assertTrue(a.Core.ON); }}
        @Test void method() {{ {settings} assertTrue(Uses.f()); }}
        @Test void named() {{ fail(); }}
        @Test @Tag(\"slow\") void tagged() {{ fail(); }} }}"
    );
    Project::of(&[
        (
            "core/src/main/java/module-info.java",
            "module core { exports a; }",
        ),
        (
            "core/src/main/java/a/Core.java",
            "package a; public class Core {\npublic static final boolean ON = true;\npublic static boolean f() { return true; }\nstatic boolean g() { return true; } }",
        ),
        (
            "core/src/test/java/a/OldTest.java",
            "package a; public class OldTest extends junit.framework.TestCase { public void testG() { assertTrue(Core.g()); } }",
        ),
        (
            "uses/src/main/java/b/Uses.java",
            "package b; class Uses { static boolean f() { return a.Core.f(); } }",
        ),
        ("uses/src/test/java/b/UsesTest.java", &uses),
        (
            "uses/src/test/java/b/LeftOutTest.java",
            &format!("package b; {IMPORTS} class LeftOutTest {{ @Test void no() {{ fail(); }} }}"),
        ),
        ("uses/src/test/resources/kept.txt", ""),
    ])
}

#[track_caller]
fn assert_judged(project: &Project) {
    project
        .run("--count all --audit 2")
        .prints("3 faults, 3 tests")
        .prints("agrees on 2 of 2");
    assert_eq!(
        project.faults("line status revealing_tests"),
        ["2 detected 1", "3 detected 1", "4 detected 1"]
    );
    assert!(!project.has_processes());
}

#[test]
#[ignore = "needs Maven, and fetches its plugins"]
fn maven_says_how_its_modules_are_built_and_tested() {
    let project = two_modules();
    let dependency = |group, name, version| {
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        )
    };
    let pom = |name, rest: &str| {
        format!(
            "<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>{name}</artifactId><version>1</version>{rest}</project>"
        )
    };
    let module = |name, dependencies: String| {
        pom(
            name,
            &format!(
                "<parent><groupId>g</groupId><artifactId>top</artifactId><version>1</version></parent><dependencies>{dependencies}</dependencies>"
            ),
        )
    };
    project.write("pom.xml", &pom("top", "<packaging>pom</packaging><modules><module>core</module><module>uses</module></modules>
        <properties><maven.compiler.release>11</maven.compiler.release></properties>
        <build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
        <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version><configuration>
        <argLine>@{argLine} -Dline=1</argLine><systemPropertyVariables><named>2</named></systemPropertyVariables>
        <excludes><exclude>**/LeftOut*.java</exclude></excludes><excludesFile>../excluded</excludesFile><excludedGroups>slow</excludedGroups>
        </configuration></plugin></plugins></build>"));
    project.write("excluded", "# One method.\nUsesTest#named\n");
    project.write(
        "core/pom.xml",
        &module("core", dependency("junit", "junit", "3.8.1")),
    );
    project.write(
        "uses/pom.xml",
        &module(
            "uses",
            dependency("g", "core", "1")
                + &dependency("org.junit.jupiter", "junit-jupiter-params", "5.10.2"),
        ),
    );
    assert_judged(&project);
    project
        .seed("--app app/core --out core --count all")
        .ok()
        .prints("1 detected, 1 survived, 1 unreached");
}

#[test]
#[ignore = "needs Gradle, and fetches JUnit"]
fn gradle_says_how_its_projects_are_built_and_tested() {
    let project = two_modules();
    let script =
        |rest| format!("plugins {{ id 'java' }}\nrepositories {{ mavenCentral() }}\n{rest}");
    // Without `useJUnitPlatform`, this one is not run.
    project.write(
        "core/src/test/java/a/NewTest.java",
        &format!("package a; {IMPORTS} class NewTest {{ @Test void no() {{ fail(); }} }}"),
    );
    project.write("settings.gradle", "include 'core', 'uses'");
    project.write(
        "core/build.gradle",
        &script("dependencies { testImplementation 'junit:junit:4.13.2', 'org.junit.jupiter:junit-jupiter:5.10.2' }"),
    );
    project.write("uses/build.gradle", &script("dependencies { implementation project(':core'); testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2' }
        test { useJUnitPlatform { excludeTags 'slow' }; jvmArgs '-Dline=1'; systemProperty 'named', 2; exclude '**/LeftOut*'
        filter { excludeTestsMatching 'UsesTest.named' } }"));
    assert_judged(&project);
}
