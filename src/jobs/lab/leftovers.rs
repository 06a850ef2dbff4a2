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

/// The file's extension, in lower case.
pub fn ending(path: &Path) -> String {
    let ending = path.extension().unwrap_or_default();
    ending.to_string_lossy().to_lowercase()
}
