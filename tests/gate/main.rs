//! The gate, through the real hook.
#![cfg(unix)]

mod commands;
mod credit;
mod other_clients;
mod report;
mod rules;
mod sessions;
mod settings;

use gateguard_testkit::{Agent, Answer, Call, Setup, World};
use serde_json::{Value, json};

fn setup() -> Setup {
    Setup::new(env!("CARGO_BIN_EXE_gateguard"))
        .without_init()
        .file("app/auth/token.py", "# minutes\nLIFE = 5\n")
}

/// With the routine gate out of the way.
fn quiet() -> Setup {
    setup().env("GATEGUARD_BASH_ROUTINE_DISABLED", "1")
}

/// A public change that is never carried out, so that it can be tried again and again.
fn reprice() -> Call<'static> {
    Call::edit("app/price.py", "1.2", "1.25").failing()
}

fn relimit() -> Call<'static> {
    Call::edit("app/limits.py", "10", "20").failing()
}

fn sensitive_edit() -> Call<'static> {
    Call::edit("app/auth/token.py", "5", "6").failing()
}

fn sh(command: &str) -> Call<'static> {
    Call::pretend_bash(command)
}

/// One session that sends every event, and one that leaves only a transcript.
fn both_kinds(world: &World) -> [Agent<'_>; 2] {
    [world.agent(), world.agent_without_events()]
}

/// The decision on each call, one batch each, with spaces between.
fn decisions<'a>(agent: &Agent, calls: impl IntoIterator<Item = Call<'a>>) -> String {
    words(&calls.into_iter().map(|call| agent.tries(call)).collect::<Vec<_>>())
}

fn words(answers: &[Answer]) -> String {
    answers.iter().map(Answer::decision).collect::<Vec<_>>().join(" ")
}

fn questions(answer: &Answer) -> String {
    let ids = answer.metrics.last().and_then(|line| line["questions"].as_array());
    ids.into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

/// The fields of an Edit under a chosen call id.
fn edit_fields(world: &World, path: &str, new: &str, id: &str) -> Value {
    let input = json!({"file_path": world.path(path), "old_string": "1", "new_string": new});
    json!({"tool_name": "Edit", "tool_input": input, "tool_use_id": id})
}

fn shell_fields(command: &str, id: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id})
}
