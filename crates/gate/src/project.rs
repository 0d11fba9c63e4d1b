//! Where a path stands in the project, and whether it needs extra care.

use std::cell::OnceCell;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gateguard_git::Repo;
use gateguard_host::{os, paths, text};

use crate::class::is_sensitive_spelling;

const LONGEST_SHOWN: usize = 100;
const WORKTREES: &str = ".claude/worktrees";

/// Whether the absolute `path` is sensitive, as written or by where it really leads.
pub fn is_sensitive(root: &Path, path: &Path) -> bool {
    Project::at(root).is_sensitive(path, paths::real(path).ok().as_deref())
}

pub struct Project<'a> {
    root: &'a Path,
    real_root: OnceCell<PathBuf>,
}

impl<'a> Project<'a> {
    pub fn at(root: &'a Path) -> Self {
        Self { root, real_root: OnceCell::new() }
    }

    /// `None` outside the project.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let real_root = || self.real_root.get_or_init(|| paths::real(self.root).unwrap_or(self.root.into()));
        paths::relative(self.root, path).or_else(|| paths::relative(real_root(), path))
    }

    /// What classes and sensitivity go by: in lower case, and from the top of the project or of its worktree.
    pub fn spelling(&self, path: &Path) -> String {
        match self.relative(path) {
            Some(relative) => self.within_worktree(&relative).to_lowercase(),
            None => slashed(path).to_lowercase(),
        }
    }

    fn within_worktree<'p>(&self, relative: &'p str) -> &'p str {
        let below = relative.strip_prefix(WORKTREES).and_then(|rest| rest.strip_prefix('/')?.split_once('/'));
        let is_real = |name: &str| {
            Repo::at(&self.root.join(WORKTREES).join(name)).is_some_and(|r| r.is_linked_worktree())
        };
        below.filter(|(name, _)| is_real(name)).map_or(relative, |(_, rest)| rest)
    }

    /// `real` is `None` where it couldn't be resolved.
    pub fn is_sensitive(&self, path: &Path, real: Option<&Path>) -> bool {
        let by_spelling = |path| is_sensitive_spelling(&self.spelling(path));
        by_spelling(path) || real.is_none_or(|real| real != path && (by_spelling(real) || dangles(path)))
    }
}

/// A path for a message. A long one loses its start: the file's own name says most.
pub fn shown(relative: Option<&str>, path: &Path) -> String {
    let whole = text::clean(&relative.map_or_else(|| slashed(path), str::to_owned), usize::MAX);
    match whole.char_indices().nth_back(LONGEST_SHOWN) {
        Some((start, _)) => format!("…{}", &whole[start..]),
        None => whole,
    }
}

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The path goes through a symlink that leads nowhere.
fn dangles(path: &Path) -> bool {
    path.ancestors().find(|part| part.is_symlink() || part.exists()).is_some_and(|part| !part.exists())
}

/// A write here may change a file elsewhere. What can't be examined might too.
pub fn is_hard_linked(path: &Path) -> bool {
    match fs::metadata(path) {
        Ok(metadata) => !metadata.is_dir() && os::link_count(&metadata) > 1,
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}
