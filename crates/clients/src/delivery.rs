//! From a hook's standard input to an [`Event`]: the part that all clients share.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use gateguard_event::{Action, Call, Event, FileChange, FileOp, Kind, Outcome, Replacement, ShellCall};
use gateguard_host::{paths, text};

use crate::json::Object;
use crate::replay::Account;
use crate::{Client, claude, codex, gemini};

/// One hook invocation, with what is needed to answer it and to replay its writes.
#[derive(Debug)]
pub struct Delivery {
    pub event: Event,
    pub(crate) client: Client,
    /// The client's name for the event, which an answer must repeat.
    pub(crate) event_name: String,
    pub(crate) account: Option<Account>,
}

#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    #[error("the hook's input is not a JSON object: {0}")]
    Syntax(#[from] serde_json::Error),
    #[error("the hook's input has no `{0}`")]
    Missing(&'static str),
    #[error("the hook's input has no `cwd`, and the current directory is unknown: {0}")]
    NoDirectory(#[from] std::io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, PayloadError>;

impl Client {
    pub fn parse(&self, payload: &[u8]) -> Result<Delivery> {
        let json = text::decode(payload);
        let payload = Object::parse(&json)?;
        let cwd = match payload.given("cwd").map(PathBuf::from) {
            Some(cwd) if cwd.is_absolute() => paths::resolve(&cwd, "."),
            relative => paths::resolve(&env::current_dir()?, relative.unwrap_or_default()),
        };
        let event_name = payload.given("hook_event_name").unwrap_or_else(|| self.before_call_event().into());
        let (kind, account) = match event_name.as_str() {
            "PreToolUse" | "BeforeTool" => (Kind::BeforeCall(self.call(&payload, &cwd)?), None),
            "PostToolUseFailure" => (Kind::AfterCall(self.call(&payload, &cwd)?, Outcome::Failed), None),
            "PostToolUse" | "AfterTool" => self.finished_call(&payload, &cwd)?,
            other => (lifecycle(other, &payload), None),
        };
        let event = Event {
            kind,
            session_id: self.session_id(&payload),
            transcript: self.transcript(&payload).map(|path| paths::resolve(&cwd, path)),
            subagent: payload.given("agent_id"),
            project_dir: self.variable("CLAUDE_PROJECT_DIR").map(|dir| paths::resolve(&cwd, dir)),
            cwd,
            client: self.traits(),
        };
        Ok(Delivery { event, client: *self, event_name, account })
    }

    pub(crate) fn before_call_event(&self) -> &'static str {
        if *self == Self::Gemini { "BeforeTool" } else { "PreToolUse" }
    }

    /// Wrappers written for other GateGuards spell the session in these ways too.
    fn session_id(&self, payload: &Object) -> Option<String> {
        let named = ["session_id", "sessionId"].iter().find_map(|name| payload.given(name));
        let inherited =
            || ["CLAUDE_SESSION_ID", "ECC_SESSION_ID"].iter().find_map(|name| self.variable(name));
        named.or_else(|| payload.object("session").given("id")).or_else(inherited)
    }

    fn transcript(&self, payload: &Object) -> Option<String> {
        let named = ["transcript_path", "transcriptPath"].iter().find_map(|name| payload.given(name));
        named.or_else(|| self.variable("CLAUDE_TRANSCRIPT_PATH"))
    }

    /// Codex sets none for its hooks, so any that is there was left by whatever started Codex.
    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| *self != Self::Codex && !value.is_empty())
    }

    fn call(&self, payload: &Object, cwd: &Path) -> Result<Call> {
        let tool = payload.given("tool_name").ok_or(PayloadError::Missing("tool_name"))?;
        self.tool_call(payload.given("tool_use_id"), tool, &Input::new(payload, "tool_input", cwd))
    }

    pub(crate) fn tool_call(&self, id: Option<String>, tool: String, input: &Input) -> Result<Call> {
        let action = match self {
            Self::Claude => claude::action(&tool, input)?,
            Self::Codex => codex::action(&tool, input)?,
            Self::Gemini => gemini::action(&tool, input)?,
        };
        Ok(Call { id, fingerprint: fingerprint(&tool, &action, input), tool, action })
    }

    fn finished_call(&self, payload: &Object, cwd: &Path) -> Result<(Kind, Option<Account>)> {
        let call = self.call(payload, cwd)?;
        let response = payload.object("tool_response");
        let outcome = match self {
            Self::Claude => claude::outcome(&call.action, &response),
            // It reports no exit code, and nothing at all for a patch that failed.
            Self::Codex => Outcome::Succeeded,
            Self::Gemini => gemini::outcome(&call.action, &response),
        };
        let replayable = outcome == Outcome::Succeeded && matches!(call.action, Action::Files(_));
        let account = replayable.then(|| match self {
            Self::Claude => Account::Claude(claude::Response::new(&response)),
            Self::Codex => Account::Codex(codex::patch_in(&Input::new(payload, "tool_input", cwd))),
            Self::Gemini => Account::Gemini(gemini::Response::new(&response)),
        });
        Ok((Kind::AfterCall(call, outcome), account))
    }
}

fn lifecycle(event_name: &str, payload: &Object) -> Kind {
    match event_name {
        "SessionStart" if payload.is("source", "compact") => Kind::Compaction,
        "SessionStart" => Kind::SessionStart,
        "UserPromptSubmit" if payload.text("prompt").is_some_and(|text| claude::is_notice(&text)) => {
            Kind::Other
        }
        "UserPromptSubmit" | "BeforeAgent" => Kind::Prompt,
        "PreCompact" | "PostCompact" => Kind::Compaction,
        // Gemini announces an automatic compression on nearly every model turn, and then compresses nothing.
        "PreCompress" if payload.is("trigger", "manual") => Kind::Compaction,
        "PostToolBatch" => Kind::BatchEnd,
        "Stop" | "AfterAgent" => Kind::TurnEnd { again: payload.flag("stop_hook_active") },
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Other,
    }
}

/// Hashes what the call does, so that a reworded description or another spelling of a path is the same call.
fn fingerprint(tool: &str, action: &Action, input: &Input) -> String {
    let mut hasher = DefaultHasher::new();
    tool.hash(&mut hasher);
    match action {
        // Not the directory: it differs before and after a `cd`.
        Action::Shell(shell) => (&shell.command, input.fields.text("dir_path")).hash(&mut hasher),
        Action::Opaque | Action::Inert => input.json.hash(&mut hasher),
        _ => (action, ["cell_id", "new_source"].map(|cell| input.fields.text(cell))).hash(&mut hasher),
    }
    format!("{:016x}", hasher.finish())
}

/// A tool's arguments, and the directory that their paths are relative to.
pub(crate) struct Input<'a> {
    json: &'a str,
    pub fields: Object<'a>,
    pub cwd: &'a Path,
}

impl<'a> Input<'a> {
    pub fn new(holder: &Object<'a>, name: &str, cwd: &'a Path) -> Self {
        Self { json: holder.raw(name).unwrap_or_default(), fields: holder.object(name), cwd }
    }

    pub fn path(&self, name: &'static str) -> Result<PathBuf> {
        Ok(paths::resolve(self.cwd, self.fields.given(name).ok_or(PayloadError::Missing(name))?))
    }

    pub fn path_or_cwd(&self, name: &'static str) -> PathBuf {
        self.path(name).unwrap_or_else(|_| self.cwd.to_owned())
    }

    pub fn change(&self, path_name: &'static str, op: FileOp) -> Result<Action> {
        Ok(Action::Files(vec![FileChange { path: self.path(path_name)?, op }]))
    }

    pub fn whole_file(&self) -> Result<Action> {
        self.change("file_path", FileOp::Write(self.fields.string("content").unwrap_or_default()))
    }

    pub fn shell(&self) -> Result<ShellCall> {
        let command = self.fields.string("command").ok_or(PayloadError::Missing("command"))?;
        Ok(ShellCall { command, powershell: false, cwd: self.cwd.to_owned(), background: false })
    }
}

/// `all_name` is the client's flag for "every match".
pub(crate) fn replacement(fields: &Object, all_name: &str) -> Replacement {
    let [old, new] = ["old_string", "new_string"].map(|name| fields.string(name).unwrap_or_default());
    Replacement { old, new, all: fields.flag(all_name) }
}
