//! Patches: Codex's own format, and the diffs that `patch` and `git apply` are given.

#![no_main]

use gateguard_clients::Client;
use gateguard_shell::Dialect;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (patch, file) = gateguard_fuzz::message_and_file(input);
    let patch = String::from_utf8_lossy(patch);
    let payload = json!({
        "hook_event_name": "PostToolUse", "cwd": "/project",
        "tool_name": "apply_patch", "tool_input": {"command": patch},
    });
    if let Ok(delivery) = Client::Codex.parse(payload.to_string().as_bytes()) {
        gateguard_fuzz::replay(&delivery, file);
    }
    for program in ["patch -p1", "git apply"] {
        gateguard_fuzz::analyze(&format!("{program} <<'PATCH'\n{patch}\nPATCH\n"), Dialect::Bash);
    }
});
