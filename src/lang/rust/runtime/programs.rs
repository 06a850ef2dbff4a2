//! Runs the programs of `seed suggest`, through a table of operations that it writes for each subject.

use std::any::Any;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::str::{FromStr, Split};

/// A test that expected more would be hard to read.
const LONGEST_SHOWN: usize = 600;

/// Reads its arguments, makes its call, and says what it saw. None if the arguments do not fit.
pub type Operation = fn(&mut Machine) -> Option<String>;

pub struct Machine {
    words: Split<'static, char>,
    /// The result of each step so far, unless it has been moved.
    results: Vec<Option<Box<dyn Any>>>,
}

pub fn run(program: &'static str, operations: &[Operation]) -> String {
    let (mut results, mut seen) = (Vec::new(), Vec::new());
    for step in program.split('\u{1e}') {
        results.push(None);
        let mut machine = Machine {
            words: step.split('\u{1f}'),
            results,
        };
        let operation = machine
            .words
            .next()
            .and_then(|id| operations.get(id.parse::<usize>().ok()?));
        let own = catch_unwind(AssertUnwindSafe(|| operation?(&mut machine)));
        let goes_on = matches!(own, Ok(Some(_)));
        seen.push(own.map_or("!".into(), |own| own.unwrap_or("?".into())));
        results = machine.results;
        if !goes_on {
            break;
        }
    }
    seen.join("\u{1e}")
}

impl Machine {
    pub fn text(&mut self) -> Option<&'static str> {
        self.words.next()?.get(1..)
    }

    pub fn parse<T: FromStr>(&mut self) -> Option<T> {
        self.text()?.parse().ok()
    }

    pub fn list<T>(&mut self, item: impl Fn(&mut Machine) -> Option<T>) -> Option<Vec<T>> {
        (0..self.parse::<usize>()?).map(|_| item(self)).collect()
    }

    pub fn option<T>(&mut self, some: impl Fn(&mut Machine) -> Option<T>) -> Option<Option<T>> {
        if self.words.clone().next()? == "n" {
            self.words.next().map(|_| None)
        } else {
            some(self).map(Some)
        }
    }

    /// With its position, at which it can be put back.
    pub fn take<T: Any>(&mut self) -> Option<(usize, T)> {
        let at = self.parse::<usize>()?;
        Some((at, *self.results.get_mut(at)?.take()?.downcast().ok()?))
    }

    pub fn put_back<T: Any>(&mut self, (at, value): (usize, T)) {
        self.results[at] = Some(Box::new(value));
    }

    /// As the result of this step.
    pub fn keep<T: Any>(&mut self, value: T) {
        self.put_back((self.results.len() - 1, value));
    }
}

/// `Looked(&result).seen()` finds [`Shown`] where it can, and [`Opaque`] otherwise.
pub struct Looked<'a, T>(pub &'a T);

pub trait Shown {
    fn seen(self) -> String;
}

impl<T: Debug> Shown for Looked<'_, T> {
    fn seen(self) -> String {
        match format!("~{:?}", self.0) {
            text if text == "~()"
                || text.len() > LONGEST_SHOWN
                || text.contains(['\u{1d}', '\u{1e}']) =>
            {
                "-".into()
            }
            text => text,
        }
    }
}

pub trait Opaque {
    fn seen(self) -> String;
}

impl<T> Opaque for &Looked<'_, T> {
    fn seen(self) -> String {
        "-".into()
    }
}
