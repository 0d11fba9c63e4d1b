//! The `hooks` section of a settings file, which has one shape in all three clients.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gateguard_host::text;
use jsonc_parser::cst::{CstInputValue, CstNode};
use jsonc_parser::json;
use serde_json::Value;

use super::document::{Document, Problem};
use super::{Place, Registration};
use crate::Client;

pub const PROGRAM: &str = "gateguard";
const OUR_PLUGIN: &str = "gateguard@gateguard";
/// Plugins, by name, that ship a GateGuard.
const RIVAL_PLUGINS: [&str; 3] = ["ecc@", "everything-claude-code@", PROGRAM];

/// Seconds for a hook that may hash the whole tree. A hook that times out has checked nothing.
const CHECK_TIME: Option<u32> = Some(600);

/// An event, the tools or triggers that it is wanted for, and its time limit where the default won't do.
struct Hook(&'static str, Option<&'static str>, Option<u32>);

const CLAUDE_WRITERS: Option<&str> =
    Some("^(Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|Monitor|mcp__.*)$");
const CLAUDE_TOOLS: Option<&str> =
    Some("^(Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|Monitor|Grep|Glob|LS|Read|mcp__.*)$");
const CODEX_TOOLS: Option<&str> = Some("^(Bash|apply_patch|mcp__.*)$");
const GEMINI_WRITERS: Option<&str> =
    Some("^(replace|write_file|run_shell_command|mcp_.*|discovered_tool_.*)$");
const GEMINI_TOOLS: Option<&str> = Some(
    "^(replace|write_file|run_shell_command|grep_search|glob|list_directory|read_file|mcp_.*|discovered_tool_.*)$",
);

/// Claude Code and Codex announce a compaction as a `SessionStart`.
fn wanted(client: Client) -> &'static [Hook] {
    match client {
        Client::Claude => &[
            Hook("SessionStart", None, CHECK_TIME),
            Hook("UserPromptSubmit", None, CHECK_TIME),
            Hook("PreToolUse", CLAUDE_WRITERS, CHECK_TIME),
            Hook("PostToolUse", CLAUDE_TOOLS, CHECK_TIME),
            Hook("PostToolUseFailure", CLAUDE_TOOLS, CHECK_TIME),
            Hook("PostToolBatch", None, None),
            Hook("Stop", None, CHECK_TIME),
            Hook("SessionEnd", None, None),
        ],
        Client::Codex => &[
            Hook("SessionStart", None, CHECK_TIME),
            Hook("UserPromptSubmit", None, CHECK_TIME),
            Hook("PreToolUse", CODEX_TOOLS, CHECK_TIME),
            Hook("PostToolUse", CODEX_TOOLS, CHECK_TIME),
            Hook("Stop", None, CHECK_TIME),
            Hook("SessionEnd", None, None),
        ],
        Client::Gemini => &[
            Hook("SessionStart", None, CHECK_TIME),
            Hook("BeforeAgent", None, CHECK_TIME),
            Hook("BeforeTool", GEMINI_WRITERS, CHECK_TIME),
            Hook("AfterTool", GEMINI_TOOLS, CHECK_TIME),
            Hook("PreCompress", Some("manual"), None),
            Hook("AfterAgent", None, CHECK_TIME),
            Hook("SessionEnd", None, None),
        ],
    }
}

/// One registered command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    pub event: String,
    pub matcher: Option<String>,
    /// The program and its arguments.
    pub words: Vec<String>,
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// With `args`, the command is a program that runs without a shell; otherwise it is a shell's command line.
fn words(handler: &Value) -> Vec<String> {
    let command = handler["command"].as_str().unwrap_or_default();
    if handler["args"].is_array() {
        [command]
            .into_iter()
            .chain(items(&handler["args"]).filter_map(Value::as_str))
            .map(str::to_owned)
            .collect()
    } else {
        shlex::split(command.trim_start_matches("& ")).unwrap_or_else(|| vec![command.to_owned()])
    }
}

fn is_ours(words: &[String]) -> bool {
    let named_like_us = |program| {
        Path::new(program).file_name().is_some_and(|name| name.to_string_lossy().starts_with(PROGRAM))
    };
    matches!(words, [program, verb, ..] if verb == "hook" && named_like_us(program))
}

fn group(Hook(_, matcher, seconds): &Hook, client: Client, program: &str) -> CstInputValue {
    let mut handler = vec![("type".to_owned(), json!("command"))];
    if client == Client::Claude {
        handler.extend([("command".to_owned(), program.into()), ("args".to_owned(), json!(["hook"]))]);
    } else {
        // On Windows the shell is PowerShell, which runs a quoted path only after its call operator.
        let program = if cfg!(windows) {
            format!("& '{}'", program.replace('\'', "''"))
        } else {
            text::shell_word(program).into()
        };
        handler.push(("command".to_owned(), format!("{program} hook --agent {client}").into()));
    }
    let units_per_second = if client == Client::Gemini { 1000 } else { 1 };
    handler.extend(seconds.map(|seconds| ("timeout".to_owned(), (seconds * units_per_second).into())));
    let matcher = matcher.map(|matcher| ("matcher".to_owned(), matcher.into()));
    let handlers = ("hooks".to_owned(), CstInputValue::Array(vec![handler.into()]));
    CstInputValue::Object(matcher.into_iter().chain([handlers]).collect())
}

pub fn add(document: &Document, client: Client, program: &str) -> Result<(), Problem> {
    for hook in wanted(client) {
        let groups = document.list(&["hooks"], hook.0)?;
        let fresh = groups.append(group(hook, client, program));
        let (value, mut older) = (fresh.to_serde_value(), groups.elements());
        older.pop();
        // An equal group stays where it is, because Codex ties its trust to a hook's position.
        match older.iter().position(|group| group.to_serde_value() == value) {
            Some(equal) => {
                older.remove(equal);
                fresh.remove();
            }
            None => groups.ensure_multiline(),
        }
        older.into_iter().for_each(remove_from_group);
    }
    Ok(())
}

/// `original` is the file as it was before we first changed it, as far as that is known.
pub fn remove(document: &Document, original: &Document) {
    let events = document.get(&["hooks"]).and_then(|hooks| hooks.object_value());
    for event in events.iter().flat_map(|events| events.properties()) {
        let groups = event.array_value().map(|groups| groups.elements()).unwrap_or_default();
        let (name, had_groups) = (event.decoded_name().unwrap_or_default(), !groups.is_empty());
        groups.into_iter().for_each(remove_from_group);
        if had_groups {
            document.prune(&["hooks", &name], original);
        }
    }
}

/// A group goes with its last handler.
fn remove_from_group(group: CstNode) {
    let handlers = group.as_object().and_then(|group| group.array_value("hooks"));
    let (ours, others): (Vec<_>, Vec<_>) = (handlers.iter().flat_map(|handlers| handlers.elements()))
        .partition(|handler| is_ours(&words(&handler.to_serde_value().unwrap_or_default())));
    if others.is_empty() && !ours.is_empty() {
        group.remove();
    } else {
        ours.into_iter().for_each(|handler| handler.remove());
    }
}

pub fn inspect(settings: &Value, client: Client, place: Place, file: PathBuf) -> Registration {
    let (ours, others): (Vec<_>, Vec<_>) =
        handlers(settings).into_iter().partition(|handler| is_ours(&handler.words));
    let plugin = plugins(settings).any(|name| name == OUR_PLUGIN);
    let is_served = |Hook(event, matcher, _): &Hook| {
        let serves = |ours: &Handler| {
            ours.event == *event && ours.matcher.as_deref().is_none_or(|ours| Some(ours) == *matcher)
        };
        plugin || ours.iter().any(serves)
    };
    let missing = wanted(client).iter().filter(|hook| !is_served(hook)).map(|hook| hook.0).collect();
    let rivals = rivals(settings, &others).into_iter().collect();
    Registration { client, place, file, ours, plugin, missing, rivals, switched_off: switched_off(settings) }
}

fn handlers(settings: &Value) -> Vec<Handler> {
    let mut handlers = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in items(groups) {
            let matcher = group["matcher"].as_str().filter(|matcher| !matches!(*matcher, "" | "*" | ".*"));
            handlers.extend(items(&group["hooks"]).map(|handler| Handler {
                event: event.clone(),
                matcher: matcher.map(str::to_owned),
                words: words(handler),
            }));
        }
    }
    handlers
}

fn plugins(settings: &Value) -> impl Iterator<Item = &String> {
    let plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    plugins.filter(|(_, enabled)| **enabled == true).map(|(name, _)| name)
}

fn rivals(settings: &Value, others: &[Handler]) -> BTreeSet<String> {
    let commands = others.iter().map(|other| other.words.join(" "));
    let is_rival =
        |name: &&String| *name != OUR_PLUGIN && RIVAL_PLUGINS.iter().any(|rival| name.starts_with(rival));
    let plugins = plugins(settings).filter(is_rival).map(|name| format!("the plugin {name}"));
    commands.filter(|command| command.to_ascii_lowercase().contains(PROGRAM)).chain(plugins).collect()
}

fn switched_off(settings: &Value) -> Option<&'static str> {
    let names_us = |name: &Value| name.to_string().contains(PROGRAM);
    let switches = [
        ("disableAllHooks", settings["disableAllHooks"] == true),
        ("hooksConfig.enabled", settings["hooksConfig"]["enabled"] == false),
        ("hooksConfig.disabled", items(&settings["hooksConfig"]["disabled"]).any(names_us)),
    ];
    switches.into_iter().find_map(|(name, off)| off.then_some(name))
}
