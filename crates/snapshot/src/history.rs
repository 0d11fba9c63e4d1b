//! What a snapshot keeps of a repository beside its files: refs, stashes and staged content.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use bstr::ByteSlice;
use gateguard_git::{Error, Git, Oid, Repo, RepoPath, Result, nul_separated};
use gateguard_host::text;
use serde::{Deserialize, Serialize};

use crate::archive::Place;

/// More paths than this might not fit a command line, so git is asked about the whole tree.
const MOST_PATHSPECS: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History {
    pub root: Place,
    /// By full name; `HEAD` where it is detached.
    pub refs: BTreeMap<String, Oid>,
    /// Oldest first.
    pub stashes: Vec<Stash>,
    pub staged: BTreeMap<RepoPath, Staged>,
    /// Commits that will outlive the command, so that their objects need no copy.
    #[serde(skip)]
    pub basis: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stash {
    pub commit: Oid,
    pub message: String,
}

impl fmt::Display for Stash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "stash \"{}\"", text::clean(&self.message, 60))
    }
}

/// An index entry that differs from `HEAD`, as git spells it. A staged deletion is all zeros.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Staged {
    pub mode: String,
    pub blob: String,
}

impl History {
    pub fn of(repo: &Repo) -> Self {
        let (refs, stashes, staged, basis) = Default::default();
        Self { root: Place(repo.root.clone()), refs, stashes, staged, basis }
    }

    pub fn is_empty(&self) -> bool {
        self.refs.is_empty() && self.stashes.is_empty() && self.staged.is_empty()
    }

    pub fn repo(&self) -> Result<Repo> {
        let gone = || Error::Unexpected(format!("{} is no longer a repository", crate::shown(&self.root.0)));
        Repo::at(&self.root.0).ok_or_else(gone)
    }

    /// Runs a git command that reads from standard input which objects it is to cover.
    pub fn over_objects(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let commits = self.refs.values().chain(self.stashes.iter().map(|stash| &stash.commit)).cloned();
        let blobs = self.staged.values().filter_map(|staged| Oid::parse(&staged.blob));
        let wanted = commits.chain(blobs).map(|id| format!("{id}\n"));
        let revisions: String = wanted.chain(self.basis.iter().map(|id| format!("^{id}\n"))).collect();
        self.repo()?.git(arguments).input(revisions).bytes()
    }

    pub fn disk_usage(&self) -> Result<u64> {
        let usage = self.over_objects(&["rev-list", "--objects", "--disk-usage", "--stdin"])?;
        usage.trim().to_str_lossy().parse().map_err(|_| Error::Unexpected("a size that is no number".into()))
    }
}

/// Oldest first.
pub fn stashes(repo: &Repo) -> Result<Vec<Stash>> {
    let listed = repo.git(["stash", "list", "--no-show-signature", "--format=%H %gs"]).text()?;
    let entries = listed.lines().rev().filter_map(|line| line.split_once(' '));
    Ok(entries
        .filter_map(|(id, message)| Some(Stash { commit: Oid::parse(id)?, message: message.into() }))
        .collect())
}

/// A tracked path that differs from `HEAD`, on disk or in the index.
pub struct Change {
    pub path: RepoPath,
    pub staged: Option<Staged>,
}

/// Git in `dir`, where relative pathspecs start, and speaking English.
pub fn git_in(repo: &Repo, dir: &Path, arguments: &[&str]) -> Git {
    repo.git([Path::new("-C"), dir]).args(arguments).env("LC_ALL", "C")
}

/// Pathspecs, for the top of the tree, that cover at least `paths`.
pub fn covering<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Vec<String> {
    let literal = |path: &RepoPath| Some(format!(":(literal)./{}", path.as_bstr().to_str().ok()?));
    let pathspecs: Option<Vec<_>> = paths.into_iter().map(literal).collect();
    pathspecs.filter(|pathspecs| pathspecs.len() <= MOST_PATHSPECS).unwrap_or_default()
}

pub fn changes(repo: &Repo, dir: &Path, pathspecs: &[String]) -> Result<Vec<Change>> {
    let status =
        ["status", "--porcelain=v2", "-z", "-uno", "--no-renames", "--ignore-submodules=untracked", "--"];
    let output = git_in(repo, dir, &status).args(pathspecs).bytes()?;
    Ok(nul_separated(&output).filter_map(parse_change).collect())
}

fn parse_change(record: &[u8]) -> Option<Change> {
    if record.starts_with(b"u ") {
        return Some(Change { path: RepoPath::new(record.splitn_str(11, " ").last()?), staged: None });
    }
    let fields: Vec<_> = record.splitn_str(9, " ").collect();
    let [b"1", state, submodule, _, mode, _, _, blob, path] = fields[..] else { return None };
    let staged = Staged { mode: mode.to_str_lossy().into(), blob: blob.to_str_lossy().into() };
    let is_staged = !state.starts_with(b".") && submodule.starts_with(b"N");
    Some(Change { path: RepoPath::new(path), staged: is_staged.then_some(staged) })
}
