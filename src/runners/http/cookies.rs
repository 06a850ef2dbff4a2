//! One test's cookies, kept as RFC 6265 tells a browser to. Libraries keep only the values that it
//! allows a server to write, and those only as UTF-8.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;
use time::{Date, Month, UtcDateTime};

use crate::os::LOOPBACK;

/// In order of creation.
#[derive(Default)]
pub struct Jar(Vec<Cookie>);

struct Cookie {
    name: Vec<u8>,
    value: Vec<u8>,
    path: String,
    /// In seconds since 1970.
    expiry: i64,
}

impl Jar {
    /// Takes one `Set-Cookie` header of the answer to a request for `path` on `host`.
    pub fn store(&mut self, header: &[u8], host: &str, path: &str) {
        let mut parts = header.split(|&byte| byte == b';');
        let (name, value) = name_and_value(parts.next().unwrap_or_default());
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let usual_path = if folder.is_empty() { "/" } else { folder };
        let (mut path, mut domain) = (usual_path.to_owned(), None);
        let (mut max_age, mut expires) = (None, None);
        for attribute in parts.map(String::from_utf8_lossy) {
            let (key, text) = attribute.split_once('=').unwrap_or((&attribute, ""));
            match (&*key.trim().to_lowercase(), text.trim()) {
                ("path", text) if text.starts_with('/') => path = text.to_owned(),
                ("path", _) => path = usual_path.to_owned(),
                ("domain", text) if !text.is_empty() => domain = Some(text.to_lowercase()),
                ("max-age", text) => max_age = text.parse::<i64>().ok().or(max_age),
                ("expires", text) => expires = date(text).or(expires),
                _ => {}
            }
        }
        // `Secure` needs no test, since browsers count the loopback address as secure.
        let is_foreign = domain.is_some_and(|domain| {
            let suffix = format!(".{}", domain.trim_start_matches('.'));
            let is_within = |host: &&str| format!(".{host}").ends_with(&suffix);
            ![host, LOOPBACK, "localhost"].iter().any(is_within)
        });
        if is_foreign || name.is_empty() && value.is_empty() {
            return;
        }
        let expiry = max_age.map(|age| age.saturating_add(now())).or(expires);
        let cookie = Cookie {
            name: name.to_owned(),
            value: value.to_owned(),
            path,
            expiry: expiry.unwrap_or(i64::MAX),
        };
        self.0.retain(|cookie| cookie.expiry > now());
        let is_same = |old: &&mut Cookie| old.name == cookie.name && old.path == cookie.path;
        match self.0.iter_mut().find(is_same) {
            Some(old) => *old = cookie,
            None => self.0.push(cookie),
        }
    }

    /// The one `Cookie` header of a request for `path`; empty for none. The user's `own` cookies
    /// take the place of any with their names.
    pub fn header(&self, path: &str, own: &[&[u8]]) -> Vec<u8> {
        let own_pairs = own.iter().flat_map(|own| own.split(|&byte| byte == b';'));
        let own_names = Vec::from_iter(own_pairs.map(|pair| name_and_value(pair).0));
        let mut sent = Vec::from_iter(self.0.iter().filter(|cookie| {
            let is_under = path.strip_prefix(&cookie.path).is_some_and(|rest| {
                rest.is_empty() || rest.starts_with('/') || cookie.path.ends_with('/')
            });
            is_under && cookie.expiry > now() && !own_names.contains(&&*cookie.name)
        }));
        sent.sort_by_key(|cookie| Reverse(cookie.path.len()));
        let pairs = sent.iter().map(|cookie| match &*cookie.name {
            [] => cookie.value.clone(),
            name => [name, b"=", &cookie.value].concat(),
        });
        let own = own.iter().filter(|own| !own.is_empty());
        Vec::from_iter(pairs.chain(own.map(|own| own.to_vec()))).join(&b"; "[..])
    }
}

/// Browsers take text without `=` as a value with no name.
fn name_and_value(pair: &[u8]) -> (&[u8], &[u8]) {
    match pair.iter().position(|&byte| byte == b'=') {
        Some(at) => (pair[..at].trim_ascii(), pair[at + 1..].trim_ascii()),
        None => (&[], pair.trim_ascii()),
    }
}

fn now() -> i64 {
    UtcDateTime::now().unix_timestamp()
}

/// Section 5.1.1: the parts may come in any order, and a zone is ignored.
fn date(text: &str) -> Option<i64> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:(\d\d?):(\d\d?):(\d\d?)|(\d+)|([a-z]{3}))").expect("a valid pattern")
    });
    const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for part in PART.captures_iter(&text.to_lowercase()) {
        if let Some(word) = part.get(5) {
            month = month.or(MONTHS.split(' ').position(|name| name == word.as_str()));
        } else if let Some(digits) = part.get(4) {
            match digits.len() {
                1 | 2 if day.is_none() => day = digits.as_str().parse::<u8>().ok(),
                2..=4 if year.is_none() => year = digits.as_str().parse::<i32>().ok(),
                _ => {}
            }
        } else {
            time = time.or(Some([1, 2, 3].map(|at| part[at].parse::<u8>().ok())));
        }
    }
    let year = match year? {
        year @ 0..=69 => year + 2000,
        year @ 70..=99 => year + 1900,
        100..=1600 => return None,
        year => year,
    };
    let [hour, minute, second] = time?;
    let day = Date::from_calendar_date(year, Month::January.nth_next(month? as u8), day?).ok()?;
    let moment = day.with_hms(hour?, minute?, second?).ok()?;
    Some(moment.as_utc().unix_timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cookies that go to `path`, after `/shop/login` has set these.
    fn sent(headers: &[&str], path: &str) -> String {
        let mut jar = Jar::default();
        for header in headers {
            jar.store(header.as_bytes(), "www.shop.test", "/shop/login");
        }
        String::from_utf8(jar.header(path, &[])).unwrap()
    }

    #[test]
    fn any_name_and_value_go_back_as_they_came() {
        let pairs = [r#"a="b c""#, "p[q]=1,2", "k=Köln", "e=", "x=%20=", "bare"];
        assert_eq!(sent(&pairs, "/shop"), pairs.join("; "));
        let mut jar = Jar::default();
        jar.store(b" k = K\xf6ln ; Secure; HttpOnly", LOOPBACK, "/");
        assert_eq!(jar.header("/", &[]), b"k=K\xf6ln");
    }

    #[test]
    fn longer_paths_come_first_and_a_new_value_keeps_its_place() {
        let headers = ["a=1; PATH=/", "b=2", "c=3; path=x", "b=4", "a=5"];
        assert_eq!(sent(&headers, "/shop/cart"), "b=4; c=3; a=5; a=1");
        assert_eq!(sent(&headers, "/shopping"), "a=1");
    }

    #[test]
    fn only_a_cookie_for_another_domain_is_ignored() {
        let headers = [
            "a=1; Domain=.Shop.test",
            "b=2; Domain=hop.test",
            "c=3; Domain=localhost",
        ];
        assert_eq!(sent(&headers, "/shop"), "a=1; c=3");
    }

    #[test]
    fn a_cookie_is_deleted_by_its_age_or_a_date_in_any_form() {
        for (attributes, left) in [
            ("Max-Age=0", ""),
            ("max-age=-1", ""),
            ("Expires=Thu, 01-Jan-70 00:00:01 GMT", ""),
            ("expires=Thu, 1 January 1970 0:0:0 -0000", ""),
            ("Expires=Sun Nov  6 08:49:37 1994", ""),
            ("Expires=Fri, 31 Dec 9999 23:59:59 UTC", "a=2"),
            ("Expires=yesterday", "a=2"),
            ("Max-Age=600; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "a=2"),
        ] {
            let headers = ["a=1", &format!("a=2; {attributes}")];
            assert_eq!(sent(&headers, "/shop"), left, "{attributes}");
        }
    }
}
