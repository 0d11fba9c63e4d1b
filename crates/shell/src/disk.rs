//! The scripts, patches and SQL files that a call uses: as the call itself writes them, else from disk.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use gateguard_host::{files, text};

/// The work of asking the disk about a path, in the interpreter's units.
pub const LOOKUP_COST: usize = 256;
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_TOTAL_BYTES: usize = 16 << 20;
/// Enough to tell a program from a script.
const HEAD_BYTES: u64 = 512;

#[derive(Default)]
pub struct Disk {
    written: BTreeMap<PathBuf, Written>,
    /// What the call has put into git's configuration, by keys such as `alias.undo`.
    pub git_aliases: BTreeMap<String, String>,
    pub bytes_read: usize,
    pub lookups: usize,
    /// How often the call has written text.
    pub records: usize,
    /// A file went unread because too much had been read before it.
    pub overdrawn: bool,
}

struct Written {
    /// The text follows what is on disk now.
    appends: bool,
    text: String,
}

impl Disk {
    pub fn record(&mut self, path: PathBuf, text: &str, appends: bool) {
        self.records += 1;
        let written = self.written.entry(path).or_insert(Written { appends, text: String::new() });
        if !appends {
            *written = Written { appends, text: String::new() };
        }
        written.text.push_str(text);
    }

    /// The first MiB of a text file.
    pub fn read(&mut self, path: &Path) -> Option<String> {
        if self.bytes_read > MAX_TOTAL_BYTES {
            self.overdrawn = true;
            return None;
        }
        self.lookups += 1;
        let text = match self.written.get(path) {
            Some(Written { appends: true, text }) => read_head(path).unwrap_or_default() + text,
            Some(written) => written.text.clone(),
            None => read_head(path)?,
        };
        self.bytes_read += text.len();
        Some(text)
    }
}

fn read_head(path: &Path) -> Option<String> {
    let (file, metadata) = files::open_regular(path).ok()?;
    let mut bytes = Vec::with_capacity(HEAD_BYTES as usize);
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    if text::decode(&bytes).contains('\0') {
        return None;
    }
    if metadata.len() > HEAD_BYTES {
        file.take(MAX_FILE_BYTES as u64 - HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    }
    Some(text::decode(&bytes).into_owned())
}
