//! Signed statements about accepted commits, kept in git notes, and the check that needs nothing else.

mod key;
mod notes;
mod statement;
mod store;
mod verify;

use std::io;
use std::path::PathBuf;

pub use key::Key;
pub use statement::{Attested, Seal, Statement};
pub use store::{is_sealed, push, seal};
pub use verify::{Cause, Checked, Refusal, Report, Standing, Verifier};

/// Each clone keeps its seals in one ref below this, so that pushes never conflict.
pub const REFS: &str = "refs/notes/gateguard/";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] gateguard_git::Error),
    #[error("{}: {cause}", .path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the signing key {} is unusable ({cause}); move it away and run `gateguard key`", .path.display())]
    Key { path: PathBuf, cause: ssh_key::Error },
    #[error("could not sign: {0}")]
    Signing(#[from] ssh_key::Error),
    #[error("{0}")]
    Input(String),
    #[error("the policy at {commit} can't be read: {cause}")]
    Policy { commit: String, cause: gateguard_config::ConfigError },
    #[error("this clone is shallow, so it hides commits that matter; run `git fetch --unshallow`")]
    Shallow,
}

pub type Result<T> = std::result::Result<T, Error>;
