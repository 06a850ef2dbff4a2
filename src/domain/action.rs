//! What a unit does with one row of values. Part of the stored format of a run.

use serde::{Deserialize, Serialize};

use super::json::Json;
use super::template::{self, Piece};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Call(Vec<Piece>),
    Command(Vec<Vec<Piece>>),
    Requests(Vec<Request>),
}

/// Names, each with the template of its value.
pub type Fields = Vec<(Name, Vec<Piece>)>;

/// The name of a field or header. One without placeholders is stored as a string.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Name {
    Plain(String),
    Template(Vec<Piece>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub path: Vec<Piece>,
    pub query: Fields,
    pub form: Fields,
    /// Only in runs of the first release, whose JSON bodies held nothing but strings.
    #[serde(rename = "json")]
    pub flat_json: Fields,
    #[serde(
        rename = "typed_json",
        default,
        skip_serializing_if = "Option::is_none"
    )]
    pub json: Option<Json>,
    pub headers: Fields,
    /// The last page's hidden inputs are sent too.
    pub keep_hidden: bool,
    /// It only sets the scene, as a login does, and its responses are no part of the observation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unobserved: bool,
}

impl Action {
    /// The positions of the parameters that it names, with repeats.
    pub fn parameters(&self) -> Vec<usize> {
        match self {
            Action::Call(pieces) => template::parameters(pieces).collect(),
            Action::Command(words) => template::parameters(&words.concat()).collect(),
            Action::Requests(requests) => requests.iter().flat_map(Request::parameters).collect(),
        }
    }
}

impl Name {
    pub fn new(pieces: Vec<Piece>) -> Name {
        if template::parameters(&pieces).next().is_some() {
            Name::Template(pieces)
        } else {
            Name::Plain(template::fill(&pieces, &[], ""))
        }
    }
}

/// The names and values, with `values` for the parameters.
pub fn filled(fields: &Fields, values: &[&str]) -> Vec<(String, String)> {
    let fill = |pieces| template::fill(pieces, values, "");
    let pairs = fields.iter().map(|(name, value)| match name {
        Name::Plain(name) => (name.clone(), fill(value)),
        Name::Template(name) => (fill(name), fill(value)),
    });
    pairs.collect()
}

impl Request {
    pub fn has_body(method: &str) -> bool {
        matches!(method, "POST" | "PUT" | "PATCH")
    }

    /// Its fields for people to read, each after a blank, with `names` for the parameters.
    pub fn shown_fields(&self, names: &[&str]) -> String {
        let fields = [&self.query, &self.form].map(|fields| filled(fields, names));
        let fields = fields.into_iter().flatten();
        let json = self
            .json
            .iter()
            .map(|json| format!(" {}", json.fill(names)));
        fields
            .map(|(name, value)| format!(" {name}={value}"))
            .chain(json)
            .collect()
    }

    fn parameters(&self) -> Vec<usize> {
        let mut positions = Vec::from_iter(template::parameters(&self.path));
        for (name, value) in self.query.iter().chain(&self.form).chain(&self.headers) {
            if let Name::Template(name) = name {
                positions.extend(template::parameters(name));
            }
            positions.extend(template::parameters(value));
        }
        positions.extend(self.json.iter().flat_map(Json::parameters));
        positions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_of_the_first_release_is_read_and_written_as_it_was() {
        let stored = r#"{"method":"POST","path":[{"Text":"/"}],"query":[["q",[]]],"form":[],"json":[["a",[{"Text":"1"}]]],"headers":[],"keep_hidden":false}"#;
        let request: Request = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&request).unwrap(), stored);
    }
}
