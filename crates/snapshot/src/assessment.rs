//! What a command would take, and how that is put to an agent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gateguard_host::text;

use crate::history::History;
use crate::inventory::Inventory;
use crate::{SIZE_LIMIT, shown};

const MOST_NAMES: usize = 5;
const LONGEST_NAME: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// What the command names, as far as it exists, with globs and symlinks resolved.
    pub targets: Vec<PathBuf>,
    pub files: usize,
    pub bytes: u64,
    /// The files that exist nowhere else.
    pub unique: BTreeMap<PathBuf, Origin>,
    /// Branches, stashes and other history that it takes, each as a phrase.
    pub history: Vec<String>,
    /// Rebuildable directories, which are neither measured nor saved.
    pub skipped: Vec<PathBuf>,
    /// Measuring reached its bound, so the counts are lower bounds.
    pub stopped: bool,
    /// The command takes only some of what was measured.
    pub partly: bool,
    /// The text doesn't say what it takes, so what git doesn't hold in the project was measured instead.
    pub unresolved: bool,
    pub wipe: Option<Wipe>,
    /// Why some or all of the loss can't be saved.
    pub uninsured: Option<Uninsured>,
    pub(crate) only_build_output: bool,
    pub(crate) project: PathBuf,
    pub(crate) inventory: Inventory,
    pub(crate) repositories: Vec<History>,
}

/// Why git doesn't hold a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Modified,
    Untracked,
    Ignored,
    Outside,
}

/// What an agent may never wipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Wipe {
    #[error("the root of the file system")]
    Root,
    #[error("the home directory")]
    Home,
    #[error("a parent directory of the project")]
    ProjectParent,
    #[error("GateGuard's state directory")]
    State,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Uninsured {
    #[error("it acts on a database, a device or a remote system")]
    External,
    #[error("it is more than the limit of {}", text::size(SIZE_LIMIT))]
    TooLarge,
    #[error("there are too many files")]
    TooMany,
    #[error("{} can't be read", shown(.0))]
    Unreadable(PathBuf),
    #[error("{}", text::clean(.0, 200))]
    Git(String),
}

impl Assessment {
    /// Whether there is anything on this machine to save.
    pub fn has_local_loss(&self) -> bool {
        !self.inventory.items.is_empty() || !self.repositories.is_empty()
    }

    /// Whether all that it takes is known to be absent, empty, rebuildable or ignored build output.
    pub fn loses_nothing(&self) -> bool {
        let known = self.wipe.is_none() && self.uninsured.is_none() && !self.unresolved;
        known && self.history.is_empty() && self.only_build_output
    }

    /// The measured loss in a few short lines; empty where there was nothing local to measure.
    pub fn describe(&self) -> String {
        let mut lines = Vec::from_iter(self.amount());
        let origins = [
            (Origin::Modified, "modified"),
            (Origin::Untracked, "untracked"),
            (Origin::Ignored, "ignored"),
            (Origin::Outside, "outside any repository"),
        ];
        let groups = origins.into_iter().filter_map(|(origin, word)| {
            let paths = self.unique.iter().filter(|(_, found)| **found == origin).map(|(path, _)| path);
            Some(self.names(paths)).filter(|names| !names.is_empty()).map(|names| format!("{names} ({word})"))
        });
        let lists = [
            ("Existing nowhere else", groups.collect::<Vec<_>>().join("; ")),
            ("History", text::list(&self.history, MOST_NAMES)),
            ("Rebuildable, so not saved", self.names(&self.skipped)),
        ];
        let filled = lists.into_iter().filter(|(_, list)| !list.is_empty());
        lines.extend(filled.map(|(title, list)| format!("{title}: {list}.")));
        lines.join("\n")
    }

    fn amount(&self) -> Option<String> {
        let amount = format!("{}, {}", text::count(self.files, "file"), text::size(self.bytes));
        let place = match self.names(&self.targets) {
            names if names.is_empty() => names,
            names => format!(" in {names}"),
        };
        if self.stopped {
            Some(format!("Measuring stopped at {amount}{place}; there is more."))
        } else if self.unresolved {
            let lead = "The text doesn't say which files it takes. What git doesn't hold in the project";
            Some(format!("{lead} comes to {amount}; that may not be all it takes."))
        } else if self.files > 0 {
            Some(format!("It takes {}{amount}{place}.", if self.partly { "up to " } else { "" }))
        } else {
            (self.loses_nothing() && self.skipped.is_empty())
                .then(|| "As things stand it takes no file.".into())
        }
    }

    fn names<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
        text::list(paths.into_iter().map(|path| self.name(path)), MOST_NAMES)
    }

    /// A long path loses its start: the file's own name says most.
    fn name(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.project).unwrap_or(path).to_string_lossy();
        let name = text::clean(if short.is_empty() { "." } else { &short }, usize::MAX);
        match name.char_indices().nth_back(LONGEST_NAME) {
            Some((start, _)) => format!("…{}", &name[start..]),
            None => name,
        }
    }
}
