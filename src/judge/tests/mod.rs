//! The rules of the manual's page on engines and limits, on a scripted subject.

mod engines;
mod flaky;
mod limits;
mod scripted;
mod stored;
