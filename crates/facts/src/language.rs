//! Which language a file is written in.

use crate::path::{extension, file_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Go,
    Rust,
    Java,
    Kotlin,
    CSharp,
    C,
    Cpp,
    Shell,
    PowerShell,
}

const CPP_HEADER_LINES: [&str; 6] =
    ["class ", "namespace ", "template<", "template <", "public:", "using namespace "];

impl Language {
    /// By the name, then by what only the text can tell: a script's interpreter, or C++ in a `.h` file.
    pub fn of(path: &str, text: &str) -> Option<Self> {
        let is_cpp = |line: &str| CPP_HEADER_LINES.iter().any(|start| line.trim_start().starts_with(start));
        match extension(path) {
            "" => Self::of_interpreter(text),
            "h" if text.contains("std::") || text.lines().any(is_cpp) => Some(Self::Cpp),
            _ => Self::by_name(path),
        }
    }

    pub fn by_name(path: &str) -> Option<Self> {
        Self::by_extension(extension(path)).or_else(|| {
            let extension = extension(path);
            let shouts = extension.bytes().any(|byte| byte.is_ascii_uppercase());
            shouts.then(|| Self::by_extension(&extension.to_ascii_lowercase()))?
        })
    }

    fn by_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "py" | "pyi" | "pyw" => Self::Python,
            "go" => Self::Go,
            "rs" => Self::Rust,
            "java" => Self::Java,
            "kt" | "kts" => Self::Kotlin,
            "cs" | "csx" => Self::CSharp,
            "c" | "h" => Self::C,
            "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "h++" | "ipp" | "inl" | "tpp" => Self::Cpp,
            "sh" | "bash" => Self::Shell,
            "ps1" | "psm1" => Self::PowerShell,
            _ => return None,
        })
    }

    /// The language whose imports a file of another kind holds.
    pub fn embedded_in(path: &str) -> Option<Self> {
        match extension(path) {
            "vue" | "svelte" | "astro" => Some(Self::TypeScript),
            "S" | "m" | "mm" | "cu" | "cuh" | "ino" | "inc" | "dts" | "dtsi" => Some(Self::Cpp),
            "zsh" | "ksh" | "bats" => Some(Self::Shell),
            _ => None,
        }
    }

    pub fn is_javascript(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    pub fn is_script(self) -> bool {
        matches!(self, Self::Shell | Self::PowerShell)
    }

    fn of_interpreter(text: &str) -> Option<Self> {
        let words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
        words.map(file_name).find_map(|program| {
            match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
                "sh" | "bash" | "dash" | "ksh" => Some(Self::Shell),
                "python" => Some(Self::Python),
                "node" => Some(Self::JavaScript),
                "pwsh" => Some(Self::PowerShell),
                _ => None,
            }
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::JavaScript => "javascript",
            Self::TypeScript | Self::Tsx => "typescript",
            Self::Python => "python",
            Self::Go => "go",
            Self::Rust => "rust",
            Self::Java => "java",
            Self::Kotlin => "kotlin",
            Self::CSharp => "csharp",
            Self::C => "c",
            Self::Cpp => "cpp",
            Self::Shell => "shell",
            Self::PowerShell => "powershell",
        }
    }
}

pub fn is_c_header(path: &str) -> bool {
    matches!(extension(path), "h" | "hh" | "hpp" | "hxx" | "h++" | "ipp" | "inl" | "tpp")
}
