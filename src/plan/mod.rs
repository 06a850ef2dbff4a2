//! Which faults to seed: discovery, the type probe, apportionment and the draw.

mod catalogue;
mod draw;
mod probe;
mod sources;

pub use catalogue::{Candidate, Catalogue, Filter, Opportunity};
pub use draw::{Count, Plan, Share, draw};
pub use sources::Sources;
