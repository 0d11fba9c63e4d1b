//! An append-only, hash-chained record of writes, and the content kept beside it.

mod file;
mod index;
mod kept;
mod line;
mod record;
mod view;

use std::io;
use std::path::PathBuf;

pub use file::Ledger;
pub use kept::Kept;
pub use line::decode;
pub use record::*;
pub use view::View;

/// The version of the record format that this build writes.
pub const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this repository's ledger is missing ({})", .0.display())]
    Missing(PathBuf),
    #[error("this repository's ledger is damaged at byte {offset} of {}: {cause}", .path.display())]
    Damaged { path: PathBuf, offset: u64, cause: &'static str },
    #[error("this repository's ledger has format {0}, which needs a newer GateGuard")]
    TooNew(u32),
    #[error("can't use {}: {cause}", .path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    /// The ledger is there, but this process may not write it, as in an agent's sandbox.
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if gateguard_host::files::is_read_only(cause))
    }
}

pub type Result<T> = std::result::Result<T, Error>;
