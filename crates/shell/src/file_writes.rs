//! Declared writes, file by file: globs and directories are expanded against the disk, and against what
//! earlier writes of the same call will have done to it.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use crate::{Analysis, Effect, FileWrite, Operand, Write};

/// Past this many files, a call declares no more.
const MAX_FILES: usize = 20_000;
/// Paths that may be looked at, for all the writes of a call together.
const MAX_VISITS: usize = 200_000;
const MAX_GLOBS: usize = 1_000;

impl Analysis {
    /// The files that the call declares, in order. Call it before the command runs.
    ///
    /// `skip(path, is_dir)` leaves out a file, or a directory with all that is in it.
    pub fn file_writes(&self, skip: &dyn Fn(&Path, bool) -> bool) -> Vec<FileWrite> {
        let mut plan = Plan { skip, changed: BTreeMap::new(), files: Vec::new(), visits: 0, globs: 0 };
        let mut directories = self.directories.iter().peekable();
        for (index, write) in self.writes.iter().enumerate() {
            while let Some((_, dir)) = directories.next_if(|(before, _)| *before <= index) {
                plan.make_directory(dir);
            }
            if plan.is_full() {
                break;
            }
            plan.add(write);
        }
        plan.files
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    File,
    Directory,
    Absent,
}

struct Plan<'a> {
    skip: &'a dyn Fn(&Path, bool) -> bool,
    /// Where the disk will differ from what it is now.
    changed: BTreeMap<PathBuf, Entry>,
    files: Vec<FileWrite>,
    visits: usize,
    globs: usize,
}

impl Plan<'_> {
    fn is_full(&self) -> bool {
        self.files.len() >= MAX_FILES || self.visits >= MAX_VISITS || self.globs > MAX_GLOBS
    }

    fn add(&mut self, write: &Write) {
        let by_glob = matches!(write.target, Operand::Glob(_));
        for target in self.paths(&write.target) {
            match &write.effect {
                Effect::Copy { from } => self.transfer(from, &target, false),
                Effect::Move { from } => self.transfer(from, &target, true),
                effect if self.entry(&target) == Entry::Directory => {
                    self.add_to_directory(&target, effect, by_glob);
                }
                effect => self.push(target, effect.clone(), by_glob),
            }
        }
    }

    fn add_to_directory(&mut self, dir: &Path, effect: &Effect, by_glob: bool) {
        match effect {
            Effect::Symlink { to } => {
                self.push(dir.join(to.file_name().unwrap_or_default()), effect.clone(), by_glob);
            }
            Effect::Remove { recursive: true }
            | Effect::Chmod { recursive: true, .. }
            | Effect::Checkout { .. }
            | Effect::Wrapped => {
                // A directory given to `write` covers its files no more firmly than a glob does.
                let by_glob = by_glob || *effect == Effect::Wrapped;
                for file in self.files_below(dir, self.skip) {
                    self.push(file, effect.clone(), by_glob);
                }
                if matches!(effect, Effect::Remove { .. }) {
                    self.changed.insert(dir.to_path_buf(), Entry::Absent);
                }
            }
            _ => {}
        }
    }

    fn transfer(&mut self, from: &Operand, target: &Path, moves: bool) {
        let by_glob = matches!(from, Operand::Glob(_));
        let into = self.changed.get(target).map_or_else(|| target.is_dir(), |&to| to == Entry::Directory);
        for source in self.paths(from) {
            let content_only = source.as_os_str().as_encoded_bytes().ends_with(b"/.");
            let source: PathBuf = source.components().collect();
            let destination = match source.file_name() {
                Some(name) if into && !content_only => target.join(name),
                _ => target.to_path_buf(),
            };
            if self.entry(&source) == Entry::Directory {
                self.transfer_directory(&source, &destination, moves, by_glob);
            } else {
                self.transfer_file(source, destination, moves, by_glob);
            }
        }
    }

    fn transfer_directory(&mut self, source: &Path, destination: &Path, moves: bool, by_glob: bool) {
        let skip = self.skip;
        let landing = |path: &Path| match path.strip_prefix(source) {
            Ok(below) if path != source => destination.join(below),
            _ => destination.to_path_buf(),
        };
        let unseen = |path: &Path, is_dir| skip(&landing(path), is_dir) && (!moves || skip(path, is_dir));
        for file in self.files_below(source, &unseen) {
            let landed = landing(&file);
            self.transfer_file(file, landed, moves, by_glob);
        }
        self.make_directory(destination);
        if moves {
            self.changed.insert(source.to_path_buf(), Entry::Absent);
        }
    }

    fn transfer_file(&mut self, source: PathBuf, destination: PathBuf, moves: bool, by_glob: bool) {
        if source == destination {
            return;
        }
        let from = Operand::Path(source.clone());
        self.push(destination, if moves { Effect::Move { from } } else { Effect::Copy { from } }, by_glob);
        if moves {
            self.push(source, Effect::Remove { recursive: false }, by_glob);
        }
    }

    fn push(&mut self, path: PathBuf, effect: Effect, by_glob: bool) {
        if self.files.len() >= MAX_FILES {
            return;
        }
        if matches!(effect, Effect::Remove { .. }) {
            self.changed.insert(path.clone(), Entry::Absent);
        } else {
            path.parent().into_iter().for_each(|dir| self.make_directory(dir));
            self.changed.insert(path.clone(), Entry::File);
        }
        if !(self.skip)(&path, false) {
            self.files.push(FileWrite { path, effect, by_glob });
        }
    }

    fn make_directory(&mut self, dir: &Path) {
        for dir in dir.ancestors() {
            if self.entry(dir) != Entry::Absent {
                break;
            }
            self.changed.insert(dir.to_path_buf(), Entry::Directory);
        }
    }

    /// A symlink is a file, whatever it points to.
    fn entry(&mut self, path: &Path) -> Entry {
        self.visits += 1;
        self.changed.get(path).copied().unwrap_or_else(|| match path.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() => Entry::Directory,
            Ok(_) => Entry::File,
            Err(_) => Entry::Absent,
        })
    }

    fn paths(&mut self, operand: &Operand) -> Vec<PathBuf> {
        let mut paths = operand.expand_except(&|dir| (self.skip)(dir, true));
        if matches!(operand, Operand::Glob(_)) {
            self.globs += 1;
            self.visits += self.changed.len();
            paths.extend(self.changed.keys().filter(|path| operand.matches(path)).cloned());
            self.settle(&mut paths);
        }
        paths
    }

    fn files_below(&mut self, root: &Path, skip: &dyn Fn(&Path, bool) -> bool) -> Vec<PathBuf> {
        let planned = self.changed.range::<Path, _>((Bound::Excluded(root), Bound::Unbounded));
        let planned = planned.take_while(|(path, _)| path.starts_with(root));
        let mut files: Vec<_> =
            planned.filter(|(_, entry)| **entry == Entry::File).map(|(path, _)| path.clone()).collect();
        let mut pending = vec![root.to_path_buf()];
        while let Some(dir) = pending.pop().filter(|_| !self.is_full()) {
            if skip(&dir, true) {
                continue;
            }
            for entry in fs::read_dir(&dir).into_iter().flatten().flatten().take(MAX_VISITS) {
                self.visits += 1;
                let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if is_dir { &mut pending } else { &mut files }.push(entry.path());
            }
        }
        self.settle(&mut files);
        files
    }

    /// Sorts the paths, and drops repeats and those that will be gone.
    fn settle(&self, paths: &mut Vec<PathBuf>) {
        paths.retain(|path| self.changed.get(path) != Some(&Entry::Absent));
        paths.sort();
        paths.dedup();
    }
}
