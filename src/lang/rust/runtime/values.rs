//! Turns a model's text into the arguments of a call, and the call's result into text.

use std::borrow::Cow;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

/// Unwinds out of a call whose named argument did not parse.
pub struct Unparsed(pub &'static str);

pub fn value<T: Value<Way>, Way>(text: &'static str, name: &'static str) -> T {
    T::read(text).unwrap_or_else(|| std::panic::resume_unwind(Box::new(Unparsed(name))))
}

/// `Way` only keeps the implementations apart; inference finds the one that fits.
pub trait Value<Way>: Sized {
    fn read(text: &'static str) -> Option<Self>;
}

pub struct Parsed;
pub struct AsText;
pub struct Wrapped<Way>(PhantomData<Way>);

impl<T: FromStr> Value<Parsed> for T {
    fn read(text: &'static str) -> Option<T> {
        text.parse().ok()
    }
}

impl Value<AsText> for &str {
    fn read(text: &'static str) -> Option<Self> {
        Some(text)
    }
}

impl Value<AsText> for &Path {
    fn read(text: &'static str) -> Option<Self> {
        Some(Path::new(text))
    }
}

impl<T: Value<Way>, Way> Value<Wrapped<Way>> for Option<T> {
    fn read(text: &'static str) -> Option<Self> {
        match text {
            "" => Some(None),
            _ => T::read(text).map(Some),
        }
    }
}

impl<T: Value<Way>, Way> Value<Wrapped<Way>> for Vec<T> {
    fn read(text: &'static str) -> Option<Self> {
        match text {
            "" => Some(Vec::new()),
            _ => text.split(',').map(|part| T::read(part.trim())).collect(),
        }
    }
}

impl<T: Value<Way>, Way> Value<Wrapped<Way>> for &mut [T] {
    fn read(text: &'static str) -> Option<Self> {
        Some(Vec::<T>::read(text)?.leak())
    }
}

impl<T: Value<Way>, Way> Value<Wrapped<Way>> for &[T] {
    fn read(text: &'static str) -> Option<Self> {
        Some(Vec::<T>::read(text)?.leak())
    }
}

impl<T: Value<Way>, Way> Value<Wrapped<Way>> for &T {
    fn read(text: &'static str) -> Option<Self> {
        Some(Box::leak(Box::new(T::read(text)?)))
    }
}

/// `(&Output(&result)).text()` finds [`Verbatim`] where it can, and [`Debugged`] otherwise.
pub struct Output<'a, T>(pub &'a T);

pub trait Text: AsRef<str> {}
impl Text for String {}
impl Text for &String {}
impl Text for &str {}
impl Text for Box<str> {}
impl Text for Cow<'_, str> {}

pub trait Verbatim {
    fn text(&self) -> String;
}

impl<T: Text> Verbatim for Output<'_, T> {
    fn text(&self) -> String {
        self.0.as_ref().to_owned()
    }
}

pub trait Debugged {
    fn text(&self) -> String;
}

impl<T: Debug> Debugged for &Output<'_, T> {
    fn text(&self) -> String {
        format!("{:?}", self.0)
    }
}
