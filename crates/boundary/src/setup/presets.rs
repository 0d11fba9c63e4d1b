//! The `.gateguard.yml` that `init` writes, with a producer for each tool that the project uses.
//!
//! A verb that runs the project's own code (`run`, `test`, `exec`) may write only lock and snapshot files.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use gateguard_git::{Repo, nul_separated};
use gateguard_host::{files, paths};

const GATE_SECTION: &str = r#"# GateGuard. Only a person edits this file; agents are refused.

# The gate asks nothing about these paths. Gate settings apply as soon as you save.
ignore_paths: [".venv/**", "node_modules/**", ".git/**"]
"#;

/// What shows that a project uses a tool.
enum Sign {
    /// A file with a name that matches this glob.
    File(&'static str),
    /// A file of such a name with this text in it.
    Mention(&'static str, &'static str),
}
use Sign::{File, Mention};

/// In a preset, `{edition}` is the Rust edition, `{js}` and `{py}` the directory of the project's own tools, and
/// `@name` every place where the project has or would have a file of that name.
struct Preset {
    name: &'static str,
    signs: &'static [Sign],
    keys: &'static [(&'static str, &'static [&'static str])],
}

const PRETTIER_SETTINGS: &str = "{.prettierrc*,prettier.config.*}";
const PYTHON_SETTINGS: &str = "{pyproject.toml,.pre-commit-config.yaml,requirements*.txt}";
const RUFF: &[Sign] = &[File("{ruff,.ruff}.toml"), Mention(PYTHON_SETTINGS, "ruff")];
const RUFF_INPUTS: &[&str] = &["pyproject.toml", "ruff.toml", ".ruff.toml"];

#[rustfmt::skip]
const PRESETS: &[Preset] = &[
    Preset { name: "rustfmt", signs: &[File("Cargo.toml")], keys: &[
        ("files", &["**/*.rs"]), ("command", &["rustfmt", "--edition", "{edition}"]), ("inputs", &["rustfmt.toml", ".rustfmt.toml"])] },
    Preset { name: "gofmt", signs: &[File("go.mod")], keys: &[("files", &["**/*.go"]), ("command", &["gofmt"])] },
    Preset { name: "prettier", signs: &[File(PRETTIER_SETTINGS), Mention("package.json", "\"prettier\"")], keys: &[
        ("files", &["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,json,jsonc,css,scss,less,html,md,mdx,yaml,yml,graphql}"]),
        ("command", &["{js}prettier", "--stdin-filepath", "{path}"]), ("inputs", &[PRETTIER_SETTINGS, ".editorconfig"])] },
    Preset { name: "biome", signs: &[File("biome.{json,jsonc}")], keys: &[
        ("files", &["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,json,jsonc,css,graphql}"]),
        ("command", &["{js}biome", "format", "--stdin-file-path={path}"]), ("inputs", &["biome.json", "biome.jsonc"])] },
    Preset { name: "ruff-fix", signs: RUFF, keys: &[
        ("files", &["**/*.{py,pyi}"]), ("command", &["{py}ruff", "check", "--fix-only", "--quiet", "--stdin-filename", "{path}", "-"]),
        ("inputs", RUFF_INPUTS)] },
    Preset { name: "ruff", signs: RUFF, keys: &[
        ("files", &["**/*.{py,pyi}"]), ("command", &["{py}ruff", "format", "--stdin-filename", "{path}", "-"]), ("inputs", RUFF_INPUTS)] },
    Preset { name: "black", signs: &[Mention(PYTHON_SETTINGS, "black")], keys: &[
        ("files", &["**/*.{py,pyi}"]), ("command", &["{py}black", "--quiet", "--stdin-filename", "{path}", "-"]), ("inputs", &["pyproject.toml"])] },
    Preset { name: "clang-format", signs: &[File("{.,_}clang-format")], keys: &[
        ("files", &["**/*.{c,h,cc,cpp,cxx,hh,hpp,m,mm}"]), ("command", &["clang-format", "--assume-filename={path}"]), ("inputs", &["@.clang-format"])] },
    Preset { name: "cargo-add", signs: &[File("Cargo.toml")], keys: &[
        ("commands", &["cargo add", "cargo remove", "cargo rm"]), ("command", &["cargo"]), ("writes", &["**/Cargo.toml", "@Cargo.lock"])] },
    Preset { name: "cargo-lock", signs: &[File("Cargo.toml")], keys: &[
        ("commands", &["cargo"]), ("command", &["cargo"]), ("writes", &["@Cargo.lock"])] },
    Preset { name: "insta", signs: &[Mention("Cargo.toml", "insta")], keys: &[
        ("commands", &["cargo insta", "cargo test", "cargo nextest"]), ("command", &["cargo"]), ("writes", &["**/*.snap", "**/*.snap.new", "**/*.pending-snap"])] },
    Preset { name: "npm", signs: &[File("package.json")], keys: &[
        ("commands", &["npm install", "npm i", "npm add", "npm ci", "npm uninstall", "npm remove", "npm rm", "npm update", "npm dedupe", "npm audit"]),
        ("command", &["npm"]), ("writes", &["@package.json", "@package-lock.json"])] },
    Preset { name: "pnpm", signs: &[File("pnpm-lock.yaml")], keys: &[
        ("commands", &["pnpm install", "pnpm i", "pnpm add", "pnpm remove", "pnpm rm", "pnpm update", "pnpm up", "pnpm dedupe"]),
        ("command", &["pnpm"]), ("writes", &["@package.json", "@pnpm-lock.yaml"])] },
    Preset { name: "yarn", signs: &[File("yarn.lock")], keys: &[
        ("commands", &["yarn install", "yarn add", "yarn remove", "yarn up", "yarn upgrade", "yarn dedupe"]),
        ("command", &["yarn"]), ("writes", &["@package.json", "@yarn.lock"])] },
    Preset { name: "js-snapshots", signs: &[Mention("package.json", "\"jest\""), Mention("package.json", "\"vitest\"")], keys: &[
        ("commands", &["jest", "vitest", "npm test", "pnpm test", "yarn test"]), ("writes", &["**/__snapshots__/*.snap"])] },
    Preset { name: "prisma", signs: &[File("schema.prisma")], keys: &[
        ("commands", &["prisma migrate dev"]), ("command", &["{js}prisma"]), ("writes", &["**/prisma/migrations/**/*.{sql,toml}"]), ("inputs", &["@schema.prisma"])] },
    Preset { name: "uv-add", signs: &[File("uv.lock"), Mention("pyproject.toml", "[tool.uv")], keys: &[
        ("commands", &["uv add", "uv remove"]), ("command", &["uv"]), ("writes", &["@pyproject.toml", "@uv.lock"])] },
    Preset { name: "uv-lock", signs: &[File("uv.lock"), Mention("pyproject.toml", "[tool.uv")], keys: &[
        ("commands", &["uv lock", "uv sync", "uv run"]), ("command", &["uv"]), ("writes", &["@uv.lock"])] },
    Preset { name: "poetry", signs: &[File("poetry.lock"), Mention("pyproject.toml", "[tool.poetry")], keys: &[
        ("commands", &["poetry add", "poetry remove", "poetry lock", "poetry update", "poetry install"]),
        ("command", &["poetry"]), ("writes", &["@pyproject.toml", "@poetry.lock"])] },
    Preset { name: "django", signs: &[Mention("manage.py", "django")], keys: &[
        ("commands", &["python manage.py makemigrations", "python3 manage.py makemigrations", "./manage.py makemigrations"]),
        ("command", &["{py}python3", "manage.py", "makemigrations"]), ("writes", &["**/migrations/*.py"]), ("inputs", &["manage.py"])] },
    Preset { name: "go-mod", signs: &[File("go.mod")], keys: &[
        ("commands", &["go get", "go mod"]), ("command", &["go"]), ("writes", &["@go.mod", "@go.sum"])] },
];

/// A lock file may not exist yet: it belongs beside the topmost manifest.
const MANIFESTS: [(&str, &str); 6] = [
    ("Cargo.lock", "Cargo.toml"),
    ("package-lock.json", "package.json"),
    ("pnpm-lock.yaml", "package.json"),
    ("uv.lock", "pyproject.toml"),
    ("poetry.lock", "pyproject.toml"),
    ("go.sum", "go.mod"),
];

/// Manifests deeper than this are taken for fixtures or vendored code.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Template {
    GateOnly,
    /// People adopt their own changes.
    Strict,
    /// For someone who edits by hand and commits from an editor.
    HandEdits,
}

pub fn config_text(repo: Option<&Repo>, template: Template) -> String {
    let Some(repo) = repo.filter(|_| template != Template::GateOnly) else { return GATE_SECTION.to_owned() };
    let (scope, people) = match template {
        Template::HandEdits => (
            "commit         # or worktree: files left on disk must be governed too",
            "between-turns # or adopt: people adopt their own changes",
        ),
        _ => (
            "worktree       # or commit: leave uncommitted files alone",
            "adopt         # or between-turns: changes while no agent works are yours",
        ),
    };
    let mut text = format!(
        "{GATE_SECTION}\n# The boundary. A change here takes effect when you run `gateguard adopt .gateguard.yml`.\n\
         boundary:\n  mode: enforce         # or warn, or off\n  scope: {scope}\n  people: {people}\n"
    );
    let project = Project::of(repo);
    let used: Vec<_> =
        PRESETS.iter().filter(|preset| preset.signs.iter().any(|sign| project.shows(sign))).collect();
    text += if used.is_empty() {
        "  producers: {}         # formatters and generators\n"
    } else {
        "  producers:\n"
    };
    for preset in used {
        let kind = if preset.keys[0].0 == "files" { "formatter" } else { "generator" };
        write!(text, "    {}:\n      kind: {kind}\n", preset.name).ok();
        for (key, values) in preset.keys {
            let quoted = values
                .iter()
                .flat_map(|value| project.expand(value))
                .map(|value| serde_json::Value::from(value).to_string());
            writeln!(text, "      {key}: [{}]", quoted.collect::<Vec<_>>().join(", ")).ok();
        }
    }
    text
}

struct Project<'a> {
    root: &'a Path,
    /// Shallowest first.
    files: Vec<String>,
}

impl<'a> Project<'a> {
    fn of(repo: &'a Repo) -> Self {
        let listing = repo
            .git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
            .bytes()
            .unwrap_or_default();
        let names = nul_separated(&listing).filter_map(|name| String::from_utf8(name.to_vec()).ok());
        let mut files: Vec<_> = names.filter(|name| name.matches('/').count() <= MAX_DEPTH).collect();
        files.sort_by_key(|name| name.matches('/').count());
        Self { root: &repo.root, files }
    }

    fn named(&self, glob: &str) -> impl Iterator<Item = &String> {
        self.files
            .iter()
            .filter(move |path| paths::glob_matches(glob, path.rsplit('/').next().unwrap_or(path)))
    }

    fn texts(&self, glob: &str) -> impl Iterator<Item = String> {
        self.named(glob).filter_map(|path| files::read_text(&self.root.join(path), 1 << 20).ok())
    }

    fn shows(&self, sign: &Sign) -> bool {
        match sign {
            File(glob) => self.named(glob).next().is_some(),
            Mention(glob, word) => self.texts(glob).any(|text| mentions(&text, word)),
        }
    }

    fn expand(&self, value: &str) -> Vec<String> {
        if let Some(name) = value.strip_prefix('@') {
            let manifest = MANIFESTS.iter().find(|(lock, _)| *lock == name).map(|(_, manifest)| *manifest);
            let expected = manifest.and_then(|manifest| {
                Some(format!("{}{name}", self.named(manifest).next()?.strip_suffix(manifest)?))
            });
            return self.named(name).cloned().chain(expected).collect::<BTreeSet<_>>().into_iter().collect();
        }
        if let Some(tool) = value.strip_prefix("{js}") {
            let home =
                self.named("package.json").next().and_then(|manifest| manifest.strip_suffix("package.json"));
            return vec![home.map_or(tool.to_owned(), |home| format!("{home}node_modules/.bin/{tool}"))];
        }
        if let Some(tool) = value.strip_prefix("{py}") {
            let local = [".venv", "venv"]
                .map(|venv| format!("{venv}/bin/{tool}"))
                .into_iter()
                .find(|file| self.root.join(file).exists());
            return vec![local.unwrap_or(tool.to_owned())];
        }
        vec![if value == "{edition}" { self.rust_edition() } else { value.to_owned() }]
    }

    fn rust_edition(&self) -> String {
        let stated = |text: String| {
            text.lines().find_map(|line| Some(line.strip_prefix("edition")?.split('"').nth(1)?.to_owned()))
        };
        self.texts("Cargo.toml").find_map(stated).unwrap_or_else(|| "2021".to_owned())
    }
}

/// "insta" is not in "install".
fn mentions(text: &str, word: &str) -> bool {
    let is_letter = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
    text.match_indices(word).any(|(at, _)| {
        !is_letter(text[..at].chars().next_back()) && !is_letter(text[at + word.len()..].chars().next())
    })
}
