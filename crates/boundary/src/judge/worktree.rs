//! Finds what differs on disk and in the index, and gives each difference its standing.

use std::collections::{HashMap, HashSet};
use std::sync::RwLock;

use bstr::ByteSlice;
use gateguard_git::{Entry, Git, Ignores, Mode, Oid, Repo, RepoPath, nul_separated};
use gateguard_ledger::State;
use serde::Serialize;

use super::{Doubt, Form, Frame, Judge, Standing, derived_step};
use crate::approval::{is_true, last_value};
use crate::{Result, disk};

const IGNORE_FILE: &str = ".gitignore";

#[derive(Clone, Debug)]
pub struct Change {
    pub path: RepoPath,
    pub place: Place,
    /// What the parent commit has.
    pub before: State,
    pub found: State,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Disk,
    Index,
    Commit,
}

impl Change {
    pub fn doubt(&self) -> Option<&Doubt> {
        self.standing.doubt()
    }
}

/// Every entry of a tree, sorted by path.
struct Tracked(Vec<(RepoPath, Entry)>);

impl Tracked {
    fn list(repo: &Repo, tree: Option<&Oid>) -> Result<Self> {
        let Some(tree) = tree else { return Ok(Self(Vec::new())) };
        let listing = repo.git(["ls-tree", "-r", "-z", "--full-tree", tree.as_str()]).bytes()?;
        let row = |line: &[u8]| {
            let (details, path) = line.split_once_str("\t")?;
            let (mode, id) = (details.split_once_str(" ")?.0, details.rsplit_once_str(" ")?.1);
            Some((RepoPath::new(path), Entry::parse(mode, id)?))
        };
        let mut entries: Vec<_> = nul_separated(&listing).filter_map(row).collect();
        entries.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(Self(entries))
    }

    fn find(&self, path: &RepoPath) -> Option<usize> {
        self.0.binary_search_by(|(known, _)| known.cmp(path)).ok()
    }

    fn has_files_in(&self, dir: &RepoPath) -> bool {
        let prefix = dir.join("");
        let first = self.0.partition_point(|(path, _)| *path < prefix);
        self.0.get(first).is_some_and(|(path, _)| path.is_within(dir))
    }
}

/// The governed text of each `.gitignore` that has been needed so far.
type Rules = RwLock<HashMap<RepoPath, Vec<u8>>>;

impl Judge<'_> {
    /// Every file that is tracked or not ignored, read and hashed, against the frame's commit or else its parent.
    pub fn changes_on_disk(&mut self, frame: &mut Frame) -> Result<Vec<Change>> {
        let boundary = self.boundary;
        let tree = frame.commit.as_ref().map(|commit| &commit.tree).or(frame.tree()).cloned();
        let tracked = Tracked::list(&boundary.repo, tree.as_ref())?;
        let rules = Rules::default();
        let ignores = ignores_with(self, &rules);
        let (mut present, mut places, mut is_missing) = (Vec::new(), Vec::new(), vec![true; tracked.0.len()]);
        disk::walk(&boundary.repo, &RepoPath::default(), &mut |path, kind| {
            let place = tracked
                .find(&path)
                .filter(|&place| !kind.is_dir() || tracked.0[place].1.mode == Mode::Submodule);
            if kind.is_dir() && place.is_none() && tracked.has_files_in(&path) {
                return Ok(true);
            }
            if place.is_none() && self.is_ignored(frame, &rules, &ignores, &path, kind.is_dir())? {
                return Ok(false);
            }
            if let Some(place) = place {
                is_missing[place] = false;
            }
            let nested = kind.is_dir().then(|| Repo::at(&boundary.repo.absolute(&path)));
            let is_read = match nested {
                None => true,
                // A submodule that was never checked out is no change.
                Some(None) => return Ok(place.is_none()),
                Some(Some(nested)) if nested.common_dir == boundary.repo.common_dir => false,
                Some(Some(_)) if boundary.state_on_disk(&path)?.is_none() => return Ok(place.is_none()),
                Some(Some(_)) => true,
            };
            if is_read {
                present.push((path, Some(kind)));
                places.push(place);
            }
            Ok(false)
        })?;

        let states = boundary.states_on_disk(&present)?;
        let expected = places.into_iter().map(|place| place.map(|place| tracked.0[place].1.clone()));
        let found = present
            .into_iter()
            .zip(states)
            .zip(expected)
            .map(|(((path, _), state), expected)| (path, state, expected));
        let missing = tracked.0.iter().zip(is_missing).filter(|(_, is_missing)| *is_missing);
        let missing = missing.map(|((path, entry), _)| (path.clone(), None, Some(entry.clone())));
        let differences = found.chain(missing).filter(|(_, state, expected)| state != expected).collect();
        // Hashing takes a while, and other agents go on recording.
        self.view.catch_up()?;
        self.judge_differences(frame, differences)
    }

    /// The same for these paths only, against the frame's parent.
    pub fn changes_at(
        &mut self,
        frame: &mut Frame,
        paths: impl IntoIterator<Item = RepoPath>,
    ) -> Result<Vec<Change>> {
        let paths: Vec<_> = paths.into_iter().map(|path| (path, None)).collect();
        let states = self.boundary.states_on_disk(&paths)?;
        self.changes_among(frame, paths.into_iter().map(|(path, _)| path).zip(states))
    }

    /// The same for states that have been read already.
    pub fn changes_among(
        &mut self,
        frame: &mut Frame,
        found: impl IntoIterator<Item = (RepoPath, State)>,
    ) -> Result<Vec<Change>> {
        let rules = Rules::default();
        let ignores = ignores_with(self, &rules);
        let mut differences = Vec::new();
        for (path, state) in found {
            let expected = self.parent_state(frame, &path)?;
            if state != expected
                && (expected.is_some() || !self.is_ignored(frame, &rules, &ignores, &path, false)?)
            {
                differences.push((path, state, expected));
            }
        }
        self.judge_differences(frame, differences)
    }

    /// What the index holds that neither the parent nor the disk has, given the changes on disk.
    pub fn changes_in_index(&mut self, frame: &mut Frame, on_disk: &[Change]) -> Result<Vec<Change>> {
        let on_disk: HashMap<_, _> = on_disk.iter().map(|change| (&change.path, &change.found)).collect();
        let mut changes = Vec::new();
        for (path, found) in staged_changes(self.boundary.repo.git([""; 0]), &self.tree_or_empty(frame))? {
            let is_on_disk = match on_disk.get(&path) {
                Some(&raw) => *raw == found || self.stored(frame, &path, raw, Form::Raw)? == found,
                None => false,
            };
            if !is_on_disk {
                changes.push(self.change(frame, path, found, Place::Index)?);
            }
        }
        Ok(changes)
    }

    pub(super) fn change(
        &mut self,
        frame: &mut Frame,
        path: RepoPath,
        found: State,
        place: Place,
    ) -> Result<Change> {
        let form = if place == Place::Disk { Form::Raw } else { Form::Stored };
        let standing = self.standing(frame, &path, &found, form)?;
        Ok(Change { before: self.parent_state(frame, &path)?, path, place, found, standing })
    }

    /// Each difference is a path, its raw state, and the stored state that it was expected to have.
    fn judge_differences(
        &mut self,
        frame: &mut Frame,
        mut differences: Vec<(RepoPath, State, State)>,
    ) -> Result<Vec<Change>> {
        let left_out = if differences.iter().any(|(_, state, _)| state.is_none()) {
            self.sparse_paths()?
        } else {
            HashSet::new()
        };
        let local_settings = self.boundary.around.local_settings.as_bytes();
        differences.retain(|(path, state, _)| {
            path.as_ref() != local_settings && !(state.is_none() && left_out.contains(path))
        });
        differences.sort_by(|one, other| one.0.cmp(&other.0));
        // A new file is a change however git would store it.
        let convertible = differences
            .iter()
            .map(|(path, state, expected)| (path.clone(), state.clone().filter(|_| expected.is_some())));
        let stored = self.all_stored(frame, &convertible.collect::<Vec<_>>())?;
        let mut changes = Vec::new();
        for ((path, state, expected), stored) in differences.into_iter().zip(stored) {
            if expected.is_none() || stored != expected {
                changes.push(self.change(frame, path, state, Place::Disk)?);
            }
        }
        self.write_down_fleeting(frame, &changes)?;
        Ok(changes)
    }

    /// Keeps provable what git's passing state explains today. An unfinished merge stays named until it is committed.
    fn write_down_fleeting(&mut self, frame: &Frame, changes: &[Change]) -> Result<()> {
        if frame.is_tainted || frame.commit.is_some() || frame.parents.len() > 1 || frame.depth > 0 {
            return Ok(());
        }
        let step = |change: &Change| {
            let why = change.standing.why().filter(|why| why.is_fleeting)?;
            self.boundary.keep_state(&change.path).ok();
            derived_step(&change.path, change.before.clone(), change.found.clone(), why)
        };
        self.record(changes.iter().filter_map(step).collect::<Vec<_>>())
    }

    fn sparse_paths(&mut self) -> Result<HashSet<RepoPath>> {
        if !last_value(self.config()?, "core.sparsecheckout").is_some_and(is_true) {
            return Ok(HashSet::new());
        }
        let listing = self.boundary.repo.git(["ls-files", "-t", "-z"]).bytes()?;
        Ok(nul_separated(&listing).filter_map(|line| line.strip_prefix(b"S ")).map(RepoPath::new).collect())
    }

    fn is_ignored(
        &mut self,
        frame: &mut Frame,
        rules: &Rules,
        ignores: &Ignores,
        path: &RepoPath,
        is_dir: bool,
    ) -> Result<bool> {
        let dirs: Vec<_> = std::iter::successors(path.parent(), RepoPath::parent).collect();
        for dir in dirs.into_iter().rev() {
            let file = dir.join(IGNORE_FILE);
            if rules.read().expect("no holder panics").contains_key(&file) {
                continue;
            }
            if ignores.ignores(&dir, true) {
                return Ok(true);
            }
            let text = if self.is_cache_dir(frame, &dir)? {
                b"*".to_vec()
            } else {
                self.governed_text(frame, &file)?
            };
            rules.write().expect("no holder panics").insert(file, text);
        }
        Ok(ignores.ignores(path, is_dir))
    }

    /// A directory with no tracked files that ignores all of itself, as `.pytest_cache` and `.venv` do.
    fn is_cache_dir(&mut self, frame: &Frame, dir: &RepoPath) -> Result<bool> {
        let Some(text) = self.boundary.capture(&dir.join(IGNORE_FILE))?.bytes.filter(|_| !dir.is_top())
        else {
            return Ok(false);
        };
        let mut rules =
            text.lines().map(<[u8]>::trim).filter(|line| !line.is_empty() && !line.starts_with(b"#"));
        if !rules.clone().any(|rule| matches!(rule, b"*" | b"**" | b"/*" | b"**/*"))
            || rules.any(|rule| rule.starts_with(b"!"))
        {
            return Ok(false);
        }
        for commit in frame.commit.iter().chain(frame.parents.first()) {
            if self
                .trees()?
                .objects
                .read([commit.tree.as_str().as_bytes(), b":", dir.as_ref()].concat())?
                .is_some()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The text of a rules file as it is on disk if that is governed, else its last governed text.
    pub(super) fn governed_text(&mut self, frame: &mut Frame, file: &RepoPath) -> Result<Vec<u8>> {
        let on_disk = self.boundary.state_on_disk(file)?;
        let state = if on_disk == self.parent_state(frame, file)? {
            on_disk
        } else {
            self.standing(frame, file, &on_disk, Form::Raw)?
                .doubt()
                .map_or(on_disk, |doubt| doubt.expected.clone())
        };
        self.text_of(file, &state)
    }

    pub(super) fn text_of(&mut self, file: &RepoPath, state: &State) -> Result<Vec<u8>> {
        let Some(entry) = state.as_ref().filter(|entry| entry.mode.is_regular()) else {
            return Ok(Vec::new());
        };
        Ok(self.bytes(file, entry)?.unwrap_or_default())
    }
}

fn ignores_with<'r>(judge: &Judge, rules: &'r Rules) -> Ignores<'r> {
    Ignores::new(&judge.boundary.approved.git.excludes, |file| {
        rules.read().expect("no holder panics").get(file).cloned()
    })
}

/// Where the index that `git` uses differs from `tree`, conflicts aside.
pub fn staged_changes(git: Git, tree: &Oid) -> Result<Vec<(RepoPath, State)>> {
    let options = [
        "diff-index",
        "--cached",
        "-z",
        "--no-renames",
        "--ita-invisible-in-index",
        "--ignore-submodules=none",
    ];
    let listing = git.args(options).args([tree.as_str(), "--"]).bytes()?;
    let fields: Vec<_> = nul_separated(&listing).collect();
    let row = |row: &[&[u8]]| match row[0].fields().collect::<Vec<_>>()[..] {
        [_, mode, _, id, status] if status != b"U" => Some((RepoPath::new(row[1]), Entry::parse(mode, id))),
        _ => None,
    };
    Ok(fields.chunks_exact(2).filter_map(row).collect())
}
