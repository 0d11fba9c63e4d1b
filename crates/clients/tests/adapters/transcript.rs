//! A transcript as the events that hooks would have sent.

use std::fs;

use gateguard_clients::{Client, history};
use gateguard_event::{Call, Kind};
use serde_json::{Value, json};

use crate::{PROJECT, deliver, summary};

fn current(id: Option<&str>) -> Call {
    let payload =
        json!({"cwd": PROJECT, "tool_name": "Glob", "tool_input": {"pattern": "now"}, "tool_use_id": id});
    let Kind::BeforeCall(call) = deliver(Client::Claude, &payload).event.kind else { panic!() };
    call
}

fn events(transcript: &str, id: Option<&str>) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, transcript).unwrap();
    history(file.path(), &current(id)).unwrap().iter().map(summary).collect()
}

fn glob(message: &str, id: &str, pattern: &str) -> String {
    let block = json!({"type": "tool_use", "id": id, "name": "Glob", "input": {"pattern": pattern}});
    format!(
        "{}\n",
        json!({"type": "assistant", "cwd": PROJECT, "message": {"id": message, "content": [block]}})
    )
}

fn user(content: Value) -> String {
    format!("{}\n", json!({"type": "user", "message": {"content": content}}))
}

fn result(id: &str) -> String {
    user(json!([{"type": "tool_result", "tool_use_id": id}]))
}

const FOUND: &str = "Succeeded search x in . []";

#[test]
fn a_captured_session() {
    let transcript = include_str!("captured/claude-transcript.jsonl");
    let until_the_retry = [
        "Prompt",
        "Failed Edit ./src/a.py",
        "BatchEnd",
        "Succeeded Read(./src/a.py)",
        "Succeeded .$ grep -rn foo src",
        "BatchEnd",
    ];
    let (written_so_far, _) = transcript.split_once(r#""tool_use_id":"toolu_004""#).unwrap();
    assert_eq!(events(written_so_far, Some("toolu_004")), until_the_retry);
    assert_eq!(events(transcript, Some("toolu_004")).last().unwrap(), "Prompt");
}

#[test]
fn the_current_message_is_still_open() {
    let search = glob("m1", "a", "x") + &result("a");
    for id in [Some("b"), None] {
        assert_eq!(events(&(search.clone() + &glob("m1", "b", "now")), id), [FOUND]);
        assert_eq!(events(&(search.clone() + &glob("m2", "b", "now")), id), [FOUND, "BatchEnd"]);
        assert_eq!(events(&search, id), [FOUND, "BatchEnd"]);
    }
}

#[test]
fn only_the_main_agents_unique_finished_calls_count() {
    let repeated = glob("m1", "a", "x") + &glob("m1", "a", "y") + &result("a");
    let sidechain = (glob("m1", "a", "x") + &result("a"))
        .replace("\"type\":\"assistant\"", "\"type\":\"assistant\",\"isSidechain\":true");
    assert_eq!(events(&repeated, Some("b")), ["BatchEnd"]);
    assert_eq!(events(&(result("a") + &glob("m1", "a", "x")), Some("b")), ["BatchEnd"]);
    assert_eq!(events(&sidechain, Some("b")), [""; 0]);
}

#[test]
fn only_a_person_starts_a_turn() {
    assert_eq!(
        events(&user(json!([{"type": "image"}, {"type": "text", "text": "Fix it."}])), None),
        ["Prompt"]
    );
    for text in ["<task-notification>done", "<local-command-stdout>ok"] {
        assert_eq!(events(&user(json!(text)), None), [""; 0]);
    }
}

#[test]
fn only_the_end_is_read_and_garbage_is_passed_over() {
    let transcript = user(json!("Old."))
        + &"x".repeat(300_000)
        + "\n"
        + &glob("m1", "a", "x")
        + "{\"type\n"
        + &result("a");
    assert_eq!(events(&transcript, Some("b")), [FOUND, "BatchEnd"]);
    assert!(history("no-such-transcript".as_ref(), &current(None)).is_none());
}
