//! A path as git names it.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice, ByteVec};
use gateguard_host::text;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Relative to the top of the working tree, `/`-separated, and not necessarily UTF-8. The top itself is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(BString);

impl RepoPath {
    pub fn new(bytes: impl Into<BString>) -> Self {
        Self(bytes.into())
    }

    pub(crate) fn from_relative(path: &Path) -> Option<Self> {
        let bytes = <[u8]>::from_path(path)?;
        Some(Self::new(bytes.replace(std::path::MAIN_SEPARATOR_STR, "/")))
    }

    pub fn as_bstr(&self) -> &BStr {
        self.0.as_bstr()
    }

    pub fn to_path(&self) -> Cow<'_, Path> {
        self.0.to_path_lossy()
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it stays inside the working tree and out of `.git`. A crafted tree or glob can hold any name.
    pub fn is_safe(&self) -> bool {
        !self.0.split_str("/").any(|name| matches!(name, b"" | b"..") || name.eq_ignore_ascii_case(b".git"))
    }

    pub fn file_name(&self) -> &BStr {
        self.0.rsplit_once_str("/").map_or(self.as_bstr(), |(_, name)| name.as_bstr())
    }

    pub fn parent(&self) -> Option<Self> {
        (!self.is_top()).then(|| Self::new(self.0.rsplit_once_str("/").map_or(&[][..], |(dir, _)| dir)))
    }

    pub fn join(&self, name: impl AsRef<[u8]>) -> Self {
        let separator: &[u8] = if self.is_top() { b"" } else { b"/" };
        Self::new([&self.0[..], separator, name.as_ref()].concat())
    }

    /// Whether this is `dir` or lies below it.
    pub fn is_within(&self, dir: &Self) -> bool {
        dir.is_top()
            || self.0.strip_prefix(&dir.0[..]).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
    }
}

impl AsRef<[u8]> for RepoPath {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// For reading only: one line, with no control characters.
impl fmt::Display for RepoPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&text::clean(&self.0.to_str_lossy(), 4096))
    }
}

/// A name that isn't UTF-8 is stored escaped, behind a `/`, which no relative path starts with.
impl Serialize for RepoPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_str(&format_args!("/{}", self.0.escape_bytes())),
        }
    }
}

impl<'de> Deserialize<'de> for RepoPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(match text.strip_prefix('/') {
            Some(escaped) => Self::new(Vec::unescape_bytes(escaped)),
            None => Self::new(text),
        })
    }
}
