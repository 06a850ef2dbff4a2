//! The values to try for a parameter: the ends of its type, and both sides of whatever the
//! function compares it with.

use itertools::Itertools;

use super::Compared;

/// A value's name in the model, and the text that is parsed into it at run time.
pub type Choice = (String, String);

fn around(numbers: &[String]) -> impl Iterator<Item = i128> {
    let numbers = numbers
        .iter()
        .filter_map(|number| number.parse::<i128>().ok());
    numbers.flat_map(|number| [number.saturating_sub(1), number, number.saturating_add(1)])
}

fn sizes(compared: &Compared) -> impl Iterator<Item = usize> {
    around(&compared.lengths).filter_map(|length| usize::try_from(length).ok())
}

fn named(choices: &[(&str, &str)]) -> Vec<Choice> {
    choices
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect()
}

fn literal(value: impl ToString) -> Choice {
    (value.to_string(), value.to_string())
}

/// The values to try for the primitive type `name`; None for any other type.
pub fn primitive(name: &str, compared: &Compared) -> Option<Vec<Choice>> {
    let mut texts = compared.texts.clone();
    // `"aeiou".contains(letter)` compares with each of its characters.
    if name == "char" {
        texts = texts.concat().chars().map(String::from).collect();
    }
    let in_body = texts.into_iter().enumerate();
    let in_body = in_body.map(|(at, text)| (format!("from the code {}", at + 1), text));
    let mut choices = match name {
        "bool" => return Some(vec![literal(false), literal(true)]),
        "char" => named(&[
            ("letter", "a"),
            ("capital", "Z"),
            ("digit", "0"),
            ("blank", " "),
            ("wide", "é"),
        ]),
        "f32" | "f64" => {
            let mut choices = ["-1", "0", "0.5", "1"].map(literal).to_vec();
            for number in compared
                .numbers
                .iter()
                .filter_map(|number| number.parse::<f64>().ok())
            {
                let step = number.abs().max(1.0) / 1024.0;
                choices.extend([number - step, number, number + step].map(literal));
            }
            choices.extend(named(&[
                ("huge", "1e38"),
                ("infinite", "inf"),
                ("not a number", "NaN"),
            ]));
            choices
        }
        "str" => {
            let mut choices = named(&[
                ("empty", ""),
                ("one letter", "a"),
                ("word", "seed"),
                ("words", "Two seeds"),
                ("number", "42"),
                ("wide", "é漢"),
            ]);
            choices.extend(sizes(compared).map(|size| (format!("{size} long"), "a".repeat(size))));
            choices
        }
        _ => return integer(name, compared),
    };
    choices.extend(in_body);
    Some(choices)
}

fn integer(name: &str, compared: &Compared) -> Option<Vec<Choice>> {
    let bits: u32 = match name.strip_prefix(['i', 'u'])? {
        "size" => usize::BITS,
        bits => bits
            .parse()
            .ok()
            .filter(|bits| [8, 16, 32, 64, 128].contains(bits))?,
    };
    let (least, most) = if name.starts_with('i') {
        (i128::MIN >> (128 - bits), u128::MAX >> (129 - bits))
    } else {
        (0, u128::MAX >> (128 - bits))
    };
    let fits = |&number: &i128| number >= least && number.max(0) as u128 <= most;
    let inner = [-1, 0, 1, 2].into_iter().chain(around(&compared.numbers));
    let mut choices = inner.filter(fits).sorted().map(literal).collect_vec();
    choices.extend([
        ("least".into(), least.to_string()),
        ("most".into(), most.to_string()),
    ]);
    Some(choices)
}

/// Comma-separated lists of several lengths, made of those `items` that survive being split again.
pub fn lists(items: &[Choice], compared: &Compared) -> Vec<Choice> {
    let items = items.iter().map(|(_, value)| value.as_str());
    let items =
        items.filter(|value| !value.is_empty() && !value.contains(',') && value.trim() == *value);
    let few = items.unique().take(3).collect_vec();
    let of_size = |size| few.iter().cycle().take(size).join(",");
    let mut choices = vec![
        ("empty".into(), String::new()),
        ("one".into(), of_size(1)),
        ("several".into(), of_size(3)),
        ("reversed".into(), few.iter().rev().join(",")),
        (
            "repeated".into(),
            format!("{0},{0}", few.last().unwrap_or(&"")),
        ),
    ];
    choices.extend(sizes(compared).map(|size| (format!("{size} long"), of_size(size))));
    choices
}
