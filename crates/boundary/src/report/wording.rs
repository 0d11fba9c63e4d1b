//! Says what is wrong and what to type. People and agents read the same words.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use bstr::ByteSlice;
use gateguard_git::{Mode, RepoPath};
use gateguard_host::text;
use gateguard_ledger::State;

use super::{Change, Doubt, Place, Unaccepted};
use crate::Drift;

const MAX_LISTED: usize = 200;
/// Past this many paths, a suggested command takes them all at once.
const MAX_IN_COMMAND: usize = 12;

/// Ungoverned changes and unaccepted commits, each with its ways out. Governed changes are passed over.
#[derive(Clone, Copy, Default)]
pub struct Trouble<'a> {
    pub changes: &'a [Change],
    pub unaccepted: &'a [Unaccepted],
    pub drift: &'a [Drift],
    pub operation: Option<&'static str>,
}

impl Change {
    pub fn kind(&self) -> &'static str {
        match (&self.before, &self.found) {
            (None, _) => "added",
            (_, None) => "deleted",
            (Some(before), Some(found)) if before.id == found.id && before.mode != found.mode => {
                "mode changed"
            }
            _ => "modified",
        }
    }
}

impl Trouble<'_> {
    pub fn is_empty(&self) -> bool {
        self.unaccepted.is_empty() && self.strays().is_empty()
    }

    /// One for each path.
    fn strays(&self) -> Vec<(&Change, &Doubt)> {
        let mut paths = BTreeSet::new();
        let strays = self.changes.iter().filter_map(|change| Some((change, change.doubt()?)));
        strays.filter(|(change, _)| paths.insert(&change.path)).collect()
    }

    /// The ungoverned paths, a line each.
    pub fn listing(&self) -> String {
        let strays = self.strays();
        let mut lines: Vec<_> =
            strays.iter().take(MAX_LISTED).map(|(change, doubt)| line(change, doubt)).collect();
        if strays.len() > MAX_LISTED {
            lines.push(format!(
                "  … and {} more; `gateguard status --json` lists them all",
                strays.len() - MAX_LISTED
            ));
        }
        format!("No registered producer made {}:\n{}", text::count(strays.len(), "change"), lines.join("\n"))
    }

    fn write_strays(&self, out: &mut Formatter) -> fmt::Result {
        let strays = self.strays();
        let typeable = |change: &Change| {
            change.path.as_bstr().to_str().ok().filter(|name| *name == change.path.to_string()).map(argument)
        };
        let named = strays.iter().map(|(change, _)| typeable(change)).collect::<Option<Vec<_>>>();
        let named = named.filter(|names| names.len() <= MAX_IN_COMMAND).map(|names| names.join(" "));
        writeln!(out, "{}", self.listing())?;
        writeln!(
            out,
            "If your command made this, put back the last governed content (a snapshot is taken first):"
        )?;
        writeln!(out, "    gateguard restore {}", named.as_deref().unwrap_or("--all"))?;
        writeln!(out, "and redo the change as an edit, or as `gateguard write PATH... -- COMMAND`.")?;
        writeln!(out, "Otherwise ask the person, who can take it as their own at a terminal:")?;
        write!(out, "    gateguard adopt{}", named.map(|names| format!(" {names}")).unwrap_or_default())?;
        let suspects: Vec<_> =
            self.drift.iter().filter(|drift| !drift.is_policy()).map(|drift| drift.what).collect();
        if !suspects.is_empty() {
            write!(
                out,
                "\nChanged since a person last approved, so not in force: {}. ",
                suspects.join("; ")
            )?;
            write!(out, "`gateguard adopt` with no path approves that too.")?;
        }
        Ok(())
    }

    fn write_unaccepted(&self, out: &mut Formatter, oldest: &Unaccepted) -> fmt::Result {
        writeln!(
            out,
            "{} slipped past the check, and nothing can be committed on top:",
            text::count(self.unaccepted.len(), "commit")
        )?;
        for commit in self.unaccepted.iter().take(MAX_LISTED) {
            let fault = match &commit.paths[..] {
                [] => "on top of an unaccepted commit".to_owned(),
                paths => format!(
                    "ungoverned: {}",
                    text::list(paths.iter().map(RepoPath::to_string), MAX_IN_COMMAND)
                ),
            };
            writeln!(out, "  {} {:?} ({fault})", commit.commit.short(), text::clean(&commit.subject, 60))?;
        }
        match (self.operation, &oldest.parent) {
            (Some(command), _) => {
                writeln!(out, "To leave it out, stop what git is doing:\n    git {command} --abort")?
            }
            (None, parent) => {
                let undo = parent.as_ref().map_or("git update-ref -d HEAD".to_owned(), |parent| {
                    format!("git reset --soft {}", parent.short())
                });
                writeln!(
                    out,
                    "If you made it, undo it on its branch (the files stay), then see `gateguard status`:\n    {undo}"
                )?;
            }
        }
        write!(
            out,
            "Otherwise ask the person, who can take it as their own at a terminal:\n    gateguard adopt"
        )?;
        self.unaccepted
            .iter()
            .take(MAX_LISTED)
            .try_for_each(|commit| write!(out, " --commit {}", commit.commit.short()))
    }
}

impl Display for Trouble<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let has_strays = !self.strays().is_empty();
        if let Some(oldest) = self.unaccepted.first() {
            self.write_unaccepted(out, oldest)?;
            out.write_str(if has_strays { "\n\n" } else { "" })?;
        }
        if has_strays { self.write_strays(out) } else { Ok(()) }
    }
}

fn line(change: &Change, doubt: &Doubt) -> String {
    let place = if change.place == Place::Index { " in the index" } else { "" };
    let (expected, found) = (describe_state(&doubt.expected), describe_state(&change.found));
    let mut line = format!("  {}: {}{place} (expected {expected}, found {found}", change.path, change.kind());
    if let Some(since) = doubt.since.and_then(|since| jiff::Timestamp::from_millisecond(since as i64).ok()) {
        line += &format!(", first seen {}", since.strftime("%Y-%m-%d %H:%M:%S UTC"));
    }
    line.push(')');
    if doubt.is_protected {
        line += "; only a person may change it";
    } else if let Some((formatter, input)) = &doubt.idle_formatter {
        line += &format!("; {} can't vouch for it until {input} is mended", text::clean(formatter, 60));
    } else if !doubt.gaps.is_empty() {
        line += "; a recorded write lies on top of an unrecorded one";
    }
    line
}

/// "nothing", "1a2b3c4d5e", "executable 1a2b3c4d5e".
pub fn describe_state(state: &State) -> String {
    let Some(entry) = state else { return "nothing".to_owned() };
    let kind = match entry.mode {
        Mode::File => "",
        Mode::Executable => "executable ",
        Mode::Symlink => "symlink ",
        Mode::Submodule => "submodule at ",
    };
    format!("{kind}{}", entry.id.short())
}

pub fn dropped_notice(paths: &[RepoPath]) -> String {
    let paths = text::list(paths.iter().map(RepoPath::to_string), MAX_IN_COMMAND);
    format!("A recorded write was dropped or stashed, and the committed content is back: {paths}")
}

fn argument(path: &str) -> String {
    let safe = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    text::shell_word(&safe).into_owned()
}
