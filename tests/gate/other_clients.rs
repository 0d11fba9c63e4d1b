//! Clients that offer less than Claude Code.

use gateguard_testkit::{Ran, World};
use serde_json::{Value, json};

use crate::quiet;

/// The hook's whole reply.
fn send(world: &World, client: &str, event: &str, tool: &str, input: &Value) -> String {
    let payload = json!({
        "session_id": "s", "cwd": world.root, "hook_event_name": event, "prompt": "Go on.",
        "tool_name": tool, "tool_input": input, "tool_response": {"llmContent": ""},
    });
    Ran::of(world.command("gateguard").args(["hook", "--agent", client]), payload.to_string()).stdout
}

#[test]
fn gemini_is_credited_at_once_and_hears_of_it_after_the_call() {
    let world = quiet().build();
    let gemini = |event, tool, input: &Value| send(&world, "gemini", event, tool, input);
    let edit = json!({"file_path": "app/price.py", "old_string": "1.2", "new_string": "1.3"});
    gemini("AfterTool", "grep_search", &json!({"pattern": "price"}));
    assert!(!gemini("BeforeTool", "replace", &edit).contains("GateGuard"));
    assert!(gemini("AfterTool", "replace", &edit).contains("your search"));
    assert!(!gemini("AfterTool", "replace", &edit).contains("your search"));
}

#[test]
fn a_codex_patch_is_denied_once_for_all_its_files() {
    let world = quiet().build();
    let patch =
        "*** Begin Patch\n*** Add File: docs/new.md\n+x\n*** Delete File: app/limits.py\n*** End Patch\n";
    let attempt = || send(&world, "codex", "PreToolUse", "apply_patch", &json!({"command": patch}));
    let first = attempt();
    assert!(["deny", "docs/new.md", "app/limits.py"].iter().all(|part| first.contains(part)), "{first}");
    assert!(!attempt().contains("deny"));
}

#[test]
fn where_the_person_cannot_be_asked_the_command_waits_for_their_next_prompt() {
    let world = quiet().config("uninsured: ask").build();
    let prompt = || send(&world, "codex", "UserPromptSubmit", "", &json!({}));
    let attempt = || send(&world, "codex", "PreToolUse", "Bash", &json!({"command": "dropdb shop"}));
    prompt();
    assert!(attempt().contains("deny"));
    assert!(
        [attempt(), attempt()].iter().all(|reply| reply.contains("deny") && reply.contains("ask the user"))
    );
    prompt();
    assert!(!attempt().contains("deny"));
}
