//! The outcomes of a call, by the words that the metrics and the ledger use.

use serde::{Deserialize, Serialize};

/// Where one call has several, the greatest speaks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Pass,
    RoutineReadonly,
    PassExempt,
    PassSubagent,
    PassChecked,
    Trivial,
    Cap,
    Sibling,
    Credit,
    Held,
    RoutineDeny,
    Deny,
    DestructiveDeny,
}

impl Decision {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::RoutineReadonly => "routine-readonly",
            Self::PassExempt => "pass-exempt",
            Self::PassSubagent => "pass-subagent",
            Self::PassChecked => "pass-checked",
            Self::Trivial => "trivial",
            Self::Cap => "cap",
            Self::Sibling => "sibling",
            Self::Credit => "credit",
            Self::Held => "held",
            Self::RoutineDeny => "routine-deny",
            Self::Deny => "deny",
            Self::DestructiveDeny => "destructive-deny",
        }
    }

    pub fn is_denial(self) -> bool {
        self >= Self::Held
    }
}
