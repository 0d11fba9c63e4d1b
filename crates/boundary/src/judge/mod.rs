//! Works out what is governed. Whoever asks, a git hook, an agent's hook or `status`, gets its answer from here.

mod ancestry;
mod arrivals;
mod carried;
mod chain;
mod commits;
mod conflict;
mod convert;
mod formatting;
mod hunks;
mod sources;
mod standing;
mod steps;
mod workbench;
mod worktree;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use gateguard_git::{Commit, Entry, Objects, Oid, RepoPath, Trees};
use gateguard_ledger::{State, Step, View};

pub use ancestry::{Known, Unaccepted};
pub use arrivals::fetch_head;
pub use sources::GitWords;
pub use standing::{Doubt, Form, Standing, Why};
pub use worktree::{Change, Place, staged_changes};

use crate::producers::Mirror;
use crate::{Boundary, Error, Result};
use workbench::Workbench;

pub struct Judge<'a> {
    pub boundary: &'a Boundary,
    pub view: View,
    /// The git commands of the agent's call, which may name the commits that a change came from.
    pub agents_git: Vec<GitWords>,
    // Each of these costs a process or a directory, so it is made when first needed.
    trees: Option<Trees>,
    config: Option<Vec<(String, String)>>,
    workbench: Option<Workbench>,
    mirror: Option<Mirror>,
    conversions: Option<convert::Conversions>,
    reflog: Option<Vec<(Oid, String)>>,
    /// Commits found accepted that have no record of their own.
    accepted: HashSet<Oid>,
    /// Commits whose judgement is under way further up the stack.
    judging: HashSet<Oid>,
    ancestry: HashMap<(Oid, Oid), bool>,
}

/// What states are judged against: the commits they would follow, and what git was doing at the time.
#[derive(Default)]
pub struct Frame {
    pub parents: Vec<Commit>,
    /// The commit under judgement; `None` for the working tree.
    commit: Option<Commit>,
    /// The commit that it amends.
    replaced: Option<Commit>,
    /// Git's state files are about this frame.
    is_current: bool,
    /// A parent is unaccepted, so nothing may be run or recorded on its word.
    is_tainted: bool,
    /// How many earlier frames lie between this one and the one that was asked about.
    depth: usize,
    sources: sources::Sources,
    /// For each producer, the first of its inputs that is ungoverned.
    stray_inputs: HashMap<String, Option<RepoPath>>,
    /// The governed text of the `.gitattributes` in each directory.
    attributes: HashMap<RepoPath, Vec<u8>>,
    /// For each path that `HEAD` lately knew by another name, that name.
    renames: Option<HashMap<RepoPath, RepoPath>>,
    /// Questions under way, so that copies of copies can't go round in circles.
    asking: HashSet<(RepoPath, State)>,
}

impl Frame {
    fn tree(&self) -> Option<&Oid> {
        self.parents.first().map(|parent| &parent.tree)
    }
}

impl<'a> Judge<'a> {
    pub fn new(boundary: &'a Boundary) -> Result<Self> {
        Ok(Self {
            boundary,
            view: boundary.store.ledger.view()?,
            agents_git: Vec::new(),
            trees: None,
            config: None,
            workbench: None,
            mirror: None,
            conversions: None,
            reflog: None,
            accepted: HashSet::new(),
            judging: HashSet::new(),
            ancestry: HashMap::new(),
        })
    }

    /// The frame of the working tree: `HEAD`, and whatever is being merged into it.
    pub fn worktree_frame(&mut self) -> Result<Frame> {
        let merging = self.state_file("MERGE_HEAD");
        let mut parents = Vec::new();
        for revision in ["HEAD"].into_iter().chain(merging.lines()) {
            parents.extend(self.commit(revision)?);
        }
        let ids: Vec<_> = parents.iter().map(|parent| parent.id.clone()).collect();
        let is_tainted = !self.unaccepted(&ids)?.is_empty();
        Ok(Frame { parents, is_current: true, is_tainted, ..Frame::default() })
    }

    /// The frame of a working tree that stood on this commit, if that is accepted.
    pub fn frame_on(&mut self, commit: &Oid) -> Result<Option<Frame>> {
        if !self.is_accepted(commit)? {
            return Ok(None);
        }
        Ok(self.commit(commit.as_str())?.map(|parent| Frame { parents: vec![parent], ..Frame::default() }))
    }

    pub fn commit(&mut self, revision: &str) -> Result<Option<Commit>> {
        Ok(self.trees()?.objects.commit(revision)?)
    }

    fn existing_commit(&mut self, id: &Oid) -> Result<Commit> {
        self.commit(id.as_str())?
            .ok_or_else(|| Error::Refused(format!("git can't read commit {id}; run `git fsck`")))
    }

    pub fn entry(&mut self, tree: Option<&Oid>, path: &RepoPath) -> Result<State> {
        Ok(self.trees()?.entry(tree, path)?)
    }

    pub fn tree_or_empty(&self, frame: &Frame) -> Oid {
        frame.tree().cloned().unwrap_or_else(|| self.boundary.store.format.id("tree", b""))
    }

    pub fn parent_state(&mut self, frame: &Frame, path: &RepoPath) -> Result<State> {
        self.entry(frame.tree(), path)
    }

    pub fn record(&mut self, steps: impl IntoIterator<Item = Step>) -> Result<()> {
        Ok(self.view.record(self.boundary.facts(steps))?)
    }

    /// The bytes that have this entry's id, wherever they are.
    pub fn bytes(&mut self, path: &RepoPath, entry: &Entry) -> Result<Option<Vec<u8>>> {
        if let Some(raw) = self.boundary.raw_bytes(path, &entry.id) {
            return Ok(Some(raw));
        }
        let trees = match &mut self.workbench {
            Some(workbench) => workbench.trees()?,
            None => self.trees()?,
        };
        Ok(trees
            .objects
            .read(entry.id.as_str())?
            .filter(|object| object.kind == "blob")
            .map(|object| object.data))
    }

    pub fn trees(&mut self) -> Result<&mut Trees> {
        let repo = &self.boundary.repo;
        get_or_make(&mut self.trees, || Ok(Trees::new(Objects::start(repo.git([""; 0]))?)))
    }

    /// Git's settings, as far as they are approved or harmless.
    fn config(&mut self) -> Result<&[(String, String)]> {
        let Boundary { repo, approved, .. } = self.boundary;
        Ok(get_or_make(&mut self.config, || Ok(approved.git.config_with(repo.config()?)))?)
    }

    fn workbench(&mut self) -> Result<&mut Workbench> {
        self.config()?;
        let config = self.config.as_deref().unwrap_or_default();
        get_or_make(&mut self.workbench, || Workbench::new(self.boundary, config))
    }

    /// One of the small files in which git notes what it is doing; empty if it isn't there.
    fn state_file(&self, name: impl AsRef<Path>) -> String {
        gateguard_host::files::read_text(&self.boundary.repo.git_dir.join(name), 16 << 20).unwrap_or_default()
    }

    /// Where `HEAD` has lately been, newest first, and what took it there.
    fn reflog(&mut self) -> Result<&[(Oid, String)]> {
        let repo = &self.boundary.repo;
        Ok(get_or_make(&mut self.reflog, || arrivals::reflog(repo, &["-n500", "HEAD"]))?)
    }
}

/// A step that holds only for the parent state of the moment.
fn derived_step(path: &RepoPath, before: State, after: State, why: &Why) -> Option<Step> {
    Some(Step {
        derived: Some(why.provenance.clone()),
        ..Step::new(path.clone(), before, after, why.last.clone()?)
    })
}

pub fn get_or_make<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    Ok(match slot {
        Some(made) => made,
        None => slot.insert(make()?),
    })
}
