//! One git process.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use bstr::ByteSlice;

use crate::Oid;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not run git: {0}")]
    Io(#[from] io::Error),
    #[error("`git {command}` failed: {message}")]
    Failed { command: String, message: String },
    #[error("git gave an answer that makes no sense: {0}")]
    Unexpected(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// What every call must see as it really is: no hook re-enters us, no replacement object or monitor stands in.
const NEUTRAL: [&str; 6] = [
    "--no-replace-objects",
    "--no-optional-locks",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.fsmonitor=false",
];

/// Input this small fits any pipe, so writing it can't wait on git's output being read.
const PIPE_CAPACITY: usize = 4096;

pub struct Git {
    command: Command,
    input: Vec<u8>,
}

impl Git {
    /// A git command in `dir`, in the repository that git finds from there and from the environment.
    pub fn new<S: AsRef<OsStr>>(dir: &Path, arguments: impl IntoIterator<Item = S>) -> Self {
        let mut command = Command::new("git");
        command.current_dir(dir).args(NEUTRAL).args(arguments);
        Self { command, input: Vec::new() }
    }

    pub fn args<S: AsRef<OsStr>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    /// Starts git with its input and output piped, for a conversation.
    pub fn spawn(mut self) -> Result<Child> {
        Ok(self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?)
    }

    /// Whatever git did, its exit status included.
    pub fn output(&mut self) -> Result<Output> {
        let mut child =
            self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdin, input) = (child.stdin.take(), &self.input);
        // A write fails only if git has exited, and then its status says why.
        let feed = move || drop(stdin.map(|mut stdin| stdin.write_all(input)));
        thread::scope(|scope| {
            if input.len() <= PIPE_CAPACITY {
                feed();
            } else {
                scope.spawn(feed);
            }
            Ok(child.wait_with_output()?)
        })
    }

    /// Standard output; any status but 0 is an error.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let words = self.command.get_args().skip(NEUTRAL.len()).take(4).map(OsStr::to_string_lossy);
        let message = output.stderr.trim().to_str_lossy().into_owned();
        Err(Error::Failed { command: words.collect::<Vec<_>>().join(" "), message })
    }

    /// Standard output without its last newline.
    pub fn text(self) -> Result<String> {
        Ok(self.bytes()?.trim_end().to_str_lossy().into_owned())
    }

    /// The object id that starts each line of the output.
    pub fn ids(self) -> Result<Vec<Oid>> {
        Ok(self.bytes()?.lines().filter_map(|line| Oid::parse(line.fields().next()?)).collect())
    }

    /// For questions that git answers with "no" by failing.
    pub fn try_text(self) -> Result<Option<String>> {
        match self.text() {
            Err(Error::Failed { .. }) => Ok(None),
            other => other.map(Some),
        }
    }
}

/// The fields of `-z` output.
pub fn nul_separated(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str(b"\0").filter(|field| !field.is_empty())
}
