//! The gate's settings and their keys. A bad key is reported and keeps its default.

use std::env;
use std::path::Path;

use gateguard_host::files;

use crate::value::comma_list;
use crate::yaml::{self, Document, Entry};
use crate::{BOUNDARY, FILE_NAME, Problem, variables};

const MAX_FILE: u64 = 1 << 20;

/// Each field is described under its key in `docs/settings.md`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub enabled: bool,
    pub file_gate: bool,
    pub shell_gate: bool,
    pub gate_edits: bool,
    pub gate_writes: bool,
    pub gate_destructive: bool,
    pub gate_routine: bool,
    pub read_only_passes: bool,
    pub read_before_edit: bool,
    pub bughunt: bool,
    pub credit: bool,
    pub trivial_passes: bool,
    pub siblings: bool,
    pub guard_sensitive: bool,
    pub snapshots: bool,
    pub measure_loss: bool,
    pub back_up_overwrites: bool,
    pub log_evidence: bool,
    pub metrics: bool,
    pub retry_needs_investigation: bool,
    pub harmless_passes: bool,
    pub ask_when_uninsured: bool,
    pub max_denials: Option<u64>,
    pub full_denials: u64,
    /// `*` stays in a segment.
    pub exempt_globs: Vec<String>,
    /// `*` crosses segments.
    pub ignore_paths: Vec<String>,
    /// Each is literal text or a regular expression.
    pub destructive_phrases: Vec<String>,
    pub destructive_pattern: Option<String>,
    pub test_phrases: Vec<String>,
    pub messages: Messages,
}

/// The project's own wording, in place of ours.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Messages {
    pub edit: Option<String>,
    pub write: Option<String>,
    pub destructive: Option<String>,
    pub routine: Option<String>,
    pub bughunt: Option<String>,
    /// Added to the denial of a sensitive target.
    pub sensitive_addendum: Option<String>,
    /// Added to the denial of a public change.
    pub public_addendum: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            file_gate: true,
            shell_gate: true,
            gate_edits: true,
            gate_writes: true,
            gate_destructive: true,
            gate_routine: true,
            read_only_passes: true,
            read_before_edit: false,
            bughunt: false,
            credit: true,
            trivial_passes: true,
            siblings: true,
            guard_sensitive: true,
            snapshots: true,
            measure_loss: true,
            back_up_overwrites: true,
            log_evidence: true,
            metrics: false,
            retry_needs_investigation: false,
            harmless_passes: false,
            ask_when_uninsured: false,
            max_denials: None,
            full_denials: 3,
            exempt_globs: Vec::new(),
            ignore_paths: Vec::new(),
            destructive_phrases: Vec::new(),
            destructive_pattern: None,
            test_phrases: Vec::new(),
            messages: Messages::default(),
        }
    }
}

/// How a key's value is read, and which field it sets.
#[derive(Clone, Copy)]
enum Field {
    Switch(fn(&mut Settings) -> &mut bool),
    /// The words for `false` and for `true`.
    Either([&'static str; 2], fn(&mut Settings) -> &mut bool),
    List(fn(&mut Settings) -> &mut Vec<String>),
    Text(fn(&mut Settings) -> &mut Option<String>),
    Other(fn(&mut Settings, &Entry) -> Result<(), Problem>),
}

use Field::{Either, List, Other, Switch, Text};

const SECTIONS: [&str; 4] = ["gates", "audit", "insurance", "messages"];

const KEYS: &[(&str, Field)] = &[
    ("enabled", Switch(|s| &mut s.enabled)),
    ("metrics", Switch(|s| &mut s.metrics)),
    ("retry", Either(["always", "investigated"], |s| &mut s.retry_needs_investigation)),
    ("harmless", Either(["deny", "pass"], |s| &mut s.harmless_passes)),
    ("uninsured", Either(["pass", "ask"], |s| &mut s.ask_when_uninsured)),
    ("ignore_paths", List(|s| &mut s.ignore_paths)),
    ("destructive_bash_extra", List(|s| &mut s.destructive_phrases)),
    ("bughunt_commands_extra", List(|s| &mut s.test_phrases)),
    ("bash_extra_destructive", Text(|s| &mut s.destructive_pattern)),
    ("exempt_globs", Other(|s, entry| commas(entry).map(|globs| s.exempt_globs = globs))),
    ("disabled_hooks", Other(|s, entry| commas(entry).map(|ids| variables::disable_hooks(s, &ids)))),
    ("bash_routine_disabled", Other(|s, entry| entry.switch().map(|off| s.gate_routine = !off))),
    ("fact_force_max_denials", Other(|s, entry| entry.number().map(|most| s.max_denials = Some(most)))),
    ("fact_force_full_denials", Other(|s, entry| entry.number().map(|full| s.full_denials = full))),
    ("gates.fact_force_edit", Switch(|s| &mut s.gate_edits)),
    ("gates.fact_force_write", Switch(|s| &mut s.gate_writes)),
    ("gates.fact_force_bash_destructive", Switch(|s| &mut s.gate_destructive)),
    ("gates.fact_force_bash_routine", Switch(|s| &mut s.gate_routine)),
    ("gates.readonly_bash_bypass", Switch(|s| &mut s.read_only_passes)),
    ("gates.read_before_edit", Switch(|s| &mut s.read_before_edit)),
    ("gates.bughunt_gate", Switch(|s| &mut s.bughunt)),
    ("gates.bughunt_commands_extra", List(|s| &mut s.test_phrases)),
    ("audit.evidence_pass", Switch(|s| &mut s.credit)),
    ("audit.trivial_pass", Switch(|s| &mut s.trivial_passes)),
    ("audit.scope_pass", Switch(|s| &mut s.siblings)),
    ("audit.high_risk_guard", Switch(|s| &mut s.guard_sensitive)),
    ("insurance.snapshot_pass", Switch(|s| &mut s.snapshots)),
    ("insurance.blast_recon", Switch(|s| &mut s.measure_loss)),
    ("insurance.write_backup", Switch(|s| &mut s.back_up_overwrites)),
    ("insurance.evidence_log", Switch(|s| &mut s.log_evidence)),
    ("messages.edit", Text(|s| &mut s.messages.edit)),
    ("messages.write", Text(|s| &mut s.messages.write)),
    ("messages.bash_destructive", Text(|s| &mut s.messages.destructive)),
    ("messages.bash_routine", Text(|s| &mut s.messages.routine)),
    ("messages.bughunt", Text(|s| &mut s.messages.bughunt)),
    ("messages.high_risk_addendum", Text(|s| &mut s.messages.sensitive_addendum)),
    ("messages.elevated_addendum", Text(|s| &mut s.messages.public_addendum)),
];

fn commas(entry: &Entry) -> Result<Vec<String>, Problem> {
    Ok(entry.list()?.iter().flat_map(|item| comma_list(item)).collect())
}

impl Settings {
    /// From the nearest file at or above `project_root`, and then the environment.
    pub fn load(project_root: &Path) -> (Self, Vec<Problem>) {
        let read = |dir: &Path| files::optional(files::read_text(&dir.join(FILE_NAME), MAX_FILE)).transpose();
        let file = project_root.ancestors().find_map(read).transpose();
        let text = file.as_ref().ok().and_then(Option::as_deref).unwrap_or_default();
        let (settings, mut problems) = Self::parse(text, &|name| env::var(name).ok());
        if let Err(error) = file {
            problems.push(Problem { line: None, message: format!("{FILE_NAME} can't be read: {error}") });
        }
        (settings, problems)
    }

    /// From the text of the file, and then the variables, which win.
    pub fn parse(file_text: &str, variable: &dyn Fn(&str) -> Option<String>) -> (Self, Vec<Problem>) {
        let (mut settings, mut problems) = (Self::default(), Vec::new());
        let own_text = yaml::without(file_text, BOUNDARY);
        if !own_text.trim().is_empty() {
            settings.read(Document::parse(&own_text), &mut problems);
        }
        variables::apply(&mut settings, variable, &mut problems);
        (settings, problems)
    }

    /// Every key outside the policy; one in a section as `section.key`.
    pub fn keys() -> impl Iterator<Item = &'static str> {
        KEYS.iter().map(|(path, _)| *path)
    }

    fn read(&mut self, document: Document, problems: &mut Vec<Problem>) {
        problems.extend(document.faults.into_iter().map(|(_, fault)| fault));
        for entry in document.entries.iter().filter(|entry| entry.key != BOUNDARY) {
            if !SECTIONS.contains(&entry.key.as_str()) {
                problems.extend(self.set("", entry).err());
                continue;
            }
            match entry.entries() {
                Ok(inner) => problems.extend(inner.iter().filter_map(|key| self.set(&entry.key, key).err())),
                Err(problem) => problems.push(problem),
            }
        }
        problems.sort_by_key(|problem| problem.line);
    }

    fn set(&mut self, section: &str, entry: &Entry) -> Result<(), Problem> {
        let found = KEYS.iter().find(|(path, _)| name_in(section, path) == Some(&entry.key));
        match found.ok_or_else(|| unknown_key(section, entry))?.1 {
            _ if entry.is_empty() => {}
            Switch(field) => *field(self) = entry.switch()?,
            Either([no, yes], field) => *field(self) = entry.choice(&[(no, false), (yes, true)])?,
            List(field) => {
                field(self).extend(entry.list()?.into_iter().filter(|item| !item.trim().is_empty()))
            }
            Text(field) => *field(self) = Some(entry.text()?).filter(|text| !text.trim().is_empty()),
            Other(set) => set(self, entry)?,
        }
        Ok(())
    }
}

/// How the key at `path` is written within `section`, which is empty for the top level.
fn name_in<'a>(section: &str, path: &'a str) -> Option<&'a str> {
    let (own, name) = path.split_once('.').unwrap_or(("", path));
    (own == section).then_some(name)
}

fn unknown_key(section: &str, entry: &Entry) -> Problem {
    let elsewhere = Settings::keys().map(|path| path.split_once('.').unwrap_or(("", path)));
    let policy = crate::Policy::KEYS.map(|key| (BOUNDARY, key));
    let place = match elsewhere.chain(policy).find(|(_, name)| *name == entry.key) {
        Some(("", name)) => format!("`{name}` belongs at the top level, without indentation"),
        Some((home, name)) => format!("`{name}` belongs under `{home}:`, indented"),
        None => {
            let mut known: Vec<_> = Settings::keys().filter_map(|path| name_in(section, path)).collect();
            if section.is_empty() {
                known.extend(SECTIONS.into_iter().chain([BOUNDARY]));
            }
            return Problem::unknown_key(entry.line, &entry.key, &known);
        }
    };
    Problem::at(entry.line, place)
}
