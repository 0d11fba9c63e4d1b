//! Measures what a command would destroy, saves it, and brings it back.

mod archive;
mod assessment;
mod history;
mod index;
mod inventory;
mod measure;
mod prune;
mod store;
mod undo;

use std::io;
use std::path::{Path, PathBuf};

use gateguard_host::text;

pub use assessment::{Assessment, Origin, Uninsured, Wipe};
pub use measure::{measure, with_earlier_steps};
pub use store::{Snapshot, Store};
pub use undo::{Request, Undone};

/// The most that one snapshot holds.
pub const SIZE_LIMIT: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", shown(.path))]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Git(#[from] gateguard_git::Error),
    #[error("no snapshot is possible: {0}")]
    Uninsured(Uninsured),
    #[error("there is no snapshot `{}`; `gateguard snapshots --all` lists them", text::clean(.0, 40))]
    Unknown(String),
    #[error("more than one snapshot starts with `{0}`")]
    Ambiguous(String),
    #[error("the snapshot holds nothing at {}", shown(.0))]
    NotHeld(PathBuf),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Names the file that an I/O error is about.
trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}

fn shown(path: &Path) -> String {
    text::clean(&path.to_string_lossy(), 200)
}
