//! The `boundary:` section. It is enforcement, so anything unclear in it is an error.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::problem::quoted;
use crate::yaml::{Document, Entry, Node, Value};
use crate::{BOUNDARY, ConfigError, Problem};

const FORMATTER_TIMEOUT: u64 = 30;
const GENERATOR_TIMEOUT: u64 = 600;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub mode: Mode,
    pub scope: Scope,
    pub people: People,
    pub shell_writes: ShellWrites,
    /// More globs that only a person may produce.
    pub protected: Vec<String>,
    /// SSH public keys whose seals count.
    pub signers: Vec<String>,
    pub unsealed_authors: Vec<String>,
    /// By name, in the order of the file.
    pub producers: Vec<(String, Producer)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Enforce,
    Warn,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    #[default]
    Worktree,
    Commit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum People {
    #[default]
    Adopt,
    BetweenTurns,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShellWrites {
    #[default]
    Declared,
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Producer {
    Formatter(Formatter),
    Generator(Generator),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Formatter {
    pub files: Vec<String>,
    /// Never empty. `{path}` stands for the file's name.
    pub command: Vec<String>,
    pub inputs: Vec<String>,
    /// Seconds.
    pub timeout: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generator {
    /// Leading words by which it is recognised in an agent's shell call.
    pub commands: Vec<String>,
    /// What `gateguard run` starts. Empty if it is only ever recognised.
    pub command: Vec<String>,
    pub writes: Vec<String>,
    pub inputs: Vec<String>,
    /// Seconds.
    pub timeout: u64,
}

impl Policy {
    pub const KEYS: [&str; 8] =
        ["mode", "scope", "people", "shell_writes", "protected", "signers", "unsealed_authors", "producers"];

    /// `None` where the file has no `boundary` key.
    pub fn parse(file_text: &str) -> Result<Option<Self>, ConfigError> {
        section(file_text)?.as_ref().map(Self::read).transpose()
    }

    fn read(section: &Entry) -> Result<Self, Problem> {
        let keys = Keys::of(section)?.among(&Self::KEYS)?;
        let producers = keys.get("producers").map(Keys::of).transpose()?.map_or(&[][..], |keys| keys.entries);
        Ok(Self {
            mode: keys
                .choice("mode", &[("enforce", Mode::Enforce), ("warn", Mode::Warn), ("off", Mode::Off)])?,
            scope: keys.choice("scope", &[("worktree", Scope::Worktree), ("commit", Scope::Commit)])?,
            people: keys
                .choice("people", &[("adopt", People::Adopt), ("between-turns", People::BetweenTurns)])?,
            shell_writes: keys.choice(
                "shell_writes",
                &[("declared", ShellWrites::Declared), ("never", ShellWrites::Never)],
            )?,
            protected: keys.list("protected")?,
            signers: keys.list("signers")?,
            unsealed_authors: keys.list("unsealed_authors")?,
            producers: producers
                .iter()
                .map(|entry| Ok((entry.key.clone(), Producer::read(entry)?)))
                .collect::<Result<_, Problem>>()?,
        })
    }
}

impl Producer {
    fn read(entry: &Entry) -> Result<Self, Problem> {
        type Read = fn(Keys) -> Result<Producer, Problem>;
        let keys = Keys::of(entry)?;
        let kind = keys.get("kind").ok_or_else(|| keys.lacks("`kind: formatter` or `kind: generator`"))?;
        kind.choice::<Read>(&[("formatter", Formatter::read), ("generator", Generator::read)])?(keys)
    }
}

impl Formatter {
    pub const KEYS: [&str; 5] = ["kind", "files", "command", "inputs", "timeout"];

    fn read(keys: Keys) -> Result<Producer, Problem> {
        let keys = keys.among(&Self::KEYS)?;
        let formatter = Self {
            files: keys.list("files")?,
            command: keys.command()?,
            inputs: keys.list("inputs")?,
            timeout: keys.timeout(FORMATTER_TIMEOUT)?,
        };
        if formatter.files.is_empty() {
            Err(keys.lacks("`files`: the globs that it formats"))
        } else if formatter.command.is_empty() {
            Err(keys.lacks("`command`: the program and its arguments"))
        } else {
            Ok(Producer::Formatter(formatter))
        }
    }
}

impl Generator {
    pub const KEYS: [&str; 6] = ["kind", "commands", "command", "writes", "inputs", "timeout"];

    fn read(keys: Keys) -> Result<Producer, Problem> {
        let keys = keys.among(&Self::KEYS)?;
        let generator = Self {
            commands: keys.list("commands")?,
            command: keys.command()?,
            writes: keys.list("writes")?,
            inputs: keys.list("inputs")?,
            timeout: keys.timeout(GENERATOR_TIMEOUT)?,
        };
        if generator.writes.is_empty() {
            Err(keys.lacks("`writes`: the globs that it may change"))
        } else if generator.command.is_empty() && generator.commands.is_empty() {
            Err(keys.lacks("`command` or `commands`"))
        } else if generator.commands.iter().any(|words| words.trim().is_empty()) {
            Err(keys.lacks("a word in each of its `commands`"))
        } else {
            Ok(Producer::Generator(generator))
        }
    }
}

/// The keys below one entry, none of them twice.
struct Keys<'a> {
    owner: &'a Entry,
    entries: &'a [Entry],
}

impl<'a> Keys<'a> {
    fn of(owner: &'a Entry) -> Result<Self, Problem> {
        let entries = owner.entries()?;
        let mut seen = std::collections::BTreeSet::new();
        match entries.iter().find(|entry| !seen.insert(&entry.key)) {
            Some(repeat) => Err(repeated(repeat)),
            None => Ok(Self { owner, entries }),
        }
    }

    fn among(self, known: &[&str]) -> Result<Self, Problem> {
        match self.entries.iter().find(|entry| !known.contains(&entry.key.as_str())) {
            Some(stranger) => Err(Problem::unknown_key(stranger.line, &stranger.key, known)),
            None => Ok(self),
        }
    }

    fn get(&self, key: &str) -> Option<&'a Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    fn lacks(&self, what: &str) -> Problem {
        Problem::at(self.owner.line, format!("{} needs {what}", quoted(&self.owner.key)))
    }

    fn choice<T: Copy + Default>(&self, key: &str, choices: &[(&str, T)]) -> Result<T, Problem> {
        self.get(key).map_or(Ok(T::default()), |entry| entry.choice(choices))
    }

    fn list(&self, key: &str) -> Result<Vec<String>, Problem> {
        self.get(key).map_or(Ok(Vec::new()), Entry::list)
    }

    /// No shell will split it, so a command line in one string is a mistake.
    fn command(&self) -> Result<Vec<String>, Problem> {
        match self.get("command") {
            Some(entry) if entry.text().is_ok_and(|line| line.contains(' ')) => {
                Err(entry.must_be("a list of words, such as [cargo, fmt]"))
            }
            _ => self.list("command"),
        }
    }

    fn timeout(&self, default: u64) -> Result<u64, Problem> {
        self.get("timeout").map_or(Ok(default), |entry| {
            entry.number().ok().filter(|&seconds| seconds > 0).ok_or_else(|| entry.must_be("seconds, from 1"))
        })
    }
}

fn repeated(entry: &Entry) -> Problem {
    Problem::at(entry.line, format!("{} appears twice; keep one", quoted(&entry.key)))
}

fn section(file_text: &str) -> Result<Option<Entry>, Problem> {
    let Document { entries, faults } = Document::parse(file_text);
    let mut sections = entries.into_iter().filter(|entry| entry.key == BOUNDARY);
    let found = sections.next();
    // A broken file may hide a section that was meant to be there.
    let hidden =
        found.is_none() && file_text.lines().any(|line| !is_comment(line) && line.contains(BOUNDARY));
    match (faults.into_iter().find(|(key, _)| hidden || key == BOUNDARY), sections.next()) {
        (Some((_, fault)), _) => Err(fault),
        (None, Some(second)) => Err(repeated(&second)),
        (None, None) => Ok(found),
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// SHA-256, in hex, of what the section says, however it is laid out or saved. No section is an empty one.
pub fn policy_digest(file_text: &str) -> String {
    let canonical = match section(file_text) {
        Ok(Some(section)) if !section.is_empty() => canonical(&section.node, false),
        Ok(_) => json!({}),
        Err(_) => json!(file_text),
    };
    hex::encode(Sha256::digest(canonical.to_string()))
}

/// Keys are sorted, except that producers run in the order given.
fn canonical(node: &Node, keep_order: bool) -> serde_json::Value {
    match &node.value {
        Value::Null => json!(null),
        Value::Text(text) => json!(text),
        Value::List(items) => items.iter().map(|item| canonical(item, false)).collect(),
        Value::Map(entries) => {
            let mut pairs: Vec<_> = entries
                .iter()
                .map(|entry| (&entry.key, canonical(&entry.node, entry.key == "producers")))
                .collect();
            if keep_order {
                return json!(pairs);
            }
            pairs.sort_by_key(|(key, _)| *key);
            pairs.into_iter().collect()
        }
    }
}
