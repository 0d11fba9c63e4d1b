//! A bounded walk that lists the files to be saved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gateguard_host::{files, os};

use crate::{SIZE_LIMIT, Uninsured};

const MOST_ENTRIES: usize = 100_000;
/// For slow file systems; a local disk reaches [`MOST_ENTRIES`] long before.
const LONGEST_WALK: Duration = Duration::from_secs(8);
const READABLE_BY_ALL: u32 = 0o444;

/// Directories that a package manager or an interpreter fills again, beside those with a `CACHEDIR.TAG`.
const REBUILDABLE: [&str; 2] = ["node_modules", "__pycache__"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Directory,
    Link,
    File { size: u64 },
}

impl Item {
    pub fn size(self) -> u64 {
        if let Self::File { size } = self { size } else { 0 }
    }
}

/// Paths are absolute, and no directory in them is a symlink.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub items: BTreeMap<PathBuf, Item>,
    pub skipped: BTreeSet<PathBuf>,
    pub stopped: bool,
    unreadable: Option<PathBuf>,
    started: Option<Instant>,
}

impl Inventory {
    /// Adds `top` and all below it, less the directories that `skip` picks. Symlinks are not followed.
    pub fn add_tree(&mut self, top: &Path, skip: &dyn Fn(&Path) -> bool) {
        let mut pending = Vec::new();
        if let Some(metadata) = self.found(top, fs::symlink_metadata(top)) {
            self.add(top.to_owned(), &metadata, &mut pending);
        }
        while let Some(dir) = pending.pop() {
            if skip(&dir) {
                self.skipped.insert(dir);
                continue;
            }
            for entry in self.found(&dir, fs::read_dir(&dir)).into_iter().flatten() {
                if self.is_exhausted(pending.len()) {
                    self.stopped = true;
                    return;
                }
                let described = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?)));
                if let Some((path, metadata)) = self.found(&dir, described) {
                    self.add(path, &metadata, &mut pending);
                }
            }
            self.items.insert(dir, Item::Directory);
        }
    }

    /// Sockets, FIFOs and devices have no content to keep.
    fn add(&mut self, path: PathBuf, metadata: &Metadata, pending: &mut Vec<PathBuf>) {
        if metadata.is_dir() {
            pending.push(path);
        } else if metadata.is_symlink() {
            self.items.insert(path, Item::Link);
        } else if metadata.is_file() {
            let surely_readable = os::mode(metadata) & READABLE_BY_ALL == READABLE_BY_ALL;
            if surely_readable || self.found(&path, files::open_regular(&path)).is_some() {
                self.items.insert(path, Item::File { size: metadata.len() });
            }
        }
    }

    fn found<T>(&mut self, path: &Path, result: io::Result<T>) -> Option<T> {
        files::optional(result).unwrap_or_else(|_| {
            self.unreadable.get_or_insert_with(|| path.to_owned());
            None
        })
    }

    fn is_exhausted(&mut self, pending: usize) -> bool {
        self.items.len() + pending >= MOST_ENTRIES
            || self.started.get_or_insert_with(Instant::now).elapsed() > LONGEST_WALK
    }

    /// Everything but directories.
    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, Item)> {
        self.items.iter().map(|(path, item)| (path, *item)).filter(|(_, item)| *item != Item::Directory)
    }

    pub fn bytes(&self) -> u64 {
        self.items.values().fold(0, |sum, item| sum.saturating_add(item.size()))
    }

    /// What keeps all of this, and `more` bytes, out of one snapshot.
    pub fn obstacle(&self, more: u64) -> Option<Uninsured> {
        if self.bytes().saturating_add(more) > SIZE_LIMIT {
            Some(Uninsured::TooLarge)
        } else if self.stopped {
            Some(Uninsured::TooMany)
        } else {
            self.unreadable.clone().map(Uninsured::Unreadable)
        }
    }
}

pub fn is_rebuildable(dir: &Path) -> bool {
    is_named(dir, &REBUILDABLE) || dir.join("CACHEDIR.TAG").is_file()
}

pub fn is_named(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|name| names.iter().any(|known| name == *known))
}
