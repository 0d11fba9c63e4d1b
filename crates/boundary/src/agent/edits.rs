//! A file tool's call: the file as it was when the call passed the gate, and what replaying the call makes of that.

use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use gateguard_event::{Answer, Call, FileChange, FileOp, Outcome};
use gateguard_git::{Mode, Oid, RepoPath};
use gateguard_host::{files, paths};
use gateguard_ledger::{self as ledger, Proof, State, Step};
use serde::{Deserialize, Serialize};

use super::Witness;
use super::calls::Pending;
use crate::disk::Capture;
use crate::judge::Judge;
use crate::report::Trouble;
use crate::{Boundary, Result, credit};

/// Given a change, the bytes it started from and the bytes on disk: what the call produced.
pub type Replay<'a> = &'a dyn Fn(&FileChange, Option<&[u8]>, Option<&[u8]>) -> Option<Replayed>;

pub struct Replayed {
    /// Set if the client started from other bytes than it was given.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct PendingEdit {
    call: ledger::Call,
    /// One for each change of the call; `None` where no boundary guards the file.
    starts: Vec<Option<Start>>,
}

/// The file that a change starts from: for a move, its source.
#[derive(Serialize, Deserialize)]
struct Start {
    state: State,
    /// No step has led to or from this content before.
    is_unfamiliar: bool,
}

impl Pending for PendingEdit {
    const EXTENSION: &str = "edit";
}

pub fn before(witness: &Witness, call: &Call, changes: &[FileChange], record: ledger::Call) -> Result<()> {
    let start = |change: &FileChange| {
        let Some((boundary, path)) = locate(witness, source(change), &change.op)? else { return Ok(None) };
        let capture = boundary.capture(&path)?;
        let is_unfamiliar = boundary.keep(&capture)?;
        // A subagent's new worktree may see nothing of us but its edits.
        if is_unfamiliar && boundary.repo.is_linked_worktree() {
            boundary.put_back_shims(false)?;
        }
        Ok(Some(Start { is_unfamiliar, state: capture.state }))
    };
    let starts = changes.iter().map(start).collect::<Result<Vec<_>>>()?;
    if starts.iter().all(Option::is_none) {
        return Ok(());
    }
    witness.calls().open(call, &PendingEdit { call: record, starts })
}

pub fn after(
    witness: &Witness,
    call: &Call,
    changes: &[FileChange],
    outcome: Outcome,
    replay: Replay,
) -> Result<Answer> {
    let mut answer = Answer::default();
    let Some(pending) = witness.calls().close::<PendingEdit>(call).filter(|_| outcome == Outcome::Succeeded)
    else {
        return Ok(answer);
    };
    for (change, start) in changes.iter().zip(pending.starts) {
        let (Some(start), Some((boundary, path))) = (start, locate(witness, &change.path, &change.op)?)
        else {
            continue;
        };
        let on_disk = boundary.capture(&path)?;
        let moved_from = Some(source(change)).filter(|source| *source != change.path);
        let source = moved_from
            .map(|source| locate(witness, source, &change.op))
            .transpose()?
            .flatten()
            .map(|(_, source)| source);
        let Some(step) = step(&boundary, path.clone(), source, &start, change, &on_disk, replay)? else {
            continue;
        };
        let is_doubtful = step.after != on_disk.state
            || boundary.is_protected(&path)
            || (!step.whole
                && start.is_unfamiliar
                && start.state.as_ref().is_some_and(|entry| !is_in_index(&boundary, &entry.id)));
        boundary.store.ledger.append(boundary.facts([Step { call: Some(pending.call.clone()), ..step }]))?;
        if is_doubtful {
            answer.notes.extend(warning(&boundary, path, on_disk.state)?);
        }
    }
    Ok(answer)
}

fn step(
    boundary: &Boundary,
    path: RepoPath,
    source: Option<RepoPath>,
    start: &Start,
    change: &FileChange,
    on_disk: &Capture,
    replay: Replay,
) -> Result<Option<Step>> {
    let credit = credit::built_in(Proof::Predicted);
    if matches!(change.op, FileOp::Delete) {
        return Ok(Some(Step { whole: true, ..Step::new(path, start.state.clone(), None, credit) }));
    }
    let started_from = start.state.as_ref().and_then(|entry| boundary.store.kept.get(&entry.id));
    let Some(replayed) = replay(change, started_from.as_deref(), on_disk.bytes.as_deref()) else {
        return Ok(None);
    };
    // File tools keep a file's mode, and give a new file none; so does a move, which writes a new file.
    let mode =
        start.state.as_ref().map(|entry| entry.mode).filter(|mode| mode.is_regular()).unwrap_or(Mode::File);
    let new_mode = if source.is_some() && on_disk.state.as_ref().is_some_and(|entry| entry.mode == Mode::File)
    {
        Mode::File
    } else {
        mode
    };
    let keep = |mode: Mode, bytes: Vec<u8>| -> Result<State> {
        let is_on_disk = on_disk.bytes.as_ref() == Some(&bytes)
            && on_disk.state.as_ref().is_some_and(|entry| entry.mode == mode);
        let capture = Capture {
            state: if is_on_disk { on_disk.state.clone() } else { boundary.state_of(mode, &bytes) },
            bytes: Some(bytes),
        };
        boundary.keep(&capture).map(|_| capture.state)
    };
    let before = replayed.before.map_or(Ok(start.state.clone()), |bytes| keep(mode, bytes))?;
    let after = keep(new_mode, replayed.after)?;
    Ok(Some(match source {
        Some(source) => {
            Step { whole: true, sources: vec![(source, before)], ..Step::new(path, None, after, credit) }
        }
        None => {
            Step { whole: matches!(change.op, FileOp::Write(_)), ..Step::new(path, before, after, credit) }
        }
    }))
}

fn source(change: &FileChange) -> &Path {
    if let FileOp::Move { from, .. } = &change.op { from } else { &change.path }
}

/// A write goes through a symlink; a deletion takes the link itself.
fn locate(witness: &Witness, path: &Path, op: &FileOp) -> Result<Option<(Rc<Boundary>, RepoPath)>> {
    let real = if matches!(op, FileOp::Delete) { paths::real_parent(path) } else { paths::real(path) };
    real.map_or(Ok(None), |real| witness.locate(&real))
}

/// Whether git has these very bytes staged or committed, judged without a process: in every index format a blob's id
/// stands as it is. It only decides whether a warning is worth looking into.
fn is_in_index(boundary: &Boundary, id: &Oid) -> bool {
    let Ok((mut index, _)) = files::open_regular(&boundary.repo.git_dir.join("index")) else { return false };
    let wanted = hex::decode(id.as_str()).unwrap_or_default();
    let (mut window, finder) = (vec![0; 1 << 15], memchr::memmem::Finder::new(&wanted));
    while let Ok(read @ 1..) = index.read(&mut window[wanted.len()..]) {
        if finder.find(&window[..wanted.len() + read]).is_some() {
            return true;
        }
        window.copy_within(read..wanted.len() + read, 0);
    }
    false
}

fn warning(boundary: &Boundary, path: RepoPath, state: State) -> Result<Option<String>> {
    let mut judge = Judge::new(boundary)?;
    let mut frame = judge.worktree_frame()?;
    let changes = judge.changes_among(&mut frame, [(path, state)])?;
    let trouble = Trouble { changes: &changes, ..Trouble::default() };
    Ok((!trouble.is_empty()).then(|| format!("GateGuard recorded this write, but the file is ungoverned and can't be committed as it is.\n{trouble}")))
}
