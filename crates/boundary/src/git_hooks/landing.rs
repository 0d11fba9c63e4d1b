//! The `reference-transaction` hook: stops a new commit before a branch moves to it.
//!
//! Only a commit that is being made right now can be stopped cleanly. By the time a fast-forward or a reset moves
//! its ref the files have changed, so those commits are judged once they have landed.

use gateguard_config::{Mode, Scope};
use gateguard_git::{Commit, Objects, Oid, Repo};
use gateguard_ledger::Acceptance;

use super::Reply;
use crate::judge::{Change, Judge, Known, fetch_head};
use crate::repair::Person;
use crate::report::{Trouble, dropped_notice};
use crate::{Boundary, Result};

struct Update<'a> {
    name: &'a str,
    new: Oid,
    /// `HEAD` moves too, so the files on disk are about this commit.
    is_checked_out: bool,
}

struct Landing {
    commit: Commit,
    replaced: Option<Commit>,
    is_checked_out: bool,
}

/// One for each commit that a branch or `HEAD` is moving to, under the branch's name if it has one.
fn updates(lines: &str) -> Vec<Update<'_>> {
    let mut updates: Vec<Update> = Vec::new();
    for line in lines.lines() {
        let [old, new, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
        let Some(new) =
            Oid::parse(new).filter(|_| old != new && (name == "HEAD" || name.starts_with("refs/heads/")))
        else {
            continue;
        };
        match updates.iter_mut().find(|update| update.new == new && (update.name == "HEAD" || name == "HEAD"))
        {
            Some(same) => {
                *same =
                    Update { name: if name == "HEAD" { same.name } else { name }, new, is_checked_out: true }
            }
            None => updates.push(Update { name, new, is_checked_out: name == "HEAD" }),
        }
    }
    updates
}

pub fn check(
    repo: &Repo,
    boundary: Result<Option<Boundary>>,
    lines: &str,
    person: &mut dyn FnMut() -> Option<Box<dyn Person>>,
) -> Result<Reply> {
    let mut reply = Reply::default();
    let updates = updates(lines);
    let boundary = match boundary {
        Ok(Some(boundary)) => boundary,
        Ok(None) => return Ok(reply),
        // A broken ledger stops new commits, and nothing else that git does.
        Err(error) => {
            let mut objects = Objects::start(repo.git([""; 0]))?;
            for update in &updates {
                if landing(update, &mut |revision| Ok(objects.commit(revision)?))?.is_some()
                    && !exists_already(repo, &update.new)?
                {
                    return Err(error);
                }
            }
            return Ok(reply);
        }
    };
    let mut judge = Judge::new(&boundary)?;
    for update in &updates {
        if matches!(judge.known(&update.new)?, Known::Accepted(_)) {
            continue;
        }
        let Some(landing) = landing(update, &mut |revision| judge.commit(revision))? else { continue };
        // Asking costs as much as judging a pick, so in a rebase it waits until something is wrong.
        let is_replay = update.name == "HEAD" && matches!(boundary.operation(), Some("rebase"));
        if is_replay || !exists_already(repo, &update.new)? {
            crate::agent::credit_running_calls(&boundary, &mut judge)?;
            crate::agent::credit_person(&boundary, &mut judge)?;
            judge_landing(&mut judge, &landing, is_replay, person, &mut reply)?;
        }
    }
    Ok(reply)
}

/// Judges late whatever has landed unchecked, and seals what is accepted.
pub fn follow(boundary: &Boundary, lines: &str) -> Reply {
    let mut reply = Reply::default();
    let is_pick = |update: &Update| update.name == "HEAD" && boundary.operation() == Some("rebase");
    let tips: Vec<_> =
        updates(lines).into_iter().filter(|update| !is_pick(update)).map(|update| update.new).collect();
    if tips.is_empty() {
        return reply;
    }
    let mut settle = || {
        let mut judge = Judge::new(boundary)?;
        let unaccepted = judge.unaccepted(&tips)?;
        if !unaccepted.is_empty() {
            reply
                .messages
                .push(format!("GateGuard: {}", Trouble { unaccepted: &unaccepted, ..Trouble::default() }));
        }
        boundary.seal_accepted(&mut judge.view)
    };
    let settled = settle();
    reply.warn_of("seal this commit", settled);
    reply
}

/// The update as a new commit, if it is a child or an amendment of what the ref holds.
fn landing(update: &Update, read: &mut dyn FnMut(&str) -> Result<Option<Commit>>) -> Result<Option<Landing>> {
    let Some(commit) = read(update.new.as_str())? else { return Ok(None) };
    let replaced = match read(update.name)? {
        None if commit.parents.is_empty() => None,
        Some(old) if commit.parents.contains(&old.id) => None,
        Some(old) if old.id != commit.id && old.parents == commit.parents => Some(old),
        _ => return Ok(None),
    };
    Ok(Some(Landing { commit, replaced, is_checked_out: update.is_checked_out }))
}

fn exists_already(repo: &Repo, commit: &Oid) -> Result<bool> {
    let reaching =
        repo.git(["for-each-ref", "--count=1", "--format=%(objectname)", "--contains", commit.as_str()]);
    Ok(fetch_head(repo).contains(commit) || !reaching.ids()?.is_empty())
}

fn judge_landing(
    judge: &mut Judge,
    landing: &Landing,
    is_replay: bool,
    person: &mut dyn FnMut() -> Option<Box<dyn Person>>,
    reply: &mut Reply,
) -> Result<()> {
    let (boundary, commit) = (judge.boundary, &landing.commit);
    let mut unaccepted = judge.unaccepted(&commit.parents)?;
    let mut frame = judge.landing_frame(commit, landing.replaced.clone(), !unaccepted.is_empty())?;
    let mut changes = judge.changes_in_commit(&mut frame)?;
    if landing.is_checked_out && !is_replay {
        if boundary.policy().scope == Scope::Worktree {
            changes.extend(judge.changes_on_disk(&mut frame)?);
        }
        let dropped = judge.dropped_writes(&mut frame, &changes)?;
        reply
            .messages
            .extend((!dropped.is_empty()).then(|| format!("GateGuard: {}", dropped_notice(&dropped))));
    }
    let strays: Vec<Change> = changes.iter().filter(|change| change.doubt().is_some()).cloned().collect();
    if strays.is_empty() && unaccepted.is_empty() {
        return judge.accept(commit, &changes, Acceptance::Checked);
    }
    if is_replay && exists_already(&boundary.repo, &commit.id)? {
        return Ok(());
    }

    let is_enforced = boundary.policy().mode == Mode::Enforce;
    let drift = boundary.drift()?;
    let mut trouble =
        Trouble { changes: &strays, drift: &drift, operation: boundary.operation(), ..Trouble::default() };
    if is_enforced
        && unaccepted.is_empty()
        && let Some(mut person) = person()
    {
        person.tell(&format!("GateGuard: {}", trouble.listing()));
        if boundary.offer_adoption(judge, &strays, &mut *person)? {
            return accept_adopted(boundary, landing, is_replay, reply);
        }
    }
    if unaccepted.is_empty() {
        // Where git is replaying an unaccepted commit, that is the cause.
        let replayed = judge.replayed_commits(&frame)?;
        unaccepted = judge.unaccepted(&replayed)?;
    }
    trouble.unaccepted = &unaccepted;
    if !is_enforced {
        reply.refuse(boundary, "commit", trouble);
        return judge.accept(commit, &changes, Acceptance::Waived);
    }
    let resume = match trouble.operation {
        Some(command) => format!("Then stage your changes and go on with `git {command} --continue`."),
        None => {
            format!("Your commit message is kept: commit again with `-C {}` to use it.", commit.id.short())
        }
    };
    reply.refuse(boundary, "commit", format_args!("{trouble}\n{resume}"));
    judge.reject(commit, &changes, false)
}

/// Judges afresh, since the adoption may have put another policy in force.
fn accept_adopted(before: &Boundary, landing: &Landing, is_replay: bool, reply: &mut Reply) -> Result<()> {
    let Some(boundary) = Boundary::open(&before.repo, &before.around)? else { return Ok(()) };
    judge_landing(&mut Judge::new(&boundary)?, landing, is_replay, &mut || None, reply)
}
