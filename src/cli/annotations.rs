//! Undetected faults as GitHub's workflow commands, which it shows beside a pull request's lines.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::report::change;
use crate::report::survivors;
use crate::store::Run;

/// `root` is the subject's folder. The worthiest come first, since GitHub shows only a few.
pub fn write(run: &Run, root: &Path, out: &mut dyn Write) -> io::Result<()> {
    let checkout = std::env::var_os("GITHUB_WORKSPACE").map_or_else(|| ".".into(), PathBuf::from);
    let checkout = checkout.canonicalize().unwrap_or_default();
    let folder = root.strip_prefix(checkout).unwrap_or(Path::new(""));
    for judged in survivors::undetected(run).filter(|own| run.acceptance(&own.fault).is_none()) {
        let (place, verdict) = (judged.fault.place(), &judged.verdict);
        let tests = survivors::remark(run, judged, 3);
        writeln!(
            out,
            "::warning file={},line={},col={},title={}::{}",
            property(&folder.join(&place.file).to_string_lossy()),
            place.line,
            place.column.max(1),
            property(&format!("Fault {} {}", judged.fault.id, verdict.status)),
            message(&format!(
                "{}\n{tests}",
                change::on_one_line(&place.original, &place.edit.replacement)
            ))
        )?;
    }
    Ok(())
}

/// Escapes the text of a workflow command.
fn message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Escapes the value of a workflow command's property.
fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
