//! The directories that an agent may never wipe.

use std::path::{Path, PathBuf};

use gateguard_shell::Operand;

use crate::Wipe;

/// All with symlinks resolved.
pub struct Vital {
    pub home: Option<PathBuf>,
    pub project: PathBuf,
    pub state: PathBuf,
}

impl Vital {
    /// What is wiped if `target` goes; with `partly`, if only some files below it go.
    pub fn lost_with(&self, target: &Path, partly: bool) -> Option<Wipe> {
        if target.starts_with(&self.state) {
            Some(Wipe::State)
        } else if partly {
            None
        } else if target.parent().is_none() {
            Some(Wipe::Root)
        } else if self.home.as_ref().is_some_and(|home| home.starts_with(target)) {
            Some(Wipe::Home)
        } else if self.project.starts_with(target) && self.project != target {
            Some(Wipe::ProjectParent)
        } else {
            self.state.starts_with(target).then_some(Wipe::State)
        }
    }

    /// `DIR/*` is as bad as `DIR`, whatever it matches today.
    pub fn emptied_by(&self, operand: &Operand) -> Option<Wipe> {
        let Operand::Glob(glob) = operand else { return None };
        let (dir, last) = glob.trim_end_matches('/').rsplit_once('/')?;
        if !matches_every_name(last) {
            return None;
        }
        let parent = Operand::Glob(dir.into());
        let dirs = if dir.is_empty() { vec![PathBuf::from("/")] } else { parent.expand() };
        let emptied = dirs.iter().find_map(|dir| self.lost_with(&super::real(dir), false));
        // The state directory is hidden from `*` or among its matches, which are checked one by one.
        emptied.filter(|wipe| *wipe != Wipe::State)
    }
}

/// Whether one segment of a glob takes every visible name, or every hidden one.
fn matches_every_name(segment: &str) -> bool {
    let matches = |name: &&str| gateguard_host::paths::glob_matches(segment, name);
    [["usr", "Documents", "notes.txt"], [".ssh", ".config", ".bashrc"]]
        .iter()
        .any(|names| names.iter().all(matches))
}
