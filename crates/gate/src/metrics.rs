//! One line for each decision, with no path, command, content or session id in it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use gateguard_host::{StateDir, files};
use serde::{Deserialize, Serialize};

use crate::{Class, Decision};

const FILE: &str = "metrics.jsonl";
const OLDER_FILE: &str = "metrics.jsonl.1";
const ROTATED_PAST: u64 = 1 << 20;
/// Far more than rotation ever leaves.
const MAX_READ: u64 = 256 << 20;
pub(crate) const VERSION: u8 = 1;

pub(crate) const RESERVED: &str = "reserved";
pub(crate) const UNREAD: &str = "unread";
pub(crate) const NOT_INVESTIGATED: &str = "not-investigated";
pub(crate) const UNTESTED: &str = "untested";
/// Starts the reason of a first touch that a search nearly covered.
pub(crate) const NEAR_MISS: &str = "near-miss:";

/// Whether a `deny` for this reason is a file's first, which is the kind that is counted and capped.
pub(crate) fn is_first_touch(reason: &str) -> bool {
    ![RESERVED, UNREAD, NOT_INVESTIGATED, UNTESTED].contains(&reason)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub v: u8,
    #[serde(default)]
    pub ts: String,
    pub session: String,
    #[serde(default)]
    pub tool: String,
    pub class: Option<Class>,
    pub decision: Decision,
    pub reason: Option<String>,
    pub questions: Option<Vec<String>>,
    #[serde(default)]
    pub sensitive: bool,
    pub profile: Option<Profile>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub trivial: bool,
    pub public: bool,
    pub data: bool,
}

pub(crate) fn append(state: &StateDir, line: &Line) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    let path = state.join(FILE);
    let open = || files::open_to_append(&path);
    let mut file = open()?;
    if file.metadata()?.len() > ROTATED_PAST {
        // Whoever gets the lock second finds a new, short file under the name, and leaves it.
        file.lock()?;
        if fs::metadata(&path).is_ok_and(|current| current.len() > ROTATED_PAST) {
            fs::rename(&path, state.join(OLDER_FILE))?;
        }
        file = open()?;
    }
    file.write_all(&bytes)
}

/// The good lines of both files, oldest first, and the number of bad ones.
pub fn read(directory: &Path) -> io::Result<(Vec<Line>, usize)> {
    let (mut lines, mut skipped) = (Vec::new(), 0);
    for name in [OLDER_FILE, FILE] {
        let text = files::optional(files::read_text(&directory.join(name), MAX_READ))?.unwrap_or_default();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match serde_json::from_str::<Line>(line) {
                Ok(line) if line.v == VERSION => lines.push(line),
                _ => skipped += 1,
            }
        }
    }
    Ok((lines, skipped))
}
