//! The compiler: how the build calls it, and those calls made again with other arguments.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::domain::error::{At, Result};
use crate::domain::text;
use crate::os::CommandSpec;
use crate::subject::{Subject, Tree, Workdir, resolved};

pub const DATABASE: &str = "compile_commands.json";

/// Those for C++ may link a program that has C in it.
static COMPILER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([\w.]+-)*(g?cc|clang|c89|c99|[cg]\+\+|clang\+\+)(-[\d.]+)?$")
        .expect("a valid pattern")
});
/// Arguments about what is written, linked or warned of; and those of them that take another.
static DROPPED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"^(-[cwS]|-o.*|-M.*|-W[^p].*|-Wp[^,].*|-W|-Wp,-M.*|-pedantic.*|-g.*|-[lL].*|-shared|-flto.*|-save-temps.*|--coverage|-f(diagnostics-)?color.*|[^-].*\.([choasS]|cc|cpp|so[.\d]*|dylib))$",
        r"^(-o|-M[FTQ]|-L|-Xlinker)$",
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

/// One source file as one call compiles it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Compilation {
    /// The paths here are the user's, so that it can be made in any copy.
    pub source: PathBuf,
    dir: PathBuf,
    pub compiler: PathBuf,
    /// With `COPY` for the top of the copy.
    pub flags: Vec<String>,
}

const COPY: &str = "<copy>";

impl Compilation {
    /// Those of one call in `tree`, whose words start with the compiler.
    fn of_call(dir: &Path, words: &[String], tree: &Tree) -> Vec<Compilation> {
        let Some((compiler, arguments)) = words.split_first() else {
            return Vec::new();
        };
        let ([is_dropped, takes_value], top) = (&*DROPPED, tree.top.to_string_lossy());
        let (mut flags, mut sources, mut rest) = (Vec::new(), Vec::new(), arguments.iter());
        while let Some(word) = rest.next() {
            if ["-E", "-M", "-MM"].contains(&&**word) {
                return Vec::new();
            } else if takes_value.is_match(word) {
                rest.next();
            } else if ["-include", "-imacros"].contains(&&**word) {
                let both = [word].into_iter().chain(rest.next());
                flags.extend(both.map(|own| own.replace(&*top, COPY)));
            } else if word.ends_with(".c") && !word.starts_with('-') {
                sources.push(resolved(&dir.join(word)));
            } else if !is_dropped.is_match(word) {
                flags.push(word.replace(&*top, COPY));
            }
        }
        // A configuration step removes the files that it tries.
        let compilation = |source: PathBuf| {
            Some(Compilation {
                source: tree.original_of(&source).filter(|_| source.is_file())?,
                dir: tree.original_of(dir)?,
                compiler: compiler.into(),
                flags: flags.clone(),
            })
        };
        sources.into_iter().filter_map(compilation).collect()
    }

    /// The call in this copy. It needs arguments that say what to write.
    pub fn call(&self, tree: &Tree) -> CommandSpec {
        let top = tree.top.to_string_lossy();
        CommandSpec::new(&self.compiler, tree.path_of(&self.dir))
            .args(self.flags.iter().map(|flag| flag.replace(COPY, &top)))
            .args([tree.path_of(&self.source)])
            .env("LC_ALL", "C")
    }

    pub fn dir(&self, tree: &Tree) -> PathBuf {
        tree.path_of(&self.dir)
    }
}

/// What the stand-ins for the compiler have written into this folder.
pub fn recorded(folder: &Path, tree: &Tree) -> Result<Vec<Compilation>> {
    let mut all = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        let record = String::from_utf8_lossy(&fs::read(&path).at(&path)?).into_owned();
        if let [dir, words @ ..] =
            &Vec::from_iter(record.split_terminator('\0').map(str::to_owned))[..]
        {
            all.extend(Compilation::of_call(Path::new(dir), words, tree));
        }
    }
    Ok(all)
}

/// Those that the project's compilation database lists, if it has one.
pub fn listed(workdir: &Workdir) -> Result<Vec<Compilation>> {
    #[derive(Deserialize)]
    struct Entry {
        directory: String,
        arguments: Option<Vec<String>>,
        command: Option<String>,
    }
    let (root, copy) = (&workdir.subject.root, workdir.root());
    let mut paths = [copy.join(DATABASE), copy.join("build").join(DATABASE)].into_iter();
    let Some(path) = paths.find(|path| path.is_file()) else {
        return Ok(Vec::new());
    };
    let entries: Vec<Entry> = serde_json::from_str(&text::read(&path, DATABASE)?).at(DATABASE)?;
    // The build itself may have written it.
    let in_copy = |word: &String| {
        let users = workdir.in_users_paths(word);
        users.replace(&*root.to_string_lossy(), &copy.to_string_lossy())
    };
    let of_entry = |entry: Entry| {
        let words = (entry.arguments).or_else(|| shlex::split(&entry.command?));
        let words = Vec::from_iter(words.iter().flatten().map(in_copy));
        Compilation::of_call(&copy.join(in_copy(&entry.directory)), &words, &workdir.tree)
    };
    Ok(entries.into_iter().flat_map(of_entry).collect())
}

/// A folder to put first on the PATH, with a script in the place of each compiler. It is how `seed` learns
/// the flags of any build, and adds its own.
pub struct StandIns(PathBuf);

impl StandIns {
    pub fn install(subject: &Subject) -> Result<StandIns> {
        let (folder, links) = (
            subject.scratch.path.join("compilers"),
            subject.scratch.folder("compilers/real")?,
        );
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = Vec::from_iter(std::env::split_paths(&path).filter(|own| own.is_absolute()));
        let on_path = folders
            .iter()
            .rev()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let named = (subject.config.build.iter().map(|words| (&words[0]).into()))
            .chain(std::env::var_os("CC"));
        let programs = on_path
            .map(|entry| entry.path())
            .chain(named.map(PathBuf::from));
        let by_name: BTreeMap<OsString, PathBuf> = programs
            .filter(|own| own.is_absolute() && is_compiler(own) && own.is_file())
            .filter_map(|own| Some((own.file_name()?.to_owned(), own)))
            .collect();
        for (name, real) in by_name {
            let script = folder.join(&name);
            fs::write(&script, include_str!("runtime/compiler.sh"))
                .and_then(|()| fs::set_permissions(&script, fs::Permissions::from_mode(0o755)))
                .and_then(|()| symlink(real, links.join(name)))
                .at(&script)?;
        }
        Ok(StandIns(folder))
    }

    /// The script for a program that is a compiler; else the program.
    pub fn instead_of(&self, program: &OsStr) -> OsString {
        let path = Path::new(program);
        let script = self.0.join(path.file_name().unwrap_or_default());
        let is_local = path.is_relative() && program.as_bytes().contains(&b'/');
        if script.is_file() && !is_local {
            script.into()
        } else {
            program.to_owned()
        }
    }

    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut env = vec![
            (
                "PATH".into(),
                [self.0.as_os_str(), &path].join(":".as_ref()),
            ),
            ("SEED_PATH".into(), path),
            // A cached object would be made with no call for us to see.
            ("CCACHE_DISABLE".into(), "1".into()),
        ];
        env.extend(std::env::var_os("CC").map(|own| ("CC".into(), self.instead_of(&own))));
        env
    }
}

fn is_compiler(program: &Path) -> bool {
    COMPILER.is_match(&program.file_name().unwrap_or_default().to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_gives_each_of_its_sources_with_the_flags_that_change_its_code() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        ["a.c", "b.c"]
            .iter()
            .for_each(|name| fs::write(top.join(name), "").unwrap());
        let of = |call: &str| {
            let words = Vec::from_iter(call.split(' ').map(str::to_owned));
            let all = Compilation::of_call(&top, &words, &Tree { top: top.clone() });
            Vec::from_iter(
                all.iter()
                    .map(|own| format!("{} {}", own.source.display(), own.flags.join(" "))),
            )
        };
        let call = format!(
            "cc -O2 -Werror -pedantic -MD -MF a.d -I{}/include -include x.h -DA=1 -o app a.c b.c gone.c a.h c.o -lm",
            top.display()
        );
        let flags = "-O2 -I<copy>/include -include x.h -DA=1";
        assert_eq!(
            of(&call),
            [format!("/a.c {flags}"), format!("/b.c {flags}")]
        );
        assert_eq!(of("cc -MM a.c"), [""; 0]);
    }
}
