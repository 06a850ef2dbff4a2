//! Chooses the function for which a unit is drafted.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Draft;
use crate::domain::error::{Cause, Result};
use crate::domain::text::{self, listed};

const NAMES_SHOWN: usize = 12;
const BY_HAND: &str = "Write the unit in seed.toml: a `call` can build any argument, and a `command` can run a binary";

pub struct DraftedUnit {
    pub name: String,
    /// The function's whole path.
    pub function: String,
    pub call: String,
    /// In TSL.
    pub model: String,
    pub parameters: usize,
    /// The first few other functions that could be drafted, as a list; empty if there are none.
    pub others: String,
}

#[derive(Debug, thiserror::Error)]
enum DraftError {
    #[error("no public function of a library takes plain values and returns a result. {BY_HAND}")]
    NoneSuitable,
    #[error("{function} cannot be drafted: {cause}. {BY_HAND}")]
    Unsuitable { function: String, cause: String },
    #[error("there is no public function `{wanted}`.{guess} There are: {known}")]
    Unknown {
        wanted: String,
        guess: String,
        known: String,
    },
    #[error("several functions are named `{wanted}`; choose among {matching}")]
    Ambiguous { wanted: String, matching: String },
}

impl Cause for DraftError {}

/// A public function.
pub struct Offer {
    pub path: String,
    /// Without its crate or module.
    pub short: String,
    /// The name that the user gave may mean it.
    pub is_named: bool,
    /// Or why there is none.
    pub draft: std::result::Result<Draft, String>,
}

/// `wanted` is a function's name; without one, that with most parameters is taken.
pub fn unit(offers: &[Offer], wanted: Option<&str>) -> Result<DraftedUnit> {
    let (offer, draft) = choose(offers, wanted)?;
    let others = offers
        .iter()
        .filter(|other| other.draft.is_ok() && other.path != offer.path);
    Ok(DraftedUnit {
        name: offer
            .short
            .replace("::", "-")
            .replace("r#", "")
            .to_lowercase(),
        function: offer.path.clone(),
        call: draft.call.clone(),
        model: draft.model(&offer.path),
        parameters: draft.parameters.len(),
        others: listed(others.map(|other| &other.short), NAMES_SHOWN),
    })
}

fn choose<'a>(offers: &'a [Offer], wanted: Option<&str>) -> Result<(&'a Offer, &'a Draft)> {
    let Some(wanted) = wanted else {
        let usable = offers
            .iter()
            .filter_map(|offer| Some((offer, offer.draft.as_ref().ok()?)));
        let richest = usable.min_by_key(|(offer, draft)| {
            (
                Reverse(draft.parameters.len()),
                offer.path.matches([':', '.']).count(),
            )
        });
        return richest.ok_or_else(|| DraftError::NoneSuitable.into());
    };
    let is_exact = |offer: &&Offer| offer.path == wanted || offer.short == wanted;
    let mut matching = offers.iter().filter(is_exact).collect_vec();
    if matching.is_empty() {
        matching.extend(offers.iter().filter(|offer| offer.is_named));
    }
    let error = match matching[..] {
        [offer] => match &offer.draft {
            Ok(draft) => return Ok((offer, draft)),
            Err(cause) => DraftError::Unsuitable {
                function: offer.path.clone(),
                cause: cause.clone(),
            },
        },
        [] => {
            let names = offers.iter().map(|offer| offer.short.as_str());
            DraftError::Unknown {
                wanted: wanted.to_owned(),
                guess: text::suggestion(wanted, names.clone()),
                known: listed(names, NAMES_SHOWN),
            }
        }
        _ => DraftError::Ambiguous {
            wanted: wanted.to_owned(),
            matching: listed(matching.iter().map(|offer| &offer.path), NAMES_SHOWN),
        },
    };
    Err(error.into())
}
