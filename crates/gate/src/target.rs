//! The files that a call says it will write.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gateguard_event::{FileChange, FileOp, Replacement};
use gateguard_git::{Excludes, Ignores};
use gateguard_host::{paths, text};
use gateguard_shell::{Analysis, Effect, FileWrite, Operand};

use crate::project::{self, Project, slashed};
use crate::{Class, Gate};

pub struct Target<'a> {
    pub path: PathBuf,
    /// The one key for all spellings of the file. As written, where it can't be resolved.
    pub real: PathBuf,
    resolved: bool,
    /// `None` outside the project.
    pub relative: Option<String>,
    /// See [`Project::spelling`].
    pub spelling: String,
    pub op: Op<'a>,
    risk: OnceCell<Option<Risk>>,
}

pub enum Op<'a> {
    Edit(Vec<&'a Replacement>),
    Write(&'a str),
    /// A new file whose content the call doesn't show.
    Create,
    /// A change that can't be worked out beforehand.
    Alter,
    Delete,
}

/// Why a target gets no shortcut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    HardLinked,
    Sensitive,
}

/// What a call declares.
#[derive(Default)]
pub struct Declared<'a> {
    pub targets: Vec<Target<'a>>,
    /// A file that only a person may write.
    pub reserved: Option<PathBuf>,
    /// Files whose content will be gone, targets or not.
    pub overwritten: Vec<PathBuf>,
}

impl<'a> Target<'a> {
    fn new(project: &Project, path: &Path, op: Op<'a>) -> Self {
        let real = paths::real(path).ok();
        let (resolved, real) = (real.is_some(), real.unwrap_or_else(|| path.to_owned()));
        let inside = [path, &real].into_iter().find_map(|path| Some((path, project.relative(path)?)));
        let spelling = project.spelling(inside.as_ref().map_or(path, |(path, _)| path));
        let relative = inside.map(|(_, relative)| relative);
        Self { path: path.to_owned(), real, resolved, relative, spelling, op, risk: OnceCell::new() }
    }

    pub fn class(&self) -> Class {
        Class::of(&self.spelling)
    }

    /// The call makes the whole file, as against changing one.
    pub fn is_write(&self) -> bool {
        matches!(self.op, Op::Write(_) | Op::Create)
    }

    pub fn is_new(&self) -> bool {
        self.is_write() && is_absent(&self.path)
    }

    pub fn risk(&self, gate: &Gate) -> Option<Risk> {
        *self.risk.get_or_init(|| {
            if gate.settings.guard_sensitive && self.is_sensitive(gate) {
                Some(Risk::Sensitive)
            } else {
                project::is_hard_linked(&self.path).then_some(Risk::HardLinked)
            }
        })
    }

    fn is_sensitive(&self, gate: &Gate) -> bool {
        Project::at(gate.root).is_sensitive(&self.path, self.resolved.then_some(&self.real))
            || gate.guard.is_some_and(|guard| self.either_path(|path| guard.is_protected(path)))
    }

    fn is_reserved(&self, gate: &Gate) -> bool {
        gate.guard.is_some_and(|guard| self.either_path(|path| guard.is_reserved(path)))
    }

    fn either_path(&self, holds: impl Fn(&Path) -> bool) -> bool {
        holds(&self.path) || (self.real != self.path && holds(&self.real))
    }

    /// The path for a message.
    pub fn shown(&self) -> String {
        text::clean(&self.relative.clone().unwrap_or_else(|| slashed(&self.path)), 200)
    }
}

fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

impl<'a> Declared<'a> {
    pub fn by_file_tool(gate: &Gate, changes: &'a [FileChange]) -> Self {
        let project = Project::at(gate.root);
        let (mut declared, mut targets) = (Self::default(), Vec::new());
        for change in changes {
            let op = match &change.op {
                FileOp::Write(content) => Op::Write(content),
                FileOp::Edit(edits) => Op::Edit(edits.iter().collect()),
                FileOp::NotebookCell => Op::Alter,
                FileOp::Delete => Op::Delete,
                FileOp::Move { .. } if is_absent(&change.path) => Op::Create,
                FileOp::Move { .. } => Op::Alter,
            };
            let target = Target::new(&project, &change.path, op);
            if matches!(change.op, FileOp::Write(_) | FileOp::Delete | FileOp::Move { .. }) {
                declared.overwritten.push(change.path.clone());
            }
            targets.push(target);
        }
        declared.reserved = targets.iter().find(|target| target.is_reserved(gate)).map(|t| t.path.clone());
        declared.targets = merged(targets);
        declared
    }

    pub fn by_shell(gate: &Gate, analysis: &Analysis) -> Self {
        let mut declared = Self::default();
        if analysis.writes.is_empty() {
            return declared;
        }
        let project = Project::at(gate.root);
        let ignores = LazyCell::new(|| {
            gate.repo.map(|repo| (repo, Ignores::on_disk(repo, &Excludes::read(repo, None))))
        });
        let is_foreign = |path: &Path, is_dir: bool| {
            let real = paths::real_parent(path).unwrap_or_else(|_| path.to_owned());
            let outside = project.relative(&real).is_none() && !(is_dir && gate.root.starts_with(path));
            outside
                || real.components().any(|part| part.as_os_str() == ".git")
                || ignores.as_ref().is_some_and(|(repo, ignores)| {
                    repo.relative(&real).is_some_and(|path| ignores.ignores(&path, is_dir))
                })
        };
        let is_reserved = |path: &Path| gate.guard.is_some_and(|guard| guard.is_reserved(path));
        // A foreign directory holds no targets, but may hold files to protect, or to save before a copy lands.
        let skip = |path: &Path, is_dir| {
            is_dir && is_foreign(path, true) && !is_reserved(path) && !copies_into(analysis, path)
        };
        let mut targets = Vec::new();
        for write in analysis.file_writes(&skip) {
            let target = Target::new(&project, &write.path, shell_op(&write));
            if is_swept(analysis, &write, || target.is_sensitive(gate) || target.is_reserved(gate)) {
                continue;
            }
            if target.is_reserved(gate) {
                declared.reserved.get_or_insert_with(|| write.path.clone());
            }
            if loses_content(&write.effect) {
                declared.overwritten.push(write.path.clone());
            }
            if !is_foreign(&write.path, false)
                || (target.real != write.path && !is_foreign(&target.real, false))
            {
                targets.push(target);
            }
        }
        let named = analysis.writes.iter().filter_map(|write| named_path(&write.target));
        declared.reserved = declared
            .reserved
            .or_else(|| named.into_iter().find(|path| is_reserved(path)).map(Path::to_owned));
        declared.targets = merged(targets);
        declared
    }
}

fn named_path(operand: &Operand) -> Option<&Path> {
    match operand {
        Operand::Path(path) => Some(path),
        Operand::Glob(_) => None,
    }
}

fn copies_into(analysis: &Analysis, dir: &Path) -> bool {
    let mut copies =
        analysis.writes.iter().filter(|w| matches!(w.effect, Effect::Copy { .. } | Effect::Move { .. }));
    copies.any(|copy| named_path(&copy.target).is_some_and(|target| dir.starts_with(target))) && dir.is_dir()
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

fn shell_op(write: &FileWrite) -> Op<'static> {
    match write.effect {
        Effect::Remove { .. } => Op::Delete,
        Effect::Chmod { .. } | Effect::Checkout { .. } => Op::Alter,
        _ if is_absent(&write.path) => Op::Create,
        _ => Op::Alter,
    }
}

fn loses_content(effect: &Effect) -> bool {
    use Effect::{Copy, Move, Remove, Replace, Symlink};
    matches!(effect, Replace | Copy { .. } | Move { .. } | Symlink { .. } | Remove { recursive: false })
}

/// One target for each file, in the order first named.
fn merged(targets: Vec<Target<'_>>) -> Vec<Target<'_>> {
    if targets.len() < 2 {
        return targets;
    }
    let (mut merged, mut places) = (Vec::<Target>::new(), HashMap::new());
    for target in targets {
        let place = *places.entry(target.real.clone()).or_insert(merged.len());
        let Some(first) = merged.get_mut(place) else {
            merged.push(target);
            continue;
        };
        match (&mut first.op, target.op) {
            (Op::Edit(edits), Op::Edit(more)) => edits.extend(more),
            (Op::Write(_) | Op::Create, _) => first.op = Op::Create,
            (Op::Delete, Op::Delete) => {}
            _ => first.op = Op::Alter,
        }
    }
    merged
}
