//! The value of one key, read as the type that the key calls for.

use crate::Problem;
use crate::problem::{quoted, suggestion};
use crate::yaml::{Entry, Node, Value};

pub const ON: [&str; 6] = ["1", "true", "on", "yes", "enable", "enabled"];
pub const OFF: [&str; 6] = ["0", "false", "off", "no", "disable", "disabled"];

pub fn is_one_of(words: &[&str], word: &str) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word.trim()))
}

/// Digits only: no sign, fraction or exponent.
pub fn whole_number(word: &str) -> Option<u64> {
    let word = word.trim();
    word.parse().ok().filter(|_| !word.starts_with('+'))
}

/// The items of a comma list. A comma between braces belongs to its glob.
pub fn comma_list(list: &str) -> Vec<String> {
    let mut depth = 0usize;
    let separates = |c| {
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        c == ',' && depth == 0
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

impl Entry {
    pub fn is_empty(&self) -> bool {
        matches!(self.node.value, Value::Null)
    }

    pub fn must_be(&self, expected: &str) -> Problem {
        let found = match &self.node.value {
            Value::Null => "empty".into(),
            Value::Text(text) => quoted(text),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a set of keys".into(),
        };
        Problem::at(self.line, format!("{} must be {expected}, not {found}", quoted(&self.key)))
    }

    fn scalar<T>(&self, expected: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T, Problem> {
        match &self.node.value {
            Value::Text(text) => read(text),
            _ => None,
        }
        .ok_or_else(|| self.must_be(expected))
    }

    pub fn text(&self) -> Result<String, Problem> {
        self.scalar("text", |text| Some(text.to_owned()))
    }

    pub fn switch(&self) -> Result<bool, Problem> {
        self.scalar("true or false", |word| {
            (is_one_of(&ON, word) || is_one_of(&OFF, word)).then(|| is_one_of(&ON, word))
        })
    }

    pub fn number(&self) -> Result<u64, Problem> {
        self.scalar("a whole number", whole_number)
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Problem> {
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>();
        let word = self.text().map_err(|_| self.must_be(&names().join(" or ")))?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
        chosen.map(|(_, value)| *value).ok_or_else(|| {
            let (key, hint) = (quoted(&self.key), suggestion(&word, &names()));
            Problem::at(self.line, format!("{key} can't be {}; {hint}", quoted(&word)))
        })
    }

    /// A list of texts. One text alone is a list of one.
    pub fn list(&self) -> Result<Vec<String>, Problem> {
        let item = |node: &Node| match &node.value {
            Value::Text(text) => Some(Ok(text.clone())),
            Value::Null => None,
            _ => Some(Err(Problem::at(
                node.line,
                format!("each item of {} must be text; put this one in quotes", quoted(&self.key)),
            ))),
        };
        match &self.node.value {
            Value::List(items) => items.iter().filter_map(item).collect(),
            Value::Map(_) => Err(self.must_be("a list")),
            _ => item(&self.node).into_iter().collect(),
        }
    }

    pub fn entries(&self) -> Result<&[Entry], Problem> {
        match &self.node.value {
            Value::Map(entries) => Ok(entries),
            Value::Null => Ok(&[]),
            _ => Err(self.must_be("indented `key: value` lines")),
        }
    }
}
