//! Tests of the `seed` command, run as a user runs it.

mod bad_input;
mod support;
mod terpcalc;
