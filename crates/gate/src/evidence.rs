//! What the agent has looked at this turn, from hook events or from the transcript.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use gateguard_event::{Action, Call, Kind, Outcome, SearchTool, ShellCall};
use gateguard_host::{paths, text};
use gateguard_shell::{Analysis, Context, Dialect, Operand};
use serde::{Deserialize, Serialize};

use crate::session::{Record, hash};

/// Enough to tell whether a command names a file, and to quote it.
const MAX_TEXT: usize = 200;

/// A finished call that may have looked at something.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    pub id: Option<u64>,
    pub fingerprint: u64,
    /// `None` where the session has no batches.
    pub batch: Option<u64>,
    pub failed: bool,
    pub text: String,
    pub by_shell: bool,
    pub changes_directory: bool,
    pub searches: Vec<Search>,
    pub reads: Vec<PathBuf>,
}

/// One search, whichever tool or command made it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    pub terms: Vec<String>,
    pub directories: Vec<PathBuf>,
    /// Absolute globs for further files and directories.
    pub globs: Vec<String>,
    /// Those of `directories` that the call spelt out.
    pub named: Vec<PathBuf>,
    pub depth: Option<usize>,
    pub includes: Vec<String>,
    pub excludes: Vec<String>,
    pub hidden_filter: bool,
    pub reads_stdin: bool,
}

impl Observed {
    /// `None` for a call that shows the agent nothing.
    pub fn of(call: &Call, outcome: Outcome, shell: Option<&Analysis>, cwd: &Path) -> Option<Self> {
        let plain = |text: &str| Self {
            id: call.id.as_ref().map(hash),
            fingerprint: hash(&call.fingerprint),
            failed: outcome != Outcome::Succeeded,
            text: text::clean(text, MAX_TEXT),
            ..Self::default()
        };
        match &call.action {
            Action::Read(path) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                Some(Self { reads: vec![path.clone()], ..plain(&format!("{} {name}", call.tool)) })
            }
            Action::Search(tool) => {
                let folder = || tool.path.file_name().unwrap_or_default().to_string_lossy();
                let subject = if tool.pattern.is_empty() { folder() } else { tool.pattern.as_str().into() };
                let search = Search::by_tool(tool, call.tool.eq_ignore_ascii_case("glob"), cwd);
                Some(Self { searches: vec![search], ..plain(&format!("{} {subject}", call.tool)) })
            }
            Action::Shell(command) => {
                let analysis = shell?;
                let searches =
                    analysis.searches.iter().filter(|search| analysis.understood && !search.dynamic);
                // Later lines are mostly a heredoc, which is file content and has no place in the state.
                let first_line = || command.command.trim_start().lines().next().unwrap_or_default();
                let is_one_line = !command.command.trim().contains('\n');
                let search = analysis.searches.first().filter(|_| !is_one_line);
                Some(Self {
                    by_shell: true,
                    changes_directory: analysis.changes_directory,
                    searches: searches.map(|search| Search::by_shell(search, &command.cwd)).collect(),
                    reads: analysis.reads.iter().take(100).cloned().collect(),
                    ..plain(search.map_or_else(first_line, |search| &search.text))
                })
            }
            Action::Files(_) | Action::Opaque | Action::Inert => None,
        }
    }

    pub fn is_a_look(&self) -> bool {
        !(self.failed || self.searches.is_empty() && self.reads.is_empty())
    }
}

impl Search {
    fn by_tool(tool: &SearchTool, matches_paths: bool, cwd: &Path) -> Self {
        let (excludes, mut includes): (Vec<_>, Vec<_>) =
            tool.globs.iter().cloned().partition(|glob| glob.starts_with('!'));
        let terms = includes.iter().chain([&tool.pattern]).cloned().collect();
        let mut directory = tool.path.clone();
        if matches_paths {
            let (fixed, rest) = split_at_wildcard(&tool.pattern);
            directory = paths::resolve(&directory, fixed);
            includes.push(rest.to_owned());
        }
        if let Some(file_type) = tool.file_type.as_deref().filter(|_| includes.is_empty()) {
            includes = file_type_globs(file_type, cwd);
        }
        // A search that gives no path comes with the working directory.
        let named = Vec::from_iter((tool.pattern.is_empty() || directory != cwd).then(|| directory.clone()));
        let depth = (!tool.recursive).then_some(1);
        Self { terms, directories: vec![directory], named, depth, includes, excludes, ..Self::default() }
    }

    fn by_shell(search: &gateguard_shell::Search, cwd: &Path) -> Self {
        let (mut directories, mut globs) = (Vec::new(), Vec::new());
        for scope in &search.scopes {
            match scope {
                Operand::Path(path) => directories.push(path.clone()),
                Operand::Glob(glob) => globs.push(glob.clone()),
            }
        }
        let spelt_out = |dir: &&PathBuf| search.terms.iter().any(|term| paths::resolve(cwd, term) == **dir);
        Self {
            terms: search.terms.clone(),
            named: directories.iter().filter(spelt_out).cloned().collect(),
            directories,
            globs,
            depth: search.depth,
            includes: search.includes.clone(),
            excludes: search.excludes.clone(),
            hidden_filter: search.hidden_filter,
            reads_stdin: search.reads_stdin,
        }
    }
}

/// The directories that a glob starts with, and the rest.
fn split_at_wildcard(glob: &str) -> (&str, &str) {
    let wildcard = glob.find(['*', '?', '[', '{']).unwrap_or(glob.len());
    glob.split_at(glob[..wildcard].rfind('/').map_or(0, |slash| slash + 1))
}

/// The clients' searches are ripgrep, whose file types the shell model knows.
fn file_type_globs(file_type: &str, cwd: &Path) -> Vec<String> {
    let command = format!("rg --type {} .", text::shell_word(file_type));
    let mut analysis =
        gateguard_shell::analyze(&command, &Context { dialect: Dialect::Bash, cwd, home: None });
    analysis.searches.pop().map(|search| search.includes).unwrap_or_default()
}

/// The calls of the current turn, oldest first.
#[derive(Default)]
pub struct Evidence {
    pub calls: Vec<Observed>,
    /// The batch of the call being judged.
    pub batch: Option<u64>,
}

impl Evidence {
    pub fn from_journal(records: Vec<Record>, batch: Option<u64>) -> Self {
        let (mut started, mut calls) = (HashMap::new(), Vec::new());
        for record in records {
            match record {
                Record::Started(call) => drop(started.insert((call.id, call.fingerprint), call)),
                Record::Finished(call) => calls.push(match started.get(&(call.id, call.fingerprint)) {
                    Some(start) => Observed { batch: call.batch, failed: call.failed, ..start.clone() },
                    None => call,
                }),
                Record::Reply(_) => {}
            }
        }
        Self { calls, batch }
    }

    pub fn from_history(history: &[Kind], cwd: &Path) -> Self {
        let (mut calls, mut batch) = (Vec::new(), 0);
        for kind in &history[history.iter().rposition(starts_turn).unwrap_or(0)..] {
            match kind {
                Kind::BatchEnd => batch += 1,
                Kind::AfterCall(call, outcome) => {
                    let observed = observe_past(call, *outcome, cwd);
                    calls.extend(observed.map(|call| Observed { batch: Some(batch), ..call }));
                }
                _ => {}
            }
        }
        Self { calls, batch: Some(batch) }
    }
}

pub fn observe_past(call: &Call, outcome: Outcome, cwd: &Path) -> Option<Observed> {
    let analysis = if let Action::Shell(command) = &call.action { Some(analyze(command)) } else { None };
    Observed::of(call, outcome, analysis.as_ref(), cwd)
}

fn analyze(call: &ShellCall) -> Analysis {
    let dialect = if call.powershell { Dialect::PowerShell } else { Dialect::Bash };
    gateguard_shell::analyze(
        &call.command,
        &Context { dialect, cwd: &call.cwd, home: env::home_dir().as_deref() },
    )
}

fn starts_turn(kind: &Kind) -> bool {
    matches!(kind, Kind::Prompt | Kind::Compaction)
}

/// A turn is known by the last call before it and the turns begun since, which stay put as the transcript grows.
pub fn turn_name(history: &[Kind]) -> Option<u64> {
    let mut turns = 0;
    for kind in history[..=history.iter().rposition(starts_turn)?].iter().rev() {
        match kind {
            Kind::AfterCall(call, _) => return Some(hash((call.key(), turns))),
            kind => turns += u64::from(starts_turn(kind)),
        }
    }
    Some(hash(turns))
}
