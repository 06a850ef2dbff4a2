//! Files that tools leave beside a program, told by their names.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// A backup, swap file or history, such as editors, `patch` and version control keep.
pub fn is_backup(path: &Path) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?ix) ~$ | ^\#.*\#$ | ^\.\# | ^\..+\.sw[a-p]$
            | .\.(?: swp | kate-swp | bak | backup | orig | rej | old | tmp | save(?:\.\d+)? )$
            | ^\.(?: hg | svn | bzr | jj | pc | history | idea | vs | ipynb_checkpoints )$";
        Regex::new(pattern).expect("a valid pattern")
    });
    NAME.is_match(&path.file_name().unwrap_or_default().to_string_lossy())
}

pub fn is_patch(path: &Path) -> bool {
    ["diff", "patch"].contains(&&*ending(path))
}

/// Spreadsheets count, since they are compressed too.
pub fn is_archive(path: &Path) -> bool {
    let endings = [
        "zip", "tar", "gz", "tgz", "bz2", "xz", "zst", "7z", "rar", "bundle", "crate", "xls",
        "xlsx", "ods",
    ];
    endings.contains(&&*ending(path))
}

/// Whether a compiler made this file from a source with one of these stems.
pub fn is_compiled_from(path: &Path, content: &[u8], stems: &[String]) -> bool {
    /// How executables start on Linux, macOS and Windows.
    const MAGIC: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split(['.', '$']).next().unwrap_or_default();
    let is_compiled = ["class", "o", "obj", "pyc"].contains(&&*ending(path))
        || MAGIC.iter().any(|magic| content.starts_with(magic));
    is_compiled && (name == "a.out" || stems.iter().any(|own| own == stem))
}

/// Whether `code` has the file's name, other than as part of a longer one.
pub fn is_named_in(code: &str, file: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    code.match_indices(file).any(|(at, _)| {
        !code[..at].ends_with(is_in_name) && !code[at + file.len()..].starts_with(is_in_name)
    })
}

/// What a file manager or an office program leaves in a folder, or hides there.
pub fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.')
        || name.starts_with("~$")
        || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&&*name)
}

/// The file's extension, in lower case.
pub fn ending(path: &Path) -> String {
    let ending = path.extension().unwrap_or_default();
    ending.to_string_lossy().to_lowercase()
}
