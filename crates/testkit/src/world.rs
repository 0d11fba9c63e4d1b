//! A project, a home and an environment that no other test shares.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Agent, Setup};

pub struct World {
    /// Holds `project`, `home` and `bin`, and has room for remotes and other clones.
    pub top: PathBuf,
    pub root: PathBuf,
    pub home: PathBuf,
    /// GateGuard's default state directory.
    pub state: PathBuf,
    /// The whole environment of every process started here.
    pub env: BTreeMap<String, OsString>,
    pub(crate) _guard: tempfile::TempDir,
}

/// A process that has ended.
#[derive(Clone, Debug)]
pub struct Ran {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Runs `command` to its end with `input` on standard input.
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut stdin = tempfile::tempfile().expect("a temporary file");
        stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).expect("room for the input");
        let output = command.stdin(stdin).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    pub fn ok(&self) -> bool {
        self.code == 0
    }

    /// Standard output, then standard error.
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

impl World {
    /// Stages everything and commits it.
    pub const COMMIT: &str = "git add -A && git commit -qm Change";

    /// The default [`Setup`].
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Setup::new(binary).build()
    }

    /// A new session, which has had its first prompt.
    pub fn agent(&self) -> Agent<'_> {
        Agent::start(self, true)
    }

    /// A new session that sends only `PreToolUse`, so that its transcript is the sole evidence.
    pub fn agent_without_events(&self) -> Agent<'_> {
        Agent::start(self, false)
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// Writes a file, and its directories, behind GateGuard's back.
    pub fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, content))
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// A program in the project, with this world's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env);
        command
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let ran = self.try_sh(script);
        assert!(ran.ok(), "`{script}` exited with {}:\n{}", ran.code, ran.output());
        ran.stdout
    }

    pub fn try_sh(&self, script: &str) -> Ran {
        Ran::of(self.command("sh").args(["-c", script]), "")
    }

    /// What `gateguard ARGUMENTS` prints, whatever its exit code. `ARGUMENTS` includes `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let ran = self.try_sh(&format!("gateguard {arguments}"));
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("`{arguments}` gave no JSON: {ran:?}"))
    }

    /// The id of `HEAD`; empty before the first commit.
    pub fn head(&self) -> String {
        self.try_sh("git rev-parse -q --verify HEAD").stdout.trim().into()
    }

    /// Asserts that `command` succeeds and moves `HEAD`.
    #[track_caller]
    pub fn accepts(&self, command: &str) {
        let before = self.head();
        self.sh(command);
        assert_ne!(self.head(), before, "`{command}` did not move HEAD");
    }

    /// Asserts that `command` fails, names `path` and leaves `HEAD` alone. Returns what it printed.
    #[track_caller]
    pub fn rejects(&self, path: &str, command: &str) -> String {
        let (before, ran) = (self.head(), self.try_sh(command));
        let output = ran.output();
        assert!(!ran.ok() && self.head() == before, "`{command}` was accepted:\n{output}");
        assert!(output.contains(path), "the rejection does not name {path}:\n{output}");
        output
    }
}
