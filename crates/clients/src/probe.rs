//! Running a registered hook the way its client would, in a scratch project so that nothing real is recorded.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use gateguard_host::{os, paths, text};
use serde_json::{Value, json};
use wait_timeout::ChildExt;

use crate::{Client, Handler};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error("it could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("it gave no answer in {} seconds", PATIENCE.as_secs())]
    Hung,
    #[error("it failed ({status}): {}", text::clean(stderr, 200))]
    Failed { status: std::process::ExitStatus, stderr: String },
    #[error("its answer is not JSON")]
    Garbled,
    #[error("it reported: {}", text::clean(.0, 200))]
    Complained(String),
    #[error("it did not deny a first edit in a way that this client obeys")]
    NoDenial,
}

/// The real path of the program that a shell in `cwd` would run for `word`.
pub fn find_program(word: &str, cwd: &Path) -> Option<PathBuf> {
    paths::real(&which::which_in(word, std::env::var_os("PATH"), cwd).ok()?).ok()
}

impl Client {
    /// Sends one made-up event to `program`, which is where the handler's first word was found.
    pub fn probe(&self, handler: &Handler, program: &Path) -> Result<(), ProbeError> {
        let scratch = tempfile::tempdir()?;
        let [project, state, input, stdout, stderr] =
            ["project", "state", "input", "stdout", "stderr"].map(|name| scratch.path().join(name));
        fs::create_dir(&project)?;
        fs::write(project.join("probe.py"), "LIMIT = 1\n")?;
        fs::write(&input, self.probe_payload(&handler.event, &project).to_string())?;

        let mut command = Command::new(program);
        // Whether the user has switched the gate off is another question.
        let is_switch = |name: &str| name.starts_with("GATEGUARD_") || name.starts_with("ECC_");
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| !is_switch(&name.to_string_lossy())));
        command.env("GATEGUARD_STATE_DIR", state).env("CLAUDE_PROJECT_DIR", &project);
        command.args(&handler.words[1..]).current_dir(&project);
        command.stdin(File::open(input)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let mut child = os::in_own_group(&mut command).spawn()?;
        match child.wait_timeout(PATIENCE)? {
            Some(status) if status.success() => self.judge(&handler.event, &fs::read(stdout)?),
            Some(status) => {
                Err(ProbeError::Failed { status, stderr: text::decode(&fs::read(stderr)?).into() })
            }
            None => {
                os::kill_tree(&mut child);
                child.wait()?;
                Err(ProbeError::Hung)
            }
        }
    }

    /// Has the fields of every event; a client's hooks ignore those that they don't expect.
    fn probe_payload(&self, event: &str, project: &Path) -> Value {
        let edit = json!({"file_path": "probe.py", "old_string": "1", "new_string": "2"});
        let patch = "*** Begin Patch\n*** Update File: probe.py\n@@\n-LIMIT = 1\n+LIMIT = 2\n*** End Patch\n";
        let (tool, input) = match self {
            Self::Claude => ("Edit", edit),
            Self::Codex => ("apply_patch", json!({"command": patch})),
            Self::Gemini => ("replace", edit),
        };
        json!({
            "hook_event_name": event, "session_id": "doctor", "cwd": project.to_string_lossy(),
            "tool_name": tool, "tool_input": input, "prompt": "Raise the limit.",
        })
    }

    fn judge(&self, event: &str, stdout: &[u8]) -> Result<(), ProbeError> {
        let reply: Value = match stdout.trim_ascii() {
            b"" => Value::Null,
            json => serde_json::from_slice(json).map_err(|_| ProbeError::Garbled)?,
        };
        let decision =
            if *self == Self::Gemini { "/decision" } else { "/hookSpecificOutput/permissionDecision" };
        let denied = reply.pointer(decision).is_some_and(|decision| decision == "deny");
        match reply["systemMessage"].as_str() {
            Some(complaint) => Err(ProbeError::Complained(complaint.to_owned())),
            None if event == self.before_call_event() && !denied => Err(ProbeError::NoDenial),
            None => Ok(()),
        }
    }
}
