//! Sixteen-bit hashes of the words by which a file is found. A hit only makes it a candidate.

use crate::imports;
use crate::path;
use crate::scan::{LinkKind, Summary};

#[derive(Clone, Copy)]
pub enum Topic {
    Imports = 1,
    Defines,
    /// The stem of a file that is named in a string or a document.
    Mentions,
}

/// FNV-1a, because the value is stored and the standard hasher may change.
pub fn hash(seed: u64, text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325 ^ seed, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// Definitions are the most numerous and the least asked for, so they sort last and other searches stop at them.
const DEFINITION_BIT: u16 = 1 << 15;

fn key(topic: Topic, word: &str) -> u16 {
    let key = (hash(topic as u64, word).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 49) as u16;
    if matches!(topic, Topic::Defines) { key | DEFINITION_BIT } else { key }
}

pub fn of(file: &str, summary: &Summary) -> Vec<u8> {
    let mut keys: Vec<u16> = summary.defined_names().map(|name| key(Topic::Defines, name)).collect();
    for link in &summary.links {
        match link.kind {
            LinkKind::Path => keys.push(key(Topic::Mentions, path::stem(link.spec.trim_end_matches('/')))),
            _ => imports::index_words(summary.family, file, link, &mut |word| {
                keys.push(key(Topic::Imports, word))
            }),
        }
    }
    keys.sort_unstable();
    keys.dedup();
    keys.into_iter().flat_map(u16::to_le_bytes).collect()
}

pub struct Wanted {
    bits: Box<[u64; 1 << 10]>,
    greatest: u16,
}

impl Wanted {
    pub fn new(topic: Topic, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut wanted = Self { bits: Box::new([0; 1 << 10]), greatest: 0 };
        for key in words.into_iter().map(|word| key(topic, word.as_ref())) {
            wanted.bits[usize::from(key >> 6)] |= 1 << (key & 63);
            wanted.greatest = wanted.greatest.max(key);
        }
        wanted
    }

    pub fn is_among(&self, sorted_keys: &[u8]) -> bool {
        let keys = sorted_keys.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes));
        keys.take_while(|&key| key <= self.greatest)
            .any(|key| self.bits[usize::from(key >> 6)] >> (key & 63) & 1 == 1)
    }
}
