//! Each answer, in exactly the fields that the client obeys.

use gateguard_clients::Client::{self, Claude, Codex, Gemini};
use gateguard_event::{Answer, Verdict};
use serde_json::{Value, json};

use crate::{captured, captures, deliver};

fn reply(client: Client, event: &str, verdict: Verdict, notes: &[&str]) -> Value {
    let answer =
        Answer { verdict, notes: notes.iter().map(|&note| note.into()).collect(), warnings: Vec::new() };
    serde_json::from_slice(&captured(client, event).render(&answer)).unwrap()
}

fn deny() -> Verdict {
    Verdict::Deny("R".into())
}

#[test]
fn nothing_to_say_is_no_output() {
    for client in Client::ALL {
        for payload in captures(client).as_object().unwrap().values() {
            assert_eq!(deliver(client, payload).render(&Answer::default()), b"");
        }
    }
}

#[test]
fn a_denial_stops_the_call() {
    let specific = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "R",
    }});
    assert_eq!(reply(Claude, "PreToolUse.Edit", deny(), &[]), specific);
    assert_eq!(reply(Codex, "PreToolUse.Bash", deny(), &[]), specific);
    assert_eq!(
        reply(Gemini, "BeforeTool.replace", deny(), &["N"]),
        json!({"decision": "deny", "reason": "R\nN"})
    );
}

#[test]
fn only_claude_code_asks() {
    let ask = |client, event| reply(client, event, Verdict::Ask("R".into()), &[]);
    assert_eq!(ask(Claude, "PreToolUse.Bash")["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_eq!(ask(Codex, "PreToolUse.Bash")["hookSpecificOutput"]["permissionDecision"], "deny");
    assert!(ask(Gemini, "BeforeTool.replace")["reason"].as_str().unwrap().contains("ask them"));
}

#[test]
fn a_denial_keeps_the_turn_open() {
    assert_eq!(reply(Claude, "Stop", deny(), &[]), json!({"decision": "block", "reason": "R"}));
    assert_eq!(reply(Gemini, "AfterAgent", deny(), &[]), json!({"decision": "deny", "reason": "R"}));
    assert_eq!(reply(Codex, "Stop", Verdict::Pass, &["N"]), json!({"systemMessage": "N"}));
}

#[test]
fn a_denial_never_hides_a_result_or_drops_a_prompt() {
    for (client, capture, event) in
        [(Gemini, "AfterTool.replace", "AfterTool"), (Claude, "UserPromptSubmit", "UserPromptSubmit")]
    {
        let note = json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": "R"}});
        assert_eq!(reply(client, capture, deny(), &[]), note);
    }
}

#[test]
fn a_long_note_is_cut_to_what_arrives_whole() {
    let reply = reply(Claude, "PostToolUse.Bash", Verdict::Pass, &[&"aé".repeat(9_000)]);
    let context = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(context.len() < 10_000 && context.ends_with('…'));
}
