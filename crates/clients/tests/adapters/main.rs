//! The adapters, against what the real clients sent (`captured/`) and against settings as people keep them.

#![cfg(unix)] // The captures have Unix paths.

mod answers;
mod payloads;
mod replay;
mod settings;
mod transcript;

use gateguard_clients::{Client, Delivery};
use gateguard_event::{Action, Kind};
use serde_json::Value;

const PROJECT: &str = "/home/dev/project";

/// Payloads by name.
fn captures(client: Client) -> Value {
    let json = match client {
        Client::Claude => include_str!("captured/claude.json"),
        Client::Codex => include_str!("captured/codex.json"),
        Client::Gemini => include_str!("captured/gemini.json"),
    };
    serde_json::from_str(json).unwrap()
}

fn deliver(client: Client, payload: &Value) -> Delivery {
    client.parse(payload.to_string().as_bytes()).unwrap_or_else(|error| panic!("{error}: {payload}"))
}

fn captured(client: Client, name: &str) -> Delivery {
    deliver(client, &captures(client)[name])
}

/// An event in one line, with the project's directory as `.`.
fn summary(kind: &Kind) -> String {
    let line = match kind {
        Kind::BeforeCall(call) => format!("before {}", action_summary(&call.action)),
        Kind::AfterCall(call, outcome) => format!("{outcome:?} {}", action_summary(&call.action)),
        other => format!("{other:?}"),
    };
    line.replace(PROJECT, ".").replace('"', "")
}

fn action_summary(action: &Action) -> String {
    match action {
        Action::Files(changes) => {
            let verb =
                |op| format!("{op:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>();
            let changes = changes.iter().map(|change| format!("{} {:?}", verb(&change.op), change.path));
            changes.collect::<Vec<_>>().join(", ")
        }
        Action::Shell(shell) => {
            let prompt = if shell.powershell { ">" } else { "$" };
            format!("{:?}{prompt} {}{}", shell.cwd, shell.command, if shell.background { " &" } else { "" })
        }
        Action::Search(search) => {
            format!(
                "{} {} in {:?} {:?}",
                ["list", "search"][search.recursive as usize],
                search.pattern,
                search.path,
                search.globs
            )
        }
        other => format!("{other:?}"),
    }
}
