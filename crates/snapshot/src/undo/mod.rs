//! Puts a snapshot back, after saving whatever that overwrites.

mod files;
mod refs;

use std::path::{Component, Path, PathBuf};

use gateguard_host::paths;

use crate::archive::{Content, Manifest, Place};
use crate::{At, Error, Result, Snapshot, Store};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Only the files at or below these absolute paths; if empty, everything, refs and stashes included.
    pub paths: Vec<PathBuf>,
    /// Put the files below this absolute directory, not where they were, and leave git alone.
    pub to: Option<PathBuf>,
    /// Only say which files would be restored.
    pub dry_run: bool,
}

#[derive(Debug, Default)]
pub struct Undone {
    /// Files and symlinks; a directory only if it is empty.
    pub restored: Vec<PathBuf>,
    /// How many files already were as the snapshot has them.
    pub unchanged: usize,
    /// What came back in git, each as a phrase.
    pub history: Vec<String>,
    /// Holds what was overwritten.
    pub saved: Option<Snapshot>,
    /// What could not be restored. The rest was.
    pub problems: Vec<Error>,
}

impl Store {
    pub fn undo(&self, id: &str, request: &Request) -> Result<Undone> {
        let (snapshot, reader) = self.open(id)?;
        let mut manifest = reader.manifest(id).at(&self.dir.join(id))?;
        let mut area = paths::real(&snapshot.project).at(&snapshot.project)?;
        narrow(&mut manifest, &request.paths)?;
        if let Some(to) = &request.to {
            area = relocate(&mut manifest, &area, to)?;
        }
        let mut undone = Undone::default();
        if request.dry_run {
            files::Plan::new(&manifest.entries, &area, &mut undone).rehearse(&mut undone);
            return Ok(undone);
        }

        // A rewound branch moves first, as the uncommitted changes were made on top of it.
        for (history, pack) in &manifest.repositories {
            undone.history.extend(refs::fast_forward(history, &reader, pack));
        }
        let plan = files::Plan::new(&manifest.entries, &area, &mut undone);
        let staged: Vec<_> =
            manifest.repositories.iter().filter_map(|(history, _)| refs::staged_since(history)).collect();
        let label = format!("gateguard undo {id}");
        undone.saved = self.of_project(&snapshot.project).save_trees(&plan.displaced(), &staged, &label)?;
        plan.carry_out(&reader, &mut undone);
        for (history, pack) in &manifest.repositories {
            undone.problems.extend(refs::restore(history, &reader, pack, &mut undone.history).err());
        }
        Ok(undone)
    }
}

/// Keeps what lies at or below `wanted`, and the directories above it for their modes.
fn narrow(manifest: &mut Manifest, wanted: &[PathBuf]) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let mut tops = Vec::new();
    for path in wanted {
        let spellings = [path.clone(), paths::real_parent(path).at(path)?];
        let staged = manifest
            .repositories
            .iter()
            .flat_map(|(history, _)| history.staged.keys().map(|name| history.root.0.join(name.to_path())));
        let held: Vec<_> = manifest.entries.iter().map(|entry| entry.path.0.clone()).chain(staged).collect();
        let top = spellings.into_iter().find(|top| held.iter().any(|held| held.starts_with(top)));
        tops.push(top.ok_or_else(|| Error::NotHeld(path.clone()))?);
    }
    let is_wanted = |path: &Path| tops.iter().any(|top| path.starts_with(top));
    manifest.entries.retain(|entry| {
        let leads_there = || tops.iter().any(|top| top.starts_with(&entry.path.0));
        is_wanted(&entry.path.0) || matches!(entry.content, Content::Directory { .. }) && leads_there()
    });
    manifest.repositories.retain_mut(|(history, _)| {
        history.refs.clear();
        history.stashes.clear();
        history.staged.retain(|name, _| is_wanted(&history.root.0.join(name.to_path())));
        !history.is_empty()
    });
    Ok(())
}

/// Moves the project's files below `to`, and any others below `to/outside`. Returns the real `to`.
fn relocate(manifest: &mut Manifest, project: &Path, to: &Path) -> Result<PathBuf> {
    let to = paths::real(to).at(to)?;
    manifest.repositories.clear();
    for entry in &mut manifest.entries {
        let names = || entry.path.0.components().filter(|part| matches!(part, Component::Normal(_)));
        entry.path = Place(match entry.path.0.strip_prefix(project) {
            Ok(inside) => to.join(inside),
            Err(_) => to.join("outside").join(names().collect::<PathBuf>()),
        });
    }
    Ok(to)
}
