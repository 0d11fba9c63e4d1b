//! Tells the agent of a stray write or an unaccepted commit while it still knows what it just did.

use gateguard_event::Answer;
use gateguard_git::RepoPath;
use gateguard_ledger::{Fact, Key, State};

use super::Witness;
use crate::judge::{GitWords, Judge};
use crate::report::Trouble;
use crate::{Boundary, Result};

pub fn after_call(boundary: &Boundary, git: &[GitWords]) -> Result<Answer> {
    boundary.put_back_shims(false)?;
    if git.iter().any(|git| git.subcommand == "worktree") {
        boundary.in_each_worktree(|boundary| boundary.put_back_shims(false).map(drop))?;
    }
    let scan = boundary.scan()?;
    let mut answer = Answer::default();
    if scan.touched.is_empty() && !scan.refs_moved && git.is_empty() {
        return Ok(answer);
    }
    let mut judge = Judge::new(boundary)?;
    judge.agents_git = git.to_vec();
    let mut unaccepted = Vec::new();
    if scan.refs_moved {
        unaccepted = judge.survey()?;
        answer.warnings.extend(seal(&mut judge));
    }
    let news = unexplained(&mut judge, scan.touched)?;
    let mut changes = Vec::new();
    if !news.is_empty() {
        let mut frame = judge.worktree_frame()?;
        changes = judge
            .changes_among(&mut frame, news.iter().map(|(path, state, _)| (path.clone(), state.clone())))?;
        // A sighting dates a stray, keeps it from being told twice, and shows that a written file was put back.
        let is_stray = |path: &RepoPath| {
            changes
                .binary_search_by(|change| change.path.cmp(path))
                .is_ok_and(|at| changes[at].doubt().is_some())
        };
        let sightings = news.into_iter().filter(|(path, _, was_written)| *was_written || is_stray(path));
        judge.view.record(sightings.map(|(path, state, _)| Fact::Sighted { path, state }).collect())?;
    }
    let trouble =
        Trouble { changes: &changes, unaccepted: &unaccepted, drift: &[], operation: boundary.operation() };
    if !trouble.is_empty() {
        answer.notes.push(format!("GateGuard: as things stand, a commit would be rejected.\n{trouble}"));
    }
    Ok(answer)
}

/// The touched paths whose state isn't the last that the ledger heard of, and whether that was a step.
fn unexplained(judge: &mut Judge, touched: Vec<RepoPath>) -> Result<Vec<(RepoPath, State, bool)>> {
    let touched: Vec<_> = touched.into_iter().map(|path| (path, None)).collect();
    let states = judge.boundary.states_on_disk(&touched)?;
    let mut news = Vec::new();
    for ((path, _), state) in touched.into_iter().zip(states) {
        match judge.view.newest(Key::Path(&path))?.map(|record| record.fact) {
            Some(Fact::Step(step)) if step.after == state && step.sources.is_empty() => {}
            Some(Fact::Sighted { state: seen, .. }) if seen == state => {}
            last => news.push((path, state, matches!(last, Some(Fact::Step(_) | Fact::Sighted { .. })))),
        }
    }
    Ok(news)
}

pub fn at_turn_end(witness: &Witness, again: bool) -> Result<Answer> {
    let Some(boundary) = witness.here()? else { return Ok(Answer::default()) };
    boundary.put_back_shims(false)?;
    let mut judge = Judge::new(&boundary)?;
    let unaccepted = judge.survey()?;
    let mut answer = Answer { warnings: seal(&mut judge).into_iter().collect(), ..Answer::default() };
    if !unaccepted.is_empty() {
        let message = format!("GateGuard: {}", Trouble { unaccepted: &unaccepted, ..Trouble::default() });
        if !again && witness.calls().note_stop() {
            answer.merge(Answer::deny(message));
        } else {
            answer.warnings.push(message);
        }
    }
    Ok(answer)
}

/// Returns a warning if it can't.
fn seal(judge: &mut Judge) -> Option<String> {
    let error = judge.boundary.seal_accepted(&mut judge.view).err()?;
    Some(format!("GateGuard could not seal the accepted commits: {error}"))
}
