//! A scripted session of Claude Code: its hook events and its transcript.

use std::cell::RefCell;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::{Answer, Call, World};

#[derive(Clone)]
pub struct Agent<'w> {
    pub(crate) world: &'w World,
    pub session: String,
    pub transcript: PathBuf,
    pub cwd: PathBuf,
    /// Words that stand before `bash -c` in every shell call, such as a sandbox.
    pub shell_prefix: Vec<String>,
    prompt_id: Rc<RefCell<Option<String>>>,
    subagent_id: Option<String>,
    all_events: bool,
}

impl<'w> Agent<'w> {
    pub(crate) fn start(world: &'w World, all_events: bool) -> Self {
        let session = fresh_id("session");
        let agent = Self {
            world,
            transcript: world.top.join(format!("{session}.jsonl")),
            session,
            cwd: world.root.clone(),
            shell_prefix: Vec::new(),
            prompt_id: Rc::default(),
            subagent_id: None,
            all_events,
        };
        world.put(&agent.transcript, "");
        agent.send("SessionStart", json!({"source": "startup"}));
        agent.prompt("Please get on with the task.");
        agent
    }

    pub fn subagent(&self) -> Self {
        let child = Self { subagent_id: Some(fresh_id("agent")), ..self.clone() };
        child.send("SubagentStart", json!({}));
        child
    }

    /// The user starts a turn.
    pub fn prompt(&self, text: &str) -> Answer {
        self.prompt_id.replace(Some(fresh_id("prompt")));
        self.record_user(json!(text));
        self.send("UserPromptSubmit", json!({"prompt": text}))
    }

    /// The agent tries to end its turn.
    pub fn stop(&self) -> Answer {
        self.send("Stop", json!({"stop_hook_active": false, "background_tasks": []}))
    }

    /// One attempt.
    #[track_caller]
    pub fn tries(&self, call: Call) -> Answer {
        self.batch([call]).remove(0)
    }

    /// One attempt, and after a denial a second, which must pass.
    #[track_caller]
    pub fn does(&self, call: Call) -> Answer {
        let first = self.tries(call.clone());
        let answer = if first.denied { self.tries(call) } else { first };
        assert!(!answer.denied, "the retry was denied too:\n{}", answer.text);
        answer
    }

    /// The calls of one assistant message.
    #[track_caller]
    pub fn batch<'c>(&self, calls: impl IntoIterator<Item = Call<'c>>) -> Vec<Answer> {
        let message = fresh_id("msg");
        let (mut answers, summaries): (Vec<_>, Vec<_>) =
            calls.into_iter().map(|call| self.attempt(&call.located_in(&self.cwd), &message)).unzip();
        let closing = self.send("PostToolBatch", json!({"tool_calls": summaries}));
        if let Some(last) = answers.last_mut() {
            last.later += &closing.text;
        }
        answers
    }

    /// Any event: `fields` joins what every payload carries.
    #[track_caller]
    pub fn send(&self, event: &str, fields: Value) -> Answer {
        if !self.all_events && event != "PreToolUse" {
            return Answer::default();
        }
        let common = json!({
            "hook_event_name": event, "session_id": self.session, "transcript_path": self.transcript,
            "cwd": self.cwd, "permission_mode": "acceptEdits",
        });
        let mut payload = merged(common, fields);
        if let Some(id) = &*self.prompt_id.borrow() {
            payload["prompt_id"] = json!(id);
        }
        if let Some(id) = &self.subagent_id {
            payload = merged(payload, json!({"agent_id": id, "agent_type": "general-purpose"}));
        }
        self.world.run_hook(self.command("gateguard"), payload.to_string().as_bytes())
    }

    /// Appends any record to the transcript.
    pub fn record(&self, fields: Value) {
        let common =
            json!({"uuid": fresh_id("record"), "isSidechain": self.subagent_id.is_some(), "cwd": self.cwd});
        let line = format!("{}\n", merged(common, fields));
        let transcript = OpenOptions::new().append(true).open(&self.transcript);
        transcript.and_then(|mut file| file.write_all(line.as_bytes())).expect("a writable transcript");
    }

    /// The answer, and the call as `PostToolBatch` sums it up.
    fn attempt(&self, call: &Call, message: &str) -> (Answer, Value) {
        let id = fresh_id("toolu");
        let about = json!({"tool_name": call.tool, "tool_input": call.input, "tool_use_id": id});
        let with = |fields| merged(about.clone(), fields);
        let content = json!([{"type": "tool_use", "id": id, "name": call.tool, "input": call.input}]);
        self.record(
            json!({"type": "assistant", "message": {"id": message, "role": "assistant", "content": content}}),
        );

        let mut answer = self.send("PreToolUse", about.clone());
        let (result, failed) = if answer.denied {
            (answer.text.clone(), true)
        } else {
            let done = call.perform(self);
            let after = if done.failed {
                let error = format!("Exit code 2\n{}", done.output);
                self.send("PostToolUseFailure", with(json!({"error": error, "is_interrupt": false})))
            } else {
                self.send("PostToolUse", with(json!({"tool_response": done.response})))
            };
            (answer.later, answer.output) = (after.text, done.output.clone());
            (done.output, done.failed)
        };
        self.record_user(
            json!([{"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}]),
        );
        (answer, with(json!({"tool_response": result})))
    }

    fn record_user(&self, content: Value) {
        let message = json!({"role": "user", "content": content});
        self.record(json!({"type": "user", "promptId": *self.prompt_id.borrow(), "message": message}));
    }

    /// The agent's shell, short only of the script.
    pub(crate) fn shell(&self) -> Command {
        let words: Vec<_> = self.shell_prefix.iter().map(String::as_str).chain(["bash", "-c"]).collect();
        let mut shell = self.command(words[0]);
        shell.args(&words[1..]);
        shell
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.world.command(program);
        command.current_dir(&self.cwd).env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", &self.session);
        command
    }
}

fn fresh_id(kind: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    format!("{kind}_{:08}", NEXT.fetch_add(1, Ordering::Relaxed))
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}
