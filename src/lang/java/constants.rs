//! Finds the files into which the compiler may have copied a constant.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::modules::Modules;
use super::structure::Structure;

/// Every file of a project, tests too, by the words in it.
pub struct Mentions {
    pub files: Vec<Mentioning>,
    by_word: HashMap<String, Vec<usize>>,
}

pub struct Mentioning {
    pub set: usize,
    pub path: PathBuf,
    text: String,
    structure: OnceLock<Structure>,
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter))
}

impl Mentioning {
    pub fn structure(&self) -> &Structure {
        self.structure.get_or_init(|| Structure::of(&self.text))
    }
}

impl Mentions {
    pub fn of(modules: &Modules) -> Mentions {
        let (mut files, mut by_word) = (Vec::new(), HashMap::<String, Vec<usize>>::new());
        for (set, own) in modules.sets.iter().enumerate() {
            for path in &own.files {
                let text =
                    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
                for word in BTreeSet::from_iter(words(&text)) {
                    by_word
                        .entry(word.to_owned())
                        .or_default()
                        .push(files.len());
                }
                files.push(Mentioning {
                    set,
                    path: path.clone(),
                    text,
                    structure: OnceLock::new(),
                });
            }
        }
        Mentions { files, by_word }
    }

    /// The positions of a file and of those that name its constant, or any that is made from it.
    pub fn users(&self, file: usize, constant: usize) -> BTreeSet<usize> {
        let (mut users, mut due) = (BTreeSet::from([file]), vec![(file, constant)]);
        let mut known = BTreeSet::from_iter(due.clone());
        while let Some((file, constant)) = due.pop() {
            let constant = &self.files[file].structure().constants[constant];
            let named = self.by_word.get(&constant.name).into_iter().flatten();
            for &user in named.filter(|&&user| !constant.is_private || user == file) {
                users.insert(user);
                let own = &self.files[user];
                for (at, other) in own.structure().constants.iter().enumerate() {
                    if words(&own.text[other.value.clone()]).any(|word| word == constant.name)
                        && known.insert((user, at))
                    {
                        due.push((user, at));
                    }
                }
            }
        }
        users
    }
}
