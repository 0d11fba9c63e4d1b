//! Where a repository's files are.

use std::path::{Path, PathBuf};
use std::{env, fs};

use bstr::ByteSlice;
use gateguard_host::{files, paths};

use crate::{Git, ObjectFormat, RepoPath};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    /// The top of the working tree, symlinks resolved.
    pub root: PathBuf,
    /// This worktree's own `HEAD`, index and state files.
    pub git_dir: PathBuf,
    /// What all worktrees share: objects, branches, config.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The working tree that the absolute `path` lies in, found by walking up to `.git`.
    pub fn containing(path: &Path) -> Option<Self> {
        paths::real(path).ok()?.ancestors().find_map(Self::at)
    }

    /// The repository that git itself would use here: `GIT_DIR` and `GIT_WORK_TREE` count.
    pub fn current() -> Option<Self> {
        let cwd = env::current_dir().ok()?;
        let named = |variable| paths::real(&cwd.join(env::var_os(variable)?)).ok();
        match named("GIT_DIR") {
            Some(git_dir) => {
                Self::with_git_dir(named("GIT_WORK_TREE").or_else(|| paths::real(&cwd).ok())?, git_dir)
            }
            None => Self::containing(&cwd),
        }
    }

    /// The working tree whose top is exactly `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir =
            if fs::metadata(&dot_git).ok()?.is_dir() { dot_git } else { pointed_to(&dot_git, "gitdir:")? };
        Self::with_git_dir(root.to_owned(), git_dir)
    }

    fn with_git_dir(root: PathBuf, git_dir: PathBuf) -> Option<Self> {
        fs::symlink_metadata(git_dir.join("HEAD")).ok()?;
        let common_dir = pointed_to(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Self { root, git_dir, common_dir })
    }

    pub fn local_config(&self) -> LocalConfig {
        LocalConfig(files::read_text(&self.common_dir.join("config"), 16 << 20).unwrap_or_default())
    }

    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// Git's name for a linked worktree; the main one has none.
    pub fn worktree_name(&self) -> Option<String> {
        let name = self.git_dir.file_name().filter(|_| self.is_linked_worktree())?;
        Some(name.to_string_lossy().into_owned())
    }

    /// Every working tree of the repository that still exists.
    pub fn worktrees(&self) -> crate::Result<Vec<Self>> {
        let listing = self.git(["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let roots = crate::nul_separated(&listing).filter_map(|field| field.strip_prefix(b"worktree "));
        let others = roots.filter_map(|root| Self::at(&paths::real(&root.to_path_lossy()).ok()?));
        Ok([self.clone()].into_iter().chain(others.filter(|other| other != self)).collect())
    }

    /// Git's effective settings, weakest first, with keys as `git config` spells them.
    pub fn config(&self) -> crate::Result<Vec<(String, String)>> {
        let listing = self.git(["config", "--list", "-z"]).bytes()?;
        let setting = |field: &[u8]| {
            let (key, value) = field.split_once_str("\n").unwrap_or((field, b"true"));
            (key.to_str_lossy().into_owned(), value.to_str_lossy().into_owned())
        };
        Ok(crate::nul_separated(&listing).map(setting).collect())
    }

    /// Ignore or attribute rules from outside the working tree, weakest first: the user's file (`configured`, else
    /// `default_name` in git's config directory), then `info_name` in `.git/info`.
    pub fn outer_rules(&self, configured: Option<PathBuf>, default_name: &str, info_name: &str) -> String {
        let config_home =
            || env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).or(Some(env::home_dir()?.join(".config")));
        let users = configured.or_else(|| Some(config_home()?.join("git").join(default_name)));
        let both = users.into_iter().chain([self.common_dir.join("info").join(info_name)]);
        both.filter_map(|file| files::read_text(&file, 16 << 20).ok()).collect::<Vec<_>>().join("\n")
    }

    /// Where git looks for this worktree's hooks.
    pub fn hooks_dir(&self) -> crate::Result<PathBuf> {
        // A value from the command line or the environment, such as our own, holds for one call only.
        let values =
            self.git(["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"]).text()?;
        let mut stored =
            values.lines().filter_map(|line| line.split_once('\t')).filter(|(scope, _)| *scope != "command");
        let Some((_, dir)) = stored.next_back() else { return Ok(self.common_dir.join("hooks")) };
        Ok(paths::resolve(&self.root, dir))
    }

    /// A git command at the top of this working tree, whatever repository the environment names.
    pub fn git<S: AsRef<std::ffi::OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Git {
        Git::new(&self.root, arguments)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.root)
            .env_remove("GIT_INDEX_FILE")
    }

    /// The name that git has for an absolute path whose directories are real.
    pub fn relative(&self, path: &Path) -> Option<RepoPath> {
        RepoPath::from_relative(path.strip_prefix(&self.root).ok()?)
    }

    pub fn absolute(&self, path: &RepoPath) -> PathBuf {
        self.root.join(path.to_path())
    }
}

/// The directory that a one-line pointer file such as `.git` or `commondir` names.
fn pointed_to(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = files::read_text(file, 1 << 16).ok()?;
    paths::real(&file.parent()?.join(text.strip_prefix(prefix)?.trim())).ok()
}

/// The repository's own config file, for the few one-word values that hooks can't afford to ask git for.
pub struct LocalConfig(String);

impl LocalConfig {
    pub fn word(&self, section: &str, key: &str) -> Option<&str> {
        let mut in_section = false;
        let mut found = None;
        for line in self.0.lines().map(str::trim) {
            if let Some(header) = line.strip_prefix('[') {
                in_section = header.trim_end_matches(']').eq_ignore_ascii_case(section);
            } else if in_section
                && let Some((name, value)) = line.split_once('=')
                && name.trim().eq_ignore_ascii_case(key)
            {
                found = value.split_whitespace().next();
            }
        }
        found
    }

    pub fn object_format(&self) -> ObjectFormat {
        match self.word("extensions", "objectformat") {
            Some("sha256") => ObjectFormat::Sha256,
            _ => ObjectFormat::Sha1,
        }
    }
}
