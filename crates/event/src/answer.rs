//! What a hook says back. There is no "allow": that would skip the user's own permission rules.

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub verdict: Verdict,
    /// For the model.
    pub notes: Vec<String>,
    /// For the person.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Pass,
    /// Put the call to the person.
    Ask(String),
    /// Refuse the call, or at the end of a turn keep the agent working.
    Deny(String),
}

impl Answer {
    pub fn deny(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::Deny(reason.into()), ..Self::default() }
    }

    pub fn is_denial(&self) -> bool {
        matches!(self.verdict, Verdict::Deny(_))
    }

    /// Adds another layer's answer; the stricter verdict stands.
    pub fn merge(&mut self, other: Answer) {
        if !self.is_denial() && other.verdict != Verdict::Pass {
            self.verdict = other.verdict;
        }
        self.notes.extend(other.notes);
        self.warnings.extend(other.warnings);
    }
}
