//! The lines of text that a reader of an output would see.

use super::markup::Tag;

const LINE_END: u8 = b'\n';

/// Stands for a newline that ends a line only if the output turns out to have
/// no tags. Real carriage returns are stored as spaces, which frees the byte.
const SOURCE_NEWLINE: u8 = b'\r';

#[derive(Default)]
pub struct VisibleText {
    text: Vec<u8>,
    /// How many `pre` and `textarea` elements are open.
    preformatted: usize,
}

impl VisibleText {
    pub fn add_tag(&mut self, tag: &Tag) {
        if ends_line(&tag.name) {
            self.text.push(LINE_END);
        }
        if matches!(tag.name.as_slice(), b"pre" | b"textarea") {
            if tag.closing {
                self.preformatted = self.preformatted.saturating_sub(1);
            } else if !tag.self_closing {
                self.preformatted += 1;
            }
        }
    }

    pub fn add_text(&mut self, piece: &[u8]) {
        let preformatted = self.preformatted > 0;
        self.text.extend(piece.iter().map(|&byte| match byte {
            b'\n' if preformatted => LINE_END,
            b'\n' => SOURCE_NEWLINE,
            _ if byte.is_ascii_whitespace() => b' ',
            _ => byte,
        }));
    }

    /// The lines that are not empty, joined by newlines, with blanks collapsed.
    pub fn into_lines(self, has_tags: bool) -> Vec<u8> {
        let mut lines = Vec::with_capacity(self.text.len());
        // A gap is written only once a word follows it, which trims each line.
        let mut gap = None;
        let mut rest = self.text.as_slice();
        while let Some((byte, after)) = split_first(rest) {
            match byte {
                LINE_END => gap = Some(LINE_END),
                SOURCE_NEWLINE if !has_tags => gap = Some(LINE_END),
                SOURCE_NEWLINE | b' ' => gap = gap.or(Some(b' ')),
                _ => {
                    if let Some(gap) = gap.take()
                        && !lines.is_empty()
                    {
                        lines.push(gap);
                    }
                    lines.push(byte);
                }
            }
            rest = after;
        }
        lines
    }
}

/// The last of the lines that [`VisibleText::into_lines`] gave.
pub fn last_line(lines: &[u8]) -> &[u8] {
    lines
        .rsplit(|&byte| byte == LINE_END)
        .next()
        .unwrap_or_default()
}

/// Reads a no-break space as a space, so that a spacer such as
/// `<td>&nbsp;</td>` is not taken for a visible line.
fn split_first(text: &[u8]) -> Option<(u8, &[u8])> {
    match text {
        [0xc2, 0xa0, rest @ ..] => Some((b' ', rest)),
        [byte, rest @ ..] => Some((*byte, rest)),
        [] => None,
    }
}

/// Whether `name` is that of a block tag, or `br`.
#[rustfmt::skip]
fn ends_line(name: &[u8]) -> bool {
    matches!(
        name,
        b"address" | b"article" | b"aside" | b"blockquote" | b"body" | b"br" | b"caption"
            | b"center" | b"dd" | b"div" | b"dl" | b"dt" | b"fieldset" | b"figure" | b"footer"
            | b"form" | b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" | b"head" | b"header"
            | b"hr" | b"html" | b"legend" | b"li" | b"main" | b"nav" | b"ol" | b"option" | b"p"
            | b"pre" | b"section" | b"table" | b"tbody" | b"td" | b"textarea" | b"tfoot" | b"th"
            | b"thead" | b"title" | b"tr" | b"ul"
    )
}
