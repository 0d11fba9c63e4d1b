//! Uncommitted work that git carried to a new base: a stash that was popped, an autostash, `checkout --merge`.
//!
//! By the time anyone asks, the stash is gone. But what it held is in the ledger, and where it stood is in the reflog.

use std::collections::HashSet;

use gateguard_git::{Entry, Oid, RepoPath, nul_separated};
use gateguard_ledger::{Fact, Key, Proof, State};

use super::chain::{Chain, Gap, Why};
use super::{Form, Frame, Judge, conflict};
use crate::{Result, credit};

/// How many times in a row work can move to a new base with no check in between.
const MAX_MOVES: usize = 3;
const MAX_RECORDS: usize = 256;
const MAX_ABANDONED: usize = 4;
const MAX_BASES: usize = 6;

impl Judge<'_> {
    pub(super) fn bridge_by_carrying(
        &mut self,
        frame: &mut Frame,
        chain: &mut Chain,
        gap: Gap,
    ) -> Result<bool> {
        let Gap { path, stored, .. } = gap;
        let (Some(ours), Some(wanted)) = (self.parent_state(frame, path)?, stored) else { return Ok(false) };
        if frame.depth >= MAX_MOVES {
            return Ok(false);
        }
        for old_path in self.earlier_names(frame, path)? {
            let abandoned = self.uncommitted_ends(&old_path)?;
            let bases = if abandoned.is_empty() { Vec::new() } else { self.earlier_bases(&old_path)? };
            for work in &abandoned {
                for (commit, base) in bases.iter().filter(|(_, base)| *base != ours || !chain.has(work)) {
                    let Some(mut old_frame) = self.frame_on(commit)? else { continue };
                    old_frame.depth = frame.depth + 1;
                    let texts = [
                        self.bytes(path, base)?,
                        self.bytes(path, &ours)?,
                        self.stored_bytes(&mut old_frame, &old_path, work)?,
                        self.stored_bytes(frame, path, gap.found)?,
                    ];
                    let [Some(base_text), Some(our_text), Some(their_text), Some(found)] = texts else {
                        continue;
                    };
                    let their_mode = work.as_ref().map_or(base.mode, |entry| entry.mode);
                    let merged = if base.id == ours.id {
                        Some(their_text)
                    } else {
                        self.workbench()?.merge_texts(&base_text, &our_text, &their_text)?
                    };
                    if wanted.mode == (if their_mode == base.mode { ours.mode } else { their_mode })
                        && merged.is_some_and(|merged| conflict::is_relabelled(&merged, &found, ""))
                        && let Some(mut why) = self.why(&mut old_frame, &old_path, work, Form::Raw)?
                    {
                        why.provenance.credits.insert(credit::built_in(Proof::Merged));
                        let last = Some(credit::built_in(Proof::Merged));
                        chain.grant(
                            gap.found.clone(),
                            None,
                            Why { last, steps: why.steps, ..Why::from(why.provenance) },
                        );
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// The states, newest first, at which runs of steps ended without being committed.
    fn uncommitted_ends(&mut self, path: &RepoPath) -> Result<Vec<State>> {
        let (mut ends, mut committed, mut continued) = (Vec::new(), HashSet::new(), None);
        for record in self.view.newest_first(Key::Path(path))?.take(MAX_RECORDS) {
            let record = record?;
            match record.fact {
                Fact::Committed(change) => committed.extend(change.steps),
                Fact::Step(step) => {
                    let is_end = continued.replace(step.before).as_ref() != Some(&step.after);
                    if is_end
                        && step.after.is_some()
                        && !committed.contains(&record.seq)
                        && !ends.contains(&step.after)
                    {
                        ends.push(step.after);
                    }
                }
                _ => {}
            }
        }
        ends.truncate(MAX_ABANDONED);
        Ok(ends)
    }

    /// The different states that the path has had in `HEAD`, newest first, each with the oldest commit of its run.
    fn earlier_bases(&mut self, path: &RepoPath) -> Result<Vec<(Oid, Entry)>> {
        let mut bases: Vec<(Oid, Entry)> = Vec::new();
        for (id, _) in self.reflog()?.to_vec() {
            let Some(commit) = self.commit(id.as_str())? else { continue };
            let Some(entry) = self.entry(Some(&commit.tree), path)? else { continue };
            match bases.iter().position(|(_, known)| *known == entry) {
                Some(known) if self.is_accepted(&id)? => bases[known].0 = id,
                Some(_) => {}
                None if bases.len() == MAX_BASES => break,
                None => bases.push((id, entry)),
            }
        }
        Ok(bases)
    }

    /// The path, and the name it had if git renamed it while `HEAD` last moved.
    fn earlier_names(&mut self, frame: &mut Frame, path: &RepoPath) -> Result<Vec<RepoPath>> {
        if frame.renames.is_none() {
            let mut renames = Vec::new();
            let oldest = self.reflog()?.iter().take(MAX_BASES * 4).next_back().map(|(id, _)| id.clone());
            if let (Some(oldest), Some(parent)) = (oldest, frame.parents.first()) {
                let diff = [
                    "diff-tree",
                    "-r",
                    "-z",
                    "-M",
                    "--name-status",
                    "--diff-filter=R",
                    oldest.as_str(),
                    parent.id.as_str(),
                ];
                let listing = self.boundary.repo.git(diff).output()?.stdout;
                let fields: Vec<_> = nul_separated(&listing).collect();
                renames
                    .extend(fields.chunks_exact(3).map(|row| (RepoPath::new(row[2]), RepoPath::new(row[1]))));
            }
            frame.renames = Some(renames.into_iter().collect());
        }
        let old_name = frame.renames.as_ref().and_then(|renames| renames.get(path));
        Ok([path].into_iter().chain(old_name).cloned().collect())
    }
}
