//! What `seed` says of itself: help, completions and the man page.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::commands::Arguments;

/// The top-level help, which fits a terminal of 80 columns by 24 lines.
const OVERVIEW: &str = "\
Seeds faults, and shows which way of choosing tests finds the most of them.

Examples:
  seed --app terpcalc --count 20    compare suites on the built-in calculator
  seed --count 100                  judge this project's own tests
  seed --in-diff main --count all   judge them on what a branch changes

Usage: seed [OPTIONS], or seed COMMAND; each command has its own --help
  run, suggest, accept  the main job; test what it missed, or accept that
  list, show, report    see the faults to be seeded, one fault, or a past run
  init, cover, export   draft a model, make a pairwise suite, write it as tests
  mark, apply, revert   work with faults as markers in the source
  unique, analyze       group saved pages; analyse another tool's matrix
  study, merge          run many subjects and seeds, here or on a cluster
  lab                   set, check and grade a course lab
  completions, man      print shell completions, or the man page

Options:
  --app APP     a folder [default: .], or terpcalc, terppaint, terppresent,
                terpspreadsheet, terpword, registrar, railfare or parcelpost
  --count N     how many faults to seed, or `all` [default: 20]
  --verbose     print every table, and not only the answer
  --out DIR     the folder for the results [default: reports/<name>]
";

pub fn command() -> clap::Command {
    Arguments::command()
        .mut_subcommands(with_examples_first)
        .override_help(OVERVIEW)
}

fn with_examples_first(command: clap::Command) -> clap::Command {
    command
        .help_template("{about}{after-help}\n\n{usage-heading} {usage}\n\n{all-args}")
        .mut_subcommands(with_examples_first)
}

pub fn completions(shell: Shell, out: &mut dyn Write) -> io::Result<()> {
    // clap_complete panics if a write fails, as on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "seed", &mut script);
    out.write_all(&script)
}

/// Writes one man page that covers every command.
pub fn man(out: &mut dyn Write) -> io::Result<()> {
    let mut whole = Arguments::command().disable_help_subcommand(true);
    whole.build();
    let (page, mut pending) = (
        clap_mangen::Man::new(whole.clone()),
        Vec::from_iter(whole.get_subcommands()),
    );
    page.render_title(out)?;
    page.render_name_section(out)?;
    writeln!(out, ".SH DESCRIPTION\n.nf\n{}.fi", as_roff(OVERVIEW))?;
    pending.reverse();
    while let Some(command) = pending.pop() {
        let help = with_examples_first(command.clone())
            .term_width(72)
            .render_long_help()
            .to_string();
        writeln!(
            out,
            ".SH \"{}\"\n.nf\n{}.fi",
            command.get_bin_name().unwrap_or_default().to_uppercase(),
            as_roff(&help)
        )?;
        pending.extend(Vec::from_iter(command.get_subcommands()).into_iter().rev());
    }
    writeln!(
        out,
        ".SH \"EXIT STATUS\"\n0 done; 1 a check that was asked for is not met; 2 wrong usage or input;"
    )?;
    writeln!(
        out,
        "3 the subject does not build, or its tests fail, even with no fault seeded; 130 interrupted."
    )
}

fn as_roff(text: &str) -> String {
    text.lines()
        .map(|line| {
            format!(
                "\\&{}\n",
                line.replace('\\', "\\e")
                    .replace('-', "\\-")
                    .replace('…', "...")
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::builtin;

    #[test]
    fn the_overview_fits_a_screen_and_names_every_command_and_subject() {
        assert!(OVERVIEW.lines().count() < 24 && OVERVIEW.lines().all(|line| line.len() < 80));
        let (command, words) = (
            Arguments::command(),
            Vec::from_iter(OVERVIEW.split([' ', ',', '\n'])),
        );
        for name in builtin::names()
            .collect::<Vec<&str>>()
            .into_iter()
            .chain(command.get_subcommands().map(clap::Command::get_name))
        {
            assert!(words.contains(&name), "{name}");
        }
    }

    #[test]
    fn every_command_has_examples_and_they_parse() {
        let whole = Arguments::command();
        let commands = whole
            .get_subcommands()
            .flat_map(|command| command.get_subcommands().chain([command]));
        for command in commands {
            let text = command
                .get_after_help()
                .map(ToString::to_string)
                .unwrap_or_default();
            let examples = Vec::from_iter(text.lines().filter(|line| line.starts_with("  seed ")));
            assert!(!examples.is_empty(), "{}", command.get_name());
            for example in examples {
                let example = example
                    .trim()
                    .split(" > ")
                    .flat_map(|part| part.split("  "))
                    .next()
                    .unwrap();
                let words = shlex::split(example)
                    .unwrap()
                    .into_iter()
                    .map(Into::into)
                    .collect();
                assert!(
                    whole
                        .clone()
                        .try_get_matches_from(crate::cli::cover::without_pict_options(words))
                        .is_ok(),
                    "{example}"
                );
            }
        }
    }
}
