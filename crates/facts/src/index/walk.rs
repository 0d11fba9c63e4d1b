//! Lists the project's files. A directory whose stamp and ignore rules are unchanged isn't read again.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use gateguard_git::{Excludes, Ignores, Repo, RepoPath};
use gateguard_host::{files, os};

use super::store::{Blob, Dir, Entry};
use super::{Deadline, UNSETTLED, settled_stamp};
use crate::imports::Family;
use crate::path;

const MAX_FILES: usize = 500_000;
/// Never the project's own code, whether or not they are ignored.
const FOREIGN_DIRS: [&str; 12] = [
    ".git",
    ".hg",
    ".svn",
    ".jj",
    ".gateguard",
    ".cache",
    ".tox",
    ".next",
    ".gradle",
    "node_modules",
    "site-packages",
    "__pycache__",
];
/// A directory that holds one of these is a virtual environment or a build cache.
const FOREIGN_MARKS: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

/// Subdirectories, and files.
type Listing<'a> = (Vec<Cow<'a, str>>, Vec<(String, Family)>);

struct Walker<'r> {
    root: &'r Path,
    repo: Option<Repo>,
    /// The root's place in the repository, whose ignore rules count from its top.
    prefix: String,
    ignores: OnceCell<Ignores<'static>>,
    deadline: Deadline,
}

/// The directories sorted by path, and whether that is all of them. Those on the way to `near` come first.
pub fn directories<'a>(
    root: &Path,
    stored: Vec<Dir<'a>>,
    near: &str,
    deadline: Deadline,
) -> (Vec<Dir<'a>>, bool) {
    let walker = Walker::new(root, deadline);
    let mut dirs = Vec::with_capacity(stored.len());
    let mut stored: HashMap<_, _> = stored.into_iter().map(|dir| (dir.path.clone(), dir)).collect();
    let (mut complete, mut file_count) = (true, 0);
    let mut pending = vec![(String::new(), walker.outer_rules())];
    while let Some((path, rules)) = pending.pop() {
        let known = stored.remove(path.as_str());
        let dir = if deadline.has_passed() || file_count > MAX_FILES {
            complete = false;
            known
        } else {
            walker.refresh(path, rules, known).unwrap_or_else(|_| {
                complete = false;
                None
            })
        };
        let Some(dir) = dir else { continue };
        let first = pending.len();
        pending.extend(dir.subdirs.iter().map(|name| (path::child(&dir.path, name), dir.rules)));
        pending[first..].sort_by_key(|(path, _)| path::below(path, near).is_some());
        file_count += 1 + dir.files.len();
        dirs.push(dir);
    }
    dirs.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    (dirs, complete)
}

fn with_rules_of(file: &Path, rules: os::Stamp) -> Option<os::Stamp> {
    fs::metadata(file).ok().map(|metadata| rules.rotate_left(7) ^ os::stamp(&metadata))
}

impl<'r> Walker<'r> {
    fn new(root: &'r Path, deadline: Deadline) -> Self {
        let repo = root.ancestors().find_map(Repo::at);
        let prefix = repo.as_ref().and_then(|repo| gateguard_host::paths::relative(&repo.root, root));
        Self { root, repo, prefix: prefix.unwrap_or_default(), ignores: OnceCell::new(), deadline }
    }

    fn outer_rules(&self) -> os::Stamp {
        self.repo
            .as_ref()
            .and_then(|repo| with_rules_of(&repo.common_dir.join("info/exclude"), 0))
            .unwrap_or(0)
    }

    /// `None` if the directory is gone.
    fn refresh<'a>(
        &self,
        path: String,
        outer: os::Stamp,
        known: Option<Dir<'a>>,
    ) -> std::io::Result<Option<Dir<'a>>> {
        let absolute = self.root.join(&path);
        let Some(metadata) = files::optional(fs::symlink_metadata(&absolute))?.filter(fs::Metadata::is_dir)
        else {
            return Ok(None);
        };
        let stamp = settled_stamp(&metadata);
        let known = known.unwrap_or_default();
        let is_same = stamp != UNSETTLED && known.stamp == stamp;
        let own = (known.has_ignore_file || !is_same)
            .then(|| with_rules_of(&absolute.join(".gitignore"), outer))
            .flatten();
        let rules = own.unwrap_or(outer);
        if is_same && known.rules == rules {
            return Ok(Some(known));
        }
        let (subdirs, names) = self.list(&path, &absolute)?;
        let files = carry_over(known.files, names);
        let has_ignore_file = own.is_some();
        Ok(Some(Dir {
            path: path.into(),
            stamp,
            rules,
            has_ignore_file,
            subdirs,
            files,
            layer: known.layer,
            changed: true,
        }))
    }

    fn list<'a>(&self, path: &str, absolute: &Path) -> std::io::Result<Listing<'a>> {
        let (mut subdirs, mut names) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(absolute)? {
            let entry = entry?;
            let (kind, Ok(name)) = (entry.file_type()?, entry.file_name().into_string()) else { continue };
            let is_other_checkout =
                || name == ".git" && Repo::at(absolute).is_some_and(|repo| repo.is_linked_worktree());
            if !path.is_empty() && (FOREIGN_MARKS.contains(&&*name) || is_other_checkout()) {
                return Ok(Default::default());
            }
            if self.deadline.has_passed() {
                return Err(ErrorKind::TimedOut.into());
            }
            if FOREIGN_DIRS.contains(&&*name) || self.is_ignored(&path::child(path, &name), kind.is_dir()) {
                continue;
            }
            if kind.is_dir() {
                subdirs.push(name.into());
            } else {
                // A link may lead out of the project, so it can be imported but is never read.
                let family = if kind.is_file() { Family::by_name(&name) } else { Family::Other };
                names.push((name, family));
            }
        }
        Ok((subdirs, names))
    }

    fn is_ignored(&self, path: &str, is_dir: bool) -> bool {
        let ignores = self.ignores.get_or_init(|| {
            let excludes = self.repo.as_ref().map(|repo| Excludes::read(repo, None)).unwrap_or_default();
            let top = self.repo.as_ref().map_or(self.root, |repo| &repo.root).to_owned();
            // A project in a directory that its repository ignores, as under a home kept in git, is no part of it.
            let inside = RepoPath::new(self.prefix.clone());
            let from_top = move |file: &RepoPath| files::read(&top.join(file.to_path()), 1 << 20).ok();
            if !Ignores::new(&excludes, from_top.clone()).ignores(&inside, true) {
                return Ignores::new(&excludes, from_top);
            }
            Ignores::new(&Excludes::default(), move |file| file.is_within(&inside).then(|| from_top(file))?)
        });
        ignores.ignores(&RepoPath::new(path::child(&self.prefix, path)), is_dir)
    }
}

/// Entries for `names`, keeping what is known of those that were there before.
fn carry_over<'a>(known: Vec<Entry<'a>>, mut names: Vec<(String, Family)>) -> Vec<Entry<'a>> {
    names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut known = known.into_iter().peekable();
    let entry = |(name, family): (String, Family)| {
        while known.next_if(|entry| *entry.name < *name).is_some() {}
        known.next_if(|entry| entry.name == name && entry.family == family).unwrap_or(Entry {
            name: name.into(),
            family,
            stamp: UNSETTLED,
            keys: Cow::Borrowed(&[]),
            summary: Blob::Unscanned,
        })
    };
    names.into_iter().map(entry).collect()
}
