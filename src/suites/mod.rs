//! Ways of choosing tests: input models, covering arrays and output uniqueness.

pub mod covering;
pub mod model;
pub mod uniqueness;
