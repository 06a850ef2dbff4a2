//! Python projects, from no settings to units. They need `python3`.

mod engines;
mod set_up;
mod survivors;
mod units;

use crate::support::Project;

const AGES: &str = "\
def is_adult(age):
    return age >= 18


def is_small(age):
    return age < 3


def is_zero(age):
    return age == 0
";

const AGE_TESTS: &str = "\
from ages import is_adult, is_small

def test_adult():
    assert is_adult(18) and not is_adult(17)

def test_small():
    assert is_small(1)
";

/// Of the faults in `AGES`, with `AGE_TESTS`.
const STATUSES: [&str; 7] = [
    "2 detected",
    "2 detected",
    "2 detected",
    "6 detected",
    "6 detected",
    "6 survived",
    "10 unreached",
];

fn ages() -> Project {
    Project::of(&[("ages.py", AGES), ("test_ages.py", AGE_TESTS)])
}

/// The last run's, by line.
fn statuses(project: &Project) -> Vec<String> {
    let mut found = project.faults("line status");
    found.sort_by_key(|own| (own.find(' '), own.clone()));
    found
}
