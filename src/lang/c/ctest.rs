//! The tests of a CMake project, as CTest lists them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::files::CTEST_LIST;
use crate::domain::error::{At, Result};
use crate::domain::event::Events;
use crate::judge::{
    Capabilities, Conditions, Ending, Observation, Runner, Sharing, Task, TestCase, Worker,
};
use crate::os::{CommandSpec, Limits};
use crate::runners::process::{self, Process};
use crate::subject::Workdir;

/// A test with no other property is started directly. Any other is left to CTest, which is slower.
const PLAIN: [&str; 8] = [
    "COST",
    "ENVIRONMENT",
    "LABELS",
    "PROCESSORS",
    "TIMEOUT",
    "WILL_FAIL",
    "WORKING_DIRECTORY",
    "DISABLED",
];

pub struct CTest(Vec<Test>);

struct Test {
    name: String,
    command: CommandSpec,
    should_fail: bool,
}

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    /// Empty if its program has not been built.
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

impl CTest {
    /// None if the build has made no folder for CTest. `env` is added to that of each test.
    pub fn find(workdir: &Workdir, env: &[(OsString, OsString)]) -> Result<Option<CTest>> {
        let files = WalkDir::new(workdir.root())
            .max_depth(4)
            .sort_by(|a, b| a.file_name().cmp(b.file_name()));
        let lists = files
            .into_iter()
            .flatten()
            .filter(|own| own.file_name() == CTEST_LIST);
        let Some(list) = lists.min_by_key(walkdir::DirEntry::depth) else {
            return Ok(None);
        };
        let ctest = CommandSpec {
            env: env.to_vec(),
            ..CommandSpec::new("ctest", list.path().with_file_name(""))
        };
        let ask = ctest
            .clone()
            .args(["--show-only=json-v1"])
            .args(&workdir.subject.testing.arguments);
        let listing: Listing =
            serde_json::from_slice(&workdir.run(&ask, Limits::NONE)?.stdout).at("ctest")?;
        let listed = listing.tests.into_iter();
        let (mut tests, mut counts) = (
            Vec::from_iter(listed.filter_map(|own| own.test(&ctest))),
            HashMap::new(),
        );
        // Tests of two folders may have one name.
        for Test { name, .. } in &mut tests {
            let count = counts
                .entry(name.clone())
                .and_modify(|own| *own += 1)
                .or_insert(1);
            if *count > 1 {
                *name = format!("{name} #{count}");
            }
        }
        Ok(Some(CTest(tests)))
    }
}

impl Listed {
    /// None if it is disabled.
    fn test(self, ctest: &CommandSpec) -> Option<Test> {
        let property = |name| {
            self.properties
                .iter()
                .find(|own| own.name == name)
                .map_or(&Value::Null, |own| &own.value)
        };
        if property("DISABLED") == true {
            return None;
        }
        let is_plain = self
            .properties
            .iter()
            .all(|own| PLAIN.contains(&&*own.name));
        let (command, should_fail) = match self.command.split_first().filter(|_| is_plain) {
            Some((program, arguments)) => {
                let dir = property("WORKING_DIRECTORY")
                    .as_str()
                    .map_or(&*ctest.dir, Path::new);
                let variables = property("ENVIRONMENT").as_array().into_iter().flatten();
                let variables = variables.filter_map(|own| own.as_str()?.split_once('='));
                let command = CommandSpec {
                    env: ctest.env.clone(),
                    ..CommandSpec::new(program, dir).args(arguments)
                };
                (
                    variables.fold(command, |command, (name, value)| command.env(name, value)),
                    property("WILL_FAIL") == true,
                )
            }
            None => {
                let name = format!("^{}$", regex::escape(&self.name));
                (
                    ctest
                        .clone()
                        .args(["--output-on-failure", "--no-tests=error", "-R", &name]),
                    false,
                )
            }
        };
        Some(Test {
            name: self.name.clone(),
            command,
            should_fail,
        })
    }
}

impl Runner for CTest {
    fn capabilities(&self) -> Capabilities {
        Sharing::Nothing.into()
    }

    fn tests(&self, _: &Worker, _: Events) -> Result<Vec<TestCase>> {
        let case = |own: &Test| TestCase {
            name: own.name.clone(),
            unit: "ctest".into(),
            row: None,
        };
        Ok(self.0.iter().map(case).collect())
    }

    fn run(
        &self,
        worker: &Worker,
        tasks: &[Task],
        conditions: Conditions,
    ) -> Result<Vec<Observation>> {
        let run = |task: &Task| match self.0.iter().find(|own| own.name == task.test.name) {
            Some(own) => Process::from(own.command.clone()).run(
                worker,
                task.limits,
                conditions,
                |finished| process::pass_or_fail(&finished, own.should_fail),
            ),
            // The build asks the faulty program for its tests.
            None => Ok(Observation::new(Ending::Failed)),
        };
        tasks.iter().map(run).collect()
    }
}
