//! The outcome of one call: what the agent hears, and what is recorded of it.

use std::path::Path;

use gateguard_event::Answer;
use gateguard_host::text;

use crate::metrics::{self, Line};
use crate::project::{Project, shown};
use crate::{Class, Decision, Gate};

pub struct Judgement {
    pub decision: Decision,
    pub reason: &'static str,
    pub answer: Answer,
    pub class: Option<Class>,
    pub sensitive: bool,
    pub profile: Option<metrics::Profile>,
    pub questions: Vec<&'static str>,
    pub searches: Vec<String>,
    pub saving: Saving,
    /// The same call was delivered before, and all its consequences belong to that delivery.
    pub is_repeat: bool,
    /// The session's name in the metrics, if its state was read.
    pub session: Option<String>,
}

/// The snapshot to take before a destructive command runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saving {
    Nothing,
    WhatCanBe,
    /// The command must not run without it.
    Promised,
}

impl Judgement {
    pub fn new(decision: Decision, reason: &'static str) -> Self {
        Self {
            decision,
            reason,
            answer: Answer::default(),
            class: None,
            sensitive: false,
            profile: None,
            questions: Vec::new(),
            searches: Vec::new(),
            saving: Saving::Nothing,
            is_repeat: false,
            session: None,
        }
    }

    pub fn denial(decision: Decision, reason: &'static str, text: String) -> Self {
        Self { answer: Answer::deny(text), ..Self::new(decision, reason) }
    }

    pub fn reserved(gate: &Gate, path: &Path) -> Self {
        let project = Project::at(gate.root);
        let shown = shown(project.relative(path).as_deref(), path);
        let text = format!(
            "GateGuard: only the user may change {shown}, so a retry won't pass. Tell them what you would change and why."
        );
        let class = Some(Class::of(&project.spelling(path)));
        Self { class, sensitive: true, ..Self::denial(Decision::Deny, metrics::RESERVED, text) }
    }

    pub fn unsaved(error: &gateguard_snapshot::Error) -> Self {
        let text = format!(
            "GateGuard: the snapshot failed ({}), so this command can't be undone. Ask the user, and get their word \
             before you retry.",
            text::clean(&error.to_string(), 300)
        );
        Self::denial(Decision::DestructiveDeny, "snapshot-failed", text)
    }

    pub fn line(&self, session: String, tool: &str, now_ms: u64) -> Line {
        let time = jiff::Timestamp::from_millisecond(now_ms as i64).unwrap_or_default();
        Line {
            v: metrics::VERSION,
            ts: format!("{time:.3}"),
            session,
            tool: text::clean(tool, 40),
            class: self.class,
            decision: self.decision,
            reason: Some(self.reason.to_owned()),
            questions: (!self.questions.is_empty())
                .then(|| self.questions.iter().map(|&id| id.into()).collect()),
            sensitive: self.sensitive,
            profile: self.profile,
        }
    }
}
