//! What a browser takes from a page when it submits a form: hidden inputs, and an encoding.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use regex::bytes::Regex;
use url::Url;

use crate::suites::uniqueness::markup::{self, Tag, Token};

pub struct Page<'a> {
    pub address: &'a str,
    pub content_type: &'a [u8],
    pub bytes: &'a [u8],
}

pub struct Form {
    /// In which its fields are sent.
    pub encoding: &'static Encoding,
    pub hidden: Vec<(String, String)>,
    /// Whether its action is the address that was asked for.
    pub is_aimed: bool,
}

#[derive(Default)]
struct WrittenForm {
    id: Option<String>,
    /// None for the inputs that are in no form.
    action: Option<String>,
    accept_charset: Option<String>,
    hidden: Vec<(String, String)>,
}

/// The encoding that a `Content-Type` names.
pub fn charset(content_type: &[u8]) -> Option<&'static Encoding> {
    static CHARSET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)charset\s*=\s*["']?([^\s;"']+)"#).expect("a valid pattern")
    });
    Encoding::for_label(&CHARSET.captures(content_type)?[1])
}

impl Page<'_> {
    /// The first form that is sent to `address`. Failing that, the first with hidden inputs, and of
    /// those rather one whose action ends in the same name.
    pub fn form_for(&self, address: &str) -> Option<Form> {
        let (text, own_encoding, _) = self.encoding().decode(self.bytes);
        let (forms, base) = forms(&text);
        let (page, wanted) = (Url::parse(self.address).ok()?, Url::parse(address).ok()?);
        let base = base.and_then(|base| page.join(&base).ok());
        let name = |url: &Url| url.path().rsplit('/').next().map(str::to_owned);
        let ranked = forms.into_iter().filter_map(|form| {
            let target = form.action.as_deref().and_then(|action| match action {
                "" => Some(page.clone()),
                action => base.as_ref().unwrap_or(&page).join(action).ok(),
            });
            let is_aimed = target.as_ref().map(Url::path) == Some(wanted.path());
            let has_name = target.as_ref().and_then(name) == name(&wanted);
            let is_empty = form.hidden.is_empty();
            (is_aimed || !is_empty).then_some(((!is_aimed, is_empty, !has_name), form))
        });
        let ((is_other, ..), form) = ranked.min_by_key(|(rank, _)| *rank)?;
        let encoding = form.accept_charset.map_or(own_encoding, |labels| {
            let mut labels = labels.split([' ', '\t', '\n', ',']).map(str::as_bytes);
            labels.find_map(Encoding::for_label).unwrap_or(UTF_8)
        });
        let encoding = encoding.output_encoding();
        let hidden = form.hidden.into_iter().map(|(name, value)| {
            if name.eq_ignore_ascii_case("_charset_") {
                (name, encoding.name().to_owned())
            } else {
                let value = value.replace("\r\n", "\n").replace(['\r', '\n'], "\r\n");
                (name, value)
            }
        });
        Some(Form {
            encoding,
            hidden: hidden.collect(),
            is_aimed: !is_other,
        })
    }

    /// In HTML's order, but for a byte order mark, which `decode` puts before all of these.
    fn encoding(&self) -> &'static Encoding {
        let declared = charset(self.content_type).or_else(|| {
            let mut found = None;
            markup::tokenize(self.bytes, |token| match token {
                Token::Tag(tag) if tag.name == b"meta" => found = found.or(meta_charset(tag)),
                _ => {}
            });
            found
        });
        declared.unwrap_or_else(|| str::from_utf8(self.bytes).map_or(WINDOWS_1252, |_| UTF_8))
    }
}

fn meta_charset(meta: &Tag) -> Option<&'static Encoding> {
    let named = match (meta.attribute(b"charset"), meta.attribute(b"http-equiv")) {
        (Some(label), _) => Encoding::for_label(label),
        (_, Some(header)) if header.eq_ignore_ascii_case(b"content-type") => {
            charset(meta.attribute(b"content")?)
        }
        _ => None,
    };
    // A page whose tag could be read as ASCII is not in UTF-16, whatever it says.
    named.map(Encoding::output_encoding)
}

/// The page's forms, then its inputs that are in none; and its `<base href>`.
fn forms(page: &str) -> (Vec<WrittenForm>, Option<String>) {
    let (mut forms, mut open, mut base) = (Vec::<WrittenForm>::new(), None, None);
    // For each open `fieldset` or `template`, whether the inputs in it are left out.
    let (mut inputs, mut groups) = (Vec::new(), Vec::new());
    markup::tokenize(page.as_bytes(), |token| {
        let Token::Tag(tag) = token else { return };
        let text = |name: &str| {
            let value = tag.attribute(name.as_bytes())?;
            Some(String::from_utf8_lossy(value).into_owned())
        };
        match (&*tag.name, tag.closing) {
            (b"fieldset" | b"template", true) => drop(groups.pop()),
            (b"fieldset", _) => groups.push(text("disabled").is_some()),
            (b"template", _) => groups.push(true),
            _ if groups.contains(&true) => {}
            (b"base", _) => base = base.take().or(text("href")),
            (b"form", true) => open = None,
            (b"form", _) if open.is_none() => {
                open = Some(forms.len());
                forms.push(WrittenForm {
                    id: text("id"),
                    action: Some(text("action").unwrap_or_default()),
                    accept_charset: text("accept-charset"),
                    hidden: Vec::new(),
                });
            }
            (b"input", _) if tag.is_hidden() && text("disabled").is_none() => {
                if let Some(name) = text("name").filter(|name| !name.is_empty()) {
                    let value = text("value").unwrap_or_default();
                    inputs.push((text("form"), open, (name, value)));
                }
            }
            _ => {}
        }
    });
    let outside = forms.len();
    forms.push(WrittenForm::default());
    for (id, around, input) in inputs {
        let owner = match id {
            Some(_) => forms.iter().position(|form| form.id == id),
            None => around,
        };
        forms[owner.unwrap_or(outside)].hidden.push(input);
    }
    (forms, base)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The encoding and hidden inputs of the form for `path`.
    fn submitted(content_type: &str, bytes: &[u8], path: &str) -> String {
        let page = Page {
            address: "http://localhost/app/edit",
            content_type: content_type.as_bytes(),
            bytes,
        };
        let form = page.form_for(&format!("http://localhost{path}")).unwrap();
        let inputs = form.hidden.iter();
        let inputs = inputs.map(|(name, value)| format!(" {name}={value}"));
        form.encoding.name().to_owned() + &String::from_iter(inputs)
    }

    #[test]
    fn hidden_inputs_come_from_the_form_that_is_sent() {
        let page = b"<form action=/logout><input type=hidden name=a value=1></form>
            <form action=/save.php><input type=hidden name=top></form>
            <form action='save.php?x' id=s><input type=HIDDEN name=b value='&amp;'><input name=c>
              <input type=hidden name=off disabled><template><input type=hidden name=t></template>
              <fieldset disabled><input type=hidden name=f></fieldset></form>
            <input type=hidden name=_charset_ form=s>
            <form><input type=hidden name=own value='1\n2'></form><form action=/find></form>";
        for (path, inputs) in [
            ("/app/save.php", "UTF-8 b=& _charset_=UTF-8"),
            ("/app/edit?id=1", "UTF-8 own=1\r\n2"),
            ("/find", "UTF-8"),
            ("/old/save.php", "UTF-8 top="),
            ("/other", "UTF-8 a=1"),
        ] {
            assert_eq!(submitted("", page, path), inputs);
        }
    }

    #[test]
    fn the_encoding_is_the_forms_or_else_the_marks_the_headers_or_the_meta_tags() {
        let (latin, utf8) = (&b"\xf6"[..], "ö".as_bytes());
        let equiv = "<meta http-equiv=content-type content='text/html; charset=cp1251'><form>";
        for (header, start, value, wanted) in [
            (
                "a/b; Charset=\"latin1\"",
                "<meta charset=utf-8><form>",
                latin,
                "windows-1252 a=ö",
            ),
            ("a/b; charset=latin1", "\u{feff}<form>", utf8, "UTF-8 a=ö"),
            ("", "<meta charset=latin2><form>", latin, "ISO-8859-2 a=ö"),
            ("", "<meta charset=utf-16><form>", utf8, "UTF-8 a=ö"),
            ("", equiv, latin, "windows-1251 a=ц"),
            (
                "",
                "<form accept-charset='x latin2 utf-8'>",
                utf8,
                "ISO-8859-2 a=ö",
            ),
            ("", "<form>", latin, "windows-1252 a=ö"),
            ("", "<form>", utf8, "UTF-8 a=ö"),
        ] {
            let page = [
                start.as_bytes(),
                b"<input type=hidden name=a value=",
                value,
                b">",
            ];
            assert_eq!(submitted(header, &page.concat(), "/"), wanted, "{start}");
        }
    }
}
