//! Small projects in temporary folders, and what a run on one leaves behind.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A row of a CSV file, by column.
pub type Row = BTreeMap<String, String>;

/// `is_adult` is well tested, `is_small` is run but not checked, and `is_zero` is never run.
pub const AGES: &str = "\
pub fn is_adult(age: u32) -> bool { age >= 18 }
pub fn is_small(age: u32) -> bool { age < 3 }
pub fn is_zero(age: u32) -> bool { age == 0 }
#[test] fn child() { assert!(!is_adult(17)); is_small(1); }
#[test] fn adult() { assert!(is_adult(18)); }
#[test] fn both() { assert!(is_adult(18) && is_adult(40)); }
";

pub fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{rest}\n")
}

/// A folder that holds the subject as `app`, the results as `out`, and the scratch space as `tmp`.
pub struct Project(TempDir);

impl Project {
    pub fn of(files: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        for folder in ["app", "tmp"] {
            fs::create_dir(project.path(folder)).unwrap();
        }
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// A crate named `app`; `files` may replace its manifest.
    pub fn library(source: &str, files: &[(&str, &str)]) -> Project {
        let manifest = manifest("app", "");
        let own = [("Cargo.toml", manifest.as_str()), ("src/lib.rs", source)];
        Project::of(&[&own, files].concat())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `name` is relative to the subject.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.path("app").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let seed = std::env::var_os(crate::pinned::VARIABLE);
        let mut command = Command::new(seed.unwrap_or(env!("CARGO_BIN_EXE_seed").into()));
        command
            .args(words.split_whitespace())
            .current_dir(self.0.path())
            .env("TMPDIR", self.path("tmp"))
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env_remove("GITHUB_ACTIONS");
        command
    }

    pub fn seed(&self, words: &str) -> Answer {
        Answer::of(&mut self.command(words))
    }

    /// The main job on the subject, which must succeed and leave the subject as it was.
    #[track_caller]
    pub fn run(&self, flags: &str) -> Answer {
        let before = snapshot(&self.path("app"));
        let answer = self.seed(&format!("--app app --out out {flags}")).ok();
        assert_eq!(snapshot(&self.path("app")), before);
        answer
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    /// The last run's faults, each as the named columns with blanks between.
    pub fn faults(&self, columns: &str) -> Vec<String> {
        let cells = |row: &Row| {
            let cells: Vec<&str> = columns.split(' ').map(|name| row[name].as_str()).collect();
            cells.join(" ")
        };
        self.table("out/faults.csv").iter().map(cells).collect()
    }

    /// The places of the faults that `seed list` plans, as `file:line`, each once. The plan is
    /// left in `out/plan.csv`.
    #[track_caller]
    pub fn listed(&self, flags: &str) -> Vec<String> {
        let plan = self
            .seed(&format!("list --count all --format csv {flags}"))
            .ok()
            .stdout;
        self.write("../out/plan.csv", &plan);
        let mut plan = csv::Reader::from_reader(plan.as_bytes());
        let rows = plan.deserialize().map(Result::<Row, _>::unwrap);
        let mut places: Vec<String> = rows
            .map(|row| format!("{}:{}", row["file"], row["line"]))
            .collect();
        places.dedup();
        places
    }

    /// Runs git in the subject's folder.
    pub fn git(&self, words: &str) -> String {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=seed",
            "-c",
            "user.email=seed@localhost",
            "-c",
            "commit.gpgsign=false",
        ]);
        Answer::of(
            git.args(words.split_whitespace())
                .current_dir(self.path("app")),
        )
        .ok()
        .stdout
    }

    /// Whether any process that a run started is still there.
    pub fn has_processes(&self) -> bool {
        let own = self.path("tmp").into_os_string().into_string().unwrap();
        fs::read_dir("/proc").unwrap().flatten().any(|process| {
            let environment = fs::read(process.path().join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(&own)
        })
    }

    pub fn summary(&self) -> serde_json::Value {
        serde_json::from_str(&self.read("out/summary.json")).unwrap()
    }

    /// Runs both engines, which must agree on every cell. The switch engine's results are left.
    #[track_caller]
    pub fn run_both(&self, flags: &str) -> Answer {
        let results = || (self.faults("id status"), self.read("out/matrix.csv"));
        self.run(&format!("{flags} --engine rewrite"));
        let rewritten = results();
        let answer = self.run(flags);
        assert_eq!(results(), rewritten);
        answer
    }
}

#[derive(Debug)]
pub struct Answer {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Answer {
    pub fn of(command: &mut Command) -> Answer {
        let output = command.output().unwrap();
        Answer {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Answer {
        self.ends(0, "")
    }

    /// Checks the exit code, and that standard error holds `words`.
    #[track_caller]
    pub fn ends(self, code: i32, words: &str) -> Answer {
        assert!(
            self.code == Some(code) && self.stderr.contains(words),
            "wanted exit {code} and `{words}`, but got {:?}:\n{}\n{}",
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, words: &str) -> Answer {
        assert!(
            self.stdout.contains(words),
            "no `{words}` in:\n{}",
            self.stdout
        );
        self
    }
}

/// Waits for something that another process is about to bring about.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let mut patience =
        (0..12_000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
    assert!(patience.any(|_| holds()));
}

/// Every file under a folder, with a hash of its bytes.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, blake3::Hash> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    entries
        .filter(|entry| entry.path().is_file())
        .map(|entry| {
            let name = entry.path().strip_prefix(folder).unwrap().to_owned();
            (name, blake3::hash(&fs::read(entry.path()).unwrap()))
        })
        .collect()
}
