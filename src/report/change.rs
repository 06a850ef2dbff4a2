//! What a fault changes, cut down to fit a line.

/// `original → replacement` on one line.
pub fn on_one_line(original: &str, replacement: &str) -> String {
    const WIDTH: usize = 36;
    let sides =
        [original, replacement].map(|code| Vec::from_iter(code.split_whitespace()).join(" "));
    around_difference([&sides[0], &sides[1]], WIDTH).join(" → ")
}

/// At most `width` characters of each side, from shortly before the first that differs.
pub fn around_difference(sides: [&str; 2], width: usize) -> [String; 2] {
    let pairs = sides[0].chars().zip(sides[1].chars());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let start = if sides.iter().all(|side| side.chars().count() <= width) {
        0
    } else {
        shared.saturating_sub(width / 3)
    };
    let dots = |is_cut| if is_cut { "…" } else { "" };
    sides.map(|side| {
        let shown: String = side.chars().skip(start).take(width).collect();
        let has_more = side.chars().count() > start + width;
        format!("{}{shown}{}", dots(start > 0), dots(has_more))
    })
}
