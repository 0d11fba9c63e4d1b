//! The private directory that holds sessions, ledgers, snapshots and the signing key.

use std::env;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct StateDir(PathBuf);

impl StateDir {
    /// `GATEGUARD_STATE_DIR`, else `~/.gateguard`. Nothing is created until something is stored.
    pub fn locate() -> Self {
        let chosen = env::var_os("GATEGUARD_STATE_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let dir = chosen.unwrap_or_else(|| env::home_dir().unwrap_or_else(env::temp_dir).join(".gateguard"));
        Self(std::path::absolute(&dir).unwrap_or(dir))
    }

    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self(dir.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, part: impl AsRef<Path>) -> PathBuf {
        self.0.join(part)
    }
}
