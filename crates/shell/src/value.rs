//! What is known of a word's value, of what flows through a pipe, and of where a command runs.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use gateguard_host::paths;

use crate::{Operand, glob};

/// A command with more words than this is too large to read, so text is split no further.
pub const MAX_WORDS: usize = 100_000;
const MAX_PATH_BYTES: usize = 4096;
/// A selection under more roots than this counts as being anywhere.
const MAX_ROOTS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Value {
    /// Unquoted. What isn't known keeps its source text.
    pub text: String,
    /// The same as a pattern, if the shell will expand it.
    pub glob: Option<String>,
    pub origin: Origin,
    /// A comma joins it to the PowerShell argument before it.
    pub listed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Known,
    Unknown,
    /// What `mktemp` made in this call, or a path inside it.
    Temporary,
    /// Any number of paths, found under these roots; with no roots, anywhere.
    Many(Rc<[Operand]>),
}

impl Value {
    pub fn new(text: impl Into<String>, origin: Origin) -> Self {
        Self { text: text.into(), origin, ..Self::default() }
    }

    pub fn known(text: impl Into<String>) -> Self {
        Self::new(text, Origin::Known)
    }

    pub fn many(roots: impl IntoIterator<Item = Operand>) -> Self {
        let roots: Rc<[_]> = roots.into_iter().take(MAX_ROOTS + 1).collect();
        Self::new("{}", Origin::Many(if roots.len() > MAX_ROOTS { Rc::default() } else { roots }))
    }

    /// Text that the program itself reads as a glob.
    pub fn pattern(mut self) -> Self {
        self.glob = self.glob.or_else(|| glob::has_wildcard(&self.text).then(|| self.text.clone()));
        self
    }

    /// The values as one, with blanks between them.
    pub fn join<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut values = values.into_iter();
        let mut joined = values.next().cloned().unwrap_or_default();
        for value in values {
            joined.text.extend([" ", &value.text]);
            joined.glob = None;
            joined.origin = match (&joined.origin, &value.origin) {
                (Origin::Many(_), _) | (_, Origin::Many(_)) => Origin::Many(Rc::default()),
                _ if joined.is_known() && value.is_literal() => Origin::Known,
                _ => Origin::Unknown,
            };
        }
        joined
    }

    pub fn is_known(&self) -> bool {
        self.origin == Origin::Known
    }

    pub fn is_literal(&self) -> bool {
        self.is_known() && self.glob.is_none()
    }

    /// Whether it may stand for any number of files.
    pub fn is_plural(&self) -> bool {
        self.glob.is_some() || matches!(self.origin, Origin::Many(_))
    }

    /// What follows `offset`, as the value in `--name=value`.
    pub fn tail(&self, offset: usize) -> Self {
        Self::new(&self.text[offset..], self.origin.clone())
    }
}

#[derive(Clone, Debug, Default)]
pub enum Stream {
    /// No pipe, or no output.
    Empty,
    #[default]
    Unknown,
    Text(Value),
    /// Paths or PowerShell objects.
    Items(Vec<Value>),
    File(PathBuf),
}

impl Stream {
    /// As `xargs` or `read` would take it.
    pub fn items(&self) -> Vec<Value> {
        match self {
            Self::Items(items) => items.clone(),
            Self::Text(text) if text.is_literal() => {
                let words = text.text.split(|c: char| c.is_whitespace() || c == '\0');
                words.filter(|word| !word.is_empty()).take(MAX_WORDS + 1).map(Value::known).collect()
            }
            Self::Text(text) => vec![Value { text: text.text.trim_end().to_owned(), ..text.clone() }],
            Self::Empty | Self::Unknown | Self::File(_) => vec![Value::many([])],
        }
    }

    /// This output, and then `next`.
    pub fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::Empty, only) | (only, Self::Empty) => only,
            (Self::Text(mut first), Self::Text(second)) => {
                first.origin =
                    if first.is_literal() && second.is_literal() { Origin::Known } else { Origin::Unknown };
                first.text.push_str(&second.text);
                Self::Text(Value { glob: None, ..first })
            }
            (Self::Items(mut first), Self::Items(second)) => {
                first.extend(second);
                Self::Items(first)
            }
            (Self::Text(text), _) | (_, Self::Text(text)) => {
                Self::Text(Value::new(text.text, Origin::Unknown))
            }
            _ => Self::Unknown,
        }
    }
}

/// A working directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Local(Rc<Path>),
    Unknown,
    Temporary,
    /// Another machine, or a container.
    Remote,
}

/// What a word names, taken as a path.
pub enum Target {
    Local(Operand),
    Unknown,
    /// `/dev/null` and its like, or a temporary file of this call.
    Disposable,
    /// A device, or a path on another machine.
    External,
}

impl Place {
    pub fn path(&self) -> Option<&Path> {
        if let Self::Local(path) = self { Some(path) } else { None }
    }

    pub fn enter(&self, dir: &Value) -> Self {
        match self.locate(dir) {
            _ if *self == Self::Remote => Self::Remote,
            _ if dir.text.is_empty() => self.clone(),
            Target::Local(Operand::Path(path)) => Self::Local(path.into()),
            Target::Disposable => Self::Temporary,
            _ => Self::Unknown,
        }
    }

    pub fn locate(&self, value: &Value) -> Target {
        let (text, path) = (value.text.as_str(), Path::new(&value.text));
        if value.origin == Origin::Temporary || is_stream(text) {
            return Target::Disposable;
        }
        let base = match self {
            Self::Remote => return Target::External,
            _ if is_device(text) || (has_drive(text) && !path.is_absolute()) => return Target::External,
            _ if !value.is_known() => return Target::Unknown,
            _ if text.len() + self.path().map_or(0, |base| base.as_os_str().len()) > MAX_PATH_BYTES => {
                return Target::Unknown;
            }
            Self::Local(base) => base,
            _ if path.has_root() => Path::new("/"),
            Self::Temporary if !text.contains("..") => return Target::Disposable,
            _ => return Target::Unknown,
        };
        Target::Local(match &value.glob {
            None => Operand::Path(paths::resolve(base, path)),
            Some(pattern) => Operand::Glob(absolute_glob(base, pattern)),
        })
    }
}

fn absolute_glob(base: &Path, pattern: &str) -> String {
    let base =
        if Path::new(pattern).has_root() { String::new() } else { glob::escape(&glob::slashed(base)) + "/" };
    let whole = base + pattern;
    let mut segments = Vec::new();
    for segment in whole.split('/') {
        match segment {
            "" | "." if !segments.is_empty() => {}
            ".." => segments.truncate((segments.len() - 1).max(1)),
            _ => segments.push(segment),
        }
    }
    segments.join("/") + if pattern.ends_with('/') { "/" } else { "" }
}

fn is_stream(path: &str) -> bool {
    match path.strip_prefix("/dev/") {
        Some("null" | "zero" | "stdout" | "stderr" | "stdin" | "full" | "console" | "random" | "urandom") => {
            true
        }
        Some(name) => ["fd/", "tty", "pts/"].iter().any(|prefix| name.starts_with(prefix)),
        None => path.is_empty() || path.starts_with("/proc/self/fd/"),
    }
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/") && !path.starts_with("/dev/shm")
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}
