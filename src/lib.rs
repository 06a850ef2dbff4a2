//! `seed` plants faults in a program and measures which way of choosing tests finds the most of
//! them for the fewest tests.
//!
//! The `seed` command is described in the README. This library does the command's main job from a
//! program, for those who script a study: a [`Seed`] runs a [`Job`], and gives a [`Run`] with its
//! faults, its matrix and its suites.
//!
//! ```standalone_crate
//! use seed::{Event, Job, Run, Seed, Status};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let seed = Seed::init();
//!     let out = tempfile::tempdir()?;
//!     let job = Job::new("terpword", &out)
//!         .args(["--count", "5", "--no-coverage"])
//!         .on_event(|event| {
//!             if let Event::Stage { name, .. } = event {
//!                 eprintln!("{name}");
//!             }
//!         });
//!     seed.run(job)?;
//!
//!     // Later, or in another program:
//!     let run = Run::load(&out)?;
//!     let (faults, matrix) = (run.faults(), run.matrix().expect("a whole matrix"));
//!     for (column, fault) in faults.iter().enumerate() {
//!         let revealing = matrix.iter().filter(|row| row[column]).count();
//!         println!("{}:{} is revealed by {revealing} tests", fault.file, fault.line);
//!         assert_eq!(revealing > 0, fault.status == Status::Detected);
//!     }
//!     for suite in run.suites() {
//!         println!("{}: {} tests find {}", suite.name, suite.tests.len(), suite.found);
//!     }
//!     # assert_eq!(faults.len(), 5);
//!     Ok(())
//! }
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod analysis;
mod api;
mod cli;
mod domain;
mod jobs;
mod judge;
mod lang;
mod markers;
#[path = "../operators/mod.rs"]
mod operators;
mod os;
mod plan;
mod report;
mod runners;
mod store;
mod subject;
mod suggest;
mod suites;

pub use api::{Fault, Job, Run, Seed, Suite};
pub use cli::main;
pub use domain::context::Cancellation;
pub use domain::error::{Error, ErrorKind};
pub use domain::event::Event;
pub use domain::verdict::Status;
