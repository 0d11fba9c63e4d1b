//! The index on disk: a base file, and a small overlay with the directories that changed since.
//!
//! A file is its summaries, then its table, then the table's offset. Each is replaced by a rename, and every
//! record carries the stamps that it is valid for, so any mix of files from concurrent writers is sound.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gateguard_host::files::{self, Retention};
use gateguard_host::os;
use serde::{Deserialize, Serialize};

use super::keys;
use crate::imports::Family;

/// Raise the number whenever a summary, a key or this layout changes.
const FORMAT: &str = concat!("gateguard ", env!("CARGO_PKG_VERSION"), " index 3");
const MAX_TABLE_BYTES: u64 = 256 << 20;
const RETENTION: Retention = Retention { age: Duration::MAX, bytes: 256 << 20, files: 200 };
/// The overlay is folded into the base once it holds this share of the files.
const OVERLAY_SHARE: usize = 8;

/// For each family, when all of its files were last compared with the disk, in milliseconds.
pub type Sweeps = [u64; Family::COUNT];

#[derive(Default, Serialize, Deserialize)]
pub struct Dir<'a> {
    #[serde(borrow)]
    pub path: Cow<'a, str>,
    pub stamp: os::Stamp,
    /// Stands for the ignore files that applied to the listing.
    pub rules: os::Stamp,
    pub has_ignore_file: bool,
    #[serde(borrow)]
    pub subdirs: Vec<Cow<'a, str>>,
    /// Sorted by name.
    #[serde(borrow)]
    pub files: Vec<Entry<'a>>,
    #[serde(skip)]
    pub layer: Layer,
    /// It differs from what is stored.
    #[serde(skip)]
    pub changed: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub family: Family,
    /// Of the content that was summarised.
    #[serde(with = "postcard::fixint::le")]
    pub stamp: os::Stamp,
    #[serde(borrow)]
    pub keys: Cow<'a, [u8]>,
    pub summary: Blob,
}

#[derive(Serialize, Deserialize)]
pub enum Blob {
    Unscanned,
    /// In the file of the directory's layer.
    Stored {
        offset: u32,
        length: u32,
    },
    Fresh(Box<[u8]>),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Layer {
    #[default]
    Base,
    Overlay,
}

#[derive(Deserialize)]
struct Table<'a> {
    owner: &'a str,
    sweeps: Sweeps,
    #[serde(borrow)]
    dirs: Vec<Dir<'a>>,
}

#[derive(Default)]
pub struct Store {
    /// Of the base; none without a cache.
    path: Option<PathBuf>,
    owner: String,
    /// Open files and their tables, by layer. A rename by another process doesn't disturb them.
    layers: [Option<(File, Vec<u8>)>; 2],
}

fn layer_path(base: &Path, layer: Layer) -> PathBuf {
    base.with_extension(if layer == Layer::Base { "index" } else { "recent" })
}

fn open_layer(path: &Path) -> Option<(File, Vec<u8>)> {
    let (file, metadata) = files::open_regular(path).ok()?;
    let end = metadata.len().checked_sub(8)?;
    let mut start = [0; 8];
    os::read_exact_at(&file, &mut start, end).ok()?;
    let start = u64::from_le_bytes(start);
    let mut table = vec![0; end.checked_sub(start).filter(|&length| length <= MAX_TABLE_BYTES)? as usize];
    os::read_exact_at(&file, &mut table, start).ok()?;
    Some((file, table))
}

impl Store {
    pub fn open(cache_dir: Option<&Path>, root: &Path) -> Self {
        let Some(cache_dir) = cache_dir else { return Self::default() };
        let root = root.to_string_lossy();
        let path = cache_dir.join(format!("{:016x}", keys::hash(0, &root)));
        let layers = [Layer::Base, Layer::Overlay].map(|layer| open_layer(&layer_path(&path, layer)));
        Self { path: Some(path), owner: format!("{FORMAT} {root}"), layers }
    }

    /// The stored directories, the overlay's last. A damaged or foreign file counts as missing.
    pub fn load(&self) -> (Vec<Dir<'_>>, Sweeps) {
        let (mut dirs, mut sweeps) = (Vec::new(), Sweeps::default());
        for (opened, layer) in self.layers.iter().zip([Layer::Base, Layer::Overlay]) {
            let table = opened.as_ref().and_then(|(_, table)| postcard::from_bytes::<Table>(table).ok());
            if let Some(table) = table.filter(|table| table.owner == self.owner) {
                dirs.extend(table.dirs.into_iter().map(|dir| Dir { layer, ..dir }));
                sweeps = table.sweeps;
            }
        }
        (dirs, sweeps)
    }

    pub fn read<'b>(&self, layer: Layer, blob: &'b Blob) -> Option<Cow<'b, [u8]>> {
        match *blob {
            Blob::Unscanned => None,
            Blob::Fresh(ref bytes) => Some(Cow::Borrowed(bytes)),
            Blob::Stored { offset, length } => {
                let (file, _) = self.layers[layer as usize].as_ref()?;
                let mut bytes = vec![0; (length as usize).min(4 * crate::MAX_SOURCE_BYTES)];
                os::read_exact_at(file, &mut bytes, offset.into()).ok()?;
                Some(Cow::Owned(bytes))
            }
        }
    }

    pub fn save(&self, dirs: &[Dir], sweeps: &Sweeps) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let all: Vec<&Dir> = dirs.iter().collect();
        let recent: Vec<&Dir> =
            dirs.iter().filter(|dir| dir.changed || dir.layer == Layer::Overlay).collect();
        let weight = |dirs: &[&Dir]| dirs.iter().map(|dir| 1 + dir.files.len()).sum::<usize>();
        if weight(&recent) * OVERLAY_SHARE < weight(&all) {
            return self.write(&layer_path(path, Layer::Overlay), &recent, sweeps);
        }
        self.write(&layer_path(path, Layer::Base), &all, sweeps)?;
        files::optional(fs::remove_file(layer_path(path, Layer::Overlay)))?;
        if let Some(dir) = path.parent() {
            RETENTION.enforce(dir);
        }
        Ok(())
    }

    fn write(&self, path: &Path, dirs: &[&Dir], sweeps: &Sweeps) -> io::Result<()> {
        let mut staged = files::in_private_dir(path, || files::staged_beside(path))?;
        let mut out = BufWriter::with_capacity(1 << 16, staged.as_file_mut());
        // The same bytes as a `Table`, made one directory at a time.
        let mut table = postcard::to_stdvec(&(&self.owner, sweeps, dirs.len())).map_err(io::Error::other)?;
        let mut written = 0u32;
        for dir in dirs {
            let mut files = Vec::with_capacity(dir.files.len());
            for entry in &dir.files {
                let mut summary = Blob::Unscanned;
                if let Some(bytes) = self.read(dir.layer, &entry.summary) {
                    out.write_all(&bytes)?;
                    summary = Blob::Stored { offset: written, length: bytes.len() as u32 };
                    written = written.checked_add(bytes.len() as u32).ok_or(io::ErrorKind::FileTooLarge)?;
                }
                files.push(Entry {
                    name: Cow::Borrowed(&entry.name),
                    keys: Cow::Borrowed(&entry.keys),
                    summary,
                    ..*entry
                });
            }
            let stored = Dir { path: dir.path.clone(), subdirs: dir.subdirs.clone(), files, ..**dir };
            table = postcard::to_extend(&stored, table).map_err(io::Error::other)?;
        }
        out.write_all(&table)?;
        out.write_all(&u64::from(written).to_le_bytes())?;
        out.flush()?;
        drop(out);
        staged.persist(path).map(drop).map_err(|failure| failure.error)
    }
}
