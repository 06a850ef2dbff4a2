//! Output uniqueness: the keys by which two outputs count as the same.
//!
//! The seven criteria are those of Alshahwan and Harman (ISSTA 2014).
//! They form two chains, in which outputs that are equal under one criterion
//! are equal under every later one: all, struct, hidden, subtypes, seq; and
//! all, text, lasttext.

mod classes;
pub mod markup;
mod structure;
mod subtype;
#[cfg(test)]
mod tests;
mod text;

pub use classes::{Classes, Classifier, masked};
use markup::Token;
use structure::Structure;
pub use subtype::Subtypes;
use text::VisibleText;

/// What is compared to tell whether two outputs are in one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// Every byte.
    All,
    /// The tags, with all their attributes.
    Struct,
    /// The tags, each input's name, and each hidden input's value.
    Hidden,
    /// As `Hidden`, with each value reduced to its kind.
    Subtypes,
    /// The tags alone.
    Seq,
    /// The visible lines of text.
    Text,
    /// The last visible line.
    LastText,
}

impl Criterion {
    /// Every criterion, in the order of [`Keys::digests`].
    pub const ALL: [Criterion; 7] = [
        Self::All,
        Self::Struct,
        Self::Hidden,
        Self::Subtypes,
        Self::Seq,
        Self::Text,
        Self::LastText,
    ];

    /// The name used in columns and in the names of suites.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Struct => "struct",
            Self::Hidden => "hidden",
            Self::Subtypes => "subtypes",
            Self::Seq => "seq",
            Self::Text => "text",
            Self::LastText => "lasttext",
        }
    }

    /// Whether the criterion applies only where some output has tags.
    pub fn is_structural(self) -> bool {
        matches!(
            self,
            Self::Struct | Self::Hidden | Self::Subtypes | Self::Seq
        )
    }
}

/// One output's key under each criterion.
struct Keys {
    /// Equal digests mean one class. In the order of [`Criterion::ALL`].
    pub digests: [u128; 7],
    /// Whether the output holds any opening or closing tag.
    pub has_tags: bool,
}

/// Works out the keys of an output, which need be neither HTML nor UTF-8. `whole` is its digest.
fn keys(output: &[u8], whole: u128, subtypes: &Subtypes) -> Keys {
    let mut structure = Structure::default();
    let mut text = VisibleText::default();
    markup::tokenize(output, |token| match token {
        Token::Tag(tag) => {
            structure.add_tag(tag, subtypes);
            text.add_tag(tag);
        }
        Token::Text(piece) => text.add_text(piece),
    });
    structure.flush();
    let has_tags = !structure.tags.is_empty();
    let lines = text.into_lines(has_tags);
    let digests = Criterion::ALL.map(|criterion| {
        digest(match criterion {
            Criterion::All => return whole,
            Criterion::Struct => &structure.with_attributes,
            Criterion::Hidden => &structure.with_hidden_values,
            Criterion::Subtypes => &structure.with_subtypes,
            Criterion::Seq => &structure.tags,
            Criterion::Text => &lines,
            Criterion::LastText => text::last_line(&lines),
        })
    });
    Keys { digests, has_tags }
}

fn digest(key: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&blake3::hash(key).as_bytes()[..16]);
    u128::from_le_bytes(bytes)
}
