//! Which faults to seed: discovery, the type probe, apportionment and the draw.

pub mod catalogue;
pub mod changes;
pub mod draw;
pub mod filter;
pub mod shard;

pub use catalogue::{Candidate, Catalogue, Opportunity};
pub use changes::Changes;
pub use draw::{Plan, draw, sort_by_place};
pub use filter::Filter;
pub use shard::{Shard, wanted};
