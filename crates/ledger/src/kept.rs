//! The bytes behind the states that the ledger names, until git has them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gateguard_git::{ObjectFormat, Oid};
use gateguard_host::files::{self, Retention};

/// Past this, content that no commit has claimed is let go. Its steps stay good.
const RETENTION: Retention =
    Retention { bytes: 2 << 30, ..Retention::of_age(Duration::from_secs(90 * 24 * 60 * 60)) };
/// Beside writing this much, a look at the whole store costs little.
const WORTH_A_LOOK: usize = 4 << 20;

pub struct Kept {
    dir: PathBuf,
    format: ObjectFormat,
}

impl Kept {
    /// Larger files are recorded by their hash alone.
    pub const LARGEST: u64 = 64 << 20;

    pub fn in_dir(dir: &Path, format: ObjectFormat) -> Self {
        Self { dir: dir.join("content"), format }
    }

    /// Returns whether these bytes are new to the store.
    ///
    /// They are written in place, which saves a hook a rename. Every writer has the same bytes, so a file that a
    /// killed or slower one has left short is simply written again.
    pub fn keep(&self, id: &Oid, bytes: &[u8]) -> io::Result<bool> {
        let path = self.path(id);
        if fs::metadata(&path).is_ok_and(|found| found.len() == bytes.len() as u64) {
            return Ok(false);
        }
        if bytes.len() >= WORTH_A_LOOK {
            self.release_old();
        }
        files::open_private(&path)?.write_all(bytes).map(|()| true)
    }

    /// `None` unless the bytes are there and really have this id.
    pub fn get(&self, id: &Oid) -> Option<Vec<u8>> {
        files::read(&self.path(id), Self::LARGEST).ok().filter(|bytes| self.format.id("blob", bytes) == *id)
    }

    pub fn release(&self, id: &Oid) {
        fs::remove_file(self.path(id)).ok();
    }

    pub fn release_old(&self) {
        RETENTION.enforce(&self.dir);
    }

    fn path(&self, id: &Oid) -> PathBuf {
        self.dir.join(id.as_str())
    }
}
