//! Holds the product's code to the layers of the manual's page on architecture.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;
use syn::visit::Visit;

/// From the lowest.
const LAYERS: [&[&str]; 9] = [
    &["domain"],
    &["os", "suites", "markers", "operators"],
    &["subject", "plan", "store"],
    &["judge", "analysis"],
    &["runners", "report", "suggest"],
    &["lang"],
    &["jobs"],
    &["cli"],
    &["api"],
];

/// As `["judge", "pool"]`.
type Module = Vec<String>;

/// One file, without its tests.
#[derive(Default)]
struct Source {
    text: String,
    /// What each `use` brings in, by its name here.
    imports: BTreeMap<String, Vec<String>>,
    paths: Vec<Vec<String>>,
}

impl Source {
    fn add_imports(&mut self, mut path: Vec<String>, tree: &syn::UseTree) {
        let (own, name) = match tree {
            syn::UseTree::Path(tree) => {
                path.push(tree.ident.to_string());
                return self.add_imports(path, &tree.tree);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_imports(path.clone(), tree));
            }
            syn::UseTree::Glob(_) => return self.paths.push(path),
            syn::UseTree::Name(tree) => (&tree.ident, None),
            syn::UseTree::Rename(tree) => (&tree.ident, Some(tree.rename.to_string())),
        };
        path.extend((own != "self").then(|| own.to_string()));
        self.imports
            .insert(name.unwrap_or(path[path.len() - 1].clone()), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Source {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        syn::visit::visit_path(self, path);
    }
}

fn sources() -> BTreeMap<Module, Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let is_no_part =
        Regex::new(r"tests?[/.]|testing\.|^src/(benches/|lang/rust/runtime/|(build|lib|main)\.rs)")
            .unwrap();
    let tests = Regex::new(r"(?s)#\[cfg\(test\)\]\n(pub\S* )?mod \w+ \{.*").unwrap();
    let files = ["src", "operators"]
        .into_iter()
        .flat_map(|top| walkdir::WalkDir::new(root.join(top)));
    let read = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(root).unwrap().to_str().unwrap();
        // `libtest.rs` is product code.
        let is_part = !is_no_part.is_match(&name.replace("libtest", ""));
        let parts = name.strip_suffix(".rs").filter(|_| is_part)?.split('/');
        let module = parts
            .filter(|part| !["src", "mod"].contains(part))
            .map(str::to_owned)
            .collect();
        let text = tests
            .replace(&std::fs::read_to_string(&path).unwrap(), "")
            .into_owned();
        let mut source = Source::default();
        source.visit_file(&syn::parse_file(&text).unwrap());
        Some((module, Source { text, ..source }))
    };
    files.filter_map(read).collect()
}

/// The file that defines what a path in the file `from` names, through any `use` on the way.
fn defining(sources: &BTreeMap<Module, Source>, from: &Module, path: &[String]) -> Module {
    let Some((first, rest)) = path.split_first() else {
        return from.clone();
    };
    let child = [&from[..], &path[..1]].concat();
    let imported = sources
        .get(from)
        .and_then(|source| source.imports.get(first));
    match (first.as_str(), imported) {
        ("crate", _) => defining(sources, &Vec::new(), rest),
        ("super", _) => defining(sources, &from[..from.len() - 1].to_vec(), rest),
        _ if sources.contains_key(&child) => defining(sources, &child, rest),
        (_, Some(import)) if import[0] != *first => {
            defining(sources, from, &[import, rest].concat())
        }
        _ => from.clone(),
    }
}

/// For each file, the other files that it uses.
fn dependencies() -> BTreeMap<Module, BTreeSet<Module>> {
    let sources = sources();
    let of_file = |(module, source): (&Module, &Source)| {
        let used = source
            .paths
            .iter()
            .map(|path| defining(&sources, module, path));
        (
            module.clone(),
            used.filter(|other| other != module && !other.is_empty())
                .collect(),
        )
    };
    sources.iter().map(of_file).collect()
}

#[test]
fn a_module_uses_only_lower_layers() {
    let layer = |module: &Module| {
        let found = LAYERS.iter().position(|names| names.contains(&&*module[0]));
        found.unwrap_or_else(|| panic!("`{}` is in no layer", module[0]))
    };
    let (mut upward, mut downward) = (Vec::new(), 0);
    for (from, used) in &dependencies() {
        for to in used.iter().filter(|to| to[0] != from[0]) {
            if layer(to) < layer(from) {
                downward += 1;
            } else {
                upward.push(format!("{} uses {}", from.join("::"), to.join("::")));
            }
        }
    }
    assert!(upward.is_empty() && downward > 0, "{upward:#?}");
}

#[test]
fn no_files_use_each_other_in_a_circle_but_a_parent_and_its_children() {
    let mut left = dependencies();
    for (from, used) in &mut left {
        used.retain(|to| !to.starts_with(from) && !from.starts_with(to));
    }
    // A file that uses none of those that are left, or that none of them uses, is in no circle.
    while let Some(clear) = left.iter().find_map(|(file, used)| {
        let is_used = left.values().any(|others| others.contains(file));
        (!is_used || !used.iter().any(|to| left.contains_key(to))).then(|| file.clone())
    }) {
        left.remove(&clear);
    }
    assert!(
        left.is_empty(),
        "{:#?}",
        Vec::from_iter(left.keys().map(|file| file.join("::")))
    );
}

#[test]
fn only_the_folders_for_rust_know_of_its_tools_and_only_the_platforms_of_linux() {
    let rules: [(&str, &[&str]); 3] = [
        (
            r"(?i)cargo\b|cargo[a-z]|cargo_[^pm]|cargo_metadata|rustc|rustdoc|doctest|\bsyn::",
            &["lang::rust", "operators", "cli::arguments"],
        ),
        (r"/proc\b|procfs|inotify|pidfd", &["os::platform"]),
        (r"io::std(out|err)\(|print(ln)?!", &["cli"]),
    ];
    let mut found = Vec::new();
    for (pattern, homes) in rules {
        let pattern = Regex::new(pattern).unwrap();
        for (module, source) in sources() {
            let name = module.join("::");
            if let Some(word) = pattern.find(&source.text)
                && !homes.iter().any(|home| name.starts_with(home))
            {
                found.push(format!("{name}: {}", word.as_str()));
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}
