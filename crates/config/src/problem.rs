//! What is wrong with a setting, where, and what was probably meant.

use gateguard_host::text;

use crate::FILE_NAME;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map_or(String::new(), |line| format!("{FILE_NAME}, line {line}: ")))]
pub struct Problem {
    /// `None` for a variable, or for the file as a whole.
    pub line: Option<usize>,
    pub message: String,
}

/// A problem that makes the policy unusable.
pub type ConfigError = Problem;

impl Problem {
    pub(crate) fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    pub(crate) fn unknown_key(line: usize, key: &str, known: &[&str]) -> Self {
        Self::at(line, format!("unknown key {}; {}", quoted(key), suggestion(key, known)))
    }
}

pub(crate) fn quoted(word: &str) -> String {
    format!("`{}`", text::clean(word, 60))
}

/// The nearest of `known`, or all of them if none is near.
pub(crate) fn suggestion(word: &str, known: &[&str]) -> String {
    let word = text::clean(word, 60).to_lowercase().replace(['-', ' '], "_");
    let likeness = |name: &str| {
        let last = name.rsplit('.').next().unwrap_or(name);
        let contained = word.len() > 3 && (last.contains(&word) || word.contains(last));
        let spelling = |name| strsim::normalized_damerau_levenshtein(&word, name);
        spelling(last).max(spelling(name)).max(if contained { 0.7 } else { 0.0 })
    };
    let nearest = known.iter().rev().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness >= 0.6 => format!("did you mean `{name}`?"),
        _ => format!("use one of {}", known.join(", ")),
    }
}
