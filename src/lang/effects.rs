//! Tells which functions may touch files, processes, the network or the clock, from the names that they use.
//! It errs on the side of caution, but cannot see into libraries that it does not know.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::functions::{self, owner_and_name};
use crate::suggest::tokens::{self, Token};

/// By the ending of a file: its language's names for such things, each perhaps with its qualifier.
const NAMES: [(&str, &str); 3] = [
    (
        "rs",
        r"(\w+\.)?(fs|File|OpenOptions|DirBuilder|process|Tcp\w+|Udp\w+|Unix\w+|ToSocketAddrs|libc|nix|rustix|reqwest|ureq|hyper|tempfile|walkdir|stdin|now|set_var|remove_var|set_current_dir|canonicalize|read_dir|symlink_metadata)",
    ),
    (
        "py",
        r"(\w+\.)?(open|subprocess|shutil|socket|tempfile|requests|httpx|aiohttp|urlopen|urlretrieve|smtplib|ftplib|sqlite3|multiprocessing|ctypes|webbrowser|FileHandler|(read|write)_(text|bytes)|unlink|rmdir|mkdir|touch|chmod|glob|now|utcnow|today|sleep|stdin|exit)|input|eval|exec|os\.(remove\w*|rename\w*|replace|makedirs|system|popen|exec\w+|spawn\w+|fork|kill\w*|chdir|chown|link|symlink|truncate|listdir|scandir|walk|stat|putenv)|time\.time|http\.client",
    ),
    (
        "java",
        r"(\w+\.)?(File|Files|Paths|File(Input|Output)Stream|File(Reader|Writer|Channel|Handler)|RandomAccessFile|(Zip|Jar)File|ProcessBuilder|getRuntime|\w*Socket\w*|InetAddress|openConnection|openStream|HttpClient|DriverManager|now|currentTimeMillis|sleep)|System\.(exit|in|set\w+|load\w*)|Path\.of|Calendar\.getInstance",
    ),
];

pub struct Effects {
    /// For each owner and name, whether a function so called has them.
    known: HashMap<(String, String), bool>,
    /// The names of those that have.
    names: HashSet<String>,
}

/// Each word of some code, with the one that qualifies it.
fn uses<'a>(file: &str, code: &'a str) -> HashSet<(&'a str, &'a str)> {
    let tokens = tokens::of(file, code, false);
    let used = |at: usize| match &tokens[..=at] {
        [
            ..,
            Token::Word(owner),
            Token::Mark("." | "::"),
            Token::Word(name),
        ] => Some((*owner, *name)),
        [.., Token::Word(name)] => Some(("", *name)),
        _ => None,
    };
    (0..tokens.len()).filter_map(used).collect()
}

impl Effects {
    /// Each file is given by its name and its text.
    pub fn of(files: &[(String, String)]) -> Effects {
        static PATTERNS: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
            NAMES.map(|(ending, names)| {
                (
                    ending,
                    Regex::new(&format!("^(?:{names})$")).expect("a valid pattern"),
                )
            })
        });
        static BINDING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\s*(?:(?:pub )?use [^;]*|from \S+ import (?:\([^)]*|.*)|import .*|.*?\b(?<name>\w+)\s*=[^=].*)").expect("a valid pattern")
        });
        let (mut effects, mut all) = (
            Effects {
                known: HashMap::new(),
                names: HashSet::new(),
            },
            Vec::new(),
        );
        for (file, text) in files {
            let Some((_, pattern)) = PATTERNS
                .iter()
                .find(|(ending, _)| file.ends_with(&format!(".{ending}")))
            else {
                continue;
            };
            let is_named = |&(owner, name): &(&str, &str)| {
                pattern.is_match(&[owner, name].join(if owner.is_empty() { "" } else { "." }))
            };
            let (functions, mut aliases) = (functions::in_file(file, text), HashSet::new());
            for binding in BINDING.captures_iter(text) {
                let (whole, used) = (
                    binding.get_match(),
                    uses(file, binding.get_match().as_str()),
                );
                let source = used
                    .iter()
                    .filter(|own| own.0.is_empty() && ["os", "time"].contains(&own.1));
                let imported = source.flat_map(|from| {
                    used.iter()
                        .map(|own| (from.1, own.1))
                        .filter(|own| own.0 != own.1)
                });
                match binding.name("name") {
                    Some(_) if functions::around(&functions, whole.end() - 1).is_some() => {}
                    Some(name) => effects
                        .names
                        .extend(used.iter().any(is_named).then(|| name.as_str().to_owned())),
                    // What comes from such a module is such a thing too.
                    None if file.ends_with(".java") => {}
                    None if used.iter().any(is_named) => {
                        aliases.extend(used.iter().map(|own| own.1))
                    }
                    None => aliases.extend(imported.filter(is_named).map(|own| own.1)),
                }
            }
            aliases.retain(|own| {
                ![
                    "use", "pub", "std", "self", "crate", "super", "from", "import", "as",
                ]
                .contains(own)
            });
            for function in functions {
                let code = &text[function.range.clone()];
                // Only code that names a `File` itself has one to pass.
                let head = code.split_once('{').filter(|_| file.ends_with(".java"));
                if head.is_some_and(|(head, _)| {
                    uses(file, head)
                        .iter()
                        .any(|own| ["File", "Path", "URL"].contains(&own.1))
                }) {
                    continue;
                }
                let (owner, name) = owner_and_name(&function.path);
                // To declare a name is not to use it.
                let used = uses(file, code.split_once(name).map_or(code, |own| own.1));
                let has_effects = used
                    .iter()
                    .any(|own| is_named(own) || aliases.contains(own.1));
                effects.note((owner, name), has_effects);
                all.push(((owner.to_owned(), name.to_owned()), used));
            }
        }
        while let Some(at) = all
            .iter()
            .position(|(own, used)| used.iter().any(|&other| effects.reaches(other, &own.0)))
        {
            let ((owner, name), _) = all.swap_remove(at);
            effects.note((&owner, &name), true);
        }
        effects
    }

    fn note(&mut self, (owner, name): (&str, &str), has_effects: bool) {
        *self
            .known
            .entry((owner.to_owned(), name.to_owned()))
            .or_default() |= has_effects;
        if has_effects {
            // A constructor is called by the name of its class.
            self.names
                .insert(if name == "__init__" { owner } else { name }.to_owned());
        }
    }

    /// Whether a use of this name, in a function of `within`, may be of something that has them.
    fn reaches(&self, (owner, name): (&str, &str), within: &str) -> bool {
        let owner = if ["Self", "self", "this"].contains(&owner) {
            within
        } else {
            owner
        };
        self.names.contains(name)
            && match self.known.get(&(owner.to_owned(), name.to_owned())) {
                Some(&has_effects) if !owner.is_empty() => has_effects,
                // Another's type, unless this is one of its constants.
                _ => {
                    !owner.starts_with(char::is_uppercase)
                        || owner == within
                        || self.known.keys().any(|own| own.0 == owner)
                }
            }
    }

    /// `path` is as in `Type::name` or `Class.name`.
    pub fn has(&self, path: &str) -> bool {
        let (owner, name) = owner_and_name(path);
        let own = self.known.get(&(owner.to_owned(), name.to_owned()));
        own.copied().unwrap_or_else(|| self.names.contains(name))
    }

    /// Whether an expression in the language of `file` may have them.
    pub fn are_in(&self, file: &str, code: &str) -> bool {
        uses(file, code)
            .into_iter()
            .any(|used| self.reaches(used, ""))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn with_effects(file: &str, text: &str) -> String {
        let effects = Effects::of(&[(file.to_owned(), text.to_owned())]);
        let paths = functions::in_file(file, text)
            .into_iter()
            .map(|own| own.path);
        paths.filter(|path| effects.has(path)).join(" ")
    }

    #[test]
    fn they_pass_through_imports_and_callers_but_not_through_comments_or_other_types() {
        let rust = "use std::fs::remove_file as erase; use std::fmt;
            impl Log { fn new(p: &str) { erase(p); } fn len() { fmt::write(\"File\") } }
            fn open() { Log::new(\"\") } fn again() { open() } fn list() { Vec::new() /* open */ }";
        assert_eq!(with_effects("a.rs", rust), "Log::new open again");
        let python = "from os import getpid, remove\nrun = subprocess.run\nclass A:\n  def __init__(self): remove(1)\n  def pure(self): getpid()\ndef make(): A()\ndef start(): run()\n";
        assert_eq!(with_effects("a.py", python), "A.__init__ make start");
        let java = "class A { void read(File f) { Files.size(f); } void read(String s) {} void save(String s) { read(new File(s)); } void all() { this.save(\"\"); } }";
        assert_eq!(with_effects("A.java", java), "A.save A.all");
    }
}
