//! Systems that lack or refuse the speed-ups for Linux, and machines that fail.

use std::process::Command;

use crate::support::{AGES, Answer, Project};

/// Its faults hang by spinning and by sleeping, and write to the working copy.
const HAZARDS: &str = r#"pub fn spins(a: bool, b: bool) { while a && b {} }
pub fn sleeps(a: bool, b: bool) { if a && b { std::thread::park(); } }
pub fn litters(a: bool, b: bool) { if a && b { std::fs::write("litter", "").unwrap(); } }
pub fn checked(a: bool, b: bool) -> bool { a && b }
pub fn all(a: bool) -> bool {
    assert!(!std::path::Path::new("litter").exists());
    spins(a, false); sleeps(a, false); litters(a, false); checked(a, false)
}
#[test] fn t() { assert!(!all(true)); }"#;
const CALL: &str = "[[unit]]\nname = 'all'\ntable = 'rows.csv'\ncall = 'app::all({a})'";
const FLAGS: &str = "--app app --out out --count all --classes logical";

/// `change` alters how `seed` is started.
fn assert_verdicts(change: impl Fn(Command) -> Command) {
    for (files, failure) in [
        (&[][..], "detected failure"),
        (
            &[("seed.toml", CALL), ("rows.csv", "a\ntrue\n")][..],
            "detected output",
        ),
    ] {
        let project = Project::library(HAZARDS, files);
        Answer::of(&mut change(project.command(FLAGS))).ok();
        assert_eq!(
            project.faults("status how"),
            ["detected hang", "detected hang", "survived ", failure]
        );
        assert_eq!(project.summary()["rebuilt"], 0);
        assert!(!project.has_processes());
    }
}

#[test]
fn the_portable_platform_gives_the_same_verdicts() {
    assert_verdicts(|mut seed| {
        seed.env("SEED_PORTABLE", "1");
        seed
    });
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn each_speed_up_turns_itself_off_where_the_system_refuses_it() {
    // As a container may, this starts a program under a filter that answers EPERM to prctl,
    // inotify_init1, seccomp and pidfd_open.
    let source = r#"use std::os::unix::process::CommandExt;
#[repr(C)] struct Rule(u16, u8, u8, u32);
#[repr(C)] struct Filter(u16, *const Rule);
extern "C" { fn prctl(option: i32, ...) -> i32; }
fn main() {
    let mut rules = vec![Rule(0x20, 0, 0, 0)];
    for call in [157, 294, 317, 434] { rules.extend([Rule(0x15, 0, 1, call), Rule(0x06, 0, 0, 0x5_0001)]); }
    rules.push(Rule(0x06, 0, 0, 0x7fff_0000));
    let filter = Filter(rules.len() as u16, rules.as_ptr());
    assert_eq!(unsafe { prctl(38, 1u64, 0u64, 0u64, 0u64) | prctl(22, 2u64, &filter) }, 0);
    let words: Vec<_> = std::env::args().collect();
    panic!("{}", std::process::Command::new(&words[1]).args(&words[2..]).exec());
}"#;
    let tool = Project::of(&[("refusing.rs", source)]);
    let mut rustc = Command::new("rustc");
    Answer::of(rustc.arg("refusing.rs").current_dir(tool.path("app"))).ok();
    assert_verdicts(|seed| {
        let mut refusing = Command::new(tool.path("app/refusing"));
        refusing.arg(seed.get_program()).args(seed.get_args());
        refusing.envs(
            seed.get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        refusing.current_dir(seed.get_current_dir().unwrap());
        refusing
    });
}

#[test]
fn a_failure_of_the_machine_names_the_path_or_tool_and_what_to_do() {
    let project = Project::library(AGES, &[]);
    let with = |name, value: &str| Answer::of(project.command(FLAGS).env(name, value));
    with("TMPDIR", "/no/such/folder")
        .ends(2, "/no/such/folder")
        .ends(2, "Set TMPDIR to");
    with("PATH", "/no/such/folder").ends(2, "cargo: no such program; is it installed");
}
