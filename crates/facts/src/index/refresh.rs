//! Brings summaries up to date with the files on disk.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use gateguard_host::os;
use rayon::prelude::*;

use super::store::{Blob, Dir, Entry};
use super::{Deadline, UNSETTLED, keys, settled_stamp};
use crate::imports::Family;
use crate::path;
use crate::scan::{self, Summary};

/// Threads pay for themselves from about this many calls of `stat`.
const PARALLEL_FROM: usize = 1500;
/// What reading and scanning a file costs, in calls of `stat`.
const SCAN_COST: usize = 50;
const MAX_THREADS: usize = 8;

pub struct Refresh<'r> {
    pub root: &'r Path,
    pub families: &'r [Family],
    /// The target's directory: always checked, and the place to start.
    pub near: &'r str,
    /// Check every file, not only those in directories that changed.
    pub sweep: bool,
    pub deadline: Deadline,
}

impl Refresh<'_> {
    /// Whether every file that was due got its turn and could be read.
    pub fn run(&self, dirs: &mut [Dir]) -> bool {
        let mut cost = 0;
        let mut due: Vec<(&mut Dir, bool)> = Vec::new();
        for dir in dirs {
            let whole = self.sweep
                || dir.changed
                || (dir.path == self.near && dir.files.len() <= super::ALWAYS_SWEPT);
            let entries = dir.files.iter().filter(|entry| self.is_due(entry, whole));
            let more: usize = entries.map(|entry| if entry.stamp == UNSETTLED { SCAN_COST } else { 1 }).sum();
            cost += more;
            due.extend((more > 0).then_some((dir, whole)));
        }
        due.sort_by_cached_key(|(dir, _)| path::distance(self.near, &dir.path));
        let threads = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
        let pool = (cost >= PARALLEL_FROM)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads()).build().ok());
        let update = |(dir, whole)| self.update_dir(dir, whole);
        match pool.flatten() {
            Some(pool) => {
                pool.install(|| due.into_iter().par_bridge().map(update).reduce(|| true, |a, b| a && b))
            }
            None => due.into_iter().map(update).filter(|done| !done).count() == 0,
        }
    }

    fn is_due(&self, entry: &Entry, whole: bool) -> bool {
        (whole || entry.stamp == UNSETTLED) && self.families.contains(&entry.family)
    }

    fn update_dir(&self, dir: &mut Dir, whole: bool) -> bool {
        let mut complete = true;
        for entry in dir.files.iter_mut().filter(|entry| self.is_due(entry, whole)) {
            if self.deadline.has_passed() {
                // The files not reached may have changed with the directory, so it must be listed again.
                dir.stamp = if dir.changed { UNSETTLED } else { dir.stamp };
                return false;
            }
            match self.update_file(&path::child(&dir.path, &entry.name), entry) {
                Ok(changed) => dir.changed |= changed,
                Err(error) => {
                    complete &= error.kind() == ErrorKind::NotFound;
                    (entry.stamp, entry.keys) = (UNSETTLED, Vec::new().into());
                }
            }
        }
        complete
    }

    fn update_file(&self, path: &str, entry: &mut Entry) -> std::io::Result<bool> {
        let absolute = self.root.join(path);
        let metadata = fs::symlink_metadata(&absolute)?;
        if entry.stamp != UNSETTLED && entry.stamp == os::stamp(&metadata) {
            return Ok(false);
        }
        entry.stamp = settled_stamp(&metadata);
        let text = if metadata.is_file() { scan::read(&absolute)? } else { String::new() };
        let summary = Summary::of(path, &text);
        entry.keys = keys::of(path, &summary).into();
        entry.summary = Blob::Fresh(postcard::to_stdvec(&summary).map_err(std::io::Error::other)?.into());
        Ok(true)
    }
}
