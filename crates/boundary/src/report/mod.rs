//! The state of a working tree as a whole.

mod wording;

use std::collections::{BTreeMap, HashSet};

use gateguard_git::RepoPath;
use gateguard_ledger::Fact;

pub use crate::judge::{Change, Doubt, Place, Standing, Unaccepted, Why};
use crate::judge::{Form, Frame, Judge};
use crate::{Boundary, Drift, Result, agent};
pub use wording::{Trouble, describe_state, dropped_notice};

/// How far back from the newest record we look for writes that never reached a commit.
const DROPPED_WINDOW: usize = 500;

#[derive(Debug, Default)]
pub struct Status {
    /// On disk, then what only the index has.
    pub changes: Vec<Change>,
    pub unaccepted: Vec<Unaccepted>,
    /// Paths that have gone back to the committed content after a recorded write.
    pub dropped: Vec<RepoPath>,
    pub drift: Vec<Drift>,
    /// What git is in the middle of.
    pub operation: Option<&'static str>,
}

impl Status {
    pub fn is_clean(&self) -> bool {
        self.unaccepted.is_empty() && self.changes.iter().all(|change| change.doubt().is_none())
    }

    pub fn trouble(&self) -> Trouble<'_> {
        Trouble {
            changes: &self.changes,
            unaccepted: &self.unaccepted,
            drift: &self.drift,
            operation: self.operation,
        }
    }
}

impl Boundary {
    pub fn status(&self) -> Result<Status> {
        let mut status = Status { drift: self.drift()?, operation: self.operation(), ..Status::default() };
        if self.is_on() {
            let mut judge = self.judge_now()?;
            status.unaccepted = judge.survey()?;
            let mut frame = judge.worktree_frame()?;
            status.changes = judge.all_changes(&mut frame)?;
            status.dropped = judge.dropped_writes(&mut frame, &status.changes)?;
        }
        Ok(status)
    }

    /// A judge that also knows what the ledger can't say yet: running calls, and a person's edits between turns.
    pub(crate) fn judge_now(&self) -> Result<Judge<'_>> {
        let mut judge = Judge::new(self)?;
        agent::credit_running_calls(self, &mut judge)?;
        agent::credit_person(self, &mut judge)?;
        Ok(judge)
    }

    /// The git command that has stopped half-way, if any.
    pub(crate) fn operation(&self) -> Option<&'static str> {
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply/applying", "am"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        marks.into_iter().find(|(file, _)| self.repo.git_dir.join(file).exists()).map(|(_, command)| command)
    }
}

impl Judge<'_> {
    /// The changes on disk, then those that only the index has.
    pub(crate) fn all_changes(&mut self, frame: &mut Frame) -> Result<Vec<Change>> {
        let mut changes = self.changes_on_disk(frame)?;
        changes.extend(self.changes_in_index(frame, &changes)?);
        Ok(changes)
    }

    /// The paths written since the last commit that are back to what the parent has.
    pub(crate) fn dropped_writes(&mut self, frame: &mut Frame, changes: &[Change]) -> Result<Vec<RepoPath>> {
        let changed: HashSet<_> = changes.iter().map(|change| &change.path).collect();
        let worktree = self.boundary.repo.worktree_name();
        let mut written = BTreeMap::new();
        for record in self.view.backwards().take(DROPPED_WINDOW) {
            match record?.fact {
                Fact::Accepted(_) => break,
                Fact::Step(step)
                    if step.worktree == worktree
                        && step.derived.is_none()
                        && !changed.contains(&step.path) =>
                {
                    written.entry(step.path).or_insert(step.after);
                }
                _ => {}
            }
        }
        let mut dropped = Vec::new();
        for (path, after) in written {
            let (on_disk, parent) = (self.boundary.state_on_disk(&path)?, self.parent_state(frame, &path)?);
            if on_disk != after && self.stored(frame, &path, &on_disk, Form::Raw)? == parent {
                dropped.push(path);
            }
        }
        Ok(dropped)
    }
}
