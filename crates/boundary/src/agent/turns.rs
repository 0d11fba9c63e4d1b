//! `people: between-turns`: what changed while no agent's turn was open is taken for a person's work.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use gateguard_config::People;
use gateguard_git::RepoPath;
use gateguard_host::files;
use gateguard_ledger::{Proof, State, Step};

use super::Witness;
use crate::error::At;
use crate::judge::{Change, Judge};
use crate::{Boundary, Result, credit, digest};

/// A turn that has been silent this long belonged to a client that died.
const LONGEST_SILENCE: Duration = Duration::from_secs(8 * 60 * 60);
const STRAYS: &str = "strays";

/// What was ungoverned when the last turn ended.
type Strays = BTreeMap<RepoPath, State>;

pub fn open(witness: &Witness) -> Result<()> {
    let Some(boundary) = witness.here()?.filter(|boundary| boundary.trusts_rests()) else { return Ok(()) };
    if !boundary.has_open_turn()? {
        boundary.in_each_worktree(|boundary| credit_changes(boundary, &mut Judge::new(boundary)?))?;
    }
    let mark = mark(&boundary, witness);
    files::in_private_dir(&mark, || fs::File::create(&mark)).map(drop).at(&mark)
}

pub fn close(witness: &Witness) -> Result<()> {
    let Some(boundary) = witness.here()?.filter(|boundary| boundary.trusts_rests()) else { return Ok(()) };
    let mark = mark(&boundary, witness);
    if mark.exists() {
        boundary.in_each_worktree(note_strays_at_rest)?;
        files::optional(fs::remove_file(&mark)).at(&mark)?;
    }
    Ok(())
}

/// Records a person's changes so far, for a check that runs between turns.
pub fn credit_person(boundary: &Boundary, judge: &mut Judge) -> Result<()> {
    if boundary.trusts_rests() && !(boundary.around.under_agent)() && !boundary.has_open_turn()? {
        credit_changes(boundary, judge)?;
    }
    Ok(())
}

/// Notes what is ungoverned now, so that it isn't later taken for a person's.
pub fn note_strays_at_rest(boundary: &Boundary) -> Result<()> {
    if !boundary.trusts_rests() {
        return Ok(());
    }
    let strays: Strays =
        strays(&mut Judge::new(boundary)?)?.into_iter().map(|change| (change.path, change.found)).collect();
    let file = boundary.worktree_file(STRAYS);
    files::write_private(&file, &serde_json::to_vec(&strays).unwrap_or_default()).at(&file)
}

fn credit_changes(boundary: &Boundary, judge: &mut Judge) -> Result<()> {
    let file = boundary.worktree_file(STRAYS);
    let left: Strays = match files::optional(fs::read(&file)).at(&file)? {
        Some(json) => serde_json::from_slice(&json).map_err(std::io::Error::from).at(&file)?,
        None => Strays::new(),
    };
    // Content that an agent left behind stays its own under any name.
    let is_left = |state: &State| state.is_some() && left.values().any(|stray| stray == state);
    let mut steps = Vec::new();
    for change in strays(judge)? {
        let Some(doubt) = change.doubt().filter(|doubt| !doubt.is_protected && !is_left(&change.found))
        else {
            continue;
        };
        let before = left.get(&change.path).unwrap_or(&doubt.expected).clone();
        if before != change.found && boundary.keep_state(&change.path)? == change.found {
            steps.push(Step::new(change.path, before, change.found, credit::built_in(Proof::BetweenTurns)));
        }
    }
    judge.record(steps)
}

fn strays(judge: &mut Judge) -> Result<Vec<Change>> {
    let mut frame = judge.worktree_frame()?;
    Ok(judge.changes_on_disk(&mut frame)?.into_iter().filter(|change| change.doubt().is_some()).collect())
}

fn mark(boundary: &Boundary, witness: &Witness) -> PathBuf {
    boundary.store.dir.join("turns").join(digest(witness.event.session_id.as_deref().unwrap_or_default()))
}

impl Boundary {
    fn trusts_rests(&self) -> bool {
        self.policy().people == People::BetweenTurns
    }

    fn has_open_turn(&self) -> Result<bool> {
        let dir = self.store.dir.join("turns");
        let silences: Vec<_> = fs::read_dir(&dir)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.metadata().ok()?.modified().ok()?.elapsed().ok())
            .collect();
        let is_open = silences.iter().any(|silence| silence.is_none_or(|silence| silence <= LONGEST_SILENCE));
        if !is_open && !silences.is_empty() {
            self.in_each_worktree(note_strays_at_rest)?;
            files::Retention::of_age(LONGEST_SILENCE).enforce(&dir);
        }
        Ok(is_open)
    }
}
