//! Puts back the last governed content, on disk and, where the stray content was staged, in the index.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;
use gateguard_git::{Entry, Git, Mode, RepoPath};
use gateguard_host::{files, os, paths};

use super::{Selection, covers};
use crate::error::At;
use crate::judge::{Change, Form, Frame, Judge, Place, staged_changes};
use crate::{Boundary, Error, Result};

#[derive(Debug, serde::Serialize)]
pub struct Restored {
    pub path: RepoPath,
    pub place: Place,
    /// Its last governed state was not to exist.
    pub removed: bool,
}

impl Boundary {
    /// `snapshot` is given the files that will be replaced, and nothing is touched unless it succeeds.
    pub fn restore(
        &self,
        selection: Selection,
        snapshot: &mut dyn FnMut(&[PathBuf]) -> Result<()>,
    ) -> Result<Vec<Restored>> {
        let mut judge = self.judge_now()?;
        let mut frame = judge.worktree_frame()?;
        let changes = judge.all_changes(&mut frame)?;
        let selected = self.resolve(selection, &changes)?;
        let strays = changes.iter().filter(|change| covers(&selected, &change.path));
        let mut strays: Vec<_> =
            strays.filter_map(|change| Some((change, &change.doubt()?.expected))).collect();
        // A stray file may stand where a directory belongs.
        strays.sort_by_key(|(_, expected)| expected.is_some());
        let on_disk = || strays.iter().filter(|(change, _)| change.place == Place::Disk);
        snapshot(&on_disk().map(|(change, _)| self.repo.absolute(&change.path)).collect::<Vec<_>>())?;
        for (change, expected) in on_disk() {
            match expected {
                Some(entry) => self.put_back(&mut judge, &mut frame, &change.path, entry)?,
                None => self.take_away(&change.path, selection.cwd)?,
            }
        }
        self.restage(&mut judge, &mut frame, &selected, &changes)?;
        let restored = |(change, expected): (&Change, &Option<Entry>)| Restored {
            path: change.path.clone(),
            place: change.place,
            removed: expected.is_none(),
        };
        Ok(strays.into_iter().map(restored).collect())
    }

    fn take_away(&self, path: &RepoPath, cwd: &Path) -> Result<()> {
        let file = self.repo.absolute(path);
        let removal = if file.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            fs::remove_dir_all(&file)
        } else {
            fs::remove_file(&file)
        };
        files::optional(removal).at(&file)?;
        let emptied =
            file.ancestors().skip(1).take_while(|dir| *dir != self.repo.root && !cwd.starts_with(dir));
        emptied.take_while(|dir| fs::remove_dir(dir).is_ok()).for_each(drop);
        Ok(())
    }

    fn put_back(&self, judge: &mut Judge, frame: &mut Frame, path: &RepoPath, entry: &Entry) -> Result<()> {
        let file = self.repo.absolute(path);
        if paths::real_parent(&file).at(&file)? != file {
            return Err(Error::Refused(format!(
                "{path} lies behind a symlink; restore that too, or use `gateguard restore --all`"
            )));
        }
        if entry.mode == Mode::Submodule {
            fs::create_dir_all(&file).at(&file)?;
            if self.holds_repository(path) {
                Git::new(&file, ["checkout", "--quiet", "--detach", entry.id.as_str()]).bytes()?;
            }
            return Ok(());
        }
        let bytes = self.as_checked_out(judge, frame, path, entry)?;
        let permissions = file
            .symlink_metadata()
            .ok()
            .filter(fs::Metadata::is_file)
            .map_or(0o644, |found| os::mode(&found) & 0o666);
        fs::remove_dir(&file).ok();
        let written = match entry.mode {
            Mode::Symlink => replace_with_symlink(&bytes.to_path_lossy(), &file),
            Mode::Executable => files::write_with_mode(
                &file,
                &mut &bytes[..],
                permissions | 0o100 | (permissions & 0o044) >> 2,
            ),
            _ => files::write_with_mode(&file, &mut &bytes[..], permissions),
        };
        written.at(&file)
    }

    fn as_checked_out(
        &self,
        judge: &mut Judge,
        frame: &mut Frame,
        path: &RepoPath,
        entry: &Entry,
    ) -> Result<Vec<u8>> {
        let bytes = match self.store.kept.get(&entry.id) {
            None if entry.mode.is_regular() => judge.checked_out(frame, path, entry)?,
            None => judge.bytes(path, entry)?,
            kept => kept,
        };
        bytes.ok_or_else(|| {
            Error::Refused(format!("the last governed content of {path} is no longer kept; write the file whole, or take the committed one with `git restore`"))
        })
    }

    /// Replaces ungoverned content in the index with what is now on disk.
    fn restage(
        &self,
        judge: &mut Judge,
        frame: &mut Frame,
        selected: &[RepoPath],
        changes: &[Change],
    ) -> Result<()> {
        let on_disk: HashMap<_, _> = changes
            .iter()
            .filter(|change| change.place == Place::Disk)
            .map(|change| (&change.path, change))
            .collect();
        let (mut from_disk, mut from_parent) = (Vec::new(), Vec::new());
        for (path, staged) in staged_changes(self.repo.git([""; 0]), &judge.tree_or_empty(frame))? {
            if !covers(selected, &path) || judge.why(frame, &path, &staged, Form::Stored)?.is_some() {
                continue;
            }
            match judge.parent_state(frame, &path)? {
                _ if on_disk.contains_key(&path) => from_disk.extend([path.as_ref(), b"\0"].concat()),
                Some(entry) => from_parent.extend(entry.index_line(&path)),
                None => from_parent.extend(
                    [format!("0 {}\t", judge.tree_or_empty(frame)).as_bytes(), path.as_ref(), b"\0"].concat(),
                ),
            }
        }
        let updates = [
            (from_parent, &["--index-info"][..]),
            (from_disk, &["--add", "--remove", "--replace", "--stdin"]),
        ];
        for (input, options) in updates.into_iter().filter(|(input, _)| !input.is_empty()) {
            self.repo.git(["update-index", "-z"]).args(options).input(input).bytes()?;
        }
        Ok(())
    }
}

fn replace_with_symlink(target: &Path, link: &Path) -> io::Result<()> {
    files::optional(fs::remove_file(link))?;
    link.parent().map_or(Ok(()), fs::create_dir_all)?;
    os::symlink(target, link)
}
