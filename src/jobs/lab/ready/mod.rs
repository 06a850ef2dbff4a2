//! The labs that ship with `seed`.

use super::Order;

pub const NAMES: [&str; 3] = ["category-partition", "pairwise", "uniqueness"];

/// The lab's subject, and its settings.
pub fn named(name: &str) -> Option<(&'static str, Order)> {
    let order = |suite: &str, strength, text: &'static str| {
        let (task, notes) = text.split_once("<!-- key -->").unwrap_or((text, ""));
        let is_given = strength > 0;
        Order {
            suite: suite.to_owned(),
            strength,
            gives_models: is_given,
            is_tight: is_given,
            task: Some(task),
            notes,
            ..Order::default()
        }
    };
    match NAMES.iter().position(|known| *known == name)? {
        0 => Some((
            "terpcalc",
            order("exhaustive", 0, include_str!("category-partition.md")),
        )),
        1 => Some((
            "terpspreadsheet",
            order("3-way", 2, include_str!("pairwise.md")),
        )),
        _ => Some((
            "registrar",
            order("ou-subtypes", 2, include_str!("uniqueness.md")),
        )),
    }
}
