//! Calls that have passed the gate and not yet finished, one small file each.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use gateguard_event::{Call, Event};
use gateguard_host::{StateDir, files, os};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::At;
use crate::{Result, digest};

const DIR: &str = "calls";
const MAX_SIZE: u64 = 64 << 20;
/// A call that nothing has closed by then belonged to a client that died.
const LONGEST_CALL: Duration = Duration::from_secs(60 * 60);
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// What is kept of one kind of call.
pub trait Pending: Serialize + DeserializeOwned {
    const EXTENSION: &str;
}

/// The calls of one agent.
pub struct Calls {
    dir: PathBuf,
    owner: String,
}

impl Calls {
    pub fn of(state: &StateDir, event: &Event) -> Self {
        Self { dir: state.join(DIR), owner: digest(format!("{:?}{:?}", event.session_id, event.subagent)) }
    }

    /// Two registrations of the hook write the same bytes, so neither needs to replace the file.
    pub fn open<T: Pending>(&self, call: &Call, pending: &T) -> Result<()> {
        let (file, json) =
            (self.file::<T>(call), serde_json::to_vec(pending).map_err(std::io::Error::from).at(&self.dir)?);
        let mut options = fs::OpenOptions::new();
        os::private(options.write(true).create(true).truncate(true));
        files::in_private_dir(&file, || options.open(&file)?.write_all(&json)).at(&file)
    }

    /// Only one of several hooks that ask gets the call.
    pub fn close<T: Pending>(&self, call: &Call) -> Option<T> {
        let file = self.file::<T>(call);
        let json = files::read(&file, MAX_SIZE).ok()?;
        fs::remove_file(&file).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// A call that the client refused, or that never reported back, must not stay open to be credited later.
    pub fn close_all(&self) {
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(self.owner.as_bytes()) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }

    /// Every agent's open calls of one kind.
    pub fn running<T: Pending>(state: &StateDir) -> Vec<T> {
        let entries = fs::read_dir(state.join(DIR)).into_iter().flatten().flatten();
        let is_fresh = |entry: &fs::DirEntry| {
            entry
                .metadata()
                .and_then(|found| found.modified())
                .is_ok_and(|at| at.elapsed().unwrap_or_default() < LONGEST_CALL)
        };
        let files = entries.filter(|entry| {
            entry.path().extension().is_some_and(|extension| extension == T::EXTENSION) && is_fresh(entry)
        });
        files
            .filter_map(|entry| serde_json::from_slice(&files::read(&entry.path(), MAX_SIZE).ok()?).ok())
            .collect()
    }

    pub fn forget_old(&self) {
        files::Retention::of_age(KEPT_FOR).enforce(&self.dir);
    }

    /// Notes that the agent is being kept from ending its turn. False if it was already, in this turn.
    pub fn note_stop(&self) -> bool {
        let file = self.stop_file();
        files::in_private_dir(&file, || fs::File::create_new(&file)).is_ok()
    }

    pub fn forget_stop(&self) {
        fs::remove_file(self.stop_file()).ok();
    }

    fn stop_file(&self) -> PathBuf {
        self.dir.join(format!("stopped-{}", self.owner))
    }

    fn file<T: Pending>(&self, call: &Call) -> PathBuf {
        self.dir.join(format!("{}-{}.{}", self.owner, digest(call.key()), T::EXTENSION))
    }
}
