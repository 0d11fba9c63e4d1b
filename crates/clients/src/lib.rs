//! Each agent client's JSON, settings file and quirks.

mod answer;
mod claude;
mod codex;
mod delivery;
mod gemini;
mod json;
mod presence;
mod probe;
mod replay;
mod settings;

use std::fmt;
use std::str::FromStr;

use gateguard_event::Traits;

pub use claude::transcript::history;
pub use delivery::{Delivery, PayloadError};
pub use presence::agent_marks;
pub use probe::{ProbeError, find_program};
pub use replay::Replayed;
pub use settings::{
    Handler, Isolation, LOCAL_SETTINGS, Place, Registered, Registration, SETTINGS_FILES, SettingsError, Site,
    isolate, isolation, registrations, unregister,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Client {
    #[default]
    Claude,
    Codex,
    Gemini,
}

#[derive(Debug, thiserror::Error)]
#[error("unknown agent {0:?}: use claude, codex or gemini")]
pub struct UnknownClient(String);

impl Client {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// As `--agent` spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// As its makers spell it.
    pub fn title(&self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    pub fn traits(&self) -> Traits {
        Traits {
            has_batches: *self == Self::Claude,
            can_ask: *self == Self::Claude,
            hears_notes_before_call: *self != Self::Gemini,
            runs_git_hooks: *self != Self::Gemini,
        }
    }

    /// What the person must still do before this client runs newly registered hooks.
    pub fn trust_step(&self) -> Option<&'static str> {
        match self {
            Self::Claude => None,
            Self::Codex => Some(
                "Codex silently skips hooks that you haven't trusted: start `codex` here, trust the folder, \
                 then approve them under /hooks.",
            ),
            Self::Gemini => {
                Some("Gemini CLI runs hooks only in a trusted folder: start `gemini` here and trust it.")
            }
        }
    }
}

impl FromStr for Client {
    type Err = UnknownClient;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|client| client.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| UnknownClient(name.to_owned()))
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
