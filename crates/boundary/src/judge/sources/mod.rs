//! Git as a producer: what its own merge of accepted commits gives.

mod naming;

use std::collections::HashMap;
use std::rc::Rc;

use gateguard_git::{Commit, Oid, RepoPath};
use gateguard_ledger::{Proof, Provenance, State};

pub use naming::GitWords;

use super::chain::{Chain, Gap, Why};
use super::workbench::Merge;
use super::{Frame, Judge, conflict};
use crate::{Result, credit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    /// The commits become parents.
    Merge,
    Squash,
    Pick,
    Revert,
    /// `HEAD` left the commit behind but kept its files, as in an amendment or a soft reset.
    Replace,
}

/// An operation on accepted commits, applied in this order.
#[derive(Clone, Debug)]
struct Source {
    operation: Operation,
    commits: Vec<Commit>,
}

/// A frame's sources, each list and each merge worked out when first needed.
#[derive(Default)]
pub struct Sources {
    named: Option<Rc<[Source]>>,
    inferred: Option<Rc<[Source]>>,
    merges: HashMap<(Operation, Vec<Oid>), Option<Rc<Merge>>>,
    unsealed: HashMap<(Operation, Vec<Oid>), bool>,
}

impl Source {
    fn key(&self) -> (Operation, Vec<Oid>) {
        (self.operation, self.commits.iter().map(|commit| commit.id.clone()).collect())
    }

    fn last(&self) -> &Commit {
        self.commits.last().expect("a source has a commit")
    }
}

impl Judge<'_> {
    /// Tries the sources that the parents, git's state files and the commit message name.
    pub(super) fn bridge_by_named_source(
        &mut self,
        frame: &mut Frame,
        chain: &mut Chain,
        gap: Gap,
    ) -> Result<bool> {
        let sources = self.named_sources(frame)?;
        self.bridge_by_any(&sources, frame, chain, gap)
    }

    /// Tries the sources that take a search: the agent's commands, the reflog, commits of the same origin.
    pub(super) fn bridge_by_inferred_source(
        &mut self,
        frame: &mut Frame,
        chain: &mut Chain,
        gap: Gap,
    ) -> Result<bool> {
        let sources = self.inferred_sources(frame)?;
        self.bridge_by_any(&sources, frame, chain, gap)
    }

    /// Grants and returns what an unfinished merge, pick or revert made of the path.
    pub(super) fn grant_merge_in_progress(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        chain: &mut Chain,
    ) -> Result<Option<State>> {
        let sources = self.named_sources(frame)?;
        let Some(source) = sources.first() else { return Ok(None) };
        let state = match self.merged(frame, source)? {
            Some(merge) => self.workbench()?.trees()?.entry(Some(&merge.tree), path)?,
            None if source.operation == Operation::Replace => self.entry(Some(&source.last().tree), path)?,
            None => return Ok(None),
        };
        if !chain.has(&state) {
            chain.grant(state.clone(), None, self.why_merged(frame, source)?);
        }
        Ok(Some(state))
    }

    fn bridge_by_any(
        &mut self,
        sources: &[Source],
        frame: &mut Frame,
        chain: &mut Chain,
        gap: Gap,
    ) -> Result<bool> {
        for source in sources {
            if self.gives_plainly(frame, source, gap)? || self.gives_by_merging(frame, source, gap)? {
                chain.grant(gap.found.clone(), None, self.why_merged(frame, source)?);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the state is simply the other side's, which needs no merge.
    fn gives_plainly(&mut self, frame: &Frame, source: &Source, gap: Gap) -> Result<bool> {
        let Gap { path, stored: wanted, .. } = gap;
        match (source.operation, &source.commits[..]) {
            (Operation::Replace, [commit]) => Ok(self.entry(Some(&commit.tree), path)? == *wanted
                && !self.is_superseded(frame, path, &commit.id)?),
            (Operation::Merge, commits) => {
                for commit in commits {
                    // Naming an ancestor as a second parent must not bring its old files back.
                    if self.entry(Some(&commit.tree), path)? == *wanted
                        && !self.is_ancestor(&commit.id, &frame.parents[0].id)?
                    {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            (Operation::Pick | Operation::Revert, [commit]) => {
                let [base, theirs] = self.ends(source.operation, commit)?;
                Ok(self.entry(theirs.as_ref(), path)? == *wanted
                    && self.entry(base.as_ref(), path)?
                        == self.entry(ours(frame).map(|commit| &commit.tree), path)?)
            }
            _ => Ok(false),
        }
    }

    fn gives_by_merging(&mut self, frame: &mut Frame, source: &Source, gap: Gap) -> Result<bool> {
        let Gap { path, stored: wanted, .. } = gap;
        let Some(merge) = self.merged(frame, source)? else { return Ok(false) };
        let result = self.workbench()?.trees()?.entry(Some(&merge.tree), path)?;
        if result == *wanted || !merge.conflicts.contains(path) {
            return Ok(result == *wanted);
        }
        let [_, theirs] = self.ends(source.operation, source.last())?;
        if self.entry(theirs.as_ref(), path)? == *wanted {
            return Ok(true);
        }
        let Some(result) =
            result.filter(|result| wanted.as_ref().is_some_and(|wanted| wanted.mode == result.mode))
        else {
            return Ok(false);
        };
        let (Some(replayed), Some(found)) =
            (self.bytes(path, &result)?, self.stored_bytes(frame, path, gap.found)?)
        else {
            return Ok(false);
        };
        Ok(conflict::is_relabelled(&replayed, &found, source.last().subject())
            || conflict::one_sided(&replayed).contains(&found))
    }

    /// The trees that a commit's change goes from and to.
    fn ends(&mut self, operation: Operation, commit: &Commit) -> Result<[Option<Oid>; 2]> {
        let parent = commit.parents.first().map(|parent| self.commit(parent.as_str())).transpose()?.flatten();
        let (before, after) = (parent.map(|parent| parent.tree), Some(commit.tree.clone()));
        Ok(if operation == Operation::Revert { [after, before] } else { [before, after] })
    }

    fn merged(&mut self, frame: &mut Frame, source: &Source) -> Result<Option<Rc<Merge>>> {
        if !frame.sources.merges.contains_key(&source.key()) {
            let merge = self.merge(frame, source)?;
            frame.sources.merges.insert(source.key(), merge.map(Rc::new));
        }
        Ok(frame.sources.merges[&source.key()].clone())
    }

    fn merge(&mut self, frame: &mut Frame, source: &Source) -> Result<Option<Merge>> {
        if source.operation == Operation::Replace {
            return Ok(None);
        }
        let attributes = self.attributes_above(frame, &RepoPath::new("-"))?;
        self.workbench()?.clear_worktree(&attributes.into_iter().collect())?;
        let start = if source.operation == Operation::Merge { frame.parents.first() } else { ours(frame) };
        let (mut tree, mut head) =
            (start.map(|commit| commit.tree.clone()), start.map(|commit| commit.id.clone()));
        let mut result = None;
        for (place, commit) in source.commits.iter().enumerate() {
            result = match (source.operation, &head) {
                (Operation::Merge | Operation::Squash, Some(head)) => {
                    self.workbench()?.merge(head, &commit.id)?
                }
                (Operation::Merge | Operation::Squash, None) => None,
                (operation, _) => {
                    let [base, theirs] = self.ends(operation, commit)?;
                    self.workbench()?.merge_trees(base.as_ref(), tree.as_ref(), theirs.as_ref())?
                }
            };
            let Some(merge) = &result else { break };
            tree = Some(merge.tree.clone());
            if let (Operation::Merge | Operation::Squash, Some(so_far)) = (source.operation, &head)
                && place + 1 < source.commits.len()
            {
                head = self.workbench()?.commit(&merge.tree, &[so_far, &commit.id])?;
            }
        }
        Ok(result)
    }

    fn why_merged(&mut self, frame: &mut Frame, source: &Source) -> Result<Why> {
        let unsealed = match frame.sources.unsealed.get(&source.key()) {
            Some(&known) => known,
            None => self.replays_unsealed(frame, source)?,
        };
        frame.sources.unsealed.insert(source.key(), unsealed);
        Ok(Why::from(Provenance { unsealed, ..credit::alone(Proof::Merged) }))
    }

    /// Whether the source copies work out of a commit that has no seal, and that `verify` will not get to see.
    fn replays_unsealed(&mut self, frame: &Frame, source: &Source) -> Result<bool> {
        let (_, mut copied) = source.key();
        let parents: Vec<_> = frame.parents.iter().map(|parent| parent.id.clone()).collect();
        match source.operation {
            Operation::Merge | Operation::Revert => return Ok(false),
            Operation::Squash | Operation::Replace if source.last().parents != parents => {
                let range =
                    self.boundary.repo.git(["rev-list", "--no-merges"]).args(copied.iter().map(Oid::as_str));
                copied = range.args(["--not"]).args(parents.iter().map(Oid::as_str)).ids()?;
            }
            _ => {}
        }
        copied.extend(frame.replaced.iter().map(|commit| commit.id.clone()));
        Ok(!self.are_sealed(copied)?)
    }
}

/// What a change is applied to. A fixup in a rebase goes on top of the commit that it amends.
fn ours(frame: &Frame) -> Option<&Commit> {
    frame.replaced.as_ref().or(frame.parents.first())
}
