//! Groups of files that can import one another.

use serde::{Deserialize, Serialize};

use crate::language::Language;
use crate::path::{extension, file_name};
use crate::scan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    JavaScript,
    Python,
    Go,
    Rust,
    Jvm,
    CSharp,
    C,
    Shell,
    /// A file without an extension, which its first line may put in another family.
    Script,
    /// Prose and settings: they name files but import none.
    Document,
    #[default]
    Other,
}

use Family::*;

const SCANNED: [Family; Family::COUNT - 1] =
    [JavaScript, Python, Go, Rust, Jvm, CSharp, C, Shell, Script, Document];
const PROSE_EXTENSIONS: [&str; 6] = ["md", "mdx", "mdc", "rst", "adoc", "txt"];
const OTHER_DOCUMENT_EXTENSIONS: [&str; 10] =
    ["json", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "html"];

impl Family {
    pub const COUNT: usize = Other as usize + 1;

    pub fn by_name(path: &str) -> Self {
        match (file_name(path), extension(path)) {
            ("package.json", _) => JavaScript,
            (name, "json") if name.starts_with("tsconfig") || name.starts_with("jsconfig") => JavaScript,
            ("go.mod", _) => Go,
            ("Cargo.toml", _) => Rust,
            (name, "") if !name.starts_with(".env") => Script,
            (_, extension) if Self::is_document(extension) => Document,
            _ => scan::lexed_as(path, "").map_or(Other, Self::of_language),
        }
    }

    pub fn of(path: &str, text: &str) -> Self {
        match Self::by_name(path) {
            Script => scan::lexed_as(path, text).map_or(Document, Self::of_language),
            family => family,
        }
    }

    fn of_language(language: Language) -> Self {
        match language {
            Language::JavaScript | Language::TypeScript | Language::Tsx => JavaScript,
            Language::Python => Python,
            Language::Go => Go,
            Language::Rust => Rust,
            Language::Java | Language::Kotlin => Jvm,
            Language::CSharp => CSharp,
            Language::C | Language::Cpp => C,
            Language::Shell | Language::PowerShell => Shell,
        }
    }

    pub fn is_prose(extension: &str) -> bool {
        PROSE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
    }

    pub fn is_document(extension: &str) -> bool {
        Self::is_prose(extension)
            || OTHER_DOCUMENT_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
    }

    /// The families, by name, whose files can point to a file of this one.
    pub fn to_scan(self) -> &'static [Self] {
        match self {
            JavaScript => &[JavaScript, Script],
            Python => &[Python, Script],
            Shell => &[Shell, Script],
            Go | Rust | Jvm | CSharp | C => std::slice::from_ref(&SCANNED[self as usize]),
            Script | Document | Other => &SCANNED,
        }
    }
}
