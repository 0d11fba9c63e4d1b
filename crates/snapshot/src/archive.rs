//! The file that a snapshot is.
//!
//! In order: a line with the format's version; the saved bytes; the [`Manifest`] and the [`Summary`] as JSON;
//! and the offsets of those two, as little-endian 64-bit numbers. It is named after a hash of all that, so
//! saving the same loss twice takes the room of one.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::{ByteSlice, ByteVec};
use gateguard_host::{files, os};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tempfile::NamedTempFile;

use crate::history::History;

const MAGIC: &[u8] = b"gateguard snapshot 1\n";
const FOOTER: u64 = 16;
const CHUNK: usize = 1 << 20;
const MAX_JSON: u64 = 256 << 20;
pub const ID_LENGTH: usize = 12;

/// A path that survives JSON whatever its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place(pub PathBuf);

impl Serialize for Place {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Vec::from_path_lossy(&self.0).escape_bytes())
    }
}

impl<'de> Deserialize<'de> for Place {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::unescape_bytes(String::deserialize(deserializer)?).into_path_buf_lossy()))
    }
}

/// What a listing needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub label: String,
    pub project: Place,
    pub within: Place,
    pub files: usize,
    pub bytes: u64,
    /// The first few of what it holds, by name.
    pub sample: Vec<String>,
    pub skipped: Vec<Place>,
    pub partial: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// Sorted, so a directory comes before what is in it.
    pub entries: Vec<Entry>,
    /// Each with a git pack of its objects.
    pub repositories: Vec<(History, Span)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub path: Place,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Content {
    Directory { mode: u32 },
    Link { to: Place },
    File { mode: u32, data: Span },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    offset: u64,
    pub size: u64,
    /// BLAKE3, in hex.
    hash: String,
}

impl Span {
    pub fn equals(&self, content: impl Read) -> io::Result<bool> {
        Ok(self.has_hash(blake3::Hasher::new().update_reader(content)?))
    }

    fn has_hash(&self, hasher: &blake3::Hasher) -> bool {
        hasher.finalize().to_hex().as_str() == self.hash
    }
}

/// Builds a snapshot in memory, spilling into a temporary file that gets its name only once it is whole.
pub struct Writer<'a> {
    dir: &'a Path,
    buffer: Vec<u8>,
    spill: Option<NamedTempFile>,
    spilled: u64,
    offsets: HashMap<blake3::Hash, u64>,
}

impl<'a> Writer<'a> {
    pub fn new(dir: &'a Path) -> Self {
        Self { dir, buffer: MAGIC.into(), spill: None, spilled: 0, offsets: HashMap::new() }
    }

    fn position(&self) -> u64 {
        self.spilled + self.buffer.len() as u64
    }

    /// Equal content is kept once.
    pub fn add(&mut self, mut content: impl Read) -> io::Result<Span> {
        let (start, mut hasher) = (self.position(), blake3::Hasher::new());
        loop {
            if self.buffer.len() >= CHUNK {
                self.flush()?;
            }
            let read = content.by_ref().take(CHUNK as u64).read_to_end(&mut self.buffer)?;
            hasher.update(&self.buffer[self.buffer.len() - read..]);
            if read < CHUNK {
                break;
            }
        }
        let hash = hasher.finalize();
        let offset = *self.offsets.entry(hash).or_insert(start);
        if offset != start {
            self.buffer.truncate(start.saturating_sub(self.spilled) as usize);
            self.spilled = self.spilled.min(start);
        }
        Ok(Span { offset, size: hasher.count(), hash: hash.to_hex().to_string() })
    }

    fn flush(&mut self) -> io::Result<&mut NamedTempFile> {
        let beside = self.dir.join("snapshot");
        let spill = match self.spill.take() {
            Some(spill) => spill,
            None => files::in_private_dir(&beside, || files::staged_beside(&beside))?,
        };
        os::write_all_at(spill.as_file(), &self.buffer, self.spilled)?;
        self.spilled = self.position();
        self.buffer.clear();
        Ok(self.spill.insert(spill))
    }

    /// Returns the id. The file's modification time is when the snapshot was taken.
    pub fn finish(mut self, manifest: &Manifest, summary: &Summary, taken: SystemTime) -> io::Result<String> {
        let (manifest_at, described_from) = (self.position(), self.buffer.len());
        serde_json::to_writer(&mut self.buffer, manifest)?;
        let summary_at = self.position();
        serde_json::to_writer(&mut self.buffer, summary)?;
        self.buffer.write_all([manifest_at, summary_at].map(u64::to_le_bytes).as_flattened())?;
        let id = blake3::hash(&self.buffer[described_from..]).to_hex()[..ID_LENGTH].to_owned();
        let (path, length) = (self.dir.join(&id), self.position());

        if self.spill.is_none() && files::read(&path, length).is_ok_and(|stored| stored == self.buffer) {
            File::options().write(true).open(&path)?.set_modified(taken)?;
            return Ok(id);
        }
        let file = self.flush()?.as_file();
        // Large content that turned out to be a repeat may have left a tail.
        file.set_len(length)?;
        file.set_modified(taken)?;
        self.spill.map(|spill| spill.persist(path)).transpose()?;
        Ok(id)
    }
}

pub struct Reader {
    file: File,
    pub taken: SystemTime,
    manifest: Range<u64>,
    summary: Range<u64>,
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, metadata) = files::open_regular(path)?;
        let mut magic = [0; MAGIC.len()];
        os::read_exact_at(&file, &mut magic, 0).map_err(|_| damaged())?;
        if magic != MAGIC {
            return Err(io::Error::other("damaged, or written by a newer GateGuard"));
        }
        let (end, mut footer) = (metadata.len().saturating_sub(FOOTER), [[0; 8]; 2]);
        os::read_exact_at(&file, footer.as_flattened_mut(), end)?;
        let [manifest, summary] = footer.map(u64::from_le_bytes);
        if manifest > summary || summary > end || end - manifest > MAX_JSON {
            return Err(damaged());
        }
        Ok(Self { file, taken: metadata.modified()?, manifest: manifest..summary, summary: summary..end })
    }

    pub fn summary(&self) -> io::Result<Summary> {
        self.json(&self.summary)
    }

    /// `id` vouches for the manifest, which in turn holds the hash of all content.
    pub fn manifest(&self, id: &str) -> io::Result<Manifest> {
        let described = self.bytes(&(self.manifest.start..self.summary.end + FOOTER))?;
        if blake3::hash(&described).to_hex().starts_with(id) {
            self.json(&self.manifest)
        } else {
            Err(damaged())
        }
    }

    fn json<T: DeserializeOwned>(&self, range: &Range<u64>) -> io::Result<T> {
        serde_json::from_slice(&self.bytes(range)?).map_err(|_| damaged())
    }

    fn bytes(&self, range: &Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        os::read_exact_at(&self.file, &mut bytes, range.start).map(|()| bytes)
    }

    /// The saved bytes. Reading ends in an error if they are not what was saved.
    pub fn content<'a>(&'a self, span: &'a Span) -> io::Result<impl Read + 'a> {
        (&self.file).seek(SeekFrom::Start(span.offset))?;
        Ok(Checked { source: (&self.file).take(span.size), hasher: blake3::Hasher::new(), span })
    }
}

struct Checked<'a> {
    source: io::Take<&'a File>,
    hasher: blake3::Hasher,
    span: &'a Span,
}

impl Read for Checked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        let ended = length == 0 && !buffer.is_empty();
        if ended && !self.span.has_hash(&self.hasher) { Err(damaged()) } else { Ok(length) }
    }
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "the snapshot is damaged")
}
