//! The directory of snapshots: saving and finding them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteVec;
use gateguard_git::Repo;
use gateguard_host::{StateDir, files, os, paths, text};

use crate::archive::{Content, Entry, ID_LENGTH, Manifest, Place, Reader, Summary, Writer};
use crate::history::History;
use crate::inventory::{Inventory, Item};
use crate::{Assessment, At, Error, Result, SIZE_LIMIT, Uninsured, index, prune};

const LONGEST_LABEL: usize = 300;
const SAMPLE: usize = 20;
/// What is still saved of a loss that is past the limit.
const SALVAGE: u64 = 64 << 20;
/// Larger files are saved without asking whether git holds them.
const LARGEST_COMPARED: u64 = 16 << 20;
const SMALL: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub id: String,
    pub taken: SystemTime,
    /// What was about to happen.
    pub label: String,
    pub project: PathBuf,
    /// The deepest path that all it holds lies at or below.
    pub within: PathBuf,
    pub files: usize,
    pub bytes: u64,
    /// The first few refs, stashes and files that it holds, by name.
    pub sample: Vec<String>,
    /// Rebuildable directories that were left out.
    pub skipped: Vec<PathBuf>,
    /// The loss was past a limit, and this is only some of it.
    pub partial: bool,
}

impl Snapshot {
    fn new(id: String, taken: SystemTime, summary: Summary) -> Self {
        let Summary { label, project, within, files, bytes, sample, skipped, partial } = summary;
        let skipped = skipped.into_iter().map(|place| place.0).collect();
        Self {
            id,
            taken,
            label,
            project: project.0,
            within: within.0,
            files,
            bytes,
            sample,
            skipped,
            partial,
        }
    }
}

/// Each way of saving returns `None` if there was nothing to save.
pub struct Store {
    pub(crate) dir: PathBuf,
    project: PathBuf,
}

impl Store {
    /// New snapshots belong to the project at `project_root`.
    pub fn new(state: &StateDir, project_root: &Path) -> Self {
        Self { dir: state.join("snapshots"), project: project_root.to_owned() }
    }

    pub(crate) fn of_project(&self, project_root: &Path) -> Self {
        Self { dir: self.dir.clone(), project: project_root.to_owned() }
    }

    /// Saves the local loss. Of one that is past a limit, saves the smallest files that exist nowhere else.
    pub fn save(&self, assessment: &Assessment, label: &str) -> Result<Option<Snapshot>> {
        let Assessment { inventory, repositories, .. } = assessment;
        let partial = !matches!(assessment.uninsured, None | Some(Uninsured::External));
        let skipped = assessment.skipped.iter().take(SAMPLE).cloned().map(Place).collect();
        let summary = Summary { skipped, partial, ..self.summary(label) };
        prune::prune(&self.dir);
        self.flushed(if inventory.stopped || assessment.uninsured == Some(Uninsured::TooLarge) {
            self.write(salvage(assessment), &[], summary)?
        } else {
            self.write(inventory.items.keys(), repositories, summary)?
        })
    }

    /// Saves these absolute paths, and all below them, whatever git holds. Symlinks are saved as such.
    pub fn save_paths(&self, paths: &[PathBuf], label: &str) -> Result<Option<Snapshot>> {
        self.save_trees(paths, &[], label)
    }

    pub(crate) fn save_trees(
        &self,
        tops: &[PathBuf],
        repositories: &[History],
        label: &str,
    ) -> Result<Option<Snapshot>> {
        let mut inventory = Inventory::default();
        for top in tops {
            inventory.add_tree(&paths::real_parent(top).at(top)?, &|_| false);
        }
        match inventory.obstacle(0) {
            Some(obstacle) => Err(Error::Uninsured(obstacle)),
            None => self.flushed(self.write(inventory.items.keys(), repositories, self.summary(label))?),
        }
    }

    /// Saves those of these absolute paths that are files with content that git doesn't hold; of a symlink,
    /// also the file that it leads to. Starts no process.
    pub fn save_overwritten(&self, paths: &[PathBuf], label: &str) -> Result<Option<Snapshot>> {
        let mut at_risk = Vec::new();
        for path in paths {
            let Some(metadata) = files::optional(fs::symlink_metadata(path)).at(path)? else { continue };
            if let Some(file) = metadata.is_symlink().then(|| paths::real(path).ok()).flatten() {
                at_risk.extend(fs::metadata(&file).ok().map(|metadata| (file, metadata)));
            }
            at_risk.push((paths::real_parent(path).at(path)?, metadata));
        }
        at_risk.retain(|(path, metadata)| {
            (metadata.is_symlink() || metadata.is_file() && metadata.len() > 0) && !git_holds(path, metadata)
        });
        if at_risk.iter().map(|(_, metadata)| metadata.len()).fold(0, u64::saturating_add) > SIZE_LIMIT {
            return Err(Error::Uninsured(Uninsured::TooLarge));
        }
        at_risk.sort_by(|(a, _), (b, _)| a.cmp(b));
        at_risk.dedup_by(|(a, _), (b, _)| a == b);
        self.write(at_risk.iter().map(|(path, _)| path), &[], self.summary(label))
    }

    /// Makes the snapshot outlast a power cut, as the deletion that follows may.
    fn flushed(&self, saved: Option<Snapshot>) -> Result<Option<Snapshot>> {
        if let Some(path) = saved.as_ref().map(|snapshot| self.dir.join(&snapshot.id)) {
            fs::File::options().write(true).open(&path).and_then(|file| file.sync_all()).at(&path)?;
        }
        Ok(saved)
    }

    fn summary(&self, label: &str) -> Summary {
        Summary {
            label: text::clean(label, LONGEST_LABEL),
            project: Place(self.project.clone()),
            ..Summary::default()
        }
    }

    fn write<'a>(
        &self,
        sorted_paths: impl IntoIterator<Item = &'a PathBuf>,
        repositories: &[History],
        mut summary: Summary,
    ) -> Result<Option<Snapshot>> {
        let (mut writer, mut manifest) = (Writer::new(&self.dir), Manifest::default());
        for path in sorted_paths {
            let content = files::optional(capture(path, &mut writer)).at(path)?;
            manifest.entries.extend(content.map(|content| Entry { path: Place(path.clone()), content }));
        }
        for history in repositories {
            let pack = history.over_objects(&["pack-objects", "--revs", "--stdout", "-q"])?;
            manifest.repositories.push((history.clone(), writer.add(&pack[..]).at(&self.dir)?));
        }
        if manifest.entries.is_empty() && manifest.repositories.is_empty() {
            return Ok(None);
        }
        sum_up(&manifest, &mut summary);
        let taken = SystemTime::now();
        let id = writer.finish(&manifest, &summary, taken).at(&self.dir)?;
        // Listing the store costs more than saving a small file, so only one small snapshot in 16 does it.
        if summary.bytes > SMALL || id.starts_with('0') {
            prune::prune(&self.dir);
        }
        Ok(Some(Snapshot::new(id, taken, summary)))
    }

    /// The snapshots of all projects, newest first.
    pub fn list_all(&self) -> Result<Vec<Snapshot>> {
        let mut snapshots: Vec<_> = self.ids()?.iter().filter_map(|id| self.listed(id)).collect();
        snapshots.sort_by_key(|snapshot| Reverse(snapshot.taken));
        Ok(snapshots)
    }

    /// One that can't be read is listed all the same, or an older one would pass for the latest.
    fn listed(&self, id: &str) -> Option<Snapshot> {
        self.open(id).map(|(snapshot, _)| snapshot).ok().or_else(|| {
            let taken = fs::metadata(self.dir.join(id)).and_then(|metadata| metadata.modified()).ok()?;
            Some(Snapshot::new(id.into(), taken, self.summary("(this snapshot can't be read)")))
        })
    }

    /// This project's snapshots, newest first: those of its sessions, and those that hold only its files.
    pub fn list(&self) -> Result<Vec<Snapshot>> {
        let here = paths::real(&self.project).at(&self.project)?;
        let repo = Repo::containing(&here);
        let is_ours = |project: &PathBuf| match &repo {
            Some(ours) => Repo::containing(project).as_ref() == Some(ours),
            // A plain directory has no known top.
            None => paths::real(project).is_ok_and(|there| here.starts_with(there)),
        };
        let (mut snapshots, mut known) = (self.list_all()?, HashMap::new());
        snapshots.retain(|snapshot| {
            repo.as_ref().is_some_and(|repo| snapshot.within.starts_with(&repo.root))
                || *known.entry(snapshot.project.clone()).or_insert_with_key(is_ours)
        });
        Ok(snapshots)
    }

    /// The snapshot whose id starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<Snapshot> {
        let mut ids = self.ids()?;
        ids.retain(|id| !prefix.is_empty() && id.starts_with(&prefix.to_ascii_lowercase()));
        match &ids[..] {
            [id] => Ok(self.open(id)?.0),
            [] => Err(Error::Unknown(prefix.into())),
            _ => Err(Error::Ambiguous(prefix.into())),
        }
    }

    fn ids(&self) -> Result<Vec<String>> {
        let entries = files::optional(fs::read_dir(&self.dir)).at(&self.dir)?.into_iter().flatten().flatten();
        Ok(entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| is_id(name))
            .collect())
    }

    pub(crate) fn open(&self, id: &str) -> Result<(Snapshot, Reader)> {
        let path = self.dir.join(id);
        let reader = Reader::open(&path).at(&path)?;
        Ok((Snapshot::new(id.into(), reader.taken, reader.summary().at(&path)?), reader))
    }
}

pub(crate) fn is_id(name: &str) -> bool {
    name.len() == ID_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn capture(path: &Path, writer: &mut Writer) -> io::Result<Content> {
    let metadata = fs::symlink_metadata(path)?;
    let mode = os::mode(&metadata);
    Ok(if metadata.is_dir() {
        Content::Directory { mode }
    } else if metadata.is_symlink() {
        Content::Link { to: Place(fs::read_link(path)?) }
    } else {
        // A file that is still growing must not be followed for ever.
        Content::File { mode, data: writer.add(files::open_regular(path)?.0.take(metadata.len()))? }
    })
}

fn sum_up(manifest: &Manifest, summary: &mut Summary) {
    let mut names = Vec::new();
    for (history, pack) in &manifest.repositories {
        summary.bytes += pack.size;
        names.extend(history.refs.keys().cloned());
        names.extend(history.stashes.iter().map(ToString::to_string));
    }
    for Entry { path, content } in &manifest.entries {
        match content {
            Content::Directory { .. } => continue,
            Content::Link { .. } => {}
            Content::File { data, .. } => summary.bytes += data.size,
        }
        summary.files += 1;
        if names.len() < SAMPLE {
            names.push(path.0.strip_prefix(&summary.project.0).unwrap_or(&path.0).to_string_lossy().into());
        }
    }
    let roots = manifest.repositories.iter().map(|(history, _)| &*history.root.0);
    let places = manifest.entries.iter().map(|entry| &*entry.path.0).chain(roots);
    let shared =
        places.reduce(|one, other| one.ancestors().find(|dir| other.starts_with(dir)).unwrap_or("".as_ref()));
    summary.within = Place(shared.map(Path::to_owned).unwrap_or_default());
    summary.sample = names.iter().take(SAMPLE).map(|name| text::clean(name, LONGEST_LABEL)).collect();
}

/// The smallest files that exist nowhere else, in order of path.
fn salvage(assessment: &Assessment) -> Vec<&PathBuf> {
    const BLOCK: u64 = 4096;
    let unique = assessment.inventory.files().filter(|(path, _)| assessment.unique.contains_key(*path));
    let mut files: Vec<(&PathBuf, Item)> = unique.collect();
    files.sort_by_key(|(_, item)| item.size());
    let fitting = files.into_iter().scan(SALVAGE, |room, (path, item)| {
        *room = room.checked_sub(item.size().max(BLOCK))?;
        Some(path)
    });
    let mut paths: Vec<_> = fitting.collect();
    paths.sort();
    paths
}

fn git_holds(path: &Path, metadata: &Metadata) -> bool {
    let Some(repo) = path.ancestors().skip(1).find_map(Repo::at) else { return false };
    let content = || match fs::read_link(path) {
        Ok(to) => Vec::from_path_buf(to).ok(),
        Err(_) => files::read(path, LARGEST_COMPARED).ok(),
    };
    repo.relative(path).is_some_and(|name| index::holds(&repo, &name, content, metadata.modified().ok()))
}
