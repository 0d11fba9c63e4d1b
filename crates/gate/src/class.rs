//! What kind of file a path names, by its spelling alone. Paths here are lower-case and `/`-separated.

use gateguard_host::paths::glob_matches;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Instruction,
    Test,
    Prose,
    Config,
    Code,
}

/// A file whose name fits one of `names`, anywhere below one of `below`. Both are lists of words; an empty
/// `below` is anywhere.
struct Rule {
    names: &'static str,
    below: &'static str,
}

const fn named(names: &'static str) -> Rule {
    Rule { names, below: "" }
}

/// The first that fits decides.
const CLASSES: [(Class, Rule); 9] = [
    (
        Class::Instruction,
        named(
            "claude.md agents.md agent.md gemini.md skill.md copilot-instructions.md .cursorrules \
             .windsurfrules *.mdc",
        ),
    ),
    (
        Class::Instruction,
        Rule {
            names: "*.md *.mdx *.txt",
            below: ".claude .cursor .codex .opencode agents commands skills rules hooks",
        },
    ),
    (Class::Instruction, Rule { names: "*instructions*.md", below: ".github" }),
    (Class::Test, named("*.test.* *.spec.* test_*.py *_test.py *_test.go")),
    (Class::Test, Rule { names: "*", below: "test tests __tests__" }),
    (Class::Prose, named("*.md *.mdx *.txt *.rst *.adoc")),
    (Class::Config, named("*.json *.jsonc *.yaml *.yml *.toml *.ini *.env")),
    (Class::Code, named(".env.*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,py,rb,go,rs,php,java,kt,cs,c,cpp,sh,ps1}")),
    (Class::Config, named(".env.*")),
];

const SENSITIVE_NAMES: &str = ".env .env.* *.pem *.key *.p12 *.pfx id_rsa* id_ed25519* id_ecdsa* id_dsa* \
                               .netrc .pgpass credentials* secrets.*";
const SENSITIVE_SEGMENTS: &str = "auth authn authz security secrets payment payments billing migrations";

impl Class {
    pub(crate) fn of(path: &str) -> Self {
        let (directories, name) = path.rsplit_once('/').unwrap_or(("", path));
        let fits = |rule: &Rule| {
            fits_any(rule.names, name) && (rule.below.is_empty() || has_segment(rule.below, directories))
        };
        CLASSES.iter().find(|(_, rule)| fits(rule)).map_or(Self::Code, |(class, _)| *class)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Instruction => "instruction",
            Self::Test => "test",
            Self::Prose => "prose",
            Self::Config => "config",
            Self::Code => "code",
        }
    }

    /// Settings and instructions act at a distance, so no edit of them is trivial and none has siblings.
    pub(crate) fn takes_shortcuts(self) -> bool {
        matches!(self, Self::Code | Self::Test | Self::Prose)
    }
}

pub fn is_sensitive_spelling(path: &str) -> bool {
    fits_any(SENSITIVE_NAMES, path.rsplit('/').next().unwrap_or(path))
        || has_segment(SENSITIVE_SEGMENTS, path)
        || path.starts_with(".github/workflows/")
        || path.contains("/.github/workflows/")
}

fn fits_any(globs: &str, name: &str) -> bool {
    globs.split(' ').any(|glob| glob_matches(glob, name))
}

fn has_segment(words: &str, path: &str) -> bool {
    path.split('/').any(|segment| words.split(' ').any(|word| word == segment))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_class_that_fits_decides() {
        for (class, paths) in [
            (
                Class::Instruction,
                "a/claude.md tests/agents.md x.mdc .claude/a/b.txt .github/x/go.instructions.md",
            ),
            (Class::Test, "a.test.md test_a.py a_test.go tests/data.json src/__tests__/a/b.js"),
            (Class::Prose, "readme.md .github/about.md instructions.md skills.md a.adoc"),
            (Class::Config, ".env .env.local prod.env .env.example .env.json .claude/settings.json"),
            (Class::Code, ".env.example.ts hooks/run.js contest/a.py test_a.js tests makefile .envrc"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(Class::of(path), class, "{path}");
            }
        }
    }

    #[test]
    fn sensitive_words_are_whole_names_or_segments() {
        let sensitive =
            "a/.env.test id_rsa.pub credentials-prod.json a/auth/b/c.py bin/auth .github/workflows/a/b";
        let ordinary =
            "author.py auth.py oauth/a.py my-secrets.py keys.py .envrc .github/a.yml workflows/a.yml";
        assert!(sensitive.split(' ').all(is_sensitive_spelling));
        assert!(!ordinary.split(' ').any(is_sensitive_spelling));
    }
}
