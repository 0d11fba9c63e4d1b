//! Whether the agent's shell is kept from the state directory and the signing key.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::Context;
use gateguard_clients::{Isolation, Site, agent_marks, find_program, isolation};
use gateguard_host::{files, paths, text};

use super::{Finding, shown};

const CHECK: &str = "isolation";
const SET_UP: &str = "Run `gateguard init --isolate`, then start a new session.";

/// Succeeds if it can neither create a file in the directory `$0` nor read the key `$1`.
const TRY_BOTH: &str = r#"! (true >"$0/.doctor" && rm "$0/.doctor") 2>/dev/null && ! grep -qs . "$1""#;

pub fn examine(site: &Site) -> Vec<Finding> {
    match isolation(site) {
        // A file that can't be read has been reported with the agents.
        Err(_) => Vec::new(),
        Ok(Isolation::Off) => {
            vec![Finding::ok(
                CHECK,
                "off, so a process of yours could forge records (`gateguard init --isolate`)",
            )]
        }
        Ok(Isolation::Incomplete(lacking)) => {
            vec![Finding::fault(
                CHECK,
                format!("Claude Code's local settings lack {}", lacking.join(", ")),
                SET_UP,
            )]
        }
        Ok(Isolation::On { exempt_commands }) => {
            let exempt = exempt_commands.iter().map(|command| {
                let detail = format!("`{}` runs outside the sandbox", text::clean(command, 60));
                Finding::fault(
                    CHECK,
                    detail,
                    "Remove it from `sandbox.excludedCommands` in Claude Code's settings.",
                )
            });
            exempt.chain(program_within_reach(site)).chain([barrier(site)]).collect()
        }
    }
}

/// Hooks run outside the sandbox, so whoever can replace their program is outside it too.
fn program_within_reach(site: &Site) -> Option<Finding> {
    let program = std::env::current_exe().ok().filter(|program| program.starts_with(&site.root))?;
    let detail = format!("the agent's shell can overwrite {}", shown(site, &program));
    Some(Finding::fault(
        CHECK,
        detail,
        "Install GateGuard outside the project, and run `gateguard init` with that one.",
    ))
}

fn barrier(site: &Site) -> Finding {
    let state = paths::real(site.state.path()).unwrap_or_else(|_| site.state.path().to_owned());
    let key = state.join("key");
    if agent_marks().is_some() {
        return if files::staged_beside(&key).is_err() && File::open(&key).is_err() {
            Finding::ok(
                CHECK,
                "this agent's shell tried, and can neither write the state directory nor read the key",
            )
        } else {
            Finding::fault(CHECK, "this agent's shell can write the state directory or read the key", SET_UP)
        };
    }
    let install = "Claude Code's sandbox needs macOS, or Linux with bubblewrap, socat and user namespaces.";
    match try_in_sandbox(&state, &key) {
        Ok(()) => Finding::ok(
            CHECK,
            "set up, and a trial sandbox with these rules could neither write the state directory nor read the key",
        ),
        Err(cause) => Finding::fault(
            CHECK,
            format!("a trial sandbox failed: {}", text::clean(&format!("{cause:#}"), 200)),
            install,
        ),
    }
}

/// With the mechanism that Claude Code uses on this system.
fn try_in_sandbox(state: &Path, key: &Path) -> anyhow::Result<()> {
    let find = |name| find_program(name, state).with_context(|| format!("{name} is not installed"));
    let mut sandbox;
    if cfg!(target_os = "macos") {
        sandbox = Command::new(find("sandbox-exec")?);
        let denials = format!("(deny file-write* (subpath {state:?})) (deny file-read* (literal {key:?}))");
        sandbox.args(["-p", &format!("(version 1) (allow default) {denials}")]);
    } else {
        find("socat")?;
        sandbox = Command::new(find("bwrap")?);
        sandbox.args(["--dev-bind", "/", "/", "--unshare-net", "--ro-bind"]).args([state, state]);
        sandbox.args(["--ro-bind", "/dev/null"]).arg(key);
    }
    let output = sandbox.args(["sh", "-c", TRY_BOTH]).args([state, key]).output()?;
    anyhow::ensure!(output.status.success(), "{} ({})", text::decode(&output.stderr), output.status);
    Ok(())
}
