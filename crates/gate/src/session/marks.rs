//! What a session remembers of each file, directory and command: a hash table on disk that is never rebuilt.
//!
//! The table is a run of levels, each eight times the last. A key has one bucket in each level and lives in the
//! first that had room, so a hundred thousand marks are five small reads deep.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use gateguard_host::{files, os};

use super::hash;
use crate::Class;

const SLOT: usize = 32;
const BUCKET: usize = 32 * SLOT;
const GROWTH: u64 = 8;
const LEVELS: u32 = 8;

#[derive(Clone, Copy, Hash)]
pub enum Subject<'a> {
    /// A file, by its real path, as one agent knows it.
    File {
        agent: u64,
        path: &'a Path,
    },
    /// A file whose content the agent has seen.
    Seen(&'a Path),
    /// A directory in which a new file was denied.
    NewFiles(&'a Path, Class),
    /// A destructive command.
    Command(u64),
    Warning(&'a str),
}

/// All zero until it is set. What the numbers mean is up to the rule that owns the subject.
pub type Mark = [u64; 3];

pub struct Marks {
    path: PathBuf,
    /// With its length. Most events never open it.
    file: Option<(File, u64)>,
}

impl Marks {
    pub fn at(path: PathBuf) -> Self {
        Self { path, file: None }
    }

    pub fn get(&mut self, subject: Subject) -> io::Result<Mark> {
        Ok(self.find(key(subject))?.1)
    }

    pub fn set(&mut self, subject: Subject, mark: Mark) -> io::Result<()> {
        let key = key(subject);
        let (offset, _) = self.find(key)?;
        let (file, length) = self.file()?;
        os::write_all_at(
            file,
            [key, mark[0], mark[1], mark[2]].map(u64::to_le_bytes).as_flattened(),
            offset,
        )?;
        *length = (*length).max(offset + SLOT as u64);
        Ok(())
    }

    /// Counts one more occasion, and says how many came before it.
    pub fn count(&mut self, subject: Subject) -> io::Result<u64> {
        let [before, ..] = self.get(subject)?;
        self.set(subject, [before + 1, 0, 0])?;
        Ok(before)
    }

    /// The key's slot, or the free one that it would take.
    fn find(&mut self, key: u64) -> io::Result<(u64, Mark)> {
        let (file, length) = self.file()?;
        let mut first_bucket = 0;
        for buckets in (0..LEVELS).map(|level| GROWTH.pow(level)) {
            let start = (first_bucket + key % buckets) * BUCKET as u64;
            let mut bucket = [0; BUCKET];
            let stored = length.saturating_sub(start).min(BUCKET as u64) as usize;
            os::read_exact_at(file, &mut bucket[..stored], start)?;
            for (index, slot) in bucket.as_chunks::<SLOT>().0.iter().enumerate() {
                let word = |at: usize| u64::from_le_bytes(slot.as_chunks().0[at]);
                if word(0) == key || word(0) == 0 {
                    return Ok((start + (index * SLOT) as u64, [1, 2, 3].map(word)));
                }
            }
            first_bucket += buckets;
        }
        Err(io::Error::other("the session remembers too many files"))
    }

    fn file(&mut self) -> io::Result<&mut (File, u64)> {
        let opened = match self.file.take() {
            Some(opened) => opened,
            None => {
                let file = files::open_private(&self.path)?;
                let length = file.metadata()?.len();
                (file, length)
            }
        };
        Ok(self.file.insert(opened))
    }
}

/// Never zero, which is a free slot.
fn key(subject: Subject) -> u64 {
    hash(subject).max(1)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn it_behaves_as_a_map_across_levels_and_reopenings() {
        let directory = tempfile::tempdir().unwrap();
        let (mut random, mut model) = (fastrand::Rng::with_seed(1), HashMap::new());
        for _ in 0..10 {
            let mut marks = Marks::at(directory.path().join("marks"));
            for _ in 0..1000 {
                let (command, mark) = (random.u64(..5000), [random.u64(..), random.u64(..), 0]);
                let before = model.insert(command, mark).unwrap_or_default();
                assert_eq!(marks.get(Subject::Command(command)).unwrap(), before);
                marks.set(Subject::Command(command), mark).unwrap();
            }
        }
    }
}
