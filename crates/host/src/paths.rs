//! One spelling for each path, and glob matching.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files;

const MAX_LINK_HOPS: usize = 40;

/// `path` made absolute against `base`, with `.` and `..` folded. The disk is not consulted.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    path_clean::clean(base.join(path))
}

/// Where a write to the absolute `path` would land: symlinks resolved, also where the end doesn't exist yet.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINK_HOPS {
        if let Some(real) = files::optional(dunce::canonicalize(&path))? {
            return Ok(real);
        }
        let entry = real_parent(&path)?;
        match (fs::read_link(&entry), entry.parent()) {
            (Ok(target), Some(dir)) => path = dir.join(target),
            _ => return Ok(entry),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Like [`real`], but a symlink at the end is the file itself, as it is to `rm` and to git.
pub fn real_parent(path: &Path) -> io::Result<PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) => Ok(real(dir)?.join(name)),
        _ => dunce::canonicalize(path),
    }
}

/// `path` relative to `root` with `/` between its parts, or `None` if it lies outside.
pub fn relative(root: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Matches a whole `/`-separated path: `*` stays in a segment, `**` crosses them, `{a,b}` is a choice.
pub fn glob_matches(glob: impl AsRef<[u8]>, path: impl AsRef<[u8]>) -> bool {
    fast_glob::glob_match(glob, path)
}
