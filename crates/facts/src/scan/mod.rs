//! Reduces one file to what other files' facts need from it: what it imports, defines and names.

mod definitions;
pub mod lexer;
pub mod mentions;

use std::io::{self, Read};
use std::path::Path;

use gateguard_host::{files, text};
use serde::{Deserialize, Serialize};

use crate::imports::{self, Family};
use crate::language::Language;

/// Of a longer file only the start is scanned.
const MAX_SCANNED_BYTES: u64 = 512 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub family: Family,
    pub links: Vec<Link>,
    /// The top-level names that other files can use, with spaces between them.
    pub public: String,
    /// The other top-level functions and types, likewise.
    pub private: String,
}

/// Something in a file that points out of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub kind: LinkKind,
    pub spec: String,
    /// For an import, the names that it takes, with spaces between them: `name`, `name=alias`, or `*` for all.
    pub detail: String,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkKind {
    Import,
    /// An import whose names this file passes on.
    Reexport,
    /// `#include <…>`, or C#'s `global using`.
    Global,
    /// The file's own package or namespace.
    Package,
    /// A name that may be another file's, with its qualifier as the detail.
    Name,
    /// A file's name in a string or a document.
    Path,
    /// A manifest's key, with its value as the detail.
    Setting,
}

impl Link {
    pub fn new(kind: LinkKind, spec: impl Into<String>, detail: impl Into<String>, line: u32) -> Self {
        Self { kind, spec: spec.into(), detail: detail.into(), line }
    }

    pub fn setting(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self::new(LinkKind::Setting, key, value, 0)
    }

    pub fn is_import(&self) -> bool {
        matches!(self.kind, LinkKind::Import | LinkKind::Reexport | LinkKind::Global)
    }
}

impl Summary {
    pub fn of(path: &str, text: &str) -> Self {
        let family = Family::of(path, text);
        let Some(language) = lexed_as(path, text) else {
            let mut links = imports::settings(path, text);
            if family != Family::Other {
                links.extend(mentions::in_document(path, text));
            }
            return Self { family, links, ..Self::default() };
        };
        let tokens = lexer::tokens(language, text);
        let mut links = imports::links(family, path, text, &tokens);
        links.extend(if language.is_script() {
            mentions::in_document(path, text)
        } else {
            mentions::in_strings(&tokens)
        });
        let (public, private) = definitions::top_level(language, &tokens);
        Self { family, links, public, private }
    }

    pub fn of_kind(&self, kind: LinkKind) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.kind == kind)
    }

    pub fn imports(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.is_import())
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.of_kind(LinkKind::Setting).find(|link| link.spec == key).map(|link| &*link.detail)
    }

    pub fn public_names(&self) -> impl Iterator<Item = &str> {
        self.public.split_terminator(' ')
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.public_names().chain(self.private.split_terminator(' '))
    }
}

/// The language whose tokens suit the file, which for a Vue component or assembly is not its own.
pub fn lexed_as(path: &str, text: &str) -> Option<Language> {
    Language::by_name(path).or_else(|| Language::embedded_in(path)).or_else(|| Language::of(path, text))
}

/// A binary file reads as empty.
pub fn read(path: &Path) -> io::Result<String> {
    let (file, metadata) = files::open_regular(path)?;
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_SCANNED_BYTES) as usize + 1);
    file.take(MAX_SCANNED_BYTES).read_to_end(&mut bytes)?;
    let text = text::decode(&bytes);
    Ok(if text.bytes().take(64).any(|byte| byte == 0) { String::new() } else { text.into_owned() })
}
