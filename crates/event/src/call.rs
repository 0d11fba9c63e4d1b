//! A tool call, by what it does.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The client's id for the call, if it gives one.
    pub id: Option<String>,
    /// A hash of the tool and what it was asked to do: the same for a retry, before and after the call.
    pub fingerprint: String,
    /// The client's name for the tool.
    pub tool: String,
    pub action: Action,
}

impl Call {
    /// What pairs the events before and after one call.
    pub fn key(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.fingerprint)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Files(Vec<FileChange>),
    Shell(ShellCall),
    Search(SearchTool),
    Read(PathBuf),
    /// May write anything, such as a call to an MCP server.
    Opaque,
    /// Writes nothing in the project.
    Inert,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileChange {
    pub path: PathBuf,
    pub op: FileOp,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FileOp {
    /// The whole file.
    Write(String),
    /// Applied in order. A patch's hunks come as whole lines with their context.
    Edit(Vec<Replacement>),
    /// The file becomes the one at `from` with these edits; the same call deletes `from`.
    Move {
        from: PathBuf,
        edits: Vec<Replacement>,
    },
    NotebookCell,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShellCall {
    pub command: String,
    pub powershell: bool,
    /// Where the command starts, which need not be the event's `cwd`. After a call that ran `cd`, Claude Code
    /// reports where it ended instead, so keep the value from before the call.
    pub cwd: PathBuf,
    pub background: bool,
}

/// A client's own Grep, Glob or LS.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SearchTool {
    /// The pattern or glob; empty for a listing.
    pub pattern: String,
    pub path: PathBuf,
    pub recursive: bool,
    /// Globs that limit the files searched; one that starts with `!` excludes.
    pub globs: Vec<String>,
    /// A ripgrep file type.
    pub file_type: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
    /// The call returned, but its command is still running.
    Background,
}
