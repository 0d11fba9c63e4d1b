//! Restores files, symlinks and directories, never through a symlink.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use gateguard_host::{files, os};

use super::Undone;
use crate::archive::{Content, Entry, Reader};
use crate::{At, Error, Result};

pub struct Plan<'a> {
    steps: Vec<&'a Entry>,
    /// Files that a restored file replaces in one step.
    overwritten: Vec<PathBuf>,
    /// What is of the wrong kind, and has to be removed first.
    in_the_way: BTreeSet<PathBuf>,
}

impl<'a> Plan<'a> {
    /// Inside `area`, and wherever the snapshot has a directory, what now stands in a directory's place is
    /// replaced. Elsewhere it may be someone's deliberate symlink, and what lies behind it is left alone.
    pub fn new(entries: &'a [Entry], area: &Path, undone: &mut Undone) -> Self {
        let is_directory = |entry: &&Entry| matches!(entry.content, Content::Directory { .. });
        let directories: HashSet<_> =
            entries.iter().filter(is_directory).map(|entry| &*entry.path.0).collect();
        let mut plan = Self { steps: Vec::new(), overwritten: Vec::new(), in_the_way: BTreeSet::new() };
        let (mut obstacles, mut refused) = (HashMap::new(), BTreeSet::new());
        for entry in entries {
            let parent = entry.path.0.parent().unwrap_or(&entry.path.0);
            match *obstacles.entry(parent).or_insert_with(|| obstacle(parent)) {
                None => plan.compare(entry, undone),
                Some(obstacle) if obstacle.starts_with(area) || directories.contains(obstacle) => {
                    plan.in_the_way.insert(obstacle.to_owned());
                    plan.steps.push(entry);
                }
                Some(obstacle) => drop(refused.insert(obstacle)),
            }
        }
        let advice = "is no longer a directory; move it away, or restore elsewhere with --to";
        undone.problems.extend(
            refused.into_iter().map(|path| Error::Io { path: path.into(), cause: io::Error::other(advice) }),
        );
        plan
    }

    fn compare(&mut self, entry: &'a Entry, undone: &mut Undone) {
        let path = &entry.path.0;
        let Ok(found) = fs::symlink_metadata(path) else { return self.steps.push(entry) };
        let unchanged = match &entry.content {
            Content::Directory { .. } if found.is_dir() => return,
            Content::Directory { .. } => false,
            Content::Link { to } => fs::read_link(path).is_ok_and(|found| found == to.0),
            Content::File { mode, data } => {
                (found.is_file() && found.len() == data.size && os::mode(&found) == *mode)
                    && files::open_regular(path).and_then(|(file, _)| data.equals(file)).unwrap_or(false)
            }
        };
        if unchanged {
            undone.unchanged += 1;
            return;
        }
        if matches!(entry.content, Content::File { .. }) && !found.is_dir() {
            self.overwritten.push(path.clone());
        } else {
            self.in_the_way.insert(path.clone());
        }
        self.steps.push(entry);
    }

    /// All that carrying out the plan destroys.
    pub fn displaced(&self) -> Vec<PathBuf> {
        self.overwritten.iter().chain(&self.in_the_way).cloned().collect()
    }

    pub fn rehearse(&self, undone: &mut Undone) {
        undone.restored = reported(&self.steps);
    }

    pub fn carry_out(mut self, reader: &Reader, undone: &mut Undone) {
        for path in &self.in_the_way {
            if let Err(problem) = remove(path) {
                self.steps.retain(|entry| !entry.path.0.starts_with(path));
                undone.problems.push(problem);
            }
        }
        self.steps
            .retain(|entry| write(entry, reader).map_err(|problem| undone.problems.push(problem)).is_ok());
        // Last and from the bottom up, as a directory's mode may forbid writing in it.
        for Entry { path, content } in self.steps.iter().rev() {
            if let Content::Directory { mode } = content {
                undone.problems.extend(os::set_mode(&path.0, *mode).at(&path.0).err());
            }
        }
        undone.restored = reported(&self.steps);
    }
}

/// The topmost of `dir` and its parents that is now something other than a directory.
fn obstacle(dir: &Path) -> Option<&Path> {
    dir.ancestors().filter(|dir| fs::symlink_metadata(dir).is_ok_and(|found| !found.is_dir())).last()
}

/// A directory goes without saying where something in it is named.
fn reported(steps: &[&Entry]) -> Vec<PathBuf> {
    let parents: HashSet<_> = steps.iter().filter_map(|entry| entry.path.0.parent()).collect();
    steps.iter().map(|entry| entry.path.0.clone()).filter(|path| !parents.contains(&**path)).collect()
}

fn remove(path: &Path) -> Result<()> {
    let is_directory = fs::symlink_metadata(path).at(path)?.is_dir();
    if is_directory { fs::remove_dir_all(path) } else { fs::remove_file(path) }.at(path)
}

fn write(entry: &Entry, reader: &Reader) -> Result<()> {
    let path = &entry.path.0;
    let make_parent = || path.parent().map_or(Ok(()), fs::create_dir_all);
    match &entry.content {
        Content::Directory { .. } => make_parent().and_then(|()| os::create_private_dir(path)),
        Content::Link { to } => make_parent().and_then(|()| os::symlink(&to.0, path)),
        Content::File { mode, data } => {
            reader.content(data).and_then(|mut content| files::write_with_mode(path, &mut content, *mode))
        }
    }
    .at(path)
}
