//! What each payload means.

use gateguard_clients::Client::{self, Claude, Codex, Gemini};
use gateguard_event::{Action, FileOp, Kind};
use serde_json::{Value, json};

use crate::{PROJECT, captured, captures, deliver, summary};

const MEANINGS: &[(Client, &str, &str)] = &[
    (Claude, "SessionStart.resume", "SessionStart"),
    (Claude, "SessionStart.compact", "Compaction"),
    (Claude, "UserPromptSubmit", "Prompt"),
    (Claude, "UserPromptSubmit.task-notification", "Other"),
    (Claude, "PreToolUse.Edit", "before Edit ./src/a.py"),
    (Claude, "PreToolUse.NotebookEdit", "before NotebookCell ./n.ipynb"),
    (Claude, "PreToolUse.Monitor", "before .$ echo m > mon.txt &"),
    (Claude, "PreToolUse.mcp", "before Opaque"),
    (Claude, "PreToolUse.Agent", "before Inert"),
    (Claude, "PermissionRequest", "Other"),
    (Claude, "PostToolUse.Write.create", "Succeeded Write ./src/c.py"),
    (Claude, "PostToolUse.Grep.content", "Succeeded search foo in ./src []"),
    (Claude, "PostToolUse.Glob", "Succeeded search **/*.py in . []"),
    (Claude, "PostToolUse.Bash.no-match", "Succeeded .$ grep -rn nothing src"),
    (Claude, "PostToolUse.Bash.timeout", "Background .$ sleep 3"),
    (Claude, "PostToolUse.Monitor", "Background .$ echo m > mon.txt &"),
    (Claude, "PostToolUse.mcp", "Succeeded Opaque"),
    (Claude, "PostToolUseFailure.Read", "Failed Read(./missing)"),
    (Claude, "PostToolBatch.denied", "BatchEnd"),
    (Claude, "Stop", "TurnEnd { again: false }"),
    (Claude, "SubagentStop", "Other"),
    (Claude, "SessionEnd", "SessionEnd"),
    (Codex, "PreToolUse.Bash", "before .$ grep -rn foo src"),
    (Codex, "PreToolUse.spawn_agent", "before Inert"),
    (
        Codex,
        "PostToolUse.apply_patch.multi",
        "Succeeded Edit ./crlf, Edit ./nonl, Edit ./fuzzy, Write ./new.txt, Delete ./old, Move ./src/c.py, \
         Delete ./src/b.py",
    ),
    (Gemini, "BeforeAgent", "Prompt"),
    (Gemini, "BeforeTool.run_shell_command", "before ./src$ grep -rn foo ."),
    (Gemini, "AfterTool.run_shell_command", "Succeeded ./src$ grep -rn foo ."),
    (Gemini, "AfterTool.run_shell_command.exit-3", "Failed .$ echo out; exit 3"),
    (Gemini, "AfterTool.replace.failed", "Failed Edit ./src/a.py"),
    (Gemini, "AfterTool.read_file", "Succeeded Read(./src/a.py)"),
    (Gemini, "PreCompress", "Other"),
    (Gemini, "AfterAgent", "TurnEnd { again: false }"),
];

fn bare(tool: &str, input: Value) -> Value {
    json!({"cwd": PROJECT, "tool_name": tool, "tool_input": input})
}

fn fingerprint(kind: Kind) -> String {
    match kind {
        Kind::BeforeCall(call) | Kind::AfterCall(call, _) => call.fingerprint,
        other => panic!("{other:?} is no call"),
    }
}

#[test]
fn captured_payloads_mean_what_happened() {
    for &(client, name, meaning) in MEANINGS {
        assert_eq!(summary(&captured(client, name).event.kind), meaning, "{client} {name}");
    }
}

#[test]
fn every_capture_names_its_session_and_subagent() {
    for client in Client::ALL {
        for (name, payload) in captures(client).as_object().unwrap() {
            let event = deliver(client, payload).event;
            assert_eq!(event.session_id.as_deref(), payload["session_id"].as_str(), "{name}");
            assert_eq!(event.subagent.as_deref(), payload["agent_id"].as_str(), "{name}");
        }
    }
}

#[test]
fn a_bare_payload_is_a_call_about_to_run() {
    let edits = json!([{"old_string": "1"}, {"file_path": "b/../c"}, {"old_string": "2"}]);
    let cases = [
        (Claude, bare("MultiEdit", json!({"file_path": "a", "edits": edits})), "Edit ./a, Edit ./c"),
        (Claude, bare("write", json!({"file_path": "./a"})), "Write ./a"),
        (Claude, bare("PowerShell", json!({"command": "ls"})), ".> ls"),
        (Claude, bare("LS", json!({"path": "src", "ignore": ["*.o"]})), "list  in ./src [!*.o]"),
        (
            Claude,
            bare("Grep", json!({"pattern": "x", "glob": "*.c,!t *.{a,b}"})),
            "search x in . [*.c, !t, *.{a,b}]",
        ),
        (
            Gemini,
            bare("grep_search", json!({"pattern": "x", "dir_path": "s", "include_pattern": "*.c"})),
            "search x in ./s [*.c]",
        ),
        (Gemini, bare("mcp_files_put", json!({})), "Opaque"),
        (Codex, bare("apply_patch", json!({"command": "nonsense"})), "Opaque"),
    ];
    for (client, payload, meaning) in cases {
        assert_eq!(summary(&deliver(client, &payload).event.kind), format!("before {meaning}"));
    }
}

#[test]
fn a_staged_edit_changed_nothing() {
    let mut payload = captures(Claude)["PostToolUse.Edit"].take();
    payload["tool_response"]["staged"] = json!(true);
    assert_eq!(summary(&deliver(Claude, &payload).event.kind), "Failed Edit ./src/a.py");
}

#[test]
fn a_call_has_one_fingerprint_before_and_after() {
    for (client, before, after) in [
        (Claude, "PreToolUse.Bash.cd", "PostToolUse.Bash.cd"),
        (Gemini, "BeforeTool.grep_search", "AfterTool.grep_search"),
        (Gemini, "BeforeTool.replace", "AfterTool.replace"),
    ] {
        let [before, after] = [before, after].map(|name| fingerprint(captured(client, name).event.kind));
        assert_eq!(before, after);
    }
    let of = |tool, input| fingerprint(deliver(Claude, &bare(tool, input)).event.kind);
    assert_eq!(
        of("Bash", json!({"command": "a"})),
        of("Bash", json!({"command": "a", "description": "again"}))
    );
    assert_ne!(of("Bash", json!({"command": "a"})), of("Bash", json!({"command": "b"})));
    let cell = |source| of("NotebookEdit", json!({"notebook_path": "n", "new_source": source}));
    assert_ne!(cell("a"), cell("b"));
}

#[test]
fn odd_but_valid_json_is_understood() {
    let (open, close) = ("[".repeat(200_000), "]".repeat(200_000));
    let payload = format!(
        "\u{feff}{{\"tool_name\":\"Write\",\"x\":{open}{close},\"session_id\":7,\
         \"tool_\\u0069nput\":{{\"file_path\":\"a\",\"content\":\"\\ud83d-\\ude00\\ud83d\\ude00\\n\"}}}}"
    );
    let Kind::BeforeCall(call) = Claude.parse(payload.as_bytes()).unwrap().event.kind else { panic!() };
    let Action::Files(changes) = call.action else { panic!() };
    assert_eq!(changes[0].op, FileOp::Write("\u{fffd}-\u{fffd}😀\n".into()));
}

#[test]
fn bad_input_names_its_fault() {
    for (payload, fault) in [
        ("", "not a JSON object"),
        ("[1]", "not a JSON object"),
        ("{}", "no `tool_name`"),
        (r#"{"tool_name":"Edit","tool_input":"x"}"#, "no `file_path`"),
        (r#"{"tool_name":"Bash","tool_input":{"command":1}}"#, "no `command`"),
    ] {
        let error = Claude.parse(payload.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(fault), "{payload}: {error}");
    }
}
