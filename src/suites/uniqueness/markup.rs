//! Splits an output into tags and text, as written and with no tree repair.
//!
//! Comments, the doctype and the bodies of scripts and styles are dropped.

use std::convert::Infallible;
use std::ops::Range;

use html5gum::{Emitter, Error, State, Tokenizer};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub enum Token<'a> {
    Tag(&'a Tag),
    /// A piece of text with its entities decoded. It may end mid-character.
    Text(&'a [u8]),
}

/// An opening or closing tag. Its own and its attributes' names are lower case.
#[derive(Default)]
pub struct Tag {
    pub name: Vec<u8>,
    pub closing: bool,
    pub self_closing: bool,
    /// Ranges of `attribute_text`, so that an attribute costs no allocation.
    attributes: Vec<Attribute>,
    attribute_text: Vec<u8>,
}

struct Attribute {
    name: Range<usize>,
    value: Range<usize>,
}

impl Tag {
    /// Names and values, sorted by name.
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = (&[u8], &[u8])> {
        let text = |range: &Range<usize>| &self.attribute_text[range.clone()];
        self.attributes
            .iter()
            .map(move |attribute| (text(&attribute.name), text(&attribute.value)))
    }

    pub fn attribute(&self, wanted: &[u8]) -> Option<&[u8]> {
        self.attributes()
            .find_map(|(name, value)| (name == wanted).then_some(value))
    }

    pub fn is_hidden(&self) -> bool {
        self.attribute(b"type")
            .is_some_and(|kind| kind.eq_ignore_ascii_case(b"hidden"))
    }

    fn begin(&mut self, closing: bool) {
        self.name.clear();
        self.closing = closing;
        self.self_closing = false;
        self.attributes.clear();
        self.attribute_text.clear();
    }

    /// As in a browser, the first of two attributes of one name holds, and a
    /// closing tag has none.
    fn settle_attributes(&mut self) {
        if self.closing {
            self.attributes.clear();
        }
        if self.attributes.len() < 2 {
            return;
        }
        let name = |attribute: &Attribute| &self.attribute_text[attribute.name.clone()];
        self.attributes.sort_by_key(name);
        self.attributes.dedup_by(|a, b| name(a) == name(b));
    }

    /// How to read what follows, if it is not markup. html5gum's own guess
    /// would also hide the tags inside `noscript` and `iframe`.
    fn body_state(&self) -> Option<State> {
        if self.closing || self.self_closing {
            return None;
        }
        match self.name.as_slice() {
            b"script" => Some(State::ScriptData),
            b"style" => Some(State::RawText),
            b"textarea" | b"title" => Some(State::RcData),
            _ => None,
        }
    }
}

/// Hands each token of `output` to `visit`, in order.
pub fn tokenize(output: &[u8], mut visit: impl FnMut(Token)) {
    let output = output.strip_prefix(BYTE_ORDER_MARK).unwrap_or(output);
    let emitter = TokenEmitter {
        visit: &mut visit,
        tag: Tag::default(),
        last_opened: Vec::new(),
        in_code: false,
    };
    let Ok(()) = Tokenizer::new_with_emitter(output, emitter).finish();
}

struct TokenEmitter<'a> {
    /// Not generic, or the whole tokenizer would be compiled for each caller.
    visit: &'a mut dyn FnMut(Token),
    tag: Tag,
    last_opened: Vec<u8>,
    /// Whether this is the body of a script or a style.
    in_code: bool,
}

impl Emitter for TokenEmitter<'_> {
    type Token = Infallible;

    #[inline]
    fn emit_string(&mut self, text: &[u8]) {
        if !self.in_code {
            (self.visit)(Token::Text(text));
        }
    }

    #[inline]
    fn init_start_tag(&mut self) {
        self.tag.begin(false);
    }

    #[inline]
    fn init_end_tag(&mut self) {
        self.tag.begin(true);
    }

    #[inline]
    fn push_tag_name(&mut self, piece: &[u8]) {
        piece.iter().for_each(|&byte| self.tag.name.push(byte));
    }

    fn set_self_closing(&mut self) {
        self.tag.self_closing = true;
    }

    #[inline]
    fn init_attribute(&mut self) {
        let end = self.tag.attribute_text.len();
        self.tag.attributes.push(Attribute {
            name: end..end,
            value: end..end,
        });
    }

    #[inline]
    fn push_attribute_name(&mut self, piece: &[u8]) {
        self.tag.attribute_text.extend_from_slice(piece);
        let end = self.tag.attribute_text.len();
        if let Some(attribute) = self.tag.attributes.last_mut() {
            attribute.name.end = end;
            attribute.value = end..end;
        }
    }

    #[inline]
    fn push_attribute_value(&mut self, piece: &[u8]) {
        self.tag.attribute_text.extend_from_slice(piece);
        if let Some(attribute) = self.tag.attributes.last_mut() {
            attribute.value.end = self.tag.attribute_text.len();
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.tag.settle_attributes();
        (self.visit)(Token::Tag(&self.tag));
        if !self.tag.closing {
            self.last_opened.clone_from(&self.tag.name);
        }
        let state = self.tag.body_state();
        self.in_code = matches!(state, Some(State::ScriptData | State::RawText));
        state
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.tag.closing && self.tag.name == self.last_opened
    }

    #[inline]
    fn should_emit_errors(&mut self) -> bool {
        false
    }

    #[inline]
    fn pop_token(&mut self) -> Option<Infallible> {
        None
    }

    // The remaining events, for comments, the doctype and errors, affect no criterion.
    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
    fn emit_eof(&mut self) {}
    fn emit_error(&mut self, _: Error) {}
    fn init_comment(&mut self) {}
    fn push_comment(&mut self, _: &[u8]) {}
    fn emit_current_comment(&mut self) {}
    fn init_doctype(&mut self) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn set_force_quirks(&mut self) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn emit_current_doctype(&mut self) {}
    fn init_processing_instruction(&mut self) {}
    fn push_processing_instruction_target(&mut self, _: &[u8]) {}
    fn push_processing_instruction_data(&mut self, _: &[u8]) {}
    fn emit_current_processing_instruction(&mut self) {}
}
