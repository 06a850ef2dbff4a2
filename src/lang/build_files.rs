//! The files that say how a subject is built, told by their names.

use std::sync::LazyLock;

use regex::Regex;

use super::{c, java, php, python};
use crate::subject::config;

/// Whether the file is read only when a working copy is first set up, so that a rebuild may miss a change to it.
pub fn is_read_once(file: &str) -> bool {
    static FOR_MAKE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^((GNUm|[Mm])akefile(\.\w+)?|configure(\.ac)?|compile_commands\.json)$|\.(mk|cmake|h\.in)$";
        Regex::new(pattern).expect("a valid pattern")
    });
    let name = file.rsplit('/').next().unwrap_or(file);
    // Deeper in a project, `setup.py` may be a module like any other.
    python::MANIFESTS.contains(&file)
        || java::MANIFESTS.contains(&name)
        || [config::FILE, c::CMAKE_LISTS, php::MANIFEST].contains(&name)
        || FOR_MAKE.is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_builds_settings_are_told_from_sources() {
        let settings = "Makefile a/rules.mk config.h.in a/CMakeLists.txt composer.json a/pom.xml setup.py seed.toml";
        assert!(settings.split(' ').all(is_read_once));
        assert!(
            !"a.c a.h parser.y p/setup.py a.php"
                .split(' ')
                .any(is_read_once)
        );
    }
}
