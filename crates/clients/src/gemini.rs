//! Gemini CLI's tools: what they do, how they came out, and the text they produce.

use std::path::{Path, PathBuf};

use gateguard_event::{Action, FileChange, FileOp, Outcome, SearchTool, ShellCall, apply, with_crlf};
use gateguard_host::paths;

use crate::claude::exclusions;
use crate::delivery::{Input, Result, replacement};
use crate::json::Object;
use crate::replay::{Draft, Prediction, Source};

pub fn action(tool: &str, input: &Input) -> Result<Action> {
    let fields = &input.fields;
    let dir = || input.path_or_cwd(if fields.has("dir_path") { "dir_path" } else { "path" });
    let search = |recursive, globs| {
        let pattern = fields.string("pattern").unwrap_or_default();
        Action::Search(SearchTool { pattern, path: dir(), recursive, globs, file_type: None })
    };
    Ok(match tool {
        "replace" => input.change("file_path", FileOp::Edit(vec![replacement(fields, "allow_multiple")]))?,
        "write_file" => input.whole_file()?,
        "run_shell_command" => Action::Shell(ShellCall {
            cwd: dir(),
            powershell: cfg!(windows),
            background: fields.flag("is_background"),
            ..input.shell()?
        }),
        "grep_search" | "search_file_content" => search(
            true,
            ["include_pattern", "include"].iter().filter_map(|name| fields.given(name)).collect(),
        ),
        "glob" => search(true, Vec::new()),
        "list_directory" => search(false, exclusions(fields.strings("ignore"))),
        "read_file" => Action::Read(input.path("file_path")?),
        other if other.starts_with("mcp_") || other.starts_with("discovered_tool_") => Action::Opaque,
        _ => Action::Inert,
    })
}

pub fn outcome(action: &Action, response: &Object) -> Outcome {
    match action {
        _ if response.has("error") => Outcome::Failed,
        Action::Shell(shell) if shell.background => Outcome::Background,
        Action::Shell(_) => shell_outcome(&response.text("llmContent").unwrap_or_default()),
        _ => Outcome::Succeeded,
    }
}

/// The exit code is only a line of the text for the model, after the output.
fn shell_outcome(report: &str) -> Outcome {
    const TRAILER_LINES: usize = 5;
    let trailer = |label| report.lines().rev().take(TRAILER_LINES).find_map(|line| line.strip_prefix(label));
    match trailer("Exit Code: ") {
        _ if report.lines().take(2).any(|line| line.starts_with("Command moved to background")) => {
            Outcome::Background
        }
        // How a search says "no match".
        Some("1") if trailer("Output: ") == Some("(empty)") => Outcome::Succeeded,
        None | Some("0") if trailer("Signal: ").is_none() => Outcome::Succeeded,
        _ => Outcome::Failed,
    }
}

/// The old and new text of a file that a tool wrote.
#[derive(Debug)]
pub struct Response {
    path: Option<PathBuf>,
    original: Option<String>,
    content: Option<String>,
}

impl Response {
    pub fn new(response: &Object) -> Self {
        let shown = response.object("returnDisplay");
        Self {
            path: shown.given("filePath").map(PathBuf::from),
            original: shown.string("originalContent"),
            content: shown.string("newContent"),
        }
    }

    /// `replace` matches loosely, re-indents and may have a model repair the call, so the text that it reports
    /// is the only account of what it wrote.
    pub fn predict(&self, change: &FileChange, gated: &Source) -> Option<Prediction> {
        // Given a relative path that doesn't exist, it edits a file of that name elsewhere, which passed no gate.
        let elsewhere =
            |path: &Path| path != change.path && paths::real(path).ok() != paths::real(&change.path).ok();
        if self.path.as_deref().is_some_and(elsewhere) {
            return None;
        }
        match &change.op {
            FileOp::Write(sent) => Some(saved(gated, self.content.as_ref().unwrap_or(sent)).into()),
            FileOp::Edit(edits) => Some(gated.predict_from(self.original.as_deref(), |file| {
                let text = self.content.clone().or_else(|| apply(&file.normalised(), edits));
                text.iter().map(|text| saved(file, text)).collect()
            })),
            _ => None,
        }
    }
}

/// One CRLF in the old file makes every line of the new one end so.
fn saved(file: &Source, text: &str) -> Draft {
    let crlf = file.has_crlf() || (cfg!(windows) && file.text.is_empty());
    file.replaced(if crlf { with_crlf(text) } else { text.to_owned() })
}
