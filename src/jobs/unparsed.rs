//! Names the rows whose values are not what their unit's `call` takes, since those test nothing.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::domain::event::Events;
use crate::domain::text::counted;
use crate::judge::Ending;
use crate::store::Pool;

const VALUES_SHOWN: usize = 3;

/// A row that is meant to be wrong, such as an `[error]` frame, is passed over.
pub fn notice(pool: &Pool, events: Events) {
    let mut tests = pool.tests.iter();
    for unit in &pool.units {
        let (mut rows, mut values) = (0, BTreeMap::new());
        for (frame, test) in unit.frames.frames.iter().zip(tests.by_ref()) {
            let output = test.output.map(|output| &pool.outputs[output]);
            let Some(output) = output
                .filter(|output| !frame.special && output.ending == Ending::Unparsed.describe())
            else {
                continue;
            };
            rows += 1;
            for (at, (parameter, &value)) in
                unit.frames.parameters.iter().zip(&frame.values).enumerate()
            {
                if output.bytes() == format!("{} does not parse", parameter.name).as_bytes() {
                    let text = &parameter.values[value as usize];
                    values.insert((at, value), format!("{} = {text:?}", parameter.name));
                }
            }
        }
        if rows > 0 {
            events.notice(format!(
                "unit `{}`: {} of {} never made the call, since a value does not parse as its parameter's type: {}{}. Write numbers as a program does: `1.5` with a point, and a whole number with none",
                unit.name,
                rows,
                counted(unit.frames.frames.len(), "row"),
                values.values().take(VALUES_SHOWN).join(", "),
                if values.len() > VALUES_SHOWN { ", and more" } else { "" }
            ));
        }
    }
}
