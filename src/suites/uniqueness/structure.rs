//! The four keys that are made of an output's tags.
//!
//! Every field is written with its length, so no content can pass for a
//! boundary. That is what makes each key determine the coarser ones.

use super::markup::Tag;
use super::subtype::Subtypes;

#[derive(Default)]
pub struct Structure {
    pub with_attributes: Vec<u8>,
    pub with_hidden_values: Vec<u8>,
    pub with_subtypes: Vec<u8>,
    pub tags: Vec<u8>,
    /// How much of `tags` is in the two keys that differ from it only at inputs.
    shared: usize,
}

impl Structure {
    pub fn add_tag(&mut self, tag: &Tag, subtypes: &Subtypes) {
        for key in [&mut self.with_attributes, &mut self.tags] {
            key.push(tag.closing.into());
            push_length(key, tag.name.len());
            // For so few bytes, this is quicker than a call of memcpy.
            tag.name.iter().for_each(|&byte| key.push(byte));
        }
        push_length(&mut self.with_attributes, tag.attributes().len());
        for (name, value) in tag.attributes() {
            push_field(&mut self.with_attributes, name);
            push_field(&mut self.with_attributes, value);
        }
        if tag.name == b"input" && !tag.closing {
            self.add_input(tag, subtypes);
        }
    }

    /// Brings all keys up to the last tag.
    pub fn flush(&mut self) {
        for key in [&mut self.with_hidden_values, &mut self.with_subtypes] {
            key.extend_from_slice(&self.tags[self.shared..]);
        }
        self.shared = self.tags.len();
    }

    fn add_input(&mut self, input: &Tag, subtypes: &Subtypes) {
        self.flush();
        let hidden = input.is_hidden();
        for key in [&mut self.with_hidden_values, &mut self.with_subtypes] {
            push_optional(key, input.attribute(b"name"));
            key.push(hidden.into());
        }
        if hidden {
            let value = input.attribute(b"value");
            push_optional(&mut self.with_hidden_values, value);
            push_length(&mut self.with_subtypes, subtypes.number(value));
        }
    }
}

fn push_optional(key: &mut Vec<u8>, field: Option<&[u8]>) {
    key.push(field.is_some().into());
    push_field(key, field.unwrap_or_default());
}

fn push_field(key: &mut Vec<u8>, field: &[u8]) {
    push_length(key, field.len());
    key.extend_from_slice(field);
}

/// Writes LEB128: nearly every length takes one byte, which leaves less to hash.
fn push_length(key: &mut Vec<u8>, mut length: usize) {
    while length >= 0x80 {
        key.push(length as u8 | 0x80);
        length >>= 7;
    }
    key.push(length as u8);
}
