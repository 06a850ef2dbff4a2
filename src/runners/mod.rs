//! Runners that work for a subject in any language.

pub mod command;
pub mod http;
pub mod in_workdir;
pub mod lcov;
pub mod logs;
pub mod test_command;
