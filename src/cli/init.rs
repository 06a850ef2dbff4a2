//! `seed init`: a first unit and model for a crate, or a built-in subject as files.

use std::cmp::Reverse;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::{is_in_use, print};
use crate::domain::error::{At, Error, Result};
use crate::domain::text;
use crate::domain::text::{counted, listed};
use crate::lang::rust::draft::{Api, Draft, Function};
use crate::lang::rust::project::{CargoOptions, Project};
use crate::operators::survey::Cfg;
use crate::subject::{builtin, config};
use crate::suites::covering::listing::Scope;

const OTHERS_SHOWN: usize = 12;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  seed init --function parse\n  seed init calculator --from terpcalc"
)]
pub struct Init {
    /// The crate's folder; with --from, a new or empty one
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A public function, as `name` or `Type::name` [default: the one with most parameters]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Unpack this built-in subject instead
    #[arg(long, value_name = "APP", conflicts_with = "function")]
    from: Option<String>,
}

pub fn run(flags: &Init) -> Result<()> {
    let dir = &flags.dir;
    if let Some(app) = &flags.from {
        return unpack(app, dir);
    }
    let api = read_libraries(dir)?;
    let drafts = api.iter().flat_map(|api| {
        api.functions
            .iter()
            .map(move |function| (function, Draft::of(function, api)))
    });
    let drafts = drafts.collect_vec();
    let (function, draft) = choose(&drafts, flags.function.as_deref())?;
    let model = write(dir, function, draft)?;
    let others = drafts
        .iter()
        .filter(|(other, draft)| draft.is_ok() && other.path != function.path);
    let others = others.map(|(other, _)| short(other)).collect_vec();
    print(|out| {
        let parameters = counted(draft.parameters.len(), "parameter");
        writeln!(
            out,
            "Drafted a unit for {}, with {parameters}, in {}.",
            function.path,
            dir.join(config::FILE).display()
        )?;
        writeln!(
            out,
            "Look over its values in {}, then run: seed --app {}",
            model.display(),
            dir.display()
        )?;
        writeln!(
            out,
            "The pool is now the units' rows, and not the crate's own tests."
        )?;
        if others.is_empty() {
            Ok(())
        } else {
            writeln!(
                out,
                "`--function NAME` adds another: {}",
                listed(&others, OTHERS_SHOWN)
            )
        }
    })
}

fn unpack(app: &str, dir: &Path) -> Result<()> {
    if builtin::names().all(|name| name != app) {
        let (guess, all) = (
            text::suggestion(app, builtin::names()),
            builtin::names().join(", "),
        );
        return Err(Error::Input(format!(
            "`{app}` is not a built-in subject.{guess} Built in: {all}"
        )));
    }
    let shown = dir.display();
    if is_in_use(dir) {
        return Err(Error::Input(format!(
            "{shown} is in use; name a new or empty folder, as in `seed init my-{app} --from {app}`"
        )));
    }
    builtin::unpack(app, dir)?;
    // With the folder's bare name, `--app` might mean the built-in subject.
    let folder = Path::new(".").join(dir);
    print(|out| {
        writeln!(
            out,
            "Unpacked {app} into {shown}. To run it: seed --app {}",
            folder.display()
        )
    })
}

fn read_libraries(dir: &Path) -> Result<Vec<Api>> {
    if !dir.join("Cargo.toml").is_file() {
        return Err(Error::Input(format!(
            "{} has no Cargo.toml. Name a crate's folder, or see a whole subject with `seed init DIR --from terpcalc`",
            dir.display()
        )));
    }
    let project = Project::inspect(&dir.canonicalize().at(dir)?, &CargoOptions::default())?;
    let mut found = Vec::new();
    for package in &project.seeded {
        for library in package
            .targets
            .iter()
            .filter(|target| target.is_lib() || target.is_rlib())
        {
            let cfg = Cfg::parse(&project.default_cfg(package)?);
            found.push(Api::read(
                &library.name,
                library.src_path.as_std_path(),
                &cfg,
            )?);
        }
    }
    Ok(found)
}

type Drafted<'a> = (&'a Function, std::result::Result<Draft, String>);

fn choose<'a>(drafts: &'a [Drafted], wanted: Option<&str>) -> Result<(&'a Function, &'a Draft)> {
    let by_hand = "Write the unit in seed.toml: a `call` can build any argument, and a `command` can run a binary";
    let Some(wanted) = wanted else {
        let usable = drafts
            .iter()
            .filter_map(|(function, draft)| Some((*function, draft.as_ref().ok()?)));
        let richest = usable.min_by_key(|(function, draft)| {
            (
                Reverse(draft.parameters.len()),
                function.path.matches("::").count(),
            )
        });
        return richest.ok_or_else(|| {
            Error::Input(format!(
                "no public function of a library takes plain values and returns a result. {by_hand}"
            ))
        });
    };
    let is_exact = |function: &Function| function.path == wanted || short(function) == wanted;
    let mut matching = drafts
        .iter()
        .filter(|(function, _)| is_exact(function))
        .collect_vec();
    if matching.is_empty() {
        matching.extend(
            drafts
                .iter()
                .filter(|(function, _)| function.path.ends_with(&format!("::{wanted}"))),
        );
    }
    match matching[..] {
        [(function, Ok(draft))] => Ok((function, draft)),
        [(function, Err(cause))] => Err(Error::Input(format!(
            "{} cannot be drafted: {cause}. {by_hand}",
            function.path
        ))),
        [] => {
            let names = drafts
                .iter()
                .map(|(function, _)| short(function))
                .collect_vec();
            let guess = text::suggestion(wanted, names.iter().copied());
            Err(Error::Input(format!(
                "there is no public function `{wanted}`.{guess} There are: {}",
                listed(&names, OTHERS_SHOWN)
            )))
        }
        _ => {
            let names = matching
                .iter()
                .map(|(function, _)| function.path.as_str())
                .collect_vec();
            Err(Error::Input(format!(
                "several functions are named `{wanted}`; choose among {}",
                listed(&names, OTHERS_SHOWN)
            )))
        }
    }
}

/// Adds the unit to the settings, and returns the model's file. Nothing is overwritten.
fn write(dir: &Path, function: &Function, draft: &Draft) -> Result<PathBuf> {
    let name = short(function)
        .replace("::", "-")
        .replace("r#", "")
        .to_lowercase();
    let (known, settings) = (config::load(dir, Scope::default())?, dir.join(config::FILE));
    let model = dir.join(format!("{name}.tsl"));
    if known.test.is_some() || known.build.is_some() {
        return Err(Error::Input(format!(
            "{} has a `test` or `build` command, which a `call` unit cannot go with; remove that first",
            settings.display()
        )));
    } else if known.units.iter().any(|unit| unit.name == name) || model.symlink_metadata().is_ok() {
        return Err(Error::Input(format!(
            "unit `{name}` or {} is there already; remove both, or choose another with --function",
            model.display()
        )));
    }
    let [name, file, call] =
        [name.clone(), format!("{name}.tsl"), draft.call.clone()].map(toml::Value::String);
    let gap = if settings.exists() { "\n" } else { "" };
    let unit = format!("{gap}[[unit]]\nname = {name}\nmodel = {file}\ncall = {call}\n");
    fs::write(&model, draft.model(&function.path)).at(&model)?;
    let mut file = fs::File::options()
        .create(true)
        .append(true)
        .open(&settings)
        .at(&settings)?;
    file.write_all(unit.as_bytes()).at(&settings)?;
    Ok(model)
}

/// Without the crate's name.
fn short(function: &Function) -> &str {
    function
        .path
        .split_once("::")
        .map_or(&function.path, |(_, rest)| rest)
}
