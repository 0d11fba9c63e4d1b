//! One run of `gateguard hook`, and what came back.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::{Ran, World};

#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The call, or the stop, did not go through.
    pub denied: bool,
    /// What the hook told the model; for a call, before it ran.
    pub text: String,
    /// What the hooks after the call told it.
    pub later: String,
    /// What a shell command printed.
    pub output: String,
    /// What the hook told the user.
    pub notice: String,
    /// The hook's whole reply; null if it was silent.
    pub reply: Value,
    /// The lines that this run added to `metrics.jsonl`.
    pub metrics: Vec<Value>,
}

impl Answer {
    /// The decision that was logged last; empty if none was.
    pub fn decision(&self) -> &str {
        self.metrics.last().and_then(|line| line["decision"].as_str()).unwrap_or_default()
    }
}

impl World {
    /// Feeds one payload to the hook, which must exit with 0.
    #[track_caller]
    pub fn hook(&self, payload: impl AsRef<[u8]>) -> Answer {
        self.run_hook(self.command("gateguard"), payload.as_ref())
    }

    #[track_caller]
    pub(crate) fn run_hook(&self, mut gateguard: Command, payload: &[u8]) -> Answer {
        let logged = || fs::read_to_string(self.state.join("metrics.jsonl")).unwrap_or_default();
        let seen = logged().lines().count();
        let ran = Ran::of(gateguard.arg("hook").env("CLAUDE_PROJECT_DIR", &self.root), payload);
        assert!(ran.ok(), "the hook failed: {ran:?}");
        let reply = match ran.stdout.trim() {
            "" => Value::Null,
            text => serde_json::from_str(text).unwrap_or_else(|_| panic!("the hook gave no JSON: {ran:?}")),
        };
        let specific = &reply["hookSpecificOutput"];
        let permission = specific["permissionDecision"].as_str();
        assert_ne!(permission, Some("allow"), "that would skip the user's own permission rules");
        let told = [&specific["permissionDecisionReason"], &specific["additionalContext"], &reply["reason"]];
        Answer {
            denied: matches!(permission, Some("deny" | "ask")) || reply["decision"] == "block",
            text: told.into_iter().filter_map(Value::as_str).collect(),
            notice: ran.stderr + reply["systemMessage"].as_str().unwrap_or_default(),
            metrics: logged().lines().skip(seen).filter_map(|line| serde_json::from_str(line).ok()).collect(),
            reply,
            ..Answer::default()
        }
    }
}
