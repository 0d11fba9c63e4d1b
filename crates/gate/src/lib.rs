//! The gate: deny a first attempt, hand over the facts, and let the retry through.
//!
//! [`Gate::handle`] takes every event of a session. A call about to run gets a `hearing`, which applies the
//! rules for files, destructive commands and routine commands, and words one answer from them.

mod change;
mod class;
mod credit;
mod decision;
mod denial;
mod destructive;
mod evidence;
mod facts;
mod file_rules;
mod globs;
mod hearing;
mod judgement;
mod listen;
pub mod metrics;
mod phrases;
mod project;
mod questions;
mod routine;
mod saving;
mod session;
mod shell_targets;
pub mod summary;
mod target;

use std::io;
use std::path::Path;

use gateguard_config::{Problem, Settings};
use gateguard_event::{Action, Answer, Call, Event, Kind};
use gateguard_git::Repo;
use gateguard_host::{StateDir, clock, text};
use gateguard_shell::Analysis;

pub use class::Class;
pub use decision::Decision;
use destructive::Danger;
use hearing::Case;
use judgement::Judgement;
pub use project::is_sensitive;
pub use session::Counters;
use target::Declared;

/// What the boundary keeps from agents. Paths are absolute.
pub trait Guard {
    /// Only a person may write it, so the call is always denied.
    fn is_reserved(&self, path: &Path) -> bool;
    /// It is sensitive.
    fn is_protected(&self, path: &Path) -> bool;
}

pub struct Gate<'a> {
    pub settings: &'a Settings,
    /// What was wrong with the settings. The person hears of each once a session.
    pub problems: &'a [Problem],
    pub state: &'a StateDir,
    /// The project root: what the client names, else the repository, else the working directory.
    pub root: &'a Path,
    pub repo: Option<&'a Repo>,
    /// Present where the boundary is on.
    pub guard: Option<&'a dyn Guard>,
    /// The end of the transcript. Calls after the last `BatchEnd` are of the current batch.
    pub history: &'a dyn Fn() -> Option<Vec<Kind>>,
}

#[derive(Debug, Default)]
pub struct Ruling {
    pub answer: Answer,
    /// The [`Decision`]'s word, if the event was a call that the gate judges.
    pub decision: Option<&'static str>,
    /// The searches that earned credit, if the settings want them logged.
    pub searches: Vec<String>,
}

impl Gate<'_> {
    /// Never fails: on an error the call passes, with a warning. `shell` is the analysis of a shell call.
    pub fn handle(&self, event: &Event, shell: Option<&Analysis>) -> Ruling {
        let declared = match (&event.kind, shell) {
            (Kind::BeforeCall(call @ Call { action: Action::Files(changes), .. }), _) => {
                Some((call, Declared::by_file_tool(self, changes)))
            }
            (Kind::BeforeCall(call), Some(analysis)) => Some((call, shell_targets::declared(self, analysis))),
            _ => None,
        };
        match declared {
            Some((call, declared)) => self.rule(event, call, shell, &declared),
            // If the state is out of reach, the next call to be judged says so.
            None => {
                Ruling { answer: listen::listen(self, event, shell).unwrap_or_default(), ..Ruling::default() }
            }
        }
    }

    fn rule(&self, event: &Event, call: &Call, shell: Option<&Analysis>, declared: &Declared) -> Ruling {
        let mut judgement = match &declared.reserved {
            Some(path) => Judgement::reserved(self, path),
            None if !self.settings.enabled => return Ruling::default(),
            None => {
                let danger = Danger::of(self, event, call, shell, &declared.overwritten);
                let case = Case { gate: self, event, call, shell, declared, danger: danger.as_ref() };
                let refusal = danger.as_ref().and_then(Danger::refusal);
                refusal.map_or_else(|| case.hear(), Ok).unwrap_or_else(|error| self.stand_aside(&error))
            }
        };
        if self.settings.metrics && !judgement.is_repeat {
            let session = judgement.session.take().unwrap_or_else(|| session::label(event, self.root));
            // Losing a line of metrics is no reason to trouble anyone.
            metrics::append(self.state, &judgement.line(session, &call.tool, clock::now_ms())).ok();
        }
        let searches = if self.settings.log_evidence { judgement.searches } else { Vec::new() };
        Ruling { answer: judgement.answer, decision: Some(judgement.decision.word()), searches }
    }

    fn stand_aside(&self, error: &io::Error) -> Judgement {
        let directory = text::clean(&self.state.path().to_string_lossy(), 500);
        let mut judgement = Judgement::new(Decision::Pass, "no-state");
        judgement.answer.warnings.push(format!(
            "GateGuard let this call through unchecked: it can't save its state in {directory} ({error}). \
             Make that directory writable, or name another in GATEGUARD_STATE_DIR."
        ));
        judgement
    }
}
