//! The files that a call says it will write.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gateguard_event::{FileChange, FileOp, Replacement};
use gateguard_host::paths;

use crate::project::{self, Project};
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
    /// `real` is `None` if the path can't be resolved.
    pub fn new(project: &Project, path: &Path, real: Option<PathBuf>, op: Op<'a>) -> Self {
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

    pub fn is_sensitive(&self, gate: &Gate) -> bool {
        Project::at(gate.root).is_sensitive(&self.path, self.resolved.then_some(&self.real))
            || gate.guard.is_some_and(|guard| self.either_path(|path| guard.is_protected(path)))
    }

    pub fn is_reserved(&self, gate: &Gate) -> bool {
        gate.guard.is_some_and(|guard| self.either_path(|path| guard.is_reserved(path)))
    }

    pub fn either_path(&self, holds: impl Fn(&Path) -> bool) -> bool {
        holds(&self.path) || (self.real != self.path && holds(&self.real))
    }

    pub fn shown(&self) -> String {
        project::shown(self.relative.as_deref(), &self.path)
    }
}

pub fn is_absent(path: &Path) -> bool {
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
            let target = Target::new(&project, &change.path, paths::real(&change.path).ok(), op);
            if matches!(change.op, FileOp::Write(_) | FileOp::Delete | FileOp::Move { .. }) {
                declared.overwritten.push(change.path.clone());
            }
            targets.push(target);
        }
        declared.reserved = targets.iter().find(|target| target.is_reserved(gate)).map(|t| t.path.clone());
        declared.targets = merged(targets);
        declared
    }
}

/// One target for each file, in the order first named.
pub fn merged(targets: Vec<Target<'_>>) -> Vec<Target<'_>> {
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
