//! From what a command is said to destroy to what it would really take here and now.

mod earlier;
mod git;
mod origin;
mod wipe;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gateguard_git::Repo;
use gateguard_host::{StateDir, paths};
use gateguard_shell::{Destruction, Loss, Operand};

pub use self::earlier::with_earlier_steps;
use self::wipe::Vital;
use crate::history::History;
use crate::inventory::is_rebuildable;
use crate::{Assessment, Uninsured};

/// Programs that take a symlink itself, and leave the file that it leads to.
const UNLINKERS: [&str; 3] = ["rm", "git", "rsync"];

/// `repo` is the repository of the project at `project_root`. Changes nothing on disk.
pub fn measure(
    destructions: &[Destruction],
    repo: Option<&Repo>,
    project_root: &Path,
    home: Option<&Path>,
    state: &StateDir,
) -> Assessment {
    let project = real(project_root);
    let mut survey = Survey {
        vital: Vital { home: home.map(real), project: project.clone(), state: real(state.path()) },
        found: Assessment { project, ..Assessment::default() },
        repo,
        tops: BTreeSet::new(),
        modified: BTreeSet::new(),
    };
    let mut measured = Vec::new();
    for destruction in destructions {
        if survey.found.wipe.is_none() && !measured.contains(&&destruction.loss) {
            measured.push(&destruction.loss);
            let outcome = survey.add(destruction);
            survey.note(outcome);
        }
    }
    survey.conclude()
}

struct Survey<'a> {
    found: Assessment,
    vital: Vital,
    repo: Option<&'a Repo>,
    /// Where each walk started.
    tops: BTreeSet<PathBuf>,
    /// Files known to differ from what git has, although `git status` doesn't say so.
    modified: BTreeSet<PathBuf>,
}

impl Survey<'_> {
    fn add(&mut self, destruction: &Destruction) -> gateguard_git::Result<()> {
        match &destruction.loss {
            Loss::Paths { targets, partly } => {
                self.found.partly |= partly;
                let unlinks =
                    destruction.command.split(' ').next().is_some_and(|program| UNLINKERS.contains(&program));
                targets.iter().for_each(|operand| self.add_operand(operand, *partly, unlinks));
            }
            Loss::Git { dir, what } => return self.add_git_loss(dir, what, &destruction.command),
            Loss::Unresolved { cwd } => return self.add_unresolved(cwd.as_deref()),
            Loss::External => self.uninsured(Uninsured::External),
        }
        Ok(())
    }

    fn add_operand(&mut self, operand: &Operand, partly: bool, unlinks: bool) {
        if !partly && self.found.wipe.is_none() {
            self.found.wipe = self.vital.emptied_by(operand);
        }
        let (named, trailing_slash) = match operand {
            Operand::Path(path) => (vec![path.clone()], path.to_string_lossy().ends_with('/')),
            Operand::Glob(glob) => (operand.expand(), glob.ends_with('/')),
        };
        let targets: Vec<_> = named.iter().flat_map(|path| reached(path, trailing_slash, unlinks)).collect();
        self.found.wipe =
            self.found.wipe.or(targets.iter().find_map(|target| self.vital.lost_with(target, partly)));
        for target in targets {
            self.add_target(target);
        }
    }

    fn add_target(&mut self, target: PathBuf) {
        let Ok(metadata) = fs::symlink_metadata(&target) else { return };
        if !(metadata.is_file() || metadata.is_dir() || metadata.is_symlink()) && target.starts_with("/dev") {
            self.uninsured(Uninsured::External);
        } else if target.parent().is_none() {
            self.found.inventory.stopped = true;
        }
        self.walk(&target, &is_rebuildable);
        self.found.targets.push(target);
    }

    fn walk(&mut self, top: &Path, skip: &dyn Fn(&Path) -> bool) {
        if self.found.wipe.is_none() && !self.found.inventory.stopped && self.tops.insert(top.to_owned()) {
            self.found.inventory.add_tree(top, &|dir| dir == self.vital.state || skip(dir));
        }
    }

    fn add_unresolved(&mut self, cwd: Option<&Path>) -> gateguard_git::Result<()> {
        self.found.unresolved = true;
        let mut repos: Vec<_> =
            self.repo.cloned().into_iter().chain(cwd.and_then(Repo::containing)).collect();
        repos.dedup();
        if self.repo.is_none() {
            self.walk(&self.vital.project.clone(), &is_rebuildable);
        }
        repos.iter().try_for_each(|repo| self.add_all_uncommitted(repo))
    }

    fn history(&mut self, repo: &Repo) -> &mut History {
        let histories = &mut self.found.repositories;
        let known = histories.iter().position(|history| history.root.0 == repo.root).unwrap_or_else(|| {
            histories.push(History::of(repo));
            histories.len() - 1
        });
        &mut histories[known]
    }

    /// A local obstacle outranks an external loss, which leaves the local snapshot whole.
    fn uninsured(&mut self, reason: Uninsured) {
        if matches!(self.found.uninsured, None | Some(Uninsured::External)) {
            self.found.uninsured = Some(reason);
        }
    }

    fn note<T: Default>(&mut self, outcome: gateguard_git::Result<T>) -> T {
        outcome.unwrap_or_else(|error| {
            self.uninsured(Uninsured::Git(error.to_string()));
            T::default()
        })
    }

    fn conclude(mut self) -> Assessment {
        self.find_origins();
        self.found.repositories.retain(|history| !history.is_empty());
        let usage = self.found.repositories.iter().map(History::disk_usage).sum();
        let objects = self.note(usage);
        if let Some(obstacle) = self.found.inventory.obstacle(objects) {
            self.found.uninsured = Some(obstacle);
        }
        let (mut found, state) = (self.found, self.vital.state);
        found.targets.sort();
        found.targets.dedup();
        found.skipped = found.inventory.skipped.iter().filter(|dir| **dir != state).cloned().collect();
        (found.files, found.bytes) = (found.inventory.files().count(), found.inventory.bytes());
        found.stopped = found.inventory.stopped;
        found
    }
}

/// What acting on `path` may destroy. Any program goes through a symlink to a directory if a slash follows it;
/// one that writes, such as `truncate` or `shred`, also through a symlink to a file.
fn reached(path: &Path, trailing_slash: bool, unlinks: bool) -> Vec<PathBuf> {
    match paths::real_parent(path) {
        Ok(link) if link.is_symlink() => {
            let behind = real(&link);
            let goes_through = if behind.is_dir() { trailing_slash } else { !unlinks && behind.is_file() };
            goes_through.then_some(behind).into_iter().chain([link]).collect()
        }
        // On a file system that ignores case, this gives the name's true spelling.
        Ok(entry) => vec![real(&entry)],
        Err(_) => Vec::new(),
    }
}

fn real(path: &Path) -> PathBuf {
    paths::real(path).unwrap_or_else(|_| path.to_owned())
}
