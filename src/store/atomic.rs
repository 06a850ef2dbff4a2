//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::domain::error::{At, Result};

/// Writes to `draft`, then moves that to `path`; a failure removes the draft.
///
/// The draft's name is fixed, not random, so that one left by a killed process is used up by the
/// next write. The caller must therefore hold the lock on its folder.
pub fn write(
    path: &Path,
    draft: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    // `File::create` follows the umask, where a temporary file would be private to its owner.
    let draft = tempfile::Builder::new()
        .prefix(draft.file_name().unwrap_or_default())
        .rand_bytes(0)
        .make_in(draft.parent().unwrap_or(draft), |draft| File::create(draft))
        .at(path)?;
    let mut file = BufWriter::new(draft.as_file());
    content(&mut file).and_then(|()| file.flush()).at(path)?;
    drop(file);
    fs::create_dir_all(path.parent().unwrap_or(path)).at(path)?;
    draft.persist(path).map(drop).at(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let [path, draft] = ["file", "draft"].map(|name| folder.path().join(name));
        fs::write(&path, "old").unwrap();
        let failing = |to: &mut dyn Write| {
            to.write_all(b"new")?;
            Err(io::ErrorKind::StorageFull.into())
        };
        assert!(write(&path, &draft, failing).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_write_gives_an_ordinary_file_and_uses_up_a_draft_that_was_left() {
        let folder = tempfile::tempdir().unwrap();
        let [path, draft, ordinary] =
            ["file", "draft", "ordinary"].map(|name| folder.path().join(name));
        let permissions = |path| fs::metadata(path).unwrap().permissions();
        fs::write(&ordinary, "").unwrap();
        write(&path, &draft, |to| to.write_all(b"first")).unwrap();
        assert_eq!(permissions(&path), permissions(&ordinary));

        fs::write(&draft, "left by a killed process").unwrap();
        write(&path, &draft, |to| to.write_all(b"second")).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "second");
        assert!(!draft.exists());
    }
}
