//! Reads LLVM's text form of a crate, as far as is needed to tell whether two functions are the same.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A string, a global, a local or label, or what only informs the optimiser or a reader.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:"[^"]*"|[-[:word:].$]+)"#;
    let pattern = format!(
        r#"(?m)^({name}):|"[^"]*"|@({name})|%({name})|(,? ![[:word:].]+ ![0-9]+| #[0-9]+| *;.*)"#
    );
    Regex::new(&pattern).expect("a valid pattern")
});

#[derive(Default)]
pub struct Module {
    /// Functions and constants. A static is the same only as itself, so it is not among them.
    definitions: HashMap<String, Definition>,
    aliases: HashMap<String, String>,
    /// For each global, the definitions that name it.
    users: HashMap<String, Vec<String>>,
}

struct Definition {
    /// Its text, with its locals numbered and without the names of globals.
    shape: String,
    globals: Vec<String>,
}

impl Module {
    /// The place of a panic in one of the `files` counts for nothing, since a copy has other lines.
    pub fn parse(text: &str, files: &[&str]) -> Module {
        let types = text
            .lines()
            .filter_map(|line| Some(line.strip_prefix('%')?.split_once(" = type")?.0));
        let (types, mut module) = (HashSet::from_iter(types), Module::default());
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let kind =
                |word| line.starts_with('@') && line.split(' ').take(8).any(|own| own == word);
            let mut code = line.to_owned();
            if line.starts_with("define ") {
                let body = lines.by_ref().take_while(|own| *own != "}");
                let is_hint = |own: &str| {
                    own.starts_with(';') || own.contains("@llvm.experimental.noalias.scope.decl")
                };
                code.extend(body.filter(|own| !is_hint(own)).flat_map(|own| ["\n", own]));
            } else if !(kind("constant") && kind("unnamed_addr") || kind("alias")) {
                continue;
            }
            let mut definition = Definition::of(&code, &types);
            let name = definition.globals.remove(0);
            for used in &definition.globals {
                module
                    .users
                    .entry(used.clone())
                    .or_default()
                    .push(name.clone());
            }
            match definition.globals.pop_if(|_| kind("alias")) {
                Some(target) => drop(module.aliases.insert(name, target)),
                None => drop(module.definitions.insert(name, definition)),
            }
        }
        module.forget_places(files);
        module
    }

    fn forget_places(&mut self, files: &[&str]) {
        let is_file = |own: &Definition| {
            let text = own
                .shape
                .split('"')
                .nth(1)
                .unwrap_or_default()
                .trim_end_matches(r"\00");
            own.globals.is_empty() && files.iter().any(|file| text.ends_with(file))
        };
        let files = self.definitions.iter().filter(|(_, own)| is_file(own));
        let users = files.flat_map(|(name, _)| self.users.get(name)).flatten();
        for user in Vec::from_iter(users.cloned()) {
            let place = self.definitions.get_mut(&user);
            if let Some(place) =
                place.filter(|own| own.shape.contains("constant <{ ptr, [16 x i8] }>"))
            {
                place.shape.clear();
            }
        }
    }

    pub fn defines(&self, name: &str) -> bool {
        self.definitions.contains_key(self.target(name))
    }

    fn target<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases
            .get(name)
            .map_or(name, |target| self.target(target))
    }

    /// All that may lead to a call of it.
    pub fn callers_of<'a>(&'a self, name: &'a str) -> HashSet<&'a str> {
        let (mut callers, mut due) = (HashSet::new(), vec![name]);
        while let Some(next) = due.pop() {
            let users = self
                .users
                .get(next)
                .into_iter()
                .flatten()
                .map(String::as_str);
            due.extend(users.filter(|user| callers.insert(*user)));
        }
        callers
    }

    /// Whether both are defined, and alike in their code and in all that it names.
    pub fn are_same(&self, one: &str, other: &str) -> bool {
        let (mut assumed, mut due) = (HashSet::new(), vec![[one, other]]);
        while let Some(pair) = due.pop() {
            let pair = pair.map(|name| self.target(name));
            if pair[0] == pair[1] || !assumed.insert(pair) {
                continue;
            }
            match pair.map(|name| self.definitions.get(name)) {
                [Some(a), Some(b)] if a.shape == b.shape => {
                    due.extend(a.globals.iter().zip(&b.globals).map(|(a, b)| [&**a, b]));
                }
                _ => return false,
            }
        }
        self.defines(one)
    }
}

impl Definition {
    /// Its own name is the first of its globals.
    fn of(code: &str, types: &HashSet<&str>) -> Definition {
        let (mut globals, mut locals) = (Vec::new(), HashMap::new());
        let shape = PIECE.replace_all(code, |piece: &Captures| {
            let local = piece
                .get(1)
                .or(piece.get(3).filter(|own| !types.contains(own.as_str())));
            if let Some(local) = local {
                let next = locals.len();
                format!(
                    "%{}",
                    locals.entry(local.as_str().to_owned()).or_insert(next)
                )
            } else if let Some(global) = piece.get(2) {
                globals.push(global.as_str().to_owned());
                "@".to_owned()
            } else if piece.get(4).is_some() {
                String::new()
            } else {
                piece[0].to_owned()
            }
        });
        Definition {
            shape: shape.into_owned(),
            globals,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Module;

    fn are_same(head: &str, bodies: [&str; 2]) -> bool {
        let [a, b] = bodies;
        let text = format!(
            "{head}\ndefine i8 @a(i8 %x) #0 {{\n{a}\n}}\ndefine i8 @b(i8 %x) #1 {{\n{b}\n}}\n"
        );
        Module::parse(&text, &["src/lib.rs"]).are_same("a", "b")
    }

    #[test]
    fn names_of_locals_and_hints_do_not_count_but_their_order_does() {
        assert!(are_same(
            "",
            [
                "bb1: ; preds\n  %p = sub i8 %x, 1, !range !4",
                "bb7:\n  %q = sub i8 %x, 1"
            ]
        ));
        assert!(!are_same(
            "",
            ["  %p = sub i8 %x, %p", "  %p = sub i8 %p, %x"]
        ));
        assert!(!are_same(
            "%A = type { i8 }\n%B = type { i16 }",
            ["  %p = alloca %A", "  %p = alloca %B"]
        ));
    }

    #[test]
    fn constants_are_compared_by_their_text_and_statics_by_their_names() {
        let uses = ["  load ptr @one", "  load ptr @two"];
        let both = |one: &str, two: &str| are_same(&format!("@one = {one}\n@two = {two}"), uses);
        assert!(both(
            "unnamed_addr constant i8 1",
            "unnamed_addr constant i8 1"
        ));
        assert!(!both(
            r#"unnamed_addr constant [2 x i8] c";a""#,
            r#"unnamed_addr constant [2 x i8] c";b""#
        ));
        assert!(!both("internal global i8 1", "internal global i8 1"));
        assert!(!both("constant i8 1", "constant i8 1"));
    }

    #[test]
    fn what_was_never_emitted_is_the_same_as_nothing() {
        assert!(!Module::parse("", &[]).are_same("a", "a"));
    }
}
