//! What an agent did and what we answer, in no client's words.

mod answer;
mod call;
mod edit;

use std::path::PathBuf;

pub use answer::{Answer, Verdict};
pub use call::{Action, Call, FileChange, FileOp, Outcome, Replacement, SearchTool, ShellCall};
pub use edit::{apply, with_crlf};

/// One hook invocation.
#[derive(Clone, Debug)]
pub struct Event {
    pub kind: Kind,
    pub session_id: Option<String>,
    pub transcript: Option<PathBuf>,
    /// Set for a subagent's events.
    pub subagent: Option<String>,
    /// Absolute. Every path in `kind` is already resolved against it.
    pub cwd: PathBuf,
    /// The project root, where the client names one.
    pub project_dir: Option<PathBuf>,
    pub client: Traits,
}

/// What happened. A transcript is read as a list of these too, so both feed the same rules.
#[derive(Clone, Debug)]
pub enum Kind {
    SessionStart,
    /// A person's prompt. A task notification is [`Kind::Other`].
    Prompt,
    Compaction,
    BeforeCall(Call),
    AfterCall(Call, Outcome),
    /// The calls of one assistant message are over.
    BatchEnd,
    /// `again`: this hook has already kept the turn open once.
    TurnEnd {
        again: bool,
    },
    SessionEnd,
    Other,
}

/// What a client offers, so that no rule needs its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// It can say where one assistant message's calls end.
    pub has_batches: bool,
    /// It can put a question to the person.
    pub can_ask: bool,
    /// A note sent before a call reaches the model; otherwise it must wait until after.
    pub hears_notes_before_call: bool,
    /// Git's hooks run on the agent's commits.
    pub runs_git_hooks: bool,
}
