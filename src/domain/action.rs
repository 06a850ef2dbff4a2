//! What a unit does with one row of values. Part of the stored format of a run.

use serde::{Deserialize, Serialize};

use super::template::Piece;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Call(Vec<Piece>),
    Command(Vec<Vec<Piece>>),
    Requests(Vec<Request>),
}

/// Names, each with the template of its value.
pub type Fields = Vec<(String, Vec<Piece>)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub path: Vec<Piece>,
    pub query: Fields,
    pub form: Fields,
    pub json: Fields,
    pub headers: Fields,
    /// The last page's hidden inputs are sent too.
    pub keep_hidden: bool,
}

impl Request {
    pub fn templates(&self) -> impl Iterator<Item = &Vec<Piece>> {
        let fields = [&self.query, &self.form, &self.json, &self.headers];
        fields
            .into_iter()
            .flatten()
            .map(|(_, value)| value)
            .chain([&self.path])
    }
}
