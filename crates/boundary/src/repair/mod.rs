//! The ways out of a rejection: a person adopts the content, or anyone restores what was governed.

mod adopt;
mod restore;

use std::path::Path;

use gateguard_git::RepoPath;
use gateguard_host::paths;

pub use adopt::{Adopted, Difference, Person};
pub use restore::Restored;

use crate::judge::Change;
use crate::{Boundary, Error, Result};

/// The paths that someone typed, and where they stood. No paths means everything.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub cwd: &'a Path,
    pub paths: &'a [std::path::PathBuf],
}

impl Boundary {
    /// Messages name paths from the top of the working tree, so one that means nothing from here is taken from there.
    fn resolve(&self, selection: Selection, changes: &[Change]) -> Result<Vec<RepoPath>> {
        if selection.paths.is_empty() {
            return Ok(vec![RepoPath::default()]);
        }
        let is_changed = |path: &RepoPath| changes.iter().any(|change| change.path.is_within(path));
        let exists = |path: &RepoPath| self.repo.absolute(path).symlink_metadata().is_ok();
        let resolve = |typed: &std::path::PathBuf| {
            let spellings = [selection.cwd, &self.repo.root].map(|base| paths::resolve(base, typed));
            let real = spellings.iter().filter_map(|path| paths::real_parent(path).ok());
            let readings: Vec<_> =
                spellings.iter().cloned().chain(real).filter_map(|path| self.repo.relative(&path)).collect();
            let best = readings
                .iter()
                .find(|path| is_changed(path))
                .or_else(|| readings.iter().find(|path| exists(path)));
            best.cloned().ok_or_else(|| {
                Error::Refused(format!(
                    "{typed:?} is no file of this repository; `gateguard status` lists the changes"
                ))
            })
        };
        selection.paths.iter().map(resolve).collect()
    }
}

fn covers(selected: &[RepoPath], path: &RepoPath) -> bool {
    selected.iter().any(|chosen| path.is_within(chosen))
}
