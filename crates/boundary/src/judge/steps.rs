//! Which of a path's recorded steps still count. A commit uses up the steps that made it, and all before them.

use std::collections::HashMap;

use bstr::ByteSlice;
use gateguard_git::{Entry, Oid, RepoPath};
use gateguard_ledger::{Committed, Fact, Key, Proof, Record, State, Step};

use super::{Frame, Judge};
use crate::Result;

/// How many commits of other branches we look past before taking the rest as used up.
const MAX_FOREIGN_COMMITS: usize = 32;

/// How far back to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// At most so many steps, and none that any commit has used up. This asks git nothing.
    Newest(usize),
    /// Every step that no ancestor of the frame has used up.
    Unspent,
}

#[derive(Default)]
pub struct History {
    /// Oldest first, with their record numbers.
    pub steps: Vec<(u64, Step)>,
    /// The record number up to which steps were found used up.
    pub spent: u64,
    /// States seen on disk since the path was last committed anywhere, newest first, with the time.
    pub seen: Vec<(State, u64)>,
    /// There were more steps than the reach allowed.
    pub is_cut: bool,
}

impl Judge<'_> {
    pub(super) fn history(&mut self, frame: &Frame, path: &RepoPath, reach: Reach) -> Result<History> {
        let is_protected = self.boundary.is_protected(path);
        let worktree = self.boundary.repo.worktree_name();
        let mut history = History::default();
        let (mut commits, mut is_past_ancestor, mut formatted) = (0, false, HashMap::new());
        for record in self.view.newest_first(Key::Path(path))? {
            let Record { seq, at, fact, .. } = record?;
            history.is_cut = reach == Reach::Newest(history.steps.len());
            if seq <= history.spent || history.is_cut {
                break;
            }
            match fact {
                Fact::Committed(change) => {
                    commits += 1;
                    if reach != Reach::Unspent
                        || commits > MAX_FOREIGN_COMMITS
                        || self.precedes(&change, frame)?
                    {
                        history.spent = history.spent.max(change.spent);
                        is_past_ancestor = true;
                    }
                }
                Fact::Sighted { state, .. } if commits == 0 => history.seen.push((state, at)),
                Fact::Step(step) => {
                    if step.credit.proof == Proof::Replayed && step.derived.is_none() {
                        // It was recorded when it was proved, so it takes its place from the step that it follows.
                        formatted.insert(step.before.clone(), step.after.clone());
                    } else if commits == 0 && step.worktree == worktree {
                        let onwards =
                            std::iter::successors(Some(step.after.clone()), |state| formatted.remove(state));
                        history
                            .seen
                            .extend(onwards.map(|state| (state, at)).collect::<Vec<_>>().into_iter().rev());
                    }
                    let is_stale = step.derived.is_some() && is_past_ancestor;
                    if !is_stale && (!is_protected || may_change_protected(&step)) {
                        history.steps.push((seq, step));
                    }
                }
                _ => {}
            }
        }
        history.steps.reverse();
        Ok(history)
    }

    /// Whether the frame's history has changed the path since `commit` was accepted, which makes that an old version.
    pub(super) fn is_superseded(&mut self, frame: &Frame, path: &RepoPath, commit: &Oid) -> Result<bool> {
        let accepted = self.view.newest(Key::Commit(commit))?.map_or(0, |record| record.seq);
        for record in self.view.newest_first(Key::Path(path))? {
            match record? {
                record if record.seq < accepted => break,
                Record { fact: Fact::Committed(change), .. } if self.precedes(&change, frame)? => {
                    return Ok(true);
                }
                _ => {}
            }
        }
        Ok(false)
    }

    /// Whether the frame's history holds this change: the commit itself, or a rebased or squashed copy.
    fn precedes(&mut self, change: &Committed, frame: &Frame) -> Result<bool> {
        for parent in &frame.parents {
            if self.is_ancestor(&change.commit, &parent.id)? {
                return Ok(true);
            }
        }
        if frame.parents.is_empty() {
            return Ok(false);
        }
        let log =
            ["--literal-pathspecs", "log", "--format=", "--raw", "--no-abbrev", "--no-renames", "-n200"];
        let since = self.boundary.repo.git(log).args(frame.parents.iter().map(|parent| parent.id.as_str()));
        let since =
            since.args(["--not", change.commit.as_str(), "--"]).args([change.path.to_path().as_ref()]);
        // Git has forgotten the commit, so it is far older than anything uncommitted.
        let Some(log) = since.try_text()? else { return Ok(true) };
        let result = |line: &str| match line.as_bytes().fields().collect::<Vec<_>>()[..] {
            [_, mode, _, id, ..] => Some(Entry::parse(mode, id)),
            _ => None,
        };
        Ok(log.lines().filter_map(result).any(|state| state == change.after))
    }

    pub(super) fn is_ancestor(&mut self, older: &Oid, newer: &Oid) -> Result<bool> {
        let pair = (older.clone(), newer.clone());
        if let Some(&known) = self.ancestry.get(&pair) {
            return Ok(known);
        }
        let ask = self.boundary.repo.git(["merge-base", "--is-ancestor", older.as_str(), newer.as_str()]);
        let answer = older == newer || ask.try_text()?.is_some();
        self.ancestry.insert(pair, answer);
        Ok(answer)
    }

    /// Whether the path had this state when a commit, made after record `seq`, replaced or stored it.
    pub(super) fn was_committed_since(&mut self, path: &RepoPath, state: &State, seq: u64) -> Result<bool> {
        for record in self.view.newest_first(Key::Path(path))? {
            match record? {
                record if record.seq < seq => break,
                Record { fact: Fact::Committed(change), .. } if change.before == *state => return Ok(true),
                _ => {}
            }
        }
        Ok(false)
    }
}

fn may_change_protected(step: &Step) -> bool {
    let is_fit = |proof| matches!(proof, Proof::Adopted | Proof::Baseline | Proof::Merged);
    match &step.derived {
        Some(provenance) => provenance.credits.iter().all(|credit| is_fit(credit.proof)),
        None => is_fit(step.credit.proof),
    }
}
