//! Java projects, from no settings to units. They need a JDK of version 17, and Debian's jars of JUnit.

mod builds;
mod engines;
mod survivors;
mod units;

use std::os::unix::fs::symlink;

use crate::support::Project;

const JUNIT_5: &str = "junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons \
    junit-platform-engine junit-platform-launcher opentest4j apiguardian-api univocity-parsers";
const IMPORTS: &str =
    "import static org.junit.jupiter.api.Assertions.*; import org.junit.jupiter.api.*;
    import org.junit.jupiter.params.*; import org.junit.jupiter.params.provider.*;";

fn add_jars(project: &Project, names: &str) {
    for name in names.split_whitespace() {
        symlink(
            format!("/usr/share/java/{name}.jar"),
            project.path(&format!("app/{name}.jar")),
        )
        .unwrap();
    }
}

/// A plain folder with the members of the class `M`, each on the line that it has here, and those of its test.
pub fn folder(members: &str, tests: &str) -> Project {
    let project = Project::of(&[
        ("M.java", &format!("public class M {{ {members} }}")),
        (
            "MTest.java",
            &format!("{IMPORTS} class MTest {{ {tests} }}"),
        ),
    ]);
    add_jars(&project, JUNIT_5);
    project
}
