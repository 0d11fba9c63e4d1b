//! The working tree as it really is: listed, read and hashed, with no trust in sizes or times.

use std::collections::BTreeSet;
use std::fs::{self, FileType};
use std::io::{self, Read};

use gateguard_git::{Entry, Ignores, Mode, Oid, Repo, RepoPath};
use gateguard_host::{files, os, paths};
use gateguard_ledger::{Kept, State};
use rayon::prelude::*;

use crate::error::At;
use crate::{Boundary, Result};

const READ_BUFFER: usize = 128 << 10;
/// Fewer files than this are hashed sooner than threads start.
const WORTH_THREADS: usize = 128;

/// Told how the hashing of a large tree is getting on.
pub trait Progress: Sync {
    fn start(&self, files: usize);
    fn advance(&self, files: usize);
    fn finish(&self);
}

/// A path's state, with its bytes unless they are too many to keep.
pub struct Capture {
    pub state: State,
    pub bytes: Option<Vec<u8>>,
}

/// Visits everything below `dir` but `.git`. For a directory, `visit` says whether to enter it.
pub fn walk(
    repo: &Repo,
    dir: &RepoPath,
    visit: &mut dyn FnMut(RepoPath, FileType) -> Result<bool>,
) -> Result<()> {
    let mut pending = vec![dir.clone()];
    while let Some(dir) = pending.pop() {
        let place = repo.absolute(&dir);
        for entry in files::optional(fs::read_dir(&place)).at(&place)?.into_iter().flatten() {
            let entry = entry.at(&place)?;
            let (name, kind) = (entry.file_name(), entry.file_type().at(&place)?);
            if name == ".git" {
                continue;
            }
            let path = dir.join(name.as_encoded_bytes());
            let subdirectory = kind.is_dir().then(|| path.clone());
            if visit(path, kind)? {
                pending.extend(subdirectory);
            }
        }
    }
    Ok(())
}

pub fn matches_any(globs: &[String], path: &RepoPath) -> bool {
    globs.iter().any(|glob| paths::glob_matches(glob.trim_start_matches("./"), path))
}

impl Boundary {
    pub(crate) fn state_on_disk(&self, path: &RepoPath) -> Result<State> {
        self.read_state(path, None, &mut vec![0; READ_BUFFER / 8])
    }

    /// The state of each path. A kind, where a listing gave one, saves asking for it again.
    pub(crate) fn states_on_disk(&self, paths: &[(RepoPath, Option<FileType>)]) -> Result<Vec<State>> {
        let read = |buffer: &mut Vec<u8>, chunk: &[(RepoPath, Option<FileType>)]| -> Result<Vec<State>> {
            chunk.iter().map(|(path, kind)| self.read_state(path, *kind, buffer)).collect()
        };
        if paths.len() < WORTH_THREADS {
            return read(&mut vec![0; READ_BUFFER], paths);
        }
        let progress = self.around.progress;
        progress.start(paths.len());
        let chunks = paths.par_chunks(WORTH_THREADS / 4).map_init(
            || vec![0; READ_BUFFER],
            |buffer, chunk| read(buffer, chunk).inspect(|_| progress.advance(chunk.len())),
        );
        let states: Result<Vec<_>> = chunks.collect();
        progress.finish();
        Ok(states?.into_iter().flatten().collect())
    }

    /// Reads the path once, so that the state and the bytes agree whoever else is writing.
    pub(crate) fn capture(&self, path: &RepoPath) -> Result<Capture> {
        let file = self.repo.absolute(path);
        let read = || match fs::symlink_metadata(&file)? {
            found if found.is_symlink() => Ok(Some((Mode::Symlink, link_text(&file)?))),
            found if found.is_file() && found.len() <= Kept::LARGEST => {
                Ok(Some((Mode::regular(os::is_executable(&found)), files::read(&file, Kept::LARGEST)?)))
            }
            _ => Ok(None),
        };
        Ok(match files::optional(read()).at(&file)? {
            Some(Some((mode, bytes))) => Capture { state: self.state_of(mode, &bytes), bytes: Some(bytes) },
            Some(None) => Capture { state: self.state_on_disk(path)?, bytes: None },
            None => Capture { state: None, bytes: None },
        })
    }

    /// Keeps the captured bytes, and says whether they are new to the store.
    pub(crate) fn keep(&self, capture: &Capture) -> Result<bool> {
        match (&capture.state, &capture.bytes) {
            (Some(entry), Some(bytes)) => self.store.kept.keep(&entry.id, bytes).at(&self.store.dir),
            _ => Ok(false),
        }
    }

    /// The path's state, with its bytes kept for `restore` and for replays where the store can be written.
    pub(crate) fn keep_state(&self, path: &RepoPath) -> Result<State> {
        let capture = self.capture(path)?;
        match self.keep(&capture) {
            Err(error) if !error.is_read_only() => Err(error),
            _ => Ok(capture.state),
        }
    }

    pub(crate) fn state_of(&self, mode: Mode, bytes: &[u8]) -> State {
        Some(Entry { mode, id: self.store.format.id("blob", bytes) })
    }

    /// The raw bytes that have this id, if they were kept or are still at the path.
    pub(crate) fn raw_bytes(&self, path: &RepoPath, id: &Oid) -> Option<Vec<u8>> {
        self.store.kept.get(id).or_else(|| {
            let capture = self.capture(path).ok()?;
            capture.bytes.filter(|_| capture.state.is_some_and(|entry| entry.id == *id))
        })
    }

    /// The ignore rules as they stand on disk: good for hints and for choosing what to record, never for a verdict.
    pub(crate) fn ignores_on_disk(&self) -> Ignores<'_> {
        Ignores::on_disk(&self.repo, &self.approved.git.excludes)
    }

    /// The paths that the globs name outright, and the files they match that git doesn't ignore.
    pub(crate) fn files_matching(&self, globs: &[String]) -> Result<BTreeSet<RepoPath>> {
        let ignores = self.ignores_on_disk();
        let mut found = BTreeSet::new();
        for glob in globs {
            let text = glob.trim_start_matches("./");
            let Some(wildcard) = text.find(['*', '?', '[', '{']) else {
                found.insert(RepoPath::new(text));
                continue;
            };
            let dir = RepoPath::new(&text[..text[..wildcard].rfind('/').unwrap_or(0)]);
            let reaches_deeper = text[wildcard..].contains('/') || text.contains("**");
            walk(&self.repo, &dir, &mut |path, kind| {
                if kind.is_dir() {
                    return Ok(reaches_deeper
                        && !ignores.ignores(&path, true)
                        && !self.holds_repository(&path));
                }
                if paths::glob_matches(text, &path) && !ignores.ignores(&path, false) {
                    found.insert(path);
                }
                Ok(false)
            })?;
        }
        found.retain(RepoPath::is_safe);
        Ok(found)
    }

    pub(crate) fn holds_repository(&self, dir: &RepoPath) -> bool {
        Repo::at(&self.repo.absolute(dir)).is_some()
    }

    /// What git would not store, such as a FIFO or a plain directory, is absent.
    fn read_state(&self, path: &RepoPath, kind: Option<FileType>, buffer: &mut [u8]) -> Result<State> {
        let file = self.repo.absolute(path);
        let mut read =
            || match kind.map_or_else(|| fs::symlink_metadata(&file).map(|found| found.file_type()), Ok)? {
                kind if kind.is_file() => self.hash_file(&file, buffer).map(Some),
                kind if kind.is_symlink() => Ok(self.state_of(Mode::Symlink, &link_text(&file)?)),
                _ => Ok(Repo::at(&file).and_then(|nested| submodule_state(&nested))),
            };
        match files::optional(read()) {
            // A listing doesn't show what is mounted over a name, as a sandbox does with devices.
            Err(_) if kind.is_some() => self.read_state(path, None, buffer),
            result => Ok(result.at(&file)?.flatten()),
        }
    }

    pub(crate) fn hash_file(&self, file: &std::path::Path, buffer: &mut [u8]) -> io::Result<Entry> {
        let (opened, metadata) = files::open_regular(file)?;
        let mut hasher = self.store.format.hasher("blob", metadata.len());
        let mut content = opened.take(metadata.len());
        while let read @ 1.. = content.read(buffer)? {
            hasher.update(&buffer[..read]);
        }
        Ok(Entry { mode: Mode::regular(os::is_executable(&metadata)), id: hasher.finish() })
    }
}

fn link_text(link: &std::path::Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(link)?.into_os_string().into_encoded_bytes())
}

fn submodule_state(nested: &Repo) -> State {
    let head = nested.git(["rev-parse", "--quiet", "--verify", "HEAD"]).text().ok()?;
    Some(Entry { mode: Mode::Submodule, id: Oid::parse(head)? })
}
