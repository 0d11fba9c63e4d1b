//! What a shell command will run, read, search, write and destroy.

mod model;

pub use model::*;
