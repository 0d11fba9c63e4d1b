//! The file gate's rules, in their order, for one target.

use std::io;
use std::path::Path;

use crate::change::Change;
use crate::credit::{Credit, Miss, Quarry};
use crate::globs::is_exempt;
use crate::hearing::{Hearing, Turn};
use crate::listen::PARENT;
use crate::project::Project;
use crate::session::Subject;
use crate::target::{Op, Risk, Target};
use crate::{Decision, metrics};

/// How long siblings pass where nothing says when the turn ends.
const SIBLING_WINDOW_MS: u64 = 120_000;
/// How often a retry is denied again for want of a search or a read. The agent's way of looking may be one that
/// we can't see, so neither demand is made for ever.
const MAX_INSISTENCE: u64 = 2;

/// What the rules make of one target.
pub struct Finding<'a> {
    pub target: &'a Target<'a>,
    pub decision: Decision,
    pub reason: &'static str,
    pub change: Change,
    /// The search that earned credit, or came closest.
    pub search: Option<String>,
    pub miss: Option<Miss>,
    /// The agent is to read the file first.
    pub unread: bool,
}

/// What a session remembers of a file.
#[derive(Clone, Copy, Default)]
struct Memory {
    checked: bool,
    /// How many more times a retry may be turned away for want of a look.
    insistence: u64,
    unread_denials: u64,
    denied_in_batch: u64,
    /// The latest look when it was denied.
    look: u64,
}

impl Memory {
    fn load(hearing: &mut Hearing, agent: u64, path: &Path) -> io::Result<Self> {
        let [small, denied_in_batch, look] = hearing.session.marks.get(Subject::File { agent, path })?;
        let [checked, insistence, unread_denials, ..] = small.to_le_bytes().map(u64::from);
        Ok(Self { checked: checked != 0, insistence, unread_denials, denied_in_batch, look })
    }

    fn store(self, hearing: &mut Hearing, path: &Path) -> io::Result<()> {
        let small = u64::from(self.checked) | self.insistence << 8 | self.unread_denials << 16;
        let subject = Subject::File { agent: hearing.agent, path };
        hearing.session.marks.set(subject, [small, self.denied_in_batch, self.look])
    }
}

impl<'a> Finding<'a> {
    fn new(target: &'a Target, decision: Decision, reason: &'static str) -> Self {
        Self { target, decision, reason, change: Change::default(), search: None, miss: None, unread: false }
    }

    pub fn is_first_touch(&self) -> bool {
        self.decision == Decision::Deny && metrics::is_first_touch(self.reason)
    }
}

/// Changes nothing: whether the call as a whole passes is not yet known.
pub fn examine<'a>(hearing: &mut Hearing, target: &'a Target) -> io::Result<Finding<'a>> {
    let settings = hearing.gate.settings;
    if is_exempt(settings, target) {
        return Ok(Finding::new(target, Decision::PassExempt, "exempt"));
    }
    let is_gated = if target.is_write() { settings.gate_writes } else { settings.gate_edits };
    let memory = Memory::load(hearing, PARENT, &target.real)?;
    if hearing.agent != PARENT {
        let is_new = is_gated && !memory.checked && target.risk(hearing.gate).is_some();
        let denied = is_new && !Memory::load(hearing, hearing.agent, &target.real)?.checked;
        return Ok(if denied {
            risky(hearing, target)
        } else {
            Finding::new(target, Decision::PassSubagent, "subagent")
        });
    }
    if hearing.batch == Some(memory.denied_in_batch) {
        return Ok(Finding::new(target, Decision::Held, "same-batch"));
    }
    let mut finding = if !is_gated {
        Finding::new(target, Decision::Pass, "off")
    } else if !memory.checked {
        first_touch(hearing, target)?
    } else if memory.insistence > 0
        && settings.retry_needs_investigation
        && memory.look == hearing.latest_look()
    {
        Finding::new(target, Decision::Deny, metrics::NOT_INVESTIGATED)
    } else {
        Finding::new(target, Decision::PassChecked, "checked")
    };
    let must_be_read = settings.read_before_edit && matches!(target.op, Op::Edit(_));
    finding.unread = must_be_read && memory.unread_denials <= MAX_INSISTENCE && !hearing.has_seen(target)?;
    if finding.unread && !finding.is_first_touch() {
        finding = Finding { unread: true, ..Finding::new(target, Decision::Deny, metrics::UNREAD) };
    }
    Ok(finding)
}

fn risky<'a>(hearing: &Hearing, target: &'a Target) -> Finding<'a> {
    let is_sensitive = target.risk(hearing.gate) == Some(Risk::Sensitive);
    let reason = if is_sensitive { "sensitive" } else { "hard-linked" };
    Finding { change: Change::of(target), ..Finding::new(target, Decision::Deny, reason) }
}

fn first_touch<'a>(hearing: &mut Hearing, target: &'a Target) -> io::Result<Finding<'a>> {
    if target.risk(hearing.gate).is_some() {
        return Ok(risky(hearing, target));
    }
    let (settings, change) = (hearing.gate.settings, Change::of(target));
    let edited_names = if target.is_write() { &[] } else { change.public_names() };
    let credit = match settings.credit {
        true => Quarry::new(target, edited_names).credit(hearing.evidence()?, hearing.id),
        false => Credit::None,
    };
    let is_trivial = change.profile.as_ref().is_some_and(|profile| profile.trivial);
    let found = |decision, reason| Finding::new(target, decision, reason);
    let finding = match credit {
        Credit::Earned(search) => Finding { search: Some(search), ..found(Decision::Credit, "searched") },
        _ if settings.trivial_passes && is_trivial && target.class().takes_shortcuts() => {
            found(Decision::Trivial, "comments-or-whitespace")
        }
        _ if settings.siblings && follows_a_sibling(hearing, target)? => found(Decision::Sibling, "sibling"),
        _ if settings
            .max_denials
            .is_some_and(|cap| hearing.session.state.counters.fact_force_denials >= cap) =>
        {
            found(Decision::Cap, "cap")
        }
        Credit::Missed(miss, search) => {
            Finding { search: Some(search), miss: Some(miss), ..found(Decision::Deny, miss.reason()) }
        }
        Credit::None => found(Decision::Deny, "first-touch"),
    };
    Ok(Finding { change, ..finding })
}

fn follows_a_sibling(hearing: &mut Hearing, target: &Target) -> io::Result<bool> {
    let Some(family) = family(hearing, target) else { return Ok(false) };
    let [turn, denied_at, _] = hearing.session.marks.get(family)?;
    Ok(denied_at != 0
        && match hearing.turn() {
            Turn::Named(current) => turn == current,
            Turn::Untold => hearing.session.now.saturating_sub(denied_at) <= SIBLING_WINDOW_MS,
            Turn::Unknown => false,
        })
}

/// The new files that one denial can stand for, if the target is such a file.
fn family<'t>(hearing: &Hearing, target: &'t Target) -> Option<Subject<'t>> {
    // A short name such as `GITHUB~1` may stand for a directory that starts with a dot.
    let is_short_name =
        |part: &str| part.split('~').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_plain = |path: &str| !path.split('/').any(|part| part.starts_with('.') || is_short_name(part));
    let eligible = target.is_new()
        && target.class().takes_shortcuts()
        && is_plain(&target.spelling)
        && is_plain(&Project::at(hearing.gate.root).spelling(&target.real));
    target.real.parent().filter(|_| eligible).map(|directory| Subject::NewFiles(directory, target.class()))
}

/// Records a finding, now that it is known whether the call was `denied`.
pub fn remember(hearing: &mut Hearing, finding: &Finding, denied: bool) -> io::Result<()> {
    use Decision::{Credit, Deny, PassChecked, PassExempt, PassSubagent, Sibling};
    let insists = hearing.gate.settings.retry_needs_investigation;
    let has_news = match finding.decision {
        PassExempt | PassSubagent => false,
        Credit | Sibling => true,
        decision => denied || (insists && decision == PassChecked),
    };
    if !has_news {
        return Ok(());
    }
    let path = &finding.target.real;
    let mut memory = Memory::load(hearing, hearing.agent, path)?;
    memory.checked |= finding.is_first_touch() || matches!(finding.decision, Credit | Sibling);
    memory.unread_denials += u64::from(finding.unread);
    memory.denied_in_batch = hearing.batch.filter(|_| denied).unwrap_or(0);
    match finding.decision {
        Deny if finding.is_first_touch() && insists => {
            (memory.insistence, memory.look) = (MAX_INSISTENCE, hearing.latest_look());
        }
        Deny => memory.insistence = memory.insistence.saturating_sub(1),
        PassChecked => memory.insistence = 0,
        _ => {}
    }
    memory.store(hearing, path)?;
    if finding.is_first_touch()
        && hearing.agent == PARENT
        && let Some(family) = family(hearing, finding.target)
    {
        let turn = if let Turn::Named(turn) = hearing.turn() { turn } else { 0 };
        hearing.session.marks.set(family, [turn, hearing.session.now, 0])?;
    }
    Ok(())
}
