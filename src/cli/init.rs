//! `seed init`: a first unit and model for a project, flags for its own tests, or a built-in subject as files.

use std::path::{Path, PathBuf};

use clap::Args;

use super::print;
use crate::domain::error::Result;
use crate::domain::text::counted;
use crate::jobs::init;
use crate::lang::rust::mutants_config;
use crate::subject::config;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  seed init --own-tests\n  seed init --function parse\n  seed init calculator --from terpcalc"
)]
pub struct Init {
    /// The project's folder; with --from, a new or empty one
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A public function, as `name` or `Type::name` [default: the one with most parameters]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Write flags for judging the project's own tests instead
    #[arg(long, conflicts_with_all = ["function", "from"])]
    own_tests: bool,
    /// Unpack this built-in subject instead
    #[arg(long, value_name = "APP", conflicts_with = "function")]
    from: Option<String>,
}

pub fn run(flags: &Init) -> Result<()> {
    let (dir, shown) = (&flags.dir, flags.dir.display());
    if let Some(app) = &flags.from {
        init::unpack(app, dir)?;
        // With the folder's bare name, `--app` might mean the built-in subject.
        let folder = Path::new(".").join(dir);
        return print(|out| {
            writeln!(
                out,
                "Unpacked {app} into {shown}. To run it: seed --app {}",
                folder.display()
            )
        });
    }
    if flags.own_tests {
        return own_tests(dir);
    }
    let (unit, model) = init::add_unit(dir, flags.function.as_deref())?;
    let (parameters, settings) = (
        counted(unit.parameters, "parameter"),
        dir.join(config::FILE),
    );
    print(|out| {
        writeln!(
            out,
            "Drafted a unit for {}, with {parameters}, in {}.",
            unit.function,
            settings.display()
        )?;
        writeln!(
            out,
            "Look over its values in {}, then run: seed --app {shown} --reached",
            model.display()
        )?;
        writeln!(
            out,
            "While seed.toml has a unit, seed runs tests made from its model, and not the project's own."
        )?;
        if !unit.others.is_empty() {
            writeln!(out, "`--function NAME` adds another: {}", unit.others)?;
        }
        Ok(())
    })
}

fn own_tests(dir: &Path) -> Result<()> {
    let (exclusions, settings) = (init::add_run_section(dir)?, dir.join(config::FILE));
    print(|out| {
        write!(out, "Wrote a [run] section in {}", settings.display())?;
        if let Some(own) = exclusions {
            write!(out, ", with the exclusions of {}", mutants_config::FILE)?;
            if !own.others.is_empty() {
                write!(
                    out,
                    " but for {}, which its comments name",
                    own.others.len()
                )?;
            }
        }
        writeln!(out, ".\nTo run it: seed --app {}", dir.display())
    })
}
