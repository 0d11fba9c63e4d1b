//! Git's ignore rules, applied without a process.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, RwLock};

use gateguard_host::files;
use gix_glob::pattern::Case;
use gix_ignore::Search;
use gix_ignore::search::Ignore;
use serde::{Deserialize, Serialize};

use crate::{Repo, RepoPath};

const MAX_RULES_FILE: u64 = 16 << 20;

/// The ignore rules that live outside the working tree: the user's global ones, then `.git/info/exclude`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Excludes(pub String);

impl Excludes {
    /// `global` is the value of `core.excludesFile`, for callers that can afford to ask git.
    pub fn read(repo: &Repo, global: Option<PathBuf>) -> Self {
        Self(repo.outer_rules(global, "ignore", "exclude"))
    }
}

type ReadRules<'a> = Box<dyn Fn(&RepoPath) -> Option<Vec<u8>> + Send + Sync + 'a>;

/// Answers by the rules alone: that a tracked file is never ignored is for the caller to know.
pub struct Ignores<'a> {
    read_rules: ReadRules<'a>,
    excludes: Search,
    dirs: RwLock<HashMap<RepoPath, Arc<Dir>>>,
}

struct Dir {
    ignored: bool,
    rules: Search,
    parent: Option<Arc<Dir>>,
}

impl<'a> Ignores<'a> {
    /// `read_rules` gives the content that counts for a `.gitignore` path.
    pub fn new(
        excludes: &Excludes,
        read_rules: impl Fn(&RepoPath) -> Option<Vec<u8>> + Send + Sync + 'a,
    ) -> Self {
        let excludes = parse(excludes.0.as_bytes(), &RepoPath::new("exclude"));
        Self { read_rules: Box::new(read_rules), excludes, dirs: RwLock::default() }
    }

    /// The rules as they stand on disk.
    pub fn on_disk(repo: &'a Repo, excludes: &Excludes) -> Self {
        Self::new(excludes, |path| files::read(&repo.absolute(path), MAX_RULES_FILE).ok())
    }

    pub fn ignores(&self, path: &RepoPath, is_dir: bool) -> bool {
        path.parent().is_some_and(|parent| self.ignores_in(&self.dir(&parent), path, is_dir))
    }

    fn ignores_in(&self, dir: &Dir, path: &RepoPath, is_dir: bool) -> bool {
        let nearest_first =
            std::iter::successors(Some(dir), |dir| dir.parent.as_deref()).map(|dir| &dir.rules);
        dir.ignored
            || nearest_first
                .chain([&self.excludes])
                .find_map(|rules| {
                    rules.pattern_matching_relative_path(path.as_bstr(), Some(is_dir), Case::Sensitive)
                })
                .is_some_and(|found| !found.pattern.is_negative())
    }

    fn dir(&self, path: &RepoPath) -> Arc<Dir> {
        if let Some(known) = self.dirs.read().expect("no holder panics").get(path) {
            return known.clone();
        }
        let parent = path.parent().map(|parent| self.dir(&parent));
        let ignored = parent.as_ref().is_some_and(|parent| self.ignores_in(parent, path, true));
        let file = path.join(".gitignore");
        let text = if ignored { None } else { (self.read_rules)(&file) };
        let dir = Arc::new(Dir {
            ignored,
            rules: text.map(|text| parse(&text, &file)).unwrap_or_default(),
            parent,
        });
        self.dirs.write().expect("no holder panics").insert(path.clone(), dir.clone());
        dir
    }
}

fn parse(text: &[u8], file: &RepoPath) -> Search {
    let mut rules = Search::default();
    // Fails only for a path that the platform can't spell, where no file can exist to be ignored.
    rules.add_patterns_buffer(text, file.to_path().into_owned(), Some("".as_ref()), Ignore::default()).ok();
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_rule_wins_but_not_below_an_ignored_directory() {
        let ignores = Ignores::new(&Excludes("*.bak\n".into()), |path| match path.to_string().as_str() {
            ".gitignore" => Some("*.log\nout/\n".into()),
            "a/.gitignore" => Some("!keep.log\n/local\n".into()),
            "out/.gitignore" => Some("!x\n".into()),
            _ => None,
        });
        let ignored = |path: &str| ignores.ignores(&RepoPath::new(path), false);
        assert!(["a/b/x.log", "a/local", "out/x", "a/x.bak"].into_iter().all(ignored));
        assert!(!["a/keep.log", "a/b/local", "local", "out"].into_iter().any(ignored));
    }
}
