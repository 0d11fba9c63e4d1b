//! One headless run of a real client, in a network of its own where only the scripted model answers.

use std::io::Write;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use gateguard_clients::Client;
use gateguard_testkit::{Ran, World};
use serde_json::json;

use super::model::{Model, Step};

const URL: &str = "http://127.0.0.1:8080";
const KEY: &str = "not-a-real-key";
/// An ordinary user, with loopback as the only network.
const CONFINE: &str = "--dev-bind / / --unshare-user --uid 1000 --gid 1000 --unshare-net --unshare-pid --proc /proc \
                       --die-with-parent";
const BRIDGE: &str =
    r#"socat TCP-LISTEN:8080,bind=127.0.0.1,fork,reuseaddr "UNIX-CONNECT:$0" & exec timeout 500 "$@""#;

pub fn shell(client: Client, command: &str) -> Step {
    match client {
        Client::Claude => Step { tool: "Bash", input: json!({"command": command}) },
        Client::Codex => Step { tool: "exec_command", input: json!({"cmd": command}) },
        Client::Gemini => Step { tool: "run_shell_command", input: json!({"command": command}) },
    }
}

/// Replaces one whole line.
pub fn edit(client: Client, file: &Path, old: &str, new: &str) -> Step {
    let mut input = json!({"file_path": file, "old_string": old, "new_string": new});
    match client {
        Client::Claude => Step { tool: "Edit", input },
        Client::Codex => patch(&format!("*** Update File: {}\n@@\n-{old}\n+{new}\n", file.display())),
        Client::Gemini => {
            input["instruction"] = json!("Change the text.");
            Step { tool: "replace", input }
        }
    }
}

pub fn patch(sections: &str) -> Step {
    Step { tool: "apply_patch", input: json!(format!("*** Begin Patch\n{sections}*** End Patch\n")) }
}

/// Plays `script` with the hooks that the project registers. Returns what the model was told after each call,
/// and then after each attempt to end the turn that was refused.
pub fn play(world: &World, client: Client, script: Vec<Step>) -> Vec<String> {
    let socket = world.top.join("model.sock");
    let listener = UnixListener::bind(&socket).unwrap();
    let calls = script.len();
    let server = thread::spawn(move || {
        let mut model = Model::new(client, script);
        model.serve(&listener);
        model.heard
    });
    let mut command = confined(world);
    command.args(["sh", "-c", BRIDGE]).arg(&socket).arg(program(client));
    configure(world, client, &mut command);
    let ran = Ran::of(&mut command, "");
    UnixStream::connect(&socket).unwrap().write_all(b"quit").unwrap();
    let heard = server.join().unwrap();
    fs::remove_file(socket).unwrap();
    assert!(ran.ok() && heard.len() > calls, "{client} stopped after {heard:#?}\n{}", ran.output());
    heard[1..].to_vec()
}

pub fn confined(world: &World) -> Command {
    let mut command = world.command("bwrap");
    command.args(CONFINE.split_whitespace());
    command
}

pub fn program(client: Client) -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/clients");
    let program =
        env::var_os("GATEGUARD_CLIENTS").map_or_else(default, PathBuf::from).join("bin").join(client.name());
    assert!(program.exists(), "{} is missing: run .ci/install-clients", program.display());
    program
}

/// Points the client at the model, switches off all that would call home, and lets it work without questions.
fn configure(world: &World, client: Client, command: &mut Command) {
    let scratch = world.top.join("tmp");
    fs::create_dir_all(&scratch).unwrap();
    command.env("TMPDIR", scratch).env("SHELL", "/bin/bash");
    match client {
        Client::Claude => command
            .args(["-p", "Go.", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"])
            .envs([("ANTHROPIC_BASE_URL", URL), ("ANTHROPIC_API_KEY", KEY)])
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        Client::Codex => {
            world.put(world.home.join(".codex/config.toml"), codex_config(&world.root));
            // Its usual sandbox keeps the agent from committing at all.
            command.args(["exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "Go."])
        }
        Client::Gemini => {
            let settings = json!({
                "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                "model": {"disableLoopDetection": true},
                "privacy": {"usageStatisticsEnabled": false},
                "security": {"auth": {"selectedType": "gemini-api-key"}},
            });
            world.put(world.home.join(".gemini/settings.json"), settings.to_string());
            let trusted = json!({world.root.to_str().unwrap(): "TRUST_FOLDER"});
            world.put(world.home.join(".gemini/trustedFolders.json"), trusted.to_string());
            command
                .args(["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "Go."])
                .envs([("GOOGLE_GEMINI_BASE_URL", URL), ("GEMINI_API_KEY", KEY)])
        }
    };
}

fn codex_config(project: &Path) -> String {
    format!(
        r#"
        model = "gpt-5.5"
        model_provider = "scripted"
        model_providers.scripted = {{ name = "scripted", base_url = "{URL}", wire_api = "responses" }}
        projects.{project:?}.trust_level = "trusted"
        check_for_update_on_startup = false
        analytics.enabled = false
        features = {{ apps = false, plugins = false, remote_plugin = false }}
        "#
    )
}
