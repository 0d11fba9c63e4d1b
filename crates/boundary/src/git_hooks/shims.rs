//! The small scripts in git's hooks directory that call us. Whoever was there first is kept and still runs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use gateguard_host::{files, os, text};

use crate::Result;
use crate::error::At;

pub const CHAINED_SUFFIX: &str = ".before-gateguard";
const MARK: &str = "# Installed by GateGuard.";
/// Where the pre-commit framework and lefthook move a hook that they find in their way.
const DISPLACED_SUFFIXES: [&str; 2] = [".legacy", ".old"];

/// Words by which the scripts of those two managers can be told.
const MANAGER_MARKS: [&str; 2] = ["pre-commit.com", "call_lefthook"];

/// Git runs this hook many times for each command. The shell can pass over most of them sooner than we could start.
const TRANSACTION_FILTER: &str = r#"if [ ! -e "$chained" ]; then
  [ "$1" = prepared ] || [ "$1" = committed ] || exit 0
  updates=
  while read -r old new ref; do
    case $ref in HEAD | refs/heads/*) updates="$updates$old $new $ref
" ;; esac
  done
  [ -n "$updates" ] || exit 0
  exec <<END
$updates
END
fi
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    ReferenceTransaction,
    PreCommit,
    PrePush,
}

impl Hook {
    pub const ALL: [Self; 3] = [Self::ReferenceTransaction, Self::PreCommit, Self::PrePush];

    pub fn name(self) -> &'static str {
        match self {
            Self::ReferenceTransaction => "reference-transaction",
            Self::PreCommit => "pre-commit",
            Self::PrePush => "pre-push",
        }
    }

    /// We only watch the project's own pre-commit hook, so without one that shim has nothing to do.
    fn is_needed_in(self, dir: &Path) -> bool {
        self != Self::PreCommit || theirs(dir, self).exists()
    }
}

#[derive(Debug)]
pub struct Shim {
    pub file: PathBuf,
    pub is_installed: bool,
}

/// Each shim that this hooks directory needs.
pub fn inspect(dir: &Path) -> Vec<Shim> {
    let shim = |hook: Hook| {
        let file = dir.join(hook.name());
        Shim { is_installed: is_runnable(&file) && holds_shim(&file), file }
    };
    Hook::ALL.into_iter().filter(|hook| hook.is_needed_in(dir)).map(shim).collect()
}

/// Writes each shim that is missing or out of date, and returns every file that changed.
pub(crate) fn install(dir: &Path, program: &Path) -> Result<Vec<PathBuf>> {
    let mut changed = Vec::new();
    for hook in Hook::ALL.into_iter().filter(|hook| hook.is_needed_in(dir)) {
        let (file, script) = (dir.join(hook.name()), script(hook, program));
        let is_current = files::read(&file, 1 << 16).is_ok_and(|found| found == script.as_bytes());
        if is_current && is_runnable(&file) {
            continue;
        }
        if file.symlink_metadata().is_ok() && !holds_shim(&file) {
            make_way(&file).at(&file)?;
            changed.push(chained(&file));
        }
        files::write_with_mode(&file, &mut script.as_bytes(), 0o755).at(&file)?;
        changed.push(file);
    }
    Ok(changed)
}

/// Takes the shims out, puts back what they displaced, and returns where they were.
pub(crate) fn remove(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for file in Hook::ALL.map(|hook| dir.join(hook.name())) {
        if let Some(shim) = [file.clone()].into_iter().chain(displaced(&file)).find(|place| holds_shim(place))
        {
            give_back(&file, &shim).at(&shim)?;
            removed.push(shim);
        }
    }
    Ok(removed)
}

/// The project's own hook, whether or not our shim has taken its place.
pub(crate) fn theirs(dir: &Path, hook: Hook) -> PathBuf {
    let file = dir.join(hook.name());
    if holds_shim(&file) || !file.exists() { chained(&file) } else { file }
}

pub(crate) fn chained(file: &Path) -> PathBuf {
    with_suffix(file, CHAINED_SUFFIX)
}

pub(crate) fn is_shim(text: &str) -> bool {
    text.lines().nth(1).is_some_and(|line| line.starts_with(MARK))
}

pub(crate) fn is_runnable(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|found| os::is_executable(&found) || !os::HAS_MODES)
}

fn holds_shim(file: &Path) -> bool {
    files::read_text(file, 1 << 16).is_ok_and(|text| is_shim(&text))
}

/// Moves someone's hook aside. If it arrived by displacing our shim, what that shim had chained goes there instead.
fn make_way(file: &Path) -> io::Result<()> {
    let kept = chained(file);
    if let Some(shim) = displaced(file).find(|place| holds_shim(place)) {
        give_back(file, &shim)?;
    } else if fs::read(&kept).is_ok_and(|older| fs::read(file).is_ok_and(|newer| newer != older)) {
        fs::rename(&kept, with_suffix(&kept, ".replaced"))?;
    }
    fs::rename(file, kept)
}

/// Whether a hook manager has installed itself again over our shim, so that the chained hook is its older self.
pub(crate) fn is_reinstalled(file: &Path) -> bool {
    let [newer, older] =
        [file, &chained(file)].map(|hook| files::read_text(hook, 1 << 16).unwrap_or_default());
    MANAGER_MARKS.iter().any(|mark| newer.contains(mark) && older.contains(mark))
}

fn give_back(file: &Path, shim: &Path) -> io::Result<()> {
    if is_reinstalled(file) {
        fs::remove_file(chained(file))?;
    }
    files::optional(fs::rename(chained(file), shim))?.map_or_else(|| fs::remove_file(shim), Ok)
}

fn displaced(file: &Path) -> impl Iterator<Item = PathBuf> {
    DISPLACED_SUFFIXES.into_iter().map(move |suffix| with_suffix(file, suffix))
}

fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn script(hook: Hook, program: &Path) -> String {
    let (name, program) = (hook.name(), program.to_string_lossy());
    let program = text::shell_word(&program);
    let filter = if hook == Hook::ReferenceTransaction { TRANSACTION_FILTER } else { "" };
    format!(
        r#"#!/bin/sh
{MARK} `gateguard uninstall` removes it and puts back the hook that it chains.
chained=${{0%/*}}/{name}{CHAINED_SUFFIX}
{filter}program={program}
[ -x "$program" ] || program=$(command -v gateguard)
[ -z "$program" ] || exec "$program" git-hook {name} "$0" "$@"
if git config gateguard.id >/dev/null && ! git config gateguard.uninstalled >/dev/null; then
  echo "GateGuard guards this repository, but its program is gone. Install it again and run" >&2
  echo "\`gateguard init\`, or delete $0 and its neighbours that name GateGuard." >&2
  exit 1
fi
[ ! -x "$chained" ] || exec "$chained" "$@"
"#
    )
}
