//! Which faults to seed: discovery, the type probe, apportionment and the draw.

mod catalogue;
mod changes;
pub mod constants;
mod draw;
mod filter;
mod marked;
mod probe;
mod shard;
mod skips;
mod sources;
pub mod weave;

pub use catalogue::{Candidate, Catalogue, Opportunity};
pub use changes::Changes;
pub use draw::{Count, Plan, Share, draw, sort_by_place};
pub use filter::Filter;
pub use marked::markers_of;
pub use probe::{Fits, Prober};
pub use shard::{Shard, wanted};
pub use sources::{Source, Sources};
