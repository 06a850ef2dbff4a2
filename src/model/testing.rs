//! Views of a model's frames that keep the tests of each language short.

use super::{Frames, frames};

/// Each frame as its values joined by `|`, with `!` ahead of a special one.
pub fn spelled(pool: &Frames) -> Vec<String> {
    let spell = |frame: &super::Frame| {
        let values = pool.parameters.iter().zip(&frame.values);
        let values: Vec<&str> = values.map(|(p, &v)| &*p.values[v as usize]).collect();
        format!(
            "{}{}",
            if frame.special { "!" } else { "" },
            values.join("|")
        )
    };
    pool.frames.iter().map(spell).collect()
}

pub fn rows(text: &str) -> Vec<String> {
    spelled(&frames(text, None, &[]).unwrap())
}

pub fn count(text: &str) -> usize {
    rows(text).len()
}

pub fn refusal(text: &str) -> String {
    frames(text, None, &[]).unwrap_err().to_string()
}

/// Checks that `text` is refused at `line` with a message that holds `cause`.
#[track_caller]
pub fn assert_refused(text: &str, line: usize, cause: &str) {
    let error = frames(text, None, &[]).unwrap_err();
    assert!(error.message.contains(cause), "{error}");
    assert_eq!(error.line, Some(line), "{error}");
}
