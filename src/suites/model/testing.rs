//! Views of a model's frames that keep the tests of each language short.

use super::{Frames, Model, ModelError, Reading};

pub fn model(text: &str) -> Model {
    Model::read(text, &Reading::default()).unwrap()
}

#[track_caller]
pub fn error(text: &str) -> ModelError {
    Model::read(text, &Reading::default()).err().expect(text)
}

pub fn pool(text: &str) -> Frames {
    let model = model(text);
    model.frames(model.rows(usize::MAX).unwrap())
}

/// Parameters `P0`, `P1`, … with the same values.
pub fn uniform(parameters: usize, values: &str) -> String {
    (0..parameters)
        .map(|n| format!("P{n}: {values}\n"))
        .collect()
}

pub fn warnings(text: &str) -> Vec<String> {
    model(text)
        .warnings
        .iter()
        .map(ToString::to_string)
        .collect()
}

/// Each frame as its values joined by `|`, with `!` ahead of a special one.
pub fn spelled(pool: &Frames) -> Vec<String> {
    let spell = |frame: &super::frames::Frame| {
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
    spelled(&pool(text))
}

pub fn count(text: &str) -> usize {
    rows(text).len()
}

pub fn refusal(text: &str) -> String {
    error(text).to_string()
}

/// Checks that `text` is refused at `line` with a message that holds `cause`.
#[track_caller]
pub fn assert_refused(text: &str, line: usize, cause: &str) {
    let error = error(text);
    assert!(error.message.contains(cause), "{error}");
    assert_eq!(error.line, Some(line), "{error}");
}
