//! One session's memory, under a lock: a small [`State`], a table of [`Mark`]s and the turn's journal.
//!
//! The state is one page, rewritten in place by one write, and a mark is smaller still. A kill at any instant
//! therefore leaves the old value or the new, and no event costs more because others came before it.

mod journal;
mod marks;
mod state;

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gateguard_event::Event;
use gateguard_host::{StateDir, clock, files, os};
use sha2::{Digest, Sha256};

pub use journal::{Journal, Record, Reply};
pub use marks::{Marks, Subject};
pub use state::{Counters, Delivery, State};

const DIRECTORY: &str = "sessions";
const PAGE: usize = 4096;
const HOUR_MS: u64 = 3_600_000;
const LAPSES_AFTER_MS: u64 = 8 * HOUR_MS;
/// Without an id, unrelated sessions would share one state, so it is kept only briefly.
const PROJECT_LAPSES_AFTER_MS: u64 = HOUR_MS / 2;
const PRUNED_AFTER: Duration = Duration::from_secs(48 * 3600);

pub struct Session {
    pub state: State,
    pub marks: Marks,
    pub journal: Journal,
    /// When the lock was obtained.
    pub now: u64,
    file: File,
    stored_length: usize,
}

impl Session {
    /// Waits for the session's lock, which is held until the value is saved or dropped.
    pub fn open(directory: &StateDir, event: &Event, root: &Path) -> io::Result<Self> {
        let (key, lapses_after) = key(event, root);
        let path = directory.join(DIRECTORY).join(format!("{:016x}.json", hash(key)));
        let file = files::open_locked(&path)?;
        let (metadata, now) = (file.metadata()?, clock::now_ms());
        let mut stored = vec![0; (metadata.len() as usize).min(PAGE)];
        os::read_exact_at(&file, &mut stored, 0)?;
        let is_live = now.saturating_sub(clock::to_ms(metadata.modified()?)) < lapses_after;
        let (marks, journal) = (path.with_extension("marks"), path.with_extension("turn"));
        let state = match serde_json::from_slice(&stored) {
            Ok(state) if is_live => state,
            _ => {
                files::optional(fs::remove_file(&marks))?;
                files::optional(fs::remove_file(&journal))?;
                if metadata.len() > PAGE as u64 {
                    file.set_len(PAGE as u64)?;
                }
                prune(&directory.join(DIRECTORY), now);
                State::new(label(event, root))
            }
        };
        let (marks, journal) = (Marks::at(marks), Journal::at(journal));
        Ok(Self { state, marks, journal, now, file, stored_length: stored.len() })
    }

    pub fn save(self) -> io::Result<State> {
        let mut bytes = serde_json::to_vec(&self.state)?;
        // Padding, where truncating would be a second step that a kill could come before.
        bytes.resize(bytes.len().max(self.stored_length), b' ');
        os::write_all_at(&self.file, &bytes, 0)?;
        Ok(self.state)
    }
}

/// The state of every session that is still on disk.
pub fn all(directory: &StateDir) -> impl Iterator<Item = State> {
    let paths =
        fs::read_dir(directory.join(DIRECTORY)).into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .filter(|path: &PathBuf| path.extension().is_some_and(|extension| extension == "json"))
        .filter_map(|path| serde_json::from_slice(&files::read(&path, PAGE as u64).ok()?).ok())
}

/// What the metrics call the event's session.
pub fn label(event: &Event, root: &Path) -> String {
    hex::encode(&Sha256::digest(key(event, root).0)[..6])
}

/// Short and quick, for telling one session's own things apart. Nothing is enforced from it.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn key<'a>(event: &'a Event, root: &'a Path) -> (&'a [u8], u64) {
    match (event.session_id.as_deref().filter(|id| !id.is_empty()), &event.transcript) {
        (Some(id), _) => (id.as_bytes(), LAPSES_AFTER_MS),
        (None, Some(transcript)) => (transcript.as_os_str().as_encoded_bytes(), LAPSES_AFTER_MS),
        (None, None) => (root.as_os_str().as_encoded_bytes(), PROJECT_LAPSES_AFTER_MS),
    }
}

/// At most once an hour, so that starting a session doesn't cost more with each earlier one.
fn prune(directory: &Path, now: u64) {
    let stamp = directory.join("pruned");
    let last = fs::metadata(&stamp).and_then(|metadata| metadata.modified()).map_or(0, clock::to_ms);
    if now.saturating_sub(last) > HOUR_MS && files::write_private(&stamp, b"").is_ok() {
        files::Retention::of_age(PRUNED_AFTER).enforce(directory);
    }
}
