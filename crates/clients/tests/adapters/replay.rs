//! Replays give the exact bytes, and never take in what another writer did meanwhile.

use gateguard_clients::Client::{self, Claude, Codex, Gemini};
use gateguard_clients::{Delivery, Replayed};
use gateguard_event::{Action, Kind};
use serde_json::{Value, json};

use crate::{PROJECT, captured, captures, deliver};

fn finished(client: Client, tool: &Value, input: &Value, response: &Value) -> Delivery {
    let payload = json!({
        "hook_event_name": "PostToolUse", "cwd": PROJECT,
        "tool_name": tool, "tool_input": input, "tool_response": response,
    });
    deliver(client, &payload)
}

fn replay(delivery: &Delivery, before: Option<&[u8]>, on_disk: Option<&[u8]>) -> Option<Replayed> {
    let Kind::AfterCall(call, _) = &delivery.event.kind else { panic!("no finished call") };
    let Action::Files(changes) = &call.action else { panic!("no file tool") };
    delivery.replay(&changes[0], before, on_disk)
}

fn after(delivery: &Delivery, before: &str, on_disk: Option<&str>) -> String {
    String::from_utf8(replay(delivery, Some(before.as_bytes()), on_disk.map(str::as_bytes)).unwrap().after)
        .unwrap()
}

fn edit(old: &str, new: &str, response: Value) -> Delivery {
    let input = json!({"file_path": "f", "old_string": old, "new_string": new});
    finished(Claude, &json!("Edit"), &input, &response)
}

/// Each captured edit with its bytes before and after.
fn captured_edits() -> impl Iterator<Item = (Value, Option<Vec<u8>>, Vec<u8>)> {
    include_str!("captured/claude-edit-bytes.jsonl").lines().map(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        let [before, after] = ["before_hex", "after_hex"]
            .map(|name| case[name].as_str().map(|text| hex::decode(text).unwrap()));
        (case, before, after.unwrap())
    })
}

#[test]
fn captured_edits_give_their_exact_bytes_from_any_subset_of_the_response() {
    for (case, before, after) in captured_edits() {
        for response in [&case["tool_response"], &json!({})] {
            let delivery = finished(Claude, &case["tool_name"], &case["tool_input"], response);
            let expected = Replayed { before: None, after: after.clone() };
            assert_eq!(replay(&delivery, before.as_deref(), None), Some(expected), "{}", case["case"]);
        }
    }
}

#[test]
fn no_stray_byte_is_absorbed() {
    for (case, before, after) in captured_edits() {
        let delivery = finished(Claude, &case["tool_name"], &case["tool_input"], &case["tool_response"]);
        let insertions = (0..=after.len())
            .flat_map(|at| b" \tx".map(|byte| [&after[..at], &[byte], &after[at..]].concat()));
        for raced in insertions.chain([[&after, &b"\n"[..]].concat(), after[..after.len() - 1].to_vec()]) {
            let replayed = replay(&delivery, before.as_deref(), Some(&raced)).unwrap();
            assert_eq!(replayed.after, after, "{}", case["case"]);
        }
    }
}

#[test]
fn line_endings_are_free_only_on_touched_lines_of_a_mixed_file() {
    let delivery = edit("b", "X", json!({}));
    for (before, on_disk, recorded) in [
        ("a\nb\n", "a\r\nX\r\n", "a\nX\n"),
        ("a\nb\n", "a\nX\r\n", "a\nX\n"),
        ("a\r\nb\r\n", "a\nX\n", "a\r\nX\r\n"),
        ("a\r\nb\nc\n", "a\nX\nc\n", "a\r\nX\nc\n"),
        ("a\r\nb\nc\n", "a\r\nX\nc\r\n", "a\r\nX\nc\n"),
        ("a\r\nb\nc\n", "a\r\nX\r\nc\n", "a\r\nX\r\nc\n"),
    ] {
        assert_eq!(after(&delivery, before, Some(on_disk)), recorded, "{before:?} found as {on_disk:?}");
    }
}

#[test]
fn a_file_that_changed_under_the_call_is_reported() {
    let replayed = replay(&captured(Claude, "PostToolUse.Edit.stale"), Some(b"a\r\nb\r\n"), None).unwrap();
    assert_eq!(
        replayed,
        Replayed { before: Some(b"a\r\nb\r\next\r\n".into()), after: b"A\r\nb\r\next\r\n".into() }
    );
}

#[test]
fn the_users_change_in_the_dialog_counts() {
    let delivery = edit("a", "model", json!({"oldString": "a", "newString": "user", "userModified": true}));
    assert_eq!(after(&delivery, "a\n", None), "user\n");
}

#[test]
fn a_notebook_is_what_the_client_says_it_wrote() {
    let response = &captures(Claude)["PostToolUse.NotebookEdit"]["tool_response"];
    let before = response["original_file"].as_str().unwrap();
    assert_eq!(
        after(&captured(Claude, "PostToolUse.NotebookEdit"), before, Some("{}")),
        response["updated_file"]
    );
}

#[test]
fn patches_apply_as_codex_applies_them() {
    for (hunks, before, expected) in [
        ("@@\n a\n-b\n+X\n+Y\n", "a\r\nb\r\nc\r\n", "a\r\nX\r\nY\r\nc\r\n"),
        ("@@\n-a\n+X\n", "a\nb", "X\nb\n"),
        ("@@\n a\n-b\n+X\n", "  a \nb\t\n", "  a \nX\n"),
        ("@@\n-a\n+X\n", " a\na\n", " a\nX\n"),
        ("@@ two\n-a\n+X\n", "one\na\ntwo\na\n", "one\na\ntwo\nX\n"),
        ("@@\n-a\n+X\n*** End of File\n", "a\na\n", "a\nX\n"),
        ("@@\n-it's - so\n+X\n\n", "it’s — so\n", "X\n"),
        ("@@\n+last\n@@\n-a\n", "a\nb\n", "b\nlast\n"),
        ("@@\n a\n-b\n+X\n", "a\r\nb\nc\n", "a\r\nX\r\nc\n"),
        ("@@\n-a\n \n+X\n", "a", "\nX\n"),
        ("*** Move to: g\n@@\n-a\n+X\n", "a\n", "X\n"),
    ] {
        let patch =
            json!({"command": format!("*** Begin Patch\n*** Update File: f\n{hunks}*** End Patch\n")});
        let delivery = finished(Codex, &json!("apply_patch"), &patch, &json!("Success."));
        assert_eq!(after(&delivery, before, Some("raced")), expected, "{hunks}");
    }
}

#[test]
fn gemini_reports_lf_and_writes_crlf() {
    let delivery = captured(Gemini, "AfterTool.replace.crlf");
    assert_eq!(after(&delivery, "a\r\nb\r\nc\r\n", Some("a\nX\nY\nc\n")), "a\r\nX\r\nY\r\nc\r\n");
    assert_eq!(replay(&delivery, Some(b"b\n"), None).unwrap().before.unwrap(), b"a\nb\nc\n");
}

#[test]
fn an_edit_that_gemini_made_to_another_file_earns_nothing() {
    let mut payload = captures(Gemini)["AfterTool.replace"].take();
    payload["tool_input"]["file_path"] = json!("a.py");
    assert_eq!(replay(&deliver(Gemini, &payload), None, None), None);
}
