//! Signs that an agent is at work: its marks in the environment, and when its hooks last called.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{env, fs, io};

use gateguard_host::{StateDir, files};

use crate::Client;

/// Variables that agents set in the shells they start.
const MARKS: [&str; 15] = [
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_SANDBOX",
    "GEMINI_CLI",
    "GEMINI_SESSION_ID",
    "AI_AGENT",
    "AUGMENT_AGENT",
    "CLINE_ACTIVE",
    "CURSOR_AGENT",
    "GOOSE_TERMINAL",
    "OPENCODE",
    "QWEN_CODE",
];

/// The name of an environment variable which shows that an agent started this process.
pub fn agent_marks() -> Option<&'static str> {
    MARKS.into_iter().find(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

impl Client {
    /// Stamps the time of this call on an empty file.
    pub fn note_call(&self, state: &StateDir) -> io::Result<()> {
        let stamp = self.stamp(state);
        // Truncating sets the modification time, also of a file that is empty already.
        files::in_private_dir(&stamp, || fs::File::create(&stamp)).map(drop)
    }

    pub fn last_call(&self, state: &StateDir) -> Option<SystemTime> {
        fs::metadata(self.stamp(state)).ok()?.modified().ok()
    }

    fn stamp(&self, state: &StateDir) -> PathBuf {
        state.join("last-call").join(self.name())
    }
}
