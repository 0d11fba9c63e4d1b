//! Object ids, computed as git computes them.

use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::Oid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
}

pub enum Hasher {
    Sha1(Sha1),
    Sha256(Sha256),
}

impl ObjectFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
        }
    }

    /// A hasher that expects exactly `size` bytes of an object of this kind.
    pub fn hasher(self, kind: &str, size: u64) -> Hasher {
        let mut hasher = match self {
            Self::Sha1 => Hasher::Sha1(Sha1::new()),
            Self::Sha256 => Hasher::Sha256(Sha256::new()),
        };
        hasher.update(format!("{kind} {size}\0").as_bytes());
        hasher
    }

    pub fn id(self, kind: &str, content: &[u8]) -> Oid {
        let mut hasher = self.hasher(kind, content.len() as u64);
        hasher.update(content);
        hasher.finish()
    }
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher) => hasher.update(bytes),
            Self::Sha256(hasher) => hasher.update(bytes),
        }
    }

    pub fn finish(self) -> Oid {
        match self {
            Self::Sha1(hasher) => Oid::from_digest(&hasher.finalize()),
            Self::Sha256(hasher) => Oid::from_digest(&hasher.finalize()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_empty_blob_has_its_well_known_ids() {
        assert_eq!(ObjectFormat::Sha1.id("blob", b"").short(), "e69de29bb2");
        assert_eq!(ObjectFormat::Sha256.id("blob", b"").short(), "473a0f4c3b");
    }
}
