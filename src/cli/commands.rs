//! The list of commands.

use clap::{Parser, Subcommand};

use super::arguments::{Apply, Job, List, Mark, Revert, Show};

#[derive(Parser)]
#[command(name = "seed", version, about, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub job: Job,
}

#[derive(Subcommand)]
pub enum Command {
    /// The main job, which plain `seed` does too: seed faults, run the tests, compare suites
    #[command(
        after_help = "Examples:\n  seed --app terpcalc --count 20\n  seed --count all --first-kill --fail-under 80"
    )]
    Run(Box<Job>),
    /// Print the planned faults, and run no test
    #[command(after_help = "Example:\n  seed list --app terpcalc --count 20 --format csv")]
    List(List),
    /// Show one fault of a run: its diff, the tests that detect it, and why a suite missed it
    #[command(after_help = "Example:\n  seed show reports/my-crate src/lib.rs:12")]
    Show(Show),
    /// Write a copy of the subject with the planned faults as markers
    #[command(after_help = "Example:\n  seed mark --app terpcalc --count 20 --out marked")]
    Mark(Mark),
    /// Apply one marked fault in place
    #[command(after_help = "Example:\n  seed apply 7 --app marked")]
    Apply(Apply),
    /// Put back the original after `apply`
    #[command(after_help = "Example:\n  seed revert --app marked")]
    Revert(Revert),
    /// Print a small suite for a PICT, TSL, AllPairs or ACTS model, or check one
    Cover(super::cover::Cover),
    /// Write a seed.toml, for the project's own tests or a drafted unit; or unpack a built-in subject
    Init(super::init::Init),
    /// Write tests that reveal a run's undetected faults, in Rust, Python or Java
    Suggest(super::suggest::Suggest),
    /// Record a run's undetected faults as known, so that --baseline fails only on others
    Accept(super::accept::Accept),
    /// Print a suite of a run as a Rust, pytest or JUnit test file
    Export(super::export::Export),
    /// Group saved pages or other outputs by each uniqueness criterion
    Unique(super::outputs::Unique),
    /// Make the same tables from another tool's matrix, such as Stryker's or PIT's
    Analyze(super::outputs::Analyze),
    /// Run many subjects, seeds and settings from one file, here or on Slurm
    Study(super::study::Study),
    /// Join the shards of a run or a study
    Merge(super::study::Merge),
    /// Write the tables and pages of a stored or interrupted run, or of a study
    Report(super::study::Report),
    /// Set, check and grade a course lab
    #[command(subcommand, after_help = super::lab::EXAMPLES)]
    Lab(super::lab::Lab),
    /// Print the completions for a shell
    #[command(
        after_help = "Example:\n  seed completions bash > ~/.local/share/bash-completion/completions/seed"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  seed man > ~/.local/share/man/man1/seed.1")]
    Man,
}
