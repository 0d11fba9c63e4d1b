//! Why the boundary could not do its job, each with the way to repair it.

use std::io;
use std::path::{Path, PathBuf};

use gateguard_host::text;
use gateguard_ledger as ledger;

const REBASELINE: &str = "A person can start a new one at a terminal with `gateguard init --rebaseline`, or remove \
                          the hooks with `gateguard uninstall`";
const MEND_ACCESS: &str = "Mend its permissions or free some space, then try again";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] gateguard_git::Error),
    #[error("{}. {}.", .0, advice(.0))]
    Ledger(ledger::Error),
    #[error("the record of which policy this repository runs under is missing or damaged. {REBASELINE}.")]
    Unapproved,
    #[error("can't use {}: {cause}. {MEND_ACCESS}.", text::clean(&.path.to_string_lossy(), 4096))]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Seal(#[from] gateguard_seal::Error),
    #[error("{0}")]
    Policy(gateguard_config::ConfigError),
    #[error("{0}")]
    Refused(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<ledger::Error> for Error {
    fn from(error: ledger::Error) -> Self {
        Self::Ledger(error)
    }
}

impl Error {
    /// This process may not write the state directory, as in an agent's sandbox.
    pub fn is_read_only(&self) -> bool {
        match self {
            Self::Ledger(error) => error.is_read_only(),
            Self::Io { cause, .. } => gateguard_host::files::is_read_only(cause),
            _ => false,
        }
    }
}

fn advice(error: &ledger::Error) -> &'static str {
    match error {
        ledger::Error::Missing(_) | ledger::Error::Damaged { .. } => REBASELINE,
        ledger::Error::TooNew(_) => "Upgrade, then try again",
        ledger::Error::Io { .. } => MEND_ACCESS,
    }
}

pub trait At<T> {
    /// Names the file that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
