//! The question put to [`crate::gather`], and its answer.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use serde::Serialize;

use crate::DataShape;

pub struct Request<'a> {
    pub root: &'a Path,
    /// Absolute. It need not exist yet.
    pub target: &'a Path,
    /// The text after the change, if known; else the file on disk is read.
    pub content: Option<&'a str>,
    /// The public names that the change touches; empty for all that the file defines.
    pub names: &'a [String],
    /// Where the index is kept between calls.
    pub cache_dir: Option<&'a Path>,
    /// With a deadline the answer is quick and says what it left out; without one it is thorough.
    pub deadline: Option<Instant>,
    /// Takes an absolute path. The shape of a sensitive file is never reported.
    pub is_sensitive: &'a dyn Fn(&Path) -> bool,
}

/// Paths are relative to the root. Paths and names are the repository's text, not yet cleaned for display.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Facts {
    pub language: Option<&'static str>,
    /// One entry a file, the nearest to the target first.
    pub importers: Vec<Location>,
    /// The files that take the target's names from a file that re-exports them.
    pub indirect_importers: Vec<Location>,
    /// What an empty or short `importers`, `tests` or `references` means.
    pub coverage: Coverage,
    /// If not zero, a file rewritten in place during the last so many milliseconds may have been missed.
    pub stale_ms: u64,
    pub uses: Vec<NameUse>,
    /// Some files that could use the names were not read.
    pub uses_partial: bool,
    /// The target's own shape if it is a data file, else those of the data files that it names.
    pub data: Vec<DataShape>,
    /// Only for a file that doesn't exist yet.
    pub look_alikes: Vec<LookAlike>,
    /// The importers that are tests. For a test: the other tests of the modules in `subjects`.
    pub tests: Vec<Location>,
    /// For a test: the project's modules that it imports.
    pub subjects: Vec<String>,
    /// For a file that isn't code: the documents that link to it and the code that names it.
    pub references: Vec<Location>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Coverage {
    /// Every file of the project was considered: an empty list means none.
    Complete,
    /// The search ran out of time, or couldn't read everything.
    Partial,
    /// Imports of this kind of file aren't resolved, so an empty list says nothing.
    #[default]
    Unresolved,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub path: String,
    pub line: u32,
    /// The file whose re-export leads to the target, if the import isn't direct.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.path, self.line)
    }
}

/// A public name, and its first mention in each other file that can see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NameUse {
    pub name: String,
    pub used_in: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LookAlike {
    pub path: String,
    /// The new file's names that this one defines already; empty if only the file names are alike.
    pub defines: Vec<String>,
}

impl Facts {
    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let lists =
            [&mut self.importers, &mut self.indirect_importers, &mut self.tests, &mut self.references];
        let locations = lists.into_iter().chain(self.uses.iter_mut().map(|name| &mut name.used_in)).flatten();
        (locations.flat_map(|location| [&mut location.path].into_iter().chain(&mut location.via)))
            .chain(self.data.iter_mut().map(|shape| &mut shape.path))
            .chain(self.look_alikes.iter_mut().map(|file| &mut file.path))
            .chain(&mut self.subjects)
    }
}
