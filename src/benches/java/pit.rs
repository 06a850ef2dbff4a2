//! What PIT takes for each of its own mutants.

use std::fs;

use itertools::Itertools;

use super::jobs;
use super::project::{Project, SOURCES, Scope, download, maven};
use crate::Result;
use crate::measure::Each;

const GOAL: &str = "--activate-profiles pit org.pitest:pitest-maven:mutationCoverage";
/// Only a pom can give PIT its plugin for the JUnit Platform.
const PROFILE: &str = "<profile><id>pit</id><build><plugins><plugin>
  <groupId>org.pitest</groupId><artifactId>pitest-maven</artifactId><version>1.30.2</version>
  <dependencies><dependency>
    <groupId>org.pitest</groupId><artifactId>pitest-junit5-plugin</artifactId><version>1.2.3</version>
  </dependency></dependencies>
</plugin></plugins></build></profile>";

fn with_profile(pom: &str) -> String {
    if pom.contains("</profiles>") {
        pom.replace("</profiles>", &format!("{PROFILE}</profiles>"))
    } else {
        pom.replace(
            "</project>",
            &format!("<profiles>{PROFILE}</profiles></project>"),
        )
    }
}

pub fn cost(project: &Project, scope: &Scope, run: &str, flags: &str) -> Result<Each> {
    let copy = project.copy(run)?;
    let pom = copy.join("pom.xml");
    fs::write(&pom, with_profile(&fs::read_to_string(&pom)?))?;
    // Nothing is compiled yet, so it finds no mutant and runs no test.
    download(
        &format!("{GOAL} -DtargetClasses=none -DfailWhenNoMutations=false"),
        &copy,
    )?;
    let _ = fs::remove_dir_all(copy.join("target"));

    let classes = scope.files.iter().map(|file| {
        let class = file
            .trim_start_matches(SOURCES)
            .trim_end_matches(".java")
            .replace('/', ".");
        format!("{class},{class}$*")
    });
    // As `seed` does, it sets aside the tests that fail with no fault.
    let words = format!(
        "--offline test-compile {GOAL} -DtargetClasses={} -Dthreads={} -DskipFailingTests=true -DoutputFormats=XML {flags}",
        classes.format(","),
        jobs()
    );
    let cpu = project.cpu(run, &mut maven(&words, &copy))?;
    // Not parsed, since tests' names may hold characters that XML forbids.
    let report = fs::read(copy.join("target/pit-reports/mutations.xml"))?;
    let report = String::from_utf8_lossy(&report);
    let count = |text| report.matches(text).count();
    let not_run = count("status='NO_COVERAGE'") + count("status='NON_VIABLE'");
    Ok(Each::new(count("<mutation ") - not_run, cpu))
}

/// The CPU seconds of the build that comes before PIT, with the plugins that `seed` leaves out.
pub fn cost_of_build(project: &Project) -> Result<f64> {
    project.cpu(
        "build",
        &mut maven("--offline test-compile", &project.copy("build")?),
    )
}
