//! What a shell command will run, read, search, write and destroy.

mod file_writes;
mod glob;
mod model;
mod query;

pub use model::*;

/// Works out what `command` will do, without running it. No syntax is understood yet.
pub fn analyze(_command: &str, _context: &Context) -> Analysis {
    Analysis::default()
}
