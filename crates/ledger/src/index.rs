//! Finds a key's records in two reads, however old the ledger is. It can always be rebuilt from the ledger.
//!
//! Layout, in little-endian words of 8 bytes: the header (magic, bytes of ledger covered, short hash of the last
//! covered record), a start and a checksum for each bucket, the number of slots, and the sorted slots.

use std::fs::File;
use std::io;
use std::path::Path;

use gateguard_host::{files, os};

const MAGIC: u64 = u64::from_le_bytes(*b"GGINDEX1");
const HEADER_WORDS: u64 = 3;
const BUCKET_BITS: u32 = 10;
const BUCKETS: u64 = 1 << BUCKET_BITS;
const FIRST_SLOT_WORD: u64 = HEADER_WORDS + 2 * BUCKETS + 1;

/// A key's hash, and the offset of a record that has the key.
pub type Slot = (u64, u64);

pub struct Index {
    file: File,
    words: u64,
    pub covered: u64,
    pub anchor: u64,
}

impl Index {
    pub fn open(path: &Path) -> Option<Self> {
        let (file, metadata) = files::open_regular(path).ok()?;
        let index = Self { file, words: metadata.len() / 8, covered: 0, anchor: 0 };
        match words(&index.read(0, HEADER_WORDS)?)[..] {
            [MAGIC, covered, anchor] => Some(Self { covered, anchor, ..index }),
            _ => None,
        }
    }

    pub fn write(path: &Path, covered: u64, anchor: u64, mut slots: Vec<Slot>) -> io::Result<()> {
        slots.sort();
        let body = bytes(slots.iter().flat_map(|&(key, offset)| [key, offset]));
        let start = |bucket| slots.partition_point(|&(key, _)| bucket_of(key) < bucket);
        let table = (0..BUCKETS).flat_map(|bucket| {
            [start(bucket) as u64, short_hash(&body[16 * start(bucket)..16 * start(bucket + 1)])]
        });
        let head = bytes([MAGIC, covered, anchor].into_iter().chain(table).chain([slots.len() as u64]));
        files::write_private(path, &[head, body].concat())
    }

    /// The key's offsets, oldest first; `None` if the index is damaged.
    pub fn offsets(&self, key: u64) -> Option<Vec<u64>> {
        let slots = self.bucket(bucket_of(key))?;
        Some(slots.into_iter().filter(|slot| slot.0 == key).map(|slot| slot.1).collect())
    }

    pub fn slots(&self) -> Option<Vec<Slot>> {
        Some((0..BUCKETS).map(|bucket| self.bucket(bucket)).collect::<Option<Vec<_>>>()?.concat())
    }

    fn bucket(&self, bucket: u64) -> Option<Vec<Slot>> {
        let [start, checksum, end] = words(&self.read(HEADER_WORDS + 2 * bucket, 3)?)[..] else {
            return None;
        };
        let first_word = start.checked_mul(2)?.checked_add(FIRST_SLOT_WORD)?;
        let body = self.read(first_word, end.checked_sub(start)?.checked_mul(2)?)?;
        (short_hash(&body) == checksum)
            .then(|| words(&body).chunks_exact(2).map(|slot| (slot[0], slot[1])).collect())
    }

    fn read(&self, first_word: u64, count: u64) -> Option<Vec<u8>> {
        first_word.checked_add(count).filter(|&end| end <= self.words)?;
        let mut buffer = vec![0; 8 * count as usize];
        os::read_exact_at(&self.file, &mut buffer, 8 * first_word).ok()?;
        Some(buffer)
    }
}

pub fn short_hash(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(blake3::hash(bytes).as_bytes().as_chunks().0[0])
}

fn bucket_of(key: u64) -> u64 {
    key >> (u64::BITS - BUCKET_BITS)
}

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

fn bytes(words: impl Iterator<Item = u64>) -> Vec<u8> {
    words.flat_map(u64::to_le_bytes).collect()
}
