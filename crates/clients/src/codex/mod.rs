//! Codex's tools, by what they do. It reads and searches through the shell.

mod patch;

use gateguard_event::{Action, ShellCall};

pub use patch::Patch;

use crate::delivery::{Input, Result};

pub fn action(tool: &str, input: &Input) -> Result<Action> {
    Ok(match tool {
        "Bash" => Action::Shell(ShellCall { powershell: cfg!(windows), ..input.shell()? }),
        "apply_patch" => match patch_in(input).changes() {
            changes if changes.is_empty() => Action::Opaque,
            changes => Action::Files(changes),
        },
        other if other.starts_with("mcp__") => Action::Opaque,
        _ => Action::Inert,
    })
}

pub fn patch_in(input: &Input) -> Patch {
    Patch::parse(&input.fields.text("command").unwrap_or_default(), input.cwd)
}
