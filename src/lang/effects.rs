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
        r"(\w+\.)?(fs|File|OpenOptions|DirBuilder|process|Tcp\w+|Udp\w+|Unix\w+|ToSocketAddrs|libc|nix|rustix|reqwest|ureq|hyper|tempfile|walkdir|stdin|now|set_var|remove_var|set_current_dir|read_dir|symlink_metadata)",
    ),
    (
        "py",
        r"(\w+\.)?(open|subprocess|shutil|socket|tempfile|requests|httpx|aiohttp|urlopen|urlretrieve|smtplib|ftplib|sqlite3|multiprocessing|ctypes|webbrowser|FileHandler|(read|write)_(text|bytes)|(Zip|Tar|Gzip)File|FileIO|tarfile|shelve|dbm|(sym|hard)link_to|now|utcnow|today|sleep|stdin|exit)|input|eval|exec|os\.(remove\w*|rename\w*|replace|makedirs|system|popen|exec\w+|spawn\w+|fork|kill\w*|chdir|chown|link|symlink|truncate|listdir|scandir|walk|stat|putenv)|time\.time|http\.client",
    ),
    (
        "java",
        r"(\w+\.)?(File|Files|Paths|File(Input|Output)Stream|File(Reader|Writer|Channel|Handler)|RandomAccessFile|(Zip|Jar)File|ProcessBuilder|getRuntime|\w*Socket\w*|InetAddress|openConnection|openStream|HttpClient|DriverManager|now|currentTimeMillis|sleep)|System\.(exit|in|set\w+|load\w*)|new\.(PrintWriter|PrintStream|Formatter)|Path\.of|Calendar\.getInstance",
    ),
];

/// Other objects have such methods too, so they count only in a Python file that speaks of paths.
const PATH_METHODS: [&str; 7] = [
    "rename", "unlink", "rmdir", "mkdir", "touch", "chmod", "glob",
];

#[derive(Default)]
pub struct Effects {
    /// For each owner and name, whether a function so called has them.
    known: HashMap<(String, String), bool>,
    /// The names of those that have.
    names: HashSet<String>,
}

/// A word, after the one that qualifies it.
type Use<'a> = (&'a str, &'a str);

fn uses<'a>(file: &str, code: &'a str) -> HashSet<Use<'a>> {
    static HOLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{([^{}\n]*\([^{}\n]*)\}").expect("a valid pattern"));
    let tokens = tokens::of(file, code, false);
    // `new PrintWriter(out)` opens no file, though `new PrintWriter(name)` does.
    let is_stream = |argument: Option<&Token>| matches!(argument, Some(Token::Word(word)) if ["System", "new", "out"].contains(word) || ["riter", "tream"].iter().any(|end| word.ends_with(end)));
    let used = |at: usize| match &tokens[..=at] {
        [
            ..,
            Token::Word(owner),
            Token::Mark("." | "::"),
            Token::Word(name),
        ] => Some((*owner, *name)),
        [.., Token::Word("new"), Token::Word(name)] if !is_stream(tokens.get(at + 2)) => {
            Some(("new", *name))
        }
        [.., Token::Word(name)] => Some(("", *name)),
        _ => None,
    };
    // Python runs the calls in an f-string.
    let holes = HOLE.captures_iter(code).filter(|_| file.ends_with(".py"));
    let in_holes = holes
        .filter_map(|own| own.get(1))
        .flat_map(|own| uses(file, own.as_str()));
    (0..tokens.len()).filter_map(used).chain(in_holes).collect()
}

/// Whether it is among the [`NAMES`] of the file's language.
fn is_named(file: &str, (owner, name): Use) -> bool {
    static PATTERNS: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
        NAMES.map(|(ending, names)| {
            (
                ending,
                Regex::new(&format!("^(?:{names})$")).expect("a valid pattern"),
            )
        })
    });
    let whole = [owner, name].join(if owner.is_empty() { "" } else { "." });
    PATTERNS
        .iter()
        .any(|(ending, names)| file.rsplit('.').next() == Some(ending) && names.is_match(&whole))
}

/// The names by which a file imports such things. `*` means that it could be any.
fn aliases<'a>(file: &str, text: &'a str) -> HashSet<&'a str> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\s*(?:(?:pub )?use [^;]*|from \S+ import (?:\([^)]*|.*)|import .*)")
            .expect("a valid pattern")
    });
    static PATHS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)path|\b(os|glob)\b").expect("a valid pattern"));
    let has_paths = file.ends_with(".py") && PATHS.is_match(text);
    let mut aliases = HashSet::from_iter(PATH_METHODS.into_iter().filter(|_| has_paths));
    for import in IMPORT
        .find_iter(text)
        .map(|own| own.as_str())
        .filter(|_| !file.ends_with(".java"))
    {
        let used = uses(file, import);
        let words = used.iter().map(|own| own.1);
        // Only some of what these modules hold has effects.
        let mixed = ["os", "time"]
            .into_iter()
            .find(|own| used.contains(&("", own)) && file.ends_with(".py"));
        let is_renamed = import.contains('*') || import.contains(" as ");
        match mixed {
            _ if used.iter().any(|&own| is_named(file, own))
                || (mixed == Some("os") && is_renamed) =>
            {
                aliases.extend(words.chain(import.contains('*').then_some("*")));
            }
            Some(module) => {
                aliases.extend(words.filter(|&own| own != module && is_named(file, (module, own))))
            }
            None => {}
        }
    }
    aliases.retain(|own| {
        ![
            "use", "pub", "std", "self", "crate", "super", "from", "import", "as",
        ]
        .contains(own)
    });
    aliases
}

fn is_constructor((owner, name): Use) -> bool {
    name == owner || ["__init__", "__new__", "__post_init__"].contains(&name)
}

impl Effects {
    /// Each file is given by its name and its text.
    pub fn of(files: &[(String, String)]) -> Effects {
        static BINDING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^.*?\b(\w+)\s*=[^=].*").expect("a valid pattern"));
        static CLASS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\bclass\s+(\w+)([^{:;]*)").expect("a valid pattern"));
        let (mut effects, mut all) = (Effects::default(), Vec::new());
        for (file, text) in files {
            let (functions, aliases) = (functions::in_file(file, text), aliases(file, text));
            let has_effects = |used: &HashSet<Use>| {
                used.iter()
                    .any(|&own| is_named(file, own) || aliases.contains(own.1))
            };
            for binding in BINDING.captures_iter(text) {
                let whole = binding.get_match();
                if functions::around(&functions, whole.end() - 1).is_none()
                    && has_effects(&uses(file, whole.as_str()))
                {
                    effects.names.insert(binding[1].to_owned());
                }
            }
            let bases: HashMap<&str, &str> = CLASS
                .captures_iter(text)
                .map(|own| own.extract().1)
                .map(|[name, bases]| (name, bases))
                .collect();
            for function in &functions {
                let (code, (owner, name)) = (
                    &text[function.range.clone()],
                    owner_and_name(&function.path),
                );
                // To declare a name is not to use it.
                let code = code.split_once(name).map_or(code, |own| own.1);
                // No `File` is made up, so only code that names one itself has one to pass.
                let parameters = code.split_once(')').filter(|_| file.ends_with(".java"));
                if parameters.is_some_and(|own| {
                    uses(file, own.0)
                        .iter()
                        .any(|own| ["File", "Path", "URL"].contains(&own.1))
                }) {
                    continue;
                }
                let mut used = uses(file, code);
                used.extend(
                    bases
                        .get(owner)
                        .filter(|_| is_constructor((owner, name)))
                        .iter()
                        .flat_map(|own| uses(file, own)),
                );
                effects.note((owner, name), has_effects(&used) || aliases.contains("*"));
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
            self.names.insert(
                if is_constructor((owner, name)) {
                    owner
                } else {
                    name
                }
                .to_owned(),
            );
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
        let is_made_so = is_constructor((owner, name)) && self.names.contains(owner);
        is_made_so || own.copied().unwrap_or_else(|| self.names.contains(name))
    }

    /// Whether an expression in the language of `file` may have them.
    pub fn are_in(&self, file: &str, code: &str) -> bool {
        uses(file, code)
            .into_iter()
            .any(|used| is_named(file, used) || self.reaches(used, ""))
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

    #[test]
    fn no_other_way_of_writing_them_hides_them() {
        for (file, text, wanted) in [
            (
                "a.rs",
                "use std::fs::*; fn wipe(p: &str) { remove_dir_all(p); }",
                "wipe",
            ),
            (
                "a.py",
                "import os as system\ndef f(c): system.popen(c)\ndef g(): pass\n",
                "f",
            ),
            (
                "a.py",
                "def f(c): return f'{subprocess.getoutput(c)}'\n",
                "f",
            ),
            (
                "a.py",
                "class A:\n  def __new__(c, p): open(p)\nclass B(A):\n  def __init__(s): pass\n",
                "A.__new__ B.__init__",
            ),
            (
                "A.java",
                "class A { File make(String n) { return new File(n); } }",
                "A.make",
            ),
            (
                "A.java",
                "class A { A(String p) { new PrintWriter(p); } } class B extends A { B() { super(\"\"); } }",
                "A.A B.B",
            ),
        ] {
            assert_eq!(with_effects(file, text), wanted);
        }
        assert!(Effects::of(&[]).are_in("a.rs", "std::fs::write(, app::render())"));
    }

    #[test]
    fn a_list_has_links_and_a_writer_may_wrap_another() {
        assert_eq!(with_effects("a.py", "def f(link): link.unlink()\n"), "");
        assert_eq!(with_effects("a.py", "def f(path): path.unlink()\n"), "f");
        assert_eq!(
            with_effects(
                "A.java",
                "class A { void f() { new PrintWriter(System.out); } }"
            ),
            ""
        );
    }
}
