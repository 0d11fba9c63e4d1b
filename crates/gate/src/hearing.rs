//! One call before the gate: every rule that applies, under the session's lock, and one answer from them all.

use std::cell::OnceCell;
use std::io;

use gateguard_event::{Action, Answer, Call, Event, Kind, Outcome, Verdict};
use gateguard_host::{clock, paths};
use gateguard_shell::Analysis;

use crate::denial::{self, Grounds};
use crate::destructive::{Danger, Standing};
use crate::evidence::{Evidence, Observed, observe_past};
use crate::file_rules::{self, Finding};
use crate::judgement::{Judgement, Saving};
use crate::listen::{self, PARENT};
use crate::session::{Delivery, Record, Reply, Session, Subject, hash};
use crate::target::{Declared, Op, Risk, Target};
use crate::{Class, Decision, Gate, globs, metrics, phrases, routine};

const EDITS_BEFORE_REMINDER: u64 = 3;

/// A call, with all that can be known of it without the session.
pub struct Case<'a> {
    pub gate: &'a Gate<'a>,
    pub event: &'a Event,
    pub call: &'a Call,
    pub shell: Option<&'a Analysis>,
    pub declared: &'a Declared<'a>,
    pub danger: Option<&'a Danger>,
}

/// The session, as the rules see it during one call.
pub struct Hearing<'a> {
    pub gate: &'a Gate<'a>,
    pub event: &'a Event,
    pub session: Session,
    pub agent: u64,
    /// The call's id.
    pub id: Option<u64>,
    /// `None` where the session has no batches.
    pub batch: Option<u64>,
    history: OnceCell<Vec<Kind>>,
    evidence: OnceCell<Evidence>,
}

pub enum Turn {
    Named(u64),
    /// The session has neither turns nor a transcript.
    Untold,
    /// The transcript shows no turn.
    Unknown,
}

impl Hearing<'_> {
    fn history(&self) -> &[Kind] {
        self.history.get_or_init(|| (self.gate.history)().unwrap_or_default())
    }

    pub fn evidence(&self) -> io::Result<&Evidence> {
        if let Some(evidence) = self.evidence.get() {
            return Ok(evidence);
        }
        let evidence = match self.session.state.sends_events {
            true => Evidence::from_journal(self.session.journal.read()?, self.batch),
            false => Evidence::from_history(self.history(), &self.event.cwd),
        };
        Ok(self.evidence.get_or_init(|| evidence))
    }

    pub fn turn(&self) -> Turn {
        match self.session.state.turn {
            0 if self.event.transcript.is_none() => Turn::Untold,
            0 => crate::evidence::turn_name(self.history()).map_or(Turn::Unknown, Turn::Named),
            turn => Turn::Named(turn),
        }
    }

    /// Searches and reads that only the transcript tells of, latest first.
    fn past_looks(&self) -> impl Iterator<Item = Observed> {
        let history = if self.session.state.sends_events { &[] } else { self.history() };
        let observed = history.iter().rev().filter_map(|kind| match kind {
            Kind::AfterCall(call, outcome) => observe_past(call, *outcome, &self.event.cwd),
            _ => None,
        });
        observed.filter(Observed::is_a_look)
    }

    /// Changes whenever the agent searches or reads.
    pub fn latest_look(&self) -> u64 {
        hash((self.session.state.looks, self.past_looks().next().map(|look| look.id)))
    }

    /// There is nothing to see of a file that doesn't exist.
    pub fn has_seen(&mut self, target: &Target) -> io::Result<bool> {
        let shows = |look: Observed| {
            look.reads.iter().any(|path| paths::real(path).is_ok_and(|real| real == target.real))
        };
        Ok(self.session.marks.get(Subject::Seen(&target.real))?[0] != 0
            || !target.real.exists()
            || self.past_looks().any(shows))
    }
}

impl Case<'_> {
    pub fn hear(&self) -> io::Result<Judgement> {
        let Self { gate, event, call, .. } = *self;
        let mut session = Session::open(gate.state, event, gate.root)?;
        let (agent, id, fingerprint) =
            (listen::agent(event), call.id.as_ref().map(hash), hash(&call.fingerprint));
        let mut batch = listen::open_batch(&mut session, event);
        if let Some(open) = batch {
            if let Some(repeat) = self.repeat(&session, open)? {
                return Ok(repeat);
            }
            if session.state.repeats(open, fingerprint).any(|earlier| earlier.decision.is_denial()) {
                session.state.end_batch(agent);
                batch = listen::open_batch(&mut session, event);
            }
        }
        let (history, evidence) = (OnceCell::new(), OnceCell::new());
        let mut hearing = Hearing { gate, event, session, agent, id, batch, history, evidence };
        let mut judgement = self.decide(&mut hearing)?;
        self.record(&mut hearing, &mut judgement)?;
        judgement.answer.warnings.extend(self.new_warnings(&mut hearing.session)?);
        // The time taken to answer is not the agent's silence.
        hearing.session.state.heard(agent, clock::now_ms());
        judgement.session = Some(hearing.session.save()?.session);
        Ok(judgement)
    }

    /// The answer already given, if this very call has been delivered before.
    fn repeat(&self, session: &Session, batch: u64) -> io::Result<Option<Judgement>> {
        let id = self.call.id.as_ref().map(hash);
        let mut same = session.state.repeats(batch, hash(&self.call.fingerprint));
        let Some(earlier) = same.find(|earlier| id.is_some() && earlier.id == id) else { return Ok(None) };
        let mut judgement = Judgement { is_repeat: true, ..Judgement::new(earlier.decision, "repeat") };
        if earlier.told {
            let Some(reply) = session.journal.reply_to(hash(self.call.key()))? else { return Ok(None) };
            let verdict =
                reply.denial.map_or(Verdict::Pass, if reply.asks { Verdict::Ask } else { Verdict::Deny });
            judgement.answer = Answer { verdict, notes: reply.notes, ..Answer::default() };
        }
        Ok(Some(judgement))
    }

    fn decide(&self, hearing: &mut Hearing) -> io::Result<Judgement> {
        let settings = self.gate.settings;
        let is_on = settings.shell_gate || self.shell.is_none();
        let targets = if is_on && settings.file_gate { &self.declared.targets[..] } else { &[] };
        let mut standing = self.danger.map(|danger| danger.examine(hearing)).transpose()?;
        // What a harmless command removes has been measured to be worth nothing.
        let matters =
            |target: &&Target| !matches!((&standing, &target.op), (Some(Standing::Harmless), Op::Delete));
        let findings = targets.iter().filter(matters).map(|target| file_rules::examine(hearing, target));
        let findings = findings.collect::<io::Result<Vec<_>>>()?;

        let is_questioned = matches!(standing, Some(Standing::Questioned));
        let mut grounds = Grounds {
            findings: &findings,
            danger: self.danger.filter(|_| is_questioned),
            routine: false,
            untested: is_on && self.is_reminder_due(hearing, &findings),
            ordinal: hearing.session.state.counters.fact_force_denials + 1,
        };
        grounds.routine = self.asks_routine(hearing, grounds.has_questions());
        let judgement = match (&standing, denial::judge(self.gate, &grounds)) {
            (_, Some(denial)) => denial,
            (Some(standing), None) => self.retry(standing),
            (None, None) => self.pass(&findings),
        };
        let judgement = self.after_saving(judgement).unwrap_or_else(|error| {
            standing = Some(Standing::Unsaved);
            Judgement::unsaved(&error)
        });
        let judgement = self.with_details(judgement, &findings);

        let denied = judgement.decision.is_denial();
        findings.iter().try_for_each(|finding| file_rules::remember(hearing, finding, denied))?;
        if let Some((danger, standing)) = self.danger.zip(standing) {
            danger.remember(hearing, &standing, denied)?;
        }
        let state = &mut hearing.session.state;
        state.routine_asked |= grounds.routine;
        state.reminded_to_test |= grounds.untested;
        if settings.bughunt && !denied {
            state.untested_edits += u64::from(findings.iter().any(changes_code));
            if self.runs_tests() {
                (state.untested_edits, state.reminded_to_test) = (0, false);
            }
        }
        Ok(judgement)
    }

    fn is_read_only(&self) -> bool {
        self.gate.settings.read_only_passes && self.shell.is_some_and(|analysis| analysis.read_only)
    }

    /// A command that another gate judges is not denied for this one alone, but a denial may carry its questions.
    fn asks_routine(&self, hearing: &Hearing, is_denied_anyway: bool) -> bool {
        let (Some(command), Some(analysis), settings) = (self.command(), self.shell, self.gate.settings)
        else {
            return false;
        };
        let is_armed = settings.shell_gate && settings.gate_routine && !hearing.session.state.routine_asked;
        let is_plain = self.danger.is_none() && self.declared.targets.is_empty();
        is_armed
            && !self.is_read_only()
            && !command.trim().is_empty()
            && !globs::is_exempt_command(settings, command)
            && (is_plain || (is_denied_anyway && routine::does_more(analysis)))
    }

    fn is_reminder_due(&self, hearing: &Hearing, findings: &[Finding]) -> bool {
        let state = &hearing.session.state;
        let goes_on = || match self.shell {
            Some(analysis) => !analysis.read_only && !self.runs_tests(),
            None => findings.iter().any(|finding| finding.decision != Decision::PassExempt),
        };
        self.gate.settings.bughunt
            && state.untested_edits >= EDITS_BEFORE_REMINDER
            && !state.reminded_to_test
            && goes_on()
    }

    fn runs_tests(&self) -> bool {
        let command = self.command().zip(self.shell);
        command.is_some_and(|(text, analysis)| routine::runs_tests(self.gate.settings, text, analysis))
    }

    /// A destructive command that has had its questions.
    fn retry(&self, standing: &Standing) -> Judgement {
        let summary = self.danger.map_or("", |danger| &danger.summary);
        match *standing {
            Standing::Passes(reason, saving) => {
                Judgement { saving, ..Judgement::new(Decision::Pass, reason) }
            }
            Standing::Harmless => Judgement::new(Decision::Pass, "harmless"),
            Standing::Asked => {
                let question =
                    format!("GateGuard: this command {summary}, and no snapshot can undo it. Run it?");
                let saving = if self.gate.settings.snapshots { Saving::WhatCanBe } else { Saving::Nothing };
                let answer = Answer { verdict: Verdict::Ask(question), ..Answer::default() };
                Judgement { answer, saving, ..Judgement::new(Decision::Pass, "asked") }
            }
            Standing::AwaitsThePerson | Standing::Questioned | Standing::Unsaved => {
                let text = format!(
                    "GateGuard: this command {summary}, and no snapshot can undo it. Stop and ask the user; retry once they have agreed."
                );
                Judgement::denial(Decision::DestructiveDeny, "uninsured", text)
            }
        }
    }

    fn pass(&self, findings: &[Finding]) -> Judgement {
        match leading(findings) {
            Some(finding) => {
                let answer = Answer { notes: Vec::from_iter(denial::note(findings)), ..Answer::default() };
                Judgement { answer, ..Judgement::new(finding.decision, finding.reason) }
            }
            None if self.is_read_only() => Judgement::new(Decision::RoutineReadonly, "read-only"),
            None => Judgement::new(Decision::Pass, "nothing-to-ask"),
        }
    }

    /// Adds what the metrics and the ledger say of the file that decided.
    fn with_details(&self, mut judgement: Judgement, findings: &[Finding]) -> Judgement {
        let credited = findings.iter().filter(|finding| finding.decision == Decision::Credit);
        judgement.searches = credited.filter_map(|finding| finding.search.clone()).collect();
        judgement.searches.dedup();
        let is_about_files = !matches!(judgement.decision, Decision::DestructiveDeny | Decision::RoutineDeny)
            && (self.shell.is_none() || judgement.decision != Decision::Pass);
        if let Some(finding) = leading(findings).filter(|_| is_about_files && self.gate.settings.metrics) {
            let profile = finding.change.profile.as_ref();
            judgement.class = Some(finding.target.class());
            judgement.sensitive = finding.target.risk(self.gate) == Some(Risk::Sensitive);
            judgement.profile =
                profile.map(|p| metrics::Profile { trivial: p.trivial, public: p.public, data: p.data });
        }
        judgement
    }

    /// Counts the judgement, and keeps what a second delivery or a later event will need.
    fn record(&self, hearing: &mut Hearing, judgement: &mut Judgement) -> io::Result<()> {
        let (session, answer, decision) = (&mut hearing.session, &mut judgement.answer, judgement.decision);
        session.state.counters.count(decision, metrics::is_first_touch(judgement.reason));
        let told = answer.verdict != Verdict::Pass || !answer.notes.is_empty();
        let must_wait = !self.event.client.hears_notes_before_call && !answer.notes.is_empty();
        let call = hash(self.call.key());
        if let Some(batch) = hearing.batch {
            let fingerprint = hash(&self.call.fingerprint);
            session.state.delivered(Delivery { batch, id: hearing.id, fingerprint, decision, told });
        }
        if must_wait || (told && hearing.batch.is_some()) {
            let (denial, asks) = match &answer.verdict {
                Verdict::Pass => (None, false),
                Verdict::Ask(text) => (Some(text.clone()), true),
                Verdict::Deny(text) => (Some(text.clone()), false),
            };
            session.journal.append(&Record::Reply(Reply {
                call,
                denial,
                asks,
                notes: answer.notes.clone(),
            }))?;
        }
        if must_wait {
            session.state.defer(call);
            answer.notes.clear();
        }
        if hearing.agent == PARENT && !decision.is_denial() {
            self.record_start(session)?;
        }
        Ok(())
    }

    fn record_start(&self, session: &mut Session) -> io::Result<()> {
        let sends_events = session.state.sends_events;
        let analysis = self.shell.filter(|analysis| analysis.changes_directory || !sends_events);
        match analysis.and_then(|_| Observed::of(self.call, Outcome::Succeeded, analysis, &self.event.cwd)) {
            Some(call) if call.is_a_look() => {
                listen::note_look(self.gate, session, &call)?;
                if sends_events { session.journal.append(&Record::Started(call)) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    /// Faults in the settings that this session hasn't been told of.
    fn new_warnings(&self, session: &mut Session) -> io::Result<Vec<String>> {
        let pattern = self.gate.settings.destructive_pattern.as_deref().filter(|_| self.shell.is_some());
        let bad_pattern = pattern.and_then(|pattern| phrases::compile(pattern).err()).map(|error| {
            format!("GATEGUARD_BASH_EXTRA_DESTRUCTIVE (`bash_extra_destructive`) is ignored: {error}")
        });
        let mut warnings = Vec::new();
        for problem in self.gate.problems.iter().take(20).map(ToString::to_string).chain(bad_pattern) {
            if session.marks.count(Subject::Warning(&problem))? == 0 {
                warnings.push(format!("GateGuard: {problem}"));
            }
        }
        Ok(warnings)
    }

    pub fn command(&self) -> Option<&str> {
        if let Action::Shell(call) = &self.call.action { Some(&call.command) } else { None }
    }
}

/// The finding that speaks for the call: the gravest, and of those the first.
pub fn leading<'f>(findings: &'f [Finding<'f>]) -> Option<&'f Finding<'f>> {
    let gravity =
        |finding: &&Finding| (finding.decision, finding.is_first_touch(), finding.reason == "sensitive");
    findings.iter().rev().max_by_key(gravity)
}

fn changes_code(finding: &Finding) -> bool {
    !matches!(finding.decision, Decision::PassExempt | Decision::Trivial)
        && matches!(finding.target.class(), Class::Code | Class::Test)
}
