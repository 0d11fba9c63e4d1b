//! A session of any client, as the payloads that it sends to the hook.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use gateguard_testkit::World;
use serde_json::{Value, json};

use crate::job::Job;
use crate::projects::COUNTER;

const DENIAL: &str = "\"deny\"";

/// A client's names for things.
pub struct Client {
    pub name: &'static str,
    prompt: &'static str,
    before: &'static str,
    after: &'static str,
    pub stop: &'static str,
    shell: &'static str,
    edit: &'static str,
    /// The field that identifies a turn. A client without one has no call ids either.
    turn: Option<&'static str>,
    /// Those of its events that need no tool call.
    pub other_events: &'static [&'static str],
}

pub const CLAUDE: Client = Client {
    name: "claude",
    prompt: "UserPromptSubmit",
    before: "PreToolUse",
    after: "PostToolUse",
    stop: "Stop",
    shell: "Bash",
    edit: "Edit",
    turn: Some("prompt_id"),
    other_events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PostToolBatch",
        "PostCompact",
        "SubagentStop",
        "SessionEnd",
    ],
};

pub const CODEX: Client = Client {
    name: "codex",
    edit: "apply_patch",
    turn: Some("turn_id"),
    other_events: &["SessionStart", "UserPromptSubmit", "SubagentStop", "SessionEnd"],
    ..CLAUDE
};

pub const GEMINI: Client = Client {
    name: "gemini",
    prompt: "BeforeAgent",
    before: "BeforeTool",
    after: "AfterTool",
    stop: "AfterAgent",
    shell: "run_shell_command",
    edit: "replace",
    turn: None,
    other_events: &["SessionStart", "BeforeAgent", "SessionEnd"],
};

pub struct Session<'w> {
    pub world: &'w World,
    client: &'static Client,
    id: String,
    pub transcript: PathBuf,
}

#[derive(Clone)]
pub struct Call {
    id: String,
    tool: &'static str,
    input: Value,
    response: Value,
    effect: Effect,
}

#[derive(Clone)]
enum Effect {
    None,
    Write(PathBuf, String),
    Run(String),
}

impl<'w> Session<'w> {
    /// One that has had its first prompt.
    pub fn start(world: &'w World, client: &'static Client) -> Self {
        let session = Self::unannounced(world, client);
        for event in ["SessionStart", client.prompt] {
            session.event(event).run();
        }
        session
    }

    /// One that the hook hasn't heard of.
    pub fn unannounced(world: &'w World, client: &'static Client) -> Self {
        let id = fresh_id();
        Self { world, client, transcript: world.top.join(format!("{id}.jsonl")), id }
    }

    pub fn shell(&self, command: &str) -> Call {
        let response = match self.client.name {
            "claude" => json!({"stdout": "", "stderr": "", "interrupted": false}),
            "codex" => json!(""),
            _ => json!({"llmContent": "Output: (empty)", "returnDisplay": ""}),
        };
        let input = json!({"command": command});
        Call { id: fresh_id(), tool: self.client.shell, input, response, effect: Effect::Run(command.into()) }
    }

    /// A call that is reported as finished and never run.
    pub fn pretended_shell(&self, command: &str) -> Call {
        Call { effect: Effect::None, ..self.shell(command) }
    }

    /// An edit that gives the file's [`COUNTER`] line a value it has never had.
    pub fn edit(&self, name: &str) -> Call {
        let (id, path, before) = (fresh_id(), self.world.path(name), self.world.read(name));
        let old = before.lines().find(|line| line.starts_with(COUNTER)).expect("a generated file");
        let new = format!("{COUNTER}'{id}';");
        let after = before.replacen(old, &new, 1);
        let replacement = json!({"file_path": path, "old_string": old, "new_string": new});
        let (input, response) = match self.client.name {
            "claude" => (
                replacement,
                json!({"filePath": path, "oldString": old, "newString": new, "originalFile": before}),
            ),
            "codex" => (
                json!({"command": format!("*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch\n")}),
                json!(format!("Exit code: 0\nOutput:\nSuccess. Updated the following files:\nM {name}\n")),
            ),
            _ => {
                let display = json!({"filePath": path, "originalContent": before, "newContent": after, "isNewFile": false});
                (replacement, json!({"llmContent": "Successfully modified file", "returnDisplay": display}))
            }
        };
        Call { id, tool: self.client.edit, input, response, effect: Effect::Write(path, after) }
    }

    /// The pre-tool hook, which must let the call through without a word.
    pub fn passing(&self, call: &Call) -> Job<'w> {
        self.before(call).silent()
    }

    pub fn denied(&self, call: &Call) -> Job<'w> {
        self.before(call).says(DENIAL)
    }

    /// The pre-tool hook for a call that was denied before.
    pub fn retry(&self, call: &Call) -> Job<'w> {
        self.before(&Call { id: fresh_id(), ..call.clone() }).never_says(DENIAL)
    }

    /// Passes the gate and does the call's work; the job is the post-tool hook.
    pub fn recording(&self, call: &Call) -> Job<'w> {
        self.before(call).never_says(DENIAL).run();
        match &call.effect {
            Effect::None => {}
            Effect::Write(path, content) => {
                fs::remove_file(path).and_then(|()| fs::write(path, content)).expect("a writable project");
            }
            Effect::Run(command) => drop(self.world.sh(command)),
        }
        let mut payload = self.payload(self.client.after, Some(call));
        payload["tool_response"] = call.response.clone();
        self.hook(&payload)
    }

    /// Meets the gate, whether or not it denies, and then carries the call out.
    pub fn does(&self, call: &Call) {
        self.before(call).run();
        self.end_batch();
        self.recording(&Call { id: fresh_id(), ..call.clone() }).run();
        self.end_batch();
    }

    pub fn end_batch(&self) {
        if self.client.other_events.contains(&"PostToolBatch") {
            self.event("PostToolBatch").run();
        }
    }

    pub fn event(&self, name: &str) -> Job<'w> {
        let mut payload = self.payload(name, None);
        match name {
            "SessionStart" => payload["source"] = json!("startup"),
            "PostToolBatch" => payload["tool_calls"] = json!([]),
            _ if name == self.client.prompt => payload["prompt"] = json!("Please get on with the task."),
            _ => {}
        }
        self.hook(&payload)
    }

    pub fn payload_before(&self, call: &Call) -> String {
        self.payload(self.client.before, Some(call)).to_string()
    }

    fn before(&self, call: &Call) -> Job<'w> {
        self.hook(&self.payload(self.client.before, Some(call)))
    }

    fn payload(&self, event: &str, call: Option<&Call>) -> Value {
        let mut payload = json!({
            "hook_event_name": event, "session_id": self.id, "transcript_path": self.transcript, "cwd": self.world.root,
        });
        if let Some(field) = self.client.turn {
            payload[field] = json!("turn");
        }
        if let Some(call) = call {
            payload["tool_name"] = json!(call.tool);
            payload["tool_input"] = call.input.clone();
            if self.client.turn.is_some() {
                payload["tool_use_id"] = json!(call.id);
            }
        }
        payload
    }

    fn hook(&self, payload: &Value) -> Job<'w> {
        let arguments = ["hook", "--agent", self.client.name];
        Job::new(self.world, "gateguard", &arguments).input(payload.to_string())
    }
}

fn fresh_id() -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("id{:09}", NEXT.fetch_add(1, Ordering::Relaxed))
}
