//! Which of a command's writes are targets, and which replace content.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use gateguard_git::{Excludes, Ignores};
use gateguard_host::paths;
use gateguard_shell::{Analysis, Effect, FileWrite, Operand, Write};

use crate::Gate;
use crate::project::Project;
use crate::target::{Declared, Op, Target, is_absent, merged};

pub fn declared(gate: &Gate, analysis: &Analysis) -> Declared<'static> {
    if analysis.writes.is_empty() {
        return Declared::default();
    }
    let territory = Territory {
        gate,
        project: Project::at(gate.root),
        ignores: OnceCell::new(),
        real_directories: RefCell::default(),
    };
    let is_reserved = |path: &Path| gate.guard.is_some_and(|guard| guard.is_reserved(path));
    // A foreign directory holds no targets, but may hold files to protect, or to save before a copy lands.
    let skip = |dir: &Path, is_dir| {
        is_dir && territory.is_foreign(dir, true) && !is_reserved(dir) && !copies_into(analysis, dir)
    };
    let writes = analysis.file_writes(&skip);
    let mut reserved =
        analysis.writes.iter().filter_map(named_path).find(|path| is_reserved(path)).map(Path::to_owned);
    let mut targets = Vec::new();
    for write in &writes {
        if matches!(write.effect, Effect::Remove { .. }) && is_absent(&write.path) {
            continue;
        }
        let target = Target::new(&territory.project, &write.path, territory.real(&write.path), op(write));
        if is_swept(analysis, write, || target.is_sensitive(gate) || target.is_reserved(gate)) {
            continue;
        }
        if reserved.is_none() && target.is_reserved(gate) {
            reserved = Some(write.path.clone());
        }
        if target.either_path(|path| !territory.is_foreign(path, false)) {
            targets.push(target);
        }
    }
    Declared { targets: merged(targets), reserved, overwritten: overwritten(&writes) }
}

struct Territory<'a> {
    gate: &'a Gate<'a>,
    project: Project<'a>,
    ignores: OnceCell<Ignores<'a>>,
    /// One command may write thousands of files, in few directories.
    real_directories: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
}

impl Territory<'_> {
    /// The path with its directories resolved.
    fn entry(&self, path: &Path) -> Option<PathBuf> {
        let (dir, mut known) = (path.parent()?, self.real_directories.borrow_mut());
        let real = known.entry(dir.to_owned()).or_insert_with(|| paths::real(dir).ok());
        Some(real.as_ref()?.join(path.file_name()?))
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        if path.is_symlink() { paths::real(path).ok() } else { self.entry(path) }
    }

    /// Outside the project, git's own, or ignored.
    fn is_foreign(&self, path: &Path, is_dir: bool) -> bool {
        let real = self.entry(path).unwrap_or_else(|| path.to_owned());
        let Some(relative) = self.project.relative(&real) else { return !self.gate.root.starts_with(path) };
        relative.split('/').any(|part| part == ".git")
            || self.gate.repo.is_some_and(|repo| {
                let ignores =
                    || self.ignores.get_or_init(|| Ignores::on_disk(repo, &Excludes::read(repo, None)));
                repo.relative(&real).is_some_and(|path| ignores().ignores(&path, is_dir))
            })
    }
}

fn named_path(write: &Write) -> Option<&Path> {
    match &write.target {
        Operand::Path(path) => Some(path),
        Operand::Glob(_) => None,
    }
}

fn copies_into(analysis: &Analysis, dir: &Path) -> bool {
    let copies = analysis
        .writes
        .iter()
        .filter(|write| matches!(write.effect, Effect::Copy { .. } | Effect::Move { .. }));
    copies.filter_map(named_path).any(|destination| dir.starts_with(destination)) && dir.is_dir()
}

/// The file only happens to lie in the command's way, so the command doesn't declare it.
fn is_swept(analysis: &Analysis, write: &FileWrite, needs_care: impl Fn() -> bool) -> bool {
    match write.effect {
        Effect::Wrapped => write.by_glob && needs_care(),
        // `git restore .` leaves most files alone, and meets the destructive gate for the rest.
        Effect::Checkout { .. } => !analysis.writes.iter().any(|named| named.target.matches(&write.path)),
        _ => false,
    }
}

fn op(write: &FileWrite) -> Op<'static> {
    match write.effect {
        Effect::Remove { .. } => Op::Delete,
        Effect::Chmod { .. } | Effect::Checkout { .. } => Op::Alter,
        _ if is_absent(&write.path) => Op::Create,
        _ => Op::Alter,
    }
}

/// A file that is moved isn't lost, unless the call goes on to write where it lands.
fn overwritten(writes: &[FileWrite]) -> Vec<PathBuf> {
    use Effect::{Copy, Move, Remove, Replace, Symlink};
    let last_write: HashMap<_, _> = writes.iter().zip(0..).map(|(write, at)| (&write.path, at)).collect();
    let safely_moved = writes.iter().zip(0..).filter_map(|(write, at)| match &write.effect {
        Move { from: Operand::Path(from) } if last_write[&write.path] == at => Some(from),
        _ => None,
    });
    let safely_moved: HashSet<_> = safely_moved.collect();
    let loses = |write: &&FileWrite| match write.effect {
        Remove { recursive } => !recursive && !safely_moved.contains(&write.path),
        Replace | Copy { .. } | Move { .. } | Symlink { .. } => true,
        _ => false,
    };
    let is_file =
        |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| found.is_file() || found.is_symlink());
    writes.iter().filter(loses).map(|write| write.path.clone()).filter(is_file).collect()
}
