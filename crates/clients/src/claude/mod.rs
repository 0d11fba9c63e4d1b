//! Claude Code's tools, by what they do.

mod edits;
pub mod transcript;

use gateguard_event::{Action, FileChange, FileOp, Outcome, SearchTool, ShellCall};
use gateguard_host::paths;

pub use edits::Response;

use crate::delivery::{Input, PayloadError, Result, replacement};
use crate::json::Object;

pub fn action(tool: &str, input: &Input) -> Result<Action> {
    let fields = &input.fields;
    let background = fields.flag("run_in_background");
    let search = |recursive, globs, file_type| {
        let pattern = fields.string("pattern").unwrap_or_default();
        Action::Search(SearchTool { pattern, path: input.path_or_cwd("path"), recursive, globs, file_type })
    };
    Ok(match tool.to_ascii_lowercase().as_str() {
        "edit" => input.change("file_path", FileOp::Edit(vec![replacement(fields, "replace_all")]))?,
        "multiedit" => Action::Files(multi_edit(input)?),
        "write" => input.whole_file()?,
        "notebookedit" => input.change("notebook_path", FileOp::NotebookCell)?,
        "bash" => Action::Shell(ShellCall { background, ..input.shell()? }),
        "powershell" => Action::Shell(ShellCall { background, powershell: true, ..input.shell()? }),
        // Without a command it listens to a WebSocket.
        "monitor" if fields.has("command") => Action::Shell(ShellCall { background: true, ..input.shell()? }),
        "grep" => search(true, split_globs(&fields.text("glob").unwrap_or_default()), fields.given("type")),
        "glob" => search(true, Vec::new(), None),
        "ls" => search(false, exclusions(fields.strings("ignore")), None),
        "read" => Action::Read(input.path("file_path")?),
        other if other.starts_with("mcp__") => Action::Opaque,
        _ => Action::Inert,
    })
}

/// One change for each file. An entry may name a file of its own.
fn multi_edit(input: &Input) -> Result<Vec<FileChange>> {
    let mut files: Vec<(_, Vec<_>)> = Vec::new();
    for entry in input.fields.objects("edits") {
        let own = entry.given("file_path").map(|path| paths::resolve(input.cwd, path));
        let path = own.map_or_else(|| input.path("file_path"), Ok)?;
        let edit = replacement(&entry, "replace_all");
        match files.iter_mut().find(|(known, _)| *known == path) {
            Some((_, edits)) => edits.push(edit),
            None => files.push((path, vec![edit])),
        }
    }
    if files.is_empty() {
        return Err(PayloadError::Missing("edits"));
    }
    Ok(files.into_iter().map(|(path, edits)| FileChange { path, op: FileOp::Edit(edits) }).collect())
}

/// Grep takes several globs in one string, parted by spaces, or by commas where there are no braces.
fn split_globs(globs: &str) -> Vec<String> {
    let parts = globs.split_whitespace().flat_map(|word| word.split(|c| c == ',' && !word.contains('{')));
    parts.filter(|glob| !glob.is_empty()).map(str::to_owned).collect()
}

pub fn exclusions(globs: Vec<String>) -> Vec<String> {
    globs.into_iter().map(|glob| format!("!{glob}")).collect()
}

/// How a call that the client reports as finished came out.
pub fn outcome(action: &Action, response: &Object) -> Outcome {
    match action {
        Action::Shell(shell) if shell.background || response.has("backgroundTaskId") => Outcome::Background,
        Action::Shell(_) if response.flag("interrupted") => Outcome::Failed,
        // A staged edit waits for review, and the file is unchanged.
        Action::Files(_) if response.flag("staged") || response.given("error").is_some() => Outcome::Failed,
        _ => Outcome::Succeeded,
    }
}

/// Whether text that arrives as a prompt is the client's own notice that a background task ended.
pub fn is_notice(prompt: &str) -> bool {
    prompt.trim_start().starts_with("<task-notification>")
}
