//! From an [`Answer`] to a hook's standard output.
//!
//! The exit code is always 0, and no field is sent that the event doesn't define: Codex ignores a denial otherwise.

use gateguard_event::{Answer, Kind, Verdict};
use serde::Serialize;

use crate::{Client, Delivery};

/// Past 10,000 characters Claude Code hands the model a short preview instead.
const MAX_CONTEXT: usize = 9_900;
const ASK_THE_PERSON: &str = "This needs the user's approval: ask them, and don't work around it.";

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Specific<'a>>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Specific<'a> {
    hook_event_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<String>,
}

impl Reply<'_> {
    fn into_bytes(self) -> Vec<u8> {
        if self == Self::default() {
            return Vec::new();
        }
        let mut bytes = serde_json::to_vec(&self).expect("strings always serialise");
        bytes.push(b'\n');
        bytes
    }
}

impl Client {
    /// A message for the person that is valid whatever the event was.
    pub fn render_warning(&self, warning: &str) -> Vec<u8> {
        Reply { system_message: Some(warning.to_owned()), ..Reply::default() }.into_bytes()
    }
}

impl Delivery {
    /// Empty when there is nothing to say. A verdict that the event can't enforce becomes a note, and a note that
    /// it can't carry to the model goes to the person.
    pub fn render(&self, answer: &Answer) -> Vec<u8> {
        let (decision, reason) = match &answer.verdict {
            Verdict::Pass => (None, None),
            Verdict::Deny(reason) => (Some("deny"), Some(reason.clone())),
            Verdict::Ask(reason) if self.event.client.can_ask => (Some("ask"), Some(reason.clone())),
            Verdict::Ask(reason) => (Some("deny"), Some(format!("{reason}\n{ASK_THE_PERSON}"))),
        };
        let everything = || lines(reason.iter().chain(&answer.notes));
        let mut reply = Reply { system_message: lines(&answer.warnings), ..Reply::default() };
        match (&self.event.kind, self.client) {
            (Kind::BeforeCall(_), Client::Claude | Client::Codex) => {
                reply.hook_specific_output = self.specific(decision, reason, lines(&answer.notes));
            }
            (Kind::BeforeCall(_) | Kind::TurnEnd { .. }, client) if decision.is_some() => {
                reply.decision = Some(if client == Client::Gemini { "deny" } else { "block" });
                reply.reason = everything();
            }
            _ if self.reaches_the_model() => {
                reply.hook_specific_output = self.specific(None, None, everything())
            }
            _ => reply.system_message = lines(everything().iter().chain(&answer.warnings)),
        }
        reply.into_bytes()
    }

    fn reaches_the_model(&self) -> bool {
        matches!(self.event.kind, Kind::AfterCall(..) | Kind::BatchEnd)
            || matches!(self.event_name.as_str(), "SessionStart" | "UserPromptSubmit" | "BeforeAgent")
    }

    fn specific<'a>(
        &'a self,
        decision: Option<&'a str>,
        reason: Option<String>,
        context: Option<String>,
    ) -> Option<Specific<'a>> {
        (decision.is_some() || context.is_some()).then(|| Specific {
            hook_event_name: &self.event_name,
            permission_decision: decision,
            permission_decision_reason: reason,
            additional_context: context.map(capped),
        })
    }
}

fn lines<'a>(parts: impl IntoIterator<Item = &'a String>) -> Option<String> {
    Some(parts.into_iter().map(String::as_str).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

fn capped(mut context: String) -> String {
    if context.len() > MAX_CONTEXT {
        context.truncate(context.floor_char_boundary(MAX_CONTEXT));
        context.push('…');
    }
    context
}
