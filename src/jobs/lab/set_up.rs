//! The files of a handout that install what it needs: in WSL, in a dev container and on GitHub.

use std::path::Path;

use super::{DATA, Terms, write_file};
use crate::domain::error::Result;

const SCRIPT: &str = "setup.sh";
/// None of them holds or needs the key.
const FILES: [(&str, &str); 3] = [
    (
        ".devcontainer/devcontainer.json",
        include_str!("set_up/devcontainer.json"),
    ),
    (
        ".github/workflows/practice.yml",
        include_str!("set_up/practice.yml"),
    ),
    // Faults are edits at byte offsets, which Git for Windows would move by changing line ends.
    (".gitattributes", "* -text\n"),
];

/// The start of a script: it installs the toolchain of the subject in `root`, and sets `$here` to the
/// script's own folder.
pub fn toolchain(terms: &Terms, root: &Path) -> String {
    let commands = terms.language.map_or("", |own| own.installation(root));
    format!("{}{commands}\n\n", include_str!("set_up/start.sh"))
}

/// Files that are there stay, since the instructor may have edited them.
pub fn write(handout: &Path, terms: &Terms, root: &Path) -> Result<()> {
    let path = format!("{DATA}/{SCRIPT}");
    let text = toolchain(terms, root) + include_str!("set_up/seed.sh");
    for (name, text) in FILES.into_iter().chain([(&*path, &*text)]) {
        if !handout.join(name).exists() {
            write_file(&handout.join(name), text)?;
        }
    }
    Ok(())
}

/// The end of the handout's README. `example` is a file to check.
pub fn instructions(example: &str) -> String {
    format!(
        "## Setting up

`seed` runs on Linux. On Ubuntu, `sh {DATA}/{SCRIPT}` installs it, with what the program needs.

On Windows, type these in PowerShell, in this folder. After the first, restart if it asks you to.

```powershell
wsl --install -d Ubuntu
wsl sh {DATA}/{SCRIPT}
wsl seed lab check {example}
```

On macOS or Windows with Docker, open this folder in VS Code and choose *Reopen in Container*. A GitHub
codespace does the same in a browser.
"
    )
}
