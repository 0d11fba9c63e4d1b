//! Events that need no decision: they move turns and batches along, and add to the evidence.

use std::io;

use gateguard_event::{Action, Answer, Call, Event, Kind, Outcome};
use gateguard_host::paths;
use gateguard_shell::Analysis;

use crate::Gate;
use crate::evidence::Observed;
use crate::session::{Record, Session, Subject, hash};

/// The agent that the person talks to.
pub const PARENT: u64 = 0;

pub fn agent(event: &Event) -> u64 {
    event.subagent.as_ref().map_or(PARENT, hash)
}

/// The open batch of the event's agent, where the session has batches.
pub fn open_batch(session: &mut Session, event: &Event) -> Option<u64> {
    (event.client.has_batches && session.state.sends_events)
        .then(|| session.state.batch(agent(event), session.now))
}

pub fn listen(gate: &Gate, event: &Event, shell: Option<&Analysis>) -> io::Result<Answer> {
    if !gate.settings.enabled || matches!(event.kind, Kind::Other) {
        return Ok(Answer::default());
    }
    let mut session = Session::open(gate.state, event, gate.root)?;
    let mut answer = Answer::default();
    session.state.sends_events |= !matches!(event.kind, Kind::BeforeCall(_));
    session.state.sends_batch_ends |= matches!(event.kind, Kind::BatchEnd);
    match &event.kind {
        Kind::BeforeCall(call) => before(gate, &mut session, event, call)?,
        Kind::AfterCall(call, outcome) => {
            answer.notes = after(gate, &mut session, event, call, *outcome, shell)?
        }
        Kind::Prompt | Kind::Compaction | Kind::SessionEnd if agent(event) == PARENT => {
            session.state.turn += 1;
            session.state.end_batch(PARENT);
            session.journal.clear()?;
        }
        _ => session.state.end_batch(agent(event)),
    }
    session.save()?;
    Ok(answer)
}

fn before(gate: &Gate, session: &mut Session, event: &Event, call: &Call) -> io::Result<()> {
    open_batch(session, event);
    // No word of its end will come, so this is the only sign of a look.
    let observed = || Observed::of(call, Outcome::Succeeded, None, &event.cwd);
    match (!session.state.sends_events && agent(event) == PARENT).then(observed).flatten() {
        Some(look) => note_look(gate, session, &look),
        None => Ok(()),
    }
}

/// Gives the notes that had to wait for the call's end.
fn after(
    gate: &Gate,
    session: &mut Session,
    event: &Event,
    call: &Call,
    outcome: Outcome,
    shell: Option<&Analysis>,
) -> io::Result<Vec<String>> {
    let batch = open_batch(session, event);
    if agent(event) == PARENT {
        if let Some(observed) = Observed::of(call, outcome, shell, &event.cwd) {
            note_look(gate, session, &observed)?;
            session.journal.append(&Record::Finished(Observed { batch, ..observed }))?;
        } else if let Action::Files(changes) = &call.action
            && gate.settings.read_before_edit
            && outcome == Outcome::Succeeded
        {
            changes.iter().try_for_each(|change| note_seen(session, &change.path))?;
        }
    }
    let key = hash(call.key());
    let reply = if session.state.take_deferred(key) { session.journal.reply_to(key)? } else { None };
    Ok(reply.map(|reply| reply.notes).unwrap_or_default())
}

pub fn note_look(gate: &Gate, session: &mut Session, call: &Observed) -> io::Result<()> {
    if !call.is_a_look() {
        return Ok(());
    }
    session.state.looks += 1;
    let wanted = if gate.settings.read_before_edit { &call.reads[..] } else { &[] };
    wanted.iter().try_for_each(|path| note_seen(session, path))
}

fn note_seen(session: &mut Session, path: &std::path::Path) -> io::Result<()> {
    let real = paths::real(path).unwrap_or_else(|_| path.to_owned());
    session.marks.set(Subject::Seen(&real), [1, 0, 0])
}
