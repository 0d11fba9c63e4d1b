//! What code says about itself: change profiles, importers and data shapes.

mod data;
mod gather;
mod imports;
mod index;
mod language;
mod look_alikes;
mod model;
mod path;
mod profile;
mod references;
mod scan;
mod uses;
mod words;

pub use data::{DataShape, Field, Format, Shape};
pub use gather::gather;
pub use model::{Coverage, Facts, Location, LookAlike, NameUse, Request};
pub use profile::{Profile, profile};

/// Source files larger than this get no profile, and only this much of one is read for facts.
const MAX_SOURCE_BYTES: usize = 1 << 20;
