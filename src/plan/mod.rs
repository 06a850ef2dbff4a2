//! Which faults to seed: the catalogue of all that there are, the user's filters, and the draw.

mod catalogue;
mod changes;
mod draw;
mod filter;
mod shard;
mod site_sample;

pub use catalogue::{Candidate, Catalogue, Function, Opportunity, RunTime};
pub use changes::{Changes, Patched, apply};
pub use draw::{Plan, draw, shuffle, sort_by_place};
pub use filter::Filter;
pub use shard::{Shard, wanted};
pub use site_sample::SiteSample;
