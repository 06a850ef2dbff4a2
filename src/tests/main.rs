//! Tests of the `seed` command, run as a user runs it.

mod bad_input;
mod cover;
mod coverage;
mod drafts;
mod everyday;
mod hazards;
mod imports;
mod labs;
mod layers;
mod library;
mod manual;
mod markers;
mod nothing_lost;
mod other_languages;
mod pages;
mod pinned;
mod platforms;
mod reruns;
mod shapes;
mod shortcuts;
mod stored;
mod studies;
mod support;
mod terpcalc;
mod units;
mod web;
