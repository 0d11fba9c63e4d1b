//! What follows an acceptance: the commit gets its seal, and the content that git now holds is let go.

use std::collections::HashSet;

use gateguard_git::{Oid, RepoPath};
use gateguard_ledger::{Acceptance, Committed, Fact, Key, Record, View};
use gateguard_seal::{Attested, Key as SigningKey, Statement};

use crate::{Boundary, Result};

impl Boundary {
    /// Seals every commit that was accepted since the last time.
    pub(crate) fn seal_accepted(&self, view: &mut View) -> Result<()> {
        // What couldn't be recorded must not be signed; a hook outside the sandbox will do both.
        if view.has_unsaved() {
            return Ok(());
        }
        let (mut due, mut sealed_through) = (Vec::new(), 0);
        for record in view.newest_first(Key::Acceptances)? {
            match record? {
                record if record.seq <= sealed_through => break,
                Record { fact: Fact::Sealed { through }, .. } => sealed_through = sealed_through.max(through),
                Record { fact: Fact::Accepted(accepted), seq, .. } => due.push((seq, accepted)),
                _ => {}
            }
        }
        let Some(&(through, _)) = due.first() else { return Ok(()) };
        let (mut statements, mut changed) = (Vec::new(), Vec::new());
        for (_, accepted) in due.into_iter().rev() {
            let changes = changes_of(view, &accepted.commit)?;
            if accepted.how != Acceptance::Waived {
                statements.push(Statement {
                    commit: accepted.commit,
                    policy: accepted.policy,
                    ledger_head: view.head().to_owned(),
                    changes: changes.iter().flat_map(attested).collect(),
                    replay_of_unsealed: accepted.unsealed,
                });
            }
            changed.extend(changes);
        }
        let key = SigningKey::ensure(&self.around.state)?;
        gateguard_seal::seal(&self.repo, &self.store.id, &key, &statements)?;
        view.record(vec![Fact::Sealed { through }])?;
        changed.iter().try_for_each(|change| self.release_content(view, change))
    }

    pub(crate) fn push_seals(&self, remote: &str) -> Result<()> {
        Ok(gateguard_seal::push(&self.repo, &self.store.id, remote)?)
    }

    /// Whether every commit has a seal by this machine or by one of the policy's signers.
    pub(crate) fn have_seals(&self, commits: &[Oid]) -> bool {
        let ours = SigningKey::load(&self.around.state).ok().flatten().map(|key| key.public().to_owned());
        let signers: Vec<_> = self.policy().signers.iter().cloned().chain(ours).collect();
        gateguard_seal::is_sealed(&self.repo, commits, &signers).is_ok_and(|sealed| !sealed.contains(&false))
    }

    /// Lets go of the content of the steps that explain a change, unless a later step still needs it.
    fn release_content(&self, view: &mut View, change: &Committed) -> Result<()> {
        let Some(&oldest) = change.steps.iter().min() else { return Ok(()) };
        let worktree = self.repo.worktree_name();
        let (mut used, mut needed) = (HashSet::new(), HashSet::new());
        for record in view.newest_first(Key::Path(&change.path))? {
            let record = record?;
            match record.fact {
                Fact::Committed(_) if record.seq < oldest => break,
                Fact::Step(step) => {
                    let is_used = change.steps.contains(&record.seq)
                        || (record.seq < change.spent && step.worktree == worktree);
                    let ids = [step.before, step.after].into_iter().flatten().map(|entry| entry.id);
                    if is_used { &mut used } else { &mut needed }.extend(ids);
                }
                _ => {}
            }
        }
        used.difference(&needed).for_each(|id| self.store.kept.release(id));
        Ok(())
    }
}

/// The changes of a commit as it was last accepted, by path.
pub fn changes_of(view: &mut View, commit: &Oid) -> Result<Vec<Committed>> {
    let mut paths: HashSet<RepoPath> = HashSet::new();
    let mut changes = Vec::new();
    for record in view.newest_first(Key::ChangesOf(commit))? {
        if let Fact::Committed(change) = record?.fact
            && paths.insert(change.path.clone())
        {
            changes.push(change);
        }
    }
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(changes)
}

fn attested(change: &Committed) -> impl Iterator<Item = Attested> {
    change.provenance.credits.iter().map(|credit| Attested {
        path: change.path.clone(),
        producer: credit.producer.clone(),
        proof: credit.proof.name().to_owned(),
    })
}
