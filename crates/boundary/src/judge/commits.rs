//! Judges one commit, and records it once it is accepted.

use std::collections::HashMap;

use gateguard_git::Commit;
use gateguard_ledger::{Acceptance, Accepted, Committed, Fact, Proof};

use super::{Change, Frame, Judge, Place, Why, derived_step};
use crate::{Result, credit};

/// How many paths a rejection's record names.
const MAX_RECORDED_PATHS: usize = 100;

impl Judge<'_> {
    /// The frame of a commit that is about to land in this worktree, perhaps in place of another.
    pub fn landing_frame(
        &mut self,
        commit: &Commit,
        replaced: Option<Commit>,
        is_tainted: bool,
    ) -> Result<Frame> {
        let replaced = match replaced {
            Some(commit) if self.is_accepted(&commit.id)? => Some(commit),
            _ => None,
        };
        Ok(Frame { replaced, is_current: true, is_tainted, ..self.late_frame(commit)? })
    }

    pub fn late_frame(&mut self, commit: &Commit) -> Result<Frame> {
        let parents =
            commit.parents.iter().map(|parent| self.existing_commit(parent)).collect::<Result<_>>()?;
        Ok(Frame { parents, commit: Some(commit.clone()), ..Frame::default() })
    }

    /// The commit's tree against its first parent's.
    pub fn changes_in_commit(&mut self, frame: &mut Frame) -> Result<Vec<Change>> {
        let new = frame.commit.as_ref().map(|commit| commit.tree.clone());
        let differences = self.trees()?.changes(frame.tree(), new.as_ref())?;
        differences.into_iter().map(|(path, found)| self.change(frame, path, found, Place::Commit)).collect()
    }

    /// Records the commit with the steps that explain it. `changes` are the commit's, and any on disk.
    pub fn accept(&mut self, commit: &Commit, changes: &[Change], how: Acceptance) -> Result<()> {
        let (in_commit, on_disk): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.place == Place::Commit);
        let committed: Vec<_> = in_commit.iter().map(|change| committed(commit, change, how)).collect();
        let unsealed = committed.iter().any(|change| change.provenance.unsealed);
        let accepted = Accepted {
            commit: commit.id.clone(),
            how,
            policy: self.boundary.approved.policy_digest.clone(),
            unsealed,
        };

        // What stays uncommitted must stay governed on top of the new commit.
        let new_states: HashMap<_, _> =
            in_commit.iter().map(|change| (&change.path, &change.found)).collect();
        let remainders = in_commit.iter().filter_map(|change| {
            let why = change.standing.why()?;
            derived_step(&change.path, change.found.clone(), why.part_of.clone()?, why)
        });
        let leftovers = on_disk.iter().filter_map(|change| {
            let new_state = new_states.get(&change.path).copied();
            let why = change.standing.why().filter(|why| why.is_fleeting || new_state.is_some())?;
            // A file that still has the old parent's content was left out of the commit, not changed.
            let why = if why.last.is_some() { why } else { &Why::from(credit::alone(Proof::Merged)) };
            derived_step(&change.path, new_state.unwrap_or(&change.before).clone(), change.found.clone(), why)
        });
        let carried = self.boundary.facts(remainders.chain(leftovers));
        let facts =
            committed.into_iter().map(Fact::Committed).chain(carried).chain([Fact::Accepted(accepted)]);
        Ok(self.view.record(facts.collect())?)
    }

    pub fn reject(&mut self, commit: &Commit, changes: &[Change], landed: bool) -> Result<()> {
        let strays = changes.iter().filter(|change| change.doubt().is_some());
        let paths = strays.take(MAX_RECORDED_PATHS).map(|change| change.path.clone()).collect();
        Ok(self.view.record(vec![Fact::Rejected { commit: commit.id.clone(), landed, paths }])?)
    }
}

fn committed(commit: &Commit, change: &Change, how: Acceptance) -> Committed {
    let mut why = change.standing.why().cloned().unwrap_or_default();
    if how == Acceptance::Adopted && (change.doubt().is_some() || why.provenance.unsealed) {
        why.provenance = credit::alone(Proof::Adopted);
    }
    Committed {
        commit: commit.id.clone(),
        path: change.path.clone(),
        before: change.before.clone(),
        after: change.found.clone(),
        provenance: why.provenance,
        steps: why.steps,
        spent: why.spent,
    }
}
