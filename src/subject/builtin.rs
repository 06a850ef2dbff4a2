//! The subjects that ship inside the binary.

use std::fs;
use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::domain::error::{At, Result};

static FIXTURES: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures");

pub fn names() -> impl Iterator<Item = &'static str> {
    FIXTURES.dirs().filter_map(|dir| dir.path().to_str())
}

/// Whether the built-in subject of this name has such a file.
pub fn has_file(name: &str, file: &str, text: &str) -> bool {
    FIXTURES
        .get_file(Path::new(name).join(file))
        .is_some_and(|own| own.contents() == text.as_bytes())
}

pub fn unpack(name: &str, into: &Path) -> Result<()> {
    let mut folders = Vec::from_iter(FIXTURES.get_dir(name));
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let mut path = into.join(file.path().strip_prefix(name).unwrap_or(file.path()));
            // A manifest has this ending here, or its folder would be left out of our own package.
            if path.extension() == Some("in".as_ref()) {
                path.set_extension("");
            }
            fs::create_dir_all(path.parent().unwrap_or(into)).at(&path)?;
            fs::write(&path, file.contents()).at(&path)?;
        }
    }
    Ok(())
}
